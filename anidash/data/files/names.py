"""A distinct name for each column."""

from collections import Counter
from unicodedata import normalize

from anidash.data.columns import counted, listing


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
