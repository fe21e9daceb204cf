"""A `Document` as widgets. Its headline is the page's to show."""

from collections.abc import Callable, Sequence
from typing import Any

import anywidget
import ipywidgets
import traitlets

from anidash.app.assets import asset
from anidash.app.controls import Fold
from anidash.app.figure import FigureView
from anidash.app.panels import Notes, Remedies, Text, box, mark, redraw
from anidash.app.table import Cell, Table
from anidash.app.worker import Worker
from anidash.report import html
from anidash.report.document import Document, TextTable

OnAction = Callable[[str, str, bool], object]
"""It gets "choose", "tick" or "swap"; the size or the column's position; and the box's state."""


class Markup(anywidget.AnyWidget):
    """A document's choices or lists, as the report has them, with controls."""

    _esm = asset("dom.js", "markup.js")
    _css = html.fill("answer.css")

    html = traitlets.Unicode().tag(sync=True)

    def __init__(self, on_action: OnAction) -> None:
        super().__init__()
        self._on_action = on_action
        self.on_msg(self._receive)

    def _receive(self, _widget: object, message: Any, _buffers: object) -> None:
        match message:
            case {"action": str(action), "value": str(value), "checked": bool(checked)}:
                self._on_action(action, value, checked)
                self.send({"type": "restore"})


class DocumentView:
    """With ``on_action``, the document has choices and lists, and the ``side`` stands beside those.

    ``on_click`` gets the position of a column that is clicked in a figure. ``more`` follows the
    details.
    """

    def __init__(
        self,
        worker: Worker,
        remedies: Remedies = lambda _finding: None,
        side: Sequence[ipywidgets.DOMWidget] = (),
        more: Sequence[ipywidgets.DOMWidget] = (),
        on_action: OnAction | None = None,
        on_click: Callable[[int | None], object] = lambda _position: None,
    ) -> None:
        self._worker, self._remedies, self._on_click, self._more = worker, remedies, on_click, more
        self.document: Document | None = None
        self.details: DocumentView | None = None
        self.tables: list[Table] = []
        self.figures: list[FigureView] = []
        self.lines, self.notes, self.terms = Text("lines"), Notes(worker, remedies), Text("terms")
        self._panels, self._folded = box("grid"), box("stack")
        self.fold = Fold("Details", self._folded)
        self.parts = {part: Markup(on_action) for part in ("choices", "lists") if on_action}
        body = [self.notes, self._panels, *side]
        if self.parts:
            beside = box("stack side", self.notes, *side)
            body = [self.parts["choices"], box("bench", mark(self.parts["lists"], "card"), beside)]
        self.widget = box(
            "stack", self.lines, *body, self.terms, box("actions", self.fold), self._folded
        )
        redraw(self.fold, ["value"], self._draw_details, worker)

    def show(self, document: Document) -> None:
        if document is self.document:
            return
        self.document = document
        for name, part in self.parts.items():
            part.html = html.controls(name, document)
        if not self.parts:
            self._draw_panels(document)
        self.lines.show([] if document.headline else document.lines)
        self.notes.offer(document.notes)
        self.terms.show(document.terms.items())
        mark(self.fold, "hidden", document.details is None)
        self._draw_details()

    def _draw_panels(self, document: Document) -> None:
        """The first table beside the first figure, and then the rest. Widgets are used again."""
        tables, figures = document.tables, document.figures()
        self.tables += [Table("") for _ in tables[len(self.tables) :]]
        for _ in figures[len(self.figures) :]:
            self.figures.append(FigureView())
            self.figures[-1].observe(lambda change: self._on_click(change.new), "clicked")
        for widget, table in zip(self.tables, tables, strict=False):
            widget.question, widget.styles = table.title, {table.badge: "badge"}
            widget.show(_rows(table))
        for view, figure in zip(self.figures, figures, strict=False):
            view.show(figure)
        shown = self.tables[: len(tables)]
        panels = [*shown[:1], *self.figures[: len(figures)], *shown[1:]]
        self._panels.children = [
            mark(panel, "half", bool(tables and document.headline)) for panel in panels
        ]

    def _draw_details(self) -> None:
        if self.fold.value and self.document and self.document.details:
            if self.details is None:
                self.details = DocumentView(self._worker, self._remedies)
                self._folded.children = [mark(self.details.widget, "details"), *self._more]
            self.details.show(self.document.details())


def _rows(table: TextTable) -> list[dict[str, object]]:
    return [
        {
            heading: cell if isinstance(cell, str) else Cell(*cell)
            for heading, cell in zip(table.headings, row, strict=True)
        }
        for row in table.rows
    ]
