"""How columns go with the target and with each other, one pair at a time.

A column is described by a few orthonormal curves over the rows: low powers of its ranks if it is a
number, its levels if it is a category. Projections between such bases see bent as well as straight
relations, and cost one matrix product for a whole table.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special, stats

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

    @cached_property
    def widths(self) -> np.ndarray:
        return np.bincount(self.owner, minlength=self.n_columns)

    def shares(self, explained: np.ndarray, by: np.ndarray) -> np.ndarray:
        """The share of each ``explained`` column's variance that each ``by`` column predicts."""
        if not len(explained) or not len(by):
            return np.zeros((len(explained), len(by)))
        rows, first = self._curves_of(explained, self.straight)
        others, starts = self._curves_of(by, np.ones_like(self.straight))
        squares = np.square(self.curves[:, rows].T @ self.curves[:, others])
        raw = np.add.reduceat(np.add.reduceat(squares, first), starts, axis=1)
        raw /= np.diff(first, append=len(rows))[:, None]
        # Any curve explains 1/(n − 1) by chance; take that off, as an adjusted R² does.
        chance = np.minimum(self.widths[by] / (len(self.curves) - 1), 0.99)
        return np.clip((raw - chance) / (1 - chance), 0, 1)

    def _curves_of(self, columns: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The ``wanted`` curves of these columns, in their order, and where each column's begin."""
        own = np.flatnonzero(wanted)
        low, high = (np.searchsorted(self.owner[own], columns, side) for side in ("left", "right"))
        first = np.cumsum(high - low) - (high - low)
        return own[np.arange((high - low).sum()) + np.repeat(low - first, high - low)], first

    def going_with(self, chosen: np.ndarray) -> np.ndarray:
        """Which columns are correlated with another column in the mask ``chosen``, beyond doubt."""
        theirs = np.flatnonzero(chosen[self.owner] & self.straight)[:MOST_PARTNERS]
        own = np.flatnonzero(self.straight)
        squares = np.square(self.curves[:, theirs].T @ self.curves[:, own])
        squares[self.owner[theirs, None] == self.owner[own]] = 0
        # Strict, since rare values of two columns can meet in a row by chance.
        limit = stats.chi2.isf(0.001 / max(len(theirs), 1), 1) / (len(self.curves) - 1)
        return (
            np.bincount(self.owner[own], squares.max(axis=0, initial=0) > limit, self.n_columns) > 0
        )

    def links(self, targets: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """For each column, −log of the chance of so close a link with ``targets`` by luck alone.

        Only the rows in the mask ``rows`` are looked at, and they are taken to be independent.
        """
        own = ranked(targets[rows])
        padded = np.zeros((len(rows), own.shape[1]), np.float32)
        padded[rows] = own
        squares = np.square(padded.T @ self.curves).sum(axis=0) * (len(rows) - 1)
        chances = []
        # The straight part alone has more power against a plain trend.
        for used in (self.straight, np.ones_like(self.straight)):
            statistic = np.bincount(self.owner, squares * used, self.n_columns)
            freedom = np.bincount(self.owner, used, self.n_columns) * own.shape[1]
            chances.append(special.chdtrc(np.maximum(freedom, 1), statistic))
        return -np.log(np.clip(2 * np.minimum(*chances), 1e-300, 1))


def ranked(targets: np.ndarray) -> np.ndarray:
    """Orthonormal (row, curve) curves that span the targets' ranks."""
    return _orthonormal(stats.rankdata(targets, axis=0)).astype(np.float32)


def discoveries(links: np.ndarray) -> np.ndarray:
    """Which of `Bases.links` pass Benjamini and Hochberg's rule."""
    return stats.false_discovery_control(np.exp(-links)) <= FALSE_SHARE


def bases(inputs: np.ndarray, source: np.ndarray, report: Reporter = SILENT) -> Bases:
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
        own = ranks[:, first[column] : first[column + 1]].astype(float)
        # A column that does not vary in these rows still gets a curve, of zeros.
        plain = _orthonormal(own) if np.ptp(own, axis=0).any() else 0 * own[:, :1]
        powers = (own[:, :1] - own[:, 0].mean()) ** np.arange(2, DEGREE + 1)
        bent = _orthonormal(powers - plain @ (plain.T @ powers))
        curves += [plain.astype(np.float32), bent.astype(np.float32)]
        straight += [True] * plain.shape[1] + [False] * bent.shape[1]
        owner += [column] * (plain.shape[1] + bent.shape[1])
    return Bases(np.hstack(curves), np.array(owner, int), np.array(straight, bool), n_columns)


def _orthonormal(block: np.ndarray) -> np.ndarray:
    left, lengths, _ = np.linalg.svd(block - block.mean(axis=0), full_matrices=False)
    return left[:, lengths > 1e-5]
