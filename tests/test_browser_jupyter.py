"""The dashboard under a Jupyter server: in JupyterLab, and through Voilà as on Binder."""

import pytest
from playwright.sync_api import expect

FIGURE = ".ad-path .cartesianlayer"


@pytest.mark.runs("notebooks/papers.ipynb")
def test_as_on_binder_a_link_opens_its_page_and_settings_and_loses_its_token(jupyter, open_page):
    with open_page(jupyter("papers.ipynb") + "&experiment=step") as page:
        expect(page.locator(".ad-table h2").first).to_contain_text("Figure 7")
        expect(page.locator(".ad-plot .cartesianlayer").first).to_be_attached()
        assert page.url.endswith("papers.ipynb?page=papers&experiment=step")


@pytest.mark.runs("notebooks/dashboard.ipynb")
def test_it_works_in_jupyterlab_and_after_a_reload(jupyter, open_page):
    def command(name):
        page.evaluate("name => jupyterapp.commands.execute(name).then(() => null)", name)

    with open_page(jupyter("dashboard.ipynb", "lab/tree")) as page:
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

        assert "page=" not in page.url
        where = page.locator(".ad-path").bounding_box()
        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
        notice = page.locator(".ad-header [role=alert]")
        expect(notice).to_contain_text("has ended")
        expect(notice).to_contain_text("Run the cell again")
        assert "Reload" not in notice.inner_text()
        after = page.locator(".ad-path").bounding_box()
        assert (after["x"], after["width"]) == (where["x"], where["width"])
