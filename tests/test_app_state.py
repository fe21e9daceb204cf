"""The shared table and Compare. With no event loop, a job ends before its call returns."""

import numpy as np
import pandas as pd
import pytest

from anidash import InputError, dashboard
from anidash.app.compare.state import Comparing, Comparison
from anidash.app.source.state import BUNDLED, Source

pytestmark = pytest.mark.usefixtures("cheap_fits")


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
    assert "“Day first”" in source.reader.problem and source.table is table
    source.day_first = True
    assert set(source.table.frame["day"].dt.month) == {2}

    monkeypatch.chdir(tmp_path)
    (tmp_path / "days.csv").write_bytes(content)
    names = run("\n".join(source.question.code()))
    pd.testing.assert_frame_equal(names["table"], source.table.frame)
    source.upload("again.csv", content)
    assert source.day_first is None and "“Day first”" in source.reader.problem


@pytest.mark.parametrize("name", BUNDLED)
def test_each_bundled_table_has_python_that_loads_it(name):
    source = Source()
    source.open_example(name)
    X, y, _ = source.question.split()
    names = run("\n".join(source.question.code()))
    pd.testing.assert_frame_equal(names["X"], X)
    pd.testing.assert_series_equal(names["y"], y)
    assert source.checkup is not None


@pytest.mark.usefixtures("brief_training")
def test_methods_appear_one_by_one_are_not_run_twice_and_match_their_python():
    source = opened(small_table())
    state, shown = Comparing(source), []
    state.observe(lambda change: shown.append(list(change.new.parts)), "done")
    state.methods = ("lasso", "mifs")
    state.run()
    assert shown == [["mifs"], ["mifs", "lasso"]]
    lasso = state.result.parts["lasso"]
    state.methods = ("lasso", "gvs")
    state.run()
    assert state.result.parts["lasso"] is lasso and set(state.result.parts) == {"lasso", "gvs"}
    again = run(state.result.script(), table=source.table.frame)["comparison"]
    pd.testing.assert_frame_equal(again, state.result.frame)
    assert "'signal'" in state.words()[1]


@pytest.mark.usefixtures("brief_training")
def test_the_comparisons_words_follow_the_ticks():
    table = small_table()
    state = Comparing(opened(table.assign(signal=table["signal"] + 2 * (table["label"] == "yes"))))
    state.methods = ("lasso", "mifs")
    state.run()
    assert state.words()[0].startswith("MIFS and Lasso tie: each needs 1 column")
    state.methods = ("lasso", "forest")
    assert "top 1 of Lasso" in state.words()[0] and "'mifs'" not in state.current().script()
    assert "Press Run to add Random forest" in state.words()[-1]
    state.methods = ()
    assert state.words()[0].startswith("No method is ticked") and state.result is None
    state.methods = ("mifs",)
    assert "top 1 of MIFS" in state.words()[0]


@pytest.mark.usefixtures("brief_training")
def test_a_comparison_keeps_time_order_and_speaks_in_the_targets_units():
    walks = np.random.default_rng(0).normal(size=(150, 3)).cumsum(axis=0)
    source = opened(pd.DataFrame(walks, columns=["a", "b", "y"]))
    state = Comparing(source)
    state.methods, source.validation = ("lasso",), "rows"
    state.run()
    shuffled = state.result.frame["error"].min()
    source.time_ordered = True
    assert state.is_stale
    state.run()
    result = state.current()
    assert result.frame["error"].min() > 1.5 * shuffled and "RMSE" in state.words()[1]
    np.testing.assert_allclose(result.in_units["error"] ** 2, result.frame["error"])
    again = run(result.script(), table=source.table.frame)["comparison"]
    pd.testing.assert_frame_equal(again, result.frame)


@pytest.mark.usefixtures("brief_training")
def test_pages_are_built_when_shown_share_their_question_and_tell_long_names_apart(monkeypatch):
    monkeypatch.setattr(Comparing.methods, "default_args", (("lasso",),))
    names = [f"temperature of the {place} bearing, in kelvin" for place in ("left", "right", "top")]
    board = dashboard(small_table([*names, "label"]), page="compare")
    assert list(board.pages) == ["compare"]
    labels = board.pages["compare"].view.figures[1].figure.layout.yaxis.ticktext
    assert all(any(place in label for label in labels) for place in ("left", "right", "top"))
    board.header.index = 1
    decision = board.pages["your-data"].state.deciding.result
    assert decision.question is board.pages["compare"].state.result.question


def test_a_lucky_lowest_error_is_not_called_a_good_set():
    frame = pd.DataFrame({"method": "lasso", "k": [1, 2], "error": [0.44, 0.4]})
    frame.attrs = {"metric": "error rate", "orders": {"lasso": ["a", "b"]}, "notes": []}
    question = opened(small_table()).question

    def headline(spread):
        part = frame.assign(error_spread=spread, constant_error=0.5, beats_guessing=spread < 0.1)
        return Comparison(None, question, {"lasso": part}, {}).document.headline

    assert "No method" in headline(0.11)
    assert "top 1" in headline(0.05) and "top 2" in headline(0.01)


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
    assert (question.targets.names, question.groups, question.inputs) == (("b",), "a", ["day"])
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


def most_in_view(widgets, holder, name, values):
    """The most of ``widgets`` that show at any moment while a trait goes through ``values``."""
    counts = []

    def count(_change):
        counts.append(sum("ad-hidden" not in widget._dom_classes for widget in widgets))

    for widget in widgets:
        widget.observe(count, "_dom_classes")
    for value in values:
        setattr(holder, name, value)
        assert counts[-1] == 1
    return max(counts)


def test_two_pages_or_two_answers_are_never_in_view_at_once(tmp_path):
    board = dashboard(tmp_path / "missing.csv")
    board.header.index = 2
    pages = [page.widget for page in board.pages.values()]
    assert most_in_view(pages, board.header, "index", [1, 2, 1]) == 1
    page = board.pages["your-data"]
    for parts in list(page.answers.values()), [page.decision.limits, page.tests]:
        assert most_in_view(parts, page.state, "ask", ["related", "measure"]) == 1


@pytest.mark.usefixtures("brief_training")
def test_compare_has_the_button_that_undoes_a_guess_and_the_one_that_restores_it(monkeypatch):
    monkeypatch.setattr(Comparing.methods, "default_args", (("lasso",),))
    table = small_table()
    table.loc[:7, "signal"] = -999
    page = dashboard(table, page="compare").pages["compare"]
    for notes, literal in (page.view.notes, {"signal"}), (page.overrides, set()):
        (note,) = notes.buttons
        assert "literal=" not in note
        notes._handle_custom_msg(note, [])
        assert page.source.literal_in == literal and page.state.is_stale == bool(literal)
