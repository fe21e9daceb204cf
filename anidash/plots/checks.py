"""A check of a decision: its error, its calibration and each changed column, then and now."""

from typing import Any

import plotly.graph_objects as go

from anidash.errors import InputError
from anidash.phrases import amount
from anidash.plots import columns, theme
from anidash.results.check import CalibrationCheck, Checked, Range

MAX_ERRORS, MAX_COLUMNS = 5, 15


def has_check_figure(checked: Checked) -> bool:
    return bool(checked.errors) or any(
        column.ranges and column.is_news for column in checked.columns
    )


def check(result: Any) -> go.Figure:
    """From `ANISelector.check`: two intervals a row, on that row's own scale. Faults come first."""
    checked = getattr(result, "result", result)
    if not isinstance(checked, Checked) or not (
        checked.errors or any(column.ranges for column in checked.columns)
    ):
        raise InputError("This figure needs a check that has a target or a numeric column.")
    rows: list[tuple[Any, Range, Range, bool]] = []
    for error in sorted(checked.errors, key=lambda error: error.status != "broken")[:MAX_ERRORS]:
        then, now = (
            (estimate.low, estimate.value, estimate.high)
            for estimate in (error.promised, error.now)
        )
        now = now if now[2] < 1e3 * now[1] else (now[1], now[1], now[1])
        name = error.measure if len(checked.errors) == 1 else f"{error.measure}: {error.name}"
        rows.append((name, then, now, error.status == "broken"))
    for error in checked.errors[:1]:
        rows += _calibration_rows(error.calibration) if error.calibration else []
    changed = [
        column
        for column in (*checked.target_faults, *checked.columns)
        if column.is_news or not has_check_figure(checked)
    ]
    numeric = sorted(changed, key=lambda column: not column.is_fault)
    rows += [(column.name, *column.ranges, column.is_fault) for column in numeric if column.ranges][
        :MAX_COLUMNS
    ]
    traces, words = [], []
    for row, (name, then, now, fault) in enumerate(rows):
        low, high = min(then[0], now[0]), max(then[2], now[2])
        if then[0] == then[2] and now[0] == now[2]:
            low, high = 0, max(high, 1)
        sides = ("then", then, theme.CONTEXT, -0.17), ("now", now, theme.RELEVANCE, 0.17)
        for when, quantiles, colour, offset in sides:
            colour = theme.WARNING if fault and when == "now" else colour
            x = [(value - low) / (high - low) if high > low else 0.5 for value in quantiles]
            hover = theme.text(
                f"{name}, {when}: {amount(quantiles[1])} ({amount(quantiles[0])} to "
                f"{amount(quantiles[2])})"
            )
            traces.append(theme.line(x[::2], [row + offset] * 2, colour, 3))
            marker = {"size": 8, "color": colour}
            traces.append(theme.dots(x[1:2], [row + offset], marker, hovertext=[hover]))
        figures = f"{amount(then[1])} → {amount(now[1])}"
        colour = theme.WARNING if fault else theme.CAPTION
        words.append(theme.label(figures, 1, row, colour, xref="paper", xanchor="left", xshift=4))
    down, margin = columns.names_down([name for name, *_ in rows])
    key = theme.key(
        [
            ("━", theme.CONTEXT, "promised"),
            ("━", theme.RELEVANCE, "now"),
            ("━", theme.WARNING, "fault"),
        ]
    )
    return theme.figure(
        "What has changed since the decision?",
        "An error with its 95% interval, and a changed column's median with the middle 90% of its "
        "values, each on its own scale. Between them, what was predicted beside what happened.",
        traces,
        xaxis={"visible": False, "range": [-0.03, 1.03], "fixedrange": True},
        yaxis=down,
        margin={"l": margin, "r": 112, "t": 24, "b": 8},
        annotations=[*words, key],
        height=70 + 28 * len(rows),
    )


def _calibration_rows(found: CalibrationCheck) -> list[tuple[Any, Range, Range, bool]]:
    """One row for the coverage of intervals. Probabilities and events have one for each bin."""
    if found.claim == "coverage":
        named = {"share in 90% interval": (found.expected, found.observed)}
    else:
        what = "events a row" if found.claim == "events" else "probability"
        named = {
            f"{what}, {k} of {len(found.bins)}": pair for k, pair in enumerate(found.bins, start=1)
        }
    return [
        (name, (then, then, then), (now, now, now), found.is_off)
        for name, (then, now) in named.items()
    ]
