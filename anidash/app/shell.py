"""The dashboard: a header, and four pages that are each built when they are first shown."""

import os
from collections.abc import Hashable
from importlib import import_module
from typing import Any
from urllib.parse import parse_qsl, urlencode

import anywidget
import ipywidgets
import traitlets

from anidash.app.address import Addressed, Query, ignored
from anidash.app.assets import asset
from anidash.app.host import require_ipywidgets
from anidash.app.panels import Status, show_only
from anidash.app.source.state import Source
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
    """The tabs, the address, and the notice that Python has gone. It carries the style sheet.

    Leaving the site asks first while any widget has ``mark(widget, "unsaved")``.
    """

    _esm = asset("dom.js", "history.js", "header.js")
    _css = ".ad-app {{ {} }}\n{}".format(
        " ".join(f"--ad-{name}: {value};" for name, value in COLOURS.items()), asset("app.css")
    )

    names = traitlets.List(list(TITLES)).tag(sync=True)
    address = traitlets.Unicode().tag(sync=True)
    titles = traitlets.List(list(TITLES.values())).tag(sync=True)
    index = traitlets.Int(min=0, max=len(TITLES) - 1).tag(sync=True)

    def __init__(self, index: int) -> None:
        super().__init__(index=index)
        self.on_msg(lambda *_message: self.send({"type": "pong"}))


class Dashboard(ipywidgets.Box):
    """Opens on what ``address``, the query of a URL, describes, and otherwise on ``page``."""

    children: tuple[ipywidgets.Widget, ...]

    def __init__(self, source: Source, page: str, address: str = "") -> None:
        query = _query(address)
        asked = query.get("page", page)
        self.source, self.header = (
            source,
            Header(list(TITLES).index(asked if asked in TITLES else page)),
        )
        self.pages: dict[str, Any] = {}
        self._builder = Worker()
        self._status: Status | None = None
        super().__init__([self.header], _dom_classes=["ad-app"])
        self.header.observe(lambda _change: self._turn_page(), "index")
        self.header.on_msg(self._receive)
        if asked not in TITLES:
            self._builder.problem = ignored("page", asked, f"Choose from {', '.join(TITLES)}.")
            self._show_problem()
        self._show(query)

    @property
    def page(self) -> str:
        return list(TITLES)[self.header.index]

    def _receive(self, _header: object, message: object, _buffers: object) -> None:
        match message:
            case {"type": "shown"}:
                # A page that is loading drops updates, and the first fit may end just then.
                _send_again(self)
            case {"type": "visit", "address": str(address)}:
                query = _query(address)
                if query.get("page") == self.page:
                    self._turn_page(query)

    def _turn_page(self, query: Query | None = None) -> None:
        self._builder.problem = ""
        with self._builder.guard():
            self._show(query)
        self._show_problem()

    def _show_problem(self) -> None:
        if self._builder.problem and self._status is None:
            self._status = Status(self._builder)
            self.children = (*self.children, self._status)

    def _show(self, query: Query | None) -> None:
        """With no ``query``, a page that was open before stays as it was left."""
        name, is_new = self.page, self.page not in self.pages
        show_only({other: page.widget for other, page in self.pages.items()}, name)
        if is_new:
            self.pages[name] = self._build(name)
        state = self.pages[name].state
        if isinstance(state, Addressed):
            if is_new:
                state.observe(self._write_address, "query")
            if is_new or (query is not None and {"page": name, **state.query} != query):
                state.visit(query or {})
        if is_new:
            self.children = (*self.children, self.pages[name].widget)
        self._write_address()

    def _write_address(self, _change: object = None) -> None:
        state = getattr(self.pages.get(self.page), "state", None)
        settings = state.query if isinstance(state, Addressed) else {}
        self.header.address = f"?{urlencode({'page': self.page, **settings})}"

    def _build(self, name: str) -> Any:
        if name == "papers":
            return _page_class(name)()
        # A file that could not be read keeps its place, with its sentence and its options.
        source = self.source
        if name != "explore" and not (source.table or source.file or source.reader.progress):
            self.source.open_example(FIRST_TABLE)
        page = _page_class(name)(self.source)
        if name == "explore":
            index = list(TITLES).index("your-data")
            page.to_your_data.on_click(lambda _button: setattr(self.header, "index", index))
        return page


def _query(address: str) -> Query:
    return dict(parse_qsl(address.removeprefix("?")))


def _page_class(name: str) -> Any:
    """Imported on demand, so that the first page does not wait for the others' libraries."""
    module = import_module(f"anidash.app.{name.replace('-', '_')}.view")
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
    require_ipywidgets(ipywidgets.__version__)
    if page is None:
        page = "explore" if table is None else "your-data"
    if page not in TITLES:
        raise InputError(f"There is no page {page!r}; choose from {', '.join(TITLES)}.")
    if table is None and target is not None:
        raise InputError("A target needs a table; pass both, as in dashboard(table, target=...).")
    source = Source()
    if table is not None:
        source.open(table, target)
    # Voilà tells its kernel the address that the visitor asked for.
    return Dashboard(source, page, os.environ.get("QUERY_STRING", ""))
