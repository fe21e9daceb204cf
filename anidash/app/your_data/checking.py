"""The question for later: does a saved decision still hold on the open table?"""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import partial

from anidash.app.source.answering import Answering
from anidash.app.source.file import File
from anidash.app.source.question import OpenTable, Question
from anidash.app.source.state import Source
from anidash.app.worker import WorkerJob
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
from anidash.report import check, html
from anidash.selection.loading import load

NO_DECISION = "Drop a saved decision (a file that ends in .anidash) on the page."


@dataclass(frozen=True)
class Revisit:
    """The page's target plays no part: the decision knows its own."""

    saved: File | None
    table: OpenTable
    groups: Hashable | None
    question: Question = field(compare=False)


@dataclass(frozen=True, eq=False)
class CheckAnswer:
    request: Revisit
    name: str
    decision: Decision
    rows: NewRows
    found: Check

    def headline(self) -> list[str]:
        first, *rest = check.headline(self.found.result)
        return [first, " ".join([*rest, f"The decision is {self.name}."])]

    def predictions_csv(self) -> bytes:
        return b"".join(Predictions(self.decision, self.rows).csv())

    def report_html(self) -> bytes:
        title = f"Does {self.name} still hold on {self.request.table.name}?"
        return html.render_check(self.found.result, title).encode(errors="replace")

    def code(self) -> str:
        table, literal = self.request.table, self.request.question.literal
        lines = ["import anidash as ad", f"selector = ad.load({self.name!r})"]
        if table.file is None:
            lines += [*table.code, "rows = selector.read_table(table)"]
        else:
            options = "".join(f", {name}={value!r}" for name, value in table.options.items())
            lines.append(f"rows = selector.read_table({table.file.name!r}{options})")
        named = arguments_of_check(self.decision, self.rows.frame).items()
        given = [f"{argument}=rows[{names!r}]" for argument, names in named if names is not None]
        if self.request.groups is not None:
            lines += table.code * (table.file is not None)
            given.append(f"groups=table[{literal(self.request.groups)}]")
        return "\n".join(
            [*lines, f"print(selector.check({', '.join(['rows', *given])}).summary)", ""]
        )


class Checking(Answering[CheckAnswer]):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        source.observe(self._forget, "saved")

    def request(self, question: Question) -> Revisit:
        return Revisit(self.source.saved, question.table, question.groups, question)

    def run(self) -> None:
        request = self.request(self.asked())
        saved, table = request.saved, request.table
        if saved is None:
            raise InputError(NO_DECISION)

        def work(_job: WorkerJob) -> CheckAnswer:
            try:
                decision = load(saved.source()).decision_
            except InputError as error:
                raise InputError(f"{saved.name}: {error}") from None
            rows = read_new_rows(
                decision, table.file.source if table.file else table.frame, True, **table.options
            )
            groups = None if request.groups is None else table.frame[request.groups]
            return CheckAnswer(
                request, saved.name, decision, rows, check_new_rows(decision, rows.frame, groups)
            )

        self._start(request, work, partial(setattr, self, "result"))

    def reset(self) -> None:
        """It has no settings of its own."""

    def _invitation(self, question: Question) -> str:
        if (saved := self.source.saved) is None:
            return NO_DECISION
        return f"Drop the new rows for {saved.name}, or press Run if the open table holds them."

    def _doing(self, question: Question) -> list[str]:
        return ["Checking the decision…"]
