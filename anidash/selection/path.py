"""All that a selection learns from a table before any size or limit applies."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from anidash.learners import stacking
from anidash.learners.stacking import Blend, Parts
from anidash.parallel.progress import Reporter
from anidash.parallel.threads import run_in_threads
from anidash.selection.credibility import shrink_and_discount
from anidash.selection.eliminate import MIN_LEARNER_GAIN, Elimination, Watcher, eliminate
from anidash.selection.margins import margin_for
from anidash.selection.project import Projected, project
from anidash.selection.scorecard import Evaluation
from anidash.selection.study import Study

MAX_CAREFUL_SOURCES = 20
"""With no target, the learners train at length on a set of up to so many features."""
FEW_FEATURES = 3
"""A target that is linear in many features can be curved in so few, so the trees try those too."""
MESSAGE = "Testing the columns on held-out rows"


@dataclass(frozen=True)
class Measured:
    """A set of features, and how its careful models did on held-out rows."""

    features: np.ndarray
    blend: Blend | None
    """None for the empty set, which predicts the baseline."""
    evaluation: Evaluation
    shrinkage: float = 1.0
    """The factor by which the models' departures from the baseline are multiplied."""
    claimed: float = 1.0
    """The share of the observed gain over the baseline that the ``evaluation`` claims."""

    @property
    def size(self) -> int:
        return int(self.features.sum())


@dataclass(frozen=True)
class SelectionPath:
    """It holds the table, and outlives any choice."""

    study: Study
    elimination: Elimination
    projected: Projected
    cache: dict[Hashable, Any] = field(default_factory=dict, repr=False)
    """What was derived from the path, and does not depend on any size or limit."""
    _measured: dict[bytes, Measured] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, study: Study, report: Reporter, watch: Watcher | None = None) -> "SelectionPath":
        eliminating, projecting = report.stages("eliminating", "projecting")
        elimination = eliminate(study, eliminating, watch)
        return cls(study, elimination, project(study, elimination, projecting))

    @cached_property
    def margin(self) -> float:
        """In the units of the loss that decides."""
        best, baseline = self.elimination.reference.evaluation, self.study.scorecard.baseline
        return margin_for(best.loss, baseline.loss, self.study.settings.max_loss)

    def in_folds(self, features: np.ndarray) -> np.ndarray:
        """(fold, feature): the set that each fold would choose in place of this one.

        A set that all rows helped to choose looks too good on those rows. So for the first k of the
        order, each fold takes its own first k. Where the set departs from the order, every fold
        takes the features that it adds, and passes over those that it leaves out.
        """
        usual = self.projected.first(int(features.sum()))
        added, passed_over = features & ~usual, usual & ~features
        sets = np.tile(added, (len(self.projected.orders) - 1, 1))
        for fold_set, order in zip(sets, self.projected.orders, strict=False):
            fold_set[order[~(added | passed_over)[order]][: (features & usual).sum()]] = True
        return sets

    def measure(self, features: np.ndarray, report: Reporter) -> Measured:
        """Cross-validate each fold's counterpart of a set, from `in_folds`, with careful models.

        The folds share the set's size and the reference's. No limit affects the result, so one set
        has one figure.
        """
        study, data, quick = self.study, self.study.data, self.elimination.reference.blend
        if not features.any():
            return Measured(features, None, study.scorecard.baseline)
        if (key := features.tobytes()) not in self._measured:
            report = report.next_step()
            report(0, MESSAGE)
            active = self.in_folds(features)
            tasks = {
                name: partial(
                    study.learners[name].cross_validate,
                    data,
                    active,
                    float(features.sum() <= MAX_CAREFUL_SOURCES)
                    if study.rebuilds
                    else quick.weight(name),
                    quick.state(name),
                    study.seed,
                )
                for name in stacking.affordable(data, active, self._learners(features))
            }
            parts = run_in_threads(list(tasks.values()), study.settings.n_jobs, report)
            blend = Blend.of(data, active, dict(zip(tasks, parts, strict=True)))
            self._measured[key] = Measured(
                features, blend, *shrink_and_discount(study, blend.prediction)
            )
        return self._measured[key]

    def fit(self, measured: Measured, report: Reporter) -> Parts:
        """The model that predicts: the measured one, on all rows and on the set itself."""
        study, blend = self.study, measured.blend
        if blend is None:
            return []
        report(0, "Fitting the final model")
        names = [name for name in blend.parts if blend.weight(name)]
        tasks = [
            partial(
                study.learners[name].fit,
                study.data,
                measured.features,
                blend.state(name),
                study.seed,
            )
            for name in names
        ]
        models = run_in_threads(tasks, study.settings.n_jobs, report)
        return list(zip(map(blend.weight, names), models, strict=True))

    def _learners(self, features: np.ndarray) -> list[str]:
        """The names of the learners that are tried on this set."""
        study, names = self.study, self._useful_learners
        is_few = features.sum() <= min(FEW_FEATURES, self.elimination.reference.size - 1)
        if names == {"linear"} and is_few:
            names = names | {"trees"}
        return [name for name in study.learners if name in names]

    @cached_property
    def _useful_learners(self) -> set[str]:
        """Those that the reference has a use for. Ridge costs next to nothing."""
        study, blend = self.study, self.elimination.reference.blend
        if study.rebuilds:
            return set(study.learners)
        return {"linear", *stacking.useful(study.data, blend, MIN_LEARNER_GAIN / 2)}
