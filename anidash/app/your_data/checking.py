"""The question for later: does a saved decision still hold on the open table?"""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import partial

import pandas as pd

from anidash.app.source.answering import Answering
from anidash.app.source.file import File
from anidash.app.source.question import OpenTable, Question
from anidash.app.source.state import Source
from anidash.app.worker import WorkerJob
from anidash.decision.check import Check
from anidash.decision.checking import check_decision
from anidash.decision.decision import Decision
from anidash.decision.new_rows import read_new_rows, renamed, to_check, with_predictions
from anidash.errors import InputError
from anidash.io.reading import read_file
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
    """``rows`` is the table, read as the decision's own file was and under the decision's names.
    ``names`` are the table's own."""

    request: Revisit
    name: str
    decision: Decision
    names: pd.Index
    rows: pd.DataFrame
    found: Check

    def headline(self) -> list[str]:
        first, *rest = check.headline(self.found.result)
        return [first, " ".join([*rest, f"The decision is {self.name}."])]

    def predictions_csv(self) -> bytes:
        table = self.request.table
        rows = pd.concat(with_predictions(self.decision, self.rows))
        rows.columns = [*self.names, *rows.columns[len(self.names) :]]
        return table.to_csv(rows)

    def report_html(self) -> bytes:
        title = f"Does {self.name} still hold on {self.request.table.name}?"
        return html.render_check(self.found.result, title).encode(errors="replace")

    def code(self) -> str:
        question, y = self.request.question, to_check(self.decision, self.rows)["y"]
        lines = ["import anidash as ad", *question.table.code, f"selector = ad.load({self.name!r})"]
        if y is None:
            lines.append("y = None")
        else:
            lines.append(f"y = table[{[str(name) for name in y.columns]!r}].copy()")
            if (value := self.decision.reading.get("event")) is not None:
                event = str(y.columns[0])
                codes = self.rows[y.columns[0]][y.iloc[:, 0] == 1].drop_duplicates().tolist()
                lines.append(
                    f"y[{event!r}] = y[{event!r}].isin({codes or [value]!r})"
                    f".where(y[{event!r}].notna()).astype(float)"
                )
        groups = self.request.groups
        given = "" if groups is None else f", groups=table[{question.literal(groups)}]"
        return "\n".join([*lines, f"print(selector.check(table, y{given}).summary)", ""])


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
            if (file := table.file) is None:
                names, rows = table.frame.columns, renamed(decision, table.frame)
            else:
                reading, rows = read_new_rows(
                    decision, lambda options: read_file(file.source(), options), **table.options
                )
                names = reading.frame.columns
            given = to_check(decision, rows)
            if request.groups is not None:
                given["groups"] = table.frame[request.groups]
            return CheckAnswer(
                request, saved.name, decision, names, rows, check_decision(decision, **given)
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
