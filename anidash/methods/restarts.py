"""The ordinarily trained networks that GVS, Priddy and OCD read.

Each restart starts from other weights and stops on another fifth of the rows. The ANI network is
not used for this: read by these methods, it would only repeat ANI's own answer.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from anidash.core.basis import BasisNetwork
from anidash.core.network import Architecture
from anidash.core.ordinary import Committee, Network, Perceptron, Rows, Trained, predict, train
from anidash.errors import InputError
from anidash.methods.job import Evidence, Job
from anidash.methods.options import check_amount, check_choice, check_count, layer_sizes
from anidash.parallel.progress import Reporter
from anidash.parallel.workers import run_tasks

TRAINING_SHARE = 0.85
"""Of the progress bar; the rest is for reading the networks."""
LARGE_CELLS = 200_000


@dataclass(frozen=True)
class Training:
    """The options of the ordinary network; docs/methods.md explains them."""

    hidden: int | Sequence[int] = (16,)
    loss: str = "entropy"
    iterations: int = 400
    patience: int | None = 50
    weight_decay: float | Sequence[float] | None = None
    early_stopping: bool = True
    n_restarts: int = 5

    def __post_init__(self) -> None:
        layer_sizes(self.hidden)
        check_choice("loss", self.loss, ("entropy", "squared"))
        check_choice("early_stopping", self.early_stopping, (True, False))
        check_count("iterations", self.iterations)
        check_count("n_restarts", self.n_restarts, 1, 100)
        if self.patience is not None:
            check_count("patience", self.patience)
        if self.weight_decay is not None:
            for rate in np.array(self.weight_decay, object).ravel():
                check_amount("weight_decay", rate)

    def start(self, rows: Rows, classes: bool, seed: int, kind: str = "mlp") -> Network:
        """An untrained network for ``rows``."""
        hidden, rng = layer_sizes(self.hidden), np.random.default_rng(seed)
        softmax = classes and self.loss == "entropy"
        if kind == "mlp":
            shape = Architecture(
                rows.inputs.shape[1], hidden, rows.targets.shape[1], False, softmax
            )
            return Perceptron.random(shape, rng)
        if len(hidden) != 1:
            raise InputError(f"network={kind!r} has one hidden layer; give hidden one size.")
        return BasisNetwork.random(kind, hidden[0], rows, softmax, rng)

    def run(self, start: Network, rows: Rows, validation: np.ndarray, report: Reporter) -> Trained:
        """Train on the rows outside the mask ``validation``."""
        # Squared errors are smaller than cross-entropies, so the same decay would weigh more.
        usual = 1.0 if start.softmax else 0.1
        return train(
            start,
            rows.take(~validation),
            rows.take(validation) if self.early_stopping else None,
            iterations=self.iterations,
            weight_decay=usual if self.weight_decay is None else self.weight_decay,
            patience=self.patience,
            report=report,
        )


@dataclass(frozen=True)
class Restart:
    """A trained network, masks of the rows that it learnt from and of those that judge it, and
    its predictions for the latter."""

    network: Network
    at_minimum: bool
    training: np.ndarray
    validation: np.ndarray
    held_out: np.ndarray


def train_restarts(job: Job, training: Training, kind: str = "mlp") -> list[Restart]:
    folds = [] if job.validation is None else [(~job.validation, job.validation)]
    while job.validation is None and len(folds) < training.n_restarts:
        # With fewer restarts than folds in time, the latest have the most to learn from.
        held_back = list(job.make_folds())[:: -1 if job.time_ordered else 1]
        folds += held_back[: training.n_restarts - len(folds)]
    # Stopping on any of the rows that follow would be a look at the future.
    apart = job.time_ordered and training.early_stopping and job.validation is None
    tasks = []
    for (seen, judging), seed in zip(folds, job.seeds(len(folds)), strict=True):
        learning, stopping = job.stopping_split(seen) if apart else (seen, judging)
        start = training.start(job.rows.take(learning), job.labels is not None, seed, kind)
        tasks.append(partial(_restart, training, start, job.rows, learning, stopping, judging))
    report, large = job.report.part(0, TRAINING_SHARE), job.rows.inputs.size > LARGE_CELLS
    return run_tasks(tasks, job.n_jobs, report, "Training networks", large)


def reading_reports(job: Job, count: int) -> list[Reporter]:
    """One reporter for each of the ``count`` steps that follow training."""
    rest = job.report.part(TRAINING_SHARE, 1)
    return [rest.part(i / count, (i + 1) / count) for i in range(count)]


def evidence(job: Job, restarts: list[Restart], replicates: np.ndarray) -> Evidence:
    """The mean of the restarts' scores, with their predictions."""
    networks = tuple(restart.network for restart in restarts)
    return Evidence(
        replicates.mean(axis=0),
        replicates,
        held_out=[(restart.validation, restart.held_out) for restart in restarts],
        model=job.model(Committee(networks).predict),
        networks=networks,
    )


def _restart(
    training: Training,
    start: Network,
    rows: Rows,
    learning: np.ndarray,
    stopping: np.ndarray,
    judging: np.ndarray,
    report: Reporter,
) -> Restart:
    used = learning | stopping
    trained = training.run(start, rows.take(used), stopping[used], report)
    held_out = trained.held_out
    if held_out is None or (stopping != judging).any():
        held_out = predict(trained.network, rows.inputs[judging])
    return Restart(trained.network, trained.at_minimum, learning, judging, held_out)
