import asyncio
import threading
import time

import numpy  # noqa: F401  (loads the BLAS library whose threads are counted)
from threadpoolctl import threadpool_info, threadpool_limits

from anidash.app.panels import Status
from anidash.app.worker import Worker
from anidash.errors import InputError
from anidash.parallel.progress import Reporter


def endless(started, ended):
    def work(job):
        started.set()
        try:
            while True:
                Reporter(job.progress)(0.5, "Working")
                time.sleep(0.002)
        finally:
            ended.set()

    return work


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.005)


def fail_with(error):
    def work(_):
        raise error

    return work


def test_without_an_event_loop_a_job_runs_inline():
    worker, results = Worker(), []
    worker.submit("Adding", lambda job: 1 + 1, results.append)
    assert (results, worker.progress) == ([2], None)


def test_work_leaves_the_loops_thread_and_its_result_comes_back_to_it():
    async def main():
        worker, threads = Worker(), []
        worker.submit(
            "Working",
            lambda job: threading.get_ident(),
            lambda other: threads.extend([other, threading.get_ident()]),
        )
        assert worker.progress.message == "Working"
        await until(lambda: worker.progress is None)
        return threads

    worked_on, applied_on = asyncio.run(main())
    assert worked_on != applied_on == threading.get_ident()


def test_the_latest_job_wins_even_over_one_that_ignores_the_flag():
    async def main():
        worker, results = Worker(), []
        started, release = threading.Event(), threading.Event()
        worker.submit("First", lambda job: (started.set(), release.wait()), results.append)
        await until(started.is_set)
        worker.submit("Second", lambda job: results.append("second ran"), results.append)
        worker.submit("Third", lambda job: "third", results.append)
        release.set()
        await until(lambda: worker.progress is None)
        return results

    assert asyncio.run(main()) == ["third"]


def test_stop_shows_at_once_and_ends_the_thread():
    async def main():
        worker, results = Worker(), []
        status = Status(worker)
        started, ended = threading.Event(), threading.Event()
        worker.submit("Starting", endless(started, ended), results.append)
        await until(lambda: status.fraction == 0.5)
        worker.stop()
        assert (status.fraction, status.message) == (None, "Stopped.")
        await until(ended.is_set)
        await asyncio.sleep(0.02)
        assert (results, status.fraction, status.problem) == ([], None, "")

    asyncio.run(main())


def test_every_kind_of_failure_reaches_the_status_and_new_work_clears_it(capfd):
    first, second = Worker(), Worker()
    status = Status(first, second)
    first.submit("", fail_with(InputError("Choose another.")), print)
    assert status.problem == "Choose another."
    first.submit("", fail_with(MemoryError()), print)
    assert "memory" in status.problem
    first.submit("", lambda job: None, fail_with(KeyError("while drawing")))
    assert "KeyError" in status.problem and "Traceback" in capfd.readouterr().err
    assert status.fraction is None
    second.submit("", lambda job: None, bool)
    assert status.problem == ""


def test_blas_has_one_thread_until_the_last_job_ends():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    seen = []

    def outer(_):
        Worker().submit("", lambda job: threads(), seen.append)
        return threads()

    with threadpool_limits(2):
        before = threads()
        Worker().submit("", outer, seen.append)
        assert (seen, threads()) == ([{1}, {1}], before)
