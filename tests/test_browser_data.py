"""Your data and Compare in Chromium, in one visit."""

import csv
import runpy

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from your_data_page import clinic

MARKUP = "<img src=x onerror=window.injected=1>"
FINDING = ".ad-finding:visible"
NAMES = [MARKUP, "$a$", "=1+1"]


def write_table(path, names, n_rows=120):
    inputs = np.random.default_rng(0).normal(size=(n_rows, len(names))).round(3)
    table = pd.DataFrame(inputs, columns=names)
    table.insert(2, "label", np.where(inputs[:, 0] + inputs[:, 1] > 0, "yes", "no"))
    table.to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def page(served, open_page):
    with open_page(f"{served.url}?page=your-data") as page:
        expect(page.locator(FINDING)).to_contain_text("178 rows")
        yield page


def upload(page, path):
    page.locator("input[type=file]:visible").set_input_files(path)


def upload_and_run(page, path):
    upload(page, path)
    expect(page.locator(FINDING)).to_contain_text(f"{path.name}: ")
    run(page)


def run(page):
    page.get_by_role("button", name="Run").click()
    expect(page.locator(FINDING)).to_contain_text("Measure")


def download(page, label, folder):
    with page.expect_download() as started:
        page.locator(".ad-download:visible", has_text=label).get_by_role("button").click()
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def listed(page, title):
    return page.locator(f"section[aria-label='{title}'] .ad-name")


def kept(page):
    return set(listed(page, "Measure").all_text_contents())


def box_of(page, name):
    return page.locator(".ad-lists").get_by_role("checkbox", name=name, exact=True)


def paste(box, text):
    script = """(box, text) => {
        const clipboardData = new DataTransfer();
        clipboardData.setData('text/plain', text);
        box.dispatchEvent(new ClipboardEvent('paste', {clipboardData, cancelable: true}));
    }"""
    box.evaluate(script, text)


def test_the_answer_fits_one_screen_under_six_controls_and_a_click_switches_it(page, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(300, 12)).round(3)).add_prefix("probe ")
    table["y"] = table @ np.r_[4, 3, np.ones(7), np.zeros(3)] + 0.3 * rng.normal(size=300)
    table.to_csv(tmp_path / "probes.csv", index=False)
    page.set_viewport_size({"width": 390, "height": 600})
    upload(page, tmp_path / "probes.csv")
    expect(page.locator(FINDING)).to_contain_text("probes.csv: ")
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_role("button", name="Stop")).to_be_in_viewport()
    expect(page.locator(FINDING)).to_contain_text("Measure 9 of 12")
    expect(page.get_by_role("radio", name="Short")).to_be_in_viewport()

    page.set_viewport_size({"width": 1366, "height": 768})
    page.evaluate("document.querySelector('.ad-page').scrollIntoView({block: 'start'})")
    for part in page.locator(FINDING), page.locator(".ad-choices"), listed(page, "Measure").nth(7):
        expect(part).to_be_in_viewport(ratio=1)
    expect(page.locator(".ad-toolbar :is(input, select, button):visible")).to_have_count(6)
    page.get_by_role("radio", name="Short").click()
    expect(listed(page, "Measure")).not_to_have_count(9)
    assert len(kept(page)) + listed(page, "Stop measuring").count() == 12
    expect(page.locator(".ad-chosen")).to_contain_text(f"Short {len(kept(page))} columns")
    page.keyboard.press("ArrowRight")
    expect(listed(page, "Measure")).to_have_count(9)


