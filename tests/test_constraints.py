"""Choosing under a size limit, prices, bundles, a scorer or the user's own model."""

from io import BytesIO
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import make_scorer, median_absolute_error, roc_auc_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

import anidash as ad
from anidash.io.prices import read_prices


def linear(**settings):
    return ad.ANISelector(**{"learners": "linear", "random_state": 0} | settings)


def normal(n_rows=400, seed=0):
    values = np.random.default_rng(seed).standard_normal((n_rows, 7))
    return pd.DataFrame(values[:, :6], columns=list("abcdef")), values[:, 6]


def test_the_best_few_are_not_the_first_few_of_one_order():
    X, e = normal(1000)
    # The total is the best single column, and no part of the best pair.
    X = X.assign(total=X.a + X.b + 0.6 * X.pop("c"))
    y = X.a + X.b + 0.1 * e
    assert linear(max_features=1).fit(X, y).kept_ == ["total"]
    assert sorted(linear(max_features=2).fit(X, y).kept_) == ["a", "b"]
    assert sorted(linear(max_features=5).fit(X, y).kept_) == ["a", "b"]


@pytest.mark.parametrize("seed", range(4))
def test_a_budget_buys_the_best_set_that_trying_all_finds(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.standard_normal((1500, 8)) @ (np.eye(8) + rng.normal(0, 0.3, (8, 8))))
    X = X.add_prefix("c")
    y = X @ rng.uniform(0.2, 1, 8) + rng.standard_normal(1500)
    costs = dict(zip(X, rng.integers(1, 20, 8).tolist(), strict=True))
    budget = sum(costs.values()) * 0.4

    def skill(names):
        return LinearRegression().fit(X[list(names)], y).score(X[list(names)], y)

    sets = [
        own for k in range(1, 8) for own in combinations(X, k) if sum(map(costs.get, own)) <= budget
    ]
    selector = linear(costs=costs, budget=budget).fit(X, y)
    assert selector.cost_ == sum(map(costs.get, selector.kept_)) <= budget
    assert skill(selector.kept_) > max(map(skill, sets)) - 0.01
    assert selector.score_ == pytest.approx(skill(selector.kept_), abs=0.02)
    curve = selector.curve_
    assert curve["cost"].tolist() == [sum(map(costs.get, own)) for own in curve["columns"]]


@pytest.mark.parametrize(("max_loss", "winner"), [(0.2, "cheap"), (0.01, "scan")])
def test_a_cheap_noisier_stand_in_wins_if_the_loss_allows(max_loss, winner):
    X, e = normal(2000)
    X = pd.DataFrame({"scan": X.a, "cheap": X.a + 0.3 * X.b, "other": X.c, "luck": X.d})
    costs = {"scan": 50, "cheap": 1, "other": 5}
    selector = linear(costs=costs, max_loss=max_loss).fit(X, X.scan + X.other + e)
    assert sorted(selector.kept_) == sorted([winner, "other"])
    assert f"at a cost of {costs[winner] + 5} of 56" in selector.summary_
    assert any("No cost was given for 'luck'" in note for note in selector.notes_)
    figure = ad.plots.selection_curve(selector)
    assert figure.layout.xaxis.title.text == "cost of the columns"


def test_a_bundle_is_kept_dropped_and_paid_for_as_one():
    X, e = normal()
    y, bundles = X.a + 0.7 * X.c + 0.3 * e, {"panel": ["a", "b"], "spare": ["d", "e"]}
    selector = linear(bundles=bundles, costs={"panel": 10, "c": 1, "d": 2, "e": 2}).fit(X, y)
    assert (sorted(selector.kept_), selector.cost_) == (["a", "b", "c"], 11)
    assert selector.verdicts_.loc["b", "change"] == selector.verdicts_.loc["a", "change"] > 0.7
    assert "whole bundle 'panel'" in selector.verdicts_.loc["b", "note"]
    assert linear(bundles=bundles, max_features=1).fit(X, y).kept_ == ["c"]
    assert sorted(linear(bundles=bundles, max_features=2).fit(X, y).kept_) == ["a", "b"]
    assert sorted(linear(bundles=bundles, keep="d", drop="b").fit(X, y).kept_) == ["c", "d", "e"]


