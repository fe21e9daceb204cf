"""The plan of validation: which rows are held out together, and whether in time order."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from anidash.phrases import quoted

Kind = Literal["rows", "groups", "blocks", "time"]


@dataclass(frozen=True)
class Plan:
    """How a problem's rows are held out.

    Attributes
    ----------
    kind : "rows", "groups", "blocks" or "time"
    units : int array (n,)
        Codes from 0, shared by rows that stay on one side of every split: a subject, a set of
        copies or a block of neighbours. For "time", stretches whose codes rise with time.
    order : int array (n,) or None
        For "time", each row's rank in time.
    column : label or None
        The column of subjects or of dates that decided.
    chosen : bool
        True if anidash chose the plan from the table, and False if the user said so.
    """

    kind: Kind
    units: np.ndarray
    order: np.ndarray | None = None
    column: Hashable | None = None
    chosen: bool = True

    @property
    def time_ordered(self) -> bool:
        return self.kind == "time"

    @property
    def n_units(self) -> int:
        return int(self.units.max()) + 1

    def take(self, rows: np.ndarray) -> "Plan":
        """The plan of some rows, whose codes and ranks count from 0 again."""
        units = np.unique(self.units[rows], return_inverse=True)[1]
        order = None if self.order is None else self.order[rows].argsort().argsort()
        return replace(self, units=units, order=order)


def describe_held_out(kind: str, column: Hashable | None = None) -> str:
    """What an error was measured on, as part of a sentence.

    >>> describe_held_out("groups", "patient")
    "tested on values of 'patient' that it had not seen"
    """
    if kind == "time":
        by = "" if column is None else f", by {quoted(column)}"
        return f"tested on later rows than it learnt from{by}"
    if kind == "blocks":
        return "tested on blocks of neighbouring rows that it had not seen"
    if kind == "groups":
        what = "groups of rows" if column is None else f"values of {quoted(column)}"
        return f"tested on {what} that it had not seen"
    return "tested on rows that it had not seen"
