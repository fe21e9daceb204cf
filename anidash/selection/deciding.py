"""From a study to one set of items: eliminate, choose a size, trim, and meet the constraints."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from anidash.core.progress import Reporter
from anidash.selection import choose
from anidash.selection.association import discoveries
from anidash.selection.blending import mix
from anidash.selection.changes import against, measure
from anidash.selection.elimination import Step, eliminate
from anidash.selection.judging import Judge, changed
from anidash.selection.scoring import Trial
from anidash.selection.search import Search
from anidash.selection.study import Study
from anidash.selection.trimming import trim

FALSE_ALARM = 0.01
"""The chance that some column of a table without signal passes for linked with the target."""
CONTENDER = 0.9
"""Trees and the linear model count as a choice that people may make, if they reach this share of
the best skill."""
LUCK = 0.3
"""Standard errors by which a trade must beat the set that the search started from."""
MOST_CORRECTIONS = 3
"""Each has every change measured again."""
NEXT_TO_NOTHING = 0.2
"""Of the loss that may be given up."""


@dataclass(frozen=True)
class Path:
    """The elimination's steps, smallest set first, and how each did on held-out rows."""

    steps: list[Step]
    trials: list[Trial]
    allowed: float
    """The loss that may be given up."""
    related: np.ndarray
    """(item,): whether it goes with the target on its own."""
    signal: bool

    @property
    def sizes(self) -> np.ndarray:
        return np.array([step.items.sum() for step in self.steps])

    @property
    def place(self) -> np.ndarray:
        """(item,): 0 for the one that lasted longest."""
        lasted, merit = np.zeros((2, len(self.related)))
        for step in self.steps[::-1]:
            lasted, merit = lasted + step.items, np.where(step.items, step.merit, merit)
        return np.lexsort((-merit, -lasted)).argsort()

    def covering(self, count: int) -> int:
        """The first step with at least so many items."""
        return min(int(np.searchsorted(self.sizes, count)), len(self.steps) - 1)


@dataclass(frozen=True)
class Decision:
    items: np.ndarray
    judge: Judge
    """With the models that were trained nearest to these items."""
    optimism: dict[str, float]
    """What turns figures for the fixed set, whose rows helped to choose it, into honest ones."""
    handicaps: dict[str, float] = field(default_factory=dict)
    """The same for each learner's loss. The one that picked the items is flattered most."""
    limited: bool = False
    """Whether a limit or a price, and not the curve alone, settled the set."""


def walk(study: Study, report: Reporter, watch: Callable[[np.ndarray, Trial], None]) -> Path:
    """``watch`` is given the best set so far, after each step."""
    judge, space = study.judge, study.space
    steps: list[Step] = []
    trials: list[Trial] = []
    forced, guessing = (
        study.gather(study.constraints.forced_in),
        judge.card.guessing.figures["loss"],
    )

    def allowed() -> float:
        sizes = np.array([step.items.sum() for step in steps])
        best = choose.smoothed(sizes, np.array([trial.figures["loss"] for trial in trials])).min()
        return choose.allowance(best, guessing, study.settings.max_loss)

    for step in eliminate(judge, study.bases, forced, study.prices, report):
        steps.insert(0, step)
        trials.insert(0, judge.card(step.blend.prediction))
        losses = np.array([trial.figures["loss"] for trial in trials])
        index = int(np.argmax(losses <= losses.min() + allowed()))
        watch(steps[index].items, trials[index])

    links = study.bases.links(space.targets, space.training[-1])
    average = np.mean([step.blend.prediction for step in steps], axis=0)
    signal = space.held.beats_guessing(average)
    if study.independent:
        signal |= bool(links.max() > np.log(len(links) / FALSE_ALARM))
    else:
        # The test takes rows to be independent, so it would overstate every link.
        links *= (space.held.units.max() + 1) / len(np.unique(space.held.rows))
    return Path(steps, trials, allowed(), discoveries(links), signal)


def decide(study: Study, path: Path, report: Reporter) -> Decision:
    forced, limits = study.gather(study.constraints.forced_in), study.constraints
    if not path.signal:
        return _settled(study, path, forced, report)
    losses = np.array([trial.losses for trial in path.trials])
    size = choose.choose(path.sizes, losses, study.judge.card.shares, path.allowed)
    size = max(size, _enough_without_networks(study, path))
    index, items = path.covering(size), path.place < size
    # Trimming cannot bring a far larger set within a limit, so that work is saved.
    if limits.allow(study.columns(items & (path.related | forced))):
        judge = study.judge.after(path.steps[index].blend)
        early = choose.levelled(path.sizes, losses @ judge.card.shares, path.allowed / 2)
        order, slight = np.argsort(path.place)[:size], NEXT_TO_NOTHING * path.allowed
        items = trim(judge, study.bases, order, early, path.related, forced, slight, report.part(0, 0.3))
    report = report.part(0.3, 1)
    if limits.budget < np.inf or not limits.allow(study.columns(items)):
        return _best_within_limits(study, path, items, report)
    decision = _corrected(
        study, path, _settled(study, path, items, report.part(0, 0.1)), report.part(0.1, 0.4)
    )
    if not limits.priced:
        return decision
    spent = choose.rise(losses[index], choose.smoothed(path.sizes, losses), study.judge.card.shares)
    return _cheapest(study, path, decision, path.allowed - max(spent.max(), 0), report.part(0.4, 1))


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


