"""The encoded table that the learners read, with its folds.

The unit of choice is a *feature*: a column, or a bundle of columns that are measured together. It
is encoded as one or more *inputs*.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from anidash.data.limits import MIN_UNITS
from anidash.data.target import Target
from anidash.errors import InputError
from anidash.stats.folds import N_FOLDS, Folds, Plan, make_folds
from anidash.stats.scores import HeldOut
from anidash.stats.terms import CosineCurves
from anidash.targets.kind import Kind, Observed
from anidash.targets.problem import Problem, stratified_sample
from anidash.targets.tasks import kind_of

LONG_TABLE_ROWS = 8000
"""With more rows three folds do, in half the time: a few rows less hardly weaken a model."""
SHORT_TABLE_ROWS = 600
"""With fewer rows the cross-validation is repeated, because one split's luck moves the answer."""
MAX_ROWS = 20_000
MAX_CELLS = 10_000_000
"""A larger table is sampled. In such a sample a loss is already known to within a percent."""


@dataclass(frozen=True)
class Dataset:
    inputs: np.ndarray
    """(row, input), float32. The inputs of a feature are neighbours."""
    test_inputs: np.ndarray
    """(row, input): the same for a fold that holds the row out, and so must not count its level."""
    source: np.ndarray
    """(input,): its feature, ascending from 0."""
    column: np.ndarray
    """(input,): where its column is in X."""
    is_level: np.ndarray
    """(input,): whether it marks a level of a category."""
    distinct: np.ndarray
    """(input,): how many values its column takes."""
    targets: np.ndarray
    weights: np.ndarray
    sampling_weights: np.ndarray
    """(row,): the part of ``weights`` that undoes the sampling of a long table."""
    rows: np.ndarray
    """(row,): where it is in the problem."""
    units: np.ndarray
    """(row,): a code shared by rows that may be correlated."""
    frame: pd.DataFrame
    """These rows of X, as they were given."""
    truth: np.ndarray
    """These rows of y, as they were given: labels, numbers in their own units, or (event, time)."""
    target: Target
    folds: Folds
    held: HeldOut

    def __len__(self) -> int:
        return int(self.source[-1]) + 1

    @property
    def classes(self) -> bool:
        return self.target.classes is not None

    @cached_property
    def kind(self) -> Kind:
        return kind_of(self.target)

    @cached_property
    def observed(self) -> Observed:
        """The targets of the held-out rows."""
        held = self.held
        drift = held.constant if held.time_ordered else 0.0
        return Observed(held.targets, self.truth[held.rows], held.weights, drift)

    @cached_property
    def measured(self) -> np.ndarray:
        """(held-out row, output): whether the target has a value. With no target, gaps have
        none."""
        measured = self.target.measured
        return (
            np.ones(self.held.targets.shape, bool) if measured is None else measured[self.held.rows]
        )

    @cached_property
    def is_clustered(self) -> bool:
        """Whether any rows are held out together."""
        return len(np.unique(self.units)) < len(self.units)

    @property
    def n_events(self) -> int:
        """The rows outside the commonest class. Without classes, all rows."""
        return len(self.targets) - (int(self.targets.sum(axis=0).max()) if self.classes else 0)

    @cached_property
    def training(self) -> np.ndarray:
        """(fit, row): each fold's training rows, and last all rows, for the final model."""
        return np.vstack([self.folds.training, np.ones(len(self.inputs), bool)])

    @cached_property
    def held_rows(self) -> list[np.ndarray]:
        """For each fit, the rows that it is tested on; the last has none."""
        return [*map(np.flatnonzero, self.folds.held_out), np.empty(0, int)]

    @cached_property
    def tuning_folds(self) -> np.ndarray:
        """(fit, fold): whose out-of-fold losses may tune a fit.

        They are the other folds of its repeat, or in time order the earlier ones.
        """
        repeat = self.folds.repeat
        others = (repeat[:, None] == repeat) & ~np.eye(len(repeat), dtype=bool)
        if self.held.time_ordered:
            others = np.tril(others)
        return np.vstack([others, np.ones(len(repeat))])

    def tuning_totals(self, losses: np.ndarray) -> np.ndarray:
        """From (held-out row, ...) ``losses``, the (fit, ...) totals that may tune each fit."""
        return np.tensordot(self.tuning_folds[:, self.held.fold] * self.held.weights, losses, 1)

    def everywhere(self, features: np.ndarray) -> np.ndarray:
        """One mask of features for every fold."""
        return np.tile(features, (len(self.folds), 1))

    def held_inputs(self, fold: int, features: np.ndarray) -> np.ndarray:
        """These features' inputs in the rows that a fold holds out."""
        return self.test_inputs[self.held_rows[fold]].compress(features[self.source], axis=1)

    @cached_property
    def is_number(self) -> np.ndarray:
        """(input,): whether it is the value of a column that has more than two."""
        return (np.diff(self.column, prepend=-1) != 0) & ~self.is_level & (self.distinct > 2)

    def cosines(self, rows: np.ndarray, features: np.ndarray, max_cosines: int) -> CosineCurves:
        """The projection's curves for a mask of features, on the rows at these positions."""
        used, n_distinct = features[self.source], self.distinct * self.is_number
        inputs = self.inputs[rows].compress(used, axis=1)
        return CosineCurves.of(inputs, self.source[used], n_distinct[used], max_cosines)

    def mask(self, features: np.ndarray | int) -> np.ndarray:
        """From a list of features."""
        return np.isin(np.arange(len(self)), features)

    def positions(self, features: np.ndarray) -> np.ndarray:
        """Where the columns of a mask of features are in X, in the order of the inputs."""
        return pd.unique(self.column[features[self.source]])

    def measured_outputs(self, features: np.ndarray) -> np.ndarray:
        """When the columns are the targets: a mask of the outputs that these features are."""
        positions = np.array([part.position for part in self.target.parts])
        return np.isin(positions, self.positions(features))[self.target.owner]

    def by_rows(self, rng: np.random.Generator) -> "Dataset":
        """With folds that treat the rows as independent."""
        rows = np.arange(len(self.inputs))
        folds = make_folds(rows, self.target.labels, N_FOLDS, rng)
        return replace(
            self, units=rows, folds=folds, held=HeldOut.of(folds, self.targets, self.weights, rows)
        )

    def narrowed(self, features: np.ndarray) -> "Dataset":
        """Only the features in this mask."""
        used = features[self.source]
        return replace(
            self,
            inputs=self.inputs.compress(used, axis=1),
            test_inputs=self.test_inputs.compress(used, axis=1),
            source=(np.cumsum(features) - 1)[self.source[used]],
            column=self.column[used],
            is_level=self.is_level[used],
            distinct=self.distinct[used],
        )


