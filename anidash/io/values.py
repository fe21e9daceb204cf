"""From one column's cells to numbers, dates, durations, booleans or tidy text."""

import re
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from anidash.io.dates import CLOCK, durations, read_clocks, written_dates
from anidash.io.grid import Cells
from anidash.io.numbers import MAX_EXACT_INTEGER, plain_numbers, written_numbers
from anidash.io.parsed import Column, Parsed, StaysText, Values
from anidash.io.words import (
    NO_VALUE,
    among,
    distinct,
    flags,
    matches,
    one_spelling,
    without_missing,
)
from anidash.phrases import counted, listing, option, quoted

KINDS = ("boolean", "date", "duration", "number")
NO_NUMBER = pa.array(sorted({*NO_VALUE, *map(str.upper, NO_VALUE), "NaN", "None", "Null"}))
MAY_BE_ZERO = pa.array(["none", "None", "NONE", "nil", "NIL", "nd", "ND", "n.d."])
TRUE, FALSE = ("true", "wahr", "vrai"), ("false", "falsch", "faux")
GUARDED = re.compile(r"""="([^"]*)"|'([-+]?\d[\d.,]*)'?""")


@dataclass(frozen=True)
class Distinct:
    """A column's distinct cells, how often each occurs, and which one each row holds."""

    text: pa.Array
    counts: np.ndarray
    codes: np.ndarray

    @classmethod
    def of(cls, cells: pa.ChunkedArray) -> "Distinct":
        codes, text = distinct(cells.cast(pa.large_string()).combine_chunks())
        return cls(_normalized(text, "NFC"), np.bincount(codes, minlength=len(text)), codes)

    def spread(self, text: pa.Array) -> Values:
        """From a text for each distinct cell to one for each row."""
        if text.null_count == len(text):
            return np.full(len(self.codes), np.nan)
        return text.to_pandas().array.take(self.codes)


def parse_column(cells: Cells, name: str) -> Column:
    """Read cells as the first kind that fits, or else as text."""
    found = _parse(cells, name, KINDS, insist=False)
    if found is None or isinstance(found, StaysText):
        levels = Distinct.of(unguarded(cells.text))
        words, notes = one_spelling(without_missing(levels.text), levels.counts, name)
        return Parsed(levels.spread(words), None, [found.note, *notes] if found else notes)
    gaps = found.values.dtype.kind == "f" and pd.isna(found.values).any()
    if gaps and len(nothing := cells.text.filter(pc.is_in(cells.text, MAY_BE_ZERO))):
        note = f"In {quoted(name)}, read {quoted(nothing[0])} as missing; write 0 if it is zero."
        return found.map(lambda values: values, note)
    return found


def parse_as(cells: Cells, name: str, kind: str) -> Column | None:
    """Whatever among the cells is a "number", "date" or "duration"; None if nothing is."""
    found = _parse(cells, name, (kind,), insist=True)
    return None if isinstance(found, StaysText) else found


def _parse(
    cells: Cells, name: str, kinds: tuple[str, ...], insist: bool
) -> Column | StaysText | None:
    text = unguarded(cells.text)
    stored = cells.stored is not None and bool(cells.stored.any())
    if "number" in kinds and (column := _stored_numbers(cells) if stored else _bare_numbers(text)):
        return column
    levels = Distinct.of(_without_marks(cells) if stored else text)
    known = ~among(levels.text, NO_VALUE)
    text, counts = _normalized(levels.text.filter(known), "NFKC"), levels.counts[known]
    if not len(text):
        return None
    found: Column | StaysText | None = None
    if "boolean" in kinds and len(text) <= 12 and among(text, TRUE + FALSE).all():
        found = Parsed(among(text, TRUE))
    elif insist or pc.any(pc.match_substring_regex(text[:200], r"\d")).as_py():
        if "date" in kinds:
            found = written_dates(text, counts, name, insist)
        if not found and "duration" in kinds:
            found = _written_times(text, counts, name, stored, insist)
        if not found and "number" in kinds:
            found = written_numbers(text, counts, name, insist)
    if found is None or isinstance(found, StaysText):
        return found
    places = np.where(known, np.cumsum(known) - 1, -1)[levels.codes]
    return found.map(lambda values: _take(values, places))


