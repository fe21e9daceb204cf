"""Frozen results as dicts, lists and numbers, which outlive any class; and back again."""

from dataclasses import fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

PLAIN = "anidash.results", "anidash.selection", "anidash.monitoring", "anidash.learners"


def to_plain(value: Any) -> Any:
    """Only a result's own classes are taken apart. Labels, arrays and models stay as they are."""
    if isinstance(value, tuple) and value and all(map(is_dataclass, value)):
        return [to_plain(each) for each in value]
    if not is_dataclass(value) or not _is_result(type(value)):
        return value
    return {field.name: to_plain(getattr(value, field.name)) for field in fields(value)}


def from_plain(kind: Any, value: Any) -> Any:
    """A value of this type. A field that is absent takes its default."""
    if get_origin(kind) is UnionType:
        kind = get_args(kind)[0]
    if get_origin(kind) is tuple and isinstance(value, list):
        return tuple(from_plain(get_args(kind)[0], each) for each in value)
    if isinstance(value, dict) and is_dataclass(kind):
        hints = _hints(kind)  # type: ignore[arg-type]
        return kind(**{name: from_plain(hints[name], each) for name, each in value.items()})  # type: ignore[operator]
    return value


def _is_result(kind: type) -> bool:
    return kind.__module__.startswith(PLAIN)


_hints = cache(get_type_hints)
