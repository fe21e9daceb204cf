import pickle

import numpy as np
import pandas as pd
import pytest

import anidash as ad
from anidash.core.progress import Reporter
from anidash.selection import association, resamples
from anidash.selection.pruning import merit, sizes_below


def quick(**settings):
    return ad.ANISelector(**{"hidden": (6,), "n_bootstrap": 10, "random_state": 0} | settings)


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
            "town": town,
            "currency": "EUR",
            "gift": rng.random(n) < 0.5,
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(500, size=n), "D"),
            "luck": np.where(rng.random(n) < 0.1, np.nan, rng.standard_cauchy(n)),
        }
    )
    y = pd.Series(2 * size + 50 * (town == "south") + rng.normal(0, 10, n), name="price")
    return X, y, quick().fit(X, y)


def test_each_column_gets_its_verdict(shop):
    X, _, selector = shop
    table = selector.verdicts_
    assert table["verdict"].to_dict() == {
        "order id": "set aside",
        "size": "keep",
        "size, taped": "replaceable",
        "town": "keep",
        "currency": "set aside",
        "gift": "drop",
        "day": "drop",
        "luck": "drop",
    }
    assert table["substitute"].dropna().to_dict() == {"size, taped": "size"}
    assert table.loc[["size", "town"], "frequency"].tolist() == [1, 1]
    assert selector.transform(X).equals(X[["size", "town"]])
    assert all(any(name in note for note in selector.notes_) for name in ("order id", "currency"))


def test_the_errors_are_what_the_recipe_says(shop):
    _, y, selector = shop
    assert selector.error_ == pytest.approx(100, rel=0.3)
    assert selector.constant_error_ == pytest.approx(y.var(ddof=0))
    assert selector.error_ < selector.trees_error_ < selector.constant_error_
    assert selector.curve_["k"].tolist() == list(range(7))
    assert selector.curve_.query("chosen")["k"].tolist() == [2]


def test_tolerance_is_the_error_that_costs_five_percent(shop):
    # A slope of 2 turns an error of t in size into 4t² of squared error, and 5% of 100 is 5.
    tolerance = shop[2].verdicts_["tolerance"].dropna().to_dict()
    assert tolerance == {"size": pytest.approx(np.sqrt(5 / 4), rel=0.25)}


def test_dropped_columns_need_not_be_measured_again(shop):
    X, _, selector = shop
    blank = X.assign(**dict.fromkeys(X.columns.difference(selector.kept_), "not measured"))
    restored = pickle.loads(pickle.dumps(selector))
    assert np.array_equal(restored.predict(blank), selector.predict(X))


def test_the_order_of_the_columns_changes_nothing(shop):
    X, y, selector = shop
    mirrored = quick().fit(X.iloc[:, ::-1], y)
    columns = selector.verdicts_.columns.drop("rank")
    assert mirrored.verdicts_.iloc[::-1][columns].equals(selector.verdicts_[columns])
    assert mirrored.error_ == selector.error_


def test_columns_can_be_forced_in_and_out(shop):
    X, y, _ = shop
    selector = quick(keep=["Luck", "currency"], drop="size").fit(X, y)
    assert set(selector.kept_) == {"size, taped", "town", "luck", "currency"}
    assert selector.verdicts_.loc["size", "note"] == "You left it out."
    with pytest.raises(ad.InputError, match="both kept and dropped"):
        quick(keep=["size"], drop=[1]).fit(X, y)
    with pytest.raises(ad.InputError, match="did you mean 'town'"):
        quick(keep=["twon"]).fit(X, y)
    with pytest.raises(ad.InputError, match="True and False"):
        quick(keep=[False, False, True]).fit(X, y)


def test_revising_shows_what_a_column_was_worth(shop):
    X, y, selector = shop
    without = selector.revise(X, y, ["size"])
    assert without.error_ - selector.error_ == pytest.approx(50**2 * 2 / 9, rel=0.2)
    assert without.kept_ == ["size"]
    assert selector.kept_ == ["size", "town"]
    assert without.revise(X, y, ["town", "size"]).error_ == selector.error_
    assert selector.revise(X, y, []).error_ == selector.constant_error_


def test_columns_that_matter_only_together_are_kept_and_one_of_two_copies():
    data = ad.load_example("xor", n_noise=5, random_state=0)
    selector = quick().fit(data.X.assign(copy=data.X.x1), data.y)
    assert set(selector.kept_) in ({"x1", "x2"}, {"copy", "x2"})
    assert selector.verdicts_["verdict"].value_counts()["replaceable"] == 1
    assert selector.score(data.X_test.assign(copy=data.X_test.x1), data.y_test) > 0.95


def test_many_weak_columns_are_kept_although_none_is_proven():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((200, 30))
    assert len(quick().fit(X, X.sum(axis=1) + rng.standard_normal(200)).kept_) == 30


def test_noise_that_helps_a_little_by_chance_is_not_kept_jointly():
    # In this sample, shuffling all the unproven columns raises the loss by two standard errors.
    data = ad.load_example("example3", n_noise=20, random_state=123)
    kept = ad.ANISelector(random_state=123).fit(data.X, data.y).get_support()
    assert kept[0]
    assert not kept[10:].any()


