"""Your data: from a spreadsheet to a decision on each column, and the files to take away."""

import traitlets

from anidash.app.controls import Choice, Fold, Option, bound
from anidash.app.panels import Notes, Status, Text, box, mark, redraw, show_only
from anidash.app.source.state import Source
from anidash.app.source.view import SourceControls
from anidash.app.your_data.check_view import CheckPanel
from anidash.app.your_data.columns_view import ColumnsPanel
from anidash.app.your_data.decision_view import DecisionPanel
from anidash.app.your_data.reading_view import ReadingPanel
from anidash.app.your_data.relation_view import RelationPanel
from anidash.app.your_data.state import Workbench

QUESTIONS = [
    Option("measure", "What should I measure?"),
    Option("related", "What is related?"),
    Option("check", "Does it still hold?"),
]


class YourDataPage:
    def __init__(self, source: Source) -> None:
        self.source, self.state = source, Workbench(source)
        state, worker = self.state, self.state.worker
        self.finding, self.warnings = Text("finding"), Notes(self._remedy)
        self.reading, self.columns = ReadingPanel(source), ColumnsPanel(state)
        self.decision, self.relation = DecisionPanel(state.deciding), RelationPanel(state.relating)
        self.check = CheckPanel(state.checking)
        self.answers = {
            "measure": box("stack", self.decision.widget),
            "related": box("stack", self.relation.widget),
            "check": box("stack", self.check.widget),
        }

        preview = box("stack", self.reading.widget, self.columns.widget)
        self.preview = Fold("Table and prices", preview)
        self.controls = SourceControls(state)
        workers = [worker, *self.decision.workers, *self.relation.workers, *self.check.workers]
        self.status = Status(*workers, source.checker, lasting=source.reader)
        self.widget = box(
            "page workbench",
            self.controls.toolbar,
            self.controls.more,
            box(
                "toolbar",
                bound(Choice("Question", QUESTIONS, "radios"), state, "ask", worker),
                self.decision.controls,
                self.relation.controls,
                box("actions", self.preview),
            ),
            box("headline", self.finding, self.status),
            self.warnings,
            preview,
            *self.answers.values(),
        )

        # A file is there to be checked until a run starts.
        redraw(source, ["file"], self._unfold_for_file, worker)
        for part in state.parts.values():
            part.worker.observe(self._fold_for_run, "progress")
        for holder, names in (
            (source, ["question", "checkup", "refused", "saved"]),
            (source.reader, ["progress"]),
            (source.checker, ["problem"]),
            (state, ["ask"]),
            (state.deciding, ["ticks", "highlight", "ranked", "ranking"]),
            (state.deciding.refitter, ["progress"]),
            *(
                (p, ["result", "refused", *p.trait_names(setting=True)])
                for p in state.parts.values()
            ),
            *((part.worker, ["progress"]) for part in state.parts.values()),
        ):
            redraw(holder, names, self._draw, worker)

    def _unfold_for_file(self) -> None:
        self.preview.value = self.source.file is not None

    def _fold_for_run(self, change: traitlets.Bunch) -> None:
        if change.old is None:
            self.preview.value = self.source.is_unread

    def _remedy(self, warning: str) -> None:
        with self.state.worker.guard():
            if remedy := self.state.warnings().get(warning):
                remedy.apply()

    def _draw(self) -> None:
        state = self.state
        self.finding.show(state.active.words())
        mark(self.finding, "stale", self.source.reader.progress is not None)
        show_only({"measure": self.decision.controls, "related": self.relation.controls}, state.ask)
        show_only(self.answers, state.ask)
        self.decision.draw()
        self.relation.draw()
        self.check.draw()
        mark(self.controls.targets, "hidden", state.active is state.checking)
        unrelated = [part.worker for part in state.parts.values() if part is not state.active]
        if state.active is state.checking or self.source.targets.missing_choice:
            unrelated.append(self.source.checker)
        self.status.ignore(*unrelated)
        # While the table is checked again its warnings stay, dimmed, or all below would jump.
        checking = self.source.checkup is None and not self.source.checker.problem
        mark(self.warnings, "stale", checking)
        if not checking:
            self.warnings.offer(
                {
                    words: remedy.label if remedy else None
                    for words, remedy in state.warnings().items()
                }
            )
