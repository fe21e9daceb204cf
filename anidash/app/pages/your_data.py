"""Your data: from a spreadsheet to a decision on each column, and the files to take away."""

import time
from collections import defaultdict
from collections.abc import Callable, Hashable
from itertools import zip_longest

import pandas as pd
import plotly.graph_objects as go

from anidash import plots
from anidash.app.controls import Fold, Switch, bound, button
from anidash.app.figure import FigureView
from anidash.app.pages.source import SourceControls
from anidash.app.panels import Status, Text, box, mark, redraw
from anidash.app.state.decision import Deciding, Decision
from anidash.app.state.source import Checkup, Loaded, Question, Source
from anidash.app.table import Table
from anidash.app.transfer import Download
from anidash.data.columns import counted, quoted
from anidash.plots import theme

LIVE_SECONDS = 0.5
EFFECT_CARDS, EFFECTS_A_CARD = 3, 4
EXPORTS: list[tuple[str, str, Callable[[Decision], bytes]]] = [
    ("Report", "report.html", Decision.report_html),
    ("Verdicts", "verdicts.csv", Decision.verdicts_csv),
    ("Reduced table", "reduced.csv", Decision.reduced_csv),
    ("Python", "select_columns.py", lambda decision: decision.code().encode()),
]


class YourDataPage:
    def __init__(self, source: Source) -> None:
        self.source, self.state = source, Deciding(source)
        state, worker = self.state, self.state.worker
        self._live_at = 0.0

        self.finding, self.notes, self.code = Text("finding"), Text("notes"), Text("code")
        self.preview = Table(
            "What is in the table?",
            "Untick a column to leave it out of the next run.",
            styles={"Note": "badge"},
            tick="Use",
            on_tick=source.use,
        )
        self.verdicts = Table(
            "Which columns should you keep?",
            "Tick a column in or out to refit. Chosen: in this share of the folds. "
            "Tolerance: the measuring error it can bear, in its own units.",
            styles={"Verdict": "badge", "Relevance": "bar", "Chosen": "share"},
            tick="Keep",
            on_tick=self._tick,
            on_pick=state.click,
        )
        self.first_ranking = mark(FigureView(), "first-ranking")
        self.curve, self.ranking = mark(FigureView(), "curve"), mark(FigureView(), "ranking")
        self.effects = [FigureView() for _ in range(EFFECT_CARDS)]
        for view in (self.ranking, *self.effects):
            view.observe(lambda change: state.click(change.new), "clicked")
        self.downloads = [self._download(*export) for export in EXPORTS]
        self.undo = button("Undo ticks", state.undo_ticks, worker)
        self.results = box(
            "stack",
            box("grid", mark(mark(self.verdicts, "verdicts"), "broad"), self.curve),
            box("actions", *self.downloads, Fold("Show the Python", self.code), self.undo),
            self.code,
            box("grid effects", *self.effects),
        )

        in_order = bound(Switch("Rows are in time order"), state, "time_ordered", worker)
        self.balanced = bound(Switch("Weigh classes equally"), state, "balanced", worker)
        controls = SourceControls(state, in_order, self.balanced)
        workers = [source.reader, worker, source.checker, *(one.worker for one in self.downloads)]
        self.widget = box(
            "page",
            controls.toolbar,
            controls.more,
            box("headline", self.finding, Status(*workers, unasked=state.ranker)),
            self.notes,
            self.first_ranking,
            self.results,
            box("grid", self.ranking, mark(self.preview, "broad")),
        )
        # While the same table is checked again its notes stay, or the rows below would jump.
        source.observe(lambda _change: self.notes.show([]), "table")
        redraw(source, ["question", "checkup"], self._draw_preview, worker)
        redraw(state, ["result"], self._draw_result, worker)
        redraw(state, ["highlight"], self._draw_effects, worker)
        redraw(state, ["ranking", "highlight"], self._draw_ranking, worker)
        redraw(state, ["ticked"], self._draw_ticks, worker)
        redraw(state, ["first_ranking"], self._draw_first_ranking, worker)
        redraw(state, ["time_ordered", "balanced"], self._draw_words, worker)
        redraw(worker, ["progress"], self._draw_words, worker)
        source.when_ready(state.run)

    def _download(self, label: str, name: str, export: Callable[[Decision], bytes]) -> Download:
        def produce() -> bytes:
            assert self.state.result is not None, "The buttons show only beside a result."
            return export(self.state.result)

        return Download(label, name, produce)

    def _tick(self, row: int, ticked: bool) -> None:
        with self.state.worker.guard():
            self.state.tick(row, ticked)

    def _draw_preview(self) -> None:
        question, checkup = self.source.question, self.source.checkup
        self.balanced.disabled = checkup is None or not checkup.n_classes
        if question is not None:
            names, unused = list(question.table.frame.columns), set(question.not_inputs)
            roles = {question.groups: "the groups", question.target: "the target"}
            with self.preview.hold_sync():
                self.preview.show(_preview(question.table, roles, checkup))
                self.preview.ticked = [j for j, name in enumerate(names) if name not in unused]
                self.preview.locked = [j for j, name in enumerate(names) if name in roles]
        self._draw_words()

    def _draw_result(self) -> None:
        result = self.state.result
        mark(self.results, "hidden", result is None)
        self._draw_words()
        if result is None:
            self.verdicts.show(None)
            return
        verdicts = result.selector.verdicts_
        # Rows keep the proposal's order, so that none moves from under the pointer.
        order = result.proposed.verdicts_["rank"].to_numpy().argsort(kind="stable")
        with self.verdicts.hold_sync():
            self.verdicts.show(_verdict_table(verdicts), order)
            self.verdicts.locked = [
                j for j, verdict in enumerate(verdicts["verdict"]) if verdict == "set aside"
            ]
            self._draw_ticks()
        self.curve.show(plots.selection_curve(result.selector))
        self.code.lines = result.code().split("\n")
        mark(self.undo, "hidden", result.ticks is None)
        self._draw_effects()

    def _draw_ticks(self) -> None:
        names = [] if self.state.result is None else self.state.result.X.columns
        self.verdicts.ticked = [j for j, name in enumerate(names) if name in self.state.ticked]

    def _draw_effects(self) -> None:
        result, highlight = self.state.result, self.state.highlight
        if result is None:
            return
        names = list(result.X.columns)
        self.verdicts.picked = names.index(highlight) if highlight in names else None
        for view, figure in zip_longest(self.effects, _effects(result, highlight)):
            view.show(figure)

    def _draw_ranking(self) -> None:
        ranking, highlight = self.state.ranking, self.state.highlight
        figure = None if ranking is None else plots.relevance(ranking, highlight=highlight)
        if figure is not None:
            question = "How does ANI alone rank the columns?"
            figure.layout.meta = {**figure.layout.meta, "question": question}
        self.ranking.show(figure)

    def _draw_first_ranking(self) -> None:
        ranking = self.state.first_ranking
        if ranking is None:
            self.first_ranking.show(None)
        elif time.monotonic() - self._live_at > LIVE_SECONDS:
            self._live_at = time.monotonic()
            figure = plots.relevance(ranking)
            figure.layout.meta = {
                "question": "Which columns look useful so far?",
                "caption": "A first ranking, not yet checked on held-out rows.",
            }
            self.first_ranking.show(figure)

    def _draw_words(self) -> None:
        state, question, checkup = self.state, self.source.question, self.source.checkup
        result, busy = state.result, state.worker.progress is not None
        mark(self.results, "stale", state.is_stale or busy)
        mark(self.ranking, "stale", state.is_stale)
        if result is not None and not state.is_stale:
            detail = result.change() or _facts(result.question, checkup)
            if (balanced := result.selector.balanced_accuracy_) is not None:
                detail += f" Balanced accuracy {balanced:.1%}."
            self.finding.show([result.selector.summary_, detail])
            self.notes.show(result.selector.notes_)
        elif question is not None:
            target = quoted(question.target)
            ask = f"Check the target and the columns, then press Run to predict {target}."
            if result is not None:
                ask = "The settings have changed; press Run to bring the result up to date."
            asking = f"Finding the columns that predict {target}…"
            self.finding.show([asking if busy else ask, _facts(question, checkup)])
            if checkup is not None:
                sentences = [finding.sentence for finding in checkup.findings]
                self.notes.show(dict.fromkeys(sentences + checkup.notes))


