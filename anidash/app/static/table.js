const PAGE_ROWS = 100;
const SEARCH_FROM_ROWS = 8;
const collator = new Intl.Collator("en", { numeric: true });

// A cell is a plain value, or an object with its text and more.
const isRich = (cell) => typeof cell === "object" && cell !== null;
const textOf = (cell) => (isRich(cell) ? cell.text : cell);
const keyOf = (cell) => (isRich(cell) ? (cell.value ?? cell.text) : cell);

function format(value) {
  if (typeof value !== "number") return value ?? "";
  const whole = Number.isInteger(value) || Math.abs(value) >= 1000;
  return value.toLocaleString("en", whole ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
}

// Empty cells come last in either direction.
function compare(a, b, direction) {
  const [noA, noB] = [a, b].map((value) => value === null || value === "");
  if (noA || noB) return noA - noB;
  if (typeof a !== typeof b) return typeof a === "number" ? -1 : 1;
  return direction * (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b));
}

function showProblem(entry, { problem = "", editable }) {
  entry.lastChild.textContent = problem;
  // A menu has gone back to the value in use, which is valid.
  entry.firstChild.setAttribute("aria-invalid", !!(problem && editable));
}

function render({ model, el }) {
  const question = make("h2");
  const search = make("input", { type: "search", placeholder: "Search" });
  const head = make("tr");
  const body = make("tbody");
  const table = make("table", {}, make("thead", {}, head), body);
  const more = make("button", { class: "ad-button" });
  const nothing = make("p", { class: "ad-nothing" }, "No row matches.");
  const scroller = make("div", { class: "ad-scroll", tabindex: 0, role: "region" }, table, more, nothing);
  const caption = make("p", { class: "ad-caption" });
  el.classList.add("ad-table");
  followClasses(model, el);
  el.append(make("header", {}, question, search), scroller, caption);

  let sort = null;
  let limit = PAGE_ROWS;
  let found = [];
  let layout = "";
  const lines = new Map();

  function heading([title], column, numeric) {
    const onclick = () => {
      sort = { column, direction: sort?.column === column ? -sort.direction : numeric ? -1 : 1 };
      draw();
    };
    const sorted = sort?.column === column && (sort.direction > 0 ? "ascending" : "descending");
    const button = make("button", { onclick, "data-key": `sort ${column}` }, title);
    return make("th", { scope: "col", "aria-sort": sorted, class: numeric && "ad-figures" }, button);
  }

  function editor({ text, options = [] }, title, row, name) {
    const send = (text) => model.send({ heading: title, rows: found.slice(found.indexOf(row)), text });
    const attributes = {
      "aria-label": `${title} of ${name}`,
      "data-key": `${title} ${row}`,
      "data-text": text,
      onchange: ({ target }) => send(target.value),
    };
    if (options.length) {
      return make("select", attributes, ...options.map((one) => make("option", { selected: one === text }, one)));
    }
    // A text box would join the lines of a spreadsheet's cells.
    const onpaste = (event) => {
      const pasted = event.clipboardData.getData("text/plain");
      if (!/[\t\n]/.test(pasted)) return;
      event.preventDefault();
      send(pasted);
    };
    return make("input", { ...attributes, type: "text", value: text, onpaste });
  }

  function cell(value, [title, style], numeric, row, name) {
    const text = format(textOf(value));
    if (style === "badge" && text) return make("td", {}, make("span", { class: "ad-badge", "data-value": text }, text));
    if (value?.editable || value?.options?.length) {
      const refusal = make("small", { class: "ad-refusal", role: "alert" });
      const entry = make("td", { class: "ad-entry", "data-heading": title }, editor(value, title, row, name), refusal);
      showProblem(entry, value);
      return entry;
    }
    const buttons = (value?.buttons ?? []).flatMap(([label, key]) => {
      const press = { class: "ad-chip", "data-key": `press ${row}`, onclick: () => model.send({ row, key }) };
      return [" ", make("button", press, label)];
    });
    const kind = numeric ? "ad-figures" : (style === "brief" || (text.length < 16 && !buttons.length)) && "ad-brief";
    return make("td", { class: kind, "data-heading": title }, ...(text ? [text] : []), ...buttons);
  }

  function newLine(row, name, width) {
    // Long names break after an underscore sooner than in a word.
    const parts = name.split(/(?<=_)/).flatMap((part, i) => (i ? [make("wbr"), part] : [part]));
    const title = make("th", { scope: "row" }, ...parts);
    const cells = Array.from({ length: width - 1 }, () => make("td"));
    const node = make("tr", { "data-row": row }, title, ...cells);
    if (model.get("tick")) {
      const box = make("input", {
        type: "checkbox",
        "aria-label": `${model.get("tick")} ${name}`,
        "data-key": `tick ${row}`,
        onchange: () => model.send({ row, ticked: box.checked }),
      });
      node.prepend(make("td", { class: "ad-tick" }, make("label", {}, box)));
    }
    return { node, name, cells, drawn: [] };
  }

  // Only cells that have changed are replaced, which is quick and leaves typing in the others alone.
  function line(row, values, headings, numeric) {
    const name = format(values[0]);
    if (lines.get(row)?.name !== name) lines.set(row, newLine(row, name, values.length));
    const { node, cells, drawn } = lines.get(row);
    cells.forEach((old, i) => {
      const j = i + 1;
      const content = JSON.stringify([values[j], numeric[j]]);
      if (content === drawn[i]) return;
      drawn[i] = content;
      const typed = old.querySelector("input");
      if (typed && values[j]?.editable) {
        typed.value = typed.dataset.text = values[j].text;
        showProblem(old, values[j]);
      } else old.replaceWith((cells[i] = cell(values[j], headings[j], numeric[j], row, name)));
    });
    return node;
  }

  function drawMarks() {
    const [ticked, locked] = [new Set(model.get("ticked")), new Set(model.get("locked"))];
    for (const node of body.rows) {
      const row = Number(node.dataset.row);
      const box = node.querySelector(".ad-tick input");
      if (box) Object.assign(box, { checked: ticked.has(row), disabled: locked.has(row) });
    }
  }

  function forget() {
    [sort, search.value, limit] = [null, "", PAGE_ROWS];
    lines.clear();
  }

  function draw() {
    const { headings, rows } = model.get("content");
    el.classList.toggle("ad-empty", !rows);
    if (!rows) {
      forget();
      return body.replaceChildren();
    }
    if (layout !== (layout = JSON.stringify(headings))) {
      lines.clear();
      sort = null;
    }
    const focused = el.contains(document.activeElement) && document.activeElement.dataset.key;
    search.hidden = rows.length < SEARCH_FROM_ROWS;
    const wanted = search.hidden ? "" : search.value.trim().toLowerCase();
    found = [...rows.keys()].filter((row) => rows[row].some((v) => `${textOf(v) ?? ""}`.toLowerCase().includes(wanted)));
    if (sort) found.sort((a, b) => compare(keyOf(rows[a][sort.column]), keyOf(rows[b][sort.column]), sort.direction));

    const numeric = headings.map((_, j) => j > 0 && rows.some((values) => typeof values[j] === "number"));
    head.replaceChildren(...headings.map((entry, j) => heading(entry, j, numeric[j])));
    if (model.get("tick")) head.prepend(make("th", { scope: "col", class: "ad-tick" }, model.get("tick")));
    const shown = found.slice(0, limit).map((row) => line(row, rows[row], headings, numeric));
    const inPlace = shown.length === body.rows.length && shown.every((node, i) => node === body.rows[i]);
    if (!inPlace) body.replaceChildren(...shown);
    more.hidden = found.length <= limit;
    more.textContent = `Show more (${(found.length - limit).toLocaleString("en")} left)`;
    nothing.hidden = found.length > 0;
    drawMarks();
    // A refit redraws the rows, and must not take the keyboard's place away.
    if (focused && !el.contains(document.activeElement)) el.querySelector(`[data-key="${focused}"]`)?.focus({ preventScroll: true });
  }

  search.addEventListener("input", () => {
    limit = PAGE_ROWS;
    draw();
  });
  more.addEventListener("click", () => {
    limit += 5 * PAGE_ROWS;
    draw();
  });
  watch(model, ["question", "caption"], () => {
    question.textContent = model.get("question");
    caption.textContent = model.get("caption");
    search.setAttribute("aria-label", `Search: ${model.get("question")}`);
    scroller.setAttribute("aria-label", model.get("question"));
  });
  watch(model, ["content"], draw);
  watch(model, ["ticked", "locked"], drawMarks);
  model.on("msg:custom", ({ type }) => {
    if (type === "forget") forget();
    // Each box shows what Python holds, unless the reader is typing there.
    for (const entry of body.querySelectorAll("[data-text]")) {
      if (entry !== document.activeElement || entry.options) entry.value = entry.dataset.text;
    }
    draw();
  });
}
