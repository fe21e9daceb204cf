"""One target of classes. Each class is an output, and the loss is the Brier score."""

import warnings
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import DataConversionWarning

from anidash.data import cells
from anidash.data.cells import spell_level, to_levels
from anidash.data.limits import MAX_CLASSES, MAX_ENCODED_CELLS
from anidash.data.target import Target, require_finite
from anidash.errors import InputError
from anidash.phrases import quoted
from anidash.stats.scores import area_under_curve, balanced_accuracy
from anidash.targets.kind import Calibration, Kind, Observed, TargetSource
from anidash.targets.measure import Measure

BRIER = Measure(
    "Brier score",
    "loss",
    "The mean squared error of the predicted probability; with three classes or more, summed over "
    "them.",
)
AUC = Measure(
    "AUC",
    "auc",
    "The chance that a row of one class is rated above a row of the other. Guessing gives 0.5.",
)
ERROR_RATE = Measure("error rate", "rate", "The share of rows that are given the wrong class.")


class Classes(Kind):
    name = "classification"
    allows = frozenset(
        {"task", "rank", "discover", "select", "estimator", "scoring", "tolerances", "effects"}
    )
    metric, score_name = "error rate", "accuracy"
    score_is_skill, error_is_rate = False, True
    other_measures = "Balanced accuracy is the accuracy if each class counts equally."

    @classmethod
    def fit(cls, source: TargetSource) -> Target:
        if (count := source.table.shape[1]) > 1:
            raise InputError(
                f"Classification takes one target, not {count}; run them one at a time."
            )
        if not source.is_vector and not isinstance(source.y, pd.DataFrame):
            message = "A column-vector y was passed when a 1d array was expected. Use y.ravel()."
            warnings.warn(message, DataConversionWarning, stacklevel=4)
        return fit_classes(source.table.iloc[:, 0])

    @property
    def classes(self) -> np.ndarray:
        assert self.target.classes is not None
        return self.target.classes

    @property
    def column_kinds(self) -> dict[Hashable, str]:
        return dict.fromkeys(self.target.columns, "category")

    @property
    def class_names(self) -> dict[Hashable, np.ndarray]:
        return {self.target.names[0]: self.classes}

    def encode(self, table: pd.DataFrame) -> np.ndarray:
        """A class that was never seen is a row of zeros."""
        codes, texts = to_levels(table.iloc[:, 0])
        known = {spell_level(label): k for k, label in enumerate(self.classes.tolist())}
        labels = np.array([known.get(text, -1) for text in texts])[codes]
        exact = pd.Index(self.classes).get_indexer(_comparable(table.iloc[:, 0]))
        labels = np.where(exact >= 0, exact, labels)
        marks = (labels[:, None] == np.arange(len(self.classes))).astype(np.float32)
        return np.where(self.has_value(table)[:, None], marks, np.nan)

    def as_given(self, table: pd.DataFrame, values: np.ndarray) -> np.ndarray:
        return self.decode(values)

    def losses(self, outputs: np.ndarray, observed: Observed) -> np.ndarray:
        """For two classes, the usual Brier score counts one of them. An unseen class had no
        chance."""
        unseen = 1 - observed.values.sum(axis=1, keepdims=True).round()
        return (super().losses(outputs, observed) + unseen) / (2 if len(self.classes) == 2 else 1)

    def errors(self, outputs: np.ndarray, observed: Observed, losses: np.ndarray) -> np.ndarray:
        return self.row_errors(outputs, observed.values)[:, None]

    def row_errors(self, outputs: np.ndarray, values: np.ndarray) -> np.ndarray:
        return 1.0 - values[np.arange(len(values)), outputs.argmax(axis=-1)].astype(float)

    def other_figures(self, outputs: np.ndarray, observed: Observed) -> dict[str, float]:
        values, weights = observed.values, observed.weights
        errors = self.row_errors(outputs, values)
        return {
            "brier": float(observed.mean(self.losses(outputs, observed)[:, 0])),
            "auc": area_under_curve(outputs - observed.drift, values, weights),
            "balanced_accuracy": float(balanced_accuracy(errors, values.argmax(axis=1), weights)),
        }

    @property
    def has_classes(self) -> np.ndarray:
        return np.ones(1, bool)

    @classmethod
    def measure(cls, n_targets: int) -> Measure:
        return BRIER

    def decode(self, outputs: np.ndarray) -> Any:
        return self.classes[outputs.argmax(axis=-1)]

    def probabilities(self, outputs: np.ndarray) -> dict[Hashable, tuple[np.ndarray, np.ndarray]]:
        return {self.target.names[0]: (self.classes, outputs)}

    def calibrate(
        self, outputs: np.ndarray, observed: Observed, n_rows: int, measured: np.ndarray
    ) -> Calibration:
        return {}


def _comparable(column: pd.Series) -> pd.Series:
    """Labels of one type, so that they can be sorted."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object).infer_objects()
    if column.dtype == np.float16:  # pandas cannot index by these.
        column = column.astype(float)
    mixed = pd.api.types.infer_dtype(column) in ("mixed", "mixed-integer")
    return column.astype(str) if mixed else column


def fit_classes(column: pd.Series) -> Target:
    name = quoted(column.name)
    labels, found = pd.factorize(_comparable(column), sort=True)
    classes, n = found.to_numpy(), len(column)
    if classes.dtype.kind == "f":
        require_finite(classes.astype(float), column.name)
        named = isinstance(column.dtype, pd.CategoricalDtype)
        if len(classes) > 2 and (classes % 1 != 0).any() and not named:
            raise InputError(
                f"The target {name} is continuous, so it has no classes; use regression."
            )
    if len(classes) == 1:
        raise InputError(
            f"The target {name} has only one class, {quoted(classes[0])}; "
            "add rows of another class, or choose another target."
        )
    if len(classes) > 20 and classes.dtype.kind in "MO" and cells.meaning(column) == "date":
        raise InputError(f"The target {name} holds dates; turn them into a number of days.")
    if len(classes) > MAX_CLASSES or len(classes) > max(0.9 * n, 20):
        raise InputError(
            f"The target {name} has {len(classes):,} classes in {n:,} rows, too many to learn "
            f"(at most {MAX_CLASSES:,}, and they must repeat); merge them, or choose another."
        )
    if n * len(classes) > MAX_ENCODED_CELLS:
        raise InputError(
            f"{n:,} rows of {len(classes)} classes pass the limit of {MAX_ENCODED_CELLS:,} cells; "
            "use a sample of the rows."
        )
    values = np.eye(len(classes), dtype=np.float32)[labels]
    scale, center = np.ones(len(classes)), np.zeros(len(classes))
    return Target(Classes.name, classes, [column.name], values, labels, scale, center, [], True)
