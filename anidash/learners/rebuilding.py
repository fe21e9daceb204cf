"""A learner for a table with no target, in which a measured column needs no prediction."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from anidash.learners.dataset import Dataset
from anidash.learners.protocol import CrossValidated, Learner, Model
from anidash.parallel.progress import Reporter


@dataclass(frozen=True)
class Rebuilding:
    """Gives no loss to the active features' own columns, or to gaps."""

    learner: Learner

    def rank(
        self, data: Dataset, active: np.ndarray, state: Any, seed: int, report: Reporter
    ) -> CrossValidated:
        return _with_known(data, active, self.learner.rank(data, active, state, seed, report))

    def cross_validate(
        self,
        data: Dataset,
        active: np.ndarray,
        weight: float,
        state: Any,
        seed: int,
        report: Reporter,
    ) -> CrossValidated:
        found = self.learner.cross_validate(data, active, weight, state, seed, report)
        return _with_known(data, active, found)

    def fit(
        self, data: Dataset, features: np.ndarray, state: Any, seed: int, report: Reporter
    ) -> Model:
        return self.learner.fit(data, features, state, seed, report)


def _with_known(data: Dataset, active: np.ndarray, found: CrossValidated) -> CrossValidated:
    known = np.array([data.own_outputs(features) for features in active])[data.held.fold]
    prediction = np.where(known | ~data.measured, data.held.targets, found.prediction)
    return replace(found, prediction=prediction)
