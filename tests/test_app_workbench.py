"""Your data, driven through its widgets with no browser."""

import ast
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from your_data_page import (
    act,
    as_file,
    ask_for,
    cells,
    clinic,
    details,
    enter,
    lists,
    markup,
    page_on,
    plant,
    press_remedy,
    script,
    tell,
    tick,
    ticked,
)

import anidash.io
from anidash import ANISelector, InputError, dashboard, read_table
from anidash.app.worker import CONTROLS
from anidash.app.your_data.prices import Prices
from anidash.parallel.progress import Progress, Provisional

pytestmark = pytest.mark.usefixtures("cheap_fits")
AWKWARD = "it's \"a\"\\\n'); raise SystemExit #"


def test_the_headline_is_the_decision_in_the_targets_units_and_rows_give_their_worth():
    page = page_on(plant().drop(columns="twin").rename(columns={"y": "price"}))
    rmse = page.state.deciding.result.fitted.error_**0.5
    assert 40 < rmse < 65
    assert page.finding.lines[0] == (
        "Measure 2 of 4 columns: they predict price about as well as all 4 columns, with a typical "
        f"error of {rmse:.3g} (RMSE)."
    )
    assert lists(page)["Measure"] == ["heat", "flow"]
    assert set(lists(page)["Stop measuring"]) == {"dust", "hum"}
    heat, flow = map(int, re.findall(r"<b>(\d+)%</b>", markup(page).html))
    assert heat + flow == 100 and heat == pytest.approx(100 * 9 / 13, abs=8)
    assert page.decision.view.details is None
    folded = details(page)
    assert "Each model was tested on" in " ".join(folded.lines.lines)
    assert cells(folded.tables[0], "If removed")["heat"]["value"] > 100
    assert (
        folded.figures[0].figure.layout.meta["question"]
        == "How do heat and flow move the prediction?"
    )


def test_a_click_on_a_choice_shows_its_measured_set_at_once_and_the_script_asks_for_it(hold):
    table = plant(n_rows=300).assign(y=lambda rows: rows.y + 60 * rows.dust)
    page, jobs = page_on(table), hold()
    state, choices = page.state.deciding, page.state.deciding.result.proposed.choices_
    assert choices.k["short"] < choices.k["recommended"]
    act(page, "choose", "short")
    for _ in "before the refit", "after it":
        assert ticked(page) == set(choices["columns"]["short"]) and state.is_current
        assert f"{choices.error['short'] ** 0.5:.3g} (RMSE)" in page.finding.lines[0]
        assert "estimate" not in " ".join(page.finding.lines)
        assert 'value="short" checked' in markup(page, "choices").html
        jobs.finish()
    files = ask_for(page.decision, "Python")
    jobs.finish()
    exec(files[0], names := {"table": table})
    assert b"size='short'" in files[0] and b"revise" not in files[0]
    pd.testing.assert_frame_equal(names["selector"].verdicts_, state.result.fitted.verdicts_)


def test_that_nothing_predicts_the_target_is_the_headline():
    page = page_on(plant().assign(y=np.random.default_rng(5).choice(["u", "v"], 90)))
    assert page.finding.lines[0].startswith("Nothing was found to predict y")
    assert page.status.problem == ""


def test_the_curve_moves_the_set_the_error_and_the_files_before_any_training(hold):
    table = plant()
    page = page_on(table)
    state, panel, opening, jobs = page.state.deciding, page.decision, page.finding.lines, hold()
    curve = state.result.proposed.curve_
    for stop in curve.index[~curve["measured"]][::-1]:
        panel.curve.value, columns = stop, set(curve["columns"][stop])
        assert ticked(page) == columns and sum(map(len, lists(page).values())) == 5
        assert f"{curve['error'][stop] ** 0.5:.3g}" in page.finding.lines[0]
        assert "an estimate" in page.finding.lines[1]
        files = ask_for(panel, "Reduced table")
        jobs.pop()()
        assert set(pd.read_csv(io.BytesIO(files[0]))) == {"y"} | columns
    report, python = ask_for(panel, "Report"), ask_for(panel, "Python")
    jobs.finish()
    exec(python[0], names := {"table": table})
    pd.testing.assert_frame_equal(names["selector"].verdicts_, state.result.fitted.verdicts_)
    assert page.finding.lines[0] in report[0].decode() and "estimate" not in page.finding.lines[1]
    panel.undo.click()
    assert page.finding.lines == opening and page.status.problem == ""


