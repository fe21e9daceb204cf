"""The commands, run as a user runs them."""

import io
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from your_data_page import clinic

import anidash as ad
from anidash import cli, terminal
from anidash.io import files
from anidash.methods.ranking import Ranking
from anidash.report.scores import ranking_document

HOSTILE = "=1+1 [red]<img src=x>\x1b[2J"


@pytest.fixture
def run(monkeypatch, capsys):
    """Exit code, standard output and standard error of a command, in this process."""

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["anidash", *map(str, arguments)])
        monkeypatch.setattr(signal, "signal", lambda *_: None)
        code = 0
        try:
            cli.main()
        except SystemExit as stop:
            code = stop.code
        return code, *capsys.readouterr()

    return command


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("cli") / "plants.csv"
    frame = pd.DataFrame(rng.standard_normal((90, 3)).round(3), columns=["luck", HOSTILE, "more"])
    frame["plot"] = np.arange(90) // 3
    frame["Did Flower"] = np.where(frame[HOSTILE] > 0, "yes", "no")
    frame.to_csv(path, index=False, sep=";", decimal=",")
    return path


def test_rank_prints_scores_spread_and_a_held_out_error(run, table):
    code, out, _ = run("rank", table, "--target", "did flower")
    assert code == 0
    assert "held-out error rate" in out
    assert out.count("±") == 4
    assert "=1+1 [red]<img src=x>\\x1b[2J" in out.splitlines()[4]


def test_a_decision_is_saved_and_then_predicts_and_is_checked(run, tmp_path, cheap_fits):
    rng, saved = np.random.default_rng(0), tmp_path / "d.anidash"
    frame = pd.DataFrame(rng.normal(20, 3, (700, 3)).round(2), columns=["Heat", "flow", "luck"])
    frame["y"] = (frame["Heat"] + frame["flow"] + rng.normal(size=700)).round(2)
    first, later, kept, out = (tmp_path / f"{name}.csv" for name in ("a", "b", "kept", "out"))
    frame[:300].to_csv(first, index=False, sep=";", decimal=",")
    assert run("select", first, "--target", "y", "--save", saved, "--output", kept)[0] == 0
    assert run("predict", saved, kept, "--output", out)[0] == 0
    back = pd.read_csv(out, sep=";", decimal=",")
    np.testing.assert_allclose(back["predicted y"], ad.load(saved).predict(frame[:300]), rtol=1e-6)
    assert back["y"].between(back["y low (5%)"], back["y high (95%)"]).mean() > 0.85

    frame[300:].rename(columns=str.upper).iloc[:, ::-1].to_csv(later, index=False)
    code, printed, _ = run("check", saved, later, "--json", "--report", tmp_path / "r.html")
    assert (code, json.loads(printed)["status"]) == (0, "holds")
    assert "The decision holds on 400 new rows" in (tmp_path / "r.html").read_text()
    frame[300:].assign(flow=frame["flow"] / 1000).to_csv(later, index=False)
    code, printed, _ = run("check", saved, later)
    assert code == 1 and "'flow' seems to be in other units" in printed
    code, _, error = run("predict", saved, later, "--output", out)
    assert code == 2 and "'flow'" in error and len(pd.read_csv(out, sep=";")) == 300
    frame.drop(columns="Heat").to_csv(later, index=False)
    assert "lacks 'Heat'" in run("check", saved, later)[2]
    assert "rows that it was made on" in run("check", saved, first)[1]


def test_a_survival_time_takes_its_event_and_a_table_needs_no_target(run, tmp_path, cheap_fits):
    path, saved = tmp_path / "trial.csv", tmp_path / "d.anidash"
    clinic().assign(twice=lambda rows: 2 * rows["flow"]).to_csv(path, index=False)
    for unclear in [], ["--event", "status"]:
        code, _, error = run("select", path, "--target", "time", *unclear)
        assert code == 2 and "'status'" in error
    given = "--target", "time", "--event", "status=2", "--json"
    record = json.loads(run("select", path, *given, "--save", saved)[1])
    assert (record["task"], record["keep"]) == ("survival", ["heat"])
    assert json.loads(run("discover", path, *given)[1])["associated"][0] == "heat"
    clinic(1, 400).to_csv(later := tmp_path / "later.csv", index=False)
    assert json.loads(run("check", saved, later, "--json")[1])["errors"][0]["now"] > 0.75
    record = json.loads(run("select", path, "--no-target", "--json")[1])
    assert len({"flow", "twice"} & set(record["keep"])) == 1 and "heat" in record["keep"]


def test_json_is_the_librarys_answer(run, table):
    _, out, _ = run("rank", table, "--target=Did Flower", "--method=GVS", "--seed=3", "--json")
    X = ad.read_table(table)
    y = X.pop("Did Flower")
    expected = ad.rank(X, y, method="gvs", random_state=3)
    columns = json.loads(out)["columns"]
    assert [column["name"] for column in columns] == expected.order
    assert [column["score"] for column in columns] == expected.scores[expected.order].tolist()


