"""What each kept column was like when the decision was made, and whether it still is.

A profile holds quantiles, and no row.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy import special
from scipy.stats import rankdata

from anidash.checks.planning import CALENDAR
from anidash.data import cells
from anidash.data.levels import fit_levels
from anidash.results.check import ColumnCheck
from anidash.stats.folds import Plan

QUANTILE_LEVELS = (np.arange(40) + 0.5) / 40
"""Of the quantiles."""
MAX_ROWS, STRETCH_ROWS = 20_000, 30
DRIFT_AUTOCORRELATION, TREND_CORRELATION = 0.3, 0.9
"""A lag-1 autocorrelation, and a rank correlation with time."""
COLUMN_FALSE_ALARMS = 0.005
"""For all the tests of all the columns together."""
MIN_AFFECTED_SHARE = 0.25
"""The share of rows that must be affected for a column to count as dying, or as out of range."""
MIN_NEW_LEVEL_SHARE = 0.02
"""The same for levels that the model does not know."""
MIN_UNIT_FACTOR, PLAIN_UNIT_FACTOR = 1.5, 8.0
"""Factors. The second is beyond what a batch of unusual rows would show."""
MIN_PLAIN = 5
"""Values. Fewer can be rare cases, and are only marked as outside the range."""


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
    in_order, every = values[rows[-MAX_ROWS:]], values[measured]
    commonest = pd.Series(every).value_counts(normalize=True).to_numpy()
    # In random order, this share of steps would change the value.
    changes = (1 - commonest @ commonest) * len(in_order)
    runs = changes / (np.count_nonzero(np.diff(in_order)) + 1)
    alike = _design_effect(in_order, plan.units[rows[-MAX_ROWS:]]) if plan.kind == "groups" else 1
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
    in_time = plan.kind in ("time", "blocks") and trend > TREND_CORRELATION
    nonzero = every[every != 0]
    return replace(
        profile,
        lowest=float(every.min()),
        highest=float(every.max()),
        quantiles=np.quantile(every, QUANTILE_LEVELS, method="nearest"),
        nonzero=np.quantile(nonzero, QUANTILE_LEVELS, method="nearest")
        if len(nonzero)
        else nonzero,
        swing=_swing(in_order) if ranks[1:] @ ranks[:-1] / squares > DRIFT_AUTOCORRELATION else 0.0,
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
    parts = np.array_split(sizes, max(len(sizes) // STRETCH_ROWS, 1)) if len(sizes) else []
    return max((abs(part.mean() - sizes.mean()) for part in parts), default=0.0)


def check_column(profile: Profile, column: pd.Series, n_columns: int) -> ColumnCheck:
    values = profile.read(column)
    measured = values[~np.isnan(values)]
    outside = float(profile.outside(measured).mean()) if len(measured) else 0.0
    found = ColumnCheck(
        name=profile.name,
        kept=True,
        state="fine",
        n_rows=len(measured),
        missing=(profile.missing, 1 - len(measured) / len(values)),
        outside=outside,
    )
    if profile.kind == "number" and len(measured):
        now = np.quantile(measured, QUANTILE_LEVELS, method="nearest")
        found = replace(found, ranges=(_middle(profile.quantiles), _middle(now)))
    level = COLUMN_FALSE_ALARMS / (3 * n_columns)

    def exceeds(share: float, usual: float, count: int, by: float = MIN_AFFECTED_SHARE) -> bool:
        """Fisher's exact test, nearly, on the effective numbers of rows."""
        n, before = max(count / profile.design_effect, 1), profile.n_rows / profile.design_effect
        usual = (usual * before + 1) / (before + 2)
        n = 1 / (1 / n + 1 / before)
        rise = share - usual >= by * (1 - usual)
        return bool(rise and special.betainc(share * n, n - share * n + 1, usual) < level)

    gone = found.missing[1]
    if not len(measured) and (profile.missing + 1 / profile.n_rows) ** len(values) < 0.01:
        return replace(found, state="empty", plain=True)
    if exceeds(gone, profile.missing, len(values)):
        return replace(found, state="gaps")
    if not len(measured):
        return found
    counts = pd.Series(measured).value_counts(normalize=True)
    if profile.kind == "category":
        if outside:
            texts = cells.to_written_levels(column[values < 0])
            common = np.argsort(-np.bincount(texts[0]), kind="stable")[:5]
            found = replace(found, new_levels=tuple(texts[1][common]))
        if exceeds(outside, profile.rare, len(measured), MIN_NEW_LEVEL_SHARE):
            return replace(found, state="new levels")
    stuck = counts.iloc[0]
    if not profile.moves_on and exceeds(
        stuck, profile.commonest, len(measured), _stuck_by(profile)
    ):
        return replace(found, state="stuck", stuck=float(stuck))
    if profile.kind != "number":
        return found
    factor, plain = _rescaled(profile, measured, level)
    plain |= _far_outside(profile, measured)
    if plain or np.isfinite(factor):
        return replace(found, state="other units", factor=factor, plain=plain)
    if not profile.swing and exceeds(outside, 0, len(measured)):
        return replace(found, state="out of range")
    return found


def _stuck_by(profile: Profile) -> float:
    """A class or a flag can become commoner. To be dead, it must be nearly all that is left."""
    return MIN_AFFECTED_SHARE if profile.commonest < 0.1 else 0.95


def _middle(quantiles: np.ndarray) -> tuple[float, float, float]:
    low, median, high = np.interp([0.05, 0.5, 0.95], QUANTILE_LEVELS, quantiles).tolist()
    return low, median, high


def _far_outside(profile: Profile, measured: np.ndarray) -> bool:
    """Whether most values lie well beyond the range. 0 is the same in most units."""
    values, low, high = measured[measured != 0], profile.lowest, profile.highest
    if len(values) < MIN_PLAIN or profile.moves_on or len(np.unique(values)) < 2:
        return False
    room = (high - low) * (0.25 if profile.swing else 0.1)
    below = max(low - room, low / MIN_UNIT_FACTOR) if low > 0 else low - room
    return bool(np.mean((values < below) | (values > high + room)) > 0.5)


def _rescaled(profile: Profile, measured: np.ndarray, level: float) -> tuple[float, bool]:
    """The factor by which the values differ, or NaN; and whether it is plainly one of units."""
    values, before = measured[measured != 0], profile.nonzero
    if len(values) < MIN_PLAIN or not len(before):
        return np.nan, False
    now = np.quantile(values, QUANTILE_LEVELS, method="nearest")
    sizes, usual = np.log(np.abs(now)), np.log(np.abs(before))
    shift, inner = sizes.mean() - usual.mean(), slice(2, -2)
    known = profile.n_rows * (1 - profile.missing) * np.mean(profile.quantiles != 0) + 1
    spread = max(sizes.std(), usual.std())
    noise = spread * np.sqrt(profile.design_effect * (1 / len(values) + 1 / known))
    excess = abs(shift) - profile.swing
    if excess < np.log(MIN_UNIT_FACTOR) or excess < -special.ndtri(level) * noise:
        return np.nan, False
    # Other units leave the distribution's shape as it was. Other rows seldom do.
    factor = float(np.exp(np.clip(shift, -600, 600)))
    rescaled, as_they_are = (
        np.abs(quantiles - before)[inner].mean() for quantiles in (now / factor, now)
    )
    if rescaled > 0.5 * as_they_are and excess < np.log(PLAIN_UNIT_FACTOR):
        return np.nan, False
    return factor, bool(excess > np.log(PLAIN_UNIT_FACTOR) + usual.std())
