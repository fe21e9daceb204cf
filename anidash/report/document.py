"""A result as people read it. `text`, `html` and the dashboard all show the same `Document`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True)
class SizeOption:
    """One of the three choices, with its number of columns, its error and its price in words."""

    size: str
    meaning: str
    facts: Sequence[str]
    chosen: bool


@dataclass(frozen=True)
class Substitute:
    name: str
    position: int
    remark: str = ""


@dataclass(frozen=True)
class Entry:
    """A column in a list. ``position`` is its place in X, and ``bar`` a length from 0 to 1."""

    name: str
    position: int
    remark: str = ""
    bar: float = 0.0
    figure: str = ""
    substitutes: Sequence[Substitute] = ()


@dataclass(frozen=True)
class ColumnList:
    """With a ``scale``, which says what the bars show, each entry has a line and a bar.

    On the dashboard each entry has a box that is ``ticked`` or not, unless that is None.
    """

    title: str
    entries: Sequence[Entry]
    scale: str = ""
    ticked: bool | None = None


@dataclass(frozen=True)
class TextTable:
    """A cell is text, or else text with the number that it sorts by."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str | tuple[str, float]]]
    badge: str = ""
    """The heading of the column that holds a verdict or a state."""

    @classmethod
    def of(
        cls, title: str, columns: Mapping[str, Sequence[str | tuple[str, float]]], badge: str = ""
    ) -> "TextTable":
        """From the cells under each heading. A heading with nothing under it is left out."""
        filled = {name: cells for name, cells in columns.items() if any(map(_text, cells))}
        return cls(title, list(filled), list(zip(*filled.values(), strict=True)), badge)

    @property
    def texts(self) -> list[list[str]]:
        return [[_text(cell) for cell in row] for row in self.rows]


@dataclass(frozen=True)
class Document:
    """Only ``figures`` and ``details`` are slow to make, so they are made when they are shown.

    Attributes
    ----------
    headline, lines : str, sequence of str
        The finding in a sentence, and what must be known before acting on it.
    benchmark : str
        What the ``choices`` are to be compared with.
    notes : sequence of str
        Some may be a `Note`, whose option each front names in its own way.
    terms : mapping
        The meaning of each term, or the value of each setting.
    """

    headline: str
    lines: Sequence[str] = ()
    choices: Sequence[SizeOption] = ()
    benchmark: str = ""
    lists: Sequence[ColumnList] = ()
    tables: Sequence[TextTable] = ()
    notes: Sequence[str] = ()
    terms: Mapping[str, str] = field(default_factory=dict)
    figures: "Callable[[], Sequence[Figure]]" = list
    details: "Callable[[], Document] | None" = None


def _text(cell: str | tuple[str, float]) -> str:
    return cell if isinstance(cell, str) else cell[0]