def test_one_click_makes_a_swap_and_one_undoes_it(hold):
    page = page_on(plant())
    before, proposed = ticked(page), page.state.deciding.result.proposed
    (new,) = {"heat", "twin"} - before
    hold()
    (position,) = re.findall(rf'data-action="swap" value="(\d+)"[^>]*>{new}<', markup(page).html)
    act(page, "swap", position)
    assert ticked(page) == {new, "flow"} and before - {"flow"} < set(lists(page)["Stop measuring"])
    expected = proposed.error_ + proposed.verdicts_["swap_change"][new]
    assert page.state.deciding.result.selection.metrics.error.value == pytest.approx(expected)
    page.decision.undo.click()
    assert ticked(page) == before and page.state.deciding.ticks == {}


def test_an_unticked_column_says_who_left_it_out_and_what_that_costs_even_during_the_refit(hold):
    page = page_on(plant())
    jobs = hold()
    tick(page, "flow", False)
    files = ask_for(page.decision, "Reduced table")
    for words in (r"is about \d", r"is \d"):
        assert cells(details(page).tables[0], "Verdict")["flow"] == "left out by you"
        assert re.search(f"without 'flow': the RMSE {words}", page.decision.change.lines[0])
        assert "flow" in lists(page)["Stop measuring"]
        jobs.reverse()
        jobs.finish()
    assert b"flow" not in files[0]
    assert cells(details(page).tables[0], "If added")["flow"]["value"] < -100
    verdicts, report = ask_for(page.decision, "Verdicts"), ask_for(page.decision, "Report")
    jobs.finish()
    assert b'"flow","left out by you"' in verdicts[0] and b"left out by you" in report[0]


def test_any_set_gets_an_estimate_that_says_so_and_its_report_measures_it(hold):
    page = page_on(plant())
    jobs = hold()
    tick(page, "flow", False)
    tick(page, "dust", True)
    tell(page.status, {"type": "stop"})
    assert "(RMSE)" in page.finding.lines[0] and "This is an estimate" in page.finding.lines[1]
    files = ask_for(page.decision, "Report")
    jobs.finish()
    page.decision.refit.click()
    jobs.finish()
    assert "(RMSE)" in page.finding.lines[0] and page.finding.lines[0] in files[0].decode()


def test_ticks_survive_a_run_and_a_tick_during_one_does_not_end_it(hold):
    page = page_on(plant())
    jobs, state = hold(), page.state.deciding
    tick(page, "dust", True)
    assert "Run keeps your ticks (with 'dust')" in page.decision.change.lines[-1]
    page.state.run()
    first = state.result.proposed
    tick(page, "flow", False)
    assert "The run goes on" in page.decision.change.lines[-1]
    jobs.finish()
    result = state.current()
    assert result.proposed is not first and result.proposed.keep == ["dust"] and result.is_fitted
    assert "dust" in ticked(page) and "flow" not in ticked(page)
    page.decision.clear.click()
    assert state.is_stale


def test_a_provisional_set_is_shown_as_such(hold):
    page = page_on(plant())
    hold()
    page.state.run()
    found = Provisional(["heat"], 4.0, "So far: 1 of 5 columns.")
    worker = page.state.deciding.worker
    worker.progress = Progress(0.3, "Judging", provisional=found)
    assert page.finding.lines[1] == "So far: 1 of 5 columns. They are 'heat'."


