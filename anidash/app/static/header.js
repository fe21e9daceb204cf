const PATIENCE_MS = 8000;
const GONE =
  "The Python session behind this page has ended, because it was idle, ran out of memory or was " +
  "stopped. Reload the page to start again; in a notebook, run the cell again.";
const SILENT = "Python is not answering. If this notice stays, reload the page to start again.";

function tabs(model) {
  const titles = model.get("titles");
  const buttons = titles.map((title, index) =>
    make("button", { onclick: () => save(model, "index", index) }, title),
  );
  watch(model, ["index"], () =>
    buttons.forEach((button, i) => button.setAttribute("aria-current", i === model.get("index") && "page")),
  );
  return make("nav", { "aria-label": "Pages" }, ...buttons);
}

// The server reports a kernel that crashed, but not one that it culled, so the page also asks.
// It asks only while someone uses it or work runs: a steady ping would keep idle kernels alive.
function watchKernel(model, el, notice) {
  let timer = null;
  let gone = false;
  const say = (words) => {
    notice.textContent = words;
    el.closest(".ad-app")?.toggleAttribute("data-cut-off", !!words);
  };
  const end = () => {
    gone = true;
    say(GONE);
  };
  const ask = () => {
    if (timer !== null || gone) return;
    timer = setTimeout(() => gone || say(SILENT), PATIENCE_MS);
    model.send({ type: "ping" });
  };
  model.on("msg:custom", () => {
    clearTimeout(timer);
    timer = null;
    if (!gone) say("");
  });

  const listening = new AbortController();
  const onUse = (event) => el.closest(".ad-app")?.contains(event.target) && ask();
  for (const type of ["pointerdown", "keydown", "change", "drop"]) {
    window.addEventListener(type, onUse, { capture: true, signal: listening.signal });
  }
  const busy = () => el.closest(".ad-app")?.querySelector('[data-busy="true"]');
  const interval = setInterval(() => busy() && ask(), PATIENCE_MS / 2);

  const kernel = model.widget_manager?.kernel;
  const onStatus = (_, status) => ["restarting", "autorestarting", "dead"].includes(status) && end();
  const onConnection = (_, status) => {
    if (gone) return;
    if (status !== "connected") return say(SILENT);
    clearTimeout(timer);
    timer = null;
    ask();
  };
  kernel?.statusChanged.connect(onStatus);
  kernel?.connectionStatusChanged.connect(onConnection);

  return () => {
    listening.abort();
    clearInterval(interval);
    kernel?.statusChanged.disconnect(onStatus);
    kernel?.connectionStatusChanged.disconnect(onConnection);
  };
}

function render({ model, el }) {
  const notice = make("p", { class: "ad-problem", role: "alert" });
  const motto = make("span", { class: "ad-motto" }, "Which columns matter, and which can you stop measuring?");
  el.classList.add("ad-header");
  el.append(make("header", {}, make("h1", {}, "anidash"), tabs(model), motto), notice);
  model.send({ type: "shown" });

  // JupyterLab would take a key pressed on a menu or a slider for one of its own shortcuts.
  // The mark counts only on the element that has the focus.
  const claimKeys = ({ target }) =>
    target.closest(".ad-app") && target.setAttribute("data-lm-suppress-shortcuts", "true");
  document.addEventListener("focusin", claimKeys);
  const stopWatching = watchKernel(model, el, notice);
  return () => {
    document.removeEventListener("focusin", claimKeys);
    stopWatching();
  };
}

export default { render };
