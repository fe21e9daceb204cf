"""A decision as rows: what each column gains, and the swaps that hold."""

from collections import defaultdict

import numpy as np
import pandas as pd

from anidash.app.table import Cell, frame_of
from anidash.app.your_data.decision import Answer
from anidash.app.your_data.moves import cost_of, measured_with, swaps
from anidash.report.rows import legend, rows_of
from anidash.results.steps import signed, step_of

UNDO = "undo"


def verdict_rows(result: Answer, swapped: tuple[int, ...]) -> pd.DataFrame | None:
    """``swapped`` are the rows of a swap that can be undone."""
    selection, buttons = result.selection, defaultdict(list)
    columns, budget = selection.columns, selection.budget
    for new, old in swaps(selection):
        after = result.kept - {*measured_with(selection, old)} | {*measured_with(selection, new)}
        over = budget is not None and (cost_of(selection, after) or 0) > budget * (1 + 1e-9)
        change = signed(step_of(selection, columns[new].swap).value) + (
            ", over budget" if over else ""
        )
        buttons[old].append((f"Use {columns[new].name} instead ({change})", str(new)))
        buttons[new].append((f"Swap for {columns[old].name} ({change})", str(new)))
    for j in swapped:
        buttons[j] = [("Undo the swap", UNDO)]
    rows = []
    for j, row in enumerate(rows_of(selection)):
        price = {"Price": Cell(row.price, columns[j].price)} if selection.cost is not None else {}
        rows.append(
            {
                "Column": str(row.name),
                "Verdict": row.verdict,
                "Gain": Cell(signed(row.gain.value), row.gain.value),
                "Change": Cell(signed(row.change.value), row.change.value),
                **price,
                "Why": Cell(row.why, buttons=buttons[j]),
                "Tolerance": Cell(row.tolerance, columns[j].tolerance),
            }
        )
    return frame_of(rows)


def row_order(result: Answer) -> np.ndarray:
    """The proposal's, so that no row moves from under the pointer."""
    return np.argsort([column.rank for column in result.proposed.selection_.columns])


def terms(result: Answer) -> list[str]:
    return [f"{term}: {meaning}" for term, meaning in legend(result.proposed.selection_).items()]
