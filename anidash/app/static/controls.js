const NO_NUMBER = "?";

function field(model, ...inputs) {
  const id = `ad-${Math.random().toString(36).slice(2)}`;
  const label = make("label", { for: id });
  watch(model, ["label"], () => (label.textContent = model.get("label")));
  inputs[0].id = id;
  watch(model, ["disabled"], () => (inputs[0].disabled = model.get("disabled")));
  const refusal = make("small", { class: "ad-refusal", role: "alert", id: `${id}-refusal` });
  inputs[0].setAttribute("aria-describedby", refusal.id);
  watch(model, ["problem"], () => {
    refusal.textContent = model.get("problem");
    inputs[0].setAttribute("aria-invalid", !!model.get("problem"));
  });
  return [label, ...inputs, refusal];
}

function menu(model) {
  const select = make("select", { onchange: () => save(model, "chosen", [select.selectedIndex]) });
  const choose = () => (select.selectedIndex = model.get("chosen")[0] ?? -1);
  watch(model, ["entries"], () => {
    select.replaceChildren();
    for (const [label, reason] of model.get("entries")) {
      const words = reason ? `${label} (${reason})` : label;
      select.append(make("option", { disabled: !!reason, title: reason }, words));
    }
    choose();
  });
  watch(model, ["chosen"], choose);
  return field(model, select);
}

function ticks(model) {
  const row = make("div");
  const kind = model.get("kind") === "radios" ? { type: "radio", name: `ad-${Math.random()}` } : { type: "checkbox" };
  const reasons = make("small");
  const boxes = () => [...row.querySelectorAll("input")];
  const onchange = () => save(model, "chosen", boxes().flatMap((box, i) => (box.checked ? [i] : [])));
  const choose = () => boxes().forEach((box, i) => (box.checked = model.get("chosen").includes(i)));
  watch(model, ["entries"], () => {
    const entries = model.get("entries");
    row.replaceChildren(
      ...entries.map(([label, reason]) =>
        make("label", { title: reason }, make("input", { ...kind, disabled: !!reason, onchange }), label),
      ),
    );
    reasons.textContent = entries.flatMap(([, reason]) => reason ?? []).join(" ");
    choose();
  });
  watch(model, ["chosen"], choose);
  return [make("fieldset", {}, make("legend", {}, model.get("label")), row, reasons)];
}

function typed(model, input, read) {
  input.addEventListener("change", () => save(model, "value", read()));
  watch(model, ["value", "blank"], () => {
    // A number's box would drop the text that was refused.
    if (model.get("value") !== NO_NUMBER || !input.validity.badInput) {
      input.value = [model.get("value") ?? ""].flat().join(", ");
    }
    input.placeholder = model.get("blank");
  });
  return field(model, input);
}

function number(model) {
  const input = make("input", { type: "number", step: "any", min: 0 });
  // Python checks the range. Text that is no number is sent on, so that it is refused in words.
  return typed(model, input, () => (input.validity.badInput ? NO_NUMBER : input.value ? input.valueAsNumber : null));
}

function words(model) {
  const input = make("input", { type: "text" });
  return typed(model, input, () => input.value.trim() || null);
}

function phrases(model) {
  const input = make("input", { type: "text" });
  const parts = () => input.value.split(/;|,(?!\d)|(?<!\d),/).map((part) => part.trim());
  return typed(model, input, () => parts().filter(Boolean));
}

function steps(model) {
  const input = make("input", { type: "range", min: 0, step: 1 });
  const mark = make("span", { class: "ad-best", "aria-hidden": "true" }, "best");
  const readout = make("span", { class: "ad-readout", "aria-hidden": "true" });
  input.addEventListener("input", () => save(model, "value", input.valueAsNumber));
  const [label] = field(model, input);
  watch(model, ["stops", "best", "value"], () => {
    const [stops, best, value] = ["stops", "best", "value"].map((name) => model.get(name));
    input.max = Math.max(stops.length - 1, 0);
    input.value = value;
    readout.textContent = stops[value] ?? "";
    input.setAttribute("aria-valuetext", `${readout.textContent}${value === best ? ", the best" : ""}`);
    mark.hidden = stops.length < 2;
    mark.classList.toggle("ad-early", best < stops.length / 2);
    mark.style.setProperty("--share", best / (stops.length - 1));
  });
  return [label, make("div", {}, make("div", { class: "ad-track" }, input, mark), readout)];
}

function fold(model) {
  const onclick = () => save(model, "value", !model.get("value"));
  const button = make("button", { class: "ad-button", onclick }, model.get("label"));
  watch(model, ["value"], () => button.setAttribute("aria-expanded", model.get("value")));
  return [button];
}

function render({ model, el }) {
  const kind = model.get("kind");
  el.classList.add("ad-control", `ad-${kind}`);
  followClasses(model, el);
  el.append(...{ menu, ticks, radios: ticks, number, words, phrases, steps, fold }[kind](model));
}
