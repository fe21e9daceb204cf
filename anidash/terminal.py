"""Results and progress for a terminal, and as records for JSON."""

import json
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click
from rich import progress as bars
from rich.console import Console

from anidash.parallel.progress import Callback, Progress
from anidash.phrases import listing
from anidash.report import text
from anidash.report.document import Document

if TYPE_CHECKING:
    import pandas as pd

    from anidash.decision.check import Check
    from anidash.methods.ranking import Ranking
    from anidash.selection.selector import ANISelector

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
    doing = bars.TextColumn("{task.description}", markup=False)
    with bars.Progress(*columns, doing, console=console, transient=True) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda update: bar.update(task, completed=update.fraction, description=_doing(update))


def _stage(update: Progress) -> int:
    """0 with no answer yet, 1 with a provisional one, and 2 once it is final."""
    return 0 if update.provisional is None else 1 + update.provisional.final


def _doing(update: Progress) -> str:
    if (found := update.provisional) is None:
        return update.message
    names = f" Kept: {listing(found.columns, most=20)}." if found.final and found.columns else ""
    return text.printable(f"{found.summary}{names} {update.message}")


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


def print_document(document: Document, with_details: bool) -> None:
    click.echo("\n\n".join(text.paragraphs(document, with_details)))


def print_notes(notes: Sequence[str]) -> None:
    if notes:
        click.echo(f"\n{text.notes(notes)}", err=True)


def check_record(check: "Check") -> dict[str, Any]:
    return {
        "status": check.status,
        "summary": check.summary,
        "rows": check.result.n_rows,
        "rows_needed": check.rows_needed,
        "errors": _records(check.errors.reset_index()),
        "columns": _records(check.columns.reset_index()),
    }


def _records(frame: "pd.DataFrame") -> list[dict[str, Any]]:
    return [{key: _plain(value) for key, value in row.items()} for row in frame.to_dict("records")]


def _plain(value: Any) -> Any:
    value = value.item() if hasattr(value, "item") else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
