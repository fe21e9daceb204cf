"""Numbers as people write them: with thousands marks, brackets, units and detection limits.

A column stays text if reading it would merge different cells, blank a code, or invent a sign or a
multiplier.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from anidash.io.numbers import EXACT, FEW, integer_array
from anidash.io.parsed import Ambiguous, Column, Parsed, StaysText
from anidash.io.patterns import distinct, extract, flags, floats, matches
from anidash.io.spellings import is_stray_text, looks_measured
from anidash.io.units import UNIT, Affix, is_singular, multiplied, read_affix
from anidash.phrases import counted, listing, quoted

# The point in Rs.500 belongs to the unit, and the one in $.50 to the number.
PARTS = (
    r"(?P<head>\D*[^\d\s.,$€£(<>+-]\.|\D*[^\d.,]|)(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?)"
    r"(?:\.?[eE](?P<power>[-+]?\d{1,4}))?(?P<tail>.*)"
)
SPELLINGS = {
    ".": r"(?:\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?",
    ",": r"(?:\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?",
}
MARGIN = r"(\d) ?(?:±|\+/-) ?\d+(?:[.,]\d+)?"
MOST_AFFIXES = 100


@dataclass(frozen=True)
class _Cells:
    """A column's distinct cells, taken apart. ``keys`` say which of the ``affixes`` each has."""

    text: pa.Array
    counts: np.ndarray
    digits: pa.Array
    exponents: np.ndarray
    keys: np.ndarray
    affixes: dict[int, Affix]

    def having(self, keys: list[int]) -> np.ndarray:
        return np.isin(self.keys, keys)

    def values(self, mark: str) -> np.ndarray:
        """If ``mark`` is the decimal mark; NaN for the cells that do not allow it."""
        fits = self.having(list(self.affixes)) & matches(self.digits, SPELLINGS[mark])
        bare = self.digits.filter(fits)
        for other in ".,' ".replace(mark, ""):
            bare = pc.replace_substring(bare, other, "")
        bare = pc.replace_substring(bare, ",", ".")
        exponents = self.exponents + sum(
            affix.power * (self.keys == key) for key, affix in self.affixes.items() if affix.power
        )
        if exponents.any():
            powers = pa.array(exponents[fits]).cast(bare.type)
            bare = pc.binary_join_element_wise(bare, powers, pa.scalar("e", bare.type))
        values = np.full(len(fits), np.nan)
        values[fits] = bare.cast(pa.float64())
        negative = [key for key, affix in self.affixes.items() if affix.sign not in ("", "+")]
        values[self.having(negative)] *= -1
        for sign, pattern in (1, r"\+?"), (-1, "[-−]"):
            values[matches(self.text, f"(?i){pattern}(inf|infinity|∞)")] = sign * np.inf
        return values


def written_numbers(
    text: pa.Array, counts: np.ndarray, name: str, insist: bool
) -> Column | StaysText | None:
    """Read a column's distinct, filled cells, which occur ``counts`` times. None if it is text.

    With ``insist``, whatever can be read as a number in the column's commonest unit is.
    """
    cells = _taken_apart(text, counts)
    unit, others = _shared_unit(cells)
    for key in others:
        del cells.affixes[key]
    by_mark = {mark: cells.values(mark) for mark in ".,"}
    either = np.where(np.isnan(by_mark["."]), by_mark[","], by_mark["."])
    found = ~np.isnan(either)
    if not found.any():
        return None
    numbers = either[found].repeat(counts[found])
    strays = pd.Series(text.filter(~found).to_pylist(), dtype=object).repeat(counts[~found])
    if not insist:
        if others or (len(strays) and not is_stray_text(numbers, strays)):
            return _kept_as_text(name, numbers, strays)
        if _are_codes(cells, unit, either) or _would_merge(cells, either):
            return StaysText(
                f"Kept {quoted(name)} as text, since cells such as {quoted(text[0])} may be codes; "
                "the types option can make it a number."
            )
    notes = _notes(cells, unit, name, strays)
    if (np.abs(either[found]) >= EXACT).any() and matches(text, r"[-+]?\d+")[found].all():
        # Every digit is kept: as int64 where that holds them, else as text.
        try:
            integers = pc.if_else(found, pc.utf8_ltrim(text, "+"), None).cast(pa.int64())
            return Parsed(integer_array(integers), None, notes)
        except pa.ArrowInvalid:
            if not insist:
                return None
    return _by_convention(cells, unit, by_mark, either, notes)


