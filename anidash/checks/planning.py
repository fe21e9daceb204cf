"""Choosing the plan of validation: what the user said, or else what the table shows."""

import re

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from anidash.checks import serial
from anidash.checks.copies import find_copies
from anidash.checks.findings import Finding
from anidash.checks.subjects import find_subject
from anidash.data.cells import to_days, to_numbers
from anidash.data.limits import MIN_UNITS
from anidash.errors import InputError
from anidash.parallel.progress import Reporter
from anidash.stats.folds import TIME_BLOCKS, Plan
from anidash.targets.problem import Problem

CALENDAR = re.compile(r"(?i)(^|[^a-z])(date|datum|year|jahr|month|week|day|timestamp)($|[^a-z])")
ORDERING_CORRELATION = 0.98
"""The rank correlation between dates and row numbers from which the dates order the rows."""
MIN_DATES, MAX_DATE_COLUMNS = 10, 5
MIN_BLOCKS = 8
"""Where fewer blocks would be independent, the rows are one series, and later ones are tested."""


def choose_plan(
    problem: Problem, validation: str, time_ordered: bool, report: Reporter
) -> tuple[Plan, list[Finding]]:
    """The plan, and the findings that led to it."""
    if not (isinstance(validation, str) and validation in ("auto", "rows")):
        raise InputError(f"validation cannot be {validation!r}; choose 'auto' or 'rows'.")
    if not isinstance(time_ordered, bool | np.bool_):
        raise InputError(f"time_ordered cannot be {time_ordered!r}; choose True or False.")
    rows = np.arange(len(problem.inputs))
    if time_ordered:
        return _told_time(problem), []
    if problem.groups is not None:
        return Plan("groups", problem.groups, column=problem.group_name, chosen=False), []
    if validation == "rows":
        return Plan("rows", rows, chosen=False), []
    if subject := find_subject(problem, report):
        plan = Plan("groups", subject.units, column=problem.names[subject.column])
        return plan, [plan_finding("subject", plan)]
    for j, days, in_order in _dates(problem):
        order = np.argsort(days, kind="stable")
        # A date that does not order the rows may be a measurement, as a date of birth is.
        if serial.drifts(problem, order) if in_order else serial.serial_dependence(problem, order):
            plan = _in_time(days, problem.names[j], chosen=True)
            return plan, [plan_finding("time", plan, has_target=not problem.kind.rebuilds_columns)]
    copies = find_copies(problem, report)
    copied = copies is not None and copies.units.max() + 1 >= MIN_UNITS
    if not (copied and copies and copies.exact) and (
        found := serial.serial_dependence(problem, rows)
    ):
        count = int(len(rows) / (2 * found.length))
        if count < MIN_BLOCKS and _is_learnable_in_order(problem):
            plan = _in_time(rows, None, chosen=True)
            return plan, [plan_finding("time", plan, has_target=not problem.kind.rebuilds_columns)]
        plan = Plan("blocks", serial.blocks(problem, found, max(count, MIN_BLOCKS)))
        return plan, [plan_finding("blocks", plan)]
    if copied and copies:
        plan, differing = Plan("groups", copies.units), problem.named(copies.differing)
        return plan, [plan_finding("copies", plan, exact=copies.exact, differing=differing)]
    return Plan("rows", rows), []


def plan_finding(kind: str, plan: Plan, **values: object) -> Finding:
    columns = () if plan.column is None else (plan.column,)
    sizes = {"n_units": plan.n_units, "n_rows": len(plan.units)}
    return Finding(kind, columns, sizes | values, {"validation": "rows"})


def _told_time(problem: Problem) -> Plan:
    """The file's order, unless a date that orders the rows runs the other way."""
    ordering = ((problem.names[j], days) for j, days, in_order in _dates(problem) if in_order)
    column, days = next(ordering, (None, np.arange(len(problem.inputs))))
    if problem.groups is None:
        return _in_time(days, column, chosen=False)
    starts = pd.Series(days).groupby(problem.groups).min().to_numpy()
    units = np.argsort(starts, kind="stable").argsort()[problem.groups]
    return Plan("time", units, np.argsort(days, kind="stable").argsort(), column, chosen=False)


def _in_time(days: np.ndarray, column: object, chosen: bool) -> Plan:
    """Stretches of about equal size. Rows of one moment stay together."""
    stretches = (rankdata(days, "min") - 1) * TIME_BLOCKS // len(days)
    units = np.unique(stretches, return_inverse=True)[1]
    return Plan("time", units, np.argsort(days, kind="stable").argsort(), column, chosen)


def _dates(problem: Problem) -> list[tuple[int, np.ndarray, bool]]:
    """The columns that may say when a row was made: each one's position, its values with the gaps
    filled from neighbouring rows, and whether it orders the rows. Those that do come first."""
    encoder, found = problem.encoder, list[tuple[int, np.ndarray, bool]]()
    for j, (name, kind) in enumerate(zip(problem.names, encoder.kinds, strict=True)):
        named = kind == "number" and CALENDAR.search(str(name))
        if (
            (kind == "date" or named)
            and encoder.distinct[j] >= MIN_DATES
            and len(found) < MAX_DATE_COLUMNS
        ):
            column = problem.frame.iloc[:, j]
            days = pd.Series(to_numbers(column) if named else to_days(column))
            if days.isna().mean() < 0.2:
                days = days.ffill().bfill().to_numpy()
                sample = rankdata(days[:: len(days) // 10_000 + 1])
                in_order = (
                    np.ptp(sample)
                    and abs(np.corrcoef(sample, np.arange(len(sample)))[0, 1])
                    >= ORDERING_CORRELATION
                )
                if in_order or not named:
                    found.append((j, days, bool(in_order)))
    return sorted(found, key=lambda each: not each[2])


def _is_learnable_in_order(problem: Problem) -> bool:
    """Not if the rows are sorted by their target."""
    labels, values = problem.target.labels, problem.target.values[:, 0]
    if labels is not None:
        return (
            len(np.unique(labels[: len(labels) // 2]))
            == labels.max() + 1
            < np.count_nonzero(np.diff(labels))
        )
    steps = np.diff(values)
    return bool((steps > 0).any() and (steps < 0).any())
