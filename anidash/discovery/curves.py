"""A column as a few curves over the rows, so that a relation of any shape is an inner product.

A number gives its normal scores, two bends of its ranks, and a mark where it is missing. A category
gives its levels. Ranks make the curves the same in any units, and keep a wild value from ruling.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

NEGLIGIBLE = 1e-4
"""A curve with less of its length left is rounding error: curves are stored as float32."""


@dataclass(frozen=True)
class Curves:
    """The curves of some columns. Those of one column are neighbours, and orthonormal."""

    values: np.ndarray
    """(row, curve), float32."""
    owner: np.ndarray
    """(curve,): its column, ascending."""
    straight: np.ndarray
    """(curve,): whether it is a trend or a level, and not a bend."""
    n_columns: int

    @classmethod
    def of(cls, blocks: Iterable[tuple[np.ndarray, np.ndarray]]) -> "Curves":
        """From each column's (row, curve) block, at most 1 long, and mask of straight curves."""
        values, straight = [], []
        for block, mask in blocks:
            own, kept = in_turn(block)
            values.append(own.astype(np.float32))
            straight.append(mask[kept])
        owner = np.repeat(np.arange(len(values)), list(map(len, straight)))
        rows = np.vstack([own.T for own in values])
        return cls(rows.T, owner, np.concatenate(straight), len(values))

    @cached_property
    def first(self) -> np.ndarray:
        """(column + 1,): where each column's curves start."""
        return np.searchsorted(self.owner, np.arange(self.n_columns + 1))

    @cached_property
    def widths(self) -> np.ndarray:
        return np.diff(self.first)

    def block(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        own = slice(self.first[column], self.first[column + 1])
        return self.values[:, own].astype(float), self.straight[own]

    def part(self, start: int, stop: int) -> "Curves":
        stop = min(stop, self.n_columns)
        own = slice(self.first[start], self.first[stop])
        return Curves(
            self.values[:, own], self.owner[own] - start, self.straight[own], stop - start
        )


def shares(values: np.ndarray) -> np.ndarray:
    """Ranks, as shares between 0 and 1. Equal values get the middle of their stretch."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ((counts.cumsum() - counts / 2) / len(values))[codes]


def normal_scores(values: np.ndarray) -> np.ndarray:
    return special.ndtri(shares(values))


def sides(values: np.ndarray) -> np.ndarray:
    """1 above the median and −1 elsewhere; if nothing is above it, 1 at the median."""
    middle = np.median(values)
    return np.where(values > middle if values.max() > middle else values >= middle, 1.0, -1.0)


def number_block(values: np.ndarray) -> np.ndarray:
    """A trend, a U, an S and a mark of the gaps. The first three are 0 in the gaps."""
    known = np.isfinite(values)
    block = np.zeros((len(values), 4))
    if known.any():
        share = shares(values[known])
        own = np.column_stack([special.ndtri(share), (share - 0.5) ** 2, (share - 0.5) ** 3])
        block[known, :3] = own - own.mean(axis=0)
    block[:, 3] = ~known
    return block


def hats(values: np.ndarray, count: int) -> np.ndarray:
    """A basis of the broken lines in ``values`` with ``count`` corners, the ends included.

    With no more distinct values than that, it holds every function of them.
    """
    knots = np.unique(values)
    if len(knots) > count:
        # Even quantiles would leave each tail, where values lie far apart, one straight line.
        places = np.sin(np.linspace(0, np.pi / 2, count)) ** 2
        knots = np.unique(np.quantile(values, places, method="nearest"))
    return np.column_stack([np.interp(values, knots, peak) for peak in np.eye(len(knots))])


def jump(values: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """A step at the value up to which the residuals add up to most."""
    order = np.argsort(values, kind="stable")
    sums = np.square(residuals[order].cumsum(axis=0)).sum(axis=1)[:-1]
    cut = values[order][np.where(np.diff(values[order]) > 0, sums, -1).argmax()]
    return (values > cut)[:, None].astype(float)


def dummies(codes: np.ndarray) -> np.ndarray:
    return (codes[:, None] == np.unique(codes)).astype(float)


def unit(block: np.ndarray) -> np.ndarray:
    """Centred, and of length 1. A constant becomes 0."""
    centred = block - block.mean(axis=0, dtype=float)
    lengths = np.linalg.norm(centred, axis=0)
    return centred / np.where(lengths > 1e-9 * np.linalg.norm(block, axis=0), lengths, np.inf)


def without(block: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """What is left of ``block`` after regression on an orthonormal ``basis``."""
    return block - basis @ (basis.T @ block)


def span(block: np.ndarray) -> np.ndarray:
    """An orthonormal basis of curves that are at most about 1 long."""
    squares, axes = np.linalg.eigh(block.T @ block)
    real = squares > NEGLIGIBLE**2
    return block @ (axes[:, real] / np.sqrt(squares[real]))


def leading(block: np.ndarray, count: int = 3) -> np.ndarray:
    """The main directions of a target of many classes, where each would cost a search."""
    squares, axes = np.linalg.eigh(block.T @ block)
    real = np.flatnonzero(squares > NEGLIGIBLE**2)
    return block @ axes[:, real[::-1][:count]]


def in_turn(block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Gram-Schmidt, which keeps the first curve's meaning; and which curves added something."""
    basis, kept, count = np.empty(block.shape, order="F"), np.zeros(block.shape[1], bool), 0
    for index, curve in enumerate(block.T):
        left = without(curve, basis[:, :count]) if count else curve
        if (length := np.sqrt(left @ left)) > NEGLIGIBLE:
            basis[:, count], kept[index], count = left / length, True, count + 1
    return basis[:, :count], kept
