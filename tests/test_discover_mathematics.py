"""The tests' arithmetic against independent answers, and their level where nothing is there."""

from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from anidash.discovery.associated import associated_p_values
from anidash.discovery.clusters import find_likeness
from anidash.discovery.study import make_study
from anidash.discovery.terms import Terms
from anidash.discovery.views import make_strata, make_views
from anidash.parallel.progress import SILENT
from anidash.stats.basis import Curves, unit
from anidash.stats.permutation import Chance, Flip, Shuffle, either
from anidash.stats.ridge import BLOCK_PENALTIES, LeaveBlockOut


def shuffled(y):
    return Chance([Shuffle(unit(y[:, None]), np.zeros(len(y), int))], 1, len(y) - 1, 1.0)


def drawn(chance, x):
    curves = Curves.of([(unit(x[:, None]), np.ones(1, bool))])
    return chance.p_values(curves, 100_000, 0, SILENT)[0]


def associated(X, y, groups=None, adjust_for=()):
    study = make_study(X, y, "auto", groups, adjust_for, np.random.default_rng(0))
    return associated_p_values(study, study.curves(SILENT), make_views(study), 0, None, SILENT)


def two_by_two(n, carriers, cases, both):
    x, y = np.zeros(n), np.zeros(n)
    y[:cases] = x[cases - both : cases - both + carriers] = 1
    law, counts = stats.hypergeom(n, cases, carriers), np.arange(carriers + 1)
    as_far = np.abs(counts - law.mean()) >= abs(both - law.mean()) - 1e-9
    return x, y, law.pmf(counts[as_far]).sum()


@pytest.mark.parametrize("table", [(300, 3, 6, 1), (300, 4, 6, 2), (40, 20, 20, 15)])
def test_drawn_p_values_agree_with_the_hypergeometric_law(table):
    x, y, exact = two_by_two(*table)
    assert drawn(shuffled(y), x) == pytest.approx(exact, rel=0.45)


def test_drawn_p_values_agree_with_counting_every_permutation():
    x, y = np.array([0.0, 1, 2, 4, 5, 9, 10]), np.array([1.0, 0, 3, 2, 9, 5, 8])
    products = np.abs(np.array(list(permutations(y))) @ (x - x.mean()))
    assert drawn(shuffled(y), x) == pytest.approx(np.mean(products >= products[0] - 1e-9), rel=0.45)


