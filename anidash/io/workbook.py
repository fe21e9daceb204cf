"""xlsx files, read by calamine. Cells keep the types that they are stored with."""

import io
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from functools import cached_property
from itertools import chain, count, islice
from typing import BinaryIO

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from anidash.errors import InputError
from anidash.io.formats import damaged
from anidash.io.grid import Cells, Grid, Seconds, spell
from anidash.io.header import find_header
from anidash.io.limits import MAX_WORKBOOK_BYTES, check_shape
from anidash.io.options import Options
from anidash.io.sample import SAMPLE_ROWS
from anidash.io.workbook_parts import inspect_parts
from anidash.phrases import listing, quoted

CELLS_AT_ONCE = 50_000
TIMES = {time, timedelta, datetime}


def read_workbook(file: BinaryIO, options: Options) -> Grid:
    """The cells of the named sheet, or else of the largest one that is not hidden."""
    with damaged("workbook", CalamineError):
        formulas = inspect_parts(file)
        file.seek(0)
        with CalamineWorkbook.from_filelike(file) as book:
            sheet, notes = _choose_sheet(book, options.sheet)
        grid = _grid(_Rows(sheet, file), options, notes + formulas)
    if formulas and not len(grid.numbers):
        raise InputError(formulas[0])
    return grid


def list_sheets(file: BinaryIO) -> list[str]:
    with damaged("workbook", CalamineError):
        inspect_parts(file)
        file.seek(0)
        with CalamineWorkbook.from_filelike(file) as book:
            return list(_sheets(book))


def _sheets(book: CalamineWorkbook) -> dict[str, bool]:
    """Whether each sheet of cells is visible."""
    sheets = (sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet)
    return {sheet.name: sheet.visible == SheetVisibleEnum.Visible for sheet in sheets}


def _choose_sheet(book: CalamineWorkbook, wanted: str | None) -> tuple[CalamineSheet, list[str]]:
    sheets = _sheets(book)
    if wanted is not None:
        for name in sheets:
            if name.strip().casefold() == str(wanted).strip().casefold():
                return book.get_sheet_by_name(name), []
        choices = listing(sheets, "or", 12)
        raise InputError(f"There is no sheet {quoted(wanted)}; choose from {choices}.")
    best, filled = None, []
    for name in filter(sheets.get, sheets):
        cells = book.get_sheet_by_name(name)
        if cells.height:
            filled.append(name)
            if best is None or cells.height * cells.width > best.height * best.width:
                best = cells
    if best is None:
        raise InputError("The workbook is empty; put the table on a sheet that is not hidden.")
    filled.remove(best.name)
    note = (
        f"Read the largest sheet, {quoted(best.name)}, and not {listing(filled, 'or')}; "
        "the sheet option picks another."
    )
    return best, [note] if filled else []


class _Rows:
    """A sheet's rows from its first. A cell that is merged downwards is in each that it covers."""

    def __init__(self, sheet: CalamineSheet, file: BinaryIO) -> None:
        self.sheet, self._file = sheet, file
        self._numbers_read = 0

    def __iter__(self) -> Iterator[list[object]]:
        if not self.sheet.height:
            return
        left = (self.sheet.start or (0, 0))[1]
        merged: dict[int, list[tuple[int, int]]] = {}
        for (top, column), (bottom, _) in self.sheet.merged_cell_ranges or []:
            if bottom > top and 0 <= column - left < self.sheet.width:
                merged.setdefault(top, []).append((column - left, bottom))
        rows = self.sheet.iter_rows()
        covering: list[tuple[int, int, object]] = []
        timed: list[int] = []
        for i in count():
            row: list[object]
            try:
                row = list(next(rows))
            except StopIteration:
                return
            except OverflowError:
                row = list(self._unformatted(i))
                huge = [
                    j
                    for j, days in enumerate(row)
                    if isinstance(days, float) and abs(days) > timedelta.max.days
                ]
                timed = list({*timed, *huge})
            else:
                timed = (
                    [j for j, cell in enumerate(row) if type(cell) in TIMES and _is_duration(cell)]
                    if not TIMES.isdisjoint(map(type, row))
                    else []
                )
            for j in timed:
                row[j] = _seconds(row[j], self._unformatted(i)[j])
            if covering or i in merged:
                covering = [each for each in covering if each[1] >= i]
                covering += [(j, bottom, row[j]) for j, bottom in merged.get(i, [])]
                for j, _, value in covering:
                    row[j] = value
            yield row

    def _unformatted(self, i: int) -> list[object]:
        if i >= self._numbers_read:
            self._last = next(islice(self._numbers, i - self._numbers_read, None))
            self._numbers_read = i + 1
        return self._last

    @cached_property
    def _numbers(self) -> Iterator[list[object]]:
        """The rows as calamine reads them when it cannot find the number formats.

        By the formats it wraps a negative time round midnight, and fails on a huge duration.
        """
        self._file.seek(0)
        content = self._file.read().replace(b"xl/styles.xml", b"xl/unused.xml")
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            return map(list, book.get_sheet_by_name(self.sheet.name).iter_rows())


def _is_duration(cell: object) -> bool:
    """A time that passes 24 hours comes as a date in the first days of Excel's two calendars."""
    return not isinstance(cell, datetime) or (cell.month == 1 and cell.year in (1900, 1904))


def _seconds(cell: object, days: object) -> object:
    if isinstance(days, float):
        return Seconds(days * 86_400) if abs(days) < 32 or not isinstance(cell, datetime) else cell
    if isinstance(cell, time):
        return Seconds((datetime.combine(datetime.min, cell) - datetime.min).total_seconds())
    return cell


def _grid(source: _Rows, options: Options, notes: list[str]) -> Grid:
    sheet, rows = source.sheet, islice(source, options.last_row)
    check_shape(
        *((sheet.width - 1, sheet.height) if options.transpose else (sheet.height, sheet.width))
    )
    top = list(islice(rows, max((sheet.start or (0, 0))[0], options.rows_above) + SAMPLE_ROWS))
    header = find_header([list(map(spell, row)) for row in top], options)
    pieces: list[list[Cells]] = [[] for _ in header.names]
    body, size = chain(top[header.start :], rows), 0
    while batch := list(islice(body, max(CELLS_AT_ONCE // len(pieces), 100))):
        for piece, cells in zip(pieces, zip(*batch, strict=True), strict=True):
            piece.append(Cells.of(cells))
            size += piece[-1].text.nbytes
        if size > MAX_WORKBOOK_BYTES:
            raise InputError("The sheet's text unpacks past the limit; leave out its long texts.")
    columns = list(map(Cells.joined, pieces))
    numbers = header.start + 1 + np.arange(len(columns[0]))
    return Grid(header, columns, numbers, notes + header.notes, sheet=sheet.name)
