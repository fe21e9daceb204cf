"""Partial dependence, against predictors whose formula is known."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import anidash as ad
from anidash.errors import InputError
from anidash.plots.partial import partial_dependence


def regressor(formula, *kept):
    return SimpleNamespace(task_="regression", kept_=kept, predict=formula)


def test_other_columns_are_averaged_and_not_held_at_their_mean():
    X = pd.DataFrame({"a": [1.0, 2, 3, 3], "b": [-2.0, 0, 0, 2]}, index=[7, 7, 3, 1])
    before = X.copy()
    a, b = partial_dependence(regressor(lambda t: t["a"] * t["b"] ** 2, "a", "b"), X)
    assert (a.column, a.kind, a.values.tolist()) == ("a", "number", [1, 2, 3])
    assert a.predictions.tolist() == [[2], [4], [6]]
    assert b.predictions.tolist() == [[9], [0], [9]]
    assert sorted(a.examples[:, :, 0].tolist()) == [[0, 0, 0]] * 2 + [[4, 8, 12]] * 2
    pd.testing.assert_frame_equal(X, before)


def test_outliers_gaps_and_infinities_stay_off_the_grid():
    X = pd.DataFrame({"a": [*range(200), 1e12, np.inf, np.nan]})
    (effect,) = partial_dependence(regressor(lambda t: 2 * t["a"], "a"), X)
    assert (len(effect.values), effect.values[0], effect.values[-1]) == (20, 5, 195)
    assert (effect.predictions[:, 0] == 2 * effect.values).all()


def test_a_column_that_is_nearly_always_zero_still_gets_a_range():
    X = pd.DataFrame({"a": [0] * 5000 + list(range(1, 31))})
    (effect,) = partial_dependence(regressor(lambda t: t["a"], "a"), X)
    assert effect.values[[0, -1]].tolist() == [0, 30]


@pytest.mark.parametrize("dtype", ["str", "category", object])
def test_levels_come_commonest_first_with_missing_as_a_level(dtype):
    X = pd.DataFrame({"c": pd.Series(["u", "v", "v", "v", None, None], dtype=dtype)})

    def probabilities(table):
        assert table["c"].dtype == X["c"].dtype
        chance = 0.25 + 0.5 * (table["c"] == "v")
        return np.column_stack([1 - chance, chance])

    model = SimpleNamespace(task_="classification", kept_=["c"], predict_proba=probabilities)
    (effect,) = partial_dependence(model, X)
    assert (effect.kind, list(effect.values), effect.n_levels) == ("category", ["v", "", "u"], 3)
    assert effect.predictions.tolist() == [[0.25, 0.75], [0.75, 0.25], [0.75, 0.25]]


@pytest.mark.parametrize("convert", [str, pd.Timestamp, lambda day: pd.Timestamp(day, tz="UTC")])
def test_dates_are_tried_in_order(convert):
    X = pd.DataFrame({"d": [convert(day) for day in ("2024-03-05", "2024-01-31", "2024-02-29")]})
    (effect,) = partial_dependence(regressor(lambda t: pd.to_datetime(t["d"]).dt.day, "d"), X)
    assert (effect.kind, str(effect.values[0])) == ("date", "2024-01-31T00:00:00")
    assert effect.predictions[:, 0].tolist() == [31, 29, 5]


def test_an_array_reaches_the_model_as_an_array_and_may_have_several_targets():
    X = np.array([[0.0, 10], [1, 30]])
    (effect,) = partial_dependence(regressor(lambda rows: rows[:, ::-1], "x0"), X)
    assert effect.predictions.tolist() == [[20, 0], [20, 1]]


def test_an_unknown_column_is_named():
    with pytest.raises(InputError, match="no column 'b'"):
        partial_dependence(regressor(np.sum), pd.DataFrame({"a": [1, 2]}), ["b"])


def test_a_long_category_keeps_its_name_and_its_levels_are_told_apart():
    levels = [f"Two_Story_{year}_and_Newer_All_Styles" for year in range(1940, 1950)]
    X = pd.DataFrame({"Neighborhood": np.resize(levels, 100)})
    selector = ad.ANISelector(learners="linear").fit(X, np.arange(100) % 10 + np.sin(range(100)))
    layout = ad.plots.effects(selector, X).layout
    assert layout.annotations[0].text == "<b>Neighborhood</b>"
    assert (len(set(layout.xaxis.ticktext)), layout.xaxis.tickangle) == (8, -90)
    assert "commonest 8 of 10 levels" in layout.meta["caption"]


def test_a_yes_or_a_no_is_shown_as_it_was_written():
    X = pd.DataFrame({"smoker": ["No", "No", "Yes", "no"] * 25})
    y = 1.0 * (X.smoker == "Yes") + np.random.default_rng(0).normal(0, 0.1, 100)
    selector = ad.ANISelector(learners="linear", random_state=0).fit(X, y)
    assert list(partial_dependence(selector, X)[0].values) == ["No", "Yes"]
    assert "is Yes than where it is No" in ad.discover(X, y, random_state=0).table.to_string()
