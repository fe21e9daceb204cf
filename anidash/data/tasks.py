"""Which task a target poses, for callers that take more than classes and numbers."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from anidash.data import survival
from anidash.data.encoding import SET_ASIDE, Encoder
from anidash.data.limits import MAX_ENCODED_CELLS, MAX_REBUILT
from anidash.data.parts import fit_part
from anidash.data.target import (
    CLASSIFICATION,
    MIXED,
    RECONSTRUCTION,
    REGRESSION,
    SURVIVAL,
    Target,
    as_target_frame,
    fit_parts,
    holds_classes,
    is_survival_record,
)
from anidash.errors import InputError
from anidash.phrases import listing, quoted

FURTHER_TASKS = SURVIVAL, MIXED, RECONSTRUCTION


def read_target(
    frame: pd.DataFrame, y: Any, task: str, further: Collection[str]
) -> tuple[pd.DataFrame, str, list[str]]:
    """y as a table; its task, which may still be "auto" for classes or numbers; and notes."""
    choices = ["auto", CLASSIFICATION, REGRESSION, *({SURVIVAL} & set(further))]
    if task not in choices:
        raise InputError(f"task cannot be {task!r}; choose {listing(choices, 'or')}.")
    if y is None and RECONSTRUCTION in further and task == "auto":
        return pd.DataFrame(index=frame.index), RECONSTRUCTION, []
    table = as_target_frame(y)
    if is_survival_record(y) or task == SURVIVAL:
        if SURVIVAL not in further or task not in ("auto", SURVIVAL):
            raise InputError(
                "y is a record array of events and times, which only ANISelector and discover "
                "take, with no other task."
            )
        return survival.from_pair(table), SURVIVAL, []
    if SURVIVAL in further and task == "auto":
        if survival.is_survival_pair(table):
            table = survival.from_pair(table)
            event, time = map(quoted, table.columns)
            return table, SURVIVAL, [f"{time} and {event} were read as a survival time and event."]
        if table.shape[1] == 1:
            survival.refuse_a_lone_time(frame, table.iloc[:, 0])
    if MIXED in further and table.shape[1] > 1 and task != REGRESSION:
        told = table.attrs.get("types", {})
        if task != "auto" or any(holds_classes(own, told.get(name)) for name, own in table.items()):
            return table, MIXED, []
    return table, task, []


def own_columns(frame: pd.DataFrame, encoder: Encoder, without: Collection[int] = ()) -> Target:
    """The table's usable columns as targets, less those at the positions ``without``."""
    used = [j for j, kind in enumerate(encoder.kinds) if kind not in SET_ASIDE and j not in without]
    if len(used) < 2:
        raise InputError("With no target, at least two usable columns are needed; add some.")
    counts = np.where(np.equal(encoder.kinds, "category"), encoder.distinct, 1)[used]
    if counts.sum() > MAX_REBUILT or counts.sum() * len(frame) > MAX_ENCODED_CELLS:
        raise InputError(
            f"With no target, the table may have {MAX_REBUILT:,} columns, counting each level of a "
            f"category as one, and {MAX_ENCODED_CELLS:,} such cells; this has {counts.sum():,} "
            f"columns in {len(frame):,} rows, so leave some out."
        )
    kinds = [kind.replace("boolean", "category") for kind in encoder.kinds]
    parts = [fit_part(frame.iloc[:, j], kinds[j], j) for j in used]
    return fit_parts(RECONSTRUCTION, parts, frame.iloc[:, used])
