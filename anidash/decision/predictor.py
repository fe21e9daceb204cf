"""The final model of a decision, with the encoding of the columns that it reads."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from anidash.data.cells import Marks, blank_sentinels
from anidash.data.encoding import Encoder
from anidash.learners.stacking import Parts, outputs
from anidash.parallel.workers import one_blas_thread
from anidash.targets.kind import Calibration

CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Predictor:
    """It reads the columns at ``positions`` in X. With none, it predicts the ``constant``.

    Attributes
    ----------
    encoder : Encoder or None
        None if no model needs encoded inputs.
    calibration : dict
        What the kind of target learnt from out-of-fold predictions, for intervals and survival.
    shrinkage : float
        The factor by which the models' departures from the ``constant`` are multiplied.
    """

    parts: Parts
    positions: np.ndarray
    encoder: Encoder | None
    constant: np.ndarray
    floor: float
    sentinels: Marks = ()
    calibration: Calibration = field(default_factory=dict)
    shrinkage: float = 1.0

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
