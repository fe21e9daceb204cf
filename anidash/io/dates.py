"""Dates, times of day and durations as people write them: year, day or month first, with month
names, colons and zones."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from anidash.errors import InputError
from anidash.io.parsed import Ambiguous, Column, Parsed, Values
from anidash.io.words import distinct, extract, flags, floats, matches
from anidash.phrases import counted, listing, option, quoted

HALF_DAY = r"[AaPp]\.? ?[Mm]\.?"
CLOCK = (
    r"(?P<sign>-?)(?P<first>\d{1,9}):(?P<second>[0-5]\d)(?::(?P<third>[0-5]\d))?"
    rf"(?:[.,](?P<fraction>\d+))? ?(?P<half>{HALF_DAY})?"
)
OFFSET = r"(?:UTC|GMT)?[-+]\d\d?(?::?\d\d)?"
UNIVERSAL = ("", "Z", "UT", "UTC", "GMT")
HOURS = {
    **{"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
    **{"AKST": -9, "AKDT": -8, "HST": -10, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2},
    **{"EET": 2, "EEST": 3, "MSK": 3, "JST": 9, "KST": 9, "AWST": 8, "ACST": 9.5, "ACDT": 10.5},
    **{"AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}
ENGLISH = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTHS = {name: i + 1 for i, name in enumerate(ENGLISH)}
MONTHS |= {"mär": 3, "mrz": 3, "mai": 5, "okt": 10, "dez": 12}
MONTH = rf"(?i:(?:{'|'.join(MONTHS)})(?:r?uary?|ch|[zeyit]|il|ust|t?ember|ober)?)\.?"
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
ANY_ORDER = (
    rf"{WEEKDAY}(?P<day>\d\d?)[-/](?P<month>\d\d?)[-/]{YEAR}",
    r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})",
    r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",
)
MONTHLY = (
    r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
    rf"(?P<month>{MONTH}|\d\d)[-/ ](?P<year>(?:19|20)\d\d)",
    rf"{NAMED}-(?P<year>\d\d)",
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


@dataclass(frozen=True)
class Clocks:
    """Each cell's seconds, or NaN.

    ``short`` marks the cells that have one colon, and ``minutes`` says that they were taken for
    minutes and seconds. ``plain`` is true if every cell is h:mm or h:mm:ss, and all are alike.
    """

    seconds: np.ndarray
    short: np.ndarray
    minutes: bool
    plain: bool


def read_clocks(text: pa.Array, of_day: bool = False) -> Clocks:
    """Read a column. ``of_day`` says that the cells follow a date, and so start with the hour."""
    sign, lead, *fields, fraction, half = extract(text, CLOCK)
    first, second, third = map(floats, [lead, *fields])
    negative, twelve, fractional = (flags(pc.not_equal(x, "")) for x in (sign, half, fraction))
    long = ~np.isnan(third)
    short = ~np.isnan(first) & ~long

    # A stopwatch shows hours only once it has some, and then with no leading zero.
    stopwatch = (
        long.any()
        and short.any()
        and first[short].max() < 60
        and (first[short].max() > 24 or matches(lead, r"\d")[long].all())
    )
    minutes = not of_day and not twelve.any() and bool(stopwatch or fractional[short].any())
    first = np.where(twelve & (first <= 12), first % 12 + 12 * matches(half, "[Pp].*"), first)
    seconds = 3600 * first + 60 * second + np.nan_to_num(third)
    if minutes:
        seconds[short] /= 60
    if fractional.any():
        seconds += floats(pc.utf8_replace_slice(fraction, 0, 0, "0.").cast(pa.string()))
    plain = not (minutes or twelve.any() or negative.any() or (short.any() and long.any()))
    return Clocks(np.where(negative, -seconds, seconds), short, minutes, plain)


def durations(seconds: np.ndarray) -> np.ndarray:
    """To the microsecond. Those past 290,000 years fit no such type, and stay seconds."""
    if (np.abs(seconds) > 9e12).any():
        return seconds
    return np.round(seconds * 1e6).astype("m8[us]")


def spell_clock(seconds: float) -> str:
    """The other way round.

    >>> spell_clock(-3609.58)
    '-1:00:09.58'
    """
    minutes, micro = divmod(round(abs(seconds) * 1e6), 60_000_000)
    rest = f"{micro / 1e6:09.6f}".rstrip("0").rstrip(".")
    return f"{'-' * (seconds < 0)}{minutes // 60}:{minutes % 60:02}:{rest}"


def read_zones(text: pa.Array, name: str) -> tuple[np.ndarray, bool, list[str]]:
    """How far each cell is ahead of UTC, whether the column is to be in UTC, and notes."""
    codes, zones = distinct(text)
    zones = zones.to_pylist()
    hours = list(map(_hours, zones))
    if unknown := [zone for zone, ahead in zip(zones, hours, strict=True) if ahead is None]:
        note = (
            f"{quoted(name)} keeps its local times, since {listing(unknown, most=3)} names no "
            "single zone; write an offset such as +05:30 to get UTC."
        )
        return np.zeros(len(codes), "m8[s]"), False, [note]
    named = ", ".join(f"{zone} as UTC{HOURS[zone]:+g}" for zone in zones if zone in HOURS)
    notes = [f"In {quoted(name)}, read {named}."] if named else []
    return np.round(3600 * np.array(hours, float)).astype("m8[s]")[codes], any(zones), notes


def _hours(zone: str) -> float | None:
    if found := re.search(r"([-+])(\d\d?):?(\d\d)?$", zone):
        return (int(found[2]) + int(found[3] or 0) / 60) * (-1 if found[1] == "-" else 1)
    return 0 if zone in UNIVERSAL else HOURS.get(zone)


def written_dates(text: pa.Array, counts: np.ndarray, name: str, insist: bool) -> Column | None:
    """Read a column's distinct, filled cells, which occur ``counts`` times. None if not dates.

    With ``insist``, whatever can be read as a date is, and so are years and 20240131.
    """
    for kind in pa.timestamp("us"), pa.timestamp("us", "UTC"):
        # A failing cast would go on to the last cell.
        with suppress(pa.ArrowInvalid):
            text[:20].cast(kind)
            return Parsed(_array(text.cast(kind).to_numpy(zero_copy_only=False), bool(kind.tz)))

    def enough(read: np.ndarray) -> bool:
        good, bad = counts[read].sum(), counts[~read].sum()
        return bool(good > 0 if insist else good > bad <= max((good + bad) // 10, 1))

    shapes = [*CERTAIN, *ANY_ORDER, *(MONTHLY if insist or _are_months(text) else ())]
    shapes += ONLY_IF_ASKED if insist else ()
    ordered = pc.replace_substring_regex(text, YEAR_AFTER_TIME, r"\1 \2 \4 \3")
    if not enough(flags(pc.match_substring_regex(ordered, f"^(?:{_any_of(shapes)})"))):
        return None
    day_text, time_text, zone_text = extract(ordered, DAY_AND_TIME)
    codes, days = distinct(day_text)
    orders, short = _days(days, shapes)
    offsets, zoned, notes = read_zones(zone_text, name)
    orders = {order: parts[codes] + _times(time_text) - offsets for order, parts in orders.items()}
    valid = {order: ~np.isnat(moments) for order, moments in orders.items()}
    read = np.any(list(valid.values()), axis=0)
    # A date in a spelling that is not known here is no gap.
    if not enough(read) or (not insist and matches(text.filter(~read), r"\d+\W*\pL+\W*\d+").any()):
        return None
    if zoned and len(local := text.filter(read & matches(zone_text, "") & ~matches(time_text, ""))):
        raise InputError(
            f"In column {quoted(name)}, {quoted(local[0])} has no time zone and other times have "
            "one; give all of them a zone or none, or make it an identifier with "
            f"{option('types')}."
        )
    if not read.all():
        notes.append(
            f"{quoted(name)} holds dates, so {counted(counts[~read].sum(), 'other cell')} "
            f"({listing(text.filter(~read).to_pylist(), most=3)}) counted as missing; "
            f"{option('types')} can make it a category."
        )

    def parsed(order: str, convention: str | None) -> Parsed:
        first = int(read.argmax())
        example = f"read {quoted(text[first])} as {orders[order][first].astype('M8[D]')}"
        remark = [f"{quoted(name)} has two-digit years; {example}."] if short else []
        return Parsed(_array(orders[order], zoned), convention, notes + remark)

    fitting = [order for order in orders if (valid[order] == read).all()]
    if not fitting:
        day, month = (text.filter(read & ~valid[order])[0] for order in ("month", "day"))
        raise InputError(
            f"{quoted(name)} has the day first in {quoted(day)} but the month first in "
            f"{quoted(month)}; write its dates like 2024-01-31, or make it a category with "
            f"{option('types')}."
        )
    differ = read & (orders[fitting[0]] != orders[fitting[-1]])
    if not differ.any():
        return parsed(fitting[0], fitting[0] if len(fitting) == 1 < len(orders) else None)
    # Year first is offered only where it is likelier than month first.
    readings = {order: parsed(order, None) for order in (fitting[0], fitting[-1])}
    return Ambiguous(readings, text.filter(differ)[0].as_py())


def _any_of(shapes: list[str]) -> str:
    return re.sub(r"\?P<\w+>", "?:", "|".join(shapes))


def _are_months(text: pa.Array) -> bool:
    """Whether every cell is a month of a year: not the season 2010-11, nor the day Jan-20."""
    if not matches(text[:20], _any_of(list(MONTHLY))).all():
        return False
    found = [
        next(filter(None, (re.fullmatch(s, cell) for s in MONTHLY)), None)
        for cell in text.to_pylist()
    ]
    pairs = [(int(each["year"]), _month(each["month"])) for each in found if each]
    years, months = map(set, zip(*pairs, strict=True))
    seasons = all(month == (year + 1) % 100 for year, month in pairs)
    days = max(years) <= 31 and (len(years) >= 28 or len(months) < min(len(years), 12))
    return len(pairs) == len(text) and max(months) <= 12 and not seasons and not days


def _month(cell: str) -> int:
    return int(cell) if cell.isdigit() else MONTHS[cell[:3].lower()]


def _days(days: pa.Array, shapes: list[str]) -> tuple[dict[str, np.ndarray], bool]:
    """The days by which part comes first, for each order that is plausible; and whether any year
    has two digits."""
    patterns = [re.compile(shape) for shape in shapes]
    parts, (free, short) = np.zeros((3, len(days)), int), np.zeros((2, len(days)), bool)
    places = np.flatnonzero(matches(days, _any_of(shapes)))
    for i, cell in zip(places.tolist(), days.take(places).to_pylist(), strict=True):
        found = next(filter(None, (pattern.fullmatch(cell) for pattern in patterns)))
        groups = found.groupdict("1")
        parts[:, i] = int(groups["year"]), _month(groups["month"]), int(groups.get("day", 1))
        free[i], short[i] = found.re.pattern in ANY_ORDER, len(groups["year"]) == 2
    year, month, day = parts
    orders = {"day": _dates(_in_full(year, short), month, day)}
    if free.any():
        swapped = np.where(free, [day, month], [month, day])
        by_month = _dates(_in_full(year, short), *swapped)
        # Nobody writes the month first with points.
        if not matches(days, r".*\..*")[free].all() or np.isnat(orders["day"][free]).all():
            orders["month"] = by_month
    if len(places) and matches(days, r"\d\d[-/]\d\d[-/]\d\d")[places].all():
        by_year = _dates(_in_full(day, short), month, year)
        spans = [np.ptp(parts[places]) for parts in orders.values()]
        # Read in the wrong order, days become years and the dates spread out.
        closest = not any(span <= np.ptp(by_year[places]) for span in spans)
        if closest and not np.isnat(by_year[places]).any():
            orders["year"] = by_year
    return orders, bool(short.any())


def _in_full(years: np.ndarray, short: np.ndarray) -> np.ndarray:
    """Two-digit years in the centuries that keep them closest together, and mostly in the past."""
    if not short.any():
        return years
    seen = np.unique(years[short])
    earliest = np.roll(seen, -1)[np.diff(seen, append=seen[0] + 100).argmax()]
    full = 2000 + years + 100 * (years < earliest)
    future = np.median(full[short]) > date.today().year + 5
    return np.where(short, full - 100 * future, years)


def _dates(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    """NaT where there is no such day."""
    months = (12 * (year - 1970) + month - 1).astype("M8[M]")
    days = months.astype("M8[D]") + (day - 1).astype("m8[D]")
    exists = (year > 0) & (month >= 1) & (month <= 12) & (days.astype("M8[M]") == months)
    return np.where(exists, days.astype("M8[us]"), np.datetime64("NaT", "us"))


def _times(text: pa.Array) -> np.ndarray:
    codes, times = distinct(text)
    seconds = read_clocks(times, of_day=True).seconds
    seconds[flags(pc.equal(times, ""))] = 0
    return np.round(np.where(seconds <= 86_400, seconds, np.nan) * 1e6).astype("m8[us]")[codes]


def _array(moments: np.ndarray, zoned: bool) -> Values:
    index = pd.DatetimeIndex(moments)
    return (index.tz_localize("UTC") if zoned else index).array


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
