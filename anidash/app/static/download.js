function render({ model, el }) {
  // Every view of this widget gets the file, but only the one that was clicked saves it.
  let asked = false;
  const onclick = () => {
    asked = true;
    model.send({ type: "download" });
  };
  const button = make("button", { class: "ad-button", onclick }, model.get("label"));
  el.classList.add("ad-download");
  el.append(button);
  watch(model, ["disabled"], () => (button.disabled = model.get("disabled")));
  watch(model, ["busy"], () => button.setAttribute("aria-busy", model.get("busy")));

  model.on("msg:custom", ({ name }, [content]) => {
    if (!asked) return;
    asked = false;
    const href = URL.createObjectURL(new Blob([content]));
    make("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  });
}
