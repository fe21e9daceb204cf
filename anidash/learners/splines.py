"""Additive ridge regression on linear splines, for rebuilding many columns at once.

Each output takes the penalty, and the straight or bent form, with the lowest generalised
cross-validation error. Features are ordered by forward selection.
"""

from dataclasses import dataclass

import numpy as np

from anidash.learners.dataset import Dataset
from anidash.learners.forward import Sweep
from anidash.learners.linear import PENALTIES
from anidash.learners.protocol import CrossValidated, Fitted, Model
from anidash.parallel.progress import Reporter

MOST_KNOTS, MOST_TERMS, ROWS_A_KNOT = 7, 600, 60
"""A number gets fewer knots if the terms of all would pass so many, or if rows are few."""
CAUTION = 1.4
"""Times the degrees of freedom, since plain generalised cross-validation smooths too little."""
FILLS = 6
"""Rounds in which an output's gaps are filled with the fit, which then converges to the fit on the
measured rows alone."""


@dataclass(frozen=True)
class Splines:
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
        active = data.everywhere(np.ones(len(data), bool), final)
        validated, models = _train(data, active, False, report)
        return [Fitted(validated.prediction, models)]


def outputs(model: Model, inputs: np.ndarray) -> np.ndarray:
    return _terms(inputs, model["bent"], model["knots"]) @ model["weights"] + model["bias"]


def sweep(data: Dataset, fit: int, features: np.ndarray, bent: bool = True) -> Sweep:
    """Forward selection among these features, on the training rows of one fit."""
    rows, own = data.training[fit], features[data.source]
    inputs = data.inputs[np.ix_(rows, own)]
    which, knots = _knots(data, inputs, own) if bent else (np.empty(0, int), np.empty(0))
    share = data.weights[rows] / data.weights[rows].sum()
    design, wanted = (
        (values - share @ values) * np.sqrt(share)[:, None]
        for values in (_terms(inputs, which, knots), data.targets[rows])
    )
    source = data.source[own]
    return Sweep.of(design, wanted, np.append(source, source[which]), data)


def _knots(data: Dataset, inputs: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each hinge, its input and its knot. The knots are quantiles."""
    leads = np.diff(data.column[own], prepend=-1) != 0
    numbers = np.flatnonzero(leads & ~data.is_level[own] & (data.distinct[own] > 2))
    count = min(MOST_KNOTS, MOST_TERMS // max(len(numbers), 1) - 1, len(inputs) // ROWS_A_KNOT)
    levels = np.arange(1, max(count, 0) + 1) / (max(count, 0) + 1)
    pairs = [
        (j, knot)
        for j in numbers.tolist()
        for knot in np.unique(np.quantile(inputs[:, j], levels, method="nearest")).tolist()
        if inputs[:, j].min() < knot < inputs[:, j].max()
    ]
    which, knots = np.array(pairs).reshape(-1, 2).T
    return which.astype(int), knots


def _terms(inputs: np.ndarray, which: np.ndarray, knots: np.ndarray) -> np.ndarray:
    return np.hstack([inputs, np.maximum(inputs[:, which] - knots, 0)], dtype=float)


def _train(
    data: Dataset, active: np.ndarray, rank: bool, report: Reporter
) -> tuple[CrossValidated, list[Model]]:
    predictions, models, importance = [], [], np.zeros(active.shape)
    measured = data.target.measured
    for fit, features in enumerate(active):
        report(fit / len(active), "Fitting splines")
        rows, own = data.training[fit], features[data.source]
        inputs = data.inputs.compress(own, axis=1)
        which, knots = _knots(data, inputs[rows], own)
        terms = _terms(inputs[rows], which, knots)
        # A feature's own outputs are known, and need no model.
        open_ = ~data.own_outputs(features)
        weights, bias = np.zeros((terms.shape[1], len(open_))), np.zeros(len(open_))
        weights[:, open_], bias[open_] = _best_of_both(
            terms,
            int(own.sum()),
            data.targets[np.ix_(rows, open_)],
            data.weights[rows] / data.weights[rows].sum(),
            None if measured is None else ~measured[np.ix_(rows, open_)],
        )
        models.append(
            {"learner": "splines", "bent": which, "knots": knots, "weights": weights, "bias": bias}
        )
        predictions.append(outputs(models[-1], inputs[data.held_rows[fit]]))
        if rank:
            importance[fit] = sweep(data, fit, features).gains_in_order()
    return CrossValidated(np.vstack(predictions), importance), models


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
        squares, axes = np.linalg.eigh(gram[:width, :width])
        real = squares > 1e-13 * max(squares[-1], 1e-30)
        squares, axes, filled = squares[real], axes[:, real], targets.astype(float)
        shrink = squares[:, None] / (squares[:, None] + PENALTIES)
        free = np.maximum(1 - CAUTION * (1 + shrink.sum(axis=0)) / len(share), 1e-3)
        for _ in range(FILLS if gaps is not None and gaps.any() else 1):
            mean = share @ filled
            wanted = (filled - mean) * root
            along = axes.T @ (design[:, :width].T @ wanted)
            explained = (np.square(along) / squares[:, None]).T @ (shrink * (2 - shrink))
            errors = (np.square(wanted).sum(axis=0)[:, None] - explained + 1e-12) / np.square(free)
            own = axes @ (along / (squares[:, None] + PENALTIES[errors.argmin(axis=1)]))
            if gaps is not None:
                filled = np.where(gaps, (terms - centre)[:, :width] @ own + mean, targets)
        better = errors.min(axis=1) < lowest
        weights[:width, better], lowest[better] = own[:, better], errors.min(axis=1)[better]
        bias[better] = (mean - centre[:width] @ own)[better]
    return weights, bias
