"""Times of day and durations that are written with colons, and time zones."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from anidash.io.patterns import distinct, extract, flags, floats, matches
from anidash.phrases import listing, quoted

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
