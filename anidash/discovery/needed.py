"""Whether each column tells something of the target that the other columns do not.

The column and the target are each stripped of what the others predict, and the two residuals are
tested against each other. This is the distilled conditional randomisation test (hidimstat's D0CRT),
with residuals shuffled and flipped in place of a known law of the columns. Its error is the product
of the two regressions' errors, so one good regression is enough.

A residual has three ways to show: by its own curves; times another column; and through what the
learners' held-out predictions lose when it is conditionally permuted, as in hidimstat's CFI.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from math import isqrt

import numpy as np
from scipy.spatial import KDTree

from anidash.data.scaling import Scaler, profile
from anidash.discovery.clusters import Likeness
from anidash.discovery.learnt import Learnt, learn
from anidash.discovery.study import DiscoveryStudy
from anidash.discovery.terms import (
    Factors,
    SparseModel,
    Terms,
    make_factors,
    single_terms,
    with_pairs,
)
from anidash.discovery.views import BETWEEN, View
from anidash.parallel.progress import Reporter
from anidash.parallel.workers import run_tasks
from anidash.stats.basis import (
    MIN_LENGTH,
    Curves,
    hats,
    in_turn,
    jump,
    leading,
    sides,
    span,
    unit,
    without,
)
from anidash.stats.permutation import Chance, deviate, draws_for, either
from anidash.stats.ridge import LeaveBlockOut
from anidash.stats.score_test import ScoreTest
from anidash.stats.survival import rank_scores

ALPHA_SHARES = np.array([0.7, 0.2, 0.1])
"""Of the error rate, for a column's own curves, its products and the learners. Most effects show in
the first, and the learners see only half the rows."""
MAX_TESTED = 200
"""Of a wider table, the most promising columns and all that stand out. The rest get p = 1, and
still count in the correction, which can only make it stricter."""
MAX_LEARNT = 40
"""Columns for the learners, beside those of the sparse model. More would only cost time."""
MAX_KNOWN = 150
"""Curves taken out of the target: at most these, and a third of the evidence."""
MIN_CORNERS = 5
"""Of a broken line: enough for an S. A column that matters gets up to √n, as a covariate does,
because a banded or bent copy of it would pick up whatever the line misses."""
CLIP_DEVIATIONS = 3.0
"""Standard deviations at which a numeric residual is cut off; this moves 0.3% of normal ones."""
N_DONORS = 2
"""Rows whose value stands in for each row's own. Each costs a round of predictions."""
TESTS_AT_ONCE = 25
"""A second or so of work, which is worth sending the table to a worker for."""
MIN_PARALLEL_CELLS = 1_000_000
"""Rows times tests from which other processes repay their start."""
MESSAGE = "Testing each column against the others"


@dataclass(frozen=True)
class Needed:
    p_columns: np.ndarray
    p_clusters: np.ndarray
    partners: np.ndarray
    """(column,): the column whose product with it was its best evidence, or −1."""
    n_tested: int


@dataclass(frozen=True)
class _Model:
    """What one view knows of the target and of the columns."""

    view: View
    outcomes: np.ndarray
    curves: Curves
    terms: Terms
    factors: Factors
    chosen: SparseModel
    promise: np.ndarray
    """(column,): a rough normal deviate for what it could add; infinite if it is chosen."""


