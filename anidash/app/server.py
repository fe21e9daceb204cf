"""`anidash serve`: the port, the token, and the server's start and end."""

import asyncio
import errno
import ipaddress
import os
import re
import secrets
import signal
import socket
import tempfile
import threading
import webbrowser
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import tornado.httpserver
import tornado.netutil
import tornado.web

from anidash.app.first_kernel import FirstKernel, kernel_environment
from anidash.app.host import require_ipywidgets
from anidash.errors import InputError

USUAL_PORTS = range(8866, 8916)
# 10013 is WSAEACCES, which Python on Windows reports as itself or as EACCES.
TAKEN = (errno.EADDRINUSE, errno.EACCES, 10013)


def serve(
    file: str | Path | None = None,
    host: str = "127.0.0.1",
    port: int | None = None,
    browser: bool = True,
    token: str | None = None,
    base_url: str | None = None,
    **reading: Any,
) -> None:
    """Serve the dashboard until Ctrl-C, opening on ``file`` if there is one.

    With no ``port``, the first free one from 8866 is taken. On any address but loopback a token
    is required, and one is made up if none is given. ``base_url``, or else ANIDASH_BASE_URL, is the
    path under which a proxy offers the dashboard. ``reading`` holds `read_table`'s options.
    """
    require_ipywidgets(version("ipywidgets"))
    prefix = _prefix(base_url or os.environ.get("ANIDASH_BASE_URL", ""))
    opening = {} if file is None else {"table": str(Path(file).expanduser().absolute()), **reading}
    with tempfile.TemporaryDirectory(prefix="anidash-") as folder:
        environment = kernel_environment(folder, opening)
        with FirstKernel.begin(folder, environment) as first:
            # Imported only now, so that the kernel's start and the server's share the time.
            from anidash.app import site

            if file is not None:
                from anidash.io.reading import read_table

                # Better one sentence here than the same sentence for every visitor.
                read_table(file, **reading)
            sockets = _bind(host, port)
            url, token = _address(sockets, host, prefix, token)

            async def run() -> None:
                voila = site.make_voila(environment, token, folder, prefix)
                application = site.application(voila, host)
                await voila.kernel_manager.adopt(first)
                try:
                    await _listen(application, sockets, url, browser)
                finally:
                    await voila.kernel_manager.close()

            # On Windows, Tornado and ZeroMQ need the selector loop, which is the default elsewhere.
            with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
                runner.run(run())


def _address(
    sockets: list[socket.socket], host: str, prefix: str, token: str | None
) -> tuple[str, str | None]:
    """The URL to print, and the token in it."""
    addresses = [ipaddress.ip_address(bound.getsockname()[0]) for bound in sockets]
    if not token and not all(address.is_loopback for address in addresses):
        token = secrets.token_hex(24)
    name = "127.0.0.1" if addresses[0].is_unspecified else host
    url = f"http://{f'[{name}]' if ':' in name else name}:{sockets[0].getsockname()[1]}{prefix}"
    if token:
        url += f"?{urlencode({'token': token})}"
    return url, token


async def _listen(
    application: tornado.web.Application, sockets: list[socket.socket], url: str, browser: bool
) -> None:
    # A proxy's X-Forwarded-Proto is what marks the login cookie as for HTTPS only.
    server = tornado.httpserver.HTTPServer(application, xheaders=True)
    server.add_sockets(sockets)
    interrupted = _on_signal()
    print(f"The dashboard is at {url}\nPress Ctrl-C to stop it.", flush=True)
    if browser:
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    try:
        await interrupted.wait()
    finally:
        server.stop()


def _prefix(base_url: str) -> str:
    """The path with a slash at each end. It goes into routes, cookies and the page as it is."""
    parts = [part for part in base_url.split("/") if part]
    if not all(re.fullmatch(r"[\w~-][\w.~-]*", part, re.ASCII) for part in parts):
        raise InputError(
            f"The base URL cannot be {base_url!r}; give a path of letters, digits and dashes, "
            "such as /tools/anidash/."
        )
    return "/".join(["", *parts, ""])


def _bind(host: str, port: int | None) -> list[socket.socket]:
    if port is not None and not 0 <= port <= 65535:
        raise InputError(f"There is no port {port}; choose one from 1 to 65535.")
    # Windows reserves ports by the hundred and denies access to them, so last comes 0: any port.
    for candidate in [*USUAL_PORTS, 0] if port is None else [port]:
        try:
            return tornado.netutil.bind_sockets(candidate, host)
        except OSError as error:
            if port is None and candidate and error.errno in TAKEN:
                continue
            if error.errno != errno.EADDRINUSE:
                raise InputError(
                    f"Cannot listen on {host}, port {candidate} ({error.strerror}); "
                    "choose another --host or --port."
                ) from None
    raise InputError(f"Port {port or USUAL_PORTS[0]} is in use; choose another with --port.")


def _on_signal() -> asyncio.Event:
    event, loop = asyncio.Event(), asyncio.get_running_loop()

    def notice(*_signal: object) -> None:
        # A second Ctrl-C may come after the loop has closed.
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(event.set)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, notice)
    return event
