"""Rows that copy one another: exactly, but for a column, or but for a little noise.

Rows of a coarse table repeat by chance, and are independent all the same. What tells copies from
those is that they stand apart: a row is much nearer to its copies than to any other row.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from anidash.checks.duplicates import SAMPLE_CELLS, random_rows, row_keys
from anidash.parallel.progress import SILENT, Reporter
from anidash.targets.problem import Problem

MIN_COPIED_SHARE = 0.05
"""The share of rows that must be copies. Fewer lower an error by less than its own noise."""
MAX_SET_ROWS = 30
"""Of near-copies. More rows alike than this are a cluster, which new rows will fall into too."""
MIN_SETS = 20
"""Of near-copies, and 4 for each class. A few tight clusters are what a model should learn."""
MAX_PAIR_GROWTH = 1.4
"""Twice the distance may take in this many times the pairs. Rows that are spread along even one
line give 2, and more dimensions give more."""
MIN_SHARED_VARIANCE = 0.8
"""The share of the target's variance that near-copies must have in common. Rows that are alike
in their inputs alone do not give each other's target away."""
MIN_BESIDE_A_LABEL = 3
"""Columns. Rows that share only a category and a fact or two about it are no copies, and holding
them out together would hide all that the category predicts."""
N_PROJECTED_DIMENSIONS = 16
"""Of the random projection, which keeps distances to about a fifth and a k-d tree quick."""
N_PROBE_ROWS, N_NEARBY_ROWS = 200, 3000
"""Distances are measured from so many rows to so many others, whatever the table's size."""
MESSAGE = "Looking for duplicate rows"


@dataclass(frozen=True)
class Copies:
    """A code from 0 for each row, shared by copies."""

    units: np.ndarray
    differing: tuple[int, ...] = ()
    """The columns in which copies need not agree."""
    exact: bool = True
    """Whether they are equal in the others, or only close."""
    label: int | None = None
    """A category whose levels are the sets, so that no held-out row has a known one."""


def find_copies(problem: Problem, report: Reporter = SILENT) -> Copies | None:
    """The copies among the rows, if they are many and no accident."""
    report(0, MESSAGE)
    equal = _equal_rows(problem, report)
    report(0, MESSAGE)
    copies = _close_rows(problem, equal) or equal
    if copies is None:
        return None
    shared = np.setdiff1d(problem.encoder.source, copies.differing)
    label = _label(problem, shared, copies.units)
    if label is not None and len(shared) - 1 < MIN_BESIDE_A_LABEL:
        return None
    return replace(copies, label=label)


def _label(problem: Problem, columns: np.ndarray, units: np.ndarray) -> int | None:
    """A category that has about one level for each set."""
    encoder, n_sets = problem.encoder, units.max() + 1
    for j in columns[np.equal(encoder.kinds, "category")[columns]].tolist():
        if not _many(n_sets - encoder.distinct[j], n_sets):
            return j
    return None


def _many(count: float, n_rows: int) -> bool:
    return count >= max(3, MIN_COPIED_SHARE * n_rows)


def _repeats(keys: np.ndarray) -> int:
    return len(keys) - len(pd.unique(keys))


def _are_near_copies(problem: Problem, units: np.ndarray) -> bool:
    """Whether rows that are only alike come in many small sets, each with much the same target."""
    sizes, classes = np.bincount(units), problem.target.classes
    enough = len(sizes) >= max(MIN_SETS, 0 if classes is None else 4 * len(classes))
    if not enough or _many(sizes[sizes > MAX_SET_ROWS].sum(), len(units)):
        return False
    values = problem.target.values.astype(float)
    between = sum(np.square(np.bincount(units, column)) @ (1 / sizes) for column in values.T)
    within = (np.square(values).sum() - between) / (len(units) - len(sizes))
    return bool(within <= (1 - MIN_SHARED_VARIANCE) * values.var(axis=0).sum())


