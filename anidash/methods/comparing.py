"""Which ranking method finds the columns that predict best, and how far the methods agree."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from anidash.data.limits import MIN_UNITS
from anidash.errors import InputError
from anidash.fitting import generator
from anidash.methods.options import check_choice, check_count
from anidash.methods.running import check_call, examined, row_limit
from anidash.methods.table import METHODS, find_method
from anidash.methods.trial import Split, Trial, run_trial
from anidash.parallel.progress import Callback, Progress, Reporter
from anidash.parallel.workers import run_tasks
from anidash.phrases import listing
from anidash.stats.agreement import likeness, overlap
from anidash.stats.folds import make_folds, stopping_split
from anidash.stats.scores import HeldOut, balanced_accuracy
from anidash.targets.problem import Problem, stratified_sample

DEFAULT_METHODS = {
    "classification": ("ani", "gvs", "mifs", "lasso", "forest"),
    "regression": ("ani", "priddy", "mifs", "lasso", "forest"),
}
SIZES = (1, 2, 3, 5, 7, 10, 15, 25, 50, 100, 250)
MAX_ROWS = 20_000
LARGE_CELLS = 4000
Z_BEATS_GUESSING = 3.0
"""Paired standard errors. The lowest of some fifty errors is low by luck, so two are too few."""


def compare(
    X: Any,
    y: Any,
    methods: Sequence[str] | None = None,
    *,
    sizes: Sequence[int] | None = None,
    retrain: str = "scratch",
    options: Mapping[str, Mapping[str, Any]] | None = None,
    n_splits: int = 5,
    task: str = "auto",
    groups: Any = None,
    sample_weight: Any = None,
    class_weight: Mapping[Any, float] | str | None = None,
    time_ordered: bool = False,
    validation: str = "auto",
    literal: Sequence[Hashable] = (),
    n_jobs: int | None = None,
    random_state: Any = None,
    progress: Callback | None = None,
) -> pd.DataFrame:
    """Held-out error against the number of columns kept, for each ranking method.

    In each of ``n_splits`` folds, a method ranks the columns on the training rows alone. The same
    ordinary network is then trained on its best k, and tested on the fold.

    Parameters
    ----------
    X, y, task, groups, sample_weight, time_ordered, validation, literal, n_jobs, random_state
        As for `rank`. One seed gives the same splits whatever the methods.
    class_weight : dict, "balanced" or None
        Weighs the rows for every method, for the retrained networks and in the errors.
    methods : list of str
        By default "ani", "gvs" ("priddy" for regression), "mifs", "lasso" and "forest".
    sizes : list of int
        The values of k. By default about ten, from 1 to all the columns.
    retrain : "scratch" or "pruned"
        "pruned" is Rossi's protocol: GVS, Priddy and OCD go on from the network that they read.
    options : dict
        Options for some methods, such as ``{"mifs": {"beta": 1}}``.

    Returns
    -------
    DataFrame
        One row for each ``method`` and ``k``, with ``error``, ``error_spread`` (the standard
        deviation over folds), ``balanced_accuracy``, ``constant_error``, ``beats_guessing``
        (by three standard errors), ``columns`` (the best k
        in the most typical fold) and ``agreement`` (of those with the other methods' k: 1 if the
        same, 0 by chance). Its ``attrs`` hold ``metric``, ``columns``, ``orders`` and ``notes``.

    Examples
    --------
    >>> from anidash import load_example
    >>> data = load_example("toy", random_state=0)
    >>> table = compare(data.X, data.y, ["gvs", "mifs"], sizes=[1], n_splits=2, random_state=0)
    >>> table["columns"].tolist()
    [['x1'], ['x1']]
    """
    check_choice("retrain", retrain, ("scratch", "pruned"))
    check_count("n_splits", n_splits, 2, 100)
    report, rng = Reporter(progress), generator(random_state)
    report(0, "Reading the table")
    # This sees every row, but only to check the table, settle the task and make the folds.
    table = {"X": X, "y": y, "task": task, "groups": groups, "sample_weight": sample_weight}
    checks = {"time_ordered": time_ordered, "validation": validation, "literal": literal}
    problem, _, time_ordered, notes = examined(
        table | {"class_weight": class_weight}, checks, report.waiting()
    )
    plan = _checked_plan(methods, {} if options is None else options, problem.target.task, n_jobs)
    counts = _checked_sizes(sizes, problem)
    splits, held = _make_splits(problem, n_splits, time_ordered, rng)
    if len(splits[0].X) < np.count_nonzero(problem.weights):
        notes.append(
            f"The comparison used a random {len(splits[0].X):,} of the {len(problem.rows):,} "
            "rows, for speed."
        )

    seeds = rng.integers(2**31, size=len(splits)).tolist()
    tasks = [
        partial(_trial, split, method, counts, retrain, method_options, seed)
        for method, method_options in plan.items()
        for split, seed in zip(splits, seeds, strict=True)
    ]
    large = splits[0].X.size > LARGE_CELLS
    trials = iter(run_tasks(tasks, n_jobs, report, "Comparing the methods", large))
    frames = [
        _summarise(method, [next(trials) for _ in splits], held, counts, problem, notes)
        for method in plan
    ]
    report(1, "Done")
    return combine(frames)


def combine(frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Join comparisons of different methods that were made with the same table and seed."""
    frames = list(frames)
    joined = pd.concat(frames, ignore_index=True)
    if joined.duplicated(["method", "k"]).any():
        raise InputError("A method is in more than one of the comparisons; pass each once.")
    orders = {key: order for frame in frames for key, order in frame.attrs["orders"].items()}
    joined["agreement"] = [
        np.mean(
            [overlap(orders[method], orders[other])[k - 1] for other in orders if other != method]
        )
        if len(orders) > 1
        else np.nan
        for method, k in zip(joined["method"], joined["k"], strict=True)
    ]
    notes = list(dict.fromkeys(note for frame in frames for note in frame.attrs["notes"]))
    joined.attrs = frames[0].attrs | {"orders": orders, "notes": notes}
    return joined


