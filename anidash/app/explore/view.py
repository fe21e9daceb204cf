"""Explore: understand the idea on problems whose answer is known, by moving one slider."""

import time
from collections.abc import Callable, Hashable
from contextlib import suppress

import ipywidgets
import pandas as pd
import plotly.graph_objects as go

from anidash import plots
from anidash.app.controls import Choice, Fold, Number, Option, Steps, bound, button
from anidash.app.explore.exploration import YOUR_TABLE, Exploration
from anidash.app.explore.lessons import lesson
from anidash.app.explore.state import SETTINGS, Explore
from anidash.app.figure import FigureView, encode
from anidash.app.panel import Panel
from anidash.app.panels import Notes, Status, Text, box, mark, redraw
from anidash.app.source.remedies import overrides, remedy_in_source
from anidash.app.source.state import Source
from anidash.app.worker import Worker, WorkerJob
from anidash.checks.findings import Finding
from anidash.data.examples import EXAMPLES, ExampleData
from anidash.errors import InputError
from anidash.methods.table import METHODS
from anidash.plots.scales import number
from anidash.plots.slices import noise_in_training

PANELS = ("relevance", "path", "segments", "mechanism", "arm", "valley", "classes", "fan-out")
LIVE_SECONDS = 0.3
TO_YOUR_DATA = "Try it on your own table →"


class ExplorePage:
    def __init__(self, source: Source) -> None:
        self.state = state = Explore(source)
        worker = state.worker

        self.views = {name: mark(FigureView(), name) for name in PANELS}
        self._frames: dict[tuple[Exploration, int, Hashable], dict[str, str]] = {}
        self._painter, self._live_at = Worker(), 0.0
        for view in self.views.values():
            view.observe(lambda change: state.click(change.new), "clicked")

        self.dataset = mark(bound(Choice("Dataset"), state, "dataset", worker), "wide")
        self.sizes = box(
            "inline",
            bound(Number("Sample size", "default"), state, "n_rows", worker),
            bound(Number("Noise inputs", "default"), state, "n_noise", worker),
        )
        self.method = bound(Choice("Method"), state, "method", worker)
        self.noise = bound(Steps("Noise σ²"), state, "step", worker)
        self.highlight = bound(Choice("Highlight a column"), state, "highlight", worker)
        self.finding, self.notes, self.overrides = (
            Text("finding"),
            Notes(worker, self._remedy),
            Notes(worker),
        )
        self.about, self.notice = Text("caption"), Text("notes")
        self.panel = Panel(state, script=("explore.py", lambda result: result.script(state.step)))
        self.to_your_data = mark(ipywidgets.Button(description=TO_YOUR_DATA), "link")
        more = box(
            "toolbar more",
            self.sizes,
            self.highlight,
            box("actions", button("Reset", state.reset, worker)),
        )
        figures = box("grid", *self.views.values())
        parts = self.finding, self.about, *self.views.values(), self.notes
        self.panel.hold(
            self.about, figures, self.notes, self.panel.actions, self.panel.code, parts=parts
        )
        self.widget = box(
            "page",
            box(
                "toolbar",
                self.dataset,
                self.method,
                self.noise,
                bound(Number("Seed"), state, "seed", worker),
                box("actions", Fold("More", more), button("Run", state.run, worker, filled=True)),
            ),
            more,
            box("headline", self.finding, Status(*self.panel.workers), self.to_your_data),
            self.notice,
            self.overrides,
            self.panel.widget,
        )
        redraw(state, ["dataset"], self._offer_methods, worker)
        redraw(source, ["checkup"], self._offer_methods, worker)
        redraw(source, ["question"], self._offer_datasets, worker)
        redraw(state, ["notice"], lambda: self.notice.show([state.notice]), worker)
        redraw(state, ["result"], self._take_result, worker)
        redraw(state, ["step", "highlight"], self._draw, worker)
        redraw(state, [*SETTINGS, "refused"], self.panel.draw, worker)
        redraw(worker, ["progress"], self._follow_training, worker)

    def _offer_datasets(self) -> None:
        question, open_table = self.state.source.question, []
        if question is not None:
            open_table = [Option(YOUR_TABLE, f"{question.table.name} (the open table)")]
        self.dataset.offer(
            [*open_table, *(Option(name, example.title) for name, example in EXAMPLES.items())]
        )
        state, on_table = self.state, self.state.dataset == YOUR_TABLE
        if on_table:
            state.notice = "The table or its settings have changed; press Run." * state.is_stale
        self.overrides.offer([], overrides(state.source) if on_table else {})
        self.panel.draw()

    def _remedy(self, finding: Finding) -> Callable[[], object] | None:
        on_table = self.state.dataset == YOUR_TABLE
        return remedy_in_source(self.state.source, finding) if on_table else None

    def _offer_methods(self) -> None:
        mark(self.sizes, "hidden", self.state.dataset == YOUR_TABLE)
        self.method.offer(
            Option(name, method.title, self.state.unfit(name)) for name, method in METHODS.items()
        )

    def _take_result(self) -> None:
        result = self.state.result
        self.noise.disabled = result is None or len(result.views) < 2
        if result is None:
            return
        with self.noise.hold_sync():
            self.noise.stops = [number(value) for value in result.noise_variances] or ["not used"]
            self.noise.best, self.noise.value = result.best, self.state.step
        names = [None, *result.data.X.columns]
        self.highlight.offer(Option(name, "None" if name is None else str(name)) for name in names)
        self.notes.offer(result.ranking.notes)
        method = METHODS[result.ranking.method]
        has_rival = (result.data.name, result.ranking.method) == ("led", "ani")
        rival = " NI is plain noise injection, for comparison." * has_rival
        self.about.show([lesson(result.data.name), f"{method.title}: {method.summary}{rival}"])
        # The LED has figures of its own to fill a second row, so its first two get more room.
        for name in ("relevance", "path"):
            mark(self.views[name], "half", result.data.name == "led")
        is_arm = result.data.name == "arm"
        self.views["arm"].show(plots.arm() if is_arm else None)
        self.views["valley"].show(
            plots.arm_contour(result.data.X, result.data.y) if is_arm else None
        )
        self._draw()

    def _draw(self) -> None:
        result, step, highlight = self.state.result, self.state.step, self.state.highlight
        if result is None:
            return
        known = self._frames.get((result, step, highlight))
        frame = self._frames[result, step, highlight] = known or _frame(result, step, highlight)
        for name, spec in frame.items():
            self.views[name].spec = spec
        if known is None:
            self._prepare_frames(result, highlight)
        self.finding.show(result.finding(step))
        self.panel.draw()

    def _prepare_frames(self, result: Exploration, highlight: Hashable) -> None:
        """Draw the other stops of the slider ahead of time, the nearest first."""
        # A copy, because the last painter may still be adding to them.
        known = self._frames.copy().items()
        frames = self._frames = {
            key: label for key, label in known if key[::2] == (result, highlight)
        }
        steps = sorted(range(len(result.views)), key=lambda step: abs(step - self.state.step))

        def paint(job: WorkerJob) -> list[dict[str, str]]:
            outdated = result.fit_rivals()
            for step in steps:
                if outdated or not (job.stopped or (result, step, highlight) in frames):
                    frames[result, step, highlight] = _frame(result, step, highlight)
            return [] if job.stopped else [frames[result, step, highlight] for step in steps]

        def painted(frames: list[dict[str, str]]) -> None:
            self._announce(frames)
            if self.state.result is result and not self.state.is_stale:
                self._draw()

        self._announce([])
        self._painter.submit("Drawing", paint, painted)

    def _announce(self, frames: list[dict[str, str]]) -> None:
        for name, view in self.views.items():
            view.upcoming = [frame[name] for frame in frames if frame.get(name)]

    def _follow_training(self) -> None:
        update, data = self.state.worker.progress, self.state.training
        if update is None:
            self._draw()
        elif (
            data is not None
            and update.relevance is not None
            and update.noise_variance is not None
            and time.monotonic() - self._live_at > LIVE_SECONDS
        ):
            self._live_at = time.monotonic()
            names = list(data.X.columns)
            live = {}
            if not _is_binary(data):
                plane = _plane(data, names, self.state.highlight)
                live["mechanism"] = noise_in_training(update, data.X, data.y, plane, data.task)
            if self.state.result is None:
                so_far = pd.Series(update.relevance, index=names)
                live["relevance"] = plots.relevance(so_far, data.relevant)
            for name, figure in live.items():
                self.views[name].show(figure)
            self.panel.draw(live=[self.views[name] for name in live])
            return
        if update is None or not update.fraction:
            self.panel.draw()


