"""From a selector's arguments and a table to a study: checks first, and then the folds."""

from dataclasses import replace
from typing import Any

import numpy as np

from anidash.checks.examination import examine
from anidash.data.problem import Problem
from anidash.errors import InputError
from anidash.learners import trees
from anidash.parallel.progress import Reporter
from anidash.phrases import listing
from anidash.selection.constraints import Constraints, check_constraints
from anidash.selection.settings import Parameters, Settings, as_data, check_settings, problem_for
from anidash.selection.study import Source, Study, make_study

LIMITS = "keep", "drop", "bundles", "costs", "max_features", "budget", "min_score"
SHAPE_THE_PATH = (
    *("hidden", "learners", "max_loss", "bundles", "costs", "scoring", "estimator", "log_target"),
    *(
        "task",
        "keep",
        "drop",
        "time_ordered",
        "validation",
        "literal",
        "n_bootstrap",
        "class_weight",
    ),
)


def study_for(
    given: Parameters,
    settings: Settings,
    table: tuple[Any, Any, Any, Any],
    report: Reporter,
    bundled: bool = True,
) -> Study:
    """``table`` is X, y, the groups and the sample weights."""
    report(0, "Checking the table")
    problem, log_offset = problem_for(given, *table)
    limits = constraints_for(given, problem)
    if settings.lacks_trees:
        problem.notes.insert(0, trees.UNAVAILABLE)

    def named(mask: np.ndarray) -> list:
        return [problem.names[j] for j in np.flatnonzero(mask)]

    examination = examine(
        problem,
        validation=given["validation"],
        time_ordered=given["time_ordered"],
        keep=named(limits.forced_in),
        drop=named(limits.forced_out),
        literal=given["literal"],
        report=report.next_step(),
        offer_log=not settings.log_target,
        bundled=named(limits.bundled),
    )
    if examination.problem is not problem:
        limits = constraints_for(given, examination.problem)
    header = problem.frame.iloc[:1]
    source = Source(
        header if hasattr(table[0], "columns") else header.to_numpy(),
        _fingerprint(problem),
        log_offset,
        dict(problem.frame.attrs.get("reading", {})),
        _path_arguments(given),
    )
    study = make_study(source, examination, limits, settings, report.next_step(), bundled)
    if not study.candidates.any():
        raise InputError(
            "No column is left once those that name subjects or leak the target are set aside; "
            "add others, or name them in keep."
        )
    return study


def constraints_for(given: Parameters, problem: Problem) -> Constraints:
    return check_constraints(problem, **{name: given[name] for name in LIMITS})


def study_on_path(given: Parameters, study: Study) -> Study:
    """A path's study, with the size and the limits of the selector that goes on from it."""
    before = study.source.arguments
    if changed := [name for name, value in _path_arguments(given).items() if value != before[name]]:
        raise InputError(
            f"The path was made with another {listing(changed)}; only size, max_features, budget, "
            "min_score and explain can differ, so call fit."
        )
    settings = replace(check_settings(given), seed=study.settings.seed)
    return replace(study, constraints=constraints_for(given, study.problem), settings=settings)


def _path_arguments(given: Parameters) -> dict[str, str]:
    """The arguments that shape a path, as text that can be compared."""
    plain = {name: as_data(given[name]) for name in SHAPE_THE_PATH}
    return {name: repr(list(one) if isinstance(one, tuple) else one) for name, one in plain.items()}


def check_same_rows(now: np.ndarray, before: np.ndarray) -> None:
    """By their fingerprints. A short one holds only the number of rows, or nothing."""
    now = now if len(before) > 1 else now[: len(before)]
    if before.shape != now.shape or not np.allclose(before, now, 1e-5, 1e-3):
        raise InputError(
            "revise needs the same rows, target, groups and weights that fit was given, in the "
            "same order; for other rows, fit again with keep= and drop=."
        )


def _fingerprint(problem: Problem) -> np.ndarray:
    """A few sums that tell rows apart. Unlike a hash, they survive a library's rounding."""
    n_rows, target = len(problem.inputs), problem.target
    probe = np.sin(np.arange(1.0, n_rows + 1) ** 1.5)
    groups = np.zeros(n_rows) if problem.groups is None else problem.groups + 1.0
    tables = problem.inputs, target.values, problem.weights[:, None], groups[:, None]
    sums = [np.einsum("n,nk->k", probe, table) for table in tables]
    return np.concatenate([[n_rows], np.log(target.scale), target.center / target.scale, *sums])
