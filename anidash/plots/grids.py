"""Tables drawn in colour: ranks by method, agreement between methods, and scores by class."""

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from anidash.errors import InputError
from anidash.plots import columns, theme
from anidash.plots.theme import Spec
from anidash.stats.agreement import agreement as agreement_table

MAX_ROWS = 24
MAX_CLASSES = 26
MAX_NUMBERED = 12
"""Cells in a row that still have room for a number on a phone."""


def rank_grid(
    comparison: pd.DataFrame | Mapping[str, Any], highlight: Hashable | None = None
) -> go.Figure:
    """Each column's rank under each method, from `anidash.compare` or from {method: ranking}.

    Columns are listed by the geometric mean of their ranks, best first.
    """
    if isinstance(comparison, pd.DataFrame):
        orders = comparison.attrs.get("orders", {})
        names: list[Hashable] = comparison.attrs.get("columns") or next(iter(orders.values()), [])
    else:
        orders = {method: ranking.order for method, ranking in comparison.items()}
        names = next((list(ranking.scores.index) for ranking in comparison.values()), [])
    if not orders or any(set(order) != set(names) for order in orders.values()):
        raise InputError("This figure needs a comparison, or rankings of the same columns.")
    places = [{name: place for place, name in enumerate(order, 1)} for order in orders.values()]
    ranks = np.array([[place[name] for place in places] for name in names])
    shown = np.argsort(np.log(ranks).mean(axis=1), kind="stable")[:MAX_ROWS]
    # The step from first to second matters more than the step from 31st to 32nd.
    shades = 1 - np.log(ranks[shown]) / np.log(max(len(names), 2))
    return _grid(
        "Which inputs does each method put first?",
        "Rank 1, the darkest, is best. A row that is dark throughout is wanted by every method."
        f"{columns.shown_of(len(shown), len(names))}",
        [names[position] for position in shown],
        [columns.method_name(method) for method in orders],
        shades,
        [[str(rank) for rank in row] for row in ranks[shown]],
        "rank",
        shown,
        highlight,
    )


def agreement(comparison: pd.DataFrame) -> go.Figure:
    """How far each pair of methods in a comparison agree on the order of the columns."""
    table = agreement_table(comparison)
    names = [columns.method_name(method) for method in table.index]
    values = table.to_numpy(float)
    words = [[_short(value) for value in row] for row in values]
    return _grid(
        "How far do the methods agree?",
        "Overlap of two methods' top inputs: 1 is the same order, and 0 is what chance gives.",
        names,
        names,
        values,
        words,
        "agreement",
        row_height=34,
    )


def class_scores(ranking: Any, highlight: Hashable | None = None) -> go.Figure:
    """The score of each column for each class, from a ranking that has them, such as GVS's."""
    table = getattr(ranking, "class_scores", None)
    if table is None:
        raise InputError('This ranking has no scores by class; rank with method="gvs".')
    scores = columns.read_scores(ranking)
    shown = scores.top(MAX_ROWS)
    values = table.to_numpy(float)[:MAX_CLASSES, shown].T
    classes = (
        f" The first {MAX_CLASSES} of {len(table)} classes are shown."
        if len(table) > MAX_CLASSES
        else ""
    )
    return _grid(
        "Which inputs matter to each class?",
        "Darker cells are the inputs that set a class apart from its neighbours."
        + columns.shown_of(len(shown), len(scores.names))
        + classes,
        [scores.names[position] for position in shown],
        list(table.index[:MAX_CLASSES]),
        values / (np.nan_to_num(values).max() or 1),
        [[_short(value) for value in row] for row in values],
        "score",
        shown,
        highlight,
    )


def _short(value: float) -> str:
    """Two decimals with no leading zero, so that ten fit across a phone."""
    if not np.isfinite(value):
        return "–"
    return re.sub(r"\b0\.", ".", f"{value:z.2f}").removesuffix(".00") or "0"


def _grid(
    question: str,
    caption: str,
    rows: Sequence[Hashable],
    headings: Sequence[Hashable],
    shades: np.ndarray,
    words: list[list[str]],
    meaning: str,
    positions: np.ndarray | None = None,
    highlight: Hashable | None = None,
    row_height: int = 18,
) -> go.Figure:
    """Cells shaded from 0 to 1 and labelled with ``words``. ``positions`` makes rows clickable."""
    shades = np.clip(np.nan_to_num(shades), 0, 1)
    cells: Spec = {
        "type": "heatmap",
        "z": shades.tolist(),
        "text": words,
        "hovertext": [
            [
                f"<b>{theme.text(name, 60)}</b><br>{theme.text(heading, 60)}: {meaning} {word}"
                for heading, word in zip(headings, row, strict=True)
            ]
            for name, row in zip(rows, words, strict=True)
        ],
        "hoverinfo": "text",
        # The darkest part of the scale is left out, so that the numbers can be read.
        "colorscale": theme.RELEVANCE_SCALE,
        **{"zmin": 0, "zmax": 1.4, "xgap": 2, "ygap": 2, "showscale": False},
    }
    if len(headings) <= MAX_NUMBERED:
        cells |= {"texttemplate": "%{text}", "textfont": {"size": 10, "color": theme.INK}}
    if positions is not None:
        cells["customdata"] = [[int(position)] * len(headings) for position in positions]
    x_axis, top = columns.names_across(headings)
    y_axis, left = columns.names_down(rows, 18)
    frame = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1}
    frame |= {"line": {"color": theme.HIGHLIGHT, "width": 2.5}}
    row_height = max(row_height, min(200 // len(rows), 40))
    return theme.figure(
        question,
        caption,
        [cells],
        xaxis={**x_axis, "side": "top"},
        yaxis=y_axis,
        height=row_height * len(rows) + top + 42,
        margin={"l": left, "r": 6, "t": top, "b": 6},
        shapes=[
            {**frame, "y0": slot - 0.5, "y1": slot + 0.5}
            for slot, name in enumerate(rows)
            if name == highlight
        ],
    )
