"""Whether each column tells something of the target that the other columns do not.

The column and the target are each stripped of what the others predict, and the two residuals are
tested against each other. This is the distilled conditional randomisation test of Liu, Katsevich,
Janson and Ramdas, with residuals shuffled and flipped in place of a known law of the columns. Its
error is the product of the two regressions' errors, so one good regression is enough.

A residual shows by its own curves, or times another column.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from anidash.core.progress import Reporter
from anidash.core.workers import run_tasks
from anidash.data.scaling import Scaler, profile
from anidash.discovery.clusters import Likeness
from anidash.discovery.curves import NEGLIGIBLE, Curves, hats, in_turn, sides, span, unit, without
from anidash.discovery.nulls import Chance, deviate, draws_for, either
from anidash.discovery.ridge import Ridge
from anidash.discovery.study import Study
from anidash.discovery.terms import (
    Choice,
    Factors,
    Terms,
    leading,
    make_factors,
    single_terms,
    with_pairs,
)
from anidash.discovery.views import View

SHARES = np.array([0.8, 0.2])
"""Of the error rate, for a column's own curves, where most effects show, and its products."""
MOST_TESTED = 200
"""Of a wider table, the most promising columns and all that stand out. The rest get p = 1, and
still count in the correction, which can only make it stricter."""
MOST_KNOWN = 150
"""Curves taken out of the target: at most these, and a third of the evidence."""
CORNERS = 8
"""Of the broken line in each column that matters, which follows a step to within an eighth."""
CLIP = 3.0
"""Standard deviations at which a numeric residual is cut off; this moves 0.3% of normal ones."""
TESTS_AT_ONCE = 25
"""A second or so of work, which is worth sending the table to a worker for."""
LARGE = 1_000_000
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
    chosen: Choice
    promise: np.ndarray
    """(column,): a rough normal deviate for what it could add; infinite if it is chosen."""


@dataclass(frozen=True)
class _Tester:
    model: _Model
    ridge: Ridge
    curves: Curves
    """Over the table's rows, with the covariates left in."""
    numbers: dict[int, np.ndarray]
    neighbours: np.ndarray
    classes: bool
    draws: int
    seed: int

    def __call__(self, items: Sequence[list[int]], report: Reporter) -> list[tuple[float, int]]:
        count = len(items)
        return [
            self.test(own, report.part(i / count, (i + 1) / count)) for i, own in enumerate(items)
        ]

    def test(self, item: list[int], report: Reporter) -> tuple[float, int]:
        """The p value and partner of ``item``'s first column, given all outside ``item``."""
        report(0, MESSAGE)
        model, view = self.model, self.model.view
        block, straight = model.curves.block(item[0])
        if not block.size:
            return np.nan, -1
        barred = model.curves.values[:, np.isin(model.curves.owner, item)].astype(float)
        known = self._known(item)
        left = without(model.outcomes, known)
        if not self.classes:
            reach = CLIP * left.std(axis=0)
            left = view.centred(np.clip(left, -reach, reach))
        chance, basis = view.chance(left, known, spread=False, flips=True)
        both = without(self.ridge.residuals(np.hstack([block, self._step(item[0])]), barred), basis)
        residuals, step = np.hsplit(both, [len(straight)])
        own = Curves.of([(residuals, straight)])
        if not chance.n_means or not own.widths.any():
            return 1.0, -1
        by_curves = chance.p_values(own, self.draws, self.seed, report.part(0, 0))[0]
        by_product, partner = self._by_product(
            item, np.hstack([own.values[:, own.straight], in_turn(step)[0]]), chance, basis
        )
        routes = np.array([by_curves, by_product]) / SHARES
        return min(float(routes.min()), 1.0), partner if routes[1] < min(routes[0], 1) else -1

    def _step(self, column: int) -> np.ndarray:
        """On which side of its median a number lies, which similar columns predict least well."""
        if column not in self.numbers:
            return self.model.outcomes[:, :0]
        return self.model.view.of(unit(sides(self.numbers[column])[:, None]))

    def _known(self, item: list[int]) -> np.ndarray:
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
            *(np.hstack([model.curves.block(j)[0], self._step(j)]) for j in near),
            # A sum that is bent, as probabilities are, would look like every interaction at once.
            *(view.centred(unit(hats(own, CORNERS // 2 + 1))) for own in fitted.T if others),
            *(model.curves.block(j)[0] for j in others if j not in near),
            *(view.of(unit(hats(self.numbers[j], CORNERS))) for j in others if j in self.numbers),
        ]
        return span(np.hstack(blocks)[:, : min(MOST_KNOWN, view.freedom // 3)])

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


def needed_p_values(
    study: Study,
    curves: Curves,
    views: Sequence[View],
    likeness: Likeness,
    seed: int,
    n_jobs: int | None,
    report: Reporter,
) -> Needed:
    singles = [single_terms(study, curves, view) for view in views]
    outcomes = _plainest_outcomes(study, views[-1], singles[-1])
    models = [
        _model(curves, view, terms, outcomes, report.part(0, 0))
        for view, terms in zip(views, singles, strict=True)
    ]
    promise = np.max([model.promise for model in models], axis=0)
    order = np.argsort(-promise, kind="stable")
    tested = order[: max(MOST_TESTED, int((promise > 3).sum()))].tolist()
    items = [[column] for column in tested] + likeness.clusters

    numbers = {
        j: study.inputs(j)[:, 0] for j in order.tolist() if study.kind(j) in ("number", "date")
    }
    tasks = []
    for model in models:
        report(0.3, MESSAGE)
        ridge = Ridge.of(model.curves.values, model.view.freedom)
        draws = draws_for(curves.n_columns * len(views), model.outcomes.size)
        tester = _Tester(
            model, ridge, curves, numbers, likeness.neighbours, study.classes, draws, seed
        )
        tasks += [
            partial(tester, items[start : start + TESTS_AT_ONCE])
            for start in range(0, len(items), TESTS_AT_ONCE)
        ]
    large = len(outcomes) * len(items) > LARGE
    parts = run_tasks(tasks, n_jobs, report.part(0.3, 1), MESSAGE, large)
    found = np.array([own for part in parts for own in part]).reshape(len(views), len(items), 2)
    p_values, best = either(found[..., 0]), np.nan_to_num(found[..., 0], nan=2).argmin(axis=0)
    p_columns, partners = np.ones(curves.n_columns), np.full(curves.n_columns, -1)
    p_columns[tested] = p_values[: len(tested)]
    partners[tested] = found[best, np.arange(len(items)), 1][: len(tested)]
    return Needed(p_columns, p_values[len(tested) :], partners, len(tested))


def _plainest_outcomes(study: Study, view: View, terms: Terms) -> np.ndarray:
    """A numeric target's normal scores or its own units, whichever is explained better."""
    if study.classes:
        return study.outcomes
    values = study.problem.target.values.T.astype(float)
    forms = [study.outcomes, Scaler(profile(values, "robust")).apply(values).T]
    left = []
    for form in forms:
        seen = view.of(unit(form))
        left.append(
            np.square(terms.choose(seen).residuals).sum() / (np.square(seen).sum() + NEGLIGIBLE)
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
