"""Saliency after Priddy and others (1993): how steeply the outputs change along an input.

The score is the mean of Σ_k |∂F_k/∂x_i| over the rows and over pseudo-samples, which are rows with
input i swept across its range. Unlike GVS it does not normalise, and looks away from the boundary
too. A category is swept across its levels. On a large table, a sample of rows is swept.
"""

from typing import Any

import numpy as np

from anidash.core.ordinary import Perceptron
from anidash.methods.job import Evidence, Job
from anidash.methods.options import check_count
from anidash.methods.restarts import Training, evidence, reading_reports, train_restarts
from anidash.parallel.progress import Reporter

OPTIONS = list(Training.__dataclass_fields__)
MAX_EVALUATIONS = 500_000
"""Of one output at one pseudo-sample, for each network."""


def score(job: Job, *, n_pseudo: int = 10, **training: Any) -> Evidence:
    check_count("n_pseudo", n_pseudo, 0, 100)
    restarts = train_restarts(job, Training(**training))
    cost = len(np.unique(job.source)) * (n_pseudo + 1) * job.rows.targets.shape[1]
    count = np.clip(MAX_EVALUATIONS // cost, 20, 2000)
    replicates = []
    for restart, report in zip(restarts, reading_reports(job, len(restarts)), strict=True):
        assert isinstance(restart.network, Perceptron)
        rows = job.rng.permutation(len(job.rows))[:count]
        replicates.append(_saliency(job, restart.network, rows, n_pseudo, report))
    return evidence(job, restarts, np.array(replicates))


def _saliency(
    job: Job, network: Perceptron, rows: np.ndarray, n_pseudo: int, report: Reporter
) -> np.ndarray:
    sample, scores = job.rows.take(rows), np.zeros(len(job.problem.names))
    entries = sample.inputs @ network.input_weights.T
    for column in np.unique(job.source):
        report(column / len(scores), "Sweeping the inputs")
        block = np.flatnonzero(job.source == column)
        weights, encoded = network.input_weights[:, block], sample.inputs[:, block]
        moves = np.stack(
            [value - encoded for value in (encoded, *_sweep(job, encoded, block, n_pseudo))]
        )
        predictions, slopes = network.entry_jacobian(np.vstack(entries + moves @ weights.T))
        slopes = slopes @ weights
        if network.softmax:
            chances = predictions.T[:, :, None]
            slopes = chances * (slopes - (chances * slopes).sum(axis=0))
        sizes = np.linalg.norm(slopes, axis=2).sum(axis=0).reshape(-1, len(sample))
        scores[column] = np.average(sizes.mean(axis=0), weights=sample.weights)
    return scores


def _sweep(job: Job, encoded: np.ndarray, block: np.ndarray, count: int) -> np.ndarray:
    """Up to ``count`` values of a column, as (value, encoded column)."""
    if len(block) == 1:
        values = job.rows.inputs[:, block]
        return np.linspace(values.min(axis=0), values.max(axis=0), count)
    seen = np.unique(encoded, axis=0)
    return seen[np.linspace(0, len(seen) - 1, min(count, len(seen))).round().astype(int)]
