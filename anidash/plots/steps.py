"""What each kept column gains, as a waterfall from the baseline to the final figure."""

from typing import Any

import plotly.graph_objects as go

from anidash.errors import InputError
from anidash.phrases import amount
from anidash.plots import columns, theme
from anidash.results.steps import Gain, gains_of, measure_of, signed, span
from anidash.stats.figures import Estimate

MAX_STEPS = 12


def gains(selector: Any) -> go.Figure:
    """A step for each kept column of a fitted selector, best first, in the measure that decided."""
    selection = columns.require_selection(selector)
    steps, measure = gains_of(selection), measure_of(selection)
    if not steps:
        raise InputError("This figure needs a selector that kept a column and has explain=True.")
    if len(rest := steps[MAX_STEPS - 1 :]) > 1:
        together = Estimate(rest[-1].after - rest[0].before)
        steps[MAX_STEPS - 1 :] = [Gain(f"{len(rest)} more", (), rest[0].before, together)]
    levels = [steps[0].before, *(step.after for step in steps)]
    low, high = min(levels), max(levels)
    room = high - low or abs(high) or 1
    better = [(step.step.value < 0) == measure.lower_is_better for step in steps]
    bars = {
        "type": "bar",
        "orientation": "h",
        "y": list(range(len(steps))),
        "base": levels[:-1],
        "x": [step.step.value for step in steps],
        "width": 0.7,
        "marker": {"color": [theme.RELEVANCE if good else theme.CONTEXT for good in better]},
        "hoverinfo": "text",
        "hovertext": [
            theme.text(f"{step.label}: {span(step.step)}, to {amount(step.after)}")
            for step in steps
        ],
    }
    words = [
        theme.label(
            signed(step.step.value), max(step.before, step.after), row, xanchor="left", xshift=3
        )
        | {"bgcolor": theme.PAPER}
        for row, step in enumerate(steps)
    ]
    edges = []
    for name, level in ("guessing", levels[0]), ("kept", levels[-1]):
        edges.append(theme.line([level] * 2, [-0.6, len(steps) - 0.4], theme.CAPTION, 1, "dot"))
        words.append(
            theme.label(f"{name} {amount(level)}", level, 1, yref="paper", yanchor="bottom")
        )
    down, margin = columns.names_down([step.label for step in steps])
    return theme.figure(
        "What does each column gain?",
        f"Each bar is the estimated change in {measure.name} on adding that column to those "
        f"above it; {measure.direction}.",
        [*edges, bars],
        xaxis=theme.axis(theme.text(measure.name), range=[low - 0.1 * room, high + 0.2 * room]),
        yaxis=down,
        margin={"l": margin, "r": 12, "t": 22, "b": 42},
        annotations=words,
        height=max(90 + 17 * len(steps), 170),
    )
