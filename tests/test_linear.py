import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import Lasso, MultiTaskLasso, Ridge

from anidash.core.linear import Design, effective_parameters, linear_ani, ridge, smoother_parameters


def draw(n, m, outputs, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, m)) + 0.7 * rng.standard_normal((n, 1)) + 3
    y = X[:, :3] @ rng.standard_normal((3, outputs)) + rng.standard_normal((n, outputs))
    return X, y, rng.uniform(0.2, 2, n)


@pytest.mark.parametrize("shape", [(60, 8), (20, 50)])
def test_linear_noise_injection_is_ridge(shape):
    X, y, weights = draw(*shape, 2)
    ours = ridge(Design.of(X, y, weights), 0.3)
    theirs = Ridge(alpha=0.3 * weights.sum()).fit(X, y, sample_weight=weights)
    assert_allclose(ours.weights.T, theirs.coef_, atol=1e-10)
    assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-9)


@pytest.mark.parametrize("shape", [(60, 8), (20, 50)])
@pytest.mark.parametrize(("outputs", "solver"), [(1, Lasso), (3, MultiTaskLasso)])
@pytest.mark.parametrize("noise_variance", [0.2, 5])
def test_linear_ani_is_the_lasso(shape, outputs, solver, noise_variance):
    X, y, _ = draw(*shape, outputs)
    ours = linear_ani(Design.of(X, y), noise_variance)
    sizes = np.linalg.norm(ours.weights, axis=1)
    alpha = noise_variance * sizes.sum() / shape[1]
    theirs = solver(alpha=alpha, tol=1e-14, max_iter=10**6).fit(X, y)
    coefficients = np.atleast_2d(theirs.coef_).T
    assert ours.converged and ours.alpha == pytest.approx(alpha)
    assert_allclose(ours.weights, coefficients, atol=1e-7)
    assert_allclose(ours.intercept, theirs.intercept_, atol=1e-6)
    assert list(ours.relevance == 0) == list(~coefficients.any(axis=1))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from([0.01, 0.3, 30]), st.integers(1, 3))
def test_tied_gains_meet_the_constraint_and_the_group_lasso_conditions(seed, noise, outputs):
    X, y, weights = draw(40, 9, outputs, seed)
    source = np.array([0, 0, 0, 2, 3, 3, 5, 6, 6])
    fit = linear_ani(Design.of(X, y, weights, source), noise)
    pull = X.T @ ((y - fit.predict(X)) * weights[:, None]) / weights.sum()
    assert np.mean(fit.relevance**2) == pytest.approx(1)
    for block in source == np.unique(source)[:, None]:
        if size := np.linalg.norm(fit.weights[block]):
            assert_allclose(pull[block], fit.alpha * fit.weights[block] / size, atol=1e-5)
        else:
            assert np.linalg.norm(pull[block]) <= fit.alpha * (1 + 1e-6)


def test_a_constant_target_uses_no_input():
    fit = linear_ani(Design.of(draw(20, 4, 1)[0], np.zeros((20, 1))), 1)
    assert fit.converged and not fit.weights.any() and not fit.relevance.any()


def test_effective_parameters_are_the_trace_of_the_hat_matrix():
    X, y, _ = draw(30, 4, 1)
    relevance, x = np.array([1.5, 0.2, 1, 0.7]), X - X.mean(axis=0)
    hat = x @ np.linalg.solve(x.T @ x + 30 * np.diag(0.5 / relevance**2), x.T)
    assert effective_parameters(Design.of(X, y), 0.5, relevance) == pytest.approx(np.trace(hat))


def test_the_smoother_counts_the_clusters_that_its_noise_can_tell_apart():
    X = np.array([[0, 0], [0, 50], [50, 0], [50, 50.0]])
    assert smoother_parameters(X, 1, np.array([1, 1])) == pytest.approx(4)
    assert smoother_parameters(X, 1, np.array([1, 0])) == pytest.approx(2)
    assert smoother_parameters(X, 2500, np.array([1, 0])) == pytest.approx(2 / (1 + np.exp(-0.5)))
