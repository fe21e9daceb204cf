"""The other question: which columns are related to the target?"""

from dataclasses import dataclass
from functools import cached_property

import traitlets

from anidash.app.call import Call
from anidash.app.source.answering import TableRun
from anidash.app.source.question import Question
from anidash.discovery.report import discovery_document
from anidash.discovery.result import Discovery
from anidash.errors import InputError
from anidash.phrases import quoted
from anidash.report import html
from anidash.report.document import Document

RATES = (0.01, 0.05, 0.1, 0.2)


@dataclass(frozen=True, eq=False)
class Relation:
    request: Call
    question: Question
    found: Discovery

    @cached_property
    def document(self) -> Document:
        return discovery_document(self.found)

    def script(self) -> str:
        return self.request.script("found", "print(found.summary)", "print(found.table)")

    def table_csv(self) -> bytes:
        return self.question.table.to_csv(
            self.found.by_evidence().rename_axis("column").reset_index()
        )

    def report_html(self) -> bytes:
        table, targets = self.question.table, self.question.targets
        title = f"Which columns of {table.name} are related to {targets.spoken}?"
        return html.page(title, self.document).encode(errors="replace")


class Relating(TableRun[Relation]):
    fdr = traitlets.Enum(RATES, 0.1).tag(setting=True)
    adjust_for = traitlets.Any().tag(setting=True)

    def request(self, question: Question) -> Call:
        covariates = {"adjust_for": [self.adjust_for]} if self.adjust_for in question.inputs else {}
        shared = {key: value for key, value in question.arguments.items() if key != "class_weight"}
        return Call("discover", question, {"fdr": self.fdr, **covariates, **shared})

    def unadjusted(self, question: Question) -> str:
        """Why the column that was chosen to adjust for is not used, if it is no longer an input."""
        if self.adjust_for is None or self.adjust_for in question.inputs:
            return ""
        cause = question.roles.get(self.adjust_for, "unticked")
        return f"Nothing is adjusted for, because {quoted(self.adjust_for)} is {cause}."

    def run(self) -> None:
        call = self.request(question := self.asked())
        if not question.targets.names:
            raise InputError("This question needs a target; choose one under “Kind of target”.")
        self.start(call, lambda job: Relation(call, question, call.run(job.progress)))

    def reset(self) -> None:
        self.fdr, self.adjust_for = 0.1, None

    def words(self) -> list[str]:
        return [*super().words(), *["The tests do not use class weights."] * self.source.balanced]

    def _doing(self, question: Question) -> list[str]:
        return [f"Testing each column against {question.targets.spoken}…"]

    def _forget(self, _change: object) -> None:
        super()._forget(_change)
        self.reset()
