"""What a page asks of the library. One `Call` is both run and printed, so the two cannot differ."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import anidash
from anidash.parallel.progress import Callback


class Inputs(Protocol):
    """A table and its target."""

    def split(self) -> tuple[Any, Any, Any]:
        """X, y and the groups."""

    def code(self) -> list[str]:
        """Lines of Python that define ``X``, ``y`` and ``groups``."""

    def literal(self, name: Hashable) -> str:
        """A column's name as Python."""


@dataclass(frozen=True)
class Call:
    """A public function of anidash, with its keyword arguments.

    Among those, a list holds names of columns, and so do the keys of a dict.
    """

    function: str
    inputs: Inputs
    arguments: Mapping[str, Any]

    def plus(self, **arguments: Any) -> Self:
        return replace(self, arguments={**self.arguments, **arguments})

    def run(self, progress: Callback | None = None) -> Any:
        X, y, groups = self.inputs.split()
        return getattr(anidash, self.function)(
            X, y, groups=groups, progress=progress, **self.arguments
        )

    def expression(self) -> str:
        return f"ad.{self.function}({', '.join(['X, y, groups=groups', *self.keywords()])})"

    def script(self, result: str, *then: str) -> str:
        """Python that puts the outcome in a variable named ``result``, followed by other lines."""
        return "\n".join([*self.inputs.code(), "", f"{result} = {self.expression()}", *then, ""])

    def keywords(self) -> list[str]:
        return [f"{name}={self.spelled(value)}" for name, value in self.arguments.items()]

    def spelled(self, value: object) -> str:
        literal = self.inputs.literal
        if isinstance(value, list):
            return f"[{', '.join(map(literal, value))}]"
        if isinstance(value, dict):
            pairs = (f"{literal(key)}: {self.spelled(item)}" for key, item in value.items())
            return f"{{{', '.join(pairs)}}}"
        return repr(value)
