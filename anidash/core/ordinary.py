"""Ordinary training, with no noise: conjugate gradient, stopped on a validation set (Rossi 1997).

It serves any `Network`: the perceptron here, and the RBF and wavelet networks of `basis`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np
from scipy.optimize import OptimizeResult, minimize
from scipy.special import softmax

from anidash.core.network import Architecture, Networks, Pass
from anidash.errors import InputError
from anidash.parallel.progress import SILENT, Reporter

ROWS_A_PASS = 2048
FLAT_TOLERANCE = 0.01
"""The share of its largest size under which the gradient counts as that of a minimum."""


@dataclass(frozen=True)
class Rows:
    """Inputs (row, input), targets (row, output), and each row's weight and group."""

    inputs: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    groups: np.ndarray

    @classmethod
    def plain(cls, inputs: np.ndarray, targets: np.ndarray) -> "Rows":
        """Independent rows of equal weight."""
        return cls(inputs, targets, np.ones(len(inputs)), np.arange(len(inputs)))

    def __len__(self) -> int:
        return len(self.inputs)

    def take(self, which: np.ndarray | slice) -> "Rows":
        return Rows(
            self.inputs[which], self.targets[which], self.weights[which], self.groups[which]
        )

    def with_columns(self, columns: np.ndarray) -> "Rows":
        return replace(self, inputs=self.inputs[:, columns])


class Network(Protocol):
    """What training and geometrical selection ask of a network."""

    @property
    def parameters(self) -> np.ndarray: ...

    @property
    def softmax(self) -> bool: ...

    @property
    def depths(self) -> np.ndarray:
        """The layer of each parameter, from 0; -1 for those that are never decayed."""

    def with_parameters(self, parameters: np.ndarray) -> Self: ...

    def outputs(self, inputs: np.ndarray) -> np.ndarray:
        """Logits or values, (row, output)."""

    def input_gradient(self, inputs: np.ndarray, direction: np.ndarray) -> np.ndarray:
        """Gradient of Σ_k direction[row, k] · output_k by the inputs, (row, input)."""

    def loss_gradient(self, rows: Rows) -> tuple[float, np.ndarray]:
        """Σ weight × (cross-entropy, or half the squared error), and its gradient."""


