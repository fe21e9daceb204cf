"""Showing a `Run`. This is the only code that hides, dims or disables a result."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Generic

import ipywidgets

from anidash.app.controls import Fold
from anidash.app.panels import Text, box, mark
from anidash.app.run import R, Run
from anidash.app.transfer import Download


class Panel(Generic[R]):
    """``actions`` has the downloads, and ``code`` the Python that one of its buttons unfolds.

    Each of ``exports`` is a label, with a file's name and what makes its content. The ``script`` is
    the same for the Python.
    """

    def __init__(
        self,
        run: Run[R],
        exports: Mapping[str, tuple[str, Callable[[R], bytes]]] = {},
        script: tuple[str, Callable[[R], str]] | None = None,
    ) -> None:
        self._run, self._script, self.code = run, script, Text("code")
        if script:
            exports = {**exports, "Python": (script[0], lambda result: script[1](result).encode())}
        self.downloads = {
            label: self._download(label, *export) for label, export in exports.items()
        }
        self.workers = [run.worker, *(download.worker for download in self.downloads.values())]
        self.actions = box("actions", *self.downloads.values(), Fold("Show the Python", self.code))
        self.widget = box("stack")
        self._parts: Sequence[ipywidgets.DOMWidget] = ()

    def hold(
        self, *children: ipywidgets.DOMWidget, parts: Sequence[ipywidgets.DOMWidget] = ()
    ) -> None:
        """Take the widgets that show the result. If ``parts`` are named, each is dimmed by
        itself."""
        self.widget.children, self._parts = children, parts or children

    def draw(self, live: Collection[ipywidgets.DOMWidget] = ()) -> None:
        """The ``live`` parts show the work in progress, and so are not out of date."""
        run = self._run
        mark(self.widget, "hidden", run.result is None and not live)
        for part in self._parts:
            mark(part, "stale", not run.is_current and part not in live)
        self.code.lines = (
            self._script[1](run.current()).split("\n") if self._script and run.is_current else []
        )
        for download in self.downloads.values():
            download.disabled = not run.is_current

    def _download(self, label: str, name: str, export: Callable[[R], bytes]) -> Download:
        return Download(label, name, lambda: export(self._run.current()), self._run.version)