@pytest.mark.parametrize(
    ("n", "carriers", "cases"), [(10, 5, 5), (20, 10, 10), (60, 3, 3), (60, 30, 4), (2000, 8, 20)]
)
def test_the_bound_is_above_the_exact_tail_however_far_out(n, carriers, cases):
    for both in range(carriers * cases // n + 1, min(carriers, cases) + 1):
        x, y, _ = two_by_two(n, carriers, cases, both)
        tail = stats.hypergeom(n, cases, carriers).sf(both - 1)
        assert shuffled(y).bound(unit(x[:, None])) >= min(2 * tail, 0.5)


def test_the_bound_is_small_enough_for_any_correction():
    x, y, exact = two_by_two(2000, 30, 40, 12)
    assert exact < shuffled(y).bound(unit(x[:, None])) < 1e-11


def test_the_bound_for_flips_is_above_counting_every_sign():
    totals = np.random.default_rng(0).exponential(size=12)
    sums = np.array(list(product([-1, 1], repeat=12))) @ totals
    flip = Flip(np.ones((24, 1)), np.arange(24) // 2)
    for reached in np.quantile(sums, [0.9, 0.99, 0.999, 1]):
        bound = np.exp(flip.log_tail(totals.repeat(2) / 2, 0, reached))
        assert 1 <= bound / np.mean(sums >= reached - 1e-9) < 12


def test_shuffles_are_uniform_within_strata_and_never_leave_them():
    strata = np.array([0, 1, 2, 1, 0, 2, 2])
    shuffle, rng = Shuffle(np.arange(7.0)[:, None], strata), np.random.default_rng(0)
    draws = np.vstack([shuffle.draw(24, rng)[:, 0] for _ in range(100)]).astype(int)
    assert (strata[draws] == strata).all()
    counts = np.unique(draws, axis=0, return_counts=True)[1]
    assert len(counts) == 2 * 2 * 6
    assert stats.chisquare(counts).pvalue > 0.001


def test_only_tests_that_were_made_are_corrected_for():
    p_values = np.array([[0.01, 0.01, np.nan], [0.5, np.nan, np.nan]])
    assert either(p_values).tolist() == [0.02, 0.01, 1]


@pytest.mark.parametrize(("width", "barred"), [(8, 3), (60, 3), (90, 50)])
def test_ridge_residuals_equal_those_of_a_regression_made_afresh(width, barred):
    rng = np.random.default_rng(width)
    curves = unit(rng.normal(size=(30, width)) + rng.normal(size=(30, 1)))
    wanted, others = (
        np.column_stack([curves[:, 0], unit(np.sign(curves[:, 0]))]),
        curves[:, barred:],
    )
    makers = [own * np.linalg.inv(others @ others.T + own * np.eye(30)) for own in BLOCK_PENALTIES]
    found = LeaveBlockOut.of(curves, 29).residuals(wanted, curves[:, :barred])
    for curve, residual in zip(wanted.T, found.T, strict=True):
        best = min(makers, key=lambda M: np.square(M @ curve).sum() / (np.trace(M) - 1) ** 2)
        assert residual == pytest.approx(best @ curve, abs=1e-7)


def test_the_model_without_a_column_owes_nothing_to_it():
    rng = np.random.default_rng(0)
    values = unit(rng.normal(size=(200, 12)))
    y = unit(values[:, :3].sum(axis=1, keepdims=True) + 0.05 * rng.normal(size=(200, 1)))
    other = np.column_stack([y, values[:, 1:]])
    owners, rivals = np.arange(12).repeat(2).reshape(12, 2), np.full(12, 12)
    first, again = (
        Terms(own.astype(np.float32), owners, rivals, 199).choose(y, [0]) for own in (values, other)
    )
    chosen, left = first.terms, first.residuals
    assert chosen == again.terms
    assert {1, 2} <= set(chosen)
    fit = values[:, chosen] @ np.linalg.lstsq(values[:, chosen], y)[0]
    assert left == pytest.approx(y - fit, abs=1e-5)


def test_batches_of_different_spread_become_the_strata():
    rng, batch = np.random.default_rng(0), np.arange(90) % 3
    basis = np.linalg.qr(unit(np.eye(3)[batch][:, :2]))[0]
    strata = make_strata((rng.normal(size=90) * 3.0**batch)[:, None], basis, 87, None)
    assert len(set(zip(strata, batch, strict=True))) == strata.max() + 1 == 3


def test_a_cluster_holds_only_columns_that_are_all_near_copies():
    walk = np.random.default_rng(0).normal(size=(400, 40)).cumsum(axis=1)[:, 10:]
    curves = Curves.of((unit(own[:, None]), np.ones(1, bool)) for own in walk.T)
    likeness, squares = find_likeness(curves, SILENT), np.corrcoef(walk.T) ** 2
    assert len(likeness.clusters) > 2
    assert all(squares[np.ix_(own, own)].min() >= 0.8 for own in likeness.clusters)
    assert (likeness.neighbours[:, 0] == (squares - np.eye(30)).argmax(axis=1)).all()


def signal_free(kind, rng, n=120, width=500):
    X, y = pd.DataFrame(rng.normal(size=(n, width))), rng.normal(size=n)
    groups, z = np.repeat(np.arange(12), [1, 1, 2, 2, 3, 3, 8, 12, 16, 20, 24, 28]), rng.random(n)
    if kind == "long tails":
        return np.exp(3 * X), np.exp(3 * y)
    if kind == "sparse columns and a rare class":
        return X > 1.9, y > np.sort(y)[-5]
    if kind == "gaps":
        return X.mask(rng.random(X.shape) < rng.uniform(0, 0.9, width)), y
    if kind == "uneven groups":
        return X, y, groups
    if kind == "subjects with trends of their own":
        time = np.arange(n) - np.searchsorted(groups, groups)
        slopes = rng.normal(size=(12, width + 1))[groups] * time[:, None]
        return X + slopes[:, 1:], y + slopes[:, 0], groups
    if kind == "sparse columns and a rare class in groups":
        return X > 1.5, y > 1.5, np.arange(n) // 6
    if kind == "a bent confounder":
        return X.add(3 * np.sin(6 * z), axis=0).assign(z=z), y + 3 * np.sin(6 * z), None, "z"
    if kind == "a confounder that jumps":
        return X.add(4 * (z > 0.55), axis=0).assign(z=z), y + 4 * (z > 0.55), None, "z"
    if kind == "two confounders and classes":
        z, w = rng.normal(size=(2, n))
        return (
            np.exp(X.add(2 * (z + w), axis=0)).assign(z=z, w=w),
            y + 2 * (z + w) > 2,
            None,
            ["z", "w"],
        )
    assert kind == "a confounder of spread"
    return X.mul(np.exp(4 * z), axis=0).assign(z=z), y * np.exp(4 * z), None, "z"


@pytest.mark.parametrize(
    "kind",
    [
        "long tails",
        "sparse columns and a rare class",
        "gaps",
        "uneven groups",
        "subjects with trends of their own",
        "sparse columns and a rare class in groups",
        "a bent confounder",
        "a confounder that jumps",
        "two confounders and classes",
        "a confounder of spread",
    ],
)
def test_small_p_values_are_no_commoner_than_they_say(kind):
    p_values = associated(*signal_free(kind, np.random.default_rng(0)))
    for level in (0.05, 0.01, 0.0001):
        assert (p_values <= level).sum() <= stats.binom.isf(0.002, len(p_values), level)
    assert (p_values <= 0.2).mean() > 0.02


def test_small_groups_wild_means_do_not_pass_for_a_link():
    groups, rng = np.repeat(np.arange(8), [1, 1, 2, 3, 20, 30, 40, 53]), np.random.default_rng(0)
    X = rng.normal(size=(150, 100))
    p_values = np.array([associated(X, rng.normal(size=150), groups) for _ in range(15)])
    assert 0.02 < (p_values <= 0.05).mean() < 0.06


def test_repeating_a_subjects_row_adds_no_evidence():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 5))
    y, copies = X[:, 0] + rng.normal(size=30), np.arange(30).repeat(7)
    assert associated(X[copies], y[copies], copies) == pytest.approx(associated(X, y), rel=0.01)


def test_p_values_ignore_the_units_of_columns_and_target():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 4))
    y = X[:, 0] + rng.normal(size=80)
    assert associated(np.exp(5 * X), y**3 - 7) == pytest.approx(associated(X, y))
