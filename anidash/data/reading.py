"""Reading a table from a file as people save it, with a note of all that was skipped or assumed."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from anidash.data.columns import first_few, listing, quoted
from anidash.data.files.delimited import read_delimited
from anidash.data.files.layout import Grid, column_names, data_rows
from anidash.data.files.parquet import read_parquet
from anidash.data.files.parsed import Ambiguous, Parsed
from anidash.data.files.values import parse_column
from anidash.data.files.workbook import read_workbook
from anidash.data.limits import MAX_BYTES
from anidash.errors import InputError

OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old xls workbook or has a password",
    b"\x1f\x8b": "compressed with gzip",
    b"%PDF": "a PDF",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
}
DATE_NAME = re.compile("date|datum|day|time|stamp|when", re.IGNORECASE)
CONVENTIONS = {
    ".": "a decimal point",
    ",": "a decimal comma",
    "day": "the day first",
    "month": "the month first",
}


def read_table(
    source: str | os.PathLike[str] | BinaryIO,
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, xlsx or Parquet file. Its content tells which; its name does not matter.

    ``frame.attrs["notes"]`` lists what was skipped or assumed. A file that can be read in two ways
    raises InputError, and one of the options settles it.

    Parameters
    ----------
    source : path, or a file opened in binary mode
    sheet : str, optional
        The sheet of a workbook; by default the largest.
    decimal : "." or ",", optional
        The decimal mark of 1,234 and 1.234, in columns whose other values do not tell.
    day_first : bool, optional
        Whether 01/02/2024 is in February, in columns whose other values do not tell.
    encoding : str, optional
        For text that is not UTF-8, UTF-16 or Windows-1252, such as "cp1251" or "shift_jis".

    >>> read_table(io.BytesIO(b"size;price\\n3;12,5\\n4;7,25")).price.tolist()
    [12.5, 7.25]
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal cannot be {decimal!r}; choose '.' or ','.")
    with _opened(source) as file:
        start = file.read(8)
        file.seek(0)
        for signature, what in OTHER_FORMATS.items():
            if start.startswith(signature):
                raise InputError(f"The file is {what}; save it as plain CSV, xlsx or Parquet.")
        if start.startswith(b"PAR1\x15"):
            frame, notes = read_parquet(file)
        else:
            zipped = start.startswith((b"PK\x03\x04", b"PK\x05\x06"))
            grid = read_workbook(file, sheet) if zipped else read_delimited(file, encoding)
            order = None if day_first is None else "day" if day_first else "month"
            frame, notes = _frame(grid, {decimal, order})
    _require_rows(len(frame))
    frame.attrs["notes"] = notes
    return frame


@contextmanager
def _opened(source: Any) -> Iterator[BinaryIO]:
    """A binary file that can seek, at its start and within the limit."""
    if isinstance(source, str | os.PathLike):
        try:
            file = Path(source).expanduser().open("rb")
        except (OSError, ValueError, RuntimeError) as error:
            reason = getattr(error, "strerror", None) or "not a path"
            raise InputError(f"Cannot open {str(source)!r} ({reason}); check the path.") from None
        with file, _opened(file) as checked:
            yield checked
        return
    if isinstance(source, io.TextIOBase) or not hasattr(source, "read"):
        raise InputError(
            "read_table takes a path or a binary file; use open(..., 'rb') or BytesIO."
        )
    if not (isinstance(source, io.BufferedIOBase) and source.seekable()):
        copy = io.BytesIO()
        while copy.tell() <= MAX_BYTES and (block := source.read(1_000_000)):
            copy.write(block)
        source = copy
    if source.seek(0, io.SEEK_END) > MAX_BYTES:
        raise InputError(
            f"The file is larger than the limit of {MAX_BYTES / 1e9:g} GB; use fewer rows."
        )
    source.seek(0)
    yield source


def _require_rows(n_rows: int) -> None:
    if not n_rows:
        raise InputError("The file has column names but no rows; export it again with its data.")


def _frame(grid: Grid, chosen: set[str | None]) -> tuple[pd.DataFrame, list[str]]:
    keep, row_notes = data_rows(grid)
    _require_rows(keep.sum())
    rows = None if keep.all() else pa.array(keep)
    places = [
        j
        for j, column in enumerate(grid.columns)
        if grid.header[j] or pc.any(pc.not_equal(pc.utf8_trim_whitespace(column), "")).as_py()
    ]
    names, name_notes = column_names([grid.header[j] for j in places])

    columns: dict[str, Parsed | Ambiguous] = {}
    seen = set()
    for name, j in zip(names, places, strict=True):
        # The text is larger than its values, so each column's is let go as soon as it is read.
        cells, grid.columns[j] = grid.columns[j], None
        columns[name] = parsed = parse_column(cells if rows is None else cells.filter(rows), name)
        if isinstance(parsed, Parsed) and j not in grid.typed:
            seen.add(parsed.convention)
        if cells.nbytes > 1_000_000:
            pa.default_memory_pool().release_unused()

    values, remarks = {}, []
    assumed: dict[str, list[str]] = {}
    for name, column in columns.items():
        if isinstance(column, Ambiguous):
            convention = _settle(name, column, chosen, seen, grid.separator)
            # 1.234 beside 0.5, or between commas, surprises nobody.
            usual = (
                convention == "."
                and "." in column.example
                and (grid.separator == "," or "." in seen)
            )
            if convention not in chosen and not usual:
                assumed.setdefault(convention, []).append(name)
            column = column.readings[convention]
        values[name] = column.values
        remarks += column.notes + _serial_dates(name, column.values)
    notes = grid.notes + row_notes + name_notes + first_few(remarks)
    for convention, doubtful in assumed.items():
        notes.append(
            f"Read {listing(doubtful)} with {CONVENTIONS[convention]}, "
            f"{'like the other columns' if convention in seen else 'as is usual in such files'}."
        )
    frame = pd.DataFrame(values)
    if _ends_in_sums(frame):
        frame = frame.iloc[:-1]
        notes.append("Skipped the last row, which holds the sums of the others.")
    return frame, notes


def _settle(
    name: str,
    column: Ambiguous,
    chosen: set[str | None],
    seen: set[str | None],
    separator: str | None,
) -> str:
    """The convention that the user chose, or else the only one that the other columns follow."""
    for evidence in (chosen, seen):
        fitting = [convention for convention in column.readings if convention in evidence]
        if len(fitting) == 1:
            return fitting[0]
    example = quoted(column.example)
    if "day" in column.readings:
        raise InputError(
            f"In column {quoted(name)}, {example} could have the day or the month first; "
            "set the day first option, or write dates like 2024-01-31."
        )
    # Semicolons go with decimal commas, and a workbook's text can come from anywhere.
    if separator not in (";", None) and "," not in seen and "," not in column.example:
        return "."
    raise InputError(
        f"In column {quoted(name)}, the mark in {example} could be for decimals or for thousands; "
        "set the decimal option to '.' or ',', or save numbers without thousands marks."
    )


def _serial_dates(name: str, values: Any) -> list[str]:
    """A spreadsheet saves a date that has lost its format as the days since 1900."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "if" and DATE_NAME.search(name):
        known = values[~np.isnan(values)]
        if len(known) and known.min() > 20_000 and known.max() < 60_000:
            return [f"Read {quoted(name)} as numbers; if they are dates, format them as dates."]
    return []


def _ends_in_sums(frame: pd.DataFrame) -> bool:
    """Whether the last row is a total with no label: nothing but the sums of its columns."""
    if len(frame) < 5:
        return False
    telling = 0
    for name in frame.columns[frame.iloc[-1].notna().to_numpy()]:
        if frame[name].dtype.kind not in "if":
            return False
        values = frame[name].dropna().to_numpy(float)
        if np.abs(values).max() > 1e150 or not np.isclose(values[:-1].sum(), values[-1], 1e-6, 0):
            return False
        telling += bool(np.count_nonzero(values) > 4 and values[-1] not in values[:-1])
    return telling >= 2
