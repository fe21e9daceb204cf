"""A table made ready for selection: its dataset, folds and learners, and the way back to columns.

A *feature* is a column, or a bundle of columns that are kept or dropped as one. A set of features
is a boolean mask.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.stats import rankdata

from anidash.checks.examination import Examination
from anidash.learners.dataset import Dataset
from anidash.learners.protocol import Learner
from anidash.selection.constraints import Constraints
from anidash.selection.scorecard import Scorecard
from anidash.selection.settings import Settings
from anidash.stats.basis import Curves
from anidash.stats.score_test import marginal_neg_log_p
from anidash.targets.kind import Kind
from anidash.targets.problem import Problem


@dataclass(frozen=True)
class Study:
    header: Any
    """The table's first row, as it was given, which has its names."""
    fingerprint: np.ndarray
    arguments: dict[str, str]
    """The selector's, as far as they shape the path."""
    examination: Examination
    constraints: Constraints
    settings: Settings
    data: Dataset
    scorecard: Scorecard
    learners: Mapping[str, Learner]
    curves: Curves
    seed: int

    @property
    def problem(self) -> Problem:
        return self.examination.problem

    @property
    def kind(self) -> Kind:
        return self.data.kind

    @property
    def rebuilds(self) -> bool:
        """Whether there is no target, so that the columns are predicted from each other."""
        return self.kind.rebuilds_columns

    @cached_property
    def feature_of(self) -> np.ndarray:
        """(column,): its feature, or −1 if it is a constant or an identifier."""
        result = np.full(len(self.problem.names), -1)
        result[self.data.column] = self.data.source
        return result

    @cached_property
    def prices(self) -> np.ndarray:
        """(feature,)."""
        return self.by_feature(self.constraints.prices[self.constraints.measurement])

    @cached_property
    def costs(self) -> np.ndarray:
        """(feature,): its price, raised a little so that nothing is kept for being free."""
        return self.prices + (0.1 * self.prices.mean() or 1)

    @cached_property
    def forced(self) -> np.ndarray:
        return self.by_feature(self.constraints.forced_in)

    @cached_property
    def legitimate(self) -> np.ndarray:
        """The features that the checks did not rule out as a leak or as the name of a subject."""
        return ~self.containing([*self.examination.excluded, *self.examination.dropped_leaks])

    @cached_property
    def candidates(self) -> np.ndarray:
        return (self.legitimate & ~self.by_feature(self.constraints.forced_out)) | self.forced

    def ranked(self, targets: np.ndarray) -> np.ndarray:
        """Rank scores of censored times stay as they are: their ranks depend on the censoring."""
        return targets.astype(float) if self.kind.is_rank_score else rankdata(targets, axis=0)

    def neg_log_p(self, targets: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """(feature,): the evidence that it is associated with ``targets``, in a mask of rows."""
        return marginal_neg_log_p(self.curves, self.ranked(targets[rows]), rows, self.data.units)

    def containing(self, positions: list[int]) -> np.ndarray:
        """The features that hold any of the columns at these positions."""
        return np.isin(np.arange(len(self.data)), self.feature_of[positions])

    def splits_a_bundle(self, columns: np.ndarray) -> bool:
        """Whether a mask of columns has only a part of some feature."""
        return bool(
            (self.by_column(self.by_feature(columns)) != columns)[self.feature_of >= 0].any()
        )

    def allows(self, features: np.ndarray) -> bool:
        return self.constraints.allow(self.columns(features))

    def columns(self, features: np.ndarray) -> np.ndarray:
        """The mask of the columns that are kept along with these features."""
        return self.by_column(features) | self.constraints.forced_in

    def by_column(self, values: np.ndarray, absent: float = 0) -> np.ndarray:
        return np.append(values, np.array(absent, values.dtype))[self.feature_of]

    def by_feature(self, values: np.ndarray) -> np.ndarray:
        """From a value for each column to that of each feature's first column."""
        return values[self.data.column[np.flatnonzero(np.diff(self.data.source, prepend=-1))]]
