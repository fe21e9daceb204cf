"""Kaplan-Meier curves by thirds of held-out risk."""

from typing import Any

import plotly.graph_objects as go

from anidash.errors import InputError
from anidash.plots import columns, theme

COLOURS = {"lowest": theme.CLASSES[0], "middle": theme.CAPTION, "highest": theme.CLASSES[1]}


def survival_curves(selector: Any) -> go.Figure:
    """Who is still free of the event, by the risk that the kept columns gave held-out rows."""
    selection = columns.require_selection(selector)
    if not selection.survival_curves:
        raise InputError("This figure needs a selector that was fitted to a survival target.")
    traces, entries = [], []
    for curve in selection.survival_curves:
        colour = COLOURS.get(curve.name, theme.INK)
        name = f"{curve.name} risk" if curve.name in COLOURS else "all rows"
        hover = [
            theme.text(f"{name}: {share:.0%} at {time:.4g}")
            for time, share in zip(curve.times, curve.survival, strict=True)
        ]
        line = theme.line(curve.times, curve.survival, colour, name=name, hovertext=hover)
        line["line"]["shape"] = "hv"
        traces.append(line)
        entries.append(("━", colour, f"{name}: {curve.n_events:,} events in {curve.n_rows:,} rows"))
    key = theme.key(entries)
    return theme.figure(
        "How well do the kept columns separate the risks?",
        "Kaplan-Meier estimates for thirds of the rows, by the risk that a model gave them "
        "without having seen them.",
        traces,
        xaxis=theme.axis(theme.text(selection.targets[0].name, 40), rangemode="tozero"),
        yaxis=theme.axis("free of the event", range=[0, 1.03], tickformat=".0%"),
        margin={"l": 56, "r": 12, "t": theme.key_height(key), "b": 44},
        annotations=[key],
    )
