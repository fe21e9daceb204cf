"""What a decision keeps for later checks: its columns' profiles and its promised errors."""

import numpy as np

from anidash.data.target import RECONSTRUCTION, SURVIVAL
from anidash.monitoring.checking import Reference
from anidash.monitoring.errors import Promise, audit_rows, explained_errors
from anidash.monitoring.profiles import profile_of
from anidash.results.selection import Selection
from anidash.selection.estimates import ratio_interval
from anidash.selection.metrics import residuals_of
from anidash.selection.path import Measured
from anidash.selection.study import Study

LEAST_BRIER = 0.01
"""Separable classes have next to no loss, and any under this is as good."""
LEAST_LOST = 0.03
"""Of a rebuilt column's variance. One that is rebuilt better than this is as good as measured."""


def reference_of(study: Study, measured: Measured) -> Reference:
    problem, data, plan = study.problem, study.data, study.examination.plan
    profiles = [
        profile_of(problem.frame.iloc[:, j], problem.encoder.kinds[j], plan)
        for j in data.positions(measured.features).tolist()
    ]
    explained, class_weights = np.zeros(len(data)), None
    if not study.rebuilds:
        residuals = residuals_of(data, measured.evaluation)[0] * data.weights[:, None]
        explained = explained_errors(study.curves, residuals, data.units)[0]
    if problem.options["class_weight"] is not None:
        factors, marks = problem.weights / problem.sample_weights, problem.target.values
        class_weights = factors @ marks / marks.sum(axis=0)
    return Reference(
        profiles=tuple(profiles),
        promises=_promises(study, measured),
        explained=study.by_column(explained),
        class_weights=class_weights,
        sentinels=problem.encoder.sentinels,
        target_columns=tuple(problem.y.columns),
    )


def audit_size(selection: Selection, reference: Reference) -> int:
    dropped = selection.named("undecided", "replaceable", "drop")
    if selection.task != RECONSTRUCTION:
        return audit_rows(reference.promises, len(dropped))
    rebuilt = tuple(promise for promise in reference.promises if promise.name in dropped)
    return audit_rows(rebuilt or reference.promises, 0)


def _promises(study: Study, measured: Measured) -> tuple[Promise, ...]:
    evaluation = measured.evaluation
    card, held, target = study.scorecard, study.data.held, study.data.target
    observed, guessed = (
        target.by_target(np.square(prediction - held.targets))
        for prediction in (evaluation.prediction, held.constant)
    )
    squares = observed + (1 - measured.claimed) * (guessed - observed)
    owners = np.unique(target.owner, return_index=True)[1]
    n_rows, promises = len(np.unique(held.rows)), []
    for k, (name, first) in enumerate(zip(target.names, owners.tolist(), strict=True)):
        losses, baseline = card.by_unit(squares[:, k]), float(card.variances[k])
        measure, floor, unit = "RMSE", 1e-9, float(target.scale[first] ** 2)
        if target.task == SURVIVAL:
            measure, losses, baseline = "concordance", evaluation.unit_losses, 0.5
        elif target.classes is not None:
            halved = 2 if len(target.classes) == 2 else 1
            measure, floor, losses, baseline = (
                "Brier score",
                LEAST_BRIER,
                losses / halved,
                baseline / halved,
            )
        elif target.parts and target.parts[k].classes is not None:
            measure, floor = "Brier score", LEAST_BRIER / unit
        elif study.settings.log_target:
            measure = "RMSE of the logarithm"
        share = (
            1.0 if target.measured is None else max(target.measured[held.rows, first].mean(), 1e-9)
        )
        loss = ratio_interval(card, losses / share, card.unit_shares)
        noise = float(np.log(loss.high / loss.value) / 1.96) if loss.value > 0 else 0.0
        by_row = held.standard_error(losses[held.units]) / (held.mean(losses[held.units]) or np.inf)
        promises.append(
            Promise(
                name=name,
                measure=measure,
                loss=loss.value,
                baseline=baseline / share,
                noise=noise,
                spread=float(by_row * np.sqrt(n_rows * share)),
                floor=max(floor, LEAST_LOST) if study.rebuilds else floor,
                unit=unit,
            )
        )
    return tuple(promises)
