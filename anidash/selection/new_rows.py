"""Reading a later file as the decision's own file was read."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from anidash.data.survival import survival_target
from anidash.data.target import RECONSTRUCTION, SURVIVAL
from anidash.errors import InputError
from anidash.io.names import find_column
from anidash.io.options import Options
from anidash.io.reading import Reading
from anidash.phrases import listing
from anidash.selection.decision import Decision

SPELLING = "decimal", "day_first"
LAYOUT = "sheet", "header_row", "first_row", "transpose", "separator"


def read_new_rows(
    decision: Decision, read: Callable[[Options], Reading], **given: Any
) -> tuple[Reading, pd.DataFrame]:
    """The file as it stands, and its table under the decision's names.

    Types and missing codes carry over. So do the decimal mark and the order of dates, if the file
    has the same separator. The layout does only if the kept columns are not found without it, since
    a header row in the wrong place would lose rows. The options that are ``given`` win.
    """
    saved = decision.reading
    given = {name: own for name, own in given.items() if own is not None}
    given["missing"] = [*saved.get("missing", ()), *Options(missing=given.get("missing")).missing]  # type: ignore[misc]
    given["types"] = _types(decision) | dict(given.get("types", {}))
    failures = []
    for names in [SPELLING, (*SPELLING, *LAYOUT)][: 1 + any(name in saved for name in LAYOUT)]:
        inherited = {name: saved[name] for name in names if name in saved}
        try:
            options = Options(**(inherited | given), inherited=True)
            reading = read(options)
            if reading.separator != saved.get("separator") and inherited.keys() & SPELLING:
                own = replace(
                    options, decimal=given.get("decimal"), day_first=given.get("day_first")
                )
                reading = read(own)
            return reading, renamed(decision, reading.frame)
        except InputError as error:
            failures.append(error)
    raise failures[0]


def to_check(decision: Decision, table: pd.DataFrame) -> dict[str, Any]:
    """The arguments of `check`: the target, groups and weights too, if the table has them."""
    reference, saved = decision.outcome.reference, decision.reading
    found: dict[str, Any] = {"X": table, "y": None, "groups": None, "sample_weight": None}
    names = list(reference.target_columns if reference else ())
    if decision.target.task != RECONSTRUCTION and set(names) <= set(table.columns):
        found["y"] = table[names]
        if decision.target.task == SURVIVAL:
            event, time = (table[name] for name in names)
            found["y"] = survival_target(time, event, saved.get("event"), required=False)
    if saved.get("weights") in table.columns:
        found["sample_weight"] = table[saved["weights"]]
    return found


def _types(decision: Decision) -> dict[str, str]:
    """Or a short file's codes could pass for numbers, and its empty column for anything."""
    kinds = {
        own.name: own.kind for own in decision.outcome.selection.columns if own.verdict == "keep"
    }
    target = decision.target
    if target.classes is not None and target.classes.dtype.kind in "OU":
        kinds[target.names[0]] = "category"
    return {str(name): kind for name, kind in kinds.items() if kind in ("category", "date")}


def renamed(decision: Decision, table: pd.DataFrame) -> pd.DataFrame:
    """A name is known in any letter case, and a number as its text."""
    reference, column = decision.outcome.reference, decision.outcome.selection.validation_column
    wanted = [*decision.names, *(reference.target_columns if reference else ()), column]
    present, names = set(table.columns), dict[Hashable, Hashable]()
    spare = table.drop(columns=[name for name in wanted if name in present]).iloc[:0]
    for name in wanted if spare.shape[1] else ():
        if name is not None and name not in present:
            with suppress(InputError):
                names.setdefault(find_column(spare, name, suggest=False), name)
    table = table.rename(columns=names) if names else table
    if absent := [name for name in decision.inputs if name not in table.columns]:
        raise InputError(f"The table lacks {listing(absent)}; give every kept column.")
    return table
