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

// anywidget gives a script two seconds to load, and after that drops every message to its widget
// for good. On a busy machine that is too little, so a late script takes the messages back.
function initialize({ model }) {
  // `model` is a stand-in. Only a change event hands over the real one.
  model.on("change:ad_loaded", async (real) => {
    try {
      await real._handle_comm_msg?.({ content: { data: {} } });
    } catch {
      const { _handle_comm_msg: receive } = Object.getPrototypeOf(Object.getPrototypeOf(real));
      real.comm?.on_msg(receive.bind(real));
      real.comm?.send({ method: "request_state" }, {});
    }
  });
  model.set("ad_loaded", true);
}

// Each widget's own script follows this one, and declares `render`.
export default { initialize, render };
