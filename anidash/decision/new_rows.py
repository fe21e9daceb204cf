"""A later file: reading it as the decision's own file was read, and writing predictions beside
it."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from anidash.decision.decision import Decision
from anidash.errors import InputError
from anidash.io.names import find_column
from anidash.io.options import Options
from anidash.io.reading import Reading
from anidash.parallel.progress import SILENT, Reporter
from anidash.phrases import listing
from anidash.targets.survival import Survival, survival_target

SPELLING = "decimal", "day_first"
LAYOUT = "sheet", "header_row", "first_row", "transpose", "separator"
CELLS_AT_ONCE = 500_000
OUTSIDE = "outside"


def read_new_rows(
    decision: Decision, read: Callable[[Options], Reading], **given: Any
) -> tuple[Reading, pd.DataFrame]:
    """The file as it stands, and its table under the decision's names.

    Types and missing codes carry over. So do the decimal mark and the order of dates, if the file
    has the same separator. The layout does only if the kept columns are not found without it, since
    a header row in the wrong place would lose rows. The options that are ``given`` win.
    """
    saved = decision.reading
    given = {name: value for name, value in given.items() if value is not None}
    given["missing"] = [*saved.get("missing", ()), *Options(missing=given.get("missing")).missing]  # type: ignore[misc]
    given["types"] = _types(decision) | dict(given.get("types", {}))
    failures = []
    for names in [SPELLING, (*SPELLING, *LAYOUT)][: 1 + any(name in saved for name in LAYOUT)]:
        inherited = {name: saved[name] for name in names if name in saved}
        try:
            options = Options(**(inherited | given), inherited=True)
            reading = read(options)
            if reading.separator != saved.get("separator") and inherited.keys() & SPELLING:
                without_spelling = replace(
                    options, decimal=given.get("decimal"), day_first=given.get("day_first")
                )
                reading = read(without_spelling)
            return reading, renamed(decision, reading.frame)
        except InputError as error:
            failures.append(error)
    raise failures[0]


def to_check(decision: Decision, table: pd.DataFrame) -> dict[str, Any]:
    """The arguments of `check`: the target, groups and weights too, if the table has them."""
    saved = decision.reading
    found: dict[str, Any] = {"X": table, "y": None, "groups": None, "sample_weight": None}
    names = list(decision.target.columns)
    if names and set(names) <= set(table.columns):
        found["y"] = table[names]
        if isinstance(decision.kind, Survival):
            event, time = (table[name] for name in names)
            found["y"] = survival_target(time, event, saved.get("event"), required=False)
    if saved.get("weights") in table.columns:
        found["sample_weight"] = table[saved["weights"]]
    return found


def _types(decision: Decision) -> dict[str, str]:
    """Or a short file's codes could pass for numbers, and its empty column for anything."""
    kinds = {
        column.name: column.kind
        for column in decision.selection.columns
        if column.verdict == "keep"
    }
    target = decision.target
    if target.classes is not None and target.classes.dtype.kind in "OU":
        kinds[target.names[0]] = "category"
    return {str(name): kind for name, kind in kinds.items() if kind in ("category", "date")}


def renamed(decision: Decision, table: pd.DataFrame) -> pd.DataFrame:
    """A name is known in any letter case, and a number as its text."""
    column = decision.selection.validation_column
    wanted = [*decision.names, *decision.target.columns, column]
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


def with_predictions(
    decision: Decision, table: pd.DataFrame, report: Reporter = SILENT
) -> Iterator[pd.DataFrame]:
    """A stretch of rows at a time. A plain fault in a kept column is refused before the first."""
    frame = decision.frame(table)
    if faults := decision.faults(frame):
        raise InputError(f"{faults[0][:-1]}; correct it, since no prediction could be trusted.")
    step = max(CELLS_AT_ONCE // frame.shape[1], 1)
    for start in range(0, len(frame), step):
        report(start / len(frame), "Predicting")
        rows = frame.iloc[start : start + step]
        outputs, calibration = decision.outputs(rows, warn=False), decision.predictor.calibration
        added = decision.kind.prediction_columns(outputs, calibration, decision.predicted)
        added[OUTSIDE] = _outside(decision, rows)
        names = [_unused(name, table.columns) for name in added]
        more = pd.DataFrame(dict(zip(names, added.values(), strict=True)), rows.index)
        yield pd.concat([table.iloc[start : start + step], more], axis=1)


def _outside(decision: Decision, rows: pd.DataFrame) -> np.ndarray:
    """For each row, the kept columns whose value is unlike any that the model learnt from."""
    marks = np.full(len(rows), "", object)
    known = decision.without_sentinels(rows[decision.inputs])
    for profile in decision.expectations.profiles if decision.expectations else ():
        outside, name = profile.outside(profile.read(known[profile.name])), profile.name
        marks[outside] = [f"{mark}; {name}" if mark else str(name) for mark in marks[outside]]
    return marks


def _unused(name: str, taken: pd.Index) -> str:
    return _unused(f"{name} (new)", taken) if name in taken else name
