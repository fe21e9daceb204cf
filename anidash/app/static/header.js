const PATIENCE_MS = 8000;
const REMEDY = IS_SITE ? "Reload the page" : "Run the cell again";
const GONE =
  "The Python session behind this page has ended; it may have been idle, run out of memory or " +
  `been stopped. ${REMEDY} to start afresh.`;
const SILENT = `Python is not answering yet. ${REMEDY} if this notice stays.`;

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
function watchKernel(model, el, notice, signal) {
  let timer = null;
  let gone = false;
  const say = (words) => {
    notice.textContent = words;
    el.closest(".ad-app")?.toggleAttribute("data-cut-off", !!words);
    el.closest(".ad-app")?.toggleAttribute("data-ended", gone);
  };
  const end = () => {
    gone = true;
    say(GONE);
  };
  const ask = (type = "ping") => {
    if (timer !== null || gone) return;
    timer = setTimeout(() => gone || say(SILENT), PATIENCE_MS);
    model.send({ type });
  };
  model.on("msg:custom", () => {
    clearTimeout(timer);
    timer = null;
    if (!gone) say("");
  });

  const onUse = (event) => el.closest(".ad-app")?.contains(event.target) && ask();
  for (const type of ["pointerdown", "keydown", "change", "drop"]) {
    window.addEventListener(type, onUse, { capture: true, signal });
  }
  const busy = () => el.closest(".ad-app")?.querySelector('[data-busy="true"]');
  const interval = setInterval(() => busy() && ask(), PATIENCE_MS / 2);
  signal.addEventListener("abort", () => clearInterval(interval));

  const kernel = model.widget_manager?.kernel;
  const onStatus = (_, status) => ["restarting", "autorestarting", "dead"].includes(status) && end();
  const onConnection = (_, status) => {
    if (gone) return;
    if (status !== "connected") return say(SILENT);
    clearTimeout(timer);
    timer = null;
    ask();
  };
  const slots = { statusChanged: onStatus, connectionStatusChanged: onConnection, disposed: end };
  for (const [name, slot] of Object.entries(slots)) {
    kernel?.[name].connect(slot);
    signal.addEventListener("abort", () => kernel?.[name].disconnect(slot));
  }
  onStatus(kernel, kernel?.status);
  ask("shown");
}

function render({ model, el }) {
  const listening = new AbortController();
  const { signal } = listening;
  const notice = make("p", { class: "ad-problem", role: "alert" });
  const motto = make("span", { class: "ad-motto" }, "Which columns matter, and which can you stop measuring?");
  el.classList.add("ad-header");
  el.append(make("header", {}, make("h1", {}, "anidash"), tabs(model), motto), notice);

  // JupyterLab would take a key pressed on a menu or a slider for one of its own shortcuts.
  // The mark counts only on the element that has the focus.
  const claimKeys = ({ target }) =>
    target.closest(".ad-app") && target.setAttribute("data-lm-suppress-shortcuts", "true");
  document.addEventListener("focusin", claimKeys, { signal });
  if (IS_SITE) {
    followAddress(model, signal);
    guardLeaving(model, el, signal);
  }
  watchKernel(model, el, notice, signal);
  return () => listening.abort();
}
