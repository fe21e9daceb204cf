"""What the pages are laid out from: boxes, text, and the line that says what is going on."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import anywidget
import ipywidgets
import traitlets

from anidash.app.assets import asset
from anidash.app.wording import on_page
from anidash.app.worker import Worker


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
    """Plain text: a "finding", "notes", "cautions", "terms", "lists", a "caption" or "code".

    It is hidden while empty. Long lists of notes fold away, and cautions never do.
    """

    _esm = asset("dom.js", "text.js")

    kind = traitlets.Unicode().tag(sync=True)
    lines = traitlets.List(traitlets.Unicode()).tag(sync=True)

    def __init__(self, kind: str) -> None:
        super().__init__(kind=kind)

    def show(self, lines: Iterable[str]) -> None:
        self.lines = [on_page(line) for line in lines if line]


class Notes(Text):
    """A list of notes. Each may have a button, which calls ``on_press(note)``."""

    buttons = traitlets.Dict().tag(sync=True)

    def __init__(self, on_press: Callable[[str], None]) -> None:
        super().__init__("notes")
        self.on_msg(lambda _widget, note, _buffers: on_press(str(note)))

    def offer(self, notes: Mapping[str, str | None]) -> None:
        """Each note with the label of its button."""
        with self.hold_sync():
            self.lines, self.buttons = list(notes), dict(notes)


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
            self.problem = on_page(" ".join(dict.fromkeys(filter(None, problems))))

    def _stop(self, *_message: object) -> None:
        for worker in self._workers:
            worker.stop()
