"""Rossi's tables as pictures."""

import re

import pandas as pd
import plotly.graph_objects as go

from anidash import plots
from anidash.papers import radar
from anidash.papers.figures.parts import retitled, strips
from anidash.phrases import counted
from anidash.plots import theme

MEASURES = {"accuracy": theme.CAPTION, "balanced accuracy": theme.RELEVANCE}


def figures(runs: pd.DataFrame) -> list[go.Figure]:
    source = " (simulated data)" if runs["simulated"].all() else ""
    drawn = [
        strips(
            f"Keeping {counted(size, 'input')}{source}",
            "A dot is one split of the rows, and a bar their mean. Higher is better.",
            {
                model: {
                    name: radar.percentages(runs, model, name.replace(" ", "_"), index)
                    for name in MEASURES
                }
                for model in (radar.ALL, *radar.METHODS)
            },
            MEASURES,
            theme.axis("right on the test rows (%)"),
        )
        for index, size in enumerate(runs["sizes"].iloc[-1])
    ]
    names = {model: re.sub(", β =|, our default", "", model) for model in radar.METHODS}
    comparison = pd.DataFrame()
    comparison.attrs["orders"] = {names[model]: radar.first_order(runs, model) for model in names}
    return [*drawn, retitled(plots.rank_grid(comparison), f"Ranks on the first split{source}")]
