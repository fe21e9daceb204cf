"""One method on one split of the rows: rank, keep the best k columns, retrain, and test.

With ``retrain="pruned"`` this is Rossi's protocol. A method that reads an ordinary network cuts
the other inputs from that network and trains it on. Any other method starts from random weights,
and gets twice the iterations to make up for it.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from anidash.core.ordinary import Perceptron, Rows, predict
from anidash.data.target import as_target_frame
from anidash.methods.restarts import Training
from anidash.methods.running import UNTRUSTED, make_job, option_names, run, to_ranking
from anidash.parallel.progress import SILENT, Reporter
from anidash.parallel.workers import one_blas_thread


@dataclass(frozen=True)
class Split:
    """A table whose every row has a target, and the positions of three disjoint sets of rows.

    Ranking, scaling and encoding see ``train`` and ``validation``. Networks learn from ``train``
    and stop on ``validation``. ``test`` only measures. In time order, each follows the other.
    """

    X: pd.DataFrame
    y: pd.Series | pd.DataFrame
    task: str
    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray
    weights: np.ndarray | None = None
    groups: np.ndarray | None = None
    time_ordered: bool = False


@dataclass(frozen=True)
class Trial:
    """The ranking, and each test row's error: (size, row) with the kept columns, (row,) with none.

    An error is 0 or 1 for classes, and else the squared error summed over targets.
    """

    order: list[Hashable]
    errors: np.ndarray
    constant_errors: np.ndarray
    trusted: bool


def run_trial(
    split: Split,
    method: str,
    sizes: Sequence[int],
    report: Reporter = SILENT,
    *,
    retrain: str = "scratch",
    options: Mapping[str, Any] | None = None,
    training: Training | None = None,
    seed: int = 0,
) -> Trial:
    """``options`` go to the method. ``training`` sets every ordinary network in the trial."""
    seen = np.concatenate([split.train, split.validation])
    stopping = np.arange(len(seen)) >= len(split.train)
    options = dict(options or {})
    if training is not None and "iterations" in option_names(method):
        options = asdict(training) | options
    # Patience can run out on a plateau, which would be charged to the columns that were kept.
    training = training or Training(patience=None)
    arguments = {
        "X": split.X.iloc[seen],
        "y": split.y.iloc[seen],
        "task": split.task,
        "groups": None if split.groups is None else split.groups[seen],
        "sample_weight": None if split.weights is None else split.weights[seen],
        "random_state": seed,
    }
    ranking_part, retraining = report.steps(2)
    job = make_job(method, arguments, options, 1, ranking_part)
    job = replace(job, time_ordered=split.time_ordered)
    problem, stopping = job.problem, stopping[job.problem.rows]
    if retrain == "pruned":
        job = replace(job, validation=stopping[job.kept])
    found = run(method, job, options)
    ranking = to_ranking(method, job, found, [])

    prunable = retrain == "pruned" and found.networks and isinstance(found.networks[0], Perceptron)
    if retrain == "pruned" and not prunable:
        training = replace(training, iterations=2 * training.iterations)
    # Not the problem's weights: a method's class_weight must not change the retraining.
    weights = np.ones(len(seen)) if split.weights is None else split.weights[seen]
    rows = Rows(problem.inputs, problem.target.values, weights[problem.rows], problem.rows)
    inputs = problem.encoder.transform(split.X.iloc[split.test])
    targets = problem.kind.encode(as_target_frame(split.y.iloc[split.test]))
    place = {name: i for i, name in enumerate(ranking.order)}
    places = np.array([place[name] for name in problem.names])[problem.encoder.source]
    errors = []
    for size, step in zip(sizes, retraining.steps(len(sizes)), strict=True):
        kept = np.flatnonzero(places < size)
        narrow = rows.with_columns(kept)
        if prunable:
            start = found.networks[0].pruned(kept, rows.inputs.mean(axis=0))
        else:
            start = training.start(narrow, job.labels is not None, seed)
        with one_blas_thread():
            network = training.run(start, narrow, stopping, step).network
            errors.append(problem.kind.row_errors(predict(network, inputs[:, kept]), targets))
    constant = np.broadcast_to(np.average(rows.targets, 0, rows.weights), targets.shape)
    constant_errors = problem.kind.row_errors(constant, targets)
    return Trial(ranking.order, np.array(errors), constant_errors, UNTRUSTED not in ranking.notes)
