"""The server as a visitor meets it. Every connection goes to loopback."""

import asyncio
import errno
import http.client
import json
import mimetypes
import os
import re
import signal
import socket
import uuid
from contextlib import closing

import ipywidgets
import psutil
import pytest
import tornado.netutil
import websocket

from anidash import dashboard
from anidash.app import kernels
from anidash.app.server import USUAL_PORTS, _bind, _prefix, serve
from anidash.app.site import application, make_voila
from anidash.errors import InputError


def get(server, path="/", method="GET", **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=90)) as connection:
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


def kernel_id(page):
    return re.search(r'"kernelId": "([^"]+)"', page)[1]


def connect(server, kernel, **options):
    url = f"ws://127.0.0.1:{server.port}/api/kernels/{kernel}/channels"
    return closing(websocket.create_connection(url, timeout=90, http_no_proxy=["*"], **options))


@pytest.fixture(scope="module")
def server(served):
    (served.folder / "private.csv").write_text("a,b\n1,2\n")
    (served.folder / "private.png").write_text("a,b\n")
    return served


@pytest.fixture(scope="module")
def visitor(server):
    status, page = get(server)
    assert status == 200
    return kernel_id(page)


def test_a_port_in_use_and_a_bad_file_get_a_sentence(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="in use"):
        serve(port=taken.getsockname()[1], browser=False)
    with pytest.raises(InputError, match="no port"):
        serve(port=70_000, browser=False)
    with pytest.raises(InputError, match=r"absent\.csv"):
        serve(tmp_path / "absent.csv", browser=False)
    (tmp_path / "empty.csv").touch()
    with pytest.raises(InputError, match="empty"):
        serve(tmp_path / "empty.csv", browser=False)
    children = psutil.Process().children()
    assert not any("anidash.app.first_kernel" in child.cmdline() for child in children)


@pytest.mark.parametrize("code", [errno.EACCES, 10013, errno.EADDRINUSE])
@pytest.mark.parametrize(("reserved", "taken"), [(USUAL_PORTS[:2], 8868), (USUAL_PORTS, 0)])
def test_a_port_that_windows_reserves_is_passed_over(monkeypatch, code, reserved, taken):
    def bind(port, host):
        if port in reserved:
            raise OSError(code, "forbidden by its access permissions")
        return [port]

    monkeypatch.setattr(tornado.netutil, "bind_sockets", bind)
    assert _bind("127.0.0.1", None) == [taken]
    with pytest.raises(InputError, match="--port"):
        _bind("127.0.0.1", reserved[0])


def test_scripts_have_their_type_whatever_the_registry_says(tmp_path):
    async def build():
        application(make_voila(dict(os.environ), None, str(tmp_path)), "127.0.0.1")

    mimetypes.add_type("text/plain", ".js")
    asyncio.run(build())
    assert mimetypes.guess_type("voila.js")[0] == "text/javascript"


def test_an_old_ipywidgets_gets_one_sentence(monkeypatch):
    monkeypatch.setattr(ipywidgets, "__version__", "7.7.1")
    monkeypatch.setattr("anidash.app.server.version", {"ipywidgets": "7.7.1"}.get)
    for start in (dashboard, lambda: serve(browser=False)):
        with pytest.raises(InputError, match=r"needs ipywidgets 8 or later, and this is 7\.7\.1"):
            start()


def test_a_base_url_is_a_plain_path():
    assert [_prefix(given) for given in ("", "/", "a/b-1", "/a/")] == ["/", "/", "/a/b-1/", "/a/"]
    for wrong in ("https://host.invalid/a", "/a b/", "/../", '/"/'):
        with pytest.raises(InputError, match="base URL"):
            serve(base_url=wrong, browser=False)


