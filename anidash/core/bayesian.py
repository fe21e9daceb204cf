"""Neal's Bayesian network: Hamiltonian Monte Carlo for the weights, Gibbs for their precisions.

Each group of weights is N(0, 1/τ), and τ is Gamma with shape a/2 and mean 1/width². The input
weights form one group (level 0), or one for each column (level 1). At level 2 the columns' τ share
a width, which is learned too. Direct connections have precisions of their own, in the same way.
"""

import itertools
from dataclasses import dataclass

import numpy as np

from anidash.core.hmc import Chains
from anidash.core.network import Architecture, Networks, Pass
from anidash.parallel.progress import SILENT, Reporter

VAGUE_SHAPE, LESS_VAGUE_SHAPE = 0.5, 1.0
INPUT_WIDTH, INNER_WIDTH, NOISE_WIDTH = 0.05, 0.5, 0.05
N_LEAPS, PERSISTENCE = 50, 0.9
MAX_DRAWS = 100
"""Draws kept of each chain; neighbours are too alike to be worth their cost in predicting."""


@dataclass(frozen=True)
class Posterior:
    """Draws of the weights (draw, chain, parameter) and of the noise's standard deviation."""

    architecture: Architecture
    parameters: np.ndarray
    noise: np.ndarray
    acceptance: np.ndarray

    def networks(self, chains: slice = slice(None)) -> Networks:
        """The draws of some chains, ordered by draw and then by chain."""
        draws = self.parameters[:, chains]
        return Networks(self.architecture, draws.reshape(-1, draws.shape[2]).copy())


def draw_precisions(
    rng: np.random.Generator,
    shape: np.ndarray | float,
    variance: np.ndarray | float,
    count: np.ndarray | float,
    squares: np.ndarray,
) -> np.ndarray:
    """τ given ``count`` normal values and their sum of ``squares``. Its prior mean: 1/variance."""
    return rng.gamma(np.broadcast_to((shape + count) / 2, squares.shape)) * (
        2 / (shape * variance + squares)
    )


class Prior:
    """The precision of every parameter of every chain, and its Gibbs update."""

    def __init__(self, shape: Architecture, source: np.ndarray, levels: int, n_chains: int) -> None:
        columns = np.unique(source, return_inverse=True)[1] if levels else np.zeros_like(source)
        n_columns, n_hidden = columns.max() + 1, sum(shape.hidden[:1])
        marks = Networks(shape, np.zeros((1, shape.n_parameters), int))
        entry = marks.layers[0][0]
        widths: list[float] = []
        self.families: list[slice] = []
        for units in (entry[:n_hidden], entry[n_hidden:]):
            if len(units):
                self.families.append(slice(len(widths), len(widths) + n_columns))
                units[:, :-1], units[:, -1] = len(widths) + columns, len(widths) + n_columns
                widths += [INPUT_WIDTH] * n_columns + [1.0]
        self.inner: list[int] = []
        for layer in marks.layers[1:]:
            self.inner.append(len(widths))
            layer[0, :, :-1], layer[0, :, -1] = len(widths), len(widths) + 1
            widths += [INNER_WIDTH / np.sqrt(layer.shape[2] - 1), 1.0]
        self.group = marks.parameters[0]
        self.counts = np.bincount(self.group)
        self.variances = np.tile(np.square(widths), (n_chains, 1))
        self.shapes = np.full(len(widths), VAGUE_SHAPE)
        self.precisions = 1 / self.variances
        self.ceilings = np.full(len(widths), np.inf)
        self.ceilings[self.inner] = 1
        for family in self.families:
            self.ceilings[family] = len(source)
            self.shapes[family] = LESS_VAGUE_SHAPE if levels == 2 else VAGUE_SHAPE
        self.shared = self.families if levels == 2 else []

    def hold_open(self) -> None:
        """Keep the priors wide, for the start of the warm-up.

        A chain whose weights shrink before they have found a nonlinear signal takes very long to
        find it afterwards.
        """
        np.minimum(self.precisions, self.ceilings, out=self.precisions)

    def update(self, parameters: np.ndarray, rng: np.random.Generator) -> None:
        squares = np.stack([np.bincount(self.group, row) for row in np.square(parameters)])
        self.precisions = draw_precisions(rng, self.shapes, self.variances, self.counts, squares)
        for family in self.shared:
            # A Gamma prior on the shared variance, not on its inverse, keeps this draw exact.
            members = self.precisions[:, family]
            count, total = (
                LESS_VAGUE_SHAPE * members.shape[1],
                LESS_VAGUE_SHAPE * members.sum(axis=1),
            )
            shared = draw_precisions(rng, VAGUE_SHAPE, INPUT_WIDTH**-2, count, total)
            self.variances[:, family] = shared[:, None]