def _frame(result: Exploration, step: int, highlight: Hashable) -> dict[str, str]:
    """Every figure that the slider or a click changes."""
    data, view, ranking = result.data, result.views[step], result.ranking
    figures: dict[str, go.Figure | None] = {
        name: None for name in PANELS if name not in ("arm", "valley")
    }
    figures["relevance"] = plots.relevance(view, data.relevant, highlight)
    if data.name == YOUR_TABLE:
        # A slice needs numeric columns, which the table may lack.
        with suppress(InputError):
            numeric = [name for name in ranking.order if data.X[name].dtype.kind in "iuf"]
            others = [name for name in numeric if name != highlight]
            plane = [*others[:1], highlight] if highlight in numeric else None
            figures["mechanism"] = plots.boundary(view, data.X, data.y, plane)
    elif ranking.boundary is not None or not _is_binary(data):
        plane = _plane(data, ranking.order, highlight)
        figures["mechanism"] = plots.boundary(view, data.X, data.y, plane)
    if result.has_path:
        figures["path"] = plots.noise_path(
            view, result.test_errors or None, data.floor, result.guessing_error
        )
    if result.has_path and data.X.shape[1] > 2:
        rival = {"NI": result.rivals[step]} if result.rivals else {}
        figures["fan-out"] = plots.fan_out({ranking.method.upper(): view, **rival}, highlight)
    if data.name == "led":
        figures["segments"] = plots.seven_segments(view, highlight)
    if ranking.class_scores is not None and len(ranking.class_scores) > 2:
        figures["classes"] = plots.class_scores(ranking, highlight)
    return {name: encode(figure) for name, figure in figures.items()}


def _is_binary(data: ExampleData) -> bool:
    """A slice through two-valued inputs is four heaps of rows, worth drawing only for normals."""
    return all(column.nunique() <= 2 for _, column in data.X.items())


def _plane(data: ExampleData, order: list[Hashable], highlight: Hashable) -> list[Hashable]:
    """The columns of the slice: a true input against a useless one, where the noise shows most."""
    truth = [name for name in order if name in (data.relevant or order)]
    useless = [name for name in data.X.columns if name not in truth]
    # With two true inputs, their plane holds the whole problem.
    plane = [truth[0], useless[0]] if useless and len(truth) != 2 else truth[:2]
    plane.sort(key=data.X.columns.get_loc)
    if highlight in order and highlight not in plane:
        plane[1:] = [highlight]
    return plane
