"""xlsx, xls, xlsb and ods files, read by calamine. Cells keep the types they are stored with."""

import re
import zipfile
from collections import Counter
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
from anidash.io.limits import MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS, check_shape
from anidash.io.options import Options
from anidash.io.sample import SAMPLE_ROWS
from anidash.phrases import counted, listing, option, quoted

CELLS_AT_ONCE = 50_000
DAY_ZERO = datetime(1899, 12, 31)
FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Za-z]+)(\d+)["'][^>/]*>""")
FORMULA = re.compile(
    rb"<(?:\w+:)?c\s([^>]*)>\s*<(?:\w+:)?f\b(?:[^>]*/>|[^<]*<[^>]*>)\s*(?:<(?:\w+:)?v>([^<]?[^<]?))?"
)
XLSB_EXTENT = re.compile(rb"\x94\x01\x10.{4}(...)\0.{4}(..)\0\0", re.DOTALL)
HAS_FORMULA = re.compile(rb"f[ >](?<=[<:]f.)")
MAX_PACKED = 200  # Real sheets pack at most some tens to one, since each cell has its own address.
BYTES_A_CELL = 150  # calamine lists the cells, in a vector that doubles, and then lays them out.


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
        f"{option('sheet')} picks another."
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


def inspect_parts(file: BinaryIO) -> list[str]:
    """Refuse a workbook past the limits or the memory at hand. Gives notes on its formulas."""
    if not zipfile.is_zipfile(file):
        return []  # An xls file is not packed, and has at most 65,536 × 256 cells.
    results: Counter[bytes] = Counter()
    with zipfile.ZipFile(file) as archive:
        parts = archive.infolist()
        size, packed = sum(p.file_size for p in parts), sum(p.compress_size for p in parts)
        if size > min(MAX_WORKBOOK_BYTES, max(50e6, MAX_PACKED * packed)):
            raise InputError(
                f"The workbook unpacks to {size / 1e6:,.0f} MB, past the limit of "
                f"{MAX_WORKBOOK_BYTES / 1e6:,.0f} MB or {MAX_PACKED} times its size; "
                "save the sheet as CSV."
            )
        needed = sum(_inspect_sheet(archive, part, results) for part in parts)
        books = (archive.read(part) for part in parts if part.filename.endswith("workbook.xml"))
        to_calculate = any(b'fullCalcOnLoad="1"' in book for book in books)
    # calamine ends the process if memory runs out, where this raises MemoryError.
    np.empty(needed + size, np.uint8)

    # Some programs that cannot calculate write 0 for every formula.
    unsaved = results[b""] + (results[b"0"] if to_calculate and set(results) == {b"0"} else 0)
    if not unsaved:
        return []
    return [
        f"The workbook has {counted(unsaved, 'formula')} with no saved value, read as "
        f"{'missing' if results[b''] else 0}; open the file in a spreadsheet and save it."
    ]


def _inspect_sheet(archive: zipfile.ZipFile, part: zipfile.ZipInfo, results: Counter[bytes]) -> int:
    """The bytes that loading takes. Adds the first characters of formulas' values to ``results``.

    calamine reserves the whole rectangle, so one stray cell far away would exhaust memory.
    """
    height = width = count = 0
    tail = b""
    with archive.open(part) as stream:
        while block := tail + (more := stream.read(4_000_000)):
            # The last cell may be cut in two, so it waits for the next block.
            end = block.rfind(b"c>", -100_000) + 2 if more else 0
            block, tail = (block[:end], block[end:]) if end > 1 else (block, b"")
            if found := FILLED_CELL.findall(block):
                letters, rows = map(set, zip(*found, strict=True))
                width = max(width, *map(_column_number, letters))
                height = max(height, *(int(row[:12]) for row in rows))
                count += len(found)
            elif part.filename.endswith(".bin") and (extent := XLSB_EXTENT.search(block[:1000])):
                height, width = (int.from_bytes(last, "little") + 1 for last in extent.groups())
            if height * width > MAX_WORKBOOK_CELLS:
                raise InputError(
                    f"A sheet reaches row {height:,} and column {width:,}, past the limit of "
                    f"{MAX_WORKBOOK_CELLS:,} cells; delete stray cells, or save it as CSV."
                )
            if HAS_FORMULA.search(block):
                # A formula whose value is text may well have saved an empty one.
                results.update(v for cell, v in FORMULA.findall(block) if v or b'"str"' not in cell)
    return BYTES_A_CELL * count + 32 * height * width


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters.upper()[:8][::-1]))
