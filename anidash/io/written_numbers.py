"""Numbers as people write them: with thousands marks, brackets, units and detection limits."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from anidash.io.numbers import EXACT, integer_array
from anidash.io.parsed import Ambiguous, Column, Parsed, StaysText
from anidash.io.patterns import distinct, extract, flags, floats, matches
from anidash.io.spellings import is_stray_text, looks_measured
from anidash.io.units import Affix, multiplied, read_affix, shared_unit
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
AS_NUMBERS = "the types option can make it a number"


@dataclass(frozen=True)
class _Reading:
    """Each cell's value with a decimal point and with a decimal comma; NaN where it has none."""

    point: np.ndarray
    comma: np.ndarray
    digits: pa.Array
    exact: np.ndarray
    limits: np.ndarray
    unit: Affix
    notes: list[str]

    @property
    def either(self) -> np.ndarray:
        return np.where(np.isnan(self.point), self.comma, self.point)


def written_numbers(
    text: pa.Array, counts: np.ndarray, name: str, beside: np.ndarray, insist: bool
) -> Column | StaysText | None:
    """Read a column's distinct, filled cells, which occur ``counts`` times. None if it is text.

    ``beside`` has the column's other cells, which a workbook stores as numbers. With ``insist``,
    whatever can be read as a number is.
    """
    reading = _read(text, counts, name, len(beside))
    either, limits, notes = reading.either, reading.limits, reading.notes
    found = ~np.isnan(either)
    numbers = np.concatenate([either[found & ~limits].repeat(counts[found & ~limits]), beside])
    if not (found.any() or len(beside)):
        return None
    if not insist and (labels := _are_labels(text, reading, name, len(beside))):
        return labels if isinstance(labels, StaysText) else None
    if limits.any():
        if not insist and not looks_measured(numbers):
            return None
        notes.append(_apply_limits(reading, text, counts, name, len(numbers)))
    if not found.all():
        unread = text.filter(~found).to_numpy(zero_copy_only=False)
        strays = pd.Series(unread.repeat(counts[~found]), dtype=object)
        everything = np.concatenate([either[found].repeat(counts[found]), beside])
        if not insist and not is_stray_text(everything, strays):
            return _mostly_numbers(strays, everything, name)
        notes.append(
            f"{quoted(name)} holds numbers, so {counted(len(strays), 'cell')} of text "
            f"({listing(unread, most=3)}) counted as missing"
            f"{'.' if insist else '; the types option can make it a category.'}"
        )
    whole = not len(beside) and found.any() and (np.abs(either[found]) >= EXACT).any()
    if whole and matches(text, r"[-+]?\d+")[found].all():
        # Every digit is kept: as int64 where that holds them, else as text.
        try:
            integers = pc.if_else(found, pc.utf8_ltrim(text, "+"), None).cast(pa.int64())
            return Parsed(integer_array(integers), None, notes)
        except pa.ArrowInvalid:
            if not insist:
                return None
    return _by_convention(reading, text, notes)


