"""How much each column matters: scores with their spread, and the weights that leave each input."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from anidash.errors import InputError
from anidash.plots import columns, scales, theme
from anidash.plots.theme import Spec

MAX_DOWN = 20
TRUE_INPUT = theme.tint(theme.CONTEXT, 0.18)
VERDICT_COLOURS = {
    "keep": theme.RELEVANCE,
    "undecided": theme.HIGHLIGHT,
    "replaceable": theme.RELEVANCE_LIGHT,
}


def relevance(
    result: Any, relevant: Iterable[Hashable] | None = None, highlight: Hashable | None = None
) -> go.Figure:
    """Each column's score, with a box for its spread over replicates.

    ``result`` is a fitted estimator or selector, or a ranking. The columns named in ``relevant``
    are shaded as the true inputs, and the one named by ``highlight`` stands out. Short names run
    across in the table's order; long ones run down, best first.
    """
    scores = columns.read_scores(result)
    truth = set(() if relevant is None else relevant)
    shown = np.sort(scores.top(columns.MAX_ACROSS, truth))
    across = all(len(str(scores.names[position])) <= 5 for position in shown)
    if not across:
        shown = scores.top(MAX_DOWN, truth)
    names, values = [scores.names[position] for position in shown], scores.values[shown]
    slots = list(range(len(shown)))
    low, high = scores.extent
    low, high = low - 0.03 * (high - low), high + 0.05 * (high - low)

    word = "relevance" if scores.is_relevance or hasattr(result, "verdicts_") else "score"
    if by_weights := getattr(getattr(result, "model", result), "anisotropic", None) is False:
        word = "weight size"
    hover = [
        f"<b>{theme.text(n, 60)}</b><br>{word} {v:.3g}" for n, v in zip(names, values, strict=True)
    ]
    colours: str | list[str] = theme.RELEVANCE
    legend = [("■", theme.tint(theme.CONTEXT, 0.45), "true input")] if truth else []
    if hasattr(result, "verdicts_"):
        verdicts = result.verdicts_["verdict"].iloc[shown]
        colours = [VERDICT_COLOURS.get(verdict, theme.CONTEXT) for verdict in verdicts]
        hover = [f"{words}<br>{verdict}" for words, verdict in zip(hover, verdicts, strict=True)]
        legend += [("■", VERDICT_COLOURS.get(v, theme.CONTEXT), v) for v in verdicts.unique()]

    clickable = {"customdata": shown.tolist(), "hovertext": hover, "hoverinfo": "text"}
    lanes = [_lane_colour(name, truth, highlight) for name in names]
    traces = [_bars(slots, [high - low] * len(slots), lanes, base=low, width=1, **clickable)]
    width = min(0.62, 0.09 * len(slots))
    if scores.is_relevance:
        traces.append(theme.line([-1, len(slots)], [1, 1], theme.CAPTION, 1, "dot"))
        legend.append(("┄", theme.CAPTION, "1 = an equal share"))
    # Replicates that all agree would make boxes of no height.
    if scores.replicates is None or np.ptp(scores.replicates, axis=0).max() < 1e-4 * (high - low):
        traces.append(
            _bars(slots, values.tolist(), colours, width=width, name="relevance", **clickable)
        )
        caption = "The longer the bar, the more the column matters."
    else:
        marker = {
            "color": colours,
            "size": 6 if len(slots) > 12 else 9,
            "line": {"color": theme.PAPER, "width": 1},
        }
        traces += _boxes(scores.replicates[:, shown], width)
        traces.append(theme.dots(slots, values.tolist(), marker, name="relevance", **clickable))
        caption = (
            "Look for boxes that stand clear of the rest. Each holds the middle half of "
            f"{len(scores.replicates)} replicate scores, and its whiskers all."
        )
    if by_weights:
        caption = f"Every input gets the same noise, so its weights are what rank it. {caption}"

    value_axis = theme.axis(word, range=[low, high], zeroline=True, zerolinecolor=theme.CONTEXT)
    key = theme.key(legend)
    margin = {"l": 48, "r": 10, "t": theme.key_height(key), "b": 40}
    if across:
        x_axis, margin["b"] = columns.names_across(names)
        y_axis = value_axis
    else:
        y_axis, margin["l"] = columns.names_down(names)
        x_axis, traces = value_axis, [_turned(trace) for trace in traces]
        key["xshift"] = min(48 - margin["l"], 0)
    return theme.figure(
        "Which inputs matter?",
        caption + columns.shown_of(len(shown), len(scores.names)),
        traces,
        xaxis=x_axis,
        yaxis=y_axis,
        margin=margin,
        barmode="overlay",
        annotations=[key] if legend else [],
    )


def fan_out(models: Mapping[str, Any], highlight: Hashable | None = None) -> go.Figure:
    """The root mean square of the weights that leave each input, on a log axis.

    ``models`` maps a label to a fitted estimator, or to a list of them with one line each.
    """
    groups = {
        label: [columns.require_path(m) for m in (fits if isinstance(fits, Sequence) else [fits])]
        for label, fits in models.items()
    }
    fits = [model for group in groups.values() for model in group]
    if not all(groups.values()) or len({tuple(model.encoder_.names) for model in fits}) != 1:
        raise InputError("Give each label at least one model, all fitted on the same columns.")
    scores = columns.read_scores(max(fits, key=lambda model: bool(model.anisotropic)))
    shown = np.sort(scores.top(columns.MAX_ACROSS))
    names = [scores.names[position] for position in shown]
    slots, scale = list(range(len(shown))), _fan_out_scale(fits, shown)

    traces, ends = [], []
    for label, group in groups.items():
        colour = theme.RELEVANCE if group[0].anisotropic else theme.CAPTION
        weights = np.array([model.fan_out_[shown] for model in group], float)
        drawn = scale.clip(weights)
        if len(group) > 1:
            gaps = np.column_stack([drawn, np.full(len(group), np.nan)])
            x = [*slots, None] * len(group)
            traces.append(theme.line(x, gaps.ravel().tolist(), theme.tint(colour, 0.3), 1))
        middle = np.median(weights, axis=0)
        hover = [
            f"<b>{theme.text(name, 60)}</b><br>{theme.text(label)}: {value:.2g}"
            for name, value in zip(names, middle, strict=True)
        ]
        more = {"mode": "lines+markers", "marker": {"size": 5}, "customdata": shown.tolist()}
        y = scale.clip(middle).tolist()
        traces.append(theme.line(slots, y, colour, name=theme.text(label), hovertext=hover, **more))
        ends.append((theme.text(label, 14), y[-1], colour))

    lane = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    lane |= {"fillcolor": theme.tint(theme.HIGHLIGHT, 0.3), "line": {"width": 0}}
    x_axis, bottom = columns.names_across(names)
    lines = (
        " Thin lines are single fits; the thick one is their median."
        if len(fits) > len(groups)
        else ""
    )
    return theme.figure(
        "Which inputs does the network listen to?",
        "Look for dips: the network all but ignores an input whose outgoing weights are small. "
        "Their root mean square is on a log axis."
        f"{lines}{columns.shown_of(len(shown), len(scores.names))}",
        traces,
        xaxis=x_axis,
        yaxis=scale.axis("weight size"),
        margin={"l": 58, "r": columns.label_width(groups, 14) + 4, "t": 12, "b": bottom},
        annotations=scales.end_labels(scale, ends),
        shapes=[
            {**lane, "x0": slot - 0.5, "x1": slot + 0.5}
            for slot, name in enumerate(names)
            if name == highlight
        ],
    )


def _fan_out_scale(fits: list[Any], shown: np.ndarray) -> scales.Scale:
    """One range for every σ² of the paths: at least one decade, and at most four."""
    every = np.array(
        [fit.at(variance).fan_out_[shown] for fit in fits for variance in fit.path_.noise_variances]
    )
    high = float(every.max()) or 1.0
    return scales.Scale(float(np.clip(every.min(), high / 1e4, high / 10)), high, log=True)


def _lane_colour(name: Hashable, truth: set[Hashable], highlight: Hashable | None) -> str:
    if name == highlight:
        return theme.tint(theme.HIGHLIGHT, 0.3)
    return TRUE_INPUT if name in truth else theme.CLEAR


def _bars(slots: list[int], lengths: list[float], colour: str | list[str], **more: Any) -> Spec:
    marker = {"color": colour, "line": {"width": 0}}
    return {"type": "bar", "x": slots, "y": lengths, "marker": marker, "hoverinfo": "skip", **more}


def _boxes(replicates: np.ndarray, width: float) -> list[Spec]:
    """Bars and lines, because plotly's box trace cannot say which column was clicked."""
    least, lower, upper, most = np.quantile(np.nan_to_num(replicates), [0, 0.25, 0.75, 1], axis=0)
    slots = list(range(len(least)))
    ends = np.column_stack([least, most, np.full(len(slots), np.nan)]).ravel().tolist()
    fill = theme.tint(theme.RELEVANCE, 0.4)
    return [
        _bars(slots, (upper - lower).tolist(), fill, base=lower.tolist(), width=width, name="box"),
        theme.line(np.repeat(slots, 3).tolist(), ends, theme.RELEVANCE, 1, name="whiskers"),
    ]


def _turned(trace: Spec) -> Spec:
    return {**trace, "x": trace["y"], "y": trace["x"], "orientation": "h"}
