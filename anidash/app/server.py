"""Serving the dashboard with Voilà, cut down to what one page needs."""

import asyncio
import errno
import ipaddress
import json
import logging
import secrets
import signal
import socket
import tempfile
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import tornado.httpserver
import tornado.netutil
import tornado.web
import zmq
from jupyter_server.base.handlers import JupyterHandler
from traitlets.config import Config
from voila.app import Voila
from voila.configuration import VoilaConfiguration

from anidash.app.assets import packed_plotly
from anidash.app.kernels import Kernels, ThisPython
from anidash.errors import InputError

LAUNCHER = Path(__file__).with_name("launcher")
USUAL_PORTS = range(8866, 8916)
IDLE_SECONDS = 3600
EXTENSIONS = [
    "anywidget",
    "@jupyter-widgets/jupyterlab-manager",
    "@voila-dashboards/widgets-manager8",
]
# Voilà would serve the files beside the notebook, and would do so without the token.
NOT_SERVED = ("/voila/files/", "/logout")
# The browser itself then refuses any request to another host. Widgets load as blobs and need eval.
CONTENT_POLICY = (
    "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'self'"
)


def serve(
    file: str | Path | None = None,
    host: str = "127.0.0.1",
    port: int | None = None,
    browser: bool = True,
    token: str | None = None,
    **reading: Any,
) -> None:
    """Serve the dashboard until Ctrl-C, opening on ``file`` if there is one.

    With no ``port``, the first free one from 8866 is taken. On any address but loopback a token
    is required, and one is made up if none is given. ``reading`` holds `read_table`'s options.
    """
    opening = {}
    if file is not None:
        from anidash.data.reading import read_table

        # Better one sentence here than the same sentence for every visitor.
        read_table(file, **reading)
        opening = {"table": str(Path(file).expanduser().absolute()), **reading}
    sockets = _bind(host, port)
    addresses = [ipaddress.ip_address(one.getsockname()[0]) for one in sockets]
    if not token and not all(address.is_loopback for address in addresses):
        token = secrets.token_hex(24)
    name = "127.0.0.1" if addresses[0].is_unspecified else host
    url = f"http://{f'[{name}]' if ':' in name else name}:{sockets[0].getsockname()[1]}/"
    if token:
        url += f"?{urlencode({'token': token})}"

    async def run(folder: str) -> None:
        voila = _voila(opening, token, folder)
        server = tornado.httpserver.HTTPServer(_application(voila, host))
        server.add_sockets(sockets)
        voila.kernel_manager.keep_a_spare()
        interrupted = _on_signal()
        print(f"The dashboard is at {url}\nPress Ctrl-C to stop it.", flush=True)
        if browser:
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        try:
            await interrupted.wait()
        finally:
            server.stop()
            await voila.kernel_manager.close()

    # On Windows, Tornado and ZeroMQ need the selector loop, which is the default elsewhere.
    with (
        tempfile.TemporaryDirectory(prefix="anidash-") as folder,
        asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner,
    ):
        runner.run(run(folder))


def _bind(host: str, port: int | None) -> list[socket.socket]:
    if port is not None and not 0 <= port <= 65535:
        raise InputError(f"There is no port {port}; choose one from 1 to 65535.")
    for candidate in USUAL_PORTS if port is None else [port]:
        try:
            return tornado.netutil.bind_sockets(candidate, host)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise InputError(
                    f"Cannot listen on {host}, port {candidate} ({error.strerror}); "
                    "choose another --host or --port."
                ) from None
    raise InputError(f"Port {port or USUAL_PORTS[0]} is in use; choose another with --port.")


def _voila(opening: dict[str, Any], token: str | None, folder: str) -> Voila:
    """Voilà, set up from here alone: its own start-up would also run a voila.py that it finds."""
    config = Config()
    config.VoilaConfiguration.update(
        multi_kernel_manager_class=Kernels,
        kernel_spec_manager_class=ThisPython,
        extension_allowlist=EXTENSIONS,
        allow_template_override="NO",
        allow_theme_override="NO",
        prelaunch_hook=_set_xsrf_cookie,
    )
    config.Kernels.update(
        environment={"ANIDASH_OPENING": json.dumps(opening)},
        cull_idle_timeout=IDLE_SECONDS,
        cull_interval=30,
        cull_connected=True,
        # Unencrypted, a kernel's output is open to every account on the machine.
        transport_encryption="auto" if zmq.has("curve") else "disabled",
    )
    config.NotebookNotary.update(db_file=":memory:", data_dir=folder)
    voila = Voila(
        config=config,
        notebook_path=str(LAUNCHER / "dashboard.ipynb"),
        connection_dir=folder,
        token=token or None,
        log_level=logging.ERROR,
    )
    voila.voila_configuration = VoilaConfiguration(parent=voila)
    voila.setup_template_dirs()
    voila.template_paths = [str(LAUNCHER), *voila.template_paths]
    return voila


def _application(voila: Voila, host: str) -> tornado.web.Application:
    settings = voila.init_settings()
    settings |= {
        # Jupyter's own login and error pages need files that Voilà does not serve.
        "jinja2_env": settings["voila_jinja2_env"],
        # With no token, only the Host header stops a web site from pointing its name at loopback.
        "allow_remote_access": bool(voila.token),
        "local_hostnames": ["localhost", host],
        "headers": {"Content-Security-Policy": CONTENT_POLICY},
        "log_function": lambda _request: None,
    }
    # Tornado would warn about Jupyter's own ping settings as soon as someone connects.
    logging.getLogger("tornado.general").setLevel(logging.ERROR)
    routes = [route for route in voila.init_handlers() if not route[0].startswith(NOT_SERVED)]
    return tornado.web.Application([(r"/plotly\.js", _Plotly), *routes], **settings)


class _Plotly(JupyterHandler):
    """plotly.js, for the browser to compile while Voilà starts, and to keep for the next visit."""

    @tornado.web.authenticated
    def get(self) -> None:
        self.set_header("Content-Type", "text/javascript; charset=utf-8")
        self.set_header("Content-Encoding", "gzip")
        # With this hint Chromium compiles it all in the background, which halves the page's wait.
        self.finish(packed_plotly("//# allFunctionsCalledOnLoad"))


def _set_xsrf_cookie(request: tornado.web.RequestHandler, **_notebook: Any) -> None:
    """A closing tab needs this cookie to shut its kernel down. Reading the token sets it."""
    _ = request.xsrf_token


def _on_signal() -> asyncio.Event:
    event, loop = asyncio.Event(), asyncio.get_running_loop()

    def notice(*_signal: object) -> None:
        # A second Ctrl-C may come after the loop has closed.
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(event.set)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, notice)
    return event
