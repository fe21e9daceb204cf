"""What a learner is asked for, and what it hands back."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from anidash.parallel.progress import Reporter
from anidash.selection.workspace import Workspace

Model = dict[str, Any]
"""A fitted model as plain data, so that it outlives the classes here. "learner" names its kind."""


@dataclass(frozen=True)
class Judged:
    prediction: np.ndarray
    """(held-out row, output)."""
    importance: np.ndarray
    """(fold, item): in proportion to the variance that each item explains in training."""
    memory: Any = None
    """What lets the same learner judge a similar set sooner."""


@dataclass(frozen=True)
class Fitted:
    prediction: np.ndarray
    models: list[Model]
    """One for each fold, and last the one on all rows, if there is one."""


class Learner(Protocol):
    def judge(
        self,
        space: Workspace,
        live: np.ndarray,
        memory: Any,
        order: bool,
        seed: int,
        report: Reporter,
    ) -> Judged:
        """Train a quick model in each fold, on its own ``live`` items, a (fold, item) mask.

        Without ``order``, importances are not wanted, and settings stay as in ``memory``, so that
        sets which differ by one item differ in nothing else.
        """

    def fit(
        self, space: Workspace, lead: float, final: bool, memory: Any, seed: int, report: Reporter
    ) -> list[Fitted]:
        """Careful models on every item. ``lead`` is the learner's weight among the quick ones.

        Unless they are ``final``, none is fitted on all rows.
        """
