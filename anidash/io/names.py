"""A distinct name for each column."""

from collections import Counter
from collections.abc import Hashable
from difflib import get_close_matches
from unicodedata import normalize

import pandas as pd

from anidash.errors import InputError
from anidash.phrases import counted, listing, option, quoted


def column_names(header: list[str]) -> tuple[list[str], list[str]]:
    """A distinct name for each column, and notes on the names that were changed."""
    given = [" ".join(normalize("NFC", cell).replace("\ufeff", "").split()) for cell in header]
    repeated = [name for name, count in Counter(given).items() if name and count > 1]
    taken, names = set(given), []
    copies: Counter[str] = Counter()
    for j, name in enumerate(given):
        # A first column with no name is nearly always the row labels that pandas or R wrote.
        stem = new = name or ("unnamed" if j == 0 else f"column {j + 1}")
        copies[stem] += 1
        if copies[stem] > 1 or not name:
            while new in taken:
                copies[stem] = max(copies[stem], 2)
                new = f"{stem} ({copies[stem]})"
                copies[stem] += new in taken
        taken.add(new)
        names.append(new)
    notes = []
    if repeated:
        notes.append(f"The name {listing(repeated)} is repeated; the copies got (2), (3), ...")
    if made := [new for new, name in zip(names, given, strict=True) if not name]:
        notes.append(f"Gave a name to {counted(len(made), 'column')} with none: {listing(made)}.")
    return names, notes


def find_column(frame: pd.DataFrame, name: Hashable, suggest: bool = True) -> Hashable:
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
    known = {_plain(label): label for label in labels if suggest}
    near = get_close_matches(_plain(name), known) or [key for key in known if _plain(name) in key]
    if near:
        meant = listing([known[key] for key in near[:3]], "or")
        raise InputError(f"There is no column {quoted(name)}; did you mean {meant}?")
    raise InputError(f"There is no column {quoted(name)}; choose from {listing(labels, 'or', 12)}.")


def named_in_option(names: list[str], name: str, option_name: str, required: bool = True) -> str:
    """The table's own name for a column that an option names. If there is none, it may be ""."""
    try:
        return name if name in names else str(find_column(pd.DataFrame(columns=names), name))
    except InputError as error:
        if not required:
            return ""
        raise InputError(f"In {option(option_name)}: {error}") from None


def _plain(label: Hashable) -> str:
    return "".join(normalize("NFKC", str(label)).casefold().replace("_", " ").split())
