"""The commands that use a saved decision on new rows."""

import sys
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from anidash.cli.reading import FILE, READING, TABLE, details_option, reading_options
from anidash.errors import InputError


@click.command()
@click.argument("saved", type=FILE)
@click.argument("table", type=TABLE)
@click.option("--output", type=FILE, metavar="OUT.csv", required=True, help="Where to write it.")
@click.option(
    "--times",
    metavar="T,T",
    multiple=True,
    help="The times at which to give the probability of survival.",
)
@reading_options
def predict(saved: Path, table: Path, output: Path, times: tuple[str, ...], **options: Any) -> None:
    """Write TABLE again, with the predictions of the decision in SAVED beside it."""
    from anidash import terminal
    from anidash.io import files
    from anidash.io.export import check_csv_name
    from anidash.parallel.progress import Reporter
    from anidash.phrases import counted

    check_csv_name(output)
    for source in saved, table:
        files.check_destinations([output], source=source)
    try:
        moments = [float(time) for time in ",".join(times).replace(",", " ").split()]
    except ValueError:
        raise InputError("--times takes numbers, such as 365,730; correct it.") from None
    with terminal.progress_bar() as progress, warnings.catch_warnings(record=True) as warned:
        from anidash.decision.new_rows import Predictions

        report = Reporter(progress)
        report(0, "Reading the table")
        decision, rows = _open(saved, table, False, options)
        predictions = Predictions(decision, rows, moments)
        files.write_whole(output, predictions.csv(report))
    click.echo(f"Predicted {counted(len(rows.frame), 'row')}.", err=True)
    if predictions.n_outside:
        outside = counted(predictions.n_outside, "row")
        click.echo(
            f"The last column marks {outside} unlike any that the model learnt from.", err=True
        )
    terminal.print_notes([*predictions.notes, *{str(warning.message) for warning in warned}])


@click.command()
@click.argument("saved", type=FILE)
@click.argument("table", type=TABLE)
@click.option("--groups", metavar="COL", help="Rows that share its value count as one.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--report", type=FILE, metavar="R.html", help="Write a report that opens offline.")
@details_option
@reading_options
def check(
    saved: Path,
    table: Path,
    groups: str | None,
    as_json: bool,
    details: bool,
    report: Path | None,
    **options: Any,
) -> None:
    """Say whether the decision in SAVED still holds on TABLE. Exit 1 if it is broken."""
    from anidash import terminal
    from anidash.decision.new_rows import check_new_rows
    from anidash.io import files
    from anidash.io.names import find_column
    from anidash.report.check import check_document

    for source in saved, table:
        files.check_destinations([report], source=source)
    decision, rows = _open(saved, table, True, options)
    typed, notes = rows.typed.frame, rows.notes
    found = check_new_rows(decision, rows.frame, groups and typed[find_column(typed, groups)])

    def show() -> None:
        if as_json:
            terminal.print_json(terminal.check_record(found) | {"notes": notes})
        else:
            terminal.print_document(replace(check_document(found.result), notes=notes), details)

    files.attempt_all(show, lambda: found.report(report) if report else None)
    if found.status == "broken":
        sys.stdout.flush()
        sys.exit(1)


def _open(saved: Path, table: Path, to_check: bool, options: dict[str, Any]) -> tuple[Any, Any]:
    from anidash.decision.new_rows import read_new_rows
    from anidash.selection.loading import load

    try:
        decision = load(saved).decision_
    except InputError as error:
        raise InputError(f"{saved.name}: {error}") from None
    given = {name: options[name] for name in READING}
    return decision, read_new_rows(decision, table, to_check, **given)
