"""Networks trained by anisotropic noise injection, which order features by their relevance σ/σ_j.

Every fit has a pair of networks, one under more noise than σ² and one under less. Their mean
predicts, and their difference says which way σ² should move, so σ² is tuned with no extra training.
"""

from dataclasses import dataclass, replace

import numpy as np

from anidash.core.gains import Gains, mean_relevance
from anidash.core.network import Architecture, Networks
from anidash.core.path import sharpen
from anidash.core.training import Learners, Sample, Schedule, train
from anidash.learners.dataset import Dataset, widened
from anidash.learners.protocol import CrossValidated, Model
from anidash.parallel.progress import Reporter

NOISE_FACTOR = 2.0
"""The pair's σ² are this factor above and below the present one."""
CLEAR_LOSS_RATIO = 0.97
"""A loss under this share of another's is worth more training."""
SHARPNESSES = (0.7, 1.0, 1.4, 2.0, 2.8, 4.0)
LEADING_WEIGHT = 0.35
"""With this weight among the quick models, networks are worth long training."""
CLEAN_NOISE_VARIANCE = 0.1
"""Networks that do best under a larger σ² lack rows, and neither depth nor training helps them.
With one layer, long training pays only under a tenth of it."""
REVIVED_SHARE = 0.01
"""The share of the gains that is spread evenly at each start, as a dead gain never comes back."""
FRESH = Schedule(max_steps=200)
POLISH = Schedule(
    0.02, max_steps=1500, min_steps=400, tolerance=0.01, input_decay=0.02, batch_rows=256
)


@dataclass(frozen=True)
class State:
    """Trained networks, fit after fit, that read the dataset's features in the mask ``used``."""

    learners: Learners
    used: np.ndarray
    noise_variance: float
    prediction: np.ndarray
    sharpness: float
    schedule: Schedule
    lean: float
    """The loss under less noise, over that under more."""