@pytest.mark.parametrize("names", [(AWKWARD, "=1+1", "$a$", "{y}", "b", "c"), range(10, 16)])
def test_the_exported_python_gives_the_screen_with_every_control_in_use(names):
    table = plant().set_axis(list(names), axis=1).assign(patient=np.arange(90) // 2)
    page = page_on(table, names[5])
    source, state = page.source, page.state.deciding
    source.groups, source.seed = "patient", 7
    source.use(4, False)
    enter(page, "Price", 0, "5\r\n$4\r\n1\tcheap\r\n\tcheap\r\n")
    state.budget, state.max_features, state.metric, state.ranked = 7, 3, "mae", True
    page.state.run()
    assert ticked(page) == {str(names[0])} and "at a cost of 5 of 10" in page.finding.lines[0]
    tick(page, str(names[2]), True)
    tick(page, str(names[1]), True)
    assert len(ticked(page)) == 4 and "over the budget of 7" in page.finding.lines[1]
    assert b"over the budget of 7" in ask_for(page.decision, "Report")[0]
    again = script(page.decision, table=table)
    pd.testing.assert_frame_equal(again["selector"].verdicts_, state.result.fitted.verdicts_)
    pd.testing.assert_series_equal(again["ranking"].scores, state.ranking.scores)


@pytest.mark.parametrize(
    "text",
    [
        "50\n10\tpanel\n10\tpanel",
        "50 €\n10,00 €\tpanel\n\tpanel",
        "K\t\tpanel\nscan\t$50\nna\t10\tpanel",
        "Unit price\n50\n10\tpanel\n\tpanel",
        "Test\tUnit price\tBundle\nscan\tEUR 50,00\t\nna\tEUR 10\tpanel\nk\t\tpanel",
        "name,cost,bundle\nscan,50,\nna,10,panel\nk,,panel",
    ],
)
def test_prices_are_pasted_by_place_or_by_name(text):
    frame = pd.DataFrame(columns=["scan", "na", "k"])
    prices = Prices().typed(text, list(frame), frame)
    assert prices.arguments(list(frame)) == {
        "costs": {"scan": 50, "panel": 10},
        "bundles": {"panel": ["na", "k"]},
    }
    assert prices.typed("12", ["k"], frame).cost == {"scan": 50, "na": 12, "k": 12}
    assert prices.typed("panel", ["scan"], frame, is_bundle=True).cost["scan"] == 10
    assert prices.typed("", ["na"], frame).cost == {"scan": 50}


@pytest.mark.parametrize(
    ("text", "price"),
    [
        *[("1,200", 1200), ("$1,200.50", 1200.5), ("1 200 €", 1200), ("0,125", 0.125)],
        *[("5k", 5000), ("£2.5K", 2500), ("5 kr", 5), ("free", 0), ("1e3", 1000), (".5", 0.5)],
        *[
            ("EUR 1,50", 1.5),
            ("Temp,1,200", 1200),
            ("Temp,12,50 €", 12.5),
            ("temp;1.200,5", 1200.5),
        ],
    ],
)
def test_a_price_is_read_as_it_was_meant(text, price):
    frame = pd.DataFrame(columns=["Temp", "na"])
    assert Prices().typed(text, list(frame), frame) == Prices({"Temp": price})


NAMED = "heat\t1\nflow\t2\ny\t{}\ndust\t3\nhum\t4\n"


@pytest.mark.parametrize(
    ("text", "last"),
    [
        *[(text, "5") for text in ("1\n2\n3\n4\n5", "1\n2\n\n3\n4\n5", "Price\n1\n2\n3\n4\n5\n")],
        *[(f"1\r\n2\r\n{blank}\r\n3\r\n4\r\n\r\n", "") for blank in ("", "0", "-")],
        *[(NAMED.format(blank), "") for blank in ("", "0", "-")],
    ],
)
def test_pasted_prices_land_on_their_columns_whatever_the_targets_line_holds(text, last):
    page = page_on(plant()[["heat", "flow", "y", "dust", "hum", "twin"]])
    enter(page, "Price", 0, text)
    shown = {name: box["text"] for name, box in cells(page.columns.widget, "Price").items()}
    assert list(shown.values()) == ["1", "2", "–", "3", "4", last]
    page.state.run()
    assert page.state.deciding.current().proposed.costs == {
        n: int(p) for n, p in shown.items() if p.isdigit()
    }


def test_a_few_prices_that_run_over_the_target_are_refused_and_a_low_budget_names_its_control():
    page = page_on(plant()[["heat", "flow", "y", "dust", "hum", "twin"]])
    enter(page, "Price", 0, "1\n2\n3")
    assert "beside 'y'" in cells(page.columns.widget, "Price")["heat"]["problem"]
    enter(page, "Price", 0, "3\n3\n\n3\n3\n3")
    page.state.deciding.budget = 2
    page.state.run()
    assert page.status.problem == "No column or bundle fits within “Budget” (2); allow more."


def test_a_refused_entry_stays_in_its_box_and_blocks_the_run_until_it_is_corrected():
    page = page_on(plant())
    enter(page, "Price", 0, "3")
    enter(page, "Price", 0, "about 5")
    box = cells(page.columns.widget, "Price")["heat"]
    assert box["text"] == "about 5" and "such as 1200" in box["problem"]
    page.controls.run.click()
    assert page.status.problem.startswith("Correct “Price of heat” first.")
    enter(page, "Price", 0, "5")
    assert "problem" not in cells(page.columns.widget, "Price")["heat"] and not page.status.problem

    page.decision.goal.value = -1
    assert page.decision.goal.problem and page.finding.lines[0].startswith("Correct “Goal: R²”")
    page.decision.goal.value = 90
    page.controls.run.click()
    assert "at most 1" in page.status.problem and not page.decision.goal.problem
    page.decision.goal.value = 0.5
    assert page.status.problem == ""
    page.controls.run.click()
    assert "The goal, an R² of 0.5, is reached" in page.finding.lines[1] and len(ticked(page)) == 1


def test_a_refused_type_is_dropped_and_the_others_outlast_a_change_of_layout():
    page = page_on(plant())
    table = plant().assign(zone=np.arange(90) % 3, site=np.resize(["north", "south"], 90))
    page.source.upload("zones.csv", b"Plant 7\n" + as_file(table))
    enter(page, "Type", 7, "date")
    menu = cells(page.columns.widget, "Type")["site"]
    assert (
        menu["text"] != "date" and "'site'" in menu["problem"] and "option" not in menu["problem"]
    )
    enter(page, "Type", 6, "category")
    assert "problem" not in cells(page.columns.widget, "Type")["site"] and not page.status.problem
    for row in (2, None):
        page.reading.header_row.value = row
        assert page.source.table.options["types"] == page.source.types == {"zone": "category"}
    page.reading.header_row.value = 3
    assert page.source.types == {} and not page.status.problem


def test_a_code_is_missing_only_in_the_column_that_it_was_named_for():
    rng = np.random.default_rng(0)
    table = plant().assign(gust=rng.uniform(40, 50, 90).round(), cold=np.arange(90) % 9 + 551)
    table.loc[:5, "gust"] = 555
    page = page_on(plant())
    page.source.upload("wind.csv", as_file(table))
    press_remedy(page, "Treat it as missing")
    assert page.source.missing == ["gust=555"]
    assert page.source.table.frame.isna().sum()[["gust", "cold"]].tolist() == [6, 0]


def test_no_sentence_of_the_reader_names_an_option_on_a_page():
    for file in Path(anidash.io.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "option":
                assert {
                    name.value for name in node.args if isinstance(name, ast.Constant)
                } <= CONTROLS.keys()
    page = page_on(plant())
    page.source.upload("good.csv", as_file(plant()))
    page.reading.header_row.value, page.reading.first_row.value = 5, 2
    assert page.status.problem == "good.csv: “First row” (2) must come after “Header row” (5)."


def test_a_new_limit_reuses_the_elimination(monkeypatch):
    page = page_on(table := plant())
    with monkeypatch.context() as patch:
        patch.setattr(ANISelector, "eliminate", None)
        page.state.deciding.max_features = 1
        page.state.run()
    fresh = script(page.decision, table=table)["selector"]
    pd.testing.assert_frame_equal(fresh.verdicts_, page.state.deciding.current().fitted.verdicts_)


def test_a_survival_time_is_noticed_and_its_event_asked_for(tmp_path, monkeypatch):
    page = page_on(clinic())
    controls = page.controls
    assert (controls.task.value, controls.target.value) == ("survival", "time")
    assert "value of 'status'" in controls.event_value.problem and page.status.problem == ""
    controls.event_value.value = 2
    controls.run.click()
    assert ticked(page) == {"heat"} and "concordance" in page.finding.lines[0]
    assert script(page.decision, table=clinic())["selector"].score_ == (
        page.state.deciding.result.fitted.score_
    )
    assert list(read_table(io.BytesIO(ask_for(page.decision, "Reduced table")[0]))[-2:])[-2:] == [
        "time",
        "status",
    ]

    monkeypatch.chdir(tmp_path)
    Path("d.anidash").write_bytes(saved := ask_for(page.decision, "Decision")[0])
    Path("later.csv").write_bytes(later := as_file(clinic(1, 400)))
    page.source.upload("d.anidash", saved)
    page.source.upload("later.csv", later)
    assert page.finding.lines[0].startswith("The decision holds on 400 new rows. The concordance")
    assert script(page.panels["check"])["check"].summary.startswith(page.finding.lines[0])
    page.source.upload("wrong.anidash", b"Some notes")
    assert page.status.problem.startswith("wrong.anidash: ")
    page.source.upload("later.csv", later)
    assert page.status.problem.startswith("wrong.anidash: ") and page.state.checking.result is None


def test_several_targets_or_none_are_chosen_on_the_page():
    page = page_on(table := plant())
    page.controls.more_targets.value = "dust"
    page.controls.run.click()
    assert list(cells(details(page).tables[1], "Error")) == ["y", "dust"]
    assert list(script(page.decision, table=table)["selector"].targets_.index) == ["y", "dust"]
    page.controls.more_targets.value = "dust"
    assert page.source.question.targets.names == ("y",)

    page.controls.task.value = "none"
    page.controls.run.click()
    assert "rebuild" in page.finding.lines[0] and page.status.problem == ""
    assert set(script(page.decision, table=table)["selector"].kept_) == ticked(page)
    page.state.ask = "related"
    assert "needs a target" in page.status.problem


def test_a_saved_decision_predicts_and_finds_a_change_of_units():
    page = page_on(plant(n_rows=200).drop(columns="twin"))
    selector, (saved,) = page.state.deciding.result.fitted, ask_for(page.decision, "Decision")
    page, later = page_on(plant()), plant(1, 300).drop(columns="y")
    page.source.upload("cut.anidash", saved[:200])
    page.controls.run.click()
    assert page.status.problem.startswith("cut.anidash: This saved decision is damaged")
    page.source.upload("plant.anidash", saved)
    assert page.finding.lines[0].startswith("Drop the new rows") and page.status.problem == ""
    page.source.upload("may.csv", as_file(later.rename(columns=str.upper), sep=";", decimal=","))
    back = read_table(io.BytesIO(ask_for(page.panels["check"], "Predictions")[0]))
    assert list(back)[:2] == ["HEAT", "FLOW"]
    np.testing.assert_allclose(back["predicted y"], selector.predict(later), rtol=1e-5)
    page.source.upload("june.csv", as_file(later.assign(flow=1000 * later["flow"])))
    assert page.finding.lines[0].startswith("The decision is broken on 300 new rows. 'flow'")
    assert cells(page.views["check"].tables[0], "State")["flow"] == "other units"
    assert ask_for(page.panels["check"], "Predictions") == [] and "'flow'" in page.status.problem


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("-1", "negative"),
        ("nan", "negative"),
        ("dear", "dear"),
        ("5m", "such as 1200"),
        ("1.200", "write 1200, or else 1.2000"),
        ("$5\n4 €", "one unit"),
        ("1\n2\n3", "3 lines"),
        ("1\tx\n2\tx", "two prices"),
        ("scam\t3", "did you mean 'scan'"),
    ],
)
def test_a_bad_price_gets_a_sentence(text, cause):
    frame = pd.DataFrame(columns=["scan", "na"])
    with pytest.raises(InputError, match=cause):
        Prices().typed(text, list(frame), frame)


