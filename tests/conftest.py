"""A real browser and real servers, for the tests that are marked ``browser``."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

PATIENCE_SECONDS = 90


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen
    port: int
    log: Path

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/"

    def kernels(self):
        return psutil.Process(self.process.pid).children(recursive=True)


def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in getattr(item, "fixturenames", ()):
            item.add_marker("browser")


def pytest_configure(config):
    config.addinivalue_line("markers", "browser: drives Chromium against a real server")


@pytest.fixture(scope="session")
def start_server(tmp_path_factory):
    """``with start_server("anidash", "serve", ...) as server`` runs a module on a free port."""

    @contextmanager
    def start(module, *arguments, cwd=None):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        home = tmp_path_factory.mktemp("server")
        # The developer's own Jupyter settings and kernels stay out of it, and stay untouched.
        folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
        private = {name: str(home / name) for name in folders}
        command = [sys.executable, "-m", module, *map(str, arguments), f"--port={port}"]
        with (home / "log").open("w") as log:
            process = subprocess.Popen(
                [*command, "--no-browser"],
                cwd=cwd or home,
                env={**os.environ, **private},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        server = Server(process, port, home / "log")
        try:
            wait_for_port(server)
            yield server
        finally:
            stop(server)

    return start


def wait_for_port(server):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while server.process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", server.port)):
            return
        time.sleep(0.1)
    pytest.fail(f"The server did not start:\n{server.log.read_text()}")


def stop(server):
    if server.process.poll() is not None:
        return
    kernels = server.kernels()
    server.process.send_signal(signal.SIGTERM)
    with suppress(subprocess.TimeoutExpired):
        server.process.wait(20)
    for process in [server.process, *kernels]:
        with suppress(psutil.NoSuchProcess):
            process.kill()


@pytest.fixture(scope="module")
def browser():
    """Module scope, because Playwright holds the thread's event loop for as long as it is open."""
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        give_up = pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip
        give_up("The browser tests need chromium on PATH.")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path)
        yield chromium
        chromium.close()


@pytest.fixture(scope="module")
def open_page(browser):
    """``with open_page(url) as page``. Requests to other hosts are held back, in ``page.outside``.

    Errors that the page's scripts leave uncaught collect in ``page.errors``.
    """

    @contextmanager
    def visit(url, width=1366, height=768):
        with browser.new_context(viewport={"width": width, "height": height}) as context:
            page = context.new_page()
            page.set_default_timeout(PATIENCE_SECONDS * 1000)
            page.outside, page.errors = [], []

            def hold_back(route):
                page.outside.append(route.request.url)
                route.abort()

            context.route(lambda to: urlsplit(to).hostname not in ("127.0.0.1", None), hold_back)
            page.on("pageerror", lambda error: page.errors.append(str(error)))
            page.goto(url)
            yield page
            if not page.is_closed():
                # Leaving the page is what tells the server to free its kernel.
                page.goto("about:blank")

    return visit


@pytest.fixture(scope="session")
def check_layout():
    """Assert that the page in view has labelled controls and nothing clipped, wide or narrow."""
    faults = """() => {
        const shown = selector => [...document.querySelectorAll(`.ad-app :is(${selector})`)]
            .filter(node => node.getClientRects().length);
        const named = node => node.labels?.[0]?.textContent || node.ariaLabel || node.innerText;
        const outside = node => !node.closest('.ad-scroll > *')
            && node.getBoundingClientRect().right > innerWidth;
        const misdrawn = plot => plot.firstChild?.layout?.width !== plot.clientWidth;
        return [
            ...shown('input, select, button').filter(node => !named(node) || node.tabIndex < 0),
            ...shown('input, select, button, p, .ad-figure, .ad-table').filter(outside),
            ...shown('.ad-plot').filter(misdrawn),
            ...shown('[role=alert]').filter(node => node.textContent),
        ].map(node => node.outerHTML.slice(0, 200));
    }"""

    def check(page):
        for width in (420, 1366):
            page.set_viewport_size({"width": width, "height": 768})
            deadline = time.monotonic() + 20
            while (found := page.evaluate(faults)) and time.monotonic() < deadline:
                page.wait_for_timeout(200)
            assert found == []
        assert page.locator(".ad-filled:visible").count() == 1
        assert (page.outside, page.errors) == ([], [])

    return check
