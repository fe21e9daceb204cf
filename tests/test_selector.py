import pickle
import threading

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import is_classifier, is_regressor
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import anidash as ad
from anidash.learners import dataset, trees
from anidash.selection import eliminate


def quick(**settings):
    return ad.ANISelector(**{"hidden": (6,), "n_bootstrap": 10, "random_state": 0} | settings)


def linear(**settings):
    return quick(learners="linear", **settings)


def normal(n_rows=300, seed=0):
    """Columns a to f, and noise for the target."""
    values = np.random.default_rng(seed).standard_normal((n_rows, 7))
    return pd.DataFrame(values[:, :6], columns=list("abcdef")), values[:, 6]


@pytest.fixture(scope="module")
def shop():
    """Price follows size and town; every other column is a trap of one kind."""
    rng, n = np.random.default_rng(0), 300
    size, town = rng.normal(80, 20, n), rng.choice(["north", "south", "east"], n)
    X = pd.DataFrame(
        {
            "order id": np.arange(1000, 1000 + n),
            "size": size,
            "size, taped": size + rng.normal(0, 6, n),
            "size, feet": 10.76 * size,
            "town": town,
            "currency": "EUR",
            "gift": rng.random(n) < 0.5,
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(500, size=n), "D"),
            "luck": np.where(rng.random(n) < 0.1, np.nan, rng.standard_cauchy(n)),
        }
    )
    y = pd.Series(2 * size + 50 * (town == "south") + rng.normal(0, 10, n), name="price")
    return X, y, quick().fit(X, y)


def sized(selector):
    """The one of the two exact measures of size that was kept, and the other."""
    return sorted(["size", "size, feet"], key=lambda name: name not in selector.kept_)


def test_each_column_gets_its_verdict(shop):
    X, _, selector = shop
    table, (size, copy) = selector.verdicts_, sized(selector)
    assert table["verdict"].to_dict() == {
        "order id": "set aside",
        size: "keep",
        copy: "replaceable",
        "size, taped": "drop",
        "town": "keep",
        "currency": "set aside",
        "gift": "drop",
        "day": "drop",
        "luck": "drop",
    }
    assert table["substitute"].dropna().to_dict() == {copy: size}
    assert f"{size!r} accounts for 91% of its variation" in table.loc["size, taped", "note"]
    assert table.loc[["town", "gift"], "frequency"].tolist() == [1, 0]
    assert any(
        f"interchangeable, one swap at a time: {size!r} with {copy!r}" in note
        for note in selector.notes_
    )
    assert selector.transform(X).equals(X[[size, "town"]])
    assert all(any(name in note for note in selector.notes_) for name in ("order id", "currency"))


def test_the_errors_are_what_the_recipe_says(shop):
    _, y, selector = shop
    for low, high in selector.error_interval_, selector.full_error_interval_:
        assert low < 100 < high
        # A mean of n squared normal errors is known to within 1.96 √(2/n).
        assert np.log(high / low) / 2 == pytest.approx(1.96 * np.sqrt(2 / 300), rel=0.2)
    assert selector.constant_error_ == pytest.approx(y.var(ddof=0))
    assert selector.score_ == pytest.approx(1 - selector.error_ / y.var(ddof=0))
    assert selector.error_ < selector.trees_error_ < selector.constant_error_
    assert f"with a typical error of {selector.error_**0.5:.3g} (RMSE)" in selector.summary_
    assert f"R² {selector.score_:.3f}" in selector._repr_mimebundle_()["text/html"]


def test_the_curve_names_the_columns_of_every_size(shop):
    curve = shop[2].curve_
    assert curve["k"].tolist() == curve["columns"].map(len).tolist() == list(range(8))
    assert curve.query("chosen")["columns"].tolist() == [shop[2].kept_]


