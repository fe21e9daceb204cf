"""The terms that a reference is projected onto. Each term knows the features that it needs.

Every encoded input is a term. CosineCurves and interactions are added greedily, as in Friedman's
MARS: cosines of a number's ranks, and then products of inputs and cosines.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.stats import rankdata

from anidash.stats.ridge import GCV_INFLATION, PENALTIES, Ridge

USUAL_COSINES, MAX_COSINES, FEW_CURVES, MAX_CURVES = 5, 24, 120, 400
"""A number gets more cosines than usual while all numbers together have few, and fewer where they
would have too many. A season in a date needs many."""
MAX_FACTORS, TERMS_PER_ROUND, SHORTLIST_TERMS = 4, 40, 120
"""Each round allows a term one more factor. It takes so many terms, from a shortlist."""
MAX_MULTIPLIERS, MULTIPLIER_COSINES = 200, 3
"""The curves that may be a factor of a product: the smoothest of the most important features."""
MAX_NEAR_COPY_TERMS = 100
"""The most terms that are added for near copies."""
SEARCH_RIDGE = 1e-3
"""While terms are sought. It also keeps a term of which only rounding is new from gaining."""


@dataclass(frozen=True)
class CosineCurves:
    """Functions of one feature each: its inputs and, for a number, cosines of its ranks."""

    values: np.ndarray
    """(row, curve)."""
    feature: np.ndarray
    """(curve,)."""
    frequency: np.ndarray
    """(curve,): 0 for an input, and k for the k-th cosine."""

    @classmethod
    def of(
        cls, inputs: np.ndarray, source: np.ndarray, n_distinct: np.ndarray, max_cosines: int
    ) -> "CosineCurves":
        """From (row, input) ``inputs`` and each one's feature.

        ``n_distinct`` has the number of values of each input that is a number, and 0 for the rest.
        Like the encoding, the curves ignore the target.
        """
        numbers = np.flatnonzero(n_distinct > 2)
        few, many = np.array([FEW_CURVES, MAX_CURVES]) // max(len(numbers), 1)
        count = min(max_cosines, max(few, USUAL_COSINES), many)
        places = rankdata(inputs[:, numbers if count else []], axis=0).astype(np.float32) - 0.5
        values, feature, frequency = [inputs], [source], [np.zeros(len(source), int)]
        for k in range(1, count + 1):
            # A line and k cosines can already follow k + 2 values exactly.
            needed = n_distinct[numbers] >= k + 2
            values.append(np.cos(np.float32(np.pi * k / len(inputs)) * places[:, needed]))
            feature.append(source[numbers[needed]])
            frequency.append(np.full(needed.sum(), k))
        return cls(np.hstack(values), np.concatenate(feature), np.concatenate(frequency))

    def subset(self, rows: np.ndarray, features: np.ndarray) -> "CosineCurves":
        """In a mask of rows, for these features in this order."""
        taken = np.concatenate([np.flatnonzero(self.feature == j) for j in features.tolist()])
        return CosineCurves(self.values[rows][:, taken], self.feature[taken], self.frequency[taken])


@dataclass(frozen=True)
class TermSet:
    curves: CosineCurves
    factors: np.ndarray
    """(term, factor): the curves whose product is the term, padded with −1."""
    shares: np.ndarray
    """(row,): how much each counts. They sum to 1."""

    def weighted(self, values: np.ndarray) -> np.ndarray:
        """Centred, and with each row multiplied by the root of its share."""
        return (values - self.shares @ values) * np.sqrt(self.shares)[:, None]

    def terms(self, factors: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
        """(row, term). Other ``values`` can stand in for those of the curves."""
        values = self.curves.values if values is None else values
        result = values[:, factors[:, 0]]
        for factor in factors.T[1:]:
            result[:, factor >= 0] *= values[:, factor[factor >= 0]]
        return result

    @cached_property
    def design(self) -> np.ndarray:
        return self.weighted(self.terms(self.factors))

    def needs(self, n_features: int) -> np.ndarray:
        """(term, feature)."""
        needs, (term, place) = (
            np.zeros((len(self.factors), n_features), bool),
            np.nonzero(self.factors >= 0),
        )
        needs[term, self.curves.feature[self.factors[term, place]]] = True
        return needs

    def with_curves(self, more: CosineCurves) -> "TermSet":
        """With each of these curves as a term."""
        old = self.curves
        curves = CosineCurves(
            np.hstack([old.values, more.values]),
            np.append(old.feature, more.feature),
            np.append(old.frequency, more.frequency),
        )
        added = _alone(np.arange(len(old.feature), len(curves.feature)))
        return TermSet(curves, np.vstack([self.factors, added]), self.shares)


def fit_terms(
    curves: CosineCurves, shares: np.ndarray, reference: np.ndarray, products: bool = True
) -> tuple[TermSet, float]:
    """The basis that follows a (row, output) reference, and the ridge that suits it."""
    basis = TermSet(curves, _alone(np.flatnonzero(curves.frequency == 0)), shares)
    design, wanted = basis.design, basis.weighted(reference)
    gram = design.T @ design
    for round_ in range(MAX_FACTORS if products else 1):
        if (room := len(shares) // 2 - len(gram)) < 1:
            break
        cholesky = cho_factor(gram + SEARCH_RIDGE * np.eye(len(gram)), check_finite=False)
        residuals = wanted - design @ cho_solve(cholesky, design.T @ wanted, check_finite=False)
        factors = _alone(np.flatnonzero(curves.frequency))
        n_offered = len(factors)
        if round_:
            factors, n_offered = _promising(basis, residuals)
            room = min(room, TERMS_PER_ROUND)
        candidates = basis.weighted(basis.terms(factors))
        across, among = design.T @ candidates, candidates.T @ candidates
        unexplained = among - across.T @ cho_solve(cholesky, across, check_finite=False)
        # On noise a term gains 1/n of the residual variance, and the best of m about 2 log m more.
        least_share = 1 + 2 * np.log(n_offered + 1) / np.sqrt(residuals.shape[1])
        least_share /= len(shares) - len(gram)
        variance, covariances = np.square(residuals).sum(), candidates.T @ residuals
        taken = _greedy(unexplained, covariances, variance, least_share, room)
        if round_ and not taken:
            break
        basis = replace(basis, factors=np.vstack([basis.factors, factors[taken]]))
        design = np.hstack([design, candidates[:, taken]])
        gram = np.block([[gram, across[:, taken]], [across[:, taken].T, among[taken][:, taken]]])
    return basis, _best_ridge(design, gram, wanted)


def with_near_copies(basis: TermSet, pairs: np.ndarray) -> TermSet:
    """With each term again, but with one feature of a (pair, 2) array in place of the other.

    The search gives a term to just one of two near copies, and then both would seem needed.
    """
    curves, factors = basis.curves, basis.factors
    most = min(len(factors) + MAX_NEAR_COPY_TERMS, len(basis.shares) // 2)
    for pair in pairs:
        first_curves, other = (np.flatnonzero(curves.feature == j) for j in pair)
        if not np.array_equal(curves.frequency[first_curves], curves.frequency[other]):
            continue
        variants = [factors]
        for old, new in (first_curves, other), (other, first_curves):
            renamed = np.append(np.arange(len(curves.feature)), -1)
            renamed[old] = new
            variants.append(renamed[factors])
        if len(wider := np.unique(-np.sort(-np.vstack(variants)), axis=0)) > most:
            break
        factors = wider
    return replace(basis, factors=factors)


def _alone(curves: np.ndarray) -> np.ndarray:
    """The factors of terms that are single curves."""
    return np.column_stack([curves, np.full((len(curves), MAX_FACTORS - 1), -1)])


def _promising(basis: TermSet, residuals: np.ndarray) -> tuple[np.ndarray, int]:
    """The factors of the terms that go best with the residuals, and how many terms were compared.

    Each is a curve times a parent. That is 1, another curve, or a product that is in the basis.
    """
    curves = basis.curves
    multipliers = np.flatnonzero(curves.frequency <= MULTIPLIER_COSINES)[:MAX_MULTIPLIERS]
    products = basis.factors[basis.factors[:, 1] >= 0]
    parents = np.vstack([_alone(multipliers), products, _alone(np.array([-1]))])
    first, second = basis.terms(parents), curves.values[:, multipliers]
    first[:, -1] = 1
    axes = np.linalg.eigh(residuals.T @ residuals)[1][:, ::-1][:, :3]
    directions = (residuals @ axes * np.sqrt(basis.shares)[:, None]).astype(np.float32)
    scores = sum(np.square((first * direction[:, None]).T @ second) for direction in directions.T)
    scores = scores / (np.square(first).T @ np.square(second) + 1e-6)
    scores[np.tril_indices(len(multipliers), -1)] = 0
    n_compared = int(np.count_nonzero(scores))
    best = np.argsort(-scores, axis=None, kind="stable")[: min(SHORTLIST_TERMS, n_compared)]
    parent, multiplier = np.unravel_index(best, scores.shape)
    factors = parents[parent]
    factors[np.arange(len(best)), (factors >= 0).sum(axis=1)] = multipliers[multiplier]
    return factors, n_compared


def _greedy(
    gram: np.ndarray, covariances: np.ndarray, variance: float, least_share: float, most: int
) -> list[int]:
    """Forward selection, while a term gains more than the share ``least_share`` of the variance
    left."""
    taken: list[int] = []
    lengths = np.maximum(gram.diagonal(), 0) + SEARCH_RIDGE
    steps = np.zeros((min(most, len(gram)), len(gram)))
    while len(taken) < len(steps):
        gains = np.vecdot(covariances, covariances) / lengths
        gains[taken] = 0
        if gains[best := int(gains.argmax())] <= least_share * variance + 1e-7:
            break
        root, earlier = np.sqrt(lengths[best]), steps[: len(taken)]
        steps[len(taken)] = step = (gram[best] - earlier[:, best] @ earlier) / root
        covariances, variance = (
            covariances - np.outer(step, covariances[best] / root),
            variance - gains[best],
        )
        lengths = np.maximum(lengths - step**2, SEARCH_RIDGE)
        taken.append(best)
    return taken


def _best_ridge(design: np.ndarray, gram: np.ndarray, wanted: np.ndarray) -> float:
    """The penalty with the lowest generalised cross-validation error."""
    ridge = Ridge.of(gram, PENALTIES[2:])
    spare = ridge.spare_share(len(design), GCV_INFLATION, intercept=0)
    # A perfect fit would otherwise be judged by its rounding.
    totals = (1 + 1e-9) * np.square(wanted).sum(axis=0)
    return float(ridge.penalties[ridge.gcv(design.T @ wanted, totals, spare).sum(axis=0).argmin()])
