"""Columns that repeat one another."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from anidash.data.cells import to_levels
from anidash.parallel.progress import Reporter
from anidash.targets.problem import Problem

DUPLICATE_CORRELATION = 0.995
MIN_ROWS = 10
SAMPLE_CELLS, SAMPLE_ROWS, MAX_SAMPLED_COLUMNS = 4_000_000, 20_000, 50
"""What the checks look at in a large table. Whatever this misses is too rare to sway a fit."""
MAX_FITTED_ROWS = 4000
"""For the checks that train a small model."""
MIN_SPECTRUM_COLUMNS = 10
"""Columns. Fewer are quickly listed, and can fall into order by chance."""
SPECTRUM_CORRELATION = 0.9
"""The correlation that carries a spectrum on, across a noisy band that falls short of
DUPLICATE_CORRELATION."""


def random_rows(n: int, most: int) -> np.ndarray:
    """Up to ``most`` row positions in a fixed random order."""
    return np.random.default_rng(0).choice(n, min(n, most), replace=False)


def duplicate_columns(problem: Problem, report: Reporter) -> list[tuple[list[int], bool]]:
    """Sets of columns that are the same up to units or labels, and whether exactly so."""
    n, source = len(problem.inputs), problem.encoder.source
    columns, first = np.unique(source, return_index=True)
    is_category = np.array([problem.encoder.kinds[j] == "category" for j in columns])
    plain = ~is_category | (np.bincount(source)[columns] == 1)
    pairs = [
        (columns[plain][a], columns[plain][b], exact)
        for a, b, exact in _correlated(problem.inputs, first[plain], report)
    ]
    if n >= MIN_ROWS:
        pairs += _relabelled(problem, columns[~plain])
    if not pairs:
        return []
    left, right, exact = map(np.array, zip(*pairs, strict=True))
    d = len(problem.names)
    _, sets = connected_components(coo_array((np.ones(len(left)), (left, right)), (d, d)), False)
    inexact = set(sets[left[~exact]])
    return [(np.flatnonzero(sets == s).tolist(), s not in inexact) for s in np.unique(sets[left])]


def _standardised(values: np.ndarray) -> np.ndarray:
    values = values - values.mean(axis=0, dtype=float)
    return values / np.maximum(np.linalg.norm(values, axis=0), 1e-300)


def _correlated(
    inputs: np.ndarray, places: np.ndarray, report: Reporter
) -> list[tuple[int, int, bool]]:
    """Pairs whose correlation is at least DUPLICATE_CORRELATION in size; each column with a few
    earlier ones."""
    n = len(inputs)
    if not len(places):
        return []
    rows = random_rows(n, int(np.clip(SAMPLE_CELLS // len(places), 200, SAMPLE_ROWS)))
    sample = _standardised(inputs[np.ix_(rows, places)])
    rough = sample.astype(np.float32)
    pairs = []
    for start in range(0, len(places), 500):
        report(start / len(places), "Looking for duplicate columns")
        strength = np.abs(
            np.tril(rough[:, start : start + 500].T @ rough[:, : start + 500], start - 1)
        )
        for i in np.flatnonzero(strength.max(axis=1) >= DUPLICATE_CORRELATION):
            b = start + i
            for a in np.argsort(-strength[i], kind="stable")[:3]:
                if strength[i, a] < DUPLICATE_CORRELATION:
                    break
                # A sample may hold just the one row on which two sparse columns agree.
                both = (
                    sample[:, [a, b]]
                    if len(rows) == n
                    else _standardised(inputs[:, places[[a, b]]])
                )
                size = abs(both[:, 0] @ both[:, 1])
                exact = size > 1 - 1e-10
                if exact or (size >= DUPLICATE_CORRELATION and n >= MIN_ROWS):
                    pairs.append((int(a), int(b), bool(exact)))
    return pairs


def _relabelled(problem: Problem, columns: np.ndarray) -> list[tuple[int, int, bool]]:
    """Pairs of categories that split the rows alike, or a category and its numeric code."""
    distinct, rows = problem.encoder.distinct, random_rows(len(problem.inputs), 2000)
    partners = np.unique(problem.encoder.source)
    partners = partners[np.isin(distinct[partners], distinct[columns])]
    categories, pairs = set(columns), []
    earlier: dict[bytes, int] = {}
    for j in partners if len(columns) else ():
        codes = pd.factorize(to_levels(problem.frame.iloc[:, j].take(rows))[0])[0]
        other = earlier.setdefault(codes.tobytes(), j)
        if other != j and {other, j} & categories and codes.max() < len(rows) / 2:
            pairs.append((other, j, len(rows) == len(problem.inputs) or _alike(problem, other, j)))
    return pairs


def _alike(problem: Problem, a: int, b: int) -> bool:
    first, second = (pd.factorize(to_levels(problem.frame.iloc[:, j])[0])[0] for j in (a, b))
    return bool((first == second).all())


def spectra(problem: Problem) -> list[tuple[list[int], float]]:
    """Runs of columns that sample one smooth curve, each with its neighbours' median correlation.

    Unlike copies of one column, they grow less alike the further apart they stand.
    """
    columns = np.flatnonzero(np.array(problem.encoder.kinds) == "number")
    if len(columns) < MIN_SPECTRUM_COLUMNS:
        return []
    rows = random_rows(len(problem.inputs), 500)
    places = np.searchsorted(problem.encoder.source, columns)
    sample = _standardised(problem.inputs[np.ix_(rows, places)])
    beside = np.einsum("ij,ij->j", sample[:, 1:], sample[:, :-1])
    found = []
    for run in np.split(np.arange(len(columns)), np.flatnonzero(beside < SPECTRUM_CORRELATION) + 1):
        if len(run) >= MIN_SPECTRUM_COLUMNS:
            half, near = len(run) // 2, float(np.median(beside[run[:-1]]))
            apart = np.einsum("ij,ij->j", sample[:, run[half:]], sample[:, run[:-half]])
            # Even a curve as rough as a random walk differs 5 times as much at 5 steps as at 1.
            if 1 - np.median(apart) > 3 * (1 - near) + 1e-9:
                found.append((columns[run].tolist(), near))
    return found


def row_keys(values: np.ndarray, counted: np.ndarray | bool = True) -> np.ndarray:
    """A 64-bit hash of each row of a float32 matrix, over the columns in the mask ``counted``."""
    factors = (
        np.random.default_rng(0).integers(2**63, size=values.shape[1], dtype=np.uint64) * 2 + 1
    ) * counted
    step = max(SAMPLE_CELLS // values.shape[1], 1)
    parts = (values[start : start + step] + np.float32(0) for start in range(0, len(values), step))
    return np.concatenate([part.view(np.uint32).astype(np.uint64) @ factors for part in parts])
