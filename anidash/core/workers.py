"""Independent tasks, run through joblib while progress and Stop keep working."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from functools import cache
from typing import TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import ThreadpoolController

from anidash.core.progress import SILENT, Reporter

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


def _on_one_thread(task: Callable[[Reporter], Result]) -> Result:
    # The order of BLAS's sums, and so the answer, depends on its number of threads.
    with one_blas_thread():
        return task(SILENT)
