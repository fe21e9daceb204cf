"""What a learner is asked for, and what it hands back."""

from dataclasses import dataclass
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
    importance: np.ndarray
    """(fold, feature): in proportion to the variance that each explains in the training rows."""
    state: Any = None
    """A warm start for a similar set: trained networks, or a number of trees."""


@dataclass(frozen=True)
class Fitted:
    prediction: np.ndarray
    models: list[Model]
    """One for each fold, and last the one on all rows, if there is one."""


class Learner(Protocol):
    def cross_validate(
        self,
        data: Dataset,
        active: np.ndarray,
        state: Any,
        rank: bool,
        seed: int,
        report: Reporter,
    ) -> CrossValidated:
        """Train a quick model in each fold, on that fold's row of the mask ``active``.

        Without ``rank``, importances are not wanted and nothing is tuned again, so that two sets
        which differ by one feature differ in nothing else.
        """

    def fit(
        self, data: Dataset, weight: float, final: bool, state: Any, seed: int, report: Reporter
    ) -> list[Fitted]:
        """Careful models on every feature. ``weight`` is the learner's among the quick models.

        Unless they are ``final``, none is fitted on all rows.
        """
