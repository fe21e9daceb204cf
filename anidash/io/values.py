"""From one column's cells to numbers, dates, durations, booleans or tidy text."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Literal
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from anidash.io.clocks import CLOCK, durations, read_clocks
from anidash.io.dates import written_dates
from anidash.io.grid import Cells, Seconds
from anidash.io.numbers import EXACT, plain_numbers
from anidash.io.parsed import Column, Parsed, StaysText, Values
from anidash.io.patterns import distinct, flags, matches
from anidash.io.spellings import NO_VALUE
from anidash.io.words import among, one_spelling, without_missing
from anidash.io.written_numbers import written_numbers
from anidash.phrases import counted, listing, quoted

NO_NUMBER = pa.array(sorted({*NO_VALUE, *map(str.upper, NO_VALUE), "NaN", "None", "Null"}))
MAY_BE_ZERO = pa.array(["none", "None", "NONE", "nil", "NIL", "nd", "ND", "n.d."])
TRUE, FALSE = ("true", "wahr", "vrai"), ("false", "falsch", "faux")
STORED_KINDS = {
    **{float: "number", int: "number", bool: "boolean", Seconds: "duration"},
    **{date: "date", datetime: "date", pd.Timestamp: "date", timedelta: "duration"},
}
GUARDED = re.compile(r"""="([^"]*)"|'([-+]?\d[\d.,]*)'?""")
NOTHING = np.empty(0)


@dataclass(frozen=True)
class Distinct:
    """A column's distinct cells, how often each occurs, and which one each row holds."""

    text: pa.Array
    counts: np.ndarray
    codes: np.ndarray

    @classmethod
    def of(cls, cells: pa.ChunkedArray) -> "Distinct":
        codes, text = distinct(cells.cast(pa.large_string()).combine_chunks().fill_null(""))
        return cls(_normalized(text, "NFC"), np.bincount(codes, minlength=len(text)), codes)

    def spread(self, text: pa.Array) -> Values:
        """From a text for each distinct cell to one for each row."""
        if text.null_count == len(text):
            return np.full(len(self.codes), np.nan)
        return text.to_pandas().array.take(self.codes)


def trimmed(cells: Cells) -> Cells:
    return Cells(
        pc.utf8_trim(cells.text, " \t\n\0\x1a\u00a0\u202f\u3000\u200b\ufeff"), cells.stored
    )


def parse_column(cells: Cells, name: str) -> Column:
    """Read `trimmed` cells as the first kind that fits."""
    if column := parse_stored(cells, name):
        return column
    text = _unguarded(cells.spelled())
    column = _bare_numbers(text)
    if column is None:
        levels = Distinct.of(text)
        found = _parse_distinct(levels, name, ("boolean", "date", "duration", "number"))
        if found is None or isinstance(found, StaysText):
            words, notes = one_spelling(without_missing(levels.text), levels.counts, name)
            return Parsed(levels.spread(words), None, [found.note, *notes] if found else notes)
        column = found
    return _with_zero_note(column, text, name)


def parse_as(cells: Cells, name: str, kind: str) -> Column | None:
    """Whatever among `trimmed` cells is a "number", "date" or "duration"; None if nothing is."""
    if column := parse_stored(cells, name, kind):
        return column
    text = _unguarded(cells.spelled())
    if kind == "number" and (column := _bare_numbers(text)):
        return column
    found = _parse_distinct(Distinct.of(text), name, (kind,), insist=True)
    return None if isinstance(found, StaysText) else found


def parse_stored(cells: Cells, name: str, wanted: str | None = None) -> Column | None:
    """The values of the commonest stored type as they are, and the other cells read to match."""
    if cells.stored is None:
        return None
    held = flags(cells.text.is_null())
    kind, stored = "number", cells.stored
    if stored.dtype == object and held.any():
        kinds = np.array([STORED_KINDS.get(type(value), "") for value in stored.tolist()])
        kind = Counter(kinds[held].tolist()).most_common(1)[0][0]
        held &= kinds == kind
    if not kind or not held.any() or wanted not in (None, kind):
        return None
    values = _typed(stored[held], kind)
    places = np.where(held, np.cumsum(held) - 1, -1)
    if held.all():
        return Parsed(values)
    others = cells.take(np.flatnonzero(~held)).spelled()
    rest = Distinct.of(others)
    if among(rest.text, NO_VALUE).all():
        return _with_zero_note(Parsed(_take(values, places)), others, name)
    beside = np.asarray(values, float) if kind == "number" else np.zeros(len(values))
    found = _parse_distinct(rest, name, (kind,), beside, wanted is not None)
    if found is None or isinstance(found, StaysText):
        return None
    places[~held] = np.arange(len(values), len(held))
    return _with_zero_note(
        found.map(lambda read: _take(_joined(values, read), places)), others, name
    )


