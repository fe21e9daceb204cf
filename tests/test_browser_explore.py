"""Explore and Papers in Chromium. The tests share one visit, and each starts from Reset."""

import pytest
from playwright.sync_api import expect

RELEVANCE = "document.querySelector('.ad-relevance .js-plotly-plot')"
DRAWN = f"{RELEVANCE}?.data?.find(trace => trace.name === 'relevance').y"


@pytest.fixture(scope="module")
def visit(served, open_page):
    with open_page(served.url) as page:
        page.get_by_role("button", name="More").click()
        yield page


@pytest.fixture
def page(visit, served):
    visit.get_by_role("button", name="Reset").click()
    expect(visit).to_have_url(f"{served.url}?page=explore")
    wait_for(visit, "7 of 24 inputs")
    visit.wait_for_function(f"{DRAWN}?.length === 24")
    return visit


def wait_for(page, finding):
    expect(page.locator(".ad-finding:not(.ad-stale):visible")).to_contain_text(finding)


@pytest.mark.runs("anidash/app/launcher/dashboard.ipynb")
def test_it_opens_on_a_result_that_fits_the_screen(page, check_layout):
    relevance = page.evaluate(DRAWN)
    assert sum(relevance[:7]) / 7 > 2 * sum(relevance[7:]) / 17
    check_layout(page)
    assert page.evaluate("getComputedStyle(document.body, '::before').content") == "none"
    for panel in (".ad-relevance", ".ad-path"):
        box = page.locator(panel).bounding_box()
        assert box["y"] + box["height"] <= 768
    expect(page.locator(".ad-figure:visible")).to_have_count(4)


def test_the_slider_moves_the_data_by_keyboard_and_nothing_else(page):
    frame = f"[{RELEVANCE}.layout.yaxis.range, {RELEVANCE}.getBoundingClientRect().toJSON()]"
    before, framing = page.evaluate(DRAWN), page.evaluate(frame)
    page.evaluate(
        """() => new MutationObserver(() => window.trained = true)
        .observe(document.querySelector('.ad-work progress'), {attributeFilter: ['value']})"""
    )
    page.get_by_label("Noise σ²").press("ArrowLeft")
    page.wait_for_function(f"before => `${{{DRAWN}}}` !== `${{before}}`", arg=before)
    assert page.evaluate(frame) == framing
    page.keyboard.press("ArrowRight")
    page.wait_for_function(f"before => `${{{DRAWN}}}` === `${{before}}`", arg=before)
    assert not page.evaluate("window.trained")


def test_a_click_on_a_column_highlights_it_in_the_other_panels(page):
    box = page.locator(".ad-relevance .nsewdrag").bounding_box()
    page.mouse.move(box["x"] + box["width"] * 11.6 / 24.2, box["y"] + 20)
    expect(page.locator(".ad-relevance .hovertext")).to_contain_text("x12")
    page.mouse.down()
    page.mouse.up()
    expect(page.get_by_label("Highlight a column").locator("option:checked")).to_have_text("x12")
    expect(page.locator(".ad-fan-out .shapelayer path")).to_have_count(1)
    page.get_by_label("Method").select_option(label="GVS")
    expect(page.locator(".ad-mechanism .ytitle")).to_have_text("x12")


def test_switching_quickly_ends_on_the_last_choice_and_never_on_an_earlier_one(page):
    page.evaluate(
        """() => {
            const finding = document.querySelector('.ad-finding');
            window.findings = [];
            new MutationObserver(() => findings.push(finding.textContent))
                .observe(finding, {childList: true});
            const menu = document.querySelector('.ad-toolbar select');
            for (const start of ['Friedman', 'Robot', 'XOR', '2-D']) {
                menu.selectedIndex = [...menu.options].findIndex(one => one.text.startsWith(start));
                menu.dispatchEvent(new Event('change'));
            }
        }"""
    )
    wait_for(page, "1 of 2 inputs")
    page.wait_for_function(f"{DRAWN}.length === 2")
    page.wait_for_timeout(1500)
    assert all(words.startswith("1 of 2") for words in page.evaluate("findings"))


def test_ellipses_move_in_training_and_stop_keeps_the_last_result(page):
    page.get_by_label("Dataset").select_option(label="2-D toy: a stripe")
    page.wait_for_function(f"{DRAWN}?.length === 2")
    wait_for(page, "1 of 2 inputs")
    before = page.evaluate(DRAWN)
    page.get_by_label("Sample size").fill("20000")
    page.get_by_label("Noise inputs").fill("200")
    page.keyboard.press("Enter")
    expect(page.locator(".ad-mechanism h2")).to_have_text("Where is the noise going?")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator(".ad-work")).to_contain_text("Stopped.")
    expect(page.locator(".ad-mechanism h2")).to_have_text("Where is the boundary?")
    assert page.evaluate(DRAWN) == before
    page.get_by_role("button", name="Reset").click()
    wait_for(page, "7 of 24 inputs")
    expect(page.locator(".ad-work")).not_to_contain_text("Stopped.")


def test_a_bad_number_gets_a_sentence_and_an_unfit_method_says_why(page):
    page.get_by_label("Seed").fill("-4")
    page.keyboard.press("Enter")
    expect(page.locator(".ad-refusal:visible")).to_contain_text("The seed must be")
    page.get_by_label("Seed").fill("0")
    page.keyboard.press("Enter")
    expect(page.locator(".ad-refusal:visible")).to_have_count(0)
    page.get_by_label("Dataset").select_option(label="Robot arm")
    option = page.get_by_label("Method").locator("option", has_text="GVS")
    expect(option).to_be_disabled()
    expect(option).to_contain_text("regression has none")
    wait_for(page, "2 of 6 inputs")
    expect(page.locator(":is(.ad-arm, .ad-valley) .cartesianlayer")).to_have_count(2)
    page.locator(".ad-valley .nsewdrag").hover(position={"x": 40, "y": 200})
    expect(page.locator(".ad-valley .hovertext")).to_contain_text("C = ")


def test_papers_shows_our_numbers_beside_the_published_ones(page, check_layout):
    page.get_by_role("button", name="Papers").press("Enter")
    expect(page.locator(".ad-table:visible thead").first).to_contain_text("ublished")
    expect(page.locator(".ad-plot:visible .cartesianlayer").first).to_be_attached()
    expect(page.locator(".ad-terms")).to_contain_text("ARD: automatic relevance determination")
    check_layout(page)
    page.get_by_role("button", name="Explore").click()