def test_each_change_is_measured_with_an_interval(shop):
    table = shop[2].verdicts_
    # A third of the rows are in the south, which adds 50.
    assert table.loc["town", "change_low"] < 50**2 * 2 / 9 < table.loc["town", "change_high"]
    assert table.loc["town", "change_low"] > 300
    assert table.loc[["gift", "luck", "day"], "change"].abs().max() < 5
    assert table.loc[["order id", "currency"], "change"].isna().all()


def test_tolerance_is_the_error_that_costs_five_percent(shop):
    # A slope of 2 turns an error of t in size into 4t² of squared error, and 5% of 100 is 5.
    size = sized(shop[2])[0]
    expected = np.sqrt(5 / 4) * (1 if size == "size" else 10.76)
    assert shop[2].verdicts_["tolerance"].dropna().to_dict() == {
        size: pytest.approx(expected, rel=0.2)
    }


def test_joint_tolerances_hold_when_every_column_is_off_at_once():
    (X, e), (fresh, noise) = normal(), normal(20_000, 1)
    selector = linear().fit(X, X.sum(axis=1) + e)
    blur = normal(20_000, 2)[0]

    def error(field):
        off = fresh + blur * selector.verdicts_[field] if field else fresh
        return np.mean((selector.predict(off) - fresh.sum(axis=1) - noise) ** 2)

    assert error("joint_tolerance") / error(None) == pytest.approx(1.05, abs=0.015)
    assert error("tolerance") / error(None) == pytest.approx(1.3, abs=0.08)


def test_dropped_columns_need_not_be_measured_again(shop):
    X, _, selector = shop
    blank = X.assign(**dict.fromkeys(X.columns.difference(selector.kept_), "not measured"))
    restored = pickle.loads(pickle.dumps(selector))
    assert np.array_equal(restored.predict(blank), selector.predict(X))
    assert np.array_equal(selector.predict(X[selector.kept_]), selector.predict(X))
    with pytest.raises(ad.InputError, match="town"):
        selector.predict(X.drop(columns="town"))


def test_the_order_of_the_columns_and_the_threads_change_nothing(shop):
    X, y, selector = shop
    mirrored = quick(n_jobs=1).fit(X.iloc[:, ::-1], y)
    columns = selector.verdicts_.columns.drop("rank")
    assert mirrored.verdicts_.iloc[::-1][columns].equals(selector.verdicts_[columns])
    assert mirrored.error_ == selector.error_


def test_the_same_rows_get_the_same_folds_under_any_seed_and_in_any_order():
    X, e = normal(1000)
    X, y = X[["a", "b"]], X.a + X.b + e
    first = linear().fit(X, y)
    assert linear(random_state=1).fit(X[::-1], y[::-1]).error_ == pytest.approx(
        first.error_, rel=1e-5
    )
    # Folds that differed in kind would each be predicted badly by the others.
    assert first.error_ == pytest.approx(np.mean(e**2), rel=0.01)


def test_columns_can_be_forced_in_and_out(shop):
    X, y, _ = shop
    selector = linear(keep=["Luck", "currency"], drop=["size", "size, feet"]).fit(X, y)
    assert set(selector.kept_) == {"size, taped", "town", "luck", "currency"}
    assert selector.verdicts_.loc["size", "note"].startswith("You left it out.")
    with pytest.raises(ad.InputError, match="both kept and dropped"):
        quick(keep=["size"], drop=[1]).fit(X, y)
    with pytest.raises(ad.InputError, match="did you mean 'town'"):
        quick(keep=["twon"]).fit(X, y)
    with pytest.raises(ad.InputError, match="True and False"):
        quick(keep=[False, False, True]).fit(X, y)


def test_revising_shows_what_a_column_was_worth(shop):
    X, y, selector = shop
    size = sized(selector)[0]
    without = selector.revise(X, y, [size])
    assert without.error_ - selector.error_ == pytest.approx(50**2 * 2 / 9, rel=0.2)
    assert without.kept_ == [size]
    assert without.verdicts_.loc["town", "note"].startswith(
        "You left it out. Adding it would help."
    )
    assert selector.kept_ == [size, "town"]
    assert without.revise(X, y, ["town", size]).error_ == selector.error_
    assert selector.revise(X, y, []).error_ == selector.constant_error_


