"""Numbers as people write them: decimal commas, thousands marks, brackets, currencies, units."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from anidash.data.cells import is_stray_text
from anidash.data.columns import counted, listing, quoted
from anidash.data.files.parsed import Ambiguous, Parsed

CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺]|(?:USD|EUR|GBP|CHF) )"
PARTS = (
    rf"^(?P<open>\(?)(?P<sign>[-+]?) ?(?P<currency>{CURRENCY}?) ?(?P<inner>[-(]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)(?P<power>(?:[eE][-+]?\d+)?)"
    r"(?P<close>[-)]?) ?(?P<unit>(?:[%$a-zA-Z¡-\x{FFFF}][a-zA-Z/°µμΩ]{0,7}[23]?)?)(?P<end>\)?)$"
)
SPELLINGS = {
    ".": r"(?:\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?",
    ",": r"(?:\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?",
}
BARE = re.compile(r"[-+\d.,eE]+|-?[iI]nf")
DOUBTFUL = r"[-+]?[1-9]\d{0,2}[.,]\d{3}$"
SETTLES_ITS_MARK = re.compile(rf"(?!{DOUBTFUL})[-+]?\d*([.,])\d+([eE][-+]?\d+)?")
EXACT = 2**53


def plain_numbers(cells: pa.ChunkedArray) -> Parsed | Ambiguous | None:
    """The quick way, for a column of bare numbers in which missing cells are null."""
    first = cells.slice(0, 30).drop_null().to_pylist()
    if cells.null_count == len(cells) or not all(map(BARE.fullmatch, first)):
        return None
    try:
        if mark := _settled_mark(first):
            return Parsed(_with_mark(cells, mark), mark)
        if all(cell.lstrip("-").isdigit() for cell in first):
            with suppress(pa.ArrowInvalid):
                integers = cells.cast(pa.int64())
                # Otherwise something was lost, such as leading zeros.
                same = integers.cast(pa.string()).equals(cells)
                return Parsed(_integer_array(integers)) if same else None
        marked = cells.filter(pc.match_substring_regex(cells, "[.,]"))
        if not len(marked):
            powers = pc.any(pc.match_substring(cells, "e", ignore_case=True)).as_py()
            return Parsed(_with_mark(cells, ".")) if powers else None
        telling = marked.filter(pc.invert(pc.match_substring_regex(marked, f"^{DOUBTFUL}")))
        if len(telling):
            mark = _settled_mark(telling.slice(0, 30).to_pylist())
            return Parsed(_with_mark(cells, mark), mark) if mark else None
        example = marked[0].as_py()
        mark, other = (".", ",") if "." in example else (",", ".")
        decimals = _with_mark(cells, mark)
        thousands = _integer_array(pc.replace_substring(cells, mark, "").cast(pa.int64()))
        return Ambiguous({mark: Parsed(decimals), other: Parsed(thousands)}, example)
    except pa.ArrowInvalid:
        return None


def _settled_mark(cells: list[str]) -> str | None:
    return next((found[1] for found in map(SETTLES_ITS_MARK.fullmatch, cells) if found), None)


def _with_mark(cells: pa.ChunkedArray, mark: str) -> np.ndarray:
    if mark == ",":
        # Among decimal commas a point may mark thousands, so such a cell must fail here.
        cells = pc.replace_substring(pc.replace_substring(cells, ".", "?"), ",", ".")
    return cells.cast(pa.float64()).to_numpy()


def _integer_array(integers: Any) -> Any:
    """int64; with gaps float64, as in pandas, unless that would lose digits."""
    values = integers.to_numpy(zero_copy_only=False)
    if integers.null_count and np.nanmax(np.abs(values)) >= EXACT:
        return integers.to_pandas(types_mapper=lambda _: pd.Int64Dtype()).array
    return values


def written_numbers(text: pd.Series, counts: np.ndarray, name: str) -> Parsed | Ambiguous | None:
    """Read a column's distinct, filled cells, which occur ``counts`` times. None if it is text."""
    spelled = text.str.replace("[−–]", "-", regex=True).str.replace("’", "'")
    found = pc.extract_regex(pa.array(spelled), PARTS)
    parts = pa.Table.from_arrays(found.flatten(), list(re.findall(r"<(\w+)>", PARTS))).to_pandas()
    parts = parts.fillna("")
    units = (parts.currency + parts.unit).str.strip()
    marks = parts.open + parts.sign + parts.inner + parts.close + parts.end
    valid = ((parts.digits != "") & marks.isin(["", "+", "-", "()"])).to_numpy()
    if not valid.any():
        return None
    unit = pd.Series(counts[valid]).groupby(units[valid].to_numpy()).sum().idxmax()
    valid = valid & (units == unit).to_numpy()
    sign = np.where(marks.isin(["-", "()"]), -1, 1)
    point, comma = (sign * _floats(parts, valid, mark) for mark in ".,")
    endless = spelled.str.fullmatch(r"(?i)[-+]?(inf|infinity|∞)").to_numpy(bool)
    point[endless] = comma[endless] = np.where(
        spelled[endless].str.startswith("-"), -np.inf, np.inf
    )

    either = np.where(np.isnan(point), comma, point)
    read, notes = ~np.isnan(either), []
    if not read.all():
        strays = text[~read].repeat(counts[~read])
        if not is_stray_text(either[read].repeat(counts[read]), strays):
            return _mostly_numbers(strays, either[read], counts, name)
        notes.append(
            f"{quoted(name)} holds numbers, so {counted(len(strays), 'cell')} of text "
            f"({listing(text[~read], most=3)}) counted as missing."
        )
    bare = text[read].str.fullmatch(r"[-+]?\d+").all()
    if bare and text.str.fullmatch(r"0\d+").any():
        return Parsed(None, notes=[f"Kept {quoted(name)} as text, since it has leading zeros."])
    if bare and np.abs(either[read]).max() >= EXACT:
        return _long_integers(text, read, notes)
    if len(unit) == 1 and unit.isalpha() and len(text) <= 12:
        return None  # 3A and 4A are more likely classrooms than currents.
    if unit:
        notes.append(f"Read {quoted(name)} as numbers in {quoted(unit)}.")

    shown = [
        mark
        for mark, other in zip(".,", (comma, point), strict=True)
        if np.isnan(other[read]).any()
    ]
    doubtful = ~np.isnan(point) & ~np.isnan(comma) & (point != comma)
    readings = {
        mark: Parsed(
            _narrowed(np.where(np.isnan(values), either, values), parts, mark), None, notes
        )
        for mark, values in zip(".,", (point, comma), strict=True)
    }
    if len(shown) == 1:
        return Parsed(readings[shown[0]].values, shown[0], notes)
    return Ambiguous(readings, text[doubtful].iloc[0]) if doubtful.any() else readings["."]


