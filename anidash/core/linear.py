"""Noise injection in a linear model, where the noise can be averaged out exactly.

With noise of variance σ_j² on input j, the expected squared error is

    mean_i ‖Wᵀx_i + θ − y_i‖² + Σ_j σ_j² ‖W_j‖².

Equal σ_j give ridge regression. Free σ_j, with mean(1/σ_j²) = 1/σ², give the lasso, or the group
lasso when there are several outputs or when several inputs share one gain.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.spatial.distance import cdist

from anidash.parallel.progress import SILENT, Reporter

N_ALTERNATIONS = 8
MAX_COMPRESSED = 1000


@dataclass(frozen=True)
class Linear:
    """A fitted model: ``weights`` (input, output), and the relevance σ/σ_j of each gain.

    ``pull`` is the size of each gain's correlation with the residual. For ANI it equals ``alpha``
    on the inputs in use, and is smaller on the others: the larger, the nearer to being used.
    """

    weights: np.ndarray
    intercept: np.ndarray
    relevance: np.ndarray
    pull: np.ndarray
    alpha: float
    converged: bool = True

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.weights + self.intercept


@dataclass(frozen=True)
class Design:
    """Centred rows, scaled so that ‖inputs @ W − targets‖² is the mean squared error.

    That holds up to a constant, because a tall table is compressed to a square one. ``source``
    gives the gain of each input, and ``curvature`` the largest eigenvalue of their covariance.
    """

    inputs: np.ndarray
    targets: np.ndarray
    input_means: np.ndarray
    target_means: np.ndarray
    source: np.ndarray
    curvature: float

    @classmethod
    def of(
        cls,
        inputs: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray | None = None,
        source: np.ndarray | None = None,
    ) -> "Design":
        """From (row, input) and (row, output). Inputs with the same ``source`` share a gain."""
        n, m = inputs.shape
        shares = np.full(n, 1 / n) if weights is None else weights.astype(float) / weights.sum()
        means = shares @ inputs, shares @ targets
        x, y = inputs - means[0], targets - means[1]
        x *= np.sqrt(shares)[:, None]
        y *= np.sqrt(shares)[:, None]
        if m < min(n, MAX_COMPRESSED):
            values, vectors = eigh(x.T @ x, driver="evd")
            kept = values > 1e-14 * values[-1]
            roots, axes = np.sqrt(values[kept])[:, None], vectors[:, kept].T
            x, y = roots * axes, axes @ (x.T @ y) / roots
        gains = np.arange(m) if source is None else np.unique(source, return_inverse=True)[1]
        return cls(x, y, *means, gains, _largest_eigenvalue(x))

    @property
    def n_gains(self) -> int:
        return int(self.source.max()) + 1

    def sizes(self, weights: np.ndarray, which: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The length of each gain's block of ``weights``, which are for the inputs ``which``."""
        squares = np.einsum("jk,jk->j", weights, weights)
        return np.sqrt(np.bincount(self.source[which], squares, self.n_gains))

    def correlation(self, weights: np.ndarray) -> np.ndarray:
        return self.inputs.T @ (self.targets - self.inputs @ weights)

    def result(
        self, weights: np.ndarray, relevance: np.ndarray, alpha: float, done: bool
    ) -> Linear:
        intercept = self.target_means - self.input_means @ weights
        pull = self.sizes(self.correlation(weights))
        return Linear(weights, intercept, relevance, pull, alpha, done)


def ridge(design: Design, noise_variance: float) -> Linear:
    """Linear NI. It is scikit-learn's ``Ridge`` with ``alpha`` = rows × σ²."""
    x, y = design.inputs, design.targets
    if x.shape[1] <= len(x):
        weights = _solve(x.T @ x, noise_variance, x.T @ y)
    else:
        weights = x.T @ _solve(x @ x.T, noise_variance, y)
    return design.result(weights, np.ones(design.n_gains), noise_variance, True)


