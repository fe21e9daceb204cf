"""A batch of tanh networks of one architecture, evaluated and differentiated together.

Inside a pass, activations are laid out as (unit, network, row). The layer that reads the inputs is
then one matrix product for the whole batch, and each layer's units are one contiguous block.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

ROWS_AT_ONCE = 1024
"""Rows evaluated in one pass when predicting, so that activations stay in the cache."""


@dataclass(frozen=True)
class Architecture:
    """Layer sizes. ``direct`` adds input-to-output weights; ``softmax`` makes a classifier."""

    n_inputs: int
    hidden: tuple[int, ...]
    n_outputs: int
    direct: bool = False
    softmax: bool = False

    @property
    def n_entry(self) -> int:
        """Units that read the inputs: the first hidden layer, then any directly fed outputs."""
        if not self.hidden:
            return self.n_outputs
        return self.hidden[0] + self.direct * self.n_outputs

    @property
    def blocks(self) -> list[tuple[int, int]]:
        """(units, fan-in) of each layer. Every unit also has a bias."""
        inner = pairwise((*self.hidden, self.n_outputs))
        return [(self.n_entry, self.n_inputs), *((units, fan_in) for fan_in, units in inner)]

    @property
    def n_parameters(self) -> int:
        return sum(units * (fan_in + 1) for units, fan_in in self.blocks)


@dataclass(frozen=True)
class Networks:
    """Networks whose parameters are the rows of one (network, parameter) array.

    Arithmetic is done in the dtype of that array.
    """

    architecture: Architecture
    parameters: np.ndarray

    @classmethod
    def random(
        cls, architecture: Architecture, count: int, rng: np.random.Generator, spread: float = 1.0
    ) -> "Networks":
        """Float32 networks that start near zero output, for inputs of unit variance."""
        networks = cls(architecture, np.zeros((count, architecture.n_parameters), np.float32))
        for layer, units in zip(networks.layers, architecture.hidden, strict=False):
            fan_in = layer.shape[2] - 1
            layer[:, :units] = rng.standard_normal((count, units, fan_in + 1))
            # Biases keep their unit spread: tanh is odd, so unbiased units learn even shapes,
            # such as squares and products, very slowly.
            layer[:, :units, :-1] *= spread / np.sqrt(max(fan_in, 1))
        if architecture.hidden:
            last = networks.layers[-1][:, :, :-1]
            last[:] = 0.1 * rng.standard_normal(last.shape) / np.sqrt(last.shape[2])
        return networks

    def __len__(self) -> int:
        return len(self.parameters)

    @property
    def layers(self) -> list[np.ndarray]:
        """Writable views, each (network, unit, fan-in + 1) with the bias last."""
        views, start = [], 0
        for units, fan_in in self.architecture.blocks:
            stop = start + units * (fan_in + 1)
            views.append(self.parameters[:, start:stop].reshape(len(self), units, fan_in + 1))
            start = stop
        return views

    @property
    def input_weights(self) -> np.ndarray:
        """A writable view of the weights that leave the inputs: (network, entry unit, input)."""
        return self.layers[0][:, :, :-1]

    def take(self, which: np.ndarray | slice | list[int]) -> "Networks":
        """A copy of some of the networks."""
        return Networks(self.architecture, self.parameters[which].copy())

    def with_input_weights(self, weights: np.ndarray) -> "Networks":
        """A copy with other input weights, which may be for another number of inputs."""
        old = self.architecture
        new = Architecture(weights.shape[2], old.hidden, old.n_outputs, old.direct, old.softmax)
        result = Networks(new, np.empty((len(self), new.n_parameters), self.parameters.dtype))
        result.input_weights[:] = weights
        result.layers[0][:, :, -1] = self.layers[0][:, :, -1]
        for target, source in zip(result.layers[1:], self.layers[1:], strict=True):
            target[:] = source
        return result

    def outputs(self, inputs: np.ndarray) -> np.ndarray:
        """Logits or values for (row, input) ``inputs``, as (network, row, output)."""
        return np.concatenate([p.output.transpose(1, 2, 0) for p in self._passes(inputs)], axis=1)

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        """Probabilities or values, as (network, row, output)."""
        return np.concatenate([p.prediction().transpose(1, 2, 0) for p in self._passes(inputs)], 1)

    def predict_mean(self, inputs: np.ndarray) -> np.ndarray:
        """The networks' mean prediction, as (row, output)."""
        return np.concatenate([p.prediction().mean(axis=1).T for p in self._passes(inputs)])

    def input_gradient(self, inputs: np.ndarray, direction: np.ndarray) -> np.ndarray:
        """Gradient of Σ_k direction[row, k] · output_k by the inputs: (network, row, input)."""
        sweep = Pass(self, len(inputs))
        sweep.feed(inputs)
        sweep.output[:] = np.broadcast_to(direction, (len(inputs), len(sweep.output))).T[:, None]
        sweep.backward()
        return sweep.entry.transpose(1, 2, 0) @ self.input_weights

    def _passes(self, inputs: np.ndarray) -> Iterator["Pass"]:
        for start in range(0, max(len(inputs), 1), ROWS_AT_ONCE):
            rows = inputs[start : start + ROWS_AT_ONCE]
            sweep = Pass(self, len(rows))
            sweep.feed(rows)
            yield sweep


