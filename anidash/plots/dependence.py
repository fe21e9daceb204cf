"""How each kept column moves the prediction: one small panel a column, on one shared scale."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from anidash.data.frames import as_frame
from anidash.errors import InputError
from anidash.plots import theme
from anidash.plots.partial import Effect, partial_dependence
from anidash.plots.scales import Scale, number
from anidash.plots.theme import Spec
from anidash.results.selection import Selection

QUESTION = "How does each column move the prediction?"
MAX_PANELS = 12
LONGEST_LEVEL = 24
# Pixels of a panel's heading, its plot, its ticks, and each letter of ticks that stand upright.
HEADING, PLOT, TICKS, LETTER = 24, 96, 28, 6


def has_effects(selection: Selection) -> bool:
    """Whether there is a model, and one scale for its predictions."""
    return bool(selection.learners) and "effects" in selection.kind.allows


def effect_cards(selector: Any, X: Any) -> list[go.Figure]:
    """`effects` as several figures on one scale, which can sit side by side or stack."""
    shown = selector.kept_[:MAX_PANELS]
    if not shown or not has_effects(selector.selection_):
        return []
    size = 4 if len(shown) > MAX_PANELS // 2 else 2
    cards = [shown[start : start + size] for start in range(0, len(shown), size)]
    figures = [effects(selector, X, card) for card in cards]
    ends = [end for figure in figures for end in figure.layout.yaxis.range]
    for card, figure in zip(cards, figures, strict=True):
        *others, last = theme.told_apart(card, 24)
        who = f"do {', '.join(others)} and {last}" if others else f"does {last}"
        figure.update_yaxes(range=[min(ends), max(ends)])
        figure.layout.meta = figure.layout.meta | {"question": f"How {who} move the prediction?"}
    return figures


def effects(selector: Any, X: Any, columns: Sequence[Hashable] | None = None) -> go.Figure:
    """The mean prediction as each kept column varies and the others stay as they are in X.

    The first 12 of ``columns`` are drawn; by default they are the kept ones, best first.
    """
    if not hasattr(selector, "kept_"):
        raise InputError("This figure needs a fitted ANISelector.")
    wanted = list(selector.kept_ if columns is None else columns)
    if not wanted:
        hidden, middle = {"visible": False}, {"xref": "paper", "yref": "paper"}
        note = theme.label("No column was kept.", 0.5, 0.5, **middle)
        caption = "With no column kept, the prediction is the same for every row."
        return theme.figure(
            QUESTION, caption, [], xaxis=hidden, yaxis=hidden, height=130, annotations=[note]
        )
    if "effects" not in selector.selection_.kind.allows:
        raise InputError("This figure needs targets of one kind.")
    found = partial_dependence(selector, X, wanted[:MAX_PANELS])
    labels, colours, drawn, meaning = _outputs(selector, found)
    is_share = selector.task_ == "classification"
    # Beside several lines, the single rows of each would be a thicket.
    singles = [effect.examples[:, :, -1] for effect in found if len(colours) == 1]
    every = np.concatenate([heights.ravel() for heights in (*drawn, *singles)])
    scale = Scale(0, every.max(), percent=True) if is_share else Scale(every.min(), every.max())

    rows = [found[start : start + 2] for start in range(0, len(found), 2)]
    below = [TICKS + LETTER * max(map(_upright_letters, row)) for row in rows]
    tops = np.cumsum([0, *(HEADING + PLOT + ticks for ticks in below)]).tolist()
    names = list(as_frame(X).columns)
    traces, notes, axes = [], [], {}
    for index, (effect, heights) in enumerate(zip(found, drawn, strict=True)):
        row, side = divmod(index, 2)
        x, y = (f"{letter}{index + 1 if index else ''}" for letter in "xy")
        top = 1 - (tops[row] + HEADING) / tops[-1]
        across = [0, 1] if len(found) == 1 else [0.54 * side, 0.46 + 0.54 * side]
        axes[f"xaxis{x[1:]}"] = {**_x_axis(effect), "domain": across, "anchor": y}
        axes[f"yaxis{y[1:]}"] = scale.axis("") | {
            "domain": [top - PLOT / tops[-1], top],
            "anchor": x,
            "nticks": 4,
            "showticklabels": not side,
        }
        title = theme.text(effect.column, 20)
        place = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
        notes.append(theme.label(f"<b>{title}</b>", across[0], top, theme.INK, **place))
        shared = {"xaxis": x, "yaxis": y}
        if singles:
            gaps = np.column_stack([singles[index], np.full(len(singles[index]), np.nan)])
            places = [*_places(effect)[0], None] * len(gaps)
            faint = theme.tint(theme.CONTEXT, 0.45)
            traces.append(theme.line(places, gaps.ravel().tolist(), faint, 1) | shared)
        clickable = {"customdata": [names.index(effect.column)] * len(heights)}
        for slot, (k, colour) in enumerate(colours.items()):
            trace = _trace(
                effect, heights[:, slot], effect.predictions[:, k], labels[k], colour, is_share
            )
            traces.append(trace | shared | clickable)

    entries = theme.class_key(labels, "━") if len(colours) > 1 else []
    key = theme.key([("", theme.CAPTION, meaning), *entries])
    more = (
        f" The first {MAX_PANELS} of {len(wanted):,} columns are shown."
        if len(wanted) > MAX_PANELS
        else ""
    )
    for effect in found:
        if effect.n_levels > len(effect.values):
            more += (
                f" {theme.told_apart([effect.column], 40)[0]} shows its commonest "
                f"{len(effect.values)} of {effect.n_levels:,} levels."
            )
    together = "A column that acts only together with another can look flat."
    if singles:
        together = "Grey lines are single rows: they cross if columns act together."
    return theme.figure(
        QUESTION,
        f"The model's mean prediction as one column varies. {together}{more}",
        traces,
        height=tops[-1] + theme.key_height(key) + 30,
        margin={"l": 48, "r": 14, "t": theme.key_height(key), "b": 0},
        annotations=[*notes, key | {"xshift": -44}],
        **axes,
    )


def _outputs(
    selector: Any, found: list[Effect]
) -> tuple[list[Hashable], dict[int, str], list[np.ndarray], str]:
    """Every output's name, the colour of each one drawn, their heights, and what those mean."""
    means = [effect.predictions for effect in found]
    count = means[0].shape[1]
    colours = dict(enumerate(theme.CLASSES[:count]))
    if selector.task_ == "classification":
        labels, meaning = list(selector.classes_), "probability of class"
        if count == 2:
            colours, meaning = {1: colours[1]}, f"{meaning} {theme.text(labels[1], 24)}"
    else:
        labels = (
            ["risk"] if selector.selection_.kind.is_rank_score else list(selector.target_.names)
        )
        if count == 1:
            colours, meaning = {0: theme.INK}, f"predicted {theme.text(labels[0], 32)}"
        else:
            # Targets may have different units, and they share an axis.
            means = [(mean - selector.target_.center) / selector.target_.scale for mean in means]
            meaning = "in standard deviations:"
    return labels, colours, [mean[:, list(colours)] for mean in means], meaning


