"""Checks on what the browser sends, which may be anything."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

import traitlets

from anidash.errors import InputError


class Whole(traitlets.TraitType):
    """A whole number from ``least`` to ``most``. It may be None if that is its default."""

    def __init__(self, title: str, least: int, most: int, default: int | None = None) -> None:
        super().__init__(default)
        self.title, self.least, self.most = title, least, most

    def validate(self, _owner: object, value: object) -> object:
        if value is None and self.default_value is None:
            return None
        if type(value) is not int or not self.least <= value <= self.most:
            raise InputError(
                f"{self.title} must be a whole number from {self.least:,} to {self.most:,}."
            )
        return value


class Amount(traitlets.TraitType):
    """A number that is not negative, or None."""

    def __init__(self, title: str) -> None:
        super().__init__(None)
        self.title = title

    def validate(self, _owner: object, value: Any) -> object:
        if value is not None and not (type(value) in (int, float) and 0 <= value < math.inf):
            raise InputError(f"{self.title} must be a number that is not negative.")
        return value


def toggled(highlight: Hashable, names: Sequence[Hashable], position: int | None) -> Hashable:
    """The highlight after a click on the column at ``position``. A second click clears it."""
    if position is None or not 0 <= position < len(names):
        return highlight
    return None if names[position] == highlight else names[position]


def seed_trait() -> Whole:
    return Whole("The seed", 0, 2**32 - 1, default=0)
