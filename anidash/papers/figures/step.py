"""Figure 7 of the ANI paper."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from anidash.papers import step
from anidash.papers.figures.parts import keyed
from anidash.plots import theme

LOOKS = {step.DECAY: (theme.CLASSES[1], "solid", "━"), step.NI: (theme.RELEVANCE, "dash", "╍")}


def figures(runs: pd.DataFrame) -> list[go.Figure]:
    x, bands, means = step.GRID.tolist(), [], []
    for model, (colour, dash, _) in LOOKS.items():
        curves = step.best_responses(runs, model).curves
        low, high = np.quantile(curves, [0.1, 0.9], axis=0).tolist()
        fill = {"fill": "toself", "fillcolor": theme.tint(colour, 0.18), "name": f"{model}, band"}
        bands.append(theme.line(x + x[::-1], low + high[::-1], colour, 0, **fill))
        means.append(theme.line(x, curves.mean(axis=0).tolist(), colour, 2, dash, name=model))
    truth = theme.line([-1, 0, 0, 1], [0, 0, 1, 1], theme.INK, 1, "dot")
    entries = [(symbol, colour, model) for model, (colour, _, symbol) in LOOKS.items()]
    return [
        keyed(
            "Figure 7: two ways to smooth a step",
            f"Lines are the mean response over {len(curves)} training sets. Bands hold the middle "
            "80% of the responses.",
            [*bands, truth, *means],
            [*entries, ("┄", theme.INK, "the step")],
            theme.axis("input", range=[-1, 1]),
            theme.axis("response"),
        )
    ]
