"""Your data, driven through its widgets with no browser."""

import io
import random
import re

import numpy as np
import pandas as pd
import pytest

from anidash import ANISelector, InputError, dashboard, read_table
from anidash.app.worker import Worker
from anidash.app.your_data.prices import Prices
from anidash.parallel.progress import Progress, Provisional

pytestmark = pytest.mark.usefixtures("cheap_fits")
AWKWARD = "it's \"a\"\\\n'); raise SystemExit #"


def plant(seed=0, n_rows=90):
    """``y`` needs heat and flow, and ``twin`` is nearly heat."""
    rng = np.random.default_rng(seed)
    heat, flow, dust, hum, blur, noise = rng.normal(size=(6, n_rows))
    columns = {"heat": heat, "flow": flow, "dust": dust, "hum": hum, "twin": heat + 0.003 * blur}
    return pd.DataFrame(columns).assign(y=100 * (3 * heat + 2 * flow + 0.5 * noise)).round(3)


def as_file(table, **options):
    return table.to_csv(index=False, **options).encode()


def page_on(table, target=None):
    return dashboard(table, target).pages["your-data"]


def tell(widget, message):
    widget._handle_custom_msg(message, [])


def cells(table, heading):
    """A column of a table on the page, by the names of its rows."""
    j = [title for title, _ in table.content["headings"]].index(heading)
    return {row[0]: row[j] for row in table.content["rows"]}


def ticked(page):
    table = page.decision.verdicts
    return {table.content["rows"][row][0] for row in table.ticked}


def tick(page, name, side):
    row = list(cells(page.decision.verdicts, "Column")).index(name)
    tell(page.decision.verdicts, {"row": row, "ticked": side})


def enter(page, heading, row, text):
    rows = list(range(row, len(page.columns.widget.content["rows"])))
    tell(page.columns.widget, {"heading": heading, "rows": rows, "text": text})


def ask_for(panel, label):
    """The list in which the file arrives, if it does."""
    download, files = panel.takeaway.downloads[label], []
    download.send = lambda _message, buffers: files.extend(buffers)
    tell(download, {"type": "download"})
    return files


def script(panel, **names):
    exec(ask_for(panel, "Python")[0], names)
    return names


class Jobs(list):
    """Work that waits until the test lets it go on, as it would on another thread."""

    def finish(self):
        while self:
            self.pop(0)()


@pytest.fixture
def hold(monkeypatch):
    def begin():
        jobs, run = Jobs(), Worker._run
        monkeypatch.setattr(Worker, "_run", lambda *given: jobs.append(lambda: run(*given)))
        return jobs

    return begin


def test_the_headline_is_the_decision_in_the_targets_units_and_rows_give_their_worth():
    page = page_on(plant().drop(columns="twin").rename(columns={"y": "price"}))
    rmse = page.state.deciding.result.selector.error_**0.5
    assert 40 < rmse < 65
    assert page.finding.lines[0].startswith(
        f"Measure 2 of 4 columns. price is then predicted to within {rmse:.3g} (RMSE), against "
    )
    worth = cells(page.decision.verdicts, "Worth")
    assert worth["heat"]["text"].startswith("without it, +2")
    assert worth["dust"]["text"].startswith("with it, ")
    question = page.decision.effects[0].figure.layout.meta["question"]
    assert question == "How do heat and flow move the prediction?"


def test_that_nothing_predicts_the_target_is_the_headline():
    page = page_on(plant().assign(y=np.random.default_rng(5).choice(["u", "v"], 90)))
    assert page.finding.lines[0].startswith("Nothing was found to predict y")
    assert page.status.problem == ""


def test_the_curve_moves_the_set_the_error_and_the_files_with_no_training(monkeypatch):
    table = plant()
    page = page_on(table)
    state, panel, opening = page.state.deciding, page.decision, page.finding.lines
    curve = state.result.proposed.curve_
    with monkeypatch.context() as patch:
        patch.setattr(ANISelector, "revise", None)
        patch.setattr(ANISelector, "fit", None)
        for stop in curve.index[~curve["chosen"]][::-1]:
            panel.curve.value, columns = stop, set(curve["columns"][stop])
            assert ticked(page) == columns
            assert f"{curve['error'][stop] ** 0.5:.3g}" in page.finding.lines[0]
            assert "quick models" in page.finding.lines[1]
            assert (
                set(pd.read_csv(io.BytesIO(ask_for(panel, "Reduced table")[0]))) == {"y"} | columns
            )
            verdicts = pd.read_csv(io.BytesIO(ask_for(panel, "Verdicts")[0]))
            assert set(verdicts["column"][verdicts["verdict"] == "keep"]) == columns
        panel.curve.value = 1
        report = ask_for(panel, "Report")[0].decode()
        assert page.finding.lines[0] in report and "The ring is an estimate" in report
    again = script(panel, table=table)["selector"]
    panel.refit.click()
    pd.testing.assert_frame_equal(again.verdicts_, state.result.selector.verdicts_)
    assert "quick" not in page.finding.lines[1] and len(again.kept_) == 1
    panel.undo.click()
    assert page.finding.lines == opening and page.status.problem == ""


