"""xlsx files: measured before they are unpacked, then read by calamine."""

import re
import zipfile
import zlib
from datetime import timedelta
from itertools import islice
from typing import Any, BinaryIO

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from anidash.data.columns import listing, quoted
from anidash.data.files.layout import SAMPLE_ROWS, Grid, find_header
from anidash.data.limits import MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS, check_shape
from anidash.errors import InputError

FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Za-z]+)(\d+)["'][^>/]*>""")
LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
CELLS_AT_ONCE = 20_000
MOST_PACKED = 200  # Real sheets pack at most some tens to one, since each cell has its own address.


def read_workbook(file: BinaryIO, sheet: str | None) -> Grid:
    """The cells of the named sheet, or else of the largest one that is not hidden."""
    try:
        _measure(file)
        file.seek(0)
        with CalamineWorkbook.from_filelike(file) as book:
            cells, notes = _choose_sheet(book, sheet)
            return _grid(cells, notes)
    except (zipfile.BadZipFile, zlib.error, CalamineError, EOFError, NotImplementedError):
        raise InputError("The workbook is damaged; open it and save it again as xlsx.") from None


def _measure(file: BinaryIO) -> None:
    with zipfile.ZipFile(file) as archive:
        parts = archive.infolist()
        if "xl/workbook.xml" not in archive.namelist() or any(p.flag_bits & 1 for p in parts):
            raise InputError(
                "The file is a zip archive but not an xlsx workbook; unpack it, or save the table "
                "as CSV or xlsx."
            )
        size, packed = sum(p.file_size for p in parts), sum(p.compress_size for p in parts)
        if size > min(MAX_WORKBOOK_BYTES, max(50e6, MOST_PACKED * packed)):
            raise InputError(
                f"The workbook unpacks to {size / 1e6:,.0f} MB, past the limit of "
                f"{MAX_WORKBOOK_BYTES / 1e6:,.0f} MB or {MOST_PACKED} times its size; "
                "save the sheet as CSV."
            )
        for part in parts:
            _measure_sheet(archive, part)


def _measure_sheet(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> None:
    """calamine reserves the whole rectangle, so one stray cell far away would exhaust memory."""
    height, width, tail = 0, 0, b""
    with archive.open(part) as stream:
        while block := stream.read(4_000_000):
            if found := FILLED_CELL.findall(tail + block):
                letters, rows = map(set, zip(*found, strict=True))
                width = max(width, *map(_column_number, letters))
                height = max(height, *(int(row[:12]) for row in rows))
            tail = block[-200:]
            if height * width > MAX_WORKBOOK_CELLS:
                raise InputError(
                    f"A sheet reaches row {height:,} and column {width:,}, past the limit of "
                    f"{MAX_WORKBOOK_CELLS:,} cells; delete stray cells, or save it as CSV."
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters.upper()[:8][::-1]))


def _choose_sheet(book: CalamineWorkbook, wanted: str | None) -> tuple[Any, list[str]]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is not None:
        for sheet in sheets:
            if sheet.name.strip().casefold() == str(wanted).strip().casefold():
                return book.get_sheet_by_name(sheet.name), []
        choices = listing([sheet.name for sheet in sheets], "or", 12)
        raise InputError(f"There is no sheet {quoted(wanted)}; choose from {choices}.")
    best, filled = None, []
    for sheet in sheets:
        if sheet.visible == SheetVisibleEnum.Visible:
            cells = book.get_sheet_by_name(sheet.name)
            if cells.height:
                filled.append(sheet.name)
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


def _grid(sheet: Any, notes: list[str]) -> Grid:
    check_shape(sheet.height, sheet.width)
    sample = (
        islice(sheet.iter_rows(), (sheet.start or (0,))[0] + SAMPLE_ROWS) if sheet.height else []
    )
    header = find_header([[_text(cell, exact=False) for cell in row] for row in sample])
    pieces: list[list[pa.Array]] = [[] for _ in header.cells]
    typed, size = set(), 0
    rows = islice(sheet.iter_rows(), header.start, None)
    while batch := list(islice(rows, max(CELLS_AT_ONCE // len(pieces), 20))):
        for j, cells in enumerate(zip(*batch, strict=True)):
            pieces[j].append(pa.array([_text(cell) for cell in cells], pa.string()))
            if float in map(type, cells):
                typed.add(j)
            size += pieces[j][-1].nbytes
        if size > MAX_WORKBOOK_BYTES:
            raise InputError("The sheet's text unpacks past the limit; leave out its long texts.")
    columns = [pa.chunked_array(piece, pa.string()) for piece in pieces]
    return Grid(header.cells, columns, notes + header.notes, None, frozenset(typed))


def _text(cell: object, exact: bool = True) -> str:
    """A cell in the spelling that a clean CSV would give it."""
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        # A fourth decimal keeps a true 1.234 from being read as a thousand and more.
        return text + "0" if exact and LIKE_THOUSANDS.fullmatch(text) else text
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(cell)
