"""A page's settings as the query of its address, so that reload, Back and a shared link work."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

import traitlets

from anidash.app.settings import Form, Whole
from anidash.errors import InputError

Query = Mapping[str, str]


class Addressed(Form):
    """A page's state that keeps ``query`` up to date, and can take one back."""

    query = traitlets.Dict()

    def visit(self, query: Query) -> None:
        """Show what ``query`` describes. The page opens with a call of this."""
        raise NotImplementedError

    def written(self, names: Iterable[str]) -> dict[str, str]:
        """Those of the named traits that are not at their defaults."""
        values = {name: getattr(self, name) for name in names}
        return {
            name: str(value) for name, value in values.items() if value != self.trait_defaults(name)
        }

    def read(self, query: Query, names: Iterable[str]) -> list[str]:
        """Set the named traits. One that is missing or wrong gets its default.

        Returns a sentence for each that was wrong.
        """
        problems, self.refused = [], {}
        for name in names:
            value: object = self.trait_defaults(name)
            if name in query:
                try:
                    value = self._parsed(name, query[name])
                except InputError as error:
                    problems.append(ignored(name, query[name], str(error)))
            setattr(self, name, value)
        return problems

    def _parsed(self, name: str, text: str) -> object:
        trait = self.traits()[name]
        if isinstance(trait, Whole):
            number = -1
            with suppress(ValueError):
                number = int(text)
            return trait.validate(self, number)
        values = trait.values if isinstance(trait, traitlets.Enum) else (True, False)
        choices = {str(value).lower(): value for value in values or ()}
        if text.lower() not in choices:
            raise InputError(f"Choose from {', '.join(choices)}.")
        return choices[text.lower()]


def ignored(name: str, text: str, reason: str) -> str:
    shown = text if len(text) <= 40 else f"{text[:40]}…"
    return f"The address has {name}={shown}, which was ignored. {reason}"
