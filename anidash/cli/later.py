"""The commands that use a saved decision on new rows."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import click

from anidash.cli.reading import FILE, READING, reading_options
from anidash.errors import InputError


@click.command()
@click.argument("saved", type=FILE)
@click.argument("table", type=FILE)
@click.option("--output", type=FILE, metavar="OUT.csv", required=True, help="Where to write it.")
@reading_options
def predict(saved: Path, table: Path, output: Path, **options: Any) -> None:
    """Write TABLE again, with the predictions of the decision in SAVED beside it."""
    from anidash import terminal
    from anidash.io import files
    from anidash.parallel.progress import Reporter
    from anidash.phrases import counted

    for source in saved, table:
        files.check_destinations([output], source=source)
    n_outside = 0
    with terminal.progress_bar() as progress:
        from anidash.decision.new_rows import with_predictions

        report = Reporter(progress)
        report(0, "Reading the table")
        decision, reading, frame = _open(saved, table, options)

        def pieces() -> Iterator[bytes]:
            nonlocal n_outside
            for index, rows in enumerate(with_predictions(decision, frame, report)):
                n_outside += int((rows.iloc[:, -1] != "").sum())
                rows.columns = [*reading.frame.columns, *rows.columns[frame.shape[1] :]]
                yield reading.to_csv(rows, header=index == 0)

        files.write_whole(output, pieces())
    click.echo(f"Predicted {counted(len(frame), 'row')}.", err=True)
    if n_outside:
        rows = counted(n_outside, "row")
        click.echo(f"The last column marks {rows} unlike any that the model learnt from.", err=True)
    terminal.print_notes(reading.frame.attrs["notes"], err=True)


@click.command()
@click.argument("saved", type=FILE)
@click.argument("table", type=FILE)
@click.option("--groups", metavar="COL", help="Rows that share its value count as one.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--report", type=FILE, metavar="R.html", help="Write a report that opens offline.")
@reading_options
def check(
    saved: Path, table: Path, groups: str | None, as_json: bool, report: Path | None, **options: Any
) -> None:
    """Say whether the decision in SAVED still holds on TABLE. Exit 1 if it is broken."""
    from anidash import terminal
    from anidash.decision.checking import check_decision
    from anidash.decision.new_rows import to_check
    from anidash.io import files
    from anidash.io.names import find_column

    for source in saved, table:
        files.check_destinations([report], source=source)
    decision, reading, frame = _open(saved, table, options)
    given = to_check(decision, frame)
    if groups is not None:
        given["groups"] = frame[find_column(frame, groups)]
    found, notes = check_decision(decision, **given), reading.frame.attrs["notes"]

    def show() -> None:
        if as_json:
            terminal.print_json(terminal.check_record(found) | {"notes": notes})
        else:
            terminal.print_check(found)
            terminal.print_notes(notes)

    files.attempt_all(show, lambda: found.report(report) if report else None)
    if found.status == "broken":
        sys.stdout.flush()
        sys.exit(1)


def _open(saved: Path, table: Path, options: dict[str, Any]) -> tuple[Any, Any, Any]:
    from anidash.decision.new_rows import read_new_rows
    from anidash.io.reading import read_file
    from anidash.selection.loading import load

    try:
        decision = load(saved).decision_
    except InputError as error:
        raise InputError(f"{saved.name}: {error}") from None
    given = {name: options[name] for name in READING}
    return decision, *read_new_rows(decision, partial(read_file, table), **given)
