"""Which character parts the cells of a text file."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice, takewhile

from anidash.io.forms import is_figure
from anidash.io.grid import Row

SEPARATORS = "\t;|,"  # In a tie the comma loses, since it is also a decimal mark.
NUMBER = re.compile(r"\s*[-+]?(\d+|\d{1,3}([., ]\d{3})+)([.,]\d+)?([eE][-+]?\d+)?\s*")
ONE_VALUE = re.compile(
    rf"{NUMBER.pattern}[^\d,;|\t]{{0,8}}|\s*\d+[-/.]\d+[-/.]\d+ \d+:[\d:.]+( [AP]M)?\s*"
)
LINES_JUDGED = 40


def split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """Rows up to the first fault, which the strict pass will report with its line."""
    try:
        yield from csv.reader(lines, delimiter=separator, skipinitialspace=True)
    except csv.Error:
        return


def find_separator(lines: list[str]) -> str | None:
    """The one that splits the later lines; None if they are single values that merely hold it."""
    lines = [line for line in lines if line.strip()]
    rows = {
        each: list(split(lines, each)) for each in filter("".join(lines).__contains__, SEPARATORS)
    }
    counts = {each: _lines_split(found) for each, found in rows.items()}
    most = max(counts.values(), default=0)
    if most < len(lines) / 2 and _is_spaced(lines):
        return None if _is_one_column(lines, " ") else " "
    # Values hold these too. Every time has a colon, which so counts only if nothing else does.
    for each in "~^" + ":" * (most < len(lines) / 2):
        if lines and each in lines[-1] and parts_evenly(lines, each):
            return each
    rivals = [each for each in counts if counts[each] > 0.7 * most]
    if len(rivals) > 1:
        return max(rivals, key=lambda each: (_merit(rows[each], rivals), counts[each]))
    if rivals == [","] and _is_one_column(lines, ","):
        return None
    return rivals[0] if rivals else ","


def parts_evenly(lines: list[str], separator: str) -> bool:
    """Whether most lines have as many cells as the last, two or more, and start with names."""
    rows = list(split(lines, separator))
    width = len(rows[-1]) if rows else 0
    even = list(takewhile(lambda row: len(row) == width, reversed(rows)))
    if width < 2 or len(even) <= max(len(rows) / 2, 2) or any(map(is_figure, even[-1])):
        return False
    if set("".join(even[-1])) & set(SEPARATORS):
        return False
    # With no figures, a title over names looks like one name over values such as "Doe, Jane".
    return len(even) == len(rows) or any(map(is_figure, even[0]))


def _lines_split(rows: list[Row]) -> int:
    """A title may hold any separator, so the lines at the top count only if they are as wide."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    usual = max(widths, key=widths.__getitem__, default=0)
    start = next((i for i, row in enumerate(rows) if len(row) == usual), 0)
    return sum(len(row) > 1 for row in rows[start:])


def _is_spaced(lines: list[str]) -> bool:
    rows = list(split((line.strip() for line in lines), " "))
    late = rows[len(rows) // 2 :]
    cells = list(islice(chain.from_iterable(row for row in late if row[0] != "#"), 1000))
    if any(len(row) > 1 for row in late) and 2 * sum(map(is_figure, cells)) > len(cells):
        return True
    # Among many words, it takes rows of one width and a column of figures.
    even = len(late) > 1 and {len(row) for row in late} == {len(rows[0])} and len(rows[0]) > 2
    return even and any(all(map(is_figure, column)) for column in zip(*late, strict=True))


def _is_one_column(lines: list[str], separator: str) -> bool:
    """Whether one name stands over lines such as 4,81."""
    values = [ONE_VALUE.fullmatch(line) is not None for line in lines]
    start = values.index(True) if True in values else 0
    rest = [fits or separator not in line for fits, line in zip(values, lines, strict=True)]
    return (
        start > 0
        and len(next(split([lines[start - 1].strip()], separator), [])) == 1
        and all(rest[start:])
    )


def _merit(rows: list[Row], rivals: list[str]) -> tuple[bool, int, float, float]:
    """The right separator has names that no rival splits, and cuts no bracket or number in two."""
    late = rows[len(rows) // 2 :][:LINES_JUDGED]
    width = Counter(map(len, late)).most_common(1)[0][0]
    top = [row[:100] for row in rows[:LINES_JUDGED] if len(row) == width > 1]
    cells = [cell for row in late for cell in row[:100] if cell] or [""]
    numbers = [NUMBER.fullmatch(cell) is not None for cell in cells]

    def whole(cell: str) -> bool:
        return not any(rival in cell for rival in rivals)

    named = any(all(map(whole, row)) and not any(map(is_figure, row)) for row in top)
    torn = any(cell.count("(") != cell.count(")") for row in top[:1] for cell in row)
    clean = sum(number or whole(cell) for number, cell in zip(numbers, cells, strict=True))
    return named, -torn, sum(numbers) / len(cells), clean / len(cells)
