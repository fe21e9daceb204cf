"""Gathering what was measured into a frozen `Selection`.

`facts_of` gives what holds for any set, and `describe` completes that for one. Selecting, revising
and a preview all go through it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from anidash.results.selection import Column, Reason, Selection, SurvivalCurve, TargetResult
from anidash.selection import verdicts
from anidash.selection.choose import REBUILT_SCORE
from anidash.selection.curve import places, point, with_offers
from anidash.selection.estimates import metrics_of
from anidash.selection.explain import best_first, explain
from anidash.selection.path import Measured, SelectionPath
from anidash.selection.scorecard import Evaluation
from anidash.selection.study import Study
from anidash.stats.figures import Metrics
from anidash.stats.survival import kaplan_meier
from anidash.targets.survival import Survival

RARE_CLASS_SHARE = 0.2
"""A class is rare if it has less than this share of an even part."""
CURVE_POINTS = 80
MAX_SOURCES, MIN_SOURCE_SHARE = 3, 0.2
"""A rebuilt column's sources are those that it needs this share as much as the first."""


def describe(
    path: SelectionPath,
    facts: Selection,
    result: Measured,
    kept: np.ndarray,
    reasons: list[Reason],
    explained: bool,
) -> Selection:
    """The ``facts``, completed for one set. ``kept`` and ``reasons`` are by column."""
    study, evaluation = path.study, result.evaluation
    order = best_first(path, result.features)
    place = places_for(path, order)
    explanation = explain(path, result, order, facts.choices.get("short"), explained)
    chosen = point(study, kept, place, result)
    targets = target_results(study, evaluation, [target.full_error for target in facts.targets])
    columns = verdicts.columns_of(path, result, kept, reasons, place, explanation)
    return replace(
        facts,
        columns=with_rebuilt(path, result.features, columns, targets),
        targets=targets,
        curve=with_offers(facts.curve, facts.choices.values(), chosen),
        metrics=chosen.metrics,
        baseline=metrics_of(study.scorecard, study.scorecard.baseline),
        cost=chosen.cost if study.constraints.priced else None,
        survival_curves=survival_curves(study, evaluation) if chosen.measured else (),
        explained=explained,
    )


def places_for(path: SelectionPath, first: np.ndarray) -> np.ndarray:
    """(column,): its place, if these features lead and the others follow in the path's order."""
    order = path.projected.order
    return places(path.study, np.append(first, order[~np.isin(order, first)]))


def target_results(
    study: Study, evaluation: Evaluation, full_errors: Sequence[float]
) -> tuple[TargetResult, ...]:
    names, baseline, has_classes = (
        study.problem.target.names,
        study.scorecard.baseline,
        study.kind.has_classes,
    )
    full_errors = [*full_errors, *[np.nan] * len(names)][: len(names)]
    if len(names) == 1:
        score = evaluation.target_skills[0] if study.kind.score_is_skill else 1 - evaluation.error
        errors = evaluation.error, full_errors[0], baseline.error
        return (
            TargetResult(names[0], *errors, float(score), evaluation.others.get("mae", np.nan)),
        )
    maes = np.where(has_classes, np.nan, evaluation.target_maes)
    figures = np.column_stack(
        [
            evaluation.target_errors,
            full_errors,
            baseline.target_errors,
            evaluation.target_skills,
            maes,
        ]
    )
    return tuple(
        replace(TargetResult(name, *row), classes=is_class)
        for name, row, is_class in zip(names, figures.tolist(), has_classes.tolist(), strict=True)
    )


