"""Prune by relevance and refit, round after round.

Each team prunes by what it learnt from its own rows, so the rows that it holds out stay honest
judges of every round. The networks stay in one batch, through a mask of live columns for each.
"""

from dataclasses import replace

import numpy as np

from anidash.core.path import Stage
from anidash.core.progress import Reporter
from anidash.core.training import Learners
from anidash.selection.workspace import Workspace

KEEP_SHARE = 0.7
ONE_BY_ONE = 8
NOISE_STEP = 2.5
REVIVE = 0.1
"""The share of the gains that is spread evenly at each round, as a dead gain never comes back."""


def sizes_below(count: int, fewest: int) -> list[int]:
    """How many columns each round keeps: a share of the last while they are many, then one less."""
    sizes = []
    while count > fewest:
        count = count - 1 if count <= ONE_BY_ONE else max(int(count * KEEP_SHARE), ONE_BY_ONE)
        sizes.append(max(count, fewest))
    return sizes


def places(scores: np.ndarray) -> np.ndarray:
    """0 for the highest score along the last axis, 1 for the next, and so on."""
    return np.argsort(np.argsort(-scores, axis=-1, kind="stable"), axis=-1)


def restrict(learners: Learners, noise_variance: float, live: np.ndarray) -> tuple[Learners, float]:
    """Make ``live`` the live columns. Also returns the σ² that leaves their σ_j as they were."""
    old = learners.gains.values * live
    squares = np.square(old)
    budget = squares.sum(axis=1, keepdims=True) / live[0].sum() + 1e-6
    values = np.sqrt((1 - REVIVE) * squares / budget + REVIVE) * live
    values *= np.sqrt(live[0].sum() / np.square(values).sum(axis=1, keepdims=True))
    factor = np.divide(old, values, out=np.zeros_like(values), where=live)
    weights = learners.networks.input_weights * factor[:, None, learners.gains.source]
    gains = replace(learners.gains, values=values.astype(np.float32), live=live)
    restricted = Learners(learners.networks.with_input_weights(weights), gains)
    return restricted, noise_variance / float(budget.mean())


def merit(relevance: np.ndarray, overlap: np.ndarray) -> np.ndarray:
    """What a column's survival is decided by, as (team, column).

    It is the relevance of the part of a column that no more relevant one holds. Near copies share
    a gain, so by relevance alone both copies of a strong column would outlive a weaker one.
    """
    result = np.zeros_like(relevance)
    for own, out in zip(relevance, result, strict=True):
        order = np.argsort(-own, kind="stable")[: np.count_nonzero(own)]
        covered = np.tril(overlap[np.ix_(order, order)], -1).max(axis=1, initial=0)
        out[order] = own[order] * np.sqrt(1.001 - covered)
    return result


def cut(space: Workspace, stage: Stage, size: int, together: bool) -> tuple[Learners, float]:
    """Keep each team's ``size`` best columns or, with ``together``, the best on average."""
    gains = stage.learners.gains
    relevance = gains.relevance.mean(axis=0)[None] if together else space.by_team(gains.relevance)
    scores = np.where(gains.live[:: space.team], merit(relevance, space.overlap), -1)
    live = (places(np.where(space.forced, np.inf, scores)) < size).repeat(space.team, axis=0)
    return restrict(stage.learners, stage.noise_variance, live)


def eliminate(
    space: Workspace, stage: Stage, sizes: list[int], rng: np.random.Generator, report: Reporter
) -> list[Stage]:
    """A refitted stage for each size."""
    stages, factor = [], 1 / NOISE_STEP
    for index, size in enumerate(sizes):
        start, noise_variance = cut(space, stage, size, together=False)
        part = report.part(index / len(sizes), (index + 1) / len(sizes))
        stage = space.trainer.stage(start, noise_variance, rng, part.part(0, 0.5))
        # Fewer columns usually want less noise. Try a step, and turn round if it fails.
        other = space.trainer.stage(start, noise_variance * factor, rng, part.part(0.5, 1))
        stage, factor = (other, factor) if other.loss < stage.loss else (stage, 1 / factor)
        stages.append(stage)
    return stages
