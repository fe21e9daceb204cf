"""Gathering what was measured into a frozen `Selection`: the curve, the targets and the facts."""

from collections.abc import Iterable
from dataclasses import asdict, replace

import numpy as np

from anidash.data.survival import kaplan_meier
from anidash.data.target import SURVIVAL
from anidash.learners import networks, splines
from anidash.learners.final import weights_by_learner
from anidash.results.selection import (
    Column,
    CurvePoint,
    Metrics,
    Selection,
    SurvivalCurve,
    TargetResult,
)
from anidash.selection.choose import standard_error
from anidash.selection.eliminate import Path
from anidash.selection.estimates import Correction, metrics_of, toward
from anidash.selection.fitted import Fitted
from anidash.selection.metrics import Evaluation
from anidash.selection.study import Study
from anidash.selection.verdicts import Ranked

RARE_CLASS = 0.2
"""A class is rare if it has less than this share of an even part."""
CURVE_POINTS = 80


def ranked_by(path: Path, size: int) -> Ranked:
    study, ranking = path.study, path.ranking
    with_networks = [step.blend.parts["ani"] for step in path.steps if "ani" in step.blend.parts]
    if with_networks:
        relevance = networks.relevance(with_networks[-1].state)
    else:
        importance = path.steps[-1].importance[-1]
        relevance = np.sqrt(importance / (importance[study.candidates].mean() or 1))
    return Ranked(
        place=study.by_column(ranking[-1], len(study.problem.names)),
        relevance=study.by_column(relevance),
        votes=np.mean([study.columns(own < size) for own in ranking[:-1]], axis=0),
        n_folds=len(ranking) - 1,
        associated=study.by_column(path.associated),
    )


def point(
    study: Study,
    columns: np.ndarray,
    place: np.ndarray,
    evaluation: Evaluation,
    correction: Correction,
) -> CurvePoint:
    card, names, limits = study.scorecard, study.problem.names, study.constraints
    order = np.argsort(place, kind="stable")
    return CurvePoint(
        columns=tuple(names[j] for j in order[columns[order]]),
        metrics=metrics_of(card, evaluation, correction),
        standard_error=float(standard_error(evaluation.errors, card.unit_shares)),
        cost=limits.cost(columns) if limits.priced else np.nan,
    )


def path_points(
    path: Path, curve: dict[int, Evaluation], fitted: Fitted, place: np.ndarray
) -> list[CurvePoint]:
    """From no column upwards, corrected for the care that the final model was fitted with."""
    study, card = path.study, path.study.scorecard
    care = Correction.between(fitted.careful, fitted.quick)
    points = [point(study, np.zeros(len(place), bool), place, card.baseline, Correction())]
    for size, own in curve.items():
        correction = (
            care
            if size >= fitted.features.sum()
            else toward(care, own, fitted.quick, card.baseline)
        )
        points.append(point(study, study.columns(path.ranking[-1] < size), place, own, correction))
    if max(curve) < study.candidates.sum():
        # The widest step stands for all columns, since its screening was done inside the folds.
        points.append(point(study, study.columns(study.candidates), place, curve[max(curve)], care))
    return points


def with_chosen(points: Iterable[CurvePoint], chosen: CurvePoint) -> tuple[CurvePoint, ...]:
    """With prices, only the points that are better than every cheaper one."""
    size, chosen = len(chosen.columns), replace(chosen, chosen=True)
    points = [*(replace(own, chosen=False) for own in points if len(own.columns) != size), chosen]
    if not np.isnan(chosen.cost):
        loss = chosen.metrics.loss.value
        by_cost = sorted(points, key=lambda own: (own.cost, len(own.columns)))
        points = []
        for own in by_cost:
            better = not points or own.metrics.loss.value < points[-1].metrics.loss.value
            # The search beat such a set on the same folds, whatever the path's estimate of it.
            beaten = own.cost <= chosen.cost and own.metrics.loss.value < loss and own.columns
            if own is chosen or (better and not beaten):
                points.append(own)
    return tuple(sorted(points, key=lambda own: len(own.columns)))


