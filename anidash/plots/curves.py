"""Error against the amount of noise, and against the number of inputs that a method ranks first."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from anidash.errors import InputError
from anidash.phrases import counted
from anidash.plots import columns, theme
from anidash.plots.scales import Scale, end_labels, number
from anidash.plots.theme import Spec
from anidash.targets.tasks import kind_of

MARGIN = {"l": 58, "r": 88, "t": 22, "b": 46}
# Every method ends at the same point, with all the inputs, so colour alone could not name them.
SYMBOLS = {"●": "circle", "■": "square", "◆": "diamond", "▲": "triangle-up", "▼": "triangle-down"}


class _Panel:
    """Error lines over one x axis, each named at its right-hand end."""

    def __init__(
        self, across: Scale, errors: Sequence[float], metric: str, constant: float
    ) -> None:
        self.across, self.metric = across, metric
        self.traces: list[Spec] = []
        self.ends: list[tuple[str, float, str]] = []
        self.notes: list[Spec] = []
        self.scale = Scale.of_errors(errors, metric)
        # A baseline far above the lines would flatten them, so it is then given in words.
        if constant <= (10 if self.scale.log else 1.6) * self.scale.high:
            self.scale = Scale.of_errors([*errors, constant], metric)
            self.level("guessing", constant, theme.CAPTION, "dash")
        elif np.isfinite(constant):
            words = theme.text(f"↑ guessing {self.scale.words(constant)}")
            place = {"xref": "paper", "yref": "paper", "xanchor": "right", "yanchor": "bottom"}
            self.notes.append(theme.label(words, 1, 1, xshift=MARGIN["r"] - 2, **place))

    def curve(
        self, name: str, x: Any, y: Any, places: Sequence[str], colour: str, symbol: str = ""
    ) -> None:
        y = np.asarray(y, float)
        if not np.isfinite(y).any():
            return
        hover = [
            f"{theme.text(name)}: <b>{theme.text(self.scale.words(value))}</b><br>{place}"
            for value, place in zip(y, places, strict=True)
        ]
        more: Spec = {
            "mode": "lines+markers",
            "marker": {"size": 7, "symbol": SYMBOLS[symbol]} if symbol else {"size": 5},
            "hovertext": hover,
        }
        x = self.across.clip(x).tolist()
        self.traces.append(theme.line(x, y.tolist(), colour, name=theme.text(name), **more))
        self.ends.append((symbol + theme.text(name, 12), y[np.isfinite(y)][-1], colour))

    def band(self, x: Any, y: Any, spread: Any, colour: str) -> None:
        x, y, spread = (
            self.across.clip(x),
            np.asarray(y, float),
            np.nan_to_num(np.asarray(spread, float)),
        )
        edge = np.maximum([*(y + spread), *(y - spread)[::-1]], self.scale.low / 2).tolist()
        fill = {"fill": "toself", "fillcolor": theme.tint(colour, 0.13)}
        self.traces.append(theme.line([*x.tolist(), *x[::-1].tolist()], edge, colour, 0, **fill))

    def level(self, name: str, value: float, colour: str, dash: str) -> None:
        x = self.across.ends
        hover = theme.text(f"{name}: {self.scale.words(value)}")
        self.traces.append(theme.line(x, [value] * 2, colour, 1, dash, name=name, hovertext=hover))
        self.ends.append((name, value, colour))

    def ring(self, words: str, x: float, y: float, colour: str) -> None:
        x = float(self.across.clip(x))
        marker = {"size": 14, "color": theme.CLEAR, "line": {"color": colour, "width": 2}}
        self.traces.append(theme.dots([x], [y], marker, name=words))
        left, up = self.across.share(x), self.scale.share(y)
        # Error falls steeply from the left, so the words keep to the right while there is room.
        side = "left" if left < 0.7 else "right" if left > 0.9 else "center"
        place = {"xref": "paper", "yref": "paper", "xanchor": side, "yanchor": "middle"}
        place |= {"bgcolor": theme.tint(theme.PAPER, 0.8)}
        shift = 19 if up < 0.9 else -19
        self.notes.append(theme.label(f"<b>{words}</b>", left, up, colour, yshift=shift, **place))

    def figure(self, question: str, caption: str, x_title: str) -> go.Figure:
        return theme.figure(
            question,
            caption,
            self.traces,
            xaxis={
                **self.across.axis(x_title),
                "showgrid": False,
                "ticks": "outside",
                "tickcolor": theme.GRID,
                "tickangle": 0,
            },
            yaxis=self.scale.axis(self.metric),
            margin=MARGIN,
            annotations=[*end_labels(self.scale, self.ends), *self.notes],
        )


def noise_path(
    model: Any,
    test_errors: Sequence[float] | None = None,
    floor: float | None = None,
    guessing: float | None = None,
) -> go.Figure:
    """Training and bootstrap error at each σ² of a fitted estimator's path.

    ``test_errors`` has one error for each σ², and ``floor`` is the lowest error possible on new
    rows. ``guessing`` is a constant's error on the test rows; by default the fit's own is drawn.
    """
    model = columns.require_path(model)
    path = model.path_
    variances = np.asarray(path.noise_variances, float)
    if test_errors is not None and len(test_errors) != len(variances):
        raise InputError(
            f"Give one test error for each of the path's {len(variances)} values of σ²."
        )
    lines = [
        ("training", path.training_error, theme.CONTEXT),
        ("bootstrap", path.bootstrap_error, theme.INK),
    ]
    if test_errors is not None:
        lines.append(("test", test_errors, theme.TEST))
    errors = [error for _, values, _ in lines for error in values] + ([floor] if floor else [])
    guessing = model.constant_error_ if guessing is None else guessing
    panel = _Panel(Scale.logarithmic(variances), errors, kind_of(model.target_).metric, guessing)

    now = float(panel.across.clip(model.noise_variance_))
    height = panel.scale.ends
    panel.traces.append(
        theme.line([now] * 2, height, theme.tint(theme.RELEVANCE, 0.22), 8, name="current")
    )
    if floor is not None:
        panel.level("best possible", floor, theme.CAPTION, "dot")
    for name, values, colour in lines:
        panel.curve(
            name, variances, values, [f"σ² = {number(value)}" for value in variances], colour
        )
    if np.isfinite(path.bootstrap_error[path.best]):
        panel.ring("best", variances[path.best], float(path.bootstrap_error[path.best]), theme.INK)
    caption = "Too little noise overfits; too much blurs. Bootstrap uses left-out rows."
    if floor is not None and np.min(path.training_error) < floor:
        caption += " The best possible is for new rows."
    if model.protocol == "bagged" and model.target_.task == "classification":
        caption += " “Best” has the best held-out probabilities."
    return panel.figure(
        "How much noise is best?",
        f"{caption} Bar: σ² = {number(model.noise_variance_)}.",
        "noise variance σ²",
    )


def error_curves(comparison: pd.DataFrame) -> go.Figure:
    """Each method's held-out error against the number of inputs kept, from `anidash.compare`."""
    if comparison.empty:
        raise InputError("This comparison is empty; compare at least one method.")
    across = Scale.of_counts(comparison["k"])
    table = comparison.sort_values("k", kind="stable")
    metric = comparison.attrs.get("metric", "held-out error")
    methods = list(comparison["method"].unique())
    banded = len(methods) <= 3
    errors = [*table["error"], *(table["error"] + banded * table["error_spread"])]
    panel = _Panel(across, errors, metric, table["constant_error"].mean())
    for index, (method, symbol) in enumerate(zip(methods, cycle(SYMBOLS))):
        rows = table[table["method"] == method]
        colour = theme.METHODS.get(method, theme.class_colour(index))
        if banded:
            panel.band(rows["k"], rows["error"], rows["error_spread"], colour)
        places = [
            f"{counted(count, 'column')}, ± {theme.text(panel.scale.words(spread))}"
            for count, spread in zip(rows["k"], rows["error_spread"].fillna(0), strict=True)
        ]
        panel.curve(columns.method_name(method), rows["k"], rows["error"], places, colour, symbol)
    return panel.figure(
        "Whose top inputs predict best?",
        "Held-out error after retraining on each method's top inputs: lower is better."
        + (" Bands are the spread over folds." if banded else ""),
        "inputs kept",
    )
