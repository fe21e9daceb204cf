"""Run the papers' experiments, and write their tables and a page that opens offline."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from anidash.io.export import to_csv
from anidash.io.files import write_whole
from anidash.papers.document import outcome_document
from anidash.papers.running import Outcome, Table, run_experiments
from anidash.papers.table import EXPERIMENTS
from anidash.parallel.progress import Callback
from anidash.report.html import page

PAGE, MARKDOWN, SAVED = "index.html", "tables.md", "saved"
MARKUP = re.compile(r"[\\`*_\[\]<>|$&~#@]")


def reproduce(
    names: Sequence[str] = (),
    *,
    quick: bool = False,
    folder: Path,
    table: Table | None = None,
    n_jobs: int | None = None,
    progress: Callback | None = None,
) -> list[Outcome]:
    """Run the named experiments or, with no names, all that apply, and write into ``folder``.

    Finished work is kept there too, so the same call after an interruption does only the rest.
    """
    names = names or [
        name for name, experiment in EXPERIMENTS.items() if experiment.takes_table or not table
    ]
    outcomes = run_experiments(
        names, quick=quick, table=table, n_jobs=n_jobs, progress=progress, cache=folder / SAVED
    )
    for outcome in outcomes:
        # Runs of another size or on another table must not pass for each other's files.
        own_table = table[2] if table and EXPERIMENTS[outcome.name].takes_table else ""
        stem = _slug(f"{outcome.name} {own_table[:40]} {'quick' * quick}")
        for caption, frame in {**outcome.tables, "runs": _flat(outcome.runs)}.items():
            write_whole(folder / f"{stem}-{_slug(caption.split(' (')[0])}.csv", to_csv(frame))
    write_whole(folder / MARKDOWN, "\n".join(map(_markdown, outcomes)).encode(errors="replace"))
    credit = "Figures marked as published are the papers' own, and all others were measured"
    text = page("The papers, reproduced", *map(outcome_document, outcomes), source=credit)
    write_whole(folder / PAGE, text.encode(errors="replace"))
    return outcomes


def _markdown(outcome: Outcome) -> str:
    """One experiment's tables and notes, to paste into a document."""

    def plain(text: object) -> str:
        return MARKUP.sub(r"\\\g<0>", " ".join(str(text).split()))

    lines = [f"## {plain(outcome.title)}", ""]
    for caption, frame in outcome.tables.items():
        rows = [frame.columns, ["---"] * frame.shape[1], *frame.to_numpy()]
        lines += [f"**{plain(caption)}**", ""]
        lines += [*(f"| {' | '.join(map(plain, row))} |" for row in rows), ""]
    return "\n".join([*lines, *(f"- {plain(note)}" for note in outcome.notes), ""])


def _slug(text: str) -> str:
    return "-".join(re.findall(r"\w+", text.replace("σ²", "noise").replace("'", "").lower()))


def _flat(runs: pd.DataFrame) -> pd.DataFrame:
    """The unrounded results, with a column for each entry of a list. Curves are left out."""
    rows = []
    for run in runs.drop(columns=["options", "notes"], errors="ignore").to_dict("records"):
        row = {name: value for name, value in run.items() if np.ndim(value) == 0}
        for name, values in run.items():
            if np.ndim(values) == 1:
                row |= {f"{name} {place}": value for place, value in enumerate(values, start=1)}
        rows.append(row)
    return pd.DataFrame(rows).dropna(axis=1, how="all")
