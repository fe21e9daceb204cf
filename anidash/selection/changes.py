"""What held-out rows say of small changes to a set: one item less, one more, or one swapped."""

from dataclasses import dataclass, field

import numpy as np

from anidash.parallel.progress import Reporter
from anidash.selection.choose import rise
from anidash.selection.judging import Judge, changed
from anidash.selection.scoring import Trial
from anidash.selection.search import newcomers
from anidash.validation.association import Bases

MOST_MEASURED = 25
FEWEST_ADDED = 5
MOST_SWAPS = 8
"""Each change trains every fold again, so past these numbers only the likeliest are measured."""
COVERED = 0.5
"""An item that holds this share of a kept one is worth trying in its place."""
NEAR_COPY = 0.99
"""Swapping such copies changes little but the models' luck, which must not fail the swap."""
PROOF = 2.0
"""Standard errors by which a change must pass 0 to be called real."""


@dataclass(frozen=True)
class Change:
    value: float
    reach: float
    """The rise in error, or a scorer's fall, and half the width of its interval."""
    loss: float
    noise: float
    """The rise in the loss that choices are made on, and its standard error."""

    @property
    def proven(self) -> bool:
        return abs(self.loss) > PROOF * self.noise

    @property
    def at_most(self) -> float:
        return self.loss + PROOF * self.noise

    def within(self, allowed: float) -> bool:
        """The same test as a smaller set must pass."""
        return self.loss + self.noise <= allowed

    def holds(self, allowed: float, share: float) -> bool:
        """Whether a swap costs little. A near copy, by ``share``, has the benefit of the doubt."""
        return self.loss - self.noise <= allowed if share >= NEAR_COPY else self.within(allowed)


@dataclass(frozen=True)
class Changes:
    singles: dict[int, Change] = field(default_factory=dict)
    """For a kept item, if it goes; for another, if it is added."""
    swaps: dict[int, tuple[int, Change]] = field(default_factory=dict)
    """For an item that is not kept: the kept one whose place it took, and what followed."""


def removals(
    judge: Judge, kept: np.ndarray, place: np.ndarray, report: Reporter
) -> dict[int, Change]:
    """What follows if each kept item goes, best first. ``place`` is 0 for the best item."""
    inside = np.flatnonzero(kept)
    outs = inside[np.argsort(place[inside])][
        : MOST_MEASURED - min(FEWEST_ADDED, (~kept).sum())
    ].tolist()
    return dict(
        zip(outs, against(judge, kept, [changed(kept, out=[i]) for i in outs], report), strict=True)
    )


def measure(
    judge: Judge,
    bases: Bases,
    kept: np.ndarray,
    place: np.ndarray,
    first: list[int],
    report: Reporter,
) -> Changes:
    """Removals, additions and swaps. The items in ``first`` are added before any other."""
    gone = removals(judge, kept, place, report.part(0, 0.4))
    ins = list(
        dict.fromkeys([*first, *newcomers(judge, bases, kept, place, report.part(0.4, 0.4))])
    )
    ins = ins[: MOST_MEASURED - len(gone)]
    inside, others, pairs = np.flatnonzero(kept), np.flatnonzero(~kept), []
    if len(others):
        holds = bases.shares(inside, others)
        likeliest = np.argsort(-holds.max(axis=0), kind="stable")[:MOST_SWAPS]
        pairs = [
            (int(inside[holds[:, j].argmax()]), int(others[j]))
            for j in likeliest
            if holds[:, j].max() >= COVERED
        ]
    sets = [*(changed(kept, into=[j]) for j in ins), *(changed(kept, [i], [j]) for i, j in pairs)]
    found = against(judge, kept, sets, report.part(0.4, 1))
    swaps = {j: (i, change) for (i, j), change in zip(pairs, found[len(ins) :], strict=True)}
    return Changes(gone | dict(zip(ins, found, strict=False)), swaps)


def against(
    judge: Judge, kept: np.ndarray, sets: list[np.ndarray], report: Reporter
) -> list[Change]:
    base, *trials = judge.trials([kept, *sets], report)

    def change(trial: Trial) -> Change:
        mean, upper = (float(rise(trial.losses, base.losses, judge.card.shares, z)) for z in (0, 1))
        return Change(*judge.card.change(trial, base), mean, upper - mean)

    return list(map(change, trials))
