"""p values for inner products of curves, from the law that they have by chance.

The χ² law is far too hopeful in the tail for a sparse column or a rare class, so it only puts the
parts of a statistic on one scale. The p value comes from drawing the target anew, until chance has
matched the statistic often enough (Besag and Clifford's sequential Monte Carlo test). Beyond the
reach of the draws it is Chernoff's bound, which errs on the large side.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import isqrt
from typing import Protocol

import numpy as np

from anidash.parallel.progress import Reporter
from anidash.stats.basis import Curves

N_MATCHES = 50
"""Drawing stops at this many matches, where a p value is known to within about 14% of itself."""
HANDICAPS = (0.0, 0.3, 0.6)
"""Of a trend, of any shape, and of a change of spread, in normal deviates. Near p = 0.001 each step
costs a factor of 3, so that the commonest kind of relation pays least for the search."""
CELLS_AT_ONCE = 2_000_000
"""Of one batch of draws: 8 MB, and a few hundredths of a second between chances to stop."""
MESSAGE = "Comparing the columns with chance"
MIN_P_VALUE = 1e-300
"""A p value never underflows to 0, which would claim certainty."""
TILTS = np.geomspace(0.03, 8, 26)
"""Chernoff's bound holds at any tilt. These multiples of the normal law's best one are tried."""
_HALF = np.geomspace(1e-3, 1e3, 72)
GRID = np.concatenate([-_HALF[::-1], [0], _HALF])
"""Where a cumulant function is tabulated. It is convex, so its chords lie above it."""


class Null(Protocol):
    """A way of drawing the (row, curve) ``targets`` anew that breaks their link with a column."""

    @property
    def targets(self) -> np.ndarray: ...

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """(draw, target curve, row)."""

    def log_tail(self, curve: np.ndarray, target: int, reached: float) -> float:
        """A bound on the log of the chance that curve · target is ``reached`` > 0 or more."""


@dataclass(frozen=True)
class Shuffle:
    """Rows trade targets within their stratum. Curves and targets are centred in each."""

    targets: np.ndarray
    strata: np.ndarray
    _tables: dict[int, np.ndarray] = field(default_factory=dict)

    @cached_property
    def _decks(self) -> list[np.ndarray]:
        """For each size of stratum, the (stratum, place) rows of all strata of that size."""
        order, sizes = np.argsort(self.strata, kind="stable"), np.bincount(self.strata)
        row_sizes = sizes[self.strata[order]]
        return [order[row_sizes == size].reshape(-1, size) for size in np.unique(row_sizes)]

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Shuffling costs ten times what indexing does, so √count shuffles follow √count others.

        Each draw is still uniform and any two are independent, so a count of matches keeps its
        mean and its variance.
        """
        side = isqrt(count - 1) + 1
        permuted = [
            rng.permuted(np.tile(deck, (2 * side, 1, 1)), axis=2).reshape(2 * side, -1)
            for deck in self._decks
        ]
        places = np.concatenate([deck.ravel() for deck in self._decks]).argsort()
        first, second = np.split(np.hstack(permuted).take(places, axis=1), 2)
        once = self.targets.T.astype(np.float32)[:, first].swapaxes(0, 1).copy()
        twice = np.empty((side, *once.shape), np.float32)
        for rows, place in zip(second, twice, strict=True):
            once.take(rows, axis=2, out=place, mode="clip")
        return twice.reshape(-1, *once.shape[1:])[:count]

    def log_tail(self, curve: np.ndarray, target: int, reached: float) -> float:
        """As if each row drew from its stratum with replacement: log P ≤ Σ K(t·a_i) − t·T."""
        n_rows, table = len(curve), self._table(target)
        # Without replacement the variance is larger by n/(n − 1) in each stratum.
        reached *= np.sqrt(n_rows) * (1 - len(table) / n_rows)
        tilts = np.minimum(reached * TILTS, GRID[-1] / np.abs(curve).max())
        points = tilts[:, None] * curve
        left = np.clip(np.searchsorted(GRID, points) - 1, 0, len(GRID) - 2)
        share = (points - GRID[left]) / (GRID[left + 1] - GRID[left])
        chords = (1 - share) * table[self.strata, left] + share * table[self.strata, left + 1]
        return float((chords.sum(axis=1) - tilts * reached).min())

    def _table(self, target: int) -> np.ndarray:
        """(stratum, point of GRID): K(u) = log mean exp(u·b), for b scaled to variance 1."""
        if target not in self._tables:
            table = np.zeros((self.strata.max() + 1, len(GRID)))
            for deck in self._decks:
                powers = self.targets[deck, target, None] * np.sqrt(len(self.strata)) * GRID
                top = powers.max(axis=1)
                means = np.exp(powers - top[:, None]).mean(axis=1)
                table[self.strata[deck[:, 0]]] = top + np.log(means)
            self._tables[target] = table
        return self._tables[target]