@pytest.mark.parametrize("other", ["rows", "order", "target", "weights", "groups"])
def test_revising_on_other_rows_is_refused(shop, other):
    X, y, selector = shop
    given = {
        "rows": {"X": X[1:], "y": y[1:]},
        "order": {"X": X[::-1], "y": y[::-1]},
        "target": {"y": 2 * y},
        "weights": {"sample_weight": 1 + np.arange(300) % 2},
        "groups": {"groups": np.arange(300) // 10},
    }[other]
    with pytest.raises(ad.InputError, match="same rows"):
        selector.revise(**{"X": X, "y": y} | given, columns=["town"])


def test_networks_win_where_the_problem_is_smooth_and_trees_where_it_jumps():
    arm = ad.load_example("arm", random_state=0)
    selector = ad.ANISelector(random_state=0).fit(arm.X, arm.y)
    assert (sorted(selector.kept_), selector.learner_) == (["x1", "x2"], "ani")
    assert np.square(selector.predict(arm.X_test) - arm.y_test).sum(axis=1).mean() < 0.0066
    assert selector.verdicts_["relevance"].iloc[4:].max() < 0.3

    X, fresh = normal(1000)[0].iloc[:, :3], normal(1000, 1)[0].iloc[:, :3]
    selector = quick().fit(X, np.sin(12 * X.b) > 0)
    assert (selector.kept_, selector.learner_) == (["b"], "trees")
    assert selector.score(fresh, np.sin(12 * fresh.b) > 0) > 0.9


def test_two_columns_whose_difference_matters_are_both_kept():
    X, e = normal()
    X = X.assign(cost=100 + 20 * X.pop("a"))
    X = X.assign(revenue=X.cost + 10 + 5 * X.pop("b"))
    selector = quick().fit(X, X.revenue - X.cost + e)
    assert sorted(selector.kept_) == ["cost", "revenue"]
    assert selector.error_ == pytest.approx(1, rel=0.2)


@pytest.mark.parametrize("tail", ["exponential", "student"])
def test_a_long_tail_does_not_hide_the_signal(tail):
    X, e = normal(seed=1)
    y = (
        np.exp(1.5 * X.a + X.b + e / 2)
        if tail == "exponential"
        else X.a + X.b + e / np.abs(normal(seed=9)[1]) ** 0.6
    )
    assert {"a", "b"} <= set(quick().fit(X, y).kept_)


def test_a_positive_target_can_be_judged_on_the_log_scale():
    X, e = normal()
    y = np.exp(1.5 * X.a + X.b + e / 2)
    assert any("log_target" in note for note in linear().fit(X, y).notes_)
    selector = linear(log_target=True).fit(X, y)
    assert sorted(selector.kept_) == ["a", "b"]
    assert selector.error_ == pytest.approx(0.25, rel=0.2)
    assert selector.predict(X) == pytest.approx(np.exp(1.5 * X.a + X.b), rel=0.35)
    with pytest.raises(ad.InputError, match="below zero"):
        linear(log_target=True).fit(X, y - 1)


def test_a_column_with_a_code_in_it_is_kept_and_the_code_is_named():
    X, e = normal()
    selector = quick().fit(X.assign(a=X.a.mask(X.index % 10 == 0, -999)), X.a + X.b / 2 + 0.3 * e)
    assert sorted(selector.kept_) == ["a", "b"]
    assert any("999" in note for note in selector.notes_)


def test_a_class_of_two_rows_does_not_hide_two_clean_ones():
    X, _ = normal()
    y = np.where(X.index < 2, "rare", np.where(X.a > 0, "high", "low"))
    assert quick(class_weight="balanced").fit(X, y).kept_[0] == "a"


def test_columns_that_matter_only_together_are_kept_and_one_of_two_copies():
    data = ad.load_example("xor", n_noise=5, random_state=0)
    selector = quick().fit(data.X.assign(copy=data.X.x1), data.y)
    assert set(selector.kept_) in ({"x1", "x2"}, {"copy", "x2"})
    assert selector.verdicts_["verdict"].value_counts()["replaceable"] == 1
    assert selector.score(data.X_test.assign(copy=data.X_test.x1), data.y_test) > 0.95


def test_a_source_is_kept_and_not_its_noisy_copy():
    X, noise = normal(1000)
    X = X[["a"]].assign(b=X["a"] + X["b"] / 2)
    assert linear(max_loss=0.4).fit(X, X["a"] + noise).kept_ == ["a"]


def test_many_weak_columns_are_kept_although_none_is_proven():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((200, 30))
    selector = linear().fit(X, X.sum(axis=1) + rng.standard_normal(200))
    assert len(selector.kept_) == 30
    assert set(range(21)) <= set(selector.curve_["k"])
    assert selector.verdicts_["gain"].sum() == pytest.approx(
        selector.constant_error_ - selector.error_
    )
    assert not selector.verdicts_["note"].str.contains("not measured").any()


@pytest.mark.parametrize(("noise", "weight"), [(0.02, 0.02), (3, 0.6)])
def test_the_default_is_strict_on_clean_and_on_noisy_tables(noise, weight):
    X, e = normal(3000)
    y = X.a + weight * X.b + noise * e
    assert sorted(linear().fit(X, y).kept_) == ["a", "b"]
    assert linear(max_loss=1.5).fit(X, y).kept_ == ["a"]


def test_a_column_that_adds_less_than_the_margin_is_dropped_and_that_is_said():
    X, e = normal(5000, 3)
    X = X.assign(b=X.a + X.b)[["a", "b"]]
    selector = linear().fit(X, 2 * X.a + 0.17 * X.b + e)
    assert selector.kept_ == ["a"]
    assert selector.verdicts_.loc["b", "change"] == pytest.approx(-(0.17**2), rel=0.3)


def test_a_dropped_column_that_goes_with_the_target_is_said_to_be_covered():
    X, e = normal(1000)
    selector = linear().fit(X.assign(c=X.a + 2 * X.c), (X.a + 0.3 * e).rename("a"))
    assert selector.verdicts_.loc["c", "note"].startswith(
        "Related to a, but the kept columns do about as well without it."
    )
    assert selector.verdicts_.loc["d", "note"].startswith("The kept columns do about as well")


def test_a_wide_table_is_screened_and_each_fold_screens_for_itself(monkeypatch):
    monkeypatch.setattr(eliminate, "MAX_FEATURES", 40)
    X = np.random.default_rng(0).standard_normal((80, 400))
    selector = linear().fit(X, X[:, 300] + 0.2 * X[:, 5])
    assert selector.get_support(indices=True).tolist() == [5, 300]
    assert any("only the 40 columns" in note for note in selector.notes_)
    noise = linear().fit(X, np.arange(80) % 2)
    assert noise.kept_ == []
    # Screening on all rows first would bring this near 0.25.
    assert noise.curve_["error"][1:].mean() > 0.4
    assert (
        noise.summary_.startswith("Nothing was found")
        and "rows in all would tell" in noise.summary_
    )
    assert np.allclose(noise.predict_proba(X), 0.5)
    assert len(noise.undecided_) == 400 and np.array_equal(noise.transform(X), X)


def test_with_plenty_of_rows_noise_is_dropped():
    X, e = normal(5000)
    selector = linear().fit(X, e)
    assert set(selector.verdicts_["verdict"]) == {"drop"}
    with pytest.warns(UserWarning, match="No column was kept.*better than guessing"):
        assert selector.transform(X).shape == (5000, 0)


def test_noise_is_seldom_taken_for_signal():
    kept = [linear(random_state=seed).fit(*normal(60, seed)).kept_ for seed in range(20)]
    assert sum(map(bool, kept)) <= 1


def test_a_long_table_is_judged_on_a_sample_and_says_so(monkeypatch):
    monkeypatch.setattr(dataset, "MAX_ROWS", 500)
    X, e = normal(2000)
    selector = linear().fit(X, X.a + e)
    assert selector.kept_ == ["a"]
    assert any("on 500 of the 2,000 rows" in note for note in selector.notes_)


def test_groups_and_copies_are_held_out_together():
    rng, groups = np.random.default_rng(0), np.arange(200) // 10
    people, y = rng.standard_normal((20, 6))[groups], groups % 2
    X = people + rng.normal(0, 0.05, people.shape)
    assert quick().fit(X, y, groups=groups).kept_ == []
    copied = quick(learners="trees").fit(people, y)
    assert copied.kept_ == []
    assert copied.curve_["error"].min() > 0.25
    assert any("held out together" in note for note in copied.notes_)


def test_a_few_groups_are_enough_for_a_signal_within_them():
    X, e = normal(120)
    assert linear().fit(X, X.a + 0.3 * e, groups=np.arange(120) % 4).kept_ == ["a"]


def test_in_time_order_every_estimate_is_for_later_rows():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((400, 4)).cumsum(axis=0)).add_prefix("walk")
    y = np.sin(np.arange(400) / 20) + rng.normal(0, 0.1, 400)
    timed = {"learners": ("trees", "linear"), "time_ordered": True}
    selector = quick(**timed).fit(X, y)
    assert selector.kept_ == []
    revised = selector.revise(X, y, X.columns)
    assert revised.error_ > selector.constant_error_
    assert quick(**timed, keep=X.columns).fit(X, y).error_ > selector.constant_error_
    assert linear(time_ordered=True).fit(X, y + X.walk1).kept_[0] == "walk1"


