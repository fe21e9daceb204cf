"""Names, cells, counts and amounts as they stand in a sentence."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

_OPTION_NAMES: ContextVar[Mapping[str, str]] = ContextVar("option names")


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


def amount(value: float, digits: int = 3) -> str:
    """So many significant digits, written out while that is short.

    >>> amount(25437.2), amount(0.012345), amount(-437, digits=2), amount(0.0000123, digits=2)
    ('25,400', '0.0123', '−440', '0.000012')
    """
    rounded = float(f"{value:.{digits}g}")
    size = abs(rounded)
    if 1000 <= size < 1e12:
        text = f"{size:,.0f}"
    elif 1e-6 <= size < 1e-4:
        text = f"{size:.12f}".rstrip("0")
    else:
        text = f"{size:g}"
    return f"−{text}" if rounded < 0 else text


def price(value: float) -> str:
    return f"{value:,.2f}".removesuffix(".00") if value == 0 or value >= 0.01 else amount(value)


def spoken(error: float, metric: str) -> str:
    """An error in its own ``metric``, as rankings and comparisons give it."""
    if metric == "error rate":
        return f"{error:.1%}"
    return f"{error:,.0f}" if 1000 <= error < 1e12 else f"{error:.3g}"


def p_value(value: float) -> str:
    """A p or q value to two digits.

    >>> [p_value(value) for value in (1.0, 0.04321, 3.21e-12, float("nan"))]
    ['1', '0.043', '3e-12', '']
    """
    if math.isnan(value):
        return ""
    return f"{value:.2g}" if value >= 1e-3 else f"{value:.0e}".replace("e-0", "e-")


@contextmanager
def naming_options(names: Mapping[str, str]) -> Iterator[None]:
    """Within this, messages call each option what the front does, such as a control's label."""
    token = _OPTION_NAMES.set(names)
    try:
        yield
    finally:
        _OPTION_NAMES.reset(token)


def argument(name: str, otherwise: str | None = None) -> str:
    """An argument's name, or what the front calls it."""
    return _OPTION_NAMES.get({}).get(name, otherwise or name)


def option(*names: str) -> str:
    """One or two options, as part of a sentence.

    >>> option("header_row", "last_row")
    'the header_row and last_row options'
    >>> with naming_options({"sheet": "“Sheet”"}):
    ...     option("sheet")
    '“Sheet”'
    """
    listed = " and ".join(map(argument, names))
    return (
        listed
        if names[0] in _OPTION_NAMES.get({})
        else f"the {listed} option{'s' * (len(names) - 1)}"
    )


def for_programmers(advice: str) -> str:
    """Advice on an argument, which a front that names its own options leaves out."""
    return "" if _OPTION_NAMES.get({}) else advice
