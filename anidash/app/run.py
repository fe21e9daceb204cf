"""The rule that keeps results honest: each carries its request, to compare with the controls."""

from collections.abc import Callable
from functools import partial
from typing import Any, Generic, Literal, Protocol, TypeVar

import traitlets

from anidash.app.settings import Form, to_correct
from anidash.app.worker import Worker, WorkerJob
from anidash.errors import InputError


class Result(Protocol):
    @property
    def request(self) -> Any:
        """What the controls asked for when it was made."""


R = TypeVar("R", bound=Result)


class Run(Form, Generic[R]):
    """A page's settings, the work on them, and the result on show. A subclass adds the settings."""

    result: R | None = traitlets.Any()  # type: ignore[assignment]

    def __init__(self) -> None:
        super().__init__()
        self.worker = Worker()
        self.running: Any = None

    def wanted(self) -> Any:
        """What the controls ask for now."""
        raise NotImplementedError

    @property
    def is_busy(self) -> bool:
        return self.worker.progress is not None

    @property
    def to_correct(self) -> str:
        """A sentence on a box whose value was refused, if there is one."""
        return to_correct(self)

    @property
    def is_stale(self) -> bool:
        """Whether there is a result, and the controls ask for another."""
        result = self.result
        return result is not None and (result.request != self.wanted() or bool(self.to_correct))

    @property
    def state(self) -> Literal["empty", "running", "current", "stale", "failed"]:
        if self.is_busy:
            return "running"
        if self.result is None:
            return "failed" if self.worker.problem else "empty"
        return "stale" if self.is_stale else "current"

    @property
    def is_current(self) -> bool:
        return self.state == "current"

    def current(self) -> R:
        if self.result is None or not self.is_current:
            remedy = "wait for the run" if self.is_busy else "press Run"
            raise InputError(f"There is no result for these settings yet; {remedy}.")
        return self.result

    def version(self) -> object:
        """Changes whenever a file that is being made would no longer be true to the screen."""
        return self.is_current and self.result

    def start(
        self, request: Any, work: Callable[[WorkerJob], Any], done: Callable[..., Any] | None = None
    ) -> None:
        """By default, what the work returns becomes the result."""
        self.running = request
        self.worker.submit("Starting", work, done or partial(setattr, self, "result"))
