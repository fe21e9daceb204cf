"""Permutation importance: how much a forest's held-out loss rises when one column is shuffled.

The loss is squared error, of the class probabilities or of the standardised targets. Columns that
repeat each other cover for each other, so each can score low. A useless column can score below 0.

It is scikit-learn's ``permutation_importance`` on scikit-learn's forest, except that all the
encoded columns of a category move together, and only the trees that use them are asked again.
"""

import numpy as np

from anidash.core.ordinary import Rows
from anidash.methods.forest import Forest, evidence, grow_forests
from anidash.methods.job import Evidence, Job
from anidash.methods.options import check_count
from anidash.parallel.progress import Reporter

MAX_ROWS = 2000
"""Held-out rows used of each fold."""


def score(job: Job, *, n_trees: int = 60, n_repeats: int = 5) -> Evidence:
    check_count("n_repeats", n_repeats, 1, 100)
    folds, forests = grow_forests(job, n_trees, job.report.part(0, 0.6))
    replicates = []
    for i, (fold, forest) in enumerate(zip(folds, forests, strict=True)):
        rows = job.rows.take(job.rng.permutation(np.flatnonzero(fold))[:MAX_ROWS])
        report = job.report.part(0.6, 1).part(i / len(folds), (i + 1) / len(folds))
        replicates.append(_rises(job, forest, rows, n_repeats, report))
    return evidence(job, folds, forests, np.array(replicates))


def _rises(job: Job, forest: Forest, rows: Rows, n_repeats: int, report: Reporter) -> np.ndarray:
    trees, rises = forest.estimator.estimators_, np.zeros(len(job.problem.names))
    uses = np.zeros((len(rises), len(trees)), bool)
    for t, tree in enumerate(trees):
        uses[job.source[tree.tree_.feature[tree.tree_.feature >= 0]], t] = True
    before = np.array([forest.by_tree(tree, rows.inputs) for tree in trees], np.float32)
    residual = before.mean(axis=0, dtype=float) - rows.targets
    inputs = np.tile(rows.inputs, (n_repeats, 1))
    for column in np.flatnonzero(uses.any(axis=1)):
        block = slice(*np.searchsorted(job.source, [column, column + 1]))
        shuffles = np.concatenate([job.rng.permutation(len(rows)) for _ in range(n_repeats)])
        inputs[:, block] = rows.inputs[shuffles, block]
        change = np.zeros((n_repeats, *residual.shape))
        for t in np.flatnonzero(uses[column]).tolist():
            report(column / len(rises), "Shuffling columns")
            change += forest.by_tree(trees[t], inputs).reshape(change.shape) - before[t]
        inputs[:, block] = np.tile(rows.inputs[:, block], (n_repeats, 1))
        losses = np.square(residual + change / len(trees)).mean(axis=0) - np.square(residual)
        rises[column] = np.average(losses.sum(axis=1), weights=rows.weights)
    return rises
