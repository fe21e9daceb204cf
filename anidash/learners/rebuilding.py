"""A learner for a table with no target, in which a measured column needs no prediction."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from anidash.learners.dataset import Dataset
from anidash.learners.protocol import CrossValidated, Fitted, Learner
from anidash.parallel.progress import Reporter


@dataclass(frozen=True)
class Rebuilding:
    """Gives no loss to the active features' own columns, or to gaps."""

    learner: Learner
    ranks: bool
    """Most learners' importances would only say that each column predicts itself."""

    def cross_validate(
        self,
        data: Dataset,
        active: np.ndarray,
        state: Any,
        rank: bool,
        seed: int,
        report: Reporter,
    ) -> CrossValidated:
        found = self.learner.cross_validate(data, active, state, rank, seed, report)
        prediction = _with_known(data, active, found.prediction)
        return replace(found, prediction=prediction, importance=found.importance * self.ranks)

    def fit(
        self, data: Dataset, weight: float, final: bool, state: Any, seed: int, report: Reporter
    ) -> list[Fitted]:
        active = data.everywhere(np.ones(len(data), bool))
        return [
            replace(one, prediction=_with_known(data, active, one.prediction))
            for one in self.learner.fit(data, weight, final, state, seed, report)
        ]


def _with_known(data: Dataset, active: np.ndarray, prediction: np.ndarray) -> np.ndarray:
    held, measured = data.held, data.target.measured
    known = np.array([data.own_outputs(features) for features in active])[held.fold]
    if measured is not None:
        known |= ~measured[held.rows]
    return np.where(known, held.targets, prediction)
