"""From a selector's arguments and a table to a study: checks first, and then the folds."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from anidash.checks.examination import Examination, examine
from anidash.errors import InputError
from anidash.learners import trees
from anidash.learners.dataset import Dataset, make_dataset, order_by_content
from anidash.learners.linear import RidgeLearner
from anidash.learners.networks import NoisyNetworks
from anidash.learners.protocol import Learner, Rebuilding
from anidash.learners.splines import Splines
from anidash.learners.trees import Trees
from anidash.learners.user_model import UserModel
from anidash.parallel.progress import Reporter
from anidash.phrases import argument, listing
from anidash.selection.constraints import Constraints, check_constraints
from anidash.selection.scorecard import Scorecard
from anidash.selection.settings import Parameters, Settings, as_data, check_settings, problem_for
from anidash.selection.splitter import plan_from
from anidash.selection.study import Study
from anidash.stats.basis import Curves, rank_curves
from anidash.targets.problem import Problem

Table = tuple[Any, Any, Any, Any]
"""X, y, the groups and the sample weights."""
LIMITS = "keep", "drop", "bundles", "costs", "max_features", "budget", "min_score"
AFTER_THE_PATH = "size", "max_features", "budget", "min_score", "explain"
"""The arguments that `fit_path` may change. Threads and the seed make no difference to it."""
MAX_BOOSTED_OUTPUTS = 8
"""Outputs. With no target, a wider table is rebuilt without trees, which need a model for each."""


def study_for(
    given: Parameters,
    settings: Settings,
    table: Table,
    report: Reporter,
    bundled: bool = True,
) -> Study:
    report(0, "Checking the table")
    problem, log_offset = problem_for(given, *table)
    limits = constraints_for(given, problem)
    if settings.lacks_trees:
        problem.notes.insert(0, trees.UNAVAILABLE)

    def named(mask: np.ndarray) -> list:
        return [problem.names[j] for j in np.flatnonzero(mask)]

    examination = examine(
        problem,
        validation=given["validation"] if given["cv"] is None else "rows",
        time_ordered=given["time_ordered"],
        keep=named(limits.forced_in),
        drop=named(limits.forced_out),
        literal=given["literal"],
        report=report.next_step(),
        offer_log=not settings.log_target,
        bundled=named(limits.bundled),
    )
    if given["cv"] is not None:
        plan = plan_from(given["cv"], examination.problem, *table[:3])
        examination = replace(examination, plan=plan)
    if examination.problem is not problem:
        limits = constraints_for(given, examination.problem)
    examination = replace(examination, problem=_with_log_offset(examination.problem, log_offset))
    data, scorecard, seed = _folds_and_scorecard(examination, limits, settings, bundled)
    header = problem.frame.iloc[:1]
    study = Study(
        header=header if hasattr(table[0], "columns") else header.to_numpy(),
        fingerprint=_fingerprint(problem),
        arguments=_path_arguments(given),
        examination=examination,
        constraints=limits,
        settings=settings,
        data=data,
        scorecard=scorecard,
        learners=_learners(settings, data, seed),
        curves=_curves(examination.problem, data, report.next_step()),
        seed=seed,
    )
    if not study.candidates.any():
        raise InputError(
            "No column is left once those that name subjects or leak the target are set aside; "
            f"add others, or use one anyway with {argument('keep')}."
        )
    return study


def _with_log_offset(problem: Problem, log_offset: float | None) -> Problem:
    return replace(problem, target=replace(problem.target, log_offset=log_offset))


def _folds_and_scorecard(
    examination: Examination, constraints: Constraints, settings: Settings, bundled: bool
) -> tuple[Dataset, Scorecard, int]:
    """With the learners' seed. The same rows and seed give the same folds under any limits."""
    problem, plan = examination.problem, examination.plan
    order = order_by_content(problem)
    features = constraints.bundle(order) if bundled else order[:, None].tolist()
    rng = np.random.default_rng(settings.seed)
    data = make_dataset(problem, features, plan, rng)
    left_out = [
        part.position >= 0 and constraints.forced_out[part.position]
        for part in problem.target.parts
    ]
    scorecard = Scorecard(
        data, settings.scorer, problem.sample_weights[data.rows], np.flatnonzero(left_out)
    )
    # A scorer that does not suit the target is refused here, before any training.
    scorecard(data.held.constant)
    return data, scorecard, int(rng.integers(2**30))


def _curves(problem: Problem, data: Dataset, report: Reporter) -> Curves:
    """Each feature's curves. Those of a single column also mark its gaps."""
    gaps = {}
    for position, mask in problem.gaps().items():
        feature = int(data.source[data.column == position][0])
        if (data.column[data.source == feature] == position).all():
            gaps[feature] = mask[data.rows]
    return rank_curves(data.inputs, data.source, report, gaps)


def _learners(settings: Settings, data: Dataset, seed: int) -> Mapping[str, Learner]:
    if settings.estimator is not None:
        return {"own": UserModel.suited(settings.estimator, data, seed)}
    # The slowest comes first, so that the others share the second thread.
    known: dict[str, Learner] = {
        "trees": Trees(),
        "ani": NoisyNetworks(settings.hidden, settings.n_networks),
        "linear": RidgeLearner(),
    }
    chosen = {name: learner for name, learner in known.items() if name in settings.learners}
    if not data.kind.rebuilds_columns:
        return chosen
    unused = {"linear", "trees"} if data.targets.shape[1] > MAX_BOOSTED_OUTPUTS else {"linear"}
    others = {name: Rebuilding(learner) for name, learner in chosen.items() if name not in unused}
    return others | {"splines": Rebuilding(Splines())}


def constraints_for(given: Parameters, problem: Problem) -> Constraints:
    return check_constraints(problem, **{name: given[name] for name in LIMITS})


def study_on_path(given: Parameters, study: Study) -> Study:
    """A path's study, with the size and the limits of the selector that goes on from it."""
    before = study.arguments
    if changed := [name for name, value in _path_arguments(given).items() if value != before[name]]:
        raise InputError(
            f"The path was made with another {listing(changed)}; only size, max_features, budget, "
            "min_score and explain can differ, so call fit."
        )
    settings = replace(check_settings(given), seed=study.settings.seed)
    return replace(study, constraints=constraints_for(given, study.problem), settings=settings)


def _path_arguments(given: Parameters) -> dict[str, str]:
    """The arguments that shape a path, as text that can be compared."""
    plain = {
        name: given[name] if name == "cv" else as_data(given[name])
        for name in given
        if name not in (*AFTER_THE_PATH, "n_jobs", "random_state")
    }
    return {
        name: repr(list(value) if isinstance(value, tuple) else value)
        for name, value in plain.items()
    }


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
