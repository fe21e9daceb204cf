"""What comes of reading one column's cells."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np
from pandas.api.extensions import ExtensionArray

Values: TypeAlias = np.ndarray | ExtensionArray


@dataclass(frozen=True)
class Parsed:
    """A column's values, the convention that it was seen to follow, and what was assumed.

    The conventions are "." and "," for numbers, and "day", "month" or "year" (first) for dates.
    """

    values: Values
    convention: str | None = None
    notes: list[str] = field(default_factory=list)

    def map(self, change: Callable[[Values], Values], *notes: str) -> "Parsed":
        return Parsed(change(self.values), self.convention, [*self.notes, *notes])


@dataclass(frozen=True)
class Ambiguous:
    """A column with a reading for each of two conventions, and a cell on which they differ.

    ``usual`` is the convention that such values nearly always follow, if there is one.
    """

    readings: dict[str, Parsed]
    example: str
    usual: str | None = None

    @property
    def values(self) -> Values:
        """Those of the first reading, for what does not depend on the convention."""
        return next(iter(self.readings.values())).values

    def map(self, change: Callable[[Values], Values], *notes: str) -> "Ambiguous":
        readings = {key: each.map(change, *notes) for key, each in self.readings.items()}
        return replace(self, readings=readings)


@dataclass(frozen=True)
class StaysText:
    """Why a column that resembles numbers is not read as numbers."""

    note: str


Column = Parsed | Ambiguous
