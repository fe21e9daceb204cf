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
from anidash.validation.association import Bases

CRITICAL_PRODUCT = 5e-5
"""Independent p-values would fall so low in one table of 300. These are correlated, and do so in
about one of 40."""
SPREAD = 1.6
"""Of the out-of-fold statistic under the null. Folds learn from each other's rows, so every pair of
rows counts twice, which gives √2; the rest comes from tuning the learners."""
PERMUTATIONS = 1000
CELLS_AT_ONCE = 2_000_000


def has_signal(study: Study, prediction: np.ndarray, report: Reporter) -> bool:
    """Whether the null is rejected. ``prediction`` is out of fold."""
    data, bases = study.data, study.bases
    if study.examination.plan.kind != "rows":
        # Dependent rows cannot be permuted.
        return data.held.beats_guessing(prediction)
    product = ndtr(-data.held.signal(prediction) / SPREAD)
    if product > CRITICAL_PRODUCT:
        own = replace(bases, curves=bases.curves * study.candidates[bases.owner])
        product *= permutation_p_values(own, data.targets, report).prod()
    return bool(product <= CRITICAL_PRODUCT)


def permutation_p_values(bases: Bases, targets: np.ndarray, report: Reporter) -> np.ndarray:
    """Of the strongest marginal association, and of the sum of all the trends."""
    curves, rng = bases.of_targets(targets), np.random.default_rng(0)
    (n_rows, width), first = curves.shape, np.cumsum(bases.widths) - bases.widths

    def strengths(orders: np.ndarray) -> np.ndarray:
        report(1, "Comparing the columns with chance")
        products = curves.T[:, orders].reshape(-1, n_rows) @ bases.curves
        squares = np.square(products).reshape(width, len(orders), -1).sum(axis=0) * (n_rows - 1)
        best = np.full(len(orders), -np.inf)
        for used in bases.straight, np.ones_like(bases.straight):
            freedom = np.bincount(bases.owner, used) * width
            means = np.add.reduceat(squares * used, first, axis=1) / freedom
            # Wilson and Hilferty's cube root puts columns of any number of levels on one scale.
            variance = 2 / (9 * freedom)
            best = np.maximum(best, ((np.cbrt(means) - 1 + variance) / variance**0.5).max(axis=1))
        return np.column_stack([np.exp(best), squares @ bases.straight])

    if not width:
        return np.ones(2)
    rows, size = np.arange(n_rows), max(CELLS_AT_ONCE // (width * max(bases.curves.shape)), 1)
    permuted = [
        strengths(rng.permuted(np.tile(rows, (min(size, PERMUTATIONS - done), 1)), axis=1))
        for done in range(0, PERMUTATIONS, size)
    ]
    # A tie counts as a match, whichever way float32 has rounded it.
    matches = np.vstack(permuted) >= (1 - 1e-4) * strengths(rows[None])
    # The observed order is one of the permutations, so no p-value is 0 (Phipson and Smyth).
    return (matches.sum(axis=0) + 1) / (len(matches) + 1)
