"""The result of checking a decision on new rows."""

from collections.abc import Hashable
from dataclasses import dataclass
from math import nan
from typing import Literal

from anidash.stats.figures import Estimate

Status = Literal["holds", "broken", "unclear"]
State = Literal[
    "fine",
    # A kept column
    "empty",
    "gaps",  # Many more rows have no value.
    "stuck",  # One value fills many more rows.
    "other units",
    "out of range",
    "new levels",
    # Any other
    "would help",
    "not given",
]
Range = tuple[float, float, float]
"""The 5th, 50th and 95th percentiles."""


@dataclass(frozen=True)
class ColumnCheck:
    """One column in the new rows. Pairs are of then and now.

    Attributes
    ----------
    n_rows : int
        New rows in which it has a value.
    outside, stuck : float
        The shares of those that are unlike any seen before, and that hold the commonest value.
    factor : float
        For other units, by what the values seem multiplied, if that describes them.
    plain : bool
        Whether the fault is so plain that predictions are refused.
    explains : float
        For a dropped column, the share of the target's variation that it explains of the errors.
    """

    name: Hashable
    kept: bool
    state: State
    n_rows: int = 0
    missing: tuple[float, float] = (nan, nan)
    ranges: tuple[Range, Range] | None = None
    outside: float = nan
    stuck: float = nan
    factor: float = nan
    new_levels: tuple[str, ...] = ()
    plain: bool = False
    explains: float = nan

    @property
    def is_fault(self) -> bool:
        return self.state not in ("fine", "not given")


@dataclass(frozen=True)
class ErrorCheck:
    """One target's error, then and now, in ``measure``, with 95% intervals."""

    name: Hashable
    measure: str
    promised: Estimate
    now: Estimate
    baseline: float
    status: Status
    n_rows: int
    rows_needed: int
    useless: bool = False
    """Whether it is broken for being no better than guessing."""


@dataclass(frozen=True)
class Checked:
    """``errors`` is empty if that question could not be asked: ``unasked`` then says why."""

    status: Status
    n_rows: int
    columns: tuple[ColumnCheck, ...]
    errors: tuple[ErrorCheck, ...]
    unasked: Literal["", "no target", "no model"]
    rows_needed: int | None
    audit_rows: int
    units: Literal["rows", "groups", "stretches"]
    n_units: int
    same_rows: bool = False
    """Whether their number and their kept columns' quantiles are those of the decision's rows."""
