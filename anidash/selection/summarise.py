"""Gathering what was measured into a frozen `Selection`: the targets and the facts."""

from dataclasses import asdict, replace

import numpy as np

from anidash.data.survival import kaplan_meier
from anidash.data.target import SURVIVAL
from anidash.results.selection import Column, Metrics, Selection, SurvivalCurve, TargetResult
from anidash.selection.choose import REBUILT
from anidash.selection.estimates import Care, metrics_of
from anidash.selection.metrics import Evaluation
from anidash.selection.path import Path
from anidash.selection.study import Study

RARE_CLASS = 0.2
"""A class is rare if it has less than this share of an even part."""
CURVE_POINTS = 80
MOST_SOURCES, LEAST_SOURCE = 3, 0.2
"""A rebuilt column's sources are those that it needs this share as much as the first."""


def places(path: Path, order: np.ndarray) -> np.ndarray:
    """(column,): where its feature comes in an order of all features. Other columns come last."""
    return path.study.by_column(order.argsort(), len(path.study.problem.names))


def target_results(
    study: Study, evaluation: Evaluation, full_errors: list[float], care: Care = Care()
) -> tuple[TargetResult, ...]:
    card, target, held = study.scorecard, study.problem.target, study.data.held
    full_errors = [*full_errors, *[np.nan] * len(target.names)][: len(target.names)]
    if len(target.names) == 1:
        own = metrics_of(card, evaluation, care)
        score = own.others.get("r2", 1 - own.error.value)
        three = own.error.value, full_errors[0], card.baseline.error
        return (TargetResult(target.names[0], *three, score, own.others.get("mae", np.nan)),)
    measured = np.ones(held.targets.shape, bool)
    if study.data.target.measured is not None:
        measured = study.data.target.measured[held.rows]
    weights = held.weights[:, None] * measured[:, np.unique(target.owner, return_index=True)[1]]
    classes = [part.classes is not None for part in target.parts] or [False] * len(target.names)

    def mean(values: np.ndarray) -> np.ndarray:
        return (weights * values).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-300)

    def mean_miss(result: Evaluation, power: int) -> np.ndarray:
        misses = np.abs(result.prediction - held.targets) * target.scale
        factor = care.squared ** (power / 2) if result is evaluation else 1
        return mean(target.by_target(misses**power)) * factor

    def errors(result: Evaluation) -> np.ndarray:
        if not any(classes):
            return mean_miss(result, 2)
        wrong = target.decode(result.prediction) != target.decode(held.targets)
        return np.where(classes, mean(wrong.to_numpy()), mean_miss(result, 2))

    left, baseline = mean_miss(evaluation, 2), mean_miss(card.baseline, 2)
    scores = 1 - np.divide(left, baseline, out=np.ones(len(left)), where=baseline > 0)
    maes = np.where(classes, np.nan, mean_miss(evaluation, 1))
    figures = np.column_stack(
        [errors(evaluation), full_errors, errors(card.baseline), scores, maes]
    )
    return tuple(
        replace(TargetResult(name, *row), classes=is_class)
        for name, row, is_class in zip(target.names, figures.tolist(), classes, strict=True)
    )


def with_rebuilt(
    path: Path, features: np.ndarray, columns: tuple[Column, ...], targets: tuple[TargetResult, ...]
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
    for part, own, rises in zip(study.problem.target.parts, targets, missed.T, strict=True):
        if columns[part.position].verdict != "keep":
            sources = np.argsort(-rises, kind="stable")[:MOST_SOURCES]
            names = tuple(
                columns[first[j]].name for j in sources if rises[j] > LEAST_SOURCE * rises.max()
            )
            result[part.position] = replace(
                columns[part.position], rebuilt=own.score, rebuilt_from=names
            )
    return tuple(result)


def survival_curves(study: Study, evaluation: Evaluation) -> tuple[SurvivalCurve, ...]:
    data, held = study.data, study.data.held
    if data.target.task != SURVIVAL:
        return ()
    rows, first = np.unique(held.rows, return_index=True)
    risk = (evaluation.prediction - held.constant)[first, 0]
    thirds = np.searchsorted(np.quantile(risk, [1 / 3, 2 / 3]), risk)
    curves = []
    for third in np.unique(thirds).tolist():
        own = rows[thirds == third]
        event, time = data.truth[own].T
        times, survival = kaplan_meier(event, time, data.weights[own])
        # The estimate's tail rests on a handful of rows, and an even grid names no row's time.
        grid = np.linspace(0, np.quantile(time, 0.97), CURVE_POINTS)
        heights = np.append(1, survival)[np.searchsorted(times, grid, "right")]
        name = ("lowest", "middle", "highest")[third] if np.ptp(thirds) else "all"
        curves.append(
            SurvivalCurve(name, len(own), int(event.sum()), (*grid.tolist(),), (*heights.tolist(),))
        )
    return tuple(curves)


def facts_of(path: Path, full: tuple[Evaluation, Care]) -> Selection:
    """What holds whichever set is chosen. The set's own fields are empty."""
    study, widest = path.study, path.elimination.steps[0]
    problem, limits = study.problem, study.constraints
    settings, card = study.settings, study.scorecard
    trees, classes = widest.blend.parts.get("trees"), problem.target.classes
    full_errors = [target.error for target in target_results(study, full[0], [], full[1])]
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
        loss_name=card.loss_name,
        metrics=Metrics(),
        full=metrics_of(card, *full),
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
        rare_classes=()
        if classes is None
        else tuple(classes[shares < RARE_CLASS / len(classes)].tolist()),
        trees_error=np.nan if trees is None else card(trees.prediction).error,
        full_cost=float(limits.prices.sum()) if limits.priced else None,
        unpriced=tuple(limits.unpriced),
        max_features=int(limits.max_features) if limits.max_features < np.inf else None,
        budget=limits.budget if limits.budget < np.inf else None,
        min_score=REBUILT if limits.min_score is None and default_goal else limits.min_score,
        screened_to=widest.size if widest.size < study.candidates.sum() else None,
        findings=tuple(map(asdict, study.examination.findings)),
        table_notes=tuple(problem.notes),
        size=settings.size,
    )
