"""`discover`, its figure, its report and its command, as a user meets them."""

import dataclasses
import json
import pickle
import re
import signal
import sys

import joblib
import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from scipy import stats

import anidash as ad
from anidash import cli
from anidash.discovery import associated, needed, study
from anidash.discovery.report import discovery_document
from anidash.learners import trees
from anidash.report import html

HOSTILE = "<img src=x>$a$\x1b[2J"


def noise(n, names, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(n, len(names))), columns=list(names)), rng


@pytest.fixture(scope="module")
def table():
    X, rng = noise(500, ["line", "bowl", "left", "right", "twin", "gappy", HOSTILE], 1)
    X["colour"] = rng.choice(["red", "green", "blue"], 500)
    gaps = rng.random(500) < 0.3
    y = X.line + 0.7 * X.bowl**2 + np.sign(X.left * X.right) + X.twin + 2 * gaps
    y += 2 * (X.colour == "red") + 0.5 * rng.normal(size=500)
    X = X.assign(
        gappy=X.gappy.mask(gaps),
        copy=2 * X.twin,
        echo=X.line + 0.8 * rng.normal(size=500),
        same=1,
        id=np.arange(500),
    )
    return X, y.rename("yield")


@pytest.fixture(scope="module")
def found(table):
    return ad.discover(*table, fdr=0.01)


def test_every_shape_is_associated_and_redundant_columns_are_all_listed(found):
    expected = {"line", "echo", "bowl", "twin", "copy", "gappy", "colour"}
    assert set(found.associated) == expected


def test_needed_has_the_interaction_and_not_the_echo(found):
    assert set(found.needed) == {"line", "bowl", "left", "right", "gappy", "colour"}
    assert found.table.description["left"] == "It acts together with 'right'."


def test_copies_hide_each_other_and_are_reported_as_a_cluster(found):
    assert found.needed_clusters == [["twin", "copy"]]
    assert found.table.cluster.dropna().to_dict() == {"twin": 1, "copy": 1}


def test_q_values_are_benjamini_and_hochbergs_over_the_tested_columns(found, table):
    assert list(found.table.index) == list(table[0])
    tested = found.table.drop(["same", "id"])
    for test in ("associated", "needed"):
        p = tested[f"p_{test}"].to_numpy()
        ratios = p * len(p) / stats.rankdata(p, "max")
        assert list(tested[f"q_{test}"]) == pytest.approx([ratios[p >= own].min() for own in p])
    assert found.table.description["id"] == "Set aside as an identifier."


def test_effects_are_plain_differences_of_means(found, table):
    X, y = table
    ordered = y[X.line.sort_values().index]
    effect, direction = found.table.effect, found.table.direction
    assert effect["line"] == pytest.approx(ordered[-167:].mean() - ordered[:167].mean(), rel=1e-4)
    means = y.groupby(X.gappy.isna()).mean()
    assert effect["gappy"] == pytest.approx(means[True] - means[False], rel=1e-4)
    names = ["line", "bowl", "gappy", "colour"]
    assert list(direction[names]) == ["up", "U", "missing", "by level"]
    assert "higher where the column is 'red'" in found.table.description["colour"]


def test_the_result_is_frozen_pickles_and_says_how_it_was_made(found):
    with pytest.raises(dataclasses.FrozenInstanceError):
        found.fdr = 1
    assert pickle.loads(pickle.dumps(found)).table.equals(found.table)
    for fact in ("500 rows", "seed 0", ad.__version__, "Benjamini-Hochberg", "1%", "assumes"):
        assert fact in found.methods
    assert "7 of 10 columns are associated with 'yield'" in found.summary


def test_a_change_of_spread_is_an_association():
    X, rng = noise(300, "ab")
    found = ad.discover(X, np.exp(X.a) * rng.normal(size=300), fdr=0.01)
    assert (found.associated, found.table.direction["a"]) == (["a"], "spread")


def test_the_learners_find_an_interaction_of_three():
    X, rng = noise(1200, "abcd")
    X = X > -0.4
    y = (X.a ^ X.b ^ X.c) + 0.3 * rng.normal(size=1200)
    assert set(ad.discover(X, y, fdr=0.01).needed) == set("abc")


