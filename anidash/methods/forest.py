"""A random forest's impurity importance, from scikit-learn.

It is quick and finds most signals, but favours columns with many distinct values and gives noise a
score above 0. One forest is grown for each of five folds, which gives a spread and an error.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from anidash.core.ordinary import Rows
from anidash.methods.job import Average, Evidence, Job
from anidash.methods.options import check_count
from anidash.parallel.progress import Reporter
from anidash.parallel.workers import run_tasks

CELLS_A_TREE = 60_000
"""Rows drawn × inputs tried at a split. It bounds the time between two chances to stop."""
LARGE_CELLS = 50_000


@dataclass(frozen=True)
class Forest:
    """A fitted forest that predicts (row, output), even for classes that it never saw."""

    estimator: Any
    n_outputs: int

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        trees = self.estimator.estimators_
        return np.divide(sum(self.by_tree(tree, inputs) for tree in trees), len(trees))

    def by_tree(self, tree: Any, inputs: np.ndarray) -> Any:
        if isinstance(self.estimator, RandomForestRegressor):
            return tree.predict(inputs, check_input=False).reshape(len(inputs), self.n_outputs)
        chances = np.zeros((len(inputs), self.n_outputs))
        chances[:, self.estimator.classes_] = tree.predict_proba(inputs, check_input=False)
        return chances


def score(job: Job, *, n_trees: int = 60) -> Evidence:
    folds, forests = grow_forests(job, n_trees, job.report)
    importances = [forest.estimator.feature_importances_ for forest in forests]
    return evidence(job, folds, forests, job.totals(np.array(importances)))


def grow_forests(job: Job, n_trees: int, report: Reporter) -> tuple[list[np.ndarray], list[Forest]]:
    """Masks of held-out rows, and for each a forest grown on its training rows."""
    check_count("n_trees", n_trees, 1, 10_000)
    folds = job.make_folds()
    tasks = [
        partial(_grow, job.rows, training, job.labels is not None, n_trees, seed)
        for training, seed in zip(folds.training, job.seeds(len(folds)), strict=True)
    ]
    large = job.rows.inputs.size > LARGE_CELLS
    return list(folds.held_out), run_tasks(tasks, job.n_jobs, report, "Growing trees", large)


def evidence(
    job: Job, folds: list[np.ndarray], forests: list[Forest], replicates: np.ndarray
) -> Evidence:
    held_out = []
    for fold, forest in zip(folds, forests, strict=True):
        job.report(1, "Predicting held-out rows")
        held_out.append((fold, forest(job.rows.inputs[fold])))
    model = job.model(Average(tuple(forests)))
    return Evidence(replicates.mean(axis=0), replicates, held_out, model=model)


def _grow(
    rows: Rows, training: np.ndarray, classes: bool, n_trees: int, seed: int, report: Reporter
) -> Forest:
    rows = rows.take(training)
    n, m = rows.inputs.shape
    tried = max(int(np.sqrt(m)), 1 if classes else min(m // 3, 100))
    drawn = min(n, max(CELLS_A_TREE // tried, 1000), 20_000)
    forest = (RandomForestClassifier if classes else RandomForestRegressor)(
        max_features=tried,
        max_samples=drawn,
        # Bounds the size of a tree, and so the memory of the forests.
        min_samples_leaf=1 + drawn // 3000,
        warm_start=True,
        n_jobs=1,
        random_state=seed,
    )
    targets = rows.targets.argmax(axis=1) if classes else rows.targets
    if targets.shape == (n, 1):
        targets = targets[:, 0]
    step = int(np.clip(CELLS_A_TREE // (drawn * tried), 1, 30))
    for grown in range(0, n_trees, step):
        report(grown / n_trees, "Growing trees")
        forest.set_params(n_estimators=min(grown + step, n_trees))
        forest.fit(rows.inputs, targets, sample_weight=rows.weights)
    return Forest(forest, rows.targets.shape[1])