def test_a_refused_files_error_outlasts_a_run_and_the_result_names_its_own_file():
    page = page_on(plant())
    page.source.upload("good.csv", as_file(plant()))
    page.state.run()
    page.source.upload("scan.csv", b"%PDF-1.7")
    page.state.run()
    assert page.status.problem.startswith("scan.csv: ")
    assert page.finding.lines[-1].startswith("This is good.csv, not the new file.")
    page.state.reset()
    assert page.status.problem == "" and page.source.file.name == "good.csv"


def test_another_file_starts_afresh():
    page = page_on(plant())
    state, sent = page.state.deciding, []
    page.columns.widget.send = sent.append
    tick(page, "dust", True)
    enter(page, "Price", 0, "3")
    page.source.time_ordered, state.budget, state.max_features, state.metric = True, 5, 2, "mae"
    page.source.upload("next.csv", as_file(plant(1)))
    request = state.request(page.source.question)
    assert (
        request.with_ticks(state.ticks).arguments == {"size": "recommended", "random_state": 0}
        and state.result is None
    )
    assert {"type": "forget"} in sent and "ad-hidden" in page.decision.panel.widget._dom_classes


def test_a_workbook_offers_its_sheets_and_the_report_states_every_setting():
    page, book = page_on(plant()), io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        plant(1, 120).to_excel(writer, sheet_name="May", index=False)
        june = plant().assign(batch=np.arange(90) // 3)
        june.to_excel(writer, sheet_name="June", index=False, startrow=2)
    page.source.upload("runs.xlsx", book.getvalue())
    assert [label for label, _ in page.reading.sheet.entries] == ["Largest: May", "May", "June"]
    enter(page, "Type", 0, "category")
    page.reading.sheet.chosen = [2]
    assert page.source.types == {} and not page.status.problem
    assert cells(page.reading.rows, "Read as")[3] == "the names"
    page.source.groups = "batch"
    page.source.use(3, False)
    page.state.run()
    report = ask_for(page.decision, "Report")[0].decode()
    for fact in ("<dd>runs.xlsx", "<dd>June", "held out by batch", "hum</span> <small>(unticked)"):
        assert fact in report


def test_files_come_back_in_their_own_conventions():
    page = page_on(plant())
    page.source.upload("werk.csv", as_file(plant(), sep=";", decimal=","))
    page.state.run()
    (reduced,) = ask_for(page.decision, "Reduced table")
    assert b";" in reduced and b"." not in reduced
    back = read_table(io.BytesIO(reduced))
    pd.testing.assert_frame_equal(back, plant()[back.columns])


def test_a_turned_table_and_a_type_are_corrected_in_the_preview_and_in_the_python(
    tmp_path, monkeypatch
):
    table = plant().assign(zone=np.arange(90) % 3)
    (tmp_path / "wide.csv").write_text(table.T.to_csv(header=False))
    monkeypatch.chdir(tmp_path)
    page = page_on(tmp_path / "wide.csv")
    page.source.transpose = True
    enter(page, "Type", 6, "category")
    assert cells(page.columns.widget, "Type")["zone"]["text"] == "category"
    page.state.run()
    pd.testing.assert_frame_equal(script(page.decision)["table"], page.source.table.frame)
    served = type(page.source)()
    served.open(tmp_path / "wide.csv", transpose=True, types={"zone": "category"}, missing=None)
    assert served.table.code == page.source.table.code


def test_warnings_offer_their_remedies():
    rng = np.random.default_rng(0)
    table = plant(n_rows=120).drop(columns="twin").assign(y=lambda rows: np.exp(rows["y"] / 250))
    table["y"] *= np.exp(rng.normal(size=20).repeat(6))
    table.loc[7, "y"] = 3 * table["y"].max()
    table[[f"gene {j}" for j in range(10)]] = rng.normal(size=(20, 10)).repeat(6, axis=0)
    table = table.assign(patient_id=np.arange(120) // 6, later=2 * table["y"])
    table = table.join(pd.get_dummies(rng.choice([*"abc"], 120), prefix="site", dtype=int))
    table.loc[:4, "dust"] = -999
    page = page_on(plant())
    page.source.upload("visits.csv", as_file(table))
    for label in ("Leave it out", "Select them as one", "Judge relative errors instead"):
        press_remedy(page, label)
    page.state.run()
    result = page.state.deciding.current()
    assert "later" not in result.X and result.fitted.log_target
    assert result.fitted.bundles == {"site": ["site_a", "site_b", "site_c"]}
    assert result.fitted.validation_ == "groups" and not page.warnings.lines

    notes = page.decision.view.notes
    tell(
        notes,
        {text: words for words, text in notes.buttons.items()}["Treat the rows as independent"],
    )
    assert "Undo" in page.warnings.buttons.values()
    press_remedy(page, "Take it as a real value")
    page.state.run()
    fitted = page.state.deciding.current().fitted
    assert (fitted.validation_, fitted.literal) == ("rows", ["dust"])


def test_classes_can_be_weighed_equally_until_the_target_changes():
    page = page_on(plant().assign(y=lambda rows: np.where(rows["heat"] > 1, "rare", "usual")))
    page.controls.balanced.value, page.state.deciding.metric = True, "auc"
    assert page.state.deciding.is_stale
    page.state.run()
    assert page.state.deciding.current().fitted.constant_error_ == pytest.approx(0.5, abs=0.05)
    page.source.target = "dust"
    assert page.controls.balanced.disabled and not page.controls.balanced.value
    assert page.decision.metric.entries[page.decision.metric.chosen[0]][0].startswith("Squared")


def test_the_other_question_has_an_address_and_its_own_python():
    table = plant()
    board = dashboard(table)
    page = board.pages["your-data"]
    page.state.visit({"ask": "related"})
    assert board.header.address == "?page=your-data&ask=related"
    findings = cells(page.views["related"].tables[0], "Finding")
    assert (findings["flow"], findings["hum"]) == ("associated, needed", "not found")
    assert "cluster with 'twin'" in cells(page.views["related"].tables[0], "Effect")["heat"]
    page.state.relating.fdr, page.state.relating.adjust_for = 0.05, "hum"
    assert ask_for(page.panels["related"], "Tests") == [] and "press Run" in page.status.problem
    page.state.run()
    assert script(page.panels["related"], table=table)["found"].summary == page.finding.lines[0]
    assert b"flow" in ask_for(page.panels["related"], "Tests")[0] and ask_for(
        page.panels["related"], "Report"
    )
    page.source.use(3, False)
    page.state.run()
    said = "Nothing is adjusted for, because 'hum' is unticked."
    assert page.adjust_for.problem == said