def _read(text: pa.Array, counts: np.ndarray, name: str, n_stored: int) -> _Reading:
    spelled = pc.replace_substring(pc.replace_substring_regex(text, "[−–]", "-"), "’", "'")
    # Fortran writes D for the E of a double.
    spelled = pc.replace_substring_regex(spelled, r"(\.\d+)D([-+]\d+)$", r"\1E\2")
    margins = matches(spelled, f".*{MARGIN}.*")
    if margins.any():
        spelled = pc.replace_substring_regex(spelled, MARGIN, r"\1")
    # Accounts write a dash for nothing.
    dashes = matches(spelled, r"[^\d\s-]{1,4} ?-|- ?[^\d\s-]{1,4}")
    if dashes.any():
        spelled = pc.if_else(dashes, pc.replace_substring(spelled, "-", "0"), spelled)
    head, digits, power, tail = extract(spelled, PARTS)
    has_digits = flags(pc.not_equal(digits, ""))
    codes, pairs = distinct(pc.binary_join_element_wise(head, tail, pa.scalar("0", head.type)))
    sizes = np.bincount(codes, counts * has_digits, len(pairs)).astype(int)
    commonest = [key for key in np.argsort(-sizes)[:MOST_AFFIXES].tolist() if sizes[key]]
    read = {key: read_affix(*pairs[key].as_py().split("0", 1)) for key in commonest}
    affixes = {key: affix for key, affix in read.items() if affix}

    def only_beside(pattern: str) -> set[int]:
        others = np.bincount(codes, has_digits & ~matches(digits, pattern), len(pairs))
        return {key for key in affixes if not others[key]}

    unit, agreeing, notes = Affix(), set(affixes), []
    if any(affix.unit for affix in affixes.values()):
        zeros = only_beside("[0.,]+")
        bare = {key for key, affix in affixes.items() if not affix.unit}
        affixes = multiplied(affixes, bare & only_beside(r"\d{1,3}([.,]\d\d?)?") - zeros)
        stored = {len(pairs): Affix()} if n_stored else {}
        unit, agreeing = shared_unit(affixes | stored, [*sizes, n_stored], only_beside("1"))
        agreeing = agreeing & set(affixes) | bare
        if "%" in unit.unit:
            # A bare 0.5 among percentages may be a half or a two-hundredth.
            has_digits &= ~np.isin(codes, list(bare)) | matches(digits, "[0.,]+")
            zeros |= bare
        notes = _unit_notes(name, unit, [affixes[key] for key in agreeing - zeros])

    if margins.any():
        notes.append(
            f"In {quoted(name)}, read cells such as {quoted(text.filter(margins)[0])} without "
            "their margin; the types option can make it a category."
        )

    table = np.zeros((4, len(pairs)), int)
    for key in agreeing:
        table[:, key] = 1, affixes[key].negative, affixes[key].limit, affixes[key].power
    valid, negative, limit, shift = table[:, codes]
    valid = has_digits & (valid == 1) & (~dashes | unit.is_money)
    exponents = np.nan_to_num(floats(power)).astype(int) + shift
    point, comma = ((1 - 2 * negative) * _sizes(digits, exponents, valid, mark) for mark in ".,")
    endless = matches(spelled, r"(?i)[-+]?(inf|infinity|∞)")
    if endless.any():
        point[endless] = comma[endless] = np.where(matches(spelled, "-.*"), -np.inf, np.inf)[
            endless
        ]
    limits = (limit == 1) & ~(np.isnan(point) & np.isnan(comma))
    return _Reading(point, comma, digits, flags(pc.equal(power, "")), limits, unit, notes)


def _unit_notes(name: str, unit: Affix, affixes: list[Affix]) -> list[str]:
    how = f" in {quoted(unit.unit)}" if unit.unit else ""
    if unit.unit and not all(affix.unit for affix in affixes):
        how += ", also where no unit is written"
    if any(affix.power for affix in affixes):
        how += ", with K for thousands, M for millions and so on"
    note = f"Read {quoted(name)} as numbers{how}; the types option can make it a category."
    return [note] if how else []


def _sizes(digits: pa.Array, exponents: np.ndarray, valid: np.ndarray, mark: str) -> np.ndarray:
    """The cells' sizes if ``mark`` is the decimal mark; NaN for those that do not allow it."""
    fits = valid & matches(digits, SPELLINGS[mark])
    bare = digits.filter(fits)
    for other in ".,' ".replace(mark, ""):
        bare = pc.replace_substring(bare, other, "")
    bare = pc.replace_substring(bare, ",", ".")
    if exponents.any():
        powers = pa.array(exponents[fits]).cast(bare.type)
        bare = pc.binary_join_element_wise(bare, powers, pa.scalar("e", bare.type))
    values = np.full(len(digits), np.nan)
    values[fits] = bare.cast(pa.float64())
    return values


