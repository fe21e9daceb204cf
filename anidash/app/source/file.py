"""A file that was offered, and its first rows as they stand, whether or not it can be read."""

import io
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from anidash.errors import InputError
from anidash.io.delimited import first_lines
from anidash.io.formats import decoded, opened
from anidash.io.options import Options
from anidash.io.reading import Reading, sheet_names
from anidash.io.splitting import split_rows
from anidash.io.workbook import read_workbook

MIN_ROWS, MAX_ROWS = 15, 40
ROWS_OF_VALUES = 4


@dataclass(frozen=True, eq=False)
class File:
    name: str
    content: Path | bytes

    def source(self) -> Path | io.BytesIO:
        return io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content


@dataclass(frozen=True)
class Glimpse:
    """A workbook's sheets, and cells by row number down to the first few values."""

    sheets: list[str]
    rows: dict[int, list[str]]

    @classmethod
    def of(cls, file: File, options: Options, reading: Reading | None) -> "Glimpse":
        start = (reading and reading.first_row) or options.rows_above
        last = max(start + ROWS_OF_VALUES, MIN_ROWS)
        sheets, rows = [], {}
        # Why a file cannot be read is for the reading itself to say.
        with suppress(InputError):
            sheets = sheet_names(file.source())
            rows = _rows(file, options, reading.separator if reading else None, last)
        return cls(sheets, {row: cells for row, cells in rows.items() if row > last - MAX_ROWS})


def _rows(file: File, options: Options, separator: str | None, last: int) -> dict[int, list[str]]:
    with opened(file.source()) as (stream, kind):
        if kind == "workbook":
            grid = read_workbook(stream, Options(options.sheet, first_row=1, last_row=last))
            numbers = enumerate(grid.numbers.tolist())
            return {number: [column.at(i) for column in grid.columns] for i, number in numbers}
        if kind != "text":
            return {}
        lines = first_lines(decoded(stream, options.encoding)[0], last)
    rows = split_rows("".join(lines), separator) if separator else [[x.strip()] for x in lines]
    return dict(enumerate(rows[:last], start=1))
