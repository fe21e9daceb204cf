"""What each ranking method computes, against answers found another way."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.inspection import permutation_importance
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.metrics import mutual_info_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from anidash import ANIClassifier, InputError, load_example, rank
from anidash.core.ordinary import predict
from anidash.methods import mifs
from anidash.methods.running import UNTRUSTED, make_job, run
from anidash.parallel.progress import SILENT


@pytest.fixture(scope="module")
def plane():
    rng = np.random.default_rng(0)
    z = rng.uniform(-1, 1, (200, 4))
    X = pd.DataFrame(z * [1, 100, 0.01, 5] + [0, 1000, 3, -7], columns=list("abcd"))
    return X, z @ [3, -2, 1, 0] + rng.normal(0, 0.7, 200)


def evidence(X, y, method, **options):
    job = make_job(method, {"X": X, "y": y, "random_state": 0}, options, None, SILENT)
    return job, run(method, job, options)


def unit(vector):
    return np.ravel(vector) / np.linalg.norm(vector)


@pytest.mark.parametrize("points", ["boundary", "examples"])
def test_gvs_on_a_linear_model_is_the_unit_weight_vector(plane, points):
    X, y = plane[0], plane[1] > 0
    _, found = evidence(X, y, "gvs", hidden=(), n_restarts=1, points=points)
    weights = np.diff(found.networks[0].input_weights, axis=0)
    assert_allclose(found.scores, np.abs(unit(weights)), atol=1e-12)

    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y)
    ranking = rank(X, y, "gvs", model=model, points=points, random_state=0)
    assert_allclose(ranking.scores, np.abs(unit(model[-1].coef_)), atol=1e-7)
    assert_allclose(ranking.class_scores, [ranking.scores] * 2)
    signs = np.where(ranking.boundary.classes[:, :1], 1, -1)
    assert_allclose(ranking.boundary.normals, signs * unit(model[-1].coef_), atol=1e-7)
    assert ranking.error is None and ranking.model is model


@pytest.mark.parametrize("own", [True, False])
def test_gvs_points_lie_on_the_models_boundary_in_the_columns_own_units(plane, own):
    X, y = plane[0], plane[1] > 0
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y) if own else None
    ranking = rank(X, y, "gvs", model=model, n_points=50, random_state=0)
    assert_allclose(ranking.model.predict_proba(ranking.boundary.points), 0.5, atol=1e-3)
    assert_allclose(ranking.boundary.scale, X.std(ddof=0))
    assert len(ranking.boundary.points) == 50


def test_gvs_scores_each_class_by_its_own_boundaries():
    X = np.random.default_rng(0).uniform(-1, 1, (400, 2))
    y = np.where(X[:, 0] < 0, "left", np.where(X[:, 1] < 0, "low", "top"))
    scores = rank(X, y, "gvs", n_restarts=1, random_state=0).class_scores
    assert scores.loc["left", "x0"] > 0.9 > 0.3 > scores.loc["left", "x1"]
    assert scores.loc[["low", "top"], "x1"].min() > 0.45


def test_gvs_says_when_a_class_or_the_whole_model_has_no_boundary(plane):
    X, y = plane[0].to_numpy(), (plane[1] > 0).astype(int)
    y[:2] = 2
    model = make_pipeline(StandardScaler(), LogisticRegression(C=0.1)).fit(X, y)
    ranking = rank(X, y, "gvs", model=model, random_state=0)
    assert ranking.class_scores.loc[2].isna().all() and ranking.order[0] == "x0"
    assert any("No boundary was found for the classes '2'" in note for note in ranking.notes)
    ranking = rank(X, y == 2, "gvs", model=model.fit(X, y == 2), random_state=0)
    assert not ranking.scores.any() and ranking.boundary is None
    assert any("every score is 0" in note for note in ranking.notes)


def test_gvs_reads_a_pipeline_with_categories_and_missing_values(plane):
    X = plane[0].assign(kind=list("uvwx") * 50, shop=list("ppppqqqq") * 25)
    y = plane[1] + 5 * X["kind"].isin(["u", "v"]) > 2.5
    X.loc[::9, "a"] = np.nan
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    columns = make_column_transformer((OneHotEncoder(), ["kind", "shop"]), remainder=numbers)
    model = make_pipeline(columns, LogisticRegression()).fit(X, y)
    ranking = rank(X, y, "gvs", model=model, n_points=200, random_state=0)
    assert set(ranking.order[:3]) == {"a", "b", "kind"}


@pytest.mark.parametrize("points", ["boundary", "examples"])
@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeClassifier(random_state=0),
        RandomForestClassifier(5, random_state=0),
        HistGradientBoostingClassifier(max_iter=10),
        KNeighborsClassifier(),
    ],
)
def test_gvs_refuses_a_model_with_no_gradients(plane, model, points):
    X, y = plane[0], plane[1] > 0
    with pytest.raises(InputError, match="has no gradients to give"):
        rank(X, y, "gvs", model=model.fit(X, y), points=points, n_points=50, random_state=0)


def test_gvs_refuses_a_model_that_is_not_fitted_to_this_table(plane):
    X, y = plane[0], plane[1] > 0
    with pytest.raises(InputError, match="not fitted"):
        rank(X, y, "gvs", model=LogisticRegression())
    with pytest.raises(InputError, match="knows the classes"):
        rank(X, y, "gvs", model=KNeighborsClassifier().fit(X, np.where(y, "yes", "no")))


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("gvs", {}),
        ("gvs", {"points": "examples"}),
        ("gvs", {"loss": "squared"}),
        ("gvs", {"network": "rbf"}),
        ("gvs", {"network": "wavelet"}),
        ("priddy", {}),
        ("ocd", {}),
        ("ard", {"n_updates": 120, "hidden": 6, "n_folds": 0, "direct": True}),
    ],
)
def test_xor_is_found(method, options):
    data = load_example("xor", n_rows=250, n_noise=4, random_state=0)
    options = options if method == "ard" else options | {"n_restarts": 1, "iterations": 100}
    ranking = rank(data.X, data.y, method, random_state=0, **options)
    assert sorted(ranking.order[:2]) == ["x1", "x2"]
    assert np.mean(ranking.model.predict(data.X_test) != data.y_test) < 0.15


def test_a_linear_method_admits_that_it_cannot_see_xor():
    data = load_example("xor", random_state=0)
    assert UNTRUSTED in rank(data.X, data.y, "lasso", random_state=0).notes


@pytest.mark.parametrize("n_pseudo", [0, 4])
def test_priddy_matches_finite_differences_over_rows_and_pseudo_samples(plane, n_pseudo):
    y = np.digitize(plane[1], [-1, 1])
    job, found = evidence(plane[0], y, "priddy", n_restarts=1, n_pseudo=n_pseudo)
    inputs, network = job.rows.inputs.astype(float), found.networks[0]
    for j, axis in enumerate(np.eye(4)):
        sweep = np.linspace(inputs[:, j].min(), inputs[:, j].max(), n_pseudo)
        at = np.vstack([inputs, *(np.where(axis, value, inputs) for value in sweep)])
        rises = predict(network, at + 1e-6 * axis) - predict(network, at - 1e-6 * axis)
        assert found.scores[j] == pytest.approx(np.abs(rises / 2e-6).sum(axis=1).mean(), rel=1e-4)


def test_ocd_is_the_damage_to_a_linear_model_and_notes_a_missed_minimum(plane):
    options = {"n_restarts": 1, "hidden": (), "early_stopping": False}
    job, found = evidence(*plane, "ocd", weight_decay=0, **options)
    rows, network = job.rows.take(~found.held_out[0][0]), found.networks[0]
    for j in range(4):
        cut = np.where(np.arange(4) == j, 0, rows.inputs)
        losses = [np.mean((network.outputs(x) - rows.targets) ** 2) / 2 for x in (cut, rows.inputs)]
        assert found.scores[j] == pytest.approx(losses[0] - losses[1], abs=1e-6)
    assert found.notes == []
    assert "stopped short" in rank(*plane, "ocd", iterations=2, random_state=0).notes[-1]


def test_mutual_information_is_scikit_learns_with_miller_madows_correction():
    codes = np.random.default_rng(0).integers(3, size=(2, 500))
    codes[1, :200] = codes[0, :200]
    expected = mutual_info_score(*codes) - (3 - 1) * (3 - 1) / (2 * 500)
    assert mifs.information(codes[:1], codes[1], np.ones(500))[0] == pytest.approx(expected)


@pytest.mark.parametrize("classes", [True, False])
def test_mifs_passes_over_a_duplicate_unless_beta_is_zero(plane, classes):
    X, y = plane[0].assign(twin=plane[0]["a"]), plane[1] > 0 if classes else plane[1]
    assert rank(X, y, "mifs", beta=0).order[:2] == ["a", "twin"]
    order = rank(X, y, "mifs").order
    assert order[:2] == ["a", "b"] and order[-1] == "twin"


def test_the_lasso_and_ridge_rankings_are_scikit_learns_models(plane):
    X, y = plane
    z, target = StandardScaler().fit_transform(X), (y - y.mean()) / y.std()
    ranking = rank(X, y, "lasso", noise_variance=1.2, random_state=0)
    sizes = np.abs(np.linalg.lstsq(z, ranking.model.predict(X) / y.std())[0])
    theirs = Lasso(alpha=1.2 * sizes.sum() / 4, tol=1e-12).fit(z, target).coef_
    assert_allclose(ranking.scores**2, 4 * np.abs(theirs) / np.abs(theirs).sum(), atol=1e-5)
    assert ranking.scores["d"] == 0 and ranking.order == list("abcd")
    assert 1 < ranking.details["effective_parameters"] < 3

    ranking = rank(X, y, "lasso", noise_variance=1.2, anisotropic=False, random_state=0)
    assert_allclose(ranking.scores, np.abs(Ridge(1.2 * 200).fit(z, target).coef_), atol=1e-6)


def test_permutation_matches_scikit_learns(plane):
    job, found = evidence(*plane, "permutation", n_trees=5, n_repeats=100)
    rows, forest = job.rows.take(found.held_out[0][0]), found.model.function.functions[0].estimator
    settings = {"scoring": "neg_mean_squared_error", "n_repeats": 60, "random_state": 0}
    theirs = permutation_importance(forest, rows.inputs, rows.targets[:, 0], **settings)
    assert_allclose(found.replicates[0], theirs.importances_mean, rtol=0.1, atol=0.02)


def test_ard_shrinks_useless_inputs_and_reports_on_its_chains(plane):
    options = {"hidden": 4, "n_folds": 0, "random_state": 0}
    ranking = rank(*plane, "ard", n_updates=200, **options)
    assert ranking.order == list("abcd") and ranking.error is None
    without = rank(*plane, "ard", n_updates=200, levels=0, **options).scores
    assert ranking.scores["d"] < without["d"] and ranking.scores["a"] > without["a"]
    assert 0.6 < ranking.details["acceptance_rate"] < 0.95
    short = rank(*plane, "ard", n_updates=12, **options)
    assert short.details["r_hat"] > 1.2 and any("chains disagree" in note for note in short.notes)


def test_ani_and_ni_are_the_estimators(plane):
    X, y = plane[0], plane[1] > 0
    options = {"n_bootstrap": 6, "noise_variance": 0.3, "max_steps": 50, "random_state": 3}
    model, ranking = ANIClassifier(**options).fit(X, y), rank(X, y, **options)
    assert_allclose(ranking.scores, model.relevance_)
    assert (ranking.error, len(ranking.replicates)) == (model.error_, 6)
    plain = ANIClassifier(anisotropic=False, **options).fit(X, y)
    assert_allclose(rank(X, y, "ni", **options).scores, plain.fan_out_)


def test_outliers_do_not_hide_a_column_from_mifs():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((400, 3)), columns=list("abc"))
    y = np.sin(4 * X["a"]) + 0.5 * X["b"] > 0
    X.loc[:1, "a"] = -1e6, 1e6
    assert rank(X, y, "mifs").order == list("abc")
