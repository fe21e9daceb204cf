"""The final model on a chosen set, and what a selector stores to predict with it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from anidash.data.encoding import Encoder, fit_encoder
from anidash.learners.dataset import widened
from anidash.learners.final import Final, Parts, fit_final, outputs
from anidash.learners.protocol import CrossValidated
from anidash.parallel.progress import Reporter
from anidash.parallel.workers import one_blas_thread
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
    warm_start: Mapping[str, CrossValidated],
    penalties: Mapping[str, float],
    report: Reporter,
) -> Fitted:
    data, card = study.data, study.scorecard
    if not features.any():
        return Fitted(features, None, card.baseline, card.baseline, None)
    report(0, "Fitting the final model")
    blend = cross_validate(
        study, data.everywhere(features), study.learners, warm_start, report.part(0, 0.2)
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


@dataclass(frozen=True)
class Predictor:
    """It reads the columns at ``positions`` in X. With none, it predicts the ``constant``."""

    parts: Parts
    positions: np.ndarray
    encoder: Encoder | None
    constant: np.ndarray
    floor: float

    @classmethod
    def of(cls, study: Study, fitted: Fitted) -> "Predictor":
        problem, positions = study.problem, study.data.positions(fitted.features)
        constant = np.average(problem.target.values, axis=0, weights=problem.weights)
        if fitted.final is None:
            return cls([], positions, None, constant, study.scorecard.floor)
        encoder = fit_encoder(problem.frame.iloc[:, positions], sentinels=problem.encoder.sentinels)
        return cls(fitted.final.blends[-1], positions, encoder, constant, study.scorecard.floor)

    def outputs(self, frame: pd.DataFrame) -> np.ndarray:
        """Probabilities or scaled values, from a frame of its columns."""
        if self.encoder is None:
            return np.tile(self.constant, (len(frame), 1))
        with one_blas_thread():
            return np.maximum(outputs(self.parts, self.encoder.transform(frame), frame), self.floor)
