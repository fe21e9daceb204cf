"""Screening and recursive feature elimination, inside each fold.

Each fold drops the features that matter least to its own models, so its held-out rows give an
unbiased loss at every size. One more elimination, by the folds' mean importance, gives the ranking.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import expit

from anidash.learners import stacking
from anidash.learners.dataset import Dataset
from anidash.learners.protocol import CrossValidated
from anidash.learners.stacking import Blend
from anidash.parallel.progress import Reporter
from anidash.selection import choose
from anidash.selection.evaluate import Evaluator, cross_validate, ranks
from anidash.selection.global_null import has_signal
from anidash.selection.metrics import Evaluation
from anidash.selection.study import Study
from anidash.validation.association import discoveries

WIDEST = 1000
"""The most features that a learner is given. A wider table is screened first."""
HALVED_ABOVE, ONE_BY_ONE = 60, 7
"""Between these sizes, a step drops a quarter of the features."""
UNASSOCIATED, ASSOCIATED = 0.25, 3.5
"""Models use some features by chance, so one with no marginal association with the target gets only
a quarter of its importance. It earns half of the rest at −log p = 3.5, which is p = 0.03."""
WORTH_KEEPING = 0.01
"""The share by which a learner must lower the blend's loss to take part in the next steps."""
MESSAGE = "Dropping the weakest columns"


@dataclass(frozen=True)
class Step:
    """One size. Arrays are (fit, feature): a row for each fold, and last one for all rows."""

    active: np.ndarray
    importance: np.ndarray
    blend: Blend
    evaluation: Evaluation

    @property
    def size(self) -> int:
        return int(self.active[-1].sum())


@dataclass(frozen=True)
class Path:
    """An elimination's steps, smallest set first. It holds the table, and outlives any choice."""

    study: Study
    steps: list[Step]
    associated: np.ndarray
    """(feature,): whether it is associated with the target on its own."""
    signal: bool
    between: dict[int, Evaluation] = field(default_factory=dict, repr=False)
    """By size: the sets between the steps, once an explanation has asked for them."""
    _evaluators: dict[int, Evaluator] = field(default_factory=dict, repr=False)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.array([step.size for step in self.steps])

    @cached_property
    def losses(self) -> np.ndarray:
        return np.array([step.evaluation.losses for step in self.steps])

    @cached_property
    def margin(self) -> float:
        return _margin(self.study, self.steps)

    @cached_property
    def ranking(self) -> np.ndarray:
        """(fit, feature): 0 for the feature that lasted longest."""
        lasted, importance = np.zeros((2, *self.steps[0].active.shape))
        for step in self.steps[::-1]:
            lasted += step.active
            importance = np.where(step.active, step.importance, importance)
        lasted += self.study.candidates
        return np.lexsort((-importance, -lasted)).argsort(axis=1)

    def step_for(self, size: int) -> Step:
        """The first step with at least so many features."""
        return self.steps[min(int(np.searchsorted(self.sizes, size)), len(self.steps) - 1)]

    def learners_for(self, size: int) -> list[str]:
        """All, but not trees that sat out at this size and would need a model for each class."""
        idle = (
            self.study.data.targets.shape[1] > 2 and "trees" not in self.step_for(size).blend.parts
        )
        return [name for name in self.study.learners if name != "trees" or not idle]

    def evaluator(self, size: int) -> Evaluator:
        """For sets of about this size."""
        step = self.step_for(size)
        if step.size not in self._evaluators:
            self._evaluators[step.size] = Evaluator.near(self.study, step.blend)
        return self._evaluators[step.size]


def sizes_from(count: int, fewest: int) -> list[int]:
    """How many features each step keeps.

    >>> sizes_from(100, 1)
    [100, 50, 37, 27, 20, 15, 11, 8, 6, 5, 4, 3, 2, 1]
    """
    sizes = [count]
    while count > fewest:
        fewer = count // 2 if count > HALVED_ABOVE else count * 3 // 4
        count = max(fewer if count > ONE_BY_ONE else count - 1, fewest)
        sizes.append(count)
    return sizes


def eliminate(
    study: Study,
    candidates: np.ndarray,
    report: Reporter,
    watch: Callable[[np.ndarray, Evaluation], None] | None = None,
) -> Path:
    """From all ``candidates`` to one, or to the forced ones. ``watch`` gets the best set so far."""
    data, forced = study.data, study.forced
    links = np.zeros((len(data.training), len(data)))
    for fit, rows in enumerate(() if study.rebuilds else data.training):
        links[fit] = study.bases.links(data.targets, rows, data.units)
    fewest = max(int(forced.sum()), 1)
    sizes = sizes_from(min(int(candidates.sum()), max(WIDEST, fewest)), fewest)
    active = screened(study, links, candidates, sizes[0], report)
    if watch and "linear" in study.learners:
        watch(*_first_look(study, active, report.part(0, 0)))
    used = np.flatnonzero(active.any(axis=0))
    # With no target, the forward selection behind the importances has allowed for all overlap.
    overlap = study.bases.shares(used, used) * (not study.rebuilds)
    steps: list[Step] = []
    warm_start: dict[str, CrossValidated] = {}
    rests_until: dict[str, float] = {}
    average = None
    for index, size in enumerate(sizes):
        part = report.part(index / len(sizes), (index + 1) / len(sizes))
        part(0, MESSAGE)
        if steps:
            best_first = np.where(forced, np.inf, np.where(active, steps[0].importance, -1))
            active = ranks(best_first) < size
        awake = [name for name in study.learners if size <= rests_until.get(name, size)]
        blend = cross_validate(study, active[:-1], awake, warm_start, part)
        warm_start |= blend.parts
        rests_until |= dict.fromkeys(resting(data, blend), size / 3)
        average = moving_average(average, blended_importance(data, blend))
        importance = (average + 1e-9 * links) * marginal_credit(links) * active / study.costs
        importance[:, used] = less_overlap(importance[:, used], overlap)
        steps.insert(0, Step(active, importance, blend, study.scorecard(blend.prediction)))
        if watch:
            good = min(step.evaluation.loss for step in steps) + _margin(study, steps)
            best = next(step for step in steps if step.evaluation.loss <= good)
            watch(best.active[-1], best.evaluation)

    prediction = np.mean([step.blend.prediction for step in steps], axis=0)
    signal = has_signal(study, candidates, prediction, report)
    return Path(study, steps, discoveries(links[-1]), signal)


