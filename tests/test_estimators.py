import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.utils.estimator_checks import parametrize_with_checks

import anidash as ad

QUICK = {"hidden": (4,), "noise_variance": 0.05, "n_bootstrap": 3, "max_steps": 150}


def resampling_cannot_pass(_):
    reason = "A repeated row is resampled in separate draws, and a weighted row in one."
    return {
        "check_sample_weight_equivalence_on_dense_data": reason,
        "check_sample_weight_equivalence_on_sparse_data": "Version 1.6 ignores the sparse tag.",
    }


@parametrize_with_checks(
    [ad.ANIClassifier(**QUICK), ad.ANIRegressor(**QUICK), ad.ANISelector(learners=("linear",))],
    expected_failed_checks=resampling_cannot_pass,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def led():
    data = ad.load_example("led", random_state=0)
    return data, ad.ANIClassifier(random_state=0).fit(data.X, data.y)


def test_the_default_finds_the_segments_and_nears_the_floor(led):
    data, model = led
    assert set(data.X.columns[np.argsort(-model.relevance_)[:7]]) == set(data.relevant)
    assert np.mean(model.relevance_**2) == pytest.approx(1)
    assert 1 - model.score(data.X_test, data.y_test) < 0.29
    assert model.constant_error_ == pytest.approx(0.9)
    assert list(model.feature_names_in_) == list(data.X)


def test_probabilities_are_calibrated(led):
    data, model = led
    confidence = model.predict_proba(data.X_test).max(axis=1).mean()
    assert confidence == pytest.approx(model.score(data.X_test, data.y_test), abs=0.08)


def test_the_path_brackets_its_best_and_can_be_walked_without_training(led):
    data, model = led
    path = model.path_
    assert 0 < path.best < len(path.noise_variances) - 1
    assert (np.diff(path.noise_variances) > 0).all()
    assert np.allclose(np.square(path.relevances).mean(axis=2), 1, atol=1e-5)
    first = model.at(0)
    assert first.noise_variance_ == path.noise_variances[0] < model.noise_variance_
    assert 1 - first.score(data.X, data.y) == pytest.approx(path.training_error[0])


def test_the_same_seed_gives_the_same_answer_also_after_pickling(led):
    data, model = led
    again, other = (ad.ANIClassifier(random_state=seed).fit(data.X, data.y) for seed in (0, 1))
    again = pickle.loads(pickle.dumps(again))
    assert np.array_equal(again.predict_proba(data.X), model.predict_proba(data.X))
    assert not np.array_equal(other.relevance_, model.relevance_)


@pytest.mark.parametrize(("protocol", "step", "voters"), [("bagged", 1, 4), ("paper", -1, 1)])
def test_each_protocol_has_its_order_and_its_predictor(led, protocol, step, voters):
    data, seen = led[0], []
    settings = QUICK | {"noise_variance": [1, 0.01, 0.1], "protocol": protocol}
    model = ad.ANIClassifier(**settings).fit(data.X, data.y, progress=seen.append)
    tried = dict.fromkeys(update.noise_variance for update in seen[:-1])
    assert list(tried) == [0.01, 0.1, 1][::step]
    assert len(model.networks_) == voters
    fractions = [update.fraction for update in seen]
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1


def test_the_632_estimate_of_a_memorised_coin_is_632_of_a_half():
    rng = np.random.default_rng(0)
    model = ad.ANIClassifier(32, noise_variance=0, protocol="paper", random_state=0)
    model.fit(rng.standard_normal((150, 30)), np.arange(150) % 2)
    assert model.path_.training_error[0] == 0
    assert model.error_ == pytest.approx(0.632 * 0.5, abs=0.05)


def test_plain_noise_injection_has_even_relevance(led):
    model = ad.ANIClassifier(anisotropic=False, **QUICK).fit(led[0].X, led[0].y)
    assert np.allclose(model.relevance_, 1)


def test_the_full_matrix_finds_a_hidden_direction():
    X, direction = np.random.default_rng(0).standard_normal((300, 4)), np.array([1, 1, -1, 1]) / 2
    model = ad.ANIRegressor(anisotropic="full", noise_variance=0.3, n_bootstrap=4, random_state=0)
    gains, axes = np.linalg.eigh(model.fit(X, np.sin(X @ direction)).gain_matrix_)
    assert abs(axes[:, -1] @ direction) > 0.98
    assert np.sum(gains**2) == pytest.approx(4, rel=1e-4)


def test_units_do_not_matter_and_errors_are_in_the_targets_own():
    data = ad.load_example("arm", random_state=0)
    plain = ad.ANIRegressor(random_state=0, **QUICK).fit(data.X, data.y)
    scaled = ad.ANIRegressor(random_state=0, **QUICK).fit(1e6 * data.X + 1e9, 100 * data.y)
    assert scaled.relevance_ == pytest.approx(plain.relevance_, abs=0.01)
    assert scaled.error_ == pytest.approx(1e4 * plain.error_, rel=0.01)


def test_weights_move_the_prediction_as_arithmetic_says():
    X, y = np.random.default_rng(0).standard_normal((300, 1)), np.arange(300) % 4 == 0
    for settings, weights, expected in [
        ({}, None, 0.25),
        ({"class_weight": "balanced"}, None, 0.5),
        ({}, np.where(y, 9, 1), 0.75),
    ]:
        model = ad.ANIClassifier((), noise_variance=1, random_state=0, **settings)
        share = model.fit(X, y, sample_weight=weights).predict_proba(X)[:, 1].mean()
        assert share == pytest.approx(expected, abs=0.04)


def test_a_category_has_one_gain_and_a_constant_none():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"town": rng.choice(list("abcde"), 200), "flat": 1, "size": rng.random(200)})
    model = ad.ANIClassifier(random_state=0, **QUICK).fit(X, X.town.isin(["a", "d"]))
    assert model.relevance_[0] > model.relevance_[2] > model.relevance_[1] == 0
    assert np.isfinite(model.predict_proba(X.assign(town="unseen", size=np.nan))).all()


