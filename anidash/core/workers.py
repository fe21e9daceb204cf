"""Independent tasks, run through joblib while progress and Stop keep working."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cache
from threading import Event
from typing import TypeVar

from joblib import Parallel, cpu_count, delayed, effective_n_jobs
from joblib.parallel import ThreadingBackend, get_active_backend
from threadpoolctl import ThreadpoolController

from anidash.core.progress import SILENT, Progress, Reporter

Result = TypeVar("Result")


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
    if not large or count < 2 or effective_n_jobs(n_jobs) == 1:
        with one_blas_thread():
            return [task(report.part(i / count, (i + 1) / count)) for i, task in enumerate(tasks)]

    # A worker cannot reach the callback, so a thread waits for the workers and this one reports.
    parallel = Parallel(n_jobs, return_as="generator", batch_size=1)
    results: list[Result] = []

    def collect() -> None:
        for result in parallel(delayed(_on_one_thread)(task) for task in tasks):
            results.append(result)

    with ThreadPoolExecutor(1) as thread:
        collecting = thread.submit(collect)
        try:
            while not wait([collecting], timeout=0.05).done:
                report(len(results) / count, message)
        finally:
            # If anything is still running, it is now overdue, and joblib ends it.
            parallel.timeout = 0
        collecting.result()
    return results


def run_in_threads(
    tasks: Sequence[Callable[[Reporter], Result]], n_jobs: int | None, report: Reporter
) -> list[Result]:
    """`run_tasks` for short tasks that spend their time outside Python, and so can share a process.

    With ``n_jobs=None`` they get two threads. A joblib back end that the caller chose is obeyed.
    """
    backend, _ = get_active_backend(prefer="threads")
    if not isinstance(backend, ThreadingBackend):
        return run_tasks(tasks, n_jobs, report, "Waiting for the workers", large=True)
    count = min(cpu_count(), 2) if n_jobs is None else effective_n_jobs(n_jobs)
    if min(count, len(tasks)) < 2:
        return run_tasks(tasks, 1, report, "", large=False)

    latest, stop = [Progress(0, "Starting")], Event()

    def listen(update: Progress) -> bool:
        latest[0] = update
        return stop.is_set()

    with one_blas_thread(), ThreadPoolExecutor(count) as threads:
        futures = [threads.submit(task, Reporter(listen)) for task in tasks]
        try:
            # Only this thread calls the callback, which need not expect any other.
            while waiting := wait(futures, timeout=0.05).not_done:
                report.relay(replace(latest[0], fraction=1 - len(waiting) / len(tasks)))
            return [future.result() for future in futures]
        finally:
            stop.set()
            threads.shutdown(cancel_futures=True)


def _on_one_thread(task: Callable[[Reporter], Result]) -> Result:
    # The order of BLAS's sums, and so the answer, depends on its number of threads.
    with one_blas_thread():
        return task(SILENT)
