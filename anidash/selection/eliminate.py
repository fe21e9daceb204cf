"""Screening and recursive feature elimination, inside each fold.

Each fold halves its features by the importances of its own models, so its held-out rows give an
unbiased loss at every size. One more elimination, by the folds' mean importance, serves all rows.
The elimination only has to find a good model with few useless features: the *reference*.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.special import expit

from anidash.learners import stacking
from anidash.learners.stacking import Blend
from anidash.parallel.progress import Reporter
from anidash.parallel.threads import run_in_threads
from anidash.selection.global_null import rejects_global_null
from anidash.selection.margins import Rise, margin_for
from anidash.selection.scorecard import Evaluation
from anidash.selection.study import Study

MAX_FEATURES = 1000
"""The most features that a learner is given. A wider table is screened first."""
EVEN_ODDS_NEG_LOG_P = 3.5
"""At this −log p, which is p = 0.03, a feature is as likely to be associated as not."""
MIN_LEARNER_GAIN = 0.01
"""The share by which a learner must lower the blend's loss to take part in the next step."""
STOP_SHARE, Z_STOP = 0.1, 1.0
"""The elimination stops at a step that has lost this share of the gain over the baseline, and so
many standard errors more. After a smaller dip, the learners may yet find an interaction."""
MESSAGE = "Dropping the weakest columns"
Watcher = Callable[[np.ndarray, Evaluation], None]
"""It is given the best set so far."""


@dataclass(frozen=True)
class EliminationStep:
    """One size. Arrays are (fit, feature): a row for each fold, and last one for all rows."""

    active: np.ndarray
    importance: np.ndarray
    blend: Blend
    evaluation: Evaluation

    @property
    def size(self) -> int:
        return int(self.active[-1].sum())


@dataclass(frozen=True)
class Elimination:
    steps: list[EliminationStep]
    """Largest set first."""
    reference: EliminationStep
    neg_log_p: np.ndarray
    """(fit, feature): of each feature's association with the target on its own."""
    signal: bool
    """Whether the global null hypothesis was rejected."""

    @property
    def associated(self) -> np.ndarray:
        """(feature,): whether it is more likely than not to be associated with the target."""
        return self.neg_log_p[-1] > EVEN_ODDS_NEG_LOG_P

    @cached_property
    def ranking(self) -> np.ndarray:
        """(fit, feature): 0 for the feature that lasted longest."""
        lasted, importance = np.zeros((2, *self.neg_log_p.shape))
        for step in self.steps:
            lasted += step.active
            importance = np.where(step.active, step.importance, importance)
        return np.lexsort((-self.neg_log_p, -importance, -lasted)).argsort(axis=1)


