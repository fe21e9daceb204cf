"""Predicting for new rows, and checking that a decision still holds on them."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

import anidash as ad
from anidash import plots


def plant(n=300, seed=1):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 4)), columns=["tilt", "heat", "hum", "<b>dust"])
    X = X.assign(heat=20 + 5 * X.heat, line=rng.choice(["A", "B", "C"], n))
    noise = 0.7 * rng.normal(size=n)
    return X, (X.tilt + X.heat / 5 + (X.line == "B") + noise).rename("wear"), noise


def linear(**settings):
    return ad.ANISelector(learners="linear", random_state=0, **settings)


@pytest.fixture(scope="module")
def decision():
    selector = linear().fit(*plant(1000, 0)[:2])
    assert sorted(selector.kept_) == ["heat", "line", "tilt"]
    return selector


def test_like_rows_hold_and_few_are_unclear(decision):
    found = [decision.check(*plant(seed=seed)[:2]) for seed in range(1, 21)]
    assert sum(own.status == "holds" for own in found) >= 19
    X, y, _ = plant()
    rmse = np.sqrt(np.mean((y - decision.predict(X)) ** 2))
    assert found[0].errors.loc["wear", ["promised", "now"]].tolist() == pytest.approx(
        [decision.error_**0.5, rmse]
    )
    assert set(found[0].columns.index) == set(X)
    few = decision.check(X[:12], y[:12])
    assert (
        few.status == "unclear" and f"About {few.rows_needed} rows in all would tell" in few.summary
    )
    promise = few.result.errors[0].promised
    assert f"promised ({promise.low:.3g} to {promise.high:.3g})." in few.summary
    blind = decision.check(X[decision.kept_[::-1]])
    assert blind.status == "unclear" and "No value of the target" in blind.summary


@pytest.mark.parametrize("order", ["old", "old new", "new old"])
def test_the_training_rows_cannot_test_a_decision_even_beside_new_ones(decision, order):
    tables = {"old": plant(1000, 0), "new": plant()}
    X, y = (
        pd.concat([tables[name][part] for name in order.split()], ignore_index=True)
        for part in (0, 1)
    )
    found = decision.check(X, y)
    assert found.status == "unclear" and "rows that it was made on" in found.summary


@pytest.mark.parametrize(
    ("name", "change", "state"),
    [
        ("heat", lambda x: x * np.nan, "empty"),
        ("heat", lambda x: "n/c", "unreadable"),
        ("heat", lambda x: x.mask(x.index > 150), "gaps"),
        ("heat", lambda x: 20.0, "stuck"),
        ("tilt", lambda x: x.mask(x.index > 180, 0), "stuck"),
        ("heat", lambda x: 1.8 * x + 32, "other units"),
        ("heat", lambda x: x + 273.15, "other units"),
        ("tilt", lambda x: 2.54 * x, "other units"),
        ("tilt", lambda x: x / 1000, "other units"),
        ("line", lambda x: x.map({"A": 1, "B": 2, "C": 3}), "unreadable"),
        ("heat", lambda x: x.mask(x.index >= 260, 1000 * x), "other units"),
    ],
)
def test_a_fault_in_a_kept_column_is_named(decision, name, change, state):
    X = plant()[0]
    found = decision.check(X.assign(**{name: change(X[name])}))
    assert found.status == "broken" and repr(name) in found.summary
    assert found.columns.query("state not in ['fine', 'not given']").state.to_dict() == {
        name: state
    }


def test_other_rows_of_the_same_process_are_no_fault(decision):
    X, y, _ = plant(2000)
    shifted = X.assign(tilt=X.tilt + 1, heat=X.heat + 4)
    assert decision.check(shifted, y + 1.8).status == "holds"
    X.loc[:2, "line"] = "Z"
    assert decision.check(X, y).status == "holds"


def test_a_doubled_error_and_a_column_that_now_helps_are_found(decision, tmp_path):
    X, y, noise = plant()
    worse = decision.check(X, y + 0.5 * noise)
    assert worse.status == "broken" and "too large to be chance" in worse.summary
    audited = X.assign(hum=X.hum.mask(X.index >= 200))
    helps = decision.check(audited, y + 0.55 * X.hum)
    assert decision.check(X, y + 0.25 * X.hum).status == "holds"
    assert helps.columns.state["hum"] == "would help" and helps.columns.rows["hum"] == 200
    assert helps.columns.explains["hum"] == pytest.approx(0.1, abs=0.04)
    helps.report(tmp_path / "check.html")
    for page in (tmp_path / "check.html").read_text(encoding="utf-8"), helps._repr_html_():
        assert "would help" in page and "<b>dust" not in page
    assert plots.check(helps).to_dict()["layout"]["meta"]["question"]


def test_a_column_that_a_limit_cost_is_no_news():
    selector = linear(max_features=2).fit(*plant(1000, 0)[:2])
    assert selector.check(*plant(1000)[:2]).status == "holds"


def test_a_weak_model_that_loses_its_advantage_is_broken():
    X, y, noise = plant(3000, 0)
    selector = linear().fit(X, y + 6 * noise)
    X, y, noise = plant(3000)
    assert selector.check(X, (y + 6 * noise).to_numpy()[::-1]).status == "broken"


def test_a_date_that_moves_on_is_no_fault():
    rng, days = np.random.default_rng(0), pd.date_range("2020-01-01", periods=1200)
    X = pd.DataFrame({"day": days, "warmth": 15 + 10 * np.sin(np.arange(1200) / 58.1)})
    X["warmth"] += rng.normal(size=1200)
    y = X.warmth / 3 + 3 * (days.day_of_week > 4) + rng.normal(size=1200)
    selector = ad.ANISelector(learners=("trees", "linear"), random_state=0)
    selector.fit(X[:1000], y[:1000])
    assert selector.validation_ == "time" and "day" in selector.kept_
    found = selector.check(X[1000:1090], y[1000:1090])
    assert found.status != "broken" and "stretches" in found.summary


def test_groups_carry_over():
    def visits(n, seed):
        rng, who = np.random.default_rng(seed), np.arange(8 * n) // 8
        X = pd.DataFrame(rng.normal(size=(n, 2))[who] + 0.2 * rng.normal(size=(8 * n, 2)))
        return X.assign(patient_id=who + 1000 * seed), X[0] + rng.normal(size=n)[who]

    selector = linear().fit(*visits(100, 0))
    found = selector.check(*visits(8, 1))
    assert found.status == "unclear" and "8 groups" in found.summary


def test_predict_takes_the_kept_columns_names_what_is_wrong_and_gives_intervals(decision):
    X, y, _ = plant(3000)
    assert np.array_equal(decision.predict(X[["line", "tilt", "heat"]]), decision.predict(X))
    low, high = decision.predict_interval(X)
    assert np.mean((low <= y) & (y <= high)) == pytest.approx(0.9, abs=0.025)
    with pytest.raises(ad.InputError, match="lacks 'heat'"):
        decision.predict(X.drop(columns="heat"))
    for heat in np.nan, X.heat + 273:
        with pytest.warns(UserWarning, match="'heat'"):
            decision.predict(X.assign(heat=heat))
    decision.predict(X.nlargest(30, "heat"))


@pytest.mark.parametrize("cell", ["<0.5", np.inf])
def test_predict_names_a_cell_that_is_no_number_but_not_a_gap(decision, cell):
    X = plant()[0].astype({"heat": object})
    X.loc[0, "heat"] = "n/a"
    with warnings.catch_warnings(action="error"):
        expected = decision.predict(X)
    X.loc[0, "heat"] = cell
    with pytest.warns(UserWarning, match=f"'heat', 1 cell could not be read .*'{cell}'"):
        np.testing.assert_array_equal(decision.predict(X), expected)


def test_no_stretch_of_rows_is_named_if_every_row_is_in_other_units(decision):
    X, y, _ = plant()
    X.loc[:1, "heat"] = X.heat.min()
    summary = decision.check(X.assign(heat=1000 * X.heat), y).summary
    assert "'heat' seems to be in other units: its values" in summary


def test_one_categorys_rows_and_a_few_new_levels_are_advice(decision):
    X, y, _ = plant(900)
    found = decision.check(X[X.line == "B"], y[X.line == "B"])
    assert (found.status, found.columns.state["line"]) == ("holds", "one value")
    renamed = X.assign(line=X.line.mask(X.index < 40, "D"))
    assert "'D'" in decision.check(renamed, y).summary
    with pytest.warns(UserWarning, match="does not know in 40 rows: 'D'"):
        decision.predict(renamed)


@pytest.mark.parametrize("first", [0, 240])
def test_a_target_in_other_units_is_named_before_its_effects(decision, first):
    X, y, _ = plant()
    found = decision.check(X, y.mask(y.index >= first, 1000 * y))
    assert found.status == "broken" and "would help" not in found.summary
    assert found.summary.split(". ")[1].startswith("The target 'wear' seems to be in other units")


def test_a_code_that_first_comes_in_new_rows_is_missing(decision):
    X, y, _ = plant()
    coded, blank = (X.assign(heat=X.heat.mask(X.index % 9 == 0, code)) for code in (-999, np.nan))
    with pytest.warns(UserWarning, match="-999 was taken to mean missing, in 34 cells"):
        assert np.array_equal(decision.predict(coded), decision.predict(blank))
    assert decision.score(X, y.mask(y.index < 30, -999)) == decision.score(X[30:], y[30:])


def faults(n, seed):
    X, y, _ = plant(n, seed)
    return X, pd.Series(np.where(y > 6, "fault", "ok"), name="state")


def test_classes_are_named_if_unknown_and_a_batch_of_one_class_is_not_broken():
    selector, (X, y) = linear().fit(*faults(800, 0)), faults(600, 1)
    assert selector.check(X, y).status == "holds"
    assert "read 'FAULT' as 'fault'" in selector.check(X, y.replace("fault", "FAULT")).summary
    found = selector.check(X, y.mask(y.index < 3, "scrap"))
    assert found.status == "unclear" and "'scrap'" in found.summary
    assert selector.check(X[y == "ok"], y[y == "ok"]).status == "unclear"


def lifetimes(n, seed, followed=np.inf, speed=1):
    X, y, _ = plant(n, seed)
    time = np.random.default_rng(seed).exponential(np.exp(6 - y)) / speed
    return X, np.rec.fromarrays([time < followed, np.minimum(time, followed)], names="event,time")


def test_survival_needs_events_and_is_broken_if_they_come_too_fast():
    selector = linear().fit(*lifetimes(600, 0, 20))
    assert selector.check(*lifetimes(300, 1, 20)).status == "holds"
    assert selector.check(*lifetimes(300, 1, 0.01)).status == "unclear"
    found = selector.check(*lifetimes(300, 1, 20 / 3, speed=3))
    assert found.status == "broken" and "times as fast as predicted" in found.summary


def test_survival_is_a_step_function_of_time():
    X, y = lifetimes(400, 0, 20)
    y["time"] = 4 * np.ceil(y["time"] / 4)
    before, at, after, next_ = (
        linear().fit(X, y).predict_survival(X, pd.to_timedelta([3.9, 4, 7.9, 8], "D")).mean(axis=0)
    )
    assert before == 1 and at == after > next_
    assert at == pytest.approx(np.mean(y["time"] > 4), abs=0.06)


def test_a_pipeline_serves_rows_without_the_dropped_columns():
    X, y, _ = plant()
    X = X.drop(columns="line")
    pipeline = make_pipeline(linear(estimator=LinearRegression()), LinearRegression()).fit(X, y)
    assert pipeline[0].support_.tolist() == [True, True, False, False]
    assert np.array_equal(pipeline.predict(X[["heat", "tilt"]]), pipeline.predict(X))
    assert np.allclose(pipeline[0].estimator_.predict(X[["tilt", "heat"]]), pipeline.predict(X))