def _taken_apart(text: pa.Array, counts: np.ndarray) -> _Cells:
    spelled = pc.replace_substring(pc.replace_substring_regex(text, "[−–]", "-"), "’", "'")
    # Fortran writes D for the E of a double, and accounts write a dash for no money.
    spelled = pc.replace_substring_regex(spelled, r"(\.\d+)D([-+]\d+)$", r"\1E\2")
    spelled = pc.replace_substring_regex(spelled, r"^(\p{Sc} ?)-$|^-( ?\p{Sc})$", r"\10\2")
    spelled = pc.replace_substring_regex(spelled, MARGIN, r"\1")
    head, digits, power, tail = extract(spelled, PARTS)
    keys, shapes = distinct(pc.binary_join_element_wise(head, tail, pa.scalar("0", head.type)))
    keys = np.where(flags(pc.equal(digits, "")), len(shapes), keys)
    sizes = np.bincount(keys, counts, len(shapes))[: len(shapes)]
    commonest = [key for key in np.argsort(-sizes)[:MOST_AFFIXES].tolist() if sizes[key]]
    affixes = {key: affix for key in commonest if (affix := read_affix(shapes[key].as_py()))}
    if any(affix.after for affix in affixes.values()):
        affixes = multiplied(affixes, bool(matches(digits, r".*[.,]\d\d?").any()))
    exponents = np.nan_to_num(floats(power)).astype(int)
    return _Cells(text, counts, digits, exponents, keys, affixes)


def _shared_unit(cells: _Cells) -> tuple[Affix, list[int]]:
    """An affix with the commonest unit, and the keys of those that disagree with it."""
    sizes = Counter[str]()
    for key, affix in cells.affixes.items():
        sizes[affix.unit] += cells.counts[cells.keys == key].sum()
    money = [affix for affix in cells.affixes.values() if affix.is_money]
    ranked = sorted(cells.affixes.values(), key=lambda affix: (-sizes[affix.unit], not affix.unit))
    main = (money + ranked + [Affix()])[0]
    # A unit may be left out only if it is a known one: not the CR of credit, or the S of south.
    optional = main.is_money or (UNIT.fullmatch(main.unit) and (main.spaced or len(main.unit) > 1))

    def agrees(key: int, unit: str) -> bool:
        def only(pattern: str) -> bool:
            return bool(matches(cells.digits.filter(cells.keys == key), pattern).all())

        if not unit:
            return bool(optional and main.unit not in ("N", "W")) or only("[0.,]+")
        return only("1") and is_singular(unit, main.unit)

    units = {key: affix.unit for key, affix in cells.affixes.items() if affix.unit != main.unit}
    return main, [key for key, unit in units.items() if not agrees(key, unit)]


def _are_codes(cells: _Cells, unit: Affix, values: np.ndarray) -> bool:
    """Whether the digits name things: 007, 038.9, 101A, 3E12, 50-, 4+."""
    found = np.isfinite(values)
    digits, affixes = cells.digits.filter(found), cells.affixes.values()
    whole = bool(matches(digits, r"\d+").all())
    if unit.is_money:
        return False
    if matches(cells.text, r"\d+E\d+").any():
        return True
    # A logger pads every reading alike.
    padded = matches(digits, r"0\d.*").any()
    if padded and (whole or len(digits) <= FEW or len(pc.unique(pc.binary_length(digits))) > 1):
        return True
    measured = looks_measured(values[found]) and (not whole or len(digits) > 12)
    signs = {affix.sign for affix in affixes}
    if not measured and ("after" in signs or any(affix.limit for affix in affixes)):
        return True
    if unit.after and whole and not unit.spaced:
        if unit.after.isalpha() and unit.after.isascii() and len(unit.after) == 1:
            return not (measured and unit.after in "gmshlLVW")
        return not UNIT.fullmatch(unit.after)
    return whole and signs in ({"after"}, {"()"})


