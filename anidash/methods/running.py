"""The steps that every method shares: checking the call, and turning arrays into a `Ranking`."""

from collections.abc import Mapping
from dataclasses import replace
from inspect import getmodule, signature
from typing import Any

import numpy as np
import pandas as pd

from anidash.checks.examination import examine
from anidash.data.limits import MIN_UNITS
from anidash.errors import InputError
from anidash.fitting import check_n_jobs, generator
from anidash.methods.job import Evidence, Job
from anidash.methods.ranking import Ranking
from anidash.methods.table import find_method
from anidash.parallel.progress import Reporter
from anidash.parallel.workers import one_blas_thread
from anidash.phrases import listing
from anidash.report.findings import for_arguments
from anidash.stats.folds import Folds
from anidash.stats.scores import HeldOut
from anidash.targets.problem import Problem, prepare, stratified_sample

TABLE_OPTIONS = {"scaling": "robust", "class_weight": None}
"""Options of every method, with their defaults."""
MAX_CELLS = 10_000_000
"""Of the sample that a method gets from a large table, unless that leaves under 2,000 rows."""
UNTRUSTED = (
    "The model behind this ranking is not shown to beat a constant on held-out rows: either it "
    "does not, or there are too few rows to tell. The ranking should not be trusted."
)


def option_names(method: str) -> list[str]:
    """The keywords of the method's function, its module's ``OPTIONS``, and the table's."""
    function = find_method(method).load()
    keywords = [p.name for p in signature(function).parameters.values() if p.kind is p.KEYWORD_ONLY]
    return [*keywords, *getattr(getmodule(function), "OPTIONS", ()), *TABLE_OPTIONS]


def check_call(method: str, options: Mapping[str, Any], n_jobs: Any) -> None:
    known = option_names(method)
    if unknown := [name for name in options if name not in known]:
        raise InputError(
            f"The method {method!r} has no option {listing(unknown, 'or')}; "
            f"choose from {', '.join(known)}."
        )
    check_n_jobs(n_jobs)


def rank_table(
    method: str,
    arguments: dict[str, Any],
    options: Mapping[str, Any],
    n_jobs: int | None,
    report: Reporter,
    checks: Mapping[str, Any],
) -> Ranking:
    """`rank`, whose X, y, task, groups, sample_weight and random_state are in ``arguments``."""
    check_call(method, options, n_jobs)
    report(0, "Reading the table")
    table = {key: value for key, value in arguments.items() if key != "random_state"}
    table |= {key: options.get(key, usual) for key, usual in TABLE_OPTIONS.items()}
    problem, table, in_time, notes = examined(table, checks, report.part(0, 0))
    job = make_job(method, arguments | table, options, n_jobs, report.part(0, 0.99), problem)
    job = replace(job, time_ordered=in_time)
    if len(job.kept) < np.count_nonzero(job.problem.weights):
        notes.append(
            f"{find_method(method).title} used a random {len(job.kept):,} of the "
            f"{len(job.problem.rows):,} rows, for speed."
        )
    ranking = to_ranking(method, job, run(method, job, options), notes)
    report(1, "Done")
    return ranking


def examined(
    table: dict[str, Any], checks: Mapping[str, Any], report: Reporter
) -> tuple[Problem, dict[str, Any], bool, list[str]]:
    """From the arguments of `prepare` and of `examine`: the problem as the checks leave it, with
    its independent units as groups; the arguments that give it; whether it is in time order; notes.
    """
    found = examine(problem := prepare(**table), **checks, report=report)
    plan = found.plan
    if plan.order is not None and problem.groups is not None:
        if (np.diff(plan.units[plan.order.argsort()]) < 0).any():
            raise InputError(
                "In time order, groups must follow one another, and these are interleaved; sort "
                "the rows by group, or leave out groups or time_ordered."
            )
        if plan.n_units < MIN_UNITS:
            raise InputError(f"Time order needs at least {MIN_UNITS} groups; give more, or none.")
    if found.changes_the_table:
        table = table | found.table()
        problem = prepare(**table)
    if problem.groups is None:
        problem = replace(problem, groups=np.arange(len(problem.inputs)))
    return (
        problem,
        table,
        plan.time_ordered,
        [*found.problem.notes, *for_arguments(found.findings, ["task", *checks])],
    )


def make_job(
    method: str,
    arguments: dict[str, Any],
    options: Mapping[str, Any],
    n_jobs: int | None,
    report: Reporter,
    problem: Problem | None = None,
) -> Job:
    """``problem`` is that of the arguments, if it has been prepared already."""
    row, rng = find_method(method), generator(arguments["random_state"])
    arguments = arguments | {key: options.get(key, usual) for key, usual in TABLE_OPTIONS.items()}
    problem = problem or prepare(
        **{key: arguments[key] for key in arguments if key != "random_state"}
    )
    if reason := row.unfit(problem.target.task):
        raise InputError(reason)
    report(0, "Reading the table")
    limit = len(problem.inputs) if row.max_rows is None else row_limit(problem, row.max_rows)
    return Job(problem, *stratified_sample(problem, limit, rng), arguments, rng, n_jobs, report)


def row_limit(problem: Problem, most: int) -> int:
    width = problem.inputs.shape[1] + problem.target.values.shape[1]
    return min(most, max(MAX_CELLS // width, 2000))


def run(method: str, job: Job, options: Mapping[str, Any]) -> Evidence:
    method_options = {key: value for key, value in options.items() if key not in TABLE_OPTIONS}
    with one_blas_thread():
        return find_method(method).load()(job, **method_options)


def to_ranking(method: str, job: Job, found: Evidence, notes: list[str]) -> Ranking:
    problem, columns = job.problem, job.problem.frame.columns
    set_aside = ~np.isin(np.arange(len(columns)), job.source)
    ties = np.zeros(len(columns)) if found.ties is None else found.ties
    order = np.lexsort((-ties, -found.scores, set_aside))
    error, constant_error, trusted = _judge(job, found)
    replicates = class_scores = None
    if found.replicates is not None and len(found.replicates) > 1:
        replicates = pd.DataFrame(found.replicates, columns=columns, dtype=float)
        replicates = replicates.rename_axis("replicate")
    if found.class_scores is not None:
        classes = pd.Index(problem.target.classes, name="class")
        class_scores = pd.DataFrame(found.class_scores, classes, columns)
    return Ranking(
        method=method,
        task=problem.target.task,
        scores=pd.Series(found.scores, columns, float, "score"),
        order=[problem.names[j] for j in order],
        metric=problem.kind.metric,
        replicates=replicates,
        error=error,
        constant_error=constant_error,
        notes=[*([] if trusted else [UNTRUSTED]), *notes, *found.notes],
        class_scores=class_scores,
        boundary=found.boundary,
        model=found.model,
        details=found.details,
    )


def _judge(job: Job, found: Evidence) -> tuple[float | None, float | None, bool]:
    """The held-out error, the constant's, and whether the predictions beat guessing."""
    if not found.held_out:
        return None, None, True
    masks, rows = np.array([mask for mask, _ in found.held_out]), job.rows
    folds = Folds(~masks, masks, np.zeros(len(masks), int))
    held = HeldOut.of(folds, rows.targets, rows.weights, rows.groups, job.time_ordered)
    prediction = np.vstack([guess for _, guess in found.held_out])
    error, constant = (
        held.mean(job.problem.kind.row_errors(guess, held.targets))
        for guess in (prediction, held.constant)
    )
    return error if found.error is None else found.error, constant, held.beats_guessing(prediction)
