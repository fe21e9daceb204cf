"""Whether a kept column has died, changed its units or gained new levels."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from anidash.data import cells
from anidash.monitoring.profiles import LEVELS, Profile
from anidash.results.check import ColumnCheck

FALSE_ALARMS = 0.005
"""For all the tests of all the columns together."""
MATERIAL = 0.25
"""The share of rows that must be affected for a column to count as dying, or as out of range."""
NEW_LEVELS = 0.02
"""The same for levels that the model does not know."""
RESCALED, PLAINLY_RESCALED = 1.5, 8.0
"""Factors. The second is beyond what a batch of unusual rows would show."""
FEWEST_PLAIN = 5
"""Values. Fewer can be rare cases, and are only marked as outside the range."""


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
        now = np.quantile(measured, LEVELS, method="nearest")
        found = replace(found, ranges=(_middle(profile.quantiles), _middle(now)))
    level = FALSE_ALARMS / (3 * n_columns)

    def exceeds(share: float, usual: float, count: int, by: float = MATERIAL) -> bool:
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
        if exceeds(outside, profile.rare, len(measured), NEW_LEVELS):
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
    return MATERIAL if profile.commonest < 0.1 else 0.95


def _middle(quantiles: np.ndarray) -> tuple[float, float, float]:
    low, median, high = np.interp([0.05, 0.5, 0.95], LEVELS, quantiles).tolist()
    return low, median, high


def _far_outside(profile: Profile, measured: np.ndarray) -> bool:
    """Whether most values lie well beyond the range. 0 is the same in most units."""
    values, low, high = measured[measured != 0], profile.lowest, profile.highest
    if len(values) < FEWEST_PLAIN or profile.moves_on or len(np.unique(values)) < 2:
        return False
    room = (high - low) * (0.25 if profile.swing else 0.1)
    below = max(low - room, low / RESCALED) if low > 0 else low - room
    return bool(np.mean((values < below) | (values > high + room)) > 0.5)


def _rescaled(profile: Profile, measured: np.ndarray, level: float) -> tuple[float, bool]:
    """The factor by which the values differ, or NaN; and whether it is plainly one of units."""
    values, before = measured[measured != 0], profile.nonzero
    if len(values) < FEWEST_PLAIN or not len(before):
        return np.nan, False
    now = np.quantile(values, LEVELS, method="nearest")
    sizes, usual = np.log(np.abs(now)), np.log(np.abs(before))
    shift, inner = sizes.mean() - usual.mean(), slice(2, -2)
    known = profile.n_rows * (1 - profile.missing) * np.mean(profile.quantiles != 0) + 1
    spread = max(sizes.std(), usual.std())
    noise = spread * np.sqrt(profile.design_effect * (1 / len(values) + 1 / known))
    excess = abs(shift) - profile.swing
    if excess < np.log(RESCALED) or excess < -special.ndtri(level) * noise:
        return np.nan, False
    # Other units leave the distribution's shape as it was. Other rows seldom do.
    factor = float(np.exp(np.clip(shift, -600, 600)))
    rescaled, as_they_are = (np.abs(own - before)[inner].mean() for own in (now / factor, now))
    if rescaled > 0.5 * as_they_are and excess < np.log(PLAINLY_RESCALED):
        return np.nan, False
    return factor, bool(excess > np.log(PLAINLY_RESCALED) + usual.std())
