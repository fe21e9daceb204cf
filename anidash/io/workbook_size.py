"""What is learnt from a zipped workbook before it is loaded: its size, and unsaved formulas."""

import re
import zipfile
from collections import Counter
from typing import BinaryIO

import numpy as np

from anidash.errors import InputError
from anidash.io.limits import MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS
from anidash.phrases import counted

FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Za-z]+)(\d+)["'][^>/]*>""")
FORMULA = re.compile(
    rb"<(?:\w+:)?c\s([^>]*)>\s*<(?:\w+:)?f\b(?:[^>]*/>|[^<]*<[^>]*>)\s*(?:<(?:\w+:)?v>([^<]?[^<]?))?"
)
XLSB_EXTENT = re.compile(rb"\x94\x01\x10.{4}(...)\0.{4}(..)\0\0", re.DOTALL)
HAS_FORMULA = re.compile(rb"f[ >](?<=[<:]f.)")
MOST_PACKED = 200  # Real sheets pack at most some tens to one, since each cell has its own address.
BYTES_A_CELL = 150  # calamine lists the cells, in a vector that doubles, and then lays them out.


def inspect_parts(file: BinaryIO) -> list[str]:
    """Refuse a workbook past the limits or the memory at hand. Gives notes on its formulas."""
    if not zipfile.is_zipfile(file):
        return []  # An xls file is not packed, and has at most 65,536 × 256 cells.
    results: Counter[bytes] = Counter()
    with zipfile.ZipFile(file) as archive:
        parts = archive.infolist()
        size, packed = sum(p.file_size for p in parts), sum(p.compress_size for p in parts)
        if size > min(MAX_WORKBOOK_BYTES, max(50e6, MOST_PACKED * packed)):
            raise InputError(
                f"The workbook unpacks to {size / 1e6:,.0f} MB, past the limit of "
                f"{MAX_WORKBOOK_BYTES / 1e6:,.0f} MB or {MOST_PACKED} times its size; "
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
