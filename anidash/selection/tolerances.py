"""How precisely the kept columns must be measured, found by adding noise to held-out rows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from anidash.data import cells
from anidash.data.encoding import Encoder, fit_encoder
from anidash.learners.dataset import Dataset
from anidash.learners.stacking import Blend
from anidash.parallel.progress import Reporter
from anidash.parallel.threads import run_in_threads
from anidash.selection.margins import standard_error
from anidash.selection.path import Measured
from anidash.selection.study import Study

TOLERATED_RISE = 0.05
MIN_ROWS_WITH_LOSS = 25
"""Where classes barely overlap, a few rows make the whole loss, and 5% of it cannot be known."""
MAX_DEVIATIONS = 3.0
"""In standard deviations. A column that bears this much has no tolerance to speak of."""
ROWS_ALONE, ROWS_JOINTLY = 400, 1200
"""Each gets a draw and its opposite, which cancels most of the luck."""
MAX_ALONE = 20
"""Columns whose own tolerance is measured. The rest have only the joint one."""
Z_RISE = 2.5
"""Standard errors by which a rise must pass 0. A smaller one may come from a single row."""
MESSAGE = "Finding how precisely each column must be measured"


def tolerances(
    study: Study, measured: Measured, order: np.ndarray, report: Reporter
) -> tuple[dict[int, float], dict[int, float]]:
    """Standard deviations of error that raise the held-out loss by 5%: each alone, and all at once.

    They are in the columns' own units, by position in X. ``order`` has the features, best first.
    The joint ones are in proportion to the single ones. One that cannot be estimated is NaN or
    absent.
    """
    problem, blend, n_jobs = study.problem, measured.blend, study.settings.n_jobs
    positions = [
        j for feature in order for j in np.flatnonzero(study.feature_of == feature).tolist()
    ]
    positions = [j for j in positions if np.isfinite(problem.encoder.scale[j])]
    if blend is None or not positions or not _can_be_known(study, measured):
        return {}, {}
    used = blend.active.any(axis=0) | measured.features
    data, blend = study.data.narrowed(used), replace(blend, active=blend.active[:, used])
    encoders = {j: fit_encoder(problem.frame.iloc[:, [j]]) for j in positions}
    scales = problem.encoder.scale[positions]
    few, many = (_Noise(data, blend, encoders, n, study.seed) for n in (ROWS_ALONE, ROWS_JOINTLY))
    tasks = [
        partial(few.tolerated, row, 0.4, MAX_DEVIATIONS) for row in np.diag(scales)[:MAX_ALONE]
    ]
    alone = np.array(run_in_threads(tasks, n_jobs, report.next_step()))
    shape = np.nan_to_num(alone, nan=MAX_DEVIATIONS)
    shape = np.append(shape, np.full(len(scales) - len(shape), np.median(shape))) * scales
    factor = many.tolerated(shape, 1 / np.sqrt(len(scales)), 2.0, report.next_step())
    return (
        dict(zip(positions, (alone * scales[: len(alone)]).tolist(), strict=False)),
        dict(zip(positions, (min(factor, 1) * shape).tolist(), strict=True)),
    )


def _can_be_known(study: Study, measured: Measured) -> bool:
    # A rise of 5% in the squared error says nothing of a concordance, or of a column's own value.
    if not study.settings.explain or "tolerances" not in study.kind.allows:
        return False
    # Kish's effective sample size.
    by_row = np.bincount(
        study.data.held.rows, study.data.held.losses(measured.evaluation.prediction)
    )
    return not study.data.classes or by_row.sum() ** 2 > MIN_ROWS_WITH_LOSS * (by_row @ by_row)


class _Noise:
    """A sample of held-out rows, with a draw of noise for each of some columns."""

    def __init__(
        self, data: Dataset, blend: Blend, encoders: dict[int, Encoder], count: int, seed: int
    ) -> None:
        rng, held = np.random.default_rng(seed), data.held
        # A few folds' rows cost less than a few rows of every fold; a short table repeats its rows.
        reads = blend.active[:, [data.source[data.column == j][0] for j in encoders]]
        order = np.lexsort((rng.random(len(held.rows)), held.fold, -reads.sum(axis=1)[held.fold]))
        taken = np.sort(np.resize(order, count)).repeat(2)
        # A fold that chose another column says nothing of this one.
        self._coverage = reads[held.fold[taken]].mean(axis=0)
        self._data, self._blend, self._encoders = data, blend, encoders
        self._rows, self._fold, self._weights = (
            held.rows[taken],
            held.fold[taken],
            held.weights[taken],
        )
        self._frame = data.frame.iloc[self._rows].reset_index(drop=True)
        self._draws = rng.standard_normal((count, len(encoders))).repeat(2, axis=0)
        self._draws[1::2] *= -1
        self._intact = self._losses(np.zeros(len(encoders)))
        # The rise is relative to the loss of all held-out rows, which a sample only estimates.
        self._allowed = TOLERATED_RISE * max(held.loss(blend.prediction), 1e-6)

    def tolerated(self, widths: np.ndarray, start: float, most: float, report: Reporter) -> float:
        """The multiple of these standard deviations that the loss bears."""
        codes = np.unique(self._rows, return_inverse=True)[1]
        totals = np.bincount(codes, self._weights)
        shares = totals / totals.sum()
        allowed = self._allowed * max(self._coverage[widths > 0].mean(), 1e-9)

        def rise(size: float) -> tuple[float, bool]:
            report(0, MESSAGE)
            rises = (
                np.bincount(codes, (self._losses(size * widths) - self._intact) * self._weights)
                / totals
            )
            mean = float(rises @ shares)
            return mean / allowed, bool(mean > Z_RISE * standard_error(rises, shares))

        return crossing(rise, start, most)

    def _losses(self, widths: np.ndarray) -> np.ndarray:
        data, frame = self._data, self._frame
        inputs, has_user_model = data.inputs[self._rows], "own" in self._blend.parts
        frame = frame.copy() if has_user_model else frame
        for (j, encoder), width, draws in zip(
            self._encoders.items(), widths, self._draws.T, strict=True
        ):
            if width:
                noisy = _noisy(self._frame.iloc[:, j], encoder.kinds[0], width * draws)
                inputs[:, data.column == j] = encoder.transform(noisy.to_frame())
                if has_user_model and self._frame.dtypes.iloc[j].kind in "biufM":
                    frame.isetitem(j, noisy)
        predictions = [
            self._blend.outputs(
                data, fold, inputs[in_fold], frame[in_fold] if has_user_model else frame
            )
            for fold in np.unique(self._fold)
            for in_fold in [self._fold == fold]
        ]
        return np.square(np.vstack(predictions) - data.targets[self._rows]).sum(axis=1)


def _noisy(column: pd.Series, kind: str, errors: np.ndarray) -> pd.Series:
    if kind != "date":
        return pd.Series(cells.to_numbers(column) + errors, name=column.name)
    if column.dtype.kind == "M":
        return column + np.round(errors * 86_400e3).astype("m8[ms]")
    moments = np.round((cells.to_days(column) + errors) * 86_400e3).astype("M8[ms]")
    return pd.Series(moments, name=column.name)


def crossing(rise: Callable[[float], tuple[float, bool]], size: float, most: float) -> float:
    """About where a rise, which grows from 0 like a power of the size, reaches 1; or else NaN.

    ``rise`` also says whether it is clearly above 0. The answer is extrapolated from the smallest
    size at which it is, and is at least 1.
    """
    tried: dict[float, tuple[float, bool]] = {}
    above, below = np.inf, 0.0
    for _ in range(12):
        value, clear = tried[size] = rise(size)
        if clear and 0.7 < value < 1.4:
            return size / value ** (2 / 3)
        above, below = (size, below) if clear and value >= 1 else (above, size)
        if below >= most or above <= 2.1 * below:
            break
        guess = size * float(np.clip(max(value, 1e-3) ** -0.6, 0.1, 4))
        if not 1.3 * below < guess < above / 1.3:
            guess = (
                above / 2 if not below else 2 * below if above == np.inf else (above * below) ** 0.5
            )
        size = min(guess, most)
    if above == np.inf:
        return np.nan
    # The rise starts as the square of the error, and flattens at the sizes that were measured.
    others = [
        tried_size for tried_size, (_, clear) in tried.items() if clear and tried_size != above
    ]
    other = min(others, key=lambda tried_size: abs(np.log(tried_size / above)), default=None)
    power = (
        1.5 if other is None else np.log(tried[other][0] / tried[above][0]) / np.log(other / above)
    )
    return float(above / tried[above][0] ** (1 / np.clip(power, 1.5, 4)))
