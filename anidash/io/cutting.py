"""Cutting the lines of a text file into rows of one width, a few megabytes at a time."""

import csv
import io
import re
from collections.abc import Iterator
from functools import cache, partial
from itertools import islice
from typing import TYPE_CHECKING, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from anidash.errors import InputError
from anidash.io.grid import Row
from anidash.io.limits import check_shape
from anidash.io.separators import split
from anidash.phrases import counted, quoted

if TYPE_CHECKING:
    from _csv import Reader

ALIGNED_ROWS = 300
IN_QUOTES = (
    "is in quotes as a whole, which makes it one cell; split the text into columns in a "
    "spreadsheet and save it again."
)
"""A spreadsheet that opened a table in one column saves it so."""


def and_further(lines: list[str], rest: TextIO) -> Iterator[str]:
    """The lines, then as many more as are asked for, which join the list."""
    yield from lines
    while line := rest.readline():
        lines.append(line)
        yield line


def rows_of(lines: Iterator[str], separator: str, strict: bool = False) -> "Reader":
    if separator == " ":
        # Spaces at the end of a line separate nothing.
        lines = (line.strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _stretches(line: str) -> list[tuple[int, int]]:
    return [found.span() for found in re.finditer(r'"[^"]*"|\S+', line)]


def _aligned(lines: list[str], width: int) -> np.ndarray | None:
    """(column, 2): where the full rows have each column's cells, if they stand under each other."""
    full = [own for own in map(_stretches, islice(lines, ALIGNED_ROWS)) if len(own) == width]
    if not full:
        return None
    starts, ends = np.min(full, axis=0)[:, 0], np.max(full, axis=0)[:, 1]
    return np.column_stack([starts, ends]) if (starts[1:] >= ends[:-1]).all() else None


def _placed(line: str, spans: np.ndarray | None) -> Row | None:
    """A short row's cells in the columns that they stand in, since an empty one is only spaces."""
    if spans is None:
        return None
    row = [""] * len(spans)
    for start, end in _stretches(line):
        under = np.flatnonzero((spans[:, 0] < end) & (start < spans[:, 1]))
        if len(under) != 1 or row[under[0]]:
            return None
        row[under[0]] = line[start:end].strip('"')
    return row if sum(map(bool, row)) > 1 else None


class Cutter:
    """Counts the lines that it has passed, for messages, and the rows, which may span several."""

    def __init__(self, separator: str, names: Row, line: int, row: int, last: int | None) -> None:
        self.separator, self.width = separator, len(names)
        self.line, self.row, self.last = line, row, last or np.inf
        self.named = max((j + 1 for j, name in enumerate(names) if name), default=0)
        self.short: list[int] = []
        self.comments: list[int] = []

    @property
    def done(self) -> bool:
        return self.row >= self.last

    def cut(self, block: str, rest: TextIO) -> tuple[list[pa.Array], np.ndarray]:
        """The columns, and the rows' numbers. A quoted cell may draw more lines from ``rest``."""
        table = self._cut_regular(block)
        if table is None:
            return self._cut_any(io.StringIO(block).readlines(), rest)
        count = int(min(table.num_rows, self.last - self.row))
        self.line, self.row = self.line + count, self.row + count
        columns = (table if count == table.num_rows else table.slice(0, count)).columns
        return [column.chunk(0) for column in columns], np.arange(self.row - count, self.row) + 1

    def notes(self) -> list[str]:
        notes = []
        if self.short:
            notes.append(
                f"{counted(len(self.short), 'row')} had too few cells, first on line "
                f"{self.short[0]}; the last columns were taken to be the missing ones."
            )
        if self.comments:
            notes.append(
                f"Skipped {counted(len(self.comments), 'comment')} starting with '#', first on "
                f"line {self.comments[0]}."
            )
        return notes

    def _cut_regular(self, block: str) -> pa.Table | None:
        """Arrow's quick way, if every line is one full row."""
        quotes = block.count('"') if '"' in block else 0
        if self.separator == " " or not self.separator.isascii():
            return None
        if quotes and (quotes % 2 or f'{self.separator} "' in block or '  "' in block):
            return None
        content, names = block.encode(), [str(j) for j in range(self.width)]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(content),
                pyarrow.csv.ReadOptions(
                    use_threads=False, block_size=len(content) + 1, column_names=names
                ),
                pyarrow.csv.ParseOptions(delimiter=self.separator),
                pyarrow.csv.ConvertOptions(
                    check_utf8=False, column_types=dict.fromkeys(names, pa.string())
                ),
            ).combine_chunks()
        except pa.ArrowInvalid:
            return None
        return table if table.num_rows == block.count("\n") + (block[-1] != "\n") else None

    def _cut_any(self, lines: list[str], rest: TextIO) -> tuple[list[pa.Array], np.ndarray]:
        reader = rows_of(and_further(lines, rest), self.separator)
        cells: Row = []
        numbers = []
        spans = cache(partial(_aligned, lines, self.width))
        number, width, last = self.row, self.width, self.last
        while (start := reader.line_num) < len(lines) and number < last:
            number += 1
            try:
                row = next(reader)
                if reader.line_num > start + 1:
                    # A stray quote would swallow the rows up to the next one.
                    next(rows_of(iter(lines[start : reader.line_num]), self.separator, True))
            except csv.Error:
                raise InputError(
                    f"Line {self.line + start + 1} has a quotation mark that is not closed where "
                    "its cell ends, or a huge cell; close the quote, and write a quote inside a "
                    'cell as "".'
                ) from None
            if len(row) != width:
                if not any(map(str.strip, row)):
                    continue
                if lines[start].startswith("# "):
                    self.comments.append(self.line + start + 1)
                    continue
                spaced = self.separator == " " and len(row) < width and "  " in lines[start]
                placed = spaced and _placed(lines[start], spans())
                row = placed or self._mended(row, self.line + start + 1)
                check_shape(0, 0, len(cells))
            cells += row
            numbers.append(number)
        self.line, self.row = self.line + reader.line_num, number
        flat, starts = pa.array(cells, pa.string()), np.arange(0, len(cells), width)
        return [flat.take(starts + j) for j in range(width)], np.array(numbers, int)

    def _is_a_row(self, cell: str) -> bool:
        sentence = self.separator == " " or (f"{self.separator} " in cell and '"' not in cell)
        return not sentence and [len(row) for row in split([cell], self.separator)] == [self.width]

    def _mended(self, row: Row, line: int) -> Row:
        if len(row) > self.width and any(cell.strip() for cell in row[self.named :]):
            raise InputError(
                f"Line {line} has {len(row)} cells under {counted(self.named, 'column name')} "
                f"({quoted(self.separator.join(row))}); put quotes around any cell that holds "
                f"{self.separator!r}, add the missing name, or say where the table is with the "
                "header_row and last_row options."
            )
        if len(row) == 1 and self._is_a_row(row[0]):
            raise InputError(
                f"Line {line} {IN_QUOTES} If it is a remark, set the last_row option above it."
            )
        # A single cell is a remark under the table, or else a row with no target.
        if 1 < len(row) < self.named:
            self.short.append(line)
        return (row + [""] * self.width)[: self.width]
