"""The pure parts of a selection, against answers worked out by hand or by other libraries."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.optimize import minimize
from sklearn.linear_model import Ridge

import anidash as ad
from anidash.learners.stacking import best_weights
from anidash.parallel.progress import Reporter
from anidash.selection import margins
from anidash.selection.choose import first_passing
from anidash.selection.eliminate import sizes_from
from anidash.selection.tolerances import crossing
from anidash.stats import ridge
from anidash.stats.basis import rank_curves
from anidash.stats.ridge import leave_one_out
from anidash.stats.score_test import marginal_neg_log_p

ROWS = 400
EVEN = np.full(ROWS, 1 / ROWS)
seeded = settings(max_examples=40, derandomize=True, deadline=None)


def table(means, noise, seed=0):
    """Losses with exactly these means, whose paired differences have about this standard error."""
    luck = np.random.default_rng(seed).standard_normal((len(means), ROWS))
    luck -= luck.mean(axis=1, keepdims=True)
    return np.array(means, float)[:, None] + luck * noise * np.sqrt(ROWS / 2)


@pytest.mark.parametrize(
    ("best", "max_loss", "margin"),
    [
        (1, "auto", 0.05),
        (50, "auto", 1),
        (96, "auto", 0.2),
        (0, "auto", 1e-4),
        (120, "auto", 1e-4),
        (50, 0.1, 5),
    ],
)
def test_the_margin_is_strict_on_clean_and_on_noisy_tables(best, max_loss, margin):
    assert margins.margin_for(best, 100, max_loss) == pytest.approx(margin)


def test_non_inferiority_is_a_paired_one_sided_test():
    smaller, larger = table([10.8, 10], 0.5)
    rise = margins.Rise.of(smaller, larger, EVEN)
    interval = stats.ttest_rel(smaller, larger, alternative="less").confidence_interval(0.9)
    assert rise.mean + stats.t.isf(0.1, ROWS - 1) * rise.standard_error == pytest.approx(
        interval.high
    )
    assert not rise.within(1) and rise.within(2)
    assert rise.clearly_over(0.1, 1) and not rise.clearly_over(0.5, 1)


def test_the_standard_error_is_scipys_and_survives_huge_values():
    values = np.random.default_rng(0).exponential(size=ROWS)
    assert margins.standard_error(1e200 * values, EVEN) == pytest.approx(1e200 * stats.sem(values))


@seeded
@given(st.integers(1, 60), st.integers(-5, 70))
def test_the_search_for_a_size_finds_the_smallest_that_passes_from_any_guess(edge, guess):
    assert first_passing(1, 50, guess, lambda size: size >= edge) == (edge if edge <= 50 else None)


@seeded
@given(st.integers(0, 10**6))
def test_a_blends_weights_are_the_constrained_optimum(seed):
    rng = np.random.default_rng(seed)
    misses = rng.standard_normal((50, 1)) + rng.standard_normal((50, 3)) * rng.uniform(0.2, 2, 3)
    products = misses.T @ misses / 50
    whole = {"type": "eq", "fun": lambda w: w.sum() - 1}
    best = minimize(
        lambda w: w @ products @ w,
        np.ones(3) / 3,
        bounds=[(0, 1)] * 3,
        constraints=whole,
        tol=1e-12,
    ).x
    best *= best >= 0.1
    assert best_weights(products, 0) == pytest.approx(best / best.sum(), abs=1e-3)


@pytest.mark.parametrize("shape", [(30, 8), (12, 20)])
def test_the_ridge_and_its_left_out_predictions_are_scikit_learns(shape, monkeypatch):
    monkeypatch.setattr(ridge, "PENALTIES", np.array([0.3]))
    rng = np.random.default_rng(0)
    X, y, share = (
        rng.standard_normal(shape),
        rng.standard_normal((shape[0], 2)),
        rng.dirichlet(np.full(shape[0], 9)),
    )
    root = np.sqrt(share)[:, None]
    weights, left_out = leave_one_out((X - share @ X) * root, (y - share @ y) * root, share)
    assert weights == pytest.approx(Ridge(0.3).fit(X, y, share).coef_.T)
    without = Ridge(0.3).fit(X[1:], y[1:], share[1:]).predict(X[:1])[0]
    assert left_out[0] / root[0] + share @ y == pytest.approx(without)


def test_the_elimination_ends_at_the_forced_columns():
    assert sizes_from(240, 3) == [240, 120, 60, 30, 15, 8, 4, 3]


@pytest.mark.parametrize("power", [1, 2])
@pytest.mark.parametrize("edge", [0.002, 0.4, 9])
def test_the_tolerance_search_finds_where_the_harm_reaches_its_limit(power, edge):
    found = crossing(lambda size: ((size / edge) ** power, True), 0.3, 3)
    assert found == pytest.approx(edge if edge < 3 else np.nan, rel=0.2, nan_ok=True)


def test_links_hold_their_level_and_see_a_bend():
    rng = np.random.default_rng(0)
    inputs = rng.standard_normal((300, 2000))
    bases = rank_curves(inputs, np.arange(2000))
    target = stats.rankdata(inputs[:200, :1] ** 2 + rng.standard_normal((200, 1)), axis=0)
    p_values = np.exp(-marginal_neg_log_p(bases, target, np.arange(300) < 200, np.arange(300)))
    assert p_values[0] < 1e-8
    assert 0.02 < (p_values[1:] < 0.05).mean() < 0.06


def test_shares_are_squared_rank_correlations_in_any_order():
    rng = np.random.default_rng(0)
    inputs = rng.standard_normal((5000, 3)) @ rng.standard_normal((3, 3))
    bases, order = rank_curves(inputs, np.arange(3)), np.array([2, 0])
    expected = stats.spearmanr(inputs).statistic[np.ix_(order, [1, 2])] ** 2
    assert bases.overlap(order, np.array([1, 2])) == pytest.approx(expected, abs=0.01)


def test_relating_many_columns_can_be_stopped_midway():
    inputs = np.random.default_rng(0).standard_normal((20, 400))
    with pytest.raises(ad.Cancelled):
        rank_curves(inputs, np.arange(400), Reporter(lambda update: update.fraction > 0.5))
