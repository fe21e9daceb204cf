"""Results and progress for a terminal, and as records for JSON."""

import json
import math
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click
from rich import progress as bars
from rich.cells import cell_len, set_cell_size
from rich.console import Console

from anidash.methods.table import METHODS
from anidash.parallel.progress import Callback, Progress
from anidash.phrases import amount, listing, spoken
from anidash.report.check import headline as check_headline
from anidash.report.headline import headline
from anidash.report.rows import legend, lists_of, ranked_rows
from anidash.results.steps import measure_of, span

if TYPE_CHECKING:
    import pandas as pd

    from anidash.decision.check import Check
    from anidash.methods.ranking import Ranking
    from anidash.papers.running import Outcome
    from anidash.selection.selector import ANISelector

COLOURS = {"keep": "green", "undecided": "magenta", "replaceable": "yellow"}
MAX_DROPPED, MAX_NAMED = 30, 100
SECONDS_BETWEEN_LINES = 3


@contextmanager
def progress_bar() -> Iterator[Callback]:
    """A callback that draws a bar on standard error or, into a file, writes a line now and then."""
    console = Console(stderr=True)
    if not console.is_terminal:
        last, offered = time.monotonic(), 0

        def write(update: Progress) -> None:
            nonlocal last, offered
            first = _stage(update) > offered
            if first or (update.fraction > 0 and time.monotonic() - last > SECONDS_BETWEEN_LINES):
                click.echo(f"{update.fraction:4.0%} {_doing(update)}", err=True)
                last, offered = time.monotonic(), _stage(update)

        yield write
        return
    columns = bars.BarColumn(), bars.TaskProgressColumn(), bars.TimeElapsedColumn()
    text = bars.TextColumn("{task.description}", markup=False)
    with bars.Progress(*columns, text, console=console, transient=True) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda update: bar.update(task, completed=update.fraction, description=_doing(update))


def _stage(update: Progress) -> int:
    """0 with no answer yet, 1 with a provisional one, and 2 once it is final."""
    return 0 if update.provisional is None else 1 + update.provisional.final


def _doing(update: Progress) -> str:
    if (found := update.provisional) is None:
        return update.message
    names = f" Kept: {listing(found.columns, most=20)}." if found.final and found.columns else ""
    return printable(f"{found.summary}{names} {update.message}")


def ranking_record(ranking: "Ranking") -> dict[str, Any]:
    spread = ranking.spread
    return {
        "method": ranking.method,
        "task": ranking.task,
        "metric": ranking.metric,
        "error": _plain(ranking.error),
        "constant_error": _plain(ranking.constant_error),
        "columns": [
            {
                "name": _plain(name),
                "score": _plain(ranking.scores[name]),
                "spread": None if spread is None else _plain(spread[name]),
            }
            for name in ranking.order
        ],
        "notes": ranking.notes,
    }


def selection_record(selector: "ANISelector") -> dict[str, Any]:
    figures = (
        *("task", "metric", "error", "constant_error", "trees_error", "balanced_accuracy"),
        *("summary", "learner", "full_error", "score", "cost", "validation"),
    )
    intervals = "error_interval", "full_error_interval", "score_interval"
    verdicts = selector.verdicts_.sort_values("rank").reset_index()
    return {
        **{name: _plain(getattr(selector, f"{name}_")) for name in figures},
        **{name: list(map(_plain, getattr(selector, f"{name}_"))) for name in intervals},
        "keep": list(map(_plain, selector.kept_)),
        "undecided": list(map(_plain, selector.undecided_)),
        "targets": _records(selector.targets_.reset_index()),
        "columns": _records(verdicts),
        "choices": _records(selector.choices_.reset_index()),
        "curve": _records(selector.curve_.drop(columns=["constant_error", "trees_error"])),
        "audit_rows": selector.selection_.audit_rows,
        "notes": selector.notes_,
    }


def print_json(record: dict[str, Any]) -> None:
    click.echo(json.dumps(record, allow_nan=False, default=str))


