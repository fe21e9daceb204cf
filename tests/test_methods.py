"""What every ranking method promises."""

import pickle
import subprocess
import sys
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from anidash import Cancelled, InputError, load_example, rank
from anidash.methods.running import UNTRUSTED
from anidash.methods.table import METHODS
from anidash.stats.folds import split_folds
from anidash.targets.problem import prepare, stratified_sample

NOISE = {"n_bootstrap": 8, "max_steps": 60, "noise_variance": [0.05, 0.5]}
QUICK = {"ani": NOISE, "ni": NOISE, "ard": {"n_updates": 40, "hidden": 4, "n_chains": 2}}
QUICK |= {method: {"hidden": 4, "iterations": 40} for method in ("gvs", "priddy", "ocd")}
QUICK |= {method: {"n_trees": 12} for method in ("forest", "permutation")}

every_method = pytest.mark.parametrize("method", METHODS)


def quick(X, y, method, random_state=0, **options):
    return rank(X, y, method, random_state=random_state, **QUICK.get(method, {}) | options)


@cache
def messy():
    rng, n = np.random.default_rng(0), 200
    colour, size = rng.choice(["red", "green", "blue", "grey"], n), rng.normal(500, 100, n)
    X = pd.DataFrame(
        {
            "id": [f"row {i}" for i in range(n)],
            "noise": rng.standard_normal(n),
            "colour": colour,
            "same": 1.0,
            7: rng.random(n) < 0.5,
            "size": np.where(rng.random(n) < 0.08, np.nan, size),
            "shop": pd.Categorical(rng.choice([*"abcde", None], n)),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 99, n), "D"),
        }
    )
    value = 2.5 * np.isin(colour, ["red", "blue"]) + (size - 500) / 70
    return X, value, np.where(value > 1.25, "high", "low")


@every_method
def test_a_messy_table_gets_one_score_a_column_and_a_model_that_takes_it(method):
    X, _, y = messy()
    updates = []
    ranking = quick(X, y, method, progress=updates.append)
    assert list(ranking.scores.index) == list(X.columns) == list(ranking.replicates.columns)
    assert set(ranking.order[:2]) == {"colour", "size"}
    assert ranking.order[-2:] == ["id", "same"] and not ranking.scores[["id", "same"]].any()
    assert ranking.scores[ranking.order[:-2]].is_monotonic_decreasing
    assert np.isfinite(ranking.spread).all() and ranking.spread.max() > 0
    assert any("'id'" in note for note in ranking.notes) and UNTRUSTED not in ranking.notes
    fractions = [update.fraction for update in updates]
    assert len(fractions) > 8 and min(np.diff(fractions)) > -1e-9 and fractions[-1] == 1

    again = pickle.loads(pickle.dumps(quick(X, y, method, n_jobs=2)))
    assert again.scores.equals(ranking.scores) and again.error == ranking.error
    if method != "mifs":
        assert ranking.error < 0.25 < 0.4 < ranking.constant_error
        chances = again.model.predict_proba(X)
        assert_allclose(chances.sum(axis=1), 1)
        assert list(again.model.classes_[chances.argmax(axis=1)]) == list(again.model.predict(X))
        assert np.mean(again.model.predict(X) == y) > 0.8


@every_method
def test_regression_with_two_targets_works_or_says_why_not(method):
    X, value, _ = messy()
    y = np.column_stack([1000 * value, -value])
    if reason := METHODS[method].unfit("regression"):
        with pytest.raises(InputError) as caught:
            quick(X, y, method)
        assert str(caught.value) == reason
        return
    ranking = quick(X, y, method)
    assert set(ranking.order[:2]) == {"colour", "size"} and ranking.metric == "mean squared error"
    if ranking.model is not None:
        assert ranking.constant_error == pytest.approx(y.var(axis=0).sum(), rel=0.1)
        assert ranking.error < 0.4 * ranking.constant_error
        assert np.square(ranking.model.predict(X) - y).mean() < 0.2 * y[:, 0].var()


@every_method
def test_weights_decide_which_rows_count(method):
    X = np.random.default_rng(0).standard_normal((200, 3))
    first = np.arange(200) < 100
    y = np.where(first, X[:, 0], X[:, 1]) > 0
    for heavy, best in ((first, "x0"), (~first, "x1")):
        assert quick(X, y, method, sample_weight=np.where(heavy, 1, 0.01)).order[0] == best


