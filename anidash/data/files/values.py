"""From one column of text to numbers, dates, booleans or tidy text."""

import re
from dataclasses import replace
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from anidash.data.cells import NO_VALUE, TRUTH
from anidash.data.columns import quoted
from anidash.data.files.dates import written_dates
from anidash.data.files.numbers import plain_numbers, written_numbers
from anidash.data.files.parsed import Ambiguous, Parsed

NO_NUMBER = pa.array(sorted({*NO_VALUE, *map(str.upper, NO_VALUE), "NaN", "None", "Null"}))

MAY_BE_ZERO = pa.array(["none", "None", "NONE", "nil", "NIL", "nd", "ND", "n.d."])

# "None", "unknown" and "-" are levels in their own right among words.
NO_TEXT = ("", "na", "n/a", "nan", "null", "?", "<na>", "\\n", "(null)", "(blank)", "#n/a")
BOOLEANS = {
    "true": True,
    "false": False,
    "wahr": True,
    "falsch": False,
    "vrai": True,
    "faux": False,
}
MOST_SPELLINGS_COMPARED = 2000


def parse_column(cells: pa.ChunkedArray, name: str) -> Parsed | Ambiguous:
    """Read a column as the first kind that fits."""
    cells = pc.utf8_trim(cells, " \t\n\0\u00a0\u202f\u3000\u200b\ufeff")
    absent = pc.is_in(cells, NO_NUMBER)
    gaps = pc.any(absent).as_py()
    parsed = plain_numbers(pc.if_else(absent, None, cells) if gaps else cells)
    parsed = parsed or _parse_distinct(cells, name)
    if gaps and isinstance(parsed, Parsed) and parsed.values.dtype.kind in "if":
        nothing = cells.filter(pc.is_in(cells, MAY_BE_ZERO))
        if len(nothing):
            note = (
                f"In {quoted(name)}, read {quoted(nothing[0])} as missing; write 0 if it is zero."
            )
            return replace(parsed, notes=[*parsed.notes, note])
    return parsed


def _parse_distinct(cells: pa.ChunkedArray, name: str) -> Parsed | Ambiguous:
    """The general way, which reads each distinct cell once."""
    encoded = cells.cast(pa.large_string()).combine_chunks().dictionary_encode()
    codes = encoded.indices.to_numpy()
    text = _normalized(encoded.dictionary.to_pandas(), "NFC")
    counts = np.bincount(codes, minlength=len(text))
    known = ~text.str.lower().isin(NO_VALUE).to_numpy()
    parsed = _figures(_normalized(text[known].reset_index(drop=True), "NFKC"), counts[known], name)
    places = np.where(known, np.cumsum(known) - 1, -1)[codes]
    if isinstance(parsed, Ambiguous):
        readings = {key: _spread(each, places) for key, each in parsed.readings.items()}
        return replace(parsed, readings=readings)
    if parsed is not None and parsed.values is not None:
        return _spread(parsed, places)
    words, notes = _words(text, counts, name)
    if words.isna().all():
        return Parsed(np.full(len(codes), np.nan))
    return Parsed(words.array.take(codes), None, (parsed.notes if parsed else []) + notes)


def _normalized(text: pd.Series, form: Any) -> pd.Series:
    """One spelling for accents and no-break spaces; with NFKC also for full-width digits."""
    foreign = ~pc.string_is_ascii(pa.array(text, pa.large_string())).to_numpy(zero_copy_only=False)
    if foreign.any():
        text = text.copy()
        text[foreign] = [re.sub("[\u00a0\u202f]", " ", normalize(form, t)) for t in text[foreign]]
    return text


def _figures(text: pd.Series, counts: np.ndarray, name: str) -> Parsed | Ambiguous | None:
    if not len(text):
        return None
    if len(text) <= 12 and text.str.lower().isin(BOOLEANS).all():
        return Parsed(np.array([BOOLEANS[word.lower()] for word in text]))
    if not text.iloc[:200].str.contains(r"\d").any():
        return None
    return written_dates(text, counts, name) or written_numbers(text, counts, name)


def _spread(parsed: Parsed, places: np.ndarray) -> Parsed:
    """From one value for each distinct cell to one for each row; place -1 is missing."""
    values, gaps = parsed.values, (places < 0).any()
    if gaps and values.dtype == bool:
        values = pd.array(values, "boolean")
    elif gaps and values.dtype == np.int64 and np.abs(values).max() >= 2**53:
        values = pd.array(values, "Int64")
    return replace(parsed, values=pd.api.extensions.take(values, places, allow_fill=True))


def _words(text: pd.Series, counts: np.ndarray, name: str) -> tuple[pd.Series, list[str]]:
    """Mark what is missing, and give a level that was typed in several ways its commonest one."""
    absent = text.str.lower().isin(NO_TEXT)
    others = text[~absent]
    if len(others) > 1 and others.str.fullmatch("[A-Z][A-Za-z]?|EMEA|APAC|LATAM").all():
        absent &= ~text.isin(["NA", "Na"])  # North America, Namibia or sodium.
    text = text.mask(absent)
    if len(text) > MOST_SPELLINGS_COMPARED:
        return text, []

    usual: dict[str, str] = {}
    changes = {}
    plainest = np.lexsort(
        (text.str.isupper(), text.fillna("").str.encode("utf-8").map(len), -counts)
    )
    for word in text.iloc[plainest].dropna().tolist():
        key = " ".join(normalize("NFKC", word).casefold().removesuffix(".").split())
        if usual.setdefault(key, word) != word:
            # In Aa and AA, or AaBb and AABB, the case is the meaning.
            if (len(key) < 3 and key not in TRUTH) or re.search(
                "[a-z][A-Z]", word + " " + usual[key]
            ):
                return text, []
            changes[word] = usual[key]
    if not changes:
        return text, []
    word, meant = next(iter(changes.items()))
    more = f", and likewise {len(changes) - 1} more" if len(changes) > 1 else ""
    note = f"In {quoted(name)}, read {quoted(word)} as {quoted(meant)}{more}."
    return text.mask(text.isin(changes), text.map(changes)), [note]
