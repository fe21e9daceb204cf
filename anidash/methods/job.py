"""What a method is given, and what it hands back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from anidash.core.ordinary import Rows
from anidash.data.encoding import Encoder
from anidash.data.target import Target
from anidash.methods.ranking import Boundary
from anidash.parallel.progress import Reporter
from anidash.stats.folds import Folds, make_folds, stopping_split
from anidash.targets.problem import Problem
from anidash.targets.tasks import kind_of


@dataclass(frozen=True)
class Job:
    """A problem, and the encoded ``rows`` to work on, which are at ``kept`` in the problem.

    ``arguments`` holds X, y and the other arguments of `rank` as the user gave them. With
    ``validation``, a mask of ``rows``, a method that stops a network early uses that one split.
    The groups of the problem and of ``rows`` are the units that no split may part.
    """

    problem: Problem
    rows: Rows
    kept: np.ndarray
    arguments: dict[str, Any]
    rng: np.random.Generator
    n_jobs: int | None
    report: Reporter
    validation: np.ndarray | None = None
    time_ordered: bool = False

    @property
    def source(self) -> np.ndarray:
        return self.problem.encoder.source

    @property
    def labels(self) -> np.ndarray | None:
        labels = self.problem.target.labels
        return None if labels is None else labels[self.kept]

    def make_folds(self, count: int = 5) -> Folds:
        """Folds of ``rows``. In time order, each trains on less than all that it leaves."""
        units = self.rows.groups
        return make_folds(units, self.labels, count, self.rng, time_ordered=self.time_ordered)

    def folds(self) -> list[np.ndarray]:
        """Masks of rows to leave out in turn, for a spread of scores where no error is measured."""
        return list(self.make_folds().held_out)

    def stopping_split(self, training: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return stopping_split(
            self.rows.groups, self.labels, training, self.rng, time_ordered=self.time_ordered
        )

    def seeds(self, count: int) -> list[int]:
        return self.rng.integers(2**32, size=count).tolist()

    def totals(self, values: np.ndarray) -> np.ndarray:
        """Sum (..., encoded column) over each column of X."""
        used, starts = np.unique(self.source, return_index=True)
        totals = np.zeros((*values.shape[:-1], len(self.problem.names)))
        totals[..., used] = np.add.reduceat(values, starts, axis=-1)
        return totals

    def lengths(self, vectors: np.ndarray) -> np.ndarray:
        """The length of the part of (..., encoded column) that belongs to each column of X."""
        return np.sqrt(self.totals(np.square(vectors)))

    def model(self, function: Callable[[np.ndarray], np.ndarray]) -> "Model":
        target = self.problem.target.without_rows()
        return (Model if target.classes is None else ClassModel)(
            self.problem.encoder, target, function
        )


@dataclass(frozen=True)
class Evidence:
    """A method's findings, as arrays whose last axis is the columns of X.

    ``held_out`` pairs a mask of the job's rows with their predictions by a model that did not see
    them. ``error`` is for a method that has its own estimate, such as the .632 bootstrap.
    ``ties`` orders equal scores. ``networks`` are those that were read, if they can be pruned.
    """

    scores: np.ndarray
    replicates: np.ndarray | None = None
    held_out: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)
    error: float | None = None
    model: Any = None
    notes: list[str] = field(default_factory=list)
    class_scores: np.ndarray | None = None
    boundary: Boundary | None = None
    details: dict[str, float] = field(default_factory=dict)
    ties: np.ndarray | None = None
    networks: tuple[Any, ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A ``function`` of encoded rows, made to take a table like X."""

    encoder: Encoder
    target: Target
    function: Callable[[np.ndarray], np.ndarray]

    def predict(self, X: Any) -> np.ndarray:
        return kind_of(self.target).decode(self.function(self.encoder.transform(X)))


class ClassModel(Model):
    @property
    def classes_(self) -> np.ndarray | None:
        return self.target.classes

    def predict_proba(self, X: Any) -> np.ndarray:
        # Least squares on one-hot targets estimates probabilities, but can stray below 0.
        shares = np.maximum(self.function(self.encoder.transform(X)), 1e-30, dtype=float)
        return shares / shares.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Average:
    """The mean of several functions of encoded rows."""

    functions: tuple[Callable[[np.ndarray], np.ndarray], ...]

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return np.mean([function(inputs) for function in self.functions], axis=0)
