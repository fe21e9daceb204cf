"""The values of one column as numbers, days or levels, whatever dtype holds them; and sentinels."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from anidash.errors import InputError
from anidash.io.dates import CLOCK, read_clocks
from anidash.io.words import NO_VALUE, TRUTH, holds_numbers, is_stray_text, matches
from anidash.phrases import quoted

ISO_DATE = r"\d{4}-\d\d-\d\d(?:[T ]\d\d?:\d\d.*)?"
FORMATTED = re.compile(r"[-$€£]*\d+([,./]\d+)+%?( [\d:]+)?")
Marks = tuple[tuple[Hashable, float], ...]
"""Pairs of a column's label and a value that means "missing" in it."""


def meaning(column: pd.Series) -> str:
    """What a column whose dtype is not numeric holds: "number", "date" or "category"."""
    if column.dtype.kind == "c":
        raise InputError(
            f"Complex data not supported: split {quoted(column.name)} into two real columns."
        )
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "category"
    held = types.infer_dtype(column, skipna=True)
    if held == "bytes":
        return "category"
    if held in ("datetime64", "datetime", "date", "period"):
        return "date"
    if held in ("timedelta64", "timedelta", "time", "floating", "integer", "decimal", "boolean"):
        return "number"
    # The first values settle most text columns without a pass over every row.
    first = _filled_text(column.dropna().iloc[:200])
    if len(first) and not first.str.match(r"[-+.]*\d").any():
        return "category"
    text = _filled_text(column)
    if not len(text) or text.str.fullmatch(r"0\d+").any():
        return "category"
    if text.str.fullmatch(ISO_DATE).mean() >= 0.9:
        return "date"
    numbers = to_numbers(text)
    read = ~np.isnan(numbers)
    return "number" if read.all() or is_stray_text(numbers[read], text[~read]) else "category"


def _filled_text(column: pd.Series) -> pd.Series:
    text = column.dropna().astype(str).str.strip()
    return text[~text.str.lower().isin(NO_VALUE)]


def to_numbers(column: pd.Series) -> np.ndarray:
    """Floats, with NaN for what is missing or is text. Durations and times of day are seconds."""
    if holds_numbers(column.dtype):
        return column.to_numpy(float, na_value=np.nan)
    held = types.infer_dtype(column, skipna=True)
    if held in ("timedelta64", "timedelta"):
        return to_numbers(pd.to_timedelta(column) / np.timedelta64(1, "s"))
    filled = column.notna().to_numpy()
    if held.startswith(("mixed", "integer")):  # As text, even a list or 10**400 does no harm.
        column = column.astype(str).replace({"True": "1", "False": "0"})
    plain = column.astype(object).where(filled, np.nan)
    numbers = pd.to_numeric(plain, errors="coerce").to_numpy(float, na_value=np.nan)
    is_text = filled & np.isnan(numbers)
    text = pa.array(column[is_text].astype(str).str.strip().tolist(), pa.string())
    if matches(text, CLOCK).sum() <= np.isfinite(numbers).sum():
        return numbers
    seconds = np.full(len(column), np.nan)
    seconds[is_text] = read_clocks(text).seconds
    return seconds


def to_days(column: pd.Series) -> np.ndarray:
    """Days since 1970 (in UTC where there is a zone), with NaN for what is not a date."""
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if column.dtype.kind != "M":
        column = column.astype(str).str.strip()
    moments = pd.to_datetime(column, errors="coerce", format="ISO8601", utc=True)
    instants = moments.dt.tz_localize(None).to_numpy("datetime64[us]")
    return (instants - np.datetime64(0, "us")) / np.timedelta64(1, "D")


def unread(column: pd.Series, values: np.ndarray) -> pd.Series:
    """The text of the cells that hold something, yet became NaN in ``values``."""
    return _filled_text(column[np.isnan(values)])


def to_levels(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """A code for each row, and each code's text. Missing values have the text ""."""
    try:
        codes, values = pd.factorize(column)
    except TypeError:  # Lists and dicts have no hash.
        codes, values = pd.factorize(column.astype(str).where(column.notna()))
    spelled = np.array([*map(spell_level, values.tolist()), ""], dtype=object)
    merged, texts = pd.factorize(spelled)
    return merged[codes], texts


def find_gaps(column: pd.Series, kind: str) -> np.ndarray:
    """Which cells hold no value, in a column of this kind."""
    if kind in ("number", "date"):
        return ~np.isfinite(to_days(column) if kind == "date" else to_numbers(column))
    codes, texts = to_levels(column)
    return (texts == "")[codes]


def to_written_levels(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """`to_levels` for showing: a word such as "No" keeps the letter case of its first cell."""
    codes, texts = to_levels(column)
    for code in np.flatnonzero(pd.Index(texts).isin(TRUTH)):
        texts[code] = str(column.iloc[np.argmax(codes == code)]).strip()
    return codes, texts


def spell_level(value: object) -> str:
    """One text for a level, so that 1, 1.0 and " 1" match between fitting and predicting."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    text = str(value).strip()
    return text.lower() if text.lower() in TRUTH else text


def blank_sentinels(frame: pd.DataFrame, sentinels: Marks) -> pd.DataFrame:
    """A table in which those cells are missing. Columns that it lacks are passed over."""
    if sentinels:
        frame = frame.copy(deep=False)
    for name, value in sentinels:
        if name in frame.columns:
            column = frame[name]
            numbers = to_numbers(column)
            # 999.9 is the same sentinel whether it was stored in 32 bits or in 64.
            found = (numbers == value) | (numbers == float(np.float32(value)))
            if found.any():
                column = column.astype(float) if holds_numbers(column.dtype) else column
                frame.isetitem(frame.columns.get_loc(name), column.mask(found).array)
    return frame
