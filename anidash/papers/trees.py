"""CART with linear splits, after Breiman, Friedman, Olshen and Stone (1984).

A split Σ a_j x_j ≤ c starts as the best split on one input. Then one coefficient at a time takes
the value that leaves the least Gini impurity, until none helps. Unlike the book, we do not then
delete weak inputs from a split. The tree is pruned by cost-complexity, with cross-validation.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import KFold
from sklearn.preprocessing import StandardScaler
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

SHIFTS = (-0.25, 0.0, 0.25)
"""Where along an input a split may pivot, in standard deviations from the node's mean."""
MAX_SWEEPS = 5
COMPLEXITIES = np.geomspace(0.1, 0.001, 15)
"""What a leaf may cost, as a share of the rows. Ties go to the first: the smallest tree."""


@dataclass(frozen=True)
class Node:
    """Rows with ``[x, 1] @ plane <= 0`` go to the first child. ``counts`` is by class."""

    counts: np.ndarray
    plane: np.ndarray | None = None
    children: tuple["Node", ...] = ()

    def pruned(self, leaf_cost: float) -> tuple["Node", float]:
        """The subtree with the least errors + ``leaf_cost`` × leaves, and that total."""
        alone = self.counts.sum() - self.counts.max() + leaf_cost
        below = [child.pruned(leaf_cost) for child in self.children]
        together = sum(cost for _, cost in below)
        if not below or alone <= together:
            return Node(self.counts), alone
        return Node(self.counts, self.plane, tuple(child for child, _ in below)), together

    def classify(self, rows: np.ndarray) -> np.ndarray:
        result = np.full(len(rows), self.counts.argmax())
        if self.plane is not None:
            above = rows @ self.plane > 0
            for child, side in zip(self.children, (~above, above), strict=True):
                result[side] = child.classify(rows[side])
        return result


class LinearSplitTree(ClassifierMixin, BaseEstimator):
    """Nodes under ``min_rows`` rows split on one input."""

    def __init__(self, min_rows: int = 20, n_folds: int = 5, random_state: Any = None) -> None:
        self.min_rows = min_rows
        self.n_folds = n_folds
        self.random_state = random_state

    def fit(self, X: Any, y: Any, tick: Callable[[], object] = lambda: None) -> Self:
        """``tick`` is called at every node, so that a caller can report progress or stop."""
        X, y = validate_data(self, X, y, ensure_min_samples=2)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        self.scaler_ = StandardScaler().fit(X)
        rows, classes = self._rows(X), np.eye(len(self.classes_))[labels]
        errors = np.zeros(len(COMPLEXITIES))
        folds = KFold(min(self.n_folds, len(X)), shuffle=True, random_state=self.random_state)
        for seen, held in folds.split(rows):
            tree = self._grow(rows[seen], classes[seen], tick)
            for index, share in enumerate(COMPLEXITIES):
                predicted = tree.pruned(share * len(seen))[0].classify(rows[held])
                errors[index] += np.sum(predicted != labels[held])
        leaf_cost = COMPLEXITIES[errors.argmin()] * len(rows)
        self.tree_ = self._grow(rows, classes, tick).pruned(leaf_cost)[0]
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        rows = self._rows(validate_data(self, X, reset=False))
        return self.classes_[self.tree_.classify(rows)]

    def _rows(self, X: np.ndarray) -> np.ndarray:
        return np.column_stack([self.scaler_.transform(X), np.ones(len(X))])

    def _grow(self, rows: np.ndarray, classes: np.ndarray, tick: Callable[[], object]) -> Node:
        tick()
        counts = classes.sum(axis=0)
        if counts.max() == len(rows):
            return Node(counts)
        plane, impurity = _axis_split(rows, classes)
        if len(rows) >= self.min_rows and np.isfinite(impurity):
            plane = _tilted(plane, impurity, rows, classes)
        above = rows @ plane > 0
        if above.all() or not above.any():
            return Node(counts)
        children = (self._grow(rows[side], classes[side], tick) for side in (~above, above))
        return Node(counts, plane, tuple(children))


def _axis_split(rows: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, float]:
    values = rows[:, :-1].T
    index, cut, impurity = _best_cut(values, np.ones(values.shape, bool), classes)
    plane = np.zeros(rows.shape[1])
    plane[index], plane[-1] = 1, -cut
    return plane, impurity


def _tilted(
    plane: np.ndarray, impurity: float, rows: np.ndarray, classes: np.ndarray
) -> np.ndarray:
    """Try ``plane − δ·(x_j + shift)`` for each input j in turn, with the best δ and shift."""
    means, spreads = rows.mean(axis=0), rows.std(axis=0)
    for _ in range(MAX_SWEEPS):
        before = impurity
        for j in np.flatnonzero(spreads > 1e-12):
            shifts = np.array(SHIFTS) * spreads[j] - means[j]
            lever = rows[:, j] + shifts[:, None]
            # A row changes sides when δ passes its own value of height / lever.
            crossings = rows @ plane / np.where(lever == 0, 1e-12, lever)
            index, step, found = _best_cut(crossings, lever >= 0, classes)
            if found < impurity - 1e-9:
                plane, impurity = plane.copy(), found
                plane[[int(j), -1]] -= step * np.array([1, shifts[index]])
                plane /= np.linalg.norm(plane)
        if impurity > before - 1e-9:
            break
    return plane


def _best_cut(
    crossings: np.ndarray, joining: np.ndarray, classes: np.ndarray
) -> tuple[int, float, float]:
    """The candidate, the cut and the Gini impurity (× rows) of the best of several sweeps.

    Both arrays are (candidate, row). As the cut rises past a row's crossing, the row joins the
    first side where ``joining``, and else leaves it.
    """
    order = crossings.argsort(axis=1)
    ordered = np.take_along_axis(crossings, order, axis=1)
    moves = np.where(np.take_along_axis(joining, order, axis=1), 1, -1)[..., None] * classes[order]
    first = ((~joining @ classes)[:, None] + moves.cumsum(axis=1))[:, :-1]
    impurity = np.where(np.diff(ordered) > 0, float(len(classes)), np.inf)
    for side in (first, classes.sum(axis=0) - first):
        impurity -= np.square(side).sum(axis=2) / np.maximum(side.sum(axis=2), 1)
    index, place = np.unravel_index(impurity.argmin(), impurity.shape)
    return int(index), ordered[index, place : place + 2].mean(), impurity[index, place]
