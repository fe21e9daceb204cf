"""The batched networks, their gains and their training, against independent answers."""

from dataclasses import replace

import numpy as np
import pytest

from anidash.core.gains import Gains, MatrixGains
from anidash.core.network import Architecture, Networks, Pass
from anidash.core.resampling import balanced_bootstrap, mean_where, standard_error
from anidash.core.training import Learners, NoisyLoss, Sample, Schedule, train

SOURCE = np.array([0, 1, 1, 2])
SHAPES = [
    Architecture(4, hidden, n_outputs, direct, softmax)
    for hidden in [(), (3,), (3, 2)]
    for direct in (False, True)
    for n_outputs, softmax in [(1, False), (2, False), (3, True)]
]


def learners(shape, rng, kind=Gains):
    networks = Networks(shape, rng.normal(0, 0.7, (2, shape.n_parameters)))
    gains = kind.even(2, SOURCE)
    return Learners(networks, replace(gains, values=rng.normal(1, 0.5, gains.values.shape)))


def rows(shape, rng, count=7):
    inputs = rng.standard_normal((count, shape.n_inputs))
    if shape.softmax:
        return inputs, np.eye(shape.n_outputs)[rng.integers(shape.n_outputs, size=count)]
    return inputs, rng.standard_normal((count, shape.n_outputs))


def by_hand(networks, index, inputs):
    """One network's outputs, a layer at a time."""
    shape, (first, *later) = networks.architecture, [layer[index] for layer in networks.layers]
    entry = inputs @ first[:, :-1].T + first[:, -1]
    if not shape.hidden:
        return entry
    values = entry[:, : shape.hidden[0]]
    for layer in later:
        values = np.tanh(values) @ layer[:, :-1].T + layer[:, -1]
    return values - later[-1][:, -1] + entry[:, shape.hidden[0] :] if shape.direct else values


def differences(function, values):
    result = np.zeros_like(values)
    for index in np.ndindex(values.shape):
        kept = values[index]
        values[index] = kept + 1e-6
        above = function()
        values[index] = kept - 1e-6
        result[index] = (above - function()) / 2e-6
        values[index] = kept
    return result


@pytest.mark.parametrize("kind", [Gains, MatrixGains])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_noisy_loss_and_its_gradients_by_weights_and_gains(shape, kind):
    rng = np.random.default_rng(0)
    start, (inputs, targets) = learners(shape, rng, kind), rows(shape, rng)
    noise, weights = rng.standard_normal(inputs.shape), rng.random((2, 7))

    def expected():
        total = 0
        for b, gain in enumerate(start.gains.values):
            gained = inputs * gain[SOURCE] if kind is Gains else inputs @ gain.reshape(4, 4).T
            out = by_hand(start.networks, b, gained + 0.5 * noise)
            entropy = np.log(np.exp(out).sum(axis=1)) - (out * targets).sum(axis=1)
            total += weights[b] @ (entropy if shape.softmax else ((out - targets) ** 2).sum(1) / 2)
        return total

    loss = NoisyLoss(start, 0.25, 7)
    loss.inputs[:], loss.noise[:] = inputs.T, noise.T
    assert loss.forward(targets.T, weights, measure=True).sum() == pytest.approx(expected())
    by_weights, by_gains = loss.backward()
    assert by_weights == pytest.approx(differences(expected, start.networks.parameters), abs=1e-6)
    assert by_gains == pytest.approx(differences(expected, start.gains.values), abs=1e-6)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_noise_free_gradients_by_weights_and_inputs(shape):
    rng = np.random.default_rng(1)
    networks, (inputs, targets) = learners(shape, rng).networks, rows(shape, rng)
    direction, weights = rng.standard_normal(targets.shape), rng.random((2, 7))
    expected = differences(lambda: (by_hand(networks, 1, inputs) * direction).sum(), inputs)
    assert networks.input_gradient(inputs, direction)[1] == pytest.approx(expected, abs=1e-6)

    def evaluate():
        return Pass(networks, 7).loss_gradient(inputs, targets.T, weights)

    expected = differences(lambda: evaluate()[0].sum(), networks.parameters)
    assert evaluate()[1] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_folding_keeps_the_function(shape):
    rng = np.random.default_rng(2)
    start, (inputs, _) = learners(shape, rng), rows(shape, rng, 1500)
    expected = by_hand(start.networks, 1, inputs * start.gains.values[1, SOURCE])
    assert np.allclose(start.folded().outputs(inputs)[1], expected)