def _settled(study: Study, path: Path, items: np.ndarray, report: Reporter) -> Decision:
    """The decision for a set that the elimination gave, with the optimism of sets of its size."""
    if not items.any():
        return Decision(items, study.judge, {})
    index = path.covering(items.sum())
    judge = replace(study.judge, earlier=path.steps[index].blend.parts).around(items, report)
    assert judge.blend is not None
    honest, fixed = path.trials[index].figures, judge.card(judge.blend.prediction).figures
    flatters = honest["loss"] > fixed["loss"]
    optimism = {key: flatters * (honest[key] - fixed[key]) for key in fixed}
    nested, held = path.steps[index].blend.parts, study.space.held
    gaps = {
        name: max(held.loss(nested[name].prediction) - held.loss(part.prediction), 0)
        for name, part in judge.blend.parts.items()
        if name in nested
    }
    usual = max(gaps.values(), default=0)
    return Decision(
        items, judge, optimism, {name: gaps.get(name, usual) for name in study.judge.learners}
    )


def _corrected(study: Study, path: Path, decision: Decision, report: Reporter) -> Decision:
    """The decision, changed where its own measurements contradict it.

    An order can err: it may favour the noisier of two copies, or a sum over its parts. So an item
    comes in, or takes another's place, if that clearly gains more than may be given up. Failing
    that, items go that are clearly worth next to nothing.
    """
    forced, limits = study.gather(study.constraints.forced_in), study.constraints
    for turn in range(MOST_CORRECTIONS):
        items, part = (
            decision.items,
            report.part(turn / MOST_CORRECTIONS, (turn + 1) / MOST_CORRECTIONS),
        )
        found = measure(decision.judge, study.bases, items, path.place, [], part)
        moves = [
            (changed(items, [i], [j]), change)
            for j, (i, change) in found.swaps.items()
            if not forced[i]
        ]
        moves += [
            (changed(items, into=[j]), change)
            for j, change in found.singles.items()
            if not items[j]
        ]
        gains = [
            (-change.at_most, new) for new, change in moves if limits.allow(study.columns(new))
        ]
        gain, new = max(gains, key=lambda pair: pair[0], default=(0, items))
        if gain <= path.allowed:
            spare = [
                i
                for i, change in found.singles.items()
                if items[i] and not forced[i] and change.at_most <= NEXT_TO_NOTHING * path.allowed
            ]
            if not spare:
                break
            # Each of two copies is spare, but not both.
            sets = [changed(items, out=spare[::-1][:count]) for count in range(len(spare), 0, -1)][
                -4:
            ]
            new = next(
                own
                for own, change in zip(
                    sets, against(decision.judge, items, sets, part), strict=True
                )
                if change.at_most <= NEXT_TO_NOTHING * path.allowed
            )
            if new.any():
                return _moved(study, decision, new, part.part(1, 1))
            break
        decision = _moved(study, decision, new, part.part(1, 1))
    return decision


def _best_within_limits(
    study: Study, path: Path, unlimited: np.ndarray, report: Reporter
) -> Decision:
    def allows(items: np.ndarray) -> bool:
        return study.constraints.allow(study.columns(items))

    def filled(order: np.ndarray) -> np.ndarray:
        items = study.gather(study.constraints.forced_in)
        for item in order.tolist():
            if items.sum() < max(unlimited.sum(), 1) and allows(
                more := changed(items, into=[item])
            ):
                items = more
        return items

    start = unlimited if allows(unlimited) else filled(np.argsort(path.place))
    decision = _settled(study, path, start, report.part(0, 0.1))
    (first,), shares = (
        decision.judge.trials([start], report.part(0.1, 0.1)),
        study.judge.card.shares,
    )
    # Each fold's choice, and each learner's, with and without regard to prices.
    wider = path.steps[path.covering(2 * start.sum() + 2)]
    merits = [
        *np.sum([step.live[:-1] for step in path.steps], axis=0)[:5],
        wider.merit * study.prices,
    ]
    merits += [part.importance.mean(axis=0) / study.prices for part in wider.blend.parts.values()]

    def standing(items: np.ndarray, losses: np.ndarray) -> float:
        if not items.any() or not allows(items):
            return np.inf
        # A lucky trade must not displace the start, nor a useless item fill a spare place.
        return (
            float(choose.rise(losses, first.losses, shares, LUCK))
            + items.sum() * NEXT_TO_NOTHING * path.allowed
        )

    starts = [start, *(filled(np.argsort(-merit, kind="stable")) for merit in merits)]
    return _searched(study, path, decision, starts, standing, report.part(0.1, 1))


def _cheapest(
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
    forced = study.gather(study.constraints.forced_in)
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
        if study.constraints.allow(study.columns(own))
        and study.constraints.cost(study.columns(own)) <= cost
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
        _moved(study, decision, items, report.part(0.95, 1)), optimism=optimism, limited=True
    )


def _moved(study: Study, decision: Decision, items: np.ndarray, report: Reporter) -> Decision:
    judge = replace(study.judge, earlier=decision.judge.earlier).around(items, report)
    return replace(decision, items=items, judge=judge)
