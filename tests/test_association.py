"""The test of marginal association, under groups and with gaps."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from anidash.stats.basis import rank_curves
from anidash.stats.score_test import ScoreTest, marginal_neg_log_p
from anidash.targets.problem import prepare


def curves_of(X, y):
    problem = prepare(X, y)
    return rank_curves(problem.inputs, problem.encoder.source, gaps=problem.gaps())


def test_under_groups_a_copy_of_the_target_is_plain_and_noise_is_not():
    rng, who = np.random.default_rng(0), np.arange(8000) % 30
    y = rng.normal(size=(30, 1))[who] + 0.3 * rng.normal(size=(8000, 1))
    X = np.hstack([y, rng.normal(size=(30, 200))[who]])
    curves, rows = rank_curves(X, np.arange(201)), np.ones(8000, bool)
    p_values = np.exp(-marginal_neg_log_p(curves, stats.rankdata(y, axis=0), rows, who))
    assert p_values[0] < 1e-4
    assert np.mean(p_values[1:] < 0.05) <= 0.07


@pytest.mark.parametrize("shared", [True, False])
def test_shares_are_of_the_measured_values(shared):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(2000, 2)), columns=["a", "unrelated"])
    X["related"] = X.a + 0.5 * rng.normal(size=2000)
    X = X.mask(np.broadcast_to(rng.random((2000, 1 if shared else 3)) < 0.3, X.shape))
    found = curves_of(X, rng.random(2000))
    expected = stats.spearmanr(X[["a", "related"]].dropna()).statistic ** 2
    assert found.overlap(np.array([0]), np.array([1, 2]))[0] == pytest.approx(
        [0, expected], abs=0.05
    )


@pytest.mark.parametrize("levels", [(1.0, 2.0), ("drug", "placebo")])
def test_gaps_that_go_with_the_target_are_told_from_values(levels):
    rng = np.random.default_rng(0)
    y = rng.normal(size=(400, 1))
    X = pd.DataFrame({"arm": rng.choice(levels, 400), "cause": y[:, 0] + rng.normal(size=400)})
    X["arm"] = X.arm.mask(y[:, 0] > 0.7)
    curves = curves_of(X, y[:, 0])
    test, gaps = ScoreTest.of(curves, y - y.mean()), curves.marks_gaps
    for used, expected in (~gaps, [False, True]), (gaps, [True, False]), (True, [True, True]):
        assert (test.trend_or_shape(used) < 0.001).tolist() == expected


def test_the_score_test_of_a_trend_is_spearmans():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(500, 1))
    y = 0.1 * x + rng.normal(size=(500, 1))
    curves, ranks = rank_curves(x, np.zeros(1, int)), stats.rankdata(y, axis=0)
    found = ScoreTest.of(curves, ranks - ranks.mean()).p_values(curves.straight)
    assert found[0] == pytest.approx(stats.spearmanr(x, y).pvalue, rel=0.05)
