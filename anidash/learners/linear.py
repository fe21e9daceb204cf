"""Ridge regression, with its penalty chosen by leaving each training row out.

Classes are fitted as one-hot targets, and the left-out scores are then turned into probabilities
by linear discriminant analysis. Unlike a logistic model this needs no iterations, whatever the
number of classes. A feature's importance is the variance of its part of the prediction.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from anidash.learners.dataset import Dataset
from anidash.learners.protocol import CrossValidated, Model
from anidash.parallel.progress import Reporter
from anidash.stats.ridge import leave_one_out

TEMPERATURES = np.array([0.25, 0.35, 0.5, 0.7, 1.0, 1.4])
"""The discriminant takes scores to be normal; where they are not, it is too sure of itself."""


@dataclass(frozen=True)
class RidgeLearner:
    def rank(
        self, data: Dataset, active: np.ndarray, state: None, seed: int, report: Reporter
    ) -> CrossValidated:
        return self.cross_validate(data, active, 1.0, state, seed, report)

    def cross_validate(
        self,
        data: Dataset,
        active: np.ndarray,
        weight: float,
        state: None,
        seed: int,
        report: Reporter,
    ) -> CrossValidated:
        predictions, models, importance = [], [], np.zeros(active.shape)
        for fold, features in enumerate(active):
            report(fold / len(active), "Fitting linear models")
            model, importance[fold] = _train(data, features, data.training[fold])
            models.append(model)
            predictions.append(outputs(model, data.held_inputs(fold, features)))
        return CrossValidated(np.vstack(predictions), models, importance)

    def fit(
        self, data: Dataset, features: np.ndarray, state: None, seed: int, report: Reporter
    ) -> Model:
        return _train(data, features, data.training[-1])[0]


def outputs(model: Model, inputs: np.ndarray) -> np.ndarray:
    scores = inputs @ model["weights"] + model["bias"]
    return softmax(scores, axis=1) if model["classes"] else scores


def _train(data: Dataset, features: np.ndarray, rows: np.ndarray) -> tuple[Model, np.ndarray]:
    """The model, and the importance of each feature of the dataset."""
    used = features[data.source]
    inputs, targets = data.inputs.compress(used, axis=1)[rows], data.targets[rows]
    share = data.weights[rows] / data.weights[rows].sum()
    centre, mean = share @ inputs, share @ targets
    root = np.sqrt(share)[:, None]
    design, wanted = (inputs - centre) * root, (targets - mean) * root
    weights, left_out = leave_one_out(design, wanted, share)
    variances = np.square(design).sum(axis=0) * np.square(weights).sum(axis=1)
    bias = mean - centre @ weights
    if data.classes:
        mixing, offset = _discriminant(left_out / root, targets, share)
        weights, bias = weights @ mixing, (bias - mean) @ mixing + offset
    model = {"learner": "linear", "weights": weights, "bias": bias, "classes": data.classes}
    return model, np.bincount(data.source[used], variances, len(data))


def _discriminant(
    scores: np.ndarray, targets: np.ndarray, share: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The matrix and offsets that turn centred ``scores`` into the classes' logits."""
    prior = np.maximum(share @ targets, 1e-12)
    # In a direction with no signal, left-out scores lean away from their rows' classes, which new
    # rows' scores will not. So only the directions in which they lean towards them are used.
    covariance = (scores.T * share) @ (targets - prior)
    leanings, directions = np.linalg.eigh(covariance + covariance.T)
    directions = directions[:, leanings > 1e-12]
    scores = scores @ directions @ directions.T
    means = (targets.T * share) @ scores / prior[:, None]
    within = scores - targets @ means
    spread = (within.T * share) @ within
    spread += (1e-3 * np.trace(spread) / len(prior) + 1e-6) * np.eye(len(prior))
    mixing = np.linalg.solve(spread, means.T)
    offset = -0.5 * np.vecdot(means, mixing.T)
    logits = (scores @ mixing + offset).T.astype(np.float32)
    logits -= logits.max(axis=0)
    chances = np.exp(TEMPERATURES[:, None, None].astype(np.float32) * logits)
    chances *= prior[:, None].astype(np.float32)
    chances /= chances.sum(axis=1, keepdims=True)
    best = TEMPERATURES[(np.square(chances - targets.T).sum(axis=1) @ share).argmin()]
    return best * mixing, best * offset + np.log(prior)
