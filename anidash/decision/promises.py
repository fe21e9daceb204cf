"""Whether the error and the calibration are as promised, and whether a dropped column would
help."""

from collections.abc import Hashable
from dataclasses import dataclass
from math import ceil
from typing import Literal

import numpy as np
from scipy import stats

from anidash.core.resampling import standard_error
from anidash.results.check import CalibrationCheck, ErrorCheck, Status
from anidash.results.selection import Selection
from anidash.stats.basis import Curves
from anidash.stats.figures import Estimate
from anidash.stats.score_test import ScoreTest
from anidash.targets.kind import Forecast
from anidash.targets.measure import Measure

ERROR_FALSE_ALARMS = 0.02
"""For all the targets together. The dropped columns get half as much again."""
BROKEN_LOSS_RATIO, HOLDS_LOSS_RATIO = 1.3, 1.75
"""Multiples of the promised loss. Broken needs the first to be passed, and a test of no rise to
fail. Holds needs the second to be ruled out with 95% confidence."""
MIN_ROWS, MIN_UNITS = 50, 10
"""A smaller sample can miss the rare large errors, and so overstate its own precision."""
MIN_EVENTS = 5
N_BINS, MAX_CALIBRATION_GAP, MAX_EVENT_RATIO = 5, 0.1, 1.5
"""Calibration is off if coverage or probabilities are clearly further than this from the claim, or
if events come clearly more than so many times as fast or as slowly."""
AUDITED_SHARE = 0.1
"""An audit is sized to find a dropped column that explains this share of the variation."""


@dataclass(frozen=True)
class Promise:
    """One target's cross-validated loss, in its own units.

    Attributes
    ----------
    noise : float
        The loss's standard error, over the loss.
    spread : float
        The same for a single row, with the design effect.
    floor : float
        A loss so small that any under it is as good.
    """

    name: Hashable
    loss: float
    baseline: float
    noise: float
    spread: float
    floor: float

    @property
    def rows_needed(self) -> int:
        """For "holds" 4 times in 5, if nothing has changed."""
        spread = self.spread * self.loss / max(self.loss, self.floor)
        return max(ceil((2.5 * spread / np.log(HOLDS_LOSS_RATIO)) ** 2), MIN_ROWS)


@dataclass(frozen=True)
class NewLosses:
    """One target's losses on the new rows that have it, and the baseline's."""

    model: np.ndarray
    baseline: np.ndarray
    weights: np.ndarray
    units: np.ndarray
    """Codes from 0."""
    expected: float
    """What the model itself expects of them."""
    n_events: int
    forecast: Forecast | None

    def mean(self, values: np.ndarray) -> float:
        return float(np.average(values, weights=self.weights))

    def standard_error(self, values: np.ndarray) -> float:
        return standard_error(values, self.weights, self.units) if self.units.max() else np.inf


def check_error(promise: Promise, measure: Measure, new: NewLosses, n_targets: int) -> ErrorCheck:
    """Rises are logarithms of the ratio to the promised loss, and noises their standard errors."""
    freedom, n_rows = max(int(new.units.max()), 1), len(new.model)
    loss, baseline = new.mean(new.model), new.mean(new.baseline)
    level, promised = max(loss, promise.floor), max(promise.loss, promise.floor)
    noise, critical = (
        new.standard_error(new.model / level),
        stats.t.isf(ERROR_FALSE_ALARMS / n_targets, freedom),
    )
    rise, allowance = np.log(level / promised), np.log(max(new.expected / promised, 1))
    # A weak model cannot double its error, but it can lose all of its advantage.
    advantage = (promise.baseline - max(promise.loss, new.expected)) / promise.baseline * baseline
    unsure = level * new.standard_error((new.model - new.baseline) / level)
    useless = advantage > 0 and loss >= max(baseline, promise.loss)
    enough = new.n_events >= MIN_EVENTS
    calibration = None
    if new.forecast is not None:
        calibration = _calibration(new.forecast, new, critical if enough else np.inf)
    cause: Literal["", "worse", "useless", "calibration"] = ""
    # A concordance needs events. A batch of one class can still show a Brier score to be worse.
    judged = enough or not calibration or calibration.claim != "events"
    if judged and rise - allowance > max(
        np.log(BROKEN_LOSS_RATIO), critical * np.hypot(noise, promise.noise)
    ):
        cause = "worse"
    elif enough and useless and loss - baseline + advantage / 2 > critical * unsure > 0:
        cause = "useless"
    elif calibration and calibration.is_off:
        cause = "calibration"

    # The upper bound of the rise must stay under that of "holds". Its distance shrinks as √n.
    reach = stats.t.isf(0.05, freedom) * max(
        noise, promise.spread * promise.loss / promised / np.sqrt(n_rows)
    )
    room = np.log(HOLDS_LOSS_RATIO) - rise
    shortfalls = [MIN_ROWS / n_rows, MIN_UNITS / (freedom + 1), MIN_EVENTS / max(new.n_events, 0.5)]
    status: Status = (
        "broken" if cause else "holds" if reach < room and max(shortfalls) <= 1 else "unclear"
    )
    rows_needed = None
    if max(shortfalls) > 1:
        rows_needed = ceil(max(promise.rows_needed, 2 * max(shortfalls[1:]) * n_rows))
    elif room > reach / 4:
        rows_needed = ceil(2 * n_rows * (reach / room) ** 2)

    def interval(value: float, relative: float, quantile: float) -> Estimate:
        ratio = float(np.exp(min(quantile * relative, 50)))
        return measure.of_loss(Estimate(value, value / ratio, value * ratio))

    return ErrorCheck(
        name=promise.name,
        measure=measure.name,
        promised=interval(promise.loss, promise.noise, 1.96),
        now=interval(max(loss, 0), noise, stats.t.isf(0.025, freedom)),
        baseline=measure.of_loss(Estimate(baseline)).value,
        status=status,
        n_rows=n_rows,
        n_events=new.n_events,
        rows_needed=rows_needed if status == "unclear" else None,
        cause=cause,
        harder=bool(allowance > np.log(BROKEN_LOSS_RATIO)),
        calibration=calibration,
    )