@dataclass(frozen=True)
class NoisyNetworks:
    hidden: tuple[int, ...]
    n_networks: int

    def rank(
        self, data: Dataset, active: np.ndarray, state: State | None, seed: int, report: Reporter
    ) -> CrossValidated:
        rng, used = np.random.default_rng(seed), np.any(active, axis=0)
        narrow, suited = data.narrowed(used), (data.classes, len(data.inputs))
        report = report.translated(lambda values: widened(values, used))
        start = _untrained(narrow, active[:, used], self.hidden, 2, rng)
        noise = 0.5 if state is None else _next_noise(state)
        most = 4 if state is None else 2 if active[0].sum() <= 20 else 0
        now = _settle(narrow, start, noise, FRESH.suited(*suited), rng, report, most)
        return _cross_validated(narrow, active, replace(now, used=used))

    def cross_validate(
        self,
        data: Dataset,
        active: np.ndarray,
        weight: float,
        state: State | None,
        seed: int,
        report: Reporter,
    ) -> CrossValidated:
        rng, used = np.random.default_rng(seed), np.any(active, axis=0)
        narrow, leads = data.narrowed(used), weight >= LEADING_WEIGHT
        report = report.translated(lambda values: widened(values, used))
        size = 2 * max(round(self.n_networks / len(active) / 2), 1) if leads else 2
        noise = 0.5 if state is None else _next_noise(state)
        clean = state is None or noise < CLEAN_NOISE_VARIANCE
        schedule = Schedule(max_steps=600 if clean else 300) if leads else FRESH
        schedule = schedule.suited(data.classes, len(data.inputs))
        start = _untrained(narrow, active[:, used], self.hidden, size, rng)
        best = _settle(
            narrow, start, noise, schedule, rng, report.next_step(), 4 * (leads and clean)
        )
        if leads and best.noise_variance < CLEAN_NOISE_VARIANCE:
            best = self._refined(narrow, active[:, used], best, rng, report.next_step())
        return _cross_validated(narrow, active, replace(best, used=used))

    def fit(
        self, data: Dataset, features: np.ndarray, state: State, seed: int, report: Reporter
    ) -> Model:
        """The folds' networks move to these features, and learn from the rows they left out."""
        count, rng = len(state.learners.networks), np.random.default_rng(seed)
        start = _carried_over(data, state, np.tile(features, (count, 1)))
        counts = 2 + data.folds.training.T.repeat(count // len(data.folds), axis=1).astype(np.uint8)
        schedule = replace(state.schedule, max_steps=state.schedule.max_steps // 2)
        report = report.translated(lambda values: widened(values, features))
        narrow = data.narrowed(features)
        whole = _train(narrow, start, counts, state.noise_variance, schedule, rng, report)
        return plain(whole.folded(), state.sharpness)

    def _refined(
        self,
        data: Dataset,
        active: np.ndarray,
        best: State,
        rng: np.random.Generator,
        report: Reporter,
    ) -> State:
        """A clean target gains from one more layer, or from long training under less noise."""
        held = data.held

        def gains(trial: State) -> bool:
            # The least gain keeps a target with no noise from being polished for ever.
            return (
                held.loss(trial.prediction) < CLEAR_LOSS_RATIO * held.loss(best.prediction) - 1e-5
            )

        def polished(start: State, part: Reporter) -> State:
            return _stage(data, start.learners, start.noise_variance / 4, POLISH, rng, part)

        first = best
        if first.noise_variance < CLEAN_NOISE_VARIANCE / 10 and gains(
            trial := polished(first, report.next_step())
        ):
            best = trial
        if self.hidden:
            size = len(best.learners.networks) // len(active)
            deeper = _untrained(data, active, (*self.hidden, self.hidden[-1]), size, rng)
            longer = Schedule().suited(data.classes, len(data.inputs))
            trial = _stage(data, deeper, first.noise_variance, longer, rng, report.next_step())
            if gains(trial):
                best = trial
        while best is not first and best.lean < 1 / CLEAR_LOSS_RATIO:
            if not gains(trial := polished(best, report.next_step())):
                break
            best = trial
        return best


def outputs(model: Model, inputs: np.ndarray) -> np.ndarray:
    networks = Networks(Architecture(*model["shape"]), model["parameters"])
    mean = networks.predict_mean(inputs).astype(float)
    return sharpen(mean, model["sharpness"]) if networks.architecture.softmax else mean


def relevance(state: State) -> np.ndarray:
    """σ/σ_j for each feature of the dataset."""
    return widened(mean_relevance(state.learners.gains.relevance), state.used)


def plain(networks: Networks, sharpness: float) -> Model:
    shape = networks.architecture
    return {
        "learner": "ani",
        "shape": (shape.n_inputs, shape.hidden, shape.n_outputs, shape.direct, shape.softmax),
        "parameters": networks.parameters,
        "sharpness": sharpness,
    }


def _cross_validated(narrow: Dataset, active: np.ndarray, state: State) -> CrossValidated:
    """``narrow`` has the features that any fold uses, and ``active`` is over all features."""
    networks, models = state.learners.folded(), []
    size = len(networks) // len(active)
    for fold, features in enumerate(active[:, state.used]):
        of_fold = networks.take(slice(fold * size, (fold + 1) * size))
        weights = of_fold.input_weights[:, :, features[narrow.source]]
        models.append(plain(of_fold.with_input_weights(weights), state.sharpness))
    squares = np.square(state.learners.gains.relevance).reshape(len(active), size, -1).mean(axis=1)
    # At the optimum σ²/σ_j² grows as the slope along the column, so its square as the variance.
    return CrossValidated(state.prediction, models, widened(np.square(squares), state.used), state)


def _untrained(
    data: Dataset, active: np.ndarray, hidden: tuple[int, ...], size: int, rng: np.random.Generator
) -> Learners:
    """``size`` networks for each fit."""
    shape = Architecture(len(data.source), hidden, data.targets.shape[1], True, data.classes)
    active = active.repeat(size, axis=0)
    learners = Learners.random(shape, Gains(active.astype(np.float32), data.source, active), rng)
    weights = learners.networks.input_weights
    weights *= active[:, None, data.source] * np.sqrt(len(data) / active[0].sum())
    return learners


def _carried_over(data: Dataset, state: State, active: np.ndarray) -> Learners:
    """The networks moved to the features in the (network, feature) mask ``active``.

    The weights of a feature that goes pass to the inputs that predict it.
    """
    old, used = state.learners, np.any(active, axis=0)
    both = (used | state.used)[data.source]
    source, sample = data.source[both], data.inputs[:: len(data.inputs) // 2000 + 1, both]
    gram = sample.T @ sample / len(sample) + 0.02 * np.eye(len(source))
    weights = widened(old.folded().input_weights, state.used[source])
    gains, was_live = (
        widened(gains_of_old, state.used) for gains_of_old in (old.gains.relevance, old.gains.live)
    )
    gone = (was_live > 0) & ~active
    for pair in range(0, len(active), 2):
        stays, goes = np.flatnonzero(active[pair, source]), np.flatnonzero(gone[pair, source])
        passed = np.linalg.solve(gram[np.ix_(stays, stays)], gram[np.ix_(stays, goes)])
        weights[pair : pair + 2, :, stays] += weights[pair : pair + 2, :, goes] @ passed.T

    newcomer = np.maximum((gains * gone).max(axis=1, keepdims=True), 0.7)
    squares = np.square(np.where(was_live, gains, newcomer) * active)[:, used]
    budget = squares.sum(axis=1, keepdims=True) / active[0].sum() + 1e-6
    active, source = active[:, used], (np.cumsum(used) - 1)[source[used[source]]]
    values = np.sqrt((1 - REVIVED_SHARE) * squares / budget + REVIVED_SHARE) * active
    values *= np.sqrt(active[0].sum() / np.square(values).sum(axis=1, keepdims=True))
    factor = np.divide(1, values, out=np.zeros_like(values), where=active)[:, None, source]
    networks = old.networks.with_input_weights(weights[:, :, used[data.source[both]]] * factor)
    return Learners(networks, Gains(values.astype(np.float32), source, active))


def _next_noise(state: State) -> float:
    """A whole step if one side clearly wins, and else part of one."""
    steps = np.clip(np.log(state.lean) / -np.log(CLEAR_LOSS_RATIO), -1, 1)
    return float(np.clip(state.noise_variance * NOISE_FACTOR**steps, 1e-6, 10))


def _settle(
    data: Dataset,
    start: Learners,
    noise_variance: float,
    schedule: Schedule,
    rng: np.random.Generator,
    report: Reporter,
    most: int = 4,
) -> State:
    """Train, and go on in long steps of σ² while that clearly lowers the loss."""
    best = _stage(data, start, noise_variance, schedule, rng, report.next_step())
    for _ in range(most):
        if CLEAR_LOSS_RATIO < best.lean < 1 / CLEAR_LOSS_RATIO:
            break
        noise = best.noise_variance * NOISE_FACTOR ** (2 if best.lean > 1 else -2)
        now = _stage(data, best.learners, noise, schedule, rng, report.next_step())
        gain = data.held.loss(now.prediction) / (data.held.loss(best.prediction) + 1e-12)
        best = now if gain < 1 else best
        if gain > CLEAR_LOSS_RATIO:
            break
    return best


def _stage(
    data: Dataset,
    start: Learners,
    noise_variance: float,
    schedule: Schedule,
    rng: np.random.Generator,
    report: Reporter,
) -> State:
    """Train each fit's networks on its rows, and score them on the rows that it holds out."""
    count, n_folds, held = len(start.networks), len(data.folds), data.held
    size = count // n_folds
    counts = data.folds.training.T.repeat(size, axis=1)
    trained = _train(data, start, counts, noise_variance, schedule, rng, report)
    networks = trained.folded()
    each = np.hstack(
        [
            networks.take(slice(fold * size, (fold + 1) * size)).predict(data.test_inputs[rows])
            for fold, rows in enumerate(data.held_rows[:n_folds])
        ]
    )

    def sharpened(mean: np.ndarray) -> tuple[float, np.ndarray, float]:
        if not data.classes:
            return held.loss(mean), mean, 1.0
        trials = [(sharpen(mean, power), power) for power in SHARPNESSES]
        return min(
            ((held.loss(sharper), sharper, power) for sharper, power in trials), key=lambda t: t[0]
        )

    less, more = (sharpened(each[side::2].mean(axis=0))[0] + 1e-9 for side in (0, 1))
    _, prediction, sharpness = sharpened(each.mean(axis=0))
    used = np.ones(len(data), bool)
    return State(trained, used, noise_variance, prediction, sharpness, schedule, less / more)


def _train(
    data: Dataset,
    start: Learners,
    counts: np.ndarray,
    noise_variance: float,
    schedule: Schedule,
    rng: np.random.Generator,
    report: Reporter,
) -> Learners:
    def watch(step: int, learners: Learners) -> None:
        if report.callback is not None and step % 20 == 0:
            now = mean_relevance(learners.gains.relevance)
            report(step / schedule.max_steps, "Training networks", now, noise_variance)

    sample = Sample(data.inputs, data.targets, data.weights, counts, counts == 0)
    levels = noise_variance * np.resize([1 / NOISE_FACTOR, NOISE_FACTOR], (counts.shape[1], 1))
    return train(start, sample, levels, schedule, rng, watch)
