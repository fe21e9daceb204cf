"""Value axes whose range is known before drawing, so that labels can be placed without overlap."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import isotonic_regression

from anidash.plots import theme
from anidash.plots.theme import Spec

PADDING = 0.04
LABEL_HEIGHT = 0.058
"""One line of text, as a share of the height of the smallest plot area."""


@dataclass(frozen=True)
class Scale:
    """The values from ``low`` to ``high``. ``percent`` writes shares as percentages.

    A log axis has no place for zero, so with ``zero`` its low end stands for it.
    """

    low: float
    high: float
    log: bool = False
    percent: bool = False
    zero: bool = False
    whole: bool = False

    @classmethod
    def logarithmic(cls, values: Any) -> "Scale":
        """A log scale for values that are positive or zero."""
        positive = [float(value) for value in values if value > 0] or [1.0]
        zero = min(values) <= 0
        return cls(min(positive) / (2 if zero else 1), max(positive), log=True, zero=zero)

    @classmethod
    def of_counts(cls, counts: Any) -> "Scale":
        """Linear for a few columns. For many it is logarithmic, since the first few decide."""
        if max(counts) > 12:
            return cls.logarithmic(counts)
        return cls(float(min(counts)), float(max(counts)), whole=True)

    @classmethod
    def of_errors(cls, errors: Any, metric: str) -> "Scale":
        """Linear from zero, or logarithmic for squared errors that differ more than fivefold."""
        values = np.asarray(errors, float)
        values = values[np.isfinite(values)]
        low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
        rate = metric == "error rate"
        if not rate and low > 0 and high > 5 * low:
            return cls(low, high, log=True)
        return cls(0.0, high or (0.1 if rate else 1.0), percent=rate)

    @property
    def range(self) -> list[float]:
        """The padded range, in plotly's units: exponents on a log axis."""
        low, high = self._position(self.low), self._position(self.high)
        padding = PADDING * (high - low) or 0.5
        return [low - padding, high + padding]

    @property
    def ends(self) -> list[float]:
        """The values at the very edges of the plot."""
        return [10.0**end if self.log else end for end in self.range]

    def share(self, value: float) -> float:
        """How far along the axis a value lies, from 0 to 1."""
        low, high = self.range
        return (self._position(value) - low) / (high - low)

    def clip(self, values: Any) -> np.ndarray:
        return np.clip(values, self.low, self.high)

    def words(self, value: float) -> str:
        """A value as plain text."""
        return f"{value:.1%}" if self.percent else number(value)

    def axis(self, title: str) -> Spec:
        if self.whole:
            return theme.axis(title, range=self.range, dtick=1)
        if not self.log:
            digits = {"tickformat": ".1~%"} if self.percent else {"exponentformat": "SI"}
            return theme.axis(title, range=self.range, nticks=7, **digits)
        low, high = self.range
        steps = (1, 2, 5) if high - low < 2.1 else (1, 3) if high - low < 3 else (1,)
        powers = range(math.floor(low), math.ceil(high) + 1, math.ceil((high - low) / 6))
        ticks = [step * 10.0**power for power in powers for step in steps]
        ticks = [tick for tick in ticks if low <= math.log10(tick) <= high]
        if len(ticks) < 2:
            ticks = sorted({self.low, self.high})
        if self.zero:
            ticks = [self.low, *(tick for tick in ticks if self.share(tick) > 0.1)]
        words = ["0" if self.zero and tick == self.low else number(tick) for tick in ticks]
        return theme.axis(title, type="log", range=self.range, tickvals=ticks, ticktext=words)

    def _position(self, value: float) -> float:
        return math.log10(max(value, 1e-300)) if self.log else value


def number(value: float) -> str:
    """Three significant digits, with no exponent for everyday sizes."""
    if 1000 <= abs(value) < 1e6:
        return f"{float(f'{value:.3g}'):,.0f}"
    if 0 < abs(value) < 1e-3:
        digits, power = f"{value:.2e}".split("e")
        return f"{float(digits):g}e{int(power)}"
    return f"{value:.3g}".replace("e+0", "e").replace("e+", "e")


def spread_apart(positions: Sequence[float], gap: float) -> np.ndarray:
    """The nearest positions within 0 to 1 that keep their order and lie ``gap`` apart."""
    order = np.argsort(positions, kind="stable")
    gap = min(gap, 1 / max(len(order) - 1, 1))
    steps = gap * np.arange(len(order))
    # With the gaps taken out, staying apart only means not decreasing.
    packed = isotonic_regression(np.asarray(positions)[order] - steps).x
    result = np.empty(len(order))
    result[order] = np.clip(packed, 0, 1 - steps[-1]) + steps
    return result


def end_labels(scale: Scale, lines: Sequence[tuple[str, float, str]]) -> list[Spec]:
    """Names in the right margin for lines given as (escaped name, last value, colour)."""
    heights = spread_apart([scale.share(value) for _, value, _ in lines], LABEL_HEIGHT)
    place = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "middle", "xshift": 2}
    return [
        theme.label(words, 1, float(height), colour, **place)
        for (words, _, colour), height in zip(lines, heights, strict=True)
    ]
