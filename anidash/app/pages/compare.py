"""Compare: where the methods agree, and whose columns predict best."""

from anidash import plots
from anidash.app.controls import Choice, Fold, Option, bound
from anidash.app.figure import FigureView
from anidash.app.pages.source import SourceControls
from anidash.app.panels import Status, Text, box, mark, redraw
from anidash.app.state.comparing import Comparing
from anidash.app.state.source import Source
from anidash.app.transfer import Download
from anidash.data.columns import quoted
from anidash.data.export import to_csv
from anidash.methods.table import METHODS

TALLEST = 425  # pixels of figure that fit a laptop's screen under the controls
RETRAINING = [Option("scratch", "From scratch"), Option("pruned", "From the pruned network")]


class ComparePage:
    def __init__(self, source: Source) -> None:
        self.source, self.state = source, Comparing(source)
        state, worker = self.state, self.state.worker

        self.finding, self.notes, self.code = Text("finding"), Text("notes"), Text("code")
        self.grid, self.curves, self.agreement = (
            mark(FigureView(), name) for name in ("ranks", "curves", "agreement")
        )
        self.grid.observe(lambda change: state.click(change.new), "clicked")
        downloads = [
            Download("Errors", "comparison.csv", self._errors_csv),
            Download("Python", "compare_methods.py", lambda: "\n".join(self.code.lines).encode()),
        ]
        self.results = box(
            "stack",
            box("grid", self.curves, self.grid, self.agreement),
            self.notes,
            box("actions", *downloads, Fold("Show the Python", self.code)),
            self.code,
        )

        self.methods = bound(Choice("Methods", several=True), state, "methods", worker)
        retrain = bound(Choice("Retrain", RETRAINING), state, "retrain", worker)
        controls = SourceControls(state, retrain)
        workers = [source.reader, worker, source.checker, *(one.worker for one in downloads)]
        self.widget = box(
            "page",
            controls.toolbar,
            controls.more,
            self.methods,
            box("headline", self.finding, Status(*workers)),
            self.results,
        )
        redraw(source, ["checkup"], self._offer_methods, worker)
        redraw(state, ["result", "highlight"], self._draw, worker)
        redraw(source, ["question"], self._draw_words, worker)
        redraw(state, ["retrain"], self._draw_words, worker)
        redraw(worker, ["progress"], self._draw_words, worker)
        source.when_ready(state.run)

    def _errors_csv(self) -> bytes:
        assert self.state.result is not None, "The button shows only beside a result."
        return to_csv(self.state.result.frame)

    def _offer_methods(self) -> None:
        self.methods.offer(
            Option(name, method.title, self.state.unfit(name)) for name, method in METHODS.items()
        )

    def _draw(self) -> None:
        result = self.state.result
        mark(self.results, "hidden", result is None)
        self._draw_words()
        if result is None:
            return
        frame = result.frame
        self.curves.show(plots.error_curves(frame))
        grid = plots.rank_grid(frame, self.state.highlight)
        self.grid.show(grid.update_layout(height=min(grid.layout.height, TALLEST)))
        self.agreement.show(plots.agreement(frame) if len(result.parts) > 1 else None)
        self.notes.show([*result.refusals, *frame.attrs["notes"]])
        self.code.lines = result.code().split("\n")

    def _draw_words(self) -> None:
        state, question = self.state, self.source.question
        mark(self.results, "stale", state.is_stale)
        if state.result is not None and not state.is_stale:
            self.finding.show(state.result.finding())
        elif question is not None:
            what = f"the methods at predicting {quoted(question.target)}"
            words = (
                f"Comparing {what}…" if state.worker.progress else f"Press Run to compare {what}."
            )
            self.finding.show([words, "Each ranks on training rows, and is judged on the others."])
