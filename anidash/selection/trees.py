"""A tree ensemble on the networks' own folds: a yardstick for their error, and a sieve for
tables too wide for them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

from anidash.core.progress import Reporter
from anidash.core.training import Sample
from anidash.core.workers import run_tasks
from anidash.selection.workspace import Workspace

TREES = 40
"""In each forest."""
TREE_ROWS = 10_000
"""The most rows that one forest's trees see."""
MESSAGE = "Growing trees to compare with"
SMALL_JOB = 300_000
"""Cells under which a second process costs more than it saves."""


@dataclass(frozen=True)
class Forests:
    prediction: np.ndarray
    """(scored row, output), from the fold that held the row out."""
    importance: np.ndarray
    """(fold, column). Whole numbers count the sieves passed, and the rest is a share."""

    @property
    def shares(self) -> np.ndarray:
        """(fold, column): impurity importance in the last forest, 0 outside it."""
        return np.maximum(self.importance - np.floor(self.importance.max()), 0)


def grow_forests(
    space: Workspace,
    width: int,
    rng: np.random.Generator,
    report: Reporter,
) -> Forests:
    """Extremely randomised trees for each fold, on its training rows only.

    With more than ``width`` columns, each fold grows forests on ever fewer of them, because
    trees see an interaction only once most of the useless columns are gone.
    """
    trainer, source = space.trainer, space.source
    sample = trainer.sample
    in_fold = sample.counts.reshape(len(sample.counts), -1, space.team).sum(axis=2) > 0
    left_out = trainer.left_out[:: space.team]

    def task(fold: int, stream: np.random.Generator) -> Callable:
        rows = np.flatnonzero(in_fold[:, fold] & (sample.weights > 0))
        if len(rows) > TREE_ROWS:
            rows = stream.choice(rows, TREE_ROWS, replace=False)
        judges = trainer.scored[left_out[fold]]
        return partial(_sieve, sample, rows, judges, source, width, stream)

    tasks = [task(fold, stream) for fold, stream in enumerate(rng.spawn(len(left_out)))]
    results = run_tasks(tasks, trainer.n_jobs, report, MESSAGE, sample.inputs.size >= SMALL_JOB)
    prediction, importances = np.empty_like(trainer.targets), []
    for fold, (predicted, importance) in enumerate(results):
        prediction[left_out[fold]] = predicted
        importances.append(importance)
    return Forests(prediction, np.array(importances))


def _sieve(
    sample: Sample,
    rows: np.ndarray,
    judges: np.ndarray,
    source: np.ndarray,
    width: int,
    rng: np.random.Generator,
    report: Reporter,
) -> tuple[np.ndarray, np.ndarray]:
    n_columns = int(source[-1]) + 1
    columns, importance = np.arange(n_columns), np.zeros(n_columns)
    # Squared error on one-hot targets is Gini impurity, so one kind of tree serves both tasks.
    targets, weights = sample.targets[rows].astype(float), sample.weights[rows]
    inputs, state = sample.inputs[rows], np.random.RandomState(rng.integers(2**32))
    while True:
        used = np.isin(source, columns)
        table = np.asfortranarray(inputs[:, used])
        tries = int(np.ceil(min(table.shape[1] / 3, 4 * np.sqrt(table.shape[1]))))
        trees = []
        with config_context(skip_parameter_validation=True):
            for _ in range(TREES):
                report(0, MESSAGE)
                tree = ExtraTreeRegressor(
                    max_features=tries, min_samples_leaf=2, random_state=state
                )
                trees.append(tree.fit(table, targets, weights, check_input=False))
        by_input = np.mean([tree.feature_importances_ for tree in trees], axis=0)
        # Shares stay below 1, so adding 1 puts every survivor above all that were sieved out.
        floor = np.floor(importance.max()) + 1
        importance[columns] = floor + 0.99 * np.bincount(source[used], by_input)[columns]
        if len(columns) <= width:
            asked = np.ascontiguousarray(sample.inputs[judges][:, used])
            total = sum(tree.predict(asked, check_input=False) for tree in trees)
            return np.reshape(total / TREES, (len(judges), targets.shape[1])), importance
        best = np.argsort(-importance, kind="stable")[: max(width, len(columns) // 3)]
        columns = np.sort(best)
