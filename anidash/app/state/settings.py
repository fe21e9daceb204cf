"""Traits for what the browser sends, which may be anything. They refuse it in a sentence."""

from typing import Any

import traitlets

from anidash.errors import InputError


class Whole(traitlets.TraitType[Any, Any]):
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


def seed_trait() -> Whole:
    return Whole("The seed", 0, 2**32 - 1, default=0)
