"""A `Run` on the table that the pages share, and its headline in each state."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from anidash.app.run import Result, Run
from anidash.app.settings import to_correct
from anidash.app.source.question import Question
from anidash.app.source.remedies import remedy_in_source
from anidash.app.source.state import Source
from anidash.checks.findings import Finding
from anidash.errors import InputError
from anidash.report.document import Document


class Documented(Result, Protocol):
    """Its request has the `Question` as ``inputs``."""

    @property
    def document(self) -> Document: ...


D = TypeVar("D", bound=Documented)


class TableRun(Run[D]):
    """A run is ended only by Stop, or by another table."""

    def __init__(self, source: Source) -> None:
        super().__init__()
        self.source = source
        source.observe(self._forget, "opened")
        # A failure was that of the settings that it ran with.
        source.observe(self._retract, ["question", "refused"])
        self.observe(self._retract, [*self.trait_names(setting=True), "refused"])

    def request(self, question: Question) -> Any:
        raise NotImplementedError

    def wanted(self) -> Any:
        return self.source.question and self.request(self.source.question)

    @property
    def is_busy(self) -> bool:
        return super().is_busy or self.source.reader.progress is not None

    @property
    def to_correct(self) -> str:
        return to_correct(self.source, self)

    def asked(self) -> Question:
        """The question to run on. It is refused while any box holds a value that is not in use."""
        if self.to_correct:
            raise InputError(self.to_correct)
        return self.source.asked()

    def remedy(self, finding: Finding) -> Callable[[], object] | None:
        """What overrides the finding, if this page can."""
        return remedy_in_source(self.source, finding)

    def words(self) -> list[str]:
        """The headline, and the lines under it."""
        source, result, running = self.source, self.result, self.running
        if source.question is None:
            return []
        if source.reader.progress:
            return ["Reading the table…", source.facts(source.question)]
        if running is not None and self.worker.progress:
            late = "This run began before the settings changed. " * (running != self.wanted())
            return [*self._doing(running.inputs), late + source.facts(running.inputs)]
        if result is not None and not self.is_stale:
            document = result.document
            return [
                document.headline,
                " ".join(document.lines),
                source.facts(result.request.inputs),
            ]
        changed = result and "The settings have changed; press Run to bring the result up to date."
        return [
            self.to_correct or changed or self._invitation(source.question),
            source.facts(source.question),
        ]

    def _invitation(self, question: Question) -> str:
        targets = question.targets
        if targets.missing_choice or not targets.names:
            return targets.missing_choice or "Check the columns, then press Run."
        return f"Check the columns and the target, {targets.spoken}, then press Run."

    def _doing(self, question: Question) -> list[str]:
        raise NotImplementedError

    def _retract(self, _change: object) -> None:
        self.worker.problem = ""

    def _forget(self, _change: object) -> None:
        self.worker.clear()
        self.result, self.refused = None, {}
