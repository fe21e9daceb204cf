"""What each kept column was like when the decision was made, and whether it still is.

A profile holds no row's value: each of its figures rests on several rows.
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
from anidash.stats.survival import MIN_POOLED_ROWS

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
        Of a number or a date. The range is a little wider than that of the values. The last are
        quantiles of the values other than 0.
    swing : float
        If it drifts, how far the logarithm of its size strayed in any stretch of rows.
    moves_on : bool
        Whether it is a date or a counter, whose later values are expected to be new.
    levels, rare : tuple of str, float
        The levels that the model tells apart, and the share of rows that had another.
    whole, literal : bool
        Whether a number was always whole; and whether the user said that its values are all real.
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
    whole: bool = False
    literal: bool = False

    @property
    def is_continuous(self) -> bool:
        """Whether it is a number or a date with many different values."""
        return len(np.unique(self.quantiles)) >= len(QUANTILE_LEVELS) / 2

    def read(self, column: pd.Series) -> np.ndarray:
        """Numbers, with NaN for a gap. A level is its place in ``levels``; others are below 0."""
        if self.kind != "category":
            values = cells.to_days(column) if self.kind == "date" else cells.to_numbers(column)
            return np.where(np.isfinite(values), values, np.nan)
        codes, texts = cells.to_levels(column)
        places = pd.Index(self.levels, dtype=object).get_indexer(texts)
        places = np.where(places < 0, -1 - np.arange(len(texts)), places)
        return np.where(texts == "", np.nan, places)[codes]

    def describes(self, column: pd.Series) -> bool:
        """Whether it is the profile of these very values."""
        if len(column) != self.n_rows:
            return False
        values = self.read(column)
        values = values[~np.isnan(values)]
        if self.kind == "category" or not len(self.quantiles) or not len(values):
            return bool(
                np.isclose(pd.Series(values).value_counts(normalize=True).max(), self.commonest)
            )
        # Release 0.3.0 took the nearest value for each quantile.
        candidates = (
            pooled_quantiles(values),
            np.quantile(values, QUANTILE_LEVELS, method="nearest"),
        )
        return any(
            len(found) > 0 and np.allclose(found, self.quantiles, 1e-6, 0) for found in candidates
        )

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
        lowest=-_upper_bound(-every),
        highest=_upper_bound(every),
        quantiles=pooled_quantiles(every),
        nonzero=pooled_quantiles(nonzero),
        whole=bool((every % 1 == 0).all()),
        swing=_swing(in_order) if ranks[1:] @ ranks[:-1] / squares > DRIFT_AUTOCORRELATION else 0.0,
        moves_on=bool(kind == "date" or in_time or _is_a_year(column.name, every)),
    )


def pooled_quantiles(values: np.ndarray) -> np.ndarray:
    """Each is the mean of a run of several sorted values. Too few values give none."""
    if not (n_runs := min(len(QUANTILE_LEVELS), len(values) // MIN_POOLED_ROWS)):
        return np.empty(0)
    runs = np.array_split(np.sort(values), n_runs)
    # In a long run, the middle few are nearer to the quantile than the mean of all is.
    middles = [
        run[max(len(run) - MIN_POOLED_ROWS, 0) // 2 :][:MIN_POOLED_ROWS].mean() for run in runs
    ]
    return np.array(middles)[(QUANTILE_LEVELS * n_runs).astype(int)]


def _upper_bound(values: np.ndarray) -> float:
    """The highest value if several rows have it. Otherwise the next quarter of a standard
    deviation."""
    highest, step = values.max(), values.std() / 4
    if np.count_nonzero(values == highest) >= MIN_POOLED_ROWS or not step:
        return float(highest)
    return float(values.mean() + step * (np.floor((highest - values.mean()) / step) + 1))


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
    """Each test is at a level that allows for there being so many columns."""
    values = profile.read(column)
    measured, level = values[~np.isnan(values)], COLUMN_FALSE_ALARMS / (3 * n_columns)
    outside = float(profile.outside(measured).mean()) if len(measured) else 0.0
    missing = profile.missing, 1 - len(measured) / len(values)
    found = ColumnCheck(profile.name, True, "fine", len(measured), missing, outside=outside)
    if profile.kind == "number" and len(measured) and len(profile.quantiles):
        now = np.quantile(measured, QUANTILE_LEVELS, method="nearest")
        found = replace(found, ranges=(_middle(profile.quantiles), _middle(now)))

    def exceeds(share: float, usual: float, count: int, by: float = MIN_AFFECTED_SHARE) -> bool:
        """Fisher's exact test, nearly, on the effective numbers of rows."""
        n, before = max(count / profile.design_effect, 1), profile.n_rows / profile.design_effect
        usual = (usual * before + 1) / (before + 2)
        n = 1 / (1 / n + 1 / before)
        rise = share - usual >= by * (1 - usual)
        return bool(rise and special.betainc(share * n, n - share * n + 1, usual) < level)

    if profile.kind != "category" and len(text := cells.unread(column, values)) > len(measured):
        return replace(found, state="unreadable", new_levels=tuple(text.unique()[:3]), plain=True)
    if not len(measured) and (profile.missing + 1 / profile.n_rows) ** len(values) < 0.01:
        return replace(found, state="empty", plain=True)
    if exceeds(missing[1], profile.missing, len(values)):
        return replace(found, state="gaps")
    if not len(measured):
        return found
    if profile.kind == "category" and outside:
        codes, texts = cells.to_written_levels(column[values < 0])
        found = replace(
            found, new_levels=tuple(texts[np.argsort(-np.bincount(codes), kind="stable")[:5]])
        )
        if (
            outside == 1
            and len(found.new_levels) > 1
            and exceeds(1, profile.rare, len(measured), 0.9)
        ):
            return replace(found, state="unreadable", plain=True)
        if exceeds(outside, profile.rare, len(measured), MIN_NEW_LEVEL_SHARE):
            return replace(found, state="new levels")
    stuck = float(pd.Series(measured).value_counts(normalize=True).iloc[0])
    if not profile.moves_on and exceeds(
        stuck, profile.commonest, len(measured), _stuck_by(profile)
    ):
        # One month's rows, or one region's, share a value that was common before.
        is_stuck = profile.is_continuous or outside
        return replace(found, state="stuck" if is_stuck else "one value", stuck=stuck)
    if profile.kind != "number":
        return found
    factor, plain = _rescaled(profile, measured, level)
    plain |= _far_outside(profile, measured)
    if part := _rescaled_part(profile, values, level):
        return replace(found, state="other units", factor=part[0], affected=part[1], plain=True)
    if plain or np.isfinite(factor):
        return replace(found, state="other units", factor=factor, plain=plain)
    if not profile.swing and exceeds(outside, 0, len(measured)):
        return replace(found, state="out of range")
    return found


def _rescaled_part(
    profile: Profile, values: np.ndarray, level: float
) -> tuple[float, tuple[int, int]] | None:
    """If the units plainly change at some row: the factor, and the first and last rows that have
    it."""
    rows = np.flatnonzero(~np.isnan(values) & (values != 0))
    if len(rows) < 2 * MIN_PLAIN:
        return None
    sizes, n_before = np.log(np.abs(values[rows])), np.arange(1, len(rows))
    gains = np.cumsum(sizes - sizes.mean())[:-1] ** 2 / (n_before * n_before[::-1])
    parts = np.split(rows, [gains.argmax() + 1])
    found = [_rescaled(profile, values[part], level / len(rows)) for part in parts]
    if found[0][1] == found[1][1]:
        return None
    changed = 0 if found[0][1] else 1
    part, rest, factor = parts[changed], parts[1 - changed], found[changed][0]
    # The rest may only be too few to show that they have changed too.
    rest_shift = np.log(np.abs(values[rest])).mean() - np.log(np.abs(profile.nonzero)).mean()
    if len(rest) < MIN_PLAIN or rest_shift / np.log(factor) > 0.5:
        return None
    return factor, (int(part[0]) + 1, int(part[-1]) + 1)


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
