"""How precisely the kept columns must be measured, found by blurring them in held-out rows."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from anidash.data import cells
from anidash.parallel.progress import Reporter
from anidash.parallel.threads import run_in_threads
from anidash.selection.model import Final, outputs
from anidash.selection.workspace import Workspace

TOLERATED_RISE = 0.05
LEAST_BRIER = 0.01
"""Separable classes have next to no loss, and 5% of that would ask for needless precision."""
WIDEST = 3.0
"""In standard deviations. A column that bears this much is hardly used."""
ROWS_ALONE = 500
ROWS_JOINTLY = 2000
"""Blurred with a draw and with its opposite, which cancels most of the luck."""
MOST_ALONE = 30
"""Columns whose own tolerance is measured. The rest have only the joint one."""
MESSAGE = "Finding how precisely each column must be measured"


def tolerances(
    space: Workspace,
    final: Final,
    scales: dict[int, float],
    seed: int,
    n_jobs: int | None,
    report: Reporter,
) -> tuple[dict[int, float], dict[int, float]]:
    """Standard deviations of error that raise the held-out loss by 5%: each alone, and all at once.

    ``scales`` gives each measured column's position in X and its own units per encoded unit, best
    first. The joint tolerances are in proportion to the single ones.
    """
    if not scales:
        return {}, {}
    few, many = (_Blurring(space, final, scales, rows, seed) for rows in (ROWS_ALONE, ROWS_JOINTLY))
    tasks = [partial(few.widest, row, 0.3) for row in np.eye(len(scales))[:MOST_ALONE]]
    alone = np.array(run_in_threads(tasks, n_jobs, report.part(0, 0.8)))
    shape = np.append(alone, np.full(len(scales) - len(alone), np.median(alone)))
    factor = many.widest(shape, 1 / np.sqrt(len(scales)), report.part(0.8, 1), 1.0)
    units = np.array(list(scales.values()))
    return dict(zip(scales, alone * units[: len(alone)], strict=False)), dict(
        zip(scales, factor * shape * units, strict=True)
    )


class _Blurring:
    def __init__(
        self, space: Workspace, final: Final, scales: dict[int, float], count: int, seed: int
    ) -> None:
        rng, held = np.random.default_rng(seed), space.held
        # A few folds' rows cost less than a few rows of every fold; a short table repeats its rows.
        taken = np.sort(
            np.resize(np.lexsort((rng.random(len(held.rows)), held.fold)), count)
        ).repeat(2)
        self._space, self._final, self._scales = space, final, scales
        self._rows, self._fold, self._weights = (
            held.rows[taken],
            held.fold[taken],
            held.weights[taken],
        )
        self._inputs = [int(np.argmax(space.column == position)) for position in scales]
        self._draws = rng.standard_normal((count, len(scales))).repeat(2, axis=0)
        self._draws[1::2] *= -1
        self._intact = self._loss(np.zeros(len(scales)))
        self._allowed = TOLERATED_RISE * max(self._intact, LEAST_BRIER if space.classes else 1e-6)

    def widest(
        self, shape: np.ndarray, start: float, report: Reporter, most: float = WIDEST
    ) -> float:
        """The largest multiple of the standard deviations in ``shape`` that the loss bears."""

        def harm(size: float) -> float:
            report(0, MESSAGE)
            return (self._loss(size * shape) - self._intact) / self._allowed

        return largest_within(harm, start, most)

    def _loss(self, widths: np.ndarray) -> float:
        space, noise = self._space, self._draws * widths
        inputs, frame = space.inputs[self._rows], space.frame
        inputs[:, self._inputs] += noise
        is_own = self._final.blends[-1][0][1]["learner"] == "own"
        if is_own:
            frame = _blurred(
                frame.iloc[self._rows],
                dict(
                    zip(
                        self._scales,
                        noise.T * np.array([*self._scales.values()])[:, None],
                        strict=True,
                    )
                ),
            )
        predictions = [
            outputs(self._final.blends[fold], inputs[own], frame[own] if is_own else frame)
            for fold in np.unique(self._fold)
            for own in [self._fold == fold]
        ]
        losses = np.square(np.vstack(predictions) - space.targets[self._rows]).sum(axis=1)
        return float(np.average(losses, weights=self._weights))


def _blurred(frame: pd.DataFrame, errors: dict[int, np.ndarray]) -> pd.DataFrame:
    frame = frame.copy()
    for position, error in errors.items():
        column = frame.iloc[:, position]
        if column.dtype.kind == "M":
            frame.isetitem(position, column + pd.to_timedelta(error, "D").to_numpy())
        elif cells.holds_numbers(column.dtype):
            frame.isetitem(position, cells.to_numbers(column) + error)
    return frame


def largest_within(harm: Callable[[float], float], size: float, most: float) -> float:
    """About where ``harm``, which grows from 0 like a power of the size, reaches 1."""
    passed, failed, power, last = 0.0, np.inf, 2.0, None
    for _ in range(10):
        size = min(size, most)
        found = max(harm(size), 1e-3)
        if last is not None and size != last[0]:
            # Smooth models lose as the square of the error, and trees about in proportion to it.
            power = float(np.clip(np.log(found / last[1]) / np.log(size / last[0]), 1, 2))
        passed, failed = (size, failed) if found <= 1 else (passed, size)
        guess = size * float(np.clip(found ** (-1 / power), 0.05, 5))
        if not passed <= guess <= failed:
            guess = float(np.sqrt(passed * failed))
        if passed == most or 0.6 < found < 1.6 or failed < 1.3 * passed:
            return min(guess, most)
        last, size = (size, found), guess
    return passed
