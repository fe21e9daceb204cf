"""The command that opens the dashboard."""

from pathlib import Path
from typing import Any

import click

from anidash.cli.reading import FILE, reading_options


@click.command()
@click.argument("file", type=FILE, required=False)
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other needs a token.")
@click.option("--port", type=click.IntRange(0, 65535), help="[default: 8866, or the next free]")
@click.option("--no-browser", is_flag=True, help="Do not open the browser.")
@click.option("--token", envvar="ANIDASH_TOKEN", help="What visitors must know.")
@click.option(
    "--base-url", metavar="PATH", help="The path under which a proxy offers it, such as /tools/."
)
@reading_options
def serve(
    file: Path | None, host: str, port: int | None, no_browser: bool, token: str | None, **rest: Any
) -> None:
    """Open the dashboard, on FILE if there is one."""
    from anidash.app import server

    server.serve(file, host, port, not no_browser, token, **rest)