def test_scikit_learns_selectors_can_use_it():
    X = np.random.default_rng(0).standard_normal((150, 5))
    model = ad.ANIRegressor(random_state=0, **QUICK | {"noise_variance": 0.5})
    for selector in SelectFromModel(model), RFE(model, n_features_to_select=2):
        assert selector.fit(X, X[:, 1] - X[:, 3]).get_support(indices=True).tolist() == [1, 3]


def test_a_long_table_is_not_copied_for_each_replicate():
    X = np.random.default_rng(0).standard_normal((200_000, 30), np.float32)
    tracemalloc.start()
    ad.ANIClassifier(noise_variance=0.1, max_steps=100).fit(X, X[:, 0] > 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * X.nbytes


@pytest.mark.parametrize("kind", [ad.ANIClassifier, ad.ANISelector])
def test_cancelling_leaves_the_estimator_unfitted(led, kind):
    model = kind()
    with pytest.raises(ad.Cancelled):
        model.fit(led[0].X, led[0].y, progress=lambda update: update.fraction > 0.2)
    assert vars(model) == vars(kind())


def test_divergence_is_reported():
    X = np.random.default_rng(0).standard_normal((50, 2))
    with pytest.raises(ad.InputError, match=r"diverged.*learning_rate"):
        ad.ANIRegressor(scaling=None, learning_rate=1e30, **QUICK).fit(1e20 * X, X[:, 0])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("hidden", (0,)),
        ("hidden", "wide"),
        ("hidden", (10**6,)),
        ("noise_variance", -1),
        ("noise_variance", "best"),
        ("noise_variance", []),
        ("noise_variance", np.nan),
        ("protocol", "mine"),
        ("anisotropic", "yes"),
        ("n_bootstrap", 1),
        ("n_bootstrap", 2.5),
        ("max_steps", 0),
        ("learning_rate", 0),
        ("scaling", "log"),
        ("n_jobs", 0),
        ("random_state", -1),
    ],
)
def test_a_bad_setting_is_named(led, name, value):
    with pytest.raises(ad.InputError, match=name):
        ad.ANIClassifier(**{name: value}).fit(led[0].X, led[0].y)