@pytest.mark.parametrize("overlap", [True, False])
def test_it_says_when_groups_keep_it_from_judging_on_the_future(overlap):
    X, step = np.random.default_rng(0).standard_normal((48, 2)), np.arange(48)
    groups = step % 8 if overlap else step // 6
    notes = linear(time_ordered=True).fit(X, X[:, 0] > 0, groups=groups).notes_
    assert any("overlap in time" in note for note in notes) == overlap


def test_a_leak_is_named_and_a_rare_class_gets_balanced_accuracy():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"dose": rng.standard_normal(400), "luck": rng.standard_normal(400)})
    y = X.dose + rng.standard_normal(400) > 2.2
    plain, weighed = (linear(class_weight=w).fit(X, y) for w in (None, "balanced"))
    assert plain.balanced_accuracy_ < 0.75 < weighed.balanced_accuracy_
    assert any("read the AUC" in note for note in plain.notes_)
    leaked = linear().fit(X.assign(billed=y * 40 + rng.random(400)), y.rename(None))
    assert "may give the target away" in leaked.verdicts_.loc["billed", "note"]


def test_several_targets_keep_what_any_of_them_needs():
    X = np.random.default_rng(0).standard_normal((150, 4))
    selector = quick().fit(X, np.column_stack([1000 * X[:, 0], X[:, 2] / 1000]))
    assert sorted(selector.kept_) == ["x0", "x2"]
    assert not hasattr(selector, "predict_proba")


