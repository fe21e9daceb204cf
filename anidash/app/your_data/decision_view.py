"""The answer to work with: the choices, the lists, the curve as a control, and the downloads."""

import time

import traitlets

from anidash import plots
from anidash.app.controls import Choice, Fold, Number, Option, bound, button
from anidash.app.document_view import DocumentView
from anidash.app.figure import CurveView, FigureView
from anidash.app.panel import Panel
from anidash.app.panels import Text, box, mark, redraw
from anidash.app.your_data.deciding import Deciding
from anidash.app.your_data.decision import Answer
from anidash.plots.sizes import curve_with_stops
from anidash.results.selection import SIZES
from anidash.selection.choose import REBUILT_SCORE
from anidash.targets.no_target import NoTarget

LIVE_SECONDS = 0.5
EXPORTS = {
    "Report": ("report.html", Answer.report_html),
    "Verdicts": ("verdicts.csv", Answer.verdicts_csv),
    "Reduced table": ("reduced.csv", Answer.reduced_csv),
    "Decision": ("decision.anidash", Answer.saved),
}
ALONG = [Option(True, "By cost"), Option(False, "By number of columns")]


class DecisionView:
    """``limits`` go with the page's settings, and ``widget`` under its headline."""

    def __init__(self, state: Deciding) -> None:
        self.state, worker = state, state.worker
        self._live_at = 0.0
        self._curve_of: object = None
        self.metric = bound(Choice("Judge by"), state, "metric", worker)
        self.goal = bound(Number("Goal", "none"), state, "goal", worker)
        self.limits = box(
            "toolbar more",
            bound(Number("Most columns", "no limit"), state, "max_features", worker),
            bound(Number("Budget", "no limit"), state, "budget", worker),
            self.goal,
            self.metric,
        )

        self.curve, self.change = mark(CurveView(), "curve"), Text("change")
        self.along = Choice("Move along the curve", ALONG, "radios")
        self.along.value = True
        self.refit = button("Refit on this set", state.refit, worker)
        self.undo = button("Undo", state.undo, worker)
        self.clear = button("Clear my changes", state.clear_ticks, worker)
        self.by_hand = box(
            "by-hand", self.change, box("actions", self.refit, self.undo, self.clear)
        )
        self.first_ranking, self.ranking = mark(FigureView(), "first-ranking"), FigureView()
        self.ranked = Fold("How does ANI alone rank them?", self.ranking)
        traitlets.link((state, "ranked"), (self.ranked, "value"))

        self.panel = Panel(
            state, EXPORTS, ("select_columns.py", lambda result: result.script(state.ranked))
        )
        side = self.curve, self.along, self.by_hand, self.panel.actions, self.panel.code
        more = box("actions", self.ranked), self.ranking
        self.view = DocumentView(worker, state.remedy, side, more, self._act)
        self.panel.hold(self.view.widget)
        self.widget = box("stack", self.first_ranking, self.panel.widget)
        self.workers = [*self.panel.workers, state.refitter, state.ranker]

        self.curve.observe(self._move, "value")
        redraw(self.along, ["value"], self.draw, worker)
        redraw(state.source, ["checkup"], self._offer_metrics, worker)
        redraw(state, ["metric", "max_features", "budget"], self._offer_metrics, worker)
        redraw(state, ["first_ranking"], self._draw_first_ranking, worker)
        redraw(state, ["ranking"], self._draw_ranking, worker)

    def draw(self) -> None:
        state, result = self.state, self.state.result
        if result is not None:
            self.view.show(result.document)
            self._draw_curve(result)
            self.change.show([result.change() * state.is_current, state.promise()])
            waits = state.is_current and not result.is_fitted and state.refitter.stopped
            mark(self.refit, "hidden", not waits)
            mark(self.undo, "hidden", not state.steps or state.is_busy)
            mark(self.by_hand, "hidden", not self.change.lines)
            mark(self.ranked, "hidden", result.ranking_call is None)
        self.panel.draw()

    def _draw_curve(self, result: Answer) -> None:
        selection = result.proposed.selection_
        priced = selection.cost is not None
        mark(self.along, "hidden", not (priced and selection.signal))
        with self.curve.hold_sync():
            if self._curve_of != (wanted := (result.proposed, self.along.value)):
                self._curve_of = wanted
                figure, self.curve.stops = curve_with_stops(
                    selection, priced and self.along.value, False
                )
                caption = f"{figure.layout.meta['caption']} Drag the bar to try a size."
                figure.layout.meta = figure.layout.meta | {"caption": caption}
                self.curve.show(figure if selection.signal else None)
            self.curve.value, self.curve.disabled = result.stop, not self.state.is_current

    def _draw_ranking(self) -> None:
        figure = None if self.state.ranking is None else plots.relevance(self.state.ranking)
        if figure is not None:
            figure.layout.meta = figure.layout.meta | {
                "question": "How does ANI alone rank the columns?"
            }
        self.ranking.show(figure)

    def _draw_first_ranking(self) -> None:
        ranking = self.state.first_ranking
        if ranking is None or self.state.result is not None:
            self.first_ranking.show(None)
        elif time.monotonic() - self._live_at > LIVE_SECONDS:
            self._live_at = time.monotonic()
            figure = plots.relevance(ranking)
            figure.layout.meta = {
                "question": "Which columns look useful so far?",
                "caption": "A provisional ranking, not yet checked on held-out rows.",
            }
            self.first_ranking.show(figure)

    def _offer_metrics(self) -> None:
        if self.state.source.checkup is not None:
            self.metric.offer(Option(*entry) for entry in self.state.metrics().items())
            self.goal.label = f"Goal: {self.state.goal_name()}"
            rebuilds = self.state.source.checkup.task == NoTarget.name
            limited = self.state.max_features is not None or self.state.budget is not None
            self.goal.blank = str(REBUILT_SCORE) if rebuilds and not limited else "none"

    def _move(self, change: traitlets.Bunch) -> None:
        result = self.state.result
        if result is not None and change.new != result.stop:
            with self.state.worker.guard():
                self.state.move(change.new)
            self.curve.value = self.state.result and self.state.result.stop

    def _act(self, action: str, value: str, ticked: bool) -> None:
        state = self.state
        is_column = value.isdecimal() and state.result and int(value) < state.result.X.shape[1]
        with state.worker.guard():
            if action == "choose" and value in SIZES:
                state.choose(value)
            elif action == "tick" and is_column:
                state.tick(int(value), ticked)
            elif action == "swap" and is_column:
                state.swap(int(value))
