"""What cells mean in a file and in a DataFrame alike: gaps, truths, stray text."""

from string import ascii_lowercase

import numpy as np
import pandas as pd

NO_VALUE = (
    *("", "na", "n/a", "n.a.", "n.a", "n/d", "n.d.", "nd", "nan", "-nan", "nat", "null", "none"),
    *("nil", "missing", "unknown", "?", "-", "--", "---", "–", "—", ".", "..", "...", "<na>"),
    *("\\n", "(null)", "(blank)", "#n/a", "#na", "#div/0!", "#value!", "#num!", "#ref!", "#name?"),
    *("#null!", "k.a.", "#nv", "not available"),
    *(f".{letter}" for letter in ascii_lowercase + "_"),  # Stata's and SAS's own codes.
)
"""How a missing value is spelled among numbers or dates, in lower case."""

TRUTH = {"true": True, "false": False, "yes": True, "no": False}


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
