"""Time zones, written as an offset from UTC or as an abbreviation."""

import re

import numpy as np
import pyarrow as pa

from anidash.io.patterns import distinct
from anidash.phrases import listing, quoted

OFFSET = r"(?:UTC|GMT)?[-+]\d\d?(?::?\d\d)?"
UNIVERSAL = ("", "Z", "UT", "UTC", "GMT")
HOURS = {
    **{"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
    **{"AKST": -9, "AKDT": -8, "HST": -10, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2},
    **{"EET": 2, "EEST": 3, "MSK": 3, "JST": 9, "KST": 9, "AWST": 8, "ACST": 9.5, "ACDT": 10.5},
    **{"AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}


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
