"""Papers: our figures and numbers beside the published ones."""

import pandas as pd

from anidash.app.controls import Choice, Option, bound, button
from anidash.app.figure import FigureView
from anidash.app.panels import Status, Text, box, mark, redraw
from anidash.app.papers.state import Reproducing
from anidash.app.table import Table
from anidash.papers.figures import figures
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
        self.finding, self.notes, self.command = Text("finding"), Text("cautions"), Text("caption")
        self.lead, self.rest, self.terms = box("grid"), box("grid"), Text("terms")
        self.results = box("stack", self.notes, self.lead, self.terms, self.rest, self.command)
        self.widget = box(
            "page",
            box(
                "toolbar",
                mark(bound(Choice("Experiment", experiments), state, "experiment", worker), "long"),
                bound(Choice("Size", SIZES), state, "quick", worker),
                box("actions", button("Run", state.run, worker, filled=True)),
            ),
            box("headline", self.finding, Status(worker)),
            self.results,
        )
        redraw(state, ["result"], self._draw, worker)
        redraw(state, ["experiment", "quick", "result"], self._draw_words, worker)
        redraw(worker, ["progress"], self._draw_words, worker)

    def _draw(self) -> None:
        result = self.state.result
        if result is None:
            return
        replaced = [*self.lead.children, *self.rest.children]
        tables = [_table(*entry) for entry in result.outcome.tables.items()]
        views = [FigureView(figure) for figure in figures(result.outcome).values()]
        # The main table beside its figure, then what its terms mean, then all the rest.
        panels = [mark(panel, "half") for panel in (*tables[:1], *views, *tables[1:])]
        self.lead.children, self.rest.children = panels[:2], panels[2:]
        for widget in replaced:
            widget.close()
        self.notes.show(result.outcome.notes)
        self.terms.show(f"{term}: {words}" for term, words in result.outcome.terms.items())
        self.command.show([f"The same from a terminal: {result.command()}"])

    def _draw_words(self) -> None:
        state, experiment = self.state, EXPERIMENTS[self.state.experiment]
        busy = state.worker.progress is not None
        mark(self.results, "stale", busy)
        # Under this headline, another run's table would pass for this one's.
        mark(self.results, "hidden", state.is_stale)
        mark(self.widget, "unsaved", state.has_full_run)
        waiting = " Press Run to start." if state.is_stale and not busy else ""
        rough = " This is a quick run: too rough to judge the paper by." if state.quick else ""
        self.finding.show([experiment.summary, f"{PAPERS[experiment.paper]}.{rough}{waiting}"])


def _table(caption: str, frame: pd.DataFrame) -> Table:
    table = Table(caption)
    table.show(frame if isinstance(frame.index, pd.RangeIndex) else frame.reset_index())
    return table
