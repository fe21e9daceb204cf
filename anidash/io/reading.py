"""Reading a table from a file as people save it, with a note of all that was skipped or assumed."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import BinaryIO

import pandas as pd

from anidash.errors import InputError
from anidash.io.arff import START, read_arff
from anidash.io.arrow import read_arrow
from anidash.io.delimited import read_delimited
from anidash.io.export import to_csv
from anidash.io.formats import Source, decoded, opened, refusal
from anidash.io.grid import Grid
from anidash.io.limits import OUT_OF_MEMORY, is_out_of_memory
from anidash.io.options import Missing, Options
from anidash.io.parsed import Conventions
from anidash.io.statistical import PROGRAMS, read_statistical
from anidash.io.tables import find_records, from_grid, from_typed
from anidash.io.transposing import grid_of, transposed
from anidash.io.typed import TypedTable
from anidash.io.workbook import list_sheets, read_workbook
from anidash.phrases import option

MARKUP = re.compile(rb'\s*(\[\s*[\[{]|\{\s*"|<[?!]|<html|<table)', re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Reading:
    """A table, and how its file was read. What does not apply to the file's format is None.

    Rows are numbered as in the options; ``header_row`` is also None if the file has no names.
    """

    frame: pd.DataFrame
    header_row: int | None = None
    first_row: int | None = None
    sheet: str | None = None
    separator: str | None = None
    decimal: str = "."

    def to_csv(self, frame: pd.DataFrame, header: bool = True) -> bytes:
        """Any table as CSV, with this file's separator and decimal mark."""
        separator = self.separator or (";" if self.decimal == "," else ",")
        return to_csv(frame, separator, self.decimal, header)


def read_table(
    source: Source,
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
    first_row: int | None = None,
    last_row: int | None = None,
    transpose: bool = False,
    types: Mapping[str, str] | None = None,
    missing: Missing | None = None,
    separator: str | None = None,
) -> pd.DataFrame:
    """Read text such as CSV, a workbook, or a Parquet, Feather, ARFF, SPSS, Stata or SAS file.

    It may be compressed. Its content tells which; its name does not matter.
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
        The text's encoding, such as "cp1250" or "gbk". Unicode and Windows-1252 are detected.
    header_row, first_row, last_row : int, optional
        The row of names, and the first and last rows of values, as a spreadsheet numbers them,
        from 1. ``first_row=1`` says that there are no names.
    transpose : bool
        The names run down the first column, and each further column is a record.
    types : dict, optional
        By column: "number", "category", "date", "boolean" or "identifier".
    missing : list or dict, optional
        Numbers or words that stand for a missing value: a list for every column, or a dict of
        lists by column. A list may hold such a dict too.
    separator : str, optional
        The character between cells, or "tab" or "space". By default it is detected.

    >>> from io import BytesIO
    >>> read_table(BytesIO(b"size;price\\n3;12,5\\n4;-999"), missing=[-999]).price.tolist()
    [12.5, nan]
    """
    rows = header_row, first_row, last_row
    options = Options(
        sheet, decimal, day_first, encoding, *rows, transpose, types, missing, separator
    )
    return read_file(source, options).frame


def read_file(source: Source, options: Options) -> Reading:
    """As `read_table`, and say how."""
    with _within_memory():
        with opened(source) as (file, kind):
            found = _load(file, kind, options)
        if not isinstance(found, Grid):
            frame, notes = found
            if options.rows:
                raise InputError(
                    "This file stores its column names apart from its rows; "
                    f"leave out {option(next(iter(options.rows)))}."
                )
            if not options.transpose:
                return Reading(from_typed(frame, notes, Conventions(options, None)))
            grid = transposed(grid_of(frame), options)
            return Reading(from_grid(grid, Conventions(options, None)))
        grid = transposed(found, options) if options.transpose else found
        del found
        conventions, header = Conventions(options, grid.separator), grid.header
        frame = from_grid(grid, conventions)
    names = None if header.place is None else header.place + 1
    return Reading(frame, names, header.start + 1, grid.sheet, grid.separator, conventions.decimal)


def read_typed(source: Source, options: Options) -> TypedTable:
    """The rows and columns that `read_file` finds, with every cell as it was typed."""
    with _within_memory():
        with opened(source) as (file, kind):
            found = _load(file, kind, options)
        if not isinstance(found, Grid) and not options.transpose:
            return TypedTable(found[0], {}, None, found[1])
        grid = found if isinstance(found, Grid) else grid_of(found[0])
        grid = transposed(grid, options) if options.transpose else grid
        del found
        records = find_records(grid, Conventions(options, grid.separator))
        cells = {name: grid.columns[j].take(records.places) for j, name in records.names.items()}
        text = {name: pd.arrays.ArrowExtensionArray(column.text) for name, column in cells.items()}
        return TypedTable(
            pd.DataFrame(text, copy=False), cells, grid.separator, grid.notes + records.notes
        )


def read_cells(source: Source) -> list[list[str]]:
    """Every row of a small file as it was typed, with nothing skipped or taken for missing."""
    options = Options(first_row=1)
    with _within_memory(), opened(source) as (file, kind):
        found = _load(file, kind, options)
    grid = found if isinstance(found, Grid) else grid_of(found[0])
    rows = [[column.at(row) for column in grid.columns] for row in range(len(grid.numbers))]
    return rows if isinstance(found, Grid) else [grid.header.names, *rows]


def sheet_names(source: Source) -> list[str]:
    """A workbook's sheets, hidden ones included; none for any other file."""
    with _within_memory(), opened(source) as (file, kind):
        return list_sheets(file) if kind == "workbook" else []


def _load(file: BinaryIO, kind: str, options: Options) -> Grid | tuple[pd.DataFrame, list[str]]:
    """Cells, or a typed table and its notes."""
    if kind == "workbook":
        return read_workbook(file, options)
    if kind in PROGRAMS:
        return read_statistical(file, kind, options)
    if kind != "text":
        return read_arrow(file, kind)
    content, notes = decoded(file, options.encoding)
    if START.match(content):
        frame, more = read_arff(content)
        return frame, notes + more
    if not options.rows_above and MARKUP.match(content):
        raise refusal("JSON, XML or HTML")
    grid = read_delimited(content, options)
    return replace(grid, notes=notes + grid.notes)


@contextmanager
def _within_memory() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if is_out_of_memory(error):
            raise InputError(OUT_OF_MEMORY) from None
        raise