def test_too_little_to_validate_is_refused():
    X = np.random.default_rng(0).standard_normal((30, 2))
    with pytest.raises(ad.InputError, match="8 usable rows"):
        quick().fit(X[:8], X[:8, 0])
    with pytest.raises(ad.InputError, match="only 3 groups"):
        quick().fit(X, X[:, 0], groups=np.arange(30) % 3)


@pytest.mark.parametrize("unit", [1e-100, 1e100])
def test_the_curve_is_the_same_in_any_unit_of_the_target(unit):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((150, 10))
    y = X @ 0.7 ** np.arange(10) + 0.3 * rng.standard_normal(150)
    plain, scaled = (linear().fit(X, target).curve_ for target in (y, unit * y))
    assert not plain["measured"].all()
    for figure in "error", "standard_error":
        assert (scaled[figure] / unit**2).tolist() == pytest.approx(plain[figure], rel=1e-3)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(12))
def test_any_generated_table_gives_a_result_or_an_input_error(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.choice([10, 12, 25, 60]))
    makers = [
        lambda: rng.standard_cauchy(n) * 10.0 ** rng.integers(-200, 200),
        lambda: np.where(rng.random(n) < 0.4, rng.choice([np.nan, np.inf]), rng.random(n)),
        lambda: rng.choice(np.array(["a", "=b", "", None], object), n),
        lambda: rng.integers(rng.integers(2, 5), size=n),
        lambda: np.arange(n) == 0,
        lambda: np.arange(n) % 2,
        lambda: pd.to_datetime(rng.integers(10**9, size=n), unit="s"),
    ]
    X = pd.DataFrame({j: makers[kind]() for j, kind in enumerate(rng.integers(7, size=4))})
    y = X[0].copy() if seed % 2 else makers[rng.integers(6)]()
    groups = rng.integers(6, size=n) if seed % 3 == 0 else None
    weights = rng.integers(3, size=n) if seed % 5 == 0 else None
    selector = quick(
        hidden=2, n_bootstrap=3, time_ordered=seed % 4 == 0, keep=[1] * (seed % 7 == 0)
    )
    try:
        selector.fit(X, y, groups, weights)
    except ad.InputError:
        assert not hasattr(selector, "verdicts_")
    else:
        assert sorted(selector.verdicts_["rank"]) == [1, 2, 3, 4]
        assert {*selector.kept_, *selector.undecided_} == set(X.columns[selector.get_support()])
        assert np.isfinite([selector.error_, selector.trees_error_]).all()
        assert not pd.isna(selector.predict(X)).any()