def _calibration(forecast: Forecast, new: NewLosses, critical: float) -> CalibrationCheck:
    """Over all rows. Probabilities are also tested for being too extreme, or too timid."""
    expected, observed = new.mean(forecast.expected), new.mean(forecast.observed)
    gaps = forecast.observed - forecast.expected
    if forecast.claim == "events":
        ratio = np.log((observed + 1e-9) / (expected + 1e-9))
        noise = new.standard_error(forecast.observed - np.exp(ratio) * forecast.expected) / (
            observed + 1e-9
        )
        is_off = abs(ratio) - critical * noise / 2 > np.log(MAX_EVENT_RATIO)
    elif forecast.claim == "coverage":
        is_off = -new.mean(gaps) - critical * new.standard_error(gaps) > MAX_CALIBRATION_GAP
    else:
        contrasts = gaps, gaps * np.sign(forecast.expected - expected)
        is_off = any(
            abs(new.mean(gap)) - critical * new.standard_error(gap) > MAX_CALIBRATION_GAP
            for gap in contrasts
        )
    parts = np.array_split(
        np.argsort(forecast.order, kind="stable"), min(N_BINS, len(gaps) // 10 + 1)
    )
    means = [
        np.average([forecast.expected[rows], forecast.observed[rows]], 1, new.weights[rows])
        for rows in parts
    ]
    return CalibrationCheck(
        forecast.claim,
        expected,
        observed,
        tuple((float(a), float(b)) for a, b in means),
        bool(is_off),
    )


def explained_errors(
    curves: Curves, residuals: np.ndarray, units: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each column, where it was measured: the mean square of the (row, output) ``residuals``
    that it explains beyond chance; the standard error of the root of that; and a p-value.
    """
    test = ScoreTest.of(curves, residuals - residuals.mean(axis=0), units, conservative=True)
    of_values = ~curves.marks_gaps
    # Two classes' residuals are one and the same, but for their sign.
    n_copies = 2 if residuals.shape[1] == 2 and np.abs(residuals.sum(axis=1)).max() < 1e-4 else 1
    n_measured = np.full(curves.n_columns, len(residuals))
    for j, gaps in curves.gaps.items():
        n_measured[j] -= gaps.sum()
    explained = np.maximum(test.total(test.squares - test.variances, of_values), 0) / n_measured
    variance = test.total(test.variances, of_values) / np.maximum(curves.by_column(of_values), 1)
    return explained, np.sqrt(variance / n_measured), test.trend_or_shape(of_values, n_copies)


def audit_size(selection: Selection, promises: tuple[Promise, ...]) -> int:
    """Enough rows to check the error, and to find 9 times in 10 a dropped column that is worth
    it."""
    dropped = selection.named("undecided", "replaceable", "drop")
    n_dropped = len(dropped)
    if selection.kind.rebuilds_columns:
        promises, n_dropped = (
            tuple(promise for promise in promises if promise.name in dropped) or promises,
            0,
        )
    rows = float(np.median([promise.rows_needed for promise in promises]))
    if n_dropped:
        left = np.mean([min(promise.loss / promise.baseline, 1) for promise in promises])
        deviates = stats.norm.isf(ERROR_FALSE_ALARMS / 8 / n_dropped) + 1.28
        rows = max(rows, deviates**2 * (left + 3 * AUDITED_SHARE) / AUDITED_SHARE)
    return 50 * ceil(rows / 50)