def _checked_plan(
    methods: Any, options: Any, task: str, n_jobs: Any
) -> dict[str, Mapping[str, Any]]:
    """Each method to run, with its options."""
    names = DEFAULT_METHODS[task] if methods is None else np.array(methods, object).ravel()
    if not len(names):
        raise InputError(f"methods is empty; choose from {', '.join(METHODS)}.")
    if not isinstance(options, Mapping) or not all(
        isinstance(o, Mapping) for o in options.values()
    ):
        raise InputError("options must give each method's own, such as {'mifs': {'beta': 1}}.")
    for name in names:
        if reason := find_method(name).unfit(task):
            raise InputError(reason)
        check_call(name, options.get(name, {}), n_jobs)
    if unused := [name for name in options if name not in names]:
        raise InputError(f"options names {listing(unused)}, which is not in methods; add it there.")
    if any(method_options.get("model") is not None for method_options in options.values()):
        raise InputError("A fitted model has seen the rows that compare holds out; leave it out.")
    return {name: options.get(name, {}) for name in names}


def _checked_sizes(sizes: Any, problem: Problem) -> list[int]:
    if sizes is None:
        usable = len(np.unique(problem.encoder.source))
        return [*(range(1, usable) if usable <= 10 else (k for k in SIZES if k < usable)), usable]
    counts = np.array(sizes, object).ravel()
    for count in counts if len(counts) else [sizes]:
        check_count("Each of sizes", count, 1, len(problem.names))
    return sorted(set(map(int, counts)))


def _make_splits(
    problem: Problem, count: int, time_ordered: bool, rng: np.random.Generator
) -> tuple[list[Split], HeldOut]:
    rows, kept = stratified_sample(problem, row_limit(problem, MAX_ROWS), rng)
    labels, units = problem.target.labels, rows.groups
    labels = None if labels is None else labels[kept]
    if len(np.unique(units)) < MIN_UNITS or len(rows) < 10:
        raise InputError(
            f"Comparing needs at least 10 rows, in at least {MIN_UNITS} groups; give more."
        )
    table, targets, task = problem.frame.iloc[kept], problem.y.iloc[kept], problem.target.task
    folds, splits = make_folds(units, labels, count, rng, time_ordered=time_ordered), []
    for seen, held_out in folds:
        if labels is not None and np.ptp(labels[seen]) == 0:
            remedy = "early rows too" if time_ordered else "more rows, in more groups"
            raise InputError(
                "Holding out one fold leaves a single class to learn from; "
                f"give each class {remedy}."
            )
        masks = *stopping_split(units, labels, seen, rng, time_ordered=time_ordered), held_out
        train, stop, test = map(np.flatnonzero, masks)
        splits.append(
            Split(table, targets, task, train, stop, test, rows.weights, units, time_ordered)
        )
    return splits, HeldOut.of(folds, rows.targets, rows.weights, units, time_ordered)


def _trial(
    split: Split,
    method: str,
    sizes: list[int],
    retrain: str,
    options: Mapping[str, Any],
    seed: int,
    report: Reporter,
) -> Trial:
    def named(update: Progress) -> None:
        report(update.fraction, f"{METHODS[method].title}: {update.message}")

    return run_trial(
        split, method, sizes, Reporter(named), retrain=retrain, options=options, seed=seed
    )


def _summarise(
    method: str,
    trials: list[Trial],
    held: HeldOut,
    sizes: list[int],
    problem: Problem,
    notes: list[str],
) -> pd.DataFrame:
    # A mean of ranks would bury two twins, of which each fold ranks one first and the other last.
    orders = [trial.order for trial in trials]
    order = max(orders, key=lambda candidate: sum(likeness(candidate, other) for other in orders))
    errors = np.hstack([trial.errors for trial in trials])
    by_fold = [
        np.average(trial.errors, axis=1, weights=held.weights[held.fold == fold])
        for fold, trial in enumerate(trials)
    ]
    balanced: np.ndarray | float = np.nan
    if problem.target.classes is not None:
        balanced = balanced_accuracy(errors, held.targets.argmax(axis=1), held.weights)
    guessing = problem.kind.row_errors(held.constant, held.targets)
    frame = pd.DataFrame(
        {
            "method": method,
            "k": sizes,
            "error": [held.mean(each) for each in errors],
            "error_spread": np.std(by_fold, axis=0, ddof=1),
            "balanced_accuracy": balanced,
            "constant_error": held.mean(guessing),
            "beats_guessing": [_beats_guessing(held, each, guessing) for each in errors],
            "columns": [order[:size] for size in sizes],
        }
    )
    if 2 * sum(trial.trusted for trial in trials) < len(trials):
        notes = [
            *notes,
            f"In most folds the model behind {METHODS[method].title} predicted no better than a "
            "constant, so its ranking should not be trusted.",
        ]
    frame.attrs = {
        "metric": problem.kind.metric,
        "columns": list(problem.names),
        "orders": {method: order},
        "notes": notes,
    }
    return frame


def _beats_guessing(held: HeldOut, errors: np.ndarray, guessing: np.ndarray) -> bool:
    """By a paired test, or plainly where a few groups or blocks leave that test no power."""
    gain, clustered = held.mean(guessing - errors), held.units.max() + 1 < len(held.rows)
    plainly = clustered and gain > held.plain_skill * held.mean(guessing)
    return bool(plainly or gain > Z_BEATS_GUESSING * held.standard_error(guessing - errors))
