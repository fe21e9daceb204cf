"""Choosing the plan of validation: what the user said, or else what the table shows."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from anidash.checks import serial
from anidash.checks.cautions import MIN_CLASS_ROWS
from anidash.checks.consequence import changes_the_loss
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
ONLY_CALENDAR = re.compile(
    r"(?i)(date|datum|year|jahr|month|week|day|timestamp)[\W_]*(no|nr|num|number|id|index)?"
)
BIRTH = re.compile(r"(?i)birth|born|dob|geb")
MAX_RECORDING_YEARS = 10
"""Irregular dates over a longer span are more often dates of birth, of hiring or of building."""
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
    questions = []
    for plan, finding in _guesses(problem, report):
        if plan is None:
            questions.append(finding)
        # A column that is named as an ID is no predictor, even where it would do little harm. Nor
        # is a series' own date: the selector's models interpolate along it better than quick trees
        # do.
        elif (
            finding.values.get("named")
            or finding.values.get("dated")
            or changes_the_loss(problem, plan)
        ):
            return plan, [finding]
    return Plan("rows", rows), questions[:1]


def _guesses(problem: Problem, report: Reporter) -> Iterator[tuple[Plan | None, Finding]]:
    """Each plan that the table suggests, the likeliest first. A question comes with no plan."""
    rows, has_target = np.arange(len(problem.inputs)), not problem.kind.rebuilds_columns
    if subject := find_subject(problem, report):
        name = problem.names[subject.column]
        plan = Plan("groups", subject.units, column=name)
        if subject.doubtful:
            yield None, Finding("maybe subject", (name,), option={"groups": name})
        else:
            yield (
                plan,
                plan_finding("subject", plan, named=subject.named, measures=subject.measures),
            )
    for j, days, in_order in _dates(problem):
        order, name = np.argsort(days, kind="stable"), problem.names[j]
        drifts = in_order and serial.drifts(problem, order)
        drifts &= problem.encoder.kinds[j] == "date" or not serial.is_sorted(problem, order)
        # Rows that are only sorted by a measurement, such as a date of birth, drift with it too.
        is_series = (drifts and _is_time_of_record(problem, j, days)) or serial.serial_dependence(
            problem, order
        )
        if is_series and _is_learnable_in_order(problem, order):
            plan = _in_time(days, name, chosen=True)
            dated = (
                problem.encoder.kinds[j] == "date"
                and in_order
                and _is_time_of_record(problem, j, days)
            )
            yield plan, plan_finding("time", plan, has_target=has_target, dated=dated)
        elif drifts and problem.encoder.kinds[j] == "date" and not BIRTH.search(str(name)):
            yield None, Finding("maybe time", (name,), option={"time_ordered": True})
    copies = find_copies(problem, report)
    copies = copies if copies and copies.units.max() + 1 >= MIN_UNITS else None
    if not (copies and copies.exact) and (found := serial.serial_dependence(problem, rows)):
        count = int(len(rows) / (2 * found.length))
        if count < MIN_BLOCKS and _is_learnable_in_order(problem, rows):
            plan = _in_time(rows, None, chosen=True)
            yield plan, plan_finding("time", plan, has_target=has_target)
        else:
            plan = Plan("blocks", serial.blocks(problem, found, max(count, MIN_BLOCKS)))
            yield plan, plan_finding("blocks", plan)
    if copies:
        plan, differing = Plan("groups", copies.units), problem.named(copies.differing)
        yield plan, plan_finding("copies", plan, exact=copies.exact, differing=differing)


def _is_time_of_record(problem: Problem, j: int, days: np.ndarray) -> bool:
    """Whether a column that orders the rows says when they were recorded, and measures nothing.

    It does if it follows a schedule: even steps, with about as many rows at each. Failing that, a
    date must span few years, and a number must be named as nothing but a time.
    """
    name = str(problem.names[j])
    moments, counts = np.unique(days, return_counts=True)
    steps = np.diff(moments)
    # Chance would give the counts a variance as large as their mean.
    even = (
        np.mean(np.abs(steps / np.median(steps) - 1) < 0.25) >= 0.7
        and counts.var() < counts.mean() / 3
    )
    if even or BIRTH.search(name):
        return bool(even)
    if problem.encoder.kinds[j] == "date":
        return bool(np.ptp(days) < 365 * MAX_RECORDING_YEARS)
    return bool(ONLY_CALENDAR.fullmatch(name))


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


def _is_learnable_in_order(problem: Problem, order: np.ndarray) -> bool:
    """Not if the rows are sorted by class, or if a class of any size comes only late."""
    labels = problem.target.labels
    if labels is None:
        return True
    labels = labels[order]
    late = ~np.isin(labels, labels[: len(labels) // 2])
    return bool(
        late.sum() < MIN_CLASS_ROWS and labels.max() + 1 < np.count_nonzero(np.diff(labels))
    )
