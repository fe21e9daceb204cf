"""A decision at work on new rows: predictions, their intervals, and the check."""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from anidash.data import survival
from anidash.data.columns import as_frame
from anidash.data.problem import checked_weights
from anidash.data.target import MIXED, RECONSTRUCTION, SURVIVAL, Target, as_target_frame
from anidash.errors import InputError
from anidash.monitoring import checking
from anidash.monitoring.result import Check
from anidash.phrases import amount, listing, quoted
from anidash.report.check import note
from anidash.selection.selecting import Outcome
from anidash.stats.concordance import discordance

MOST_CHECKED = 20_000
"""Rows that are looked at for a plain fault before predicting."""


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    target: Target
    log_offset: float
    reading: dict[str, Any]
    """Options of `read_table` that the file was read with, and the roles of its other columns."""

    @property
    def names(self) -> list[Hashable]:
        return [column.name for column in self.outcome.selection.columns]

    @property
    def inputs(self) -> list[Hashable]:
        """The columns that the model reads."""
        names = self.names
        return [names[j] for j in self.outcome.predictor.positions]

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

    def faults(self, frame: pd.DataFrame) -> list[str]:
        """A sentence for each kept column that is empty, or plainly in other units."""
        if self.outcome.reference is None:
            return []
        sample = frame[self.inputs].iloc[:: len(frame) // MOST_CHECKED + 1]
        found = self.outcome.reference.check_columns(sample)
        return [f"{quoted(own.name)} {note(own)}" for own in found if own.plain]

    def outputs(self, frame: pd.DataFrame, warn: bool = True) -> np.ndarray:
        predictor = self.outcome.predictor
        if predictor.lacks_model:
            raise InputError(
                "This decision was saved without its model, which was your own; fit that model on "
                "the kept columns to predict."
            )
        if warn and (faults := self.faults(frame)):
            warnings.warn(f"{' '.join(faults)} Do not trust these predictions.", stacklevel=3)
        return predictor.outputs(frame[self.inputs])

    def decode(self, outputs: np.ndarray, frame: pd.DataFrame) -> Any:
        """Labels, numbers or risks; a data frame for mixed targets, and with none."""
        if self.target.task == SURVIVAL:
            return outputs[:, 0]
        values = self.target.decode(outputs)
        if self.outcome.selection.log_target:
            return np.maximum(np.exp(values) - self.log_offset, 0)
        if not self.target.parts:
            return values
        values.index = frame.index
        if self.target.task == MIXED:
            return values
        rebuilt = [name for name in self.target.names if name not in set(self.inputs)]
        given = frame[
            [name for name in self.names if name in frame.columns and name not in rebuilt]
        ]
        filled = pd.concat([given, values[rebuilt]], axis=1)
        return filled[[name for name in self.names if name in filled.columns]]

    def probabilities(self, outputs: np.ndarray) -> dict[Hashable, tuple[np.ndarray, np.ndarray]]:
        """For each target that has classes: those, and their (row, class) probabilities."""
        target = self.target
        if target.classes is not None:
            return {target.names[0]: (target.classes, outputs)}
        blocks = target.in_own_units(outputs) if target.parts else []
        return {
            part.name: (part.classes, part.probabilities(block))
            for part, block in zip(target.parts, blocks, strict=True)
            if part.classes is not None
        }

    def interval(self, outputs: np.ndarray, frame: pd.DataFrame) -> tuple[Any, Any]:
        predictor = self.outcome.predictor
        if predictor.residuals is None:
            raise InputError("Intervals need a numeric target, fitted by release 0.3 or later.")
        low, high = (self.decode(own, frame) for own in predictor.interval(outputs))
        return low, high

    def survival(self, outputs: np.ndarray, times: Any) -> np.ndarray:
        hazard = self.outcome.predictor.hazard
        assert hazard is not None
        try:
            times = np.atleast_1d(np.asarray(times, float))
        except (TypeError, ValueError):
            times = np.array([np.nan])
        if times.ndim != 1 or not (times >= 0).all():
            raise InputError("times must be numbers from 0, in the units of the survival time.")
        if (times > hazard.times[-1]).any():
            last = amount(hazard.times[-1], digits=6)
            message = f"No row was followed past {last}, so later times get the probability there."
            warnings.warn(message, stacklevel=3)
        return hazard.survival(outputs[:, 0], times)

    def check(self, X: Any, y: Any, groups: Any, sample_weight: Any) -> Check:
        outcome, frame = self.outcome, self.frame(X)
        if outcome.reference is None:
            raise InputError(
                "This selector was fitted before release 0.3, and kept nothing to compare new rows "
                "with; fit it again, with keep= and drop= for the same columns."
            )
        outputs = None if outcome.predictor.lacks_model else self._outputs_to_check(frame)
        new = checking.NewRows(
            frame, outputs, outcome.predictor.constant, y, groups, sample_weight, self.log_offset
        )
        return Check(checking.check(outcome.selection, self.target, outcome.reference, new))

    def _outputs_to_check(self, frame: pd.DataFrame) -> np.ndarray:
        """A number that has become text is a finding here, and no reason to stop."""
        assert self.outcome.reference is not None
        for own in self.outcome.reference.profiles:
            if own.kind != "category" and np.isnan(own.read(frame[own.name])).all():
                frame = frame.copy(deep=False)
                frame[own.name] = np.nan
        return self.outputs(frame, warn=False)

    def score(self, frame: pd.DataFrame, y: Any, weights: Any) -> float:
        """The concordance; or the mean over the parts of R² or Brier skill, where measured."""
        target, outputs = self.target, self.outputs(frame)
        weights = checked_weights(weights, len(frame))
        table = (
            frame.reindex(columns=target.names)
            if target.task == RECONSTRUCTION
            else as_target_frame(y)
        )
        if target.task == SURVIVAL:
            event, time = survival.from_pair(table).to_numpy().T
            return float(
                1 - np.average(discordance(outputs[:, 0], event, time, weights), weights=weights)
            )
        values = target.encode(table)
        if target.task == RECONSTRUCTION:
            known = np.array([name in self.inputs for name in target.names])[target.owner]
            outputs = np.where(known, values, outputs)
        weights = weights[:, None] * ~np.isnan(values)
        values = np.nan_to_num(values)
        mean = (weights * values).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-300)
        left, whole = (
            target.by_target(np.nansum(weights * np.square(values - own), axis=0))
            for own in (outputs, mean)
        )
        return float(1 - np.mean(left[whole > 0] / whole[whole > 0]))
