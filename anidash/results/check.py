"""The result of checking a decision on new rows."""

from collections.abc import Hashable
from dataclasses import dataclass
from math import nan
from typing import Literal

from anidash.stats.figures import Estimate

Status = Literal["holds", "broken", "unclear"]
State = Literal[
    "fine",
    # Faults of a kept column
    "empty",
    "gaps",  # Many more rows have no value.
    "stuck",  # One value fills many more rows of a measurement.
    "other units",
    "unreadable",  # Text in place of numbers, or no level that the model knows.
    # Drift of a kept column
    "one value",  # A category, or a number with few values, has nearly one left.
    "out of range",
    "new levels",
    # Any other column
    "would help",
    "not given",
]
FAULTS: tuple[State, ...] = ("empty", "gaps", "stuck", "other units", "unreadable")
Lack = Literal["", "target", "model", "new rows", "known classes", "events", "rows"]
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
    affected : (int, int) or None
        The first and the last row in other units, from 1, if not all are.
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
    affected: tuple[int, int] | None = None
    plain: bool = False
    explains: float = nan

    @property
    def is_fault(self) -> bool:
        return self.state in FAULTS

    @property
    def is_news(self) -> bool:
        """Whether there is anything to say of it: a fault, drift, or that it would help."""
        return self.state not in ("fine", "not given")


@dataclass(frozen=True)
class CalibrationCheck:
    """What the predictions claimed and what happened, as means over the rows.

    The claim is that a 90% interval covers, that a class occurs, or that an event does.
    """

    claim: Literal["coverage", "probability", "events"]
    expected: float
    observed: float
    bins: tuple[tuple[float, float], ...]
    """(expected, observed) for equal parts of the rows, from the lowest prediction upwards."""
    is_off: bool


@dataclass(frozen=True)
class ErrorCheck:
    """One target's error, then and now, in ``measure``, with 95% intervals.

    Attributes
    ----------
    cause : str
        Of a broken one: "worse" than promised, "useless" beside guessing, or its "calibration".
    harder : bool
        Whether the model itself expects a clearly higher error on these rows.
    rows_needed : int or None
        For an unclear one, about how many rows would tell, if any number would.
    """

    name: Hashable
    measure: str
    promised: Estimate
    now: Estimate
    baseline: float
    status: Status
    n_rows: int
    n_events: int
    rows_needed: int | None
    cause: Literal["", "worse", "useless", "calibration"] = ""
    harder: bool = False
    calibration: CalibrationCheck | None = None


@dataclass(frozen=True)
class Checked:
    """The status, and all that was found.

    Attributes
    ----------
    lacks : str
        What kept the error from being measured, or from being judged.
    target_faults : tuple of ColumnCheck
        Numeric targets that seem to be in other units.
    unknown_classes : tuple of str
    notes : tuple of str
        What was assumed in reading the new rows.
    """

    status: Status
    n_rows: int
    columns: tuple[ColumnCheck, ...]
    errors: tuple[ErrorCheck, ...]
    lacks: Lack
    rows_needed: int | None
    audit_rows: int
    units: Literal["rows", "groups", "stretches"]
    n_units: int
    target_faults: tuple[ColumnCheck, ...] = ()
    unknown_classes: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