def _floats(parts: pd.DataFrame, valid: np.ndarray, mark: str) -> np.ndarray:
    """The cells' sizes if ``mark`` is the decimal mark; NaN for those that do not allow it."""
    fits = valid & parts.digits.str.fullmatch(SPELLINGS[mark]).to_numpy(bool)
    digits = parts.digits[fits].str.replace(rf"[^\d{mark}]", "", regex=True).str.replace(",", ".")
    values = np.full(len(parts), np.nan)
    values[fits] = pa.array(digits + parts.power[fits], pa.string()).cast(pa.float64())
    return values


def _narrowed(values: np.ndarray, parts: pd.DataFrame, mark: str) -> np.ndarray:
    """Integers, if no cell has decimals."""
    decimals = parts.digits.str.contains(mark, regex=False).any() or (parts.power != "").any()
    return values.astype(np.int64) if not decimals and (np.abs(values) < EXACT).all() else values


def _mostly_numbers(
    strays: pd.Series, numbers: np.ndarray, counts: np.ndarray, name: str
) -> Parsed | None:
    """Say why a column that looks measured stays text."""
    if len(numbers) <= 12 or len(strays) > 0.8 * counts.sum():
        return None
    note = (
        f"Kept {quoted(name)} as text, since it mixes numbers with cells such as "
        f"{quoted(strays.iloc[0])}; if it is a measurement, write bare numbers in one unit."
    )
    return Parsed(None, notes=[note])


def _long_integers(text: pd.Series, read: np.ndarray, notes: list[str]) -> Parsed | None:
    """Every digit is kept: as int64 where that holds them, else as text."""
    try:
        integers = pa.array(text.where(read).str.removeprefix("+")).cast(pa.int64())
    except pa.ArrowInvalid:
        return None
    return Parsed(_integer_array(integers), None, notes)
