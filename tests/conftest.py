"""A real browser and real servers, for the tests that are marked ``browser``.

A server takes seconds to start, so tests share ``served`` and ``jupyter`` where they can.
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import uuid
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import nbformat
import psutil
import pytest

# Two test processes fill two cores, and idle BLAS and OpenMP threads spin.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
# Every kernel, server and command would otherwise compile anidash anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

PATIENCE_SECONDS = 90
ROOT = Path(__file__).parents[1]
NOTEBOOKS = ROOT / "notebooks"
SHARED_SERVERS = {"served", "jupyter_server"}
JUPYTER_TOKEN = "only-for-this-test"
CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
CHROMIUM_FLAGS = [
    # Only this machine can be reached. Routing requests through Playwright instead is slow.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    # A page lives for seconds, too few to repay optimising its scripts or drawing the toolbar.
    "--js-flags=--no-opt --no-maglev --min-semi-space-size=64",
    "--disable-gpu",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIReloadButton,InitialWebUI,"
    "SpareRendererForSitePerProcess",
]
# anidash recovers from this one, which a busy machine can cause at any load.
LATE_SCRIPT = "[anywidget] Failed to initialize model"


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen
    port: int
    log: Path
    folder: Path

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/"

    def kernels(self):
        return psutil.Process(self.process.pid).children(recursive=True)


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    server_of_file = {}
    for item in items:
        fixtures = getattr(item, "fixturenames", ())
        if "browser" in fixtures:
            item.add_marker("browser")
        for server in SHARED_SERVERS.intersection(fixtures):
            server_of_file[item.path] = server
    # A file's tests go to one process, and so do all the files that share a server.
    for item in items:
        item.add_marker(pytest.mark.xdist_group(server_of_file.get(item.path, item.path.stem)))
    yield
    # A test that is still selected, and that runs a notebook, spares nbval that notebook.
    run = {
        ROOT / mark.args[0]
        for item in items
        for mark in item.iter_markers("runs")
        if CHROMIUM or not item.get_closest_marker("browser")
    }
    if spared := [item for item in items if item.path in run]:
        config.hook.pytest_deselected(items=spared)
        items[:] = [item for item in items if item.path not in run]


def pytest_configure(config):
    config.addinivalue_line("markers", "browser: drives Chromium against a real server")
    config.addinivalue_line("markers", "runs(path): runs every cell of this notebook")


@pytest.fixture
def cheap_fits(monkeypatch):
    """Every selector in this process, a page's or its exported script's, uses the linear model."""
    from anidash.selection import selector

    check = selector.check_settings
    monkeypatch.setattr(
        selector, "check_settings", lambda given: replace(check(given), learners=("linear",))
    )


@pytest.fixture
def brief_training(monkeypatch):
    """Every ordinary network in this process, as `compare` and GVS train them, stops early."""
    from anidash.methods import restarts

    train = restarts.train
    monkeypatch.setattr(
        restarts, "train", lambda *given, **options: train(*given, **options | {"iterations": 30})
    )


class Jobs(list):
    """Work that waits until the test lets it go on, as it would on another thread."""

    def finish(self):
        while self:
            self.pop(0)()


@pytest.fixture
def hold(monkeypatch):
    from anidash.app.worker import Worker

    def begin():
        jobs, run = Jobs(), Worker._run
        monkeypatch.setattr(Worker, "_run", lambda *given: jobs.append(lambda: run(*given)))
        return jobs

    return begin


@pytest.fixture(scope="session")
def start_server(tmp_path_factory):
    """``with start_server("anidash", "serve", ...) as server`` runs a module on a free port."""

    @contextmanager
    def start(module, *arguments, cwd=None, **environment):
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
                env={**os.environ, **private, **environment},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        server = Server(process, port, home / "log", cwd or home)
        try:
            wait_for_port(server)
            yield server
        finally:
            stop(server)

    return start


@pytest.fixture(scope="session")
def served(start_server):
    """`anidash serve` as it comes. Each visit gets a kernel of its own."""
    with start_server("anidash", "serve") as server:
        yield server


@pytest.fixture(scope="session")
def jupyter_server(start_server, tmp_path_factory):
    """JupyterLab and Voilà under a base URL and a token, as Binder runs them."""
    root = tmp_path_factory.mktemp("repository")
    shutil.copytree(NOTEBOOKS, root / "notebooks")
    options = [
        "--ip=127.0.0.1",
        "--allow-root",
        "--ServerApp.base_url=/user/someone/",
        f"--IdentityProvider.token={JUPYTER_TOKEN}",
        "--LabApp.news_url=",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
        "--expose-app-in-browser",
    ]
    with start_server("jupyterlab", *options, cwd=root) as server:
        yield server


@pytest.fixture
def jupyter(browser, jupyter_server):
    """``jupyter(notebook)`` is its address under Voilà, or with ``app="lab/tree"`` in JupyterLab.

    ``notebook`` is a name in notebooks/, or a list of cells. Its kernel ends with the test.
    """
    base = f"{jupyter_server.url}user/someone"

    def address(notebook, app="voila/render"):
        if not isinstance(notebook, str):
            cells, notebook = notebook, f"{uuid.uuid4().hex}.ipynb"
            metadata = nbformat.read(NOTEBOOKS / "dashboard.ipynb", as_version=4).metadata
            made = nbformat.v4.new_notebook(cells=cells, metadata=metadata)
            nbformat.write(made, jupyter_server.folder / "notebooks" / notebook)
        return f"{base}/{app}/notebooks/{notebook}?token={JUPYTER_TOKEN}"

    def call(path, method="GET"):
        with closing(HTTPConnection("127.0.0.1", jupyter_server.port)) as connection:
            connection.request(method, f"/user/someone/api/{path}?token={JUPYTER_TOKEN}")
            return connection.getresponse().read()

    yield address
    for kernel in json.loads(call("kernels")):
        call(f"kernels/{kernel['id']}", "DELETE")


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
    if CHROMIUM is None:
        give_up = pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip
        give_up("The browser tests need chromium on PATH.")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=CHROMIUM, args=CHROMIUM_FLAGS)
        yield chromium
        chromium.close()


@pytest.fixture(scope="module")
def open_page(browser):
    """``with open_page(url) as page``. Requests to other hosts fail; ``page.outside`` has them.

    Errors that the page's scripts leave uncaught collect in ``page.errors``.
    """

    @contextmanager
    def visit(url, width=1366, height=768, **options):
        with browser.new_context(viewport={"width": width, "height": height}, **options) as context:
            page = context.new_page()
            page.set_default_timeout(PATIENCE_SECONDS * 1000)
            page.outside, page.errors = [], []

            def note_if_outside(request):
                if urlsplit(request.url).hostname not in ("127.0.0.1", None):
                    page.outside.append(request.url)

            context.on("request", note_if_outside)
            page.on(
                "pageerror",
                lambda error: LATE_SCRIPT in str(error) or page.errors.append(str(error)),
            )
            page.goto(url)
            yield page
            if not page.is_closed():
                # Leaving the page is what tells the server to free its kernel.
                page.on("dialog", lambda dialog: dialog.accept())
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