def test_a_budget_changes_the_set_and_the_python_reproduces_it(
    page, check_layout, tmp_path, monkeypatch
):
    upload_and_run(page, write_table(tmp_path / "plant's.csv", ["heat", "flow", *"abcdef"]))
    expect(box_of(page, "flow")).to_be_checked()
    assert kept(page) == {"heat", "flow"}

    page.get_by_role("button", name="Limits and costs").click()
    for k, blank in enumerate(["", "0", "-"], start=2):
        paste(
            page.get_by_label("Price of heat"),
            f"9\r\n8\r\n{blank}\r\n{k}\r\n" + "1\r\n" * 4 + "\r\n",
        )
        expect(page.get_by_label("Price of a", exact=True)).to_have_value(str(k))
        expect(page.get_by_label("Price of f", exact=True)).to_have_value("")
        paste(page.get_by_label("Price of heat"), f"b\t{k}\nlabel\t{blank}\nf\t7\n")
        expect(page.get_by_label("Price of b", exact=True)).to_have_value(str(k))
    paste(page.get_by_label("Price of flow"), "$40\n" + "$1\n" * 5 + "$1,200\n")
    expect(page.get_by_label("Price of f", exact=True)).to_have_value("1200")
    page.get_by_label("Price of heat").fill("five")
    page.keyboard.press("Enter")
    expect(page.locator(".ad-columns tr", has_text="heat")).to_contain_text("cannot be read")
    expect(page.locator(FINDING)).to_contain_text("Correct “Price of heat” first")
    page.get_by_label("Price of heat").fill("5")
    page.get_by_label("Budget").fill("5")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Reduced table")).to_be_disabled()
    check_layout(page)
    run(page)
    expect(page.locator(FINDING)).to_contain_text("1 of 8 columns, at a cost of 5 of 1,250")
    expect(box_of(page, "flow")).not_to_be_checked()
    expect(page.get_by_label("Budget")).to_be_visible()
    expect(page.get_by_label("Most columns")).to_be_hidden()
    monkeypatch.chdir(tmp_path)
    selector = runpy.run_path(str(download(page, "Python", tmp_path)))["selector"]
    assert set(selector.kept_) == kept(page) == {"heat"}
    assert selector.summary_.startswith(page.locator(f"{FINDING} p").first.inner_text())

    curve = page.get_by_role("slider", name="Place on the curve")
    place = curve.bounding_box()
    page.mouse.move(place["x"] + 5, place["y"] + 50)
    page.mouse.down()
    expect(page.locator(FINDING)).to_contain_text("Measure none")
    page.mouse.move(place["x"] + place["width"] + 30, place["y"] + 50, steps=8)
    expect(page.locator(FINDING)).to_contain_text("This is over the budget of 5")
    assert curve.bounding_box() == place
    page.mouse.up()
    curve.press("Home")
    curve.press("ArrowRight")
    expect(listed(page, "Measure")).to_have_count(1)
    assert set(rows(download(page, "Reduced table", tmp_path))[0]) == kept(page) | {"label"}
    check_layout(page)

    page.get_by_role("button", name="Details").click()
    table = page.locator(".ad-details .ad-table")
    table.get_by_role("button", name="Column").click()
    expect(table.locator("tbody th")).to_have_text([*"abcdef", "flow", "heat"])
    table.get_by_role("searchbox").fill("FLOW")
    expect(table.locator("tbody th")).to_have_text(["flow"])
    page.get_by_role("button", name="Details").click()


