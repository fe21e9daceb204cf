"""Rao's score test of whether each column goes with some residuals.

A curve c and residuals r have the score U = Σ cᵢrᵢ, and U² / var U follows a χ² law by chance. For
independent rows var U is the residuals' variance. For rows that come in units, such as subjects, it
is the cluster-robust Σ_unit (Σ cᵢrᵢ)².
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special, stats

from anidash.stats.basis import Curves, orthonormal

FALSE_DISCOVERY_RATE = 0.05


@dataclass(frozen=True)
class ScoreTest:
    curves: Curves
    squares: np.ndarray
    variances: np.ndarray
    """(output, curve): U² and var U."""

    @classmethod
    def of(
        cls,
        curves: Curves,
        residuals: np.ndarray,
        units: np.ndarray | None = None,
        conservative: bool = False,
    ) -> "ScoreTest":
        """From centred (row, output) residuals. ``conservative`` takes the larger variance."""
        residuals = residuals.astype(np.float32)
        squares = np.square(residuals.T @ curves.values, dtype=float)
        plain = np.square(residuals, dtype=float).sum(axis=0)[:, None] / (len(residuals) - 1)
        variances = np.tile(plain, len(curves.owner))
        if units is not None:
            rows = np.arange(len(units))
            for output, variance in zip(residuals.T, variances, strict=True):
                by_unit = sparse.csr_array((output, (units, rows))) @ curves.values
                variance[:] = np.maximum(np.square(by_unit).sum(axis=0), variance * conservative)
        return cls(curves, squares, variances)

    def total(self, values: np.ndarray, used: np.ndarray | bool = True) -> np.ndarray:
        """(column,): the sums of (output, curve) values over the curves in a mask."""
        return self.curves.by_column(values.sum(axis=0) * used)

    def p_values(self, used: np.ndarray | bool = True, n_copies: int = 1) -> np.ndarray:
        """(column,): from the curves in a mask. Each output stands ``n_copies`` times."""
        statistics = self.squares / np.maximum(self.variances, 1e-30)
        freedom = self.total(np.ones_like(statistics), used) / n_copies
        return special.chdtrc(np.maximum(freedom, 1), self.total(statistics, used) / n_copies)

    def trend_or_shape(self, used: np.ndarray | bool = True, n_copies: int = 1) -> np.ndarray:
        """Bonferroni's p-value for the better of two tests: of the straight curves, which has more
        power against a plain trend, and of all."""
        trend, shape = (
            self.p_values(mask, n_copies) for mask in (used & self.curves.straight, used)
        )
        return np.clip(2 * np.minimum(trend, shape), 1e-300, 1)


def marginal_neg_log_p(
    curves: Curves, scores: np.ndarray, rows: np.ndarray, units: np.ndarray
) -> np.ndarray:
    """(column,): −log p of its association with the (row, output) ``scores`` of a mask of rows."""
    directions = orthonormal(scores)
    padded = np.zeros((len(rows), directions.shape[1]))
    padded[rows] = directions
    clustered = len(np.unique(units)) < len(units)
    return -np.log(ScoreTest.of(curves, padded, units if clustered else None).trend_or_shape())


def discoveries(neg_log_p: np.ndarray) -> np.ndarray:
    """Which tests pass Benjamini and Hochberg's rule."""
    return stats.false_discovery_control(np.exp(-neg_log_p)) <= FALSE_DISCOVERY_RATE