def _effects(result: Decision, highlight: Hashable) -> list[go.Figure]:
    """A few columns a card, so that the cards can sit side by side or stack. They share a scale."""
    kept, most = result.selector.kept_, EFFECT_CARDS * EFFECTS_A_CARD
    shown = [*kept[: most - 1], highlight] if highlight in kept[most:] else kept[:most]
    if not shown:
        return []
    size = EFFECTS_A_CARD if len(shown) > most // 2 else EFFECTS_A_CARD // 2
    cards = [shown[start : start + size] for start in range(0, len(shown), size)]
    figures = [plots.effects(result.selector, result.X, card) for card in cards]
    ends = [end for figure in figures for end in figure.layout.yaxis.range]
    for card, figure in zip(cards, figures, strict=True):
        figure.update_yaxes(range=[min(ends), max(ends)])
        if highlight in card:
            title = figure.layout.annotations[card.index(highlight)]
            title.bgcolor = theme.tint(theme.HIGHLIGHT, 0.3)
        if card is not cards[0]:
            rest = " Click a kept column's name to bring it here." * (len(kept) > most)
            caption = f"On the same scale.{rest if card is cards[-1] else ''}"
            which = "last" if card[-1] == kept[-1] and not rest else "next"
            count = len(card) if len(card) > 1 else "one"
            figure.layout.meta = {"question": f"And the {which} {count}?", "caption": caption}
    return figures


