"""The warm-started path over the noise variance σ², and the choice of a point on it.

Two protocols share it. ``"paper"`` follows Grandvalet: σ² falls, the .632 bootstrap chooses, and
the full-sample network predicts. ``"bagged"`` lets σ² rise, because a gain that dies under heavy
noise does not come back; the out-of-bag loss of the replicates' mean chooses, and that mean
predicts.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from anidash.core.chunks import train_in_chunks
from anidash.core.resampling import estimate_632, mean_where
from anidash.core.training import Learners, Sample, Schedule
from anidash.parallel.progress import Reporter

PILOT_REPLICATES = 7
SPAN = np.logspace(-1, 0.5, 6)
"""The path's values of σ², as multiples of the pilot's best."""
CLEAR_RISE = 1.1
MAX_EXTRA = 8
SHARPNESSES = (1.0, 1.4, 2.0, 2.8, 4.0)
MIN_NOISE_VARIANCE = 1e-4
"""The pilot's smallest σ², as a share of the inputs' variance."""


@dataclass(frozen=True)
class Stage:
    """Replicates trained at one σ², with losses and errors for each scored row."""

    noise_variance: float
    learners: Learners
    prediction: np.ndarray
    """The mean prediction of the replicates that left the row out."""
    sharpness: float
    """The power that `sharpen` has raised it to, for classes."""
    row_losses: np.ndarray
    """Its Brier or squared loss."""
    loss: float
    """What the protocol minimises."""
    training_error: float
    bootstrap_error: float


@dataclass(frozen=True)
class Trainer:
    """Trains replicates on a sample, and scores them on the rows that they left out."""

    sample: Sample
    row_errors: Callable[[np.ndarray, np.ndarray], np.ndarray]
    """From predictions and targets to the error that users see, for each row."""
    schedule: Schedule
    bagged: bool = True
    n_jobs: int | None = None
    most_scored: int = 20_000
    """More rows than this sharpen an error estimate too little to pay for."""

    @cached_property
    def scored(self) -> np.ndarray:
        """The rows that count: each has weight, and some replicate left it out."""
        rows = np.flatnonzero(self.sample.held_out.any(axis=1) & (self.sample.weights > 0))
        if len(rows) > self.most_scored:
            rows = np.sort(np.random.default_rng(0).choice(rows, self.most_scored, replace=False))
        return rows

    @cached_property
    def left_out(self) -> np.ndarray:
        """(replicate, scored row), boolean."""
        return self.sample.held_out[self.scored].T

    def mean(self, values: np.ndarray) -> float:
        """The weighted mean of a value for each scored row; NaN if no row was ever left out."""
        if not len(values):
            return np.nan
        return float(np.average(values, weights=self.sample.weights[self.scored]))

    @cached_property
    def targets(self) -> np.ndarray:
        return self.sample.targets[self.scored]

    @cached_property
    def constant(self) -> np.ndarray:
        """The best prediction that ignores the inputs, repeated for each scored row.

        It is fitted on those very rows. A left-out mean leans away from the row that it predicts,
        and would be an unfairly easy rival: wrong 97% of the time on ten equal classes.
        """
        weights = self.sample.weights[self.scored]
        return np.broadcast_to(weights @ self.targets / (weights.sum() or 1), self.targets.shape)

    def error(self, prediction: np.ndarray) -> float:
        """The error that users see, of a prediction for each scored row."""
        return self.mean(self.row_errors(prediction, self.targets))

    def stage(
        self, start: Learners, noise_variance: float, rng: np.random.Generator, report: Reporter
    ) -> Stage:
        trained = train_in_chunks(
            start, self.sample, noise_variance, self.schedule, rng, self.n_jobs, report
        )
        return self.score(trained, noise_variance)

    def score(self, learners: Learners, noise_variance: float) -> Stage:
        targets = self.targets
        each = learners.folded().predict(self.sample.inputs[self.scored])
        prediction, sharpness = mean_where(each, self.left_out), 1.0
        if self.bagged and learners.networks.architecture.softmax and len(targets):
            trials = [sharpen(prediction, power) for power in SHARPNESSES]
            best = np.argmin([self.mean(squared_distance(trial, targets)) for trial in trials])
            prediction, sharpness = trials[best], SHARPNESSES[best]
        row_losses = squared_distance(prediction, targets)
        if self.bagged:
            loss = self.mean(row_losses)
            training, error = self.error(each.mean(axis=0)), self.error(prediction)
        else:
            # The paper estimates the loss that it trains on.
            softmax = learners.networks.architecture.softmax
            losses = (
                -np.log(np.vecdot(each, targets)) if softmax else squared_distance(each, targets)
            )
            _, loss = self._estimate_632(losses)
            training, error = self._estimate_632(self.row_errors(each, targets))
        return Stage(
            noise_variance, learners, prediction, sharpness, row_losses, loss, training, error
        )

    def _estimate_632(self, values: np.ndarray) -> tuple[float, float]:
        """From (replicate, row) errors: the full-sample network's, and the .632 estimate."""
        training = self.mean(values[0])
        return training, estimate_632(training, self.mean(mean_where(values, self.left_out)))


