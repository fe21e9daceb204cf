"""Short tasks that spend their time outside Python, and so can share a process.

Tasks may start tasks of their own. These go to the same threads, so the number at work never
passes ``n_jobs``, and a thread that has finished helps one that has not.
"""

import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial
from threading import Event, local
from typing import TypeVar

from joblib import cpu_count, effective_n_jobs
from joblib.parallel import ThreadingBackend, get_active_backend

from anidash.parallel.progress import Progress, Reporter
from anidash.parallel.workers import TICK_SECONDS, one_blas_thread, run_tasks

Result = TypeVar("Result")
_here = local()
"""``pool`` is the one that this thread belongs to, if any."""


def run_in_threads(
    tasks: Sequence[Callable[[Reporter], Result]],
    n_jobs: int | None,
    report: Reporter,
    portable: bool = True,
) -> list[Result]:
    """The tasks' results, in order. With ``n_jobs=None`` they get two threads.

    A joblib back end that the caller chose is obeyed. Tasks that are not ``portable`` then take
    turns in this process, and it gets the tasks that they start.
    """
    done = [0.0] * len(tasks)

    def overall(index: int, update: Progress) -> Progress:
        done[index] = max(done[index], update.fraction)
        return replace(update, fraction=sum(done) / len(done))

    def started(listen: Callable[[Progress], object]) -> list[Callable[[], Result]]:
        def run(index: int) -> Result:
            relay = report.callback and (lambda update: listen(overall(index, update)))
            result = tasks[index](Reporter(relay))
            done[index] = 1
            return result

        return [partial(run, index) for index in range(len(tasks))]

    if hasattr(_here, "pool"):
        return share(started(report.relay))
    backend, _ = get_active_backend(prefer="threads")
    if not isinstance(backend, ThreadingBackend):
        return run_tasks(tasks, n_jobs, report, "Waiting for the workers", large=portable)
    count = min(cpu_count(), 2) if n_jobs is None else effective_n_jobs(n_jobs)
    if count < 2:
        return run_tasks(tasks, 1, report, "", large=False)

    latest, stop = [Progress(0, "Starting")], Event()

    def listen(update: Progress) -> bool:
        latest[0] = update
        return stop.is_set()

    # A task gets a reporter even with no callback, so that Ctrl-C or another's error stops it.
    report = report if report.callback else Reporter(lambda _: None)
    pool: ThreadPoolExecutor = ThreadPoolExecutor(
        count, initializer=lambda: setattr(_here, "pool", pool)
    )
    # Tasks that silence warnings at the same time can leave them silenced.
    with one_blas_thread(), warnings.catch_warnings():
        try:
            futures = [pool.submit(task) for task in started(listen)]
            # Only this thread calls the callback, which need not expect any other.
            while wait(futures, timeout=TICK_SECONDS).not_done:
                report.relay(overall(0, replace(latest[0], fraction=0)))
            return [future.result() for future in futures]
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)


def share(tasks: Sequence[Callable[[], Result]]) -> list[Result]:
    """The tasks' results. This thread works from the first, and any idle ones from the last."""
    if not hasattr(_here, "pool"):
        return [task() for task in tasks]
    # A cancelled offer stays in the pool's queue, where it must not keep its task's data alive.
    waiting = dict(enumerate(tasks))
    offers = {
        i: _here.pool.submit(lambda i=i: waiting.pop(i)()) for i in reversed(range(1, len(tasks)))
    }
    done_here = {
        i: waiting.pop(i)() for i in range(len(tasks)) if i not in offers or offers[i].cancel()
    }
    return [done_here[i] if i in done_here else offers[i].result() for i in range(len(tasks))]
