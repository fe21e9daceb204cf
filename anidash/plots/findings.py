"""The evidence for each column in a discovery: on its own, and beside the other columns."""

from textwrap import wrap
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from anidash.errors import InputError
from anidash.phrases import p_value
from anidash.plots import columns, theme
from anidash.plots.theme import Spec

MAX_DOWN = 25
ROW_HEIGHT = 19
STRONGEST = 12
"""The axis ends at q = 10⁻¹², so that one certain column does not squeeze the doubtful ones."""
MARKS = {
    "associated": ("circle", "●", theme.CLASSES[0], "on its own"),
    "needed": ("diamond", "◆", theme.RELEVANCE, "beside the others"),
    "cluster": ("square", "■", theme.RELEVANCE_LIGHT, "with its cluster"),
}
SHIFT = 0.16
"""Of a row's height, between its marks, which would else hide each other where they agree."""


def evidence(found: Any) -> go.Figure:
    """Each column's q values from ``discover``, strongest first, against the chosen rate.

    A mark beyond the dotted line is a finding. The pointer shows the size of the effect.
    """
    if not hasattr(found, "needed_clusters"):
        raise InputError("This figure needs the result of discover.")
    tested = found.by_evidence().dropna(subset="q_associated")
    table, threshold = tested.iloc[:MAX_DOWN], float(-np.log10(found.fdr))
    tests = [test for test in MARKS if table[f"q_{test}"].notna().any()]
    places = {
        test: np.minimum(-np.log10(table[f"q_{test}"].to_numpy()), STRONGEST) for test in tests
    }
    end = max(np.nanmax(list(places.values())), threshold + 1)
    powers = range(0, int(end) + 1, 1 + int(end) // 5)
    ticks = [
        p_value(10.0**-power) if power < STRONGEST else f"≤ 1e-{STRONGEST}" for power in powers
    ]

    traces = [theme.line([threshold] * 2, [-1, len(table)], theme.CAPTION, 1, "dot")]
    for index, test in enumerate(tests):
        slots = np.arange(len(table)) + SHIFT * (index - (len(tests) - 1) / 2)
        traces.append(_marks(table, test, places[test], slots, found.fdr))
    entries = [MARKS[test][1:] for test in tests]
    key = theme.key([*entries, ("┊", theme.CAPTION, f"q = {found.fdr:g}")])
    y_axis, left = columns.names_down(list(table.index))
    key["xshift"], top = min(12 - left, 0), theme.key_height(key)
    return theme.figure(
        "How strong is the evidence for each column?",
        "Marks to the right of the dotted line are findings; hollow ones fall short. A column that "
        "is strong only on its own may be covered by others."
        + columns.shown_of(len(table), len(tested)),
        traces,
        xaxis=theme.axis(
            "q value (stronger to the right)",
            range=[-0.03 * end, 1.05 * end],
            tickvals=list(powers),
            ticktext=ticks,
        ),
        yaxis=y_axis | {"showgrid": True},
        margin={"l": left, "r": 20, "t": top, "b": 44},
        height=max(ROW_HEIGHT * len(table), 100) + top + 74,
        annotations=[key],
    )


def _marks(
    table: pd.DataFrame, test: str, places: np.ndarray, slots: np.ndarray, fdr: float
) -> Spec:
    symbol, _, colour, words = MARKS[test]
    shown = np.isfinite(places)
    rows = table[shown]
    hover = [
        f"<b>{theme.text(name, 60)}</b><br>{words}: p = {p_value(p)}, q = {p_value(q)}<br>"
        + "<br>".join(map(theme.text, wrap(description, 44)))
        for name, p, q, description in zip(
            rows.index, rows[f"p_{test}"], rows[f"q_{test}"], rows["description"], strict=True
        )
    ]
    marker = {
        "symbol": symbol,
        "size": 8,
        "color": [colour if q <= fdr else theme.PAPER for q in rows[f"q_{test}"]],
        "line": {"color": colour, "width": 1.2},
    }
    return theme.dots(
        places[shown].tolist(), slots[shown].tolist(), marker, hovertext=hover, name=test
    )
