// Shared by every widget. Children are nodes or text, never markup, so users' text stays text.
function make(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children);
  return node;
}

// Call `draw` now, and whenever one of the named traits changes.
function watch(model, names, draw) {
  for (const name of names) model.on(`change:${name}`, draw);
  draw();
}

// anywidget removes the listener with which ipywidgets keeps a view's classes up to date.
function followClasses(model, el) {
  let classes = [];
  watch(model, ["_dom_classes"], () => {
    el.classList.remove(...classes);
    el.classList.add(...(classes = model.get("_dom_classes")));
  });
}

function save(model, name, value) {
  model.set(name, value);
  model.save_changes();
}
