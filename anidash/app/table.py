"""A table that can be sorted and searched in the browser, with a tick box on each row if wanted."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import anywidget
import numpy as np
import pandas as pd
import traitlets

from anidash.app.assets import asset


@dataclass(frozen=True)
class Cell:
    """More than a value. It sorts by ``value``, if it has one.

    Each of ``buttons`` is a label and the key that ``on_press`` gets. The text can be typed over if
    it is ``editable``, or chosen among ``options``; ``problem`` says why an entry was refused.
    """

    text: str
    value: float | None = None
    buttons: Sequence[tuple[str, str]] = ()
    options: Sequence[str] = ()
    editable: bool = False
    problem: str = ""


class Table(anywidget.AnyWidget):
    """Rows are known by their position, however the reader sorts them.

    ``styles`` maps a heading to "brief" or "badge". With a ``tick`` heading, each row has a box
    that calls ``on_tick(row, ticked)``.
    ``on_edit(heading, rows, text)`` gets the edited row and those shown under it, for a paste.
    """

    _esm = asset("dom.js", "table.js")

    question = traitlets.Unicode().tag(sync=True)
    caption = traitlets.Unicode().tag(sync=True)
    tick = traitlets.Unicode().tag(sync=True)
    content = traitlets.Dict().tag(sync=True)
    ticked = traitlets.List(traitlets.Int()).tag(sync=True)
    locked = traitlets.List(traitlets.Int()).tag(sync=True)

    def __init__(
        self,
        question: str,
        caption: str = "",
        *,
        styles: Mapping[str, str] | None = None,
        tick: str = "",
        on_tick: Callable[[int, bool], None] | None = None,
        on_press: Callable[[int, str], None] | None = None,
        on_edit: Callable[[str, list[int], str], None] | None = None,
    ) -> None:
        super().__init__(question=question, caption=caption, tick=tick)
        self.styles, self._on_tick = styles or {}, on_tick
        self._on_press, self._on_edit = on_press, on_edit
        self.on_msg(self._receive)

    def show(self, rows: Sequence[Mapping[str, object]]) -> None:
        """Each row has its cells by heading. With no row, the table is hidden."""
        self.content = (
            {
                "headings": [[name, self.styles.get(name, "")] for name in rows[0]],
                "rows": [[_cell(value) for value in row.values()] for row in rows],
            }
            if rows
            else {}
        )

    def forget(self) -> None:
        """Clear the reader's search and sorting."""
        self.send({"type": "forget"})

    def _receive(self, _widget: object, message: Any, _buffers: object) -> None:
        rows = range(len(self.content.get("rows", ())))
        match message:
            case {"row": int(row), "ticked": bool(ticked)} if self._on_tick and row in rows:
                self._on_tick(row, ticked)
                # The browser has moved the box already, and must move it back if that was refused.
                self.send({"type": "restore"})
            case {"row": int(row), "key": str(key)} if self._on_press and row in rows:
                self._on_press(row, key)
            case {"heading": str(heading), "rows": [_, *_] as some, "text": str(text)}:
                if self._on_edit and all(type(row) is int and row in rows for row in some):
                    self._on_edit(heading, list(some), text)
                self.send({"type": "restore"})


def _cell(value: object) -> object:
    """A value that JSON can carry. Numbers stay numbers, so that they sort as numbers."""
    if isinstance(value, Cell):
        more = vars(value) | {"value": _cell(value.value)}
        return {key: value for key, value in more.items() if value or key in ("text", "value")}
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Real) and math.isfinite(value):
        return int(value) if isinstance(value, Integral) else float(value)
    return str(value)
