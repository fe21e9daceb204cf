"""Dates as people write them: year, day or month first, with month names, times and zones."""

import re
from contextlib import suppress
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from anidash.errors import InputError
from anidash.io.clocks import HALF_DAY, read_clocks
from anidash.io.parsed import Ambiguous, Column, Parsed, Values
from anidash.io.patterns import distinct, extract, flags, matches
from anidash.io.zones import OFFSET, read_zones
from anidash.phrases import counted, listing, quoted

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH = rf"(?i:(?:{'|'.join(MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?)\.?"
WEEKDAY = r"(?:[A-Z][a-z]{2,8}\.?,? )?"
DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
YEAR = r"(?P<year>(?:\d\d)?\d\d)"
NAMED = f"(?P<month>{MONTH})"

CERTAIN = (
    r"(?P<year>\d{4})[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)[.日]?",
    rf"(?P<year>\d{{4}})[-/ ]{NAMED}[-/ ]{DAY}",
    rf"{WEEKDAY}{DAY}[-/ ]?{NAMED}[-/ ,]*{YEAR}",
    rf"{WEEKDAY}{NAMED}[-/ ]{DAY}(?:,? |[-/]){YEAR}",
)
# With points the year is written out or the rest is padded, or else 1.2.10 would be a date.
YEAR_LAST = (
    rf"{WEEKDAY}(?P<day>\d\d?)[-/](?P<month>\d\d?)[-/]{YEAR}",
    r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})",
    r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",
)
ONLY_IF_ASKED = (
    r"(?P<year>[12]\d{3})(?:(?P<month>\d\d)(?P<day>\d\d)?)?",
    r"(?P<year>\d{4})[-/](?P<month>\d\d?)",
    rf"(?P<month>{MONTH}|\d\d?)[-/ ](?P<year>\d{{4}})",
)
TIME = rf"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?{HALF_DAY})?"
DAY_AND_TIME = (
    rf"(?P<day>.*?)(?:(?:,? at |,? +|[T:_])(?P<time>{TIME})"
    rf" ?(?P<zone>(?:{OFFSET}|[A-Z]{{1,5}})?)(?: \(.*\))?)?"
)
# C's asctime and Unix's date put the year last.
YEAR_AFTER_TIME = rf"^({WEEKDAY}{MONTH}) +(\d\d?) ({TIME}(?: \S+)?) (\d{{4}})$"
NO_DATE = np.datetime64("NaT", "us")


