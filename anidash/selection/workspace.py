"""The encoded columns that a selection may choose from, with the folds that it is judged on.

The unit of choice is an *item*: a column, or a bundle of columns that are measured together.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from anidash.data.limits import FEWEST_UNITS
from anidash.data.problem import Problem
from anidash.data.target import Target
from anidash.errors import InputError
from anidash.validation.folds import Folds, make_folds, sample_rows
from anidash.validation.scores import HeldOut

FOLDS = 5
LONG_TABLE = 8000
"""With more rows three folds do, in half the time: a few rows less hardly weaken a model."""
JUDGED_ROWS = 600
"""A shorter table is dealt into folds twice, because one deal's luck would move the answer."""
MOST_ROWS = 20_000
MOST_CELLS = 10_000_000
"""A larger table is judged on a sample, in which a loss is already known to within a percent."""


@dataclass(frozen=True)
class Workspace:
    inputs: np.ndarray
    """(row, input), float32. The inputs of an item are neighbours."""
    source: np.ndarray
    """(input,): its item, ascending from 0."""
    column: np.ndarray
    """(input,): where its column is in X."""
    is_level: np.ndarray
    """(input,): whether it marks a level of a category."""
    distinct: np.ndarray
    """(input,): how many values its column takes."""
    targets: np.ndarray
    weights: np.ndarray
    frame: pd.DataFrame
    """These rows of X, as they were given."""
    target: Target
    folds: Folds
    held: HeldOut

    def __len__(self) -> int:
        return int(self.source[-1]) + 1

    @property
    def classes(self) -> bool:
        return self.target.classes is not None

    @cached_property
    def training(self) -> np.ndarray:
        """(fit, row): each fold's training rows, and last all rows, for the final answer."""
        return np.vstack([self.folds.training, np.ones(len(self.inputs), bool)])

    @cached_property
    def held_rows(self) -> list[np.ndarray]:
        """For each fit, the rows that it is tested on; the last has none."""
        return [*map(np.flatnonzero, self.folds.held_out), np.empty(0, int)]

    @cached_property
    def advisers(self) -> np.ndarray:
        """(fit, fold): whose held-out losses may tune a fit. They share no held-out row with it."""
        deal = self.folds.deal
        others = (deal[:, None] == deal) & ~np.eye(len(deal), dtype=bool)
        return np.vstack([others, np.ones(len(deal))])

    @cached_property
    def truth(self) -> np.ndarray:
        """The targets as they were given: labels, or values in their own units."""
        return self.target.decode(self.targets.astype(float))

    def advice(self, losses: np.ndarray) -> np.ndarray:
        """From (held-out row, ...) ``losses``, the (fit, ...) totals that may tune each fit."""
        mine = self.advisers[:, self.held.fold] * self.held.weights
        return np.tensordot(mine, losses, 1)

    def everywhere(self, items: np.ndarray, final: bool = False) -> np.ndarray:
        """One mask of items for every fold and, if ``final``, for the fit on all rows."""
        return np.tile(items, (len(self.folds) + final, 1))

    def positions(self, items: np.ndarray) -> np.ndarray:
        """Where the columns of a mask of items are in X, in the order of the inputs."""
        return pd.unique(self.column[items[self.source]])

    def narrowed(self, items: np.ndarray) -> "Workspace":
        """Only the items in this mask."""
        own = items[self.source]
        return replace(
            self,
            inputs=self.inputs.compress(own, axis=1),
            source=(np.cumsum(items) - 1)[self.source[own]],
            column=self.column[own],
            is_level=self.is_level[own],
            distinct=self.distinct[own],
        )


def widened(values: np.ndarray, used: np.ndarray) -> np.ndarray:
    """From a last axis over the items in the mask ``used`` to one over all, with 0 elsewhere."""
    result = np.zeros((*values.shape[:-1], len(used)))
    result[..., used] = values
    return result


def make_workspace(
    problem: Problem,
    items: Sequence[Sequence[int]],
    units: np.ndarray,
    time_ordered: bool,
    rng: np.random.Generator,
) -> Workspace:
    """``items`` lists the positions in X of each item's encoded columns."""
    width = problem.inputs.shape[1] + problem.target.values.shape[1]
    limit = min(MOST_ROWS, max(MOST_CELLS // width, 2000))
    # A rare class is what the columns are wanted for, so it keeps up to a tenth of the sample.
    sample, rows = sample_rows(problem, limit, rng, limit // 10)
    units = units[rows]
    if (count := len(np.unique(units))) < FEWEST_UNITS:
        raise InputError(
            f"There are only {count} groups, too few to judge a selection on; "
            f"give at least {FEWEST_UNITS}, and better 20."
        )
    deals = 2 if count < JUDGED_ROWS and len(rows) < 5 * JUDGED_ROWS else 1
    n_folds = FOLDS if len(rows) <= LONG_TABLE else 3
    turns = _dealing_orders(problem, sample.inputs, sample.targets, n_folds, deals)
    folds = make_folds(units, turns, n_folds, rng, time_ordered=time_ordered, deals=deals)

    first = np.searchsorted(problem.encoder.source, np.arange(len(problem.names) + 1))
    own = [np.concatenate([np.arange(first[j], first[j + 1]) for j in item]) for item in items]
    taken = np.concatenate(own)
    column = problem.encoder.source[taken]
    return Workspace(
        sample.inputs.take(taken, axis=1),
        np.repeat(np.arange(len(own)), list(map(len, own))),
        column,
        np.equal(problem.encoder.kinds, "category")[column],
        problem.encoder.distinct[column],
        sample.targets,
        sample.weights,
        problem.frame if len(rows) == len(problem.frame) else problem.frame.iloc[rows],
        problem.target,
        folds,
        HeldOut.of(folds, sample.targets, sample.weights, units, time_ordered),
    )


def _dealing_orders(
    problem: Problem, inputs: np.ndarray, targets: np.ndarray, n_folds: int, deals: int
) -> np.ndarray:
    """For each deal, every row's turn when the rows are dealt round the folds.

    They go by class, or by size of target, and within that along one direction of the inputs. Each
    fold then gets its share of the largest targets, which would otherwise rule its loss, and the
    answer does not hang on a shuffle: the same rows get the same folds under any seed.
    """
    by_size = (rankdata(targets[:, 0], "min") - 1) // n_folds
    strata = by_size if problem.target.classes is None else targets.argmax(axis=1)
    place = np.zeros(len(problem.names), int)
    place[order_by_content(problem)] = np.arange(len(np.unique(problem.encoder.source)))
    order = np.argsort(place[problem.encoder.source], kind="stable")
    directions = np.random.default_rng(0).standard_normal((deals, len(order), 1), np.float32)
    along = inputs.take(order, axis=1) @ directions
    rounds, seats = np.divmod([np.lexsort((own[:, 0], strata)).argsort() for own in along], n_folds)
    # Each round starts at the next fold, or one fold would get every round's lowest row.
    return rounds * n_folds + (seats + rounds) % n_folds


def order_by_content(problem: Problem) -> np.ndarray:
    """Positions of the encoded columns, in an order that ignores the order they came in."""
    inputs, source = problem.inputs[:2000], problem.encoder.source
    probe = np.random.default_rng(0).standard_normal((len(inputs), 1))
    # Not a matrix product, whose rounding depends on a column's place.
    marks = np.bincount(source, (inputs * probe).sum(axis=0))
    used = np.unique(source)
    return used[np.lexsort((np.array([str(problem.names[j]) for j in used]), marks[used].round(3)))]
