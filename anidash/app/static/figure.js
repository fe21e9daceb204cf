const ASK_AGAIN_MS = 10000;
const OFF_SCREEN_DELAY_MS = 120;

// Each widget gets its own copy of this module, so what they share lives on the window.
const library = (window.anidashPlotly ??= { askedAt: -Infinity });
library.ready ??= new Promise((resolve) => (library.resolve = resolve));

async function evaluate(packed) {
  library.received = true;
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  const module = { exports: {} };
  const theirs = window.Plotly;
  new Function("module", await new Response(stream).text())(module);
  window.Plotly = theirs ?? module.exports;
  library.resolve(module.exports);
}

// One view asks for all. Another takes over if no answer comes, as after a restart of the kernel.
function askForPlotly(model) {
  if (library.received) return;
  if (performance.now() - library.askedAt < ASK_AGAIN_MS) {
    setTimeout(() => askForPlotly(model), ASK_AGAIN_MS);
    return;
  }
  library.askedAt = performance.now();
  model.on("msg:custom", (_, buffers) => library.received || evaluate(buffers[0]));
  model.send({ type: "plotly" });
}

function parse(spec) {
  const { data, layout } = JSON.parse(spec);
  // As HTML the title wraps on a narrow screen, which plotly's does not.
  if (layout.meta?.question) delete layout.title;
  return { data, layout };
}

const whenIdle = window.requestIdleCallback?.bind(window) ?? ((work) => setTimeout(work, 50));
const inNextTask = (value) => new Promise((resolve) => setTimeout(resolve, 0, value));

function render({ model, el }) {
  const question = make("h2");
  const frame = make("div", { class: "ad-plot", role: "img" });
  const caption = make("figcaption");
  const failure = make("p", { role: "alert" });
  el.classList.add("ad-figure");
  followClasses(model, el);
  el.append(make("figure", {}, question, frame, failure, caption));
  if (typeof addHandle === "function") addHandle(model, frame);

  // plotly takes tens of milliseconds a figure, too long for a slider that moves five. So the
  // upcoming figures are drawn while the browser is idle, and showing one only swaps an element.
  const drawings = new Map();
  let size = {};
  let queue = Promise.resolve();
  let onScreen = true;
  let waiting = false;
  let timer;

  function reportClick({ points: [point] }) {
    const column = [point.customdata].flat()[0] ?? [point.data.customdata].flat()[0];
    if (Number.isInteger(column)) model.send({ type: "click", column });
  }

  // One drawing at a time. Each step reads the latest figure, so a backlog costs one draw.
  function enqueue(step) {
    queue = queue
      .then(() => library.ready)
      // Drawing is slow, so let the browser first paint what the other views have drawn.
      .then((Plotly) => (drawings.has(model.get("spec")) ? Plotly : inNextTask(Plotly)))
      .then((Plotly) => frame.clientWidth && model.get("spec") && step(Plotly))
      .catch((error) => (failure.textContent = `The figure could not be drawn: ${error.message}`));
  }

  function discard(Plotly, isWanted) {
    for (const [spec, drawing] of drawings) {
      if (isWanted(spec)) continue;
      drawings.delete(spec);
      Plotly.purge(drawing);
    }
  }

  async function draw(Plotly, spec) {
    const { data, layout } = parse(spec);
    const drawing = make("div");
    // Text can be measured only in the document.
    frame.append(drawing);
    try {
      const config = { ...model.get("config"), typesetMath: false };
      await Plotly.newPlot(drawing, data, { ...layout, ...size }, config);
    } finally {
      drawing.remove();
    }
    drawing.on("plotly_click", reportClick);
    drawings.set(spec, drawing);
  }

  async function show(Plotly) {
    const spec = model.get("spec");
    if (frame.clientWidth !== size.width || frame.clientHeight !== size.height) {
      size = { width: frame.clientWidth, height: frame.clientHeight };
      discard(Plotly, () => false);
    }
    if (!drawings.has(spec)) await draw(Plotly, spec);
    if (frame.firstChild !== drawings.get(spec)) {
      frame.replaceChildren(drawings.get(spec));
      failure.textContent = "";
      frame.dispatchEvent(new Event("ad-drawn"));
    }
    discard(Plotly, (other) => other === spec || model.get("upcoming").includes(other));
    drawAhead();
  }

  function drawAhead() {
    const next = () => model.get("upcoming").find((spec) => !drawings.has(spec));
    if (waiting || !next()) return;
    waiting = true;
    whenIdle(() => {
      waiting = false;
      enqueue(async (Plotly) => {
        if (next() && size.width) await draw(Plotly, next());
        drawAhead();
      });
    });
  }

  // Figures mostly out of sight wait for a pause, which keeps the page quick for the others.
  function redraw() {
    clearTimeout(timer);
    if (onScreen || drawings.has(model.get("spec"))) enqueue(show);
    else timer = setTimeout(() => enqueue(show), OFF_SCREEN_DELAY_MS);
  }

  watch(model, ["spec"], () => {
    el.classList.toggle("ad-empty", !model.get("spec"));
    if (!model.get("spec")) return frame.replaceChildren();
    const { meta, height } = parse(model.get("spec")).layout;
    question.textContent = meta?.question ?? "";
    caption.textContent = meta?.caption ?? "";
    frame.setAttribute("aria-label", meta?.question ?? "Figure");
    // Beside a taller panel the figure grows to match.
    frame.style.minHeight = `${height ?? 400}px`;
    redraw();
  });
  model.on("change:upcoming", drawAhead);

  const resized = new ResizeObserver(redraw);
  const follow = (entries) => (onScreen = entries.at(-1).intersectionRatio >= 0.5);
  const scrolled = new IntersectionObserver(follow, { threshold: 0.5 });
  resized.observe(frame);
  scrolled.observe(frame);
  // The page of `anidash serve` fetches plotly.js. Anywhere else, or if that fails, Python sends it.
  (window.anidashFetchingPlotly ?? Promise.reject()).then(
    () => library.resolve(window.Plotly),
    () => askForPlotly(model),
  );
  // A page that is loading drops updates.
  model.send({ type: "shown", upcoming: model.get("upcoming").length });

  return () => {
    resized.disconnect();
    scrolled.disconnect();
    library.ready.then((Plotly) => discard(Plotly, () => false));
  };
}
