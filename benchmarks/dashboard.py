"""How the dashboard feels in Chromium at 1366 × 768. Run it on an otherwise idle machine.

python benchmarks/dashboard.py [--loads N]
"""

import argparse
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

import nbformat
from browsing import SETTLED, chromium, new_page, server, settle

# The page's own clock starts at navigation, so Playwright's polling adds nothing to these times.
APPEARS = """selector => new Promise(resolve => {
    const look = () => document.querySelector(selector)?.getClientRects().length
        ? resolve(performance.now() / 1000) : setTimeout(look, 20);
    look();
})"""
# From the input event until every figure of the page, in view or not, is replaced and painted.
SLIDE = """async value => {
    const drawn = [...document.querySelectorAll('.ad-plot')].filter(plot => plot.clientWidth)
        .map(plot => new Promise(done => plot.addEventListener('ad-drawn', done, {once: true})));
    const slider = document.querySelector('input[type=range]'), start = performance.now();
    slider.value = value;
    slider.dispatchEvent(new Event('input'));
    await Promise.all(drawn);
    await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - start;
}"""
# "Stopped." is the kernel's answer, not the button's own.
STOP = """() => new Promise(resolve => {
    const work = document.querySelector('.ad-work'), start = performance.now();
    const look = () => work.textContent.includes('Stopped.')
        && resolve((performance.now() - start) / 1000);
    new MutationObserver(look).observe(work, {childList: true, subtree: true});
    work.querySelector('button').click();
})"""
# A figure of the finished fit. The live ones of a fit in progress come sooner, and do not count.
FIRST_FIGURE = ".ad-path .main-svg"
# Enough for the server to have its next spare kernel ready.
SPARE_SECONDS = 8


def load(browser, url, selector):
    """Seconds until ``selector`` shows, and the bytes that crossed the websocket."""
    sizes = []

    def count(socket):
        for event in ("framereceived", "framesent"):
            socket.on(event, lambda frame: sizes.append(len(frame)))

    with new_page(browser) as page:
        page.on("websocket", count)
        page.goto(url, wait_until="commit")
        seconds = page.evaluate(APPEARS, selector)
        # The figures for the slider's other stops follow the first one.
        page.wait_for_timeout(1500)
    return seconds, sum(sizes)


@contextmanager
def bare_slider():
    with tempfile.TemporaryDirectory() as folder:
        cell = nbformat.v4.new_code_cell("import ipywidgets\nipywidgets.IntSlider()")
        path = Path(folder, "slider.ipynb")
        nbformat.write(nbformat.v4.new_notebook(cells=[cell]), path)
        with server("voila", str(path), "--Voila.ip=127.0.0.1") as (url, _):
            yield url


def load_times(browser, url, loads):
    """The bare page and the dashboard load in turns, so that a slow spell slows both."""
    cold, _ = load(browser, url, FIRST_FIGURE)
    bare, warm = [], []
    with bare_slider() as bare_url:
        for _ in range(loads):
            time.sleep(SPARE_SECONDS)
            bare.append(load(browser, bare_url, ".noUi-handle")[0])
            time.sleep(2)
            warm.append(load(browser, url, FIRST_FIGURE))
    return median(bare), median(one[0] for one in warm), cold, max(one[1] for one in warm) / 1e6


def slider_times(page):
    last = int(page.get_by_label("Noise σ²").get_attribute("max"))
    now, times = int(page.get_by_label("Noise σ²").input_value()), []
    for value in [*range(now - 1, -1, -1), *range(1, last + 1), *range(last - 1, -1, -1)]:
        times.append(page.evaluate(SLIDE, value))
        page.wait_for_timeout(100)
    return median(times)


def stop_times(page):
    page.get_by_role("button", name="More").click()
    page.get_by_label("Sample size").fill("20000")
    page.keyboard.press("Enter")
    times = []
    for _ in range(5):
        page.wait_for_selector("progress[value]")
        times.append(page.evaluate(STOP))
        page.get_by_role("button", name="Run").click()
    page.get_by_role("button", name="Reset").click()
    settle(page)
    return max(times)


def memory_over_examples(page, process):
    """The largest resident size of the visitor's kernel, while it fits every example."""
    peak = 0
    for name in page.get_by_label("Dataset").locator("option").all_inner_texts():
        page.get_by_label("Dataset").select_option(label=name)
        page.wait_for_timeout(200)
        while not page.evaluate(SETTLED):
            peak = max(peak, *(kernel.memory_info().rss for kernel in process.children()))
            page.wait_for_timeout(100)
    return peak / 1e6


def visitors_at_once(browser, url, count):
    with ExitStack() as stack:
        pages = [stack.enter_context(new_page(browser)) for _ in range(count)]
        for page in pages:
            page.goto(url, wait_until="commit")
        slowest = max(page.evaluate(APPEARS, FIRST_FIGURE) for page in pages)
        findings = [page.locator(".ad-finding").inner_text() for page in pages]
    return sum("inputs carry the signal" in finding for finding in findings), slowest


def show(what, measured, target="", passed=None):
    verdict = "" if passed is None else "pass" if passed else "MISS"
    print(f"{what:<50}{measured:>22}  {target:<12}{verdict}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--loads", type=int, default=9, help="page loads to take the median of")
    loads = parser.parse_args().loads
    with chromium() as browser, server("anidash", "serve") as (url, process):
        bare, first, cold, size = load_times(browser, url, loads)
        show("A Voilà page with one bare slider", f"{bare:.2f} s")
        for what, seconds in (("First figure", first), ("  with no spare kernel ready", cold)):
            words = f"{seconds:.2f} s, {seconds / bare:.2f}×"
            show(what, words, "≤ 2×", seconds <= 2 * bare)
        show("Over the websocket at load", f"{size:.2f} MB", "< 4 MB", size < 4)

        with new_page(browser) as page:
            page.goto(url)
            settle(page)
            time.sleep(SPARE_SECONDS)
            slide = slider_times(page)
            show("Slider to repaint, median", f"{slide:.0f} ms", "≤ 100 ms", slide <= 100)
            memory = memory_over_examples(page, process)
            show(
                "A visitor's kernel, over all examples",
                f"{memory:.0f} MB",
                "< 350 MB",
                memory < 350,
            )
            page.get_by_label("Dataset").select_option(index=0)
            stop = stop_times(page)
            show("Stop acknowledged, slowest of 5", f"{stop:.2f} s", "≤ 0.5 s", stop <= 0.5)

        served, slowest = visitors_at_once(browser, url, 5)
        show("Five visitors at once", f"{served} in {slowest:.1f} s", "all 5", served == 5)


if __name__ == "__main__":
    main()
