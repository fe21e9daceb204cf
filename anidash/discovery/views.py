"""The rows as independent evidence: as they are, or as groups' means and departures from them.

With groups, a relation can lie between them or within them. Means are one row a group. Departures
are tested by flipping whole groups, so a group counts once in either, whatever its number of rows.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from anidash.discovery.covariates import covariate_basis
from anidash.discovery.curves import NEGLIGIBLE, dummies, in_turn, span, unit, without
from anidash.discovery.nulls import Chance, Flip, Null, Shuffle
from anidash.discovery.strata import make_strata
from anidash.discovery.study import Study
from anidash.errors import InputError

ROWS, BETWEEN, WITHIN = "rows", "between", "within"
LEAST_FREEDOM = 3
"""With fewer dimensions left, any two residuals are nearly parallel."""


@dataclass(frozen=True)
class View:
    kind: str
    groups: np.ndarray
    """A code for each row of the table."""
    basis: np.ndarray
    """Orthonormal curves of the covariates, over the view's own rows."""
    uneven: bool = False
    """Whether the target's means are over different numbers of rows, and so differ in spread."""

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
        if self.kind == WITHIN:
            strata = units = self.groups
            n_lost = basis.shape[1]
        else:
            units = np.arange(len(basis))
            counts = np.log(self.sizes) if self.uneven else None
            strata = make_strata(left, basis, self.freedom - known.shape[1], counts)
            basis = np.hstack([basis, span(without(unit(dummies(strata)), basis))])
            n_lost = basis.shape[1] - int(strata.max())
        n_means = outcomes.shape[1]
        if spread:
            # The size of a residual, and not its square, which one row could rule.
            sizes = unit(np.abs(left)) * (np.linalg.norm(left, axis=0) > NEGLIGIBLE)
            left = np.hstack([left, self.centred(sizes)])
        targets, kept = in_turn(without(left, basis))
        nulls: list[Null] = [Shuffle(targets, strata)]
        if flips or self.kind == WITHIN:
            nulls.insert(0, Flip(targets, units))
        freedom = len(basis) - int(strata.max()) - 1
        discount = float(np.sqrt(max(1 - n_lost / freedom, 0)))
        return Chance(nulls, int(kept[:n_means].sum()), freedom, discount), basis


def make_views(study: Study) -> list[View]:
    """The views in which something of the target could be left to explain."""
    n_rows, outcomes = len(study.outcomes), unit(study.outcomes)

    def adjusted(view: View) -> View:
        # Departures have a dimension for each row, less one for each group.
        raw = covariate_basis(study.covariates, n_rows, view.freedom + 1)
        return replace(view, basis=span(view.of(raw)))

    if study.groups is None:
        views = [View(ROWS, np.arange(n_rows), np.empty((n_rows, 0)))]
    else:
        within = View(WITHIN, study.groups, np.empty((n_rows, 0)))
        varies = bool(np.linalg.norm(within.of(outcomes)) > NEGLIGIBLE)
        uneven = varies and bool(np.ptp(within.sizes))
        between = View(BETWEEN, study.groups, np.empty((len(within.sizes), 0)), uneven)
        views = [between, within] if varies else [between]
    views = [view for view in map(adjusted, views) if view.freedom >= LEAST_FREEDOM]
    if not views:
        evidence = "rows" if study.groups is None else "groups"
        raise InputError(
            f"The covariates use up nearly all the {evidence}, so nothing is left to test with; "
            "adjust for fewer columns, or for ones with fewer levels."
        )
    return views
