"""The web application: Voilà, cut down to what one page needs."""

import logging
import mimetypes
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import tornado.httpserver
import tornado.netutil
import tornado.web
import zmq
from jupyter_server.base.handlers import JupyterHandler
from nbformat import NotebookNode
from traitlets.config import Config
from voila.app import Voila
from voila.configuration import VoilaConfiguration

from anidash.app.assets import packed_plotly
from anidash.app.kernels import Kernels, ThisPython

LAUNCHER = Path(__file__).with_name("launcher")
# Python takes these from Windows' registry, where another program may have made them text/plain.
TYPES = {".js": "text/javascript", ".css": "text/css"}
IDLE_SECONDS = 3600
EXTENSIONS = [
    "anywidget",
    "@jupyter-widgets/jupyterlab-manager",
    "@voila-dashboards/widgets-manager8",
]
# The browser itself then refuses any request to another host. Widgets load as blobs and need eval.
CONTENT_POLICY = (
    "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'self'"
)


def make_voila(
    environment: dict[str, str], token: str | None, folder: str, prefix: str = "/"
) -> Voila:
    """Voilà, set up from here alone: its own start-up would also run a voila.py that it finds."""
    config = Config()
    config.VoilaConfiguration.update(
        multi_kernel_manager_class=Kernels,
        kernel_spec_manager_class=ThisPython,
        extension_allowlist=EXTENSIONS,
        allow_template_override="NO",
        allow_theme_override="NO",
        prelaunch_hook=_greet,
    )
    config.Kernels.update(
        environment=environment,
        cull_idle_timeout=IDLE_SECONDS,
        cull_interval=30,
        cull_connected=True,
        # Unencrypted, a kernel's output is open to every account on the machine. jupyter-server
        # ignores this before 2.20, as docs/deploying.md says.
        transport_encryption="auto" if zmq.has("curve") else "disabled",
    )
    # A restarted kernel would hold no dashboard, and would hide from the page that it has ended.
    config.KernelRestarter.update(restart_limit=0, time_to_dead=1)
    # After its own one minute, Voilà would give up on a slow kernel and leave the page waiting.
    config.VoilaExecutor.update(startup_timeout=IDLE_SECONDS)
    config.NotebookNotary.update(db_file=":memory:", data_dir=folder)
    voila = Voila(
        config=config,
        notebook_path=str(LAUNCHER / "dashboard.ipynb"),
        connection_dir=folder,
        base_url=prefix,
        token=token or None,
        log_level=logging.ERROR,
    )
    voila.voila_configuration = VoilaConfiguration(parent=voila)
    voila.setup_template_dirs()
    voila.template_paths = [str(LAUNCHER), *voila.template_paths]
    return voila


def application(voila: Voila, host: str) -> tornado.web.Application:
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
    for suffix, kind in TYPES.items():
        mimetypes.add_type(kind, suffix)
    prefix = voila.base_url
    routes: list[Any] = [
        (f"{prefix}plotly\\.js", _Plotly),
        (prefix[:-1], tornado.web.RedirectHandler, {"url": prefix, "permanent": False}),
    ]
    for path, *handler in voila.init_handlers():
        # Voilà would serve the files beside the notebook, and would do so without the token.
        if path != "/logout" and not path.startswith(f"{prefix}voila/files/"):
            # It leaves the prefix off this one route.
            routes.append((f"{prefix}login" if path == "/login" else path, *handler))
    return tornado.web.Application(routes, **settings)


class _Plotly(JupyterHandler):
    """plotly.js, for the browser to compile while Voilà starts, and to keep for the next visit."""

    @tornado.web.authenticated
    def get(self) -> None:
        self.set_header("Content-Type", "text/javascript; charset=utf-8")
        self.set_header("Content-Encoding", "gzip")
        # With this hint Chromium compiles it all in the background, which halves the page's wait.
        self.finish(packed_plotly("//# allFunctionsCalledOnLoad"))


def _greet(request: tornado.web.RequestHandler, notebook: NotebookNode, cwd: str) -> None:
    """Tell the kernel the visitor's address: a spare was started before there was one."""
    query = {name: request.get_query_argument(name) for name in request.request.query_arguments}
    query.pop("token", None)
    # Percent-encoded and then quoted, the address can only ever be a string.
    notebook.cells[0].source = notebook.cells[0].source.replace(
        "served()", f"served({urlencode(query)!r})"
    )
    # A closing tab needs this cookie to shut its kernel down. Reading the token sets it.
    _ = request.xsrf_token
