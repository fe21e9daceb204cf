// A handle over a figure. It is plain HTML, so moving it costs no drawing.
function addHandle(model, frame) {
  const words = make("span");
  const dot = make("i");
  const handle = make("div", { class: "ad-handle" }, words, dot);
  const rail = make("div", { class: "ad-rail", role: "slider", tabindex: 0, "aria-label": "Place on the curve" }, handle);
  const stage = make("div", { class: "ad-stage" });
  frame.replaceWith(stage);
  stage.append(frame, rail);

  const stops = () => model.get("stops");
  const fromLeft = () => [...stops().keys()].sort((a, b) => stops()[a][0] - stops()[b][0]);
  const go = (stop) => stop === undefined || model.get("disabled") || save(model, "value", stop);

  function follow({ clientX, clientY }) {
    const { left, bottom, width, height } = rail.getBoundingClientRect();
    // Height counts only a little: enough to choose among stops of one price.
    const away = ([x, y]) => Math.abs(left + x * width - clientX) + Math.abs(bottom - y * height - clientY) / 200;
    go(fromLeft().sort((a, b) => away(stops()[a]) - away(stops()[b]))[0]);
  }

  // A headline that gained a line would push the figure from under the pointer.
  const headline = () => rail.closest(".ad-page").querySelector(".ad-finding");
  rail.addEventListener("lostpointercapture", () => headline().removeAttribute("style"));

  // A finger may be about to scroll the page, so its first touch moves nothing.
  rail.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    rail.setPointerCapture(event.pointerId);
    headline().style.cssText = `height: ${headline().offsetHeight}px; overflow: hidden`;
    if (event.pointerType !== "touch") follow(event);
  });
  for (const type of ["pointermove", "pointerup"]) {
    rail.addEventListener(type, (event) => rail.hasPointerCapture(event.pointerId) && follow(event));
  }
  let last = 0;
  rail.addEventListener("keydown", (event) => {
    const order = fromLeft();
    const now = order.indexOf(last);
    const steps = { ArrowLeft: now - 1, ArrowDown: now - 1, ArrowRight: now + 1, ArrowUp: now + 1 };
    const next = { ...steps, Home: 0, End: order.length - 1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    event.stopPropagation();
    go(order[next]);
  });

  watch(model, ["spec"], () => {
    const { t, r, b, l } = JSON.parse(model.get("spec") || "{}").layout?.margin ?? {};
    rail.style.inset = `${t}px ${r}px ${b}px ${l}px`;
  });
  watch(model, ["stops", "value", "disabled"], () => {
    const stop = stops()[model.get("value")];
    if (stop) last = model.get("value");
    const [x, y, text] = stop ?? [0, 0, "A set of your own, off the curve"];
    handle.hidden = !stop;
    handle.style.setProperty("--x", x);
    handle.style.setProperty("--y", y);
    words.textContent = text;
    const state = { valuemin: 0, valuemax: stops().length - 1, valuenow: fromLeft().indexOf(last), valuetext: text };
    for (const [name, value] of Object.entries({ ...state, disabled: model.get("disabled") })) {
      rail.setAttribute(`aria-${name}`, value);
    }
  });
}
