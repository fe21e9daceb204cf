"""Tables on which plain cross-validation gives a false answer, with no setting touched."""

import numpy as np
import pandas as pd
import pytest

import anidash as ad

pytestmark = pytest.mark.usefixtures("cheap_fits")


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def noise(rng, n_rows, names="abcpqr"):
    return pd.DataFrame(rng.normal(size=(n_rows, len(names))), columns=list(names))


def fit(X, y, **settings):
    return ad.ANISelector(random_state=0, **settings).fit(X, y)


@pytest.mark.parametrize(
    ("name", "drop", "held_out"),
    [("patient_id", [], "groups"), ("donor", ["donor"], "groups"), (None, [], "blocks")],
)
def test_a_coin_toss_on_repeated_patients_is_not_predicted(rng, name, drop, held_out):
    who = np.arange(320) // 8
    X = noise(rng, 40).iloc[who].reset_index(drop=True) + 0.4 * noise(rng, 320)
    X, y = X.assign(**{name: who}) if name else X, rng.choice(["ill", "well"], 40)[who]
    selector = fit(X, y, drop=drop)
    assert (selector.validation_, selector.kept_) == (held_out, [])
    assert selector.error_ > 0.3 and ("tested on" in selector.summary_ or drop)
    assert ad.discover(X, y, fdr=0.05).associated == []
    assert fit(X, y, validation="rows").validation_ == "rows"


@pytest.mark.parametrize("way", [1, -1])
def test_random_walks_are_tested_on_later_days_whichever_way_the_file_runs(rng, way):
    X = noise(rng, 400).cumsum().assign(day=pd.date_range("2024-01-01", periods=400))
    y = pd.Series(rng.normal(size=400).cumsum())
    selector = fit(X[::way], y[::way])
    assert selector.validation_ == "time" and selector.error_ > 0.3 * y[200:].var()
    assert selector.error_ == pytest.approx(fit(X, y, time_ordered=True).error_, rel=0.2)
    with pytest.raises(ad.InputError, match="time series"):
        ad.discover(X[::way], y[::way])


def test_a_cause_is_kept_under_a_trend(rng):
    X = noise(rng, 400)
    y = 0.7 * X.a + 0.3 * rng.normal(size=400) + np.linspace(0, 3, 400)
    assert "a" in fit(X, y, time_ordered=True).kept_


def test_a_sentinel_is_missing_in_the_target_and_again_in_predict(rng):
    X = noise(rng, 400)
    y = (X.a + X.b + 0.5 * rng.normal(size=400)).mask(X.index % 25 == 0, -999)
    selector = fit(X.assign(b=X.b.mask(X.index % 20 == 1, -999)), y)
    assert selector.error_ < 0.4
    assert selector.predict(X[:1].assign(b=-999)) == selector.predict(X[:1].assign(b=np.nan))
    assert fit(X, y.rename("y"), literal=["y"]).error_ > 1000


def test_real_total_losses_are_not_replaced(rng):
    X = noise(rng, 1500).assign(flood_zone=np.arange(1500) % 140 == 0)
    y = 1000 + 200 * rng.normal(size=1500) + X.flood_zone * rng.uniform(15e4, 25e4, 1500)
    selector = fit(X, y)
    assert "flood_zone" in selector.kept_
    assert selector.constant_error_ == pytest.approx(y.var(), rel=0.05)


def test_a_leak_never_displaces_the_causes(rng):
    X = noise(rng, 400)
    signal = X.a + X.b + 0.7 * rng.normal(size=400)
    reason = pd.Series(rng.choice(["price", "moved"], 400)).where(signal > 0)
    selector = fit(X.assign(cancel_reason=reason), signal > 0)
    assert selector.verdicts_.verdict["cancel_reason"] == "set aside"
    assert {"a", "b"} <= set(selector.kept_) and selector.error_ > 0.1

    selector = fit(X.assign(bill=3 * signal), signal)
    assert selector.kept_ == ["bill"] and {"a", "b"} <= set(selector.undecided_)
    assert "Without it, expect an RMSE of 0." in selector.summary_
    assert fit(X.assign(bill=3 * signal), signal, keep=["bill"]).undecided_ == []


def test_weak_causes_in_few_rows_are_passed_on(rng):
    X = noise(rng, 60, "abcpqrstuvwx")
    selector = fit(X, 0.35 * (X.a + X.b + X.c) + rng.normal(size=60))
    assert {"a", "b", "c"} <= set(selector.get_feature_names_out())
    assert selector.undecided_ and set(selector.undecided_).isdisjoint(selector.kept_)
    assert "rows in all would tell" in selector.summary_


def test_distinct_days_are_a_measurement_and_ages_a_quantity(rng):
    X = noise(rng, 120).assign(gestation=rng.permutation(120) + 150)
    assert "gestation" in fit(X, X.gestation / 30 + rng.normal(size=120)).kept_
    age = rng.integers(18, 38, 600)
    assert fit(noise(rng, 600).assign(grey=age + rng.normal(size=600)), age).task_ == "regression"


def test_a_date_that_matters_by_its_weekday_says_so_and_bears_under_a_day(rng):
    X = noise(rng, 500).assign(day=pd.date_range("2023-01-01", periods=500)[rng.permutation(500)])
    y = 3 * (X.day.dt.day_of_week > 4) + rng.normal(size=500)
    day = fit(X, y).verdicts_.loc["day"]
    share = 100 * y.groupby(X.day.dt.day_of_week).transform("mean").var() / y.var()
    assert (
        f"day of the week alone accounts for {share - 0.4:.0f}%" in day.note and day.tolerance < 1
    )
