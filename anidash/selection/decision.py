"""From the curve of held-out error to one set of columns.

The curve says how many columns are needed, to within its noise. In that margin a column stays only
if there is evidence for it. All teams then prune together, so that one of two substitutes is
kept, where a vote could keep both or neither.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import stats

from anidash.core.progress import Reporter
from anidash.core.resampling import balanced_bootstrap, standard_error
from anidash.selection.pruning import cut, places, restrict, sizes_below
from anidash.selection.search import Round, Search
from anidash.selection.workspace import Workspace

AS_GOOD = (1.0, 0.01)
"""A loss is as good as the best within this many standard errors, or within this share of it."""
CLEARLY = (2.0, 0.05)
"""A loss is clearly worse past both."""
SIGNAL = (2.7, 0.0)
"""By how much a predictor must beat the constant. Every round and the trees get a try, and on
simulated noise one of them passes this in about 2% of tables."""
FALSE_ALARMS = 0.03
"""The chance that one test finds evidence for any useless column of a table."""
JOINTLY = 2.7
"""The standard errors by which shuffling many columns at once must raise the loss. Useless columns
pass this in about 3% of simulated tables; they pass the normal law's 1.9 in 12%."""
COPY = 0.8
SHUFFLED_ROWS = 2000


@dataclass(frozen=True)
class Decision:
    kept: np.ndarray
    """Positions in X, best first."""
    supported: np.ndarray
    """Positions in X of the columns with some evidence for them."""
    basis: str
    """Who saw the signal: "networks", "trees" or "nobody"."""
    optimism: float = 0.0
    """What to add to the curve's error at the chosen size."""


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

    enough, needed = smallest(AS_GOOD), smallest(CLEARLY).size
    own = enough.space
    # Ties in the votes at this size are broken by how long a column lasted.
    votes = enough.live.mean(axis=0) + 1e-3 * own.gather(survival(found))
    likely = own.forced | ((places(votes) < 2 * enough.size + 2) & (votes >= 0.1))
    level = FALSE_ALARMS / len(space)
    space.bases(report.part(0, 0))
    linked = space.spread(space.p_values() < level)
    supported = own.forced | own.gather(linked)
    supported |= (votes > 0.5) & (own.p_values(given=likely & supported) < level)
    shuffle = _Shuffle(enough, rng)
    harm = np.zeros(len(own))
    for column in np.flatnonzero(likely & ~supported).tolist():
        report(0.3 * column / len(own), "Checking each column")
        harm[column], supported[column] = shuffle.test([column], stats.norm.isf(level))
    candidates = likely & supported
    # Many weak columns can matter together although none is proven. Take the likeliest of them
    # for as long as the rest still carry a real part of the signal.
    waiting = [j for j in np.lexsort((-votes, -harm, ~likely)).tolist() if not supported[j]]
    real_part = CLEARLY[1] * space.trainer.mean(constant - best)
    while waiting and candidates.sum() < needed:
        joint_harm, proven = shuffle.test(waiting, JOINTLY)
        if candidates.any() and not (proven and joint_harm > real_part):
            break
        count = 1 + candidates.sum() // 10
        candidates[waiting[:count]], waiting = True, waiting[count:]
    agreed = _agree(enough, candidates, rng, report.part(0.3, 1))
    kept = own.positions[_without_copies(own, agreed, needed)]
    evidence = np.union1d(np.flatnonzero(linked), own.positions[supported])
    return Decision(kept, evidence, "networks", _optimism(space, found, rng))


def survival(found: Search) -> np.ndarray:
    """For each column of X, the mean share of the rounds that it lasted."""
    return np.mean([r.space.spread(r.live.mean(axis=0)) for r in found.rounds], axis=0)


def _by_trees(space: Workspace, found: Search) -> Decision:
    """Keep what the trees lean on more than on the average column."""
    share = found.forests.shares.mean(axis=0)
    order = np.argsort(-share, kind="stable")
    kept = space.positions[order[((share >= share[share > 0].mean()) | space.forced)[order]]]
    return Decision(kept, kept, "trees")


class _Shuffle:
    """Shuffling columns in held-out rows. It finds those that matter only together, which show no
    link to the target alone."""

    def __init__(self, entry: Round, rng: np.random.Generator) -> None:
        self._space, self._rng = entry.space.on_fewer_rows(SHUFFLED_ROWS), rng
        self._losses_for = self._space.judge(entry.stage)
        self._inputs = self._space.trainer.sample.inputs[self._space.trainer.scored]
        self._intact = self._losses_for(self._inputs)

    def test(self, columns: list[int], errors: float) -> tuple[float, bool]:
        """How much the loss rises, and whether by more than so many standard ``errors``."""
        space, shuffled, tries = self._space, self._inputs.copy(), []
        own = np.isin(space.source, columns)
        for _ in range(3):
            shuffled[:, own] = self._rng.permutation(self._inputs[:, own])
            tries.append(self._losses_for(shuffled))
        losses = np.mean(tries, axis=0)
        proven = space.worse(losses, self._intact, errors, 1e-4)
        return space.trainer.mean(losses - self._intact), proven


def _optimism(space: Workspace, found: Search, rng: np.random.Generator) -> float:
    """How much the error at the chosen size flatters, for having been chosen on the same rows.

    The choice is repeated on resamples of the held-out rows, and judged on the rows that each
    resample omits, after Tsamardinos, Greasidou and Borboudakis's bootstrap correction.
    """
    trainer = space.trainer
    units = np.unique(space.units[trainer.scored], return_inverse=True)[1]
    weights = trainer.sample.weights[trainer.scored]
    losses = np.array([entry.stage.row_losses for entry in found.rounds], float)
    errors = np.array(
        [trainer.row_errors(r.stage.prediction, trainer.targets) for r in found.rounds]
    )
    overall, gaps = errors @ weights / weights.sum(), []

    @cache
    def noise_around(leader: int) -> np.ndarray:
        return np.array([standard_error(row - losses[leader], weights, units) for row in losses])

    for counts in balanced_bootstrap(units, 100, rng).T[1:]:
        inside, outside = weights * counts, weights * (counts == 0)
        if inside.any() and outside.any():
            leader = int((losses @ inside).argmin())
            best = losses[leader]
            excess = (losses - best) @ inside / inside.sum()
            noise = noise_around(leader)
            margin = np.maximum(AS_GOOD[0] * noise, AS_GOOD[1] * (best @ inside) / inside.sum())
            choice = np.flatnonzero(excess <= margin)[-1]
            gaps.append(errors[choice] @ outside / outside.sum() - overall[choice])
    return max(float(np.mean(gaps)), 0.0) if gaps else 0.0


def _agree(
    entry: Round, candidates: np.ndarray, rng: np.random.Generator, report: Reporter
) -> np.ndarray:
    """Prune ``candidates`` to the round's size, all teams as one. Columns, best first."""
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
    return order[candidates[order]]


def _without_copies(space: Workspace, columns: np.ndarray, needed: int) -> list[int]:
    """Down to ``needed`` columns, drop each near copy of a better one.

    A copy borrows its original's link to the target, so that link is no evidence for keeping both.
    """
    kept = columns.tolist()
    for place in range(len(kept) - 1, 0, -1):
        column = kept[place]
        is_copy = space.overlap[column, kept[:place]].max() >= COPY
        if is_copy and len(kept) > needed and not space.forced[column]:
            del kept[place]
    return kept
