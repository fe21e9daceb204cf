"""A file's cells by column, before anything is known of their meaning."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from anidash.io.dates import spell_clock

Row = list[str]
BLANKS = " \t\n\0\x1a\u00a0\u202f\u3000\u200b\ufeff"


@dataclass(frozen=True)
class Cells:
    """One column as trimmed text. ``stored`` marks the cells that the file holds as typed values,
    whose text is ours: a decimal point, an ISO date, h:mm:ss."""

    text: pa.ChunkedArray
    stored: np.ndarray | None = None

    @classmethod
    def of_text(cls, text: pa.ChunkedArray) -> "Cells":
        return cls(pc.utf8_trim(text, BLANKS))

    @classmethod
    def of(cls, values: Sequence[object]) -> "Cells":
        """From Python's values, in which an empty cell is ""."""
        if set(map(type, values)) == {float}:
            text = pa.array(values, pa.float64()).cast(pa.string())
        else:
            text = pc.utf8_trim(pa.array(map(spell, values), pa.string()), BLANKS)
        stored = np.array([not isinstance(value, str) for value in values], bool)
        return cls(pa.chunked_array([text]), stored)

    @classmethod
    def of_series(cls, column: pd.Series) -> "Cells":
        return cls.of(column.astype(object).where(column.notna(), "").tolist())

    @classmethod
    def joined(cls, parts: Sequence["Cells"]) -> "Cells":
        chunks = [chunk for part in parts for chunk in part.text.chunks]
        masks = [part.stored for part in parts if part.stored is not None]
        return cls(pa.chunked_array(chunks, pa.string()), np.concatenate(masks) if masks else None)

    def __len__(self) -> int:
        return len(self.text)

    def take(self, rows: np.ndarray) -> "Cells":
        """The cells at these places, which are in ascending order."""
        stored = None if self.stored is None else self.stored[rows]
        if len(rows) and rows[-1] - rows[0] == len(rows) - 1:
            return Cells(self.text[rows[0] : rows[-1] + 1], stored)
        return Cells(self.text.take(pa.array(rows, pa.int64())), stored)

    def at(self, row: int) -> str:
        return self.text[row].as_py()

    def equal(self, cell: str) -> np.ndarray:
        return pc.equal(self.text, cell).to_numpy()


@dataclass(frozen=True)
class HeaderRows:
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

    header: HeaderRows
    columns: list[Cells]
    numbers: np.ndarray
    notes: list[str]
    separator: str | None = None
    sheet: str | None = None


def spell(value: object) -> str:
    """A typed value as text that loses nothing."""
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    if isinstance(value, time):
        value = datetime.combine(datetime.min, value.replace(tzinfo=None)) - datetime.min
    return spell_clock(value.total_seconds()) if isinstance(value, timedelta) else str(value)
