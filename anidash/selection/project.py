"""Each fit's projection of the reference, and the order of the features that it gives.

A fold projects what its own models predict for its own training rows, so its order owes nothing to
its held-out rows. The projection on all rows is of the mean of the folds' predictions.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.stats import rankdata

from anidash.learners.dataset import Dataset
from anidash.learners.stacking import Blend
from anidash.parallel.progress import Reporter
from anidash.parallel.threads import run_in_threads
from anidash.selection.eliminate import Elimination, evidence
from anidash.selection.margins import MARGIN_OF_LOSS, margin_for
from anidash.selection.study import Study
from anidash.stats.projection import Objective, Projection
from anidash.stats.terms import MAX_COSINES, CosineCurves, fit_terms, with_near_copies

MAX_ROWS = 4000
"""A reference has little noise, so a projection of a longer table takes a sample of its rows."""
CHANCE_PER_INPUT, CHANCE_WITHOUT_EVIDENCE = 0.1, 3.0
"""What a useless feature may seem to gain, in units of the loss per independent row."""
ASSOCIATION_LEAD = 0.5
"""In the order, the most associated feature leads the least by this share of the margin."""
CLEAN_RIDGE_SHARE = 0.1
"""The share of the ridge that is left on a clean table. There the penalty would outweigh the
margin, and two copies would seem better than one for sharing it."""
MAX_OTHERS_INPUTS, OTHERS_COSINES, ROWS_PER_COSINE = 150, 2, 200
"""Limits and prices may call for features outside the reference, so the next best get terms."""
NEAR_COPY_OVERLAP = 0.98
"""The share of a feature's variance that its near copy predicts."""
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
    chance_per_loss: np.ndarray
    """(feature,): how its chance gain grows with the loss of the set that it would join."""
    margin: float
    """In the projection's units, which are those of the encoded targets' squared error."""
    rows: np.ndarray

    @property
    def order(self) -> np.ndarray:
        return self.orders[-1]

    def first(self, size: int) -> np.ndarray:
        """The mask of the best features."""
        return np.isin(np.arange(self.orders.shape[1]), self.order[:size])

    def covering(self, data: Dataset, features: np.ndarray) -> Projection:
        """The projection on all rows, with terms for each of these features."""
        if not (lacking := features & ~self.projection.scope).any():
            return self.projection
        count = min(OTHERS_COSINES, len(self.rows) // ROWS_PER_COSINE)
        return self.projection.with_curves(data.cosines(self.rows, lacking, count))


def project(study: Study, elimination: Elimination, report: Reporter) -> Projected:
    report(0, MESSAGE)
    data = study.data
    projector = _Projector.of(study, elimination)
    projected = projector.project(-1, report.next_step())
    # With no target each column's error is stated, so every fold must rebuild the same columns.
    orders = [projected.order] * len(data.folds)
    if not study.rebuilds:
        tasks = [partial(projector.order, fold) for fold in range(len(data.folds))]
        orders = run_in_threads(tasks, study.settings.n_jobs, report.next_step(), portable=False)
    others = projected.order[projected.size : study.candidates.sum()]
    near = others[np.bincount(data.source)[others].cumsum() <= MAX_OTHERS_INPUTS]
    projection = projected.covering(data, data.mask(near))
    return replace(projected, orders=np.array([*orders, projected.order]), projection=projection)


@dataclass(frozen=True)
class _Projector:
    """What the projections of all fits have in common."""

    study: Study
    elimination: Elimination
    rows: np.ndarray
    near_copy: np.ndarray
    scopes: np.ndarray
    """(fit, feature): the reference's features and their near copies."""
    curves: CosineCurves
    outputs: list[np.ndarray]
    noise: float
    baseline: float
    """The held-out squared losses of the reference and of a constant."""
    trust: float
    """See `trust_in_target`."""

    @classmethod
    def of(cls, study: Study, elimination: Elimination) -> "_Projector":
        data, step, held = study.data, elimination.reference, study.data.held
        n_rows = len(data.inputs)
        rows = np.linspace(0, n_rows - 1, min(n_rows, MAX_ROWS)).round().astype(int)
        near_copy = _near_copies(study, step.active.sum(axis=0) > 0)
        scopes = step.active | [
            data.mask(near_copy[active & (near_copy >= 0)]) for active in step.active
        ]
        curves = data.cosines(rows, scopes.any(axis=0), MAX_COSINES)
        noise, baseline = held.loss(step.blend.prediction), held.loss(held.constant)
        trust = trust_in_target(noise, baseline)
        outputs = _projected_outputs(study, step.blend, rows, trust)
        return cls(
            study, elimination, rows, near_copy, scopes, curves, outputs, noise, baseline, trust
        )

    def order(self, fit: int, report: Reporter) -> np.ndarray:
        return self.project(fit, report).order

    def project(self, fit: int, report: Reporter) -> Projected:
        """On one fit's training rows, and with its order alone."""
        report(0, MESSAGE)
        study, scope, neg_log_p = self.study, self.scopes[fit], self.elimination.neg_log_p[fit]
        ranked = np.argsort(self.elimination.ranking[fit])
        projection = self._projection(fit, ranked[scope[ranked]])
        misfit = float(projection.losses(scope).sum())
        # Differences far below the projection's own misfit cannot be read from it.
        losses = [self.noise] if study.rebuilds else [self.noise, misfit]
        margin = max(margin_for(loss, self.baseline, study.settings.max_loss) for loss in losses)
        in_reference, in_projection = self._chance(fit, projection)
        chance_per_loss = in_reference + in_projection
        chance = in_reference * self.noise + chance_per_loss * misfit
        handicap = np.zeros(len(scope))
        handicap[scope] = ASSOCIATION_LEAD * margin * association_rank(neg_log_p[scope])
        order = projection.backward_order(
            scope, study.forced, Objective(chance + handicap), study.costs
        )
        rest = ranked[~scope[ranked]]
        order = np.append(order, rest[np.argsort(~study.candidates[rest], kind="stable")])
        size = int(scope.sum())
        return Projected(
            order[None], size, projection, Objective(chance), chance_per_loss, margin, self.rows
        )

    def _projection(self, fit: int, features: np.ndarray) -> Projection:
        """``features`` lists the scope, most important first."""
        study, data = self.study, self.study.data
        training = data.training[fit][self.rows]
        reference, weights = self.outputs[fit][training], data.weights[self.rows][training]
        curves = self.curves.subset(training, features)
        basis, ridge = fit_terms(curves, weights / weights.sum(), reference, not study.rebuilds)
        paired = features[
            (self.elimination.reference.active[fit] & (self.near_copy >= 0))[features]
        ]
        basis = with_near_copies(basis, np.column_stack([paired, self.near_copy[paired]]))
        ridge *= 1 - (1 - CLEAN_RIDGE_SHARE) * self.trust
        by_target = np.eye(len(data.target.names))[data.target.owner]
        return Projection.of(basis, ridge, reference, by_target, _measured_targets(study))

    def _chance(self, fit: int, projection: Projection) -> tuple[np.ndarray, np.ndarray]:
        """(feature,): the share of the loss that each would seem to gain if it were useless.

        A useless feature gains in two ways. The reference has fitted some noise to the feature's
        inputs. That counts for more if the feature has no marginal association, by the log odds of
        such features in the table (George and Foster's empirical Bayes criterion). And the
        feature's terms fit some more noise in the projection. That counts 1 + trust times, which
        is Mallows's Cp where the target itself is projected.
        """
        study, data = self.study, self.study.data
        if study.rebuilds:
            return np.zeros(len(data)), np.zeros(len(data))
        associated = evidence(self.elimination.neg_log_p[fit])
        n_associated = associated[study.candidates].sum()
        odds = (study.candidates.sum() - n_associated) / (n_associated + 1)
        n_outputs = max(data.targets.shape[1] - data.classes, 1)
        unproven = (1 - associated) * np.log1p(odds) / np.sqrt(n_outputs)
        in_reference = CHANCE_PER_INPUT * np.bincount(data.source)
        in_reference = in_reference + CHANCE_WITHOUT_EVIDENCE * unproven
        n_units = len(np.unique(data.units[data.training[fit]]))
        per_term = (1 + self.trust) / len(projection.reference)
        return in_reference / n_units, per_term * projection.needs.sum(axis=0)


def association_rank(neg_log_p: np.ndarray) -> np.ndarray:
    """From 0 for the most associated feature to nearly 1 for the least.

    Of features that do about as well, the more associated one is the steadier choice.
    """
    return (rankdata(-neg_log_p, "min") - 1) / len(neg_log_p)


def _near_copies(study: Study, features: np.ndarray) -> np.ndarray:
    """(feature,): for each of a mask, its near copy among the candidates, or else −1."""
    near_copy, members = np.full(len(features), -1), np.flatnonzero(features & (not study.rebuilds))
    others = np.flatnonzero(study.candidates)
    overlap = study.curves.overlap(members, others) * (members[:, None] != others)
    near_copy[members] = np.where(
        overlap.max(axis=1) >= NEAR_COPY_OVERLAP, others[overlap.argmax(axis=1)], -1
    )
    return near_copy


def _projected_outputs(
    study: Study, blend: Blend, rows: np.ndarray, trust: float
) -> list[np.ndarray]:
    """For each fit, the (row, output) values that it projects: the reference's predictions, moved
    towards the target by the share ``trust``."""
    data = study.data
    if study.rebuilds:
        return [_with_gaps_filled(data)[rows]]
    inputs, frame = data.inputs[rows], data.frame.iloc[rows]
    by_fold = [blend.outputs(data, fold, inputs, frame) for fold in range(len(data.folds))]
    predictions = [*by_fold, np.mean(by_fold, axis=0)]
    return [(1 - trust) * predicted + trust * data.targets[rows] for predicted in predictions]


def trust_in_target(noise: float, baseline: float) -> float:
    """How far the reference moves from the predictions to the target itself.

    On a clean table the margin is a large share of the noise, so the target is precise enough. It
    then tells a column from its noisy copy, which a model that uses both alike cannot.
    """
    return min(margin_for(noise, baseline, "auto") / (MARGIN_OF_LOSS * noise + 1e-30), 1) ** 2


def _with_gaps_filled(data: Dataset) -> np.ndarray:
    """The table's own columns, each gap taking its expectation under a joint normal law.

    With P the precision matrix, that of x_j given the rest is x_j − (xP)_j / P_jj.
    """
    values, measured = data.targets.astype(float), data.target.measured
    if measured is None:
        return values
    for _ in range(6):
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
