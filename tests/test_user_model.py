"""The user's own model is treated as scikit-learn would treat it."""

import pickle

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.ensemble import StackingRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import PoissonRegressor, Ridge
from sklearn.metrics import get_scorer, make_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import anidash as ad


def table(n_rows=160):
    rng = np.random.default_rng(3)
    X = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=list("abc"))
    return X, X.a + 0.3 * rng.normal(size=n_rows), rng


def own(model, **settings):
    return ad.ANISelector(estimator=model, explain=False, random_state=0, **settings)


def test_a_step_on_a_position_acts_on_the_column_that_it_meant():
    X, y, rng = table()
    X.insert(0, "site", rng.choice(list("pqrs"), len(X)))
    encode = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    steps = make_column_transformer((encode, [0]), remainder="passthrough")
    selector = own(make_pipeline(steps, Ridge())).fit(X, y + X.b)
    assert sorted(selector.kept_) == ["a", "b"] and selector.error_ < 0.12


def test_text_reaches_a_model_that_reads_it_and_no_row_is_stored():
    X, y, rng = table()
    leaks, words = rng.random(len(X)) < 0.5, [f"part{i}" for i in range(9)]
    X["remark"] = [" ".join([*rng.choice(words, 5), "leak" if one else "dry"]) for one in leaks]
    X["owner"] = [f"Person {i}" for i in rng.permutation(len(X))]
    steps = make_column_transformer((TfidfVectorizer(), "remark"), ("passthrough", ["a", "b"]))
    selector = own(make_pipeline(steps, Ridge(0.1))).fit(X, y + 3 * leaks)
    assert sorted(selector.kept_) == ["a", "remark"] and selector.error_ < 0.2
    stored = pickle.dumps(selector)
    assert b"Person" not in stored and not any(text.encode() in stored for text in X.remark)
    assert np.array_equal(pickle.loads(stored).predict(X[["remark", "a"]]), selector.predict(X))
    assert own(Ridge()).fit(X, y).verdicts_.loc["remark", "verdict"] == "set aside"


def test_counts_arrive_as_they_were_given():
    X, _, rng = table()
    assert own(PoissonRegressor(alpha=0.01)).fit(X, rng.poisson(np.exp(X.a))).kept_[0] == "a"


class NeedsWeights(RegressorMixin, BaseEstimator):
    def __init__(self, alpha=1.0):
        self.alpha = alpha

    def fit(self, X, y, sample_weight=None):
        assert np.ptp(sample_weight) > 0
        self.model_ = Ridge(self.alpha).fit(X, y, sample_weight)
        return self

    def predict(self, X):
        return self.model_.predict(X)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "kind", ["search", "search of a pipeline", "pipeline of a search", "stack"]
)
def test_weights_and_groups_are_routed(kind, routing):
    X, y, rng = table()

    def search(model, name):
        return GridSearchCV(model, {name: [1]}, cv=GroupKFold(2))

    with config_context(enable_metadata_routing=routing):
        model, scale = NeedsWeights(), StandardScaler()
        if routing:
            model.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
            scale.set_fit_request(sample_weight=False)
        model = {
            "search": search(model, "alpha"),
            "search of a pipeline": search(make_pipeline(scale, model), "needsweights__alpha"),
            "pipeline of a search": make_pipeline(scale, search(model, "alpha")),
            "stack": StackingRegressor([("one", model)], cv=2),
        }[kind]
        if kind == "stack" and routing:
            model.set_params(final_estimator=Ridge().set_fit_request(sample_weight=True))
        rows = {"groups": np.arange(160) // 8, "sample_weight": rng.uniform(0.5, 2, 160)}
        assert own(model, learners="linear").fit(X[["a", "b"]], y, **rows).kept_ == ["a"]


@pytest.mark.parametrize("model", [KMeans(), make_pipeline(StandardScaler()), "ridge"])
def test_a_model_that_predicts_no_target_is_refused(model):
    with pytest.raises(ad.InputError, match="predicts a target"):
        own(model).fit(*table()[:2])


def test_class_weights_shape_the_fit_and_not_the_scorer():
    X, _, rng = table(10_600)
    y = (X.a + rng.normal(size=len(X)) > 2).astype(int)
    selector = own(None, scoring="precision", class_weight="balanced", learners="linear")
    low, high = selector.fit(X[:600], y[:600]).score_interval_
    assert low < get_scorer("precision")(selector, X[600:], y[600:]) < high < 0.5


def test_a_scorer_may_take_no_weights_and_ask_for_margins():
    X, y, rng = table()

    def right_side(truth, margin):
        return np.mean((margin > 0) == truth)

    scoring = make_scorer(right_side, response_method="decision_function")
    selector = own(None, scoring=scoring, class_weight="balanced", learners="linear")
    assert selector.fit(X, y > 0, sample_weight=rng.uniform(1, 2, 160)).score_ > 0.8


def test_lightgbm_still_logs_for_the_user_afterwards(capfd):
    X, y, _ = table()
    own(None, learners="trees", n_jobs=1).fit(X, y).predict(X)
    assert "LightGBM" not in capfd.readouterr().out
    lightgbm.train({}, lightgbm.Dataset(X, y), 1)
    assert "[LightGBM] [Info]" in capfd.readouterr().out


def test_trees_can_split_on_levels_of_nine_rows():
    X, y, rng = table(270)
    shop = rng.permutation(np.arange(270) // 9)
    X, y = X.assign(shop=[f"s{i}" for i in shop]), 2 * rng.normal(size=30)[shop] + y - X.a
    assert own(None, learners="trees").fit(X, y).kept_[0] == "shop"
