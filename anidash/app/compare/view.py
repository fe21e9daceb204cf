"""Compare: where the methods agree, and whose columns predict best."""

from anidash import plots
from anidash.app.compare.state import Comparing, Comparison
from anidash.app.controls import Choice, Option, bound
from anidash.app.figure import FigureView
from anidash.app.panels import Status, Text, box, mark, redraw
from anidash.app.source.state import Source
from anidash.app.source.takeaway import Takeaway
from anidash.app.source.view import SourceControls
from anidash.methods.table import METHODS
from anidash.plots import theme

TALLEST = 425  # pixels of figure that fit a laptop's screen under the controls
NAME_LENGTH = 18
RETRAINING = [Option("scratch", "From scratch"), Option("pruned", "From the pruned network")]
EXPORTS = {"Errors": ("comparison.csv", Comparison.errors_csv)}
TERMS = [
    "Good set: its error is within one standard deviation, over the folds, of the lowest.",
    "Fold: a part of the rows that is held out while the others rank the columns and train.",
    "RMSE: the typical size of a miss, in the target's units.",
]


class ComparePage:
    def __init__(self, source: Source) -> None:
        self.source, self.state = source, Comparing(source)
        state, worker = self.state, self.state.worker

        self.finding, self.notes, self.terms = Text("finding"), Text("notes"), Text("terms")
        self.cautions = Text("cautions")
        self.grid, self.curves, self.agreement = (
            mark(FigureView(), name) for name in ("ranks", "curves", "agreement")
        )
        self.grid.observe(lambda change: state.click(change.new), "clicked")
        self.takeaway = Takeaway(state, EXPORTS, "compare_methods.py", Comparison.code)
        self.results = box(
            "stack",
            self.cautions,
            box("grid", self.curves, self.grid, self.agreement),
            self.notes,
            self.takeaway.actions,
            self.takeaway.code,
            self.terms,
        )

        self.methods = bound(Choice("Methods", kind="ticks"), state, "methods", worker)
        retrain = bound(Choice("Retrain", RETRAINING), state, "retrain", worker)
        controls = SourceControls(state, retrain)
        status = Status(worker, source.checker, *self.takeaway.workers, lasting=source.reader)
        self.widget = box(
            "page",
            controls.toolbar,
            controls.more,
            self.methods,
            box("headline", self.finding, status),
            self.results,
        )
        redraw(source, ["checkup"], self._offer_methods, worker)
        redraw(state, ["result", "highlight"], self._draw, worker)
        for holder, names in (
            (source, ["question", "checkup", "refused"]),
            (state, ["retrain", "methods", "result"]),
            (source.reader, ["progress"]),
            (worker, ["progress"]),
        ):
            redraw(holder, names, self._draw_words, worker)
        source.when_ready(self._run)

    def _run(self) -> None:
        with self.state.worker.guard():
            self.state.run()

    def _offer_methods(self) -> None:
        self.methods.offer(
            Option(name, method.title, self.state.unfit(name)) for name, method in METHODS.items()
        )

    def _draw(self) -> None:
        result = self.state.result
        mark(self.results, "hidden", result is None)
        if result is None:
            return
        frame = result.frame
        self.curves.show(plots.error_curves(result.in_units))
        grid = plots.rank_grid(frame, self.state.highlight)
        names = [frame.attrs["columns"][row[0]] for row in grid.data[0].customdata]
        grid.update_yaxes(ticktext=list(map(theme.text, theme.told_apart(names, NAME_LENGTH))))
        self.grid.show(grid.update_layout(height=min(grid.layout.height, TALLEST)))
        self.agreement.show(plots.agreement(frame) if len(result.parts) > 1 else None)
        checkup, notes = self.source.checkup, frame.attrs["notes"]
        of_reading = [note for note in notes if checkup and note in checkup.notes]
        self.cautions.show([*(n for n in notes if n not in of_reading), *result.cautions()])
        self.notes.show(of_reading)
        self.terms.show(TERMS[: 2 if frame.attrs["metric"] == "error rate" else None])

    def _draw_words(self) -> None:
        mark(self.results, "stale", self.state.is_stale or self.source.reader.progress is not None)
        self.finding.show(self.state.words())
        self.takeaway.draw()
