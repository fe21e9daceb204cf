"""Gains, changes and swaps as signed steps of the measure that decided."""

from collections.abc import Hashable
from dataclasses import dataclass
from math import isfinite

from anidash.phrases import amount
from anidash.results.measure import measure_of
from anidash.results.selection import Difference, Estimate, Selection


@dataclass(frozen=True)
class Gain:
    """One step from the baseline to the kept columns' figure: a column, or a whole bundle."""

    label: Hashable
    columns: tuple[Hashable, ...]
    before: float
    step: Estimate

    @property
    def after(self) -> float:
        return self.before + self.step.value


def gains_of(selection: Selection) -> list[Gain]:
    """The kept columns' steps, best column first."""
    measure, gains, so_far = measure_of(selection), [], 0.0
    kept = [column for column in selection.ranked if column.verdict == "keep"]
    bundles = set()
    for column in kept:
        if column.gain is None or column.bundle in bundles:
            continue
        label, names = column.name, [column.name]
        if column.bundle is not None:
            bundles.add(column.bundle)
            label, names = column.bundle, [own.name for own in kept if own.bundle == column.bundle]
        fall = measure.rise(column.gain)
        rise = Estimate(-fall.value, -fall.high, -fall.low)
        before = measure.after(selection.baseline, so_far)
        step = measure.step(selection.baseline, rise, so_far)
        gains.append(Gain(label, tuple(names), before, step))
        so_far += rise.value
    return gains


def gains_by_column(selection: Selection) -> dict[Hashable, Estimate]:
    return {name: gain.step for gain in gains_of(selection) for name in gain.columns}


def step_of(selection: Selection, difference: Difference | None) -> Estimate:
    """What a column's ``change`` or ``swap`` does to the kept columns' figure."""
    if difference is None:
        return Estimate()
    measure = measure_of(selection)
    return measure.step(selection.metrics, measure.rise(difference))


def signed(value: float) -> str:
    """A step to two digits, or nothing if it is unknown.

    >>> signed(4321.0), signed(-0.01234), signed(0.0)
    ('+4,300', '−0.012', '0')
    """
    if not isfinite(value):
        return ""
    text = amount(value, digits=2)
    return f"+{text}" if value > 0 else text


def signed_interval(step: Estimate) -> str:
    if not (isfinite(step.low) and isfinite(step.high)):
        return ""
    return f"{signed(step.low)} to {signed(step.high)}"


def span(step: Estimate) -> str:
    """A step with its interval.

    >>> span(Estimate(-3.7, -6.4, -1.0))
    '−3.7 (−6.4 to −1)'
    """
    interval = signed_interval(step)
    return f"{signed(step.value)} ({interval})" if interval else signed(step.value)
