"""Survival times, no target, mixed targets, goals and many levels."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import anidash as ad
from anidash.report.selection import selection_report
from anidash.stats.survival import discordance, kaplan_meier


def quick(**settings):
    return ad.ANISelector(**{"hidden": (8,), "n_bootstrap": 10, "random_state": 0} | settings)


def linear(**settings):
    return quick(learners="linear", **settings)


def normal(n=500, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(n, 6)), columns=list("abcdef")), rng


def records(event, time):
    return np.rec.fromarrays([np.asarray(event), np.asarray(time)], names="event,time")


def followed(log_hazard, rng, log_censoring=0.0):
    ends = rng.exponential(np.exp(-log_hazard)), rng.exponential(size=len(log_hazard))
    leaves = ends[1] * np.exp(-log_censoring)
    return records(ends[0] <= leaves, np.minimum(ends[0], leaves))


def by_pairs(risk, event, time, weights):
    sooner = (time[:, None] < time) | ((time[:, None] == time) & ~event)
    pairs = np.outer(weights * event, weights) * sooner
    return (pairs * (np.sign(risk[:, None] - risk) + 1) / 2).sum() / pairs.sum()


@pytest.mark.parametrize("seed", range(5))
def test_the_concordance_is_that_of_all_pairs_and_its_error_the_jackknifes(seed):
    rng = np.random.default_rng(seed)
    risk, event, time = rng.integers(9, size=120), rng.random(120) < 0.6, rng.integers(25, size=120)
    weights, even = rng.random(120) + 0.5, np.ones(120)
    found = 1 - np.average(discordance(risk, event, time, weights), weights=weights)
    assert found == pytest.approx(by_pairs(risk, event, time, weights))
    left_out = [by_pairs(risk, event, time, 1.0 * (np.arange(120) != i)) for i in range(120)]
    spread = discordance(risk, event, time, even).std() / np.sqrt(120)
    assert spread == pytest.approx(np.std(left_out) * np.sqrt(119), rel=0.05)


def test_kaplan_meier_agrees_with_scipy():
    _, rng = normal()
    event, time = rng.random(80) < 0.7, rng.integers(1, 30, 80)
    times, survival = kaplan_meier(event, time, np.ones(80))
    data = stats.CensoredData(time[event], right=time[~event])
    assert survival == pytest.approx(stats.ecdf(data).sf.evaluate(times))


@pytest.fixture(scope="module")
def clinic():
    X, rng = normal(900)
    y = followed(X.a + 0.7 * (X.b**2 - 1), rng, log_censoring=1.5 * X.c)
    return X, y, quick().fit(X, y)


def test_survival_keeps_the_causes_and_not_what_drives_the_censoring(clinic):
    X, _, selector = clinic
    assert (selector.task_, sorted(selector.kept_)) == ("survival", ["a", "b"])
    new, rng = normal(3000, 1)
    fresh = selector.score(new, followed(new.a + 0.7 * (new.b**2 - 1), rng, 1.5 * new.c))
    assert selector.score_interval_[0] < fresh < selector.score_interval_[1]
    assert f"concordance of {selector.score_:.3g}" in selector.summary_
    assert np.corrcoef(selector.predict(X), X.a)[0, 1] > 0.6
    low, _, high = selector.selection_.survival_curves
    assert np.interp(0.5, low.times, low.survival) > np.interp(0.5, high.times, high.survival) + 0.4
    assert "Kaplan-Meier" in selection_report(selector, X)


def test_survival_probabilities_are_the_true_ones(clinic):
    X, _, selector = clinic
    times = np.array([0, 0.2, 0.7, 1.5])
    found = selector.predict_survival(X, times)
    true = np.exp(-np.outer(np.exp(X.a + 0.7 * (X.b**2 - 1)), times))
    assert np.abs(found - true).mean() < 0.06 and (np.diff(found) <= 0).all()
    assert np.array_equal(pickle.loads(pickle.dumps(selector)).predict_survival(X, times), found)
    with pytest.raises(ad.InputError, match="from 0"):
        selector.predict_survival(X, [-1])


def test_a_time_and_an_event_are_put_right_or_asked_about():
    X, rng = normal()
    y = followed(X.a, rng)
    table = pd.DataFrame({"Time": y.time, "status": y.event * 1})
    assert linear().fit(X, table).task_ == "survival"
    assert linear(task="regression").fit(X, table).task_ == "regression"
    with pytest.raises(ad.InputError, match="looks like a survival time"):
        linear().fit(X, table.assign(status=table.status + 1))
    with pytest.raises(ad.InputError, match="looks like a survival time"):
        linear().fit(X.assign(status=table.status), table.Time)
    with pytest.raises(ad.InputError, match="say which of them is the event"):
        linear().fit(X, records(y.event + 1, y.time))
    with pytest.raises(ad.InputError, match="below zero"):
        linear().fit(X, records(y.event, y.time - 0.01))
    relapse = np.minimum(y.time, rng.exponential(2, 500))
    leaky = linear().fit(X.assign(months=30 * y.time, relapse=relapse, dead=y.event), y)
    assert leaky.kept_ == ["a"]
    assert set(leaky.verdicts_.verdict[["months", "relapse", "dead"]]) == {"set aside"}
    ended = records(y.time < 0.5, np.minimum(y.time, 0.5 + rng.random(500)))
    alone = linear().fit(X.assign(time=ended.time), pd.Series(ended.event, name="death"))
    assert alone.verdicts_.verdict["time"] == "set aside"


def test_discover_takes_a_survival_target(clinic):
    X, y, _ = clinic
    found = ad.discover(X, y, fdr=0.05)
    assert sorted(found.associated) == sorted(found.needed) == ["a", "b"]
    assert found.table.effect["a"] > 3 and "event rate" in found.table.description["a"]


@pytest.fixture(scope="module")
def sensors():
    X, rng = normal(700)
    noise = 0.05 * rng.normal(size=(4, 700))
    X = X[["a", "b", "c"]].assign(
        square=X.a**2 + noise[0],
        wave=np.sin(2 * X.b) + noise[1],
        gappy=(X.a - 2 * X.b + noise[2]).mask(rng.random(700) < 0.3),
        band=pd.cut(X.c, [-9, -0.5, 0.5, 9], labels=["low", "mid", "high"]).astype(str),
        site="north",
    )
    return X[:500], X[500:], quick().fit(X[:500])


def test_with_no_target_the_others_are_rebuilt(sensors):
    X, new, selector = sensors
    assert sorted(selector.kept_) == ["a", "b", "c"] and selector.task_ == "reconstruction"
    rebuilt = selector.verdicts_["rebuilt"].dropna()
    assert set(rebuilt.index) == {"square", "wave", "gappy", "band"} and rebuilt.min() >= 0.9
    assert "mostly from 'a'." in selector.verdicts_.note["square"]
    filled = selector.predict(new[selector.kept_])
    assert list(filled) == list(X)[:-1] and filled.index.equals(new.index)
    assert filled.a.equals(new.a) and (filled.band == new.band).mean() > 0.93
    for name in "square", "wave", "gappy":
        fresh = 1 - np.square(filled[name] - new[name]).mean() / new[name].var()
        assert fresh == pytest.approx(rebuilt[name], abs=0.03)
    assert selector.score(new) == pytest.approx(selector.score_, abs=0.02)
    assert "predict the other columns" in selection_report(selector, X)


def test_with_no_target_limits_and_prices_apply():
    X, _ = normal()
    X = X[["a", "b", "f"]].assign(a2=X.a + 0.1 * X.c, a3=X.a + 0.1 * X.d, b2=X.b + 0.1 * X.e)
    assert {name[0] for name in linear(max_features=2).fit(X).kept_} == {"a", "b"}
    costs = dict.fromkeys(X, 5) | {"a3": 1, "b2": 1}
    assert sorted(linear(costs=costs).fit(X).kept_) == ["a3", "b2", "f"]
    assert sorted(linear(costs=costs, budget=2).fit(X).kept_) == ["a3", "b2"]
    assert len(linear(min_score=0.999).fit(X).kept_) == 6
    left = linear(drop=["f"]).fit(X)
    assert len(left.kept_) == 2 and left.verdicts_.rebuilt["f"] < 0.05
    assert left.revise(X, None, ["a"]).verdicts_.rebuilt["a2"] > 0.98
    with pytest.raises(ad.InputError, match="scoring needs a target"):
        linear(scoring="r2").fit(X)


def test_mixed_targets_count_equally_whatever_their_units():
    X, rng = normal()
    y = pd.DataFrame(
        {
            "price": 1e6 * (X.a + 0.3 * rng.normal(size=500)),
            "grade": np.select([X.b < -0.5, X.b < 0.5], ["low", "mid"], "high"),
            "faint": 1e-6 * (0.5 * X.c + rng.normal(size=500)),
        }
    )
    selector = quick(learners=("trees", "linear")).fit(X, y)
    assert sorted(selector.kept_) == ["a", "b", "c"]
    targets, found = selector.targets_, selector.predict(X)
    assert (
        targets.error["price"] == pytest.approx(0.09e12, rel=0.3) and targets.error["grade"] < 0.06
    )
    assert (found.grade == y.grade).mean() > 0.95 and found.price.dtype == float
    [chances], [classes] = selector.predict_proba(X), selector.classes_
    assert np.array_equal(classes[chances.argmax(axis=1)], found.grade)
    assert re.search("grade</th><td[^>]*>error rate", selection_report(selector, X))


def test_exact_sums_are_offered_a_short_set_and_each_reaches_a_goal():
    _, rng = normal()
    X = pd.DataFrame(rng.normal(size=(600, 2)).repeat(6, axis=1) + rng.normal(size=(600, 12)))
    y = np.column_stack([X.iloc[:, :6].sum(axis=1), X.iloc[:, 6:].sum(axis=1)])
    assert linear().fit(X, y).choices_["k"].tolist() == [7, 12, 12]
    short = linear(min_score=0.9).fit(X, y)
    assert short.targets_.score.min() >= 0.9 and len(short.kept_) in (7, 8)


@pytest.mark.parametrize("shuffled", [True, False])
def test_every_level_is_used_and_an_identifier_gains_nothing(shuffled):
    X, rng = normal(1600)
    shop = rng.permutation(1600) // 8 if shuffled else np.arange(1600) // 8
    X = X[["a", "b"]].assign(
        kind=[f"k{i}" for i in shop], tag=[f"t{i // 4}" for i in rng.permutation(1600)]
    )
    y = rng.normal(size=200)[shop] + X.a + 0.3 * rng.normal(size=1600)
    selector = quick(explain=False, learners=("trees", "linear")).fit(X, y)
    assert sorted(selector.kept_) == ["a", "kind"] and selector.error_ < 0.13


def test_counts_with_zeros_take_a_logarithm():
    X, rng = normal()
    y = rng.poisson(np.exp(1 + X.a))
    selector = linear(log_target=True).fit(X, y)
    assert selector.kept_ == ["a"] and selector.predict(X).min() >= 0