@dataclass(frozen=True)
class Perceptron:
    """One tanh network, in float64: line searches fail on the rounding of float32."""

    batch: Networks

    @classmethod
    def random(
        cls, architecture: Architecture, rng: np.random.Generator, spread: float = 0.15
    ) -> "Perceptron":
        start = Networks.random(architecture, 1, rng, spread)
        return cls(Networks(architecture, start.parameters.astype(float)))

    @property
    def parameters(self) -> np.ndarray:
        return self.batch.parameters[0]

    @property
    def softmax(self) -> bool:
        return self.batch.architecture.softmax

    @property
    def input_weights(self) -> np.ndarray:
        """The weights that leave the inputs, (entry unit, input)."""
        return self.batch.input_weights[0]

    @property
    def depths(self) -> np.ndarray:
        marks = Networks(self.batch.architecture, np.full(self.batch.parameters.shape, -1))
        for depth, layer in enumerate(marks.layers):
            layer[:, :, :-1] = depth
        return marks.parameters[0]

    def with_parameters(self, parameters: np.ndarray) -> "Perceptron":
        return Perceptron(Networks(self.batch.architecture, parameters[None]))

    def pruned(self, columns: np.ndarray, means: np.ndarray) -> "Perceptron":
        """A network of only ``columns``; the other inputs are fixed at their ``means``."""
        weights = self.input_weights
        batch = self.batch.with_input_weights(weights[None][:, :, columns])
        batch.layers[0][0, :, -1] += weights @ means - weights[:, columns] @ means[columns]
        return Perceptron(batch)

    def outputs(self, inputs: np.ndarray) -> np.ndarray:
        return self.batch.outputs(inputs)[0]

    def input_gradient(self, inputs: np.ndarray, direction: np.ndarray) -> np.ndarray:
        return self.batch.input_gradient(inputs, direction)[0]

    def entry_jacobian(self, entries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Predictions (row, output), and the outputs' derivatives (output, row, entry unit).

        ``entries`` is ``inputs @ input_weights.T``. Working from there makes the cost of moving
        one input independent of how many there are.
        """
        shape = self.batch.architecture
        rest = self.batch.with_input_weights(np.eye(shape.n_entry)[None])
        slopes = [rest.input_gradient(entries, axis)[0] for axis in np.eye(shape.n_outputs)]
        return rest.predict(entries)[0], np.stack(slopes)

    def loss_gradient(self, rows: Rows) -> tuple[float, np.ndarray]:
        sweep = Pass(self.batch, len(rows))
        loss, gradient = sweep.loss_gradient(rows.inputs, rows.targets.T, rows.weights[None])
        return float(loss[0]), gradient[0]


@dataclass(frozen=True)
class Committee:
    """The mean of several networks' outputs, which is again a differentiable function."""

    members: tuple[Network, ...]

    def outputs(self, inputs: np.ndarray) -> np.ndarray:
        return np.mean([member.outputs(inputs) for member in self.members], axis=0)

    def input_gradient(self, inputs: np.ndarray, direction: np.ndarray) -> np.ndarray:
        slopes = [member.input_gradient(inputs, direction) for member in self.members]
        return np.mean(slopes, axis=0)

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        outputs = self.outputs(inputs)
        return softmax(outputs, axis=1) if self.members[0].softmax else outputs


@dataclass(frozen=True)
class Trained:
    """The iterate that was kept, and whether the training error is flat there.

    ``held_out`` predicts the validation rows without the optimism of having stopped on them: each
    half of their groups is predicted by the iterate that was best on the other half.
    """

    network: Network
    iteration: int
    at_minimum: bool
    held_out: np.ndarray | None


def predict(network: Network, inputs: np.ndarray) -> np.ndarray:
    """Probabilities or values, (row, output)."""
    outputs = network.outputs(inputs)
    return softmax(outputs, axis=1) if network.softmax else outputs


def train(
    start: Network,
    rows: Rows,
    validation: Rows | None = None,
    *,
    iterations: int = 200,
    weight_decay: float | Sequence[float] = 0.0,
    patience: int | None = None,
    report: Reporter = SILENT,
) -> Trained:
    """Minimise Σ_rows loss + ½ Σ_layers decay · ‖weights‖² by Polak–Ribière conjugate gradient.

    The decay is one number or one a layer, and is a prior's precision: it counts for less as rows
    are added. With ``validation``, the iterate of least squared error there is kept, and training
    ends ``patience`` iterations after the last improvement.
    """
    rates = _decay_rates(start.depths, weight_decay) / len(rows)
    rows = replace(
        rows, inputs=rows.inputs.astype(float), weights=rows.weights / rows.weights.sum()
    )
    passes = [rows.take(slice(at, at + ROWS_A_PASS)) for at in range(0, len(rows), ROWS_A_PASS)]
    watch = None if validation is None else _Watch(start, validation)
    done, steepest = 0, 0.0

    def objective(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        nonlocal steepest
        network, gradient = start.with_parameters(parameters), rates * parameters
        total = 0.5 * float(gradient @ parameters)
        for part in passes:
            report(done / iterations, "Training a network")
            loss, slope = network.loss_gradient(part)
            total, gradient = total + loss, gradient + slope
        if not done or total < first:
            steepest = max(steepest, float(np.linalg.norm(gradient)))
        return total, gradient

    def after_iteration(intermediate_result: OptimizeResult) -> None:
        nonlocal done
        done += 1
        if watch is not None:
            watch.see(start.with_parameters(intermediate_result.x.copy()), done)
            if patience is not None and done - watch.iterations.max() >= patience:
                raise StopIteration

    first = objective(start.parameters)[0]
    options = {"maxiter": iterations, "gtol": 1e-7}
    found = minimize(
        objective,
        start.parameters,
        jac=True,
        method="CG",
        callback=after_iteration,
        options=options,
    )
    network = start.with_parameters(found.x) if watch is None else watch.best
    flat = bool(np.linalg.norm(objective(network.parameters)[1]) <= FLAT_TOLERANCE * steepest)
    if watch is None:
        return Trained(network, done, flat, None)
    return Trained(network, int(watch.iterations[2]), flat, watch.held_out)


class _Watch:
    """The best iterate so far on each half of the validation rows, and on all of them."""

    def __init__(self, start: Network, rows: Rows) -> None:
        self.rows = replace(rows, inputs=rows.inputs.astype(float))
        odd = np.unique(rows.groups, return_inverse=True)[1] % 2 == 1
        self.parts = np.stack([odd, ~odd, np.ones_like(odd)])
        self.losses, self.iterations = np.full(3, np.inf), np.zeros(3, int)
        self.best, self.held_out = start, np.zeros(rows.targets.shape)
        self.see(start, 0)

    def see(self, network: Network, iteration: int) -> None:
        predictions = predict(network, self.rows.inputs)
        errors = np.square(predictions - self.rows.targets).sum(axis=1)
        losses = self.parts @ (errors * self.rows.weights)
        better = losses <= self.losses
        self.losses[better], self.iterations[better] = losses[better], iteration
        others = ~self.parts[:2][better[:2]]
        np.copyto(self.held_out, predictions, where=others.any(axis=0)[:, None])
        if better[2]:
            self.best = network


def _decay_rates(depths: np.ndarray, weight_decay: float | Sequence[float]) -> np.ndarray:
    rates, n_layers = np.asarray(weight_decay, float), depths.max() + 1
    if rates.shape not in ((), (n_layers,)):
        raise InputError(
            f"weight_decay must be one number, or {n_layers} numbers: one a layer of weights."
        )
    return np.where(depths < 0, 0, np.broadcast_to(rates, n_layers)[depths])
