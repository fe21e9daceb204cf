import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from anidash.checks.examination import examine
from anidash.data.encoding import describe
from anidash.data.examples import EXAMPLES, load_example
from anidash.errors import Cancelled
from anidash.parallel.progress import Reporter
from anidash.report.findings import sentence, with_option
from anidash.targets.problem import prepare


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def noise(rng, n, d=4):
    return pd.DataFrame(rng.normal(size=(n, d))).add_prefix("n")


def inspect(problem):
    return list(examine(problem).findings)


def found(kind, X, y, **options):
    return [finding for finding in inspect(prepare(X, y, **options)) if finding.kind == kind]


def columns(kind, X, y):
    return [finding.columns for finding in found(kind, X, y)]


@pytest.mark.parametrize("name", EXAMPLES)
def test_honest_examples_raise_no_alarm(name):
    data = load_example(name, random_state=0)
    assert {finding.kind for finding in inspect(prepare(data.X, data.y))} <= {"duplicate", "target"}


@pytest.mark.parametrize("shape", [(20, 3000), (60, 1000), (200, 30)])
def test_noise_raises_no_alarm(rng, shape):
    n = shape[0]
    for y in (np.arange(n) % 2, rng.normal(size=n), np.arange(n) < 5):
        assert inspect(prepare(noise(rng, *shape), y)) == []


@pytest.mark.parametrize("n", [20, 60, 300, 20_000])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_leaks_of_a_class(rng, n, n_classes):
    y = rng.permutation(np.arange(n) % n_classes)
    for leak in (y, np.array(["p", "q", "r"])[y], y + rng.normal(0, 0.05, n), y + rng.random(n)):
        assert columns("suspect", noise(rng, n).assign(leak=leak), y) == [("leak",)]


def test_leaks_with_a_few_slips_a_rare_class_or_only_gaps(rng):
    y = rng.random(1000) < 0.5
    slipped = y ^ (np.arange(1000) < 10)
    gaps = np.where(y, rng.normal(size=1000), np.nan)
    assert columns("leak", noise(rng, 1000).assign(leak=gaps), y) == [("leak",)]
    for leak in (slipped, slipped + rng.normal(0, 0.05, 1000)):
        assert columns("suspect", noise(rng, 1000).assign(leak=leak), y) == [("leak",)]
    rare = np.arange(50_000) < 12
    assert columns("suspect", noise(rng, 50_000).assign(leak=rare), rare) == [("leak",)]


@pytest.mark.parametrize("n", [30, 500])
def test_leaks_of_a_number(rng, n):
    y = rng.lognormal(size=n)
    for leak in (y, -np.log(y), 1.2 * y + rng.normal(0, 0.01, n)):
        assert columns("suspect", noise(rng, n).assign(leak=leak), y) == [("leak",)]


def test_a_strong_column_is_no_leak(rng):
    X = noise(rng, 2000)
    blurred = X.n0 + rng.normal(0, 0.3, 2000)
    for y in (blurred, blurred > 0, blurred > 2):
        assert columns("suspect", X, y) == []


def test_iris_is_easy_but_honest():
    assert found("suspect", *load_iris(return_X_y=True)) == []


def test_sorted_rows_do_not_make_a_coarse_column_a_leak(rng):
    X = noise(rng, 400).assign(coin=rng.integers(0, 2, 400))
    assert columns("suspect", X, np.arange(400) < 200) == []


def test_copies_of_rows_are_not_held_out_from_each_other(rng):
    X, y = noise(rng, 30).to_numpy().repeat(10, axis=0), rng.integers(0, 2, 30).repeat(10)
    assert found("suspect", X, y) == []
    near, groups = X + rng.normal(0, 1e-4, X.shape), np.arange(300) // 10
    assert found("suspect", near, y, groups=groups) == []
    near[:, 0] = y
    assert [f.columns for f in found("suspect", near, y, groups=groups)] == [("x0",)]


def test_duplicate_columns(rng):
    X = noise(rng, 300)
    code = rng.integers(0, 4, 300)
    X = X.assign(
        fahrenheit=1.8 * X.n0 + 32,
        near=-X.n1 + rng.normal(0, 0.02, 300),
        related=X.n2 + rng.normal(0, 0.3, 300),
        code=code,
        word=np.array(list("dbca"))[code],
    )
    findings = found("duplicate", X, rng.random(300))
    assert [f.columns for f in findings] == [("n0", "fahrenheit"), ("n1", "near"), ("code", "word")]
    assert ["near-duplicates" in sentence(f) for f in findings] == [False, True, False]


def test_hundreds_of_duplicates_make_few_sentences(rng):
    findings = found("duplicate", np.tile(noise(rng, 50, 600), 2), rng.random(50))
    assert len(findings) == 11
    assert sum(len(finding.columns) for finding in findings) == 1200


def test_set_aside_columns_are_named(rng):
    X, y = noise(rng, 50).assign(id=range(50), a=0, b="same"), rng.random(50)
    assert columns("identifier", X, y) == [("id",)]
    assert "types=" in with_option(found("identifier", X, y)[0])
    assert "types=" not in with_option(found("constant", X, y)[0])
    assert columns("constant", X, y) == [("a", "b")]


def test_duplicate_rows(rng):
    rows = np.r_[0:100, 0:30]
    X, y = noise(rng, 100).iloc[rows], rng.integers(0, 2, 100)[rows]
    assert "30 of 130" in sentence(found("copies", X, y)[0])
    assert found("copies", X, y, groups=rows) == []


def test_coarse_rows_repeat_innocently():
    data = load_example("led", n_rows=100, n_noise=0, random_state=0)
    assert data.X.duplicated().mean() > 0.3
    assert found("copies", data.X, data.y) == []


def test_small_classes(rng):
    X, y = noise(rng, 43), ["a", "b"] * 20 + ["rare"] * 3
    assert "'rare' has fewer than 5" in sentence(found("small class", X, y)[0])
    groups = [0 if label == "a" else i for i, label in enumerate(y)]
    assert "'a' has rows in only one group" in sentence(
        found("small class", X, y, groups=groups)[1]
    )


def test_describe():
    frame = pd.DataFrame({"a": [1.5, None, 2, 2], "b": ["x", "x", "y", None], "c": 1})
    assert describe(frame).to_dict("index") == {
        "a": {"kind": "number", "missing": 1, "distinct": 2},
        "b": {"kind": "category", "missing": 1, "distinct": 2},
        "c": {"kind": "constant", "missing": 0, "distinct": 1},
    }


@pytest.mark.parametrize("answer", [True, np.True_])
@pytest.mark.parametrize("step", ["give the target away", "duplicate columns"])
def test_each_long_step_can_be_stopped(rng, step, answer):
    X = pd.concat(2 * [noise(rng, 30)])
    with pytest.raises(Cancelled):
        examine(
            prepare(X, X.n0 > 0), report=Reporter(lambda update: step in update.message and answer)
        )
