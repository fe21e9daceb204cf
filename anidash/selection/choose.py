"""The margin, the non-inferiority test and the size rule. Nothing here trains or draws at random.

Losses are (..., block), where a block is a row, a group or a stretch of time, and ``shares`` says
how much each block counts.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

OF_THE_LOSS, OF_THE_BASELINE = 0.05, 0.01
"""The default margin is the least of three: 5% of the best loss, which rules on a clean table; 5%
of the best set's gain over the baseline, which rules on a noisy one; and 1% of the baseline's loss,
which is one point of R²."""
ROUNDING = 1e-6
"""Of the baseline's loss. Smaller differences come from float32 arithmetic."""
PROOF = 0.8
"""Standard errors that count against a smaller set, where the burden of proof is on it."""
SIZE_PROOF, SOFTNESS = 0.5, 1.5
"""The same for the size rule, which must pass against every larger set; and how far, in standard
errors, a set's test would move on another sample of rows."""
NEIGHBOURS = 1.5
"""A set's losses are averaged with those of sets up to this many times its size."""


@dataclass(frozen=True)
class Rise:
    """A paired difference of losses: its mean and its standard error."""

    mean: np.ndarray
    standard_error: np.ndarray

    @classmethod
    def of(cls, losses: np.ndarray, reference: np.ndarray, shares: np.ndarray) -> "Rise":
        return cls((losses - reference) @ shares, standard_error(losses - reference, shares))

    def bound(self, errors: float) -> np.ndarray:
        return self.mean + errors * self.standard_error

    def non_inferior(self, margin: float, errors: float = PROOF) -> bool:
        """The one test of "as good as": the rise plus so many standard errors is within the margin.

        With ``errors`` below zero the burden of proof is on the reference.
        """
        return bool(np.all(self.bound(errors) <= margin))


def standard_error(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Of ``values @ shares``."""
    spread = (values - (values @ shares)[..., None]) * shares
    # Scaled, so that a huge target's squared errors can be squared again.
    unit = np.abs(spread).max(initial=1e-300)
    correction = np.sqrt(len(shares) / max(len(shares) - 1, 1))
    return unit * np.linalg.norm(spread / unit, axis=-1) * correction


def margin_for(best: float, baseline: float, max_loss: float | str) -> float:
    """How much loss may be given up."""
    if isinstance(max_loss, str):
        margin = min(OF_THE_LOSS * min(best, max(baseline - best, 0)), OF_THE_BASELINE * baseline)
    else:
        margin = max_loss * best
    return max(margin, ROUNDING * baseline)


def smoothed(sizes: np.ndarray, losses: np.ndarray) -> np.ndarray:
    """Each set's losses averaged with the next larger ones'. Smaller ones would blunt an elbow."""
    near = (sizes >= sizes[:, None]) & (sizes <= NEIGHBOURS * sizes[:, None] + 1)
    return near / near.sum(axis=1, keepdims=True) @ losses


def choose_size(sizes: np.ndarray, losses: np.ndarray, shares: np.ndarray, margin: float) -> int:
    """The fewest features that are non-inferior to every larger set. Sets come smallest first.

    Where the rows are too few to tell, the larger set wins. A sharp test would let one lucky set
    halve the answer, so this is the geometric mean of the sizes, each weighted by the probability
    that it is the first to pass.
    """
    smooth, passes = smoothed(sizes, losses), np.ones(len(sizes))
    for index in range(len(sizes) - 1):
        own = Rise.of(losses[index], smooth[index:], shares)
        averaged = Rise.of(smooth[index], smooth[index:], shares)
        noise = averaged.standard_error + 1e-3 * margin + 1e-300
        room = (margin - np.maximum(own.mean, averaged.mean)) / noise
        passes[index] = ndtr((room.min() - SIZE_PROOF) / SOFTNESS)
    is_first = np.diff(np.maximum.accumulate(passes), prepend=0)
    return round(float(np.exp(is_first @ np.log(sizes))))


def plateau(sizes: np.ndarray, means: np.ndarray, margin: float) -> int:
    """The size at which the sets' mean losses first come within the margin of their best."""
    smooth = smoothed(sizes, means)
    return int(sizes[np.argmax(np.minimum(means, smooth) <= smooth.min() + margin)])


def winners_curse(losses: np.ndarray, shares: np.ndarray) -> float:
    """By what factor the lowest of several sets' (set, block) losses understates that set's own.

    The choice is cross-validated: made on nine tenths of the blocks, and scored on the rest.
    """
    part = np.arange(len(shares))[:, None] % 10 == np.arange(10)
    by_part, means = losses @ (part * shares[:, None]), losses @ shares
    chosen = (means[:, None] - by_part).argmin(axis=0)
    return max(by_part[chosen, np.arange(10)].sum() / means.min(), 1) if means.min() > 0 else 1.0