def print_ranking(ranking: "Ranking") -> None:
    record = ranking_record(ranking)
    click.secho(f"Columns ranked by {METHODS[ranking.method].title} ({ranking.task})", bold=True)
    if ranking.error is not None:
        error, constant = (
            spoken(record[key], ranking.metric) for key in ("error", "constant_error")
        )
        click.echo(f"The held-out {ranking.metric} is {error}; guessing gives {constant}.")
    longest = max(row["score"] or 0 for row in record["columns"]) or 1
    rows = [
        (
            str(place),
            row["name"],
            "" if row["score"] is None else f"{row['score']:.3g}",
            "" if row["spread"] is None else f"± {row['spread']:.2g}",
            "█" * round(20 * max(row["score"] or 0, 0) / longest),
        )
        for place, row in enumerate(record["columns"], start=1)
    ]
    print_table(("rank", "column", "score", "" if ranking.spread is None else "spread", ""), rows)
    print_notes(ranking.notes)


def print_selection(selector: "ANISelector") -> None:
    selection = selector.selection_
    (first, *rest), measure = headline(selection), measure_of(selection)
    click.secho(printable(first), bold=True)
    for action, names in lists_of(selection).items():
        more = f", and {len(names) - MAX_NAMED:,} more" if len(names) > MAX_NAMED else ""
        click.echo(f"\n{action}: {printable(', '.join(map(str, names[:MAX_NAMED])))}{more}")
    figure = measure.of(selection.metrics)
    if figure.low < figure.high:
        ends = f"{amount(figure.low)} to {amount(figure.high)}"
        rest.append(f"The {measure.name} is {ends}, with 95% confidence.")
    click.echo("\n" + "\n".join(map(printable, rest)))
    rows = ranked_rows(selection)
    shown = rows[: sum(selection.support) + MAX_DROPPED]
    cells = {
        "column": [str(row.name) for row in shown],
        "verdict": [row.verdict for row in shown],
        "price": [row.price for row in shown],
        "gain": [span(row.gain) for row in shown],
        "change": [span(row.change) for row in shown],
        "tolerance": [row.tolerance for row in shown],
        "jointly": [row.joint_tolerance for row in shown],
        "why": [row.why for row in shown],
    }
    cells = {heading: column for heading, column in cells.items() if any(column)}
    print_table(list(cells), list(zip(*cells.values(), strict=True)))
    if len(shown) < len(rows):
        click.echo(f"... and {len(rows) - len(shown):,} more, not kept; --json lists them all.")
    click.echo()
    for term, meaning in legend(selection).items():
        click.secho(f"{term}: {meaning}", dim=True)
    print_notes(selector.notes_)


def check_record(check: "Check") -> dict[str, Any]:
    return {
        "status": check.status,
        "summary": check.summary,
        "rows": check.result.n_rows,
        "rows_needed": check.rows_needed,
        "errors": _records(check.errors.reset_index()),
        "columns": _records(check.columns.reset_index()),
    }


def print_check(check: "Check") -> None:
    first, *rest = check_headline(check.result)
    click.secho(printable(first), bold=True, fg="red" if check.status == "broken" else None)
    click.echo("\n".join(map(printable, rest)))
    table = check.columns
    shown = table[[column.is_news for column in check.result.columns]]
    if len(shown):
        rows = zip(map(str, shown.index), shown["state"], shown["note"], strict=True)
        print_table(("column", "state", "what was found"), list(rows))


def print_outcome(outcome: "Outcome") -> None:
    click.secho(printable(outcome.title), bold=True)
    for caption, frame in outcome.tables.items():
        click.echo(f"\n{printable(caption)}")
        print_table(list(frame.columns), frame.to_numpy().tolist())
    print_notes(outcome.notes)
    click.echo()


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Aligned, and never cut or wrapped, so that a name can be copied or searched for."""
    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    verdict = header.index("verdict") if "verdict" in header else None
    click.echo()
    for index, line in enumerate(lines):
        text = "  ".join(map(set_cell_size, line, widths)).rstrip()
        colour = None if verdict is None else COLOURS.get(line[verdict])
        click.secho(text, dim=index == 0, fg=colour)


def print_notes(notes: Iterable[str], err: bool = False) -> None:
    for index, note in enumerate(notes):
        click.echo(("" if index else "\n") + f"Note: {printable(note)}", err=err)


def printable(text: str) -> str:
    """Users' text, with anything that a terminal would obey spelled out."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in str(text))


def _records(frame: "pd.DataFrame") -> list[dict[str, Any]]:
    return [{key: _plain(value) for key, value in row.items()} for row in frame.to_dict("records")]


def _plain(value: Any) -> Any:
    value = value.item() if hasattr(value, "item") else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