def _are_labels(text: pa.Array, reading: _Reading, name: str, n_stored: int) -> StaysText | bool:
    """Whether the digits name things and do not measure them: 007, 3A, P12, Lot 4."""
    either, unit = reading.either, reading.unit
    found = np.isfinite(either)
    digits = reading.digits.filter(found)
    whole = bool(matches(digits, r"\d+").all() and reading.exact.all())
    padded = whole and matches(digits, r"0\d+").any()
    if not unit.unit or unit.has_symbol:
        note = f"Kept {quoted(name)} as text, since it has leading zeros; {AS_NUMBERS}."
        return StaysText(note) if padded else False
    if padded or not found.any():
        return True
    if not unit.is_money:
        letter = (
            len(unit.unit) == 1 and unit.unit.isalpha() and unit.unit.isascii() and not unit.power
        )
        return letter and whole and not unit.spaced and len(text) + n_stored <= 12
    if not unit.spaced:
        return not (matches(digits, r".*[.,]\d\d").all() and len(text) > 12)
    if not whole:
        return False
    # Labels are handed out one after another, or are codes of one length.
    counting = np.ptp(either[found]) < 1.2 * found.sum()
    lengths = pc.min_max(pc.binary_length(digits)).as_py()
    if counting and len(unit.before) > 3:
        return True
    if counting or len(unit.before) > 3 or lengths["min"] == lengths["max"] > 4:
        return StaysText(f"Kept {quoted(name)} as labels, such as {quoted(text[0])}; {AS_NUMBERS}.")
    return False


def _apply_limits(
    reading: _Reading, text: pa.Array, counts: np.ndarray, name: str, n_measured: int
) -> str:
    """A few cells past a limit count as missing. Many would take much of the column with them."""
    limits = reading.limits
    count = counts[limits].sum()
    start = (
        f"In {quoted(name)}, {counted(count, 'cell')} past a detection limit "
        f"({listing(text.filter(limits).to_pylist(), most=3)})"
    )
    if count > max(n_measured // 9, 1):
        return f"{start} took the limit's value; the missing option can empty them instead."
    reading.point[limits] = reading.comma[limits] = np.nan
    return f"{start} counted as missing; the types option can make it a category."


def _by_convention(reading: _Reading, text: pa.Array, notes: list[str]) -> Column:
    either, by_mark = reading.either, {".": reading.point, ",": reading.comma}
    read = ~np.isnan(either)
    readings = {}
    for mark, values in by_mark.items():
        values = np.where(np.isnan(values), either, values)
        decimals = flags(pc.match_substring(reading.digits, mark)).any() or not reading.exact.all()
        integers = not decimals and (np.abs(values) < EXACT).all() and not (values % 1).any()
        readings[mark] = Parsed(values.astype(np.int64) if integers else values, None, notes)
    shown = [mark for mark, other in (".,", ",.") if np.isnan(by_mark[other][read]).any()]
    if len(shown) == 1:
        return Parsed(readings[shown[0]].values, shown[0], notes)
    doubtful = (
        np.isfinite(reading.point) & np.isfinite(reading.comma) & (reading.point != reading.comma)
    )
    if not doubtful.any():
        return readings["."]
    example = text.filter(doubtful)[0].as_py()
    # Money has three decimals only in small prices, such as fuel's, and not with a comma in $.
    large = np.abs(reading.comma[doubtful]).max() >= 10 or reading.unit.before in tuple("$£¥₹")
    return Ambiguous(
        readings, example, "." if "," in example and reading.unit.is_money and large else None
    )


def _mostly_numbers(strays: pd.Series, numbers: np.ndarray, name: str) -> StaysText | None:
    """Say why a column that looks measured stays text."""
    if len(np.unique(numbers)) <= 12 or len(strays) > 4 * len(numbers):
        return None
    return StaysText(
        f"Kept {quoted(name)} as text, since it mixes numbers with cells such as "
        f"{quoted(strays.iloc[0])}; if it is a measurement, write it in one unit, or list such "
        "cells in the missing option."
    )
