"""Each fit's projection of the reference, and the order of the features that it gives.

A fold projects what its own models predict for its own training rows, so its order owes nothing to
its held-out rows. The projection on all rows is of the out-of-fold predictions.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from anidash.learners.dataset import Dataset
from anidash.parallel.progress import Reporter
from anidash.parallel.threads import run_in_threads
from anidash.selection.basis import MAX_COSINES, Curves, fit_basis, with_twins
from anidash.selection.eliminate import Elimination, evidence
from anidash.selection.margins import OF_THE_LOSS, margin_for
from anidash.selection.projection import Objective, Projection
from anidash.selection.study import Study

MAX_ROWS = 4000
"""A reference has little noise, so a projection of a longer table takes a sample of its rows."""
CHANCE_PER_INPUT, CHANCE_WITHOUT_EVIDENCE = 0.25, 2.0
"""A feature's price in the objective, in units of the loss per independent row: so much for each of
its inputs, as in Akaike's criterion; and, if it has no marginal association with the target, so much
times log(features), as in Foster and George's risk inflation criterion."""
MAX_OTHERS_INPUTS, OTHERS_COSINES, ROWS_PER_COSINE = 150, 2, 200
"""Limits and prices may call for a feature outside the reference, so the next best get terms too."""
NEAR_COPY = 0.98
"""The share of a feature's variance that its near copy predicts."""
PER_TERM, RIDGE = 1, 0.1
MESSAGE = "Ordering the columns"


