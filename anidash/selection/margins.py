"""How much loss may be given up, and the paired test of whether it was.

Losses are (..., block), where a block is a row, a group or a stretch of time, and ``shares`` says
how much each block counts.
"""

from dataclasses import dataclass

import numpy as np

MARGIN_OF_LOSS, MARGIN_OF_BASELINE = 0.05, 0.01
"""The default margin is the least of three: 5% of the best loss, which rules on a clean table; 5%
of the best set's gain over the baseline, which rules on a noisy one; and 1% of the baseline's
loss, which is one point of R²."""
MIN_MARGIN = 1e-6
"""Of the baseline's loss. Smaller differences come from float32 arithmetic."""
Z_NON_INFERIOR = 1.5
"""Standard errors that count against a smaller set, where the burden of proof is on it."""


@dataclass(frozen=True)
class Rise:
    """A paired difference of losses: its mean and its standard error."""

    mean: np.ndarray
    standard_error: np.ndarray

    @classmethod
    def of(cls, losses: np.ndarray, reference: np.ndarray, shares: np.ndarray) -> "Rise":
        return cls((losses - reference) @ shares, standard_error(losses - reference, shares))

    def within(self, margin: float) -> bool:
        """The non-inferiority test."""
        return bool(np.all(self.mean + Z_NON_INFERIOR * self.standard_error <= margin))

    def clearly_over(self, margin: float | np.ndarray, z: float) -> bool:
        """Whether any rise exceeds the margin by more than z standard errors."""
        return bool(np.any(self.mean - z * self.standard_error > margin))


def standard_error(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The standard error of the weighted mean ``values @ shares``."""
    spread = (values - (values @ shares)[..., None]) * shares
    # Scaled, so that a huge target's squared errors can be squared again.
    unit = np.abs(spread).max(initial=1e-300)
    correction = np.sqrt(len(shares) / max(len(shares) - 1, 1))
    return unit * np.linalg.norm(spread / unit, axis=-1) * correction


def margin_for(best: float, baseline: float, max_loss: float | str) -> float:
    """How much loss may be given up."""
    if isinstance(max_loss, str):
        margin = min(
            MARGIN_OF_LOSS * min(best, max(baseline - best, 0)), MARGIN_OF_BASELINE * baseline
        )
    else:
        margin = max_loss * best
    return max(margin, MIN_MARGIN * baseline)
