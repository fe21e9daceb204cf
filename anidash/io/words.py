"""Columns of text: what is missing among words, and levels that were typed in several ways."""

import re
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from anidash.io.patterns import flags, matches
from anidash.io.spellings import TRUTH
from anidash.phrases import quoted

# "None", "unknown" and "-" are levels in their own right among words.
NO_TEXT = ("", "na", "n/a", "nan", "null", "?", "<na>", "\\n", "(null)", "(blank)", "#n/a")
MOST_SPELLINGS_COMPARED = 2000


def among(text: pa.Array, words: tuple[str, ...]) -> np.ndarray:
    """Which cells are one of these words, in any case."""
    return flags(pc.is_in(pc.utf8_lower(text), pa.array(words, text.type)))


def without_missing(text: pa.Array) -> pa.Array:
    """A column's distinct cells, with null for those that hold nothing."""
    absent = among(text, NO_TEXT)
    if not absent.any():
        return text
    others = text.filter(~absent)
    if len(others) > 1 and matches(others, "[A-Z]{2}|EMEA|APAC|LATAM").all():
        absent &= ~matches(text, "NA")  # North America, or Namibia.
    absent &= ~matches(text, "Na")  # Sodium.
    return pc.if_else(absent, None, text)


def one_spelling(text: pa.Array, counts: np.ndarray, name: str) -> tuple[pa.Array, list[str]]:
    """Give a level that was typed in several ways its commonest one."""
    if len(text) > MOST_SPELLINGS_COMPARED:
        return text, []
    words = text.to_pylist()
    uses = {word: count for word, count in zip(words, counts.tolist(), strict=True) if word}
    usual: dict[str, str] = {}
    changes = {}
    for word in sorted(uses, key=lambda word: (-uses[word], len(word.encode()), word.isupper())):
        key = " ".join(normalize("NFKC", word).casefold().removesuffix(".").split())
        if usual.setdefault(key, word) != word:
            # In Aa and AA, or AaBb and AABB, the case is the meaning.
            short = len(key) < 3 and key not in TRUTH
            if short or re.search("[a-z][A-Z]", word + " " + usual[key]):
                return text, []
            changes[word] = usual[key]
    if not changes:
        return text, []
    word, meant = next(iter(changes.items()))
    more = f", and likewise {len(changes) - 1} more" if len(changes) > 1 else ""
    note = (
        f"In {quoted(name)}, read {quoted(word)} as {quoted(meant)}{more}; "
        "making it a category with the types option keeps them apart."
    )
    return pa.array([changes.get(word, word) for word in words], text.type), [note]