def sample_of(inputs, targets, n_bootstrap):
    counts = balanced_bootstrap(np.arange(len(inputs)), n_bootstrap, np.random.default_rng(0))
    arrays = inputs.astype(np.float32), targets.astype(np.float32)
    return Sample(*arrays, np.ones(len(inputs)), counts, counts == 0)


@pytest.mark.parametrize("n_rows", [40, 600])
@pytest.mark.parametrize(("kind", "total"), [(Gains, 3), (MatrixGains, 4)])
def test_the_constraint_holds_after_every_update(kind, total, n_rows):
    rng, shape, seen = np.random.default_rng(3), Architecture(4, (3,), 1), []
    inputs = rng.standard_normal((n_rows, 4))
    start = Learners.random(shape, kind.even(4, SOURCE), rng)
    sample = sample_of(inputs, inputs[:, :1], 3)

    def watch(_, now):
        seen.append(np.square(now.gains.values).sum(axis=1))

    done = train(start, sample, 0.3, Schedule(), rng, watch)
    assert len(seen) == done.steps
    assert np.allclose(seen, total, rtol=1e-5)
    assert (done.gains.relevance.argmax(axis=1) == 0).all()
    assert (start.gains.relevance == 1).all()


@pytest.mark.parametrize("n_rows", [100, 1000])
def test_linear_noise_injection_reaches_ridge_on_each_replicate(n_rows):
    rng = np.random.default_rng(4)
    inputs = rng.standard_normal((n_rows, 3))
    targets = inputs @ [[1.0], [-0.5], [0.0]] + 0.3 * rng.standard_normal((n_rows, 1))
    sample = sample_of(inputs, targets, 2)
    start = Learners.random(Architecture(3, (), 1), Gains.even(3, np.arange(3), learn=False), rng)
    done = train(start, sample, 0.5, Schedule(0.02, 2000, min_steps=1000), rng)
    design = np.column_stack([inputs, np.ones(n_rows)])
    for found, counts in zip(done.folded().parameters, sample.counts.T, strict=True):
        weighted = design.T * counts / n_rows
        ridge = np.linalg.solve(weighted @ design + np.diag([0.5, 0.5, 0.5, 0]), weighted @ targets)
        assert found == pytest.approx(ridge.ravel(), abs=0.02)


def test_training_stops_by_convergence_or_else_at_the_limit():
    rng = np.random.default_rng(5)
    inputs = rng.standard_normal((100, 4))
    sample = sample_of(inputs, np.sin(2 * inputs[:, :1]), 2)
    start = Learners.random(Architecture(4, (8,), 1), Gains.even(3, SOURCE), rng)
    ample, short = (train(start, sample, 0.1, Schedule(max_steps=n), rng) for n in (50_000, 90))
    assert ample.converged
    assert ample.steps < 3000
    assert (short.converged, short.steps) == (False, 90)


@pytest.mark.parametrize("seed", range(5))
def test_the_bootstrap_is_balanced_and_keeps_groups_whole(seed):
    rng = np.random.default_rng(seed)
    units = rng.permutation(np.arange(90) % 30)
    counts = balanced_bootstrap(units, 20, rng)
    assert (counts[:, 0] == 1).all()
    assert (counts[:, 1:].sum(axis=1) == 20).all()
    assert (counts.sum(axis=0) == 90).all()
    assert all(len(np.unique(counts[units == unit], axis=0)) == 1 for unit in range(30))
    assert (counts[:, 1:] == 0).mean() == pytest.approx(0.36, abs=0.05)


def test_a_row_is_predicted_only_by_the_replicates_that_omit_it():
    values = np.array([[1.0, 10], [2, 20], [4, 40]])
    assert mean_where(values, np.array([[0, 1], [1, 0], [1, 0]], bool)).tolist() == [3, 10]


def test_copies_within_a_unit_do_not_shrink_the_standard_error():
    values = np.random.default_rng(6).random(12)
    found = standard_error(values.repeat(5), np.ones(60), np.arange(12).repeat(5))
    assert found == pytest.approx(values.std(ddof=1) / np.sqrt(12))
