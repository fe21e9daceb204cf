"""Pieces that several of the papers' figures use."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from anidash.methods.ranking import Ranking
from anidash.plots import columns, theme
from anidash.plots.theme import Spec


def retitled(figure: go.Figure, title: str, caption: str | None = None) -> go.Figure:
    """One of the everyday figures under the paper's number. Both texts are plain."""
    meta = {"question": title, "caption": caption or figure.layout.meta["caption"]}
    return figure.update_layout(title_text=theme.text(title), meta=meta)


def over_training_sets(runs: pd.DataFrame) -> Ranking:
    """ANI's relevances as a ranking whose replicates are the training sets."""
    each = pd.DataFrame(runs["relevance"].tolist()).rename(columns=lambda j: f"x{j + 1}")
    scores = each.median()
    order = list(scores.sort_values(ascending=False).index)
    return Ranking("ani", "", scores, order, "", replicates=each)


def keyed(
    title: str,
    caption: str,
    traces: Sequence[Spec],
    entries: Sequence[tuple[str, str, str]],
    x_axis: Spec,
    y_axis: Spec,
    left: int = 58,
    **layout: Any,
) -> go.Figure:
    """A figure with a key above it."""
    key = theme.key(entries, xshift=min(48 - left, 0))
    margin = {"l": left, "r": 12, "t": theme.key_height(key) + 8, "b": 44}
    layout |= {"xaxis": x_axis, "yaxis": y_axis, "margin": margin, "annotations": [key]}
    return theme.figure(title, caption, traces, **layout)


def strips(
    title: str,
    caption: str,
    values: Mapping[str, Mapping[str, Sequence[float]]],
    colours: Mapping[str, str],
    x_axis: Spec,
    floor: float | None = None,
) -> go.Figure:
    """A row for each key of ``values``, with a lane of dots and their mean for each colour."""
    traces, entries = [], [("●", colour, theme.text(lane)) for lane, colour in colours.items()]
    for slot, (row, lanes) in enumerate(values.items()):
        filled = [lane for lane in colours if len(lanes.get(lane, ()))]
        for place, lane in enumerate(filled):
            x, y = list(lanes[lane]), slot + 0.24 * (place - (len(filled) - 1) / 2)
            mean = float(np.mean(x))
            bar = {"symbol": "line-ns", "size": 11, "line": {"color": colours[lane], "width": 2.5}}
            words = theme.text(f"{row}, {lane}: {mean:.4g}")
            traces += [
                theme.dots(x, [y] * len(x), {"size": 6, "color": theme.tint(colours[lane], 0.5)}),
                theme.dots([mean], [y], bar, name=theme.text(f"{row}, {lane}"), hovertext=words),
            ]
    if floor is not None:
        traces.append(theme.line([floor] * 2, [-1, len(values)], theme.CAPTION, 1, "dot"))
        entries.append(("┄", theme.CAPTION, "best possible"))
    y_axis, left = columns.names_down(list(values))
    band = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "layer": "below"}
    band |= {"fillcolor": theme.tint(theme.CONTEXT, 0.08), "line": {"width": 0}}
    bands = [{**band, "y0": slot - 0.5, "y1": slot + 0.5} for slot in range(0, len(values), 2)]
    return keyed(title, caption, traces, entries, x_axis, y_axis, left, shapes=bands)
