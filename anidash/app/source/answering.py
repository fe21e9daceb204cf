"""The rule that keeps results honest: each carries its request, to compare with the controls."""

from collections.abc import Callable
from typing import Any, Generic, Protocol, TypeVar

import traitlets

from anidash.app.settings import Form, to_correct
from anidash.app.source.question import Question
from anidash.app.source.state import Source
from anidash.app.worker import Worker, WorkerJob
from anidash.errors import InputError


class Asked(Protocol):
    @property
    def question(self) -> Question: ...


class Answer(Protocol):
    @property
    def request(self) -> Asked: ...

    def headline(self) -> list[str]: ...


A = TypeVar("A", bound=Answer)


class Answering(Form, Generic[A]):
    """One kind of question about the shared table. A run is ended only by Stop or another table."""

    result: A | None = traitlets.Any()  # type: ignore[assignment]

    def __init__(self, source: Source) -> None:
        super().__init__()
        self.source, self.worker = source, Worker()
        self.running: Asked | None = None
        source.observe(self._forget, "opened")
        # A failure was that of the settings that it ran with.
        source.observe(self._retract, ["question", "refused"])
        self.observe(self._retract, [*self.trait_names(setting=True), "refused"])

    def request(self, question: Question) -> Asked:
        """What the controls ask for now."""
        raise NotImplementedError

    def asked(self) -> Question:
        """The question to run on. It is refused while any box holds a value that is not in use."""
        if problem := to_correct(self.source, self):
            raise InputError(problem)
        return self.source.asked()

    @property
    def is_stale(self) -> bool:
        if self.result is None:
            return False
        return self._differs(self.result.request) or bool(to_correct(self.source, self))

    @property
    def is_current(self) -> bool:
        """Whether there is a result that matches the controls, with no other on its way."""
        coming = self.worker.progress or self.source.reader.progress
        return self.result is not None and not self.is_stale and not coming

    def current(self) -> A:
        if self.result is None or not self.is_current:
            remedy = "wait for the run" if self.worker.progress else "press Run"
            raise InputError(f"There is no result for these settings yet; {remedy}.")
        return self.result

    def version(self) -> object:
        """Changes whenever a file that is being made would no longer be true to the screen."""
        return self.is_current and self.result

    def words(self) -> list[str]:
        """The headline, and the lines under it."""
        source, result, running = self.source, self.result, self.running
        if source.question is None:
            return []
        if running is not None and self.worker.progress:
            late = "This run began before the settings changed. " if self._differs(running) else ""
            return [*self._doing(running.question), late + source.facts(running.question)]
        if result is not None and not self.is_stale:
            return [*result.headline(), source.facts(result.request.question)]
        facts = source.facts(source.question)
        if problem := to_correct(source, self):
            return [problem, facts]
        if result is not None:
            return ["The settings have changed; press Run to bring the result up to date.", facts]
        return [self._invitation(source.question), facts]

    def _invitation(self, question: Question) -> str:
        targets = question.targets
        if targets.missing_choice or not targets.names:
            return targets.missing_choice or "Check the columns, then press Run."
        return f"Check the columns and the target, {targets.spoken}, then press Run."

    def _doing(self, question: Question) -> list[str]:
        raise NotImplementedError

    def _start(
        self, request: Asked, work: Callable[[WorkerJob], Any], done: Callable[..., Any]
    ) -> None:
        self.running = request
        self.worker.submit("Starting", work, done)

    def _differs(self, request: Asked) -> bool:
        return self.source.question is None or request != self.request(self.source.question)

    def _retract(self, _change: object) -> None:
        self.worker.problem = ""

    def _forget(self, _change: object) -> None:
        self.worker.clear()
        self.result, self.refused = None, {}
