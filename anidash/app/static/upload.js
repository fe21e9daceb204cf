const CHUNK_BYTES = 2 * 1024 * 1024;

function render({ model, el }) {
  const input = make("input", { type: "file", multiple: true, "aria-label": "Upload a table" });
  const words = make("span");
  const zone = make("label", { class: "ad-drop" }, input, words);
  el.classList.add("ad-control", "ad-upload");
  followClasses(model, el);
  el.append(make("span", { class: "ad-label" }, "Your table, or a saved decision"), zone);

  let current = null;
  let waiting = [];
  const rest = () => (words.textContent = model.get("name") || "Drop a file here, or browse");

  async function sendChunk() {
    const { id, file, offset } = current;
    const header = { upload: id, name: file.name, size: file.size, offset };
    words.textContent = `Uploading, ${Math.floor((100 * offset) / (file.size || 1))}%`;
    // Of a file that is too large only the size is sent, and Python words the refusal.
    if (file.size > model.get("limit")) return model.send(header);
    try {
      const chunk = await file.slice(offset, offset + CHUNK_BYTES).arrayBuffer();
      if (current?.id !== id) return;
      current.offset += chunk.byteLength;
      model.send(header, undefined, [chunk]);
    } catch {
      current = null;
      words.textContent = "That could not be opened; choose a file.";
    }
  }

  // A saved decision may come together with its new rows, and goes first.
  function take(files) {
    const isSaved = (file) => file.name.endsWith(".anidash");
    waiting = [[...files].find(isSaved), [...files].find((file) => !isSaved(file))].filter(Boolean);
    start(waiting.shift());
  }

  function start(file) {
    if (!file) return;
    current = { id: Math.random(), file, offset: 0 };
    sendChunk();
  }

  model.on("msg:custom", ({ upload, more }) => {
    if (upload !== current?.id) return;
    if (more) return sendChunk();
    current = null;
    rest();
    start(waiting.shift());
  });
  watch(model, ["name"], rest);

  input.addEventListener("change", () => {
    take(input.files);
    // Otherwise the same file, once mended, could not be chosen again.
    input.value = "";
  });

  // A file may land anywhere on the page that shows this widget. A near miss would otherwise make
  // the browser leave the dashboard to show the file.
  const listening = new AbortController();
  for (const type of ["dragover", "dragleave", "drop"]) {
    const listener = (event) => {
      const here = el.offsetParent && el.closest(".ad-app")?.contains(event.target);
      if (!here || !event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation();
      zone.classList.toggle("ad-over", type === "dragover");
      if (type === "drop") take(event.dataTransfer.files);
    };
    document.addEventListener(type, listener, { capture: true, signal: listening.signal });
  }
  return () => listening.abort();
}
