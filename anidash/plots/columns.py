"""One score per column, read from any kind of result, and the axis that lists the columns."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from anidash.errors import InputError
from anidash.plots import theme
from anidash.plots.theme import Spec
from anidash.results.selection import Selection

MAX_ACROSS = 32
"""Columns whose names fit side by side on a phone."""


@dataclass(frozen=True)
class Scores:
    """Scores (d,) and their replicates (replicate, d), with what must not change along a path.

    ``order`` holds positions in X, best first, and ``typical`` the scores that gave it. ``extent``
    is the range of every value on the path. For a model all three are the same at every σ².
    """

    names: list[Hashable]
    values: np.ndarray
    replicates: np.ndarray | None
    order: np.ndarray
    typical: np.ndarray
    extent: tuple[float, float]
    is_relevance: bool

    def top(self, count: int, include: Iterable[Hashable] = ()) -> np.ndarray:
        """Positions of ``count`` columns, best first: those in ``include``, then the best."""
        wanted = set(include)
        optional = [self.names[position] not in wanted for position in self.order]
        return self.order[np.sort(np.argsort(optional, kind="stable")[:count])]


def read_scores(result: Any) -> Scores:
    """The scores of a fitted estimator, a fitted selector, a ranking or a Series."""
    if hasattr(result, "verdicts_"):
        table = result.verdicts_
        order = np.argsort(table["rank"].to_numpy(float), kind="stable")
        return _fixed(table["relevance"], None, order, is_relevance=False)
    if hasattr(result, "path_") and not result.anisotropic:
        return _weights(result)
    if hasattr(result, "path_"):
        path = result.path_
        typical = path.relevances[path.best].mean(axis=0)
        step = np.abs(path.noise_variances - result.noise_variance_).argmin()
        resampled = path.relevances[step, 1:]
        return Scores(
            list(result.encoder_.names),
            np.asarray(result.relevance_, float),
            resampled if len(resampled) > 1 else None,
            np.argsort(-typical, kind="stable"),
            typical,
            (0.0, max(float(path.relevances.max()), 1.0)),
            is_relevance=True,
        )
    if isinstance(result, pd.Series):
        order = np.argsort(-result.to_numpy(float), kind="stable")
        return _fixed(result, None, order, is_relevance=False)
    if hasattr(result, "scores") and hasattr(result, "order"):
        order = result.scores.index.get_indexer(result.order)
        return _fixed(result.scores, result.replicates, order, result.method == "ani")
    raise InputError(
        f"This {type(result).__name__} holds no scores; pass a ranking, or an ANI estimator or "
        "selector after calling fit."
    )


def _weights(model: Any) -> Scores:
    """Plain noise injection gives every input a relevance of 1, and ranks by fan-out weights."""
    every = np.array([model.at(value).fan_out_ for value in model.path_.noise_variances])
    typical, extent = every[model.path_.best], (0.0, float(every.max()) or 1.0)
    order = np.argsort(-typical, kind="stable")
    return Scores(list(model.encoder_.names), model.fan_out_, None, order, typical, extent, False)


def _fixed(
    scores: pd.Series, replicates: pd.DataFrame | None, order: np.ndarray, is_relevance: bool
) -> Scores:
    values = np.nan_to_num(scores.to_numpy(float))
    draws = None if replicates is None or len(replicates) < 2 else replicates.to_numpy(float)
    every = values if draws is None else np.vstack([values, draws])
    low, high = min(np.nanmin(every), 0.0), max(np.nanmax(every), float(is_relevance))
    extent = (float(low), float(high) if high > 0 else float(-low / 10 or 1))
    return Scores(list(scores.index), values, draws, order, values, extent, is_relevance)


def require_selection(selector: Any) -> Selection:
    selection = getattr(selector, "selection_", selector)
    if not isinstance(selection, Selection):
        raise InputError("This figure needs a fitted ANISelector.")
    return selection


def require_path(model: Any) -> Any:
    """The fitted ANI estimator that ``model`` is, or that it holds if it is a ranking."""
    model = getattr(model, "model", model)
    if not hasattr(model, "path_"):
        raise InputError("This figure needs a fitted ANIClassifier or ANIRegressor.")
    return model


def label_width(names: Iterable[Hashable], limit: int) -> int:
    """Pixels for the longest name. plotly can measure them, but then draws everything twice."""
    longest = max((min(len(str(name)), limit) for name in names), default=0)
    return 12 + round(6.6 * longest)


def names_across(names: Sequence[Hashable]) -> tuple[Spec, int]:
    """An x axis with a name at 0, 1, 2..., turned upright when crowded, and the margin it needs."""
    axis = theme.axis(
        range=[-0.6, len(names) - 0.4],
        tickvals=list(range(len(names))),
        ticktext=[theme.text(name, 14) for name in names],
        tickfont={"size": 10 if len(names) > 12 else 11, "color": theme.CAPTION},
        autotickangles=[0, -90],
        showgrid=False,
    )
    return axis, max(label_width(names, 14), 30)


def names_down(names: Sequence[Hashable], limit: int = 22) -> tuple[Spec, int]:
    """A y axis with a name at 0, 1, 2... from the top, and the margin it needs."""
    axis = theme.axis(
        range=[len(names) - 0.4, -0.6],
        tickvals=list(range(len(names))),
        ticktext=[theme.text(name, limit) for name in names],
        tickfont={"size": 11, "color": theme.INK},
        showgrid=False,
    )
    return axis, label_width(names, limit) + 4


def shown_of(shown: int, total: int) -> str:
    """The sentence that a caption gains when columns are left out."""
    return f" The top {shown} of {total:,} columns are shown." if shown < total else ""


def method_name(method: Hashable) -> str:
    """A method's key, short enough to name a line: initials in capitals, words capitalised."""
    if method not in theme.METHODS:
        return str(method)
    return str(method).upper() if len(str(method)) <= 4 else str(method).capitalize()
