"""The rows as independent evidence: as they are, or as groups' means and departures from them.

With groups, a relation can lie between them or within them. Means are one row a group. Departures
are tested by flipping whole groups, so a group counts once in either, whatever its number of rows.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse, special

from anidash.discovery.covariates import covariate_basis
from anidash.discovery.study import DiscoveryStudy
from anidash.errors import InputError
from anidash.stats.basis import MIN_LENGTH, dummies, in_turn, span, unit, without
from anidash.stats.permutation import Chance, Flip, Null, Shuffle

ROWS, BETWEEN, WITHIN = "rows", "between", "within"
LEAST_FREEDOM = 3
"""With fewer dimensions left, any two residuals are nearly parallel."""
P_BETWEEN_SPREAD = 0.05
"""The chance of seeing a spread between groups where they have none."""
MAX_STRATA = 16
"""Sixteen even steps hold over 99% of a steady change in spread."""
ROWS_PER_STRATUM = 12
"""On average. Each stratum uses up one row's worth of evidence."""
MIN_ROWS = 4
"""Fewer rows have too few orders to add any evidence."""


@dataclass(frozen=True)
class View:
    kind: str
    groups: np.ndarray
    """A code for each row of the table."""
    basis: np.ndarray
    """Orthonormal curves of the covariates, over the view's own rows."""
    precision: np.ndarray | None = None
    """For means over different numbers of rows: 1 over the standard deviation of the target's."""

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.groups)

    @cached_property
    def _averaging(self) -> sparse.csr_array:
        rows = np.arange(len(self.groups))
        return sparse.csr_array((1 / self.sizes[self.groups], (self.groups, rows)))

    @property
    def freedom(self) -> int:
        lost = len(self.sizes) if self.kind == WITHIN else 1
        return len(self.basis) - lost - self.basis.shape[1]

    def of(self, block: np.ndarray) -> np.ndarray:
        """(row, curve) curves of the table, in this view and less the covariates."""
        if self.kind == BETWEEN:
            # With the factor, a column that is constant in each group keeps about its length.
            block = self._averaging @ block * np.sqrt(self.sizes.mean())
        return self.centred(block)

    def centred(self, block: np.ndarray) -> np.ndarray:
        """Curves over the view's own rows, less their means and the covariates."""
        means = (
            (self._averaging @ block)[self.groups] if self.kind == WITHIN else block.mean(axis=0)
        )
        return without(block - means, self.basis) if self.basis.size else block - means

    def on_rows(self, block: np.ndarray) -> np.ndarray:
        """Curves of the view, spread over the table's rows."""
        return block[self.groups] if self.kind == BETWEEN else block

    def chance(
        self, outcomes: np.ndarray, known: np.ndarray, spread: bool, flips: bool
    ) -> tuple[Chance, np.ndarray]:
        """The law of ``outcomes`` given the covariates and the orthonormal curves ``known``.

        Both are in this view. Also returns the basis to take out of a column before testing it.
        """
        basis = np.hstack([self.basis, known])
        left = without(outcomes, basis)
        if self.precision is not None:
            left = _weighted_residuals(left, basis, self.precision / self.precision.max())
        if self.kind == WITHIN:
            strata = units = self.groups
        else:
            units = np.arange(len(basis))
            counts = None if self.precision is None else np.log(self.sizes)
            strata = make_strata(left, basis, self.freedom - known.shape[1], counts)
            basis = np.hstack([basis, span(without(unit(dummies(strata)), basis))])
        n_means = outcomes.shape[1]
        if spread:
            # The size of a residual, and not its square, which one row could rule.
            sizes = unit(np.abs(left)) * (np.linalg.norm(left, axis=0) > MIN_LENGTH)
            left = np.hstack([left, self.centred(sizes)])
        targets, kept = in_turn(without(self.centred(left), basis))
        nulls: list[Null] = [Shuffle(targets, strata)]
        if flips or self.kind == WITHIN:
            nulls.insert(0, Flip(targets, units))
        freedom = len(basis) - int(strata.max()) - 1
        n_means = int(kept[:n_means].sum())
        discount = self._discount(basis, strata, targets[:, :n_means])
        return Chance(nulls, n_means, freedom, discount), basis

    def _discount(self, basis: np.ndarray, strata: np.ndarray, targets: np.ndarray) -> float:
        """√(1 − h), for the mean leverage h of ``basis`` beyond the strata.

        Where the residuals lie in a few rows, as a rare class's do, it is their leverage that
        counts, if that is greater.
        """
        mean_leverage = 1 / np.bincount(strata)[strata]
        leverage = np.vecdot(basis, basis) + (
            0 if self.kind == WITHIN else 1 / len(mean_leverage) - mean_leverage
        )
        weights = np.ones(len(mean_leverage)), np.vecdot(targets, targets)
        lost = max(
            weight @ leverage / max(weight @ (1 - mean_leverage), MIN_LENGTH) for weight in weights
        )
        return float(np.sqrt(np.clip(1 - lost, 0, 1)))


