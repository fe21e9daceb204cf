"""Several targets of which some are classes. Each is a block of outputs with a variance of 1."""

from collections.abc import Hashable, Iterator, Sequence
from typing import ClassVar

import numpy as np
import pandas as pd

from anidash.data import cells
from anidash.data.parts import Part
from anidash.data.target import Target, require_finite
from anidash.targets.classes import BRIER, fit_classes
from anidash.targets.kind import Kind, Observed, TargetSource, Use
from anidash.targets.measure import Measure
from anidash.targets.numbers import RMSE, UNEXPLAINED, target_numbers


class Mixed(Kind):
    name = "mixed"
    allows: ClassVar[frozenset[Use]] = frozenset({"select", "tolerances"})
    metric, errors_add_up = "unexplained share", False
    other_measures = (
        "R² is the share of a number's variation that is predicted. Brier skill is the same for "
        "the probabilities of a class."
    )

    @classmethod
    def has_value(cls, table: pd.DataFrame) -> np.ndarray:
        known = super().has_value(table)
        for _, column in table.items():
            if not holds_classes(column):
                known = known & ~np.isnan(target_numbers(column))
        return known

    @classmethod
    def fit(cls, source: TargetSource) -> Target:
        told, parts = source.table.attrs.get("types", {}), []
        for name, column in source.table.items():
            is_flag = pd.api.types.infer_dtype(column) == "boolean"
            if source.task != "auto" or is_flag or holds_classes(column, told.get(name)):
                fit_classes(column)  # It refuses what has one class, or too many.
                parts.append(fit_part(column, "category"))
            else:
                require_finite(target_numbers(column), name)
                parts.append(fit_part(column, "number"))
        return fit_parts(cls.name, parts, source.table)

    @property
    def column_kinds(self) -> dict[Hashable, str]:
        return {part.name: part.kind for part in self.target.parts}

    @property
    def class_names(self) -> dict[Hashable, np.ndarray]:
        return {part.name: part.classes for part in self.target.parts if part.classes is not None}

    def encode(self, table: pd.DataFrame) -> np.ndarray:
        encoded = [part.encode(table.iloc[:, k]) for k, part in enumerate(self.target.parts)]
        return (np.hstack(encoded) - self.target.center) / self.target.scale

    def errors(self, outputs: np.ndarray, observed: Observed, losses: np.ndarray) -> np.ndarray:
        errors, predicted = losses.copy(), self.probabilities(outputs)
        true = self.probabilities(np.nan_to_num(observed.values))
        for k, name in enumerate(self.target.names):
            if name in predicted:
                errors[:, k] = predicted[name][1].argmax(axis=1) != true[name][1].argmax(axis=1)
        return errors

    def score(self, outputs: np.ndarray, table: pd.DataFrame, weights: np.ndarray) -> float:
        """The mean over the targets of R² or Brier skill, where they were measured."""
        values = self.encode(table)
        weights, values = weights[:, None] * ~np.isnan(values), np.nan_to_num(values)
        mean = (weights * values).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-300)
        left, whole = (
            self.target.by_target(np.nansum(weights * np.square(values - predicted), axis=0))
            for predicted in (outputs, mean)
        )
        return float(1 - np.mean(left[whole > 0] / whole[whole > 0]))

    @property
    def has_classes(self) -> np.ndarray:
        return np.array([part.classes is not None for part in self.target.parts])

    @classmethod
    def measure(cls, n_targets: int) -> Measure:
        return UNEXPLAINED

    def measure_of_target(self, position: int) -> Measure:
        return BRIER if self.has_classes[position] else RMSE

    def decode(self, outputs: np.ndarray) -> pd.DataFrame:
        columns = [part.decode(block) for part, block in self._by_part(outputs)]
        table = pd.DataFrame(dict(enumerate(columns))).infer_objects()
        return table.set_axis(pd.Index(self.target.names, tupleize_cols=False), axis=1)

    def probabilities(self, outputs: np.ndarray) -> dict[Hashable, tuple[np.ndarray, np.ndarray]]:
        return {
            part.name: (part.classes, part.probabilities(block))
            for part, block in self._by_part(outputs)
            if part.classes is not None
        }

    def _by_part(self, outputs: np.ndarray) -> Iterator[tuple[Part, np.ndarray]]:
        """Each part, with its block of outputs in its own units."""
        target = self.target
        return zip(
            target.parts, _blocks(target.parts, outputs * target.scale + target.center), strict=True
        )


def holds_classes(column: pd.Series, told: object = None) -> bool:
    """Whether one of several targets is a class. A flag is a number unless ``told`` otherwise."""
    if told in ("category", "number"):
        return told == "category"
    return not cells.holds_numbers(column.dtype) and cells.meaning(column) == "category"


def fit_part(column: pd.Series, kind: str, position: int = -1) -> Part:
    if kind != "category":
        return Part(column.name, kind, position=position)
    codes, texts = cells.to_levels(column)
    present, first = np.unique(codes, return_index=True)
    # If a column has one value, all that it tells is whether it was filled in.
    used = np.flatnonzero((texts[present] != "") | (len(present) <= 2))
    # A column's level that only one row has cannot be learnt, and may name a person.
    repeated = used[np.bincount(codes)[present[used]] > 1]
    used = repeated if position >= 0 and len(repeated) > 1 else used
    used = used[np.argsort(texts[present[used]])]
    classes = np.array(column.iloc[first[used]].tolist(), object)
    return Part(column.name, kind, classes, tuple(texts[present[used]]), position)


def fit_parts(task: str, parts: list[Part], table: pd.DataFrame) -> Target:
    encoded = [part.encode(table.iloc[:, k]).clip(-1e150, 1e150) for k, part in enumerate(parts)]
    center = np.concatenate([np.nanmean(block, axis=0) for block in encoded])
    spreads = [np.sqrt(np.nanvar(block, axis=0).sum()) or 1.0 for block in encoded]
    scale = np.repeat(spreads, [part.width for part in parts])
    values = np.empty((len(table), len(center)), np.float32)
    for encoded_block, block, spread in zip(_blocks(parts, values), encoded, spreads, strict=True):
        encoded_block[:] = (block - np.nanmean(block, axis=0)) / spread
    gaps = np.isnan(values)
    values[gaps] = 0
    names, measured = [part.name for part in parts], ~gaps if gaps.any() else None
    return Target(
        task, None, names, values, None, scale, center, [], False, (), (*parts,), measured
    )


def _blocks(parts: Sequence[Part], outputs: np.ndarray) -> list[np.ndarray]:
    return np.hsplit(outputs, np.cumsum([part.width for part in parts[:-1]], dtype=int))
