"""The ordinary networks, and the derivatives that GVS, OCD and Priddy take of them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression, Ridge

from anidash.core.basis import BasisNetwork
from anidash.core.boundary import bisect, class_means, cross, nearest_rows, surface
from anidash.core.network import Architecture
from anidash.core.ordinary import Committee, Perceptron, Rows, predict, train
from anidash.errors import InputError
from anidash.methods.ocd import gauss_newton

KINDS = ["linear", "mlp", "deep", "rbf", "wavelet"]


def make(kind, classes, n=12):
    rng = np.random.default_rng(0)
    targets = np.eye(3)[rng.integers(3, size=n)] if classes else rng.standard_normal((n, 3))
    rows = Rows(rng.standard_normal((n, 4)), targets, rng.uniform(0.5, 2, n), np.arange(n))
    if kind in ("rbf", "wavelet"):
        network = BasisNetwork.random(kind, 5, rows, classes, rng)
    else:
        hidden = {"linear": (), "mlp": (5,), "deep": (5, 3)}[kind]
        network = Perceptron.random(Architecture(4, hidden, 3, kind == "deep", classes), rng)
    return network.with_parameters(rng.normal(0, 0.7, network.parameters.shape)), rows


def slopes(function, at, step=1e-6):
    return np.array([function(at + h) - function(at - h) for h in step * np.eye(at.shape[-1])]) / (
        2 * step
    )


@pytest.mark.parametrize("classes", [True, False])
@pytest.mark.parametrize("kind", KINDS)
def test_gradients_match_finite_differences(kind, classes):
    network, rows = make(kind, classes)
    by_weight = slopes(
        lambda p: network.with_parameters(p).loss_gradient(rows)[0], network.parameters
    )
    assert_allclose(network.loss_gradient(rows)[1], by_weight, atol=1e-6)
    for model in (network, Committee((network, make("mlp", classes)[0]))):
        by_input = slopes(lambda x, m=model: (m.outputs(x) * rows.targets).sum(axis=1), rows.inputs)
        assert_allclose(model.input_gradient(rows.inputs, rows.targets), by_input.T, atol=1e-7)


def test_a_wavelet_unit_is_the_product_of_its_wavelets_and_has_a_slope_at_their_zero():
    rows = Rows.plain(np.array([[0.0, 0.4], [0.3, -2]]), np.ones((2, 1)))
    network = BasisNetwork.random("wavelet", 1, rows, False, np.random.default_rng(0))
    network = network.with_parameters(np.array([1.0, 1, 0, 0, 1, 0]))
    psi = -rows.inputs * np.exp(-(rows.inputs**2) / 2)
    assert_allclose(network.outputs(rows.inputs)[:, 0], np.e * psi.prod(axis=1), atol=1e-10)
    assert network.input_gradient(rows.inputs, np.ones(1))[0, 0] == pytest.approx(-np.e * psi[0, 1])


@pytest.mark.parametrize("classes", [True, False])
@pytest.mark.parametrize("kind", ["linear", "mlp", "deep"])
def test_ocd_diagonal_is_the_hessians_where_the_residuals_vanish(kind, classes):
    network, rows = make(kind, classes)
    # Against its own predictions, a network's Hessian is exactly the Gauss–Newton matrix.
    own = Rows(rows.inputs, predict(network, rows.inputs), rows.weights, rows.groups)
    hessian = slopes(lambda p: network.with_parameters(p).loss_gradient(own)[1], network.parameters)
    numerical = network.with_parameters(np.diag(hessian) / rows.weights.sum()).input_weights
    assert_allclose(gauss_newton(network, rows), numerical, atol=1e-7)


def test_training_reaches_the_penalised_optimum():
    network, rows = make("linear", False, 50)
    found = train(network, rows, weight_decay=4)
    weights = rows.weights / rows.weights.mean()
    theirs = Ridge(alpha=4).fit(rows.inputs, rows.targets, sample_weight=weights)
    assert found.at_minimum and not train(*make("mlp", False, 50), iterations=2).at_minimum
    assert_allclose(found.network.input_weights, theirs.coef_, atol=1e-5)

    network, rows = make("linear", True, 50)
    theirs = LogisticRegression(C=0.25, tol=1e-10)
    theirs.fit(rows.inputs, rows.targets.argmax(axis=1), rows.weights / rows.weights.mean())
    ours = predict(train(network, rows, weight_decay=4).network, rows.inputs)
    assert_allclose(ours, theirs.predict_proba(rows.inputs), atol=1e-5)


@pytest.mark.parametrize("kind", ["mlp", "rbf"])
@pytest.mark.parametrize("depth", [0, 1])
def test_each_layer_has_its_own_decay(kind, depth):
    network, rows = make(kind, False, 40)
    found = train(network, rows, weight_decay=1e4 * np.eye(2)[depth], iterations=60).network
    assert np.abs(found.parameters[found.depths == depth]).max() < 0.05
    assert np.abs(found.parameters[found.depths == 1 - depth]).max() > 0.5
    with pytest.raises(InputError, match="2 numbers"):
        train(network, rows, weight_decay=(1, 2, 3))


def test_stopping_keeps_the_best_iterate_and_scores_each_half_at_the_others():
    network, rows = make("mlp", False, 60)
    learn, check = rows.take(slice(30)), rows.take(slice(30, None))
    iterates = [network, *(train(network, learn, iterations=i).network for i in range(1, 16))]
    guesses = np.array([predict(iterate, check.inputs) for iterate in iterates])
    losses = np.square(guesses - check.targets).sum(axis=2) * check.weights
    found = train(network, learn, check, iterations=15)
    assert 0 < found.iteration == losses.sum(axis=1).argmin() < 15
    assert_allclose(found.network.parameters, iterates[found.iteration].parameters)
    for half in (0, 1):
        best = losses[:, 1 - half :: 2].sum(axis=1).argmin()
        assert_allclose(found.held_out[half::2], guesses[best, half::2])


def test_pruning_fixes_the_other_inputs_at_their_means():
    network, rows = make("deep", True)
    means, fixed = rows.inputs.mean(axis=0), rows.inputs.copy()
    fixed[:, [0, 2]] = means[[0, 2]]
    pruned = network.pruned(np.array([1, 3]), means)
    assert_allclose(pruned.outputs(rows.inputs[:, [1, 3]]), network.outputs(fixed))


def test_boundary_points_tie_the_two_classes_on_top_and_normals_point_into_the_first():
    network, rows = make("mlp", True, 300)
    predicted = network.outputs(rows.inputs).argmax(axis=1)
    rng = np.random.default_rng(0)
    found = surface(
        network, *cross(network.outputs, rows.inputs, predicted, rows.weights, 200, rng), 3
    )
    chances = softmax(network.outputs(found.points), axis=1)
    assert len(chances) == 200
    assert_allclose(np.take_along_axis(chances, found.pairs, 1).T, [chances.max(axis=1)] * 2, 1e-5)
    assert_allclose(np.linalg.norm(found.normals, axis=1), 1)
    inside = network.outputs(found.points + 1e-4 * found.normals).argmax(axis=1)
    assert list(inside) == list(found.pairs[:, 0])


def test_a_point_under_a_third_class_is_rejected():
    def stripes(x):
        return np.column_stack([-x[:, 0], np.ones(len(x)), x[:, 0]])

    starts, steps = np.array([[-3.0], [-3.0]]), np.array([[6.0], [3.5]])
    points, valid = bisect(stripes, starts, steps, np.array([[0, 2], [0, 1]]))
    assert_allclose(points[:, 0], [0, -1], atol=1e-6)
    assert list(valid) == [False, True]


def test_class_means_and_nearest_rows():
    means = class_means(np.array([[1.0], [3], [8]]), np.array([[0, 1], [1, 0], [1, 2]]), 4)
    assert_allclose(means[:, 0], [2, 4, 8, np.nan])
    rows, pairs = nearest_rows(np.array([[5, 0, 0], [0, 2, 2.1], [1, 0, 0.5]]), 2)
    assert (rows.tolist(), pairs.tolist()) == ([1, 2], [[2, 1], [0, 2]])
