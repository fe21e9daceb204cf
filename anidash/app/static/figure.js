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

function render({ model, el }) {
  const question = make("h2");
  const plot = make("div", { class: "ad-plot", role: "img" });
  const caption = make("figcaption");
  const failure = make("p", { role: "alert" });
  el.classList.add("ad-figure");
  followClasses(model, el);
  el.append(make("figure", {}, question, plot, failure, caption));

  let figure = null;
  let stale = false;
  let drawing = false;
  let onScreen = true;
  let size = {};
  let timer;

  function reportClick({ points: [point] }) {
    const column = [point.customdata].flat()[0] ?? [point.data.customdata].flat()[0];
    if (Number.isInteger(column)) model.send({ type: "click", column });
  }

  // Changes that arrive during a draw are merged into one more draw.
  async function draw() {
    if (drawing) return;
    drawing = true;
    try {
      const Plotly = await library.ready;
      while (stale && figure && plot.clientWidth) {
        stale = false;
        size = { width: plot.clientWidth, height: plot.clientHeight };
        const first = !plot.data;
        // plotly writes what it works out into the layout, which must not outlive a resize.
        const layout = { ...structuredClone(figure.layout), ...size };
        const config = { ...model.get("config"), typesetMath: false };
        await Plotly.react(plot, figure.data, layout, config);
        if (first) plot.on("plotly_click", reportClick);
        failure.textContent = "";
        plot.dispatchEvent(new Event("ad-drawn", { bubbles: true }));
      }
    } catch (error) {
      failure.textContent = `The figure could not be drawn: ${error.message ?? error}`;
    } finally {
      drawing = false;
    }
  }

  // Figures mostly out of sight wait for a pause, which keeps a slider quick for the others.
  function redraw() {
    stale = true;
    clearTimeout(timer);
    if (onScreen) draw();
    else timer = setTimeout(draw, OFF_SCREEN_DELAY_MS);
  }

  watch(model, ["spec"], () => {
    figure = JSON.parse(model.get("spec") || "null");
    el.classList.toggle("ad-empty", !figure);
    if (!figure) return;
    // As HTML the title wraps on a narrow screen, which plotly's does not.
    const words = figure.layout.meta ?? {};
    if (words.question) delete figure.layout.title;
    question.textContent = words.question ?? "";
    caption.textContent = words.caption ?? "";
    plot.setAttribute("aria-label", words.question ?? "Figure");
    // Beside a taller panel the figure grows to match.
    plot.style.minHeight = `${figure.layout.height ?? 400}px`;
    redraw();
  });

  const resized = new ResizeObserver(() => {
    const changed = plot.clientWidth !== size.width || plot.clientHeight !== size.height;
    if (plot.clientWidth && (stale || changed)) redraw();
  });
  const follow = (entries) => {
    onScreen = entries.at(-1).intersectionRatio >= 0.5;
    if (onScreen && stale) draw();
  };
  const scrolled = new IntersectionObserver(follow, { threshold: 0.5 });
  resized.observe(plot);
  scrolled.observe(plot);
  askForPlotly(model);

  return () => {
    resized.disconnect();
    scrolled.disconnect();
    figure = null;
    library.ready.then((Plotly) => Plotly.purge(plot));
  };
}

export default { render };
