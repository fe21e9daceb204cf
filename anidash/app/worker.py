"""Long work off the kernel's thread, so that the page keeps answering and Stop keeps working."""

import asyncio
import ctypes
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TypeVar

import traitlets
from threadpoolctl import threadpool_limits

from anidash.errors import Cancelled, InputError
from anidash.parallel.progress import Progress
from anidash.phrases import naming_options

T = TypeVar("T")
REPORT_SECONDS = 0.15
CONTROLS = {
    "adjust_for": "“Adjust for”",
    "budget": "“Budget”",
    "day_first": "“Day first”",
    "decimal": "“Decimal”",
    "encoding": "“Encoding”",
    "event": "“Survival” as the kind of target, under More",
    "first_row": "“First row”",
    "header_row": "“Header row”",
    "keep": "the button “Use it”",
    "last_row": "“Last row”",
    "max_features": "“Most columns”",
    "missing": "“Missing codes”",
    "regression": "“A quantity”",
    "select": "“What should I measure?”",
    "separator": "“Separator”",
    "sheet": "“Sheet”",
    "transpose": "“Transpose”",
    "types": "“Type”",
    "validation": "“Treat the rows as independent”",
}
"""What the library's messages call each option while they are made for a page."""


class WorkerJob:
    """One piece of work. Whatever it sends to the page is dropped once it is no longer wanted."""

    def __init__(self, worker: "Worker") -> None:
        self.stopped = False
        self._worker = worker
        self._reported_at = 0.0
        self.loop: asyncio.AbstractEventLoop | None = None
        with suppress(RuntimeError):
            self.loop = asyncio.get_running_loop()

    def progress(self, update: Progress) -> bool:
        """The ``progress=`` callback for this job's calls."""
        if time.monotonic() - self._reported_at >= REPORT_SECONDS:
            self._reported_at = time.monotonic()
            self.post(setattr, self._worker, "progress", update)
        return self.stopped

    def post(self, apply: Callable[..., object], *arguments: Any) -> None:
        """Call ``apply`` on the thread that submitted the job, where widgets may be touched."""

        def deliver() -> None:
            if not self.stopped:
                with self._worker.guard():
                    apply(*arguments)

        if self.loop is None:
            deliver()
        else:
            self.loop.call_soon_threadsafe(deliver)


class Worker(traitlets.HasTraits):
    """Runs one job at a time, and the latest wins. With no event loop, jobs run inline.

    ``progress`` is None when nothing runs. ``problem`` is the sentence for the last failure, and
    ``stopped`` says that the user ended the last job.
    """

    progress = traitlets.Instance(Progress, allow_none=True)
    problem = traitlets.Unicode()
    stopped = traitlets.Bool()

    def __init__(self) -> None:
        super().__init__()
        self._job: WorkerJob | None = None
        self._turn = threading.Lock()

    def submit(
        self,
        message: str,
        work: Callable[[WorkerJob], T],
        done: Callable[[T], object],
        delay: float = 0,
    ) -> None:
        """Run ``work(job)`` in place of any earlier job, then ``done`` with what it returned.

        A ``delay`` in seconds leaves the processor to the page, while more clicks may come.
        """
        if self._job is not None:
            self._job.stopped = True
        self._job = job = WorkerJob(self)
        self.problem, self.stopped, self.progress = "", False, Progress(0.0, message)
        if job.loop is None:
            self._run(job, work, done)
        else:
            # A daemon, so that a fit cannot hold up the kernel's exit.
            thread = threading.Timer(delay, self._run, (job, work, done))
            thread.daemon = True
            thread.start()

    def cancel(self) -> None:
        """Give up on the job at once. Its thread ends at its next progress report."""
        if self._job is not None:
            self._job.stopped = True
        self.progress = None

    def clear(self) -> None:
        """Cancel, and forget how the last job ended."""
        self.cancel()
        self.problem, self.stopped = "", False

    def stop(self) -> None:
        """Cancel, at the user's wish."""
        if self.progress is not None:
            self.stopped = True
            self.cancel()

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Turn a failure into ``problem``. Raised in a widget's callback, it would reach no one."""
        try:
            with naming_options(CONTROLS):
                yield
        except Exception as error:
            self.problem = _sentence(error)

    def _run(
        self, job: WorkerJob, work: Callable[[WorkerJob], T], done: Callable[[T], object]
    ) -> None:
        with self._turn:
            if job.stopped:
                return
            try:
                with _ONE_THREAD.held(), naming_options(CONTROLS):
                    result = work(job)
            except Cancelled:
                job.post(self.cancel)
            except Exception as error:
                job.post(self._fail, _sentence(error))
            else:
                job.post(self._finish, job, done, result)
            _return_memory()

    def _fail(self, problem: str) -> None:
        self.problem, self.progress = problem, None

    def _finish(self, job: WorkerJob, done: Callable[[T], object], result: T) -> None:
        try:
            done(result)
        finally:
            # `done` may have submitted the next job.
            if self._job is job:
                self.progress = None


def _return_memory() -> None:
    """glibc keeps what a fit has freed, which for an idle visitor is some 60 MB."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)


def _sentence(error: Exception) -> str:
    if isinstance(error, InputError | traitlets.TraitError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this; use fewer rows or columns."
    # A kernel sends sys.stderr to the browser, where nothing would show it.
    traceback.print_exception(error, file=sys.__stderr__)
    return f"anidash has a fault ({type(error).__name__}: {error}); please report it."


class _ThreadLimit:
    """One BLAS thread while any page works, since visitors share the cores.

    The limit is the whole process's, so only the last job to leave may lift it.
    """

    def __init__(self) -> None:
        self._lock, self._holders, self._limit = threading.Lock(), 0, ExitStack()

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._limit.enter_context(threadpool_limits(1))
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._limit.close()


_ONE_THREAD = _ThreadLimit()
