"""Finding the table among the rows of a file: under titles and units, above totals and notes."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from anidash.data.cells import NO_VALUE
from anidash.data.columns import counted, listing, quoted
from anidash.errors import InputError

Row = list[str]

SAMPLE_ROWS = 200
"""How many rows a header is looked for in."""

# Loose on purpose: a number or a date in any spelling, with a sign, a currency or a short unit.
FIGURE = re.compile(
    r"[-+−(<>$€£¥ ]*[.,]?\d[-+\d.,:/' \u00a0\u202feET]*\)?-?\s?(%|€|Z|[a-zA-Z]{,3})"
)
TOTAL = re.compile(
    r"((grand|sub)[ -]?)?(totals?|sum|average|avg|mean|median|count|min|max|std?\.? ?dev|sd"
    r"|summe|gesamt|mittelwert|totale|totaal|moyenne|итого|合计|合計)\s*(:|\(.*\))?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Header:
    """The cells that name the columns, the number of rows before the data, and what was skipped."""

    cells: Row
    start: int
    notes: list[str]


@dataclass(frozen=True)
class Grid:
    """A file's cells as text, by column.

    A workbook has no ``separator``. Its ``typed`` columns hold numbers that were spelled by us, and
    so say nothing of the user's habits.
    """

    header: Row
    columns: list[pa.ChunkedArray]
    notes: list[str]
    separator: str | None = None
    typed: frozenset[int] = frozenset()


def is_figure(cell: str) -> bool:
    """Whether a cell looks like a number or a date."""
    return FIGURE.fullmatch(cell) is not None


def _is_word(cell: str) -> bool:
    return cell.lower() not in NO_VALUE and not is_figure(cell)


def _filled(row: Row) -> Row:
    return [cell for cell in row if cell]


def find_header(sample: list[Row]) -> Header:
    """Choose the header among a file's first rows."""
    places = [i for i, row in enumerate(sample) if any(cell.strip() for cell in row)]
    if not places:
        raise InputError("The file is empty; export the table again, with its column names on top.")
    breadth = max(map(len, sample))
    rows = [[*map(str.strip, sample[i]), *[""] * (breadth - len(sample[i]))] for i in places]
    late = list(zip(*rows[len(rows) // 2 :][-20:], strict=True))
    used = [j for j in range(breadth) if any(late[j])]
    figures = [j for j in used if sum(map(is_figure, late[j])) > sum(map(_is_word, late[j]))]

    at = next((i for i, row in enumerate(rows) if not _is_title(row, len(used))), 0)
    if at and figures and not any(_is_word(rows[at][j]) for j in figures):
        # What lies right above the first values and reaches their last column is no title.
        at -= len(_filled(rows[at - 1])) > 1 and _is_word(rows[at - 1][used[-1]])
    while at + 2 < len(rows) and figures and all(_is_word(rows[at + 1][j]) for j in figures):
        fuller = len(set(_filled(rows[at + 1]))) > len(set(_filled(rows[at])))
        after_gap = places[at + 1] > places[at] + 1 and all(rows[at + 1][j] for j in used)
        if not (fuller or after_gap) or _recurs(rows[at + 1], rows[at + 2 :]):
            break
        at += 1
    notes = []
    if at:
        first = quoted(" ".join(_filled(rows[0])))
        notes.append(f"Skipped {counted(at, 'row')} above the table, starting with {first}.")

    names, body = rows[at], rows[at + 1 :]
    if body and figures and not any(_is_word(names[j]) for j in figures):
        if _is_data(names, body, figures):
            notes.append("The first row holds values, not names, so the columns are x1, x2, ...")
            width = max(len(sample[places[at]]), used[-1] + 1)
            return Header([f"x{j + 1}" * (j in used) for j in range(width)], places[at], notes)
        notes.append(f"Took the first row ({listing(_filled(names), most=3)}) as column names.")
    cells = names[: len(sample[places[at]])]
    if len(body) > 2 and _is_units(body[0], body[1:], figures):
        notes.append(f"Skipped a row of units under the names: {listing(_filled(body[0]))}.")
        at += 1
    return Header(cells, places[at] + 1, notes)


def _is_title(row: Row, width: int) -> bool:
    filled = _filled(row)
    if len(filled) <= 2 and (filled[0].endswith(":") or re.match(r"# \S.*:", filled[0])):
        return True
    if len(filled) == 1:
        return width > 2 or (width == 2 and bool(row[0]))
    return (2 * len(filled) <= width and not any(map(is_figure, filled[1:]))) or (
        len(filled) == 2 and width > 4
    )


def _recurs(row: Row, body: list[Row]) -> bool:
    """Whether one of the row's words comes again in its column, as levels do and names do not."""
    return any(
        _is_word(cell) and any(later[j] == cell for later in body) for j, cell in enumerate(row)
    )


def _is_data(row: Row, body: list[Row], figures: list[int]) -> bool:
    """For a first row of numbers. As names (years, wavelengths) they would run in order."""
    if _recurs(row, body):
        return True
    try:
        numbers = [float(row[j].replace(",", ".")) for j in figures if row[j]]
    except ValueError:
        return not any(map(_is_word, row))
    steps = [second - first for first, second in pairwise(numbers)]
    ordered = all(step > 0 for step in steps) or all(step < 0 for step in steps)
    if any(map(_is_word, row)):
        return not ordered or (len(steps) <= 5 and any(number % 1 for number in numbers))
    counts_up = numbers[:1] in ([0], [1]) and set(steps) == {1}
    return not (counts_up or (ordered and len(steps) > 5))


def _is_units(row: Row, body: list[Row], figures: list[int]) -> bool:
    if not figures or any(is_figure(row[j]) for j in figures) or _recurs(row, body):
        return False
    words = sum(_is_word(row[j]) for j in figures)
    alone = len(_filled(row)) == sum(bool(row[j]) for j in figures)
    return words > 1 or (alone and (words == 1 or set(_filled(row)) == {"-"}))


def data_rows(grid: Grid) -> tuple[np.ndarray, list[str]]:
    """Which rows hold data, and notes on the others that were not simply blank."""
    keep, notes = ~_rows_equal(grid.columns, [""] * len(grid.columns)), []
    repeats = _rows_equal(grid.columns, grid.header) & keep
    if repeats.any():
        keep &= ~repeats
        notes.append(f"Skipped {counted(repeats.sum(), 'row')} that repeated the column names.")
    footer, last = [], np.flatnonzero(keep)[:0:-1][:20]
    for i in last.tolist():
        label = _footer_label([column[i].as_py().strip() for column in grid.columns], grid)
        if label is None:
            break
        footer.append(label)
    # Max is also a name, so one such row alone is not enough.
    if footer and not (len(footer) == 1 and footer[0].lower() in ("max", "min", "sd", "count")):
        keep[last[: len(footer)]] = False
        notes.append(
            f"Skipped {counted(len(footer), 'row')} under the table: {listing(footer[::-1])}."
        )
    subtotals = pc.match_substring_regex(grid.columns[0], r"(?i)(^|sub-?| )total:?\s*$")
    if count := (subtotals.to_numpy() & keep).sum():
        notes.append(
            f"Kept {counted(count, 'row')} labelled as a total among the data; "
            "delete them if they sum other rows."
        )
    return keep, notes


def _rows_equal(columns: list[pa.ChunkedArray], row: Row) -> np.ndarray:
    same = np.ones(len(columns[0]), bool)
    for column, cell in zip(columns, row, strict=True):
        same &= pc.equal(pc.utf8_trim_whitespace(column), cell).to_numpy()
        if not same.any():
            break
    return same


def _footer_label(row: Row, grid: Grid) -> str | None:
    """Of a summary, or of a remark alone in its row. Its column must have it nowhere else."""
    label = next(filter(_is_word, row), None)
    if label is None:
        return None
    column = grid.columns[row.index(label)]
    top = column[0].as_py().strip()
    if pc.sum(pc.equal(pc.utf8_trim_whitespace(column), label)).as_py() > 1 or TOTAL.fullmatch(top):
        return None
    width = len(_filled(grid.header))
    out_of_place = width > 2 or (width == 2 and (is_figure(top) or label.startswith("```")))
    return label if TOTAL.fullmatch(label) or (len(_filled(row)) == 1 and out_of_place) else None


def column_names(header: Row) -> tuple[list[str], list[str]]:
    """A distinct name for each column, and notes on the names that were changed."""
    given = [" ".join(normalize("NFC", cell).replace("\ufeff", "").split()) for cell in header]
    repeated = [name for name, count in Counter(given).items() if name and count > 1]
    taken, names = set(given), []
    copies: Counter[str] = Counter()
    for j, name in enumerate(given):
        # A first column with no name is nearly always the row labels that pandas or R wrote.
        stem = new = name or ("unnamed" if j == 0 else f"column {j + 1}")
        copies[stem] += 1
        if copies[stem] > 1 or not name:
            while new in taken:
                copies[stem] = max(copies[stem], 2)
                new = f"{stem} ({copies[stem]})"
                copies[stem] += new in taken
        taken.add(new)
        names.append(new)
    notes = []
    if repeated:
        notes.append(f"The name {listing(repeated)} is repeated; the copies got (2), (3), ...")
    if made := [new for new, name in zip(names, given, strict=True) if not name]:
        notes.append(f"Gave a name to {counted(len(made), 'column')} with none: {listing(made)}.")
    return names, notes