def sizes_from(count: int, fewest: int) -> list[int]:
    """How many features each step keeps.

    >>> sizes_from(100, 1)
    [100, 50, 25, 13, 7, 4, 2, 1]
    """
    sizes = [count]
    while count > fewest:
        count = max((count + 1) // 2, fewest)
        sizes.append(count)
    return sizes


def eliminate(study: Study, report: Reporter, watch: Watcher | None = None) -> Elimination:
    """Halve the candidates until the loss is clearly worse than the best one so far."""
    data, forced, candidates = study.data, study.forced, study.candidates
    if study.rebuilds:
        return _without_target(study, report)
    neg_log_p = np.array([study.neg_log_p(data.targets, rows) for rows in data.training])
    fewest = max(int(forced.sum()), 1)
    sizes = sizes_from(min(int(candidates.sum()), max(MAX_FEATURES, fewest)), fewest)
    active = screened(study, neg_log_p, sizes[0], report)
    if watch and "linear" in study.learners:
        watch(*_first_look(study, neg_log_p, report.waiting()))
    steps: list[EliminationStep] = []
    states: dict[str, object] = {}
    learners = list(study.learners)
    for size in sizes:
        part = report.next_step()
        part(0, MESSAGE)
        if steps:
            active = (
                ranks(np.where(forced, np.inf, np.where(active, steps[-1].importance, -1))) < size
            )
        blend = train_quickly(study, active[:-1], learners, states, part)
        states |= {name: blend.state(name) for name in blend.parts}
        learners = next_learners(study, blend)
        importance = (blended_importance(blend) + 1e-9 * neg_log_p) * active / study.costs
        steps.append(EliminationStep(active, importance, blend, study.scorecard(blend.prediction)))
        reference, overshot = _reference(study, steps)
        if watch:
            watch(reference.active[-1], reference.evaluation)
        if overshot:
            break

    prediction = np.mean([step.blend.prediction for step in steps], axis=0)
    # The reference is the best of several steps, so it must pass the test.
    plainly = study.scorecard.plainly_beats_baseline(steps[0].evaluation)
    signal = plainly or rejects_global_null(study, prediction, report.waiting())
    return Elimination(steps, reference, neg_log_p, signal)


def _reference(study: Study, steps: list[EliminationStep]) -> tuple[EliminationStep, bool]:
    """The smallest step that is non-inferior to every larger one; and whether the last is clearly
    worse than one of them. Where the rows are too few to tell, the larger step wins."""
    card, losses = study.scorecard, np.array([step.evaluation.losses for step in steps])
    best, baseline = float((losses @ card.shares).min()), card.baseline.loss
    margin = margin_for(best, baseline, "auto")
    rises = [Rise.of(losses[index], losses[:index], card.shares) for index in range(len(steps))]
    passed = [step for step, rise in zip(steps, rises, strict=True) if rise.within(margin)]
    return passed[-1], rises[-1].clearly_over(max(margin, STOP_SHARE * (baseline - best)), Z_STOP)


def _without_target(study: Study, report: Reporter) -> Elimination:
    """The table is its own reference, so nothing is eliminated."""
    active = np.tile(study.candidates, (len(study.data.training), 1))
    blend = train_quickly(study, active[:-1], ["splines"], {}, report)
    step = EliminationStep(active, 1.0 * active, blend, study.scorecard(blend.prediction))
    return Elimination([step], step, np.zeros(active.shape), True)


def train_quickly(
    study: Study, active: np.ndarray, names: list[str], states: dict[str, object], report: Reporter
) -> Blend:
    """The named learners' quick models on a (fold, feature) mask."""
    data, seed = study.data, study.seed + int(active[0].sum())
    tasks = {
        name: partial(study.learners[name].rank, data, active, states.get(name), seed)
        for name in stacking.affordable(data, active, names)
    }
    parts = run_in_threads(list(tasks.values()), study.settings.n_jobs, report)
    return Blend.of(data, active, dict(zip(tasks, parts, strict=True)))


def _first_look(
    study: Study, neg_log_p: np.ndarray, report: Reporter
) -> tuple[np.ndarray, Evaluation]:
    """A provisional set in a fraction of a second: ridge regression on the plainest features."""
    scores = np.where(study.forced, np.inf, np.where(study.candidates, neg_log_p, -1))
    count = max(np.count_nonzero(scores[-1] > max(neg_log_p[-1].max() / 4, EVEN_ODDS_NEG_LOG_P)), 1)
    best = ranks(scores) < count
    return best[-1], study.scorecard(
        train_quickly(study, best[:-1], ["linear"], {}, report).prediction
    )


def next_learners(study: Study, blend: Blend) -> list[str]:
    """A learner that added nothing to this blend sits out one step. Ridge costs next to nothing."""
    idle = set(blend.parts) - set(stacking.useful(study.data, blend, MIN_LEARNER_GAIN)) - {"linear"}
    return [name for name in study.learners if name not in idle]


def blended_importance(blend: Blend) -> np.ndarray:
    """(fit, feature): the learners' shares of importance, weighted as their predictions are."""
    shares = np.array([part.importance for part in blend.parts.values()])
    shares /= shares.sum(axis=2, keepdims=True) + 1e-30
    by_fold = np.einsum("fp,pfi->fi", blend.weights[:-1] + 1e-9, shares)
    return np.vstack([by_fold, by_fold.mean(axis=0)])


def evidence(neg_log_p: np.ndarray) -> np.ndarray:
    """From 0 for a feature with no marginal association to 1 for one with a clear association."""
    return expit(neg_log_p - EVEN_ODDS_NEG_LOG_P)


def screened(study: Study, neg_log_p: np.ndarray, size: int, report: Reporter) -> np.ndarray:
    """(fit, feature): the candidates that are most associated with the target, or with its
    residuals from the best ten. This is iterated sure independence screening."""
    data, curves, candidates = study.data, study.curves, study.candidates
    if size == candidates.sum():
        return np.tile(candidates, (len(neg_log_p), 1))
    best = ranks(np.where(candidates, neg_log_p, -1))
    for fit, rows in enumerate(data.training):
        report(0, "Screening the columns")
        leading = curves.values[:, (best[fit] < 10)[curves.owner]]
        centred = data.targets[rows] - data.targets[rows].mean(axis=0)
        weights = np.linalg.lstsq(leading[rows], centred, rcond=1e-3)[0]
        left = study.neg_log_p(data.targets - leading @ weights, rows)
        best[fit] = np.minimum(best[fit], ranks(left))
    return ranks(np.where(study.forced, np.inf, np.where(candidates, -best, -np.inf))) < size


def ranks(scores: np.ndarray) -> np.ndarray:
    """0 for the highest score along the last axis, 1 for the next, and so on."""
    return np.argsort(np.argsort(-scores, axis=-1, kind="stable"), axis=-1)