def _level_names(effect: Effect) -> list[str]:
    return [level or "(missing)" for level in effect.values]


def _upright_letters(effect: Effect) -> int:
    """How tall the levels' names stand, or 0 if they fit side by side in half a phone's width."""
    if effect.kind != "category":
        return 0
    longest = min(max(map(len, _level_names(effect))), LONGEST_LEVEL)
    return longest if len(effect.values) * (longest + 1) > 18 else 0


def _x_axis(effect: Effect) -> Spec:
    axis = theme.axis(
        showgrid=False, ticks="outside", ticklen=3, tickcolor=theme.CONTEXT, tickangle=0
    )
    if effect.kind == "category":
        return axis | {
            "range": [-0.5, len(effect.values) - 0.5],
            "tickvals": list(range(len(effect.values))),
            "ticktext": [
                theme.text(label) for label in theme.told_apart(_level_names(effect), LONGEST_LEVEL)
            ],
            "tickangle": -90 if _upright_letters(effect) else 0,
        }
    if effect.kind == "date":
        days = np.ptp(effect.values) / np.timedelta64(1, "D")
        form = "%Y" if days > 1500 else "%b %Y" if days > 120 else "%d %b" if days > 3 else "%H:%M"
        return axis | {"type": "date", "nticks": 3, "tickformat": form}
    if len(effect.values) <= 3:
        return axis | {"tickvals": effect.values.tolist()}
    return axis | {"nticks": 4, "exponentformat": "SI"}


def _places(effect: Effect) -> tuple[list[Any], list[str]]:
    """Where each value stands on the x axis, and the value in words."""
    if effect.kind == "category":
        return list(range(len(effect.values))), _level_names(effect)
    if effect.kind == "date":
        days = np.datetime_as_string(effect.values, unit="auto").tolist()
        return days, days
    return effect.values.tolist(), [f"{value:.6g}" for value in effect.values]


def _trace(
    effect: Effect,
    heights: np.ndarray,
    means: np.ndarray,
    label: Hashable,
    colour: str,
    is_share: bool,
) -> Spec:
    x, places = _places(effect)
    hover = [
        f"{theme.text(effect.column, 40)} = {theme.text(place, 40)}<br>{theme.text(label, 40)}: "
        f"<b>{theme.text(f'{mean:.1%}' if is_share else number(mean))}</b>"
        for place, mean in zip(places, means, strict=True)
    ]
    more: Spec = {"name": theme.text(label), "hovertext": hover}
    if effect.kind == "category":
        return theme.dots(x, heights.tolist(), {"size": 9, "color": colour}, **more)
    mode = "lines+markers" if len(x) <= 6 else "lines"
    return theme.line(x, heights.tolist(), colour, 2.5, mode=mode, **more)