@dataclass(frozen=True)
class Path:
    """Every σ² that was fitted, in ascending order, and every replicate at each.

    ``relevances`` is (σ², replicate, column), and replicate 0 saw the whole sample. ``loss`` is
    what the protocol minimises, and ``best`` the index of its minimum. ``converged`` is False where
    training ran into ``max_steps``.
    """

    noise_variances: np.ndarray
    relevances: np.ndarray
    training_error: np.ndarray
    bootstrap_error: np.ndarray
    loss: np.ndarray
    steps: np.ndarray
    converged: np.ndarray
    best: int

    @classmethod
    def of(cls, stages: Sequence[Stage]) -> "Path":
        loss = np.array([stage.loss for stage in stages])
        return cls(
            noise_variances=np.array([stage.noise_variance for stage in stages]),
            relevances=np.array([stage.learners.gains.relevance for stage in stages], float),
            training_error=np.array([stage.training_error for stage in stages]),
            bootstrap_error=np.array([stage.bootstrap_error for stage in stages]),
            loss=loss,
            steps=np.array([stage.learners.steps for stage in stages]),
            converged=np.array([stage.learners.converged for stage in stages]),
            best=int(loss.argmin()),
        )


def squared_distance(predictions: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Squared loss summed over the last axis, which for probabilities is the Brier score."""
    difference = predictions - targets
    return np.einsum("...k,...k->...", difference, difference)


def sharpen(probabilities: np.ndarray, power: float) -> np.ndarray:
    """Probabilities raised to ``power`` and made to sum to 1 again.

    Networks trained under noise are too modest about clean rows. Left so, the Brier score would
    prefer a smaller σ² than the one that classifies best.
    """
    raised = probabilities**power
    return raised / raised.sum(axis=-1, keepdims=True)


def walk(
    trainer: Trainer,
    start: Learners,
    noise_variances: Sequence[float] | np.ndarray,
    rng: np.random.Generator,
    report: Reporter,
) -> list[Stage]:
    """Train at each σ² in the protocol's order, each from the last. Returns them ascending."""
    stages, count = [], len(noise_variances)
    for index, value in enumerate(sorted(noise_variances, reverse=not trainer.bagged)):
        part = report.part(index / count, (index + 1) / count)
        stages.append(trainer.stage(start, float(value), rng, part))
        start = stages[-1].learners
    return stages if trainer.bagged else stages[::-1]


def automatic_path(
    trainer: Trainer, start: Learners, rng: np.random.Generator, report: Reporter
) -> list[Stage]:
    """Walk around the σ² that a pilot finds, then on until the loss has clearly risen."""
    centre = pilot(trainer, start, rng, report.part(0, 0.1))
    stages = walk(trainer, start, centre * SPAN, rng, report.part(0.1, 0.8))
    guessing = trainer.mean(squared_distance(trainer.constant, trainer.targets))
    for index in range(MAX_EXTRA):
        losses = np.array([stage.loss for stage in stages])
        # Once the networks are no better than a constant, more noise changes nothing.
        useful = trainer.mean(stages[-1].row_losses) < 0.99 * guessing
        if losses[0] == losses.min() and losses[0] < 0.98 * losses[1] and index < 2:
            end, factor = 0, 1 / 4
        elif losses[-1] < CLEAR_RISE * losses.min() and (useful or index == 0):
            end, factor = -1, 3.0
        else:
            break
        part = report.part(0.8 + 0.2 * index / MAX_EXTRA, 0.8 + 0.2 * (index + 1) / MAX_EXTRA)
        extra = trainer.stage(stages[end].learners, stages[end].noise_variance * factor, rng, part)
        stages.insert(len(stages) if end else 0, extra)
    return stages


def path_with_or_without_decay(
    trainer: Trainer, start: Learners, rng: np.random.Generator, report: Reporter
) -> list[Stage]:
    """`automatic_path`, and a second one without weight decay if a trial shows that it gains.

    Decay suits a boundary that is nearly flat, and holds back a curved one. With the second path
    to fall back on, the first can have more of it than a single path could.
    """
    if not (trainer.schedule.output_decay and start.networks.architecture.hidden):
        return automatic_path(trainer, start, rng, report)
    strong = replace(trainer.schedule, output_decay=3 * trainer.schedule.output_decay)
    stages = automatic_path(replace(trainer, schedule=strong), start, rng, report.part(0, 0.7))
    best, rate = min(stages, key=lambda stage: stage.loss), 1.5 * trainer.schedule.learning_rate
    free = replace(
        trainer,
        schedule=replace(trainer.schedule, output_decay=0, learning_rate=rate, min_steps=100),
    )
    if (
        free.stage(best.learners, best.noise_variance, rng, report.part(0.7, 0.75)).loss
        >= best.loss
    ):
        return stages
    others = walk(
        free, start, [stage.noise_variance for stage in stages], rng, report.part(0.75, 1)
    )
    # The lower of two noisy minima is often luck, so the second path must win by a margin.
    return others if min(stage.loss for stage in others) < 0.98 * best.loss else stages


def pilot(trainer: Trainer, start: Learners, rng: np.random.Generator, report: Reporter) -> float:
    """Start at the inputs' variance, and divide σ² by ten until the left-out loss clearly rises."""
    few = slice(1, None, max(len(start.networks) // PILOT_REPLICATES, 1))
    quick = replace(
        trainer,
        sample=trainer.sample.replicates(few),
        schedule=replace(trainer.schedule, max_steps=min(trainer.schedule.max_steps, 150)),
        bagged=True,
    )
    inputs = trainer.sample.inputs[trainer.scored]
    variance = float(inputs.var(axis=0, dtype=float).sum()) / max(start.gains.live.shape[1], 1)
    # One significant digit, so that standardised tables all get the same, round values of σ².
    variance = float(f"{variance:.0e}") or 1.0
    values = variance * np.logspace(0, np.log10(MIN_NOISE_VARIANCE), 5)
    learners, best, lowest_loss = start.replicates(few), values[0], np.inf
    for index, value in enumerate(values):
        stage = quick.stage(learners, value, rng, report.part(index / 5, (index + 1) / 5))
        if stage.loss < 0.98 * lowest_loss:
            best, lowest_loss = value, stage.loss
        elif not stage.loss < CLEAR_RISE * lowest_loss or value < best / 50:
            break
        # Even gains again, or those that heavy noise has killed would hide what less noise gains.
        learners = Learners(stage.learners.folded(), start.replicates(few).gains)
    return float(best)
