// HTML from the report's templates, which escape users' text. Python hears of each click on a control.
function render({ model, el }) {
  el.classList.add("ad-answer", "tex2jax_ignore", "mathjax_ignore");
  followClasses(model, el);
  const form = el.appendChild(make("form", { onsubmit: (event) => event.preventDefault() }));
  el.addEventListener("click", ({ target: { dataset, value, checked } }) => {
    if (dataset.action) model.send({ action: dataset.action, value, checked: !!checked });
  });

  function draw() {
    const { dataset, value } = el.contains(document.activeElement) ? document.activeElement : {};
    const open = [...el.querySelectorAll("details[open]")].map((node) => node.dataset.list);
    // The form keeps these radio buttons apart from those of another dashboard in the notebook.
    form.innerHTML = model.get("html");
    el.classList.toggle("ad-empty", !form.children.length);
    for (const node of el.querySelectorAll("details")) node.open = open.includes(node.dataset.list);
    // A ticked column moves to another list, and the keyboard's place goes with it.
    const action = dataset?.action === "swap" ? "tick" : dataset?.action;
    if (action) el.querySelector(`[data-action="${action}"][value="${value}"]`)?.focus({ preventScroll: true });
  }
  watch(model, ["html"], draw);
  // The browser has moved a box already, and must move it back if that was refused.
  model.on("msg:custom", () => {
    for (const box of el.querySelectorAll("input")) box.checked = box.defaultChecked;
  });
}
