"""Papers: our figures and numbers beside the published ones."""

from anidash.app.controls import Choice, Option, bound, button
from anidash.app.document_view import DocumentView
from anidash.app.panel import Panel
from anidash.app.panels import Status, Text, box, mark, redraw
from anidash.app.papers.state import Reproducing
from anidash.papers.document import ROUGH
from anidash.papers.table import EXPERIMENTS, PAPERS

SIZES = [Option(True, "Quick: seconds"), Option(False, "As published: minutes")]


class PapersPage:
    def __init__(self) -> None:
        self.state = state = Reproducing()
        worker = state.worker

        experiments = [
            Option(name, f"{experiment.paper}: {experiment.title}")
            for name, experiment in EXPERIMENTS.items()
        ]
        self.finding, self.view, self.panel = Text("finding"), DocumentView(worker), Panel(state)
        self.panel.hold(self.view.widget)
        self.widget = box(
            "page",
            box(
                "toolbar",
                mark(bound(Choice("Experiment", experiments), state, "experiment", worker), "long"),
                bound(Choice("Size", SIZES), state, "quick", worker),
                box("actions", button("Run", state.run, worker, filled=True)),
            ),
            box("headline", self.finding, Status(worker)),
            self.panel.widget,
        )
        redraw(state, ["experiment", "quick", "result"], self._draw, worker)
        redraw(worker, ["progress"], self._draw, worker)

    def _draw(self) -> None:
        state, experiment = self.state, EXPERIMENTS[self.state.experiment]
        if state.result is not None:
            self.view.show(state.result.document)
        self.panel.draw()
        mark(self.widget, "unsaved", state.has_full_run)
        waiting = " Press Run to start." * (state.result is None and not state.is_busy)
        rough = f" {ROUGH}" * state.quick
        self.finding.show([experiment.summary, f"{PAPERS[experiment.paper]}.{rough}{waiting}"])
