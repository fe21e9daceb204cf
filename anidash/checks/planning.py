"""Choosing the plan of validation: what the user said, or else what the table shows."""

import numpy as np

from anidash.checks import findings as say
from anidash.checks.copies import find_copies
from anidash.checks.findings import Finding
from anidash.checks.subjects import find_subject
from anidash.data.limits import FEWEST_UNITS
from anidash.data.problem import Problem
from anidash.errors import InputError
from anidash.parallel.progress import Reporter
from anidash.validation.folds import TIME_BLOCKS
from anidash.validation.plan import Plan


def choose_plan(
    problem: Problem, validation: str, time_ordered: bool, report: Reporter
) -> tuple[Plan, list[Finding]]:
    """The plan, and the findings that led to it."""
    if not (isinstance(validation, str) and validation in ("auto", "rows")):
        raise InputError(f"validation cannot be {validation!r}; choose 'auto' or 'rows'.")
    if not isinstance(time_ordered, bool | np.bool_):
        raise InputError(f"time_ordered cannot be {time_ordered!r}; choose True or False.")
    n = len(problem.inputs)
    if time_ordered:
        units = problem.groups
        if units is None:
            units = np.arange(n) * min(TIME_BLOCKS, n) // n
        return Plan("time", units, np.arange(n), chosen=False), []
    if problem.groups is not None:
        return Plan("groups", problem.groups, column=problem.group_name, chosen=False), []
    if validation == "rows":
        return Plan("rows", np.arange(n), chosen=False), []
    if subject := find_subject(problem, report):
        plan = Plan("groups", subject.units, column=problem.names[subject.column])
        return plan, [say.subject(plan)]
    copies = find_copies(problem, report)
    if copies is not None and copies.units.max() + 1 >= FEWEST_UNITS:
        return Plan("groups", copies.units), [say.copies(problem, copies)]
    return Plan("rows", np.arange(n)), []
