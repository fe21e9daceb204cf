"""Ridge regression, with its penalty chosen by leaving each training row out.

Classes are fitted as one-hot targets, and the left-out scores are then turned into probabilities
by linear discriminant analysis. Unlike a logistic model this needs no iterations, whatever the
number of classes. Features are ordered by forward selection.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from anidash.learners.dataset import Dataset
from anidash.learners.protocol import CrossValidated, Fitted, Model
from anidash.parallel.progress import Reporter

PENALTIES = np.logspace(-9, 2, 23)
"""Per row, for inputs of unit variance. The low end is for spectra, whose columns nearly repeat."""
TEMPERATURES = np.array([0.25, 0.35, 0.5, 0.7, 1.0, 1.4])
"""The discriminant takes scores to be normal; where they are not, it is too sure of itself."""
MANY_ROWS = 8
"""With this many rows an input, every row may be given the mean leverage, which costs nothing."""
MOST_STEPS = 60
"""Of forward selection. Later features are ordered by what they would add at that point."""


@dataclass(frozen=True)
class Linear:
    def cross_validate(
        self,
        data: Dataset,
        active: np.ndarray,
        state: None,
        rank: bool,
        seed: int,
        report: Reporter,
    ) -> CrossValidated:
        return _train(data, active, rank, report)[0]

    def fit(
        self, data: Dataset, weight: float, final: bool, state: None, seed: int, report: Reporter
    ) -> list[Fitted]:
        validated, models = _train(
            data, data.everywhere(np.ones(len(data), bool), final), False, report
        )
        return [Fitted(validated.prediction, models)]


def outputs(model: Model, inputs: np.ndarray) -> np.ndarray:
    scores = inputs @ model["weights"] + model["bias"]
    return softmax(scores, axis=1) if model["classes"] else scores


def _train(
    data: Dataset, active: np.ndarray, rank: bool, report: Reporter
) -> tuple[CrossValidated, list[Model]]:
    predictions, models, importance = [], [], np.zeros(active.shape)
    for fit, features in enumerate(active):
        report(fit / len(active), "Fitting linear models")
        rows, own = data.training[fit], features[data.source]
        inputs, targets = data.inputs.compress(own, axis=1), data.targets[rows]
        share = data.weights[rows] / data.weights[rows].sum()
        centre, mean = share @ inputs[rows], share @ targets
        root = np.sqrt(share)[:, None]
        design, wanted = (inputs[rows] - centre) * root, (targets - mean) * root
        weights, left_out = ridge(design, wanted, share)
        bias = mean - centre @ weights
        if data.classes:
            mixing, offset = _discriminant(left_out / root, targets, share)
            weights, bias = weights @ mixing, (bias - mean) @ mixing + offset
        models.append(
            {"learner": "linear", "weights": weights, "bias": bias, "classes": data.classes}
        )
        predictions.append(outputs(models[-1], inputs[data.held_rows[fit]]))
        if rank:
            source = (np.cumsum(features) - 1)[data.source[own]]
            importance[fit, features] = forward_gains(design, wanted, source)
    return CrossValidated(np.vstack(predictions), importance), models


def ridge(
    design: np.ndarray, wanted: np.ndarray, share: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The weights at the best penalty, and each row's prediction had it been left out.

    Both matrices are centred, and their rows multiplied by the root of their ``share``.
    """
    n_rows, n_inputs = design.shape
    tall = n_rows >= n_inputs
    squares, axes = np.linalg.eigh(design.T @ design if tall else design @ design.T)
    real = squares > 1e-13 * max(squares[-1], 1e-30)
    squares, axes = squares[real], axes[:, real]
    shrink = squares[:, None] / (squares[:, None] + PENALTIES)
    if n_rows > MANY_ROWS * n_inputs:
        along = axes.T @ (design.T @ wanted)
        explained = np.square(along).sum(axis=1) / squares @ (shrink * (2 - shrink))
        free = 1 - (1 + shrink.sum(axis=0)) / n_rows
        best = int(((np.square(wanted).sum() - explained) / np.square(free)).argmin())
        weights = axes @ (along / (squares + PENALTIES[best])[:, None])
        return weights, wanted - (wanted - design @ weights) / free[best]
    basis = design @ (axes / np.sqrt(squares)) if tall else axes
    along = basis.T @ wanted
    # Leaving a row out divides its residual by 1 − h, where h is its leverage.
    free = np.maximum(1 - share[:, None] - np.square(basis) @ shrink, 1e-9)
    fitted = basis @ (shrink[:, :, None] * along[:, None]).reshape(
        len(along), free.shape[1] * wanted.shape[1]
    )
    misses = wanted[:, None] - fitted.reshape(*free.shape, -1)
    best = int((np.einsum("npk,npk->np", misses, misses) / np.square(free)).sum(axis=0).argmin())
    weights = design.T @ (basis @ (along / (squares + PENALTIES[best])[:, None]))
    return weights, wanted - misses[:, best] / free[:, best, None]


