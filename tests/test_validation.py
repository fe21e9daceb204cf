import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from anidash import InputError
from anidash.checks.examination import examine
from anidash.stats import scores
from anidash.stats.folds import Folds, make_folds, stopping_split
from anidash.stats.scores import HeldOut
from anidash.targets.problem import prepare, stratified_sample

seeds = pytest.mark.parametrize("seed", range(10))


def held_out(targets, weights=None, units=None, time_ordered=False):
    n = len(targets)
    everything = np.ones((1, n), bool)
    return HeldOut.of(
        Folds(everything, everything, np.zeros(1, int)),
        targets.reshape(n, -1),
        np.ones(n) if weights is None else weights,
        np.arange(n) if units is None else units,
        time_ordered,
    )


@seeds
def test_each_deal_holds_every_row_out_once_and_parts_no_unit(seed):
    rng = np.random.default_rng(seed)
    units, count = 7 * rng.integers(rng.integers(3, 40), size=100), rng.integers(2, 9)
    folds = make_folds(units, units % 3, count, rng, repeats=2)
    assert len(folds) == 2 * min(count, len(set(units)))
    for repeat in 0, 1:
        assert (folds.held_out[folds.repeat == repeat].sum(axis=0) == 1).all()
    for training, held in folds:
        assert (training != held).all() and set(units[training]).isdisjoint(units[held])


@seeds
def test_classes_are_shared_out_to_within_a_row(seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice(3, 83, p=[0.7, 0.26, 0.04])
    counts = make_folds(np.arange(83), labels, 5, rng).held_out @ np.eye(3)[labels]
    assert np.ptp(counts, axis=0).max() <= 1 and np.ptp(counts.sum(axis=1)) <= 1


def test_folds_in_time_exactly():
    folds = make_folds(
        np.arange(8), None, 2, np.random.default_rng(0), time_ordered=True, repeats=3
    )
    assert_array_equal(folds.training, [[1, 1, 1, 1, 0, 0, 0, 0], [1, 1, 1, 1, 1, 1, 0, 0]])
    assert_array_equal(folds.held_out, [[0, 0, 0, 0, 1, 1, 0, 0], [0, 0, 0, 0, 0, 0, 1, 1]])


@seeds
@pytest.mark.parametrize("in_time", [False, True])
def test_a_stopping_split_parts_no_unit_and_keeps_time_order(seed, in_time):
    rng = np.random.default_rng(seed)
    units = np.sort(rng.integers(rng.integers(4, 40), size=100))
    for training, held in make_folds(units, None, 5, rng, time_ordered=in_time):
        learning, stopping = stopping_split(units, None, training, rng, time_ordered=in_time)
        assert_array_equal(1 * learning + stopping, training)
        assert learning.any() and stopping.any()
        assert set(units[learning]).isdisjoint(units[stopping])
        if in_time:
            assert units[learning].max() < units[stopping].min()
            assert units[stopping].max() < units[held].min()


def test_one_group_cannot_be_dealt():
    with pytest.raises(InputError, match="one group"):
        make_folds(np.zeros(9, int), None, 3, np.random.default_rng(0))


def test_units_are_groups_then_stretches_of_time_then_copies():
    rows = np.arange(120) // 2
    table = np.random.default_rng(0).normal(size=(60, 4))[rows]
    plain = prepare(table[:, 1:], table[:, 0])
    grouped = prepare(table[:, 1:], table[:, 0], groups=np.arange(120) // 40)
    assert_array_equal(examine(grouped, time_ordered=True).plan.units, np.arange(120) // 40)
    assert_array_equal(examine(plain, time_ordered=True).plan.units, np.arange(120) // 4)
    assert_array_equal(examine(plain).plan.units, rows)
    assert_array_equal(examine(plain, validation="rows").plan.units, np.arange(120))


def test_a_sample_keeps_a_rare_class_and_its_share_of_the_weight():
    rng, y = np.random.default_rng(0), np.arange(5000) < 60
    rows, kept = stratified_sample(prepare(rng.random((5000, 1)), y), 500, rng)
    assert y[kept].sum() == 50 and len(kept) == 544
    assert np.average(y[kept], weights=rows.weights) == pytest.approx(y.mean())


def test_losses_and_their_interval_exactly():
    held = held_out(np.array([0.0, 2, 4]), np.array([2.0, 1, 1]))
    assert_allclose(held.constant, 1.5)
    assert held.loss(np.ones((3, 1))) == pytest.approx(3)
    values = np.random.default_rng(0).random(12)
    interval = stats.ttest_1samp(values, 0).confidence_interval(scores.COVERAGE)
    assert held_out(values).reach(values) == pytest.approx(interval.high - values.mean())


def test_copies_in_one_unit_do_not_narrow_an_interval():
    values, rows = np.random.default_rng(0).random(20), np.arange(100) // 5
    copied = held_out(values[rows], units=rows)
    assert copied.reach(values[rows]) == pytest.approx(held_out(values).reach(values))


def test_chance_does_not_beat_guessing_and_a_weak_signal_does():
    rng = np.random.default_rng(0)
    truth, noise = rng.normal(size=(2, 100, 300, 1))
    pairs = list(zip(map(held_out, truth), truth, noise, strict=True))
    assert sum(held.beats_guessing(e) for held, _, e in pairs) <= 1
    assert sum(held.beats_guessing(0.4 * y + e) for held, y, e in pairs) >= 95
    assert not pairs[0][0].beats_guessing(pairs[0][0].constant)


def test_in_time_a_drift_that_misses_the_level_does_not_beat_guessing():
    drift = np.arange(300.0)[:, None]
    assert held_out(drift).beats_guessing(drift + 500)
    assert not held_out(drift, time_ordered=True).beats_guessing(drift + 500)


@seeds
def test_balanced_accuracy_and_auc_are_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    (truth, guess), weights = rng.choice(3, (2, 100), p=[0.6, 0.25, 0.15]), rng.random(100)
    theirs = balanced_accuracy_score(truth, guess, sample_weight=weights)
    assert scores.balanced_accuracy(1.0 * (truth != guess), truth, weights) == pytest.approx(theirs)
    chances, targets = rng.random((100, 3)).round(1), pd.get_dummies(truth).to_numpy(float)
    theirs = roc_auc_score(targets, chances, sample_weight=weights)
    assert scores.area_under_curve(chances, targets, weights) == pytest.approx(theirs)