def _margin(study: Study, steps: list[Step]) -> float:
    sizes, losses = np.array([(step.size, step.evaluation.loss) for step in steps]).T
    best, baseline = choose.smoothed(sizes, losses).min(), study.scorecard.baseline.loss
    return choose.margin_for(float(best), baseline, study.settings.max_loss)


def _first_look(
    study: Study, active: np.ndarray, report: Reporter
) -> tuple[np.ndarray, Evaluation]:
    """A provisional set in a fraction of a second, by ridge regression and forward selection."""
    gains = cross_validate(study, active[:-1], ["linear"], {}, report).parts["linear"].importance
    mean = gains.mean(axis=0)
    count = max(np.count_nonzero(mean > 0.005 * mean.sum()), study.forced.sum(), 1)
    best = ranks(np.where(study.forced, np.inf, np.where(active, [*gains, mean], -1))) < count
    return best[-1], Evaluator(study, ("linear",), {})([best[:-1]], report)[0]


def resting(data: Dataset, blend: Blend) -> set[str]:
    """The learners that add nothing to the blend, and sit out until a third of the size is left."""
    # Networks need a rival at every size, and the linear model is the cheap one. Splines rank.
    rival = {"splines", "linear"} if blend.weight("ani") > 0.5 else {"splines"}
    return set(blend.parts) - set(stacking.useful(data, blend, WORTH_KEEPING)) - rival


def blended_importance(data: Dataset, blend: Blend) -> np.ndarray:
    """(fit, feature): the learners' importances, weighted by their stacking weights and skill."""
    held = data.held
    losses = [held.losses(part.prediction) for part in blend.parts.values()]
    totals = data.tuning_totals(np.column_stack([*losses, held.losses(held.constant)]))
    skill = np.maximum(1 - totals[:, :-1] / (totals[:, -1:] + 1e-30), 0.01)
    weights = importance_weights(blend.weights, skill)[:-1]
    shares = np.array([part.importance for part in blend.parts.values()])
    shares /= shares.sum(axis=2, keepdims=True) + 1e-30
    by_fold = np.einsum("fp,pfi->fi", weights / weights.sum(axis=1, keepdims=True), shares)
    return np.vstack([by_fold, by_fold.mean(axis=0)])


def importance_weights(stacking_weights: np.ndarray, skill: np.ndarray) -> np.ndarray:
    """A runner-up counts a little, since it may be the only one to see a feature."""
    return (stacking_weights + 0.2) * skill


def moving_average(before: np.ndarray | None, now: np.ndarray) -> np.ndarray:
    """Earlier steps count too, so that one unlucky model cannot drop a needed feature."""
    return now if before is None else (before + now) / 2


def marginal_credit(links: np.ndarray) -> np.ndarray:
    return UNASSOCIATED + (1 - UNASSOCIATED) * expit(links - ASSOCIATED)


def less_overlap(importance: np.ndarray, overlap: np.ndarray) -> np.ndarray:
    """Each feature's importance, for the part of its variance that no better feature predicts.

    Near copies share their importance, and would otherwise all outlive a lesser, needed feature.
    """
    result = np.zeros_like(importance)
    for own, out in zip(importance, result, strict=True):
        order = np.argsort(-own, kind="stable")[: np.count_nonzero(own)]
        covered = np.tril(overlap[np.ix_(order, order)], -1).max(axis=1, initial=0)
        out[order] = own[order] * (1.0001 - covered)
    return result


def screened(
    study: Study, links: np.ndarray, candidates: np.ndarray, size: int, report: Reporter
) -> np.ndarray:
    """(fit, feature): the candidates that are most associated with the target, or with its
    residuals from the best ten. This is iterated sure independence screening."""
    data, bases = study.data, study.bases
    if size == candidates.sum():
        return np.tile(candidates, (len(links), 1))
    best = ranks(np.where(candidates, links, -1))
    for fit, rows in enumerate(data.training):
        report(0, "Screening the columns")
        leading = bases.curves[:, (best[fit] < 10)[bases.owner]]
        centred = data.targets[rows] - data.targets[rows].mean(axis=0)
        weights = np.linalg.lstsq(leading[rows], centred, rcond=1e-3)[0]
        left = bases.links(data.targets - leading @ weights, rows, data.units)
        best[fit] = np.minimum(best[fit], ranks(left))
    return ranks(np.where(study.forced, np.inf, np.where(candidates, -best, -np.inf))) < size
