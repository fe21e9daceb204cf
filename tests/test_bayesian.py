import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from anidash.core import bayesian
from anidash.core.hmc import Chains, r_hat
from anidash.core.network import Architecture, Networks


@pytest.mark.parametrize("persistence", [0, 0.9])
def test_hmc_recovers_the_gaussian_posterior_of_a_linear_model(persistence):
    rng, n_chains = np.random.default_rng(0), 200
    x = rng.standard_normal((12, 2)) + rng.standard_normal((12, 1))
    y, design = x[:, :1] + rng.standard_normal((12, 1)), np.column_stack([x, np.ones(12)])
    prior, noise = np.array([1.0, 9, 0.5]), 2.0
    covariance = np.linalg.inv(noise * design.T @ design + np.diag(prior))
    mean = noise * covariance @ design.T @ y[:, 0]

    networks = Networks(Architecture(2, (), 1), np.zeros((n_chains, 3), np.float32))
    energy = bayesian.Energy(networks, x, y, np.ones((n_chains, 12)))
    energy.set(np.tile(prior, (n_chains, 1)), np.full((n_chains, 1), noise))
    # Steps this long are often rejected, so a fault in the correction would show.
    chains, draws, chances = Chains.at(networks.parameters, 0.18, rng), [], []
    for _ in range(400):
        chances.append(chains.move(energy, np.ones(3), 3, persistence, rng))
        draws.append(chains.position.copy())
    white = (np.vstack(draws[100:]) - mean) @ np.linalg.cholesky(np.linalg.inv(covariance))
    assert 0.3 < np.mean(chances) < 0.9
    assert_allclose(white.mean(axis=0), 0, atol=0.03)
    assert_allclose(np.cov(white.T), np.eye(3), atol=0.05)


def test_the_whole_sampler_matches_a_posterior_found_by_quadrature():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((10, 1))
    y = 0.3 * x + 0.5 * rng.standard_normal((10, 1))
    # With their precisions integrated out, the weight, the bias and the noise are Student's t.
    weight, bias = np.meshgrid(np.linspace(-3, 3, 1201), np.linspace(-3, 3, 301))
    squares = np.square(y[:, :, None] - x[:, :, None] * weight - bias).sum(axis=0)
    shape = bayesian.VAGUE_SHAPE
    density = (shape * bayesian.NOISE_WIDTH**2 + squares) ** (-(shape + 10) / 2)
    density *= stats.t.pdf(weight, shape, scale=bayesian.INPUT_WIDTH) * stats.t.pdf(bias, shape)
    mean = np.average(weight, weights=density)
    deviation = np.sqrt(np.average((weight - mean) ** 2, weights=density))

    settings = {"source": np.zeros(1, int), "levels": 1, "n_updates": 300, "rng": rng}
    posterior = bayesian.sample(Architecture(1, (), 1), x, y, np.ones((64, 10)), **settings)
    draws = posterior.parameters[:, :, 0]
    assert draws.mean() == pytest.approx(mean, abs=0.08 * deviation)
    assert draws.std() == pytest.approx(deviation, rel=0.06)


@pytest.mark.parametrize("classes", [True, False])
def test_the_energys_gradient_matches_finite_differences(classes):
    rng, shape = np.random.default_rng(0), Architecture(3, (4, 2), 2, True, classes)
    networks = Networks(shape, rng.standard_normal((2, shape.n_parameters)))
    targets, position = np.eye(2)[rng.integers(2, size=9)], networks.parameters
    energy = bayesian.Energy(networks, rng.standard_normal((9, 3)), targets, rng.random((2, 9)))
    energy.set(rng.random(position.shape), np.ones((2, 2)) if classes else rng.random((2, 2)))
    level, gradient = energy(position, True)
    for i in range(shape.n_parameters):
        position[:, i] += 1e-7
        assert_allclose((energy(position, True)[0] - level) / 1e-7, gradient[:, i], atol=1e-4)
        position[:, i] -= 1e-7


def test_the_two_level_gibbs_update_leaves_the_prior_as_it_is():
    rng, shape = np.random.default_rng(0), Architecture(3, (2,), 1)
    prior = bayesian.Prior(shape, np.arange(3), 2, 3000)
    half, less = bayesian.VAGUE_SHAPE / 2, bayesian.LESS_VAGUE_SHAPE / 2
    shared = stats.gamma(half, scale=bayesian.INPUT_WIDTH**2 / half)
    prior.variances[:, :3] = shared.rvs((3000, 1), rng)
    prior.precisions[:, :3] = rng.gamma(less, 1 / (less * prior.variances[:, :3]))
    for _ in range(15):
        widths = prior.precisions[:, prior.group] ** -0.5
        prior.update(widths * rng.standard_normal(widths.shape), rng)
    assert stats.kstest(prior.variances[:, 0], shared.cdf).pvalue > 0.01


@pytest.mark.parametrize(("levels", "groups"), [(0, [0, 0, 0]), (1, [0, 1, 1]), (2, [0, 1, 1])])
def test_the_inputs_of_one_column_share_a_precision(levels, groups):
    shape = Architecture(3, (2,), 1)
    prior = bayesian.Prior(shape, np.array([0, 4, 4]), levels, 1)
    assert Networks(shape, prior.group[None]).input_weights[0].tolist() == [groups] * 2


def test_r_hat_sees_chains_that_differ_or_drift():
    draws = np.random.default_rng(0).standard_normal((500, 4, 3))
    draws[:, 0, 1] += 3
    draws[:, :, 2] += np.linspace(0, 6, 500)[:, None]
    agreeing, apart, drifting = r_hat(draws)
    assert agreeing == pytest.approx(1, abs=0.01) and min(apart, drifting) > 1.4
