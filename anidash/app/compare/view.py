"""Compare: where the methods agree, and whose columns predict best."""

from anidash.app.compare.state import Comparing, Comparison
from anidash.app.controls import Choice, Option, bound
from anidash.app.document_view import DocumentView
from anidash.app.panel import Panel
from anidash.app.panels import Notes, Status, Text, box, redraw
from anidash.app.source.remedies import overrides
from anidash.app.source.state import Source
from anidash.app.source.view import SourceControls
from anidash.methods.table import METHODS

RETRAINING = [Option("scratch", "From scratch"), Option("pruned", "From the pruned network")]
EXPORTS = {"Errors": ("comparison.csv", Comparison.errors_csv)}


class ComparePage:
    def __init__(self, source: Source) -> None:
        self.source, self.state = source, Comparing(source)
        state, worker = self.state, self.state.worker
        self.finding, self.overrides = Text("finding"), Notes(worker)
        self.panel = Panel(state, EXPORTS, ("compare_methods.py", Comparison.script))
        self.view = DocumentView(
            worker, state.remedy, (self.panel.actions, self.panel.code), on_click=state.click
        )
        self.panel.hold(self.view.widget)

        self.methods = bound(Choice("Methods", kind="ticks"), state, "methods", worker)
        controls = SourceControls(
            state, [bound(Choice("Retrain", RETRAINING), state, "retrain", worker)]
        )
        status = Status(*self.panel.workers, source.checker, lasting=source.reader)
        self.widget = box(
            "page",
            controls.toolbar,
            controls.more,
            self.methods,
            box("headline", self.finding, status),
            self.overrides,
            self.panel.widget,
        )
        redraw(source, ["checkup"], self._offer_methods, worker)
        for holder, names in (
            (source, ["question", "checkup", "refused"]),
            (state, ["retrain", "methods", "result"]),
            (source.reader, ["progress"]),
            (worker, ["progress"]),
        ):
            redraw(holder, names, self._draw, worker)
        source.when_ready(self._run)

    def _run(self) -> None:
        with self.state.worker.guard():
            self.state.run()

    def _offer_methods(self) -> None:
        self.methods.offer(
            Option(name, method.title, self.state.unfit(name)) for name, method in METHODS.items()
        )

    def _draw(self) -> None:
        state = self.state
        self.finding.show(state.words())
        self.overrides.offer([], overrides(self.source))
        if state.result is not None:
            self.view.show(state.result.document)
        # Each method is shown as soon as it is done.
        is_growing = state.result and state.worker.progress and not state.is_stale
        self.panel.draw(live=[self.view.widget] if is_growing else [])
