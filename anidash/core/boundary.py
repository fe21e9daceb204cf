"""Points on a classifier's decision boundary, and its unit normals there (Rossi 1997)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from anidash.parallel.progress import SILENT, Reporter

N_BISECTIONS = 24
MAX_ROUNDS = 5
"""Rounds of attempts. Some classes share no boundary, so the search must be able to give up."""

Outputs = Callable[[np.ndarray], np.ndarray]


class Classifier(Protocol):
    """Anything differentiable whose largest output names the class."""

    def outputs(self, inputs: np.ndarray) -> np.ndarray: ...

    def input_gradient(self, inputs: np.ndarray, direction: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class Surface:
    """Points and unit normals, (point, input), and the two classes at each point, (point, 2).

    A normal points into the first class of its pair.
    """

    points: np.ndarray
    normals: np.ndarray
    pairs: np.ndarray


def cross(
    outputs: Outputs,
    inputs: np.ndarray,
    predicted: np.ndarray,
    weights: np.ndarray,
    n_points: int,
    rng: np.random.Generator,
    movable: np.ndarray | bool = True,
    report: Reporter = SILENT,
) -> tuple[np.ndarray, np.ndarray]:
    """Up to ``n_points`` boundary points and their class pairs, by bisecting between rows.

    Every pair of ``predicted`` classes is tried equally often, and rows are drawn by ``weights``.
    Inputs that are not ``movable``, or are missing at either end, keep the first row's value.
    """
    present = np.unique(predicted)
    points, pairs = np.empty((0, inputs.shape[1])), np.empty((0, 2), int)
    for attempt in range(MAX_ROUNDS if len(present) > 1 else 0):
        first = rng.integers(len(present), size=n_points)
        second = (first + rng.integers(1, len(present), size=n_points)) % len(present)
        tried = present[np.column_stack([first, second])]
        ends = np.empty_like(tried)
        for label in present:
            members, wanted = np.flatnonzero(predicted == label), tried == label
            chances = weights[members] / weights[members].sum()
            ends[wanted] = rng.choice(members, wanted.sum(), p=chances)
        starts = inputs[ends[:, 0]].astype(float)
        steps = np.nan_to_num(inputs[ends[:, 1]] - starts) * movable
        part = report.part(attempt / MAX_ROUNDS, (attempt + 1) / MAX_ROUNDS)
        found, valid = bisect(outputs, starts, steps, tried, part)
        points, pairs = np.vstack([points, found[valid]]), np.vstack([pairs, tried[valid]])
        if len(points) >= n_points:
            break
    return points[:n_points], pairs[:n_points]


def bisect(
    outputs: Outputs,
    starts: np.ndarray,
    steps: np.ndarray,
    pairs: np.ndarray,
    report: Reporter = SILENT,
) -> tuple[np.ndarray, np.ndarray]:
    """Where each pair's two outputs are equal along start + t·step, and if that is a boundary.

    It is not if the second class never overtakes the first, or if a third class is above both.
    """
    rows = np.arange(len(starts))

    def first_leads(at: np.ndarray) -> np.ndarray:
        values = outputs(starts + at[:, None] * steps)
        return values[rows, pairs[:, 0]] > values[rows, pairs[:, 1]]

    at = np.full(len(starts), 0.5)
    for halving in range(N_BISECTIONS):
        report(halving / N_BISECTIONS, "Finding the boundary")
        at += np.where(first_leads(at), 1, -1) * 0.5 ** (halving + 2)
    points = starts + at[:, None] * steps
    on_top = (outputs(points).argmax(axis=1)[:, None] == pairs).any(axis=1)
    return points, on_top & ~first_leads(np.ones(len(starts)))


def nearest_rows(outputs: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The ``count`` rows whose two largest ``outputs`` are closest, and those two classes."""
    pairs = np.argsort(-outputs, axis=1)[:, :2]
    top = np.take_along_axis(outputs, pairs, axis=1)
    rows = np.argsort(top[:, 0] - top[:, 1], kind="stable")[:count]
    return rows, pairs[rows]


def surface(
    classifier: Classifier, points: np.ndarray, pairs: np.ndarray, n_classes: int
) -> Surface:
    """The normals at ``points``, less those points where the classifier is flat."""
    if not len(points):
        return Surface(points, points, pairs)
    axes = np.eye(n_classes)
    slopes = classifier.input_gradient(points, axes[pairs[:, 0]] - axes[pairs[:, 1]])
    lengths = np.linalg.norm(slopes, axis=1)
    sloped = lengths > 0
    return Surface(points[sloped], slopes[sloped] / lengths[sloped, None], pairs[sloped])


def class_means(sizes: np.ndarray, pairs: np.ndarray, n_classes: int) -> np.ndarray:
    """The mean of ``sizes`` (point, column) over each class's boundary; NaN where it has none."""
    touches = (pairs[None] == np.arange(n_classes)[:, None, None]).any(axis=2)
    counts = touches.sum(axis=1, keepdims=True)
    return touches @ sizes / np.where(counts > 0, counts, np.nan)
