"""Dates as people write them: year, day or month first, with month names, times and zones."""

import warnings

import numpy as np
import pandas as pd

from anidash.data.columns import counted, listing, quoted
from anidash.data.files.parsed import Ambiguous, Parsed
from anidash.errors import InputError

ZONE = r"(?: ?(?:Z|UTC|GMT|[-+]\d\d:?(?:\d\d)?))"
TIME = rf"(?:,?[ T]\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm])?{ZONE}?)?"
MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]{0,6}\.?"
DAY = r"\d\d?(?:st|nd|rd|th)?"

YEAR_FIRST = rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?{TIME}"
# With points the year is written out or the rest is padded, or else 1.2.10 would be a date.
YEAR_LAST = rf"(?:\d\d?[-/]\d\d?[-/](?:\d\d)?\d\d|\d\d?\.\d\d?\.\d{{4}}|\d\d\.\d\d\.\d\d){TIME}"
WEEKDAY = r"(?:[A-Z][a-z]{2,8},? )?"
NAMED_MONTH = rf"{WEEKDAY}(?:{DAY}[ -]?{MONTH}[ ,-]*(?:\d\d)?\d\d|{MONTH} {DAY},? \d{{4}}){TIME}"


TO_ISO_TIME = (
    (r"(?i)^ 12(:.*[ap]m)", r" 00\1"),
    (r"(?i) ?[ap]m|^ $", ""),
    (r" ?(?:UTC|GMT)", "Z"),
    (",", "."),
)


def written_dates(text: pd.Series, counts: np.ndarray, name: str) -> Parsed | Ambiguous | None:
    """Read a column's distinct, filled cells, which occur ``counts`` times. None if not dates."""
    year_last = text.str.fullmatch(YEAR_LAST).to_numpy(bool)
    certain = text.str.fullmatch(f"(?:{YEAR_FIRST}|{NAMED_MONTH})").to_numpy(bool)
    if not _nearly_all(year_last | certain, counts):
        return None
    zoned = bool(text.str.contains(rf":\d\d(?:[.,]\d+)?{ZONE}$").any())
    moments = _moments(text.where(certain))
    if not year_last.any():
        return _parsed(moments, text, counts, name, zoned, None)

    pieces = text.where(year_last).str.extract(r"^(\d+)\D(\d+)\D(\d+)(.*)$")
    years = pieces[2].where(pieces[2].str.len() == 4, _century(pieces[2]) + pieces[2])
    by_day, by_month = (
        _moments(years + "-" + pieces[month] + "-" + pieces[day] + pieces[3]).fillna(moments)
        for day, month in ((0, 1), (1, 0))
    )
    only_day, only_month = by_day.notna() & by_month.isna(), by_month.notna() & by_day.isna()
    if only_day.any() and only_month.any():
        raise InputError(
            f"{quoted(name)} has the day first in {quoted(text[only_day].iloc[0])} but the month "
            f"first in {quoted(text[only_month].iloc[0])}; write its dates like 2024-01-31."
        )
    day = _parsed(by_day, text, counts, name, zoned, "day" if only_day.any() else None)
    month = _parsed(by_month, text, counts, name, zoned, "month" if only_month.any() else None)
    differ = by_day.notna() & (by_day != by_month)
    if only_month.any():
        return month
    # Nobody writes the month first with points.
    if only_day.any() or not differ.any() or text[year_last].str.match(r"\d+\.").all():
        return day
    if day is None or month is None:
        return None
    return Ambiguous({"day": day, "month": month}, text[differ].iloc[0])


def _nearly_all(read: np.ndarray, counts: np.ndarray) -> bool:
    return bool(counts[read].sum() > counts[~read].sum() <= max(counts.sum() // 10, 1))


def _century(years: pd.Series) -> pd.Series:
    """As in POSIX: 69 to 99 are of the 1900s."""
    return pd.Series(np.where(years >= "69", "19", "20"), years.index, dtype=years.dtype)


def _moments(text: pd.Series) -> pd.Series:
    """Dates with the year first or a named month, in UTC where they have a zone."""
    moments = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True).dt.as_unit("us")
    # The general parser would turn 2024-13-01 into the 13th of January.
    rest = text[moments.isna() & text.notna() & ~text.str.match(r"\d{4}\D(?:1[3-9]|[2-9]\d)\D")]
    if len(rest):
        # It is also slow, so it gets each distinct day once, and the times go round it.
        codes, days = pd.factorize(rest.str.replace(r",?[ T]\d\d?:.*", "", regex=True))
        with warnings.catch_warnings(action="ignore"):
            days = pd.to_datetime(days, format="mixed", errors="coerce").strftime("%Y-%m-%d")
        times = rest.str.replace(r"^.*?(?:[ T](\d\d?:.*))?$", r" \1", regex=True)
        afternoon = times.str.contains("(?i)pm") & ~times.str.match(r" (?:1[3-9]|2\d)")
        for written, standard in TO_ISO_TIME:
            times = times.str.replace(written, standard, regex=True)
        standard_text = pd.Series(days[codes], rest.index, dtype="str") + times
        others = pd.to_datetime(standard_text, format="ISO8601", errors="coerce", utc=True)
        others = others.dt.as_unit("us") + afternoon.to_numpy(int) * np.timedelta64(12, "h")
        moments = moments.fillna(others)
    return moments.dt.tz_localize(None)


def _parsed(
    moments: pd.Series,
    text: pd.Series,
    counts: np.ndarray,
    name: str,
    zoned: bool,
    convention: str | None,
) -> Parsed | None:
    read, notes = moments.notna().to_numpy(), []
    if not _nearly_all(read, counts):
        return None
    if not read.all():
        notes.append(
            f"{quoted(name)} holds dates, so {counted(counts[~read].sum(), 'other cell')} "
            f"({listing(text[~read], most=3)}) counted as missing."
        )
    short_year = read & text.str.match(r"\d\d?[-/.]\w+[-/.]\d\d\b").to_numpy(bool)
    if short_year.any():
        example, date = text[short_year].iloc[0], moments[short_year].iloc[0].date()
        notes.append(f"{quoted(name)} has two-digit years; read {quoted(example)} as {date}.")
    return Parsed((moments.dt.tz_localize("UTC") if zoned else moments).array, convention, notes)
