"""Whether a target follows the hour, the weekday or the season of a date."""

from typing import Literal

import numpy as np
import pandas as pd

Cycle = Literal["", "day", "week", "year"]
CYCLES: dict[Cycle, tuple[float, int]] = {"day": (1, 24), "week": (7, 7), "year": (365.2425, 12)}
"""Each one's length in days, and its number of phases."""
MIN_CYCLE_SHARE = 0.1


def strongest_cycle(days: np.ndarray, targets: np.ndarray) -> tuple[Cycle, float]:
    """By a one-way analysis of variance on its phase: the cycle, if any, and its adjusted R².

    >>> days = np.arange(70.0)
    >>> strongest_cycle(days, 1.0 * (days[:, None] % 7 > 4))
    ('week', 1.0)
    """
    known = np.isfinite(days)
    days, values = days[known], pd.DataFrame(targets[known].astype(float))
    shares: dict[Cycle, float] = {"": MIN_CYCLE_SHARE}
    for cycle, (length, n_phases) in CYCLES.items():
        groups = values.groupby(np.floor(days % length * (n_phases / length)))
        # In a single turn, a cycle cannot be told from a trend.
        if len(days) > 2 * groups.ngroups and np.ptp(days) >= 2 * length:
            left = np.square(values - groups.transform("mean")).sum().sum()
            shares[cycle] = 1 - left / (len(days) - groups.ngroups) / (values.var().sum() or np.nan)
    best = max(shares, key=lambda cycle: shares[cycle])
    return best, float(shares[best]) if best else np.nan
