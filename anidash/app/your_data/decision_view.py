"""The decision to work with: the curve as a control, the verdicts, and the files to take away."""

import time
from collections.abc import Hashable
from itertools import zip_longest

import traitlets

from anidash import plots
from anidash.app.controls import Choice, Fold, Number, Option, bound, button
from anidash.app.figure import CurveView, FigureView
from anidash.app.panels import Text, box, mark, redraw
from anidash.app.source.takeaway import Takeaway
from anidash.app.table import Table
from anidash.app.your_data.deciding import Deciding
from anidash.app.your_data.decision import Answer
from anidash.app.your_data.effects_view import CARDS, effect_cards
from anidash.app.your_data.verdicts_view import UNDO, row_order, terms, verdict_rows
from anidash.plots.curves import curve_with_stops
from anidash.report.headline import details
from anidash.report.rows import lists_of
from anidash.report.wording import result_cautions
from anidash.results.steps import gains_of, measure_of
from anidash.selection.choose import REBUILT_SCORE
from anidash.targets.no_target import NoTarget

LIVE_SECONDS = 0.5
GAINS_HEIGHT = 260
NAMES_IN_A_LIST = 50
EXPORTS = {
    "Report": ("report.html", Answer.report_html),
    "Verdicts": ("verdicts.csv", Answer.verdicts_csv),
    "Reduced table": ("reduced.csv", Answer.reduced_csv),
    "Decision": ("decision.anidash", Answer.saved),
}
ALONG = [Option(True, "By cost"), Option(False, "By number of columns")]


