"""The command that orders a file's columns by one method."""

from typing import Any

import click

from anidash.cli.reading import load, reading_options, table_options, validation_options
from anidash.cli.workers import worker_options, workers
from anidash.methods.table import METHODS


@click.command()
@table_options
@click.option(
    "--method",
    type=click.Choice(list(METHODS), case_sensitive=False),
    default="ani",
    show_default=True,
)
@click.option(
    "--time-ordered", is_flag=True, help="The rows are in time order; test on later rows."
)
@validation_options
@worker_options
@reading_options
def rank(method: str, task: str, balanced: bool, seed: int, as_json: bool, **rest: Any) -> None:
    """Rank the columns of FILE (such as CSV, xlsx, Parquet or SPSS), best first."""
    from anidash import terminal

    with terminal.progress_bar() as progress, workers(rest["jobs"], rest["scheduler"]) as n_jobs:
        from anidash.methods import table

        _, data = load(rest)
        extra = {"class_weight": "balanced"} if balanced else {}
        ranking = table.rank(
            **data,
            method=method,
            task=task,
            time_ordered=rest["time_ordered"],
            validation=rest["validation"],
            literal=rest["literal"],
            n_jobs=n_jobs,
            random_state=seed,
            progress=progress,
            **extra,
        )
    if as_json:
        terminal.print_json(terminal.ranking_record(ranking))
    else:
        from anidash.report.scores import ranking_document

        terminal.print_document(ranking_document(ranking), with_details=True)
