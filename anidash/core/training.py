"""Training under injected noise, for all bootstrap replicates as one batch.

Each network is fed ``r * x + σ·η`` with fresh η ~ N(0, I), the gain form of Grandvalet's
*Anisotropic Noise Injection*. The gains r are learnt with the weights and kept on the sphere
mean(r²) = 1, which is the paper's constraint (4). The paper's optimiser collapses under fresh
noise, so this uses Adam.

The replicates share their rows and their noise, and differ in how much each row weighs. The layer
that reads the inputs is then one matrix product for all of them, and no replicate needs a copy of
the data.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

import numpy as np

from anidash.core.gains import Gains
from anidash.core.network import Architecture, Networks, Pass
from anidash.errors import DivergenceError

DRAWN_AT_ONCE = 32
PROBED_BATCHES = 4
CHECK_EVERY = 50
"""Steps between two looks at convergence."""
MOMENTUM, MEMORY = 0.9, 0.95
GAIN_RATE = 2.0
"""How much faster than the weights the gains learn."""
CLASS_DECAY = 0.2
"""The ``output_decay`` of bagged classifiers. It leaves to the direct connections whatever is
linear, and so lowers the variance. It only biases a regression."""
WEIGHT_SPREAD = 0.4
"""Of the first weights. Starting nearly linear leaves less to unlearn about useless inputs."""


@dataclass(frozen=True)
class Sample:
    """Rows to learn from, and how often each replicate draws each of them."""

    inputs: np.ndarray
    """(row, input), float32."""
    targets: np.ndarray
    """(row, output), float32; one-hot for classes."""
    weights: np.ndarray
    """(row,), with mean 1."""
    counts: np.ndarray
    """(row, replicate)."""
    held_out: np.ndarray
    """(row, replicate): whether the row judges the replicate. Its count is then 0."""

    def replicates(self, which: slice) -> "Sample":
        return replace(self, counts=self.counts[:, which], held_out=self.held_out[:, which])


@dataclass(frozen=True)
class Schedule:
    """Train at ``learning_rate`` until the loss falls by less than ``tolerance`` of itself from one
    check to the next, then let the rate decay to zero. ``max_steps`` bounds the two together."""

    learning_rate: float = 0.03
    max_steps: int = 1000
    min_steps: int = 50
    tolerance: float = 0.025
    input_decay: float = 0.0
    output_decay: float = 0.0
    """Weight decay into and out of the hidden layers, per unit of learning rate."""
    batch_rows: int = 128
    """A table with hardly more rows than this is taken whole at every step."""

    def suited(self, softmax: bool, n_rows: int) -> "Schedule":
        """With the decay and the batches that suit a bagged model of this kind and size."""
        return replace(
            self,
            output_decay=CLASS_DECAY * min(1, 300 / n_rows) if softmax else 0.0,
            batch_rows=max(self.batch_rows, 256 if n_rows >= 2000 else 0),
        )


@dataclass(frozen=True)
class Learners:
    """Networks in gain form: their first layer reads the inputs after the gains."""

    networks: Networks
    gains: Gains
    steps: int = 0
    converged: bool = False

    @classmethod
    def random(cls, shape: Architecture, gains: Gains, rng: np.random.Generator) -> "Learners":
        return cls(Networks.random(shape, len(gains.values), rng, WEIGHT_SPREAD), gains)

    def folded(self) -> Networks:
        """The same functions of the plain inputs, to be used without noise."""
        return self.networks.with_input_weights(self.gains.fold(self.networks.input_weights))

    def replicates(self, which: slice) -> "Learners":
        gains = replace(self.gains, values=self.gains.values[which], live=self.gains.live[which])
        return replace(self, networks=self.networks.take(which), gains=gains)

    def columns(self, kept: np.ndarray) -> "Learners":
        """The networks on the columns where ``kept`` is true, which must include all live ones."""
        inputs = kept[self.gains.source]
        source = (np.cumsum(kept) - 1)[self.gains.source[inputs]]
        gains = Gains(
            self.gains.values[:, kept], source, self.gains.live[:, kept], self.gains.learn
        )
        networks = self.networks.with_input_weights(self.networks.input_weights[:, :, inputs])
        return replace(self, networks=networks, gains=gains)


class NoisyLoss:
    """The loss of a batch of rows under one draw of noise, and its gradients."""

    def __init__(self, learners: Learners, noise_variance: float | np.ndarray, n_rows: int) -> None:
        networks, self.gains = learners.networks, learners.gains
        self.sweep = Pass(networks, n_rows)
        width = networks.architecture.n_inputs
        # Inputs, noise and a row of ones, stacked: W(r·x + ση) + b = [W·r, σW, b] @ design.
        self.design = np.ones((2 * width + 1, n_rows), networks.parameters.dtype)
        self.inputs, self.noise = self.design[:width], self.design[width:-1]
        first, gradient = networks.layers[0], self.sweep.gradient.layers[0]
        self._parameters, self._bias = first[:, :, :-1], first[:, :, -1]
        self._weight_gradient, self._bias_gradient = gradient[:, :, :-1], gradient[:, :, -1]
        self._flat = np.empty((len(self.sweep.flat_entry), len(self.design)), self.design.dtype)
        stacked = self._flat.reshape(first.shape[1], len(networks), -1).transpose(1, 0, 2)
        self._on_inputs, self._on_noise = stacked[:, :, :width], stacked[:, :, width:-1]
        self._on_ones = stacked[:, :, -1]
        # Arithmetic on these views, whose rows are short, costs more than copying them to
        # contiguous arrays and doing it there.
        self._weights, self._level, self._one, self._other = np.empty(
            (4, *self._parameters.shape), self.design.dtype
        )
        self._level[:] = (np.sqrt(noise_variance) * self.gains.live_inputs)[:, None]

    def forward(
        self, targets: np.ndarray, weights: np.ndarray, measure: bool = False
    ) -> np.ndarray | None:
        """Run over ``inputs`` and ``noise``; the arguments are those of `Pass.residual`."""
        self._weights[:] = self._parameters
        self._on_inputs[:] = self.gains.fold(self._weights, out=self._one)
        self._on_noise[:] = np.multiply(self._weights, self._level, out=self._one)
        self._on_ones[:] = self._bias
        np.matmul(self._flat, self.design, out=self.sweep.flat_entry)
        self.sweep.forward()
        return self.sweep.residual(targets, weights, measure)

    def backward(self) -> tuple[np.ndarray, np.ndarray]:
        """Gradients of the last `forward` by the networks' parameters and by the gains."""
        self.sweep.backward()
        np.matmul(self.sweep.flat_entry, self.design.T, out=self._flat)
        one, other = self._one, self._other
        one[:] = self._on_inputs
        by_gains = self.gains.gradient(self._weights, one)
        self.gains.unfold_gradient(one, out=other)
        one[:] = self._on_noise
        one *= self._level
        one += other
        self._weight_gradient[:], self._bias_gradient[:] = one, self._on_ones
        return self.sweep.gradient.parameters, by_gains


