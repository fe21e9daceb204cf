"""Serial dependence: whether neighbouring rows are alike, as in a time series or repeated visits.

Sorting independent rows makes neighbours alike too, but only in what they were sorted by. So the
sort keys are regressed out of everything, and the target out of the columns. Rows are dependent if
the target and some column are both still autocorrelated.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import signal, stats

from anidash.checks.duplicates import MAX_SAMPLED_COLUMNS, SAMPLE_ROWS, random_rows
from anidash.checks.subjects import MIN_COLUMN_ICC
from anidash.data.cells import to_levels
from anidash.stats.folds import N_FOLDS
from anidash.targets.problem import Problem

MIN_ROWS = 40
P_VALUE = 0.001
MIN_TARGET_AUTOCORRELATION, MIN_COLUMN_AUTOCORRELATION = 0.2, 0.3
"""Lag-1 autocorrelations. Weaker ones hardly change an error."""
SORTED_STEP_SHARE = 0.8
"""A column that takes this share of its steps in one direction is a sort key or a counter."""
MAX_KEY_RUNS = 10
"""So is one that stays the same for so few, long stretches."""
N_STRETCHES = 10


@dataclass(frozen=True)
class Dependence:
    length: float
    """The integrated autocorrelation time, in rows."""
    inputs: np.ndarray
    """The encoded inputs that are autocorrelated."""


def drifts(problem: Problem, order: np.ndarray) -> bool:
    """Whether the target is autocorrelated in this order, or its mean differs between stretches."""
    if len(order) < MIN_ROWS:
        return False
    target = _centred_ranks(problem.target.values[order[:: len(order) // SAMPLE_ROWS + 1]])
    n, width = target.shape
    parts = np.array_split(target, N_STRETCHES)
    between = sum(np.square(part.sum(axis=0)).sum() / len(part) for part in parts)
    freedom = max(width - (problem.target.classes is not None), 1)
    statistic = n * freedom * between / (np.square(target).sum() or np.inf)
    differs = stats.chi2.sf(statistic, (N_STRETCHES - 1) * freedom) < P_VALUE
    # In a long table even a trifling drift is significant.
    return bool((differs and statistic > 0.02 * n * freedom) or _is_autocorrelated(target))


def serial_dependence(problem: Problem, order: np.ndarray) -> Dependence | None:
    rows = order[:SAMPLE_ROWS]
    if len(rows) < MIN_ROWS:
        return None
    target = _centred_ranks(problem.target.values[rows])
    if not _is_autocorrelated(target) or is_sorted(problem, rows):
        return None
    encoder = problem.encoder
    first = np.unique(encoder.source, return_index=True)[1]
    first = first[np.sort(random_rows(len(first), 20 * MAX_SAMPLED_COLUMNS))]
    values = problem.inputs[np.ix_(rows, first)]
    steps = np.diff(values, axis=0)
    up, down = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
    is_key = (np.maximum(up, down) >= SORTED_STEP_SHARE * (up + down)) | (up + down < MAX_KEY_RUNS)
    levels = _sorted_levels(problem, rows)
    keys = _centred_ranks(values[:, is_key][:, :MAX_SAMPLED_COLUMNS])
    others = np.flatnonzero(~is_key)[random_rows(int((~is_key).sum()), MAX_SAMPLED_COLUMNS)]

    columns = _residuals(_centred_ranks(values[:, others]), np.hstack([keys, target]), levels)
    lag_one = _autocorrelations(columns)[1] if len(others) else np.empty(0)
    critical = stats.norm.isf(P_VALUE / max(len(others), 1)) / np.sqrt(len(rows))
    alike = lag_one >= max(MIN_COLUMN_AUTOCORRELATION, critical)
    # A flag or two that change seldom may be inner sort keys.
    measured = encoder.distinct[encoder.source[first[others]]] > MAX_KEY_RUNS
    target = _residuals(target, keys, levels)
    if not ((alike & measured).any() or alike.sum() > 2) or not _is_autocorrelated(target):
        return None
    # In rows sorted by class the target shows nothing, so most columns must show subjects.
    labels = problem.target.labels
    by_class = labels is not None and np.count_nonzero(np.diff(labels[rows])) < 2 * labels.max() + 1
    if by_class and np.mean(lag_one >= MIN_COLUMN_ICC) <= 0.5:
        return None
    length = min(_correlation_time(columns[:, alike]), _correlation_time(target))
    return Dependence(length, first[others[alike]])


def is_sorted(problem: Problem, rows: np.ndarray) -> bool:
    """Whether the rows are in order of a numeric target, perhaps within a few sections.

    A series that mostly rises also has small falls. Sorted rows fall only to start afresh.
    """
    if problem.target.classes is not None:
        return False
    steps = np.diff(problem.target.values[rows, 0])
    against = min(-steps[steps < 0], steps[steps > 0], key=len)
    return len(against) < MAX_KEY_RUNS and bool((against > 1).all())


def blocks(problem: Problem, dependence: Dependence, count: int) -> np.ndarray:
    """A code for each row. Each cut is at the largest jump nearby, to keep subjects whole."""
    n = len(problem.inputs)
    values = np.hstack([problem.inputs[:, dependence.inputs], problem.target.values])
    jumps, starts = np.square(np.diff(values, axis=0)).sum(axis=1), np.zeros(n, int)
    edges = np.round((np.arange(count) + 0.5) * (n - 1) / count).astype(int)
    for low, high in pairwise(edges):
        starts[low + 1 + jumps[low:high].argmax()] = 1
    return _with_every_class(starts.cumsum(), problem.target.labels)


def _with_every_class(units: np.ndarray, labels: np.ndarray | None) -> np.ndarray:
    """A class that lies in too few blocks to be in every fold is cut into stretches of its own."""
    for label in () if labels is None else np.unique(labels):
        rows = np.flatnonzero(labels == label)
        sizes = np.bincount(units[rows])
        if sizes.max() > 2 * len(rows) / N_FOLDS or np.count_nonzero(sizes) < N_FOLDS:
            units[rows] = units.max() + 1 + np.arange(len(rows)) * N_FOLDS // len(rows)
    return pd.factorize(units)[0]


def _sorted_levels(problem: Problem, rows: np.ndarray) -> np.ndarray:
    """A code for each run of the categories whose levels come one after another."""
    starts = np.zeros(len(rows), bool)
    for j in np.flatnonzero(np.equal(problem.encoder.kinds, "category"))[:MAX_SAMPLED_COLUMNS]:
        codes = to_levels(problem.frame.iloc[rows, j])[0]
        changes = np.diff(codes, prepend=codes[0]) != 0
        if changes.sum() < min(len(np.unique(codes)) + 2, len(rows) / 4):
            starts |= changes
    return starts.cumsum()


def _centred_ranks(values: np.ndarray) -> np.ndarray:
    return (stats.rankdata(values, axis=0) - 0.5) / len(values) - 0.5


def _residuals(values: np.ndarray, keys: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Less a cubic in each key and a mean for each level. What is explained whole becomes 0."""
    both = pd.DataFrame(np.hstack([values, keys, keys**2, keys**3]))
    both = (both - both.groupby(levels).transform("mean")).to_numpy()
    left, design = np.hsplit(both, [values.shape[1]])
    left = left - design @ np.linalg.lstsq(design, left, rcond=1e-8)[0]
    return left * (left.var(axis=0) > 0.01 * values.var(axis=0))


def _autocorrelations(values: np.ndarray) -> np.ndarray:
    """(lag, column)."""
    sums = signal.fftconvolve(values, values[::-1], axes=0)[len(values) - 1 :]
    return sums / np.maximum(sums[0], 1e-9)


def _is_autocorrelated(target: np.ndarray) -> bool:
    lag_one = np.vdot(target[1:], target[:-1]) / (np.vdot(target, target) or np.inf)
    return bool(
        lag_one >= max(MIN_TARGET_AUTOCORRELATION, stats.norm.isf(P_VALUE) / np.sqrt(len(target)))
    )


def _correlation_time(values: np.ndarray) -> float:
    """Of the part that is shared between neighbours, up to the lag at which it has faded."""
    shape = _autocorrelations(values).mean(axis=1)[1:]
    shape = shape / shape[0]
    return float(1 + 2 * shape[: np.argmax(shape < 0.1)].sum())
