"""The other question: which columns are related to the target?"""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import traitlets

from anidash.app.source.answering import Answering
from anidash.app.source.question import Question
from anidash.app.worker import WorkerJob
from anidash.discovery import report
from anidash.discovery.discovering import discover
from anidash.discovery.result import Discovery
from anidash.errors import InputError
from anidash.phrases import quoted

RATES = (0.01, 0.05, 0.1, 0.2)


@dataclass(frozen=True)
class Inquiry:
    question: Question
    fdr: float
    adjust_for: Hashable | None
    unusable: Hashable | None = None
    """A column that was chosen to adjust for, and is no longer an input."""

    @property
    def unadjusted(self) -> str:
        if self.unusable is None:
            return ""
        cause = self.question.roles.get(self.unusable, "unticked")
        return f"Nothing is adjusted for, because {quoted(self.unusable)} is {cause}."

    @property
    def arguments(self) -> dict[str, Any]:
        covariates = {} if self.adjust_for is None else {"adjust_for": [self.adjust_for]}
        shared = {k: v for k, v in self.question.arguments.items() if k != "class_weight"}
        return {"fdr": self.fdr, **covariates, **shared}


@dataclass(frozen=True, eq=False)
class Relation:
    request: Inquiry
    found: Discovery

    def headline(self) -> list[str]:
        unused = "The tests do not use class weights." if self.request.question.balanced else ""
        return [self.found.summary, f"{self.request.unadjusted} {unused}".strip()]

    def code(self) -> str:
        question = self.request.question
        settings = ", ".join(question.spell(self.request.arguments))
        lines = [f"found = ad.discover(X, y, groups=groups, {settings})", "print(found.summary)"]
        return "\n".join([*question.code(), "", *lines, "print(found.table)", ""])

    def table_csv(self) -> bytes:
        table = self.found.by_evidence().rename_axis("column").reset_index()
        return self.request.question.table.to_csv(table)

    def report_html(self) -> bytes:
        question = self.request.question
        title = f"Which columns of {question.table.name} are related to {question.targets.spoken}?"
        return report.render(self.found, title).encode(errors="replace")


class Relating(Answering[Relation]):
    fdr = traitlets.Enum(RATES, 0.1).tag(setting=True)
    adjust_for = traitlets.Any().tag(setting=True)

    def request(self, question: Question) -> Inquiry:
        if self.adjust_for in question.inputs:
            return Inquiry(question, self.fdr, self.adjust_for)
        return Inquiry(question, self.fdr, None, self.adjust_for)

    def run(self) -> None:
        request = self.request(self.asked())
        if not request.question.targets.names:
            raise InputError("This question needs a target; choose one under “Kind of target”.")

        def work(job: WorkerJob) -> Relation:
            X, y, groups = request.question.split()
            found = discover(X, y, groups=groups, progress=job.progress, **request.arguments)
            return Relation(request, found)

        self._start(request, work, lambda result: setattr(self, "result", result))

    def reset(self) -> None:
        self.fdr, self.adjust_for = 0.1, None

    def _doing(self, question: Question) -> list[str]:
        return [f"Testing each column against {question.targets.spoken}…"]

    def _forget(self, _change: object) -> None:
        super()._forget(_change)
        self.reset()
