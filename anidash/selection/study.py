"""A table made ready for judging sets of its columns, and the way from items back to columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from anidash.checks.inspection import independent_units
from anidash.data.problem import Problem
from anidash.parallel.progress import Reporter
from anidash.selection.constraints import Constraints
from anidash.selection.judging import Judge
from anidash.selection.learners import trees
from anidash.selection.learners.ani import ANI
from anidash.selection.learners.linear import Linear
from anidash.selection.learners.own import Own
from anidash.selection.learners.protocol import Learner
from anidash.selection.scoring import Scorecard
from anidash.selection.settings import Settings
from anidash.selection.workspace import Workspace, make_workspace, order_by_content
from anidash.validation.association import Bases, bases


@dataclass(frozen=True)
class Study:
    problem: Problem
    constraints: Constraints
    settings: Settings
    judge: Judge
    bases: Bases
    independent: bool
    """Whether every row is a unit of its own."""

    @property
    def space(self) -> Workspace:
        return self.judge.space

    @cached_property
    def item_of(self) -> np.ndarray:
        """(column of X,): its item, or −1 if it is not on offer."""
        result = np.full(len(self.problem.names), -1)
        result[self.space.column] = self.space.source
        return result

    @cached_property
    def prices(self) -> np.ndarray:
        """(item,), raised a little so that what is free is not worth keeping for nothing."""
        prices = self.gather(self.constraints.prices[self.constraints.measurement])
        return prices + (0.1 * prices.mean() or 1)

    @cached_property
    def forced(self) -> np.ndarray:
        """(item,): whether it is kept whatever happens."""
        return self.gather(self.constraints.forced_in)

    def allows(self, items: np.ndarray) -> bool:
        return self.constraints.allow(self.columns(items))

    def spread(self, values: np.ndarray, absent: float = 0) -> np.ndarray:
        """From a value for each item to one for each column of X."""
        return np.append(values, np.array(absent, values.dtype))[self.item_of]

    def gather(self, values: np.ndarray) -> np.ndarray:
        """From a value for each column of X to that of each item's first column."""
        return values[self.space.column[np.flatnonzero(np.diff(self.space.source, prepend=-1))]]

    def columns(self, items: np.ndarray) -> np.ndarray:
        """The mask of the columns of X that are kept along with these items."""
        return self.spread(items) | self.constraints.forced_in


def make_study(
    problem: Problem, constraints: Constraints, settings: Settings, report: Reporter
) -> Study:
    """The same rows, settings and seed give the same folds, whatever the constraints."""
    order = order_by_content(problem)
    items = constraints.items(order[~constraints.forced_out[order]])
    units = independent_units(problem, settings.time_ordered, settings.join_copies)
    rng = np.random.default_rng(settings.seed)
    space = make_workspace(problem, items, units, settings.time_ordered, rng)
    card = Scorecard(space, settings.scorer)
    # A scorer that does not suit the target is refused here, before any training.
    card(space.held.constant)
    seed = int(rng.integers(2**30))
    judge = Judge(space, card, _learners(settings, space, seed), seed, settings.n_jobs)
    curves = bases(space.inputs, space.source, report)
    return Study(problem, constraints, settings, judge, curves, units.max() + 1 == len(units))


def _learners(settings: Settings, space: Workspace, seed: int) -> Mapping[str, Learner]:
    if settings.estimator is not None:
        return {"own": Own.suited(settings.estimator, space, seed)}
    # The slowest comes first, so that the others share the second thread.
    known: dict[str, Learner] = {
        "trees": trees.Trees(),
        "ani": ANI(settings.hidden, settings.n_networks),
        "linear": Linear(),
    }
    return {name: learner for name, learner in known.items() if name in settings.learners}
