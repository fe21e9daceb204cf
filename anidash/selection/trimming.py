"""The one exception to the benefit of the doubt: items that show no relation to anything.

On a flat curve the chosen size is generous, and useless columns fill its spare places. So an item
that goes neither with the target, nor with what the others leave of it, nor with an item that does,
must show that it helps. So must an exact copy of a better item.
"""

import numpy as np

from anidash.parallel.progress import Reporter
from anidash.selection.choose import first_not_worse
from anidash.selection.judging import Judge, changed
from anidash.validation.association import Bases, discoveries

COPY = 0.99999
"""An item of which another holds this share differs from it by rounding."""


def trim(
    judge: Judge,
    bases: Bases,
    order: np.ndarray,
    early: int,
    related: np.ndarray,
    forced: np.ndarray,
    allowed: float,
    report: Reporter,
) -> np.ndarray:
    """The items to keep of those in ``order``, best first. ``related`` go with the target.

    The curve had stopped falling after the ``early`` ones, so no doubtful item beyond has helped.
    """
    chosen = changed(np.zeros(len(forced), bool), into=order.tolist())
    copies = np.zeros(len(forced), bool)
    copies[order] = np.tril(bases.shares(order, order), -1).max(axis=1) >= COPY
    trusted = chosen & (((related | bases.going_with(related & chosen)) & ~copies) | forced)
    if (chosen & ~trusted).any():
        left = bases.links(*judge.residuals(trusted, report.part(0, 0.2)))
        trusted |= chosen & discoveries(left) & ~copies
    if not (doubtful := [item for item in order[:early].tolist() if not trusted[item]]):
        return trusted
    counts = np.unique(np.geomspace(1, len(doubtful), 5).round().astype(int)).tolist()
    sets = [changed(trusted, into=doubtful[:count]) for count in [0] * bool(trusted.any()) + counts]
    losses = np.array([trial.losses for trial in judge.trials(sets, report.part(0.2, 1))])
    return sets[first_not_worse(losses, judge.card.shares, allowed)]
