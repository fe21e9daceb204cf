"""From a file's cells, or its typed columns, to the table that `read_table` returns."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from anidash.errors import InputError
from anidash.io.chosen import Codes, chosen_types, parse_chosen, retyped
from anidash.io.grid import Cells, Grid
from anidash.io.names import column_names
from anidash.io.parsed import Ambiguous, Column, Conventions, Parsed, Values
from anidash.io.records import RecordRows
from anidash.io.sample import holds_figures
from anidash.io.summaries import skip_summaries
from anidash.io.values import parse_as, parse_column
from anidash.phrases import counted, first_few, listing, option, quoted

DATE_NAME = re.compile("date|datum|day|time|stamp|when", re.IGNORECASE)
NO_CELLS = Cells.of([])
MAX_COMPARED = 8
"""Columns whose arithmetic is checked for summaries."""


@dataclass(frozen=True)
class Records:
    """Which rows and columns of a grid are the table, and how to read each column."""

    places: np.ndarray
    names: dict[int, str]
    parse: Callable[[int], Column]
    parsed: dict[int, Column]
    """The columns that have been read already, in looking for rows of totals."""
    types: dict[str, str]
    codes: Codes
    notes: list[str]


def find_records(grid: Grid, conventions: Conventions) -> Records:
    options, header, columns = conventions.options, grid.header, grid.columns
    rows = RecordRows(columns, grid.numbers)
    notes = rows.skip_repeated_names(header)
    _require_rows(len(rows.places))
    used = [j for j, cells in enumerate(columns) if header.names[j] or not cells.equal("").all()]
    unique, name_notes = column_names([header.names[j] for j in used])
    names = dict(zip(used, unique, strict=True))
    types, codes = chosen_types(unique, options), Codes(unique, options)

    def parse(j: int) -> Column:
        cells = codes.from_cells(columns[j].take(rows.places), names[j])
        if names[j] in types:
            return parse_chosen(cells, names[j], types[names[j]])
        return parse_column(cells, names[j])

    read: dict[int, Column] = {}
    if options.last_row is None or options.transpose:
        remarks = rows.skip_remarks()
        if not options.transpose:
            rows.refuse_a_second_table()
        labelled = rows.words(rows.places[-1])
        figures = [
            j
            for k, j in enumerate(rows.watched)
            if holds_figures(rows.forms[k]) and k not in labelled
            if types.get(names[j], "number") == "number"
        ]
        # A row of totals may fill only a few columns.
        figures.sort(key=lambda j: not columns[j].at(rows.places[-1]))
        read = {j: parse(j) for j in figures[:MAX_COMPARED]}
        before, numbers = rows.places, _numbers(rows, read, conventions)
        if skipped := sorted(skip_summaries(rows, numbers) + remarks):
            notes.append(_skipped(rows, skipped, options.transpose))
            kept = np.isin(before, rows.places)
            read = {j: cut for j in read if not options.codes and (cut := _cut(read[j], kept))}

    return Records(rows.places, names, parse, read, types, codes, notes + name_notes)


def from_grid(grid: Grid, conventions: Conventions) -> pd.DataFrame:
    """Empties ``grid``: text is larger than its values, so each column's is let go once read."""
    records, columns = find_records(grid, conventions), grid.columns
    names, read, types, codes = records.names, records.parsed, records.types, records.codes
    for j in names:
        column = read[j] = read.get(j) or records.parse(j)
        if isinstance(column, Parsed):
            conventions.seen.add(column.convention)
        large, columns[j] = columns[j].text.nbytes > 1_000_000, NO_CELLS
        if large:
            pa.default_memory_pool().release_unused()
    parsed = {name: conventions.settle(name, read.pop(j)) for j, name in names.items()}
    values = {name: codes.from_values(column.values, name) for name, column in parsed.items()}
    remarked = [note for column in parsed.values() for note in column.notes]
    remarked += [
        f"Read {quoted(name)} as numbers; if they are dates, say so with {option('types')}."
        for name in names.values()
        if name not in types and _are_serials(name, values[name])
    ]
    frame = pd.DataFrame(values)
    notes = records.notes + first_few(remarked) + conventions.notes() + codes.notes()
    frame.attrs = _attributes(grid.notes + notes, types, conventions)
    return frame


def from_typed(frame: pd.DataFrame, notes: list[str], conventions: Conventions) -> pd.DataFrame:
    """Apply the options to a table whose file holds its types."""
    _require_rows(len(frame))
    options, names, remarks = conventions.options, list(frame.columns), list[str]()
    types, codes = chosen_types(names, options), Codes(names, options)
    attrs, frame.attrs = frame.attrs.get("types", {}) | types, {}
    for name in filter(codes.of, names):
        frame[name] = codes.from_values(frame[name].array, name)
    for name, kind in types.items():
        values = retyped(frame[name], kind)
        if values is None:
            parsed = conventions.settle(
                name, parse_chosen(Cells.of_series(frame[name]), name, kind)
            )
            values, remarks = parsed.values, remarks + parsed.notes
        frame[name] = values
    notes = notes + first_few(remarks) + conventions.notes() + codes.notes()
    frame.attrs = _attributes(notes, attrs, conventions)
    return frame


def _attributes(notes: list[str], types: dict[str, str], conventions: Conventions) -> dict:
    more = {"types": types, "reading": conventions.settled()}
    return {"notes": notes} | {name: values for name, values in more.items() if values}


def _require_rows(n_rows: int) -> None:
    if not n_rows:
        raise InputError(
            "The file has column names but no rows; export it again with its data, or set "
            f"{option('first_row')}."
        )


def _numbers(rows: RecordRows, read: dict[int, Column], conventions: Conventions) -> np.ndarray:
    """(place, column): the values of those columns that hold numbers."""
    found = []
    for j, parsed_column in read.items():
        column: Column | None = parsed_column
        if parsed_column.values.dtype.kind == "O" and len(rows.places) < 200:
            # In a short column, a total's label is enough to make it all text.
            column = parse_as(rows.columns[j].take(rows.places), "", "number")
        if column is not None and column.values.dtype.kind in "if":
            if isinstance(column, Ambiguous):
                column = column.readings[conventions.likely(column) or ",."["," in column.example]]
            found.append(pd.Series(column.values).to_numpy(float, na_value=np.nan))
    numbers = np.full((len(rows.numbers), len(found)), np.nan, order="F")
    for k, values in enumerate(found):
        numbers[rows.places, k] = values
    return numbers


def _skipped(rows: RecordRows, places: list[int], transposed: bool) -> str:
    labels = listing(dict.fromkeys(map(rows.label, places[:20])), most=4)
    under = places[0] > rows.places[-1]
    last = rows.numbers[max(places[-1], rows.places[-1])]
    remedy = "" if transposed else f"; if they are records, set {option('last_row')} to {last}"
    return (
        f"Skipped {counted(len(places), 'row')} {'under the table' if under else 'of the table'}, "
        f"with remarks or with the sums, means or other statistics of the rest ({labels}){remedy}."
    )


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
