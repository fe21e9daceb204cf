"""A later file: reading it as the decision's own file was read, and adding predictions."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from anidash.decision.check import Check
from anidash.decision.checking import check_decision
from anidash.decision.decision import Decision
from anidash.errors import InputError
from anidash.io.chosen import chosen_types
from anidash.io.options import Options
from anidash.io.reading import read_typed
from anidash.io.typed import TypedTable
from anidash.parallel.progress import SILENT, Reporter
from anidash.phrases import listing
from anidash.targets.survival import Survival, event_flags

INHERITED_LAYOUT = "sheet", "header_row", "first_row", "transpose", "separator"
CELLS_AT_ONCE = 500_000
OUTSIDE = "outside"


@dataclass(frozen=True, eq=False)
class NewRows:
    """``typed`` has every cell as it stands. ``frame`` has the columns that the decision has a use
    for, read and under its names."""

    typed: TypedTable
    frame: pd.DataFrame
    decimal: str
    notes: list[str]


def read_new_rows(decision: Decision, source: Any, to_check: bool, **given: Any) -> NewRows:
    """From a file, or from a function that opens one, or from a data frame.

    To predict, only the kept columns are read. ``to_check`` adds the target, and whichever others
    can be read. The ``given`` options of `read_table` win over the first file's.
    """
    saved = decision.reading
    given = {name: value for name, value in given.items() if value is not None}
    given["missing"] = [
        *saved.get("missing", ()),
        *Options(missing=given.get("missing")).codes_as_given,
    ]
    options = Options(**given, inherited=True)
    typed = _typed(decision, source, options)
    file_names = dict(
        zip(decision.renamed(typed.frame.iloc[:0]).columns, typed.frame.columns, strict=True)
    )
    kinds = _kinds(decision, to_check)
    kinds = {
        file_names[name]: kind for name, kind in kinds.items() if name in file_names
    } | chosen_types(list(typed.frame.columns), options)
    needed = {file_names.get(name) for name in (*decision.inputs, *decision.target.columns)}
    usual = {
        file_names[name]: way
        for name, way in _conventions(decision, typed.separator).items()
        if name in file_names
    }
    frame, decimal, notes = typed.read(kinds, kinds.keys() - needed, options, usual)
    frame = frame.rename(columns={theirs: ours for ours, theirs in file_names.items()})
    if (
        isinstance(decision.kind, Survival)
        and (event := decision.target.columns[0]) in frame.columns
    ):
        frame[event] = event_flags(frame[event], saved.get("event"), required=False)
    if typed.separator == saved.get("separator"):
        decimal = options.decimal or saved.get("decimal", decimal)
    return NewRows(typed, frame, decimal, notes)


def _typed(decision: Decision, source: Any, options: Options) -> TypedTable:
    """The first file's encoding and layout apply only if the kept columns are not found without
    them, since a header row in the wrong place would lose rows."""
    saved, failures = decision.reading, []
    inherited = {
        name: saved[name]
        for name in INHERITED_LAYOUT
        if name in saved and not getattr(options, name)
    }
    # Text that is valid UTF-8 is hardly ever in another encoding, and a later export may be.
    encodings = (
        ["utf-8", saved["encoding"]]
        if "encoding" in saved and not options.encoding
        else [options.encoding]
    )
    for layout, encoding in product([{}, inherited][: 1 + bool(inherited)], encodings):
        try:
            if isinstance(source, pd.DataFrame):
                typed = TypedTable(source, {}, None, [])
            else:
                typed = read_typed(
                    source() if callable(source) else source,
                    replace(options, encoding=encoding, **layout),
                )
            names = decision.renamed(typed.frame.iloc[:0]).columns
            if absent := [name for name in decision.inputs if name not in names]:
                raise InputError(f"The table lacks {listing(absent)}; give every kept column.")
            return typed
        except InputError as error:
            failures.append(error)
    raise failures[len(encodings) - 1]


def _kinds(decision: Decision, to_check: bool) -> dict[Any, str]:
    kinds = dict(zip(decision.names, decision.encoder.kinds, strict=True))
    if not to_check:
        return {name: kinds[name] for name in decision.inputs}
    roles = {
        decision.selection.validation_column: "category",
        decision.reading.get("weights"): "number",
    }
    return roles | kinds | decision.kind.column_kinds


def _conventions(decision: Decision, separator: str | None) -> dict[Hashable, str]:
    """How each column was written. A file with another separator comes from another program."""
    saved = decision.reading
    ways = dict(saved.get("conventions", {}))
    if separator != saved.get("separator", separator):
        return {name: way for name, way in ways.items() if way == "mark"}
    order = {None: None, True: "day", False: "month"}[saved.get("day_first")]
    mark = saved.get("decimal", "." if "separator" in saved else None)
    kinds = _kinds(decision, to_check=True).items()
    return {name: way for name, kind in kinds if (way := order if kind == "date" else mark)} | ways


def arguments_of_check(decision: Decision, table: pd.DataFrame) -> dict[str, Any]:
    """The names of the columns that hold ``y`` and ``sample_weight``, if the table has them."""
    names, weights = list(decision.target.columns), decision.reading.get("weights")
    found = {"y": names if names and set(names) <= set(table.columns) else None}
    return found | {"sample_weight": weights if weights in table.columns else None}


def check_new_rows(decision: Decision, table: pd.DataFrame, groups: Any = None) -> Check:
    named = arguments_of_check(decision, table)
    y, weights = (None if name is None else table[name] for name in named.values())
    return check_decision(decision, table, y, groups, weights)


@dataclass
class Predictions:
    """A new table as it was typed, with predictions beside it. A plain fault is refused."""

    decision: Decision
    rows: NewRows
    times: Sequence[float] = ()
    n_outside: int = 0
    """Rows written so far that are unlike any that the model learnt from."""

    def __post_init__(self) -> None:
        self.decision.require_model()
        self._frame, notes = self.decision.prepared(self.rows.frame)
        if faults := self.decision.faults(self._frame):
            raise InputError(f"{faults[0][:-1]}; correct it, since no prediction could be trusted.")
        self.notes = [*self.rows.notes, *notes, *self.decision.unmapped(self._frame)]

    def csv(self, report: Reporter = SILENT) -> Iterator[bytes]:
        """A stretch of rows at a time."""
        decision, typed = self.decision, self.rows.typed
        step = max(CELLS_AT_ONCE // typed.frame.shape[1], 1)
        for start in range(0, len(typed.frame), step):
            report(start / len(typed.frame), "Predicting")
            rows = self._frame.iloc[start : start + step]
            outputs, calibration = (
                decision.predictor.outputs(rows[decision.inputs]),
                decision.predictor.calibration,
            )
            added = decision.kind.prediction_columns(
                outputs, calibration, decision.predicted, self.times
            )
            added[OUTSIDE] = marks = _outside(decision, rows)
            self.n_outside += int((marks != "").sum())
            more = pd.DataFrame(
                {_unused(name, typed.frame.columns): added[name] for name in added}, rows.index
            )
            table = pd.concat([typed.frame.iloc[start : start + step], more], axis=1)
            yield typed.to_csv(table, self.rows.decimal, header=start == 0)


def _outside(decision: Decision, rows: pd.DataFrame) -> np.ndarray:
    """For each row, the kept columns whose value is unlike any that the model learnt from."""
    marks = np.full(len(rows), "", object)
    for profile in decision.expectations.profiles if decision.expectations else ():
        outside, name = profile.outside(profile.read(rows[profile.name])), profile.name
        marks[outside] = [f"{mark}; {name}" if mark else str(name) for mark in marks[outside]]
    return marks


def _unused(name: str, taken: pd.Index) -> str:
    return _unused(f"{name} (new)", taken) if name in taken else name
