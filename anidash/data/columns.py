"""Columns by name: giving X names, finding the one that a person means, naming them in a note."""

from collections.abc import Hashable, Iterable
from difflib import get_close_matches
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from anidash.errors import InputError


def as_frame(X: Any) -> pd.DataFrame:
    """X as a DataFrame, not copied. An array's columns are named x0, x1, ..."""
    if isinstance(X, pd.DataFrame):
        if X.columns.has_duplicates:
            repeated = X.columns[X.columns.duplicated()].unique()
            raise InputError(f"The column name {listing(repeated)} is repeated; rename the copies.")
        if 0 in X.shape:
            missing = "rows" if X.shape[1] else "input columns"
            raise InputError(f"The table has no {missing}; give it some beside the target.")
        return X
    if hasattr(X, "to_pandas"):
        return as_frame(X.to_pandas())
    try:
        values = check_array(X, dtype=None, ensure_all_finite=False, input_name="X")
    except (TypeError, ValueError) as error:
        raise InputError(str(error)) from None
    if values.dtype.kind in "US" and not isinstance(X, np.ndarray):
        # NumPy spells out every number and NaN of a list that also holds text.
        values = np.array(X, dtype=object)
    return pd.DataFrame(values, columns=[f"x{j}" for j in range(values.shape[1])], copy=False)


def find_column(frame: pd.DataFrame, name: Hashable) -> Hashable:
    """The label that ``name`` means, whatever its letter case and spaces.

    >>> find_column(pd.DataFrame(columns=["Sale Price", "Area"]), "sale_price")
    'Sale Price'
    """
    labels = list(frame.columns)
    for spelling in (lambda label: label, str, _plain):
        wanted = spelling(name)
        matches = [label for label in labels if spelling(label) == wanted]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise InputError(
                f"{quoted(name)} could mean {listing(matches, 'or')}; type it exactly."
            )
    known = {_plain(label): label for label in labels}
    near = get_close_matches(_plain(name), known) or [key for key in known if _plain(name) in key]
    if near:
        meant = listing([known[key] for key in near[:3]], "or")
        raise InputError(f"There is no column {quoted(name)}; did you mean {meant}?")
    raise InputError(f"There is no column {quoted(name)}; choose from {listing(labels, 'or', 12)}.")


def _plain(label: Hashable) -> str:
    return "".join(normalize("NFKC", str(label)).casefold().replace("_", " ").split())


def quoted(value: object) -> str:
    """A name or a cell, in quotes, on one line and short enough for a sentence."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listing(values: Iterable[object], word: str = "and", most: int = 6) -> str:
    """Names for a sentence: 'a', 'b' and 3 more."""
    values = list(values)
    parts = [quoted(value) for value in values[:most]]
    if len(values) > most:
        parts.append(f"{len(values) - most:,} more")
    return f"{', '.join(parts[:-1])} {word} {parts[-1]}" if len(parts) > 1 else "".join(parts)


def first_few(notes: list[str], most: int = 12) -> list[str]:
    """Notes on single columns, of which a wide table could have thousands."""
    if len(notes) <= most + 1:
        return notes
    return [*notes[:most], f"{len(notes) - most:,} more notes on single columns are not shown."]


def counted(count: int, noun: str) -> str:
    """1 row, 2 rows."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
