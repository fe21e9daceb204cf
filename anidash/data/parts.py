"""Several targets of any kinds, each encoded as a block of outputs with a total variance of 1.

They are the user's targets or, when there is none, the table's own columns.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from anidash.data import cells


@dataclass(frozen=True)
class Part:
    """One target. A number or a date is one output. A category has one for each class, but two
    classes need only the second's."""

    name: Hashable
    kind: str
    """"number", "date" or "category"."""
    classes: np.ndarray | None = None
    """As they were given, in the order of their `levels`."""
    levels: tuple[str, ...] = ()
    position: int = -1
    """Where it is in X, if it is one of the table's columns."""

    @property
    def width(self) -> int:
        return len(self.levels) if len(self.levels) > 2 else 1

    def encode(self, column: pd.Series) -> np.ndarray:
        """(row, output) in its own units, with NaN where it was not measured."""
        if self.kind != "category":
            values = cells.to_days(column) if self.kind == "date" else cells.to_numbers(column)
            return np.where(np.isfinite(values), values, np.nan)[:, None]
        codes, texts = cells.to_levels(column)
        marks = texts[:, None] == np.array(self.levels[-self.width :], object)
        gaps = (texts == "") & ("" not in self.levels)
        return np.where(gaps[:, None], np.nan, marks)[codes]

    def probabilities(self, block: np.ndarray) -> np.ndarray:
        """(row, class), from a category's predicted outputs."""
        block = np.clip(block, 1e-9, 1)
        if self.width == 1:
            return np.hstack([1 - block, block])
        return block / block.sum(axis=1, keepdims=True)

    def decode(self, block: np.ndarray) -> np.ndarray:
        if self.classes is not None:
            return self.classes[self.probabilities(block).argmax(axis=1)]
        if self.kind == "date":
            return np.round(block[:, 0] * 86_400).astype("datetime64[s]")
        return block[:, 0]


def fit_part(column: pd.Series, kind: str, position: int = -1) -> Part:
    if kind != "category":
        return Part(column.name, kind, position=position)
    codes, texts = cells.to_levels(column)
    present, first = np.unique(codes, return_index=True)
    # If a column has one value, all that it tells is whether it was filled in.
    used = np.flatnonzero((texts[present] != "") | (len(present) <= 2))
    used = used[np.argsort(texts[present[used]])]
    classes = np.array(column.iloc[first[used]].tolist(), object)
    return Part(column.name, kind, classes, tuple(texts[present[used]]), position)


def encode_parts(parts: Sequence[Part], table: pd.DataFrame) -> np.ndarray:
    """The table's columns are in the order of the parts."""
    return np.hstack([part.encode(table.iloc[:, k]) for k, part in enumerate(parts)])


def blocks(parts: Sequence[Part], outputs: np.ndarray) -> list[np.ndarray]:
    return np.hsplit(outputs, np.cumsum([part.width for part in parts[:-1]], dtype=int))
