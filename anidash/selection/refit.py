"""The model on the kept columns, and how precisely each of those must be measured."""

from dataclasses import dataclass, replace

import numpy as np

from anidash.core.chunks import train_in_chunks
from anidash.core.gains import mean_relevance
from anidash.core.network import Networks
from anidash.core.path import Stage, automatic_path
from anidash.core.progress import Reporter
from anidash.core.training import Schedule
from anidash.selection.decision import AS_GOOD, CLEARLY
from anidash.selection.workspace import Workspace

POLISH = Schedule(
    0.02, max_steps=1500, min_steps=400, tolerance=0.01, input_decay=0.02, batch_rows=256
)
"""The chosen σ² trains on, for longer and more finely than a whole path could afford."""
EXTRA_COUNT = 4
TOLERATED_RISE = 0.05
WIDEST_TOLERANCE = 3.0
"""In standard deviations. A column that bears this much is hardly used."""
PERTURBED_ROWS = 1000


@dataclass(frozen=True)
class Refit:
    networks: Networks
    sharpness: float
    prediction: np.ndarray
    """For the scored rows. The columns were chosen on these rows too, so it flatters."""
    tolerance: np.ndarray
    """(column,), in encoded units."""


def refit(
    space: Workspace, measured: np.ndarray, rng: np.random.Generator, report: Reporter
) -> Refit:
    """Fit on every column of ``space``, and find the tolerance of those that are ``measured``."""
    start = best = _best_start(space, rng, report.part(0, 0.4))
    trainer = replace(space.trainer, schedule=POLISH)
    # A clean target gains from long training under less noise, and a noisy one loses by it.
    for factor, begin in (0.5, 0.4), (0.05, 0.55):
        part = report.part(begin, begin + 0.15)
        polished = trainer.stage(start.learners, start.noise_variance * factor, rng, part)
        if space.worse(best.row_losses, polished.row_losses, *AS_GOOD):
            best = polished
    tolerance = _tolerances(space, best, measured, rng, report.part(0.7, 0.85))
    final = best.learners
    if best is not start:
        # Nothing is left to judge, so each replicate may now learn from the rows it left out.
        sample = replace(trainer.sample, counts=trainer.sample.counts + EXTRA_COUNT)
        part = report.part(0.85, 1)
        final = train_in_chunks(
            final, sample, best.noise_variance, POLISH, rng, trainer.n_jobs, part
        )
    return Refit(final.folded(), best.sharpness, best.prediction, tolerance)


def _best_start(space: Workspace, rng: np.random.Generator, report: Reporter) -> Stage:
    """The smoothest stage of a path that is as good as its best, or a network one layer deeper,
    which so few columns may now support."""
    stages = automatic_path(space.trainer, space.untrained(rng), rng, report.part(0, 0.7))
    lowest, hidden = min(stages, key=lambda stage: stage.loss), space.template.hidden
    best = [s for s in stages if not space.worse(s.row_losses, lowest.row_losses, *AS_GOOD)][-1]
    if not hidden:
        return best
    deeper = replace(space, template=replace(space.template, hidden=(*hidden, hidden[-1])))
    trainer = replace(space.trainer, schedule=replace(space.trainer.schedule, max_steps=1000))
    rival = trainer.stage(deeper.untrained(rng), lowest.noise_variance, rng, report.part(0.7, 1))
    return rival if space.worse(lowest.row_losses, rival.row_losses, *CLEARLY) else best


def _tolerances(
    space: Workspace, stage: Stage, measured: np.ndarray, rng: np.random.Generator, report: Reporter
) -> np.ndarray:
    """The standard deviation of error in each column that raises the held-out loss by 5%.

    The search starts from σ_j, the noise that the column bore in training, and returns a value
    that was tried on held-out rows and passed.
    """
    space = space.on_fewer_rows(PERTURBED_ROWS)
    trainer, losses_for = space.trainer, space.judge(stage)
    inputs = trainer.sample.inputs[trainer.scored]
    intact = trainer.mean(losses_for(inputs))
    # Separable classes have next to no loss, and 5% of that would ask for needless precision.
    least = 0.01 if space.template.softmax else 1e-6
    allowed = TOLERATED_RISE * max(intact, least)
    # A draw and its opposite cancel the part of the change that is luck.
    draws = rng.standard_normal((max(1, PERTURBED_ROWS // (2 * len(inputs))), len(inputs)))
    draws = np.vstack([draws[:3], -draws[:3]])

    def rise(first_input: int, size: float) -> float:
        perturbed, losses = inputs.copy(), []
        for draw in draws:
            perturbed[:, first_input] = inputs[:, first_input] + size * draw
            losses.append(trainer.mean(losses_for(perturbed)))
        return float(np.mean(losses)) - intact

    relevance = mean_relevance(stage.learners.gains.relevance)
    result = np.full(len(space), np.nan)
    for column in np.flatnonzero(measured):
        first_input = int(np.searchsorted(space.source, column))
        size = min(np.sqrt(stage.noise_variance) / max(relevance[column], 1e-9), WIDEST_TOLERANCE)
        passed, failed = 0.0, np.inf
        for _ in range(12):
            report(column / len(space), "Finding how precisely each column must be measured")
            found = rise(first_input, size)
            passed, failed = (size, failed) if found <= allowed else (passed, size)
            if passed == WIDEST_TOLERANCE or failed < 1.25 * passed or 0.8 < found / allowed <= 1:
                break
            # The loss grows about as the square of the error.
            size *= np.clip(np.sqrt(0.9 * allowed / max(found, 1e-12)), 0.1, 4)
            size = min(
                size if passed < size < failed else np.sqrt(passed * failed), WIDEST_TOLERANCE
            )
        result[column] = passed
    return result
