"""How precisely the kept columns must be measured, found by adding noise to held-out rows."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from anidash.data import cells
from anidash.data.encoding import Encoder, fit_encoder
from anidash.data.problem import Problem
from anidash.data.target import RECONSTRUCTION, SURVIVAL
from anidash.learners.dataset import Dataset
from anidash.learners.final import Final, outputs
from anidash.parallel.progress import Reporter
from anidash.parallel.threads import run_in_threads
from anidash.selection.choose import standard_error

TOLERATED_RISE = 0.05
LEAST_BRIER = 0.01
"""Separable classes have next to no loss, and 5% of that would ask for needless precision."""
WIDEST = 3.0
"""In standard deviations. A column that bears this much has no tolerance to speak of."""
ROWS_ALONE, ROWS_JOINTLY = 400, 1200
"""Each gets a draw and its opposite, which cancels most of the luck."""
MOST_ALONE = 20
"""Columns whose own tolerance is measured. The rest have only the joint one."""
CLEAR = 2.5
"""Standard errors by which a rise must pass 0. A smaller one may come from a single row."""
MESSAGE = "Finding how precisely each column must be measured"


def tolerances(
    problem: Problem,
    data: Dataset,
    final: Final,
    positions: list[int],
    *,
    seed: int,
    n_jobs: int | None,
    report: Reporter,
) -> tuple[dict[int, float], dict[int, float]]:
    """Standard deviations of error that raise the held-out loss by 5%: each alone, and all at once.

    They are in the columns' own units, by their ``positions`` in X, best first. The joint ones are
    in proportion to the single ones. One that cannot be estimated is NaN.
    """
    positions = [j for j in positions if np.isfinite(problem.encoder.scale[j])]
    # A rise of 5% in the squared error says nothing of a concordance, or of a column's own value.
    if not positions or problem.target.task in (SURVIVAL, RECONSTRUCTION):
        return {}, {}
    encoders = {j: fit_encoder(problem.frame.iloc[:, [j]]) for j in positions}
    scales = problem.encoder.scale[positions]
    few, many = (_Noise(data, final, encoders, rows, seed) for rows in (ROWS_ALONE, ROWS_JOINTLY))
    tasks = [partial(few.tolerated, row, 0.4, WIDEST) for row in np.diag(scales)[:MOST_ALONE]]
    alone = np.array(run_in_threads(tasks, n_jobs, report.part(0, 0.8)))
    shape = np.nan_to_num(alone, nan=WIDEST)
    shape = np.append(shape, np.full(len(scales) - len(shape), np.median(shape))) * scales
    factor = many.tolerated(shape, 1 / np.sqrt(len(scales)), 2.0, report.part(0.8, 1))
    return (
        dict(zip(positions, (alone * scales[: len(alone)]).tolist(), strict=False)),
        dict(zip(positions, (min(factor, 1) * shape).tolist(), strict=True)),
    )


class _Noise:
    """A sample of held-out rows, with a draw of noise for each of some columns."""

    def __init__(
        self, data: Dataset, final: Final, encoders: dict[int, Encoder], count: int, seed: int
    ) -> None:
        rng, held = np.random.default_rng(seed), data.held
        # A few folds' rows cost less than a few rows of every fold; a short table repeats its rows.
        order = np.lexsort((rng.random(len(held.rows)), held.fold))
        taken = np.sort(np.resize(order, count)).repeat(2)
        self._data, self._final, self._encoders = data, final, encoders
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
        self._allowed = TOLERATED_RISE * max(
            held.loss(final.prediction), LEAST_BRIER if data.classes else 1e-6
        )

    def tolerated(self, widths: np.ndarray, start: float, most: float, report: Reporter) -> float:
        """The multiple of these standard deviations that the loss bears."""
        codes = np.unique(self._rows, return_inverse=True)[1]
        totals = np.bincount(codes, self._weights)
        shares = totals / totals.sum()

        def rise(size: float) -> tuple[float, bool]:
            report(0, MESSAGE)
            rises = (
                np.bincount(codes, (self._losses(size * widths) - self._intact) * self._weights)
                / totals
            )
            mean = float(rises @ shares)
            return mean / self._allowed, bool(mean > CLEAR * standard_error(rises, shares))

        return crossing(rise, start, most)

    def _losses(self, widths: np.ndarray) -> np.ndarray:
        data, frame = self._data, self._frame
        inputs, is_own = data.inputs[self._rows], self._final.blends[-1][0][1]["learner"] == "own"
        frame = frame.copy() if is_own else frame
        for (j, encoder), width, draws in zip(
            self._encoders.items(), widths, self._draws.T, strict=True
        ):
            if width:
                noisy = _noisy(self._frame.iloc[:, j], encoder.kinds[0], width * draws)
                inputs[:, data.column == j] = encoder.transform(noisy.to_frame())
                if is_own and self._frame.dtypes.iloc[j].kind in "biufM":
                    frame.isetitem(j, noisy)
        predictions = [
            outputs(self._final.blends[fold], inputs[own], frame[own] if is_own else frame)
            for fold in np.unique(self._fold)
            for own in [self._fold == fold]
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
    others = [own for own, (_, clear) in tried.items() if clear and own != above]
    other = min(others, key=lambda own: abs(np.log(own / above)), default=None)
    power = (
        1.5 if other is None else np.log(tried[other][0] / tried[above][0]) / np.log(other / above)
    )
    return float(above / tried[above][0] ** (1 / np.clip(power, 1.5, 4)))
