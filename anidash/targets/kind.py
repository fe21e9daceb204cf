"""What every kind of target provides, with the defaults that most of them share.

A kind holds no state beside its `Target`. *Outputs* are what the learners predict, (row, output):
probabilities of classes, or standardised numbers. *Values* are the true targets in that form.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from anidash.data.cells import blank_sentinels
from anidash.data.encoding import Encoder
from anidash.data.target import Target, as_target_frame, check_order
from anidash.errors import InputError
from anidash.phrases import counted, listing
from anidash.targets.measure import Measure

Use = Literal[
    "task",  # The argument ``task`` may name it.
    "rank",  # `rank`, `compare` and the ANI estimators take it.
    "discover",
    "select",
    "estimator",
    "scoring",
    "log_target",
    "tolerances",
    "effects",  # Its predictions share one axis.
]
Calibration = dict[str, Any]
"""What a kind learns from out-of-fold predictions, as plain data that can be stored."""

PREDICTION_COVERAGE = 0.9
ROWS_PER_BIN, MAX_BINS = 200, 6
"""Residuals are binned by the prediction, since errors often grow with it."""


@dataclass(frozen=True)
class TargetSource:
    """What a target is fitted from. Every row of ``table`` has a value."""

    table: pd.DataFrame
    y: Any
    task: str
    """These two are as the user gave them."""
    frame: pd.DataFrame
    encoder: Encoder

    @property
    def is_vector(self) -> bool:
        return np.ndim(self.y if hasattr(self.y, "ndim") else np.asarray(self.y)) == 1


@dataclass(frozen=True)
class Observed:
    """The targets of rows on which predictions are judged."""

    values: np.ndarray
    given: np.ndarray
    """Labels, numbers in their units, or (event, time)."""
    weights: np.ndarray
    drift: np.ndarray | float = 0.0
    """In time order, each row's baseline prediction. Following it earns nothing in ranks."""

    def mean(self, figures: np.ndarray) -> Any:
        return self.weights @ figures / self.weights.sum()


@dataclass(frozen=True)
class Forecast:
    """What predictions claim of each new row, beside what came of it. Arrays are (row,).

    The claim is that an interval covers, that a class occurs, or how many events are due.
    """

    claim: Literal["coverage", "probability", "events"]
    expected: np.ndarray
    observed: np.ndarray
    order: np.ndarray
    """By this, the rows are put into bins."""