def test_one_click_makes_a_swap_and_one_undoes_it(hold):
    page = page_on(plant())
    table, before, jobs = page.decision.verdicts, ticked(page), hold()
    proposed = page.state.deciding.result.proposed
    (old,), (new,) = before - {"flow"}, {"heat", "twin"} - before

    def press(name, label):
        ((words, key),) = cells(table, "Why")[name]["buttons"]
        assert words.startswith(label)
        tell(table, {"row": list(cells(table, "Why")).index(name), "key": key})

    press(old, f"Use {new} instead (")
    assert ticked(page) == {new, "flow"} and not jobs
    expected = proposed.error_ + proposed.verdicts_["swap_change"][new]
    assert page.state.deciding.result.selector.error_ == pytest.approx(expected)
    press(new, "Undo the swap")
    assert ticked(page) == before and page.state.deciding.ticks == {}


def test_an_unticked_column_says_who_left_it_out_and_what_that_costs_even_during_the_refit(hold):
    page = page_on(plant())
    jobs = hold()
    tick(page, "flow", False)
    files = ask_for(page.decision, "Reduced table")
    for words in ("is about", "rose from"):
        assert cells(page.decision.verdicts, "Verdict")["flow"] == "Left out by you"
        assert abs(cells(page.decision.verdicts, "Worth")["flow"]["value"]) > 100**2
        assert f"without 'flow': the RMSE {words}" in page.decision.change.lines[0]
        jobs.reverse()
        jobs.finish()
    assert b"flow" not in files[0]


def test_a_set_with_no_measured_error_says_so_and_its_report_measures_it(hold):
    page = page_on(plant())
    jobs = hold()
    tick(page, "flow", False)
    tick(page, "dust", True)
    tell(page.status, {"type": "stop"})
    assert "has not been measured" in page.finding.lines[0]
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
    found = Provisional(["heat"], 4.0, "Provisional: 1 of 5 columns.")
    worker = page.state.deciding.worker
    worker.progress = Progress(0.3, "Judging", provisional=found)
    assert page.finding.lines[1] == "Provisional: 1 of 5 columns. So far: 'heat'."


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
    assert len(ticked(page)) == 4 and "over your budget of 7" in page.finding.lines[1]
    again = script(page.decision, table=table)
    pd.testing.assert_frame_equal(again["selector"].verdicts_, state.result.selector.verdicts_)
    pd.testing.assert_series_equal(again["ranking"].scores, state.ranking.scores)