def test_columns_derived_from_the_causes_are_not_needed():
    X, rng = noise(400, "ab")
    y = np.sin(2 * X.a) + X.a * X.b + 0.3 * rng.normal(size=400)
    blur = 0.3 * rng.normal(size=(3, 400))
    derived = X.assign(
        square=X.a**2 + blur[0], times=X.a * X.b + blur[1], total=X.a + X.b + blur[2]
    )
    found = ad.discover(derived.assign(band=pd.cut(X.a, 4).astype(str)), y, fdr=0.02)
    assert {"times", "band"} <= set(found.associated)
    assert "a" in found.needed
    assert set(found.needed) <= {"a", "b"}


def test_classes_dates_and_a_missing_lightgbm(monkeypatch):
    monkeypatch.setattr(trees, "library", lambda: None)
    X, rng = noise(300, "ab")
    X["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(400, size=300), "D")
    y = np.where(X.day.dt.day_of_week > 4, "rest", np.where(X.a > 0, "high", "low"))
    found = ad.discover(X, y, fdr=0.01)
    assert set(found.associated) == set(found.needed) == {"a", "day"}
    assert "points" in found.table.description["a"]
    assert "LightGBM" in found.notes[-1]


def test_a_covariate_takes_out_what_goes_through_it():
    X, rng = noise(300, ["age", "through", "own"])
    X["through"] += 2 * X.age**2
    X["own"] += X.age
    y = X.age**2 + (X.own > 0) + 0.5 * rng.normal(size=300)
    X.loc[:4, "age"] = np.nan
    assert "through" in ad.discover(X, y, fdr=0.01).associated
    found = ad.discover(X, y, fdr=0.01, adjust_for="Age")
    assert found.associated == found.needed == ["own"]
    assert found.table.effect["own"] == pytest.approx(1, abs=0.3)
    assert np.isnan(found.table.p_needed["age"])
    assert found.notes == ["Left out 5 rows with no 'age'."]
    assert "295 rows" in found.methods


def test_groups_find_effects_between_and_within_and_no_subjects_quirks():
    X, rng = noise(400, ["trait", "dose", "q1", "q2", "q3"])
    subject = np.arange(400) // 10
    for name in ("trait", "q1", "q2", "q3"):
        X[name] = rng.normal(size=40)[subject]
    y = 2 * X.trait + 0.5 * X.dose + rng.normal(size=40)[subject] + 0.5 * rng.normal(size=400)
    found = ad.discover(X, y, groups=subject, fdr=0.02)
    assert set(found.associated) == set(found.needed) == {"trait", "dose"}
    assert "40 groups" in found.methods
    assert set(ad.discover(X, y, fdr=0.02).associated) <= {"trait", "dose"}


def test_six_subjects_prove_nothing_and_a_note_says_so():
    X, _ = noise(300, "abc")
    subject = np.arange(300) // 50
    found = ad.discover(X.assign(a=X.a + 9 * (subject < 3)), subject < 3, groups=subject)
    assert found.table.p_associated["a"] > 0.05
    assert found.associated == []
    assert "With 6 groups" in found.notes[0]


def test_copied_rows_count_once():
    X, rng = noise(30, "ab")
    rows = rng.integers(30, size=90)
    notes = ad.discover(X.iloc[rows], rng.normal(size=30)[rows]).notes
    assert any("independent pieces of evidence" in note for note in notes)


def test_more_columns_than_rows(monkeypatch):
    monkeypatch.setattr(needed, "MAX_TESTED", 20)
    X, rng = noise(60, range(300))
    found = ad.discover(X, X[7] + 0.3 * rng.normal(size=60), fdr=0.01)
    assert found.associated == found.needed == [7]
    assert "The other 280 have p = 1" in found.notes[0]


def test_a_sample_keeps_a_rare_class_and_the_size_of_its_effect(monkeypatch):
    monkeypatch.setattr(study, "MAX_ROWS", 2000)
    X, rng = noise(20_000, "a")
    y = (X.a > 0) & (rng.random(20_000) < 0.006)
    found = ad.discover(X > 0, y)
    assert found.associated == ["a"]
    assert found.table.effect["a"] == pytest.approx(y[X.a > 0].mean(), rel=0.1)
    assert "of the 20,000 rows" in found.notes[0]


@pytest.mark.parametrize("y", [np.ones(10), np.arange(10) < 1, np.arange(20.0).reshape(10, 2) % 3])
def test_the_smallest_and_emptiest_tables_find_nothing(y):
    found = ad.discover(noise(10, "a")[0], y, task="regression" if y.dtype == float else "auto")
    assert found.associated == found.needed == []
    assert "<table" in html.page("", discovery_document(found))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"time_ordered": True}, "time order"),
        ({"fdr": 5}, "between 0 and 1"),
        ({"fdr": "0.1"}, "between 0 and 1"),
        ({"n_jobs": 0}, "n_jobs cannot be 0"),
        ({"groups": np.arange(20) % 3}, "only 3 groups"),
        ({"adjust_for": "agee"}, "did you mean 'age'"),
        ({"adjust_for": np.zeros(20)}, "names of columns"),
        ({"adjust_for": ["age", "b", "who"]}, "No column is left"),
        ({"adjust_for": "who"}, "use up nearly all the rows"),
    ],
)
def test_what_cannot_be_tested_is_refused_in_a_sentence(options, words):
    X, rng = noise(20, ["age", "b"])
    with pytest.raises(ad.InputError, match=words):
        ad.discover(X.assign(who=list("abcdefghijklmnopqrst")), rng.normal(size=20), **options)


