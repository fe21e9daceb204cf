"""Which rows a method works on, and which it holds out."""

import numpy as np

from anidash.core.ordinary import Rows
from anidash.data.problem import Problem
from anidash.errors import InputError

FEWEST_OF_A_CLASS = 50


def split_folds(
    groups: np.ndarray, labels: np.ndarray | None, count: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Masks of at most ``count`` folds, which keep groups whole and share out each class.

    Unlike scikit-learn's stratified splitters, this takes classes with fewer rows than folds, and
    is quick with a million groups.
    """
    _, first, codes = np.unique(groups, return_index=True, return_inverse=True)
    if len(first) < 2:
        raise InputError("The training rows are all in one group; give more groups.")
    deck = rng.permutation(len(first))
    if labels is not None:
        deck = deck[np.argsort(labels[first][deck], kind="stable")]
    count = min(count, len(first))
    folds = (np.argsort(deck) % count)[codes]
    return [folds == fold for fold in range(count)]


def sample_rows(problem: Problem, limit: int, rng: np.random.Generator) -> tuple[Rows, np.ndarray]:
    """About ``limit`` of the problem's rows at most, and their positions.

    Rare classes keep more than their share, and their weights are lowered to match.
    """
    n, labels = len(problem.inputs), problem.target.labels
    groups = np.arange(n) if problem.groups is None else problem.groups
    rows, kept = Rows(problem.inputs, problem.target.values, problem.weights, groups), np.arange(n)
    if n > limit:
        strata = np.zeros(n, int) if labels is None else labels
        counts = np.bincount(strata)
        fewest = min(FEWEST_OF_A_CLASS, max(limit // len(counts), 2))
        quotas = np.maximum(counts * limit // n, np.minimum(counts, fewest))
        deck = rng.permutation(n)
        deck = deck[np.argsort(strata[deck], kind="stable")]
        place = np.arange(n) - np.repeat(np.cumsum(counts) - counts, counts)
        kept = np.sort(deck[place < np.repeat(quotas, counts)])
        weights = rows.weights[kept] * (counts / quotas)[strata[kept]]
        rows = Rows(rows.inputs[kept], rows.targets[kept], weights / weights.mean(), groups[kept])
    # A class weight of 0 leaves rows that could make up a whole fold and count for nothing.
    counted = rows.weights > 0
    return (rows, kept) if counted.all() else (rows.take(counted), kept[counted])
