"""Backward elimination, in every fold at once.

Each fold drops the items that its own models lean on least, so its held-out rows stay honest judges
of every size. The sets on offer come from one more elimination, by the folds' mean importance.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from anidash.parallel.progress import Reporter
from anidash.selection.blending import Blend, able, idle, judge_together
from anidash.selection.judging import Judge
from anidash.selection.learners.protocol import Judged
from anidash.selection.workspace import Workspace
from anidash.validation.association import Bases

ONE_BY_ONE = 20
"""The curve has every size up to this."""
UNLINKED = 0.25
LINKED = 3.5
"""Models lean on some columns by chance, so an item with no link of its own to the target gets only
UNLINKED of its credit. Half of the rest is earned at a link of LINKED, which is p = 0.03."""
LEAST_SAY = 0.2
"""Added to each learner's weight in the blend, so that what only a runner-up sees counts."""
WIDEST = 1000
"""The most items that a learner is given. A wider table is screened first, in each fold."""


@dataclass(frozen=True)
class Step:
    live: np.ndarray
    """(fold, item), and last the set on offer."""
    blend: Blend
    merit: np.ndarray
    """(item,): by which the answer's next items are dropped."""

    @property
    def items(self) -> np.ndarray:
        return self.live[-1]


def sizes_from(count: int, fewest: int) -> list[int]:
    """How many items each step keeps: half of many, then three quarters, then one less."""
    sizes = [count]
    while count > fewest:
        fewer = count // 2 if count > 5 * ONE_BY_ONE else max(count * 3 // 4, ONE_BY_ONE)
        count = max(min(fewer, count - 1), fewest)
        sizes.append(count)
    return sizes


def places(scores: np.ndarray) -> np.ndarray:
    """0 for the highest score along the last axis, 1 for the next, and so on."""
    return np.argsort(np.argsort(-scores, axis=-1, kind="stable"), axis=-1)


def eliminate(
    judge: Judge,
    bases: Bases,
    forced: np.ndarray,
    prices: np.ndarray,
    report: Reporter,
) -> Iterator[Step]:
    """From the most items to the fewest. A dear item must be worth more to stay."""
    space, learners = judge.space, judge.learners
    links = np.array([bases.links(space.targets, rows) for rows in space.training])
    sizes = sizes_from(min(len(space), max(WIDEST, forced.sum())), max(int(forced.sum()), 1))
    live = _screened(space, bases, links, forced, sizes[0], report)
    used = np.flatnonzero(np.any(live, axis=0))
    overlap = bases.shares(used, used)
    credit = UNLINKED + (1 - UNLINKED) * expit(links - LINKED)
    earlier: dict[str, Judged] = {}
    rests_until: dict[str, float] = {}
    running = np.zeros(live.shape)
    for index, size in enumerate(sizes):
        awake = [name for name in learners if size <= rests_until.get(name, size)]
        active = able(space, live, awake)
        part = report.part(index / len(sizes), (index + 1) / len(sizes))
        part(0, "Dropping the weakest columns")
        judges = {name: learners[name] for name in active}
        blend = judge_together(
            space, live[:-1], judges, earlier, True, judge.seed + index, judge.n_jobs, part
        )
        earlier |= blend.parts
        # Networks need a rival at every size, and the linear model is the cheap one.
        resting = set(idle(space, blend)) - ({"linear"} if blend.weight("ani") > 0.5 else set())
        rests_until |= dict.fromkeys(resting, size / 2)
        now = _importance(space, blend)
        now = np.vstack([now, now.mean(axis=0)])
        # Earlier steps keep a say, so that one unlucky model cannot drop a needed item.
        running = now if not index else (running + now) / 2
        merit = (running + 1e-9 * links) * credit * live / prices
        merit[:, used] = _less_overlap(merit[:, used], overlap)
        yield Step(live, blend, merit[-1] * live[-1])
        if index + 1 < len(sizes):
            live = places(np.where(forced, np.inf, np.where(live, merit, -1))) < sizes[index + 1]


def _importance(space: Workspace, blend: Blend) -> np.ndarray:
    """(fold, item): the learners' importances, each counted as far as the learner is of use."""
    held = space.held
    losses = [held.losses(part.prediction) for part in blend.parts.values()]
    totals = space.advice(np.column_stack([*losses, held.losses(held.constant)]))
    skill = np.maximum(1 - totals[:, :-1] / (totals[:, -1:] + 1e-30), 0.01)
    say = (blend.weights + LEAST_SAY) * skill
    shares = np.array([part.importance for part in blend.parts.values()])
    shares /= shares.sum(axis=2, keepdims=True) + 1e-30
    return np.einsum("fp,pfi->fi", (say / say.sum(axis=1, keepdims=True))[:-1], shares)


def _less_overlap(merit: np.ndarray, overlap: np.ndarray) -> np.ndarray:
    """Each item's merit, for the part of it that no better item holds.

    Near copies share the credit, and would otherwise all outlive a lesser item that is needed.
    """
    result = np.zeros_like(merit)
    for own, out in zip(merit, result, strict=True):
        order = np.argsort(-own, kind="stable")[: np.count_nonzero(own)]
        covered = np.tril(overlap[np.ix_(order, order)], -1).max(axis=1, initial=0)
        out[order] = own[order] * (1.0001 - covered)
    return result


def _screened(
    space: Workspace,
    bases: Bases,
    links: np.ndarray,
    forced: np.ndarray,
    size: int,
    report: Reporter,
) -> np.ndarray:
    """Each fit's items that go best with the target, or with what the very best leave of it."""
    if size == len(space):
        return np.ones(links.shape, bool)
    best = places(links)
    for fit, rows in enumerate(space.training):
        report(0, "Screening the columns")
        leading = bases.curves[:, (best[fit] < 10)[bases.owner]]
        weights = np.linalg.lstsq(
            leading[rows], space.targets[rows] - space.targets[rows].mean(axis=0), rcond=1e-3
        )[0]
        best[fit] = np.minimum(
            best[fit], places(bases.links(space.targets - leading @ weights, rows))
        )
    return places(np.where(forced, np.inf, -best)) < size
