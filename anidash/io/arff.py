"""Weka's ARFF files, dense or sparse."""

import io
import re
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd

from anidash.errors import InputError
from anidash.io.limits import check_shape
from anidash.io.names import column_names
from anidash.phrases import quoted

START = re.compile(rb"(?:\s*%[^\n]*\n)*+\s*@relation\s", re.IGNORECASE)
QUOTED = r"""(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""
ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*(\w*)\s*(.*)", re.IGNORECASE)
VALUE = re.compile(rf"(?:^|,)\s*((?:\d+\s+)?{QUOTED}|[^,]*)")
ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"', "%": "%"}
JAVA_DATES = {
    **{"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d"},
    **{"d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "mm": "%M", "ss": "%S", "SSS": "%f"},
    **{"a": "%p", "EEE": "%a", "Z": "%z", "XXX": "%z", "X": "%z"},
}
CELLS_AT_ONCE = 200_000


def read_arff(content: bytes) -> tuple[pd.DataFrame, list[str]]:
    """The table, in which nominal attributes are categories, and notes."""
    numbered = enumerate((line.decode().strip() for line in io.BytesIO(content)), start=1)
    lines = ((number, line) for number, line in numbered if line and line[0] != "%")
    declared = []
    for number, line in lines:
        if line.lower().startswith("@data"):
            break
        if found := ATTRIBUTE.match(line):
            declared.append((_bare(found[1]) or "", found[2].lower(), found[3]))
            if found[2].lower() not in ("numeric", "real", "integer", "string", "date", ""):
                raise _fault(number, f"the type {quoted(found[2])} is not supported")
    names, notes = column_names([name for name, _, _ in declared])
    levels = [None if kind else _levels(rest) for _, kind, rest in declared]
    zeros = [declared_levels[0] if declared_levels else "0" for declared_levels in levels]
    rows, parts = _rows(lines, zeros), list[pd.DataFrame]()
    while batch := dict(islice(rows, CELLS_AT_ONCE // (len(names) or 1) + 1)):
        check_shape(sum(map(len, parts)) + len(batch), len(names))
        cells = pd.DataFrame(batch.values(), list(batch), names, dtype=object)
        for name, (_, kind, rest), column_levels in zip(names, declared, levels, strict=True):
            cells[name] = _typed(cells[name], kind, rest, column_levels)
        parts.append(cells)
    frame = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=names)
    return frame.infer_objects(), notes


def _levels(declaration: str) -> list[str]:
    cells = VALUE.findall(declaration.removeprefix("{").rpartition("}")[0])
    return list(dict.fromkeys(filter(None, map(_bare, cells))))


def _rows(lines: Iterator[tuple[int, str]], zeros: list[str]) -> Iterator[tuple[int, list]]:
    for number, line in lines:
        row: list[str | None] = list(zeros)
        if line[0] != "{":
            row = [_bare(cell) for cell in VALUE.findall(line)]
        else:
            for cell in filter(None, VALUE.findall(line[1:].rpartition("}")[0])):
                found = re.fullmatch(r"(\d{1,9})\s+(.*)", cell)
                if not found or int(found[1]) >= len(row):
                    raise _fault(number, f"{quoted(cell)} is no attribute's number and value")
                row[int(found[1])] = _bare(found[2])
        if len(row) != len(zeros):
            raise _fault(number, f"it has {len(row):,} values for {len(zeros):,} attributes")
        yield number, row


def _bare(cell: str) -> str | None:
    cell = cell.strip()
    if cell[:1] in "'\"" and len(cell) > 1:
        return re.sub(r"\\(.)", lambda found: ESCAPES.get(found[1], found[0]), cell[1:-1])
    return None if cell in ("?", "") else cell


def _typed(cells: pd.Series, kind: str, rest: str, levels: list[str] | None) -> pd.Series:
    if kind == "string":
        return cells
    if levels is not None:
        values = cells.where(cells.isin(levels)).astype(pd.CategoricalDtype(levels))
    elif kind == "date":
        pattern = _strptime(_bare(rest) or "") or "ISO8601"
        values = pd.to_datetime(cells, format=pattern, errors="coerce", utc="%z" in pattern)
    else:
        values = pd.to_numeric(cells, errors="coerce").astype(np.float64)
    if len(unread := cells[values.isna() & cells.notna() & (cells.str.lower() != "nan")]):
        what = f"{kind or 'nominal'} value of {quoted(cells.name)}"
        raise _fault(unread.index[0], f"{quoted(unread.iloc[0])} is no {what}")
    return values


def _strptime(java: str) -> str:
    parts = re.compile(r"'([^']*)'|([a-zA-Z])\2*")
    return parts.sub(lambda part: part[1] or JAVA_DATES.get(part[0], "?"), java.replace("%", "%%"))


def _fault(line: int, cause: str) -> InputError:
    return InputError(
        f"The ARFF file cannot be read at line {line:,}, since {cause}; correct it, or save the "
        "table as CSV."
    )