@pytest.mark.parametrize(
    "text",
    [
        "50\n10\tpanel\n10\tpanel",
        "50 €\n10,00 €\tpanel\n\tpanel",
        "K\t\tpanel\nscan\t$50\nna\t10\tpanel",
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
    ("text", "cause"),
    [
        ("-1", "negative"),
        ("nan", "negative"),
        ("dear", "dear"),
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
    assert request.arguments(state.ticks) == {"random_state": 0} and state.result is None
    assert {"type": "forget"} in sent and page.decision.verdicts.content == {}


def test_a_workbook_offers_its_sheets_and_the_report_states_every_setting():
    page, book = page_on(plant()), io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        plant(1, 120).to_excel(writer, sheet_name="May", index=False)
        june = plant().assign(batch=np.arange(90) // 3)
        june.to_excel(writer, sheet_name="June", index=False, startrow=2)
    page.source.upload("runs.xlsx", book.getvalue())
    assert [label for label, _ in page.reading.sheet.entries] == ["Largest: May", "May", "June"]
    page.reading.sheet.chosen = [2]
    assert cells(page.reading.rows, "Read as")[3] == "the names"
    page.source.groups = "batch"
    page.source.use(3, False)
    page.state.run()
    report = ask_for(page.decision, "Report")[0].decode()
    for fact in ("<dd>runs.xlsx", "<dd>June", "held out by batch", "Not offered</dt><dd>hum"):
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
    table[[f"gene {j}" for j in range(10)]] = rng.normal(size=(20, 10)).repeat(6, axis=0)
    table = table.assign(patient_id=np.arange(120) // 6, later=2 * table["y"])
    table = table.join(pd.get_dummies(rng.choice([*"abc"], 120), prefix="site", dtype=int))
    table.loc[:4, "dust"] = -999
    page = page_on(plant())
    page.source.upload("visits.csv", as_file(table))
    for label in (
        *("Treat as missing", "Leave out", "Use as groups"),
        *("Bundle them", "Judge on the log scale"),
    ):
        tell(page.warnings, {own: words for words, own in page.warnings.buttons.items()}[label])
        assert label not in page.warnings.buttons.values()
    page.state.run()
    result = page.state.deciding.current()
    assert result.X["dust"].isna().sum() == 5 and not {"later", "patient_id"} & set(result.X)
    assert result.question.groups == "patient_id" and result.selector.log_target
    assert result.selector.bundles == {"site": ["site_a", "site_b", "site_c"]}


def test_classes_can_be_weighed_equally_until_the_target_changes():
    page = page_on(plant().assign(y=lambda rows: np.where(rows["heat"] > 1, "rare", "usual")))
    page.controls.balanced.value, page.state.deciding.metric = True, "auc"
    assert page.state.deciding.is_stale
    page.state.run()
    assert page.state.deciding.current().selector.constant_error_ == pytest.approx(0.5, abs=0.05)
    page.source.target = "dust"
    assert page.controls.balanced.disabled and not page.controls.balanced.value
    assert page.decision.metric.entries[page.decision.metric.chosen[0]][0].startswith("Squared")


def test_the_other_question_has_an_address_and_its_own_python():
    table = plant()
    board = dashboard(table)
    page = board.pages["your-data"]
    page.state.visit({"ask": "related"})
    assert board.header.address == "?page=your-data&ask=related"
    findings = cells(page.relation.table, "Finding")
    assert (findings["flow"], findings["hum"]) == ("needed", "not found")
    page.state.relating.fdr, page.state.relating.adjust_for = 0.05, "hum"
    assert ask_for(page.relation, "Tests") == [] and "press Run" in page.status.problem
    page.state.run()
    assert script(page.relation, table=table)["found"].summary == page.finding.lines[0]
    assert b"flow" in ask_for(page.relation, "Tests")[0] and ask_for(page.relation, "Report")


@pytest.mark.parametrize("seed", range(3))
def test_no_walk_over_the_controls_shows_or_saves_anything_stale(seed, hold):
    """Jobs end in any order. After each step, what looks current must match the controls."""
    files = {f"{n}.csv": plant(n, 60).add_suffix(str(n)) for n in range(3)}
    page = page_on(plant(n_rows=60))
    source, state, panel = page.source, page.state.deciding, page.decision
    source.upload("0.csv", as_file(files["0.csv"]))
    rng, jobs, checked, waiting = random.Random(seed), hold(), [], []

    def controls():
        return page.controls.upload.name, page.controls.target.value, state.max_features

    def run():
        with page.state.worker.guard():
            page.state.run()

    def upload():
        name = rng.choice(list(files))
        source.upload(name, as_file(files[name]))

    def download():
        waiting.append(ask_for(panel, "Reduced table"))

    def toggle():
        if state.result is not None:
            name = rng.choice(list(state.result.X))
            tick(page, name, name not in ticked(page))

    moves = [
        (upload, 1),
        (lambda: source.upload("bad.csv", b"%PDF-1.7"), 1),
        (lambda: setattr(source, "target", rng.choice(list(source.table.frame)[-2:])), 1),
        (lambda: setattr(state, "max_features", rng.choice([None, 4])), 1),
        (lambda: setattr(panel.curve, "value", rng.randrange(5)), 3),
        (lambda: tell(page.status, {"type": "stop"}), 1),
        (panel.undo.click, 1),
        (panel.clear.click, 1),
        (toggle, 3),
        (run, 4),
        (download, 6),
        (lambda: jobs and jobs.pop(rng.randrange(len(jobs)))(), 14),
    ]
    for _ in range(150):
        rng.choices(*zip(*moves, strict=True))[0]()
        name, target, limit = controls()
        assert "has a fault" not in page.status.problem
        assert ("bad.csv" in page.status.problem) <= (source.file.name == "bad.csv")
        assert name in page.finding.lines[-1]
        looks_current = not {"ad-stale", "ad-hidden"} & {
            *panel.verdicts._dom_classes,
            *panel.results._dom_classes,
        }
        assert {one.disabled for one in panel.takeaway.downloads.values()} == {not looks_current}
        if looks_current:
            selector, kept = state.result.selector, ticked(page)
            assert (selector.target_.names, selector.max_features) == ([target], limit)
            assert list(selector.verdicts_.index) == list(files[name].columns.drop(target))
            assert f"Measure {len(kept) or 'none'} of" in page.finding.lines[0]
            assert all((one in kept) == side for one, side in state.ticks.items() if one != target)
            assert {repr(name), repr(target)} <= set(
                re.findall("'.*?'", "".join(panel.takeaway.code.lines))
            )
        else:
            assert "Measure" not in page.finding.lines[0] or "ad-stale" in page.finding._dom_classes
            assert panel.takeaway.code.lines == []
        for arrived in filter(None, waiting):
            saved = pd.read_csv(io.BytesIO(arrived.pop()))
            assert looks_current and set(saved) == ticked(page) | {target}
            pd.testing.assert_frame_equal(saved, files[name][saved.columns])
            checked.append(name)
    assert checked
