"""Regular expressions over many cells at once, in Arrow's dialect (RE2)."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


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