def make_views(study: DiscoveryStudy) -> list[View]:
    """The views in which something of the target could be left to explain."""
    n_rows, outcomes = len(study.outcomes), unit(study.outcomes)

    def adjusted(view: View) -> View:
        # Departures have a dimension for each row, less one for each group.
        raw = covariate_basis(study.covariates, study.outcomes, study.classes, view.freedom + 1)
        return replace(view, basis=span(view.of(raw)))

    if study.groups is None:
        views = [View(ROWS, np.arange(n_rows), np.empty((n_rows, 0)))]
    else:
        within = View(WITHIN, study.groups, np.empty((n_rows, 0)))
        varies = bool(np.linalg.norm(within.of(outcomes)) > MIN_LENGTH)
        between = View(BETWEEN, study.groups, np.empty((len(within.sizes), 0)))
        views = [between, within] if varies else [between]
    views = [view for view in map(adjusted, views) if view.freedom >= LEAST_FREEDOM]
    if not views:
        evidence = "rows" if study.groups is None else "groups"
        raise InputError(
            f"The covariates use up nearly all the {evidence}, so nothing is left to test with; "
            "adjust for fewer columns, or for ones with fewer levels."
        )
    if views[0].kind == BETWEEN and varies and np.ptp(views[0].sizes):
        noise = np.square(within.of(outcomes)).sum() / within.freedom
        views[0] = replace(views[0], precision=_precision(views[0], outcomes, noise))
    return views


def _precision(between: View, outcomes: np.ndarray, noise: float) -> np.ndarray:
    """1/√(τ² + σ²/n) for each group of n rows, where σ² is the ``noise`` within groups.

    Small groups have wild means in the columns and in the target alike, which would pass for a
    link. Too low a τ² errs on the safe side of that, so this is DerSimonian and Laird's estimate
    at the low end of its range.
    """
    sizes = between.sizes
    means = between.of(outcomes) / np.sqrt(sizes.mean())
    squares = np.square(_weighted_residuals(means, between.basis, np.sqrt(sizes))).sum()
    excess = max(squares - noise * special.chdtri(between.freedom, P_BETWEEN_SPREAD), 0)
    return (excess / (sizes.sum() - sizes @ sizes / sizes.sum()) + noise / sizes) ** -0.5


def _weighted_residuals(block: np.ndarray, basis: np.ndarray, roots: np.ndarray) -> np.ndarray:
    """Of weighted least squares with an intercept, each times the root of its weight."""
    design = np.column_stack([basis, np.full(len(basis), len(basis) ** -0.5)])
    return without(block * roots[:, None], span(design * (roots / roots.max())[:, None]))


def make_strata(
    residuals: np.ndarray, basis: np.ndarray, freedom: int, sizes: np.ndarray | None
) -> np.ndarray:
    """Codes from 0 for rows that are alike in their residuals' fitted size, and in ``sizes``."""
    traits = unit(basis @ (basis.T @ unit(np.abs(residuals))))
    if sizes is not None:
        traits = np.hstack([traits, unit(sizes[:, None])])
    # Rounding lets the rows of one batch tie, and ties are never parted.
    traits = traits.round(9)
    strata = np.zeros(len(traits), int)
    cuts = [_best_cut(traits, np.arange(len(traits)))]
    count = min(max(freedom // ROWS_PER_STRATUM, 1 + (freedom >= 2 * MIN_ROWS)), MAX_STRATA)
    for new in range(1, count):
        old = max(range(new), key=lambda stratum: cuts[stratum][0])
        if cuts[old][0] <= 0:
            break
        strata[cuts[old][1]] = new
        cuts[old] = _best_cut(traits, np.flatnonzero(strata == old))
        cuts.append(_best_cut(traits, np.flatnonzero(strata == new)))
    return strata


def _best_cut(traits: np.ndarray, rows: np.ndarray) -> tuple[float, np.ndarray]:
    """The sum of squares that the best cut of the widest trait explains, and the rows above it."""
    if len(rows) < 2 * MIN_ROWS:
        return 0.0, rows
    values = traits[rows, traits[rows].var(axis=0).argmax()]
    order = np.argsort(values, kind="stable")
    values, below = values[order], np.arange(1, len(rows))
    gains = np.cumsum(values - values.mean())[:-1] ** 2 * len(rows) / (below * below[::-1])
    gains *= (np.diff(values) > 0) & (np.minimum(below, below[::-1]) >= MIN_ROWS)
    return float(gains.max()), rows[order[gains.argmax() + 1 :]]
