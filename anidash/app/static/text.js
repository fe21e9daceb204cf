const NOTES_IN_VIEW = 3;

function notes(lines, model) {
  const item = (line) => {
    const label = model.get("buttons")?.[line];
    const remedy = label ? [" ", make("button", { class: "ad-chip", onclick: () => model.send(line) }, label)] : [];
    return make("li", {}, line, ...remedy);
  };
  const list = (some) => make("ul", {}, ...some.map(item));
  if (lines.length <= NOTES_IN_VIEW + 1) return [list(lines)];
  const rest = lines.slice(NOTES_IN_VIEW);
  const more = make("details", {}, make("summary", {}, `${rest.length} more notes`), list(rest));
  return [list(lines.slice(0, NOTES_IN_VIEW)), more];
}

function code(lines) {
  const label = "The Python that reproduces this screen";
  return [make("pre", { tabindex: 0, role: "region", "aria-label": label }, lines.join("\n"))];
}

const terms = (lines) => lines.map(([term, meaning]) => make("p", {}, make("b", {}, term), `: ${meaning}`));
const paragraphs = (lines) => lines.map((line) => make("p", {}, line));

function render({ model, el }) {
  const kind = model.get("kind");
  el.classList.add(`ad-${kind}`);
  followClasses(model, el);
  if (kind === "finding") el.setAttribute("aria-live", "polite");
  watch(model, ["lines", "buttons"], () => {
    const lines = model.get("lines");
    el.classList.toggle("ad-empty", !lines.length);
    el.replaceChildren(...({ notes, code, terms }[kind] ?? paragraphs)(lines, model));
  });
}
