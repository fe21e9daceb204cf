"""From a table of held-out losses to one set. Nothing here trains or draws at random.

Losses are (set, block), where a block is a row, a group or a stretch of time, and ``shares`` says
how much each block counts. Sets come smallest first.
"""

import numpy as np
from scipy.special import ndtr

OF_THE_LOSS = 0.05
OF_GUESSING = 0.01
"""By default the loss may rise by the least of three: 5% of the best loss, which rules on a clean
table; 5% of what the best set gains over guessing, which rules on a noisy one; and 1% of guessing's
loss, which is one point of R²."""
SHOWN = 1.5
"""Standard errors by which doubtful items must help. They were picked for looking good on these
rows, and the luckiest of a few dozen useless ones reaches about 1."""
ROUNDING = 1e-6
"""Of guessing's loss. Differences below this come from float32 arithmetic."""
BLUR = 1.5
"""How far, in standard errors, a set's test would move on other rows and with other luck."""
NEIGHBOURS = 1.5
"""A set is averaged with those up to this many times its size, to even out its models' luck."""


def noise_of(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The standard error of ``values @ shares``."""
    spread = (values - (values @ shares)[..., None]) * shares
    # Scaled, so that a huge target's squared errors can be squared again.
    unit = np.abs(spread).max(initial=1e-300)
    return (
        unit
        * np.linalg.norm(spread / unit, axis=-1)
        * np.sqrt(len(shares) / max(len(shares) - 1, 1))
    )


def rise(losses: np.ndarray, than: np.ndarray, shares: np.ndarray, errors: float = 0) -> np.ndarray:
    """How far ``losses`` lie above ``than``, plus so many paired standard errors."""
    return (losses - than) @ shares + errors * noise_of(losses - than, shares)


def allowance(best: float, guessing: float, max_loss: float | str) -> float:
    """How much loss may be given up."""
    if isinstance(max_loss, str):
        allowed = min(OF_THE_LOSS * min(best, max(guessing - best, 0)), OF_GUESSING * guessing)
    else:
        allowed = max_loss * best
    return max(allowed, ROUNDING * guessing)


def smoothed(sizes: np.ndarray, losses: np.ndarray) -> np.ndarray:
    """Each set's losses averaged with the next larger ones'. Smaller ones would blunt an elbow."""
    near = (sizes >= sizes[:, None]) & (sizes <= NEIGHBOURS * sizes[:, None] + 1)
    return near / near.sum(axis=1, keepdims=True) @ losses


def choose(sizes: np.ndarray, losses: np.ndarray, shares: np.ndarray, allowed: float) -> int:
    """How many items to keep: the fewest that are shown to do without those of every larger set.

    A set is shown to if its rise over each of them, plus a standard error, is within ``allowed``.
    So where the rows are too few to tell, the larger set wins. A sharp test would let one lucky
    set halve the answer, so each set passes by degrees, and the sizes are averaged in ratio.
    """
    smooth, passes = smoothed(sizes, losses), np.ones(len(sizes))
    for index in range(len(sizes) - 1):
        larger = smooth[index:]
        worst = np.maximum(rise(losses[index], larger, shares), rise(smooth[index], larger, shares))
        noise = noise_of(smooth[index] - larger, shares) + 1e-3 * allowed + 1e-300
        passes[index] = ndtr((((allowed - worst) / noise).min() - 1) / BLUR)
    is_first = np.diff(np.maximum.accumulate(passes), prepend=0)
    return round(float(np.exp(is_first @ np.log(sizes))))


def levelled(sizes: np.ndarray, means: np.ndarray, allowed: float) -> int:
    """The size at which the sets' mean losses first come within ``allowed`` of their best."""
    smooth = smoothed(sizes, means)
    return int(sizes[np.argmax(np.minimum(means, smooth) <= smooth.min() + allowed)])


def first_not_worse(losses: np.ndarray, shares: np.ndarray, allowed: float) -> int:
    """The smallest set that no other is shown to beat: here the burden is on the larger set."""
    excess = [rise(own, losses, shares, -SHOWN).max() for own in losses]
    return int(np.flatnonzero(np.less_equal(excess, allowed))[0])


def optimism(losses: np.ndarray, values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """How much the (figure, set) ``values`` of the set with the lowest loss flatter it.

    The choice is repeated on nine tenths of the blocks, and the sets so chosen are judged on the
    other tenth. The excess loss is turned into each figure by their slope over the sets.
    """
    part = np.arange(len(shares))[:, None] % 10 == np.arange(10)
    by_part, means = losses @ (part * shares[:, None]), losses @ shares
    chosen = (means[:, None] - by_part).argmin(axis=0)
    excess = max(by_part[chosen, np.arange(10)].sum() - means.min(), 0)
    centred = means - means.mean()
    return excess * values @ centred / (centred @ centred or 1)
