"""The pure parts of a selection, against answers worked out by hand or by other libraries."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.optimize import minimize
from sklearn.linear_model import Ridge

import anidash as ad
from anidash.learners import linear
from anidash.learners.stacking import best_weights
from anidash.parallel.progress import Reporter
from anidash.selection import choose
from anidash.selection.eliminate import less_overlap, sizes_from
from anidash.selection.tolerances import crossing
from anidash.validation import association

ROWS = 400
EVEN = np.full(ROWS, 1 / ROWS)
seeded = settings(max_examples=40, derandomize=True, deadline=None)


def table(means, noise, seed=0):
    """Losses with exactly these means, whose paired differences have about this standard error."""
    luck = np.random.default_rng(seed).standard_normal((len(means), ROWS))
    luck -= luck.mean(axis=1, keepdims=True)
    return np.array(means, float)[:, None] + luck * noise * np.sqrt(ROWS / 2)


def chosen(means, noise, margin=1):
    return choose.choose_size(np.arange(1, len(means) + 1), table(means, noise), EVEN, margin)


@pytest.mark.parametrize(
    ("means", "margin", "size"),
    [
        ([90, 10, 10, 10, 10, 10], 1, 2),
        ([90, 40, 12, 10.5, 10, 10, 10], 1, 4),
        ([90, 40, 12, 10.5, 10, 10, 10], 3, 3),
        ([90, 40, 12, 10.5, 10, 10, 10], 0.1, 5),
        ([50, 40, 30, 20], 1, 4),
        ([20, 10, 11, 12, 13, 14], 1, 2),
        ([7], 1, 1),
    ],
)
def test_without_noise_the_smallest_set_within_the_margin_wins(means, margin, size):
    assert chosen(means, 0, margin) == size


def test_where_the_rows_cannot_tell_sets_apart_more_is_kept():
    flat = [90, *[10] * 19]
    assert chosen(flat, 0.05) == 2
    assert chosen(flat, 3) >= 5


def test_one_lucky_small_set_does_not_win():
    assert chosen([30, 10, 16, 14, 12, 10, 10, 10, 10, 10], 0) == 6


def test_a_set_is_averaged_with_those_up_to_half_as_large_again():
    sizes, losses = np.array([1, 2, 10, 15, 20]), np.array([9.0, 5, 1, 3, 8])
    assert choose.smoothed(sizes, losses) == pytest.approx([7, 5, 2, 5.5, 8])


def test_a_hair_more_loss_cannot_double_the_answer():
    sizes = [chosen([90, *[10 + step] * 9, *[10] * 20], 0.5) for step in np.linspace(0, 2, 41)]
    assert sizes == sorted(sizes) and sizes[0] <= 4 and sizes[-1] >= 8
    assert np.diff(sizes).max() == 1


@seeded
@given(st.integers(0, 10**6), st.floats(0.01, 5), st.floats(1e-6, 1e6))
def test_the_choice_ignores_units_and_the_order_of_rows_and_falls_with_the_margin(
    seed, noise, unit
):
    rng = np.random.default_rng(seed)
    sizes = np.sort(rng.choice(np.arange(1, 60), 12, replace=False))
    losses, shares = table(10 + 40 / sizes, noise, seed), rng.dirichlet(np.full(ROWS, 5))
    size, order = choose.choose_size(sizes, losses, shares, 1), rng.permutation(ROWS)
    assert sizes[0] <= size <= sizes[-1]
    assert choose.choose_size(sizes, unit * losses[:, order], shares[order], unit) == size
    # What every set gets wrong alike is no evidence either way.
    assert choose.choose_size(sizes, losses + rng.exponential(100, ROWS), shares, 1) == size
    assert choose.choose_size(sizes, losses, shares, 3) <= size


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
    assert choose.margin_for(best, 100, max_loss) == pytest.approx(margin)


def test_non_inferiority_is_a_paired_one_sided_test():
    smaller, larger = table([10.8, 10], 0.5)
    rise = choose.Rise.of(smaller, larger, EVEN)
    interval = stats.ttest_rel(smaller, larger, alternative="less").confidence_interval(0.9)
    assert rise.bound(stats.t.isf(0.1, ROWS - 1)) == pytest.approx(interval.high)
    assert not rise.non_inferior(1) and rise.non_inferior(1.3) and rise.non_inferior(1, errors=0)


def test_the_standard_error_is_scipys_and_survives_huge_values():
    values = np.random.default_rng(0).exponential(size=ROWS)
    assert choose.standard_error(1e200 * values, EVEN) == pytest.approx(1e200 * stats.sem(values))


def test_the_best_of_equal_sets_is_known_to_be_flattered():
    found, true = [], []
    for seed in range(60):
        losses = np.random.default_rng(seed).normal(10, 20, (30, ROWS))
        found.append(choose.winners_curse(losses, EVEN))
        true.append(10 / (losses @ EVEN).min())
    assert np.mean(found) == pytest.approx(np.mean(true), rel=0.05)
    assert choose.winners_curse(table([10, 20, 30], 0.1), EVEN) == pytest.approx(1)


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
    monkeypatch.setattr(linear, "PENALTIES", np.array([0.3]))
    rng = np.random.default_rng(0)
    X, y, share = (
        rng.standard_normal(shape),
        rng.standard_normal((shape[0], 2)),
        rng.dirichlet(np.full(shape[0], 9)),
    )
    root = np.sqrt(share)[:, None]
    weights, left_out = linear.ridge((X - share @ X) * root, (y - share @ y) * root, share)
    assert weights == pytest.approx(Ridge(0.3).fit(X, y, share).coef_.T)
    without = Ridge(0.3).fit(X[1:], y[1:], share[1:]).predict(X[:1])[0]
    assert left_out[0] / root[0] + share @ y == pytest.approx(without)


def test_forward_gains_are_the_variance_explained_and_a_copy_gains_nothing():
    X = np.linalg.qr(np.random.default_rng(0).standard_normal((100, 3)))[0]
    gains = linear.forward_gains(X[:, [0, 1, 0, 2]], X @ [[3], [2], [0]], np.arange(4))
    assert gains == pytest.approx([9, 4, 0, 0], abs=1e-3)


def test_forward_selection_stops_after_sixty_and_orders_the_rest_as_they_stand():
    X = np.linalg.qr(np.random.default_rng(0).standard_normal((400, 71)))[0]
    gains = linear.forward_gains(
        X[:, [*range(71), 70]], X @ np.arange(171, 100, -1)[:, None], np.arange(72)
    )
    assert gains[70] == pytest.approx(gains[71]) and gains[71] > 0


def test_the_weaker_of_two_copies_goes_before_a_lesser_column():
    overlap = np.array([[1, 1, 0], [1, 1, 0], [0, 0, 1.0]])
    assert np.argsort(-less_overlap(np.array([[1.2, 1.1, 0.01]]), overlap)[0]).tolist() == [
        0,
        2,
        1,
    ]


def test_the_elimination_ends_at_the_forced_columns():
    assert sizes_from(240, 3) == [240, 120, 60, 45, 33, 24, 18, 13, 9, 6, 5, 4, 3]


@pytest.mark.parametrize("power", [1, 2])
@pytest.mark.parametrize("edge", [0.002, 0.4, 9])
def test_the_tolerance_search_finds_where_the_harm_reaches_its_limit(power, edge):
    found = crossing(lambda size: ((size / edge) ** power, True), 0.3, 3)
    assert found == pytest.approx(edge if edge < 3 else np.nan, rel=0.2, nan_ok=True)


def test_links_hold_their_level_and_see_a_bend():
    rng = np.random.default_rng(0)
    inputs = rng.standard_normal((300, 2000))
    bases = association.bases(inputs, np.arange(2000))
    p_values = np.exp(
        -bases.links(inputs[:, :1] ** 2 + rng.standard_normal((300, 1)), np.arange(300) < 200)
    )
    assert p_values[0] < 1e-8
    assert 0.02 < (p_values[1:] < 0.05).mean() < 0.06


def test_shares_are_squared_rank_correlations_in_any_order():
    rng = np.random.default_rng(0)
    inputs = rng.standard_normal((5000, 3)) @ rng.standard_normal((3, 3))
    bases, order = association.bases(inputs, np.arange(3)), np.array([2, 0])
    expected = stats.spearmanr(inputs).statistic[np.ix_(order, [1, 2])] ** 2
    assert bases.shares(order, np.array([1, 2])) == pytest.approx(expected, abs=0.01)


def test_relating_many_columns_can_be_stopped_midway():
    inputs = np.random.default_rng(0).standard_normal((20, 400))
    with pytest.raises(ad.Cancelled):
        association.bases(inputs, np.arange(400), Reporter(lambda update: update.fraction > 0.5))
