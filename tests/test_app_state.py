"""The pages' state, with no widgets. With no event loop, a job ends before its call returns."""

import io
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from anidash import InputError, dashboard, read_table
from anidash.app.state.comparing import Comparing, Comparison
from anidash.app.state.decision import Deciding, Decision
from anidash.app.state.source import BUNDLED, Source

AWKWARD = "it's \"a\"\\\n'); raise SystemExit #"


def small_table(names=("signal", "noise", "more noise", "label")):
    inputs = np.random.default_rng(0).normal(size=(80, 3)).round(3)
    table = pd.DataFrame(inputs).assign(label=np.where(inputs[:, 0] > 0, "yes", "no"))
    return table.set_axis(list(names), axis=1)


def run(code, **names):
    exec(code, names)
    return names


def opened(table, target=None):
    source = Source()
    source.open(table, target)
    return source


def test_the_target_is_guessed_by_name_or_forgiven_its_case():
    assert opened(small_table(["a", "Class", "b", "c"])).target == "Class"
    assert opened(small_table(["a", "b", "c", "d"])).target == "d"
    assert opened(small_table(), " More_Noise").checkup.task == "regression"
    with pytest.raises(InputError, match="label"):
        dashboard(small_table(), target="lable")
    with pytest.raises(InputError, match="your-data"):
        dashboard(page="mine")


def test_a_bad_file_keeps_the_table_and_an_option_settles_an_ambiguous_one(tmp_path, monkeypatch):
    source = opened(small_table())
    table = source.table
    content = ("day,y\n" + "".join(f"0{n}/02/2024,{n % 2}\n" for n in range(1, 10))).encode()
    source.upload("days.csv", content)
    assert "day first" in source.reader.problem and source.table is table
    source.day_first = True
    assert set(source.table.frame["day"].dt.month) == {2}

    monkeypatch.chdir(tmp_path)
    (tmp_path / "days.csv").write_bytes(content)
    names = run("\n".join(source.question.code()))
    pd.testing.assert_frame_equal(names["table"], source.table.frame)
    source.upload("again.csv", content)
    assert source.day_first is None and "day first" in source.reader.problem


@pytest.mark.parametrize("name", BUNDLED)
def test_each_bundled_table_has_python_that_loads_it(name):
    source = Source()
    source.open_example(name)
    X, y, _ = source.question.split()
    names = run("\n".join(source.question.code()))
    pd.testing.assert_frame_equal(names["X"], X)
    pd.testing.assert_series_equal(names["y"], y)
    assert source.checkup is not None


