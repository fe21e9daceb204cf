"""Remake the pictures in docs/images from the running dashboard.

python benchmarks/screenshots.py
"""

from pathlib import Path

from browsing import chromium, new_page, server, settle
from PIL import Image

IMAGES = Path(__file__).parents[1] / "docs" / "images"
# Each picture's tab, and the panel that it ends with.
PAGES = {"explore": "Explore", "your-data": "Your data", "compare": "Compare"}
LAST_PANEL = {"explore": ".ad-fan-out", "your-data": ".ad-effects", "compare": ".ad-agreement"}


def main():
    IMAGES.mkdir(exist_ok=True)
    with chromium() as browser, server("anidash", "serve") as (url, _), new_page(browser) as page:
        page.goto(url)
        for name, title in PAGES.items():
            page.get_by_role("button", name=title, exact=True).click()
            page.mouse.move(0, 0)
            settle(page)
            panel = page.locator(LAST_PANEL[name]).bounding_box()
            page.set_viewport_size(
                {"width": 1366, "height": int(panel["y"] + panel["height"]) + 11}
            )
            settle(page)
            path = IMAGES / f"{name}.png"
            page.screenshot(path=path)
            # A palette makes the file a third of the size, and flat colours lose nothing by it.
            small = (
                Image.open(path).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, dither=0)
            )
            small.save(path, optimize=True)
            print(path, f"{path.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