def _stored_numbers(cells: Cells) -> Parsed | None:
    """If a workbook holds every filled cell as a number. It has one type for them all."""
    if (cells.stored | flags(pc.is_in(cells.text, NO_NUMBER))).all():
        with suppress(pa.ArrowInvalid):
            text = pc.if_else(cells.stored, cells.text, None)
            values = text.cast(pa.float64()).to_numpy()
            whole = (np.abs(values) < MAX_EXACT_INTEGER).all() and not (values % 1).any()
            return Parsed(values.astype(np.int64) if whole else values)
    return None


def _without_marks(cells: Cells) -> pa.ChunkedArray:
    """Stored numbers as 1234e-3, so that they say nothing of the decimal mark in typed cells."""
    marked = cells.stored & matches(cells.text, r"-?\d+\.\d+(e[-+]?\d+)?")
    parts = [Decimal(cell).as_tuple() for cell in cells.text.filter(marked).to_pylist()]
    spelled = [f"{Decimal((sign, digits, 0))}e{power}" for sign, digits, power in parts]
    text = pc.replace_with_mask(cells.text.combine_chunks(), marked, pa.array(spelled, pa.string()))
    return pa.chunked_array([text])


def unguarded(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without the ="007" or '007 by which exports keep a spreadsheet from changing a number."""
    if not any(GUARDED.fullmatch(cell or "") for cell in text.slice(0, 30).to_pylist()):
        return text
    return pc.replace_substring_regex(text, f"^(?:{GUARDED.pattern})$", r"\1\2")


def _bare_numbers(text: pa.ChunkedArray) -> Column | None:
    # Most columns have no gaps, and looking for them takes as long as reading the numbers.
    if column := plain_numbers(text):
        return column
    absent = pc.is_in(text, NO_NUMBER)
    return plain_numbers(pc.if_else(absent, None, text)) if pc.any(absent).as_py() else None


def _written_times(
    text: pa.Array, counts: np.ndarray, name: str, stored: bool, insist: bool
) -> Parsed | None:
    """Plain h:mm and h:mm:ss stay as typed: the encoder reads each such cell without the others."""
    read = matches(text, CLOCK)
    good, bad = counts[read].sum(), counts[~read].sum()
    if good <= (0 if insist else bad):
        return None
    clocks, notes = read_clocks(text), []
    if clocks.plain and not (stored or insist):
        return None
    if clocks.minutes or (clocks.short.any() and not clocks.short[read].all()):
        notes.append(
            f"In {quoted(name)}, read {quoted(text.filter(clocks.short)[0])} as "
            f"{'minutes and seconds' if clocks.minutes else 'hours and minutes'}; "
            "if that is wrong, write h:mm:ss in every cell."
        )
    if bad:
        notes.append(
            f"{quoted(name)} holds times, so {counted(bad, 'other cell')} "
            f"({listing(text.filter(~read).to_pylist(), most=3)}) counted as missing; "
            f"{option('types')} can make it a category."
        )
    return Parsed(durations(clocks.seconds), None, notes)


def _normalized(text: pa.Array, form: Literal["NFC", "NFKC"]) -> pa.Array:
    """One spelling for accents and no-break spaces; with NFKC also for full-width digits."""
    foreign = ~flags(pc.string_is_ascii(text))
    if not foreign.any():
        return text
    cells = text.filter(foreign).to_pylist()
    plain = [re.sub("[\u00a0\u202f]", " ", normalize(form, cell)) for cell in cells]
    return pc.replace_with_mask(text, pa.array(foreign), pa.array(plain, text.type))


def _take(values: Values, places: np.ndarray) -> Values:
    """The value at each place; place -1 is missing."""
    gaps = (places < 0).any()
    if gaps and values.dtype == bool:
        values = pd.array(values, "boolean")
    elif (
        gaps and values.dtype == np.int64 and np.abs(np.asarray(values)).max() >= MAX_EXACT_INTEGER
    ):
        values = pd.array(values, "Int64")
    return pd.api.extensions.take(values, places, allow_fill=True)
