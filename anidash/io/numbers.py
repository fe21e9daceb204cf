"""Numbers as people write them: with a decimal point or comma, thousands marks, brackets, units and
detection limits.

A column stays text if reading it would merge different cells, blank a code, or invent a sign or a
multiplier.
"""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from anidash.io.parsed import Ambiguous, Column, Parsed, StaysText, Values
from anidash.io.words import (
    distinct,
    extract,
    flags,
    floats,
    is_stray_text,
    looks_measured,
    matches,
)
from anidash.phrases import counted, listing, option, quoted

CURRENCY = re.compile(
    r"[A-Z]{0,3}[$¢-¥₠-₿]|(?i:usd|eur|gbp|jpy|cny|rmb|chf|cad|aud|nzd|sek|nok|dkk|pln|czk|huf|ron"
    r"|rub|try|inr|brl|mxn|zar|sgd|hkd|krw|kr|rs|rp|fr|zł|kč|руб)\.?|[円元]|S/\.?"
)
UNIT = re.compile(
    r"[kMGcdmµμunp]?([gmsLlVWJNAKMBtΩ]|Hz|Pa|bar|Wh|mol|eV|cal)[23]?|[hdCF]|mmHg|dB|.*[°%‰²³^].*"
    r"|\S+/\S.*|(?i:(hr|min|sec|hour|day|week|month|year|yr|lb|volt|pc|meter|metre)s?"
    rf"|oz|ft|in|mi|mph|ppm|ppb|psi|rpm|bpm|ha|px|deg.*)|{CURRENCY.pattern}"
)
"""Common units. Others are read too, but only where nothing suggests a code."""

AFFIX = re.compile(
    r"(?P<limit>[<>]=?|[≤≥])? ?(?P<open>\(?[-+]?) ?(?P<before>[^\s()+0-]{0,8}) ?(?P<inner>[-(]?) ?0"
    r"(?:[.,]-|\.$)?(?P<close>\)|-(?![^\W\d]))?(?P<plus>\+?)(?P<gap> ?)"
    r"""(?P<after>(?:[^\W\d_]|[%‰°"'′$¢-¥₠-₿]|/[^\W\d]).{0,23}?)?(?P<end>\))?"""
)
POWERS = {"k": 3, "K": 3, "m": 6, "M": 6, "MM": 6, "mn": 6, "b": 9, "B": 9, "bn": 9}
MULTIPLIED = re.compile(rf"({'|'.join(POWERS)})(?: (.+)|(\W))?")
BARE = re.compile(r"[-+\d.,eE]+|-?[iI]nf")
DOUBTFUL = r"[-+]?[1-9]\d{0,2}[.,]\d{3}$"
SETTLES = re.compile(rf"(?!{DOUBTFUL})[-+]?\d*([.,])\d+([eE][-+]?\d+)?")
MAX_EXACT_INTEGER = 2**53
MAX_CODES = 50
"""With more distinct values than this, numbers with decimals are measurements, not codes."""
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
MAX_AFFIXES = 100


@dataclass(frozen=True)
class Affix:
    """The meaning of the text before and after a cell's digits.

    ``sign`` is "", "+", "-", "()" or "after", which is a minus behind the digits.
    """

    before: str = ""
    after: str = ""
    spaced: bool = False
    sign: str = ""
    limit: bool = False
    power: int = 0

    @property
    def unit(self) -> str:
        return f"{self.before} {self.after}".strip()

    @property
    def is_money(self) -> bool:
        return any(map(CURRENCY.fullmatch, self.unit.split()))


def read_affix(shape: str) -> Affix | None:
    """From a cell with 0 in place of its digits. None if no number is written so."""
    if not (found := AFFIX.fullmatch(shape)):
        return None
    parts = found.groupdict("")
    after, end = parts["after"], parts["end"]
    if end and "(" in after:
        after, end = after + end, ""
    sign = parts["open"] + parts["inner"] + parts["close"] + end
    # A word before a number makes it a label, unless it names a currency.
    if sign not in ("", "+", "-", "()") or not re.fullmatch(
        f"%?|{CURRENCY.pattern}", parts["before"]
    ):
        return None
    limit = bool(parts["limit"] or parts["plus"])
    sign = "after" if parts["close"] == "-" else sign
    return Affix(parts["before"], after, bool(parts["gap"]), sign, limit)


def multiplied(affixes: dict[int, Affix], fractions: bool) -> dict[int, Affix]:
    """With K and M as thousands and millions, where they cannot be kelvins, moles or seats:
    in money, or where both follow numbers with ``fractions``."""
    changed = {
        key: replace(affix, after=parts[2] or parts[3] or "", power=POWERS[parts[1]])
        for key, affix in affixes.items()
        if (parts := MULTIPLIED.fullmatch(affix.after))
    }
    letters = {affixes[key].after[0].replace("k", "K") for key in changed}
    money = any(affix.is_money for affix in changed.values())
    return affixes | changed if money or (fractions and {"K", "M"} <= letters) else affixes


