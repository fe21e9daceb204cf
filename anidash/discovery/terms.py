"""A sparse model of the target: curves of single columns and products of two, chosen stepwise.

It can be chosen again with some columns barred. That model owes nothing to them, so testing them
against its residuals needs no correction for the choosing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from anidash.discovery.study import DiscoveryStudy
from anidash.discovery.views import View
from anidash.parallel.progress import Reporter
from anidash.stats.basis import MIN_LENGTH, Curves, leading, rank_shares, sides, unit, without

MAX_STEPS = 40
"""Further columns are weak ones, which the learners and the ridge regressions take care of."""
ROWS_PER_STEP = 8
"""A short table keeps seven eighths of its evidence for the tests."""
CLEAR_GAIN_RATIO = 2
"""A term is no luck if it explains this many times what the luckiest of its kind would."""
MAX_FACTORS = 2_000
"""Their 2 million pairs are searched in a tenth of a second on 500 rows."""
PAIRS_PER_SEARCH = 30
"""Room for a few pairs and for the look-alikes that stand in when one is barred."""
N_PAIR_SEARCHES = 2
"""The look-alikes of one strong pair can fill a search; the next is made with that pair fitted."""
MESSAGE = "Modelling the target"


@dataclass(frozen=True)
class SparseModel:
    terms: list[int]
    columns: list[int]
    clear: list[int]
    """The columns of those terms that are no luck, and so are worth modelling closely."""
    residuals: np.ndarray


@dataclass(frozen=True)
class Terms:
    values: np.ndarray
    """(the view's row, term), float32, of length 1 or 0."""
    owners: np.ndarray
    """(term, 2): the columns that it is made of; the same twice if there is one."""
    rivals: np.ndarray
    """(term,): among how many of its kind it was found."""
    freedom: int

    def choose(self, outcomes: np.ndarray, barred: Sequence[int] = ()) -> SparseModel:
        """The terms that each explain more than the best of their kind would by chance."""
        left, chosen, clear = outcomes.copy(), list[int](), list[int]()
        basis = np.empty((len(left), 0))
        products = (self.values.T @ left.astype(np.float32)).astype(float)
        unused = np.where(np.isin(self.owners, barred).any(axis=1), 0.0, 1.0)
        counts, kinds = np.unique(self.rivals, return_inverse=True)
        count = max(np.linalg.matrix_rank(outcomes, MIN_LENGTH), 1)
        needed = special.chdtri(count, 1 / (counts + 1))[kinds] / count
        for step in range(min(MAX_STEPS, self.freedom // ROWS_PER_STEP) if len(unused) else 0):
            noise = np.square(left).sum() / (self.freedom - step)
            # The products are float32, so a term that is all but used up has only their rounding.
            gains = np.vecdot(products, products) / np.where(unused > 1e-4, unused, np.inf)
            best = int((excess := gains - noise * needed).argmax())
            if excess[best] <= MIN_LENGTH**2:
                break
            new = without(self.values[:, best].astype(float), basis)
            new /= np.linalg.norm(new)
            overlap, explained = self.values.T @ new.astype(np.float32), new @ left
            left -= np.outer(new, explained)
            products -= np.outer(overlap, explained)
            unused -= np.square(overlap)
            basis = np.column_stack([basis, new])
            chosen.append(best)
            clear += [best] * bool(gains[best] > CLEAR_GAIN_RATIO * noise * needed[best])
        return SparseModel(chosen, self._columns(chosen), self._columns(clear), left)

    def _columns(self, terms: list[int]) -> list[int]:
        return list(dict.fromkeys(self.owners[terms].ravel().tolist()))


@dataclass(frozen=True)
class Factors:
    """The curves that may be multiplied: a number's ranks, which are bounded, and levels."""

    values: np.ndarray
    """(the table's row, factor), float32, of variance 1."""
    owner: np.ndarray
    curve: np.ndarray
    """(factor,): the straight curve whose ranks it is."""

    @cached_property
    def _squares(self) -> np.ndarray:
        return np.square(self.values)

    def with_sides(self) -> "Factors":
        """Also the side of its median on which each factor of more than two values lies."""
        many = [k for k, factor in enumerate(self.values.T) if len(np.unique(factor)) > 2]
        steps = [unit(sides(self.values[:, k])) * np.sqrt(len(self.values)) for k in many]
        return Factors(
            np.column_stack([self.values, *steps]).astype(np.float32),
            np.append(self.owner, self.owner[many]),
            np.append(self.curve, self.curve[many]),
        )

    def strengths(self, weights: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        """(weight, factor): how far each product goes with ``residuals``, as a sum of z²."""
        total = np.zeros((weights.shape[1], len(self.owner)), np.float32)
        for residual in residuals.T.astype(np.float32):
            weighted = weights.astype(np.float32) * residual[:, None]
            # A row's own square stands for its variance, so a few wild rows cannot lead.
            noise = np.square(weighted).T @ self._squares
            total += np.square(weighted.T @ self.values) / (noise + noise.mean() / 10 + 1e-30)
        return total


def single_terms(study: DiscoveryStudy, curves: Curves, view: View) -> Terms:
    """Every curve, and each number in its own units, in which sums of columns are exact."""
    numbers = [j for j in range(curves.n_columns) if study.kind(j) in ("number", "date")]
    plain = np.hstack([curves.values[:, :0], *(study.inputs(j)[:, :1] for j in numbers)])
    values = np.hstack([_viewed(view, curves.values), _viewed(view, unit(plain))])
    owner = np.concatenate([curves.owner, np.array(numbers, int)])
    rivals = np.full(len(owner), len(curves.owner))
    return Terms(values, np.column_stack([owner, owner]), rivals, view.freedom)


def make_factors(curves: Curves, promise: np.ndarray) -> Factors:
    """Those of the columns with the most ``promise``, if there are too many."""
    places = np.flatnonzero(curves.straight)
    places = np.sort(
        places[np.argsort(-promise[curves.owner[places]], kind="stable")[:MAX_FACTORS]]
    )
    values = np.empty((len(curves.values), len(places)), np.float32, order="F")
    for place, curve in enumerate(places):
        values[:, place] = unit(rank_shares(curves.values[:, curve].round(6)))
    return Factors(values * np.float32(np.sqrt(len(values))), curves.owner[places], places)


def with_pairs(
    terms: Terms,
    curves: Curves,
    factors: Factors,
    view: View,
    outcomes: np.ndarray,
    report: Reporter,
) -> Terms:
    """``terms``, and the products of two columns that go best with what they leave."""
    open_pairs = factors.owner[:, None] < factors.owner
    n_pairs = int(open_pairs.sum())
    for _ in range(N_PAIR_SEARCHES):
        report(0, MESSAGE)
        if not (count := min(PAIRS_PER_SEARCH, int(open_pairs.sum()))):
            break
        left = view.on_rows(leading(terms.choose(outcomes).residuals))
        strengths = np.where(open_pairs, factors.strengths(factors.values, left), -1)
        best = np.sort(np.argpartition(-strengths, count - 1, axis=None)[:count])
        first, second = np.unravel_index(best, strengths.shape)
        open_pairs[first, second] = False
        ranks = factors.values[:, first], factors.values[:, second]
        scores = curves.values[:, factors.curve[first]], curves.values[:, factors.curve[second]]
        # A plain product is nearest to that of the scores, and XOR is that of the sides.
        halves = [np.apply_along_axis(sides, 0, factor) for factor in ranks]
        products = unit(
            np.hstack([left_factor * other for left_factor, other in (ranks, scores, halves)])
        )
        owners = np.column_stack([factors.owner[first], factors.owner[second]])
        terms = replace(
            terms,
            values=np.hstack([terms.values, _viewed(view, products)]),
            owners=np.vstack([terms.owners, owners, owners, owners]),
            rivals=np.append(terms.rivals, np.full(3 * count, n_pairs)),
        )
    return terms


def _viewed(view: View, block: np.ndarray) -> np.ndarray:
    seen = view.of(block)
    lengths = np.linalg.norm(seen, axis=0)
    return (seen / np.where(lengths > MIN_LENGTH, lengths, np.inf)).astype(np.float32)