def test_a_wide_table_is_sieved_and_each_fold_sieves_for_itself():
    X = np.random.default_rng(0).standard_normal((80, 700))
    assert quick().fit(X, X[:, 600] + X[:, 5]).get_support(indices=True).tolist() == [5, 600]
    noise = quick().fit(X, np.arange(80) % 2)
    assert noise.kept_ == []
    # Sieving on all rows first would bring this near 0.25.
    assert noise.curve_["error"][1:].mean() > 0.4
    assert any("Nothing predicts" in note for note in noise.notes_)
    assert np.allclose(noise.predict_proba(X), 0.5)
    assert noise.transform(X).shape == (80, 0)


def test_groups_and_copies_are_held_out_together():
    rng, groups = np.random.default_rng(0), np.arange(200) // 10
    people, y = rng.standard_normal((20, 10))[groups], groups % 2
    X = people + rng.normal(0, 0.05, people.shape)
    assert quick().fit(X, y).error_ < 0.1
    assert quick().fit(X, y, groups=groups).kept_ == []
    copied = quick().fit(people, y)
    assert copied.kept_ == []
    assert any("together with its copies" in note for note in copied.notes_)


def test_in_time_order_a_drifting_column_is_not_mistaken_for_a_cause():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((400, 4)).cumsum(axis=0)).add_prefix("walk")
    y = np.sin(np.arange(400) / 20) + rng.normal(0, 0.1, 400)
    assert quick().fit(X, y).kept_ != []
    assert quick(time_ordered=True).fit(X, y).kept_ == []


@pytest.mark.parametrize("overlap", [True, False])
def test_it_says_when_groups_keep_it_from_judging_on_the_future(overlap):
    X, step = np.random.default_rng(0).standard_normal((48, 2)), np.arange(48)
    groups = step % 8 if overlap else step // 6
    notes = quick(time_ordered=True, n_bootstrap=3).fit(X, X[:, 0] > 0, groups=groups).notes_
    assert any("overlap in time" in note for note in notes) == overlap


@pytest.mark.parametrize("n_units", [4, 9, 28])
def test_no_fold_in_time_sees_its_future(n_units):
    units = np.arange(n_units).repeat(3)
    training, held_out = resamples.folds_in_time(units, 7)
    assert held_out.sum(axis=1).tolist() == (units >= n_units // 2).tolist()
    for past, future in zip(training.T, held_out.T, strict=True):
        assert units[past].max() < units[future].min()


def test_a_leak_is_named_and_a_rare_class_gets_balanced_accuracy():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"dose": rng.standard_normal(400), "luck": rng.standard_normal(400)})
    y = X.dose + rng.standard_normal(400) > 2.2
    plain, weighed = (quick(class_weight=w).fit(X, y) for w in (None, "balanced"))
    assert plain.balanced_accuracy_ < 0.75 < weighed.balanced_accuracy_
    assert any("balanced accuracy" in note for note in plain.notes_)
    leaked = quick().fit(X.assign(billed=y * 40 + rng.random(400)), y)
    assert "gives the target away" in leaked.verdicts_.loc["billed", "note"]


def test_it_says_when_trees_do_better_and_follows_them_when_only_they_see_anything():
    X = np.random.default_rng(0).uniform(-1, 1, (400, 4))
    bent = quick(hidden=()).fit(X, X[:, 0] + 3 * X[:, 1] ** 2)
    assert any("Trees on all columns do clearly better" in note for note in bent.notes_)
    crossed = quick(hidden=()).fit(X, X[:, 0] * X[:, 1] > 0)
    assert sorted(crossed.kept_) == ["x0", "x1"]
    assert any("Only the trees" in note for note in crossed.notes_)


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


@pytest.mark.parametrize("seed", range(16))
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
        assert set(selector.kept_) == set(X.columns[selector.get_support()])
        assert np.isfinite([selector.error_, selector.trees_error_]).all()
        assert not pd.isna(selector.predict(X)).any()


def test_p_values_hold_their_level_and_see_a_bend():
    rng = np.random.default_rng(0)
    inputs = rng.standard_normal((200, 2000))
    bases = association.bases(inputs, np.arange(2000))
    p_values = bases.p_values(inputs[:, :1] ** 2 + rng.standard_normal((200, 1)), 200)
    assert p_values[0] < 1e-8
    assert 0.02 < (p_values[1:] < 0.05).mean() < 0.06


def test_relating_many_columns_can_be_stopped_midway():
    inputs = np.random.default_rng(0).standard_normal((20, 400))
    with pytest.raises(ad.Cancelled):
        association.bases(inputs, np.arange(400), Reporter(lambda update: update.fraction > 0.5))


def test_the_weaker_of_two_copies_goes_before_a_lesser_column():
    overlap = np.array([[1, 1, 0], [1, 1, 0], [0, 0, 1.0]])
    assert np.argsort(-merit(np.array([[1.2, 1.1, 0.3]]), overlap)[0]).tolist() == [0, 2, 1]
    assert sizes_below(24, 3) == [16, 11, 8, 7, 6, 5, 4, 3]
