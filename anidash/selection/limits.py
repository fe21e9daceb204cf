"""Meeting a size limit or a budget, or finding the cheapest set: what the search is asked for."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from anidash.parallel.progress import Reporter
from anidash.selection import choose
from anidash.selection.decision import NEXT_TO_NOTHING, Decision, moved, settled
from anidash.selection.judging import changed
from anidash.selection.path import Path
from anidash.selection.search import Search
from anidash.selection.study import Study

LUCK = 0.3
"""Standard errors by which a trade must beat the set that the search started from."""


def best_within_limits(
    study: Study, path: Path, unlimited: np.ndarray, report: Reporter
) -> Decision:
    def filled(order: np.ndarray) -> np.ndarray:
        items = study.forced
        for item in order.tolist():
            if items.sum() < max(unlimited.sum(), 1) and study.allows(
                more := changed(items, into=[item])
            ):
                items = more
        return items

    start = unlimited if study.allows(unlimited) else filled(np.argsort(path.place))
    decision = settled(study, path, start, report.part(0, 0.1), limited=True)
    wider = path.steps[path.covering(2 * start.sum() + 2)]
    # The search goes far from its start, to sets that may need other learners than that one does.
    judge = decision.judge.joined(study.judge.after(wider.blend))
    decision, shares = replace(decision, judge=judge), judge.card.shares
    (first,) = judge.trials([start], report.part(0.1, 0.1))
    # Each fold's choice, and each learner's, with and without regard to prices.
    merits = [
        *np.sum([step.live[:-1] for step in path.steps], axis=0)[:5],
        wider.merit * study.prices,
    ]
    merits += [part.importance.mean(axis=0) / study.prices for part in wider.blend.parts.values()]

    # A spare place goes to an item that would be kept with no limit. Any other must earn it.
    burden = np.where(unlimited & path.related, -1, 1) * NEXT_TO_NOTHING * path.allowed

    def standing(items: np.ndarray, losses: np.ndarray) -> float:
        if not items.any() or not study.allows(items):
            return np.inf
        # A lucky trade must not displace the start.
        return float(choose.rise(losses, first.losses, shares, LUCK) + burden @ items)

    starts = [start, *(filled(np.argsort(-merit, kind="stable")) for merit in merits)]
    return _searched(study, path, decision, starts, standing, report.part(0.1, 1))


def cheapest(
    study: Study, path: Path, decision: Decision, slack: float, report: Reporter
) -> Decision:
    (first,), shares = (
        decision.judge.trials([decision.items], report.part(0, 0)),
        study.judge.card.shares,
    )
    ceiling = 2 * study.prices.sum()

    def standing(items: np.ndarray, losses: np.ndarray) -> float:
        columns = study.columns(items)
        if not items.any() or not study.constraints.allow(columns):
            return np.inf
        over = float(choose.rise(losses, first.losses, shares, 1)) - max(slack, 0)
        # Sets that miss come after all that pass, the nearest miss first.
        return study.constraints.cost(columns) if over <= 0 else ceiling * (1 + over / path.allowed)

    return _searched(study, path, decision, [decision.items], standing, report)


def _searched(
    study: Study,
    path: Path,
    decision: Decision,
    starts: list[np.ndarray],
    standing: Callable[[np.ndarray, np.ndarray], float],
    report: Reporter,
) -> Decision:
    forced = study.forced
    search = Search(
        decision.judge,
        study.bases,
        path.place,
        forced,
        study.prices,
        standing,
        report.part(0, 0.95),
    )
    items = search.run(starts)
    if (items == decision.items).all():
        return replace(decision, limited=True)
    cost = (
        study.constraints.cost(study.columns(items))
        if study.constraints.budget == np.inf
        else np.inf
    )
    rivals = [
        trial
        for own, trial in search.tried.values()
        if study.allows(own) and study.constraints.cost(study.columns(own)) <= cost
    ]
    figures = np.array([[trial.figures[key] for trial in rivals] for key in decision.optimism])
    more = choose.optimism(
        np.array([trial.losses for trial in rivals]), figures, study.judge.card.shares
    )
    optimism = {
        key: value + extra
        for (key, value), extra in zip(decision.optimism.items(), more, strict=True)
    }
    return replace(
        moved(study, decision, items, report.part(0.95, 1)), optimism=optimism, limited=True
    )
