"""How columns go with the target and with each other, one pair at a time.

A column is described by a few orthonormal curves over the rows: low powers of its ranks if it is a
number, its levels if it is a category. Projections between such bases see bent as well as straight
relations, and cost one matrix product for a whole table. Where a column has gaps, those curves are
of its measured values alone, and one more curve marks the gaps.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy import sparse, special, stats

from anidash.parallel.progress import SILENT, Reporter

FALSE_SHARE = 0.05
"""Of the columns that are said to go with something."""
MOST_PARTNERS = 500
"""Bounds the matrix of correlations on a very wide table."""
DEGREE = 3
"""Enough for a U and for an S."""
RANKED_AT_ONCE = 200
MESSAGE = "Relating the columns to each other"


@dataclass(frozen=True)
class Bases:
    """Unit, centred curves (row, curve), each column's being orthogonal and next to each other."""

    curves: np.ndarray
    owner: np.ndarray
    """(curve,): its column."""
    straight: np.ndarray
    """(curve,): whether it is the column itself rather than a power of it."""
    n_columns: int
    marks_gaps: np.ndarray
    """(curve,): whether it tells the column's gaps from its values. Such a curve is straight."""
    gaps: Mapping[int, np.ndarray]
    """A mask of the rows for each column that has gaps."""
    ranks_targets: bool = True
    """Not so for the rank scores of censored times, whose own ranks depend on the censoring."""

    def of_targets(self, targets: np.ndarray) -> np.ndarray:
        """Orthonormal (row, curve) curves that span the targets' ranks."""
        ranks = stats.rankdata(targets, axis=0) if self.ranks_targets else targets.astype(float)
        return _orthonormal(ranks).astype(np.float32)

    @cached_property
    def widths(self) -> np.ndarray:
        return np.bincount(self.owner, minlength=self.n_columns)

    def shares(self, explained: np.ndarray, by: np.ndarray) -> np.ndarray:
        """The share of each ``explained`` column's variance that each ``by`` column predicts,
        in the rows where both were measured."""
        if not len(explained) or not len(by):
            return np.zeros((len(explained), len(by)))
        rows, first = self._curves_of(explained, self.straight & ~self.marks_gaps)
        others, starts = self._curves_of(by, ~self.marks_gaps)
        squares = np.square(self.curves[:, rows].T @ self.curves[:, others])
        raw = np.add.reduceat(np.add.reduceat(squares, first), starts, axis=1)
        raw /= np.diff(first, append=len(rows))[:, None]
        n_both: np.ndarray | int = len(self.curves)
        if self.gaps:
            # A curve has length 1 over all of its own measured rows, and is shorter in these.
            own, theirs = self._measured(explained), self._measured(by)
            n_both = np.maximum(own @ theirs.T, 2)
            raw *= np.outer(own.sum(axis=1), theirs.sum(axis=1)) / np.square(n_both)
        # Any curve explains 1/(n − 1) by chance; take that off, as an adjusted R² does.
        chance = np.minimum(np.diff(starts, append=len(others)) / (n_both - 1), 0.99)
        return np.clip((raw - chance) / (1 - chance), 0, 1)

    def _measured(self, columns: np.ndarray) -> np.ndarray:
        """(column, row): 1 where it has a value."""
        none = np.zeros(len(self.curves), bool)
        return np.array([~self.gaps.get(int(j), none) for j in columns], np.float32)

    def _curves_of(self, columns: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The ``wanted`` curves of these columns, in their order, and where each column's begin."""
        own = np.flatnonzero(wanted)
        low, high = (np.searchsorted(self.owner[own], columns, side) for side in ("left", "right"))
        first = np.cumsum(high - low) - (high - low)
        return own[np.arange((high - low).sum()) + np.repeat(low - first, high - low)], first

    def going_with(self, chosen: np.ndarray) -> np.ndarray:
        """Which columns are correlated with another column in the mask ``chosen``, beyond doubt."""
        own = np.flatnonzero(self.straight & ~self.marks_gaps)
        theirs = own[chosen[self.owner[own]]][:MOST_PARTNERS]
        squares = np.square(self.curves[:, theirs].T @ self.curves[:, own])
        squares[self.owner[theirs, None] == self.owner[own]] = 0
        # Strict, since rare values of two columns can meet in a row by chance.
        limit = stats.chi2.isf(0.001 / max(len(theirs), 1), 1) / (len(self.curves) - 1)
        return (
            np.bincount(self.owner[own], squares.max(axis=0, initial=0) > limit, self.n_columns) > 0
        )

    def links(
        self,
        targets: np.ndarray,
        rows: np.ndarray,
        units: np.ndarray | None = None,
        of: Literal["both", "values", "gaps"] = "both",
    ) -> np.ndarray:
        """Each column's negative log p-value in a χ² score test of association with ``targets``.

        Only the rows in the mask ``rows`` are looked at. Rows that share a code in ``units`` may
        be correlated, and the score's variance is then the cluster-robust one. ``of`` tests the
        measured values alone, or only where the gaps are.
        """
        own = self.of_targets(targets[rows])
        padded = np.zeros((len(rows), own.shape[1]), np.float32)
        padded[rows] = own
        if units is None or len(np.unique(units)) == len(units):
            squares = np.square(padded.T @ self.curves).sum(axis=0) * (len(rows) - 1)
        else:
            squares = self._clustered_squares(padded, units)
        tested = np.ones_like(self.straight) if of == "both" else self.marks_gaps == (of == "gaps")
        p_values = []
        # The straight part alone has more power against a plain trend.
        for used in (tested & self.straight, tested):
            statistic = np.bincount(self.owner, squares * used, self.n_columns)
            freedom = np.bincount(self.owner, used, self.n_columns) * own.shape[1]
            p_values.append(special.chdtrc(np.maximum(freedom, 1), statistic))
        return -np.log(np.clip(2 * np.minimum(*p_values), 1e-300, 1))

    def _clustered_squares(self, targets: np.ndarray, units: np.ndarray) -> np.ndarray:
        """Each curve's squared scores over their variances, summed over the targets' curves."""
        squares = np.zeros(len(self.owner))
        for target in targets.T:
            by_unit = sparse.csr_array((target, (units, np.arange(len(units))))) @ self.curves
            variances = np.square(by_unit).sum(axis=0)
            squares += np.square(by_unit.sum(axis=0)) / np.maximum(variances, 1e-30)
        return squares


def discoveries(links: np.ndarray) -> np.ndarray:
    """Which of `Bases.links` pass Benjamini and Hochberg's rule."""
    return stats.false_discovery_control(np.exp(-links)) <= FALSE_SHARE


def bases(
    inputs: np.ndarray,
    source: np.ndarray,
    report: Reporter = SILENT,
    gaps: Mapping[int, np.ndarray] | None = None,
) -> Bases:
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
    curves, owner, straight, marks_gaps = [], [], [], []
    for column in range(n_columns):
        if column % 50 == 0:
            report(column / n_columns, MESSAGE)
        own = ranks[:, first[column] : first[column + 1]].astype(float)
        if column in gaps:
            measured = ~gaps[column]
            values, n_straight = _curves(stats.rankdata(own[measured], axis=0) / measured.sum())
            block = np.zeros((len(own), 1 + values.shape[1]), np.float32)
            block[:, :1], block[measured, 1:] = _orthonormal(1.0 * measured[:, None]), values
            n_straight += 1
        else:
            block, n_straight = _curves(own)
        places = np.arange(block.shape[1])
        curves.append(block)
        owner.append(np.full(len(places), column))
        straight.append(places < n_straight)
        marks_gaps.append((places == 0) & (column in gaps))
    return Bases(
        curves=np.hstack(curves),
        owner=np.concatenate(owner),
        straight=np.concatenate(straight),
        n_columns=n_columns,
        marks_gaps=np.concatenate(marks_gaps),
        gaps=gaps,
    )


def _curves(ranks: np.ndarray) -> tuple[np.ndarray, int]:
    """One column's curves, and how many of them, at the front, are straight."""
    # A column that does not vary in these rows still gets a curve, of zeros.
    plain = _orthonormal(ranks) if np.ptp(ranks, axis=0).any() else 0 * ranks[:, :1]
    powers = (ranks[:, :1] - ranks[:, 0].mean()) ** np.arange(2, DEGREE + 1)
    bent = _orthonormal(powers - plain @ (plain.T @ powers))
    return np.hstack([plain, bent], dtype=np.float32), plain.shape[1]


def _orthonormal(block: np.ndarray) -> np.ndarray:
    left, lengths, _ = np.linalg.svd(block - block.mean(axis=0), full_matrices=False)
    return left[:, lengths > 1e-5]