def target_results(
    study: Study, kept: tuple[Evaluation, Correction], full: tuple[Evaluation, Correction]
) -> tuple[TargetResult, ...]:
    card, target, held = study.scorecard, study.problem.target, study.data.held
    if len(target.names) == 1:
        own, whole = metrics_of(card, *kept), metrics_of(card, *full)
        score = own.others.get("r2", 1 - own.error.value)
        three = own.error.value, whole.error.value, card.baseline.error
        return (TargetResult(target.names[0], *three, score, own.others.get("mae", np.nan)),)
    measured = np.ones(held.targets.shape, bool)
    if study.data.target.measured is not None:
        measured = study.data.target.measured[held.rows]
    weights = held.weights[:, None] * measured[:, np.unique(target.owner, return_index=True)[1]]
    classes = [part.classes is not None for part in target.parts] or [False] * len(target.names)

    def mean(values: np.ndarray) -> np.ndarray:
        return (weights * values).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-300)

    def mean_miss(evaluation: Evaluation, correction: Correction, power: int) -> np.ndarray:
        misses = np.abs(evaluation.prediction - held.targets) * target.scale
        return mean(target.by_target(misses**power)) * correction.squared ** (power / 2)

    def errors(evaluation: Evaluation, correction: Correction) -> np.ndarray:
        squared = mean_miss(evaluation, correction, 2)
        if not any(classes):
            return squared
        wrong = target.decode(evaluation.prediction) != target.decode(held.targets)
        return np.where(classes, mean(wrong.to_numpy()), squared)

    constant = card.baseline, Correction()
    left, baseline = mean_miss(*kept, 2), mean_miss(*constant, 2)
    scores = 1 - np.divide(left, baseline, out=np.ones(len(left)), where=baseline > 0)
    maes = np.where(classes, np.nan, mean_miss(*kept, 1))
    figures = np.column_stack([errors(*kept), errors(*full), errors(*constant), scores, maes])
    return tuple(
        replace(TargetResult(name, *row), classes=is_class)
        for name, row, is_class in zip(target.names, figures.tolist(), classes, strict=True)
    )


def with_rebuilt(
    study: Study, columns: tuple[Column, ...], targets: tuple[TargetResult, ...]
) -> tuple[Column, ...]:
    """With no target: how well each other column is rebuilt, and mostly from which."""
    kept = np.array([column.verdict == "keep" for column in columns])
    if not study.rebuilds:
        return columns
    features, first = study.by_feature(kept), study.by_feature(np.arange(len(kept)))
    sources = splines.sweep(study.data, -1, features).sources() if features.any() else None
    result = list(columns)
    for k, (part, own) in enumerate(zip(study.problem.target.parts, targets, strict=True)):
        if not kept[part.position]:
            names = tuple(columns[first[j]].name for j in (sources[k] if sources else ()))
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


def learners_of(fitted: Fitted) -> tuple[tuple[str, float], ...]:
    return weights_by_learner(fitted.final.blends[-1]) if fitted.final else ()


def selection_of(
    path: Path,
    columns: tuple[Column, ...],
    targets: tuple[TargetResult, ...],
    curve: tuple[CurvePoint, ...],
    fitted: Fitted,
    full: Metrics,
) -> Selection:
    study = path.study
    problem, limits, settings, card = (
        study.problem,
        study.constraints,
        study.settings,
        study.scorecard,
    )
    chosen = next(own for own in curve if own.chosen)
    trees, classes = path.steps[-1].blend.parts.get("trees"), problem.target.classes
    shares = problem.weights @ problem.target.values / len(problem.weights)
    class_weight = problem.options["class_weight"]
    if class_weight is not None:
        class_weight = "balanced" if isinstance(class_weight, str) else "custom"
    return Selection(
        columns=with_rebuilt(study, columns, targets),
        targets=targets,
        curve=curve,
        task=problem.target.task,
        loss_name=card.loss_name,
        metrics=chosen.metrics,
        full=full,
        baseline=metrics_of(card, card.baseline, Correction()),
        learners=learners_of(fitted),
        signal=path.signal,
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
        cost=chosen.cost if limits.priced else None,
        full_cost=float(limits.prices.sum()) if limits.priced else None,
        unpriced=tuple(limits.unpriced),
        max_features=int(limits.max_features) if limits.max_features < np.inf else None,
        budget=limits.budget if limits.budget < np.inf else None,
        min_score=limits.min_score,
        screened_to=int(path.sizes[-1]) if path.sizes[-1] < study.candidates.sum() else None,
        findings=tuple(map(asdict, study.examination.findings)),
        table_notes=tuple(problem.notes),
        survival_curves=survival_curves(study, fitted.careful),
    )
