"""The balanced bootstrap, and estimates of error from the rows that each replicate left out."""

import numpy as np
from scipy.linalg import norm


def balanced_bootstrap(units: np.ndarray, n_bootstrap: int, rng: np.random.Generator) -> np.ndarray:
    """How often each row is in each replicate, as (row, 1 + n_bootstrap) counts.

    Replicate 0 is the whole sample. ``units`` gives each row a code from 0 up, and rows that share
    one are drawn together. Over the other replicates, every row appears ``n_bootstrap`` times.
    """
    n_units = int(units.max()) + 1
    deck = np.tile(np.arange(n_units, dtype=np.int32), n_bootstrap)
    rng.shuffle(deck)
    counts = np.ones((n_units, 1 + n_bootstrap), np.uint8)
    for replicate, hand in enumerate(deck.reshape(n_bootstrap, n_units), start=1):
        counts[:, replicate] = np.bincount(hand, minlength=n_units)
    return counts[units]


def mean_where(values: np.ndarray, left_out: np.ndarray) -> np.ndarray:
    """Per row, the mean of (replicate, row, ...) ``values`` over the replicates that omit it."""
    share = left_out / left_out.sum(axis=0, dtype=np.float32)
    return np.einsum("bn,bn...->n...", share, values)


def estimate_632(training_error: float, left_out_error: float) -> float:
    """Efron and Tibshirani's blend of the optimistic and the pessimistic error."""
    return 0.368 * training_error + 0.632 * left_out_error


def standard_error(values: np.ndarray, weights: np.ndarray, units: np.ndarray) -> float:
    """Standard error of a weighted mean of rows, where rows of one unit may be correlated."""
    share = weights / weights.sum()
    totals = np.bincount(units, share * (values - share @ values))
    n_units = int(np.count_nonzero(np.bincount(units)))
    # SciPy's norm does not overflow on the squares of a huge target's squared errors.
    return float(norm(totals, check_finite=False) * np.sqrt(n_units / max(n_units - 1, 1)))
