"""Splitting a large batch of replicates into chunks, and training those through joblib.

The split depends on the problem alone, never on the number of workers, and every chunk has its own
seed and one BLAS thread. So the answer is the same in one process, in several, or on a cluster.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import ThreadpoolController

from anidash.core.training import Learners, Sample, Schedule, train

LONG_TABLE = 10_000
"""Rows from which training runs long enough to repay starting a second process."""
WIDE_TABLE = 150
"""Inputs from which one step is heavy enough to repay it."""


def one_blas_thread() -> AbstractContextManager:
    """At the sizes of these products, more BLAS threads are slower than one."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def train_in_chunks(
    start: Learners,
    sample: Sample,
    noise_variance: float,
    schedule: Schedule,
    rng: np.random.Generator,
    n_jobs: int | None,
    watch: Callable[[float, np.ndarray], None],
) -> Learners:
    """`train`, with ``watch(fraction, relevance)`` called every few steps or after each chunk."""
    chunks = _split(start, len(sample.inputs))
    jobs = [
        (start.replicates(chunk), sample.replicates(chunk), noise_variance, schedule, stream)
        for chunk, stream in zip(chunks, rng.spawn(len(chunks)), strict=True)
    ]
    relevance = start.gains.relevance
    finished: list[Learners] = []

    def glance(step: int, columns: np.ndarray, learners: Learners) -> None:
        relevance[chunks[len(finished)], columns] = learners.gains.relevance
        watch((len(finished) + step / schedule.max_steps) / len(chunks), relevance)

    if len(chunks) == 1 or effective_n_jobs(n_jobs) == 1:
        results = (_train_chunk(*job, glance) for job in jobs)
    else:
        parallel = Parallel(n_jobs, return_as="generator")
        results = parallel(delayed(_train_chunk)(*job) for job in jobs)
    for index, result in enumerate(results):
        finished.append(result)
        relevance[chunks[index]] = result.gains.relevance
        watch(len(finished) / len(chunks), relevance)

    parameters = np.concatenate([part.networks.parameters for part in finished])
    return Learners(
        replace(start.networks, parameters=parameters),
        replace(start.gains, values=np.concatenate([part.gains.values for part in finished])),
        steps=max(part.steps for part in finished),
        converged=all(part.converged for part in finished),
    )


def _split(learners: Learners, n_rows: int) -> list[slice]:
    live = learners.gains.live_inputs
    count, own, joint = len(live), live.sum(axis=1).max(), live.any(axis=0).sum()
    if joint >= max(WIDE_TABLE, 2 * own):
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
    glance: Callable[[int, np.ndarray, Learners], None] | None = None,
) -> Learners:
    """Train on only the columns that are live somewhere in the chunk."""
    columns = start.gains.live.any(axis=0)

    def watch(step: int, learners: Learners) -> None:
        if glance is not None and step % 10 == 0:
            glance(step, columns, learners)

    with one_blas_thread():
        if columns.all():
            return train(start, sample, noise_variance, schedule, rng, watch)
        inputs = columns[start.gains.source]
        narrow_sample = replace(sample, inputs=sample.inputs.compress(inputs, axis=1))
        narrow = train(start.columns(columns), narrow_sample, noise_variance, schedule, rng, watch)
    weights, gains = np.zeros_like(start.networks.input_weights), start.gains.copy()
    weights[:, :, inputs] = narrow.networks.input_weights
    gains.values[:, columns] = narrow.gains.values
    return replace(narrow, networks=narrow.networks.with_input_weights(weights), gains=gains)
