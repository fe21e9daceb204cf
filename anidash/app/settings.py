"""Settings that validate what the browser sends, and remember what they refused."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import traitlets

from anidash.errors import InputError


@dataclass(frozen=True)
class Refusal:
    """What was typed into the box called ``label``, and why it cannot be used."""

    label: str
    typed: object
    reason: str


class Form(traitlets.HasTraits):
    """Settings that boxes edit. ``refused`` holds a `Refusal` for each box that is not in use.

    Such a box keeps its text, with the reason beside it, and nothing runs until it is corrected.
    """

    refused: "traitlets.Dict[Hashable, Refusal]" = traitlets.Dict()

    def enter(self, name: str, value: object, label: str) -> None:
        """Set a trait to what was typed, or record why not."""
        try:
            setattr(self, name, value)
        except (InputError, traitlets.TraitError) as error:
            self.refuse(name, Refusal(label, value, str(error)))
        else:
            self.withdraw(name)

    def refuse(self, key: Hashable, refusal: Refusal) -> None:
        self.refused = {**self.refused, key: refusal}

    def withdraw(self, *keys: Hashable) -> None:
        self.refused = {key: reason for key, reason in self.refused.items() if key not in keys}


def to_correct(*forms: Form) -> str:
    """A sentence on the first refused box of these forms. It is empty if there is none."""
    for form in forms:
        for refusal in form.refused.values():
            return f"Correct “{refusal.label}” first. {refusal.reason}"
    return ""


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
