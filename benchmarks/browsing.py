"""A server and a browser, for dashboard.py and screenshots.py."""

import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright
from tables import load

SCREEN = {"width": 1366, "height": 768}
SETTLED = """() => {
    const page = document.querySelector('.ad-page:not(.ad-hidden)');
    const plots = [...(page?.querySelectorAll('.ad-plot') ?? [])].filter(plot => plot.clientWidth);
    return plots.length && plots.every(plot => plot.firstChild)
        && !page.querySelector('[data-busy=true]')
        && ![...page.querySelectorAll('.ad-stale')].some(part => part.clientWidth);
}"""


@contextmanager
def server(module, *arguments):
    """Run ``python -m module`` on a free port, and give its address and its process."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", module, *arguments, f"--port={port}", "--no-browser"]
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log)
        try:
            while not _is_listening(port):
                if process.poll() is not None:
                    log.seek(0)
                    sys.exit(f"The server did not start:\n{log.read()}")
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}/", psutil.Process(process.pid)
        finally:
            process.send_signal(signal.SIGTERM)
            process.wait()


@contextmanager
def serving(name):
    """`anidash serve` on one of the real tables in tables.py."""
    X, y = load(name)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{name}.csv")
        X.join(y).to_csv(path, index=False)
        with server("anidash", "serve", str(path)) as started:
            yield started


def _is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


@contextmanager
def chromium():
    path = shutil.which("chromium") or sys.exit("This needs chromium on PATH.")
    with sync_playwright() as playwright:
        # Voilà's stock page asks a CDN for fonts. No name resolves, so it neither goes nor waits.
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=path, args=[offline, "--no-proxy-server"])


@contextmanager
def new_page(browser, **options):
    """A blank page with an empty cache. Leaving it frees the kernel of whatever it opened."""
    with browser.new_context(**{"viewport": SCREEN, **options}) as context:
        page = context.new_page()
        page.set_default_timeout(300_000)
        yield page
        page.goto("about:blank")


def settle(page):
    """Wait for the result of whatever was just asked for."""
    page.wait_for_timeout(300)
    page.wait_for_function(SETTLED, polling=100)
    page.wait_for_timeout(500)
