"""Columns that alone give the target away.

Each row is held out in turn and predicted from its nearest neighbours in one column. That needs a
sort and no training, and it sees any shape of dependence: a code, a threshold, a logarithm.
"""

import numpy as np
import pandas as pd
from scipy.special import gammaln

from anidash.data.cells import to_levels
from anidash.data.duplicates import SAMPLE_CELLS, sample_rows
from anidash.data.problem import Problem

FEWEST_ROWS = 20
MOST_ROWS = 4000
CLASS_ERRORS_LEFT = 0.02
VARIATION_LEFT = 0.005


def leaking_columns(problem: Problem) -> list[tuple[int, float]]:
    """Columns, best first, with the share of rows or of variation that each predicts."""
    n, target, encoder = len(problem.inputs), problem.target, problem.encoder
    columns, first = np.unique(encoder.source, return_index=True)
    # With one column there is nothing to choose, and it is meant to predict the target.
    if n < FEWEST_ROWS or len(columns) == 1:
        return []
    rows = (
        sample_rows(n, MOST_ROWS) if target.labels is None else _rows_of_each_class(target.labels)
    )
    shares = np.zeros(len(columns))
    step = max(SAMPLE_CELLS // 4 // len(rows), 1)
    for start in range(0, len(columns), step):
        part = slice(start, start + step)
        values = np.ascontiguousarray(problem.inputs[np.ix_(rows, first[part])].T)
        for i, j in enumerate(columns[part]):
            if encoder.kinds[j] == "category":
                values[i] = to_levels(problem.frame.iloc[rows, j])[0]
        order = values.argsort(axis=1, kind="stable")
        before = _nearest_is_before(np.take_along_axis(values, order, axis=1))
        if target.labels is not None:
            shares[part] = _classes_told(target.labels[rows], order, before, len(columns))
        else:
            told = [_variation_told(y, order, before) for y in target.values[rows].T]
            shares[part] = np.max(told, axis=0)
    found = np.flatnonzero(shares)
    return [(columns[i], shares[i]) for i in found[np.argsort(-shares[found], kind="stable")]]


def _rows_of_each_class(labels: np.ndarray) -> np.ndarray:
    """A sample in which a rare class keeps its rows. One row alone could never be predicted."""
    counts = np.bincount(labels)
    rows = sample_rows(len(labels), len(labels))
    place = pd.Series(rows).groupby(labels[rows]).cumcount().to_numpy()
    return rows[
        (place < max(MOST_ROWS // len(counts), 20)) & (counts[labels[rows]] > 1)
        | (counts.max() == 1)
    ]


def _nearest_is_before(ordered: np.ndarray) -> np.ndarray:
    gaps = np.diff(ordered, axis=1, prepend=-np.inf, append=np.inf)
    return gaps[:, :-1] <= gaps[:, 1:]


def _neighbours(ordered: np.ndarray, before: np.ndarray) -> np.ndarray:
    return np.where(before, np.roll(ordered, 1, axis=1), np.roll(ordered, -1, axis=1))


def _classes_told(
    labels: np.ndarray, order: np.ndarray, before: np.ndarray, n_columns: int
) -> np.ndarray:
    """The share of rows predicted rightly, or 0 for a column that is no leak."""
    ordered, counts = labels[order], np.bincount(labels)
    errors = (ordered != _neighbours(ordered, before)).sum(axis=1)
    # A threshold on a continuous column costs up to one row at each border between classes.
    allowed = CLASS_ERRORS_LEFT * (len(labels) - counts.max()) + np.count_nonzero(counts) - 1
    # With a handful of rows outside the largest class, one of many columns sorts them by luck.
    others = len(labels) - counts.max()
    log_orders = gammaln(len(labels) + 1) - gammaln(counts + 1).sum()
    convincing = log_orders - (allowed + 1) * np.log(len(labels)) > np.log(20 * n_columns)
    return np.where((errors <= min(allowed, others / 4)) & convincing, 1 - errors / len(labels), 0)


def _variation_told(y: np.ndarray, order: np.ndarray, before: np.ndarray) -> np.ndarray:
    """The share of the variation in y's ranks predicted, or 0 for a column that is no leak."""
    ranks = pd.Series(y).rank().to_numpy()
    if np.sum(ranks != np.median(ranks)) < FEWEST_ROWS / 2:
        return np.zeros(len(order))
    ordered = ranks[order]
    # Both a row and its neighbour carry noise, hence the half.
    left = np.square(ordered - _neighbours(ordered, before)).mean(axis=1) / 2 / ranks.var()
    # Even an exact copy is one rank from its neighbour.
    return np.where(left <= VARIATION_LEFT + 0.5 / ranks.var(), 1 - left, 0)
