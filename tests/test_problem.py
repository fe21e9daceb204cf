import io

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import DataConversionWarning
from sklearn.utils.class_weight import compute_sample_weight

from anidash.data.examples import EXAMPLES, load_example
from anidash.data.target import as_target_frame
from anidash.errors import InputError
from anidash.io.reading import read_table
from anidash.targets.problem import prepare
from anidash.targets.tasks import infer_task, kind_of

RNG = np.random.default_rng(0)
X = RNG.normal(size=(40, 3))
X.flags.writeable = False
CLASSES = np.array(["a", "b", "b", "c"] * 10)
NUMBERS = RNG.normal(100, 5, 40)


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_task_of_each_example(name):
    data = load_example(name, random_state=0)
    assert infer_task(data.y) == data.task


@pytest.mark.parametrize(
    ("y", "task"),
    [
        ([True, False, None], "classification"),
        ([b"\xff", b"a"], "classification"),
        ([-0.5, 0.5] * 5, "classification"),
        (pd.Categorical(np.arange(200) % 50), "classification"),
        (np.arange(520) % 26, "classification"),
        (["1", "2", "3", "4+"] * 5, "classification"),
        (RNG.poisson(8, 1000), "regression"),
        ([3, 9, 14, 20, 31], "regression"),
        ([10, 200, 3500, 900] * 2, "regression"),
        (["1.5", "2.25", "?", "7"], "regression"),
        (np.eye(4), "regression"),
    ],
)
def test_infer_task(y, task):
    assert infer_task(y) == task


@pytest.mark.parametrize(
    "y",
    [
        CLASSES,
        list(CLASSES),
        pd.Categorical(CLASSES),
        CLASSES == "a",
        pd.array([5, -1] * 20),
        np.float16([0, 1] * 20),
    ],
)
def test_classes_come_back_as_given(y):
    target = prepare(X, y).target
    assert kind_of(target).decode(target.values).tolist() == list(y)
    assert target.classes.tolist() == sorted(set(y))
    np.testing.assert_array_equal(
        kind_of(target.without_rows()).encode(as_target_frame(y)), target.values
    )


def test_an_unseen_class_is_always_an_error():
    target = prepare(X, CLASSES).target
    predictions = np.eye(3)[[[0, 0, 0], [1, 1, 1]]]
    errors = kind_of(target).row_errors(
        predictions, kind_of(target).encode(as_target_frame(["a", "b", "new"]))
    )
    assert errors.tolist() == [[0, 1, 1], [1, 0, 1]]


def test_several_targets_count_equally_and_errors_are_in_own_units():
    y = np.column_stack([NUMBERS, 1000 * X[:, 0]])
    target = prepare(X, y).target
    np.testing.assert_allclose(target.values.std(axis=0), 1, rtol=1e-5)
    np.testing.assert_allclose(kind_of(target).decode(target.values), y, rtol=1e-5)
    errors = kind_of(target).row_errors(
        kind_of(target).encode(as_target_frame(y + np.array([3, 4]))), target.values
    )
    np.testing.assert_allclose(errors, 25, rtol=1e-3)


def test_predictions_have_the_shape_of_y():
    for y in (NUMBERS, NUMBERS[:, None], pd.Series(NUMBERS), pd.DataFrame(NUMBERS)):
        target = prepare(X, y).target
        assert kind_of(target).decode(target.values).shape == y.shape
    with pytest.warns(DataConversionWarning, match="column-vector"):
        prepare(X, CLASSES[:, None], task="classification")


@pytest.mark.parametrize("outlier", [1e9, -999])
def test_an_extreme_target_keeps_its_value(outlier):
    target = prepare(X, np.r_[outlier, NUMBERS[1:]]).target
    assert kind_of(target).decode(target.values)[0] == pytest.approx(outlier)


def test_a_long_tail_in_the_target_is_left_alone():
    rng = np.random.default_rng(1)
    for y in (rng.lognormal(0, 1.5, 2000), np.r_[np.zeros(1990), rng.random(10)]):
        target = prepare(rng.random((2000, 1)), y).target
        np.testing.assert_allclose(kind_of(target).decode(target.values), y, atol=1e-4)


