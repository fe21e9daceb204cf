"""The gains r = σ/σ_j that stand between the inputs and a batch of networks, on their sphere."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class Gains:
    """One gain for each network and column. The inputs that encode a column share its gain.

    Every network has as many ``live`` columns as the others. The rest have no gain and no noise,
    and the constraint mean(r²) = 1 runs over the live ones.
    """

    values: np.ndarray
    """(network, column)."""
    source: np.ndarray
    """(input,): the column of each input, in ascending order with none missing."""
    live: np.ndarray
    """(network, column), boolean."""
    learn: bool = True
    """False holds the gains still, which is plain noise injection."""

    @classmethod
    def even(cls, count: int, source: np.ndarray, learn: bool = True) -> "Gains":
        live = np.ones((count, int(source.max(initial=-1)) + 1), bool)
        return cls(live.astype(np.float32), source, live, learn)

    @cached_property
    def radius(self) -> float:
        return float(np.sqrt(self.live[0].sum()))

    @property
    def live_inputs(self) -> np.ndarray:
        return self.live[:, self.source]

    @property
    def relevance(self) -> np.ndarray:
        """σ/σ_j, as (network, column)."""
        return np.abs(self.values)

    def copy(self) -> "Gains":
        return replace(self, values=self.values.copy())

    def fold(self, weights: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """What (network, unit, input) ``weights`` on the gained inputs do to the plain ones.

        ``out`` must not be ``weights``.
        """
        out = np.empty(weights.shape, np.result_type(weights, self.values)) if out is None else out
        # A copy broadcasts short rows several times as fast as a product does.
        out[:] = self.values.take(self.source, axis=1)[:, None]
        out *= weights
        return out

    def unfold_gradient(self, by_folded: np.ndarray, out: np.ndarray) -> None:
        """From a gradient by the folded weights to the gradient by the weights."""
        self.fold(by_folded, out=out)

    def gradient(self, weights: np.ndarray, by_folded: np.ndarray) -> np.ndarray:
        """From a gradient by the folded weights to the gradient by ``values``."""
        by_input = np.einsum("bui,bui->bi", weights, by_folded)
        if len(self.source) > self.live.shape[1]:
            by_input = np.add.reduceat(by_input, self._starts, axis=1)
        by_input *= self.live
        return by_input

    def tangent(self, gradient: np.ndarray) -> np.ndarray:
        """The part of ``gradient`` that lies along the sphere."""
        outward = np.vecdot(gradient, self.values) / max(self.radius**2, 1)
        return gradient - outward[:, None] * self.values

    def move(self, step: np.ndarray) -> None:
        """Subtract ``step`` and return to the sphere, in place."""
        values = self.values
        values -= step
        values *= (self.radius / np.sqrt(np.vecdot(values, values)))[:, None]

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.source, prepend=-1))


@dataclass(frozen=True)
class MatrixGains(Gains):
    """A full input × input matrix G for each network, flattened in ``values``.

    It can shrink any direction, not only an axis. Its squared Frobenius norm is the number of
    inputs: the paper's constraint on each column's norm would forbid dropping an input.
    """

    @classmethod
    def even(cls, count: int, source: np.ndarray, learn: bool = True) -> "MatrixGains":
        identity = np.eye(len(source), dtype=np.float32).ravel()
        return cls(np.tile(identity, (count, 1)), source, Gains.even(count, source).live, learn)

    @cached_property
    def radius(self) -> float:
        return float(np.sqrt(len(self.source)))

    @property
    def matrix(self) -> np.ndarray:
        return self.values.reshape(len(self.values), len(self.source), len(self.source))

    @property
    def relevance(self) -> np.ndarray:
        """The root mean square length of G's columns, over the inputs that encode each column."""
        squares = np.add.reduceat(np.square(self.matrix).sum(axis=1), self._starts, axis=1)
        return np.sqrt(squares / np.bincount(self.source))

    def fold(self, weights: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        return np.matmul(weights, self.matrix, out=out)

    def unfold_gradient(self, by_folded: np.ndarray, out: np.ndarray) -> None:
        np.matmul(by_folded, self.matrix.transpose(0, 2, 1), out=out)

    def gradient(self, weights: np.ndarray, by_folded: np.ndarray) -> np.ndarray:
        return (weights.transpose(0, 2, 1) @ by_folded).reshape(self.values.shape)


def mean_relevance(relevances: np.ndarray) -> np.ndarray:
    """The mean over replicates of (replicate, column) relevances, put back on their sphere."""
    mean = relevances.mean(axis=0, dtype=float)
    length = np.linalg.norm(mean)
    return mean * np.linalg.norm(relevances[0]) / length if length else mean
