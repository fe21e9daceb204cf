import datetime
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import RobustScaler, StandardScaler

from anidash.data import encoding
from anidash.data.encoding import fit_encoder
from anidash.errors import InputError
from anidash.io.names import find_column

N = 200


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def mixed(rng):
    return pd.DataFrame(
        {
            "id": np.arange(N),
            "size": rng.normal(50, 10, N),
            "gaps": np.where(rng.random(N) < 0.2, np.nan, rng.random(N)),
            "colour": rng.choice(["red", "green", "blue", None], N),
            "same": 1.0,
            "flag": rng.random(N) < 0.3,
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 1000, N), "D"),
            "tail": rng.lognormal(0, 3, N),
        }
    )


def encode(values, name="v", scaling="robust"):
    frame = pd.DataFrame({name: values})
    encoder = fit_encoder(frame, scaling)
    return encoder, encoder.transform(frame)


def test_scalings_match_scikit_learn_on_tame_columns(rng):
    frame = pd.DataFrame(
        {"normal": rng.normal(9, 3, N), "uniform": rng.random(N), "rare": np.arange(N) < 3}
    ).astype(float)
    for scaling, reference in (("robust", StandardScaler()), ("iqr", RobustScaler())):
        columns = frame if scaling == "robust" else frame.iloc[:, :2]
        encoder = fit_encoder(columns, scaling)
        expected = reference.fit_transform(columns)
        np.testing.assert_allclose(encoder.transform(columns), expected, atol=1e-5)
        np.testing.assert_allclose(encoder.scale[:2], reference.scale_[:2])
    np.testing.assert_array_equal(fit_encoder(frame, None).transform(frame), frame.astype("f4"))


def test_each_column_is_centred_with_unit_variance(mixed):
    encoder = fit_encoder(mixed)
    inputs = encoder.transform(mixed)
    assert encoder.kinds == [
        *("identifier", "number", "number", "category", "constant", "boolean", "date", "number")
    ]
    assert inputs.dtype == np.float32
    assert inputs.flags.c_contiguous
    np.testing.assert_allclose(inputs.mean(axis=0), 0, atol=1e-5)
    variances = np.bincount(encoder.source, inputs.var(axis=0))
    np.testing.assert_allclose(variances, [0, 1, 1, 1, 0, 1, 2, 1], atol=0.02)


def test_a_column_is_encoded_alike_whatever_surrounds_it(mixed, rng, monkeypatch):
    whole = fit_encoder(mixed)
    inputs = whole.transform(mixed)
    monkeypatch.setattr(encoding, "CELLS_AT_ONCE", 50)
    shuffled = pickle.loads(pickle.dumps(fit_encoder(mixed.iloc[rng.permutation(N), ::-1])))
    other = shuffled.transform(mixed)
    for j, name in enumerate(mixed):
        block = inputs[:, whole.source == j]
        np.testing.assert_array_equal(encode(mixed[name], name)[1], block)
        np.testing.assert_array_equal(
            other[:, shuffled.source == shuffled.names.index(name)], block
        )


@pytest.mark.parametrize("outlier", [1e3, -1e9, 1e308])
def test_one_outlier_leaves_the_rest_their_spread(rng, outlier):
    values = rng.normal(size=N)
    assert abs(encode(values)[0].transform([[outlier]])) < 12
    values[0] = outlier
    inputs = encode(values)[1][:, 0]
    assert inputs[1:].std() > 0.75
    assert np.array_equal(inputs.argsort(), values.argsort())


def test_an_outlier_in_a_mostly_zero_column(rng):
    inputs = encode(np.r_[np.zeros(192), rng.uniform(1, 2, 7), 1e9])[1][:, 0]
    assert inputs[192:199].min() - inputs[0] > 0.5


@pytest.mark.parametrize(("unit", "offset"), [(1e-200, 0), (1e100, 0), (1, 1e12)])
def test_units_do_not_matter(rng, unit, offset):
    values = rng.standard_t(1, N)
    np.testing.assert_allclose(encode(values * unit + offset)[1], encode(values)[1], atol=1e-3)


def test_missing_and_infinite_values_take_the_mean():
    encoder, inputs = encode([1, 2, 3, np.nan, np.inf])
    np.testing.assert_allclose(inputs[:, 0], np.array([-1, 0, 1, 0, 0]) * 1.5**0.5, atol=1e-6)
    assert "1 infinite value" in encoder.notes[0]


@pytest.mark.parametrize("present", [np.arange(50.0) / 3, [7] * 50, ["x"] * 50])
def test_being_missing_is_itself_visible(present):
    inputs = encode([*present, *[None] * 50])[1]
    assert abs(np.corrcoef(inputs[:, -1], np.arange(100) < 50)[0, 1]) == pytest.approx(1)


def test_unseen_levels_join_the_rare_ones_or_take_the_mean():
    encoder, _ = encode(list("aabbcc"))
    assert not encoder.transform([["z"], [None]]).any()
    encoder, inputs = encode(list("aaabbbcd"))
    np.testing.assert_array_equal(encoder.transform([["z"]])[0], inputs[-1])


def test_levels_are_pooled_only_past_the_limit():
    encoder, inputs = encode([f"shop {i % 200}" for i in range(1000)])
    assert inputs.shape[1] == 200 and not encoder.notes
    encoder, inputs = encode([f"shop {i % 1100}" for i in range(5500)])
    assert inputs.shape[1] == 1001 and "1,100 levels" in encoder.notes[0]