class Energy:
    """Minus the log posterior of the weights, given the precisions, as an `hmc.Potential`."""

    def __init__(
        self, networks: Networks, inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray
    ) -> None:
        dtype, self.shape = networks.parameters.dtype, networks.architecture
        self.networks, self.sweep = networks, Pass(networks, len(inputs))
        self.rows = np.column_stack([inputs, np.ones(len(inputs))]).astype(dtype)
        self.columns = np.ascontiguousarray(self.rows.T)
        self.weights = weights.astype(dtype)
        self.targets = np.repeat(targets.T[:, None], len(networks), axis=1).astype(dtype)
        self.first = networks.layers[0]
        self.first_gradient = self.sweep.gradient.layers[0]
        self.entry = self.sweep.entry.transpose(1, 0, 2)
        self.masses = self.weights @ np.square(self.rows)
        self.set(np.ones(networks.parameters.shape), np.ones((len(networks), targets.shape[1])))

    def set(self, precisions: np.ndarray, noise: np.ndarray) -> None:
        """Set the precisions of the parameters and of the noise (chain, output; 1 for classes)."""
        self.precisions, self.noise = precisions.astype(self.rows.dtype), noise
        self.factors = (noise.T[:, :, None] * self.weights).astype(self.rows.dtype)

    def __call__(self, position: np.ndarray, measure: bool) -> tuple[np.ndarray | None, np.ndarray]:
        out, energy = self._forward(), None
        gradient = self.precisions * position
        if measure and self.shape.softmax:
            misfit = -np.log(out) * self.targets
        out -= self.targets
        if measure:
            misfit = misfit if self.shape.softmax else 0.5 * np.square(out)
            energy = (misfit * self.factors).sum(axis=(0, 2), dtype=float)
            energy += 0.5 * (gradient * position).sum(axis=1, dtype=float)
        out *= self.factors
        self.sweep.backward()
        np.matmul(self.entry, self.rows, out=self.first_gradient)
        gradient += self.sweep.gradient.parameters
        return energy, gradient

    def squared_errors(self) -> np.ndarray:
        """Weighted sums over the rows, (chain, output)."""
        return (np.square(self._forward() - self.targets) * self.weights).sum(axis=2).T

    def scales(self, prior: Prior) -> np.ndarray:
        """Neal's relative step sizes: 1/√curvature, estimated from the precisions alone."""
        curvature = Networks(self.shape, self.precisions.astype(float))
        layers, totals = curvature.layers, self.masses[:, -1:, None]
        output = self.noise * (0.25 if self.shape.softmax else 1)
        units = output
        for layer, group in zip(layers[:0:-1], prior.inner[::-1], strict=True):
            layer += units[:, :, None] * totals
            below = units.sum(axis=1) / prior.precisions[:, group]
            units = np.repeat(below[:, None], layer.shape[2] - 1, axis=1)
        if self.shape.hidden and self.shape.direct:
            units = np.hstack([units, output])
        layers[0] += units[:, :, None] * self.masses[:, None]
        return curvature.parameters**-0.5

    def _forward(self) -> np.ndarray:
        np.matmul(self.first, self.columns, out=self.entry)
        self.sweep.forward()
        return self.sweep.prediction()


def sample(
    architecture: Architecture,
    inputs: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    *,
    source: np.ndarray,
    levels: int,
    n_updates: int,
    rng: np.random.Generator,
    report: Reporter = SILENT,
) -> Posterior:
    """Run one chain for each row of ``weights`` (chain, row), and drop the first quarter.

    An update is one trajectory of `N_LEAPS` steps and one Gibbs draw. Inputs with the same
    ``source`` share a precision. A row's weight is the power of its likelihood.
    """
    networks = Networks.random(architecture, len(weights), rng)
    prior = Prior(architecture, source, levels, len(weights))
    energy = Energy(networks, inputs, targets, weights)
    chains = Chains.at(networks.parameters, 0.1, rng)
    noise, counts = energy.noise, weights.sum(axis=1, keepdims=True)
    warm_up = n_updates // 4
    kept = set(np.linspace(warm_up, n_updates - 1, MAX_DRAWS).astype(int))
    draws, noises, chances, calls = [], [], [], itertools.count()

    def potential(position: np.ndarray, measure: bool) -> tuple[np.ndarray | None, np.ndarray]:
        if next(calls) % 10 == 0:
            report(update / n_updates, "Sampling the posterior")
        return energy(position, measure)

    for update in range(n_updates):
        prior.update(networks.parameters, rng)
        if update < warm_up // 2:
            prior.hold_open()
        if not architecture.softmax:
            noise = draw_precisions(
                rng, VAGUE_SHAPE, NOISE_WIDTH**2, counts, energy.squared_errors()
            )
        energy.set(prior.precisions[:, prior.group], noise)
        # At first the energy that the weights lose in falling must be let out.
        persistence = PERSISTENCE if update >= warm_up // 10 else 0.0
        chance = chains.move(potential, energy.scales(prior), N_LEAPS, persistence, rng)
        if update < warm_up:
            chains.tune(chance, 0.05 + 0.3 * (1 - update / warm_up) ** 2)
        else:
            chances.append(chance)
        if update in kept:
            draws.append(networks.parameters.copy())
            noises.append(noise**-0.5)
    return Posterior(architecture, np.stack(draws), np.stack(noises), np.mean(chances, axis=0))
