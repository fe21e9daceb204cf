"""`Decision`: all that a fitted selector holds, and its predictions for new rows."""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from anidash.data.cells import blank_sentinels
from anidash.data.encoding import Encoder
from anidash.data.frames import as_frame
from anidash.data.target import Target
from anidash.decision.predictor import Predictor
from anidash.decision.profiles import Profile, check_column
from anidash.decision.promises import Promise
from anidash.errors import InputError
from anidash.phrases import listing, quoted
from anidash.report.check import note
from anidash.results.check import ColumnCheck
from anidash.results.selection import Selection
from anidash.targets.kind import Kind
from anidash.targets.problem import checked_weights
from anidash.targets.tasks import kind_of

MAX_ROWS_FOR_FAULTS = 20_000
"""Rows that are looked at for a plain fault before predicting."""


@dataclass(frozen=True)
class Expectations:
    """What new rows are compared with.

    Attributes
    ----------
    profiles : tuple of Profile
        Of the kept columns.
    promises : tuple of Promise
        For each target.
    explained : array (column,)
        The mean square of the encoded errors that each column of X was known to explain.
    class_weights : array (class,) or None
    """

    profiles: tuple[Profile, ...]
    promises: tuple[Promise, ...]
    explained: np.ndarray
    class_weights: np.ndarray | None = None

    def check_columns(self, frame: pd.DataFrame) -> list[ColumnCheck]:
        count = len(self.profiles)
        return [check_column(profile, frame[profile.name], count) for profile in self.profiles]


@dataclass(frozen=True)
class Decision:
    """`schema` lists how each field is stored.

    Attributes
    ----------
    encoder : Encoder
        Of all the table's columns, without their levels.
    expectations : Reference or None
        Releases before 0.3 kept none.
    seed, fingerprint
        What `revise` needs to make the same folds, and to know the same rows again.
    reading : dict
        Options of `read_table` that the file was read with, and the roles of its other columns.
    proposal : Decision or None
        The selector's own choice, if the user has revised it.
    stated : tuple or None
        The mask and the error of that choice, where an early release kept no more of it.
    """

    selection: Selection
    encoder: Encoder
    target: Target
    predictor: Predictor
    expectations: Expectations | None
    seed: int
    fingerprint: np.ndarray
    reading: dict[str, Any] = field(default_factory=dict)
    proposal: "Decision | None" = None
    stated: tuple[np.ndarray, float] | None = None

    @property
    def kind(self) -> Kind:
        return kind_of(self.target)

    @property
    def names(self) -> list[Hashable]:
        return self.encoder.names

    @property
    def inputs(self) -> list[Hashable]:
        """The columns that the model reads."""
        return [self.names[j] for j in self.predictor.positions]

    @property
    def predicted(self) -> list[Hashable]:
        """The targets. With none, the columns that are rebuilt."""
        known = set(self.inputs) if self.kind.rebuilds_columns else set()
        return [name for name in self.target.names if name not in known]

    def frame(self, X: Any) -> pd.DataFrame:
        """X under the fitted names. It needs the kept columns by name, or all by position."""
        names, inputs, named = self.names, self.inputs, hasattr(X, "columns")
        # If no column was kept, a frame of the kept ones is only its rows.
        frame = X if not inputs and isinstance(X, pd.DataFrame) else as_frame(X)
        if named and set(frame.columns) >= set(inputs):
            return frame
        if named and names != [f"x{j}" for j in range(len(names))]:
            absent = [name for name in inputs if name not in frame.columns]
            raise InputError(f"The table lacks {listing(absent)}; give every kept column.")
        if frame.shape[1] != len(names):
            raise InputError(
                f"X has {frame.shape[1]} features, but ANISelector is expecting {len(names)} "
                "features as input; give every column used to fit, or the kept ones by name."
            )
        return frame.set_axis(pd.Index(names, tupleize_cols=False), axis=1)

    def without_sentinels(self, frame: pd.DataFrame) -> pd.DataFrame:
        return blank_sentinels(frame, self.predictor.sentinels)

    def faults(self, frame: pd.DataFrame) -> list[str]:
        """A sentence for each kept column that is empty, or plainly in other units."""
        if self.expectations is None:
            return []
        sample = frame[self.inputs].iloc[:: len(frame) // MAX_ROWS_FOR_FAULTS + 1]
        found = self.expectations.check_columns(self.without_sentinels(sample))
        return [f"{quoted(column.name)} {note(column)}" for column in found if column.plain]

    def outputs(self, frame: pd.DataFrame, warn: bool = True) -> np.ndarray:
        if self.predictor.lacks_model:
            raise InputError(
                "This decision was saved without its model, which was your own; fit that model on "
                "the kept columns to predict."
            )
        if warn and (faults := self.faults(frame)):
            warnings.warn(f"{' '.join(faults)} Do not trust these predictions.", stacklevel=3)
        return self.predictor.outputs(frame[self.inputs])

    def predictions(self, outputs: np.ndarray, frame: pd.DataFrame) -> Any:
        """Labels, numbers or risks; a data frame for mixed targets, and with none."""
        values = self.kind.predict(outputs)
        if isinstance(values, pd.DataFrame):
            values.index = frame.index
        if not self.kind.rebuilds_columns:
            return values
        rebuilt = self.predicted
        given = frame[
            [name for name in self.names if name in frame.columns and name not in rebuilt]
        ]
        filled = pd.concat([given, values[rebuilt]], axis=1)
        return filled[[name for name in self.names if name in filled.columns]]

    def interval(self, outputs: np.ndarray, frame: pd.DataFrame) -> tuple[Any, Any]:
        low, high = self.kind.interval(outputs, self.predictor.calibration)
        return self.predictions(low, frame), self.predictions(high, frame)

    def score(self, frame: pd.DataFrame, y: Any, sample_weight: Any) -> float:
        kind, outputs = self.kind, self.outputs(frame)
        table = kind.read(self.without_sentinels(frame), None if kind.rebuilds_columns else y)
        if kind.rebuilds_columns:
            known = np.array([name in self.inputs for name in self.target.names])
            outputs = np.where(known[self.target.owner], kind.encode(table), outputs)
        return kind.score(outputs, table, checked_weights(sample_weight, len(frame)))