def test_it_is_a_classifier_or_a_regressor_to_scikit_learn():
    X, y = load_iris(return_X_y=True)
    selector = linear(task="classification")
    assert is_classifier(selector) and is_regressor(linear(task="regression"))
    assert cross_val_score(selector, X, y, cv=3).min() > 0.9
    assert (
        cross_val_score(
            linear(),
            X[50:][np.arange(100) * 37 % 100],
            y[50:][np.arange(100) * 37 % 100],
            cv=2,
            scoring="roc_auc",
        ).min()
        > 0.9
    )


def test_frames_come_out_with_the_types_that_they_came_in():
    X, e = normal(100)
    X = X.assign(a=(10 * X.a).round().astype("Int64").mask(X.index == 0), b=X.b.astype("float32"))
    y = X.a.fillna(0).astype(float) + 10 * X.b + e
    selector = linear().fit(X, y)
    pd.testing.assert_frame_equal(selector.transform(X), X[["a", "b"]])
    plain = X.assign(a=X.a.fillna(0).astype(int))
    assert np.array_equal(selector.transform(plain), plain[["a", "b"]].to_numpy())
    pd.testing.assert_frame_equal(
        selector.set_output(transform="pandas").transform(plain), plain[["a", "b"]]
    )
    for table in pl.from_pandas(X), pl.from_pandas(plain):
        kept = selector.set_output(transform="polars").fit_transform(table, y.to_numpy())
        assert kept.equals(table.select("a", "b")) and kept.schema == table.select("a", "b").schema
    assert make_pipeline(linear(), LinearRegression()).fit(plain, y).score(plain, y) > 0.98


