"""Splitting a large batch of replicates into chunks, and training those through joblib.

The split depends on the problem alone, never on the number of workers, and every chunk has its own
seed and one BLAS thread. So the answer is the same in one process, in several, or on a cluster.
"""

from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from anidash.core.gains import mean_relevance
from anidash.core.training import Learners, Sample, Schedule, train
from anidash.parallel.progress import Reporter
from anidash.parallel.workers import run_tasks

LONG_TABLE = 10_000
"""Rows from which training runs long enough to repay starting a second process."""
WIDE_TABLE = 150
"""Inputs from which one step is heavy enough to repay it."""


def train_in_chunks(
    start: Learners,
    sample: Sample,
    noise_variance: float,
    schedule: Schedule,
    rng: np.random.Generator,
    n_jobs: int | None,
    report: Reporter,
) -> Learners:
    """`train`, reporting the mean relevance of the chunk in hand every few steps."""
    chunks = _split(start, len(sample.inputs))
    tasks = [
        partial(
            _train_chunk,
            start.replicates(chunk),
            sample.replicates(chunk),
            noise_variance,
            schedule,
            stream,
        )
        for chunk, stream in zip(chunks, rng.spawn(len(chunks)), strict=True)
    ]
    finished = run_tasks(tasks, n_jobs, report, _message(noise_variance), large=True)
    parameters = np.concatenate([part.networks.parameters for part in finished])
    return Learners(
        replace(start.networks, parameters=parameters),
        replace(start.gains, values=np.concatenate([part.gains.values for part in finished])),
        steps=max(part.steps for part in finished),
        converged=all(part.converged for part in finished),
    )


def _message(noise_variance: float) -> str:
    return f"Training at σ² = {noise_variance:.2g}"


def _split(learners: Learners, n_rows: int) -> list[slice]:
    live = learners.gains.live_inputs
    count, most_live, joint = len(live), live.sum(axis=1).max(), live.any(axis=0).sum()
    if joint >= max(WIDE_TABLE, 2 * most_live):
        # Replicates that use different columns would each pay for those of all the others.
        changes = np.flatnonzero((live[1:] != live[:-1]).any(axis=1)) + 1
        return [slice(*ends) for ends in pairwise([0, *changes.tolist(), count])]
    if joint >= WIDE_TABLE:
        pieces = 4 if joint >= 4 * WIDE_TABLE else 2
    else:
        pieces = 2 if n_rows >= LONG_TABLE and count > 10 else 1
    return [
        slice(part[0], part[-1] + 1) for part in np.array_split(range(count), min(pieces, count))
    ]


def _train_chunk(
    start: Learners,
    sample: Sample,
    noise_variance: float,
    schedule: Schedule,
    rng: np.random.Generator,
    report: Reporter,
) -> Learners:
    """Train on only the columns that are live somewhere in the chunk."""
    columns = np.asarray(start.gains.live.any(axis=0))

    def watch(step: int, learners: Learners) -> None:
        if report.callback is not None and (
            step % 10 == 0 or len(learners.gains.source) > WIDE_TABLE
        ):
            relevance = np.zeros(len(columns))
            relevance[columns] = mean_relevance(learners.gains.relevance)
            report(step / schedule.max_steps, _message(noise_variance), relevance, noise_variance)

    if columns.all():
        return train(start, sample, noise_variance, schedule, rng, watch)
    inputs = columns[start.gains.source]
    narrow_sample = replace(sample, inputs=sample.inputs.compress(inputs, axis=1))
    narrow = train(start.columns(columns), narrow_sample, noise_variance, schedule, rng, watch)
    weights, gains = np.zeros_like(start.networks.input_weights), start.gains.copy()
    weights[:, :, inputs] = narrow.networks.input_weights
    gains.values[:, columns] = narrow.gains.values
    return replace(narrow, networks=narrow.networks.with_input_weights(weights), gains=gains)