class DecisionPanel:
    """``controls`` go in the page's toolbar, and ``widget`` under its headline."""

    def __init__(self, state: Deciding) -> None:
        self.state, worker = state, state.worker
        self._live_at = 0.0
        self._drawn: dict[str, tuple[object, ...]] = {}
        self.metric = bound(Choice("Judge by"), state, "metric", worker)
        self.goal = bound(Number("Goal", "none"), state, "goal", worker)
        self.controls = box(
            "inline",
            bound(Number("Most columns", "no limit"), state, "max_features", worker),
            bound(Number("Budget", "no limit"), state, "budget", worker),
            self.goal,
            self.metric,
        )

        self.lists, self.details, self.gains = Text("lists"), Text("caption"), FigureView()
        self.curve = mark(CurveView(), "curve")
        self.along = Choice("Move along the curve", ALONG, "radios")
        self.along.value = True
        self.change, self.notes, self.terms = Text("change"), Text("notes"), Text("terms")
        self.refit = button("Refit on this set", state.refit, worker)
        self.undo = button("Undo", state.undo, worker)
        self.clear = button("Clear my changes", state.clear_ticks, worker)
        self.by_hand = box(
            "by-hand", box("actions", self.refit, self.undo, self.clear), self.change
        )
        self.takeaway = Takeaway(state, EXPORTS, "select_columns.py", self._script)
        self.verdicts = Table(
            "Which columns should you keep?",
            styles={"Verdict": "badge", "Gain": "brief", "Change": "brief"},
            tick="Keep",
            on_tick=self._tick,
            on_pick=state.click,
            on_press=self._press,
        )
        self.first_ranking = mark(FigureView(), "first-ranking")
        self.ranking = mark(FigureView(), "ranking")
        self.survival = FigureView()
        self.effects = [FigureView() for _ in range(CARDS)]
        self.effects_row = box("grid effects", self.survival, *self.effects)
        self.ranked = Fold("How does ANI alone rank them?", self.ranking)
        traitlets.link((state, "ranked"), (self.ranked, "value"))
        self.answer = box("stack answer-text", self.lists, self.details)
        side = box("stack side", self.curve, self.along, self.by_hand)
        self.results = box(
            "stack",
            box(
                "first", mark(self.gains, "gains"), box("card", self.answer, self.takeaway.actions)
            ),
            self.takeaway.code,
            box("bench", side, mark(mark(self.verdicts, "verdicts"), "long")),
            self.notes,
            self.terms,
            self.effects_row,
            box("actions", self.ranked),
            self.ranking,
        )
        self.widget = box("stack", self.first_ranking, self.results)
        self.workers = [worker, state.refitter, state.ranker, *self.takeaway.workers]

        for view in (self.ranking, *self.effects):
            view.observe(lambda change: state.click(change.new), "clicked")
        self.curve.observe(self._move, "value")
        redraw(self.along, ["value"], self.draw, worker)
        redraw(state.source, ["checkup"], self._offer_metrics, worker)
        redraw(state, ["metric", "max_features", "budget"], self._offer_metrics, worker)
        redraw(state, ["first_ranking"], self._draw_first_ranking, worker)

    def draw(self) -> None:
        """Bring everything up to date. What is slow to make is made only when its inputs change."""
        state, result = self.state, self.state.result
        mark(self.results, "hidden", result is None)
        if self._is_new("takeaway", result, state.is_current, state.ranked):
            self.takeaway.draw()
        if result is None:
            self._drawn.clear()
            self.verdicts.show(None)
            return
        idle = state.refitter.progress is None
        for part in (
            self.answer,
            self.curve,
            self.verdicts,
            self.notes,
            self.effects_row,
            self.ranking,
        ):
            mark(part, "stale", not state.is_current)
        mark(self.ranked, "hidden", not result.can_be_ranked)
        self._draw_answer(result)
        self._draw_curve(result)
        self._draw_verdicts(result)
        self.change.show([result.change() if state.is_current else "", state.promise()])
        mark(self.refit, "hidden", result.is_fitted or not state.is_current or not idle)
        mark(self.undo, "hidden", not state.steps or state.worker.progress is not None)
        mark(self.by_hand, "hidden", not self.change.lines)
        self.notes.show([*result.selection.table_notes, *result_cautions(result.selection)])
        mark(self.effects_row, "hidden", not result.is_fitted)
        if result.is_fitted and self._is_new("effects", result.fitted, state.highlight):
            curves = result.selection.survival_curves
            self.survival.show(plots.survival_curves(result.selection) if curves else None)
            cards = effect_cards(result.fitted, result.X, state.highlight)
            for view, figure in zip_longest(self.effects, cards):
                view.show(figure)
        if self._is_new("ranking", state.ranking, state.highlight):
            self._draw_ranking()

    def _is_new(self, part: str, *inputs: object) -> bool:
        old, self._drawn[part] = self._drawn.get(part), inputs
        return old is None or any(a is not b for a, b in zip(old, inputs, strict=True))

    def _draw_answer(self, result: Answer) -> None:
        selection, fitted = result.selection, result.fitted.selection_
        self.lists.show(
            f"{action} ({len(names):,}): {_some(names)}"
            for action, names in lists_of(selection).items()
        )
        self.details.show([" ".join(details(selection))])
        # A previewed set has no gains of its own until it is refitted.
        mark(self.gains, "stale", not (self.state.is_current and result.is_fitted))
        if self._is_new("gains", fitted):
            figure = plots.gains(fitted) if gains_of(fitted) else None
            self.gains.show(figure and figure.update_layout(height=GAINS_HEIGHT))

    def _draw_curve(self, result: Answer) -> None:
        priced = result.proposed.cost_ is not None
        mark(self.along, "hidden", not priced)
        with self.curve.hold_sync():
            if self._is_new("curve", result.proposed, self.along.value):
                figure, stops = curve_with_stops(
                    result.proposed.selection_, priced and self.along.value
                )
                caption = f"Drag or click along it. {figure.layout.meta['caption']}"
                figure.layout.meta = {**figure.layout.meta, "caption": caption}
                self.curve.show(figure.update_layout(height=250))
                self.curve.stops = stops
                self.terms.show(terms(result))
            self.curve.value, self.curve.disabled = result.stop, not self.state.is_current

    def _draw_verdicts(self, result: Answer) -> None:
        state, table, names = self.state, self.verdicts, list(result.X.columns)
        swapped = state.steps[-1].swapped if state.steps else ()
        with table.hold_sync():
            table.picked = names.index(state.highlight) if state.highlight in names else None
            if not self._is_new("verdicts", result.selection, swapped):
                return
            proposal = result.proposed.verdicts_
            table.show(verdict_rows(result, swapped), row_order(result))
            table.ticked = [j for j, name in enumerate(names) if name in result.kept]
            table.locked = [
                j for j, verdict in enumerate(proposal["verdict"]) if verdict == "set aside"
            ]
            measure = measure_of(result.selection)
            table.caption = (
                f"Gain and change are in {measure.name}; {measure.direction}. "
                "Tick a column in or out to refit."
            )

    def _draw_ranking(self) -> None:
        ranking, highlight = self.state.ranking, self.state.highlight
        figure = None if ranking is None else plots.relevance(ranking, highlight=highlight)
        if figure is not None:
            question = "How does ANI alone rank the columns?"
            figure.layout.meta = {**figure.layout.meta, "question": question}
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

    def _script(self, result: Answer) -> str:
        return result.code(self.state.ranked)

    def _move(self, change: traitlets.Bunch) -> None:
        result = self.state.result
        if result is not None and change.new != result.stop:
            with self.state.worker.guard():
                self.state.move(change.new)
            self.curve.value = self.state.result and self.state.result.stop

    def _tick(self, row: int, ticked: bool) -> None:
        with self.state.worker.guard():
            self.state.tick(row, ticked)

    def _press(self, _row: int, key: str) -> None:
        with self.state.worker.guard():
            if key == UNDO:
                self.state.undo()
            elif key.isdecimal():
                self.state.swap(int(key))


def _some(names: list[Hashable]) -> str:
    rest = len(names) - NAMES_IN_A_LIST
    return ", ".join(map(str, names[:NAMES_IN_A_LIST])) + (
        f" and {rest:,} more" if rest > 0 else ""
    )
