"""The final model on a chosen set."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from anidash.learners.dataset import widened
from anidash.learners.final import Final, fit_final
from anidash.learners.protocol import CrossValidated
from anidash.parallel.progress import Reporter
from anidash.selection.evaluate import Evaluator, cross_validate
from anidash.selection.metrics import Evaluation
from anidash.selection.study import Study


@dataclass(frozen=True)
class Fitted:
    """A set's careful model and its quick one, evaluated on the same folds."""

    features: np.ndarray
    final: Final | None
    careful: Evaluation
    quick: Evaluation
    evaluate: Evaluator | None
    """For sets near this one."""


def fit_features(
    study: Study,
    features: np.ndarray,
    learners: Iterable[str],
    warm_start: Mapping[str, CrossValidated],
    penalties: Mapping[str, float],
    report: Reporter,
) -> Fitted:
    data, card = study.data, study.scorecard
    if not features.any():
        return Fitted(features, None, card.baseline, card.baseline, None)
    report(0, "Fitting the final model")
    blend = cross_validate(
        study, data.everywhere(features), learners, warm_start, report.part(0, 0.2)
    )
    final = fit_final(
        data.narrowed(features),
        study.learners,
        blend,
        penalties,
        seed=study.seed,
        n_jobs=study.settings.n_jobs,
        report=report.part(0.2, 1).translated(partial(widened, used=features)),
    )
    return Fitted(
        features,
        final,
        card(final.prediction),
        card(blend.prediction),
        Evaluator.near(study, blend),
    )
