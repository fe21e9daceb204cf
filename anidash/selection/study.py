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
from anidash.data.problem import Problem
from anidash.data.target import RECONSTRUCTION, SURVIVAL
from anidash.learners.dataset import Dataset, make_dataset, order_by_content
from anidash.learners.linear import Linear
from anidash.learners.networks import NoisyNetworks
from anidash.learners.protocol import Learner
from anidash.learners.rebuilding import Rebuilding
from anidash.learners.splines import Splines
from anidash.learners.trees import Trees
from anidash.learners.user_model import UserModel
from anidash.parallel.progress import Reporter
from anidash.selection.constraints import Constraints
from anidash.selection.metrics import Scorecard
from anidash.selection.settings import Settings
from anidash.stats.basis import Curves, rank_curves
from anidash.stats.score_test import marginal_neg_log_p

MOST_BOOSTED = 8
"""Outputs. With no target, a wider table is rebuilt without trees, which need a model for each."""


@dataclass(frozen=True)
class Source:
    """Of the table as it was given: its first row, which has its names; sums by which to know it
    again; what was added to the target before taking a logarithm; and how its file was read."""

    header: Any
    fingerprint: np.ndarray
    log_offset: float
    reading: dict[str, Any]
    arguments: dict[str, str]
    """The selector's, as far as they shape the path."""


@dataclass(frozen=True)
class Study:
    source: Source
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
    def rebuilds(self) -> bool:
        """Whether there is no target, so that the columns are predicted from each other."""
        return self.problem.target.task == RECONSTRUCTION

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
        return ~self.containing(list(self.examination.excluded))

    @cached_property
    def candidates(self) -> np.ndarray:
        return (self.legitimate & ~self.by_feature(self.constraints.forced_out)) | self.forced

    def ranked(self, targets: np.ndarray) -> np.ndarray:
        """Rank scores of censored times stay as they are: their ranks depend on the censoring."""
        censored = self.problem.target.task == SURVIVAL
        return targets.astype(float) if censored else rankdata(targets, axis=0)

    def neg_log_p(self, targets: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """(feature,): the evidence that it is associated with ``targets``, in a mask of rows."""
        return marginal_neg_log_p(self.curves, self.ranked(targets[rows]), rows, self.data.units)

    def containing(self, positions: list[int]) -> np.ndarray:
        """The features that hold any of the columns at these positions."""
        return np.isin(np.arange(len(self.data)), self.feature_of[positions])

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


def make_study(
    source: Source,
    examination: Examination,
    constraints: Constraints,
    settings: Settings,
    report: Reporter,
    bundled: bool = True,
) -> Study:
    """The same rows and seed give the same folds, whatever the constraints."""
    problem, plan = examination.problem, examination.plan
    order = order_by_content(problem)
    features = constraints.bundle(order) if bundled else order[:, None].tolist()
    rng = np.random.default_rng(settings.seed)
    data = make_dataset(problem, features, plan.units, plan.time_ordered, rng)
    left_out = [
        part.position >= 0 and constraints.forced_out[part.position]
        for part in problem.target.parts
    ]
    scorecard = Scorecard(
        data, settings.scorer, problem.sample_weights[data.rows], np.flatnonzero(left_out)
    )
    # A scorer that does not suit the target is refused here, before any training.
    scorecard(data.held.constant)
    seed = int(rng.integers(2**30))
    masks = problem.gaps()
    gaps = {i: masks[own[0]][data.rows] for i, own in enumerate(features) if own[0] in masks}
    gaps = {i: mask for i, mask in gaps.items() if len(features[i]) == 1}
    curves = rank_curves(data.inputs, data.source, report, gaps)
    learners = _learners(settings, data, seed)
    return Study(
        source, examination, constraints, settings, data, scorecard, learners, curves, seed
    )


def _learners(settings: Settings, data: Dataset, seed: int) -> Mapping[str, Learner]:
    if settings.estimator is not None:
        return {"own": UserModel.suited(settings.estimator, data, seed)}
    # The slowest comes first, so that the others share the second thread.
    known: dict[str, Learner] = {
        "trees": Trees(),
        "ani": NoisyNetworks(settings.hidden, settings.n_networks),
        "linear": Linear(),
    }
    chosen = {name: learner for name, learner in known.items() if name in settings.learners}
    if data.target.task != RECONSTRUCTION:
        return chosen
    unused = {"linear", "trees"} if data.targets.shape[1] > MOST_BOOSTED else {"linear"}
    others = {name: Rebuilding(own) for name, own in chosen.items() if name not in unused}
    return others | {"splines": Rebuilding(Splines())}
