"""Labelled controls, made of the browser's own elements so that the keyboard works on all of them.

ipywidgets' controls cannot disable one option, and they typeset ``$a$`` in a label as mathematics.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import anywidget
import ipywidgets
import traitlets

from anidash.app.assets import asset
from anidash.app.panels import mark
from anidash.app.settings import Form
from anidash.app.worker import Worker


@dataclass(frozen=True)
class Option:
    """One entry of a menu. With a ``reason`` it shows that, and cannot be chosen."""

    value: Any
    label: str
    reason: str | None = None


class Control(anywidget.AnyWidget):
    _esm = asset("dom.js", "controls.js")

    kind = traitlets.Unicode().tag(sync=True)
    label = traitlets.Unicode().tag(sync=True)
    disabled = traitlets.Bool().tag(sync=True)
    problem = traitlets.Unicode().tag(sync=True)


class Number(Control):
    """A number. Left blank it is None, and ``blank`` says what that means."""

    value = traitlets.Any().tag(sync=True)
    blank = traitlets.Unicode().tag(sync=True)

    def __init__(self, label: str, blank: str = "") -> None:
        super().__init__(kind="number", label=label, blank=blank)


class Words(Control):
    """A line of text. Left blank it is None, and ``blank`` says what that means."""

    value = traitlets.Any().tag(sync=True)
    blank = traitlets.Unicode().tag(sync=True)

    def __init__(self, label: str, blank: str) -> None:
        super().__init__(kind="words", label=label, blank=blank)


class Phrases(Control):
    """Values with commas between them. A comma between two digits is a decimal mark."""

    value: "traitlets.List[Any]" = traitlets.List().tag(sync=True)
    blank = traitlets.Unicode().tag(sync=True)

    def __init__(self, label: str, blank: str) -> None:
        super().__init__(kind="phrases", label=label, blank=blank)


class Steps(Control):
    """A slider that snaps to ``stops``, with a mark at ``best``. ``value`` is a position."""

    value = traitlets.Int().tag(sync=True)
    stops = traitlets.List(traitlets.Unicode()).tag(sync=True)
    best = traitlets.Int().tag(sync=True)

    def __init__(self, label: str) -> None:
        super().__init__(kind="steps", label=label)


class Choice(Control):
    """A "menu" of Python values, a row of "radios", or a row of "ticks", which holds a tuple."""

    value = traitlets.Any()
    entries = traitlets.List(traitlets.List()).tag(sync=True)
    chosen = traitlets.List(traitlets.Int()).tag(sync=True)

    def __init__(self, label: str, options: Iterable[Option] = (), kind: str = "menu") -> None:
        self._options: list[Option] = []
        super().__init__(kind=kind, label=label)
        self.offer(options)

    def offer(self, options: Iterable[Option]) -> None:
        self._options = list(options)
        with self.hold_sync():
            self.entries = [[option.label, option.reason] for option in self._options]
            self._show_value()

    def _positions(self) -> list[int]:
        values = (self.value or ()) if self.kind == "ticks" else [self.value]
        return [i for i, option in enumerate(self._options) if option.value in values]

    @traitlets.observe("value")
    def _show_value(self, _change: object = None) -> None:
        self.chosen = self._positions()

    @traitlets.observe("chosen")
    def _take_value(self, _change: object) -> None:
        if self.chosen == self._positions():
            return
        # A disabled option cannot be ticked, but keeps the tick that it had.
        before = self._positions() if self.kind == "ticks" else []
        values = tuple(
            option.value
            for i, option in enumerate(self._options)
            if i in (self.chosen if option.reason is None else before)
        )
        if self.kind == "ticks":
            self.value = values
        elif values:
            self.value = values[0]
        self._show_value()


def bound(control: Any, state: Form, name: str, worker: Worker) -> Any:
    """Tie a control to a trait. A refused value stays in its box, with the reason beside it."""

    def shown() -> object:
        return state.refused[name].typed if name in state.refused else getattr(state, name)

    def show(_change: object = None) -> None:
        if isinstance(control, Control):
            control.problem = state.refused[name].reason if name in state.refused else ""
        mark(control, "in-use", shown() != state.trait_defaults(name))
        control.value = shown()

    def take(_change: object) -> None:
        if control.value != shown():
            with worker.guard():
                state.enter(name, control.value, getattr(control, "label", name))
            show()

    show()
    state.observe(show, [name, "refused"])
    control.observe(take, "value")
    return control


def switch(label: str) -> ipywidgets.Checkbox:
    return mark(ipywidgets.Checkbox(description=label, indent=False), "switch")


def button(
    label: str, action: Callable[[], object], worker: Worker, filled: bool = False
) -> ipywidgets.Button:
    def click(_button: object) -> None:
        with worker.guard():
            action()

    widget = ipywidgets.Button(description=label)
    widget.add_class("ad-filled" if filled else "ad-button")
    widget.on_click(click)
    return widget


class Fold(Control):
    """A button that shows and hides ``content``, which starts hidden.

    With the style "folded", the controls in it that are in use stay in view.
    """

    value = traitlets.Bool().tag(sync=True)

    def __init__(self, label: str, content: ipywidgets.DOMWidget, style: str = "hidden") -> None:
        super().__init__(kind="fold", label=label)
        mark(content, style)
        self.observe(lambda change: mark(content, style, not change.new), "value")
