"""Your data and Compare in Chromium, in one visit that begins with `anidash serve FILE`."""

import csv
import runpy

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

MARKUP = "<img src=x onerror=window.injected=1>"
NAMES = [MARKUP, "$a$", "=1+1"]


def write_table(path, names, n_rows=120):
    inputs = np.random.default_rng(0).normal(size=(n_rows, len(names))).round(3)
    label = np.where(inputs[:, 0] + inputs[:, 1] > 0, "yes", "no")
    pd.DataFrame(inputs, columns=names).assign(label=label).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def page(start_server, open_page, tmp_path_factory):
    file = write_table(tmp_path_factory.mktemp("table") / "first.csv", ["p", "q", "r"])
    with start_server("anidash", "serve", file) as server, open_page(server.url) as page:
        yield page


def upload(page, path):
    page.locator("input[type=file]:visible").set_input_files(path)


def upload_and_run(page, path):
    upload(page, path)
    expect(page.locator(".ad-finding:visible")).to_contain_text(f"{path.name}: ")
    page.get_by_role("button", name="Run").click()
    expect(page.locator(".ad-verdicts")).to_be_visible()


def download(page, label, folder):
    with page.expect_download() as started:
        page.locator(".ad-download:visible", has_text=label).get_by_role("button").click()
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path


def verdicts(page):
    names = page.locator(".ad-verdicts tbody th").all_text_contents()
    return dict(zip(names, page.locator(".ad-verdicts .ad-badge").all_text_contents(), strict=True))


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_a_served_file_opens_on_its_verdicts_with_a_choice_of_target(page, check_layout):
    expect(page.locator(".ad-curve .cartesianlayer")).to_be_attached()
    assert verdicts(page) == {"p": "keep", "q": "keep", "r": "drop"}
    expect(page.locator(".ad-ranking .xtick")).to_have_text(["p", "q", "r"])
    drawn = page.locator(".ad-ranking .js-plotly-plot").evaluate("plot => plot.data")
    assert {"relevance", "box"} <= {trace.get("name") for trace in drawn}
    targets = page.get_by_role("combobox", name="Target").locator("option")
    expect(targets).to_have_text(["p", "q", "r", "label"])
    check_layout(page)


def test_upload_run_untick_download_and_the_python_gives_the_screen(page, tmp_path, monkeypatch):
    upload_and_run(page, write_table(tmp_path / "plant's.csv", ["heat", "flow", *"abcdefg"]))
    box = page.get_by_label("Keep flow")
    expect(box).to_be_checked()
    box.press("Space")
    expect(page.locator(".ad-finding:visible")).to_contain_text("without 'flow'")
    expect(page.locator(".ad-finding:visible")).to_contain_text("rose from")
    expect(page.locator(".ad-verdicts .ad-badge", has_text="keep")).to_have_count(1)
    expect(box).to_be_focused()
    shown = verdicts(page)

    assert rows(download(page, "Reduced table", tmp_path))[0] == ["heat", "label"]
    assert {row[0]: row[1] for row in rows(download(page, "Verdicts", tmp_path))[1:]} == shown
    monkeypatch.chdir(tmp_path)
    selector = runpy.run_path(str(download(page, "Python", tmp_path)))["selector"]
    assert selector.verdicts_["verdict"].to_dict() == shown

    page.locator(".ad-verdicts").get_by_role("button", name="Column").click()
    assert list(verdicts(page)) == sorted(shown)
    page.locator(".ad-verdicts").get_by_role("searchbox").fill("HEAT")
    assert list(verdicts(page)) == ["heat"]


def test_a_bad_file_gets_a_sentence_and_a_good_one_then_works(page, tmp_path):
    alert = page.locator(".ad-status [role=alert]").first
    finding = page.locator(".ad-finding:visible").inner_text()
    (tmp_path / "scan.csv").write_bytes(b"%PDF-1.7")
    upload(page, tmp_path / "scan.csv")
    expect(alert).to_contain_text("PDF")
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(100 * 2**20 + 1)
    upload(page, tmp_path / "huge.csv")
    expect(alert).to_contain_text("100 MB")
    assert page.locator(".ad-finding:visible").inner_text() == finding

    # Larger than the 10 MB at which Jupyter drops a message.
    large = write_table(tmp_path / "large.csv", [f"c{j}" for j in range(1000)], n_rows=2000)
    assert large.stat().st_size > 11 * 2**20
    upload(page, large)
    expect(page.locator(".ad-finding:visible")).to_contain_text("2,000 rows and 1,001 columns")
    expect(alert).to_be_hidden()
    page.locator(".ad-table:visible").get_by_role("searchbox").fill("c999")
    expect(page.locator(".ad-table:visible tbody th")).to_have_text(["c999"])

    page.get_by_role("button", name="Run").click()
    expect(page.locator(".ad-first-ranking .cartesianlayer")).to_be_visible()
    page.get_by_role("button", name="Stop").click()
    expect(page.locator(".ad-work:visible")).to_contain_text("Stopped.")


def test_column_names_stay_text_on_every_page_and_in_every_export(
    page, open_page, check_layout, tmp_path, monkeypatch
):
    def check_text(shown):
        assert shown.locator("img, mjx-container, .MathJax").count() == 0
        assert not shown.evaluate("window.injected")

    upload_and_run(page, write_table(tmp_path / "<img src=y>.csv", NAMES))
    assert set(verdicts(page)) == set(NAMES)
    expect(page.locator(".ad-effects")).to_contain_text("$a$")
    page.get_by_label("Keep =1+1").check()
    expect(page.locator(".ad-finding:visible")).to_contain_text("with '=1+1'")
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
            expect(report.locator("table").first).to_contain_text(name)
        check_text(report)
        assert report.outside == []

    page.get_by_role("button", name="Compare").click()
    expect(page.locator(".ad-agreement .cartesianlayer")).to_be_attached()
    expect(page.locator(".ad-ranks")).to_contain_text("$a$")
    expect(page.locator(".ad-ranks")).to_contain_text("<img src")
    check_text(page)
    check_layout(page)
    page.get_by_role("button", name="Your data").click()
