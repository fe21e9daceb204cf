"""Anisotropic noise injection (Grandvalet), and the plain kind, as rankings.

ANI's score is the relevance σ/σ_j. Plain noise injection gives every input a relevance of 1, so it
is scored by the size of the weights that leave each input.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from anidash.core.path import sharpen
from anidash.estimators import ANIClassifier, ANIRegressor
from anidash.fitting import record_columns
from anidash.methods.job import Evidence, Job

OPTIONS = sorted(
    set(ANIRegressor().get_params()) - {"anisotropic", "scaling", "n_jobs", "random_state"}
)


def score(job: Job, **options: Any) -> Evidence:
    found = _fit(job, True, options)
    path = found.model.path_
    return replace(found, replicates=path.relevances[path.best, 1:])


def score_isotropic(job: Job, **options: Any) -> Evidence:
    found = _fit(job, False, options)
    squares = job.totals(np.square(found.model.networks_.input_weights[1:]).mean(axis=1))
    widths = np.maximum(job.totals(np.ones(len(job.source))), 1)
    return replace(found, scores=found.model.fan_out_, replicates=np.sqrt(squares / widths))


def _fit(job: Job, anisotropic: bool, options: dict[str, Any]) -> Evidence:
    given = job.arguments
    model = (ANIRegressor if job.labels is None else ANIClassifier)(
        anisotropic=anisotropic,
        scaling=given["scaling"],
        n_jobs=job.n_jobs,
        random_state=given["random_state"],
        **options,
    )
    if job.labels is not None:
        model.set_params(class_weight=given["class_weight"])
    report = job.report.part(0, 0.3) if job.time_ordered else job.report
    left_out, prediction = model._train(job.problem, model._checked_settings(), report.relay)
    record_columns(model, given["X"])
    details = {"noise_variance": float(model.noise_variance_)}
    found = Evidence(model.relevance_, model=model, details=details)
    if job.time_ordered:
        return replace(found, held_out=_forecasts(job, model))
    if not len(left_out):
        return found
    return replace(found, held_out=[(np.isin(job.kept, left_out), prediction)], error=model.error_)


def _forecasts(
    job: Job, model: ANIClassifier | ANIRegressor
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each fold's predictions by a fit to its past. Out of bag, a row's future would be seen."""
    folds, held_out = job.make_folds(), []
    for i, (training, later) in enumerate(folds):
        report = job.report.part(0.3, 1).part(i / len(folds), (i + 1) / len(folds))
        past = clone(model)
        past._train(job.problem.take(job.kept[training]), model._checked_settings(), report.relay)
        outputs = past.networks_.predict_mean(job.rows.inputs[later])
        held_out.append(
            (later, outputs if job.labels is None else sharpen(outputs, past._sharpness))
        )
    return held_out
