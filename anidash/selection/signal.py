"""Whether anything at all predicts the target.

Three witnesses are heard: the held-out predictions, which alone can see an interaction; the column
that goes best with the target; and all columns together, of which each may go with it only a
little. Luck seldom sways all three, and a weak signal sways each a little.
"""

import numpy as np
from scipy.special import ndtr

from anidash.parallel.progress import Reporter
from anidash.selection.study import Study
from anidash.validation.association import Bases, ranked

JOINT_CHANCE = 5e-5
"""The product of the three chances that counts as signal. Independent ones would fall so low in one
table of 300 by luck. These go together, and do so in about one of 40."""
SPREAD = 1.6
"""Of the held-out statistic where there is no signal. Folds learn from each other's rows, so every
pair of rows counts twice, which gives √2; the rest comes from tuning the learners."""
SHUFFLES = 1000
CELLS_AT_ONCE = 2_000_000


def has_signal(study: Study, prediction: np.ndarray, report: Reporter) -> bool:
    """``prediction`` is for the held-out rows."""
    space = study.space
    if not study.independent:
        # Such rows cannot trade their targets, so there is only the one witness.
        return space.held.beats_guessing(prediction)
    chance = ndtr(-space.held.signal(prediction) / SPREAD)
    if chance > JOINT_CHANCE:
        chance *= chances_of_links(study.bases, space.targets, report).prod()
    return bool(chance <= JOINT_CHANCE)


def chances_of_links(bases: Bases, targets: np.ndarray, report: Reporter) -> np.ndarray:
    """How often shuffled targets match the best column's link, and the sum of all the trends."""
    curves, rng = ranked(targets), np.random.default_rng(0)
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
    shuffled = [
        strengths(rng.permuted(np.tile(rows, (min(size, SHUFFLES - done), 1)), axis=1))
        for done in range(0, SHUFFLES, size)
    ]
    # A tie counts as a match, whichever way float32 has rounded it.
    return np.mean(np.vstack(shuffled) >= (1 - 1e-4) * strengths(rows[None]), axis=0)
