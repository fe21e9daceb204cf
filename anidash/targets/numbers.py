"""One or several numeric targets. Each is a standardised output, under squared loss."""

from typing import Any, get_args

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score

from anidash.data import cells
from anidash.data.target import Target, as_target_frame, require_finite
from anidash.errors import InputError
from anidash.phrases import listing, quoted
from anidash.targets.kind import Kind, Observed, TargetSource, Use
from anidash.targets.measure import Measure

RMSE = Measure(
    "RMSE",
    "root",
    "Root mean squared error: the typical size of a miss, in the units of the target.",
)
UNEXPLAINED = Measure(
    "unexplained share",
    "loss",
    "The share of a target's variation that is not predicted (1 − R²), averaged.",
)


class Numbers(Kind):
    name = "regression"
    allows = frozenset(get_args(Use))
    metric = "mean squared error"
    other_measures = (
        "MAE is the mean size of a miss. R² is the share of the target's variation that is "
        "predicted."
    )

    @classmethod
    def has_value(cls, table: pd.DataFrame) -> np.ndarray:
        return ~np.isnan(_numbers(table)).any(axis=1)

    @classmethod
    def fit(cls, source: TargetSource) -> Target:
        return fit_numbers(cls.name, source.table, source.is_vector)

    def encode(self, table: pd.DataFrame) -> np.ndarray:
        numbers, offset = _numbers(table), self.target.log_offset
        if offset is not None:
            if (numbers + offset <= 0).any():
                raise InputError(
                    "The decision is of the target's logarithm, but a new target is too low to "
                    "have one; correct it."
                )
            numbers = np.log(numbers + offset)
        values = (numbers - self.target.center) / self.target.scale
        return np.where(np.isfinite(values), values, np.nan)

    def as_given(self, table: pd.DataFrame, values: np.ndarray) -> np.ndarray:
        numbers = _numbers(table)
        return numbers[:, 0] if self.target.is_vector and numbers.shape[1] == 1 else numbers

    def other_figures(self, outputs: np.ndarray, observed: Observed) -> dict[str, float]:
        misses = np.abs(outputs - observed.values) * self.target.scale
        return {"mae": float(observed.mean(misses[:, 0]))} if misses.shape[1] == 1 else {}

    def score(self, outputs: np.ndarray, table: pd.DataFrame, weights: np.ndarray) -> float:
        """R² of what `predict` gives, as for any regressor."""
        known = self.has_value(table)
        predicted = self.predict(outputs[known])
        return float(r2_score(_numbers(table)[known], predicted, sample_weight=weights[known]))

    @classmethod
    def measure(cls, n_targets: int) -> Measure:
        return RMSE if n_targets == 1 else UNEXPLAINED

    def predict(self, outputs: np.ndarray) -> Any:
        numbers, offset = self.decode(outputs), self.target.log_offset
        return numbers if offset is None else np.maximum(np.exp(numbers) - offset, 0)


def _numbers(table: pd.DataFrame) -> np.ndarray:
    return np.column_stack([target_numbers(column) for _, column in table.items()])


def target_numbers(column: pd.Series) -> np.ndarray:
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object).infer_objects()
    if not cells.holds_numbers(column.dtype) and cells.meaning(column) != "number":
        example = listing(column.dropna().astype(str).unique(), most=3)
        raise InputError(
            f"Regression needs numbers, but the target {quoted(column.name)} holds {example}; "
            "turn them into numbers, or use classification."
        )
    return cells.to_numbers(column)


def fit_numbers(task: str, table: pd.DataFrame, is_vector: bool) -> Target:
    names, notes = list(table.columns), []
    numbers = _numbers(table)
    for k, name in enumerate(names):
        column = numbers[:, k]
        require_finite(column, name)
        if column.min() == column.max():
            notes.append(f"The target {quoted(name)} is constant, so no column can explain it.")
    center, scale = numbers.mean(axis=0), numbers.std(axis=0)
    scale[(np.ptp(numbers, axis=0) == 0) | (scale == 0)] = 1
    values = ((numbers - center) / scale).astype(np.float32)
    return Target(task, None, names, values, None, scale, center, notes, is_vector)


def logarithm(y: Any, task: str) -> tuple[Any, float]:
    """The logarithm of y, in y's form; and what was added first, which is 1 if y holds zeros."""
    numbers = as_target_frame(y).apply(pd.to_numeric, errors="coerce").astype(float)
    if task == "classification" or (numbers < 0).any(axis=None) or numbers.isna().all(axis=None):
        raise InputError("log_target needs a target of numbers with none below zero; leave it out.")
    offset = float((numbers == 0).any(axis=None))
    logarithms = np.log(numbers + offset)
    if np.ndim(y) > 1:
        return logarithms, offset
    return logarithms.iloc[:, 0] if hasattr(y, "iloc") else logarithms.to_numpy()[:, 0], offset