@pytest.mark.parametrize("method", [method for method in METHODS if method != "mifs"])
def test_groups_keep_the_held_out_error_honest(method):
    rng, groups = np.random.default_rng(1), np.repeat(np.arange(24), 6)
    X = rng.standard_normal((24, 30))[groups] + 0.6 * rng.standard_normal((144, 30))
    assert quick(X, groups % 2, method, validation="rows").error < 0.25
    assert quick(X, groups % 2, method).error > 0.3
    grouped = quick(X, groups % 2, method, groups=groups)
    assert grouped.error > 0.3 and UNTRUSTED in grouped.notes


@every_method
def test_the_smallest_tables_give_finite_scores(method):
    X = np.array([[0.1], [0.5], [0.9], [1.4], [2.2]])
    for y in (list("aabbc"), [0.5, 0.5, 0.5, 0.5, 0.5]):
        task = "classification" if y[0] == "a" else "regression"
        if not METHODS[method].unfit(task):
            assert np.isfinite(quick(X, y, method, task=task).scores).all()


@every_method
def test_stop_and_unknown_options(method):
    X, _, y = messy()
    with pytest.raises(Cancelled):
        quick(X, y, method, progress=lambda update: bool(0.1 < update.fraction < 0.99))
    with pytest.raises(InputError, match=r"no option 'speed'; choose from .*scaling"):
        rank(X, y, method, speed=11)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("boruta", {}, "choose from ani, ni, gvs"),
        ("gvs", {"network": "cnn"}, "'mlp', 'rbf', 'wavelet'"),
        ("gvs", {"network": "rbf", "hidden": (4, 4)}, "one hidden layer"),
        ("gvs", {"points": None}, "'boundary', 'examples'"),
        ("gvs", {"model": "tree"}, "predict_proba"),
        ("gvs", {"model": "tree", "hidden": 3}, "'hidden' cannot apply"),
        ("ocd", {"hidden": (0,)}, "hidden must be a whole number"),
        ("ocd", {"weight_decay": (1, -1)}, "weight_decay must be a number from 0"),
        ("priddy", {"n_pseudo": 2.5}, "n_pseudo must be a whole number"),
        ("mifs", {"beta": float("nan")}, "beta must be a number"),
        ("ard", {"levels": 3}, "choose from 0, 1, 2"),
        ("lasso", {"noise_variance": 0}, "above 0"),
        ("forest", {"n_jobs": 0}, "n_jobs"),
        ("forest", {"random_state": "one"}, "random_state"),
    ],
)
def test_a_bad_value_is_named(method, options, message):
    with pytest.raises(InputError, match=message):
        rank(messy()[0], messy()[2], method, **options)


@pytest.mark.parametrize(("method", "options"), [("ard", {}), ("gvs", {"network": "wavelet"})])
def test_a_table_too_wide_for_a_method_is_refused(method, options):
    with pytest.raises(InputError, match=r"at most .* has 1,001"):
        rank(np.random.default_rng(0).random((8, 1001)), [0, 1] * 4, method, **options)


def test_a_long_table_is_sampled_and_the_notes_say_so():
    data = load_example("toy", n_rows=2500, random_state=0)
    ranking = quick(data.X, data.y, "ard", n_updates=8)
    assert any("of the 2,500 rows" in note for note in ranking.notes)


def test_a_sample_keeps_a_rare_class_at_its_true_weight():
    y = np.arange(10_000) < 20
    problem = prepare(np.random.default_rng(0).random((10_000, 1)), y)
    rows, kept = stratified_sample(problem, 500, np.random.default_rng(0))
    assert y[kept].sum() == 20 and 500 <= len(kept) <= 520
    assert np.average(y[kept], weights=rows.weights) == pytest.approx(0.002)


def test_folds_keep_groups_whole_and_share_out_the_classes():
    groups = np.random.default_rng(0).permutation(np.repeat(np.arange(20), 3))
    folds = split_folds(groups, (groups < 5).astype(int), 5, np.random.default_rng(0))
    assert (np.sum(folds, axis=0) == 1).all()
    for fold in folds:
        assert not set(groups[fold]) & set(groups[~fold])
        assert (fold.sum(), np.sum(groups[fold] < 5)) == (12, 3)


def test_the_table_of_methods_loads_no_heavy_library():
    code = "import sys, anidash.methods.table; print({'numpy', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
