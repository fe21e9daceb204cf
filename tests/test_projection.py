"""The projection's closed forms against scikit-learn's ridge, and its searches against all sets."""

from itertools import combinations

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from anidash.selection.search import Search
from anidash.stats.projection import Objective, Projection
from anidash.stats.terms import CosineCurves, fit_terms, with_near_copies

ROWS, FEATURES, RIDGE = 300, 6, 1e-3
ALL, FREE = np.ones(FEATURES, bool), Objective(np.zeros(FEATURES))


def curves_of(X):
    places = (X.argsort(axis=0).argsort(axis=0) + 0.5) / len(X)
    values = np.hstack([X, *(np.cos(np.pi * k * places) for k in (1, 2, 3))])
    return CosineCurves(values, np.tile(np.arange(X.shape[1]), 4), np.arange(4).repeat(X.shape[1]))


def mask(features):
    return np.isin(np.arange(FEATURES), features)


def projected(basis, reference):
    by_target = np.ones((reference.shape[1], 1))
    return Projection.of(basis, RIDGE, reference, by_target, ~ALL[:, None])


@pytest.fixture(params=range(3))
def case(request):
    """A projection with weights, curves, a product and two outputs; and the loss of any refit."""
    rng = np.random.default_rng(request.param)
    X = rng.standard_normal((ROWS, FEATURES)) @ (np.eye(6) + rng.normal(0, 0.2, (6, 6)))
    reference = np.column_stack([X @ rng.uniform(0, 1, 6), X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2])])
    shares = rng.dirichlet(np.full(ROWS, 9))
    basis = fit_terms(curves_of(X), shares, reference)[0]

    def refitted(features):
        terms = basis.terms(basis.factors[~basis.needs(FEATURES)[:, ~features].any(axis=1)])
        terms = np.column_stack([terms, np.zeros(ROWS)])
        model = Ridge(RIDGE).fit(terms, reference, shares)
        squares = np.square(model.predict(terms) - reference).sum(axis=1)
        return shares @ squares + RIDGE * np.square(model.coef_).sum()

    return projected(basis, reference), refitted


def test_every_closed_form_is_the_loss_of_a_refit(case):
    projection, refitted = case
    features, order = mask([0, 1, 4]), np.array([4, 1, 0, 5, 2, 3])
    assert projection.losses(features)[0] == pytest.approx(refitted(features))
    along = [refitted(mask(order[:size])) for size in range(FEATURES + 1)]
    assert projection.losses_along(order)[:, 0] == pytest.approx(along)
    without = [refitted(features & ~mask(j)) for j in range(FEATURES)]
    assert projection.without_each(features)[:, 0] == pytest.approx(without)
    joined = [refitted(features | mask(j)) for j in range(FEATURES)]
    assert projection.with_each(features)[:, 0] == pytest.approx(joined)


def test_the_order_is_that_of_backward_elimination_by_refits(case):
    projection, refitted = case
    left, dropped = list(range(FEATURES)), []
    while left:
        dropped.append(min(left, key=lambda j: refitted(mask(left) & ~mask(j))))
        left.remove(dropped[-1])
    order = projection.backward_order(ALL, ~ALL, FREE, np.ones(FEATURES))
    # Two features that matter mostly together may come in either order.
    assert set(order[:3]) == set(dropped[-3:]) and order[3:].tolist() == dropped[2::-1]
    assert projection.backward_order(ALL, mask(dropped[0]), FREE, np.ones(6))[0] == dropped[0]


def test_the_search_finds_the_best_affordable_set_and_the_cheapest_good_one(case):
    projection, refitted = case
    prices = np.array([3.0, 1, 4, 1, 5, 2])
    sets = [mask(one) for k in range(1, 7) for one in combinations(range(FEATURES), k)]
    search = Search(projection, FREE, ALL, ~ALL, prices[None], np.array([9.0]))
    best = min((one for one in sets if prices @ one <= 9), key=refitted)
    assert search.lowest_loss(~ALL).tolist() == best.tolist()
    search = Search(projection, FREE, ALL, ~ALL, prices[None], np.array([np.inf]))
    assert prices @ search.lowest_price(ALL, prices, refitted(best) * 1.0001) == prices @ best


def test_the_basis_follows_a_smooth_interaction_and_takes_no_product_of_noise():
    rng, even = np.random.default_rng(0), np.full(ROWS, 1 / ROWS)
    X = rng.uniform(-1.7, 1.7, (ROWS, FEATURES))
    smooth = np.cos(X[:, :1] + X[:, 1:2])
    projection = projected(fit_terms(curves_of(X), even, smooth)[0], smooth)
    assert projection.losses(mask([0, 1]))[0] < 0.02 * smooth.var()
    basis = fit_terms(curves_of(X), even, rng.standard_normal((ROWS, 1)))[0]
    assert len(basis.factors) <= FEATURES + 1


def test_either_of_two_near_copies_can_stand_alone():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((ROWS, FEATURES))
    X[:, 2] = X[:, 0] + 0.01 * X[:, 2]
    reference = np.sin(X[:, :1]) * X[:, 1:2]
    basis = fit_terms(curves_of(X), np.full(ROWS, 1 / ROWS), reference)[0]
    projection = projected(with_near_copies(basis, np.array([[0, 2]])), reference)
    assert projection.without_each(mask([0, 1, 2]))[[0, 2]].max() < 0.03 * reference.var()
