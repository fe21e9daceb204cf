"""Copies, time order and weights hold in `rank` and `compare`, down to their inner splits."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from anidash import InputError, compare, rank
from anidash.methods.running import UNTRUSTED, make_job, run
from anidash.parallel.progress import SILENT

FAST = {
    "ani": {"n_bootstrap": 4, "max_steps": 60, "noise_variance": [0.01, 0.1]},
    "priddy": {"iterations": 30},
    "ard": {"n_updates": 12, "n_chains": 1},
    "lasso": {},
    "forest": {"n_trees": 8},
}


def walks():
    steps = np.random.default_rng(0).normal(size=(240, 7)).cumsum(axis=0)
    return steps[:, 1:], steps[:, 0]


@pytest.mark.parametrize("method", FAST)
def test_no_prediction_in_time_order_has_seen_its_own_or_a_later_target(method):
    X, y = walks()
    job = make_job(method, {"X": X, "y": y, "random_state": 0}, {}, None, SILENT)

    def first_stretch(targets):
        job.problem.target.values[:] = targets
        timed = replace(job, time_ordered=True, rng=np.random.default_rng(0))
        found = run(method, timed, FAST[method])
        return min(found.held_out, key=lambda pair: pair[0].argmax())

    targets = job.problem.target.values.copy()
    mask, before = first_stretch(targets)
    targets[mask.argmax() :] *= -1
    np.testing.assert_allclose(first_stretch(targets)[1], before, atol=1e-5)


@pytest.mark.parametrize("method", ["ani", "forest"])
def test_random_walks_predict_each_other_only_out_of_time_order(method):
    ranking = partial(rank, *walks(), method, random_state=0, **FAST[method])
    mixed, timed = ranking(validation="rows"), ranking(time_ordered=True)
    assert ranking().error == timed.error > 3 * mixed.error
    assert UNTRUSTED in timed.notes and UNTRUSTED not in mixed.notes


def test_compare_in_time_order():
    table = partial(compare, *walks(), ["lasso"], sizes=[6], n_splits=3, random_state=0)
    assert table(time_ordered=True)["error"].item() > 3 * table(validation="rows")["error"].item()


@pytest.mark.parametrize("function", [rank, compare])
def test_time_order_needs_enough_groups_that_follow_one_another(function):
    for groups, message in (np.arange(240) % 8, "interleaved"), (np.arange(240) // 80, "4 groups"):
        with pytest.raises(InputError, match=message):
            function(*walks(), groups=groups, time_ordered=True)


def test_copies_are_held_out_together():
    rng, rows = np.random.default_rng(0), np.arange(180) // 3
    X, y = rng.normal(size=(60, 12))[rows], rng.normal(size=60)[rows]
    X[:, 0] = rng.normal(size=180)
    for method in "ani", "forest":
        ranking = rank(X, y, method, random_state=0, **FAST[method])
        assert ranking.error > 0.8 * ranking.constant_error
        assert any("held out together" in note for note in ranking.notes)
    table = compare(X, y, ["lasso"], sizes=[12], n_splits=3, random_state=0)
    assert table["error"].item() > 0.8 * table["constant_error"].item()


def test_compare_weighs_classes():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 2))
    y = X[:, 0] + rng.normal(size=300) > 1.8
    table = partial(compare, X, y, ["lasso"], sizes=[1], n_splits=3, random_state=0)
    plain, balanced = table().iloc[0], table(class_weight="balanced").iloc[0]
    assert balanced.constant_error == pytest.approx(0.5)
    assert balanced.error == pytest.approx(1 - balanced.balanced_accuracy)
    assert balanced.balanced_accuracy > plain.balanced_accuracy + 0.05