@dataclass(frozen=True)
class _Tester:
    model: _Model
    ridge: LeaveBlockOut
    learnt: Learnt
    curves: Curves
    """Over the table's rows, with the covariates left in."""
    numbers: dict[int, np.ndarray]
    neighbours: np.ndarray
    classes: bool
    draws: int
    seed: int
    censors: np.ndarray
    """(column,): whether it goes with the censoring of a survival time."""

    def __call__(self, items: Sequence[list[int]], report: Reporter) -> list[tuple[float, int]]:
        return list(map(self.test, items, report.steps(len(items))))

    def test(self, item: list[int], report: Reporter) -> tuple[float, int]:
        """The p value and partner of ``item``'s first column, given all outside ``item``."""
        report(0, MESSAGE)
        model, view = self.model, self.model.view
        block, straight = model.curves.block(item[0])
        if not block.size:
            return np.nan, -1
        barred = model.curves.values[:, np.isin(model.curves.owner, item)].astype(float)
        blind = self.learnt.blind(item)
        known = self._known(item, blind)
        left = without(model.outcomes, known)
        if not self.classes:
            reach = CLIP_DEVIATIONS * left.std(axis=0)
            left = view.centred(np.clip(left, -reach, reach))
        chance, basis = view.chance(left, known, spread=False, flips=True)
        both = without(self.ridge.residuals(np.hstack([block, self._step(item[0])]), barred), basis)
        residuals, step = np.hsplit(both, [len(straight)])
        tested = Curves.of([(residuals, straight)])
        if not chance.n_means or not tested.widths.any():
            return 1.0, -1
        by_curves = chance.p_values(tested, self.draws, self.seed, report.waiting())[0]
        if self.censors[item].any():
            # Early censoring shrinks every other column's effect, which looks like an interaction.
            return min(float(by_curves / ALPHA_SHARES[0]), 1.0), -1
        by_product, partner = self._by_product(
            item, np.hstack([tested.values[:, tested.straight], in_turn(step)[0]]), chance, basis
        )
        by_learners = 1.0
        # Permuting costs more predictions than all else, so the learners must first show promise.
        if self._held_out(self.learnt.prediction - blind, chance, basis) < 1:
            by_learners = self._by_learners(item, residuals[:, straight], chance, basis)
        routes = np.array([by_curves, by_product, by_learners]) / ALPHA_SHARES
        return min(float(routes.min()), 1.0), partner if routes[1] < min(routes[0], 1) else -1

    def _step(self, column: int) -> np.ndarray:
        """On which side of its median a number lies, which similar columns predict least well."""
        if column not in self.numbers:
            return self.model.outcomes[:, :0]
        return self.model.view.of(unit(sides(self.numbers[column])[:, None]))

    def _known(self, item: list[int], blind: np.ndarray) -> np.ndarray:
        """An orthonormal basis of what the other columns say of the target and of ``item``."""
        model, view, chosen = self.model, self.model.view, self.model.chosen
        if set(item) & set(chosen.columns):
            chosen = model.terms.choose(model.outcomes, item)
        sparse = span(model.terms.values[:, chosen.terms].astype(float))
        fitted = leading(sparse @ (sparse.T @ model.outcomes))
        others = chosen.clear
        near = [j for j in self.neighbours[item[0]].tolist() if j >= 0 and j not in item]
        # In order of worth, since a short table has room for only the first.
        blocks = [
            sparse,
            view.of(leading(unit(blind))),
            *(np.hstack([model.curves.block(j)[0], self._step(j)]) for j in near),
            # A sum that is bent, as probabilities are, would look like every interaction at once.
            *(view.centred(unit(hats(direction, MIN_CORNERS))) for direction in fitted.T if others),
            *(model.curves.block(j)[0] for j in others if j not in near),
        ]
        room = min(MAX_KNOWN, view.freedom // 3)
        if numbers := [self.numbers[j] for j in others if j in self.numbers]:
            each = (room - sum(block.shape[1] for block in blocks)) // len(numbers) - 1
            corners = max(min(each, isqrt(view.freedom)), MIN_CORNERS)
            blocks += [view.of(unit(hats(values, corners))) for values in numbers]
        known = span(np.hstack(blocks)[:, :room])
        left = view.on_rows(without(model.outcomes, known))
        jumps = [jump(values, left) for values in numbers[: room - known.shape[1]]]
        rest = without(view.of(unit(np.hstack([left[:, :0], *jumps]))), known)
        return np.hstack([known, span(rest)])

    def _by_product(
        self, item: list[int], residuals: np.ndarray, chance: Chance, basis: np.ndarray
    ) -> tuple[float, int]:
        factors, view = self.model.factors, self.model.view
        allowed = ~np.isin(factors.owner, item)
        weights = view.on_rows(residuals)
        if not allowed.any() or not weights.size:
            return 1.0, -1
        strengths = factors.strengths(weights, view.on_rows(leading(chance.targets))) * allowed
        mine, theirs = np.unravel_index(strengths.argmax(), strengths.shape)
        product = unit(weights[:, [mine]] * factors.values[:, [theirs]])
        bound = chance.bound(in_turn(without(view.of(product), basis))[0])
        return bound * weights.shape[1] * int(allowed.sum()), int(factors.owner[theirs])

    def _by_learners(
        self, item: list[int], residuals: np.ndarray, chance: Chance, basis: np.ndarray
    ) -> float:
        """Each row takes the column from rows in which the other columns expect the same of it."""
        learnt, view = self.learnt, self.model.view
        if view.kind == BETWEEN or not learnt.reads(item) or not residuals.size:
            return 1.0
        block, straight = self.curves.block(item[0])
        # The residuals are of curves that the view has turned and stretched, so undo that.
        turned, mask = self.model.curves.block(item[0])
        places = leading(block[:, straight] - residuals @ (turned[:, mask].T @ block[:, straight]))
        # Rows that tie in their place would else all take the same donor.
        jitter = np.random.default_rng(self.seed).normal(0, 1e-6, (len(block), 1))
        places = np.hstack([places, jitter])
        donors = KDTree(places).query(places, range(2, N_DONORS + 2))[1].T
        permuted = learnt.predict(item, donors).mean(axis=0)
        return self._held_out(learnt.prediction - permuted, chance, basis)

    def _held_out(self, change: np.ndarray, chance: Chance, basis: np.ndarray) -> float:
        """Whether a ``change`` in the predictions goes with the residuals, in either half."""
        view, bounds = self.model.view, []
        for half in self.learnt.halves:
            direction = unit(leading(change * half[:, None], 1))
            bounds.append(chance.bound(in_turn(without(view.of(direction), basis))[0]))
        return len(bounds) * min(bounds)


def needed_p_values(
    study: DiscoveryStudy,
    curves: Curves,
    views: Sequence[View],
    likeness: Likeness,
    seed: int,
    n_jobs: int | None,
    report: Reporter,
) -> Needed:
    learning, testing = report.stages("fitting", "testing need")
    singles = [single_terms(study, curves, view) for view in views]
    outcomes = _plainest_outcomes(study, views[-1], singles[-1])
    models = [
        _model(curves, view, terms, outcomes, report.waiting())
        for view, terms in zip(views, singles, strict=True)
    ]
    promise = np.max([model.promise for model in models], axis=0)
    order = np.argsort(-promise, kind="stable")
    n_chosen = int(np.isposinf(promise).sum())
    learnt = learn(study, order[: n_chosen + MAX_LEARNT], outcomes, seed, learning)
    tested = order[: max(MAX_TESTED, int((promise > 3).sum()))].tolist()
    promising = [
        k for k, members in enumerate(likeness.clusters) if not set(members).isdisjoint(tested)
    ]
    items = [[column] for column in tested] + [likeness.clusters[k] for k in promising]

    numbers = {
        j: study.inputs(j)[:, 0] for j in order.tolist() if study.kind(j) in ("number", "date")
    }
    tasks, censors = [], _censoring_columns(study, curves)
    for model in models:
        testing(0, MESSAGE)
        ridge = LeaveBlockOut.of(model.curves.values, model.view.freedom)
        draws = draws_for(curves.n_columns * len(views), model.outcomes.size)
        tester = _Tester(
            model,
            ridge,
            learnt,
            curves,
            numbers,
            likeness.neighbours,
            study.classes,
            draws,
            seed,
            censors,
        )
        tasks += [
            partial(tester, items[start : start + TESTS_AT_ONCE])
            for start in range(0, len(items), TESTS_AT_ONCE)
        ]
    large = len(outcomes) * len(items) > MIN_PARALLEL_CELLS
    parts = run_tasks(tasks, n_jobs, testing, MESSAGE, large)
    found = np.array([result for part in parts for result in part]).reshape(
        len(views), len(items), 2
    )
    p_values, best = either(found[..., 0]), np.nan_to_num(found[..., 0], nan=2).argmin(axis=0)
    p_columns, partners = np.ones(curves.n_columns), np.full(curves.n_columns, -1)
    p_columns[tested] = p_values[: len(tested)]
    partners[tested] = found[best, np.arange(len(items)), 1][: len(tested)]
    p_clusters = np.ones(len(likeness.clusters))
    p_clusters[promising] = p_values[len(tested) :]
    return Needed(p_columns, p_clusters, partners, len(tested))


def _censoring_columns(study: DiscoveryStudy, curves: Curves) -> np.ndarray:
    """By a rank test at 1%, with events and censorings exchanged."""
    if not study.survival:
        return np.zeros(curves.n_columns, bool)
    event, time = study.problem.y.to_numpy().T
    return ScoreTest.of(curves, unit(rank_scores(1 - event, time)[:, None])).p_values() < 0.01


def _plainest_outcomes(study: DiscoveryStudy, view: View, terms: Terms) -> np.ndarray:
    """A numeric target's normal scores or its own units, whichever is explained better."""
    if study.classes or study.survival:
        return study.outcomes
    values = study.problem.target.values.T.astype(float)
    forms = [study.outcomes, Scaler(profile(values, "robust")).apply(values).T]
    left = []
    for form in forms:
        seen = view.of(unit(form))
        left.append(
            np.square(terms.choose(seen).residuals).sum() / (np.square(seen).sum() + MIN_LENGTH)
        )
    return forms[int(np.argmin(left))]


def _model(
    curves: Curves, view: View, singles: Terms, outcomes: np.ndarray, report: Reporter
) -> _Model:
    def in_view(column: int) -> tuple[np.ndarray, np.ndarray]:
        if column % 100 == 0:
            report(0, MESSAGE)
        block, straight = curves.block(column)
        return view.of(block), straight

    seen, targets = Curves.of(map(in_view, range(curves.n_columns))), view.of(unit(outcomes))
    factors = make_factors(curves, _promise(seen, targets, view.freedom))
    terms = with_pairs(singles, curves, factors, view, targets, report)
    chosen = terms.choose(targets)
    promise = _promise(seen, chosen.residuals, view.freedom)
    promise[chosen.columns] = np.inf
    return _Model(view, targets, seen, terms, factors.with_sides(), chosen, promise)


def _promise(curves: Curves, residuals: np.ndarray, freedom: int) -> np.ndarray:
    """(column,): the largest normal deviate of any of its curves."""
    targets, result = span(residuals), np.full(curves.n_columns, -10.0)
    if targets.size:
        squares = np.square(targets.T.astype(np.float32) @ curves.values).sum(axis=0)
        np.maximum.at(result, curves.owner, deviate(freedom * squares, targets.shape[1]))
    return result