def _equal_rows(problem: Problem, report: Reporter) -> Copies | None:
    """Rows that are equal in all columns, or in all but those that tell copies apart."""
    n, columns = len(problem.inputs), np.unique(problem.encoder.source)
    # A column with a new value in nearly every row cannot be one that copies share.
    unshared = ~np.array([_many(n - count, n) for count in problem.encoder.distinct[columns]])
    unshared &= problem.encoder.missing[columns] == 0
    if 3 * unshared.sum() > len(columns):
        return None
    # Near-copies have the same class, but a value may have been measured again.
    target = row_keys(problem.target.values, problem.target.classes is not None)
    differing = columns[unshared]
    if not len(differing) and len(columns) >= 3:
        differing = _likeliest_to_differ(problem, columns, target)
    if len(differing):
        units = _equal_in(problem, np.setdiff1d(columns, differing), target, report, near=True)
        if units is not None:
            return Copies(units, tuple(differing.tolist()))
    if unshared.any():
        return None
    units = _equal_in(problem, columns, row_keys(problem.target.values), report, near=False)
    if units is None and problem.target.classes is None:
        units = _equal_in(problem, columns, target, report, near=True)
    return None if units is None else Copies(units)


def _column_keys(problem: Problem, rows: np.ndarray | slice, columns: np.ndarray) -> np.ndarray:
    """(column, row) hashes, whose sum over any columns is a hash of those."""
    places = np.flatnonzero(np.isin(problem.encoder.source, columns))
    bits = (problem.inputs[rows][:, places].T + np.float32(0)).view(np.uint32).astype(np.uint64)
    bits += places.astype(np.uint64)[:, None] << np.uint64(32)
    keys = pd.util.hash_array(bits.ravel()).reshape(bits.shape)
    if len(places) == len(columns):
        return keys
    return np.add.reduceat(keys, np.searchsorted(problem.encoder.source[places], columns))


