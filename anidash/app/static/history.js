// Under Voilà the dashboard is the whole site. In a notebook, the address is the notebook's.
const IS_SITE = "voila" in document.body.dataset;

// A turn of the page adds to the history, and a change of settings rewrites the entry in view.
function followAddress(model, signal) {
  const names = model.get("names");
  const pageOf = (query) => new URLSearchParams(query).get("page");
  const shown = () => names[model.get("index")];
  const rewrite = () => {
    // An address may still be on its way when the reader has gone on to another page.
    if (pageOf(model.get("address")) === shown()) history.replaceState(null, "", model.get("address"));
  };
  history.replaceState(null, "", `?page=${shown()}`);
  watch(model, ["address"], rewrite);
  watch(model, ["index"], () => {
    if (pageOf(location.search) !== shown()) history.pushState(null, "", `?page=${shown()}`);
    document.title = `anidash: ${model.get("titles")[model.get("index")]}`;
  });

  const visit = () => {
    const index = names.indexOf(pageOf(location.search));
    if (index < 0) return;
    save(model, "index", index);
    model.send({ type: "visit", address: location.search });
  };
  window.addEventListener("popstate", visit, { signal });
  // A page that the browser kept in memory has lost its kernel.
  window.addEventListener("pageshow", (event) => event.persisted && location.reload(), { signal });
}

// Voilà ends the kernel and lets go of it at the first sign of leaving. But the page lives on until
// the next one arrives, and for good if the reader chooses to stay, so this waits until it has gone.
function guardLeaving(model, el, signal) {
  const send = navigator.sendBeacon.bind(navigator);
  let farewell = null;
  navigator.sendBeacon = (url, data) => {
    if (!`${url}`.includes("/api/shutdown/")) return send(url, data);
    farewell = () => send(url, data);
    return true;
  };
  model.widget_manager.kernel.dispose = () => {};
  const isUnsaved = () => !!el.closest(".ad-app:not([data-ended])")?.querySelector(".ad-unsaved");
  window.addEventListener("beforeunload", (event) => isUnsaved() && event.preventDefault(), { signal });
  window.addEventListener("pagehide", () => farewell?.(), { signal });
}
