"""Additive ridge regression on linear splines, for rebuilding many columns at once.

Each output takes the penalty, and the straight or bent form, with the lowest generalised
cross-validation error.
"""

from dataclasses import dataclass

import numpy as np

from anidash.learners.dataset import Dataset
from anidash.learners.protocol import CrossValidated, Model
from anidash.parallel.progress import Reporter
from anidash.stats.ridge import GCV_INFLATION, PENALTIES, Ridge

MAX_KNOTS, MAX_TERMS, ROWS_A_KNOT = 7, 600, 60
"""A number gets fewer knots if the terms of all would pass so many, or if rows are few."""
N_FILLING_ROUNDS = 6
"""Rounds in which an output's gaps are filled with the fit, which then converges to the fit on the
measured rows alone."""


@dataclass(frozen=True)
class Splines:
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
        predictions, models = [], []
        for fold, features in enumerate(active):
            report(fold / len(active), "Fitting splines")
            models.append(_train(data, features, data.training[fold]))
            predictions.append(outputs(models[-1], data.held_inputs(fold, features)))
        return CrossValidated(np.vstack(predictions), models, np.zeros(active.shape))

    def fit(
        self, data: Dataset, features: np.ndarray, state: None, seed: int, report: Reporter
    ) -> Model:
        return _train(data, features, data.training[-1])


def outputs(model: Model, inputs: np.ndarray) -> np.ndarray:
    return _terms(inputs, model["bent"], model["knots"]) @ model["weights"] + model["bias"]


def _knots(data: Dataset, inputs: np.ndarray, used: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each hinge, its input and its knot. The knots are quantiles, rounded to be no row's
    value."""
    numbers = np.flatnonzero(data.is_number[used])
    count = min(MAX_KNOTS, MAX_TERMS // max(len(numbers), 1) - 1, len(inputs) // ROWS_A_KNOT)
    levels = np.arange(1, max(count, 0) + 1) / (max(count, 0) + 1)
    pairs = [
        (j, knot)
        for j in numbers.tolist()
        for knot in np.unique(np.quantile(inputs[:, j], levels).round(1)).tolist()
        if inputs[:, j].min() < knot < inputs[:, j].max()
    ]
    which, knots = np.array(pairs).reshape(-1, 2).T
    return which.astype(int), knots


def _terms(inputs: np.ndarray, which: np.ndarray, knots: np.ndarray) -> np.ndarray:
    return np.hstack([inputs, np.maximum(inputs[:, which] - knots, 0)], dtype=float)


def _train(data: Dataset, features: np.ndarray, rows: np.ndarray) -> Model:
    used, measured = features[data.source], data.target.measured
    inputs = data.inputs[np.ix_(rows, used)]
    which, knots = _knots(data, inputs, used)
    terms = _terms(inputs, which, knots)
    # A feature's own outputs are known, and need no model.
    unknown = ~data.measured_outputs(features)
    weights, bias = np.zeros((terms.shape[1], len(unknown))), np.zeros(len(unknown))
    weights[:, unknown], bias[unknown] = _best_of_both(
        terms,
        int(used.sum()),
        data.targets[np.ix_(rows, unknown)],
        data.weights[rows] / data.weights[rows].sum(),
        None if measured is None else ~measured[np.ix_(rows, unknown)],
    )
    return {"learner": "splines", "bent": which, "knots": knots, "weights": weights, "bias": bias}


def _best_of_both(
    terms: np.ndarray,
    n_straight: int,
    targets: np.ndarray,
    share: np.ndarray,
    gaps: np.ndarray | None,
) -> tuple[np.ndarray, np.ndarray]:
    """Weights and intercepts: for each output, those of the straight terms alone or of all."""
    centre = share @ terms
    design, root = (terms - centre) * np.sqrt(share)[:, None], np.sqrt(share)[:, None]
    weights, bias = np.zeros((len(centre), targets.shape[1])), np.zeros(targets.shape[1])
    gram, lowest = design.T @ design, np.full(targets.shape[1], np.inf)
    for width in sorted({n_straight, len(centre)}) if targets.size else ():
        ridge, filled = Ridge.of(gram[:width, :width], PENALTIES), targets.astype(float)
        spare = ridge.spare_share(len(share), GCV_INFLATION)
        for _ in range(N_FILLING_ROUNDS if gaps is not None and gaps.any() else 1):
            mean = share @ filled
            wanted = (filled - mean) * root
            covariances = design[:, :width].T @ wanted
            errors = ridge.gcv(covariances, np.square(wanted).sum(axis=0) + 1e-12, spare)
            fitted = ridge.weights(covariances, errors.argmin(axis=1))
            if gaps is not None:
                filled = np.where(gaps, (terms - centre)[:, :width] @ fitted + mean, targets)
        better = errors.min(axis=1) < lowest
        weights[:width, better], lowest[better] = fitted[:, better], errors.min(axis=1)[better]
        bias[better] = (mean - centre[:width] @ fitted)[better]
    return weights, bias
