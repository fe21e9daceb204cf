"""Which character parts the cells of a text file."""

import re
from collections import Counter
from itertools import pairwise

from anidash.io.forms import is_figure
from anidash.io.grid import Row
from anidash.io.splitting import split_rows

USUAL = "\t;|,"  # In a tie the comma loses, since it is also a decimal mark.
RARE = "~^:"  # Values hold these too, so they count only if they part the names as well.
NUMBER = re.compile(r"\s*[-+]?(\d+|\d{1,3}([., ]\d{3})+)([.,]\d+)?([eE][-+]?\d+)?\s*")
ONE_VALUE = re.compile(
    rf"{NUMBER.pattern}[^\d,;|\t]{{0,8}}|\s*\d+[-/.]\d+[-/.]\d+ \d+:[\d:.]+( [AP]M)?\s*"
)


def find_separator(lines: list[str]) -> str | None:
    """The one that splits the later lines; None if they are single values that merely hold it."""
    lines = [line for line in lines if line.strip()]
    text = "".join(lines)
    merits = {each: _merit(split_rows(text, each)) for each in USUAL if each in text}
    rivals = {each: merit for each, merit in merits.items() if merit}
    if not any(merit[0] for merit in rivals.values()):
        for each in filter(text.__contains__, RARE):
            if (merit := _merit(split_rows(text, each))) and merit[0]:
                return each
    if not rivals and _is_spaced(split_rows(text, " ")):
        return None if _is_one_column(lines, " ") else " "
    if list(rivals) == [","] and _is_one_column(lines, ","):
        return None
    return max(rivals, key=rivals.__getitem__, default=",")


def _merit(rows: list[Row]) -> tuple[bool, bool, float] | None:
    """Whether names are as wide as the rows, whether their brackets are whole, and the share of
    cells that are numbers. None unless most of the later rows are split."""
    late = [row for row in rows[len(rows) // 2 :] if len(row) > 1]
    if 4 * len(late) < len(rows) or not late:
        return None
    width = Counter(map(len, late)).most_common(1)[0][0]
    pairs = (row[:100] for row, below in pairwise(rows) if len(row) == len(below) == width)
    names = next(pairs, [])
    cells = [cell for row in late[:40] for cell in row[:100] if cell] or [""]
    named = bool(names) and (len(rows[0]) == width or any(map(is_figure, cells)))
    return (
        named and not any(map(is_figure, names)),
        all(cell.count("(") == cell.count(")") for cell in names),
        sum(NUMBER.fullmatch(cell) is not None for cell in cells) / len(cells),
    )


def _is_spaced(rows: list[Row]) -> bool:
    late = [row for row in rows[len(rows) // 2 :] if row and row[0] != "#"]
    cells = [cell for row in late[:40] for cell in row[:100]]
    if any(len(row) > 1 for row in late) and 2 * sum(map(is_figure, cells)) > len(cells):
        return True
    # Among many words, it takes rows of one width and a column of figures.
    even = len(late) > 1 and {len(row) for row in late} == {len(rows[0])} and len(rows[0]) > 2
    return even and any(all(map(is_figure, column)) for column in zip(*late, strict=True))


def _is_one_column(lines: list[str], separator: str) -> bool:
    """Whether one name stands over lines such as 4,81."""
    start = next((i for i, line in enumerate(lines) if ONE_VALUE.fullmatch(line)), 0)
    return (
        start > 0
        and len(split_rows(lines[start - 1], separator)[0]) == 1
        and all(separator not in line or ONE_VALUE.fullmatch(line) for line in lines[start:])
    )
