"""The question for later: does a saved decision still hold on the open table?"""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property

from anidash.app.source.answering import TableRun
from anidash.app.source.file import File
from anidash.app.source.question import OpenTable, Question
from anidash.app.source.state import Source
from anidash.decision.check import Check
from anidash.decision.decision import Decision
from anidash.decision.new_rows import (
    NewRows,
    Predictions,
    arguments_of_check,
    check_new_rows,
    read_new_rows,
)
from anidash.errors import InputError
from anidash.report import html
from anidash.report.check import check_document
from anidash.report.document import Document
from anidash.selection.loading import load

NO_DECISION = "Drop a saved decision (a file that ends in .anidash) on the page."


def opened(saved: File) -> Decision:
    try:
        return load(saved.source()).decision_
    except InputError as error:
        raise InputError(f"{saved.name}: {error}") from None


@dataclass(frozen=True)
class CheckCall:
    """The page's target plays no part: the decision knows its own."""

    saved: File | None
    table: OpenTable
    groups: Hashable | None
    inputs: Question = field(compare=False)

    def run(self, saved: File) -> "CheckAnswer":
        table, decision = self.table, opened(saved)
        rows = read_new_rows(
            decision, table.file.source if table.file else table.frame, True, **table.options
        )
        groups = None if self.groups is None else table.frame[self.groups]
        return CheckAnswer(
            self, saved.name, decision, rows, check_new_rows(decision, rows.frame, groups)
        )


@dataclass(frozen=True, eq=False)
class CheckAnswer:
    request: CheckCall
    name: str
    decision: Decision
    rows: NewRows
    found: Check

    @cached_property
    def document(self) -> Document:
        document = check_document(self.found.result)
        return replace(
            document,
            lines=[*document.lines, f"The decision is {self.name}."],
            notes=self.rows.notes,
        )

    def predictions_csv(self) -> bytes:
        return b"".join(Predictions(self.decision, self.rows).csv())

    def report_html(self) -> bytes:
        title = f"Does {self.name} still hold on {self.request.table.name}?"
        return html.page(title, self.document).encode(errors="replace")

    def script(self) -> str:
        table, groups = self.request.table, self.request.groups
        lines = ["import anidash as ad", f"selector = ad.load({self.name!r})"]
        options = "".join(f", {name}={value!r}" for name, value in table.options.items())
        lines += table.code * (table.file is None or groups is not None)
        lines.append(
            "rows = "
            f"selector.read_table({repr(table.file.name) if table.file else 'table'}{options})"
        )
        named = arguments_of_check(self.decision, self.rows.frame).items()
        given = [f"{argument}=rows[{names!r}]" for argument, names in named if names is not None]
        if groups is not None:
            given.append(f"groups=table[{self.request.inputs.literal(groups)}]")
        return "\n".join(
            [
                *lines,
                f"check = selector.check({', '.join(['rows', *given])})",
                "print(check.summary)",
                "",
            ]
        )


class Checking(TableRun[CheckAnswer]):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        source.observe(self._forget, "saved")

    def request(self, question: Question) -> CheckCall:
        return CheckCall(self.source.saved, question.table, question.groups, question)

    def run(self) -> None:
        call = self.request(self.asked())
        if (saved := call.saved) is None:
            raise InputError(NO_DECISION)
        self.start(call, lambda _job: call.run(saved))

    def reset(self) -> None:
        """It has no settings of its own."""

    def _invitation(self, question: Question) -> str:
        if (saved := self.source.saved) is None:
            return NO_DECISION
        return f"Drop the new rows for {saved.name}, or press Run if the open table holds them."

    def _doing(self, question: Question) -> list[str]:
        return ["Checking the decision…"]
