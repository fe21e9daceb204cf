"""Independent tasks, run through joblib while progress and Stop keep working."""

import os
import signal
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from functools import cache, partial
from multiprocessing import resource_tracker
from typing import TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import (
    LokyBackend,
    MultiprocessingBackend,
    get_active_backend,
)
from threadpoolctl import ThreadpoolController

from anidash.parallel.cluster import is_cluster, on_cluster
from anidash.parallel.progress import SILENT, Reporter

Result = TypeVar("Result")
TICK_SECONDS = 0.05


def one_blas_thread() -> AbstractContextManager:
    """At the sizes of these products, more BLAS threads are slower than one."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def run_tasks(
    tasks: Sequence[Callable[[Reporter], Result]],
    n_jobs: int | None,
    report: Reporter,
    message: str,
    large: bool,
) -> list[Result]:
    """The tasks' results, in order. Unless they are ``large``, they stay in this process."""
    count = len(tasks)
    if not large or count < 2 or not has_workers(n_jobs):
        with one_blas_thread():
            return [task(step) for task, step in zip(tasks, report.steps(count), strict=True)]

    results: dict[int, Result] = {}
    for index, result in in_workers(tasks, n_jobs, lambda: report(len(results) / count, message)):
        results[index] = result
    return [results[index] for index in range(count)]


def has_workers(n_jobs: int | None) -> bool:
    """Whether ``n_jobs`` asks for more than the calling thread, under joblib's current settings."""
    if is_cluster(get_active_backend()[0]):
        return n_jobs != 1
    return effective_n_jobs(n_jobs) > 1


def in_workers(
    tasks: Sequence[Callable[[Reporter], Result]], n_jobs: int | None, tick: Callable[[], None]
) -> Generator[tuple[int, Result], None, None]:
    """Each task's position and result, as it finishes.

    A worker cannot reach a callback, so ``tick`` is called here while waiting. If it raises, or if
    the generator is closed, the remaining tasks are abandoned.
    """
    backend, _ = get_active_backend()
    if is_cluster(backend):
        yield from on_cluster([partial(_on_one_thread, task) for task in tasks], backend, tick)
        return
    if type(backend) in (LokyBackend, MultiprocessingBackend):
        # Both mean processes on this machine, but a fork can hang in OpenMP. Loky also sets the
        # workers' environment, which is the only limit that Apple's Accelerate obeys.
        backend = LokyBackend(
            nesting_level=backend.nesting_level,
            inner_max_num_threads=1,
            # Ctrl-C reaches the workers too. One that stopped in the middle of sending its result
            # would leave this process waiting for the rest, so they wait to be ended from here.
            initializer=signal.signal,
            initargs=(signal.SIGINT, signal.SIG_IGN),
        )
    return_as = "generator_unordered" if backend.supports_return_generator else "list"
    parallel = Parallel(effective_n_jobs(n_jobs), backend, return_as=return_as, batch_size=1)
    finished: deque[tuple[int, Result]] = deque()

    def collect() -> None:
        if isinstance(backend, LokyBackend):
            _hold_back_ctrl_c()
        for pair in parallel(delayed(_numbered)(*pair) for pair in enumerate(tasks)):
            finished.append(pair)

    with ThreadPoolExecutor(1) as thread:
        collecting, done = thread.submit(collect), False
        try:
            while not done:
                done = bool(wait([collecting], timeout=TICK_SECONDS).done)
                while finished:
                    yield finished.popleft()
                tick()
        finally:
            # If anything is still running, it is now overdue, and joblib ends it.
            parallel.timeout = 0
        collecting.result()


def _hold_back_ctrl_c() -> None:
    """Workers inherit this thread's signal mask, which shields them while they start."""
    if os.name == "posix":
        # In Python 3.11, starting the tracker later would clear the mask again.
        resource_tracker.ensure_running()
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})


def _numbered(index: int, task: Callable[[Reporter], Result]) -> tuple[int, Result]:
    return index, _on_one_thread(task)


def _on_one_thread(task: Callable[[Reporter], Result]) -> Result:
    # The order of BLAS's sums, and so the answer, depends on its number of threads.
    with one_blas_thread():
        return task(SILENT)
