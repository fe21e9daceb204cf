"""A file's cells by column, before anything is known of their meaning."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from anidash.io.clocks import spell_clock
from anidash.io.patterns import flags

Row = list[str]


class Seconds(float):
    """A stored duration or time of day, of any size."""


@dataclass(frozen=True)
class Cells:
    """One column. Where ``text`` is null the file stores a typed value, which is in ``stored``."""

    text: pa.ChunkedArray
    stored: np.ndarray | None = None

    @classmethod
    def of(cls, values: Sequence[object]) -> "Cells":
        """From Python's values, in which an empty cell is ""."""
        kinds = set(map(type, values))
        if kinds <= {str}:
            return cls(pa.chunked_array([pa.array(values, pa.string())]))
        if kinds == {float}:
            return cls(pa.chunked_array([pa.nulls(len(values), pa.string())]), np.array(values))
        text = pa.array([each if type(each) is str else None for each in values], pa.string())
        stored = np.fromiter(values, object, len(values))
        stored[flags(text.is_valid())] = np.nan
        return cls(
            pa.chunked_array([text]), stored.astype(float) if kinds == {str, float} else stored
        )

    @classmethod
    def of_series(cls, column: pd.Series) -> "Cells":
        return cls.of(column.astype(object).where(column.notna(), "").tolist())

    @classmethod
    def joined(cls, parts: Sequence["Cells"]) -> "Cells":
        text = pa.chunked_array(
            [chunk for part in parts for chunk in part.text.chunks], pa.string()
        )
        if all(part.stored is None for part in parts):
            return cls(text)
        stored = [np.full(len(p), np.nan) if p.stored is None else p.stored for p in parts]
        return cls(text, np.concatenate(stored))

    def __len__(self) -> int:
        return len(self.text)

    def take(self, rows: np.ndarray) -> "Cells":
        """The cells at these places, which are in ascending order."""
        if len(rows) and rows[-1] - rows[0] == len(rows) - 1:
            run = slice(rows[0], rows[-1] + 1)
            return Cells(self.text[run], None if self.stored is None else self.stored[run])
        stored = None if self.stored is None else self.stored[rows]
        return Cells(self.text.take(pa.array(rows, pa.int64())), stored)

    def spelled(self) -> pa.ChunkedArray:
        """Every cell as text, for a column of labels or for judging the layout."""
        if self.stored is None:
            return self.text
        typed = flags(self.text.is_null())
        text = self.text.to_numpy(zero_copy_only=False).copy()
        text[typed] = [spell(value) for value in self.stored[typed].tolist()]
        return pa.chunked_array([pa.array(text, pa.string())])

    def at(self, row: int) -> str:
        text = self.text[row].as_py()
        return spell(self.stored[row]) if text is None and self.stored is not None else text.strip()

    def equal(self, cell: str) -> np.ndarray:
        """Which cells show this text."""
        text = self.spelled() if cell[:1].isdigit() else self.text
        return flags(pc.equal(pc.utf8_trim_whitespace(text), cell))


@dataclass(frozen=True)
class Header:
    """The columns' names, the place of their row and of the first values, and what was skipped.

    Places count from 0. ``rows`` are the names' row and those between it and the values.
    """

    names: Row
    place: int | None
    start: int
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Grid:
    """The cells under a header, and each row's ``numbers`` as a spreadsheet would show them."""

    header: Header
    columns: list[Cells]
    numbers: np.ndarray
    notes: list[str]
    separator: str | None = None
    sheet: str | None = None


def spell(value: object) -> str:
    """A typed value as a spreadsheet would show it."""
    if isinstance(value, Seconds):
        return spell_clock(value)
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
