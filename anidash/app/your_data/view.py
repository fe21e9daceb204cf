"""Your data: from a spreadsheet to a decision on each column, and the files to take away."""

from typing import Any

import traitlets

from anidash.app.controls import Choice, Fold, Option, bound
from anidash.app.document_view import DocumentView
from anidash.app.panel import Panel
from anidash.app.panels import Notes, Status, Text, box, mark, redraw, show_only
from anidash.app.source.remedies import overrides
from anidash.app.source.state import Source
from anidash.app.source.view import SourceControls
from anidash.app.your_data.checking import CheckAnswer
from anidash.app.your_data.columns_view import ColumnsPanel
from anidash.app.your_data.decision_view import DecisionView
from anidash.app.your_data.reading_view import ReadingPanel
from anidash.app.your_data.relating import RATES, Relation
from anidash.app.your_data.state import Workbench
from anidash.report.findings import with_option

QUESTIONS = [
    Option("measure", "What should I measure?"),
    Option("related", "What is related?"),
    Option("check", "Does it still hold?"),
]
RELATION_FILES = {
    "Report": ("related.html", Relation.report_html),
    "Tests": ("related.csv", Relation.table_csv),
}
CHECK_FILES = {
    "Predictions": ("predictions.csv", CheckAnswer.predictions_csv),
    "Report": ("check.html", CheckAnswer.report_html),
}


class YourDataPage:
    def __init__(self, source: Source) -> None:
        self.source, self.state = source, Workbench(source)
        state, worker = self.state, self.state.worker
        self.finding = Text("finding")
        self.warnings = Notes(worker, lambda finding: state.active.remedy(finding))
        self.reading, self.columns = ReadingPanel(source), ColumnsPanel(state)
        self._is_reviewing = False

        self.decision = DecisionView(state.deciding)
        self.panels: dict[str, Panel[Any]] = {
            "related": Panel(state.relating, RELATION_FILES, ("discover.py", Relation.script)),
            "check": Panel(state.checking, CHECK_FILES, ("check_decision.py", CheckAnswer.script)),
        }
        self.views = {}
        for ask, panel in self.panels.items():
            self.views[ask] = DocumentView(
                worker, state.parts[ask].remedy, (panel.actions, panel.code)
            )
            panel.hold(self.views[ask].widget)
        self.answers = {ask: box("stack", panel.widget) for ask, panel in self.panels.items()}
        self.answers["measure"] = self.decision.widget

        rates = Choice("False findings allowed", [Option(rate, f"{rate:.0%}") for rate in RATES])
        self.adjust_for = Choice("Adjust for")
        self.tests = box(
            "toolbar more",
            bound(rates, state.relating, "fdr", worker),
            bound(self.adjust_for, state.relating, "adjust_for", worker),
        )
        self.limits = Fold("Limits and costs", self.decision.limits, "folded")
        question = bound(Choice("Question", QUESTIONS, "radios"), state, "ask", worker)
        self.controls = SourceControls(state, [question], [self.limits])
        self._reading_box = box("stack", self.reading.widget)
        workers = [
            *self.decision.workers,
            *(each for panel in self.panels.values() for each in panel.workers),
        ]
        self.status = Status(worker, *workers, source.checker, lasting=source.reader)
        self.widget = box(
            "page workbench",
            self.controls.toolbar,
            self.controls.more,
            self.decision.limits,
            self.tests,
            box("headline", self.finding, self.status),
            self.warnings,
            self._reading_box,
            self.columns.widget,
            *self.answers.values(),
        )

        redraw(source, ["file"], self._review_file, worker)
        for part in state.parts.values():
            part.worker.observe(self._fold_for_run, "progress")
        for fold in self.limits, self.controls.fold:
            redraw(fold, ["value"], self._draw_table, worker)
        redraw(source, ["question"], self._offer_covariates, worker)
        redraw(state.relating, ["adjust_for"], self._offer_covariates, worker)
        for holder, names in (
            (source, ["question", "checkup", "refused", "saved"]),
            (source.reader, ["progress"]),
            (source.checker, ["problem"]),
            (state, ["ask"]),
            (state.deciding, ["ticks", "ranked", "size"]),
            (state.deciding.refitter, ["stopped"]),
            *(
                (run, ["result", "refused", *run.trait_names(setting=True)])
                for run in state.parts.values()
            ),
            *((run.worker, ["progress"]) for run in state.parts.values()),
        ):
            redraw(holder, names, self._draw, worker)

    def _review_file(self) -> None:
        """A file is there to be checked until a run starts."""
        self._is_reviewing = self.source.file is not None
        self._draw_table()

    def _fold_for_run(self, change: traitlets.Bunch) -> None:
        if change.old is None:
            self._is_reviewing = self.source.is_unread
            self.limits.value = self.controls.fold.value = False
            self._draw_table()

    def _draw_table(self) -> None:
        wanted = self._is_reviewing or self.controls.fold.value
        mark(self._reading_box, "hidden", not wanted)
        mark(self.columns.widget, "hidden", not (wanted or self.limits.value))

    def _offer_covariates(self) -> None:
        if (question := self.source.question) is not None:
            relating = self.state.relating
            self.adjust_for.problem = unusable = relating.unadjusted(question)
            names = [*question.inputs, *[relating.adjust_for] * bool(unusable)]
            self.adjust_for.offer(
                [Option(None, "Nothing"), *(Option(name, str(name)) for name in names)]
            )

    def _draw(self) -> None:
        state, source = self.state, self.source
        self.finding.show(state.active.words())
        show_only({"measure": self.decision.limits, "related": self.tests}, state.ask)
        show_only({"measure": self.limits}, state.ask)
        show_only(self.answers, state.ask)
        self.decision.draw()
        for ask, panel in self.panels.items():
            if result := state.parts[ask].result:
                self.views[ask].show(result.document)
            panel.draw()
        for about_target in self.controls.target_box, self.controls.about_target:
            mark(about_target, "hidden", state.active is state.checking)
        # The answer names its event, so the controls for that need not stand above it.
        mark(
            self.controls.about_target,
            "settled",
            source.task == "survival" and state.deciding.is_current,
        )
        unrelated = [part.worker for part in state.parts.values() if part is not state.active]
        if state.active is state.checking or source.targets.missing_choice:
            unrelated.append(source.checker)
        self.status.ignore(*unrelated)
        # While the table is checked again its warnings stay, or all below would jump.
        if source.checkup is not None or source.checker.problem:
            self.warnings.offer([*map(with_option, state.findings())], overrides(source))