def test_a_loggers_file_is_corrected_in_the_preview(page, tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    heat, zone = rng.normal(20, 3, 80).round(1), np.arange(80) % 3 + 1
    values = np.column_stack([np.where(np.arange(80) % 16, heat, -999), zone, heat * 2 + zone])
    top = ["Logger 7,firmware 2.1,", "CH1,CH2,CH3", "heat,zone,power", "0,0,0", "0,0,0"]
    file = tmp_path / "logger.csv"
    file.write_text("\n".join([*top, *(",".join(f"{v:g}" for v in row) for row in values)]))
    upload(page, file)
    line = page.locator(".ad-file tbody tr")
    expect(line.first).to_contain_text("Logger 7")
    page.get_by_label("Header row").fill("2")
    page.keyboard.press("Enter")
    expect(page.locator(".ad-problem:visible")).to_contain_text("set “First row” to 3 or 4")
    line.nth(2).get_by_role("button", name="Names are here").click()
    expect(page.locator(".ad-columns tbody th")).to_have_text(["heat", "zone", "power"])
    line.nth(5).get_by_role("button", name="Values start here").click()
    expect(page.locator(FINDING)).to_contain_text("logger.csv: 80 rows")
    expect(line.nth(4)).to_contain_text("skipped")
    expect(page.get_by_role("button", name="Take it as a real value")).to_be_visible()
    page.get_by_label("Missing codes").fill("heat=-999")
    page.keyboard.press("Enter")
    expect(page.locator(".ad-columns [data-heading=Missing]").first).to_have_text("5")
    page.get_by_label("Type of zone").select_option("category")
    expect(page.locator(".ad-columns [data-text=category]")).to_be_attached()
    page.get_by_role("button", name="More").click()
    page.get_by_role("radio", name="What is related").check()
    expect(page.locator(".ad-half .cartesianlayer")).to_be_attached()
    monkeypatch.chdir(tmp_path)
    table = runpy.run_path(str(download(page, "Python", tmp_path)))["table"]
    assert table.shape == (80, 3) and table["heat"].isna().sum() == 5
    assert table["zone"].dtype == "category"
    page.get_by_role("radio", name="should I measure").check()


def test_repeated_patients_are_held_out_whole_with_no_setting_touched(page, tmp_path):
    rng, patient = np.random.default_rng(0), np.arange(240) // 8
    values = rng.normal(size=(30, 5))[patient] + 0.05 * rng.normal(size=(240, 5))
    table = pd.DataFrame(values.round(3), columns=[*"abcde"]).assign(patient=patient)
    table.assign(ill=rng.choice(["yes", "no"], 30)[patient]).to_csv(tmp_path / "p.csv", index=False)
    upload(page, tmp_path / "p.csv")
    expect(page.locator(FINDING)).to_contain_text("p.csv: ")
    page.get_by_role("button", name="Run").click()
    expect(page.locator(FINDING)).to_contain_text("Nothing was found to predict ill")
    expect(page.locator(".ad-side .ad-notes")).to_contain_text("'patient'")
    expect(page.get_by_role("button", name="Treat the rows as independent")).to_be_in_viewport()


def test_a_survival_decision_is_saved_and_checked(page, check_layout, tmp_path):
    for name, seed, n_rows in ("trial.csv", 0, 200), ("later.csv", 1, 400):
        clinic(seed, n_rows).to_csv(tmp_path / name, index=False)
    upload(page, tmp_path / "trial.csv")
    expect(page.locator(".ad-refusal", has_text="value of 'status'").first).to_be_visible()
    page.get_by_role("combobox", name="It happened if").select_option("2")
    run(page)
    expect(listed(page, "Measure")).to_have_text(["heat"])
    saved = download(page, "Decision", tmp_path)
    upload(page, [tmp_path / "later.csv", saved])
    expect(page.locator(FINDING)).to_contain_text("The decision holds on 400 new rows")
    predictions = rows(download(page, "Predictions", tmp_path))
    assert len(predictions) == 401 and "predicted risk" in predictions[0]
    check_layout(page)
    (tmp_path / "wrong.anidash").write_text("Some notes")
    upload(page, [tmp_path / "later.csv", tmp_path / "wrong.anidash"])
    expect(page.locator(".ad-problem:visible")).to_contain_text("wrong.anidash: ")
    expect(page.locator(FINDING)).not_to_contain_text("holds on")
    page.get_by_role("radio", name="should I measure").check()


def test_a_bad_file_gets_a_sentence_and_a_good_one_then_works(page, tmp_path):
    alert = page.locator(".ad-status [role=alert]").first
    (tmp_path / "scan.csv").write_bytes(b"%PDF-1.7")
    upload(page, tmp_path / "scan.csv")
    expect(alert).to_contain_text("PDF")
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(100 * 2**20 + 1)
    upload(page, tmp_path / "huge.csv")
    expect(alert).to_contain_text("100 MB")
    expect(page.locator(FINDING)).to_contain_text("not the new file")

    # Larger than the 10 MB at which Jupyter drops a message.
    large = write_table(tmp_path / "large.csv", [f"c{j}" for j in range(1000)], n_rows=2000)
    assert large.stat().st_size > 11 * 2**20
    upload(page, large)
    expect(page.locator(FINDING)).to_contain_text("2,000 rows and 1,001 columns")
    expect(alert).to_be_hidden()
    page.locator(".ad-columns").get_by_role("searchbox").fill("c999")
    expect(page.locator(".ad-columns tbody th")).to_have_text(["c999"])

    page.get_by_role("button", name="Run").click()
    expect(page.locator(FINDING)).to_contain_text("Finding the columns")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator(".ad-work:visible")).to_contain_text("Stopped.")


def test_column_names_stay_text_on_every_page_and_in_every_export(
    page, open_page, check_layout, tmp_path, monkeypatch
):
    def check_text(shown):
        assert shown.locator("img, mjx-container, .MathJax").count() == 0
        assert not shown.evaluate("window.injected")

    upload_and_run(page, write_table(tmp_path / "<img src=y>.csv", NAMES))
    expect(page.locator(".ad-name")).to_have_count(3)
    assert set(page.locator(".ad-name").all_text_contents()) == set(NAMES)
    expect(page.locator(".ad-columns input[type=search]")).to_have_value("")
    page.get_by_role("button", name="Details").click()
    expect(page.locator(".ad-details .ad-figure").first).to_contain_text("$a$")
    box_of(page, "=1+1").press("Space")
    expect(page.locator(".ad-change")).to_contain_text("with '=1+1'")
    expect(box_of(page, "=1+1")).to_be_focused()
    check_text(page)

    for label in ("Verdicts", "Reduced table"):
        cells = [cell for row in rows(download(page, label, tmp_path)) for cell in row]
        assert MARKUP in cells and "$a$" in cells and "'=1+1" in cells
        assert not any(cell.startswith("=") for cell in cells)
    monkeypatch.chdir(tmp_path)
    assert runpy.run_path(str(download(page, "Python", tmp_path)))["ticked"] == NAMES
    with open_page(download(page, "Report", tmp_path).as_uri()) as report:
        expect(report.locator(".cartesianlayer").first).to_be_attached()
        for name in NAMES:
            expect(report.locator(".ad-lists")).to_contain_text(name)
        check_text(report)
        assert report.outside == []

    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_text("Methods", exact=True)).to_be_visible()
    figures = page.locator(".ad-figure:visible")
    expect(figures.nth(2).locator(".cartesianlayer")).to_be_attached()
    expect(figures.nth(1)).to_contain_text("$a$")
    expect(figures.nth(1)).to_contain_text("<img src")
    check_text(page)
    check_layout(page)
