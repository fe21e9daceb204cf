"""Flexible-metric nearest neighbours, after Friedman (1994).

Around each query the region shrinks step by step. An input is relevant there if the classes of the
rows nearest along it depart from the region's, with the classes reweighted to equal mass. The
*machete* keeps the rows nearest along the most relevant input. The *scythe* keeps those nearest in
a distance that weighs every input by its relevance. The machete may also cut along two derived
inputs: the distance to the query, and the region's linear discriminant.

We had a summary of the method and not Friedman's report, so details may differ from his.
"""

from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import RobustScaler
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from anidash.errors import InputError

CELLS_AT_ONCE = 200_000
FEWEST = 3
"""Rows in the smallest region."""


class FlexibleNeighbours(ClassifierMixin, BaseEstimator):
    """Each step keeps the share ``keep`` of the region. Leave-one-out error says when to stop.

    ``kind`` is "machete" or "scythe". ``derived`` may hold "distance" and "discriminant". Relevance
    is judged on the ``window`` rows nearest along an input, or on half the region if that is less.
    """

    def __init__(
        self,
        kind: str = "machete",
        derived: tuple[str, ...] = (),
        keep: float = 0.7,
        window: int = 30,
    ) -> None:
        self.kind = kind
        self.derived = derived
        self.keep = keep
        self.window = window

    def fit(self, X: Any, y: Any, tick: Callable[[], object] = lambda: None) -> Self:
        """``tick`` is called often, so that a caller can report progress or stop."""
        if self.kind not in ("machete", "scythe") or not 0 < self.keep < 1:
            raise InputError("kind must be 'machete' or 'scythe', and keep between 0 and 1.")
        if not set(self.derived) <= {"distance", "discriminant"}:
            raise InputError("derived may hold only 'distance' and 'discriminant'.")
        X, y = validate_data(self, X, y, ensure_min_samples=2)
        check_classification_targets(y)
        self.classes_, self.labels_ = np.unique(y, return_inverse=True)
        self.scaler_ = RobustScaler().fit(X)
        self.rows_ = self.scaler_.transform(X)
        self.sizes_ = [len(X) - 1]
        while self.sizes_[-1] > FEWEST:
            self.sizes_.append(max(int(self.keep * self.sizes_[-1]), FEWEST))
        votes = self._votes(self.rows_, self.sizes_, tick, leave_out=True)
        errors = (votes != self.labels_).mean(axis=1)
        self.sizes_, self.error_ = self.sizes_[: errors.argmin() + 1], float(errors.min())
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        queries = self.scaler_.transform(validate_data(self, X, reset=False))
        return self.classes_[self._votes(queries, self.sizes_, lambda: None)[-1]]

    def _votes(
        self,
        queries: np.ndarray,
        sizes: list[int],
        tick: Callable[[], object],
        leave_out: bool = False,
    ) -> np.ndarray:
        """The commonest class in each query's region of each size, as (size, query)."""
        votes, everyone = [], np.arange(len(self.rows_))
        step = max(CELLS_AT_ONCE // self.rows_.size, 1)
        for start in range(0, len(queries), step):
            tick()
            block = queries[start : start + step]
            region = np.tile(everyone, (len(block), 1))
            if leave_out:
                region = region[region != everyone[start : start + step, None]]
            votes.append(list(self._shrink(block, region.reshape(len(block), -1), sizes)))
        return np.hstack(votes)

    def _shrink(
        self, queries: np.ndarray, region: np.ndarray, sizes: list[int]
    ) -> Iterator[np.ndarray]:
        one_hot = np.eye(len(self.classes_), dtype=np.float32)[self.labels_]
        for size in sizes:
            if size < region.shape[1] and size < len(self.rows_) - 1:
                offsets = (self.rows_[region] - queries[:, None]).astype(np.float32)
                distances = self._distances(offsets, one_hot[region])
                region = np.take_along_axis(region, distances.argpartition(size)[:, :size], axis=1)
            yield one_hot[region].sum(axis=1).argmax(axis=1)

    def _distances(self, offsets: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """From (query, row, input) and (query, row, class) to what ranks the region's rows."""
        along = [offsets]
        if "distance" in self.derived:
            along.append(np.linalg.norm(offsets, axis=2, keepdims=True))
        if "discriminant" in self.derived:
            along.append(offsets @ _discriminants(offsets, classes))
        gaps = np.abs(np.concatenate([part.transpose(0, 2, 1) for part in along], axis=1))
        relevance = _relevance(gaps, classes, max(min(self.window, gaps.shape[2] // 2), 1))
        if self.kind == "scythe":
            return (relevance[:, :, None] * gaps).max(axis=1)
        return gaps[np.arange(len(gaps)), relevance.argmax(axis=1)]


def _relevance(gaps: np.ndarray, classes: np.ndarray, window: int) -> np.ndarray:
    """(query, input), from the gaps (query, input, row) between each query and its region."""
    counts = classes.sum(axis=1, keepdims=True)
    reach = np.partition(gaps, window - 1, axis=2)[:, :, window - 1 : window]
    mass = (gaps <= reach).astype(np.float32) @ classes / np.maximum(counts, 1)
    even = (counts > 0) / (counts > 0).sum(axis=2, keepdims=True)
    return np.square(mass / mass.sum(axis=2, keepdims=True) - even).sum(axis=2) + 1e-9


def _discriminants(offsets: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Fisher's direction for each class against the rest, as (query, input, class)."""
    centred = (offsets - offsets.mean(axis=1, keepdims=True)).transpose(0, 2, 1)
    scatter = (centred @ centred.transpose(0, 2, 1)).astype(float)
    # A small region has fewer rows than inputs; one row's worth of ridge keeps it solvable.
    ridge = np.trace(scatter, axis1=1, axis2=2) / offsets.shape[1] / offsets.shape[2] + 1e-9
    scatter += ridge[:, None, None] * np.eye(offsets.shape[2])
    return np.linalg.solve(scatter, centred @ classes).astype(np.float32)
