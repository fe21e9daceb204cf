"""The out-of-fold losses of any set of features: fixed folds, one seed, one cache."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from anidash.learners import stacking
from anidash.learners.dataset import Dataset
from anidash.learners.protocol import CrossValidated, Learner
from anidash.learners.stacking import Blend
from anidash.parallel.progress import Reporter
from anidash.parallel.threads import run_in_threads
from anidash.selection.choose import Rise
from anidash.selection.metrics import Evaluation
from anidash.selection.study import Study

WORTH_REPEATING = 0.03
"""The share by which a learner must lower a blend's loss to be trained again for every set."""


@dataclass(frozen=True)
class Evaluator:
    """Every set gets the same learners, seed and warm start, so only its features differ.

    A set is a mask of features, or a (fold, feature) mask if each fold has its own.
    """

    study: Study
    learners: tuple[str, ...]
    warm_start: Mapping[str, CrossValidated]
    _cache: dict[bytes, Evaluation] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def near(cls, study: Study, *blends: Blend) -> "Evaluator":
        """For sets like those that these blends were trained on, with the learners of use there."""
        useful = [stacking.useful(study.data, blend, WORTH_REPEATING) for blend in blends]
        learners = tuple(name for name in study.learners if any(name in own for own in useful))
        warm_start = {name: part for blend in blends[::-1] for name, part in blend.parts.items()}
        return cls(study, learners, warm_start)

    def __call__(self, sets: Sequence[np.ndarray], report: Reporter) -> list[Evaluation]:
        study = self.study
        masks = [np.broadcast_to(own, (len(study.data.folds), len(study.data))) for own in sets]
        new = {own.tobytes(): own.copy() for own in masks if own.tobytes() not in self._cache}
        learners = {name: study.learners[name] for name in self.learners}
        tasks = [
            partial(_predict, study.data, active, learners, self.warm_start, study.seed)
            for active in new.values()
        ]
        predictions = run_in_threads(tasks, study.settings.n_jobs, report) if tasks else []
        self._cache.update(zip(new, map(study.scorecard, predictions), strict=True))
        return [self._cache[own.tobytes()] for own in masks]

    def rise(self, evaluation: Evaluation, reference: Evaluation) -> Rise:
        return Rise.of(evaluation.losses, reference.losses, self.study.scorecard.shares)

    def residual_links(self, features: np.ndarray, report: Reporter) -> np.ndarray:
        """Each feature's negative log p-value of association with the set's residuals."""
        data = self.study.data
        residuals, held_out = residuals_of(data, self([features], report)[0])
        return self.study.bases.links(residuals, held_out, data.units)


def residuals_of(data: Dataset, evaluation: Evaluation) -> tuple[np.ndarray, np.ndarray]:
    """The (row, output) out-of-fold residuals, averaged over repeats, and which rows have them."""
    held, totals = data.held, np.zeros(data.targets.shape)
    np.add.at(totals, held.rows, held.targets - evaluation.prediction)
    counts = np.bincount(held.rows, minlength=len(totals))
    return totals / np.maximum(counts, 1)[:, None], counts > 0


def cross_validate(
    study: Study,
    active: np.ndarray,
    names: Iterable[str],
    warm_start: Mapping[str, CrossValidated],
    report: Reporter,
    rank: bool = True,
) -> Blend:
    """The named learners on a (fold, feature) mask. To ``rank``, they are also tuned afresh."""
    learners = {
        name: study.learners[name] for name in stacking.affordable(study.data, active, names)
    }
    seed, n_jobs = study.seed + int(active[0].sum()), study.settings.n_jobs
    return stacking.cross_validate(
        study.data, active, learners, warm_start, rank=rank, seed=seed, n_jobs=n_jobs, report=report
    )


def _predict(
    data: Dataset,
    active: np.ndarray,
    learners: Mapping[str, Learner],
    warm_start: Mapping[str, CrossValidated],
    seed: int,
    report: Reporter,
) -> np.ndarray:
    if not active.any():
        return data.held.constant
    return stacking.cross_validate(
        data, active, learners, warm_start, rank=False, seed=seed, n_jobs=1, report=report
    ).prediction


def changed(features: np.ndarray, out: Sequence[int] = (), into: Sequence[int] = ()) -> np.ndarray:
    result = features.copy()
    result[list(out)], result[list(into)] = False, True
    return result


def ranks(scores: np.ndarray) -> np.ndarray:
    """0 for the highest score along the last axis, 1 for the next, and so on."""
    return np.argsort(np.argsort(-scores, axis=-1, kind="stable"), axis=-1)
