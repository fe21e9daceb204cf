"""What a selector stores to predict: the model, its encoding, and its out-of-fold residuals."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from anidash.data.encoding import Encoder, fit_encoder
from anidash.data.missing import Marks, blank_sentinels
from anidash.data.target import SURVIVAL
from anidash.learners.hazards import Hazard, fit_hazard
from anidash.learners.models import Parts, outputs
from anidash.parallel.workers import one_blas_thread
from anidash.selection.path import Measured
from anidash.selection.study import Study

COVERAGE = 0.9
ROWS_A_BIN, MOST_BINS = 200, 6
"""Residuals are binned by the prediction, since errors often grow with it."""
CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Predictor:
    """It reads the columns at ``positions`` in X. With none, it predicts the ``constant``.

    Attributes
    ----------
    encoder : Encoder or None
        None if no model needs encoded inputs.
    residuals : array (output, 3, bin) or None
        For numbers: some predictions, and the lower and upper quantiles of the residuals there.
    shrinkage : float
        The factor by which the models' departures from the ``constant`` are multiplied.
    """

    parts: Parts
    positions: np.ndarray
    encoder: Encoder | None
    constant: np.ndarray
    floor: float
    sentinels: Marks = ()
    residuals: np.ndarray | None = None
    hazard: Hazard | None = None
    shrinkage: float = 1.0

    @classmethod
    def of(cls, study: Study, measured: Measured, parts: Parts) -> "Predictor":
        problem, positions = study.problem, study.data.positions(measured.features)
        held, risk = study.data.held, measured.evaluation.prediction
        sentinels = problem.encoder.sentinels
        encoder = residuals = hazard = None
        if any(model.get("feed", "encoded") == "encoded" for _, model in parts):
            encoder = fit_encoder(problem.frame.iloc[:, positions], sentinels=sentinels)
        if problem.target.task == SURVIVAL:
            event, time = study.data.truth[held.rows].T
            hazard = fit_hazard(risk[:, 0], event, time, held.weights)
        elif problem.target.classes is None:
            residuals = _residual_quantiles(study, risk)
        constant = np.average(problem.target.values, axis=0, weights=problem.weights)
        floor = study.scorecard.floor
        return cls(
            parts,
            positions,
            encoder,
            constant,
            floor,
            sentinels,
            residuals,
            hazard,
            measured.shrinkage,
        )

    @property
    def lacks_model(self) -> bool:
        """As after saving a decision that the user's own model made."""
        return bool(len(self.positions)) and not self.parts

    def outputs(self, frame: pd.DataFrame) -> np.ndarray:
        """Probabilities or scaled values, from a frame of its columns."""
        result = np.tile(self.constant, (len(frame), 1)).astype(float)
        width = frame.shape[1] if self.encoder is None else len(self.encoder.source)
        step = max(CELLS_AT_ONCE // max(width + len(self.constant), 1), 1)
        with one_blas_thread():
            for start in range(0, len(frame) if self.parts else 0, step):
                rows = blank_sentinels(frame.iloc[start : start + step], self.sentinels)
                inputs = (
                    np.empty((len(rows), 0))
                    if self.encoder is None
                    else self.encoder.transform(rows)
                )
                departures = outputs(self.parts, inputs, rows) - self.constant
                result[start : start + step] += self.shrinkage * departures
        return np.maximum(result, self.floor)

    def interval(self, predictions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        assert self.residuals is not None
        low, high = (
            np.column_stack(
                [
                    np.interp(own, table[0], table[end])
                    for own, table in zip(predictions.T, self.residuals, strict=True)
                ]
            )
            for end in (1, 2)
        )
        return predictions + np.minimum(low, 0), predictions + np.maximum(high, 0)


def _residual_quantiles(study: Study, prediction: np.ndarray) -> np.ndarray:
    """With the conformal allowance for a finite sample."""
    held, measured = study.data.held, study.data.target.measured
    n_rows = len(np.unique(held.rows))
    count = int(np.clip(n_rows // ROWS_A_BIN, 1, MOST_BINS))
    tail = max((1 - COVERAGE) / 2 - 0.5 * count / n_rows, 0)
    tables = np.zeros((prediction.shape[1], 3, count))
    for k, table in enumerate(tables):
        rows = np.argsort(prediction[:, k], kind="stable")
        rows = rows if measured is None else rows[measured[held.rows[rows], k]]
        for i, part in enumerate(np.array_split(rows, count) if len(rows) >= count else ()):
            residuals = held.targets[part, k] - prediction[part, k]
            table[0, i] = prediction[part, k].mean()
            table[1:, i] = np.quantile(
                residuals, [tail, 1 - tail], method="inverted_cdf", weights=held.weights[part]
            )
    return tables