@pytest.mark.parametrize("names", [(AWKWARD, "=1+1", "$a$", "{y}"), (10, 11, 12, 13)])
def test_the_exported_python_gives_the_screens_verdicts_with_its_ticks(names):
    table = small_table(names).assign(patient=np.arange(80) // 2)
    source = opened(table, names[3])
    source.groups, source.seed = "patient", 7
    source.use(2, False)
    state = Deciding(source)
    state.run()
    assert state.result.selector.kept_ == [names[0]]
    state.tick(1, True)
    state.tick(0, False)
    result = state.result
    assert result.selector.kept_ == [names[1]] and "rose from" in result.change()

    script = run(result.code(), table=table)
    again = script["selector"]
    pd.testing.assert_series_equal(script["ranking"].scores, state.ranking.scores)
    pd.testing.assert_frame_equal(again.verdicts_, result.selector.verdicts_)
    assert again.error_ == result.selector.error_
    assert read_table(io.BytesIO(result.reduced_csv())).shape == (80, 3)

    state.tick(0, True)
    state.tick(1, False)
    assert state.result.selector is result.proposed and "revise" not in state.result.code()


def test_a_result_goes_stale_with_its_settings_and_goes_away_with_its_table():
    source = opened(small_table())
    state, rankings = Deciding(source), []
    state.observe(lambda change: rankings.append(change.new), "first_ranking")
    state.run()
    code = state.result.code()
    assert rankings[-1] is None and not state.is_stale
    source.groups = "label"
    assert state.is_stale and state.result.code() == code
    state.run()
    assert "cannot also be" in state.worker.problem and state.result.code() == code
    source.open(small_table())
    assert state.result is None


def test_methods_appear_one_by_one_are_not_run_twice_and_match_their_python():
    source = opened(small_table())
    state, shown = Comparing(source), []
    state.observe(lambda change: shown.append(list(change.new.parts)), "result")
    state.methods = ("lasso", "mifs")
    state.run()
    assert shown == [["mifs"], ["mifs", "lasso"]]
    lasso = state.result.parts["lasso"]
    state.methods = ("lasso", "gvs")
    state.run()
    assert state.result.parts["lasso"] is lasso and set(state.result.parts) == {"lasso", "gvs"}
    again = run(state.result.code(), table=source.table.frame)["comparison"]
    pd.testing.assert_frame_equal(again, state.result.frame)
    assert "'signal'" in state.result.finding()[1]

    source.target, state.methods = "noise", ("gvs",)
    with pytest.raises(InputError, match="tick at least one"):
        state.run()


def test_pages_are_built_when_shown_open_on_a_result_and_share_their_table():
    board = dashboard(small_table(), page="compare")
    assert list(board.pages) == ["compare"]
    assert board.pages["compare"].curves.figure is not None
    board.header.index = 1
    page = board.pages["your-data"]
    assert page.state.result.question is board.pages["compare"].state.result.question
    page.state.tick(1, True)
    page.state.tick(2, True)
    first, second, third = (view.figure for view in page.effects)
    assert first.layout.yaxis.range == second.layout.yaxis.range and third is None
    assert page.verdicts.ticked == [0, 1, 2] and page.state.worker.problem == ""


def test_a_lucky_lowest_error_is_not_called_a_good_set():
    frame = pd.DataFrame({"method": "lasso", "k": [1, 2], "error": [0.44, 0.4]})
    frame.attrs = {"metric": "error rate", "orders": {"lasso": ["a", "b"]}, "notes": []}
    question = opened(small_table()).question

    def headline(spread):
        part = frame.assign(error_spread=spread, constant_error=0.5)
        return Comparison(question, "scratch", {"lasso": part}).finding()[0]

    assert "No method" in headline(0.11)
    assert "top 1" in headline(0.05) and "top 2" in headline(0.01)


def test_a_change_in_error_is_judged_as_it_is_shown_and_written_as_the_summary_writes_it():
    def change(metric, *errors):
        fits = [SimpleNamespace(kept_=[error], error_=error, metric_=metric) for error in errors]
        return Decision(None, None, *fits, ticks=[]).change()

    assert change("error rate", 0.0501, 0.0504).endswith("stayed at 5.0%.")
    assert change("mean squared error", 3216.0, 2994.0).endswith("fell from 3,216 to 2,994.")


def test_classes_can_be_weighed_equally_until_the_target_changes():
    table = small_table().assign(label=lambda rows: np.where(rows["signal"] > 1, "rare", "usual"))
    page = dashboard(table).pages["your-data"]
    page.balanced.value = True
    assert page.state.is_stale
    page.state.run()
    selector = page.state.result.selector
    assert selector.constant_error_ == pytest.approx(0.5, abs=0.05) and not page.state.is_stale
    assert f"Balanced accuracy {selector.balanced_accuracy_:.1%}" in page.finding.lines[1]
    assert run(page.state.result.code(), table=table)["selector"].error_ == selector.error_
    page.source.target = "noise"
    assert page.balanced.disabled and not page.balanced.value


def test_a_reading_option_keeps_the_target_that_was_named_and_the_choices_made_since(tmp_path):
    file = tmp_path / "days.csv"
    file.write_text("day,a,b,y\n" + "".join(f"0{n}/02/2024,{n % 2},{n},1\n" for n in range(1, 10)))
    source = opened(file, "a")
    assert source.table is None
    source.day_first = True
    assert source.target == "a"
    source.target, source.groups = "b", "a"
    source.use(3, False)
    source.day_first = False
    question = source.question
    assert set(question.table.frame["day"].dt.day) == {2}
    assert (question.target, question.groups, question.inputs) == ("b", "a", ["day"])
    source.upload("days.csv", file.read_bytes())
    source.day_first = True
    assert (source.target, source.groups) == ("y", None)


def test_a_file_that_cannot_be_read_is_not_replaced_by_a_bundled_table(tmp_path):
    board = dashboard(tmp_path / "missing.csv")
    board.header.index = 2
    assert board.source.table is None and "missing.csv" in board.source.reader.problem


def test_a_page_that_cannot_be_built_says_so_once_and_only_while_it_is_chosen(tmp_path):
    def refuse(_name):
        raise InputError("No.")

    board = dashboard(tmp_path / "missing.csv")
    board._build = refuse
    for index in (2, 3):
        board.header.index = index
    _header, _page, status = board.children
    assert status.problem == "No."
    board.header.index = 1
    assert status.problem == ""
