"""From the curve of held-out error to one set of columns.

The curve says how many columns are needed, to within its noise. In that margin a column stays only
if there is evidence for it. The replicates then prune together, so that one of two substitutes is
kept, where a vote could keep both or neither.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import stats

from anidash.core.progress import Reporter
from anidash.selection.association import FALSE_ALARMS
from anidash.selection.pruning import cut, places, restrict, sizes_below
from anidash.selection.search import Round, Search
from anidash.selection.workspace import Workspace

AS_GOOD = (1.0, 0.01)
"""A loss is as good as the best within this many standard errors, or within this share of it."""
CLEARLY = (2.0, 0.05)
"""A loss is clearly worse past both."""
SIGNAL = (2.0, 0.0)
"""By how much a predictor must beat the constant."""
SHUFFLED_ROWS = 2000


@dataclass(frozen=True)
class Decision:
    kept: np.ndarray
    """Positions in X, best first."""
    supported: np.ndarray
    """Positions in X of the columns with some evidence for them."""
    basis: str
    """Who saw the signal: "networks", "trees" or "nobody"."""


def decide(space: Workspace, found: Search, rng: np.random.Generator, report: Reporter) -> Decision:
    best = min(found.rounds, key=lambda entry: entry.stage.loss).stage.row_losses
    constant = space.losses(space.trainer.constant)
    forced = space.positions[space.forced]
    if not space.worse(constant, best, *SIGNAL):
        if not space.worse(constant, space.losses(found.forests.prediction), *SIGNAL):
            return Decision(forced, forced, "nobody")
        return _by_trees(space, found)

    def smallest(margin: tuple[float, float]) -> Round:
        fit = [r for r in found.rounds if not space.worse(r.stage.row_losses, best, *margin)]
        return fit[-1]

    enough = smallest(AS_GOOD)
    own = enough.space
    # Ties in the votes at this size are broken by how long a column lasted.
    votes = enough.live.mean(axis=0) + 1e-3 * own.gather(survival(found))
    likely = own.forced | ((places(votes) < 2 * enough.size + 2) & (votes >= 0.1))
    supported = own.forced | own.gather(space.spread(space.linked))
    relies_on = _shuffle_test(enough, rng)
    for column in np.flatnonzero(likely & ~supported):
        report(0.3 * column / len(own), "Checking each column")
        supported[column] = relies_on(np.array([column]), FALSE_ALARMS / len(space))
    candidates = likely & supported
    # Many weak columns can matter together although none is proven.
    if not candidates.any() or relies_on(np.flatnonzero(~supported), FALSE_ALARMS / 5):
        candidates |= places(votes + 2 * candidates) < smallest(CLEARLY).size
    kept = _agree(enough, candidates, rng, report.part(0.3, 1))
    evidence = np.union1d(space.positions[space.linked], own.positions[supported])
    return Decision(kept, evidence, "networks")


def survival(found: Search) -> np.ndarray:
    """For each column of X, the mean share of the rounds that it lasted."""
    return np.mean([r.space.spread(r.live.mean(axis=0)) for r in found.rounds], axis=0)


def _by_trees(space: Workspace, found: Search) -> Decision:
    """Keep what the trees lean on more than on the average column."""
    share = found.forests.shares.mean(axis=0)
    order = np.argsort(-share, kind="stable")
    kept = space.positions[order[((share >= share[share > 0].mean()) | space.forced)[order]]]
    return Decision(kept, kept, "trees")


def _shuffle_test(entry: Round, rng: np.random.Generator) -> Callable[[np.ndarray, float], bool]:
    """A test, at a given level, of whether shuffling some columns raises the held-out loss.

    It finds the columns that matter only together, which show no link to the target alone.
    """
    space = entry.space.on_fewer_rows(SHUFFLED_ROWS)
    networks = entry.stage.learners.folded()
    inputs = space.trainer.sample.inputs[space.trainer.scored]
    intact = space.held_out_losses(networks, inputs)

    def test(columns: np.ndarray, level: float) -> bool:
        own, shuffled, tries = np.isin(space.source, columns), inputs.copy(), []
        for _ in range(3):
            shuffled[:, own] = rng.permutation(inputs[:, own])
            tries.append(space.held_out_losses(networks, shuffled))
        return space.worse(np.mean(tries, axis=0), intact, stats.norm.isf(level), 1e-4)

    return test


def _agree(
    entry: Round, candidates: np.ndarray, rng: np.random.Generator, report: Reporter
) -> np.ndarray:
    """Prune ``candidates`` to the round's size, all replicates as one. Positions, best first."""
    space, stage, count = entry.space, entry.stage, int(candidates.sum())
    sizes = sizes_below(count, entry.size)
    if sizes:
        live = np.tile(candidates, (len(entry.live), 1))
        start = restrict(stage.learners, stage.noise_variance, live)[0]
        noise_variance = stage.noise_variance * count / entry.size
        for index, size in enumerate(sizes):
            part = space.reporter(report.part(index / len(sizes), (index + 1) / len(sizes)))
            stage = space.trainer.stage(start, noise_variance, rng, part)
            start, noise_variance = cut(space, stage, size, together=True)
        candidates = start.gains.live[0]
    order = np.argsort(-stage.learners.gains.relevance.mean(axis=0), kind="stable")
    return space.positions[order[candidates[order]]]