def test_everything_combines():
    X, e = normal()
    settings = {
        "bundles": {"panel": ["a", "b"]},
        "costs": {"panel": 0.2, "c": 5, "d": 0.1, "f": 0},
        "budget": 0.3,
        "max_features": 4,
        "keep": ["f"],
        "drop": ["e"],
        "time_ordered": True,
        "scoring": "neg_mean_absolute_error",
        "estimator": LinearRegression(),
    }
    rows = {"groups": np.arange(400) // 10, "sample_weight": 1 + np.arange(400) % 3}
    selector = linear(**settings).fit(X, X.a + X.c + X.d + X.e + 0.1 * e, **rows)
    assert sorted(selector.kept_) == ["a", "b", "d", "f"]
    # What is left is normal with variance 2, whose mean size is √(4/π).
    assert selector.score_interval_[0] < -np.sqrt(4 / np.pi) < selector.score_interval_[1]
    assert "within the budget of 0.30 and the limit" in selector.verdicts_.loc["c", "note"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"costs": {"aa": 1}}, "no column 'aa'"),
        ({"costs": {"a": -1}}, "negative"),
        ({"costs": {"a": np.nan}}, "missing"),
        ({"costs": {"a": None}}, "missing"),
        ({"costs": {"a": 1, "A": 2}}, "twice"),
        ({"costs": [1, 2]}, "must be a dict"),
        ({"costs": {"p": 1, "a": 1}, "bundles": {"p": ["a", "b"]}}, "both 'a' and its bundle"),
        ({"bundles": {"p": ["a", "b"], "q": ["b"]}}, "overlap in 'b'"),
        ({"bundles": {"p": ["z"]}}, "no column 'z'"),
        ({"bundles": {"p": []}}, "empty"),
        ({"bundles": {"c": ["a", "b"]}}, "another column's name"),
        ({"bundles": {"p": ["a", "b"]}, "keep": "a", "drop": "b"}, "both kept and dropped"),
        ({"budget": 3}, "needs prices"),
        ({"budget": -1, "costs": {"a": 1}}, "not negative"),
        ({"budget": 3, "costs": {"a": 5}, "keep": "a"}, "budget of 3 is below the 5"),
        ({"budget": 1, "costs": dict.fromkeys("abcdef", 2)}, "No column or bundle fits"),
        ({"max_features": 1, "keep": ["a", "b"]}, "below the 2 columns"),
        ({"max_features": 0.5}, "whole number"),
        ({"max_loss": -1}, "max_loss"),
        ({"max_loss": "little"}, "max_loss"),
        ({"learners": ["forest"]}, "choose among"),
        ({"learners": []}, "choose among"),
        ({"scoring": "best"}, "get_scorer_names"),
        ({"scoring": "roc_auc"}, "cannot score this regression"),
        ({"estimator": LinearRegression}, "scikit-learn model"),
    ],
)
def test_bad_settings_get_one_sentence_before_any_training(settings, cause):
    updates = []
    with pytest.raises(ad.InputError, match=cause):
        linear(**settings).fit(*normal(40), progress=updates.append)
    assert max((update.fraction for update in updates), default=0) < 0.02


def test_a_scorer_gives_the_score_and_its_interval_covers_new_rows():
    (X, e), (fresh, noise) = normal(), normal(20_000, 1)
    selector = linear(scoring="roc_auc").fit(X, np.where(X.a + X.b + e > 1, "ill", "well"))
    truth = roc_auc_score(fresh.a + fresh.b + noise <= 1, selector.predict_proba(fresh)[:, 1])
    low, high = selector.score_interval_
    assert sorted(selector.kept_[:2]) == ["a", "b"]
    assert low < truth < high < low + 0.12
    assert "If only this one goes: AUC −0." in selector.verdicts_.loc["a", "note"]