def test_select_writes_the_kept_columns_and_a_report(run, table, tmp_path):
    kept, report = tmp_path / "kept.csv", tmp_path / "report.html"
    options = "--groups", "plot", "--output", kept, "--report", report
    code, out, _ = run("select", table, "--target", "did flower", *options)
    assert code == 0
    assert out.startswith("Measure 1 of 3 columns: ")
    written = pd.read_csv(kept, sep=";", decimal=",")
    assert list(written) == [f"'{HOSTILE}", "plot", "Did Flower"]
    assert written.iloc[:, 0].tolist() == ad.read_table(table)[HOSTILE].tolist()
    assert "&lt;img src=x&gt;" in report.read_text(encoding="utf-8")
    assert sorted(tmp_path.iterdir()) == [kept, report]


@pytest.fixture(scope="module")
def priced(tmp_path_factory):
    """y needs a dear scan or its cheap, noisier stand-in, and a panel of two columns."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("priced")
    X = pd.DataFrame(rng.standard_normal((200, 4)), columns=["scan", "na", "k", "luck"])
    X["probe"] = X["scan"] + 0.4 * rng.standard_normal(200)
    y = np.exp(X["scan"] + 0.5 * X["na"] + 0.1 * rng.standard_normal(200))
    X.assign(y=y).to_csv(folder / "lab.csv", index=False)
    prices = (
        "Name;Cost;Bundle\nscan;50,00 €;\nprobe;2,50 €;\nluck;1,00 €;\nna;5,00 €;panel\nk;;panel\n"
    )
    (folder / "prices.csv").write_text(prices, "utf-8")
    return folder


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--max-features 1", {"keep": ["scan"], "cost": None}),
        ("--max-loss 10000%", {"keep": ["scan"]}),
        ("--bundles panel=na,k", {"keep": ["k", "na", "scan"]}),
        ("--costs prices.csv", {"keep": ["k", "na", "scan"], "cost": 55}),
        ("--costs prices.csv --budget 10", {"keep": ["k", "na", "probe"], "cost": 7.5}),
        ("--estimator sklearn.linear_model.Ridge(alpha=2)", {"learner": "estimator"}),
        ("--scoring r2", {"learner": "linear", "score": pytest.approx(0.99, abs=0.005)}),
    ],
)
def test_each_constraint_has_a_flag(run, priced, monkeypatch, flags, expected):
    monkeypatch.chdir(priced)
    command = f"select lab.csv --target y --log-target --learners Linear --json {flags}"
    answer = json.loads(run(*command.split())[1])
    answer["keep"].sort()
    assert {key: answer[key] for key in expected} == expected


def test_any_label_and_an_unknown_score_can_be_printed(capsys):
    names = [np.int64(7), pd.Timestamp("2024-01-31")]
    scores = pd.Series([0.5, np.nan], pd.Index(names, dtype=object))
    ranking = Ranking("gvs", "classification", scores, names, "error rate")
    terminal.print_json(terminal.ranking_record(ranking))
    columns = json.loads(capsys.readouterr().out)["columns"]
    assert [(c["name"], c["score"]) for c in columns] == [(7, 0.5), ("2024-01-31 00:00:00", None)]
    terminal.print_document(ranking_document(ranking), with_details=True)
    assert capsys.readouterr().out.splitlines()[-1].split() == ["2024-01-31", "00:00:00"]


def test_a_closed_pipe_costs_no_file(table, tmp_path):
    command = [sys.executable, "-m", "anidash", "select", table, "--target=did flower"]
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        done = subprocess.run(
            [*command, "--learners=linear", "--output=kept.csv"],
            cwd=tmp_path,
            stdout=pipe,
            stderr=subprocess.PIPE,
        )
    assert b"Error" not in done.stderr
    assert len(pd.read_csv(tmp_path / "kept.csv")) == 90


def test_output_survives_a_windows_code_page(run, table, monkeypatch):
    redirected = io.TextIOWrapper(io.BytesIO(), "cp1252")
    monkeypatch.setattr(sys, "stdout", redirected)
    assert run("rank", table, "--target=did flower", "--method=mifs")[0] == 0
    assert "█" in redirected.buffer.getvalue().decode()


def test_restarting_python_changes_nothing(table):
    command = [sys.executable, "-m", "anidash", "select", table, "--target=did flower", "--json"]
    first, second = (
        json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}))
        for seed in "12"
    )
    assert first == second
    assert first["keep"] == [HOSTILE]
    assert [column["verdict"] for column in first["columns"]] == ["keep"] + 3 * ["drop"]


def test_rank_in_time_order(run, tmp_path):
    steps = np.random.default_rng(0).normal(size=(240, 4)).cumsum(axis=0)
    pd.DataFrame(steps, columns=list("abcy")).to_csv(tmp_path / "walks.csv", index=False)
    command = "rank", tmp_path / "walks.csv", "--target=y", "--method=forest", "--json"
    flags = ["--validation=rows"], ["--time-ordered"], []
    mixed, timed, chosen = (json.loads(run(*command, *flag)[1]) for flag in flags)
    assert chosen["error"] == timed["error"] > 2 * mixed["error"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("rank TABLE --target flower_did", "There is no column"),
        ("rank TABLE --target lock", "did you mean 'luck'"),
        ("rank TABLE", "--target"),
        ("rank TABLE --target luck --method gvs", "a regression has none"),
        ("rank TABLE --target luck --method magic", "'ani'"),
        ("rank TABLE --target luck --seed -1", "--seed"),
        ("rank absent.csv --target luck", "absent.csv"),
        ("select TABLE --target luck --groups luck", "two roles"),
        ("select TABLE --target luck --weights more", "negative"),
        ("select TABLE --target luck --max-features 0", "max_features"),
        ("select TABLE --target luck --max-loss little", "max_loss"),
        ("select TABLE --target luck --budget 5", "costs"),
        ("select TABLE --target luck --costs TABLE", "headings"),
        ("select TABLE --target luck --bundles more,plot", "--bundles"),
        ("select TABLE --target luck --scoring best", "scoring"),
        ("select TABLE --target luck --learners forest", "learners"),
        ("select TABLE --target luck --estimator os.getcwd()", "--estimator"),
        ("select TABLE --target luck --log-target", "below zero"),
        ("select TABLE --target luck --output TABLE", "overwrite"),
        ("select TABLE --target luck --report absent/r.html", "Cannot write"),
        pytest.param(f"select TABLE --target luck --output {'k' * 300}", "Cannot write", id="long"),
        pytest.param(f"reproduce theory --output {'k' * 300}", "Cannot make", id="long folder"),
        ("reproduce --table TABLE", "go together"),
        ("serve absent.csv", "absent.csv"),
        ("serve --no-browser --base-url /../", "base URL"),
    ],
)
def test_bad_input_exits_2_with_one_sentence(run, table, arguments, cause):
    code, out, error = run(*[table if word == "TABLE" else word for word in arguments.split()])
    assert (code, out, error.count("\n")) == (2, "", 1)
    assert cause in error


def test_every_public_name_loads():
    assert {*ad._HOMES, "plots"} == set(ad.__all__)
    assert [getattr(ad, name).__name__.rpartition(".")[2] for name in ad.__all__] == ad.__all__


def test_help_and_import_load_nothing_heavy():
    code = "import sys, anidash, anidash.cli; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "anidash.cli" in loaded
    assert not loaded & {"numpy", "pandas", "sklearn", "plotly", "ipywidgets"}


def test_a_command_limits_accelerate_before_numpy_loads(run, monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    assert run("--version")[0] == 0
    assert os.environ == {"VECLIB_MAXIMUM_THREADS": "1"}


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "kept.csv"
    path.write_text("old")

    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        files.write_whole(path, b"new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.skipif(os.name == "nt", reason="It sends a POSIX signal.")
@pytest.mark.parametrize(
    ("command", "n_processes"),
    [("rank", 3), ("select --output=kept.csv --report=report.html", 0)],
    ids=["processes", "threads"],
)
def test_ctrl_c_leaves_no_process_and_no_output(tmp_path, command, n_processes):
    X = pd.DataFrame(np.random.default_rng(0).standard_normal((30_000, 60))).add_prefix("x")
    X.assign(y=X.x0 * X.x1).to_parquet(tmp_path / "long.parquet")
    arguments = [*command.split(), "long.parquet", "--target=y", "--jobs=2"]
    process = psutil.Popen(
        [sys.executable, "-m", "anidash", *arguments],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    while process.poll() is None and len(process.children()) < n_processes:
        time.sleep(0.05)
    assert "%" in process.stderr.readline()
    workers = process.children()
    assert len(workers) >= n_processes
    time.sleep(0.2)  # By now the workers are importing their libraries, and are easily upset.
    os.killpg(process.pid, signal.SIGINT)
    out, error = process.communicate(timeout=30)
    assert (process.returncode, out) == (130, "")
    assert error.strip().endswith("Stopped.")
    assert "Traceback" not in error
    lingering = psutil.wait_procs(workers, timeout=10)[1]
    assert [one for one in lingering if one.status() != psutil.STATUS_ZOMBIE] == []
    assert [path.name for path in tmp_path.iterdir()] == ["long.parquet"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="It needs a device that is full.")
def test_a_full_disk_is_one_sentence_and_the_report_is_written(table, tmp_path):
    command = [sys.executable, "-m", "anidash", "select", table, "--target=Did Flower"]
    command += ["--learners=linear", "--output=/dev/full", "--report", tmp_path / "r.html"]
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert done.stderr.endswith("No space left on device.\n")
    assert "luck" in (tmp_path / "r.html").read_text()


def test_a_bundled_table_opens_by_name_unless_a_file_has_that_name(
    run, tmp_path, monkeypatch, cheap_fits
):
    monkeypatch.chdir(tmp_path)
    assert json.loads(run("select", "diabetes", "--json", "--output=o.csv")[1])["keep"][0] in (
        "bmi",
        "s5",
    )
    assert len(pd.read_csv("o.csv")) == 442
    (tmp_path / "diabetes").write_text("a,b\n1,2\n")
    assert "--target" in run("select", "diabetes")[2]
