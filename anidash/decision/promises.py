"""Whether the error is still what was promised, and whether a dropped column would now lower it."""

from collections.abc import Hashable
from dataclasses import dataclass
from math import ceil

import numpy as np
from scipy import stats

from anidash.core.resampling import standard_error
from anidash.results.check import ErrorCheck, Status
from anidash.results.selection import Selection
from anidash.stats.basis import Curves
from anidash.stats.figures import Estimate
from anidash.stats.score_test import ScoreTest
from anidash.targets.measure import Measure

ERROR_FALSE_ALARMS = 0.02
"""For all the targets together. The dropped columns get half as much again."""
BROKEN_LOSS_RATIO, HOLDS_LOSS_RATIO = 1.15, 1.75
"""Multiples of the promised loss. Broken needs the first to be passed, and a test of no rise to
fail. Holds needs the second to be ruled out with 95% confidence."""
MIN_ROWS, MIN_UNITS = 50, 10
"""A smaller sample can miss the rare large errors, and so overstate its own precision."""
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


def check_error(
    promise: Promise,
    measure: Measure,
    losses: np.ndarray,
    constant_losses: np.ndarray,
    weights: np.ndarray,
    units: np.ndarray,
    n_targets: int,
) -> ErrorCheck:
    """From each new row's loss, and that of the baseline."""
    units = np.unique(units, return_inverse=True)[1]
    freedom, n_rows = max(int(units.max()), 1), len(losses)
    loss, baseline = (
        float(np.average(row_losses, weights=weights)) for row_losses in (losses, constant_losses)
    )
    level, promised = max(loss, promise.floor), max(promise.loss, promise.floor)
    noise = standard_error(losses / level, weights, units) if units.max() else np.inf
    usual = promise.spread * promise.loss / promised / np.sqrt(n_rows)
    critical = stats.t.isf(ERROR_FALSE_ALARMS / n_targets, freedom)
    rise = np.log(level / promised)
    worse = rise > max(np.log(BROKEN_LOSS_RATIO), critical * np.hypot(noise, promise.noise))
    # A weak model cannot double its error, but it can lose all of its advantage.
    advantage = (promise.baseline - promise.loss) / promise.baseline * baseline
    differences = (losses - constant_losses) / level
    unsure = level * standard_error(differences, weights, units) if units.max() else np.inf
    useless = loss >= baseline and loss - baseline + advantage / 2 > critical * unsure > 0
    useless &= advantage > 0
    highest = rise + stats.t.isf(0.05, freedom) * max(noise, usual)
    status: Status = "unclear"
    if worse or useless:
        status = "broken"
    elif highest < np.log(HOLDS_LOSS_RATIO) and n_rows >= MIN_ROWS and freedom + 1 >= MIN_UNITS:
        status = "holds"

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
        rows_needed=max(promise.rows_needed, 2 * n_rows),
        useless=bool(useless and not worse),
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