def test_by_default_it_listens_on_loopback_and_answers_only_to_that_name(server, visitor):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert {one.laddr.ip for one in sockets if one.status == "LISTEN"} == {"127.0.0.1"}
    path = f"/api/kernels/{visitor}"
    assert get(server, path, Host=f"localhost:{server.port}")[0] == 200
    assert get(server, path, Host="elsewhere.invalid")[0] == 403
    assert get(server, "/", Host="elsewhere.invalid")[0] == 403
    assert get(server, "/plotly.js", Host="elsewhere.invalid")[0] == 403
    with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
        connect(server, visitor, origin="http://elsewhere.invalid")


def test_no_file_of_the_servers_is_served(server):
    for route in ("voila/files", "voila/api/contents", "api/contents", "files", "voila/render"):
        for name in ("private.csv", "private.png", "dashboard.ipynb"):
            status, body = get(server, f"/{route}/{name}")
            assert status != 200 and "a,b" not in body, (route, name)


def test_visitors_get_their_own_kernels_and_cannot_list_the_others(server, visitor):
    assert kernel_id(get(server)[1]) != visitor
    for path in ("/api/kernels", "/api/kernels/", "/api/sessions"):
        status, body = get(server, path)
        assert status != 200 and visitor not in body


def test_a_visitor_cannot_run_code(server, visitor, tmp_path):
    def send(connection, kind, content):
        header = {"msg_id": kind, "msg_type": kind, "session": str(uuid.uuid4()), "version": "5.3"}
        message = {"header": header, "parent_header": {}, "metadata": {}, "content": content}
        connection.send(json.dumps({**message, "channel": "shell"}))

    with connect(server, visitor) as connection:
        code = f"open({str(tmp_path / 'ran')!r}, 'w')"
        send(connection, "execute_request", {"code": code, "silent": False})
        # The kernel answers in order, so this reply comes after the code would have run.
        send(connection, "kernel_info_request", {})
        while True:
            reply = json.loads(connection.recv())
            if reply["channel"] == "shell":
                break
    assert reply["parent_header"]["msg_id"] == "kernel_info_request"
    assert not (tmp_path / "ran").exists()


def test_a_public_address_needs_the_token_and_ctrl_c_leaves_no_process(start_server):
    with start_server("anidash", "serve", "--host=0.0.0.0") as server:
        assert get(server)[0] == get(server, "/?token=guess")[0] == 302
        token = re.search(r"\?token=(\w{32,})", server.log.read_text())[1]
        assert token not in get(server, "/login")[1]
        status, page = get(server, f"/?token={token}", Host="dashboard.invalid")
        assert status == 200
        kernel = kernel_id(page)
        assert get(server, f"/api/kernels/{kernel}")[0] == 403
        assert get(server, f"/voila/api/shutdown/{kernel}", "POST")[0] == 403
        with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
            connect(server, kernel)

        running = server.kernels()
        assert running
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(30) == 0
        assert not any(process.is_running() for process in running)
        assert "Traceback" not in server.log.read_text()


def test_idle_and_abandoned_kernels_are_culled_but_the_spare_stays(tmp_path, monkeypatch):
    monkeypatch.setattr(kernels, "KERNEL_OPTIONS", [])

    async def main():
        voila = make_voila(dict(os.environ), None, str(tmp_path))
        manager = voila.init_settings()["kernel_manager"]
        manager.refill_seconds = 0
        try:
            connected, abandoned = await manager.start_kernel(), await manager.start_kernel()
            manager.notify_connect(connected)
            async with asyncio.timeout(60):
                while len(manager) < 3 or manager._spare is None:
                    await asyncio.sleep(0.05)
            await manager.cull_kernels()
            assert len(manager) == 3
            manager.abandoned_seconds = 0
            await manager.cull_kernels()
            assert connected in manager and abandoned not in manager
            manager.cull_idle_timeout, manager.cull_busy = -1, True
            await manager.cull_kernels()
            assert manager.list_kernel_ids() == [manager._spare]

            dead = manager._spare
            await manager.signal_kernel(dead, signal.SIGKILL)
            await manager.get_kernel(dead).provisioner.wait()
            assert await manager.start_kernel() != dead
        finally:
            await manager.close()

    asyncio.run(main())
