"""Running experiments: plan their units, compute or load them, and summarise."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from anidash.errors import InputError
from anidash.papers.table import EXPERIMENTS, find_experiment
from anidash.papers.terms import terms_in
from anidash.papers.units import run_units
from anidash.parallel.progress import Callback, Reporter

Table = tuple[Any, Any, str]
"""A user's inputs, their classes, and what to call them."""

QUICK_NOTE = (
    "This was a quick run, with fewer training sets and shorter training than the paper's. Judge "
    "the reproduction by a full one."
)


@dataclass(frozen=True, eq=False, repr=False)
class Outcome:
    """What one experiment found.

    ``tables`` are for reading: text, by caption, with the published figures beside ours. ``runs``
    has a row for each unit of work, with its settings and its unrounded results.
    """

    name: str
    title: str
    quick: bool
    tables: dict[str, pd.DataFrame]
    notes: list[str]
    runs: pd.DataFrame

    @property
    def terms(self) -> dict[str, str]:
        """The meaning of each abbreviation and heading that the tables use."""
        return terms_in(" ".join(name + table.to_csv() for name, table in self.tables.items()))


def run_experiment(
    name: str,
    *,
    quick: bool = False,
    table: Table | None = None,
    n_jobs: int | None = None,
    progress: Callback | None = None,
    cache: Path | None = None,
) -> Outcome:
    """Run one experiment. ``cache`` is a folder in which finished work is kept and looked for."""
    return run_experiments(
        [name], quick=quick, table=table, n_jobs=n_jobs, progress=progress, cache=cache
    )[0]


def run_experiments(
    names: Sequence[str],
    *,
    quick: bool = False,
    table: Table | None = None,
    n_jobs: int | None = None,
    progress: Callback | None = None,
    cache: Path | None = None,
) -> list[Outcome]:
    """`run_experiment` for several at once, so that their units share the workers."""
    experiments = {name: find_experiment(name) for name in names}
    if table is not None and not any(experiment.takes_table for experiment in experiments.values()):
        able = " or ".join(
            repr(name) for name, experiment in EXPERIMENTS.items() if experiment.takes_table
        )
        raise InputError(
            f"Only {able} runs on a table of yours; choose it, or leave the table out."
        )
    report = Reporter(progress)
    report(0, "Planning")
    modules = {name: import_module(f"anidash.papers.{name}") for name in experiments}
    given = {
        name: [table] if table and experiment.takes_table else []
        for name, experiment in experiments.items()
    }
    plans = {name: module.plan(quick, *given[name]) for name, module in modules.items()}
    if cache is not None:
        try:
            cache.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Cannot make the folder {str(cache)!r} ({error.strerror}); name another."
            ) from None
    units = [unit for plan in plans.values() for unit in plan]
    results = iter(run_units(units, n_jobs, report, cache))

    outcomes = []
    for name, plan in plans.items():
        runs = pd.DataFrame(
            unit.identity["settings"] | result
            for unit, result in zip(plan, islice(results, len(plan)), strict=True)
        )
        tables, notes = modules[name].summarise(runs)
        title = experiments[name].title + (
            f" protocol on {table[2]}" if table and given[name] else ""
        )
        outcomes.append(Outcome(name, title, quick, tables, [QUICK_NOTE] * quick + notes, runs))
    report(1, "Done")
    return outcomes
