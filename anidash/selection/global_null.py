"""The test of the global null hypothesis, that no column predicts the target.

It combines three p-values by their product, as Fisher's method does: of the out-of-fold
predictions, which alone can see an interaction; of the strongest marginal association; and of the
sum of all columns' trends, which sees many weak ones. The last two come from permutations.
"""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from anidash.parallel.progress import Reporter
from anidash.selection.study import Study
from anidash.stats.basis import Curves, orthonormal
from anidash.stats.permutation import CELLS_AT_ONCE, Shuffle, deviate

CRITICAL_PRODUCT = 5e-5
"""Independent p-values would fall so low in one table of 300. These are correlated, and do so in
about one of 40."""
NULL_STANDARD_DEVIATION = 1.6
"""Of the out-of-fold statistic under the null. Folds learn from each other's rows, so every pair of
rows counts twice, which gives √2; the rest comes from tuning the learners."""
N_PERMUTATIONS = 1000


def rejects_global_null(study: Study, prediction: np.ndarray, report: Reporter) -> bool:
    """Whether the null is rejected. ``prediction`` is out of fold."""
    data, curves = study.data, study.curves
    if data.is_clustered:
        # Dependent rows cannot be permuted.
        return data.held.beats_guessing(prediction)
    product = ndtr(-data.held.signal(prediction) / NULL_STANDARD_DEVIATION)
    if product > CRITICAL_PRODUCT:
        candidates = replace(curves, values=curves.values * study.candidates[curves.owner])
        product *= permutation_p_values(candidates, study.ranked(data.targets), report).prod()
    return bool(product <= CRITICAL_PRODUCT)


def permutation_p_values(curves: Curves, scores: np.ndarray, report: Reporter) -> np.ndarray:
    """Of the strongest marginal association, and of the sum of all the trends."""
    targets = orthonormal(scores).astype(np.float32)
    n_rows, width = targets.shape

    def statistics(draws: np.ndarray) -> np.ndarray:
        """From (draw, target curve, row) to (draw, 2)."""
        report(1, "Comparing the columns with chance")
        products = draws.reshape(-1, n_rows) @ curves.values
        squares = np.square(products).reshape(len(draws), width, -1).sum(axis=1) * (n_rows - 1)
        strongest = [
            deviate(
                np.add.reduceat(squares * used, curves.first[:-1], axis=1),
                curves.by_column(used) * width,
            ).max(axis=1)
            for used in (curves.straight, np.ones_like(curves.straight))
        ]
        return np.column_stack([np.exp(np.maximum(*strongest)), squares @ curves.straight])

    if not width:
        return np.ones(2)
    null, rng = Shuffle(targets, np.zeros(n_rows, int)), np.random.default_rng(0)
    batch = max(CELLS_AT_ONCE // (width * max(curves.values.shape)), 1)
    permuted = [
        statistics(null.draw(min(batch, N_PERMUTATIONS - done), rng))
        for done in range(0, N_PERMUTATIONS, batch)
    ]
    # A tie counts as a match, whichever way float32 has rounded it.
    matches = np.vstack(permuted) >= (1 - 1e-4) * statistics(targets.T[None])
    # The observed order is one of the permutations, so no p-value is 0 (Phipson and Smyth).
    return (matches.sum(axis=0) + 1) / (len(matches) + 1)
