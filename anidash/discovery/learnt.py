"""The selector's trees and linear model, trained on each half of the rows to predict the other.

Two halves, and not five folds: a half's test is exact given the model from the other half, but the
folds of a cross-validation learn from each other's rows, and their sum has no known law.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from anidash.discovery.study import DiscoveryStudy
from anidash.learners import linear, trees
from anidash.learners.dataset import make_dataset
from anidash.learners.protocol import Learner, Model
from anidash.learners.stacking import stack
from anidash.parallel.progress import Reporter
from anidash.stats.basis import unit
from anidash.stats.folds import Plan, make_folds
from anidash.stats.scores import HeldOut

OUTPUTS = {"linear": linear.outputs, "trees": trees.outputs}


@dataclass(frozen=True)
class Learnt:
    inputs: np.ndarray
    column: np.ndarray
    """(input,): the column that it encodes, or −1 for a covariate."""
    halves: np.ndarray
    """(half, row) masks."""
    models: list[list[tuple[float, Model]]]
    """For each half, the weights and models that did not learn from it."""
    prediction: np.ndarray

    def reads(self, columns: Sequence[int]) -> bool:
        return bool(np.isin(self.column, columns).any())

    def predict(self, columns: Sequence[int], donors: np.ndarray) -> np.ndarray:
        """(repeat, row, output), had each row the ``columns`` of its (repeat, row) donor."""
        taken = np.isin(self.column, columns)
        inputs = np.tile(self.inputs, (len(donors), 1, 1))
        inputs[..., taken] = self.inputs[:, taken][donors]
        result = np.zeros((len(donors), *self.prediction.shape))
        for half, models in zip(self.halves, self.models, strict=True):
            rows = inputs[:, half].reshape(-1, len(taken))
            blend = sum(weight * OUTPUTS[model["learner"]](model, rows) for weight, model in models)
            result[:, half] = np.reshape(blend, (len(donors), half.sum(), -1))
        return result

    def blind(self, columns: Sequence[int]) -> np.ndarray:
        """Predictions with ``columns`` held at one ordinary value, so that they tell nothing."""
        if not self.reads(columns):
            return self.prediction
        ordinary = np.square(self.inputs[:, np.isin(self.column, columns)]).sum(axis=1).argmin()
        return self.predict(columns, np.full((1, len(self.inputs)), ordinary))[0]


def learn(
    study: DiscoveryStudy, columns: np.ndarray, outcomes: np.ndarray, seed: int, report: Reporter
) -> Learnt:
    """Train on these ``columns`` and the covariates."""
    problem, n_rows = study.problem, len(outcomes)
    source = problem.encoder.source
    covariates = [problem.names.index(covariate.name) for covariate in study.covariates]
    taken = np.isin(source, [*study.tested[columns], *covariates])
    position = source[taken]
    targets = outcomes if study.classes else unit(outcomes) * np.sqrt(n_rows)
    targets, weights = targets.astype(np.float32), np.ones(n_rows)
    units = np.arange(n_rows) if study.groups is None else study.groups
    strata = outcomes.argmax(axis=1) if study.classes else outcomes[:, 0].argsort().argsort() // 2
    rng = np.random.default_rng(seed)
    folds = make_folds(units, strata, 2, rng)
    inputs = problem.inputs.compress(taken, axis=1)
    # The selector's description of the columns, on this study's rows, targets and halves.
    space = replace(
        make_dataset(problem, np.unique(position)[:, None].tolist(), Plan("groups", units), rng),
        inputs=inputs,
        test_inputs=inputs,
        targets=targets,
        weights=weights,
        frame=problem.frame,
        folds=folds,
        held=HeldOut.of(folds, targets, weights, units),
    )
    learners: list[Learner] = [linear.RidgeLearner(), *([trees.Trees()] if trees.library() else [])]
    active = space.everywhere(np.ones(len(space), bool))
    fits = [
        learner.cross_validate(space, active, 0.0, None, seed, report.next_step())
        for learner in learners
    ]
    shares, blended = stack(space, [fit.prediction for fit in fits])
    prediction = np.empty(targets.shape)
    prediction[space.held.rows] = blended
    models = [
        [
            (float(share), fit.models[half])
            for share, fit in zip(half_shares, fits, strict=True)
            if share
        ]
        for half, half_shares in enumerate(shares[:2])
    ]
    column = np.where(np.isin(position, covariates), -1, np.searchsorted(study.tested, position))
    return Learnt(space.inputs, column, folds.held_out, models, prediction)
