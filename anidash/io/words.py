"""What words in cells mean: gaps, truths and stray text, and levels typed in several ways.

The patterns are in Arrow's dialect (RE2), and match many cells at once.
"""

import re
from string import ascii_lowercase
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from anidash.phrases import option, quoted

NO_VALUE = (
    *("", "na", "n/a", "n.a.", "n.a", "n/d", "n.d.", "nd", "nan", "-nan", "nat", "null", "none"),
    *("nil", "missing", "unknown", "?", "-", "--", "---", "–", "—", ".", "..", "...", "<na>"),
    *("\\n", "(null)", "(blank)", "#n/a", "#na", "#div/0!", "#value!", "#num!", "#ref!", "#name?"),
    *("#null!", "k.a.", "#nv", "not available"),
    *(f".{letter}" for letter in ascii_lowercase + "_"),  # Stata's and SAS's own codes.
)
"""How a missing value is spelled among numbers or dates, in lower case."""

TRUTH = {"true": True, "false": False, "yes": True, "no": False}
# "None", "unknown" and "-" are levels in their own right among words.
NO_TEXT = ("", "na", "n/a", "nan", "null", "?", "<na>", "\\n", "(null)", "(blank)", "#n/a")
MAX_SPELLINGS_COMPARED = 2000


def flags(truths: pa.Array) -> np.ndarray:
    """Arrow's booleans as NumPy's, with False for null."""
    filled = truths.fill_null(False) if truths.null_count else truths
    return filled.to_numpy(zero_copy_only=False)


def matches(text: pa.Array, pattern: str) -> np.ndarray:
    """Which cells the pattern matches from end to end."""
    return flags(pc.match_substring_regex(text, f"^(?:{pattern})$"))


def extract(text: pa.Array, pattern: str) -> list[pa.Array]:
    """The text of each named group; "" where it took no part, or the cell does not match."""
    return [part.fill_null("") for part in pc.extract_regex(text, f"^(?:{pattern})$").flatten()]


def floats(text: pa.Array) -> np.ndarray:
    """Bare numbers, with NaN for ""."""
    filled = pc.if_else(pc.equal(text, ""), None, text)
    return filled.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)


def distinct(text: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """A code for each cell, and each code's text."""
    encoded = text.dictionary_encode()
    return encoded.indices.to_numpy(), encoded.dictionary


def holds_numbers(dtype: object) -> bool:
    """Whether a dtype is one of booleans, integers or reals, nullable ones included."""
    return getattr(dtype, "kind", "O") in "biuf"


def is_stray_text(numbers: np.ndarray, text: pd.Series) -> bool:
    """Whether text among these numbers stands for no number, unlike the level '4+' in 1, 2, 3.

    It must be rare, or one of a few marks such as 'trace', among numbers that look measured. A code
    is never stray: 207a, V45.81, or the X among the chromosomes.
    """
    rare = len(text) <= max(len(numbers) // 9, 1)
    if len(numbers) < max(3, len(text)) or not (rare or text.nunique() <= 3):
        return False
    whole = (numbers[np.isfinite(numbers)] % 1 == 0).all()
    codes = r".*\d.*|[A-Z]{1,2}" if whole else r"[A-Za-z]+\d[\d.]*|[\d.]+[A-Za-z]+"
    words = text[~text.str.match("[<>≤≥]")]
    return looks_measured(numbers) and not words.str.fullmatch(codes).any()


def looks_measured(numbers: np.ndarray) -> bool:
    """Whether numbers vary more than the levels of a rating do."""
    distinct = np.unique(numbers[np.isfinite(numbers)])
    enough = 3 if (distinct % 1 != 0).any() else 12
    return len(distinct) > min(enough, 0.7 * len(numbers))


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
    if len(text) > MAX_SPELLINGS_COMPARED:
        return text, []
    words = text.to_pylist()
    uses = {word: count for word, count in zip(words, counts.tolist(), strict=True) if word}
    usual: dict[str, str] = {}
    changes = {}
    for word in sorted(uses, key=lambda word: (-uses[word], len(word.encode()), word.isupper())):
        key = spelling_key(word)
        if usual.setdefault(key, word) != word:
            if case_has_meaning(word, usual[key]):
                return text, []
            changes[word] = usual[key]
    if not changes:
        return text, []
    word, meant = next(iter(changes.items()))
    more = f", and likewise {len(changes) - 1} more" if len(changes) > 1 else ""
    note = (
        f"In {quoted(name)}, read {quoted(word)} as {quoted(meant)}{more}; making it a category "
        f"with {option('types')} keeps them apart."
    )
    return pa.array([changes.get(word, word) for word in words], text.type), [note]


def spelling_key(word: str) -> str:
    """What the spellings of one level have in common."""
    return " ".join(normalize("NFKC", word).casefold().removesuffix(".").split())


def case_has_meaning(word: str, other: str) -> bool:
    """Of two words with one `spelling_key`, as in Aa and AA, or AaBb and AABB."""
    key = spelling_key(word)
    return (len(key) < 3 and key not in TRUTH) or bool(re.search("[a-z][A-Z]", f"{word} {other}"))