def linear_ani(
    design: Design,
    noise_variance: float,
    *,
    start: Linear | None = None,
    tolerance: float = 1e-10,
    max_rounds: int = 5000,
    report: Reporter = SILENT,
) -> Linear:
    """Linear ANI. It is scikit-learn's ``Lasso`` or ``MultiTaskLasso`` at the result's ``alpha``.

    Ridge regression alternates with the best gains for its weights, r_j² ∝ ‖W_j‖. That alone never
    brings a gain to 0, nor back from it, so each round opens with a proximal gradient step, which
    does both. Neither step can raise the cost, which is convex.
    """
    d, rate = design.n_gains, noise_variance / design.n_gains
    shape = design.inputs.shape[1], design.targets.shape[1]
    weights = np.zeros(shape) if start is None else start.weights
    for turn in range(max_rounds + 1):
        correlation, sizes = design.correlation(weights), design.sizes(weights)
        pull, alpha = design.sizes(correlation), rate * sizes.sum()
        gap = max(pull.max() - alpha, 0) * sizes.sum() + np.abs(pull - alpha) @ sizes
        done = gap <= tolerance * alpha * sizes.sum() if alpha > 0 else pull.max() < 1e-14
        if done or turn == max_rounds:
            break
        weights = _shrink(design, weights + correlation / design.curvature, rate / design.curvature)
        used = np.flatnonzero(weights.any(axis=1))
        x = design.inputs[:, used]
        gram, cross = x.T @ x, x.T @ design.targets
        for _ in range(N_ALTERNATIONS):
            report(0, "Fitting a linear model")
            sizes = design.sizes(weights[used], used)
            gains = np.sqrt(d * sizes / sizes.sum())[design.source[used], None]
            weights[used] = gains * _solve(gains * gram * gains.T, noise_variance, gains * cross)
    relevance = np.sqrt(d * sizes / sizes.sum()) if alpha > 0 else np.zeros(d)
    return design.result(weights, relevance, float(alpha), bool(done))


def effective_parameters(design: Design, noise_variance: float, relevance: np.ndarray) -> float:
    """tr(X (XᵀX + nΣ)⁻¹ Xᵀ), where Σ holds σ_j² = σ²/r_j². The intercept is not counted."""
    gains = relevance[design.source]
    x = design.inputs[:, gains > 0] * gains[gains > 0]
    values = np.linalg.eigvalsh(x.T @ x if x.shape[1] <= len(x) else x @ x.T).clip(0)
    return float(np.sum(values / (values + noise_variance)))


def smoother_parameters(inputs: np.ndarray, noise_variance: float, relevance: np.ndarray) -> float:
    """Effective parameters of the Nadaraya–Watson smoother that noise injection aims at."""
    scaled = inputs * relevance / np.sqrt(noise_variance)
    return float(np.sum(1 / np.exp(-0.5 * cdist(scaled, scaled, "sqeuclidean")).sum(axis=1)))


def _solve(gram: np.ndarray, noise_variance: float, right: np.ndarray) -> np.ndarray:
    gram.flat[:: len(gram) + 1] += noise_variance
    return np.linalg.solve(gram, right)


def _shrink(design: Design, weights: np.ndarray, rate: float) -> np.ndarray:
    """The W that minimises ‖W − weights‖² + rate · (Σ_j ‖W_j‖)²."""
    sizes = design.sizes(weights)
    sums = np.cumsum(np.sort(sizes)[::-1])
    threshold = np.max(rate * sums / (1 + rate * np.arange(1, len(sizes) + 1)))
    return weights * (1 - threshold / np.maximum(sizes, threshold))[design.source, None]


def _largest_eigenvalue(x: np.ndarray) -> float:
    # Power iteration falls a little short, which is safe: steps up to twice as long still descend.
    vector, value = np.random.default_rng(0).standard_normal(x.shape[1]), 0.0
    for _ in range(12):
        vector = x.T @ (x @ (vector / (np.linalg.norm(vector) or 1)))
        value = float(np.linalg.norm(vector))
    return value