def test_without_lightgbm_it_runs_and_says_what_to_install(monkeypatch):
    monkeypatch.setattr(trees, "library", lambda: None)
    X, e = normal(100)
    selector = quick(learners=("trees", "linear")).fit(X, X.a + e / 2)
    assert (selector.kept_, selector.learner_) == (["a"], "linear")
    assert any("brew install libomp" in note for note in selector.notes_)
    with pytest.raises(ad.InputError, match="libomp"):
        quick(learners=["trees"]).fit(X, e)


def test_progress_gives_a_relevance_for_every_column():
    X, e = normal()
    updates = []
    # Threads report only at intervals, and a small network can be trained between two of them.
    quick(n_jobs=1).fit(X, X.a + e / 2, progress=updates.append)
    assert {len(update.relevance) for update in updates if update.relevance is not None} == {6}


def test_progress_offers_provisional_answers_from_the_callers_thread_and_can_stop():
    X, e = normal()
    updates, selector = [], quick()

    def watch(update):
        updates.append((update, threading.current_thread()))
        return update.fraction > 0.97

    with pytest.raises(ad.Cancelled):
        selector.fit(X, X.a + e / 2, progress=watch)
    assert not hasattr(selector, "kept_")
    assert {thread for _, thread in updates} == {threading.current_thread()}
    first = next(update for update, _ in updates if update.provisional)
    assert first.fraction < 0.2 and first.provisional.summary.startswith("So far: ")
    last = updates[-1][0].provisional
    assert "a" in last.columns and len(last.columns) < 3
    assert last.error == pytest.approx(0.25, rel=0.25)


@pytest.mark.parametrize(("n_classes", "n_columns"), [(3, 1), (6, 1), (6, 3), (10, 5)])
def test_the_linear_model_matches_discriminant_analysis_on_few_columns(n_classes, n_columns):
    rng = np.random.default_rng(0)
    y = np.arange(3200) % n_classes
    centres = rng.permuted(np.tile(np.linspace(-3, 3, n_classes), (n_columns, 1)), axis=1).T
    X = centres[y] + rng.standard_normal((len(y), n_columns))
    ours = linear(keep=[f"x{j}" for j in range(n_columns)]).fit(X[:200], y[:200])
    theirs = LinearDiscriminantAnalysis().fit(X[:200], y[:200])
    brier = [
        np.square(model.predict_proba(X[200:]) - np.eye(n_classes)[y[200:]]).sum(axis=1).mean()
        for model in (ours, theirs)
    ]
    assert brier[0] == pytest.approx(brier[1], abs=0.02)


@pytest.mark.filterwarnings("ignore:.*does not know")
@pytest.mark.parametrize("learner", ["linear", "ani"])
def test_many_small_categories_do_not_flatter_the_stated_error(learner):
    """A new row's shop is often one that was too rare to learn, so a held-out row's must be too."""
    stated = fresh = 0
    for rng in map(np.random.default_rng, range(3)):
        shops = rng.integers(120, size=3250)
        X = pd.DataFrame({"shop": [f"s{shop}" for shop in shops]})
        y = rng.standard_normal(120)[shops] + 0.2 * rng.standard_normal(3250)
        selector = quick(learners=learner, validation="rows", explain=False).fit(X[:250], y[:250])
        assert selector.kept_ == ["shop"]
        stated += selector.error_
        fresh += np.mean(np.square(selector.predict(X[250:]) - y[250:]))
    assert 0.9 < stated / fresh < 1.4


def test_one_column_of_a_linear_target_may_be_used_in_a_curve():
    """The day of the month is the day of the year, less the days before that month."""
    days = pd.date_range("2023-01-01", "2023-12-31").repeat(3)
    X = pd.DataFrame({"day of year": days.day_of_year, "before": days.day_of_year - days.day})
    selector = quick(keep=["day of year"], max_features=1, validation="rows", explain=False)
    assert selector.fit(X, days.day * 1.0).score_ > 0.7
