"""Between objects and plain data, by a table of fields that is written out and not inferred."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol


class Codec(Protocol):
    def to_plain(self, value: Any) -> Any: ...

    def from_plain(self, plain: Any) -> Any: ...


class Record:
    """An object that is stored as a dict. None stays None.

    ``plain_keys`` names, with spaces between them, the fields that are stored as they are, and
    ``nested`` gives the codec of each other field. A field's attribute has the name of its key,
    unless ``attributes`` gives another. A key that is absent leaves the attribute at its default.

    >>> point = Record(complex, "x y", attributes={"x": "real", "y": "imag"})
    >>> point.to_plain(1 + 2j), point.from_plain({"x": 3.0})
    ({'x': 1.0, 'y': 2.0}, (3+0j))
    """

    def __init__(
        self,
        kind: Callable[..., Any],
        plain_keys: str = "",
        *,
        attributes: Mapping[str, str] | None = None,
        **nested: Codec,
    ) -> None:
        self.kind = kind
        self.codecs: dict[str, Codec] = dict.fromkeys(plain_keys.split(), _AsItIs()) | nested
        self.attributes = {key: key for key in self.codecs} | dict(attributes or {})

    def to_plain(self, value: Any) -> Any:
        if value is None:
            return None
        read = dict.get if self.kind is dict else getattr
        return {
            key: codec.to_plain(read(value, self.attributes[key]))
            for key, codec in self.codecs.items()
        }

    def from_plain(self, plain: Mapping[str, Any] | None) -> Any:
        if plain is None:
            return None
        given = {self.attributes[key]: self.codecs[key].from_plain(plain[key]) for key in plain}
        return self.kind(**given)


@dataclass(frozen=True)
class TupleOf:
    """A tuple of records, which is stored as a list."""

    record: Record

    def to_plain(self, value: Any) -> list[Any]:
        return [self.record.to_plain(item) for item in value]

    def from_plain(self, plain: Any) -> tuple[Any, ...]:
        return tuple(self.record.from_plain(item) for item in plain)


@dataclass(frozen=True)
class DictOf:
    """A dict whose values are records."""

    record: Record

    def to_plain(self, value: Any) -> dict[Any, Any]:
        return {key: self.record.to_plain(item) for key, item in value.items()}

    def from_plain(self, plain: Any) -> dict[Any, Any]:
        return {key: self.record.from_plain(item) for key, item in plain.items()}


class _AsItIs:
    def to_plain(self, value: Any) -> Any:
        return value

    def from_plain(self, plain: Any) -> Any:
        return plain
