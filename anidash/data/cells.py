"""The values of one column as numbers, days or levels, whatever dtype holds them."""

import numpy as np
import pandas as pd
from pandas.api import types

from anidash.data.columns import quoted
from anidash.errors import InputError

NO_VALUE = (
    *("", "na", "n/a", "n.a.", "n.a", "n/d", "n.d.", "nd", "nan", "-nan", "nat", "null", "none"),
    *("nil", "missing", "unknown", "?", "-", "--", "---", "–", "—", ".", "..", "...", "<na>"),
    *("\\n", "(null)", "(blank)", "#n/a", "#na", "#div/0!", "#value!", "#num!", "#ref!", "#name?"),
    *("#null!", "k.a.", "#nv", "not available"),
)
"""How a missing value is spelled among numbers or dates, in lower case."""

TRUTH = {"true": True, "false": False, "yes": True, "no": False}

ISO_DATE = r"\d{4}-\d\d-\d\d(?:[T ]\d\d?:\d\d.*)?"
SECONDS_A_DAY = 86_400


def holds_numbers(dtype: object) -> bool:
    """Whether a dtype is one of booleans, integers or reals, nullable ones included."""
    return getattr(dtype, "kind", "O") in "biuf"


def is_stray_text(numbers: np.ndarray, n_text: int) -> bool:
    """Whether text among these numbers is a slip, and not a level such as '4+' among 1, 2, 3."""
    if n_text > max(len(numbers) // 9, 1) or len(numbers) < 3:
        return False
    distinct = np.unique(numbers)
    return len(distinct) > min(12, 0.7 * len(numbers)) or bool((distinct % 1 != 0).any())


def meaning(column: pd.Series) -> str:
    """What a column whose dtype is not numeric holds: "number", "date" or "category"."""
    if column.dtype.kind == "c":
        raise InputError(
            f"Complex data not supported: split {quoted(column.name)} into two real columns."
        )
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "category"
    held = types.infer_dtype(column, skipna=True)
    if held in ("datetime64", "datetime", "date", "period"):
        return "date"
    if held in ("timedelta64", "timedelta", "time", "floating", "integer", "decimal", "boolean"):
        return "number"
    # The first values settle most text columns without a pass over every row.
    for part in (column.dropna().iloc[:200], column):
        text = _filled_text(part)
        if len(text) and text.str.fullmatch(ISO_DATE).all():
            return "date" if np.isfinite(to_days(text)).all() else "category"
        values = pd.to_numeric(text, errors="coerce").dropna().to_numpy(float)
        if len(values) < len(text) / 2 or text.str.fullmatch(r"0\d+").any():
            return "category"
    strays = len(text) - len(values)
    return (
        "number" if not strays or is_stray_text(values[np.isfinite(values)], strays) else "category"
    )


def _filled_text(column: pd.Series) -> pd.Series:
    text = column.dropna().astype(str).str.strip()
    return text[~text.str.lower().isin(NO_VALUE)]


def to_numbers(column: pd.Series) -> np.ndarray:
    """Floats, with NaN for what is missing or is text. Durations and times of day are seconds."""
    if holds_numbers(column.dtype):
        return column.to_numpy(float, na_value=np.nan)
    held = types.infer_dtype(column, skipna=True)
    if held == "time":
        return to_numbers(pd.to_timedelta(column.astype(str), errors="coerce"))
    if held in ("timedelta64", "timedelta"):
        return to_numbers(pd.to_timedelta(column).dt.total_seconds())
    plain = column.astype(object).where(column.notna(), np.nan)
    return pd.to_numeric(plain, errors="coerce").to_numpy(float, na_value=np.nan)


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
    spelled = np.array([*map(_spell, values.tolist()), ""], dtype=object)
    merged, texts = pd.factorize(spelled)
    return merged[codes], texts


def _spell(value: object) -> str:
    """One text for a level, so that 1, 1.0 and " 1" match between fitting and predicting."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    text = str(value).strip()
    return text.lower() if text.lower() in TRUTH else text
