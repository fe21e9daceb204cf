"""A small table of prices: a name, its cost, and perhaps the bundle that it is measured in."""

import math
import re
from collections.abc import Sequence

import pandas as pd

from anidash.errors import InputError
from anidash.io.formats import Source
from anidash.io.numbers import SPELLINGS
from anidash.io.reading import read_cells
from anidash.phrases import listing, quoted

HEADINGS = {
    "name": ("name", "column"),
    "cost": ("cost", "price"),
    "bundle": ("bundle",),
}
PRICE = re.compile(
    r"(?P<currency>[A-Z]{0,3}[$€£¥₹₩]|[A-Z]{3}|Rs\.?|kr\.?)? ?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)(?P<power>[eE][-+]?\d+)?"
    r"(?P<thousands> ?[kK](?![^\W\d]))? ?(?P<unit>[$€£¥₹₩]|[^\W\d]+\.?)?"
)
MULTIPLIER = re.compile(r"(?i)(m|mn|mio|mill\w*|b|bn|bill\w*|thousand|tsd|lakh|crore)\.?")

Costs = tuple[dict[str, float], dict[str, list[str]]]


def read_prices(source: Source) -> Costs:
    """The selector's ``costs`` and ``bundles``.

    A bundle's price stands on a row with its name, or on its columns' rows: once, or repeated.

    >>> from io import BytesIO
    >>> read_prices(BytesIO(b"name,cost,bundle\\nscan,$50,\\nna,$10,panel\\nk,,panel"))
    ({'scan': 50.0, 'panel': 10.0}, {'panel': ['na', 'k']})
    """
    return prices_of(read_cells(source))


def headings_of(line: Sequence[str]) -> dict[str, int]:
    """Where each heading is. With no heading for the names, they are in the first column."""
    found = {
        key: j
        for key, words in HEADINGS.items()
        for j in reversed(range(len(line)))
        if any(word.startswith(words) for word in re.findall(r"\w+", line[j].casefold()))
    }
    return {"name": 0} | found if found.get("cost") else found


def prices_of(lines: Sequence[Sequence[str]]) -> Costs:
    """`read_prices` from rows of cells."""
    lines, found = [line for line in lines if any(line)], dict[str, int]()
    while lines and len({found.get(key) for key in ("name", "cost")} - {None}) < 2:
        headings = lines.pop(0)
        found = headings_of(headings)
    if not lines:
        raise InputError(
            "The table of costs needs rows under the headings 'name', 'cost' and, if you like, "
            "'bundle'; add them."
        )
    width = max(j for j, cell in enumerate(headings) if cell) + 1
    if longer := [line for line in lines if any(line[width:])]:
        raise InputError(
            f"The row of {quoted(longer[0][found['name']])} has more cells than the headings; "
            "write its price with no comma, or in double quotes."
        )
    rows = pd.DataFrame(
        {
            key: [dict(enumerate(line)).get(found.get(key, -1), "") for line in lines]
            for key in HEADINGS
        }
    )
    rows["cost"] = pd.Series(amounts(list(rows["cost"])), dtype=float)
    if (twice := rows["name"].duplicated() & (rows["name"] != "")).any():
        raise InputError(
            f"The table of costs names {listing(rows['name'][twice])} twice; give each once."
        )
    costs, bundles = {}, {}
    for name, bundle_rows in rows.groupby(
        rows["bundle"].where(rows["bundle"] != "", rows["name"]), sort=False
    ):
        if (bundle_rows["bundle"] != "").any():
            bundles[name] = [
                member for member in bundle_rows["name"][bundle_rows["bundle"] != ""] if member
            ]
        prices = bundle_rows["cost"].dropna().unique()
        if len(prices) != 1:
            cause = (
                "is missing"
                if not len(prices)
                else f"stands as {listing(f'{p:g}' for p in prices)}"
            )
            raise InputError(
                f"The cost of {quoted(name)} {cause}; give it one, or 0 if it is free."
            )
        costs[name] = float(prices[0])
    return costs, bundles


def amounts(texts: Sequence[str]) -> list[float | None]:
    """Prices as people write them, all in one unit. An empty text is None.

    >>> amounts(["$1,200", "5k", "free", ""]), amounts(["EUR 1,50", "1.200"])
    ([1200.0, 5000.0, 0.0, None], [1.5, 1200.0])
    """
    parts = {text: _taken_apart(text) for text in texts if text}
    units = {
        (cells_of_text["currency"] or cells_of_text["unit"] or "").casefold()
        for cells_of_text in parts.values()
    } - {""}
    if len(units) > 1:
        raise InputError(f"The prices are in {listing(sorted(units))}; give them all in one unit.")
    readings = {text: _readings(cells_of_text) for text, cells_of_text in parts.items()}
    certain = {mark for reading in readings.values() if len(reading) == 1 for mark in reading}
    found = {}
    for text, reading in readings.items():
        if len(set(reading.values())) == 1:
            found[text] = max(reading.values())
        elif len(certain) == 1:
            found[text] = reading[max(certain)]
        elif "," in parts[text]["digits"]:
            found[text] = reading["."]
        else:
            raise InputError(
                f"The price {quoted(text)} could be in thousands; write {reading[',']:g}, or else "
                f"{reading['.']:.4f}."
            )
    return [found.get(text) for text in texts]


def _taken_apart(text: str) -> re.Match[str]:
    plain = " ".join(text.replace("’", "'").split())
    found = PRICE.fullmatch("0" if plain.casefold() == "free" else plain)
    if not found or MULTIPLIER.fullmatch(found["unit"] or "") or not _readings(found):
        raise InputError(
            f"The cost {quoted(text)} cannot be read; write a number that is not negative, such as "
            "1200 or 12.50, or 0 if it is free."
        )
    return found


def _readings(price: re.Match[str]) -> dict[str, float]:
    """Its value under each decimal mark that its digits allow."""
    found = {}
    for mark, spelling in SPELLINGS.items():
        if re.fullmatch(spelling, price["digits"]):
            digits = re.sub(rf"[^\d{mark}]", "", price["digits"]).replace(",", ".")
            found[mark] = float(digits + (price["power"] or "")) * (
                1000 if price["thousands"] else 1
            )
    return {mark: value for mark, value in found.items() if math.isfinite(value)}
