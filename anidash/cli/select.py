"""The command that decides which of a file's columns to keep."""

from pathlib import Path
from typing import Any

import click

from anidash.cli.reading import FILE, load, reading_options, table_options
from anidash.cli.workers import worker_options, workers


@click.command()
@table_options
@click.option("--keep", metavar="COL", multiple=True, help="Keep this column whatever happens.")
@click.option("--drop", metavar="COL", multiple=True, help="Leave this column out.")
@click.option(
    "--time-ordered", is_flag=True, help="Rows are in order of time; judge on the future."
)
@click.option("--report", type=FILE, metavar="R.html", help="Write a report that opens offline.")
@click.option("--output", type=FILE, metavar="KEPT.csv", help="Write the kept columns and target.")
@worker_options
@reading_options
def select(report: Path | None, output: Path | None, as_json: bool, **rest: Any) -> None:
    """Decide which columns of FILE to keep, and which to drop."""
    from anidash import files, terminal

    files.check_destinations([report, output], source=rest["file"])
    with terminal.progress_bar() as progress, workers(rest["jobs"], rest["scheduler"]) as n_jobs:
        from anidash.selection.selector import ANISelector

        table, data = load(rest)
        selector = ANISelector(
            task=rest["task"],
            keep=rest["keep"],
            drop=rest["drop"],
            time_ordered=rest["time_ordered"],
            class_weight="balanced" if rest["balanced"] else None,
            n_jobs=n_jobs,
            random_state=rest["seed"],
        ).fit(**data, progress=progress)
    # Neither a full disk nor a closed pipe, as under `| head`, may cost the other's output.
    try:
        if as_json:
            terminal.print_json(terminal.selection_record(selector))
        else:
            terminal.print_selection(selector)
    finally:
        if output:
            from anidash.data.export import to_csv

            dropped = data["X"].columns[~selector.get_support()]
            files.write_whole(output, to_csv(table.drop(columns=dropped)))
        if report:
            from anidash.report import render

            page = render(selector, data["X"], f"Which columns of {rest['file'].name} matter?")
            files.write_whole(report, page.encode(errors="replace"))
