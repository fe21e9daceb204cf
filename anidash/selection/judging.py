"""Judging given sets of items, on the folds and with the learners that judged the elimination."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from anidash.parallel.progress import Reporter
from anidash.parallel.threads import run_in_threads
from anidash.selection.blending import Blend, able, idle, judge_together
from anidash.selection.learners.protocol import Judged, Learner
from anidash.selection.scoring import Scorecard, Trial
from anidash.selection.workspace import Workspace

WORTH_REPEATING = 0.03
"""The share by which a learner must lower the blend's loss to be trained again for every change."""


@dataclass(frozen=True)
class Judge:
    """Every set gets the same seed and starts from the same ``earlier`` models, so that a
    difference between two sets comes from their columns."""

    space: Workspace
    card: Scorecard
    learners: Mapping[str, Learner]
    seed: int
    n_jobs: int | None
    earlier: Mapping[str, Judged] = field(default_factory=dict)
    blend: Blend | None = None
    """Of all learners, on the set that this judge was made `around`."""
    _predictions: dict[bytes, np.ndarray] = field(default_factory=dict, init=False, repr=False)
    _trials: dict[bytes, Trial] = field(default_factory=dict, init=False, repr=False)

    def around(self, items: np.ndarray, report: Reporter) -> "Judge":
        """A judge for sets near ``items``, with the learners that are of use there."""
        live = self.space.everywhere(items)
        learners = {name: self.learners[name] for name in able(self.space, live, self.learners)}
        blend = judge_together(
            self.space, live, learners, self.earlier, True, self.seed, self.n_jobs, report
        )
        return self.after(blend)

    def after(self, blend: Blend) -> "Judge":
        """A judge that goes on from the models of ``blend``, with those that matter in it."""
        resting = idle(self.space, blend, WORTH_REPEATING)
        useful = {name: self.learners[name] for name in blend.parts if name not in resting}
        return replace(self, learners=useful, earlier=blend.parts, blend=blend)

    def joined(self, other: "Judge") -> "Judge":
        """With the other's learners too, and its models where this one has none."""
        return replace(
            self,
            learners={**other.learners, **self.learners},
            earlier={**other.earlier, **self.earlier},
        )

    def trials(self, sets: Sequence[np.ndarray], report: Reporter) -> list[Trial]:
        """For masks of items. A set is trained only the first time that it is asked for."""
        new = {items.tobytes(): items for items in sets if items.tobytes() not in self._trials}
        tasks = [
            partial(_predict, self.space, self.learners, self.earlier, self.seed, items)
            for items in new.values()
        ]
        for key, prediction in zip(new, run_in_threads(tasks, self.n_jobs, report), strict=True):
            self._predictions[key], self._trials[key] = prediction, self.card(prediction)
        return [self._trials[items.tobytes()] for items in sets]

    def residuals(self, items: np.ndarray, report: Reporter) -> tuple[np.ndarray, np.ndarray]:
        """What the set's held-out predictions leave of each target, and which rows have one."""
        self.trials([items], report)
        held, left = self.space.held, np.zeros(self.space.targets.shape)
        np.add.at(left, held.rows, held.targets - self._predictions[items.tobytes()])
        return left, np.any(self.space.folds.held_out, axis=0)


def _predict(
    space: Workspace,
    learners: Mapping[str, Learner],
    earlier: Mapping[str, Judged],
    seed: int,
    items: np.ndarray,
    report: Reporter,
) -> np.ndarray:
    if not items.any():
        return space.held.constant
    live = space.everywhere(items)
    return judge_together(space, live, learners, earlier, False, seed, 1, report).prediction


def changed(items: np.ndarray, out: Sequence[int] = (), into: Sequence[int] = ()) -> np.ndarray:
    result = items.copy()
    result[list(out)], result[list(into)] = False, True
    return result
