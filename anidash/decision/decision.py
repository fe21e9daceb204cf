"""`Decision`: all that a fitted selector holds, and its predictions for new rows."""

import warnings
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from anidash.data.cells import Marks, blank_sentinels, spell_level
from anidash.data.encoding import Encoder
from anidash.data.frames import as_frame
from anidash.data.target import Target
from anidash.decision.predictor import Predictor
from anidash.decision.profiles import Profile, check_column
from anidash.decision.promises import Promise
from anidash.decision.recipe import (
    as_flags,
    unknown_levels,
    unreadable_cells,
    with_known_levels,
    without_new_codes,
)
from anidash.errors import InputError
from anidash.io.chosen import Codes
from anidash.io.names import find_column
from anidash.io.options import Options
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
    target_profiles : tuple of Profile
        Of the numeric columns of y. Release 0.3.0 kept none.
    """

    profiles: tuple[Profile, ...]
    promises: tuple[Promise, ...]
    explained: np.ndarray
    class_weights: np.ndarray | None = None
    target_profiles: tuple[Profile, ...] = ()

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
        frame = self.renamed(frame) if named and not set(frame.columns) >= set(inputs) else frame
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

    def renamed(self, table: pd.DataFrame) -> pd.DataFrame:
        """A name is known in any letter case, and a number as its text."""
        wanted = [*self.names, *self.target.columns, self.selection.validation_column]
        present, names = set(table.columns), dict[Hashable, Hashable]()
        spare = table.drop(columns=[name for name in wanted if name in present]).iloc[:0]
        for name in wanted if spare.shape[1] else ():
            if name is not None and name not in present:
                with suppress(InputError):
                    names.setdefault(find_column(spare, name, suggest=False), name)
        return table.rename(columns=names) if names else table

    def prepared(self, frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
        """With its kept columns read as they were when fitting; and notes on what that changed."""
        frame, notes = self._without_codes(frame, self.predictor.sentinels), []
        kinds = dict(zip(self.names, self.encoder.kinds, strict=True))
        for profile in self.expectations.profiles if self.expectations else ():
            column = frame[profile.name]
            if profile.kind == "category":
                column, found = with_known_levels(column, profile.levels)
            elif kinds[profile.name] == "boolean":
                column, found = as_flags(column), []
            else:
                column, found = without_new_codes(column, profile)
            frame.isetitem(frame.columns.get_loc(profile.name), column.array)
            notes += found
        return frame, notes

    def targets(self, frame: pd.DataFrame, y: Any) -> tuple[pd.DataFrame, list[str]]:
        """The new rows' targets, read as they were when fitting; and notes on what that changed."""
        table, notes = self._without_codes(self.kind.read(frame, y), ()), list[str]()
        for name, classes in self.kind.class_names.items():
            column, found = with_known_levels(table[name], [*map(spell_level, classes.tolist())])
            table.isetitem(table.columns.get_loc(name), column.array)
            notes += found
        for profile in self.expectations.target_profiles if self.expectations else ():
            column, found = without_new_codes(table[profile.name], profile)
            table.isetitem(table.columns.get_loc(profile.name), column.array)
            notes += found
        return table, notes

    def _without_codes(self, frame: pd.DataFrame, sentinels: Marks) -> pd.DataFrame:
        """A shallow copy, less the sentinels and the codes that the first file was read with."""
        frame, missing = (
            blank_sentinels(frame.copy(deep=False), sentinels),
            self.reading.get("missing"),
        )
        names = [name for name in frame.columns if isinstance(name, str)] if missing else []
        codes = Codes(names, Options(missing=missing, inherited=True))
        for name in set(names) & {*self.inputs, *self.target.columns}:
            frame[name] = codes.from_values(frame[name].array, name)
        return frame

    def faults(self, frame: pd.DataFrame) -> list[str]:
        """Of prepared rows: a sentence for each kept column that is plainly at fault."""
        if self.expectations is None:
            return []
        sample = frame[self.inputs].iloc[:: len(frame) // MAX_ROWS_FOR_FAULTS + 1]
        found = self.expectations.check_columns(sample)
        return [f"{quoted(column.name)} {note(column)}" for column in found if column.plain]

    def unmapped(self, frame: pd.DataFrame) -> list[str]:
        """Of prepared rows: a note for each kept column with cells that the model cannot use."""
        notes = []
        for profile in self.expectations.profiles if self.expectations else ():
            describe = unknown_levels if profile.kind == "category" else unreadable_cells
            notes += describe(frame[profile.name], profile)
        return notes

    def outputs(self, frame: pd.DataFrame) -> np.ndarray:
        """For rows as the user gave them. It warns of faults, and of what it could not map."""
        self.require_model()
        frame, notes = self.prepared(frame)
        outputs = self.predictor.outputs(frame[self.inputs])
        if faults := self.faults(frame):
            warnings.warn(f"{' '.join(faults)} Do not trust these predictions.", stacklevel=3)
        elif notes := [*notes, *self.unmapped(frame)]:
            warnings.warn(" ".join(notes), stacklevel=3)
        return outputs

    def require_model(self) -> None:
        if self.predictor.lacks_model:
            raise InputError(
                "This decision was saved without its model, which was your own; fit that model on "
                "the kept columns to predict."
            )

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
        table, _ = self.targets(self.prepared(frame)[0], None if kind.rebuilds_columns else y)
        if kind.rebuilds_columns:
            known = np.array([name in self.inputs for name in self.target.names])
            outputs = np.where(known[self.target.owner], kind.encode(table), outputs)
        return kind.score(outputs, table, checked_weights(sample_weight, len(frame)))
