"""Choosing with no target: the fewest columns that rebuild each of the others, or the best few.

Least squares on all rows proposes sets, by forward selection and exchanges, which cost no training.
The local search then starts from those, and held-out rows decide.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from anidash.learners import splines
from anidash.learners.forward import Sweep
from anidash.parallel.progress import Reporter
from anidash.selection.constraints import Constraints
from anidash.selection.eliminate import Path
from anidash.selection.evaluate import Evaluator, changed
from anidash.selection.metrics import Evaluation
from anidash.selection.refine import TRADE_PROOF, Choice, cost_if_good, searched

MOST_EXCHANGES = 12
MESSAGE = "Trying sets of columns"


@dataclass(frozen=True)
class Proposer:
    """``badness`` turns (..., target) errors into the number that is lowered, at best to 0."""

    start: Sweep
    costs: np.ndarray
    badness: Callable[[np.ndarray], np.ndarray]
    allows: Callable[[np.ndarray], bool]
    report: Reporter

    def propose(self) -> np.ndarray:
        best = self._filled(self.start)
        for _ in range(MOST_EXCHANGES):
            free = np.flatnonzero(best.taken & ~self.start.taken).tolist()
            rivals = (self._filled(own, 3) for own in self._without_each(self.start, free))
            rival = min(rivals, key=self._merit, default=best)
            if self._merit(rival) >= self._merit(best) or (rival.taken == best.taken).all():
                break
            best = rival
        return best.taken

    def _merit(self, sweep: Sweep) -> tuple[float, float, float]:
        errors = sweep.errors()
        return float(self.badness(errors)), self.costs @ sweep.taken, errors.sum()

    def _filled(self, now: Sweep, most: int = 10**6) -> Sweep:
        """With the best gain for its cost added, until nothing is bad or nothing more fits."""
        for _ in range(most):
            self.report(0, MESSAGE)
            if not (before := self.badness(now.errors())):
                break
            features, errors = now.offers()
            order = np.argsort(
                (self.badness(errors) - before) / self.costs[features], kind="stable"
            )
            trials = ((j, changed(now.taken, into=[j])) for j in features[order].tolist())
            if (best := next((j for j, more in trials if self.allows(more)), None)) is None:
                break
            now = now.take(best)
        return now

    def _without_each(self, base: Sweep, features: list[int]) -> Iterator[Sweep]:
        """``base`` with all but one of these features. Halving takes n log n sweeps, and not n²."""
        if len(features) == 1:
            yield base
        elif features:
            first, second = features[: len(features) // 2], features[len(features) // 2 :]
            yield from self._without_each(base.take_all(second), first)
            yield from self._without_each(base.take_all(first), second)


def choose_to_rebuild(path: Path, limits: Constraints, report: Reporter) -> Choice:
    study, forced = path.study, np.flatnonzero(path.study.forced).tolist()
    sweeps = [
        splines.sweep(study.data, -1, study.candidates, bent).take_all(forced)
        for bent in (False, True)
    ]
    if limits.min_score is not None:
        found = _fewest(path, replace(limits, max_features=np.inf, budget=np.inf), sweeps, report)
        if limits.allow(study.columns(found.features)):
            return found
    return _best_within(path, limits, sweeps, report)


def _best_within(path: Path, limits: Constraints, sweeps: list[Sweep], report: Reporter) -> Choice:
    study, quiet = path.study, report.part(0, 0)

    def allows(features: np.ndarray) -> bool:
        return limits.allow(study.columns(features))

    starts = [
        Proposer(sweep, costs, lambda errors: errors.sum(axis=-1), allows, quiet).propose()
        for sweep in sweeps
        for costs in [np.ones(len(study.data)), study.costs][: 1 + limits.priced]
    ]
    evaluate = path.evaluator(starts[0].sum())
    evaluations = evaluate(starts, quiet)
    first = min(evaluations, key=lambda own: own.loss)

    def loss(features: np.ndarray, evaluation: Evaluation) -> float:
        fits = features.any() and allows(features)
        return float(evaluate.rise(evaluation, first).bound(TRADE_PROOF)) if fits else np.inf

    found = searched(path, evaluate, loss, starts, report)
    return replace(found, reasons=np.where(found.features, "best_within_limits", "over_limit"))


def _fewest(path: Path, limits: Constraints, sweeps: list[Sweep], report: Reporter) -> Choice:
    assert limits.min_score is not None
    study, quiet = path.study, report.part(0, 0)
    allowed = np.full(len(study.problem.target.names), max(1 - limits.min_score, 0))
    allowed[study.scorecard.exempt] = np.inf

    def excess(errors: np.ndarray) -> np.ndarray:
        return np.maximum(errors - allowed, 0).sum(axis=-1)

    starts = [Proposer(own, study.costs, excess, lambda _: True, quiet).propose() for own in sweeps]
    sizes = {max(int(own.sum()), 1) for own in starts}
    # A learner that sees interactions may do with fewer than the proposals.
    sizes.add(max(min(sizes) * 2 // 3, 1))
    evaluate = Evaluator.near(study, *(path.step_for(size).blend for size in sorted(sizes)))

    def repaired(features: np.ndarray) -> np.ndarray:
        """With the worst third of the columns that held-out rows show to miss the goal."""
        while (misses := evaluate([features], quiet)[0].shortfalls - allowed).max() > 0:
            worst = np.argsort(-misses, kind="stable")[: (np.count_nonzero(misses > 0) + 2) // 3]
            more = features | (sweeps[0].own[:, worst].any(axis=1) & study.candidates)
            if (more == features).all():
                break
            features = more
        return features

    def cost(features: np.ndarray, evaluation: Evaluation) -> float:
        miss = float(excess(evaluation.shortfalls))
        return cost_if_good(path, limits, features, miss) + 1e-6 * evaluation.loss

    first = path.ranking[-1] < 1
    starts = [repaired(own if own.any() else first) for own in starts]
    found = searched(path, evaluate, cost, starts, report)
    return replace(found, reasons=np.where(found.features, "reaches_goal", "beyond_goal"))