@dataclass(frozen=True)
class Flip:
    """Each unit's targets change sign together, so units may differ in size and in spread."""

    targets: np.ndarray
    units: np.ndarray

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        signs = 2 * rng.integers(2, size=(count, self.units.max() + 1), dtype=np.int8) - 1
        return signs.take(self.units, axis=1)[:, None] * self.targets.T.astype(np.float32, "C")

    def log_tail(self, curve: np.ndarray, target: int, reached: float) -> float:
        """log P ≤ Σ log cosh(t·s_u) − t·T, for the units' totals s_u."""
        totals = np.bincount(self.units, curve * self.targets[:, target])
        tilts = reached / (totals @ totals) * TILTS
        points = tilts[:, None] * totals
        return float(((np.logaddexp(points, -points) - np.log(2)).sum(1) - tilts * reached).min())


@dataclass(frozen=True)
class Chance:
    """What a target would do by chance. A column must stand out under every one of ``nulls``."""

    nulls: Sequence[Null]
    n_means: int
    """The first so many target curves are its mean or its classes; the rest are its spread."""
    freedom: int
    """Rows, less one for each stratum."""
    discount: float
    """Residuals share fewer dimensions than drawn targets do; this scales their products down."""

    @property
    def targets(self) -> np.ndarray:
        return self.nulls[0].targets

    def bound(self, block: np.ndarray) -> float:
        """A p value for the largest product of a column's curves with the target's."""
        products = self.discount * (block.T @ self.targets)
        # Under 2 standard errors, no two-sided bound is below 0.27.
        if not products.size or np.abs(products).max() ** 2 * self.freedom < 4:
            return 1.0
        curve, target = np.unravel_index(np.abs(products).argmax(), products.shape)
        reached = products[curve, target]
        signed = np.sign(reached) * block[:, curve]
        tail = max(null.log_tail(signed, int(target), abs(reached)) for null in self.nulls)
        return float(np.clip(2 * products.size * np.exp(min(tail, 0)), MIN_P_VALUE, 1))

    def p_values(self, curves: Curves, most_draws: int, seed: int, report: Reporter) -> np.ndarray:
        """For each column; NaN where it or the target has no curve left to test."""
        result = np.full(curves.n_columns, np.nan)
        if not self.n_means or not curves.widths.any():
            return result
        waiting = curves.widths > 0
        products = self.discount * (self.targets.T @ curves.values)
        seen = np.full(curves.n_columns, -np.inf)
        seen[waiting] = self.statistic(products[None], curves.owner, curves.straight)[0]
        # Below 3 the bound cannot come under 1/most_draws.
        for column in np.flatnonzero(seen > 3).tolist():
            report(0, MESSAGE)
            if (bound := self.bound(curves.block(column)[0])) < 1 / most_draws:
                result[column], waiting[column] = bound, False
        drawn = np.zeros(curves.n_columns)
        for null, part in zip(self.nulls, report.steps(len(self.nulls)), strict=True):
            under_null = self._drawn(null, curves, seen, waiting, drawn, most_draws, seed, part)
            drawn = np.maximum(drawn, under_null)
        return np.where(waiting, drawn, result)

    def statistic(
        self, products: np.ndarray, owner: np.ndarray, straight: np.ndarray
    ) -> np.ndarray:
        """From (draw, target curve, curve) products, each column's most striking part."""
        starts = np.flatnonzero(np.diff(owner, prepend=-1))
        squares, n_spreads = np.square(products), products.shape[1] - self.n_means
        means, every = squares[:, : self.n_means].sum(axis=1), np.ones_like(straight)
        parts = [(means * straight, straight, self.n_means), (means, every, self.n_means)]
        if n_spreads:
            parts.append((squares[:, self.n_means :].sum(axis=1), every, n_spreads))
        deviates = [
            deviate(
                self.freedom * np.add.reduceat(summed, starts, axis=1),
                np.maximum(count * np.add.reduceat(used.astype(np.float32), starts), 1),
            )
            - handicap
            for (summed, used, count), handicap in zip(parts, HANDICAPS, strict=False)
        ]
        return np.max(deviates, axis=0)

    def _drawn(
        self,
        null: Null,
        curves: Curves,
        seen: np.ndarray,
        waiting: np.ndarray,
        enough: np.ndarray,
        most_draws: int,
        seed: int,
        report: Reporter,
    ) -> np.ndarray:
        """p values under one null. Drawing also ends once a column's must be under ``enough``."""
        rng, waiting = np.random.default_rng(seed), waiting.copy()
        result, matches = np.ones(curves.n_columns), np.zeros(curves.n_columns, int)
        (n_rows, n_targets), done = self.targets.shape, 0
        while waiting.any() and done < most_draws:
            report(np.log1p(done) / np.log1p(most_draws), MESSAGE)
            taken, columns = waiting[curves.owner], np.flatnonzero(waiting)
            room = max(CELLS_AT_ONCE // (n_targets * max(n_rows, int(taken.sum()))), 8)
            count = min(max(done, 3 * N_MATCHES), room, most_draws - done)
            products = null.draw(count, rng).reshape(-1, n_rows) @ curves.values[:, taken]
            drawn = self.statistic(
                products.reshape(count, n_targets, -1), curves.owner[taken], curves.straight[taken]
            )
            # A tie is a match, however float32 has rounded it.
            running = matches[columns] + np.cumsum(drawn >= seen[columns] - 1e-3, axis=0)
            ended = running[-1] >= N_MATCHES
            result[columns] = np.where(
                ended,
                N_MATCHES / (done + 1 + (running >= N_MATCHES).argmax(axis=0)),
                (running[-1] + 1) / (done + count + 1),
            )
            ended |= enough[columns] * (done + count + 1) >= N_MATCHES
            matches[columns], waiting[columns], done = running[-1], ~ended, done + count
        return result


def deviate(squares: np.ndarray, freedom: np.ndarray | int) -> np.ndarray:
    """A χ² as a normal deviate, by Wilson and Hilferty's cube root."""
    variance = 2 / (9 * freedom)
    return (np.cbrt(squares / freedom) - 1 + variance) / np.sqrt(variance)


def draws_for(n_tests: int, cells: int) -> int:
    """Enough draws for one column alone to pass a rate of 1% among ``n_tests``.

    A target of many ``cells`` gets fewer, so that a column takes seconds; the bound goes further.
    """
    return max(min(100 * n_tests, 10**9 // max(cells, 1)), 2_000)


def either(p_values: np.ndarray) -> np.ndarray:
    """Bonferroni's p value for the best of (test, column) ``p_values``; NaN is a test not made."""
    made = np.isfinite(p_values)
    best = np.where(made, p_values, 1).min(axis=0)
    return np.minimum(best * np.maximum(made.sum(axis=0), 1), 1)