class Pass:
    """Buffers for repeated forward and backward passes of ``networks`` over ``n_rows`` rows.

    It reads the parameters through views, so it follows updates made in place. The backward pass
    overwrites each buffer with the gradient by that layer's pre-activations.
    """

    def __init__(self, networks: Networks, n_rows: int) -> None:
        shape, dtype = networks.architecture, networks.parameters.dtype

        def buffer(units: int) -> np.ndarray:
            return np.empty((units, len(networks), n_rows), dtype)

        self.architecture = shape
        self.layers = networks.layers
        self.gradient = Networks(shape, np.zeros_like(networks.parameters))
        self._gradients = self.gradient.layers
        self.entry = buffer(shape.n_entry)
        self._hidden = [self.entry[:units] for units in shape.hidden[:1]]
        self._hidden += [buffer(units) for units in shape.hidden[1:]]
        self._spare = [buffer(units) for units in shape.hidden]
        self._output_spare = buffer(shape.n_outputs)
        self._fed = shape.direct or not shape.hidden
        self.output = self.entry[-shape.n_outputs :] if self._fed else buffer(shape.n_outputs)
        self.flat_entry = self.entry.reshape(shape.n_entry * len(networks), n_rows)
        self._ones = np.ones(n_rows, dtype)
        # Below this, probabilities become subnormal floats, which are very slow to multiply. It is
        # an array because NumPy's maximum is vectorised only then.
        self._lowest_logits = np.full(self.output.shape[1:], -30, dtype)

    def feed(self, inputs: np.ndarray) -> None:
        """Run forward from (row, input) ``inputs``, leaving logits or values in ``output``."""
        first = self.layers[0].transpose(1, 0, 2)
        weights = first[:, :, :-1].reshape(first.shape[0] * first.shape[1], first.shape[2] - 1)
        np.matmul(weights, inputs.T.astype(weights.dtype, copy=False), out=self.flat_entry)
        self.entry += first[:, :, -1:]
        self.forward()

    def forward(self) -> None:
        """Run forward from the pre-activations in ``entry``."""
        above = [*self._hidden[1:], self.output]
        for below, layer, out in zip(self._hidden, self.layers[1:], above, strict=False):
            np.tanh(below, out=below)
            if out is self.output and self._fed:
                # Directly fed outputs have had their bias, with the inputs.
                np.matmul(layer[:, :, :-1], _by_network(below), out=_by_network(self._output_spare))
                out += self._output_spare
            else:
                np.matmul(layer[:, :, :-1], _by_network(below), out=_by_network(out))
                out += layer[:, :, -1].T[:, :, None]

    def prediction(self) -> np.ndarray:
        """Turn ``output`` into probabilities, for a classifier, and return it."""
        if self.architecture.softmax:
            self.output -= self.output.max(axis=0)
            np.maximum(self.output, self._lowest_logits, out=self.output)
            np.exp(self.output, out=self.output)
            self.output *= np.reciprocal(self.output.sum(axis=0))
        return self.output

    def residual(
        self, targets: np.ndarray, weights: np.ndarray, measure: bool
    ) -> np.ndarray | None:
        """Replace ``output`` by the loss's gradient; if ``measure``, return each network's loss.

        The loss is Σ_rows weight × (cross-entropy, or half the squared error summed over outputs).
        ``targets`` is (output, row), one-hot for classes; ``weights`` is (network, row).
        """
        out, loss = self.prediction(), None
        if measure and self.architecture.softmax:
            loss = -(np.log(np.einsum("kbn,kn->bn", out, targets)) * weights).sum(axis=1)
        out -= targets[:, None]
        if measure and not self.architecture.softmax:
            loss = 0.5 * (np.einsum("kbn,kbn->bn", out, out) * weights).sum(axis=1)
        out *= weights
        return loss

    def backward(self) -> None:
        """From a gradient in ``output``, fill ``entry`` and all but the first layer's gradient."""
        delta = self.output
        for index in reversed(range(len(self._hidden))):
            below, spare = self._hidden[index], self._spare[index]
            weights, gradient = self.layers[index + 1][:, :, :-1], self._gradients[index + 1]
            np.matmul(_by_network(delta), below.transpose(1, 2, 0), out=gradient[:, :, :-1])
            if not (delta is self.output and self._fed):
                gradient[:, :, -1] = (delta @ self._ones).T
            if len(delta) == 1:
                # matmul has no fast path for an outer product.
                spare[:] = weights.transpose(2, 0, 1)
                spare *= delta
            else:
                np.matmul(weights.transpose(0, 2, 1), _by_network(delta), out=_by_network(spare))
            np.square(below, out=below)
            np.subtract(1, below, out=below)
            below *= spare
            delta = below

    def loss_gradient(
        self, inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The loss of `residual`, (network,), and its gradient, (network, parameter), noise-free.

        The gradient is a buffer that the next call overwrites.
        """
        self.feed(inputs)
        loss = self.residual(targets, weights, measure=True)
        assert loss is not None
        self.backward()
        first = self._gradients[0].transpose(1, 0, 2)
        first[:, :, :-1] = (self.flat_entry @ inputs).reshape(*first.shape[:2], inputs.shape[1])
        first[:, :, -1] = self.entry @ self._ones
        return loss, self.gradient.parameters


def _by_network(activations: np.ndarray) -> np.ndarray:
    return activations.transpose(1, 0, 2)
