"""What a learner is asked for, and what it hands back."""

from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from anidash.learners.dataset import Dataset
from anidash.parallel.progress import Reporter

Model = dict[str, Any]
"""A fitted model as plain data, so that it outlives the classes here. "learner" names its kind."""


@dataclass(frozen=True)
class CrossValidated:
    prediction: np.ndarray
    """(held-out row, output): the out-of-fold predictions."""
    models: list[Model]
    """One for each fold. It reads the inputs of that fold's features."""
    importance: np.ndarray
    """(fold, feature): in proportion to the variance that each explains in the training rows."""
    state: Any = None
    """What later training starts from: trained networks, or the trees' settings."""


class Learner(Protocol):
    """``active`` is a (fold, feature) mask, so each fold can have features of its own."""

    def rank(
        self, data: Dataset, active: np.ndarray, state: Any, seed: int, report: Reporter
    ) -> CrossValidated:
        """Train a quick model in each fold, for its importances."""

    def cross_validate(
        self,
        data: Dataset,
        active: np.ndarray,
        weight: float,
        state: Any,
        seed: int,
        report: Reporter,
    ) -> CrossValidated:
        """Train a careful model in each fold. ``weight`` is the learner's among the quick ones."""

    def fit(
        self, data: Dataset, features: np.ndarray, state: Any, seed: int, report: Reporter
    ) -> Model:
        """The careful model on all rows, from the ``state`` that `cross_validate` left."""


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
    known = np.array([data.measured_outputs(features) for features in active])[data.held.fold]
    prediction = np.where(known | ~data.measured, data.held.targets, found.prediction)
    return replace(found, prediction=prediction)
