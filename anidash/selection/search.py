"""Held-out error against the number of columns kept.

Each fold chooses its columns from its own training rows. Only σ², which all folds share, is chosen
by their pooled held-out loss.
"""

from dataclasses import dataclass, replace

import numpy as np

from anidash.core.gains import mean_relevance
from anidash.core.path import Stage, automatic_path
from anidash.core.progress import Reporter
from anidash.selection.pruning import eliminate, places, sizes_below
from anidash.selection.trees import Forests, grow_forests
from anidash.selection.workspace import Workspace

NARROW = 60
"""Columns that the networks can rank without the trees' help."""
SIEVE_NOISE = 1.0
"""The σ² while columns are many. No path is tried there: so wide a table wants heavy noise."""
WIDEST = 540
"""The most columns that one network is given."""


@dataclass(frozen=True)
class Round:
    """The replicates at one number of columns, and the workspace whose columns they read."""

    space: Workspace
    stage: Stage

    @property
    def size(self) -> int:
        return int(self.live[0].sum())

    @property
    def live(self) -> np.ndarray:
        return self.stage.learners.gains.live


@dataclass(frozen=True)
class Search:
    rounds: list[Round]
    """From the most columns to the fewest."""
    forests: Forests
    relevance: np.ndarray
    """For each column of X, σ/σ_j after the sieve and before any other pruning."""

    def including(self, size: int, rng: np.random.Generator, report: Reporter) -> "Search":
        """With a round of exactly ``size`` columns, pruned from the next larger one if need be."""
        larger = [entry for entry in self.rounds if entry.size >= size]
        if not size or not larger or larger[-1].size == size:
            return self
        space = larger[-1].space
        (stage,) = eliminate(space, larger[-1].stage, [size], rng, space.reporter(report))
        return replace(self, rounds=[*larger, Round(space, stage), *self.rounds[len(larger) :]])

    def nearest(self, size: int) -> Round:
        return min(self.rounds, key=lambda entry: abs(entry.size - size))


def search(space: Workspace, rng: np.random.Generator, report: Reporter) -> Search:
    wide = len(space) > NARROW
    trees_done, sieve_done = (0.3, 0.5) if wide else (0.05, 0.05)
    forests = grow_forests(space, NARROW, rng, report.part(0, trees_done))
    fewest = max(int(space.forced.sum()), 1)
    rounds, live = _sieve(space, forests, fewest, rng, report.part(trees_done, sieve_done))

    space, live = _on_live_columns(space, live)
    report = report.part(sieve_done, 1)
    stages = automatic_path(
        space.trainer, space.untrained(rng, live), rng, space.reporter(report.part(0, 0.35))
    )
    best = min(stages, key=lambda stage: stage.loss)
    sizes = sizes_below(int(live[0].sum()), fewest)
    stages = [best, *eliminate(space, best, sizes, rng, space.reporter(report.part(0.35, 1)))]
    relevance = space.spread(mean_relevance(best.learners.gains.relevance))
    return Search(rounds + [Round(space, stage) for stage in stages], forests, relevance)


def _sieve(
    space: Workspace, forests: Forests, fewest: int, rng: np.random.Generator, report: Reporter
) -> tuple[list[Round], np.ndarray]:
    """Thin a wide table out by thirds. A column stays if the trees or the network rate it highly.

    Each round starts afresh: among so many columns, the first training mostly learns noise.
    """
    by_trees = places(np.where(space.forced, np.inf, forests.importance))
    sizes = [min(len(space), max(WIDEST, fewest))]
    while sizes[-1] > max(NARROW, fewest):
        sizes.append(max(sizes[-1] // 3, NARROW, fewest))
    rounds, live = [], by_trees < sizes[0]
    for index, size in enumerate(sizes[1:]):
        part = report.part(index / (len(sizes) - 1), (index + 1) / (len(sizes) - 1))
        narrow, narrow_live = _on_live_columns(space, live)
        start = narrow.untrained(rng, narrow_live)
        stage = narrow.trainer.stage(start, SIEVE_NOISE, rng, narrow.reporter(part))
        rounds.append(Round(narrow, stage))
        relevance = np.zeros(live.shape)
        relevance[:, live.any(axis=0)] = narrow.by_team(stage.learners.gains.relevance)
        best_place = np.minimum(by_trees, places(relevance) + 0.5)
        live = places(np.where(space.forced, np.inf, np.where(live, -best_place, -np.inf))) < size
    return rounds, live


def _on_live_columns(space: Workspace, live: np.ndarray) -> tuple[Workspace, np.ndarray]:
    used = live.any(axis=0)
    return (space, live) if used.all() else (space.narrowed(np.flatnonzero(used)), live[:, used])
