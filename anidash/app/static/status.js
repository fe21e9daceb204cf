function render({ model, el }) {
  const bar = make("progress", { max: 1, "aria-label": "Progress" });
  const message = make("span");
  const stop = make("button", { class: "ad-button", onclick: () => model.send({ type: "stop" }) }, "Stop");
  const work = make("div", { class: "ad-work" }, bar, message, stop);
  const problem = make("p", { class: "ad-problem", role: "alert" });
  el.classList.add("ad-status");
  el.append(work, problem);

  // On a small screen, what Run sets off would happen below the edge.
  const reveal = ({ target }) => {
    const headline = el.closest(".ad-headline");
    if (!target.closest(".ad-filled") || !headline?.parentNode.contains(target)) return;
    if (headline.getBoundingClientRect().top > innerHeight / 3) headline.scrollIntoView();
  };
  document.addEventListener("click", reveal, true);

  watch(model, ["fraction", "message", "problem"], () => {
    const fraction = model.get("fraction");
    el.dataset.busy = fraction !== null;
    bar.hidden = stop.hidden = fraction === null;
    // With no value the bar shows that work goes on, but not how far.
    if (fraction) bar.value = fraction;
    else bar.removeAttribute("value");
    message.textContent = model.get("message");
    if (problem.textContent !== model.get("problem")) problem.textContent = model.get("problem");
  });
  return () => document.removeEventListener("click", reveal, true);
}