@dataclass(frozen=True)
class Kind(ABC):
    target: Target

    name: ClassVar[str]
    """The selector's ``task_``."""
    allows: ClassVar[frozenset[Use]]
    metric: ClassVar[str]
    """What ``error_`` is."""
    score_name: ClassVar[str] = "R²"
    score_is_skill: ClassVar[bool] = True
    """Whether the score is 1 − loss / the baseline's loss. Otherwise it is 1 − the error."""
    error_is_rate: ClassVar[bool] = False
    errors_add_up: ClassVar[bool] = True
    """Whether ``error_`` is the sum of the targets' errors. Otherwise it is the loss."""
    is_rank_score: ClassVar[bool] = False
    """Whether the values are ranks already, so that only the order of predictions counts."""
    rebuilds_columns: ClassVar[bool] = False
    """Whether the targets are the table's own columns."""
    subject: ClassVar[str | None] = None
    """What a sentence calls the target, if not by its name."""
    other_measures: ClassVar[str] = ""
    """For a legend: the meaning of the figures that did not decide."""

    # Fitting, and reading new rows.

    @classmethod
    def has_value(cls, table: pd.DataFrame) -> np.ndarray:
        """Which rows have a value for every target."""
        return table.notna().to_numpy().all(axis=1)

    @classmethod
    @abstractmethod
    def fit(cls, source: TargetSource) -> Target: ...

    def read(self, frame: pd.DataFrame, y: Any) -> pd.DataFrame:
        """The targets of the new rows in ``frame``, named and ordered as they were when fitting."""
        table, names = as_target_frame(y), list(self.target.columns)
        if len(table) != len(frame):
            raise InputError(
                f"X has {len(frame):,} rows and y has {len(table):,}; give one target for each row."
            )
        check_order("y", y, frame.index)
        table = table[names] if set(table.columns) == set(names) else self._in_order(table)
        if table.shape[1] != len(names):
            raise InputError(f"y has {counted(table.shape[1], 'column')}; give {listing(names)}.")
        table = table.set_axis(pd.Index(names, tupleize_cols=False), axis=1)
        return blank_sentinels(table, self.target.sentinels)

    @property
    def column_kinds(self) -> dict[Hashable, str]:
        """For each column of y: "number", "date" or "category"."""
        return dict.fromkeys(self.target.columns, "number")

    @property
    def class_names(self) -> dict[Hashable, np.ndarray]:
        """The classes of each target that has them."""
        return {}

    def _in_order(self, table: pd.DataFrame) -> pd.DataFrame:
        """For columns with other names than when fitting."""
        return table

    @abstractmethod
    def encode(self, table: pd.DataFrame) -> np.ndarray:
        """The values of a table from `read`, with NaN where a target is unknown."""

    def as_given(self, table: pd.DataFrame, values: np.ndarray) -> np.ndarray:
        """The targets as a scorer or the user's model takes them."""
        return table.to_numpy()

    # Judging predictions.

    def losses(self, outputs: np.ndarray, observed: Observed) -> np.ndarray:
        """(row, target), in the targets' units. By default it is the squared error."""
        return self.target.by_target(np.square((outputs - observed.values) * self.target.scale))

    def errors(self, outputs: np.ndarray, observed: Observed, losses: np.ndarray) -> np.ndarray:
        """(row, target): 0 or 1 for a target of classes, and else the ``losses``."""
        return losses

    def row_errors(self, outputs: np.ndarray, values: np.ndarray) -> np.ndarray:
        """For rankings: (..., row) errors of (..., row, output) predictions, over all targets."""
        return np.square(outputs - values) @ np.square(self.target.scale)

    def other_figures(self, outputs: np.ndarray, observed: Observed) -> dict[str, float]:
        """Figures that decide nothing, but that readers look for."""
        return {}

    def score(self, outputs: np.ndarray, table: pd.DataFrame, weights: np.ndarray) -> float:
        """The selector's `score`, on the rows of a table from `read` that have a value."""
        known = self.has_value(table)
        values = self.encode(table)[known]
        observed = Observed(values, self.as_given(table[known], values), weights[known])
        errors = self.errors(outputs[known], observed, self.losses(outputs[known], observed))
        return float(1 - observed.mean(errors[:, 0]))

    @property
    def has_classes(self) -> np.ndarray:
        """(target,)."""
        return np.zeros(len(self.target.names), bool)

    @property
    def least_losses(self) -> np.ndarray:
        """(target,): a loss so small that any under it is as good. Separable classes have none."""
        return np.where(self.has_classes, 0.01, 1e-9 * np.square(self.scales))

    @property
    def scales(self) -> np.ndarray:
        """(target,): its standard deviation."""
        return self.target.scale[self.target.first_outputs]

    @classmethod
    @abstractmethod
    def measure(cls, n_targets: int) -> Measure:
        """The measure that decides, over all targets."""

    def measure_of_target(self, position: int) -> Measure:
        return self.measure(1)

    # Predicting.

    def decode(self, outputs: np.ndarray) -> Any:
        """Labels, or numbers on the scale that was fitted, with as many dimensions as y had."""
        numbers = outputs * self.target.scale + self.target.center
        return numbers[..., 0] if self.target.is_vector else numbers

    def predict(self, outputs: np.ndarray) -> Any:
        """What the selector's `predict` gives."""
        return self.decode(outputs)

    def probabilities(self, outputs: np.ndarray) -> dict[Hashable, tuple[np.ndarray, np.ndarray]]:
        """For each target that has classes: those, and their (row, class) probabilities."""
        return {}

    def calibrate(
        self, outputs: np.ndarray, observed: Observed, n_rows: int, measured: np.ndarray
    ) -> Calibration:
        """From out-of-fold predictions for so many distinct rows, and a mask of the known values.

        By default, "residuals" is (output, 3, bin): some predictions, and the lower and the upper
        quantile of the residuals there, with the conformal allowance for a finite sample.
        """
        n_bins = int(np.clip(n_rows // ROWS_PER_BIN, 1, MAX_BINS))
        tail = max((1 - PREDICTION_COVERAGE) / 2 - 0.5 * n_bins / n_rows, 0)
        tables = np.zeros((outputs.shape[1], 3, n_bins))
        for k, table in enumerate(tables):
            rows = np.argsort(outputs[:, k], kind="stable")
            rows = rows[measured[rows, k]]
            for i, part in enumerate(np.array_split(rows, n_bins) if len(rows) >= n_bins else ()):
                residuals, weights = (
                    observed.values[part, k] - outputs[part, k],
                    observed.weights[part],
                )
                table[0, i] = outputs[part, k].mean()
                table[1:, i] = np.quantile(
                    residuals, [tail, 1 - tail], method="inverted_cdf", weights=weights
                )
        return {"residuals": tables}

    def interval(self, outputs: np.ndarray, calibration: Calibration) -> list[np.ndarray]:
        """The outputs at the lower and at the upper end of the prediction intervals."""
        if "residuals" not in calibration:
            raise InputError("Intervals need a numeric target, fitted by release 0.3 or later.")
        pairs = list(zip(outputs.T, calibration["residuals"], strict=True))
        low, high = (
            np.column_stack([np.interp(output, table[0], table[end]) for output, table in pairs])
            for end in (1, 2)
        )
        return [outputs + np.minimum(low, 0), outputs + np.maximum(high, 0)]

    def forecast(
        self, position: int, outputs: np.ndarray, observed: Observed, calibration: Calibration
    ) -> Forecast | None:
        """For one target. By default, whether the prediction intervals cover."""
        if self.has_classes[position]:
            labels, probabilities = self.probabilities(outputs)[self.target.names[position]]
            truth = self.probabilities(np.nan_to_num(observed.values))[self.target.names[position]][
                1
            ].round()
            # Of two classes the second; of more, the one that is predicted.
            told = np.ones(len(outputs), int) if len(labels) == 2 else probabilities.argmax(axis=1)
            expected, happened = (
                table[np.arange(len(told)), told] for table in (probabilities, truth)
            )
            return Forecast("probability", expected, happened, expected)
        if "residuals" not in calibration:
            return None
        first = self.target.first_outputs[position]
        low, high = (end[:, first] for end in self.interval(outputs, calibration))
        covered = (low - 1e-6 <= observed.values[:, first]) & (
            observed.values[:, first] <= high + 1e-6
        )
        return Forecast(
            "coverage", np.full(len(low), PREDICTION_COVERAGE), 1.0 * covered, outputs[:, first]
        )

    def expected_loss(
        self, position: int, outputs: np.ndarray, calibration: Calibration, promised: float
    ) -> float:
        """The loss that the model itself expects on rows with these predictions.

        One region's rows can be harder than the table's were, with nothing amiss.
        """
        if self.has_classes[position]:
            probabilities = self.probabilities(outputs)[self.target.names[position]][1]
            brier = np.mean(1 - np.square(probabilities).sum(axis=1))
            return float(brier / (2 if probabilities.shape[1] == 2 else 1))
        if "residuals" not in calibration:
            return promised
        first = self.target.first_outputs[position]
        places, low, high = calibration["residuals"][first]
        squares = np.square(high - low)
        return promised * float(
            np.interp(outputs[:, first], places, squares).mean() / (squares.mean() or np.inf)
        )

    def n_events(self, position: int, observed: Observed) -> int:
        """The rows that carry the evidence: for classes, those outside the commonest."""
        values = observed.values[:, self.target.owner == position]
        return len(values) - (
            np.unique(values, axis=0, return_counts=True)[1].max()
            if self.has_classes[position]
            else 0
        )

    def prediction_columns(
        self,
        outputs: np.ndarray,
        calibration: Calibration,
        names: Collection[Hashable],
        times: Sequence[float],
    ) -> dict[str, Any]:
        """What is written beside new rows, by heading, for the targets with these names."""
        if times:
            raise InputError("Times apply only to a decision on survival; leave them out.")

        def by_name(outputs: np.ndarray) -> dict[Hashable, np.ndarray]:
            columns = (
                column.to_numpy() for _, column in pd.DataFrame(self.predict(outputs)).items()
            )
            return dict(zip(self.target.names, columns, strict=True))

        predicted, classes = by_name(outputs), self.probabilities(outputs)
        ends = (
            [*map(by_name, self.interval(outputs, calibration))]
            if "residuals" in calibration
            else []
        )
        columns: dict[str, Any] = {}
        for name in names:
            columns[f"predicted {name}"] = predicted[name]
            if name in classes:
                labels, probabilities = classes[name]
                whose = f"{name} = " if len(self.target.names) > 1 else ""
                for label, probability in zip(labels.tolist(), probabilities.T, strict=True):
                    columns[f"probability of {whose}{label}"] = probability.round(6)
            elif ends:
                columns[f"{name} low (5%)"], columns[f"{name} high (95%)"] = (
                    end[name] for end in ends
                )
        return columns