def test_progress_rises_to_one_and_can_stop():
    (X, _), seen = noise(60, "abc"), []
    ad.discover(X, X.a + X.b**2, progress=lambda update: seen.append(update.fraction))
    assert (seen[0], seen[-1]) == (0, 1)
    assert np.diff(seen).min() > -1e-9
    with pytest.raises(ad.Cancelled):
        ad.discover(X, X.a, progress=lambda update: update.fraction > 0.5)


def test_workers_and_a_cluster_give_the_same_answer(monkeypatch):
    from distributed import Client

    monkeypatch.setattr(associated, "COLUMNS_AT_ONCE", 3)
    monkeypatch.setattr(needed, "TESTS_AT_ONCE", 3)
    monkeypatch.setattr(needed, "MIN_PARALLEL_CELLS", 0)
    X, rng = noise(100, "abcdef")
    y = X.a * X.b + X.c + rng.normal(size=100)
    alone = ad.discover(X, y).table
    assert ad.discover(X, y, n_jobs=2).table.equals(alone)
    settings = {
        "host": "127.0.0.1",
        "protocol": "tcp://",
        "dashboard_address": None,
        "processes": False,
    }
    with Client(n_workers=2, **settings) as client, joblib.parallel_config(backend="dask"):
        assert ad.discover(X, y, n_jobs=-1).table.equals(alone)
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_the_figure_is_valid_and_fills_only_the_findings(found):
    figure = go.Figure(ad.plots.evidence(found).to_dict())
    names, marks = figure.layout.yaxis.ticktext, next(figure.select_traces({"name": "needed"}))
    filled = [colour == marks.marker.line.color for colour in marks.marker.color]
    assert {name for name, full in zip(names, filled, strict=True) if full} == set(found.needed)
    assert [x >= 2 for x in marks.x] == filled
    with pytest.raises(ad.InputError, match="result of discover"):
        ad.plots.evidence(found.table)