def _typed(stored: np.ndarray, kind: str) -> Values:
    if kind == "number":
        numbers = stored.astype(float)
        # A workbook has one type for all numbers.
        whole = (np.abs(numbers) < EXACT).all() and not (numbers % 1).any()
        return numbers.astype(np.int64) if whole else numbers
    if kind == "duration":
        seconds = [v.total_seconds() if isinstance(v, timedelta) else v for v in stored.tolist()]
        return durations(np.array(seconds, float))
    if kind == "date":
        moments = [
            v if isinstance(v, datetime) else datetime(v.year, v.month, v.day) for v in stored
        ]
        return pa.array(moments, pa.timestamp("us")).to_numpy()
    return stored.astype(bool)


def _joined(stored: Values, read: Values) -> Values:
    parts = [pd.Series(stored), pd.Series(read)]
    if isinstance(read.dtype, pd.DatetimeTZDtype):
        parts[0] = parts[0].dt.tz_localize("UTC")
    elif {stored.dtype.kind, read.dtype.kind} == {"f", "m"}:
        parts = [part if part.dtype.kind == "f" else part.dt.total_seconds() for part in parts]
    both = pd.concat(parts)
    return both.to_numpy() if isinstance(both.dtype, np.dtype) else both.array


def _unguarded(text: pa.ChunkedArray) -> pa.ChunkedArray:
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


def _with_zero_note(column: Column, text: pa.ChunkedArray, name: str) -> Column:
    if column.values.dtype.kind != "f" or not pd.isna(column.values).any():
        return column
    nothing = text.filter(pc.is_in(text, MAY_BE_ZERO))
    if not len(nothing):
        return column
    note = f"In {quoted(name)}, read {quoted(nothing[0])} as missing; write 0 if it is zero."
    return column.map(lambda values: values, note)


def _parse_distinct(
    cells: Distinct,
    name: str,
    kinds: tuple[str, ...],
    beside: np.ndarray = NOTHING,
    insist: bool = False,
) -> Column | StaysText | None:
    """The general way, which reads each distinct cell once. ``beside`` are the stored ones."""
    known = ~among(cells.text, NO_VALUE)
    text, counts = _normalized(cells.text.filter(known), "NFKC"), cells.counts[known]
    if not len(text):
        return None
    found: Column | StaysText | None = None
    if "boolean" in kinds and len(text) <= 12 and among(text, TRUE + FALSE).all():
        found = Parsed(among(text, TRUE))
    elif insist or len(beside) or pc.any(pc.match_substring_regex(text[:200], r"\d")).as_py():
        if "date" in kinds:
            found = written_dates(text, counts, name, len(beside), insist)
        if not found and "duration" in kinds:
            found = _written_times(text, counts, name, len(beside), insist)
        if not found and "number" in kinds:
            found = written_numbers(text, counts, name, beside, insist)
    if found is None or isinstance(found, StaysText):
        return found
    places = np.where(known, np.cumsum(known) - 1, -1)[cells.codes]
    return found.map(lambda values: _take(values, places))


def _written_times(
    text: pa.Array, counts: np.ndarray, name: str, n_stored: int, insist: bool
) -> Parsed | None:
    """Plain h:mm and h:mm:ss stay as typed: the encoder reads each such cell without the others."""
    read = matches(text, CLOCK)
    good, bad = counts[read].sum() + n_stored, counts[~read].sum()
    if good <= (0 if insist else bad):
        return None
    clocks, notes = read_clocks(text), []
    if clocks.plain and not (n_stored or insist):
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
            "the types option can make it a category."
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
    elif gaps and values.dtype == np.int64 and np.abs(np.asarray(values)).max() >= EXACT:
        values = pd.array(values, "Int64")
    return pd.api.extensions.take(values, places, allow_fill=True)
