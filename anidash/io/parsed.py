"""What comes of reading one column's cells, and settling those that can be read in two ways, such
as 1,234 and 01/02/2024."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np
from pandas.api.extensions import ExtensionArray

from anidash.errors import InputError
from anidash.io.options import Options
from anidash.phrases import listing, option, quoted

Values: TypeAlias = np.ndarray | ExtensionArray
PHRASES = {
    ".": ("a decimal point", "decimal"),
    ",": ("a decimal comma", "decimal"),
    "day": ("the day first", "day_first"),
    "month": ("the month first", "day_first"),
    "year": ("the year first", "day_first"),
}


@dataclass(frozen=True)
class Parsed:
    """A column's values, the convention that it was seen to follow, and what was assumed.

    The conventions are "." and "," for numbers, and "day", "month" or "year" (first) for dates.
    A "mark" stands for true in a column whose empty cells are false.
    """

    values: Values
    convention: str | None = None
    notes: list[str] = field(default_factory=list)

    def map(self, change: Callable[[Values], Values], *notes: str) -> "Parsed":
        return Parsed(change(self.values), self.convention, [*self.notes, *notes])


@dataclass(frozen=True)
class Ambiguous:
    """A column with a reading for each of two conventions, and a cell on which they differ.

    ``usual`` is the convention that such values nearly always follow, if there is one.
    """

    readings: dict[str, Parsed]
    example: str
    usual: str | None = None

    @property
    def values(self) -> Values:
        """Those of the first reading, for what does not depend on the convention."""
        return next(iter(self.readings.values())).values

    def map(self, change: Callable[[Values], Values], *notes: str) -> "Ambiguous":
        readings = {key: each.map(change, *notes) for key, each in self.readings.items()}
        return replace(self, readings=readings)


@dataclass(frozen=True)
class StaysText:
    """Why a column that resembles numbers is not read as numbers."""

    note: str


Column = Parsed | Ambiguous


@dataclass
class Conventions:
    """Those that the user chose, and those that a file's columns were ``seen`` to follow."""

    options: Options
    separator: str | None
    seen: set[str | None] = field(default_factory=set)
    assumed: dict[str, list[str]] = field(default_factory=dict)
    by_column: dict[str, str | None] = field(default_factory=dict)
    """The convention that each column was read by."""

    @property
    def chosen(self) -> set[str | None]:
        orders = {None: [], True: ["day"], False: ["month", "year"]}[self.options.day_first]
        return {self.options.decimal, *orders}

    @property
    def decimal(self) -> str:
        """The file's decimal mark, as far as anything tells."""
        marks = (self.seen | set(self.assumed)) & {".", ","}
        if len(marks) == 1:
            return str(marks.pop())
        return self.options.decimal or ("," if self.separator == ";" else ".")

    def settled(self) -> dict[str, object]:
        """The options that would make another file of this kind be read as this one was."""
        found = vars(self.options) | {
            "last_row": None,
            "types": self.options.types and dict(self.options.types),
        }
        found["missing"] = [{name: [code]} if name else code for name, code in self.options.codes]
        evidence = self.seen | set(self.assumed)
        if len(orders := evidence & {"day", "month"}) == 1:
            found["day_first"] = "day" in orders
        if self.decimal == "," and "," in evidence:
            found["decimal"] = ","
        given = {
            name: value
            for name, value in found.items()
            if value or (name, value) == ("day_first", False)
        }
        # A decimal point is what a later file is read with anyway.
        if unusual := {
            name: found for name, found in self.by_column.items() if found not in (None, ".")
        }:
            given["conventions"] = unusual
        return given | {"separator": self.separator} if given or self.separator == ";" else {}

    def likely(self, column: Ambiguous) -> str | None:
        """What the user chose, or else the only one that the other columns follow."""
        for evidence in (self.chosen, self.seen):
            fitting = [convention for convention in column.readings if convention in evidence]
            if len(fitting) == 1 or (fitting and evidence is not self.seen):
                return fitting[0]
        # Semicolons go with decimal commas, and a workbook's text can come from anywhere.
        point = self.separator not in (";", None) and "," not in self.seen
        return (
            "." if point and "." in column.readings and "," not in column.example else column.usual
        )

    def settle(self, name: str, column: Column) -> Parsed:
        if isinstance(column, Parsed):
            self.by_column[name] = column.convention
            return column
        convention = self.by_column[name] = self.likely(column)
        if convention is None:
            raise _refusal(name, column)
        # 1.234 beside 0.5, or between commas, surprises nobody.
        plain = convention == "." and "." in column.example
        if convention not in self.chosen and not (
            plain and (self.separator == "," or "." in self.seen)
        ):
            self.assumed.setdefault(convention, []).append(name)
        return column.readings[convention]

    def notes(self) -> list[str]:
        return [
            f"Read {listing(names)} with {PHRASES[convention][0]}, "
            f"{'like the other columns' if convention in self.seen else 'as is usual'}"
            f"; {option(PHRASES[convention][1])} overrides that."
            for convention, names in self.assumed.items()
        ]


def _refusal(name: str, column: Ambiguous) -> InputError:
    example = quoted(column.example)
    if "." not in column.readings:
        parts = " or the ".join(column.readings)
        return InputError(
            f"In column {quoted(name)}, {example} could have the {parts} first; set "
            f"{option('day_first')}, or write dates like 2024-01-31."
        )
    return InputError(
        f"In column {quoted(name)}, the mark in {example} could be for decimals or for thousands; "
        f"set {option('decimal')} to '.' or ',', or save numbers without thousands marks."
    )
