"""The best set within a limit, or the cheapest that is good enough, by trading items.

Cutting one order short ignores what items are worth together, and what they cost. So each round
measures the present set without each of its items and with each likely newcomer, estimates every
small trade from those figures, and judges the most promising trades for real.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product

import numpy as np

from anidash.parallel.progress import Reporter
from anidash.selection.elimination import places
from anidash.selection.judging import Judge, changed
from anidash.selection.scoring import Trial
from anidash.validation.association import Bases

MOST_TRIALS = 70
"""No round starts after so many sets, which take about as long as the rest of a selection."""
MEASURED = 8
"""Items measured on each side of a round's trades, and trades then judged."""
MOST_AT_ONCE = 3
"""Newcomers in the place of one item."""


@dataclass
class Search:
    """``standing`` turns a set and its loss into what is minimised; infinity rules the set out."""

    judge: Judge
    bases: Bases
    place: np.ndarray
    """(item,): 0 for the one that the elimination kept longest."""
    forced: np.ndarray
    prices: np.ndarray
    standing: Callable[[np.ndarray, np.ndarray], float]
    report: Reporter
    tried: dict[bytes, tuple[np.ndarray, Trial]] = field(default_factory=dict)

    def run(self, starts: Sequence[np.ndarray]) -> np.ndarray:
        """The first of ``starts`` must be allowed."""
        self._judge(starts)
        best, left = self._best(), None
        while best is not left and len(self.tried) < MOST_TRIALS:
            left = best
            self._judge(self._trades(best))
            if self._best() is best:
                self._judge(self._rebuilt(best))
            best = self._best()
        return best

    def _best(self) -> np.ndarray:
        return min(self.tried.values(), key=lambda own: self.standing(own[0], own[1].losses))[0]

    def _judge(self, sets: Sequence[np.ndarray]) -> list[Trial]:
        done = np.array([len(self.tried), len(self.tried) + len(sets)]) / (1.5 * MOST_TRIALS)
        trials = self.judge.trials(sets, self.report.part(*done))
        for items, trial in zip(sets, trials, strict=True):
            self.tried.setdefault(items.tobytes(), (items, trial))
        return trials

    def _leavers(self, items: np.ndarray) -> list[int]:
        """The weakest are likeliest to go, and the dearest would free the most."""
        free = np.flatnonzero(items & ~self.forced)
        weak = np.minimum(places(self.place[free]), places(self.prices[free]) + 0.5)
        return free[np.argsort(weak, kind="stable")[:MEASURED]].tolist()

    def _rebuilt(self, items: np.ndarray) -> list[np.ndarray]:
        """For each leaver, the set with its place filled by what best explains the gap it leaves.

        No estimate finds the items that are worth much only once a better one has gone.
        """
        losses = self.tried[items.tobytes()][1].losses
        now, sets = self.standing(items, losses), []
        for leaver in self._leavers(items):
            new = changed(items, out=[leaver])
            links = self.bases.links(*self.judge.residuals(new, self.report.part(0, 0)))
            for j in np.argsort(-links / self.prices, kind="stable").tolist():
                if new.sum() == items.sum() - 1 + MOST_AT_ONCE:
                    break
                if not items[j] and self.standing(more := changed(new, into=[j]), 0 * losses) < now:
                    new = more
            sets.append(new)
        return sets

    def _trades(self, items: np.ndarray) -> list[np.ndarray]:
        outs, others = self._leavers(items), np.flatnonzero(~items)
        holds = self.bases.shares(np.array(outs, int), others)
        ins = newcomers(self.judge, self.bases, items, self.place, self.report, self.prices, holds)
        ins = ins[:MEASURED]
        singles = [
            *(changed(items, out=[i]) for i in outs),
            *(changed(items, into=[j]) for j in ins),
        ]
        base, *trials = self._judge([items, *singles])
        rises = {i: trial.losses - base.losses for i, trial in zip(outs + ins, trials, strict=True)}
        share = {
            (i, j): holds[a, np.searchsorted(others, j)] for a, i in enumerate(outs) for j in ins
        }

        def estimate(out: tuple[int, ...], into: tuple[int, ...]) -> np.ndarray:
            # A newcomer makes up for as much of a leaver as it holds of its variation.
            lost = sum(rises[i] * np.prod([1 - share[i, j] for j in into]) for i in out)
            return base.losses + lost + sum(rises[j] for j in into)

        trades = [(changed(items, out, into), out, into) for out, into in _moves(outs, ins)]
        now = self.standing(items, base.losses)
        # A trade that would not win even with no loss at all is not worth judging.
        trades = [
            trade
            for trade in trades
            if trade[0].tobytes() not in self.tried
            and self.standing(trade[0], 0 * base.losses) < now
        ]
        hopes = [self.standing(new, estimate(out, into)) for new, out, into in trades]
        return [trades[i][0] for i in np.argsort(hopes, kind="stable")[:MEASURED]]


def newcomers(
    judge: Judge,
    bases: Bases,
    items: np.ndarray,
    place: np.ndarray,
    report: Reporter,
    prices: np.ndarray | float = 1.0,
    holds: np.ndarray | None = None,
) -> list[int]:
    """The other items, likeliest to help first: by their link with what the set leaves of the
    target, by how long they lasted, and by how much of a leaver each ``holds``, taken in turns."""
    others = np.flatnonzero(~items)
    links = bases.links(*judge.residuals(items, report.part(0, 0)))
    ranks = [places(links[others]), places((links / prices)[others]), places(-place[others]) + 0.3]
    if holds is not None and holds.size:
        ranks.append(2 * places(holds.max(axis=0)) + 0.6)
    return others[np.argsort(np.min(ranks, axis=0), kind="stable")].tolist()


def _moves(outs: list[int], ins: list[int]) -> Iterator[tuple[tuple[int, ...], tuple[int, ...]]]:
    for leaving, coming in (
        (1, 1),
        (1, 2),
        (2, 1),
        (0, 2),
        (2, 0),
        (1, MOST_AT_ONCE),
        (MOST_AT_ONCE, 1),
    ):
        # Lopsided trades matter where prices differ; the likeliest few are enough for them.
        most = 5 if leaving + coming > 3 else None
        yield from product(combinations(outs[:most], leaving), combinations(ins[:most], coming))
