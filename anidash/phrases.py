"""Names, cells and counts as they stand in a sentence."""

from collections.abc import Iterable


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
