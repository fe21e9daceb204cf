"""The dashboard as a site: addresses, leaving, a slow browser and the end of its kernel."""

import re

import pytest
from conftest import LATE_SCRIPT
from playwright.sync_api import expect

FIGURE = ".ad-path .cartesianlayer"
FINDING = ".ad-finding:not(.ad-stale):visible"
TABLE = {"name": "mine.csv", "mimeType": "text/csv", "buffer": b"a,y\n" + b"1,u\n2,v\n" * 20}


def kernel_of(page, server):
    """The process behind a page, whose id is among the first bytes that the server sends."""
    page.wait_for_function("document.head?.innerHTML.includes('api/kernels/')")
    kernel_id = re.search(r"api/kernels/([\w-]+)", page.evaluate("document.head.innerHTML"))[1]
    return next(kernel for kernel in server.kernels() if kernel_id in " ".join(kernel.cmdline()))


def wait_for_the_end_of(kernel, page):
    for _ in range(300):
        page.wait_for_timeout(100)
        if not kernel.is_running():
            return
    pytest.fail("The kernel outlived its tab.")


def test_a_visit_keeps_its_address_through_a_reload_and_frees_each_kernel(served, open_page):
    """One visit from a link to a closed tab, since each load of the page takes seconds."""
    with open_page("about:blank") as other:
        page, sizes = other.context.new_page(), []
        page.on("websocket", lambda ws: ws.on("framereceived", lambda f: sizes.append(len(f))))
        page.on("pageerror", lambda error: LATE_SCRIPT in str(error) or other.errors.append(error))
        page.goto(f"{served.url}?dataset=toy&noise=0.02&highlight=x2")
        expect(page.locator(FINDING)).to_contain_text("1 of 2 inputs")
        expect(page.locator(".ad-readout")).to_have_text("0.02")
        expect(page.locator(FIGURE)).to_be_attached()
        assert 0 < max(sizes) < 1_000_000, "plotly.js comes with the page."

        # A page works until it has really gone.
        page.evaluate("dispatchEvent(new Event('beforeunload'))")
        page.get_by_label("Noise σ²").press("Home")
        explore = f"{served.url}?page=explore&dataset=toy&noise=0.01&highlight=x2"
        expect(page).to_have_url(explore)
        finding = page.locator(FINDING).inner_text()

        page.get_by_role("button", name="Papers").click()
        page.get_by_label("Experiment").select_option(label="ANI: Step function")
        expect(page).to_have_url(f"{served.url}?page=papers&experiment=step")
        first_kernel = kernel_of(page, served)
        page.route("**/plotly.js", lambda route: route.abort())
        page.reload()
        expect(page.locator(FINDING)).to_contain_text("weight decay")
        expect(page).to_have_title("anidash: Papers")
        wait_for_the_end_of(first_kernel, page)

        page.go_back()
        expect(page.locator(FINDING)).to_have_text(finding, use_inner_text=True)
        expect(page).to_have_url(explore)
        expect(page.locator(FIGURE)).to_be_attached()
        assert sum(size > 1_000_000 for size in sizes) == 1, "Failing that, the kernel sends it."
        page.go_forward()
        expect(page.locator(FINDING)).to_contain_text("weight decay")
        assert [error for error in other.errors if "plotly.js" not in str(error)] == []

        kernel = kernel_of(page, served)
        check_that_leaving_an_upload_asks_first(page)
        wait_for_the_end_of(kernel, other)


def check_that_leaving_an_upload_asks_first(page):
    """It closes the page, at the second attempt."""
    page.get_by_role("button", name="Your data").click()
    page.locator("input[type=file]").set_input_files(TABLE)
    expect(page.locator(".ad-unsaved")).to_be_attached()
    page.go_back()
    expect(page.locator(FINDING)).to_contain_text("weight decay")

    asked = []
    page.on("dialog", lambda dialog: asked.append(dialog))
    with page.expect_event("dialog"):
        page.close(run_before_unload=True)
    asked[0].dismiss()
    page.go_forward()
    expect(page.locator(".ad-page:visible")).to_contain_text("mine.csv")

    with page.expect_event("dialog"):
        page.close(run_before_unload=True)
    asked[1].accept()


def test_widgets_that_miss_anywidgets_time_limit_still_work_and_a_dead_kernel_is_announced(
    served, open_page
):
    with open_page("about:blank") as page:
        # What a busy machine does to some widgets happens here to all of them.
        page.add_init_script(
            """AbortSignal.timeout = () => {
                const limit = new AbortController();
                queueMicrotask(() => limit.abort());
                window.limits = (window.limits ?? 0) + 1;
                return limit.signal;
            }"""
        )
        page.goto(served.url)
        expect(page.locator(FIGURE)).to_be_attached()
        page.get_by_label("Dataset").select_option(label="2-D toy: a stripe")
        expect(page.locator(".ad-relevance .xtick")).to_have_count(2)
        expect(page.locator(FINDING)).to_contain_text("1 of 2 inputs")
        assert page.evaluate("limits") > 20
        notice = page.locator(".ad-header [role=alert]")
        expect(notice).to_be_hidden()

        kernel_of(page, served).kill()
        expect(notice).to_contain_text("has ended")
        expect(notice).to_contain_text("Reload the page")
        icon = """node => {
            node.classList.add('jupyter-widgets-disconnected');
            return getComputedStyle(node, '::before').content;
        }"""
        assert page.locator(".ad-page").evaluate(icon) == "none"


@pytest.mark.parametrize("moment", ["commit", "load"])
def test_a_kernel_killed_while_the_page_loads_is_announced(served, open_page, moment):
    with open_page("about:blank") as page:
        # Held back, the widgets' code cannot win the race with the kill.
        held = []
        page.route("**/labextensions/anywidget/**", lambda route: held.append(route))
        page.goto(served.url, wait_until="commit")
        if moment == "load":
            page.wait_for_selector("[cell-index]", state="attached")
            page.evaluate("performance.now = () => 61000; null")
            words = "getComputedStyle(document.body, '::before').content"
            page.wait_for_function(f"{words}.includes('still starting')", polling=100)
        kernel_of(page, served).kill()
        page.unroute("**/labextensions/anywidget/**")
        expect(page.get_by_role("alert")).to_contain_text("has ended")
        assert page.inner_text("body").strip() == page.get_by_role("alert").inner_text()
        assert page.evaluate("getComputedStyle(document.body, '::before').content") == "none"