def test_rows_without_a_target_or_weight_are_left_out_and_counted():
    y = np.array([None, " ", "rare", *CLASSES[3:]], dtype=object)
    problem = prepare(X, y, sample_weight=np.arange(40) != 2, groups=np.arange(40) // 4)
    assert problem.rows.tolist() == list(range(3, 40))
    assert problem.target.classes.tolist() == ["a", "b", "c"]
    assert problem.groups.tolist() == [i // 4 for i in range(3, 40)]
    assert problem.notes == [
        "Left out 2 rows with no target.",
        "Left out 1 row with a weight of zero.",
    ]
    np.testing.assert_array_equal(problem.frame, X[3:])


def test_class_weights_match_scikit_learn():
    for class_weight in ("balanced", {"a": 3}):
        expected = compute_sample_weight(class_weight, CLASSES)
        weights = prepare(X, CLASSES, class_weight=class_weight).weights
        np.testing.assert_allclose(weights, expected / expected.mean())


def test_notes_from_reading_are_passed_on():
    table = read_table(io.BytesIO(b"Title\na,b,y\n" + b"1,2,x\n3,1,z\n" * 3))
    assert "Title" in prepare(table.drop(columns="y"), table.y).notes[0]


def test_a_list_may_mix_text_and_numbers():
    rows = [[1.5, "a"], [float("nan"), "b"], [3, "a"], [4, "b"]]
    assert prepare(rows, [0, 1, 0, 1]).encoder.kinds == ["number", "category"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"y": None}, "requires y to be passed"),
        ({"y": CLASSES[1:]}, "inconsistent numbers"),
        ({"y": ["a"] * 40}, "only one class"),
        ({"y": [np.nan] * 40}, "missing"),
        ({"y": np.r_[np.inf, NUMBERS[1:]]}, "infinity"),
        ({"y": [f"row {i}" for i in range(40)]}, "40 classes"),
        ({"y": pd.date_range("2024", periods=40)}, "dates"),
        ({"y": NUMBERS, "task": "classification"}, "continuous"),
        ({"y": X, "task": "classification"}, "one target"),
        ({"y": "label"}, "1d array"),
        ({"task": "regression"}, "needs numbers"),
        ({"task": "clustering"}, "task cannot"),
        ({"scaling": "minmax"}, "scaling cannot"),
        ({"X": X[:1], "y": CLASSES[:1]}, "n_samples=1"),
        ({"X": X[:, 0]}, "Reshape your data"),
        ({"X": X[:, :0]}, "0 feature"),
        ({"X": X * 1j}, "Complex data"),
        ({"X": sparse.csr_array(X)}, "[Ss]parse"),
        ({"X": np.ones((40, 2))}, "constant"),
        ({"X": pd.DataFrame(X, columns=list("aba"))}, "'a' is repeated"),
        ({"sample_weight": np.zeros(40)}, "weight is zero"),
        ({"sample_weight": -np.ones(40)}, "negative"),
        ({"sample_weight": np.ones((40, 2))}, "shape"),
        ({"sample_weight": CLASSES == "a"}, "only one class"),
        ({"class_weight": {"z": 2}}, "'z'"),
        ({"class_weight": {"a": "heavy"}}, "other than numbers"),
        ({"groups": [1] * 40}, "one group"),
        ({"groups": [1, 2]}, "shape"),
    ],
)
def test_refusals_name_the_cause(changes, cause):
    with pytest.raises(InputError, match=cause):
        prepare(**{"X": X, "y": CLASSES} | changes)


@pytest.mark.parametrize("form", ["csv", "parquet"])
@pytest.mark.parametrize(
    ("values", "kind", "plain", "told"),
    [
        ([1, 2, 3, 4], "number", "classification", "regression"),
        ([1.1, 1.2, 2.1, 2.2], "category", "regression", "classification"),
        (list(range(100, 140)), "category", "regression", "classification"),
    ],
)
def test_a_type_given_to_the_target_sets_the_task(form, values, kind, plain, told):
    frame = pd.DataFrame({"x": np.arange(120) / 7, "y": np.resize(values, 120)})
    content = frame.to_csv(index=False).encode() if form == "csv" else frame.to_parquet()

    def task(types, **given):
        table = read_table(io.BytesIO(content), types=types)
        return prepare(table[["x"]], table["y"], **given).target.task

    assert task(None) == task({"x": "number"}) == task({"y": kind}, task=plain) == plain
    assert task({"y": kind}) == told
