"""What the pages are laid out from: boxes, text, and the line that says what is going on."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import anywidget
import ipywidgets
import traitlets

from anidash.app.assets import asset
from anidash.app.worker import Worker
from anidash.checks.findings import Finding
from anidash.report.findings import Note, action, plain

Remedies = Callable[[Finding], Callable[[], object] | None]


def box(style: str, *children: ipywidgets.DOMWidget) -> ipywidgets.Box:
    """A container that app.css lays out by the classes in ``style``."""
    return ipywidgets.Box(children, _dom_classes=[f"ad-{name}" for name in style.split()])


def mark(widget: ipywidgets.DOMWidget, style: str, on: bool = True) -> Any:
    """Give a widget one of app.css's classes, or take it away."""
    (widget.add_class if on else widget.remove_class)(f"ad-{style}")
    return widget


def show_only(widgets: Mapping[str, ipywidgets.DOMWidget], chosen: str) -> None:
    """The others are hidden first, since the browser may paint between any two changes."""
    for name in sorted(widgets, key=lambda name: name == chosen):
        mark(widgets[name], "hidden", name != chosen)


def redraw(
    state: traitlets.HasTraits, names: Sequence[str], draw: Callable[[], None], worker: Worker
) -> None:
    """Call ``draw`` now and after each change to the named traits, with any failure shown."""

    def guarded(_change: object = None) -> None:
        with worker.guard():
            draw()

    state.observe(guarded, list(names))
    guarded()


class Text(anywidget.AnyWidget):
    """Plain text: a "finding", "notes", "terms", a "caption" or "code". Empty, it is hidden."""

    _esm = asset("dom.js", "text.js")

    kind = traitlets.Unicode().tag(sync=True)
    lines: "traitlets.List[Any]" = traitlets.List().tag(sync=True)

    def __init__(self, kind: str) -> None:
        super().__init__(kind=kind)

    def show(self, lines: Iterable[str | tuple[str, str]]) -> None:
        """For "terms", each line is a term and its meaning."""
        self.lines = [line for line in lines if line]


class Notes(Text):
    """A list of notes, of which all but the first few fold away. A guess has a button to undo
    it."""

    buttons = traitlets.Dict().tag(sync=True)

    def __init__(self, worker: Worker, remedies: Remedies = lambda _finding: None) -> None:
        super().__init__("notes")
        self._worker, self._remedies = worker, remedies
        self._actions: dict[str, Callable[[], object]] = {}
        self.on_msg(self._press)

    def offer(
        self, notes: Sequence[str], undoings: Mapping[str, Callable[[], object]] = {}
    ) -> None:
        """``undoings`` are further notes, each with what its Undo button does."""
        self._actions, labels = dict(undoings), dict.fromkeys(undoings, "Undo")
        for note in notes:
            if isinstance(note, Note) and (remedy := self._remedies(note.finding)):
                self._actions[note.plain], labels[note.plain] = remedy, action(note.finding)
        with self.hold_sync():
            self.lines, self.buttons = [*undoings, *map(plain, notes)], labels

    def _press(self, _widget: object, note: object, _buffers: object) -> None:
        if remedy := self._actions.get(str(note)):
            with self._worker.guard():
                remedy()


class Status(anywidget.AnyWidget):
    """The progress of a page's workers with a Stop button, or else the latest failure.

    A failure of the ``lasting`` worker stays until that worker itself starts again.
    """

    _esm = asset("dom.js", "status.js")

    fraction = traitlets.Float(None, allow_none=True).tag(sync=True)
    message = traitlets.Unicode().tag(sync=True)
    problem = traitlets.Unicode().tag(sync=True)

    def __init__(self, *workers: Worker, lasting: Worker | None = None) -> None:
        super().__init__()
        self._workers, self._lasting = (lasting, *workers) if lasting else workers, lasting
        self._ignored: Sequence[Worker] = ()
        for worker in self._workers:
            worker.observe(self._follow, ["progress", "problem", "stopped"])
        self.on_msg(self._stop)
        self._follow()

    def ignore(self, *workers: Worker) -> None:
        """The failures of these workers are not about what is in view."""
        self._ignored = workers
        self._follow()

    def _follow(self, change: Any = None) -> None:
        if change and change.name == "progress" and change.old is None:
            # New work answers what went wrong before, in whichever worker.
            for worker in self._workers:
                worker.stopped = False
                if worker is not self._lasting:
                    worker.problem = ""
        running = next((worker.progress for worker in self._workers if worker.progress), None)
        stopped = "Stopped." if any(worker.stopped for worker in self._workers) else ""
        with self.hold_sync():
            self.fraction = None if running is None else float(running.fraction)
            self.message = stopped if running is None else running.message
            problems = [worker.problem for worker in self._workers if worker not in self._ignored]
            self.problem = " ".join(dict.fromkeys(filter(None, problems)))

    def _stop(self, *_message: object) -> None:
        for worker in self._workers:
            worker.stop()
