"""RBF and wavelet networks (the latter after Zhang and Benveniste 1992).

A unit reads u_j = (x_j − t_j)/s_j, with its own translation and width for every input. These are
stored as u = slope · x + offset, so that ignoring an input is an ordinary point, a slope of 0. The
outputs are linear in the units.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_softmax

from anidash.core.ordinary import Rows
from anidash.errors import InputError

MAX_INPUTS = 200
"""Past this, a unit's product over the inputs can overflow, and it is near 0 for every row."""
CELLS_AT_ONCE = 2**16

Units = Callable[[np.ndarray], np.ndarray]


def gaussian(u: np.ndarray) -> np.ndarray:
    """exp(−½ Σ_j u_j²), from (unit, input, row) to (unit, row)."""
    return np.exp(-0.5 * np.einsum("hjn,hjn->hn", u, u))


def gaussian_log_slope(u: np.ndarray) -> np.ndarray:
    return np.negative(u, out=u)


def wavelet(u: np.ndarray) -> np.ndarray:
    """Π_j ψ(u_j), where ψ(u) = −u·exp(−u²/2), times √e so that its peak is 1."""
    # The slope below divides by u, so the product must not be exactly 0 for want of one factor.
    u[u == 0] = 1e-12
    np.clip(u, -30, 30, out=u)
    return u.prod(axis=1) * gaussian(u) * (-np.sqrt(np.e)) ** u.shape[1]


def wavelet_log_slope(u: np.ndarray) -> np.ndarray:
    return np.subtract(np.reciprocal(u), u, out=u)


@dataclass(frozen=True)
class BasisNetwork:
    """One layer of local units. ``log_slope`` gives ∂ log|unit| / ∂u, and may overwrite u."""

    units: Units
    log_slope: Units
    n_units: int
    n_inputs: int
    softmax: bool
    parameters: np.ndarray

    @classmethod
    def random(
        cls, kind: str, n_units: int, rows: Rows, softmax: bool, rng: np.random.Generator
    ) -> "BasisNetwork":
        """An "rbf" or "wavelet" network whose units start as wide bumps around random rows."""
        n_inputs = rows.inputs.shape[1]
        if n_inputs > MAX_INPUTS:
            raise InputError(
                f"network={kind!r} takes at most {MAX_INPUTS} inputs once encoded, and this table "
                f"has {n_inputs:,}; use network='mlp', or fewer columns."
            )
        centres = rows.inputs[rng.choice(len(rows), n_units, replace=n_units > len(rows))]
        slopes = np.full(centres.shape, (1 if kind == "rbf" else 0.5) / np.sqrt(n_inputs))
        if kind == "rbf":
            shape, offsets = (gaussian, gaussian_log_slope), -slopes * centres
        else:
            # ψ peaks at −1. A unit centred on ψ's zero would vanish with each added input.
            slopes *= rng.choice([-1, 1], slopes.shape)
            shape, offsets = (wavelet, wavelet_log_slope), -1 - slopes * centres
        last = 0.1 * rng.standard_normal(rows.targets.shape[1] * (n_units + 1))
        parameters = np.concatenate([slopes.ravel(), offsets.ravel(), last])
        return cls(*shape, n_units, n_inputs, softmax, parameters)

    @property
    def depths(self) -> np.ndarray:
        marks = np.full(len(self.parameters), -1)
        slopes, _, last = self._split(marks)
        slopes[:], last[:, :-1] = 0, 1
        return marks

    def with_parameters(self, parameters: np.ndarray) -> "BasisNetwork":
        return replace(self, parameters=parameters)

    def outputs(self, inputs: np.ndarray) -> np.ndarray:
        return np.concatenate([self._forward(inputs[part])[2] for part in self._parts(inputs)])

    def input_gradient(self, inputs: np.ndarray, direction: np.ndarray) -> np.ndarray:
        slopes, _, last = self._split(self.parameters)
        direction = np.broadcast_to(direction, (len(inputs), len(last)))
        gradient = np.empty(inputs.shape)
        for part in self._parts(inputs):
            u, units, _ = self._forward(inputs[part])
            gradient[part] = np.einsum("hjn,hj->nj", self._back(u, units, direction[part]), slopes)
        return gradient

    def loss_gradient(self, rows: Rows) -> tuple[float, np.ndarray]:
        loss, gradient = 0.0, np.zeros_like(self.parameters)
        slopes, offsets, last = self._split(gradient)
        for part in map(rows.take, self._parts(rows.inputs)):
            u, units, outputs = self._forward(part.inputs)
            if self.softmax:
                logs = log_softmax(outputs, axis=1)
                losses, residual = -logs * part.targets, np.exp(logs) - part.targets
            else:
                residual = outputs - part.targets
                losses = 0.5 * np.square(residual)
            loss += float(part.weights @ losses.sum(axis=1))
            residual *= part.weights[:, None]
            last[:, :-1] += (units @ residual).T
            last[:, -1] += residual.sum(axis=0)
            by_u = self._back(u, units, residual)
            slopes += np.einsum("hjn,jn->hj", by_u, np.ascontiguousarray(part.inputs.T))
            offsets += by_u.sum(axis=2)
        return loss, gradient

    def _split(self, flat: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Views: slopes and offsets (unit, input), then (output, unit + 1) with the bias last."""
        size = 2 * self.n_units * self.n_inputs
        slopes, offsets = flat[:size].reshape(2, self.n_units, self.n_inputs)
        return slopes, offsets, flat[size:].reshape(-1, self.n_units + 1)

    def _parts(self, inputs: np.ndarray) -> list[slice]:
        step = max(CELLS_AT_ONCE // (self.n_units * self.n_inputs), 64)
        return [slice(at, at + step) for at in range(0, max(len(inputs), 1), step)]

    def _forward(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        slopes, offsets, last = self._split(self.parameters)
        u = slopes[:, :, None] * np.ascontiguousarray(inputs.T, float)
        u += offsets[:, :, None]
        units = self.units(u)
        return u, units, units.T @ last[:, :-1].T + last[:, -1]

    def _back(self, u: np.ndarray, units: np.ndarray, direction: np.ndarray) -> np.ndarray:
        by_u = self.log_slope(u)
        by_u *= (units * (direction @ self._split(self.parameters)[2][:, :-1]).T)[:, None]
        return by_u
