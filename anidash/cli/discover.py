"""The command that lists a file's columns that are related to the target."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from anidash.cli.reading import (
    FILE,
    TABLE,
    details_option,
    event_option,
    load,
    reading_options,
    validation_options,
)
from anidash.cli.workers import worker_options, workers
from anidash.errors import InputError

if TYPE_CHECKING:
    from anidash.discovery.result import Discovery


@click.command()
@click.argument("file", type=TABLE)
@click.option(
    "--target",
    metavar="COL",
    multiple=True,
    help="The outcome. Repeat it for several numeric targets.",
)
@event_option
@click.option(
    "--task",
    type=click.Choice(["auto", "classification", "regression"], case_sensitive=False),
    default="auto",
    help="By default the target's values decide.",
)
@click.option(
    "--fdr",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.1,
    show_default=True,
    help="The share of each list that may be false, on average.",
)
@click.option("--groups", metavar="COL", help="Rows that share its value count as one subject.")
@click.option(
    "--adjust-for", metavar="COL", multiple=True, help="Adjust every test for this column."
)
@click.option(
    "--time-ordered",
    is_flag=True,
    help="The rows are in time order. This is refused, since the tests need independent rows.",
)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--report", type=FILE, metavar="R.html", help="Write a report that opens offline.")
@details_option
@validation_options
@worker_options
@reading_options
def discover(report: Path | None, as_json: bool, **rest: Any) -> None:
    """List every column of FILE that is related to the target, at a false-discovery rate."""
    from anidash import terminal
    from anidash.io import files

    files.check_destinations([report], source=rest["file"])
    with terminal.progress_bar() as progress, workers(rest["jobs"], rest["scheduler"]) as n_jobs:
        from anidash.discovery import discovering
        from anidash.io.names import find_column
        from anidash.phrases import quoted

        table, data = load(rest | {"weights": None})
        covariates = [find_column(table, name) for name in rest["adjust_for"]]
        for name in covariates:
            if name not in data["X"]:
                raise InputError(f"{quoted(name)} has two roles; give --adjust-for another column.")
        found = discovering.discover(
            **data,
            fdr=rest["fdr"],
            adjust_for=covariates,
            task=rest["task"],
            time_ordered=rest["time_ordered"],
            validation=rest["validation"],
            literal=rest["literal"],
            n_jobs=n_jobs,
            random_state=rest["seed"],
            progress=progress,
        )
    from anidash.discovery.report import discovery_document

    document = discovery_document(found)
    # Neither a full disk nor a closed pipe, as under `| head`, may cost the other's output.
    try:
        if as_json:
            terminal.print_json(_record(found))
        else:
            terminal.print_document(document, rest["details"])
    finally:
        if report:
            from anidash.report import html

            page = html.page(
                f"Which columns of {rest['file'].name} are related to the target?", document
            )
            files.write_whole(report, page.encode(errors="replace"))


def _record(found: "Discovery") -> dict[str, Any]:

    table = found.by_evidence().drop(columns="finding").reset_index(names="name").astype(object)
    fields = ("summary", "fdr", "associated", "needed", "needed_clusters", "methods", "notes")
    record = {name: getattr(found, name) for name in fields}
    return record | {"columns": table.where(table.notna(), None).to_dict("records")}
