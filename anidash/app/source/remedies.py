"""The settings of the shared table that override a guess, and how to take each back."""

from collections.abc import Callable
from functools import partial

from anidash.app.source.state import Source
from anidash.checks.findings import Finding
from anidash.phrases import listing


def remedy_in_source(source: Source, finding: Finding) -> Callable[[], object] | None:
    columns, from_file = {*finding.columns}, source.file and not source.is_unread
    match dict(finding.option):
        case {"validation": _}:
            return partial(setattr, source, "validation", "rows")
        case {"groups": name}:
            return partial(setattr, source, "groups", name)
        case {"time_ordered": _}:
            return partial(setattr, source, "time_ordered", True)
        case {"task": task}:
            return partial(setattr, source, "task", task)
        case {"literal": _}:
            return lambda: setattr(source, "literal_in", source.literal_in | columns)
        case {"drop": _}:
            return lambda: setattr(source, "left_out", source.left_out | columns)
        case {"missing": codes} if from_file:
            return lambda: source.reread(missing=[*source.options.get("missing", ()), codes])
        case {"types": dict(types)} if from_file:
            return partial(source.retype, types)
    return None


def overrides(source: Source) -> dict[str, Callable[[], object]]:
    """A sentence on each override that has no control of its own, and what undoes it."""
    words = {
        "validation": "The rows are treated as independent",
        "literal_in": f"Every value of {listing(source.literal_in)} is taken as real",
        "vouched": f"{listing(source.vouched)} will be kept",
    }
    return {
        f"{words[name]}, as you asked.": partial(setattr, source, name, usual)
        for name in words
        if getattr(source, name) != (usual := source.trait_defaults(name))
    }
