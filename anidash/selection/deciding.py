"""From the elimination to one set: choose a size, trim, correct, and meet the constraints."""

import numpy as np

from anidash.parallel.progress import Reporter
from anidash.selection import choose
from anidash.selection.blending import mix
from anidash.selection.changes import against, measure, removals
from anidash.selection.decision import NEXT_TO_NOTHING, Decision, moved, settled
from anidash.selection.judging import changed
from anidash.selection.limits import best_within_limits, cheapest
from anidash.selection.path import Path
from anidash.selection.study import Study
from anidash.selection.trimming import trim

CONTENDER = 0.9
"""Trees and the linear model count as a choice that people may make, if they reach this share of
the best skill."""
MOST_RESCUED = 3
"""Each has every change measured again."""


def decide(study: Study, path: Path, report: Reporter) -> Decision:
    forced, limits = study.forced, study.constraints
    if not path.signal:
        return settled(study, path, forced, report)
    losses = np.array([trial.losses for trial in path.trials])
    size = choose.choose(path.sizes, losses, study.judge.card.shares, path.allowed)
    size = max(size, _enough_without_networks(study, path))
    index, items = path.covering(size), path.place < size
    # Trimming cannot bring a far larger set within a limit, so that work is saved.
    if study.allows(items & (path.related | forced)):
        judge = study.judge.after(path.steps[index].blend)
        early = choose.levelled(path.sizes, losses @ judge.card.shares, path.allowed / 2)
        order, slight = np.argsort(path.place)[:size], NEXT_TO_NOTHING * path.allowed
        items = trim(
            judge, study.bases, order, early, path.related, forced, slight, report.part(0, 0.3)
        )
    report = report.part(0.3, 1)
    if limits.budget < np.inf or not study.allows(items):
        return best_within_limits(study, path, items, report)
    decision = settled(study, path, items, report.part(0, 0.1))
    decision = _without_spares(study, path, decision, report.part(0.1, 0.4))
    decision = _rescued(study, path, decision, report.part(0.4, 0.7))
    if not limits.priced:
        return decision
    spent = choose.rise(losses[index], choose.smoothed(path.sizes, losses), study.judge.card.shares)
    return cheapest(study, path, decision, path.allowed - max(spent.max(), 0), report.part(0.7, 1))


def _enough_without_networks(study: Study, path: Path) -> int:
    """The size from which trees and the linear model lose at most a point of skill.

    Networks can make do with five wavelengths of a spectrum where other models need twenty, and
    people go on to use their own models.
    """
    held, losses = study.space.held, np.full(len(path.steps), np.nan)
    for index, step in enumerate(path.steps):
        if others := [part.prediction for name, part in step.blend.parts.items() if name != "ani"]:
            losses[index] = held.loss(mix(study.space, others)[1])
    guessing = held.loss(held.constant)
    best = min(held.loss(step.blend.prediction) for step in path.steps)
    if np.isnan(losses).any() or study.settings.max_loss != "auto" or study.settings.scorer:
        return 0
    if guessing - losses.min() < CONTENDER * (guessing - best):
        return 0
    return choose.levelled(path.sizes, losses, choose.OF_GUESSING * guessing)


def _without_spares(study: Study, path: Path, decision: Decision, report: Reporter) -> Decision:
    """Less the items that are clearly worth next to nothing, as a sum is beside its parts.

    The elimination can rank such an item first, and then no smaller set is ever without it.
    """
    items, slight = decision.items, NEXT_TO_NOTHING * path.allowed
    gone = removals(decision.judge, items, path.place, report)
    spare = [i for i, change in gone.items() if change.at_most <= slight and not study.forced[i]][
        ::-1
    ]
    # Each of two copies is spare, but not both, so the items are also tried together.
    for count in len(spare), len(spare) // 2, 1:
        new = changed(items, out=spare[:count])
        if (
            0 < new.sum() < items.sum()
            and against(decision.judge, items, [new], report.part(1, 1))[0].at_most <= slight
        ):
            return moved(study, decision, new, report.part(1, 1))
    return decision


def _rescued(study: Study, path: Path, decision: Decision, report: Reporter) -> Decision:
    """With any item added that clearly gains more than may be given up, or swapped in that clearly
    gains at all: a swap adds nothing to measure.

    The elimination can favour the noisier of two copies, or overlook an item.
    """
    for turn in range(MOST_RESCUED):
        items, part = decision.items, report.part(1 - 0.3**turn, 1 - 0.3 ** (turn + 1))
        found = measure(decision.judge, study.bases, items, path.place, [], part)
        moves = [
            (changed(items, [i], [j]), -own.at_most - NEXT_TO_NOTHING * path.allowed)
            for j, (i, own) in found.swaps.items()
            if not study.forced[i]
        ]
        moves += [
            (changed(items, into=[j]), -own.at_most - path.allowed)
            for j, own in found.singles.items()
            if not items[j]
        ]
        gains = [(gain, new) for new, gain in moves if study.allows(new)]
        gain, new = max(gains, key=lambda pair: pair[0], default=(0, items))
        if gain <= 0:
            break
        decision = moved(study, decision, new, part.part(1, 1))
    return decision