def test_names_stay_text_in_the_figure_the_report_and_the_notebook(found):
    figure = str(ad.plots.evidence(found).to_dict())
    for page in (
        figure,
        html.page("", discovery_document(found)).split("<script>")[0],
        found._repr_html_(),
    ):
        assert "&lt;img src=x&gt;" in page
        assert "<img" not in page


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    X, rng = noise(80, [HOSTILE, "age", "luck"])
    X.assign(y=X[HOSTILE] + X.age + 0.3 * rng.normal(size=80), same=1).to_csv(
        tmp_path / "t.csv", index=False
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def command(*more):
        monkeypatch.setattr(sys, "argv", ["anidash", "discover", "t.csv", "--target=y", *more])
        try:
            cli.main()
        except SystemExit as stop:
            return stop.code, *capsys.readouterr()
        return 0, *capsys.readouterr()

    return command


def test_the_command_prints_a_table_and_writes_a_report(run, tmp_path):
    code, out, _ = run("--report", "r.html", "--fdr", "0.01", "--details")
    assert code == 0
    assert "2 of 3 columns are associated" in out
    assert "Methods: We tested" in out
    assert "\x1b" not in out
    assert "2 of 3 columns are associated" in (tmp_path / "r.html").read_text("utf-8")


def test_the_command_gives_json(run):
    record = json.loads(run("--json", "--adjust-for", "AGE", "--fdr", "0.01")[1])
    assert len(record["associated"]) == 1
    assert record["needed"] == record["associated"] == [record["columns"][0]["name"]]
    assert record["columns"][0]["q_needed"] < 0.01
    assert (record["columns"][-1]["name"], record["columns"][-1]["p_needed"]) == ("same", None)


@pytest.mark.parametrize(
    ("flag", "words"),
    [("--time-ordered", "time order"), ("--adjust-for=y", "two roles"), ("--fdr=1", "--fdr")],
)
def test_the_command_refuses_with_one_line(run, flag, words):
    code, out, err = run(flag)
    assert (code, out) == (2, "")
    assert words in err.splitlines()[-1]


def odd_table(seed):
    """A few short columns of every kind, with any target, groups and covariates."""
    rng = np.random.default_rng(seed)
    n = int(rng.choice([10, 13, 25, 60]))
    number, few = rng.normal(size=n), rng.integers(3, size=n)
    kinds = {
        "number": number,
        "twin": -number,
        "huge": np.exp(60 * rng.normal(size=n)),
        "once": np.arange(n) == 3,
        "gaps": np.where(rng.random(n) < 0.7, np.nan, rng.normal(size=n)),
        "only gaps differ": np.where(few, 1.0, np.nan),
        "infinite": np.where(few, number, np.inf),
        "text": np.array(["a", "b", None])[few],
        "levels": rng.integers(n // 2, size=n).astype(str).astype(object) + "x",
        "day": pd.to_datetime(rng.integers(10**9, size=n), unit="s").where(few > 0),
        "truth": pd.array(np.array([True, False, None])[few], "boolean"),
        ("a", 1): few,
        7: np.zeros(n),
    }
    names = [list(kinds)[j] for j in rng.permutation(len(kinds))[: rng.integers(2, 7)]]
    X = pd.DataFrame({name: kinds[name] for name in names})
    groups = rng.integers(rng.choice([4, 6, n]), size=n)
    targets = number, few.astype(str), number > 1, groups % 2, np.c_[number, few], groups * 1.5
    options = {"groups": groups} if rng.random() < 0.5 else {}
    return (
        X,
        targets[rng.integers(len(targets))],
        options | {"adjust_for": names[: rng.integers(3)]},
    )


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(25))
def test_any_table_gives_a_consistent_answer_or_a_refusal(seed):
    X, y, options = odd_table(seed)
    try:
        found = ad.discover(X, y, **options)
    except ad.InputError as error:
        assert re.search("too few|use up|No column|one class|constant or an identifier", str(error))
        return
    tested = found.table.dropna(subset="p_associated")
    for test in ("associated", "needed"):
        p, q = tested[f"p_{test}"], tested[f"q_{test}"]
        assert ((p > 0) & (p <= q + 1e-12) & (q <= 1)).all()
        assert set(getattr(found, test)) == set(tested.index[q <= 0.1])
    assert len(ad.plots.evidence(found).layout.yaxis.ticktext) == len(tested)
    assert found._repr_html_().count('<th scope="row">') == X.shape[1]


def test_the_notes_say_that_a_gap_counts_as_a_value_and_not_that_it_was_filled():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(80, 3)), columns=["dose", "age", "size"])
    y = X.dose + rng.normal(size=80)
    X.loc[:9, "age"], X.loc[3, "size"] = np.nan, np.inf
    notes = " ".join(ad.discover(X, y, random_state=0).notes)
    assert "1 infinite value in 'size'" in notes
    assert "Being missing counts as a value" in notes
    assert "mean" not in notes
