"""Remake the pictures in docs/images from the running dashboard.

python benchmarks/screenshots.py
"""

from pathlib import Path

from browsing import SCREEN, chromium, new_page, serving, settle

IMAGES = Path(__file__).parents[1] / "docs" / "images"
# Each picture's tab, the bundled table that it shows in place of ames, and the panel it ends with.
PICTURES = {
    "your-data": ("Your data", None, ".ad-side"),
    "explore": ("Explore", None, ".ad-fan-out"),
    "compare": ("Compare", "Wine (real)", ".ad-page:not(.ad-hidden) .ad-figure >> nth=2"),
}


def main():
    IMAGES.mkdir(exist_ok=True)
    with chromium() as browser, serving("ames") as (url, _), new_page(browser) as page:
        page.goto(url)
        for name, (tab, table, last_panel) in PICTURES.items():
            page.get_by_role("button", name=tab, exact=True).click()
            if table is not None:
                page.wait_for_selector(".ad-page:not(.ad-hidden) .ad-upload")
                page.get_by_role("combobox", name="bundled").select_option(label=table)
                page.locator(".ad-finding:visible", has_text=table).wait_for()
            page.mouse.move(0, 0)
            settle(page)
            panel = page.locator(last_panel).bounding_box()
            height = int(panel["y"] + panel["height"]) + 11
            page.set_viewport_size({**SCREEN, "height": height})
            settle(page)
            path = IMAGES / f"{name}.png"
            page.screenshot(path=path)
            print(path, f"{path.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
