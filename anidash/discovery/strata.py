"""Rows among which residuals may be shuffled, because the covariates give them a similar law.

Regression takes out what covariates do to the target's mean, but not to its spread. If one batch is
noisier in both a column and the target, shuffling across batches would understate chance.
"""

import numpy as np

from anidash.stats.basis import unit

MOST_STRATA = 16
"""Sixteen even steps hold over 99% of a steady change in spread."""
ROWS_PER_STRATUM = 12
"""On average. Each stratum uses up one row's worth of evidence."""
FEWEST_ROWS = 4
"""Fewer rows have too few orders to add any evidence."""


def make_strata(
    residuals: np.ndarray, basis: np.ndarray, freedom: int, sizes: np.ndarray | None
) -> np.ndarray:
    """Codes from 0 for rows that are alike in their residuals' fitted size, and in ``sizes``."""
    traits = unit(basis @ (basis.T @ unit(np.abs(residuals))))
    if sizes is not None:
        traits = np.hstack([traits, unit(sizes[:, None])])
    # Rounding lets the rows of one batch tie, and ties are never parted.
    traits = traits.round(9)
    strata = np.zeros(len(traits), int)
    cuts = [_best_cut(traits, np.arange(len(traits)))]
    count = min(max(freedom // ROWS_PER_STRATUM, 1 + (freedom >= 2 * FEWEST_ROWS)), MOST_STRATA)
    for new in range(1, count):
        old = max(range(new), key=lambda stratum: cuts[stratum][0])
        if cuts[old][0] <= 0:
            break
        strata[cuts[old][1]] = new
        cuts[old] = _best_cut(traits, np.flatnonzero(strata == old))
        cuts.append(_best_cut(traits, np.flatnonzero(strata == new)))
    return strata


def _best_cut(traits: np.ndarray, rows: np.ndarray) -> tuple[float, np.ndarray]:
    """The sum of squares that the best cut of the widest trait explains, and the rows above it."""
    if len(rows) < 2 * FEWEST_ROWS:
        return 0.0, rows
    values = traits[rows, traits[rows].var(axis=0).argmax()]
    order = np.argsort(values, kind="stable")
    values, below = values[order], np.arange(1, len(rows))
    gains = np.cumsum(values - values.mean())[:-1] ** 2 * len(rows) / (below * below[::-1])
    gains *= (np.diff(values) > 0) & (np.minimum(below, below[::-1]) >= FEWEST_ROWS)
    return float(gains.max()), rows[order[gains.argmax() + 1 :]]
