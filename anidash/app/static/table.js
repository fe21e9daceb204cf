const PAGE_ROWS = 100;
const SEARCH_FROM_ROWS = 8;
const collator = new Intl.Collator("en", { numeric: true });

function format(value, style) {
  if (typeof value !== "number") return value ?? "";
  if (style === "share") return `${Math.round(100 * value)}%`;
  if (style === "bar") return value.toFixed(2);
  const whole = Number.isInteger(value) || Math.abs(value) >= 1000;
  return value.toLocaleString("en", whole ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
}

// Empty cells come last in either direction.
function compare(a, b, direction) {
  const [noA, noB] = [a, b].map((value) => value === null || value === "");
  if (noA || noB) return noA - noB;
  return direction * (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b));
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

  function heading([title], column, numeric) {
    const onclick = () => {
      sort = { column, direction: sort?.column === column ? -sort.direction : numeric ? -1 : 1 };
      draw();
    };
    const sorted = sort?.column === column && (sort.direction > 0 ? "ascending" : "descending");
    const button = make("button", { onclick, "data-key": `sort ${column}` }, title);
    return make("th", { scope: "col", "aria-sort": sorted, class: numeric && "ad-figures" }, button);
  }

  function cell(value, [title, style], numeric, longest) {
    const text = format(value, style);
    if (style === "badge" && text) return make("td", {}, make("span", { class: "ad-badge", "data-value": text }, text));
    const kind = numeric ? "ad-figures" : text.length < 16 && "ad-brief";
    const node = make("td", { class: kind, "data-heading": title }, text);
    if (style === "bar") {
      node.classList.add("ad-bar");
      node.style.setProperty("--share", Math.max(value ?? 0, 0) / (longest || 1));
    }
    return node;
  }

  function line(row, values, cells) {
    const name = format(values[0]);
    const pick = { onclick: () => model.send({ row }), "data-key": `pick ${row}` };
    const title = make("th", { scope: "row" }, model.get("pickable") ? make("button", pick, name) : name);
    const node = make("tr", { "data-row": row }, title, ...cells.slice(1));
    if (model.get("tick")) {
      const box = make("input", {
        type: "checkbox",
        "aria-label": `${model.get("tick")} ${name}`,
        "data-key": `tick ${row}`,
        onchange: () => model.send({ row, ticked: box.checked }),
      });
      node.prepend(make("td", { class: "ad-tick" }, box));
    }
    return node;
  }

  function drawMarks() {
    const [ticked, locked] = [new Set(model.get("ticked")), new Set(model.get("locked"))];
    for (const node of body.rows) {
      const row = Number(node.dataset.row);
      const box = node.querySelector("input");
      if (box) Object.assign(box, { checked: ticked.has(row), disabled: locked.has(row) });
      node.classList.toggle("ad-picked", row === model.get("picked"));
    }
  }

  function draw() {
    const { headings, rows, order } = model.get("content");
    el.classList.toggle("ad-empty", !rows);
    if (!rows) {
      [sort, search.value, limit] = [null, "", PAGE_ROWS];
      return body.replaceChildren();
    }
    const focused = el.contains(document.activeElement) && document.activeElement.dataset.key;
    search.hidden = rows.length < SEARCH_FROM_ROWS;
    const wanted = search.hidden ? "" : search.value.trim().toLowerCase();
    const found = order.filter((row) => rows[row].some((v) => `${v ?? ""}`.toLowerCase().includes(wanted)));
    if (sort) found.sort((a, b) => compare(rows[a][sort.column], rows[b][sort.column], sort.direction));

    const numeric = headings.map((_, j) => j > 0 && rows.some((values) => typeof values[j] === "number"));
    const longest = headings.map((_, j) => rows.reduce((most, values) => Math.max(most, +values[j] || 0), 0));
    const cells = (row) => rows[row].map((value, j) => cell(value, headings[j], numeric[j], longest[j]));
    head.replaceChildren(...headings.map((entry, j) => heading(entry, j, numeric[j])));
    if (model.get("tick")) head.prepend(make("th", { scope: "col", class: "ad-tick" }, model.get("tick")));
    body.replaceChildren(...found.slice(0, limit).map((row) => line(row, rows[row], cells(row))));
    more.hidden = found.length <= limit;
    more.textContent = `Show more (${(found.length - limit).toLocaleString("en")} left)`;
    nothing.hidden = found.length > 0;
    drawMarks();
    // A refit redraws the rows, and must not take the keyboard's place away.
    if (focused) el.querySelector(`[data-key="${focused}"]`)?.focus({ preventScroll: true });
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
  watch(model, ["ticked", "locked", "picked"], drawMarks);
  model.on("msg:custom", drawMarks);
}
