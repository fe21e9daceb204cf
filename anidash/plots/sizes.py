"""How much of the prediction the best columns give, against their number or their cost."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from anidash.phrases import counted, price
from anidash.plots import columns, theme
from anidash.plots.scales import Scale
from anidash.results.selection import CurvePoint, Selection
from anidash.results.steps import headline_measure, share_of_best

HEIGHT, PLOT_HEIGHT = 230, 168
LOG_FROM_RATIO = 4
"""The axis is logarithmic if the whole table is so many times as large as the safe set."""


def selection_curve(selector: Any) -> go.Figure:
    """The share of what can be predicted, against the number of columns. If the fitted selector has
    prices, it is against their cost. The three choices are marked."""
    selection = columns.require_selection(selector)
    return curve_with_stops(selection, selection.cost is not None)[0]


def curve_with_stops(
    selection: Selection, by_cost: bool, mark_kept: bool = True
) -> tuple[go.Figure, list[list[Any]]]:
    """The figure, and for each point of the curve its place across and up the plot, and words."""
    curve, measure = selection.curve, headline_measure(selection)
    predicts = np.isfinite(share_of_best(selection, selection.baseline))

    def size_of(point: CurvePoint) -> float:
        return point.cost if by_cost else len(point.columns)

    sizes = [size_of(point) for point in curve]
    offered = max(map(size_of, selection.choices.values()), default=0)
    across = Scale(0.0, max(sizes) or 1.0, whole=not by_cost and max(sizes) <= 12)
    if 0 < offered < max(sizes) / LOG_FROM_RATIO:
        across = Scale.logarithmic(sizes)
    up = Scale(0.0, 1.0, percent=True)

    def place(point: CurvePoint) -> tuple[float, float]:
        share = share_of_best(selection, point.metrics)
        if not predicts:
            share = 1 - point.metrics.loss.value / (selection.baseline.loss.value or np.inf)
        return float(across.clip(size_of(point))), float(up.clip(np.nan_to_num(share)))

    def words(point: CurvePoint) -> str:
        cost = "" if selection.cost is None else f", costing {price(point.cost)}"
        return f"{counted(len(point.columns), 'column')}{cost}"

    # A search can find a set that is cheaper than a smaller one.
    ordered = sorted(curve, key=size_of)
    x, y = map(list, zip(*map(place, ordered), strict=True))
    hover = [
        theme.text(f"{words(point)}: {measure.name} {measure.text(point.metrics)}")
        for point in ordered
    ]
    marks: theme.Spec = {"mode": "lines+markers", "marker": {"size": 4}, "hovertext": hover}
    traces, names_at = (
        [theme.line(x, y, theme.INK, name="held out", **marks)],
        dict[tuple[float, float], str](),
    )
    for size, point in selection.choices.items():
        names_at[place(point)] = (
            f"{names_at[place(point)]} and {size}" if place(point) in names_at else size
        )
    names_at = names_at if len(names_at) > 1 else {}
    traces += [
        theme.dots([left], [height], {"size": 9, "color": theme.RELEVANCE})
        for left, height in names_at
    ]
    for point in curve:
        if point.chosen and mark_kept:
            ring = {
                "size": 16,
                "color": theme.CLEAR,
                "line": {"color": theme.RELEVANCE, "width": 2},
            }
            left, height = place(point)
            traces.append(theme.dots([left], [height], ring, name="kept"))
    stops = [
        [across.share(place(point)[0]), up.share(place(point)[1]), words(point)] for point in curve
    ]
    figure = theme.figure(
        "What does each price buy?" if by_cost else "How many columns are enough?",
        "Estimates for the best columns. 100% is all that can be predicted."
        if predicts
        else "The estimated share of the variation that is predicted. It is within chance.",
        traces,
        xaxis=across.axis("cost of the columns" if by_cost else "columns")
        | {"showgrid": False, "tickangle": 0},
        yaxis=up.axis(""),
        margin={"l": 42, "r": 12, "t": 20, "b": 42},
        annotations=_hanging_labels(
            {(across.share(x), up.share(y)): name for (x, y), name in names_at.items()}
        ),
        height=HEIGHT,
    )
    return figure, stops


def _hanging_labels(names: dict[tuple[float, float], str]) -> list[theme.Spec]:
    """Each name hangs from its place in the plot, at a depth at which it crosses no other's
    line."""
    leftwards = any(left + len(name) / 40 > 1 for (left, _), name in names.items())
    style: theme.Spec = {
        "xref": "paper",
        "yref": "paper",
        "xanchor": "right" if leftwards else "left",
    }
    line = {
        "showarrow": True,
        "arrowhead": 0,
        "arrowwidth": 1,
        "arrowcolor": theme.CONTEXT,
        "ax": 0,
    }
    labels = []
    for depth, (left, height) in enumerate(sorted(names, reverse=not leftwards)):
        drop = PLOT_HEIGHT * (height - 0.4) + 16 * depth
        label = theme.label(names[left, height], left, height, theme.RELEVANCE, **style)
        labels.append(label | line | {"ay": drop})
    return labels
