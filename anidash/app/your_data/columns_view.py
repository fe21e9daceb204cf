"""The table's columns: which are used, and each one's type, price and bundle."""

from collections import defaultdict
from collections.abc import Hashable

import pandas as pd

from anidash.app.panels import mark, redraw
from anidash.app.table import Cell, Table
from anidash.app.your_data.state import Workbench
from anidash.io.options import TYPES

WARNINGS = {
    "suspect": "gives the target away",
    "subject": "subject ID",
    "code": "missing code?",
    "sentinel": "missing code",
    "time": "orders the rows",
    "maybe subject": "subject ID?",
    "maybe time": "orders the rows?",
}


class ColumnsPanel:
    def __init__(self, state: Workbench) -> None:
        self.state, source = state, state.source
        self.widget = Table(
            "What is in the table, and what does it cost?",
            "Untick a column to leave it out of every run. Type a price, or paste from a "
            "spreadsheet: prices fill downwards, and rows of name, price and bundle find their "
            "own columns. Columns in one bundle are measured together, for one price.",
            styles={"Note": "badge"},
            tick="Use",
            on_tick=source.use,
            on_edit=self._edit,
        )
        mark(mark(self.widget, "columns"), "long")
        source.observe(lambda _change: self.widget.forget(), "opened")
        redraw(source, ["question", "checkup", "type_refused"], self._draw, state.worker)
        redraw(state.deciding, ["prices", "refused"], self._draw, state.worker)

    def _edit(self, heading: str, rows: list[int], text: str) -> None:
        state, table = self.state, self.state.source.table
        state.worker.problem = ""
        with state.worker.guard():
            if heading != "Type":
                state.deciding.type_prices(rows, text, heading == "Bundle")
            elif table is not None:
                state.source.retype({table.frame.columns[rows[0]]: text})

    def _draw(self) -> None:
        question, checkup = self.state.source.question, self.state.source.checkup
        if question is None:
            return
        table, prices = question.table, self.state.deciding.prices
        roles, type_refused = question.roles, self.state.source.type_refused
        warnings = defaultdict(list)
        for finding in [*checkup.unticked_subject, *checkup.findings] if checkup else ():
            for name in finding.columns:
                warnings[name].append(WARNINGS.get(finding.kind, finding.kind))
        names, top = list(table.frame.columns), table.frame.head(4).to_numpy(object).T
        rows = [
            {
                "Column": str(name),
                "Type": Cell(
                    kind,
                    options=[*dict.fromkeys([*TYPES, kind])] if table.file else (),
                    problem=type_refused.get(str(name), ""),
                ),
                "Price": self._box("Price", name, "–" if name in roles else prices.cost.get(name)),
                "Bundle": self._box(
                    "Bundle", name, "–" if name in roles else prices.bundle.get(name)
                ),
                "Missing": missing,
                "Distinct": distinct,
                "Note": roles.get(name) or ", ".join(warnings[name]),
                "First values": " · ".join(map(_glimpse, values)),
            }
            for name, (kind, missing, distinct), values in zip(
                names, table.columns.itertuples(index=False), top, strict=True
            )
        ]
        unused = set(question.not_inputs)
        with self.widget.hold_sync():
            self.widget.show(rows)
            self.widget.ticked = [j for j, name in enumerate(names) if name not in unused]
            self.widget.locked = [j for j, name in enumerate(names) if name in roles]

    def _box(self, heading: str, name: Hashable, value: float | str | None) -> Cell:
        if refusal := self.state.deciding.refused.get((heading, name)):
            return Cell(str(refusal.typed), editable=True, problem=refusal.reason)
        if isinstance(value, float):
            return Cell(f"{value:.12g}", value, editable=True)
        return Cell(str(value or ""), editable=True)


def _glimpse(value: object) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "–"
    words = f"{value:.6g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00")
    return words if len(words) <= 20 else f"{words[:19]}…"
