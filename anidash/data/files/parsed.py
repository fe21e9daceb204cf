"""What comes of reading one column's text."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Parsed:
    """A column's values, the convention that it was seen to follow, and what was assumed.

    The conventions are "." and "," for numbers, and "day" and "month" (first) for dates.
    """

    values: Any
    convention: str | None = None
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Ambiguous:
    """A column with a reading for each of two conventions, and a cell on which they differ."""

    readings: dict[str, Parsed]
    example: str
