import json
import time
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose

from anidash import Cancelled, InputError, compare, load_example
from anidash.methods import comparing
from anidash.methods.comparing import combine
from anidash.methods.restarts import Training
from anidash.methods.trial import Split, run_trial
from anidash.parallel.progress import Reporter
from anidash.parallel.workers import run_tasks
from anidash.stats.agreement import agreement

XOR = load_example("xor", n_rows=240, n_noise=3, random_state=0)
QUICK = {"sizes": [1, 2, 5], "n_splits": 3, "random_state": 0}


@pytest.fixture(scope="module")
def table():
    return compare(XOR.X, XOR.y, ["gvs", "lasso"], **QUICK)


def test_the_method_that_finds_the_columns_has_the_lower_error(table):
    rows = table.set_index(["method", "k"])
    assert list(rows.index) == [(method, k) for method in ("gvs", "lasso") for k in (1, 2, 5)]
    assert rows.error["gvs", 2] < 0.1 < 0.35 < min(rows.error["gvs", 1], rows.error["lasso", 2])
    assert rows.error["gvs", 5] == rows.error["lasso", 5]
    assert sorted(rows["columns"]["gvs", 2]) == ["x1", "x2"]
    assert_allclose(table["balanced_accuracy"], 1 - table["error"], atol=0.06)
    assert_allclose(table["constant_error"], min(XOR.y.mean(), 1 - XOR.y.mean()))
    attrs = json.loads(json.dumps(table.attrs))
    assert (attrs["metric"], attrs["columns"]) == ("error rate", list(XOR.X.columns))
    assert len(attrs["notes"]) == 1 and "Lasso predicted no better" in attrs["notes"][0]


def test_methods_run_one_at_a_time_join_into_the_same_table(table):
    joined = combine(compare(XOR.X, XOR.y, method, **QUICK) for method in ("gvs", "lasso"))
    pd.testing.assert_frame_equal(joined, table, check_exact=True)
    assert joined.attrs == table.attrs


def test_worker_processes_give_the_same_table(table, monkeypatch):
    monkeypatch.setattr(comparing, "LARGE_CELLS", 0)
    messages = set()
    spread = compare(
        XOR.X,
        XOR.y,
        ["gvs", "lasso"],
        n_jobs=2,
        progress=lambda p: messages.add(p.message),
        **QUICK,
    )
    assert "Comparing the methods" in messages
    pd.testing.assert_frame_equal(spread, table, check_exact=True)


def test_stop_does_not_wait_for_the_workers_and_their_errors_come_through():
    finished = []

    def slow(report):
        time.sleep(5)
        finished.append(True)

    def refuse(message, report):
        raise InputError(message)

    with parallel_config(backend="threading"):
        with pytest.raises(Cancelled):
            run_tasks([slow] * 4, 2, Reporter(lambda update: True), "Working", large=True)
        assert finished == []
        with pytest.raises(InputError, match="no good"):
            run_tasks([partial(refuse, "no good")] * 2, 2, Reporter(), "Working", large=True)


def test_choosing_among_many_noise_columns_stays_at_chance():
    X, y = np.random.default_rng(0).standard_normal((80, 1000)), np.arange(80) % 2
    assert compare(X, y, ["lasso"], sizes=[10], random_state=0)["error"].item() > 0.38


@pytest.mark.usefixtures("brief_training")
def test_groups_are_held_out_whole():
    rng, groups = np.random.default_rng(1), np.repeat(np.arange(24), 6)
    X = rng.standard_normal((24, 20))[groups] + 0.6 * rng.standard_normal((144, 20))
    run = partial(compare, X, groups % 2, ["mifs"], sizes=[20], random_state=0)
    assert run(validation="rows")["error"].item() < 0.2
    assert min(run()["error"].item(), run(groups=groups)["error"].item()) > 0.3


def test_regression_on_a_messy_table_with_the_default_sizes():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"same": 1, "noise": rng.random(90), "kind": list("abc") * 30})
    y = (100 * (X["kind"] == "b") + rng.standard_normal(90)).mask(X.index < 3)
    found = compare(X, y, ["ocd"], retrain="pruned", n_splits=2, random_state=0)
    assert found["columns"].tolist() == [["kind"], ["kind", "noise"]]
    assert (found["error"] < 10).all() and found["balanced_accuracy"].isna().all()
    assert found["constant_error"][0] == pytest.approx(y.var(), rel=0.15)


def rossi_split():
    rows = np.arange(240)
    return Split(XOR.X, XOR.y, XOR.task, rows[:140], rows[140:190], rows[190:])


def test_test_rows_steer_neither_the_ranking_nor_the_retraining():
    split = rossi_split()
    X, y = split.X.copy(), split.y.copy()
    X.iloc[215:], y.iloc[215:] = 1000 * X.iloc[215:], 1 - y.iloc[215:]
    first, second = (
        run_trial(each, "gvs", [2, 5], retrain="pruned")
        for each in (split, replace(split, X=X, y=y))
    )
    assert first.order == second.order
    assert (first.errors[:, :25] == second.errors[:, :25]).all()
    assert second.errors[0, 25:].mean() > 0.7


def test_rossis_protocol_goes_on_from_the_network_that_was_read():
    settings = {"training": Training(iterations=1), "options": {"iterations": 100}}
    pruned, scratch = (
        run_trial(rossi_split(), "ocd", [2], retrain=retrain, **settings).errors.mean()
        for retrain in ("pruned", "scratch")
    )
    assert pruned < 0.15 < 0.3 < scratch


def test_agreement_is_one_for_the_same_order_and_zero_by_chance():
    rng, frame = np.random.default_rng(0), pd.DataFrame()
    frame.attrs["orders"] = {i: rng.permutation(20).tolist() for i in range(30)}
    matrix = agreement(frame).to_numpy()
    assert_allclose(np.diag(matrix), 1)
    assert matrix[np.triu_indices(30, 1)].mean() == pytest.approx(0, abs=0.02)
    frame.attrs["orders"] = {"one": list("abc"), "other": list("bac")}
    assert agreement(frame).loc["one", "other"] == pytest.approx((-0.5 + 1 / 2) / 1.5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"methods": ["gvs", "magic"]}, "no method 'magic'"),
        ({"methods": []}, "methods is empty"),
        ({"methods": ["gvs"], "task": "regression"}, "a regression has none"),
        ({"sizes": [6]}, "from 1 to 5"),
        ({"sizes": []}, "from 1 to 5"),
        ({"retrain": "warm"}, "'scratch', 'pruned'"),
        ({"options": {"beta": 1}}, "each method's own"),
        ({"options": {"mifs": {"gamma": 1}}}, "choose from beta"),
        ({"options": {"ard": {}}}, "options names 'ard'"),
        ({"options": {"gvs": {"model": object()}}}, "has seen the rows"),
        ({"groups": np.arange(240) % 3}, "at least 4 groups"),
        ({"y": np.arange(240) == 0}, "single class"),
    ],
)
def test_a_bad_call_is_refused_with_its_remedy(arguments, message):
    with pytest.raises(InputError, match=message):
        compare(**{"X": XOR.X, "y": XOR.y} | arguments)
