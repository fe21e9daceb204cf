"""How the dashboard feels in Chromium at 1366 × 768. Run it on an otherwise idle machine.

python benchmarks/dashboard.py [--only MEASURE ...] [--loads N] [--busy-loads N]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

import nbformat
from browsing import SETTLED, chromium, new_page, server, serving, settle
from playwright.sync_api import Error

# The page's own clock starts at navigation, so Playwright's polling adds nothing to these times.
APPEARS = """selector => new Promise((resolve, reject) => {
    const look = () => document.querySelector(selector)?.getClientRects().length
        ? resolve(performance.now() / 1000) : setTimeout(look, 20);
    look();
    setTimeout(() => reject(Error(`No figure; the page says: ${document.body.innerText}`)), 120000);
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
# From an arrow key until the kernel's headline and ticks for the new set are painted.
MOVE = """async key => {
    const rail = document.querySelector('.ad-rail');
    const changed = selector => new Promise(done => new MutationObserver(done).observe(
        document.querySelector(selector), {childList: true, subtree: true}));
    const drawn = Promise.all(['.ad-finding', '.ad-card'].map(changed));
    const start = performance.now();
    rail.dispatchEvent(new KeyboardEvent('keydown', {key}));
    await drawn;
    await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - start;
}"""
# The same from a click on the box of the first column to stop measuring, or of the last to measure.
TICK = """async checked => {
    const box = [...document.querySelectorAll('.ad-lists input')].filter(box => box.checked ===
    checked).at(checked ? -1 : 0); const drawn = new Promise(done => new
    MutationObserver(done).observe( document.querySelector('.ad-card'), {childList: true, subtree:
    true})); const start = performance.now(); box.click(); await drawn; await new Promise(done =>
    requestAnimationFrame(() => setTimeout(done))); return performance.now() - start; }"""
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
SPARE_SECONDS = 9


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


@contextmanager
def busy_cores():
    cores = getattr(os, "sched_getaffinity", lambda _: range(os.cpu_count()))(0)
    loops = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in cores]
    try:
        yield
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()


@contextmanager
def visit(browser):
    """A settled page on a server of its own, and the process of the page's kernel."""
    with server("anidash", "serve") as (url, process), new_page(browser) as page:
        page.goto(url)
        settle(page)
        yield page, kernel_of(page, process)


def kernel_of(page, process):
    kernel_id = page.evaluate(
        "JSON.parse(document.getElementById('jupyter-config-data').text).kernelId"
    )
    return next(one for one in process.children() if kernel_id in " ".join(one.cmdline()))


def works(browser, url):
    """Whether a load ends with every figure drawn, following the slider, and under no notice."""
    with new_page(browser) as page:
        try:
            page.goto(url)
            page.wait_for_function(SETTLED, polling=200)
            before = page.locator(".ad-path figcaption").inner_text()
            page.get_by_label("Noise σ²").press("Home")
            page.locator(".ad-path figcaption", has_not_text=before).wait_for()
            page.locator(".ad-header [role=alert]").wait_for(state="hidden")
            return page.locator(".ad-figure:visible").count() == 4
        except Error as error:
            print(error.message.splitlines()[0], file=sys.stderr)
            return False


def slider_times(page):
    last = int(page.get_by_label("Noise σ²").get_attribute("max"))
    now, times = int(page.get_by_label("Noise σ²").input_value()), []
    for value in [*range(now - 1, -1, -1), *range(1, last + 1), *range(last - 1, -1, -1)]:
        times.append(page.evaluate(SLIDE, value))
        page.wait_for_timeout(100)
    return median(times)


def curve_times(page):
    """Milliseconds for each step along the whole curve, there and back, twice."""
    curve = page.get_by_role("slider", name="Place on the curve")
    last, times = int(curve.get_attribute("aria-valuemax")), []
    page.evaluate(MOVE, "Home")
    for key in (["ArrowRight"] * last + ["ArrowLeft"] * last) * 2:
        page.wait_for_timeout(100)
        times.append(page.evaluate(MOVE, key))
    return times


def tick_times(page):
    """Milliseconds for each tick. Some come while the last one's refit is running."""
    times = []
    for k in range(12):
        page.wait_for_timeout(300 * (k % 4 + 1))
        times.append(page.evaluate(TICK, k % 2 == 0))
    return times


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


def memory_over_examples(page, kernel):
    """The largest resident size of the visitor's kernel, while it fits every example."""
    peak = kernel.memory_info().rss
    for name in page.get_by_label("Dataset").locator("option").all_inner_texts():
        page.get_by_label("Dataset").select_option(label=name)
        page.wait_for_timeout(200)
        while not page.evaluate(SETTLED):
            peak = max(peak, kernel.memory_info().rss)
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


def first_figure(browser, options):
    """A fresh server's first visitor, a later one and a bare page take turns, to share any lull."""
    bare, cold, warm, whole = [], [], [], []
    with bare_slider() as bare_url:
        # Its first load is slower than the rest, and would flatter us.
        load(browser, bare_url, ".noUi-handle")
        for _ in range(options.loads):
            bare.append(load(browser, bare_url, ".noUi-handle")[0])
            started = time.monotonic()
            with server("anidash", "serve") as (url, _):
                starting = time.monotonic() - started
                cold.append(load(browser, url, FIRST_FIGURE)[0])
                whole.append(starting + cold[-1])
                time.sleep(max(SPARE_SECONDS - cold[-1], 0))
                warm.append(load(browser, url, FIRST_FIGURE))
    bare, size = median(bare), max(size for _, size in warm) / 1e6
    show("A Voilà page with one bare slider", f"{bare:.2f} s")
    for what, times in (("First figure", [s for s, _ in warm]), ("  just after the start", cold)):
        seconds = median(times)
        show(what, f"{seconds:.2f} s, {seconds / bare:.2f}×", "≤ 2×", seconds <= 2 * bare)
    show("From the command to the first figure", f"{median(whole):.2f} s")
    show("Over the websocket at load", f"{size:.2f} MB", "< 4 MB", size < 4)


def busy(browser, options):
    count = options.busy_loads
    with server("anidash", "serve") as (url, _), busy_cores():
        good = sum(works(browser, url) for _ in range(count))
    show("Loads that work with every core kept busy", f"{good} of {count}", "all", good == count)


def slider(browser, _options):
    with visit(browser) as (page, _):
        time.sleep(SPARE_SECONDS)
        slide = slider_times(page)
    show("Slider to repaint, median", f"{slide:.0f} ms", "≤ 100 ms", slide <= 100)


def curve(browser, _options):
    with serving("ames") as (url, process), new_page(browser) as page:
        page.goto(url)
        kernel, peak = kernel_of(page, process), 0
        while not page.evaluate(SETTLED):
            peak = max(peak, kernel.memory_info().rss / 1e6)
            page.wait_for_timeout(200)
        settle(page)
        ticks = tick_times(page)
        times = curve_times(page)
        size = kernel.memory_info().rss / 1e6
    step, tick = median(times), median(ticks)
    show("A tick on ames, median", f"{tick:.0f} ms", "≤ 100 ms", tick <= 100)
    show("A step along the curve on ames, median", f"{step:.0f} ms", "≤ 100 ms", step <= 100)
    show(f"  slowest of {len(times)}", f"{max(times):.0f} ms")
    show("  the visitor's kernel during the fit", f"{peak:.0f} MB", "< 350 MB", peak < 350)
    show("  the visitor's kernel by then", f"{size:.0f} MB", "< 350 MB", size < 350)


def memory(browser, _options):
    with visit(browser) as (page, kernel):
        peak = memory_over_examples(page, kernel)
    show("A visitor's kernel, over all examples", f"{peak:.0f} MB", "< 350 MB", peak < 350)


def stop(browser, _options):
    with visit(browser) as (page, _):
        seconds = stop_times(page)
    show("Stop acknowledged, slowest of 5", f"{seconds:.2f} s", "≤ 0.5 s", seconds <= 0.5)


def visitors(browser, _options):
    with server("anidash", "serve") as (url, _):
        served, slowest = visitors_at_once(browser, url, 5)
    show("Five visitors at once", f"{served} in {slowest:.1f} s", "all 5", served == 5)


MEASURES = {
    measure.__name__.replace("_", "-"): measure
    for measure in (first_figure, busy, slider, curve, memory, stop, visitors)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=MEASURES, help="measures")
    parser.add_argument("--loads", type=int, default=5, help="page loads to take the median of")
    parser.add_argument("--busy-loads", type=int, default=20, help="page loads on busy cores")
    options = parser.parse_args()
    with chromium() as browser:
        for name in options.only:
            MEASURES[name](browser, options)


if __name__ == "__main__":
    main()
