"""The dashboard with a token, behind a reverse proxy that adds TLS and a path, all on loopback."""

import asyncio
import re
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress

import pytest
from playwright.sync_api import expect

PREFIX, TOKEN = "/tools/anidash", "only-for-this-test"
FIGURE = ".ad-path .cartesianlayer"


@contextmanager
def proxy(port, folder, strays):
    """Pass requests under PREFIX on to ``port``, and note any other in ``strays``."""
    subject = ["-subj", "/CN=127.0.0.1", "-keyout", "key.pem", "-out", "cert.pem"]
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "cert.pem", folder / "key.pem")

    async def pipe(reader, writer):
        with suppress(OSError):
            while data := await reader.read(2**16):
                writer.write(data)
                await writer.drain()
        writer.close()

    async def relay(reader, writer):
        with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            head = (await reader.readuntil(b"\r\n\r\n")).decode()
            if head.split()[1].startswith(PREFIX):
                # One request a connection, so that each one passes through here.
                head = re.sub("(?i)connection: keep-alive", "Connection: close", head)
                answers, requests = await asyncio.open_connection("127.0.0.1", port)
                requests.write(f"{head[:-2]}X-Forwarded-Proto: https\r\n\r\n".encode())
                await asyncio.gather(pipe(reader, requests), pipe(answers, writer))
            else:
                strays.append(head.split()[1])
        writer.close()

    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        listener = runner.run(asyncio.start_server(relay, "127.0.0.1", 0, ssl=context))
        loop = runner.get_loop()
        thread = threading.Thread(target=loop.run_forever)
        thread.start()
        try:
            yield f"https://127.0.0.1:{listener.sockets[0].getsockname()[1]}{PREFIX}"
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            listener.close()


@pytest.fixture(scope="module")
def site(start_server, tmp_path_factory):
    strays = []
    with (
        start_server("anidash", "serve", f"--token={TOKEN}", ANIDASH_BASE_URL=PREFIX) as server,
        proxy(server.port, tmp_path_factory.mktemp("tls"), strays) as url,
    ):
        yield url, strays


def test_a_wrong_token_is_named_and_the_right_one_opens_the_link_and_its_download(site, open_page):
    url, strays = site
    with open_page(f"{url}/", ignore_https_errors=True) as page:
        expect(page.get_by_label("Token")).to_be_visible()
        assert page.get_by_role("alert").count() == 0
        page.goto(f"{url}/?dataset=toy&token=wrong")
        expect(page.get_by_role("alert")).to_contain_text("not the token")
        refused = []
        page.on("response", lambda one: one.status >= 400 and refused.append(one.url))
        page.get_by_label("Token").fill(TOKEN)
        page.keyboard.press("Enter")
        expect(page.locator(".ad-finding")).to_contain_text("1 of 2 inputs")
        expect(page.locator(FIGURE)).to_be_attached()
        expect(page).to_have_url(f"{url}/?page=explore&dataset=toy")
        (login,) = (one for one in page.context.cookies() if one["name"].startswith("username"))
        assert login["secure"] and login["path"] == f"{PREFIX}/"
        with page.expect_download() as started:
            page.locator(".ad-download").get_by_role("button").click()
        assert "load_example('toy'" in started.value.path().read_text()
        assert (page.outside, page.errors, strays, refused) == ([], [], [], [])
