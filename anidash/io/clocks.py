"""Times of day and durations that are written with colons, in seconds."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from anidash.io.patterns import extract, flags, floats, matches

HALF_DAY = r"[AaPp]\.? ?[Mm]\.?"
CLOCK = (
    r"(?P<sign>-?)(?P<first>\d{1,9}):(?P<second>[0-5]\d)(?::(?P<third>[0-5]\d))?"
    rf"(?:[.,](?P<fraction>\d+))? ?(?P<half>{HALF_DAY})?"
)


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
