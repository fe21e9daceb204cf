"""Gathering what was measured into a frozen `Selection`: the curve, the targets and the facts."""

from collections.abc import Iterable
from dataclasses import asdict, replace

import numpy as np

from anidash.learners import networks
from anidash.learners.final import weights_by_learner
from anidash.results.selection import Column, CurvePoint, Metrics, Selection, TargetResult
from anidash.selection.choose import standard_error
from anidash.selection.eliminate import Path
from anidash.selection.estimates import Correction, metrics_of, toward
from anidash.selection.fitted import Fitted
from anidash.selection.metrics import Evaluation
from anidash.selection.study import Study
from anidash.selection.verdicts import Ranked

RARE_CLASS = 0.2
"""A class is rare if it has less than this share of an even part."""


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

    def mean_miss(evaluation: Evaluation, correction: Correction, power: int) -> np.ndarray:
        misses = np.abs(evaluation.prediction - held.targets) * target.scale
        return np.average(misses**power, 0, held.weights) * correction.squared ** (power / 2)

    errors, baseline = mean_miss(*kept, 2), mean_miss(card.baseline, Correction(), 2)
    scores = 1 - np.divide(errors, baseline, out=np.ones(len(errors)), where=baseline > 0)
    figures = np.column_stack([errors, mean_miss(*full, 2), baseline, scores, mean_miss(*kept, 1)])
    return tuple(
        TargetResult(name, *row) for name, row in zip(target.names, figures.tolist(), strict=True)
    )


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
        columns=columns,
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
    )
