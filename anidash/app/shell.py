"""The dashboard: a header, and four pages that are each built when they are first shown."""

from collections.abc import Hashable
from importlib import import_module
from typing import Any

import anywidget
import ipywidgets
import traitlets

from anidash.app.assets import asset
from anidash.app.panels import Status, mark
from anidash.app.state.source import Source
from anidash.app.worker import Worker
from anidash.errors import InputError
from anidash.plots import theme

TITLES = {"explore": "Explore", "your-data": "Your data", "compare": "Compare", "papers": "Papers"}
FIRST_TABLE = "wine"
COLOURS = {
    **{name.lower(): getattr(theme, name) for name in ("INK", "CAPTION", "CONTEXT", "GRID")},
    **{name.lower(): getattr(theme, name) for name in ("PAPER", "RELEVANCE", "HIGHLIGHT")},
    "warning": theme.WARNING,
    "font": theme.FONT,
    "tint": theme.tint(theme.RELEVANCE, 0.1),
    "line": theme.tint(theme.CONTEXT, 0.3),
    "edge": theme.tint(theme.CONTEXT, 0.75),
    "page": "#f4f6f8",
}


class Header(anywidget.AnyWidget):
    """The tabs, and the notice that shows when Python has gone. It carries the style sheet."""

    _esm = asset("dom.js", "header.js")
    _css = ".ad-app {{ {} }}\n{}".format(
        " ".join(f"--ad-{name}: {value};" for name, value in COLOURS.items()), asset("app.css")
    )

    titles = traitlets.List(list(TITLES.values())).tag(sync=True)
    index = traitlets.Int(min=0, max=len(TITLES) - 1).tag(sync=True)

    def __init__(self, index: int) -> None:
        super().__init__(index=index)
        self.on_msg(lambda *_message: self.send({"type": "pong"}))


class Dashboard(ipywidgets.Box):
    children: tuple[ipywidgets.Widget, ...]

    def __init__(self, source: Source, page: str) -> None:
        self.source, self.header = source, Header(list(TITLES).index(page))
        self.pages: dict[str, Any] = {}
        self._builder = Worker()
        super().__init__([self.header], _dom_classes=["ad-app"])
        self.header.observe(self._turn_page, "index")
        self.header.on_msg(self._catch_up)
        self._show(page)

    def _catch_up(self, _header: object, message: object, _buffers: object) -> None:
        """A page that is loading drops updates, and the first fit may end in just that moment."""
        if message == {"type": "shown"}:
            _send_again(self)

    def _turn_page(self, _change: object) -> None:
        self._builder.problem = ""
        with self._builder.guard():
            self._show(list(TITLES)[self.header.index])
        if self._builder.problem and not any(isinstance(one, Status) for one in self.children):
            self.children = (*self.children, Status(self._builder))

    def _show(self, name: str) -> None:
        for other, page in self.pages.items():
            mark(page.widget, "hidden", other != name)
        if name not in self.pages:
            self.pages[name] = self._build(name)
            self.children = (*self.children, self.pages[name].widget)

    def _build(self, name: str) -> Any:
        if name in ("explore", "papers"):
            return _page_class(name)()
        # A file that could not be read keeps its place, with its sentence and its options.
        if self.source.table is None and not (self.source.file_name or self.source.reader.progress):
            self.source.open_example(FIRST_TABLE)
        return _page_class(name)(self.source)


def _page_class(name: str) -> Any:
    """Imported on demand, so that the first page does not wait for the others' libraries."""
    module = import_module(f"anidash.app.pages.{name.replace('-', '_')}")
    return getattr(module, f"{TITLES[name].title().replace(' ', '')}Page")


def _send_again(widget: ipywidgets.Widget) -> None:
    # A figure's upcoming specs are large, and it asks for them itself if it has missed them.
    keys = [key for key in widget.keys if key[0] != "_" and key != "upcoming"]
    widget.send_state([*keys, "_dom_classes"])
    for child in getattr(widget, "children", ()):
        _send_again(child)


def dashboard(
    table: Any = None, target: Hashable | None = None, page: str | None = None
) -> ipywidgets.Widget:
    """The dashboard, as a widget to display in a notebook.

    ``table`` is a DataFrame or the path of a file, and ``target`` the column to predict; without
    one the page makes a guess that can be changed. ``page`` is "explore", "your-data", "compare"
    or "papers". By default it opens on "your-data" if there is a table, and else on "explore".
    """
    if page is None:
        page = "explore" if table is None else "your-data"
    if page not in TITLES:
        raise InputError(f"There is no page {page!r}; choose from {', '.join(TITLES)}.")
    if table is None and target is not None:
        raise InputError("A target needs a table; pass both, as in dashboard(table, target=...).")
    source = Source()
    if table is not None:
        source.open(table, target)
    return Dashboard(source, page)
