"""Settling the columns that can be read in two ways: 1,234 and 01/02/2024."""

from dataclasses import dataclass, field

from anidash.errors import InputError
from anidash.io.options import Options
from anidash.io.parsed import Ambiguous, Column, Parsed
from anidash.phrases import listing, quoted

PHRASES = {
    ".": ("a decimal point", "decimal"),
    ",": ("a decimal comma", "decimal"),
    "day": ("the day first", "day first"),
    "month": ("the month first", "day first"),
    "year": ("the year first", "day first"),
}


@dataclass
class Conventions:
    """Those that the user chose, and those that a file's columns were ``seen`` to follow."""

    options: Options
    separator: str | None
    seen: set[str | None] = field(default_factory=set)
    assumed: dict[str, list[str]] = field(default_factory=dict)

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
        found = vars(self.options) | {"last_row": None, "types": None, "encoding": None}
        found["missing"] = [{name: [code]} if name else code for name, code in self.options.codes]
        evidence = self.seen | set(self.assumed)
        if len(orders := evidence & {"day", "month"}) == 1:
            found["day_first"] = "day" in orders
        if self.decimal == "," and "," in evidence:
            found["decimal"] = ","
        given = {
            name: own for name, own in found.items() if own or (name, own) == ("day_first", False)
        }
        return given and given | {"separator": self.separator}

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
            return column
        convention = self.likely(column)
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
            f"; the {PHRASES[convention][1]} option overrides that."
            for convention, names in self.assumed.items()
        ]


def _refusal(name: str, column: Ambiguous) -> InputError:
    example = quoted(column.example)
    if "." not in column.readings:
        parts = " or the ".join(column.readings)
        return InputError(
            f"In column {quoted(name)}, {example} could have the {parts} first; "
            "set the day first option, or write dates like 2024-01-31."
        )
    return InputError(
        f"In column {quoted(name)}, the mark in {example} could be for decimals or for thousands; "
        "set the decimal option to '.' or ',', or save numbers without thousands marks."
    )
