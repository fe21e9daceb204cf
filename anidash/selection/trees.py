"""A tree ensemble on the networks' own resamples: a yardstick for their error, and a sieve for
tables too wide for them."""

from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

from anidash.core.progress import SILENT, Reporter
from anidash.selection.workspace import Workspace

TREES = 40
"""In each forest."""
TREE_ROWS = 10_000
"""The most rows that one replicate's trees see."""
MESSAGE = "Growing trees to compare with"
SMALL_JOB = 300_000
"""Cells under which a second process costs more than it saves."""


@dataclass(frozen=True)
class Forests:
    prediction: np.ndarray
    """(scored row, output), from the replicates that left the row out."""
    importance: np.ndarray
    """(replicate, column). Whole numbers count the sieves passed, and the rest is a share."""

    @property
    def shares(self) -> np.ndarray:
        """(replicate, column): impurity importance in the last forest, 0 outside it."""
        return np.maximum(self.importance - np.floor(self.importance.max()), 0)


def grow_forests(
    space: Workspace,
    width: int,
    rng: np.random.Generator,
    report: Reporter,
) -> Forests:
    """Extremely randomised trees for each replicate, on its own rows only.

    With more than ``width`` columns, each replicate grows forests on ever fewer of them, because
    trees see an interaction only once most of the useless columns are gone.
    """
    trainer, source = space.trainer, space.source
    sample = trainer.sample
    in_fold = sample.counts.reshape(len(sample.counts), -1, space.team).any(axis=2)
    left_out = trainer.left_out[:: space.team]
    scored, count = sample.inputs[trainer.scored], in_fold.shape[1]

    def job(replicate: int, stream: np.random.Generator) -> tuple:
        weights = sample.weights * in_fold[:, replicate]
        rows = np.flatnonzero(weights)
        if len(rows) > TREE_ROWS:
            rows = stream.choice(rows, TREE_ROWS, replace=False)
        return (
            sample.inputs[rows],
            sample.targets[rows],
            weights[rows],
            scored[left_out[replicate]],
            source,
            width,
            stream,
        )

    jobs = (job(*pair) for pair in enumerate(rng.spawn(count)))
    if sample.inputs.size < SMALL_JOB or effective_n_jobs(trainer.n_jobs) == 1:
        results = (
            _sieve(*arguments, report.part(index / count, (index + 1) / count))
            for index, arguments in enumerate(jobs)
        )
    else:
        parallel = Parallel(trainer.n_jobs, return_as="generator", max_nbytes=None)
        results = parallel(delayed(_sieve)(*arguments) for arguments in jobs)
    prediction, importances = np.empty_like(trainer.targets), []
    for fold, (predicted, importance) in enumerate(results):
        prediction[left_out[fold]] = predicted
        importances.append(importance)
        report((fold + 1) / count, MESSAGE)
    return Forests(prediction, np.array(importances))


def _sieve(
    inputs: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    scored: np.ndarray,
    source: np.ndarray,
    width: int,
    rng: np.random.Generator,
    report: Reporter = SILENT,
) -> tuple[np.ndarray, np.ndarray]:
    n_columns = int(source[-1]) + 1
    columns, importance = np.arange(n_columns), np.zeros(n_columns)
    # Squared error on one-hot targets is Gini impurity, so one kind of tree serves both tasks.
    targets, state = targets.astype(float), np.random.RandomState(rng.integers(2**32))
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
            rows = np.ascontiguousarray(scored[:, used])
            prediction = np.mean([tree.predict(rows, check_input=False) for tree in trees], axis=0)
            return prediction.reshape(len(rows), -1).astype(np.float32), importance
        best = np.argsort(-importance, kind="stable")[: max(width, len(columns) // 3)]
        columns = np.sort(best)
