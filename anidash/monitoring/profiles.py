"""What a kept column looked like when the decision was made. It holds quantiles, and no row."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from anidash.checks.planning import CALENDAR
from anidash.data import cells
from anidash.data.levels import fit_levels
from anidash.stats.folds import Plan

LEVELS = (np.arange(40) + 0.5) / 40
"""Of the quantiles."""
MOST_ROWS, STRETCH = 20_000, 30
DRIFTING, TRENDING = 0.3, 0.9
"""A lag-1 autocorrelation, and a rank correlation with time."""


@dataclass(frozen=True)
class Profile:
    """One column.

    Attributes
    ----------
    kind : "number", "date" or "category"
    missing, commonest : float
        The share of rows with no value; and of the others, the share with the most frequent one.
    design_effect : float
        How many rows count as one, since subjects repeat or the value seldom changes.
    lowest, highest, quantiles, nonzero
        Of a number or a date; the last are quantiles of the values other than 0.
    swing : float
        If it drifts, how far the logarithm of its size strayed in any stretch of rows.
    moves_on : bool
        Whether it is a date or a counter, whose later values are expected to be new.
    levels, rare : tuple of str, float
        The levels that the model tells apart, and the share of rows that had another.
    """

    name: Hashable
    kind: str
    n_rows: int
    missing: float
    commonest: float
    design_effect: float
    lowest: float = np.nan
    highest: float = np.nan
    quantiles: np.ndarray = field(default_factory=lambda: np.empty(0))
    nonzero: np.ndarray = field(default_factory=lambda: np.empty(0))
    swing: float = 0.0
    moves_on: bool = False
    levels: tuple[str, ...] = ()
    rare: float = 0.0

    def read(self, column: pd.Series) -> np.ndarray:
        """Numbers, with NaN for a gap. A level is its place in ``levels``; others are below 0."""
        if self.kind != "category":
            values = cells.to_days(column) if self.kind == "date" else cells.to_numbers(column)
            return np.where(np.isfinite(values), values, np.nan)
        codes, texts = cells.to_levels(column)
        places = pd.Index(self.levels, dtype=object).get_indexer(texts)
        places = np.where(places < 0, -1 - np.arange(len(texts)), places)
        return np.where(texts == "", np.nan, places)[codes]

    def outside(self, values: np.ndarray) -> np.ndarray:
        """Which of the values from `read` are unlike any that the model learnt from."""
        if self.kind == "category":
            return values < 0
        return (values < self.lowest) | ((values > self.highest) & (not self.moves_on))


def profile_of(column: pd.Series, kind: str, plan: Plan) -> Profile:
    if kind == "boolean":
        kind = "number" if cells.holds_numbers(column.dtype) else "category"
    profile = Profile(column.name, kind, len(column), 0.0, 1.0, 1.0)
    if kind == "category":
        codes, texts = cells.to_levels(column)
        counts = np.bincount(codes, minlength=len(texts))
        repeated = set(texts[counts > 1]) - {""}
        levels = tuple(text for text in fit_levels(texts, counts).texts if text in repeated)
        profile = replace(profile, levels=levels)
    values = profile.read(column)
    measured = ~np.isnan(values)
    if not measured.any():
        return replace(profile, missing=1.0)
    rows = np.arange(len(values)) if plan.order is None else plan.order.argsort()
    rows = rows[measured[rows]]
    in_order, every = values[rows[-MOST_ROWS:]], values[measured]
    commonest = pd.Series(every).value_counts(normalize=True).to_numpy()
    # In random order, this share of steps would change the value.
    changes = (1 - commonest @ commonest) * len(in_order)
    runs = changes / (np.count_nonzero(np.diff(in_order)) + 1)
    alike = _design_effect(in_order, plan.units[rows[-MOST_ROWS:]]) if plan.kind == "groups" else 1
    profile = replace(
        profile,
        missing=float(1 - measured.mean()),
        commonest=float(commonest[0]),
        design_effect=float(max(runs, alike, 1)),
    )
    if kind == "category":
        return replace(profile, rare=float(np.mean(every < 0)))
    ranks = rankdata(in_order) - (len(in_order) + 1) / 2
    squares, steps = ranks @ ranks or np.inf, np.arange(len(ranks)) - (len(ranks) - 1) / 2
    trend = ranks @ steps / np.sqrt(squares * (steps @ steps or 1))
    in_time = plan.kind in ("time", "blocks") and trend > TRENDING
    nonzero = every[every != 0]
    return replace(
        profile,
        lowest=float(every.min()),
        highest=float(every.max()),
        quantiles=np.quantile(every, LEVELS, method="nearest"),
        nonzero=np.quantile(nonzero, LEVELS, method="nearest") if len(nonzero) else nonzero,
        swing=_swing(in_order) if ranks[1:] @ ranks[:-1] / squares > DRIFTING else 0.0,
        moves_on=bool(kind == "date" or in_time or _is_a_year(column.name, every)),
    )


def _is_a_year(name: Hashable, values: np.ndarray) -> bool:
    return bool(CALENDAR.search(str(name)) and values.min() > 1000)


def _design_effect(values: np.ndarray, units: np.ndarray) -> float:
    """Kish's: the variance of the ranks' sum, over what it would be for independent rows."""
    ranks = rankdata(values) - (len(values) + 1) / 2
    return float(np.square(np.bincount(units, ranks)).sum() / (ranks @ ranks or np.inf))


def _swing(values: np.ndarray) -> float:
    sizes = np.log(np.abs(values[values != 0]))
    parts = np.array_split(sizes, max(len(sizes) // STRETCH, 1)) if len(sizes) else []
    return max((abs(part.mean() - sizes.mean()) for part in parts), default=0.0)
