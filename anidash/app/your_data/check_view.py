"""A saved decision on new rows: the check as a figure and a table, and the predictions."""

from anidash import plots
from anidash.app.figure import FigureView
from anidash.app.panels import box, mark
from anidash.app.source.takeaway import Takeaway
from anidash.app.table import Table, frame_of
from anidash.app.your_data.checking import CheckAnswer, Checking
from anidash.plots.checks import has_check_figure
from anidash.report.check import note

EXPORTS = {
    "Predictions": ("predictions.csv", CheckAnswer.predictions_csv),
    "Report": ("check.html", CheckAnswer.report_html),
}


class CheckPanel:
    def __init__(self, state: Checking) -> None:
        self.state = state
        self._drawn: CheckAnswer | None = None
        self.figure = mark(FigureView(), "check")
        self.table = Table("Which columns have changed?", styles={"State": "badge"})
        self.takeaway = Takeaway(state, EXPORTS, "check_decision.py", CheckAnswer.code)
        side = box("stack", self.takeaway.actions, self.takeaway.code, self.figure)
        self.widget = box("bench", side, mark(mark(self.table, "checked"), "long"))
        self.workers = [state.worker, *self.takeaway.workers]

    def draw(self) -> None:
        result = self.state.result
        mark(self.widget, "hidden", result is None)
        mark(self.widget, "stale", not self.state.is_current)
        self.takeaway.draw()
        if result is self._drawn or result is None:
            return
        self._drawn, found = result, result.found.result
        self.figure.show(plots.check(result.found) if has_check_figure(found) else None)
        rows = [
            {
                "Column": str(column.name),
                "Kept": column.kept,
                "State": column.state,
                "Why": f"It {note(column)}",
            }
            for column in sorted(found.columns, key=lambda column: not column.is_fault)
            if column.is_news
        ]
        mark(self.table, "hidden", not rows)
        if rows:
            self.table.show(frame_of(rows))
