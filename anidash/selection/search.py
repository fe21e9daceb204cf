"""Local search over sets of features, by dropping, adding and swapping.

Each round evaluates the best set without each of its weakest features and with each likely
newcomer, predicts every small trade from those losses, and evaluates the most promising trades.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, product

import numpy as np

from anidash.parallel.progress import Reporter
from anidash.selection.evaluate import Evaluator, changed, ranks
from anidash.selection.metrics import Evaluation

MOST_SETS = 60
"""No round starts after so many sets, which take about as long as the elimination."""
WIDTH = 8
"""Features tried on each side of a round's trades, and trades then evaluated."""
MOST_AT_ONCE = 3
"""Newcomers in the place of one feature."""

Objective = Callable[[np.ndarray, Evaluation], float]
"""What is minimised, from a set and its evaluation. Infinity rules the set out."""


@dataclass
class Search:
    evaluate: Evaluator
    ranking: np.ndarray
    """(feature,): 0 for the one that the elimination kept longest."""
    objective: Objective
    report: Reporter
    tried: dict[bytes, tuple[np.ndarray, Evaluation]] = field(default_factory=dict)

    def run(self, starts: Sequence[np.ndarray], most_sets: int = MOST_SETS) -> np.ndarray:
        """The best set found. In a tie the earlier of the ``starts`` wins."""
        self._try(starts)
        best, left = self._best(), None
        while best is not left and len(self.tried) < most_sets:
            left = best
            self._try(self._trades(best))
            if self._best() is best:
                self._try(self._refilled(best))
            best = self._best()
        return best

    def _best(self) -> np.ndarray:
        return min(self.tried.values(), key=lambda pair: self.objective(*pair))[0]

    def _try(self, sets: Sequence[np.ndarray]) -> list[Evaluation]:
        done = np.array([len(self.tried), len(self.tried) + len(sets)]) / (1.5 * MOST_SETS)
        evaluations = self.evaluate(sets, self.report.part(*done))
        for features, evaluation in zip(sets, evaluations, strict=True):
            self.tried.setdefault(features.tobytes(), (features, evaluation))
        return evaluations

    def _could_win(self, features: np.ndarray, best: np.ndarray) -> bool:
        """Whether a set would beat the best if it had no loss at all."""
        now = self.tried[best.tobytes()][1]
        perfect = replace(now, losses=0 * now.losses, shortfalls=0 * now.shortfalls)
        return self.objective(features, perfect) < self.objective(best, now)

    def _leavers(self, features: np.ndarray) -> list[int]:
        """The weakest are likeliest to go, and the dearest would free the most."""
        study = self.evaluate.study
        free = np.flatnonzero(features & ~study.forced)
        order = np.minimum(ranks(self.ranking[free]), ranks(study.costs[free]) + 0.5)
        return free[np.argsort(order, kind="stable")[:WIDTH]].tolist()

    def _refilled(self, best: np.ndarray) -> list[np.ndarray]:
        """For each leaver, the set with its room filled by what best explains the residuals then.

        No prediction of a trade finds the features that help only once a better one has gone.
        """
        study, sets = self.evaluate.study, []
        for leaver in self._leavers(best):
            new = changed(best, out=[leaver])
            links = self.evaluate.residual_links(new, self.report.part(0, 0))
            for j in np.argsort(-links / study.costs, kind="stable")[: 20 * WIDTH].tolist():
                room = new.sum() < best.sum() - 1 + MOST_AT_ONCE
                more = changed(new, into=[j])
                if room and study.candidates[j] and not best[j] and self._could_win(more, best):
                    new = more
            sets.append(new)
        return sets

    def _trades(self, best: np.ndarray) -> list[np.ndarray]:
        outs = self._leavers(best)
        ins = newcomers(self.evaluate, best, self.ranking, self.report, outs)[:WIDTH]
        singles = [*(changed(best, out=[i]) for i in outs), *(changed(best, into=[j]) for j in ins)]
        base, *others = self._try([best, *singles])
        by_feature = dict(zip(outs + ins, others, strict=True))
        overlap = self.evaluate.study.bases.shares(np.array(outs, int), np.array(ins, int))

        def predicted(out: tuple[int, ...], into: tuple[int, ...]) -> Evaluation:
            # A newcomer makes up for as much of a leaver as it predicts of its variance.
            weights = dict.fromkeys(into, 1.0)
            for i in out:
                weights[i] = np.prod([1 - overlap[outs.index(i), ins.index(j)] for j in into])
            return base.moved([(weight, by_feature[i]) for i, weight in weights.items()])

        trades = [(changed(best, out, into), out, into) for out, into in _moves(outs, ins)]
        trades = [
            trade
            for trade in trades
            if trade[0].tobytes() not in self.tried and self._could_win(trade[0], best)
        ]
        hopes = [self.objective(new, predicted(out, into)) for new, out, into in trades]
        return [trades[i][0] for i in np.argsort(hopes, kind="stable")[:WIDTH]]


def newcomers(
    evaluate: Evaluator,
    features: np.ndarray,
    ranking: np.ndarray,
    report: Reporter,
    leavers: Sequence[int] = (),
) -> list[int]:
    """The other candidates, likeliest to help first. Four orders take turns: by association with
    the set's residuals, by that over cost, by the ranking, and by overlap with a leaver."""
    study = evaluate.study
    others = np.flatnonzero(study.candidates & ~features)
    links = evaluate.residual_links(features, report.part(0, 0))
    orders = [
        ranks(links[others]),
        ranks((links / study.costs)[others]),
        ranks(-ranking[others]) + 0.3,
    ]
    if len(leavers):
        orders.append(2 * ranks(study.bases.shares(np.array(leavers), others).max(axis=0)) + 0.6)
    return others[np.argsort(np.min(orders, axis=0), kind="stable")].tolist()


def _moves(outs: list[int], ins: list[int]) -> Iterator[tuple[tuple[int, ...], tuple[int, ...]]]:
    for leaving, coming in (1, 1), (1, 2), (2, 1), (0, 2), (2, 0), (1, 3), (3, 1):
        # Lopsided trades matter where prices differ; the likeliest few are enough for them.
        most = 5 if leaving + coming > 3 else None
        yield from product(combinations(outs[:most], leaving), combinations(ins[:most], coming))