class Adam:
    """Adam's step direction. With ``shared``, each network has one second moment for all values,
    which keeps a step along a sphere's tangent on that tangent."""

    def __init__(self, like: np.ndarray, shared: bool = False) -> None:
        self._shared, self.count = shared, 0
        self._mean, self._step = np.zeros_like(like), np.empty_like(like)
        self._square = np.zeros_like(like[:, :1] if shared else like)

    def step(self, gradient: np.ndarray, rate: float) -> np.ndarray:
        """What to subtract from the values. Overwrites ``gradient``."""
        self.count += 1
        # Both moments are kept as plain decaying sums; their factors join the rate.
        mean_factor = (1 - MOMENTUM) / (1 - MOMENTUM**self.count)
        square_factor = (1 - MEMORY) / (1 - MEMORY**self.count)
        self._mean *= MOMENTUM
        self._mean += gradient
        np.square(gradient, out=gradient)
        self._square *= MEMORY
        self._square += gradient.sum(axis=1, keepdims=True) if self._shared else gradient
        np.add(self._square, 1e-12, out=self._step)
        np.sqrt(self._step, out=self._step)
        np.divide(self._mean, self._step, out=self._step)
        self._step *= rate * mean_factor / square_factor**0.5
        return self._step


def train(
    start: Learners,
    sample: Sample,
    noise_variance: float | np.ndarray,
    schedule: Schedule,
    rng: np.random.Generator,
    watch: Callable[[int, Learners], None] | None = None,
) -> Learners:
    """Continue from ``start``, which is left as it is. ``watch`` is called after every update.

    ``noise_variance`` is one σ², or one for each network as (network, 1).
    """
    learners = Learners(start.networks.take(slice(None)), start.gains.copy())
    n_rows = len(sample.inputs)
    batch_rows = n_rows if n_rows <= 1.25 * schedule.batch_rows else schedule.batch_rows
    loss = NoisyLoss(learners, noise_variance, batch_rows)
    parameters, gains = learners.networks.parameters, learners.gains
    weight_steps, gain_steps = Adam(parameters), Adam(gains.values, shared=True)
    batches = _batches(sample, loss, rng)
    decayed = _decayed(learners.networks, schedule)
    probing = _batches(sample, loss, np.random.default_rng(int(rng.integers(2**32))))
    fixed = [(batch, loss.design.copy()) for batch in islice(probing, PROBED_BATCHES)]

    def probe() -> float:
        """The loss on rows and noise that are the same at every check."""
        losses = []
        for batch, design in fixed:
            loss.design[:] = design
            losses.append(loss.forward(*batch, measure=True))
        value = np.array(losses).mean()
        if not np.isfinite(value) or not np.isfinite(parameters).all():
            raise DivergenceError(
                "Training diverged; lower learning_rate or noise_variance, or scale the columns."
            )
        return float(value)

    def advance(rates: np.ndarray) -> None:
        for rate in rates.tolist():
            loss.forward(*next(batches))
            by_weights, by_gains = loss.backward()
            np.subtract(parameters, weight_steps.step(by_weights, rate), out=parameters)
            for weights, decay in decayed:
                weights *= 1 - rate * decay
            if gains.learn:
                gains.move(
                    gain_steps.step(gains.tangent(by_gains), GAIN_RATE * rate * gains.radius)
                )
            if watch is not None:
                watch(weight_steps.count, learners)

    # Separable classes drive cross-entropy towards zero for ever, to no purpose, while
    # a squared loss goes on gaining from small refinements.
    softmax = learners.networks.architecture.softmax
    slack, tolerance = (0.05, schedule.tolerance) if softmax else (1e-4, schedule.tolerance / 3)
    steady, converged = 0, False
    with np.errstate(all="ignore"):
        best = probe()
        while not converged and steady + CHECK_EVERY <= schedule.max_steps * 2 / 3:
            # Adam's first steps are full-sized whatever the gradient, and would undo a warm start.
            advance(
                schedule.learning_rate
                * np.minimum((steady + np.arange(1, CHECK_EVERY + 1)) / 20, 1)
            )
            steady += CHECK_EVERY
            now = probe()
            converged = steady >= schedule.min_steps and best - now < tolerance * (now + slack)
            best = min(best, now)
        cooling = min(max(steady * 3 // 4, 75), schedule.max_steps - steady)
        advance(schedule.learning_rate * np.cos(np.arange(cooling) / cooling * np.pi / 2) ** 2)
        probe()
    return replace(learners, steps=steady + cooling, converged=converged)


def _decayed(networks: Networks, schedule: Schedule) -> list[tuple[np.ndarray, float]]:
    """Views of the weights that decay, each with its rate. Direct connections never do."""
    hidden = networks.architecture.hidden
    if not hidden:
        return []
    into, out_of = networks.input_weights[:, : hidden[0]], networks.layers[-1][:, :, :-1]
    pairs = (into, schedule.input_decay), (out_of, schedule.output_decay)
    return [pair for pair in pairs if pair[1]]


def _batches(
    sample: Sample, loss: NoisyLoss, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Load one batch of inputs and noise after another, and yield its targets and row weights."""
    n_rows, size = len(sample.inputs), loss.inputs.shape[1]
    noise = loss.noise.reshape(-1)
    pool = _normal_pool(max(18, noise.size.bit_length() + 1))

    def load(draws: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        weights = (sample.weights[draws] / size).astype(np.float32)
        counts = np.ascontiguousarray(_rows(sample.counts, draws).mT)
        targets = np.ascontiguousarray(_rows(sample.targets, draws).mT)
        return list(zip(targets, counts * weights[:, None], strict=True))

    if size == n_rows:
        loss.inputs[:] = sample.inputs.T
        batches = load(np.arange(n_rows)[None]) * DRAWN_AT_ONCE
    while True:
        draws = _row_draws(n_rows, size, rng)
        if size < n_rows:
            batches = load(draws)
        for rows, batch in zip(draws, batches, strict=True):
            if size < n_rows:
                loss.inputs[:] = _rows(sample.inputs, rows).T
            start = rng.integers(len(pool) - noise.size)
            noise[:] = pool[start : start + noise.size]
            yield batch


def _rows(array: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """``take`` is several times as fast as indexing, but first copies an array with gaps."""
    return array.take(rows, axis=0) if array.flags.c_contiguous else array[rows]


def _row_draws(n_rows: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """Rows for the next batches, (batch, row), each row as often as any other where they fit."""
    needed = DRAWN_AT_ONCE * size
    if n_rows > needed:
        return rng.choice(n_rows, (DRAWN_AT_ONCE, size), replace=False)
    epochs = np.tile(np.arange(n_rows), (-(-needed // n_rows), 1))
    return rng.permuted(epochs, axis=1).ravel()[:needed].reshape(DRAWN_AT_ONCE, size)


@cache
def _normal_pool(log_size: int) -> np.ndarray:
    """Normal draws to take random windows from, at a fraction of the cost of fresh ones."""
    return np.random.default_rng(log_size).standard_normal(2**log_size, np.float32)