def _likeliest_to_differ(problem: Problem, columns: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The column without which many more rows repeat, or none."""
    n = len(target)
    rows = random_rows(n, max(SAMPLE_CELLS // 4 // problem.inputs.shape[1], 200))
    keys = _column_keys(problem, rows, columns)
    whole = keys.sum(axis=0) + target[rows]
    gains = (np.diff(np.sort(whole - keys), axis=1) == 0).sum(axis=1) - _repeats(whole)
    # A sample holds a row's copy only as often as it holds any row.
    return columns[[gains.argmax()] if gains.max() >= MIN_COPIED_SHARE * len(rows) ** 2 / n else []]


def _equal_in(
    problem: Problem, columns: np.ndarray, target: np.ndarray, report: Reporter, near: bool
) -> np.ndarray | None:
    """Codes of the rows that are equal in ``columns``, if many are so, and in ``target`` too.

    ``near`` says that some column or the target is left out, so that more proof is needed.
    """
    n, source = len(target), problem.encoder.source
    first, second = (
        row_keys(problem.inputs, np.isin(source, half)) for half in np.array_split(columns, 2)
    )
    units, sets = (pd.factorize(first + second + more)[0] for more in (np.uint64(0), target))
    repeats = n - sets.max() - 1
    if not _many(repeats, n) or (near and not _are_near_copies(problem, units)):
        return None
    # Half of the columns are enough to single out a true copy. Coarse rows need them all, even
    # where their columns depend on each other, as dummies do.
    sizes, alone = np.bincount(sets)[sets], np.zeros(n, bool)
    for half in first, second:
        codes = pd.factorize(half + target)[0]
        alone |= np.bincount(codes)[codes] == sizes
    if not _many(_repeats(sets[alone]), n):
        return None
    # Shuffling each column within the classes shows how often such rows meet by chance.
    rng, labels = np.random.default_rng(0), problem.target.labels
    strata = np.zeros(n) if labels is None else labels
    shuffled = target[np.argsort(strata, kind="stable")]
    for j in columns[np.argsort(-problem.encoder.distinct[columns], kind="stable")]:
        report(0, MESSAGE)
        order = np.argsort(strata + rng.random(n))
        shuffled = shuffled + _column_keys(problem, slice(None), np.array([j]))[0, order]
        if _repeats(shuffled) <= MIN_COPIED_SHARE * repeats / 10:
            break
    # Half as many again, since columns that go together repeat more than shuffled ones.
    return units if _many(repeats - 1.5 * _repeats(shuffled), n) else None


def _close_rows(problem: Problem, equal: Copies | None) -> Copies | None:
    """Rows that are close in all columns, or all but one. It takes in those that are ``equal``."""
    inputs, source = problem.inputs, problem.encoder.source
    spread = inputs[random_rows(len(inputs), 1000)].var(axis=0, dtype=float)
    spread = np.sqrt(np.bincount(source, spread))[source]
    scale = np.divide(1, spread, out=np.zeros(len(source)), where=spread > 0)
    axes = np.random.default_rng(0).standard_normal(
        (len(source), min(len(source), N_PROJECTED_DIMENSIONS))
    )
    axes = np.linalg.qr(axes)[0] * scale[:, None]
    # Equal rows have been judged already, so one stands for all.
    codes = pd.factorize(row_keys(inputs))[0] if equal is None else equal.units
    distinct = np.unique(codes, return_index=True)[1]
    differing = () if equal is None else equal.differing
    for _ in range(2 if len(distinct) > MAX_SET_ROWS + 1 else 0):
        axes[np.isin(source, differing)] = 0
        points = (inputs @ axes.astype(np.float32))[distinct]
        rows = _neighbourhood(points)
        distances = cdist(points[rows[:N_PROBE_ROWS]], points[rows], "sqeuclidean")
        np.fill_diagonal(distances, np.inf)
        if radius := _plateau(distances):
            units = _within(points, radius)[codes]
            joined = len(distinct) - units.max() - 1
            tight = _many(joined, len(units)) and _are_tight(inputs, units, axes.any(axis=1))
            if tight and _are_near_copies(problem, units):
                return Copies(units, differing, exact=False)
        if differing or len(np.unique(source)) < 4:
            break
        probes, nearest = distinct[rows[:N_PROBE_ROWS]], distinct[rows[distances.argmin(axis=1)]]
        steps = (inputs[probes] - inputs[nearest]) * scale
        differing = (int(np.bincount(source, np.square(steps).sum(axis=0)).argmax()),)
    return None


def _are_tight(inputs: np.ndarray, units: np.ndarray, counted: np.ndarray) -> bool:
    """Whether sets are close in the columns in which they vary, and not just equal in the rest."""
    first = np.unique(units, return_index=True)[1][units]
    rows = np.flatnonzero(first != np.arange(len(units)))
    rows = rows[random_rows(len(rows), N_PROBE_ROWS)]
    copied = inputs[rows][:, counted]
    within = np.square(copied - inputs[first[rows]][:, counted]).mean(axis=0) / 2
    close = (within <= (1 - MIN_SHARED_VARIANCE) * copied.var(axis=0))[within > 0]
    return bool(2 * close.sum() > len(close))


def _neighbourhood(points: np.ndarray) -> np.ndarray:
    """The rows around one row, in a random order. A random sample would part the copies."""
    away = points - points[len(points) // 2]
    count = min(N_NEARBY_ROWS, len(points))
    rows = np.argpartition(np.einsum("ij,ij->i", away, away), count - 1)[:count]
    return np.sort(rows)[random_rows(count, count)]


def _plateau(squares: np.ndarray) -> float:
    """A distance that takes in many pairs, where twice as far takes in few more; else 0.

    ``squares`` holds squared distances, (probe, row).
    """
    nearest = np.sqrt(np.sort(np.partition(squares, MAX_SET_ROWS)[:, : MAX_SET_ROWS + 1]))
    # Where a probe's list of neighbours ends, the count stops growing for no good reason.
    furthest = np.quantile(nearest[:, -1], MIN_COPIED_SHARE, method="lower")
    pairs = np.sort(nearest[nearest < furthest])
    # Rows that are equal but for the column left out prove nothing: coarse rows are so by chance.
    pairs = pairs[pairs > 1e-6 * furthest]
    radii = pairs[2 * pairs < furthest]
    inner, outer = (np.searchsorted(pairs, reach, "right") for reach in (radii, 2 * radii))
    # On a line, half of the outer pairs are inner ones. Each pair may be counted from both ends.
    sure = inner - outer / 2 > 3 * np.sqrt(outer / 2)
    good = np.flatnonzero(sure & (outer <= MAX_PAIR_GROWTH * inner))
    if not len(good):
        return 0.0
    best = good[np.argmax(MAX_PAIR_GROWTH * inner[good] - outer[good])]
    return float(np.sqrt(2) * radii[best])


def _within(points: np.ndarray, radius: float) -> np.ndarray:
    """Codes of the sets of rows that steps shorter than ``radius`` connect."""
    # Links to a few nearest connect a set as well as links to all, and bound the memory.
    others = KDTree(points).query(points, 8, distance_upper_bound=radius)[1]
    row, place = np.nonzero(others < len(points))
    links = coo_array((np.ones(len(row), bool), (row, others[row, place])), (len(points),) * 2)
    return connected_components(links, directed=False)[1].astype(int)
