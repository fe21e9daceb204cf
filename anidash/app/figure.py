"""A widget that draws plotly figures.

plotly's own FigureWidget sends a 5 MB script with every figure. Here the first figure on a page
asks for the installed plotly.js, and the others share it. `anidash serve` puts it in the page.
"""

import json
from typing import Any

import anywidget
import plotly.graph_objects as go
import traitlets

from anidash.app.assets import asset, packed_plotly
from anidash.plots import theme


def encode(figure: go.Figure | None) -> str:
    """A figure as ``FigureView.spec`` takes it. Keep this to show a figure again at no cost."""
    return "" if figure is None else figure.to_json(validate=False)


class FigureView(anywidget.AnyWidget):
    """Shows one figure at a time, with its question above and its caption below.

    ``clicked`` is the position in X of the column that was clicked last. Observers hear of every
    click, also of a second one on the same column. ``upcoming`` holds the specs that a slider may
    ask for next, for the browser to draw ahead of time.
    """

    _esm = asset("dom.js", "figure.js")
    _css = asset("figure.css")

    spec = traitlets.Unicode().tag(sync=True)
    upcoming = traitlets.List(traitlets.Unicode()).tag(sync=True)
    config = traitlets.Dict(theme.CONFIG).tag(sync=True)
    clicked = traitlets.Int(None, allow_none=True)

    def __init__(self, figure: go.Figure | None = None) -> None:
        super().__init__(spec=encode(figure))
        self.on_msg(self._receive)

    def show(self, figure: go.Figure | None) -> None:
        """Replace the figure. None takes the view off the page."""
        self.spec = encode(figure)

    @property
    def figure(self) -> go.Figure | None:
        """A copy of the figure on show."""
        return go.Figure(json.loads(self.spec)) if self.spec else None

    def _receive(self, _widget: object, message: Any, _buffers: object) -> None:
        match message:
            case {"type": "plotly"}:
                self.send({"type": "plotly"}, [packed_plotly()])
            case {"type": "shown", "upcoming": count} if count != len(self.upcoming):
                self.send_state("upcoming")
            case {"type": "click", "column": int(column)}:
                self.clicked = None
                self.clicked = column


class CurveView(FigureView):
    """A figure with a handle that can be dragged along it, with no redrawing.

    Each of ``stops`` has its place across and up the plot, from 0 to 1, and its words. ``value``
    is a position among them, or None to show no handle.
    """

    _esm = asset("dom.js", "figure.js", "handle.js")

    stops = traitlets.List(traitlets.List()).tag(sync=True)
    value = traitlets.Int(None, allow_none=True).tag(sync=True)
    disabled = traitlets.Bool().tag(sync=True)
