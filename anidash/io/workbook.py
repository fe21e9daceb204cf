"""xlsx, xls, xlsb and ods files, read by calamine. Cells keep the types they are stored with."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import chain, islice
from typing import BinaryIO, NamedTuple

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from anidash.errors import InputError
from anidash.io.formats import damaged, refusal
from anidash.io.grid import Cells, Grid, spell
from anidash.io.header import find_header
from anidash.io.limits import MAX_WORKBOOK_BYTES, check_shape
from anidash.io.options import Options
from anidash.io.sample import SAMPLE_ROWS
from anidash.io.workbook_size import inspect_parts
from anidash.phrases import listing, quoted

CELLS_AT_ONCE = 50_000
DAY_ZERO = datetime(1899, 12, 31)


class Sheet(NamedTuple):
    cells: CalamineSheet
    merged: list[tuple[tuple[int, int], tuple[int, int]]]
    """The first and the last (row, column) of each merged range."""


@contextmanager
def _opened(file: BinaryIO) -> Iterator[tuple[CalamineWorkbook, list[str]]]:
    with damaged("workbook"):
        notes = inspect_parts(file)
    file.seek(0)
    try:
        with _file_errors():
            book = CalamineWorkbook.from_filelike(file)
    except InputError:
        # Excel wraps an encrypted xlsx or xlsb file in a container that has a part of this name.
        file.seek(0)
        if "EncryptedPackage".encode("utf-16-le") in file.read():
            raise refusal("a workbook with a password") from None
        raise
    with book:
        yield book, notes


@contextmanager
def _file_errors() -> Iterator[None]:
    """Word calamine's complaints about the file. It wraps calls to calamine and nothing else, so
    that a fault of ours is not blamed on the file."""
    with damaged("workbook", CalamineError):
        try:
            yield
        except PasswordError:
            raise refusal("a workbook with a password") from None
        except OverflowError:
            raise InputError(
                "A cell that is formatted as a time is too large for one; format it as a number."
            ) from None


def read_workbook(file: BinaryIO, options: Options) -> Grid:
    """The cells of the named sheet, or else of the largest one that is not hidden."""
    with _opened(file) as (book, formulas):
        sheet, notes = _choose_sheet(book, options.sheet)
        grid = _grid(sheet, options, notes + formulas)
    if formulas and not len(grid.numbers):
        raise InputError(formulas[0])
    return grid


def list_sheets(file: BinaryIO) -> list[str]:
    with _opened(file) as (book, _):
        return list(_sheets(book))


def _load_sheet(book: CalamineWorkbook, name: str) -> Sheet:
    with _file_errors():
        try:
            cells = book.get_sheet_by_name(name, load_merged_cells=True)
        except MergedCellsNotSupported:  # calamine does not report them for ods.
            return Sheet(book.get_sheet_by_name(name, load_merged_cells=False), [])
    return Sheet(cells, cells.merged_cell_ranges)


def _sheets(book: CalamineWorkbook) -> dict[str, bool]:
    """Whether each sheet of cells is visible."""
    sheets = (sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet)
    return {sheet.name: sheet.visible == SheetVisibleEnum.Visible for sheet in sheets}


def _choose_sheet(book: CalamineWorkbook, wanted: str | None) -> tuple[Sheet, list[str]]:
    sheets = _sheets(book)
    if wanted is not None:
        for name in sheets:
            if name.strip().casefold() == str(wanted).strip().casefold():
                return _load_sheet(book, name), []
        choices = listing(sheets, "or", 12)
        raise InputError(f"There is no sheet {quoted(wanted)}; choose from {choices}.")
    best, most_cells, filled = None, 0, []
    for name in filter(sheets.get, sheets):
        sheet = _load_sheet(book, name)
        if n_cells := sheet.cells.height * sheet.cells.width:
            filled.append(name)
            if n_cells > most_cells:
                best, most_cells = sheet, n_cells
    if best is None:
        raise InputError("The workbook is empty; put the table on a sheet that is not hidden.")
    filled.remove(best.cells.name)
    note = (
        f"Read the largest sheet, {quoted(best.cells.name)}, and not {listing(filled, 'or')}; "
        "the sheet option picks another."
    )
    return best, [note] if filled else []


def _stored_rows(cells: CalamineSheet) -> Iterator[list]:
    with _file_errors():
        yield from cells.iter_rows() if cells.height else ()


def _rows(sheet: Sheet) -> Iterator[list[object]]:
    """A sheet's rows from its first. A cell that is merged downwards is in each that it covers."""
    left = (sheet.cells.start or (0, 0))[1]
    merged: dict[int, list[tuple[int, int]]] = {}
    for (top, column), (bottom, _) in sheet.merged:
        if bottom > top and 0 <= column - left < sheet.cells.width:
            merged.setdefault(top, []).append((column - left, bottom))
    covering: list[tuple[int, int, object]] = []
    for i, cells in enumerate(_stored_rows(sheet.cells)):
        # A time that passes 24 hours comes as a moment in the first days of Excel's calendar.
        row: list[object] = [
            cell - DAY_ZERO
            if type(cell) is datetime and (cell.year, cell.month) == (1900, 1)
            else cell
            for cell in cells
        ]
        covering = [each for each in covering if each[1] >= i]
        covering += [(j, bottom, row[j]) for j, bottom in merged.get(i, [])]
        for j, _, value in covering:
            row[j] = value
        yield row


def _grid(sheet: Sheet, options: Options, notes: list[str]) -> Grid:
    height, width, first_row = sheet.cells.height, sheet.cells.width, (sheet.cells.start or [0])[0]
    check_shape(*((width - 1, height) if options.transpose else (height, width)))
    rows = islice(_rows(sheet), options.last_row)
    top = list(islice(rows, max(first_row, options.rows_above) + SAMPLE_ROWS))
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
    return Grid(header, columns, numbers, notes + header.notes, sheet=sheet.cells.name)