@dataclass(frozen=True)
class Projected:
    orders: np.ndarray
    """(fit, place): every feature, best first."""
    size: int
    """The projection ordered the first so many: the reference's features and their near copies."""
    projection: Projection
    """On all rows. Beside the reference's features, it has the next best that there is room for."""
    objective: Objective
    margin: float
    """In the projection's units, which are those of the encoded targets' squared error."""
    rows: np.ndarray

    @property
    def order(self) -> np.ndarray:
        return self.orders[-1]

    def first(self, size: int, fit: int = -1) -> np.ndarray:
        """The mask of a fit's best features."""
        return np.isin(np.arange(self.orders.shape[1]), self.orders[fit, :size])

    def covering(self, data: Dataset, features: np.ndarray) -> Projection:
        """The projection on all rows, with terms for each of these features."""
        if not (lacking := features & ~self.projection.scope).any():
            return self.projection
        count = min(OTHERS_COSINES, len(self.rows) // ROWS_PER_COSINE)
        return self.projection.with_curves(Curves.of(data, self.rows, lacking, count))


def project(study: Study, elimination: Elimination, report: Reporter) -> Projected:
    report(0, MESSAGE)
    data, step, held = study.data, elimination.reference, study.data.held
    rows = np.linspace(0, len(data.inputs) - 1, min(len(data.inputs), MAX_ROWS)).round().astype(int)
    twin = _twins(study, step.active.any(axis=0))
    scopes = step.active | [np.isin(np.arange(len(data)), twin[one]) for one in step.active]
    curves = Curves.of(data, rows, scopes.any(axis=0), MAX_COSINES)
    noise = held.loss(step.blend.prediction)
    margin = margin_for(noise, held.loss(held.constant), study.settings.max_loss)
    references = _references(study, elimination, rows)
    by_target = np.eye(len(data.target.names))[data.target.owner]
    measures = _measured_targets(study)

    def of_fit(fit: int, report: Reporter) -> tuple[np.ndarray, Projection, Objective]:
        report(0, MESSAGE)
        ranked, training = np.argsort(elimination.ranking[fit]), data.training[fit][rows]
        active, reference = scopes[fit], references[fit][training]
        weights = data.weights[rows][training]
        offered = curves.subset(training, ranked[active[ranked]])
        basis, ridge = fit_basis(offered, weights / weights.sum(), reference, not study.rebuilds)
        paired = ranked[(step.active[fit] & (twin >= 0))[ranked]]
        basis = with_twins(basis, np.column_stack([paired, twin[paired]]))
        projection = Projection.of(basis, RIDGE * ridge, reference, by_target, measures)
        unfitted = float(projection.losses(active).sum())
        chance = _chance(study, elimination.neg_log_p[fit], fit, noise + unfitted)
        if not study.rebuilds:
            chance += PER_TERM * unfitted * projection.needs.sum(axis=0) / training.sum()
        objective = Objective(chance)
        order = projection.backward_order(active, study.forced, objective, study.costs)
        rest = ranked[~active[ranked]]
        order = np.concatenate([order, rest[np.argsort(~study.candidates[rest], kind="stable")]])
        return order, projection, objective

    def order_of(fit: int, report: Reporter) -> np.ndarray:
        return of_fit(fit, report)[0]

    order, projection, objective = of_fit(-1, report.part(0, 0.2))
    # With no target each column's error is stated, so every fold must rebuild the same columns.
    orders = [order] * len(data.folds)
    if not study.rebuilds:
        tasks = [partial(order_of, fold) for fold in range(len(data.folds))]
        orders = run_in_threads(tasks, study.settings.n_jobs, report.part(0.2, 1), portable=False)
    size = int(scopes[-1].sum())
    projected = Projected(np.array([*orders, order]), size, projection, objective, margin, rows)
    others = order[size : study.candidates.sum()]
    near = np.isin(
        np.arange(len(data)), others[np.bincount(data.source)[others].cumsum() <= MAX_OTHERS_INPUTS]
    )
    return replace(projected, projection=projected.covering(data, near))


def _twins(study: Study, features: np.ndarray) -> np.ndarray:
    """(feature,): for each of a mask, its nearest copy among the candidates; or −1 if it has none."""
    twin, members = np.full(len(features), -1), np.flatnonzero(features & (not study.rebuilds))
    others = np.flatnonzero(study.candidates)
    overlap = study.bases.shares(members, others) * (members[:, None] != others)
    twin[members] = np.where(overlap.max(axis=1) >= NEAR_COPY, others[overlap.argmax(axis=1)], -1)
    return twin


def _references(study: Study, elimination: Elimination, rows: np.ndarray) -> list[np.ndarray]:
    """For each fit, the (row, output) predictions that it projects."""
    data, blend = study.data, elimination.reference.blend
    if study.rebuilds:
        return [_with_gaps_filled(data)[rows]]
    inputs, frame = data.inputs[rows], data.frame.iloc[rows]
    by_fold = [blend.outputs(data, fold, inputs, frame) for fold in range(len(data.folds))]
    # In time order no fold holds out the early rows, which take the mean of the folds' predictions.
    held_out = data.folds.held_out[:, rows, None]
    counts = held_out | ~held_out.any(axis=0)
    predictions = [*by_fold, (counts * np.array(by_fold)).sum(axis=0) / counts.sum(axis=0)]
    trust = trust_in_target(data.held.loss(blend.prediction), data.held.loss(data.held.constant))
    return [(1 - trust) * predicted + trust * data.targets[rows] for predicted in predictions]


def trust_in_target(noise: float, baseline: float) -> float:
    """How far the reference moves from the predictions to the target itself.

    On a clean table the margin is a large share of the noise, so the target is precise enough. It
    then tells a column from its noisy copy, which a model that uses both alike cannot.
    """
    return min(margin_for(noise, baseline, "auto") / (OF_THE_LOSS * noise + 1e-30), 1) ** 2


def _with_gaps_filled(data: Dataset) -> np.ndarray:
    """The table's own columns, each gap taking its expectation under a joint normal law.

    With P the precision matrix, that of x_j given the rest is x_j − (xP)_j / P_jj.
    """
    values, measured = data.targets.astype(float), data.target.measured
    for _ in range(0 if measured is None else 6):
        precision = np.linalg.inv(values.T @ values / len(values) + 0.02 * np.eye(values.shape[1]))
        # Half of a step, since a row's gaps are filled at once and each from the others.
        values = np.where(
            measured, values, values - 0.5 * values @ precision / precision.diagonal()
        )
    return values


def _measured_targets(study: Study) -> np.ndarray:
    """(feature, target): with no target, whether the feature holds that column."""
    data, target = study.data, study.data.target
    if not study.rebuilds:
        return np.zeros((len(data), len(target.names)), bool)
    return (
        np.arange(len(data))[:, None] == study.feature_of[[part.position for part in target.parts]]
    )


def _chance(study: Study, neg_log_p: np.ndarray, fit: int, loss: float) -> np.ndarray:
    """(feature,): about what each would seem to gain if it were useless."""
    data = study.data
    if study.rebuilds:
        return np.zeros(len(data))
    n_units = len(np.unique(data.units[data.training[fit]]))
    n_outputs = max(data.targets.shape[1] - data.classes, 1)
    unproven = (1 - evidence(neg_log_p)) * np.log(study.candidates.sum() + 1) / np.sqrt(n_outputs)
    widths = np.bincount(data.source)
    return loss / n_units * (CHANCE_PER_INPUT * widths + CHANCE_WITHOUT_EVIDENCE * unproven)
