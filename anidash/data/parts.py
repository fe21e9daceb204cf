"""Several targets of any kinds, each encoded as a block of outputs with a total variance of 1.

They are the user's targets or, when there is none, the table's own columns.
"""

from collections.abc import Hashable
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
