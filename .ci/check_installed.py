"""Run an installed ``anidash`` from outside the checkout: rank, select and the dashboard."""

import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright


def check(program: str, folder: Path) -> None:
    rng = random.Random(0)
    rows = [(rng.random(), rng.random()) for _ in range(100)]
    lines = [f"{luck},{dose},{dose > 0.5}" for luck, dose in rows]
    (folder / "trial.csv").write_text("\n".join(["luck,dose,cured", *lines]))

    def answer(command: str, *options: str) -> dict:
        arguments = [program, command, "trial.csv", "--target=cured", "--json", *options]
        return json.loads(subprocess.check_output(arguments, cwd=folder))

    assert list(Path(program).parents[1].glob("lib/*/site-packages/anidash/py.typed"))
    assert answer("rank")["columns"][0]["name"] == "dose"
    assert answer("select", "--report=report.html")["keep"] == ["dose"]
    assert "dose" in (folder / "report.html").read_text("utf-8")

    command = [program, "serve", "--no-browser"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.findall(r"http://\S+", server.stdout.readline())[0]
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(
                    executable_path=shutil.which("chromium")
                ).new_page()
                page.goto(address, timeout=180_000)
                page.get_by_text("carry the signal").first.wait_for(timeout=180_000)
                page.locator(".ad-plot .trace").first.wait_for(state="attached")
        finally:
            server.terminate()
    print("The installed package ranks, selects and serves.")


with tempfile.TemporaryDirectory() as scratch:
    check(sys.argv[1], Path(scratch))
