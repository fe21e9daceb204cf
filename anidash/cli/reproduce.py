"""The command that runs the papers' experiments again."""

from pathlib import Path
from typing import Any

import click

from anidash.cli.reading import FILE, load, reading_options
from anidash.cli.workers import worker_options, workers
from anidash.errors import InputError
from anidash.papers.table import EXPERIMENTS


@click.command()
@click.argument("experiment", type=click.Choice(list(EXPERIMENTS), False), required=False)
@click.option("--quick", is_flag=True, help="Fewer and smaller runs, for a first look.")
@click.option(
    "--output",
    type=click.Path(path_type=Path, file_okay=False),
    default="anidash-results",
    show_default=True,
    help="The folder for tables, the page, and work to resume from.",
)
@click.option("--table", "file", type=FILE, help="Run the radar experiment on this table.")
@click.option("--target", metavar="COL", help="The class column of --table.")
@worker_options
@reading_options
def reproduce(
    experiment: str | None, quick: bool, output: Path, target: str | None, **rest: Any
) -> None:
    """Regenerate the tables and figures of both papers, or of one experiment."""
    from anidash import terminal

    if (rest["file"] is None) != (target is None):
        raise InputError("--table and --target go together; give both or neither.")
    with terminal.progress_bar() as progress, workers(rest["jobs"], rest["scheduler"]) as n_jobs:
        from anidash.papers.document import outcome_document
        from anidash.papers.reproduce import PAGE, reproduce

        table = None
        if target is not None:
            _, data = load({**rest, "target": [target], "groups": None, "weights": None})
            table = data["X"], data["y"], rest["file"].stem
        names = [experiment] if experiment else []
        outcomes = reproduce(
            names, quick=quick, folder=output, table=table, n_jobs=n_jobs, progress=progress
        )
    for outcome in outcomes:
        terminal.print_document(outcome_document(outcome), with_details=True)
        click.echo()
    click.echo(f"The figures are in {output / PAGE}")
