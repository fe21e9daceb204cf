"""Ridge regression of a model's predictions on one basis, where any subset's loss is a closed form.

Predictions have far less noise than the target, so small differences between sets show clearly.
This is projection predictive selection (Piironen, Paasiniemi and Vehtari, 2020).

With G the penalised Gram matrix and c the terms' covariances with the reference, a set S leaves
    loss(S) = variance − c_Sᵀ (G_SS)⁻¹ c_S.
A set is a mask of features, and has the terms that need no other feature. Losses are by target.
"""

import heapq
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.linalg.blas import dgemm

from anidash.stats.terms import CosineCurves, TermSet


@dataclass(frozen=True)
class Objective:
    """What a choice lowers: the projected loss, plus what its features may gain by chance."""

    chance: np.ndarray
    """(feature,)."""
    total: Callable[[np.ndarray], np.ndarray] = lambda losses: losses.sum(axis=-1)
    """From (..., target) losses to one number each."""

    def __call__(self, losses: np.ndarray, features: np.ndarray) -> np.ndarray:
        return self.total(losses) + features @ self.chance


@dataclass(frozen=True)
class Projection:
    basis: TermSet
    reference: np.ndarray
    """(row, output), weighted as the basis is."""
    gram: np.ndarray
    covariances: np.ndarray
    """(term, output)."""
    needs: np.ndarray
    """(term, feature)."""
    by_target: np.ndarray
    """(output, target): 1 where the output belongs to the target."""
    measures: np.ndarray
    """(feature, target): with no target, whether the feature is that very column."""
    ridge: float

    @classmethod
    def of(
        cls,
        basis: TermSet,
        ridge: float,
        reference: np.ndarray,
        by_target: np.ndarray,
        measures: np.ndarray,
    ) -> "Projection":
        design, reference = basis.design, basis.weighted(reference)
        gram = design.T @ design + ridge * np.eye(design.shape[1])
        needs = basis.needs(len(measures))
        return cls(basis, reference, gram, design.T @ reference, needs, by_target, measures, ridge)

    def with_curves(self, more: CosineCurves) -> "Projection":
        reference = self.reference / np.sqrt(self.basis.shares)[:, None]
        return Projection.of(
            self.basis.with_curves(more), self.ridge, reference, self.by_target, self.measures
        )

    @property
    def scope(self) -> np.ndarray:
        """The features that have terms."""
        return self.needs.sum(axis=0) > 0

    def losses(self, features: np.ndarray) -> np.ndarray:
        explained = self._factorised(self._terms(features))[1]
        return self._left(np.square(explained).sum(axis=0), features)

    def losses_along(self, order: np.ndarray) -> np.ndarray:
        """(size, target): the losses of the first 0, 1, 2, ... features of an order."""
        place = np.full(self.needs.shape[1], len(order) + 1)
        place[order] = np.arange(1, len(order) + 1)
        enters = np.where(self.needs, place, 0).max(axis=1)
        terms = np.argsort(enters, kind="stable")[: np.count_nonzero(enters <= len(order))]
        gains = np.zeros((len(order) + 1, self.covariances.shape[1]))
        np.add.at(gains, enters[terms], np.square(self._factorised(terms)[1]))
        return self._left(gains.cumsum(axis=0), place <= np.arange(len(gains))[:, None])

    def without_each(self, features: np.ndarray) -> np.ndarray:
        """(feature, target): the losses if one of the set goes. Other features' are the set's own.

        With H the inverse of G_SS and β the weights, dropping the terms g costs β_gᵀ (H_gg)⁻¹ β_g.
        """
        terms = self._terms(features)
        inverse = np.linalg.inv(self.gram[np.ix_(terms, terms)])
        weights = inverse @ self.covariances[terms]
        rises = _quadratic_forms(
            self.needs[terms], weights, lambda g: inverse[g[:, :, None], g[:, None]]
        )
        explained = (weights * self.covariances[terms]).sum(axis=0) - rises
        return self._left(explained, features, leaving=True)

    def with_each(self, features: np.ndarray) -> np.ndarray:
        """(feature, target): the losses if one more feature joins the set."""
        terms, lacking = self._terms(features), self.needs & ~features
        root, explained = self._factorised(terms)
        new = np.flatnonzero(lacking.sum(axis=1) == 1)
        shared = _solved(root, self.gram[np.ix_(terms, new)]).T

        def schur_complement(g: np.ndarray) -> np.ndarray:
            return self.gram[new[g][:, :, None], new[g][:, None]] - shared[g] @ shared[g].mT

        gains = _quadratic_forms(
            lacking[new], self.covariances[new] - shared @ explained, schur_complement
        )
        return self._left(np.square(explained).sum(axis=0) + gains, features) * ~self.measures

    def backward_order(
        self, features: np.ndarray, forced: np.ndarray, objective: Objective, prices: np.ndarray
    ) -> np.ndarray:
        """The set's features, best first: the one that is worth least for its price goes each time.

        Dropping one seldom makes another cheaper to drop, so only the leading candidate is priced
        anew (Minoux's lazy greedy method). One downdate then gives the next H and β.
        """
        terms, left = self._terms(features), features.copy()
        needs, alive = self.needs[terms].T.copy(), np.ones(len(terms), bool)
        inverse = np.linalg.inv(self.gram[np.ix_(terms, terms)])
        weights = inverse @ self.covariances[terms]
        explained = (weights * self.covariances[terms]).sum(axis=0)
        now = float(objective(self._left(explained, left), left))
        rises = objective.total(self.without_each(features)) + left @ objective.chance - now
        worth = (rises - objective.chance) / prices
        waiting = sorted((worth[j], -j) for j in np.flatnonzero(features & ~forced).tolist())
        dropped = []
        while waiting:
            j = -heapq.heappop(waiting)[1]
            g = np.flatnonzero(needs[j] & alive)
            block = np.linalg.inv(inverse[g[:, None], g])
            solved, left[j] = block @ weights[g], False
            after = explained - (weights[g] * solved).sum(axis=0)
            value = float(objective(self._left(after, left), left))
            entry = (value - now) / prices[j], -j
            if waiting and entry > waiting[0]:
                left[j] = True
                heapq.heappush(waiting, entry)
                continue
            across = inverse[:, g]
            weights -= across @ solved
            inverse = dgemm(-1.0, across @ block, across.T, 1.0, inverse, overwrite_c=True)
            alive[g], explained, now = False, after, value
            if alive.mean() < 0.7:
                inverse = np.asfortranarray(inverse[np.ix_(alive, alive)])
                weights, needs, alive = weights[alive], needs[:, alive], alive[alive]
            dropped.append(j)
        # The forced features come first, and in an order of their own.
        if not left.any():
            return np.array(dropped[::-1], int)
        first = self.backward_order(left, np.zeros_like(forced), objective, prices)
        return np.array([*first, *dropped[::-1]], int)

    def swapped(
        self, features: np.ndarray, old: int, blocks: list[np.ndarray], stand_ins: np.ndarray
    ) -> np.ndarray:
        """(stand-in, target): the losses with each stand-in's (row, curve) block for ``old``.

        In products, each curve of ``old`` gives way to the stand-in's best imitation of it.
        """
        basis, rest = self.basis, features & (np.arange(len(features)) != old)
        terms, within = self._terms(rest), self._terms(features)
        root, explained = self._factorised(terms)
        design, replaced = basis.design[:, terms], np.flatnonzero(basis.curves.feature == old)
        products = basis.factors[within[self.needs[within, old] & (basis.factors[within, 1] >= 0)]]
        values, totals = basis.curves.values.copy(), []
        for block in blocks:
            if len(products):
                line = np.column_stack([block, np.ones(len(block))])
                fit = np.linalg.lstsq(line, basis.curves.values[:, replaced], rcond=1e-5)[0]
                values[:, replaced] = line @ fit
                block = np.hstack([block, basis.terms(products, values)])
            new = basis.weighted(block)
            shared = _solved(root, design.T @ new)
            gram = new.T @ new - shared.T @ shared + self.ridge * np.eye(new.shape[1])
            covariances = new.T @ self.reference - shared.T @ explained
            totals.append((covariances * np.linalg.solve(gram, covariances)).sum(axis=0))
        return (
            self._left(np.square(explained).sum(axis=0) + np.array(totals), rest)
            * ~self.measures[stand_ins]
        )

    def _terms(self, features: np.ndarray) -> np.ndarray:
        return np.flatnonzero(~self.needs[:, ~features].any(axis=1))

    def _factorised(self, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """L with L Lᵀ = G_SS; and L⁻¹ c_S, whose squares are what each term adds in turn."""
        root = cholesky(self.gram[np.ix_(terms, terms)], lower=True, check_finite=False)
        return root, _solved(root, self.covariances[terms])

    @cached_property
    def _variances(self) -> np.ndarray:
        return np.square(self.reference).sum(axis=0)

    def _left(
        self, explained: np.ndarray, features: np.ndarray, leaving: bool = False
    ) -> np.ndarray:
        """Losses by target. A measured column has none, unless it is the one ``leaving``."""
        losses = np.maximum(self._variances - explained, 0) @ self.by_target
        if not self.measures.shape[1] > 1:
            return losses
        known = features @ self.measures
        return losses * ~(known & ~self.measures if leaving else known)


def _solved(root: np.ndarray, right: np.ndarray) -> np.ndarray:
    return solve_triangular(root, right, lower=True, check_finite=False) if right.size else right


def _quadratic_forms(
    member: np.ndarray, vectors: np.ndarray, blocks: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """(feature, output): v_gᵀ (B_g)⁻¹ v_g over each feature's terms g in a (term, feature) mask.

    ``blocks`` gives B for a (feature, term) array of terms, so features of one width share a solve.
    """
    result, widths = np.zeros((member.shape[1], vectors.shape[1])), member.sum(axis=0)
    for width in np.unique(widths[widths > 0]).tolist():
        terms = np.nonzero(member[:, widths == width].T)[1].reshape(-1, width)
        solved = np.linalg.solve(blocks(terms), vectors[terms])
        result[widths == width] = (solved * vectors[terms]).sum(axis=1)
    return result