def is_singular(word: str, plural: str) -> bool:
    """Whether a word that stands beside 1 is the singular of another: year, giorno."""
    stem = max(3, len(word) - 1)
    return plural == word + "s" or (
        word.isalpha() and len(word) > 2 and word[:stem] == plural[:stem]
    )


def plain_numbers(cells: pa.ChunkedArray) -> Column | None:
    """The quick way, for bare numbers that cannot be codes. Missing cells are null."""
    first = cells.slice(0, 30).drop_null().to_pylist()
    if not first or not all(map(BARE.fullmatch, first)):
        return None
    with suppress(pa.ArrowInvalid):
        if mark := next((found[1] for found in map(SETTLES.fullmatch, first) if found), None):
            values = _with_mark(cells, mark)
            return None if _may_be_codes(cells, values) else Parsed(values, mark)
        integers = cells.cast(pa.int64())
        # Otherwise something was lost, such as leading zeros.
        if integers.cast(pa.string()).equals(cells):
            return Parsed(integer_array(integers))
    return None


def _may_be_codes(cells: pa.ChunkedArray, values: np.ndarray) -> bool:
    """Whether a cell has a leading zero, as 038.9 has, or two spell one value."""
    if (values < 0).any():
        return False
    if (values[flags(pc.starts_with(cells, "0"))] >= 1).any():
        return True
    spellings = pc.unique(cells.slice(0, 2000)).drop_null()
    return len(np.unique(values[:2000][~np.isnan(values[:2000])])) < len(spellings) <= MAX_CODES


def _with_mark(cells: pa.ChunkedArray, mark: str) -> np.ndarray:
    if mark == ",":
        # Among decimal commas a point may mark thousands, so such a cell must fail here.
        cells = pa.chunked_array(map(_with_points, cells.chunks), cells.type)
    return cells.cast(pa.float64()).to_numpy()


def _with_points(cells: pa.Array) -> pa.Array:
    """One pass over the bytes of all the cells, which is quicker than a replacement in each."""
    valid, offsets, data = cells.buffers()
    swapped = pa.py_buffer(bytes(data or b"").translate(bytes.maketrans(b".,", b"?.")))
    return pa.Array.from_buffers(
        cells.type, len(cells), [valid, offsets, swapped], offset=cells.offset
    )


def integer_array(integers: pa.Array | pa.ChunkedArray) -> Values:
    """int64; with gaps float64, as in pandas, unless that would lose digits."""
    values = integers.to_numpy(zero_copy_only=False)
    if integers.null_count and np.nanmax(np.abs(values)) >= MAX_EXACT_INTEGER:
        return integers.to_pandas(types_mapper=lambda _: pd.Int64Dtype()).array
    return values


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
                f"Kept {quoted(name)} as text, since cells such as {quoted(text[0])} may be "
                f"codes; {option('types')} can make it a number."
            )
    notes = _notes(cells, unit, name, strays)
    if (np.abs(either[found]) >= MAX_EXACT_INTEGER).any() and matches(text, r"[-+]?\d+")[
        found
    ].all():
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
    commonest = [key for key in np.argsort(-sizes)[:MAX_AFFIXES].tolist() if sizes[key]]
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
    if padded and (
        whole or len(digits) <= MAX_CODES or len(pc.unique(pc.binary_length(digits))) > 1
    ):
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
    return (
        len(values) <= MAX_CODES and not (values < 0).any() and len(set(decimals)) < len(decimals)
    )


def _notes(cells: _Cells, unit: Affix, name: str, strays: pd.Series) -> list[str]:
    notes, affixes = [], cells.affixes
    how = f" in {quoted(unit.unit)}" if unit.unit else ""
    if any(affix.power for affix in affixes.values()):
        how += ", with K for thousands and M for millions"
    if how:
        notes.append(
            f"Read {quoted(name)} as numbers{how}; {option('types')} can make it a category."
        )
    if len(margins := cells.text.filter(matches(cells.text, f".*{MARGIN}.*"))):
        notes.append(
            f"In {quoted(name)}, read cells such as {quoted(margins[0])} without their margin; "
            f"{option('types')} can make it a category."
        )
    if (limits := cells.having([key for key in affixes if affixes[key].limit])).any():
        notes.append(
            f"In {quoted(name)}, {counted(cells.counts[limits].sum(), 'cell')} past a detection "
            f"limit ({listing(cells.text.filter(limits).to_pylist(), most=3)}) took the limit's "
            f"value; {option('missing')} can empty them instead."
        )
    if len(strays):
        notes.append(
            f"{quoted(name)} holds numbers, so {counted(len(strays), 'cell')} of text "
            f"({listing(strays.unique(), most=3)}) counted as missing; {option('types')} can make "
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
        integers = (
            not decimals and (np.abs(values) < MAX_EXACT_INTEGER).all() and not (values % 1).any()
        )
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
        f"cells in {option('missing')}."
    )