def widened(values: np.ndarray, used: np.ndarray) -> np.ndarray:
    """From a last axis over the features in the mask ``used`` to one over all, with 0 elsewhere."""
    result = np.zeros((*values.shape[:-1], len(used)))
    result[..., used] = values
    return result


def make_dataset(
    problem: Problem,
    features: Sequence[Sequence[int]],
    plan: Plan,
    rng: np.random.Generator,
) -> Dataset:
    """``features`` lists the positions in X of each feature's encoded columns."""
    width = problem.inputs.shape[1] + problem.target.values.shape[1]
    limit = min(MAX_ROWS, max(MAX_CELLS // width, 2000))
    # A rare class is what the columns are wanted for, so it keeps up to a tenth of the sample.
    sample, rows = stratified_sample(problem, limit, rng, limit // 10)
    time_ordered = plan.time_ordered
    units = np.unique(plan.units[rows], return_inverse=True)[1]
    if (n_units := units.max() + 1) < MIN_UNITS:
        raise InputError(
            f"There are only {n_units} groups, too few to validate a selection on; "
            f"give at least {MIN_UNITS}, and preferably 20."
        )
    repeats = 2 if n_units < SHORT_TABLE_ROWS and len(rows) < 5 * SHORT_TABLE_ROWS else 1
    n_folds = N_FOLDS if len(rows) <= LONG_TABLE_ROWS else 3
    strata = _stratified_orders(problem, sample.inputs, sample.targets, n_folds, repeats)
    if plan.folds is None:
        folds = make_folds(units, strata, n_folds, rng, time_ordered=time_ordered, repeats=repeats)
    else:
        folds = plan.folds.on_rows(rows)

    first = np.searchsorted(problem.encoder.source, np.arange(len(problem.names) + 1))
    feature_inputs = [
        np.concatenate([np.arange(first[j], first[j + 1]) for j in feature]) for feature in features
    ]
    taken = np.concatenate(feature_inputs)
    column = problem.encoder.source[taken]
    inputs = sample.inputs.take(taken, axis=1)
    as_new = problem.encoder.as_new_rows(problem.frame, rows, sample.inputs)
    return Dataset(
        inputs=inputs,
        test_inputs=inputs if as_new is sample.inputs else as_new.take(taken, axis=1),
        source=np.repeat(np.arange(len(feature_inputs)), list(map(len, feature_inputs))),
        column=column,
        is_level=np.equal(problem.encoder.kinds, "category")[column],
        distinct=problem.encoder.distinct[column],
        targets=sample.targets,
        weights=sample.weights,
        sampling_weights=sample.weights / problem.weights[rows],
        rows=rows,
        units=units,
        frame=problem.frame if len(rows) == len(problem.frame) else problem.frame.iloc[rows],
        truth=problem.kind.as_given(problem.y.iloc[rows], problem.target.values[rows]),
        target=problem.target.take(rows),
        folds=folds,
        held=HeldOut.of(folds, sample.targets, sample.weights, units, time_ordered),
    )


def _stratified_orders(
    problem: Problem, inputs: np.ndarray, targets: np.ndarray, n_folds: int, repeats: int
) -> np.ndarray:
    """For each repeat, the order in which the rows go round the folds.

    They are stratified by class, or by size of target, and then sorted along one direction of the
    inputs. Each fold gets its share of the largest targets, which would otherwise rule its loss,
    and the same rows get the same folds under any seed.
    """
    by_size = (rankdata(targets[:, 0], "min") - 1) // n_folds
    strata = by_size if problem.target.classes is None else targets.argmax(axis=1)
    place = np.zeros(len(problem.names), int)
    place[order_by_content(problem)] = np.arange(len(np.unique(problem.encoder.source)))
    order = np.argsort(place[problem.encoder.source], kind="stable")
    directions = np.random.default_rng(0).standard_normal((repeats, len(order), 1), np.float32)
    along = inputs.take(order, axis=1) @ directions
    rounds, seats = np.divmod(
        [np.lexsort((positions[:, 0], strata)).argsort() for positions in along], n_folds
    )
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