def with_rebuilt(
    path: SelectionPath,
    features: np.ndarray,
    columns: tuple[Column, ...],
    targets: tuple[TargetResult, ...],
) -> tuple[Column, ...]:
    """With no target: how well each other column is rebuilt, and mostly from which."""
    study = path.study
    if not study.rebuilds:
        return columns
    projection, first = (
        path.projected.covering(study.data, features),
        study.by_feature(np.arange(len(columns))),
    )
    missed = (projection.without_each(features) - projection.losses(features)) * features[:, None]
    result = list(columns)
    for part, result_of_part, rises in zip(
        study.problem.target.parts, targets, missed.T, strict=True
    ):
        if columns[part.position].verdict != "keep":
            sources = np.argsort(-rises, kind="stable")[:MAX_SOURCES]
            names = tuple(
                columns[first[j]].name for j in sources if rises[j] > MIN_SOURCE_SHARE * rises.max()
            )
            result[part.position] = replace(
                columns[part.position], rebuilt=result_of_part.score, rebuilt_from=names
            )
    return tuple(result)


def survival_curves(study: Study, evaluation: Evaluation) -> tuple[SurvivalCurve, ...]:
    data, held = study.data, study.data.held
    if not isinstance(data.kind, Survival):
        return ()
    rows, first = np.unique(held.rows, return_index=True)
    risk = (evaluation.prediction - held.constant)[first, 0]
    thirds = np.searchsorted(np.quantile(risk, [1 / 3, 2 / 3]), risk)
    curves = []
    for third in np.unique(thirds).tolist():
        members = rows[thirds == third]
        event, time = data.truth[members].T
        times, survival = kaplan_meier(event, time, data.weights[members])
        # The estimate's tail rests on a handful of rows, and an even grid names no row's time.
        grid = np.linspace(0, np.quantile(time, 0.97), CURVE_POINTS)
        heights = np.append(1, survival)[np.searchsorted(times, grid, "right")]
        name = ("lowest", "middle", "highest")[third] if np.ptp(thirds) else "all"
        curves.append(
            SurvivalCurve(
                name, len(members), int(event.sum()), (*grid.tolist(),), (*heights.tolist(),)
            )
        )
    return tuple(curves)


def facts_of(path: SelectionPath, full: Evaluation) -> Selection:
    """What holds whichever set is chosen. The set's own fields are empty."""
    study, widest = path.study, path.elimination.steps[0]
    problem, limits = study.problem, study.constraints
    settings, card = study.settings, study.scorecard
    trees, classes = widest.blend.parts.get("trees"), problem.target.classes
    full_errors = [target.error for target in target_results(study, full, [])]
    default_goal = study.rebuilds and not limits.limited and settings.size != "short"
    shares = problem.weights @ problem.target.values / len(problem.weights)
    class_weight = problem.options["class_weight"]
    if class_weight is not None:
        class_weight = "balanced" if isinstance(class_weight, str) else "custom"
    return Selection(
        columns=(),
        targets=target_results(study, card.baseline, full_errors),
        curve=(),
        task=problem.target.task,
        metrics=Metrics(),
        full=metrics_of(card, full),
        baseline=metrics_of(card, card.baseline),
        learners=(),
        signal=path.elimination.signal,
        margin=path.margin,
        validation=study.examination.plan.kind,
        validation_column=study.examination.plan.column,
        n_rows=len(problem.inputs),
        n_rows_used=len(study.data.inputs) + int((problem.weights == 0).sum()),
        scoring=settings.scoring,
        log_target=settings.log_target,
        weighted=bool(np.ptp(problem.sample_weights)),
        class_weight=class_weight,
        n_classes=0 if classes is None else len(classes),
        rare_classes=()
        if classes is None
        else tuple(classes[shares < RARE_CLASS_SHARE / len(classes)].tolist()),
        trees_error=np.nan if trees is None else card(trees.prediction).error,
        full_cost=float(limits.prices.sum()) if limits.priced else None,
        unpriced=tuple(limits.unpriced),
        max_features=int(limits.max_features) if limits.max_features < np.inf else None,
        budget=limits.budget if limits.budget < np.inf else None,
        min_score=REBUILT_SCORE if limits.min_score is None and default_goal else limits.min_score,
        screened_to=widest.size if widest.size < study.candidates.sum() else None,
        findings=study.examination.findings,
        table_notes=tuple(problem.notes),
        size=settings.size,
    )
