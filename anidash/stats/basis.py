"""A column as a few orthonormal curves over the rows, so that any relation is an inner product.

A number gives a trend and two bends of its ranks, and a mark where it is missing. A category gives
its levels. Ranks make the curves the same in any units, and keep a wild value from ruling. The
trend is the ranks themselves in `rank_curves`, and their normal scores in `number_block`, which
has more power for the smallest p-values.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import special, stats

from anidash.parallel.progress import SILENT, Reporter

MIN_LENGTH = 1e-4
"""A curve with less of its length left is rounding error: curves are stored as float32."""
MAX_POWER = 3
"""Enough for a U and for an S."""
RANKED_AT_ONCE = 200
MESSAGE = "Relating the columns to each other"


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
    gaps: Mapping[int, np.ndarray] = field(default_factory=dict)
    """A mask of the rows without a value, for each column whose first curve marks those rows."""

    @classmethod
    def of(cls, blocks: Iterable[tuple[np.ndarray, np.ndarray]]) -> "Curves":
        """From each column's (row, curve) block, at most 1 long, and mask of straight curves."""
        values, straight = [], []
        for block, mask in blocks:
            orthogonal, kept = in_turn(block)
            values.append(orthogonal.astype(np.float32))
            straight.append(mask[kept])
        owner = np.repeat(np.arange(len(values)), list(map(len, straight)))
        rows = np.vstack([block_values.T for block_values in values])
        return cls(rows.T, owner, np.concatenate(straight), len(values))

    @cached_property
    def first(self) -> np.ndarray:
        """(column + 1,): where each column's curves start."""
        return np.searchsorted(self.owner, np.arange(self.n_columns + 1))

    @cached_property
    def widths(self) -> np.ndarray:
        return np.diff(self.first)

    @cached_property
    def marks_gaps(self) -> np.ndarray:
        """(curve,): whether it tells the column's gaps from its values. Such a curve is
        straight."""
        return np.isin(np.arange(len(self.owner)), self.first[list(self.gaps)])

    def by_column(self, values: np.ndarray) -> np.ndarray:
        """The sums of a value for each curve over each column's curves."""
        return np.bincount(self.owner, values, self.n_columns)

    def block(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        stretch = slice(self.first[column], self.first[column + 1])
        return self.values[:, stretch].astype(float), self.straight[stretch]

    def part(self, start: int, stop: int) -> "Curves":
        stop = min(stop, self.n_columns)
        stretch = slice(self.first[start], self.first[stop])
        return Curves(
            self.values[:, stretch],
            self.owner[stretch] - start,
            self.straight[stretch],
            stop - start,
        )

    def overlap(self, explained: np.ndarray, by: np.ndarray) -> np.ndarray:
        """The share of each ``explained`` column's variance that each ``by`` column predicts,
        in the rows where both were measured."""
        if not len(explained) or not len(by):
            return np.zeros((len(explained), len(by)))
        rows, first = self._curves_of(explained, self.straight & ~self.marks_gaps)
        others, starts = self._curves_of(by, ~self.marks_gaps)
        squares = np.square(self.values[:, rows].T @ self.values[:, others])
        raw = np.add.reduceat(np.add.reduceat(squares, first), starts, axis=1)
        raw /= np.diff(first, append=len(rows))[:, None]
        n_both: np.ndarray | int = len(self.values)
        if self.gaps:
            # A curve has length 1 over all of its own measured rows, and is shorter in these.
            first_rows, second_rows = self._measured(explained), self._measured(by)
            n_both = np.maximum(first_rows @ second_rows.T, 2)
            raw *= np.outer(first_rows.sum(axis=1), second_rows.sum(axis=1)) / np.square(n_both)
        # Any curve explains 1/(n − 1) by chance; take that off, as an adjusted R² does.
        chance = np.minimum(np.diff(starts, append=len(others)) / (n_both - 1), 0.99)
        return np.clip((raw - chance) / (1 - chance), 0, 1)

    def _measured(self, columns: np.ndarray) -> np.ndarray:
        """(column, row): 1 where it has a value."""
        none = np.zeros(len(self.values), bool)
        return np.array([~self.gaps.get(int(j), none) for j in columns], np.float32)

    def _curves_of(self, columns: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The ``wanted`` curves of these columns, in their order, and where each column's begin."""
        places = np.flatnonzero(wanted)
        low, high = (
            np.searchsorted(self.owner[places], columns, side) for side in ("left", "right")
        )
        first = np.cumsum(high - low) - (high - low)
        return places[np.arange((high - low).sum()) + np.repeat(low - first, high - low)], first


def rank_curves(
    inputs: np.ndarray,
    source: np.ndarray,
    report: Reporter = SILENT,
    gaps: Mapping[int, np.ndarray] | None = None,
) -> Curves:
    """``gaps`` masks the rows in which a column of ``source`` has no value; see `Problem.gaps`."""
    gaps = {j: mask for j, mask in (gaps or {}).items() if mask.any() and not mask.all()}
    n_columns = int(source[-1]) + 1
    first = np.searchsorted(source, np.arange(n_columns + 1))
    ranks = np.empty(inputs.shape, np.float32, order="F")
    for start in range(0, len(source), RANKED_AT_ONCE):
        report(0, MESSAGE)
        part = slice(start, start + RANKED_AT_ONCE)
        ranks[:, part] = stats.rankdata(inputs[:, part], axis=0)
    ranks /= len(inputs)
    ranks -= 0.5
    curves, owner, straight = [], [], []
    for column in range(n_columns):
        if column % 50 == 0:
            report(column / n_columns, MESSAGE)
        column_ranks = ranks[:, first[column] : first[column + 1]].astype(float)
        if column in gaps:
            measured = ~gaps[column]
            values, n_straight = _curves(
                stats.rankdata(column_ranks[measured], axis=0) / measured.sum()
            )
            block = np.zeros((len(column_ranks), 1 + values.shape[1]), np.float32)
            block[:, :1], block[measured, 1:] = orthonormal(1.0 * measured[:, None]), values
            n_straight += 1
        else:
            block, n_straight = _curves(column_ranks)
        places = np.arange(block.shape[1])
        curves.append(block)
        owner.append(np.full(len(places), column))
        straight.append(places < n_straight)
    return Curves(
        np.hstack(curves), np.concatenate(owner), np.concatenate(straight), n_columns, gaps
    )


def _curves(ranks: np.ndarray) -> tuple[np.ndarray, int]:
    """One column's curves, and how many of them, at the front, are straight."""
    # A column that does not vary in these rows still gets a curve, of zeros.
    plain = orthonormal(ranks) if np.ptp(ranks, axis=0).any() else 0 * ranks[:, :1]
    powers = (ranks[:, :1] - ranks[:, 0].mean()) ** np.arange(2, MAX_POWER + 1)
    bent = orthonormal(powers - plain @ (plain.T @ powers))
    return np.hstack([plain, bent], dtype=np.float32), plain.shape[1]


def orthonormal(block: np.ndarray) -> np.ndarray:
    """Centred orthonormal curves that span a (row, curve) block."""
    left, lengths, _ = np.linalg.svd(block - block.mean(axis=0), full_matrices=False)
    return left[:, lengths > 1e-5]


def rank_shares(values: np.ndarray) -> np.ndarray:
    """Ranks, as rank_shares between 0 and 1. Equal values get the middle of their stretch."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ((counts.cumsum() - counts / 2) / len(values))[codes]


def normal_scores(values: np.ndarray) -> np.ndarray:
    return special.ndtri(rank_shares(values))


def sides(values: np.ndarray) -> np.ndarray:
    """1 above the median and −1 elsewhere; if nothing is above it, 1 at the median."""
    middle = np.median(values)
    return np.where(values > middle if values.max() > middle else values >= middle, 1.0, -1.0)


def number_block(values: np.ndarray) -> np.ndarray:
    """A trend, a U, an S and a mark of the gaps. The first three are 0 in the gaps."""
    known = np.isfinite(values)
    block = np.zeros((len(values), 4))
    if known.any():
        share = rank_shares(values[known])
        powers = np.column_stack([special.ndtri(share), (share - 0.5) ** 2, (share - 0.5) ** 3])
        block[known, :3] = powers - powers.mean(axis=0)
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
    real = squares > MIN_LENGTH**2
    return block @ (axes[:, real] / np.sqrt(squares[real]))


def leading(block: np.ndarray, count: int = 3) -> np.ndarray:
    """The main directions of a target of many classes, where each would cost a search."""
    squares, axes = np.linalg.eigh(block.T @ block)
    real = np.flatnonzero(squares > MIN_LENGTH**2)
    return block @ axes[:, real[::-1][:count]]


def in_turn(block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Gram-Schmidt, which keeps the first curve's meaning; and which curves added something."""
    basis, kept, count = np.empty(block.shape, order="F"), np.zeros(block.shape[1], bool), 0
    for index, curve in enumerate(block.T):
        left = without(curve, basis[:, :count]) if count else curve
        if (length := np.sqrt(left @ left)) > MIN_LENGTH:
            basis[:, count], kept[index], count = left / length, True, count + 1
    return basis[:, :count], kept
