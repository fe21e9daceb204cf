"""From a file's cells, or its typed columns, to the table that `read_table` returns."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from anidash.errors import InputError
from anidash.io.chosen import Codes, chosen_types, parse_chosen, retyped
from anidash.io.conventions import Conventions
from anidash.io.grid import Cells, Grid, Row
from anidash.io.names import column_names
from anidash.io.parsed import Ambiguous, Column, Parsed, Values
from anidash.io.summaries import Ending, ending_notes
from anidash.io.values import parse_as, parse_column, trimmed
from anidash.phrases import counted, first_few, quoted

DATE_NAME = re.compile("date|datum|day|time|stamp|when", re.IGNORECASE)


def from_grid(grid: Grid, conventions: Conventions) -> pd.DataFrame:
    """Empties ``grid``: text is larger than its values, so each column's is let go once read."""
    options, header = conventions.options, grid.header
    rows, notes = _filled_rows(grid)
    _require_rows(len(rows))
    places = [
        j for j, cells in enumerate(grid.columns) if header.names[j] or not cells.equal("").all()
    ]
    names, name_notes = column_names([header.names[j] for j in places])
    columns = [grid.columns[j] for j in places]
    grid.columns.clear()
    types = chosen_types(names, options)
    codes, read = Codes(options.codes), dict[int, Column]()

    def parse(j: int) -> Column:
        codes.emptied[names[j]] = 0
        cells = codes.from_cells(trimmed(columns[j].take(rows)), names[j])
        if names[j] in types:
            return parse_chosen(cells, names[j], types[names[j]])
        return parse_column(cells, names[j])

    def numbers(j: int) -> np.ndarray | None:
        if types.get(names[j], "number") != "number":
            return None
        read[j] = parse(j)
        column: Column | None = read[j]
        if read[j].values.dtype.kind == "O" and len(rows) < 100:
            # In a short column, a total's label is enough to make it all text.
            column = parse_as(trimmed(columns[j].take(rows)), names[j], "number")
        if column is None or column.values.dtype.kind not in "if":
            return None
        if isinstance(column, Ambiguous):
            column = column.readings[conventions.likely(column) or ",."["," in column.example]]
        return pd.Series(column.values).to_numpy(float, na_value=np.nan)

    if options.last_row is None or options.transpose:
        ending = Ending(columns, rows, numbers)
        ending.skip_remarks()
        rows = rows[: ending.end]
        ending.skip_summaries()
        if not options.transpose:
            ending.refuse_a_second_table(grid.numbers)
        notes += ending_notes(ending, None if options.transpose else grid.numbers)
        kept = np.delete(np.arange(ending.end), [i for i in ending.subtotals if i < ending.end])
        if len(kept) < len(rows):
            read = {
                j: cut
                for j, each in read.items()
                if not options.codes and (cut := _cut(each, kept))
            }
        rows = rows[kept]

    for j in range(len(names)):
        column = read[j] = read.get(j) or parse(j)
        if isinstance(column, Parsed):
            conventions.seen.add(column.convention)
        large, columns[j] = columns[j].text.nbytes > 1_000_000, Cells.of([])
        if large:
            pa.default_memory_pool().release_unused()
    parsed = {name: conventions.settle(name, read.pop(j)) for j, name in enumerate(names)}
    values = {name: codes.from_values(column.values, name) for name, column in parsed.items()}
    remarks = [note for column in parsed.values() for note in column.notes]
    remarks += [
        _serial_dates(name)
        for name in names
        if name not in types and _are_serials(name, values[name])
    ]
    frame = pd.DataFrame(values)
    notes = (
        grid.notes + notes + name_notes + first_few(remarks) + conventions.notes() + codes.notes()
    )
    frame.attrs = {"notes": notes} | ({"types": types} if types else {})
    return frame


def from_typed(
    frame: pd.DataFrame, notes: list[str], conventions: Conventions, dates: list[str]
) -> pd.DataFrame:
    """Apply the options to a table whose file holds its types. ``dates`` are still text."""
    _require_rows(len(frame))
    options, remarks = conventions.options, list[str]()
    types, codes = chosen_types(list(frame.columns), options), Codes(options.codes)
    attrs, frame.attrs = frame.attrs.get("types", {}) | types, {}
    if options.codes:
        for name in frame.columns:
            before = frame[name].array
            if (after := codes.from_values(before, name)) is not before:
                frame[name] = after
    for name, kind in (dict.fromkeys(dates, "date") | types).items():
        values = retyped(frame[name], kind)
        if values is None:
            cells = trimmed(Cells.of_series(frame[name]))
            try:
                parsed = conventions.settle(name, parse_chosen(cells, name, kind))
            except InputError:
                if name in types:
                    raise
                parsed = conventions.settle(name, parse_column(cells, name))
            values, remarks = parsed.values, remarks + parsed.notes
        frame[name] = values
    notes = notes + first_few(remarks) + conventions.notes() + codes.notes()
    frame.attrs = {"notes": notes} | ({"types": attrs} if attrs else {})
    return frame


def _require_rows(n_rows: int) -> None:
    if not n_rows:
        raise InputError(
            "The file has column names but no rows; export it again with its data, or set the "
            "first_row option."
        )


def _filled_rows(grid: Grid) -> tuple[np.ndarray, list[str]]:
    """The rows that are neither blank nor a repeat of the header, and a note on the latter."""
    rows = np.arange(len(grid.numbers))
    keep = np.ones(len(rows), bool)
    keep[_rows_equal(grid.columns, [], rows)] = False
    count = keep.sum()
    repeats = _rows_equal(grid.columns, grid.header.names, rows)
    keep[repeats] = False
    if len(repeats):
        for row in grid.header.rows[1:]:
            keep[_rows_equal(grid.columns, row, rows)] = False
    note = f"Skipped {counted(count - keep.sum(), 'row')} that repeated the column names."
    return rows[keep], [note] if count > keep.sum() else []


def _rows_equal(columns: list[Cells], row: Row, rows: np.ndarray) -> np.ndarray:
    for j, column in enumerate(columns):
        if not len(rows):
            break
        rows = rows[column.take(rows).equal(row[j] if j < len(row) else "")]
    return rows


def _cut(column: Column, kept: np.ndarray) -> Parsed | None:
    """A column without its summaries, unless they may have swayed how it was read."""
    if isinstance(column, Ambiguous) or column.notes or column.values.dtype.kind not in "if":
        return None
    values = column.values[kept]
    fractions = values.dtype.kind == "f" and (np.modf(values)[0] > 0).any()
    return Parsed(values, column.convention) if fractions or values.dtype == np.int64 else None


def _are_serials(name: str, values: Values) -> bool:
    """A spreadsheet saves a date that has lost its format as the days since 1900."""
    if not (
        isinstance(values, np.ndarray) and values.dtype.kind in "if" and DATE_NAME.search(name)
    ):
        return False
    known = values[~np.isnan(values)]
    return bool(len(known) and known.min() > 20_000 and known.max() < 60_000)


def _serial_dates(name: str) -> str:
    return f"Read {quoted(name)} as numbers; if they are dates, say so with the types option."