def test_levels_match_across_dtypes():
    encoder, inputs = encode(pd.Categorical([1, 1, 2, 2, 3, 3]))
    for same in ([1.0, 3.0], ["1", " 3"]):
        np.testing.assert_array_equal(encoder.transform(pd.DataFrame({"v": same})), inputs[[0, 4]])


def test_dates_show_the_weekend():
    days = pd.date_range("2024-01-01", periods=70)
    encoder, inputs = encode(days)
    assert encoder.scale[0] == pytest.approx(np.arange(70).std())
    np.testing.assert_allclose(inputs[:7, 1:], inputs[7:14, 1:], atol=1e-5)
    weekend = days.day_of_week >= 5
    towards = inputs[:, 1:] @ inputs[weekend, 1:].mean(axis=0)
    assert towards[weekend].min() > towards[~weekend].max()
    for same in (days.date, days.astype(str), days.to_period(), days.tz_localize("UTC")):
        np.testing.assert_array_equal(encode(same)[1], inputs)


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("PatientID", [17, 5, 903, 44], "identifier"),
        ("order no", [17, 5, 903, 44], "identifier"),
        ("Unnamed: 0", range(8), "identifier"),
        ("lfd", range(100, 200), "identifier"),
        ("email", [f"{i}@example.org" for i in range(50)], "identifier"),
        ("Preis", np.arange(100) ** 2, "number"),
        ("Reynolds number", np.arange(100) * 37, "number"),
        ("humid", [17, 5, 903, 44], "number"),
        ("Dosis", range(10), "number"),
        ("time_s", range(100), "number"),
        ("Jahr", range(1950, 2020), "number"),
        ("x0", range(100), "number"),
        ("id", np.linspace(0, 1, 50), "number"),
        ("store_id", [1, 2, 3] * 9, "number"),
        ("v", ["1.5", "2", "?", "7"], "number"),
        ("v", [1.5, 2.5, "oops", 7], "number"),
        ("v", ["08:30", "09:15", "17:00"], "number"),
        ("v", [datetime.time(8), datetime.time(9), None], "number"),
        ("v", pd.to_timedelta([1, 2, 5], "s"), "number"),
        ("v", [10**30, 5, 10**400], "number"),
        ("v", pd.array([True, None, False]), "boolean"),
        ("v", [True, None, False], "boolean"),
        ("v", ["Yes", "no", "yes", "NO"], "boolean"),
        ("v", ["1", "2", "3", "4+"] * 5, "category"),
        ("v", ["01", "02", "03"] * 2, "category"),
        ("v", [1, 2.5, "large"] * 9, "category"),
        ("v", [b"\xff", b"a", b"b"] * 2, "category"),
        ("v", [[1], [1], {"a": 2}, {"a": 2}], "category"),
        ("v", [0.3, 0.1 + 0.2] * 3, "constant"),
        ("v", [5, 5, 5, None], "constant"),
        ("v", [None] * 9, "constant"),
        ("v", pd.to_datetime([None] * 9), "constant"),
    ],
)
def test_kinds(name, values, kind):
    encoder, inputs = encode(
        pd.Series(values, dtype=object if isinstance(values, list) else None), name
    )
    assert encoder.kinds == [kind]
    assert (inputs.var() > 0.01) if inputs.size else kind in encoding.SET_ASIDE


def test_dates_in_other_spellings_are_not_passed_off_as_identifiers():
    encoder, _ = encode(pd.date_range("2024", periods=40).strftime("%d/%m/%Y"))
    assert "read_table" in encoder.notes[0]


def test_transform_matches_columns_and_leaves_them_alone(mixed):
    encoder, before = fit_encoder(mixed), mixed.copy()
    inputs = encoder.transform(mixed)
    np.testing.assert_array_equal(encoder.transform(mixed.iloc[:, ::-1].assign(more=1)), inputs)
    np.testing.assert_array_equal(encoder.transform(mixed.to_numpy()), inputs)
    np.testing.assert_array_equal(encoder.transform(mixed.iloc[[5]]), inputs[[5]])
    pd.testing.assert_frame_equal(mixed, before)
    with pytest.raises(InputError, match="lacks 'size'"):
        encoder.transform(mixed.drop(columns="size"))
    with pytest.raises(InputError, match="'size' held numbers"):
        encoder.transform(mixed.assign(size="1,5"))
    with pytest.raises(InputError, match="'day' held dates"):
        encoder.transform(mixed.assign(day=45293))


def test_find_column():
    frame = pd.DataFrame(columns=["Sale Price", "area", "Area", 3])
    assert [find_column(frame, name) for name in (" sale_price", "Area", "3")] == [
        "Sale Price",
        "Area",
        3,
    ]
    for name, hint in (
        ("AREA", "'area' or 'Area'"),
        ("sael price", "mean 'Sale Price'"),
        ("zz", "choose"),
    ):
        with pytest.raises(InputError, match=hint):
            find_column(frame, name)


@pytest.mark.parametrize("blank", [" ", "", "n/a"])
@pytest.mark.parametrize("spell", [str, lambda time: time], ids=["text", "objects"])
def test_times_of_day_are_read_however_many_cells_are_blank(rng, spell, blank):
    minutes = rng.integers(24 * 60, size=40)
    times = [spell(datetime.time(*divmod(minute, 60))) for minute in minutes]
    frame = pd.DataFrame({"left": times + [blank] * 160})
    seconds = pd.DataFrame({"left": [*60.0 * minutes, *[np.nan] * 160]})
    encoder, expected = fit_encoder(frame), fit_encoder(seconds)
    assert (encoder.kinds, encoder.notes) == (["number"], expected.notes)
    np.testing.assert_array_equal(encoder.transform(frame), expected.transform(seconds))
