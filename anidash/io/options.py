"""What a person can say about a file, in place of a guess."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral
from typing import Any

from anidash.errors import InputError
from anidash.io.limits import MAX_ROWS
from anidash.phrases import argument, listing, quoted

ROWS = ("header_row", "first_row", "last_row")
TYPES = ("number", "category", "date", "boolean", "identifier")

Codes = Iterable[float | str] | float | str
Missing = Codes | Mapping[str, Codes] | Iterable[float | str | Mapping[str, Codes]]


@dataclass(frozen=True)
class Options:
    """The keyword arguments of `read_table`, checked."""

    sheet: str | None = None
    decimal: str | None = None
    day_first: bool | None = None
    encoding: str | None = None
    header_row: int | None = None
    first_row: int | None = None
    last_row: int | None = None
    transpose: bool = False
    types: Mapping[str, str] | None = None
    missing: Missing | None = None
    separator: str | None = None
    inherited: bool = False
    """Whether they were given for another file, so that a column that they name may be absent."""

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal cannot be {self.decimal!r}; choose '.' or ','.")
        if self.transpose not in (None, True, False):
            raise InputError(f"transpose cannot be {self.transpose!r}; choose True or False.")
        self._check_rows()
        if not isinstance(self.types, Mapping | None):
            raise InputError("types gives each column its type, as in {'zone': 'category'}.")
        for name, kind in (self.types or {}).items():
            if not isinstance(kind, str) or kind not in TYPES:
                raise InputError(
                    f"types cannot make {quoted(name)} {quoted(kind)}; "
                    f"choose {listing(TYPES, 'or')}."
                )
        object.__setattr__(self, "missing", _listed(self.missing))
        separator = {"\\t": "\t", "tab": "\t", "space": " "}.get(
            str(self.separator), self.separator
        )
        if separator is not None and not re.fullmatch(r'[^"\w\r\n\0]', str(separator)):
            raise InputError(
                f"{argument('separator')} cannot be {separator!r}; give one character, such as "
                "';', or 'tab'."
            )
        object.__setattr__(self, "separator", separator)

    @property
    def codes(self) -> list[tuple[str | None, object]]:
        """Each value that stands for a missing one, with its column; None is any column."""
        by_column = [
            each if isinstance(each, Mapping) else {None: each} for each in _listed(self.missing)
        ]
        return [(name, code) for each in by_column for name in each for code in _listed(each[name])]

    @property
    def codes_as_given(self) -> tuple[Any, ...]:
        return _listed(self.missing)

    @property
    def rows(self) -> dict[str, int]:
        """The row numbers that were given, by option."""
        return {name: row for name in ROWS if (row := getattr(self, name)) is not None}

    @property
    def rows_above(self) -> int:
        """How many rows are known to come before the values."""
        return self.first_row - 1 if self.first_row else self.header_row or 0

    def _check_rows(self) -> None:
        for name, row in self.rows.items():
            if isinstance(row, bool) or not isinstance(row, Integral) or not 0 < row <= MAX_ROWS:
                raise InputError(
                    f"{name} cannot be {row!r}; give a row's number as a spreadsheet shows it, "
                    f"from 1 to {MAX_ROWS:,}."
                )
        for (upper, above), (lower, below) in pairwise(self.rows.items()):
            if below < above + (upper == "header_row"):
                raise InputError(
                    f"{argument(lower)} ({below}) must come after {argument(upper)} ({above})."
                )


def _listed(given: object) -> tuple[object, ...]:
    if isinstance(given, Iterable) and not isinstance(given, str | Mapping):
        return tuple(given)
    return () if given is None else (given,)


def missing_codes(texts: Iterable[str]) -> list[str | dict[str, list[str]]]:
    """The ``missing`` option as it is typed: a value, or a column and its value.

    >>> missing_codes(["-999", "gust=-1", "<=5"])
    ['-999', {'gust': ['-1']}, '<=5']
    """
    pairs = [(text, re.fullmatch(r"(.*[^<>=\s])\s*=(.+)", text)) for text in texts]
    return [{pair[1]: [pair[2].strip()]} if pair else text for text, pair in pairs]


def typed_codes(missing: Missing | None) -> list[str]:
    """The inverse of `missing_codes`."""
    codes = [
        (name, f"{code:.15g}" if isinstance(code, float) else str(code))
        for name, code in Options(missing=missing).codes
    ]
    return [code if name is None else f"{name}={code}" for name, code in codes]
