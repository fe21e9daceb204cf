"""The dashboard's life cycle, and the other servers that it must work under."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
FIGURE = ".ad-path .cartesianlayer"
TOKEN = "only-for-this-test"


def kernel_of(page, server):
    config = "JSON.parse(document.getElementById('jupyter-config-data').textContent)"
    kernel_id = page.evaluate(f"{config}.kernelId")
    return next(kernel for kernel in server.kernels() if kernel_id in " ".join(kernel.cmdline()))


def test_a_closed_tab_frees_its_kernel_and_a_dead_kernel_is_announced(start_server, open_page):
    with (
        start_server("anidash", "serve", f"--token={TOKEN}") as server,
        open_page(server.url) as page,
    ):
        page.locator("input[type=password]").first.fill(TOKEN)
        page.keyboard.press("Enter")
        expect(page.locator(FIGURE)).to_be_attached()
        assert page.outside == []

        second = page.context.new_page()
        second.goto(server.url)
        expect(second.locator(FIGURE)).to_be_attached()
        own, kernel = kernel_of(page, server), kernel_of(second, server)
        second.close(run_before_unload=True)
        for _ in range(300):
            page.wait_for_timeout(100)
            if not kernel.is_running():
                break
        else:
            pytest.fail("The kernel outlived its tab.")

        own.kill()
        expect(page.locator(".ad-header [role=alert]")).to_contain_text("has ended")


def test_plotly_comes_with_the_page_or_else_from_the_kernel(start_server, open_page):
    with (
        start_server("anidash", "serve", f"--token={TOKEN}") as server,
        open_page("about:blank") as page,
    ):
        sizes = []
        page.on("websocket", lambda ws: ws.on("framereceived", lambda f: sizes.append(len(f))))
        page.goto(f"{server.url}?token={TOKEN}")
        expect(page.locator(FIGURE)).to_be_attached()
        assert 0 < max(sizes) < 1_000_000

        page.route("**/plotly.js", lambda route: route.abort())
        page.reload()
        expect(page.locator(FIGURE)).to_be_attached()
        assert sum(size > 1_000_000 for size in sizes) == 1


@pytest.fixture(scope="module")
def jupyter(start_server, tmp_path_factory):
    """JupyterLab under a base URL and a token, as Binder runs it."""
    root = tmp_path_factory.mktemp("repository")
    shutil.copytree(NOTEBOOKS, root / "notebooks")
    options = [
        "--ip=127.0.0.1",
        "--allow-root",
        "--ServerApp.base_url=/user/someone/",
        f"--IdentityProvider.token={TOKEN}",
        "--LabApp.news_url=",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
        "--expose-app-in-browser",
    ]
    with start_server("jupyterlab", *options, cwd=root) as server:
        yield f"{server.url}user/someone"


def test_a_page_renders_as_binder_would_serve_it(jupyter, open_page):
    with open_page(f"{jupyter}/voila/render/notebooks/your-data.ipynb?token={TOKEN}") as page:
        expect(page.locator(".ad-curve .cartesianlayer")).to_be_attached()
        expect(page.locator(".ad-finding")).to_contain_text("178 rows")


def test_it_works_in_jupyterlab_and_after_a_reload(jupyter, open_page):
    def command(name):
        page.evaluate("name => jupyterapp.commands.execute(name).then(() => null)", name)

    with open_page(f"{jupyter}/lab/tree/notebooks/dashboard.ipynb?token={TOKEN}") as page:
        expect(page.locator(".jp-StatusBar-Widget")).to_contain_text("Idle")
        command("notebook:run-all-cells")
        expect(page.locator(FIGURE)).to_be_attached()
        command("docmanager:save")
        page.reload()
        expect(page.locator(FIGURE)).to_be_attached()
        page.get_by_label("Dataset").select_option(label="2-D toy: a stripe")
        expect(page.locator(".ad-finding")).to_contain_text("1 of 2 inputs")
        expect(page.locator(".ad-relevance .xtick")).to_have_count(2)

        # "b" and the arrows are also JupyterLab's keys for adding a cell and moving between them.
        slider = page.get_by_label("Noise σ²")
        for key in ("Home", "b", "ArrowUp"):
            slider.press(key)
        expect(slider).to_have_value("1")
        expect(page.locator(".jp-Cell")).to_have_count(1)
