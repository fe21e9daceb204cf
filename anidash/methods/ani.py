"""Anisotropic noise injection (Grandvalet), and the plain kind, as rankings.

ANI's score is the relevance σ/σ_j. Plain noise injection gives every input a relevance of 1, so it
is scored by the size of the weights that leave each input.
"""

from typing import Any

import numpy as np

from anidash.estimators import ANIClassifier, ANIRegressor
from anidash.methods.job import Evidence, Job

OPTIONS = sorted(
    set(ANIRegressor().get_params()) - {"anisotropic", "scaling", "n_jobs", "random_state"}
)


def score(job: Job, **options: Any) -> Evidence:
    model = _fit(job, True, options)
    return _evidence(model, model.relevance_, model.path_.relevances[model.path_.best, 1:])


def score_isotropic(job: Job, **options: Any) -> Evidence:
    model = _fit(job, False, options)
    squares = job.totals(np.square(model.networks_.input_weights[1:]).mean(axis=1))
    widths = np.maximum(job.totals(np.ones(len(job.source))), 1)
    return _evidence(model, model.fan_out_, np.sqrt(squares / widths))


def _fit(job: Job, anisotropic: bool, options: dict[str, Any]) -> Any:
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
    return model.fit(
        given["X"],
        given["y"],
        sample_weight=given["sample_weight"],
        groups=given["groups"],
        progress=job.report.relay,
    )


def _evidence(model: Any, scores: np.ndarray, replicates: np.ndarray) -> Evidence:
    return Evidence(
        scores,
        replicates,
        errors=(model.error_, model.constant_error_),
        model=model,
        details={"noise_variance": float(model.noise_variance_)},
    )