def _would_merge(cells: _Cells, values: np.ndarray) -> bool:
    """Whether a few levels differ only in their last zeros, as 250.0 and 250.00 do."""
    decimals = values[matches(cells.text, r"\d+\.\d+")]
    return len(values) <= FEW and not (values < 0).any() and len(set(decimals)) < len(decimals)


def _notes(cells: _Cells, unit: Affix, name: str, strays: pd.Series) -> list[str]:
    notes, affixes = [], cells.affixes
    how = f" in {quoted(unit.unit)}" if unit.unit else ""
    if any(affix.power for affix in affixes.values()):
        how += ", with K for thousands and M for millions"
    if how:
        notes.append(
            f"Read {quoted(name)} as numbers{how}; the types option can make it a category."
        )
    if len(margins := cells.text.filter(matches(cells.text, f".*{MARGIN}.*"))):
        notes.append(
            f"In {quoted(name)}, read cells such as {quoted(margins[0])} without their margin; "
            "the types option can make it a category."
        )
    if (limits := cells.having([key for key in affixes if affixes[key].limit])).any():
        notes.append(
            f"In {quoted(name)}, {counted(cells.counts[limits].sum(), 'cell')} past a detection "
            f"limit ({listing(cells.text.filter(limits).to_pylist(), most=3)}) took the limit's "
            "value; the missing option can empty them instead."
        )
    if len(strays):
        notes.append(
            f"{quoted(name)} holds numbers, so {counted(len(strays), 'cell')} of text "
            f"({listing(strays.unique(), most=3)}) counted as missing; the types option can make "
            "it a category."
        )
    return notes


def _by_convention(
    cells: _Cells, unit: Affix, by_mark: dict[str, np.ndarray], either: np.ndarray, notes: list[str]
) -> Column:
    readings = {}
    for mark, values in by_mark.items():
        values = np.where(np.isnan(values), either, values)
        decimals = flags(pc.match_substring(cells.digits, mark)).any() or cells.exponents.any()
        integers = not decimals and (np.abs(values) < EXACT).all() and not (values % 1).any()
        readings[mark] = Parsed(values.astype(np.int64) if integers else values, None, notes)
    read = ~np.isnan(either)
    shown = [mark for mark, other in (".,", ",.") if np.isnan(by_mark[other][read]).any()]
    if len(shown) == 1:
        return Parsed(readings[shown[0]].values, shown[0], notes)
    point, comma = by_mark.values()
    doubtful = np.isfinite(point) & np.isfinite(comma) & (point != comma)
    if not doubtful.any():
        return readings["."]
    example = cells.text.filter(doubtful)[0].as_py()
    # Money has three decimals only in small prices, such as fuel's, and not with a comma in $.
    large = np.abs(comma[doubtful]).max() >= 10 or unit.before in tuple("$£¥₹")
    return Ambiguous(readings, example, "." if "," in example and unit.is_money and large else None)


def _kept_as_text(name: str, numbers: np.ndarray, strays: pd.Series) -> StaysText | None:
    """Say why a column that looks measured stays text."""
    if len(np.unique(numbers)) <= 12 or not 0 < len(strays) <= 4 * len(numbers):
        return None
    return StaysText(
        f"Kept {quoted(name)} as text, since it mixes numbers with cells such as "
        f"{quoted(strays.iloc[0])}; if it is a measurement, write it in one unit, or list such "
        "cells in the missing option."
    )
