"""Explore, Papers and their addresses, with no browser. A job ends before its call returns."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from anidash import dashboard, rank
from anidash.app.call import Call
from anidash.app.explore.exploration import BuiltIn, explore, rank_call
from anidash.app.explore.lessons import LESSONS
from anidash.app.explore.state import Explore
from anidash.app.papers.state import Reproducing
from anidash.app.shell import Dashboard
from anidash.app.source.state import Source
from anidash.data.examples import EXAMPLES, Example
from anidash.parallel.progress import Progress


@pytest.fixture(scope="module", autouse=True)
def each_built_in_problem_is_ranked_once():
    """A downloaded script does not go through `Call.run`, so it is still computed afresh."""
    rankings, run_call = {}, Call.run

    def run_once(call, progress=None):
        if not isinstance(call.inputs, BuiltIn):
            return run_call(call, progress)
        if (key := (call.inputs, call.expression())) not in rankings:
            rankings[key] = run_call(call, progress)
        return rankings[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Call, "run", run_once)
        yield


def run(code):
    names = {}
    exec(code, names)
    return names


def at(address):
    return Dashboard(Source(), "explore", address)


def caption(page, name):
    return page.views[name].figure.layout.meta["caption"]


def trace(page, panel, name):
    return next(one for one in page.views[panel].figure.data if one.name == name)


@pytest.fixture(scope="module")
def explored():
    state = Explore()
    state.dataset = "toy"
    return state


def test_explore_reports_the_test_error_of_each_step_and_its_python_agrees(explored):
    result = explored.result
    assert explored.step == result.best and len(result.views) > 2
    explored.step = step = 0 if result.best else 1
    assert explored.result is result
    names = run(result.script(step))
    np.testing.assert_array_equal(names["model"].relevance_, result.views[step].relevance_)
    error = 1 - names["model"].score(names["data"].X_test, names["data"].y_test)
    assert f"Test error {error:.1%}" in result.finding(step)[1]


def test_a_second_click_clears_the_highlight_and_a_step_stays_on_the_path(explored):
    explored.click(1)
    assert explored.highlight == "x2"
    explored.click(1)
    explored.click(99)
    assert explored.highlight is None
    explored.step = 999
    assert explored.step == len(explored.result.views) - 1


def test_a_bad_setting_leaves_the_last_result_and_an_unfit_method_gives_way():
    state = Explore()
    with state.hold_trait_notifications():
        state.dataset, state.method = "wine", "gvs"
    result = state.result
    state.n_rows = 5000
    assert "training rows" in state.worker.problem
    assert state.result is result and state.is_stale
    with state.hold_trait_notifications():
        state.dataset, state.n_rows = "step", None
    assert (state.result.ranking.method, state.worker.problem) == ("ani", "")


def test_a_method_that_gives_way_says_so_and_returns():
    page = at("dataset=toy&method=gvs").pages["explore"]
    assert page.notice.lines == []
    page.state.dataset = "step"
    assert page.method.value == page.state.result.ranking.method == "ani"
    assert "regression has none. The method is now ANI." in page.notice.lines[0]
    page.state.dataset = "toy"
    assert page.notice.lines == [] and page.state.result.ranking.method == "gvs"


def test_the_open_table_is_in_the_menu_with_its_columns_as_targets_and_python():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(120, 3)), columns=["heat", 7, "dust"])
    table = table.assign(ward=rng.choice(["a", "b"], 120), y=3 * table["heat"] + rng.random(120))
    table.loc[:5, "dust"] = table.loc[:1, "y"] = np.nan
    page = dashboard(table, page="explore").pages["explore"]
    page.dataset.chosen = [0]
    assert "puts heat and" in page.finding.lines[0] and "held-out" in page.finding.lines[1]
    assert "predicting 'y'" in page.finding.lines[0] and "from 118 rows" in page.finding.lines[1]
    page.state.step = 0
    for page.state.highlight in "dust", 7:
        assert page.views["mechanism"].figure.layout.yaxis.title.text == str(page.state.highlight)
    exec("\n".join(page.panel.code.lines), names := {"table": table})
    assert_allclose(names["model"].relevance_, page.state.result.views[0].relevance_)

    page.state.source.target = "ward"
    assert "press Run" in page.notice.lines[0]
    page.state.source.target = "y"
    assert page.notice.lines == [] and "ad-stale" not in page.views["path"]._dom_classes
    page.state.source.target = "ward"
    page.state.run()
    assert "do not trust its ranking" in page.finding.lines[0]
    assert "No table is open" in at("dataset=table").pages["explore"].notice.lines[0]


def test_the_leds_fan_out_shows_plain_noise_beside_ani():
    page = at("").pages["explore"]
    lines = {line.name: np.array(line.y) for line in page.views["fan-out"].figure.data}
    contrast = {name: y[:7].mean() / y[7:].mean() for name, y in lines.items()}
    assert contrast["ANI"] > 2 * contrast["NI"] > 2


@pytest.mark.parametrize("has_result", [False, True])
def test_reset_after_stop_gives_the_opening_screen(has_result):
    state = Explore()
    if has_result:
        state.visit({"highlight": "x3", "noise": "0.1"})
    state.worker.progress = Progress(0.5, "Training")
    state.worker.stop()
    with state.worker.guard():
        state.seed = -4
    assert state.worker.stopped and "seed" in state.worker.problem
    state.reset()
    assert (state.worker.stopped, state.worker.problem, state.query) == (False, "", {})
    assert state.result.request == rank_call(BuiltIn())
    assert (state.step, state.highlight) == (state.result.best, None)


@pytest.mark.parametrize("dataset", EXAMPLES)
def test_on_every_example_the_slider_reaches_noise_that_hurts(dataset):
    result = explore(rank_call(BuiltIn(dataset)))
    training = result.ranking.model.path_.training_error
    assert training[-1] > 1.2 * training[0]
    assert np.ptp(result.test_errors) > 0.15 * min(result.test_errors)
    assert (dataset in LESSONS) == isinstance(EXAMPLES[dataset], Example)


def test_a_path_that_shows_nothing_is_widened_and_its_python_agrees():
    result = explore(rank_call(BuiltIn("example1")))
    assert result.widened
    assert np.abs(result.views[-1].relevance_ - result.views[0].relevance_).max() > 0.5
    np.testing.assert_array_equal(
        run(result.script(2))["model"].relevance_, result.views[2].relevance_
    )


def test_plain_noise_injection_draws_the_weights_that_it_ranks_by():
    page = at("dataset=toy&method=ni&n_noise=3").pages["explore"]
    for page.state.step in (0, 3):
        weights = page.state.result.views[page.state.step].fan_out_
        np.testing.assert_allclose(trace(page, "relevance", "relevance").y, weights)
        assert weights.argmax() == 0 and "puts it first" in page.finding.lines[0]
    assert page.views["relevance"].figure.layout.yaxis.title.text == "weight size"
    assert "the same along every input" in caption(page, "mechanism")


def test_the_headline_and_the_figure_have_one_value_for_guessing():
    page = at("dataset=diabetes").pages["explore"]
    result = page.state.result
    assert abs(result.guessing_error - result.ranking.constant_error) > 100
    assert set(trace(page, "path", "guessing").y) == {result.guessing_error}
    assert f"guessing gives {result.guessing_error:,.0f}" in page.finding.lines[1]


def test_the_arm_defines_its_contour_and_says_whose_floor_it_is():
    page = at("dataset=arm").pages["explore"]
    assert "C(α, β) is the true arm's squared error" in caption(page, "valley")
    assert "new rows" in caption(page, "valley") and "new rows" in caption(page, "path")
    # Both inputs of the arm's slice matter.
    assert "useless" not in caption(page, "mechanism")
    (readout,) = (one for one in page.views["valley"].figure.data if one.type == "heatmap")
    assert "C = " in readout.hovertemplate


def test_notes_name_no_argument_that_the_page_lacks():
    notes = at("dataset=toy&method=ocd").pages["explore"].notes.lines
    assert "_" not in " ".join(notes) and notes[-1].endswith("scores are rough.")
    assert "early_stopping" in rank(*BuiltIn("toy").split()[:2], "ocd", random_state=0).notes[-1]


def test_on_few_rows_a_lower_error_than_guessings_is_not_called_no_better():
    page = at("dataset=friedman1&n_rows=12").pages["explore"]
    result = page.state.result
    assert result.test_errors[result.best] < result.guessing_error
    assert page.finding.lines[0].startswith("The 12 rows are too few to show")


def test_an_address_holds_every_setting_and_gives_the_same_screen():
    board = at("")
    assert board.header.address == "?page=explore"
    state = board.pages["explore"].state
    with state.hold_trait_notifications():
        state.dataset, state.method, state.seed = "wine", "ni", 7
        state.n_rows, state.n_noise = 60, 2
    state.step, state.highlight = 0 if state.step else 1, "shuffled 2"
    again = at(board.header.address)
    assert again.header.address == board.header.address
    assert again.pages["explore"].state.wanted() == rank_call(BuiltIn("wine", 60, 2, 7), "ni", 7)
    for name, view in board.pages["explore"].views.items():
        assert again.pages["explore"].views[name].spec == view.spec


def test_back_restores_settings_and_trains_only_if_they_differ():
    board = at("?dataset=toy")
    first, state = board.header.address, board.pages["explore"].state
    state.seed = 3
    board.header._handle_custom_msg({"type": "visit", "address": first}, [])
    assert (state.result.request, board.header.address) == (rank_call(BuiltIn("toy")), first)
    result = state.result
    board.header._handle_custom_msg({"type": "visit", "address": f"{first}&noise=1e-9"}, [])
    assert state.result is result and state.step == 0


@pytest.mark.parametrize(
    ("wrong", "advice"),
    [
        ("method=<b>", "Choose from ani"),
        ("seed=-1", "whole number"),
        ("n_rows=" + "9" * 5000, "from 10 to 20,000"),
        ("n_noise=many", "whole number"),
        ("noise=nan", "above 0"),
        ("noise=loud", "above 0"),
        ("highlight=x99", "no such column"),
    ],
    ids=lambda text: text[:12],
)
def test_a_wrong_part_of_an_address_is_named_and_the_rest_is_kept(wrong, advice):
    board = at(f"dataset=step&from=elsewhere&{wrong}")
    state = board.pages["explore"].state
    assert wrong[:12] in state.worker.problem and advice in state.worker.problem
    assert len(state.worker.problem) < 250
    assert state.result.request == rank_call(BuiltIn("step"))
    assert board.header.address == "?page=explore&dataset=step"


def test_an_unknown_page_is_named_and_voilas_address_is_read(monkeypatch):
    monkeypatch.setenv("QUERY_STRING", "page=mine&dataset=step")
    board = dashboard()
    assert "page=mine" in board.children[1].problem
    assert board.pages["explore"].state.dataset == "step"


def test_a_link_to_a_full_run_waits_for_run_and_then_counts_as_work_to_lose(monkeypatch):
    monkeypatch.setattr("anidash.app.papers.state.run_experiment", lambda *_, **__: None)
    state = Reproducing()
    state.visit({"experiment": "step", "quick": "False"})
    assert state.result is None and not state.has_full_run
    assert state.query == {"experiment": "step", "quick": "False"}
    state.run()
    state.visit({"experiment": "steps"})
    assert state.has_full_run and "Choose from arm" in state.worker.problem
    assert state.result.request == ("arm", True)
