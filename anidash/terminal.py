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
from anidash.selection.wording import amount, spoken

if TYPE_CHECKING:
    import pandas as pd

    from anidash.methods.ranking import Ranking
    from anidash.papers.running import Outcome
    from anidash.selection.selector import ANISelector

COLOURS = {"keep": "green", "replaceable": "yellow"}
MOST_DROPPED = 30
SECONDS_BETWEEN_LINES = 3


@contextmanager
def progress_bar() -> Iterator[Callback]:
    """A callback that draws a bar on standard error or, into a file, writes a line now and then."""
    console = Console(stderr=True)
    if not console.is_terminal:
        last, offered = time.monotonic(), False

        def write(update: Progress) -> None:
            nonlocal last, offered
            first = update.provisional is not None and not offered
            if first or (update.fraction > 0 and time.monotonic() - last > SECONDS_BETWEEN_LINES):
                click.echo(f"{update.fraction:4.0%} {_doing(update)}", err=True)
                last, offered = time.monotonic(), update.provisional is not None

        yield write
        return
    columns = bars.BarColumn(), bars.TaskProgressColumn(), bars.TimeElapsedColumn()
    text = bars.TextColumn("{task.description}", markup=False)
    with bars.Progress(*columns, text, console=console, transient=True) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda update: bar.update(task, completed=update.fraction, description=_doing(update))


def _doing(update: Progress) -> str:
    return (
        update.message
        if update.provisional is None
        else f"{update.provisional.summary} {update.message}"
    )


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
        *("summary", "learner", "full_error", "score", "cost"),
    )
    intervals = "error_interval", "full_error_interval", "score_interval"
    verdicts = selector.verdicts_.sort_values("rank").reset_index()
    return {
        **{name: _plain(getattr(selector, f"{name}_")) for name in figures},
        **{name: list(map(_plain, getattr(selector, f"{name}_"))) for name in intervals},
        "keep": list(map(_plain, selector.kept_)),
        "columns": _records(verdicts),
        "curve": _records(selector.curve_.drop(columns=["constant_error", "trees_error"])),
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
    _print_table(("rank", "column", "score", "" if ranking.spread is None else "spread", ""), rows)
    _print_notes(ranking.notes)


def print_selection(selector: "ANISelector") -> None:
    record = selection_record(selector)
    voice = selector._voice()
    click.secho(_printable(selector.summary_), bold=True)
    low, high = map(voice.error, selector.error_interval_)
    click.echo(
        f"Task: {selector.task_}. Model: {selector.learner_}. "
        f"The {voice.name} is between {low} and {high}, with 95% confidence."
    )
    dropped = [row["name"] for row in record["columns"] if row["verdict"] == "drop"]
    unlisted = set(dropped[MOST_DROPPED:])
    rows = [
        (
            row["name"],
            row["verdict"],
            f"{row['relevance']:.2f}",
            *(
                "" if row[key] is None else f"± {amount(float(f'{row[key]:.2g}'))}"
                for key in ("tolerance", "joint_tolerance")
            ),
            row["note"],
        )
        for row in record["columns"]
        if row["name"] not in unlisted
    ]
    _print_table(("column", "verdict", "relevance", "tolerance", "jointly", "note"), rows)
    if unlisted:
        click.echo(f"... and {len(unlisted):,} more to drop; --json lists them all.")
    _print_notes(selector.notes_)


def print_outcome(outcome: "Outcome") -> None:
    click.secho(_printable(outcome.title), bold=True)
    for caption, frame in outcome.tables.items():
        click.echo(f"\n{_printable(caption)}")
        _print_table(list(frame.columns), frame.to_numpy().tolist())
    _print_notes(outcome.notes)
    click.echo()


def _print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Aligned, and never cut or wrapped, so that a name can be copied or searched for."""
    lines = [[_printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    verdict = header.index("verdict") if "verdict" in header else None
    click.echo()
    for index, line in enumerate(lines):
        text = "  ".join(map(set_cell_size, line, widths)).rstrip()
        colour = None if verdict is None else COLOURS.get(line[verdict])
        click.secho(text, dim=index == 0, fg=colour)


def _print_notes(notes: Iterable[str]) -> None:
    for index, note in enumerate(notes):
        click.echo("\n" * (index == 0) + f"Note: {_printable(note)}")


def _printable(text: str) -> str:
    """Users' text, with anything that a terminal would obey spelled out."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in str(text))


def _records(frame: "pd.DataFrame") -> list[dict[str, Any]]:
    return [{key: _plain(value) for key, value in row.items()} for row in frame.to_dict("records")]


def _plain(value: Any) -> Any:
    value = value.item() if hasattr(value, "item") else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
