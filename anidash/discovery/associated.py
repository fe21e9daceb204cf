"""Whether each column is related to the target on its own: a permutation test on ranks.

The statistic is the most striking of three: a trend in the target's mean or classes, any shape in
them, and any shape in its spread. Covariates are regressed out of both sides first.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from anidash.discovery.study import DiscoveryStudy
from anidash.discovery.views import View
from anidash.parallel.progress import Reporter
from anidash.parallel.workers import run_tasks
from anidash.stats.basis import Curves, unit, without
from anidash.stats.permutation import MESSAGE, Chance, draws_for, either

COLUMNS_AT_ONCE = 2_500
"""The columns of a task share their draws, which cost more than the products do."""


def associated_p_values(
    study: DiscoveryStudy,
    curves: Curves,
    views: Sequence[View],
    seed: int,
    n_jobs: int | None,
    report: Reporter,
) -> np.ndarray:
    tasks = []
    for view in views:
        outcomes = view.of(unit(study.outcomes))
        spread = not study.classes and not study.survival
        chance, basis = view.chance(outcomes, outcomes[:, :0], spread, flips=study.survival)
        draws = draws_for(curves.n_columns * len(views), chance.targets.size)
        for start in range(0, curves.n_columns, COLUMNS_AT_ONCE):
            part = curves.part(start, start + COLUMNS_AT_ONCE)
            tasks.append(partial(_test, part, view, chance, basis, draws, seed))
    found = run_tasks(tasks, n_jobs, report, MESSAGE, large=curves.n_columns > COLUMNS_AT_ONCE)
    return either(np.concatenate(found).reshape(len(views), -1))


def _test(
    curves: Curves,
    view: View,
    chance: Chance,
    basis: np.ndarray,
    draws: int,
    seed: int,
    report: Reporter,
) -> np.ndarray:
    def residual(column: int) -> tuple[np.ndarray, np.ndarray]:
        if column % 100 == 0:
            report(0, MESSAGE)
        block, straight = curves.block(column)
        return without(view.of(block), basis), straight

    return chance.p_values(Curves.of(map(residual, range(curves.n_columns))), draws, seed, report)