def test_the_scorer_decides_whether_a_set_is_enough():
    X, e = normal(1500)
    # A few rows move a long way. Beside them a is little of the squared error, but most of the
    # median.
    y = 0.3 * X.a + 0.05 * e + 30 * (X.b > 2.2) + 60 * (X.d > 2.4)
    X = X.assign(b=X.b > 2.2)[["a", "b", "c"]]
    model = HistGradientBoostingRegressor(loss="absolute_error", max_iter=15, learning_rate=0.4)
    assert linear(estimator=model).fit(X, y).kept_ == ["b"]
    median = make_scorer(median_absolute_error, greater_is_better=False)
    assert "a" in linear(estimator=model, scoring=median).fit(X, y).kept_


def test_a_scorer_for_positive_values_is_never_given_a_negative_prediction():
    X, e = normal()
    selector = linear(scoring="neg_mean_poisson_deviance").fit(X, np.exp(X.a + e / 3).round(), None)
    assert selector.predict(X).min() > 0
    assert selector.score_ > selector.curve_["score"][0]


def test_a_linear_model_of_ones_own_has_no_use_for_a_bend():
    X, e = normal()
    model, y = LinearRegression(), X.a + 2 * X.b.abs() + 0.3 * e
    selector = ad.ANISelector(estimator=model, random_state=0).fit(X, y)
    assert (selector.kept_, selector.learner_) == (["a"], "estimator")
    assert selector.predict(X) == pytest.approx(
        LinearRegression().fit(X[["a"]], y).predict(X[["a"]]), abs=1e-5
    )
    assert not hasattr(model, "coef_")
    assert selector.verdicts_.loc["a", "tolerance"] == pytest.approx(np.sqrt(0.05 * 1.55), rel=0.3)


@pytest.mark.parametrize("kind", ["encoded", "named", "margin"])
def test_any_model_gets_the_table_in_a_form_that_it_takes(kind):
    X, e = normal(600)
    X = X[["a"]].assign(town=np.where(X.b > 0, "north", "south"), gaps=X.d.mask(X.e > 1))
    y = np.where(X.a + 2 * (X.town == "north") + 0.3 * e > 1, "yes", "no")
    named = make_column_transformer((StandardScaler(), ["a"]), (OneHotEncoder(), ["town"]))
    model = {
        "encoded": LogisticRegression(),
        "named": make_pipeline(named, LogisticRegression()),
        "margin": LinearSVC(),
    }[kind]
    selector = ad.ANISelector(estimator=model, random_state=0).fit(X, y)
    assert sorted(selector.kept_) == ["a", "town"]
    assert np.mean(selector.predict(X[["town", "a"]]) == y) > 0.9


def test_a_model_that_takes_no_weights_is_not_silently_unweighted():
    with pytest.raises(ad.InputError, match="takes no sample_weight"):
        ad.ANISelector(estimator=KNeighborsRegressor()).fit(*normal(40), None, np.arange(40) + 1)


@pytest.mark.parametrize(
    "text",
    [
        "name,cost,bundle\nscan,50.5,\nna,10,panel\nk,,panel\n",
        "Name;Cost (EUR);Bundle\nscan;50,5;\nna;10;panel\nk;10;panel\n",
        "Prices\n\ncolumn,price,bundle\nscan,$50.50,\nna,,panel\nk,,panel\npanel,$10,\n",
    ],
)
def test_a_table_of_costs_reads_as_people_write_it(text):
    assert read_prices(BytesIO(text.encode())) == (
        {"scan": 50.5, "panel": 10},
        {"panel": ["na", "k"]},
    )


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a,1,\nb,,", "'b' is missing"),
        ("a,1,p\nb,2,p", "stands as '1' and '2'"),
        ("a,1,\na,2,", "twice"),
        ("a,1,\nb,2,\nc,dear,", "'dear' cannot be read|'c' is missing"),
    ],
)
def test_a_doubtful_table_of_costs_is_refused(rows, cause):
    with pytest.raises(ad.InputError, match=cause):
        read_prices(BytesIO(f"name,cost,bundle\n{rows}\n".encode()))