def _discriminant(
    scores: np.ndarray, targets: np.ndarray, share: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The matrix and offsets that turn centred ``scores`` into the classes' logits."""
    prior = np.maximum(share @ targets, 1e-12)
    means = (targets.T * share) @ scores / prior[:, None]
    within = scores - targets @ means
    spread = (within.T * share) @ within
    spread += (1e-3 * np.trace(spread) / len(prior) + 1e-6) * np.eye(len(prior))
    mixing = np.linalg.solve(spread, means.T)
    offset = -0.5 * np.vecdot(means, mixing.T)
    # Left-out scores with no signal lean away from their rows' classes; that is nothing to learn.
    if share @ np.vecdot(scores, targets) <= 0:
        return 0 * mixing, np.log(prior)
    logits = (scores @ mixing + offset).T.astype(np.float32)
    logits -= logits.max(axis=0)
    chances = np.exp(TEMPERATURES[:, None, None].astype(np.float32) * logits)
    chances *= prior[:, None].astype(np.float32)
    chances /= chances.sum(axis=1, keepdims=True)
    best = TEMPERATURES[(np.square(chances - targets.T).sum(axis=1) @ share).argmin()]
    return best * mixing, best * offset + np.log(prior)


def forward_gains(design: np.ndarray, wanted: np.ndarray, source: np.ndarray) -> np.ndarray:
    """The variance that each feature explains as it enters, less what it would by chance."""
    n_rows, n_features = len(design), int(source[-1]) + 1
    first = np.searchsorted(source, np.arange(n_features + 1))
    gram, link, left = design.T @ design, design.T @ wanted, np.square(wanted).sum()
    whole = gram.diagonal()
    # The small ridge keeps a copy, of which only rounding is left, from explaining anything.
    unused, widths = whole * (1 + 1e-6) + 1e-12, np.diff(first)
    taken = np.empty(gram.shape)
    gains, waiting, count = np.zeros(n_features), np.ones(n_features, bool), 0
    for _ in range(min(n_features, MOST_STEPS)):
        offered = np.bincount(source, np.vecdot(link, link) / unused)
        chance = left / max(n_rows - count, 1)
        # A feature's worth is χ² with a degree for each input; this is its excess, in one degree.
        excess = offered - chance * (widths + np.sqrt(2 * widths) - 1 - np.sqrt(2))
        gains[waiting] = excess[waiting]
        feature = int(np.where(waiting, excess, -np.inf).argmax())
        if count + widths[feature] > n_rows / 2:
            break
        waiting[feature] = False
        for i in range(first[feature], first[feature + 1]):
            root = np.sqrt(unused[i])
            taken[count] = step = (gram[i] - taken[:count, i] @ taken[:count]) / root
            explained = link[i] / root
            link -= np.outer(step, explained)
            unused = np.maximum(unused - np.square(step), 1e-6 * whole + 1e-12)
            left, count = max(left - explained @ explained, 0), count + 1
    return np.maximum(gains, 0)