def _facts(question: Question, checkup: Checkup | None) -> str:
    table = question.table
    n_rows, n_columns = table.frame.shape
    words = f"{table.name}: {counted(n_rows, 'row')} and {counted(n_columns, 'column')}."
    if checkup is not None:
        classes = f" into {checkup.n_classes} classes" if checkup.n_classes else ""
        words += f" The task is {checkup.task}{classes}."
    return f"{words} Seed {question.seed}."


def _preview(table: Loaded, roles: dict[Hashable, str], checkup: Checkup | None) -> pd.DataFrame:
    warnings = defaultdict(list)
    for finding in checkup.findings if checkup else ():
        for name in finding.columns:
            warnings[name].append(
                "gives the target away" if finding.kind == "leak" else finding.kind
            )
    names, top = list(table.frame.columns), table.frame.head(4).to_numpy(object).T
    return pd.DataFrame(
        {
            "Column": [str(name) for name in names],
            "Type": table.columns["kind"].to_numpy(),
            "Missing": table.columns["missing"].to_numpy(),
            "Distinct": table.columns["distinct"].to_numpy(),
            "Note": [roles.get(name) or ", ".join(warnings[name]) for name in names],
            "First values": [" · ".join(map(_glimpse, values)) for values in top],
        }
    )


def _glimpse(value: object) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "–"
    words = f"{value:.6g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00")
    return words if len(words) <= 24 else f"{words[:23]}…"


def _verdict_table(verdicts: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Column": [str(name) for name in verdicts.index],
            "Verdict": verdicts["verdict"].to_numpy(),
            "Relevance": verdicts["relevance"].to_numpy(),
            "Chosen": verdicts["frequency"].to_numpy(),
            "Tolerance": verdicts["tolerance"].to_numpy(),
            "Why": verdicts["note"].to_numpy(),
        }
    )