def written_dates(
    text: pa.Array, counts: np.ndarray, name: str, n_stored: int, insist: bool
) -> Column | None:
    """Read a column's distinct, filled cells, which occur ``counts`` times. None if not dates.

    A workbook stores ``n_stored`` more of its cells as dates. With ``insist``, whatever can be read
    as a date is, and so are years, months and 20240131.
    """
    for kind in pa.timestamp("us"), pa.timestamp("us", "UTC"):
        # A failing cast would go on to the last cell.
        with suppress(pa.ArrowInvalid):
            text[:20].cast(kind)
            return Parsed(_array(text.cast(kind).to_numpy(zero_copy_only=False), bool(kind.tz)))

    def enough(read: np.ndarray) -> bool:
        good, bad = counts[read].sum() + n_stored, counts[~read].sum()
        return bool(good > 0 if insist else good > bad <= max((good + bad) // 10, 1))

    shapes = [*CERTAIN, *YEAR_LAST, *(ONLY_IF_ASKED if insist else ())]
    any_shape = re.sub(r"\?P<\w+>", "?:", "|".join(shapes))
    ordered = pc.replace_substring_regex(text, YEAR_AFTER_TIME, r"\1 \2 \4 \3")
    if not enough(flags(pc.match_substring_regex(ordered, f"^(?:{any_shape})"))):
        return None
    day_text, time_text, zone_text = extract(ordered, DAY_AND_TIME)
    codes, days = distinct(day_text)
    by_day, by_month, short, pointed = (part[codes] for part in _days(days, shapes, any_shape))
    offsets, zoned, notes = read_zones(zone_text, name)
    since_midnight = _times(time_text) - offsets
    by_day, by_month = by_day + since_midnight, by_month + since_midnight

    def parsed(moments: np.ndarray, convention: str | None) -> Parsed:
        remarks = notes + _remarks(moments, text, counts, name, short, insist)
        return Parsed(_array(moments, zoned), convention, remarks)

    only_day, only_month = (
        np.isnat(by_month) > np.isnat(by_day),
        np.isnat(by_day) > np.isnat(by_month),
    )
    if not enough(~np.isnat(by_day) | only_month):
        return None
    if only_day.any() and only_month.any():
        raise InputError(
            f"{quoted(name)} has the day first in {quoted(text.filter(only_day)[0])} but the month "
            f"first in {quoted(text.filter(only_month)[0])}; write its dates like 2024-01-31, or "
            "make it a category with the types option."
        )
    if only_month.any():
        return parsed(by_month, "month")
    differ = ~np.isnat(by_day) & (by_day != by_month)
    # Nobody writes the month first with points.
    if only_day.any() or pointed[differ].all():
        return parsed(by_day, "day" if only_day.any() else None)
    readings = {"day": parsed(by_day, None), "month": parsed(by_month, None)}
    return Ambiguous(readings, text.filter(differ)[0].as_py())


def _days(days: pa.Array, shapes: list[str], any_shape: str) -> tuple[np.ndarray, ...]:
    """Each with the day first, and the month; whether its year is short; whether it has points."""
    by_day, by_month = np.full((2, len(days)), NO_DATE)
    short, pointed = np.zeros((2, len(days)), bool)
    patterns = [re.compile(shape) for shape in shapes]
    places = np.flatnonzero(matches(days, any_shape))
    for i, day in zip(places.tolist(), days.take(places).to_pylist(), strict=True):
        found = next(filter(None, (pattern.fullmatch(day) for pattern in patterns)))
        parts = found.groupdict()
        year, month, number = int(parts["year"]), parts["month"] or "1", int(parts.get("day") or 1)
        if len(parts["year"]) == 2:
            # As in POSIX: 69 to 99 are of the 1900s.
            year, short[i] = year + (1900 if year >= 69 else 2000), True
        month = int(month) if month.isdigit() else MONTHS.index(month[:3].lower()) + 1
        by_day[i] = by_month[i] = _date(year, month, number)
        if found.re.pattern in YEAR_LAST:
            by_month[i], pointed[i] = _date(year, number, month), "." in day
    return by_day, by_month, short, pointed


def _date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None


def _times(text: pa.Array) -> np.ndarray:
    codes, times = distinct(text)
    seconds = read_clocks(times, of_day=True).seconds
    seconds[flags(pc.equal(times, ""))] = 0
    return np.round(np.where(seconds <= 86_400, seconds, np.nan) * 1e6).astype("m8[us]")[codes]


def _array(moments: np.ndarray, zoned: bool) -> Values:
    index = pd.DatetimeIndex(moments)
    return (index.tz_localize("UTC") if zoned else index).array


def _remarks(
    moments: np.ndarray,
    text: pa.Array,
    counts: np.ndarray,
    name: str,
    short: np.ndarray,
    insist: bool,
) -> list[str]:
    unread, notes = np.isnat(moments), []
    if unread.any():
        notes.append(
            f"{quoted(name)} holds dates, so {counted(counts[unread].sum(), 'other cell')} "
            f"({listing(text.filter(unread).to_pylist(), most=3)}) counted as missing"
            f"{'.' if insist else '; the types option can make it a category.'}"
        )
    if (short & ~unread).any():
        future = short & (moments > np.datetime64("today") + 1)
        i = int((future if future.any() else short & ~unread).argmax())
        warning = (
            f", which puts {counted(counts[future].sum(), 'date')} in the future; if that is "
            "wrong, write the years in full"
        )
        notes.append(
            f"{quoted(name)} has two-digit years; read {quoted(text[i])} as "
            f"{moments[i].astype('M8[D]')}{warning if future.any() else ''}."
        )
    return notes


def counted_dates(numbers: np.ndarray, name: str) -> Parsed | None:
    """Numbers that are said to be dates. Their size tells what they count."""
    known = numbers[np.isfinite(numbers)]
    for most, micro, origin, what in (
        (1e5, 86_400e6, "1899-12-30", "a spreadsheet's days since 1900"),
        (1e10, 1e6, "1970", "seconds since 1970"),
        (1e13, 1e3, "1970", "milliseconds since 1970"),
    ):
        if len(known) and most / 100 < known.min() <= known.max() < most:
            steps = np.where(np.isfinite(numbers), np.round(numbers * micro, -3), np.nan)
            moments = np.datetime64(origin, "us") + steps.astype("m8[us]")
            return Parsed(_array(moments, False), None, [f"Read {quoted(name)} as {what}."])
    return None
