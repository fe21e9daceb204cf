"""The files to take away from a page, which are offered only while its result is current."""

from collections.abc import Callable, Mapping
from typing import Generic

from anidash.app.controls import Fold
from anidash.app.panels import Text, box
from anidash.app.source.answering import A, Answering
from anidash.app.transfer import Download


class Takeaway(Generic[A]):
    """``actions`` holds the buttons, and ``code`` the Python that one of them unfolds."""

    def __init__(
        self,
        state: Answering[A],
        exports: Mapping[str, tuple[str, Callable[[A], bytes]]],
        script_name: str,
        script: Callable[[A], str],
    ) -> None:
        self._state, self._script, self.code = state, script, Text("code")
        exports = {**exports, "Python": (script_name, lambda result: script(result).encode())}
        self.downloads = {
            label: self._download(label, *export) for label, export in exports.items()
        }
        self.workers = [download.worker for download in self.downloads.values()]
        self.actions = box("actions", *self.downloads.values(), Fold("Show the Python", self.code))

    def draw(self) -> None:
        is_current = self._state.is_current
        self.code.lines = self._script(self._state.current()).split("\n") if is_current else []
        for download in self.downloads.values():
            download.disabled = not is_current

    def _download(self, label: str, name: str, export: Callable[[A], bytes]) -> Download:
        return Download(label, name, lambda: export(self._state.current()), self._state.version)
