"""The kinds of target, and telling which one a y is."""

from typing import Any

import numpy as np
import pandas as pd

from anidash.data import cells
from anidash.data.target import Target, as_target_frame
from anidash.errors import InputError
from anidash.phrases import listing, quoted
from anidash.targets import survival
from anidash.targets.classes import Classes
from anidash.targets.kind import Kind, Use
from anidash.targets.mixed import Mixed, holds_classes
from anidash.targets.no_target import NoTarget
from anidash.targets.numbers import Numbers
from anidash.targets.survival import Survival

KINDS: dict[str, type[Kind]] = {
    kind.name: kind for kind in (Classes, Numbers, Survival, Mixed, NoTarget)
}


def kind_of(target: Target) -> Kind:
    return KINDS[target.task](target)


def read_target(
    frame: pd.DataFrame, y: Any, task: str, use: Use
) -> tuple[pd.DataFrame, str, list[str]]:
    """y as a table; its task, which may still be "auto" for classes or numbers; and notes.

    Only the kinds that allow the caller's ``use`` are considered.
    """
    usable = [kind for kind in KINDS.values() if use in kind.allows]
    choices = ["auto", *(kind.name for kind in usable if "task" in kind.allows)]
    if task not in choices:
        raise InputError(f"task cannot be {task!r}; choose {listing(choices, 'or')}.")
    if y is None and NoTarget in usable and task == "auto":
        return pd.DataFrame(index=frame.index), NoTarget.name, []
    table = as_target_frame(y)
    if survival.is_survival_record(y) or task == Survival.name:
        if Survival not in usable or task not in ("auto", Survival.name):
            raise InputError(
                "y is a record array of events and times, which only ANISelector and discover "
                "take, with no other task."
            )
        return survival.from_pair(table), Survival.name, []
    if Survival in usable and task == "auto":
        if survival.is_survival_pair(table):
            table = survival.from_pair(table)
            if "event" in getattr(y, "attrs", {}):
                return table, Survival.name, []
            event, time = map(quoted, table.columns)
            return (
                table,
                Survival.name,
                [f"{time} and {event} were read as a survival time and event."],
            )
        if table.shape[1] == 1:
            survival.refuse_a_lone_time(frame, table.iloc[:, 0])
    if Mixed in usable and table.shape[1] > 1 and task in ("auto", Classes.name):
        told = table.attrs.get("types", {})
        if task != "auto" or any(
            holds_classes(column, told.get(name)) for name, column in table.items()
        ):
            return table, Mixed.name, []
    return table, task, []


def infer_task(y: Any) -> str:
    """Return "classification" for text, booleans or a few whole numbers, else "regression".

    A type that `read_table`'s ``types`` gave the target decides first.
    """
    table = as_target_frame(y)
    column, told = table.iloc[:, 0].dropna(), table.attrs.get("types")
    types = {told.get(name) for name in table.columns} if isinstance(told, dict) else set()
    if types & {"category", "boolean"}:
        return Classes.name
    if table.shape[1] > 1 or "number" in types:
        return Numbers.name
    if not cells.holds_numbers(column.dtype) and cells.meaning(column) != "number":
        return Classes.name
    numbers = cells.to_numbers(column)
    distinct, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    if len(distinct) <= 2:
        return Classes.name
    if (distinct % 1 != 0).any() or len(distinct) > 30:
        return Numbers.name
    if len(distinct) <= 10:
        close_together = np.ptp(distinct) < 2 * len(distinct)
        return Classes.name if counts.mean() >= (2 if close_together else 5) else Numbers.name
    # Counts and scores thin out towards their ends; codes of classes do not.
    return Classes.name if counts.min() >= max(5, counts.mean() / 3) else Numbers.name


def is_quantity(table: pd.DataFrame, target: Target, inputs: np.ndarray) -> bool:
    """Whether over ten whole numbers that could be classes are a quantity, such as ages.

    They are if the inputs' means change little from one value to the next (von Neumann's ratio). If
    the inputs say nothing, they are unless they count from 0 or 1, as codes do.
    """
    classes, labels, column = target.classes, target.labels, table.iloc[:, 0]
    told = column.name in table.attrs.get("types", {})
    if (
        classes is None
        or labels is None
        or len(classes) <= 10
        or told
        or not cells.holds_numbers(column.dtype)
    ):
        return False
    rows = slice(None, None, len(labels) // 5000 + 1)
    values = pd.DataFrame(inputs[rows, :500])
    groups, spread = values.groupby(labels[rows]), values.var() + 1e-12
    means, noise = groups.mean(), (1 / groups.size()).mean()
    # Chance alone gives each mean the variance `noise`, relative to its input's.
    between, steps = means.var() / spread - noise, (means.diff() ** 2).mean() / 2 / spread - noise
    telling = between > 2 * noise
    return bool(
        steps[telling].sum() < 0.4 * between[telling].sum() if telling.any() else classes[0] > 1
    )
