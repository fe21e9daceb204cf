"""The controls for the shared table, which "Your data" and "Compare" each have a copy of."""

from typing import Protocol

import ipywidgets

from anidash.app.controls import Choice, Fold, Number, Option, Switch, bound, button
from anidash.app.panels import box, redraw
from anidash.app.source.state import BUNDLED, Source
from anidash.app.transfer import Upload
from anidash.app.worker import Worker
from anidash.data.examples import EXAMPLES


class Runnable(Protocol):
    source: Source
    worker: Worker

    def run(self) -> None: ...
    def reset(self) -> None: ...


class SourceControls:
    """``toolbar`` and ``more``, with the page's Run and Reset and its ``extra`` controls."""

    def __init__(self, state: Runnable, *extra: ipywidgets.DOMWidget) -> None:
        source, worker = state.source, state.worker
        self._source, self._run = source, state.run
        run = button("Run", state.run, worker, filled=True)
        reset = button("Reset", state.reset, worker)
        self.upload = Upload(source.upload, source.reader)
        self.bundled = Choice("Or a bundled table")
        self.target = bound(Choice("Target"), source, "target", worker)
        self.task = bound(Choice("Task"), source, "task", worker)
        self.groups = bound(Choice("Groups"), source, "groups", worker)
        self.balanced = bound(Switch("Weigh classes equally"), source, "balanced", worker)
        in_order = bound(Switch("Rows are in time order"), source, "time_ordered", worker)
        seed = bound(Number("Seed"), source, "seed", worker)
        folded = (self.task, seed, in_order, self.balanced, *extra)
        self.more = box("toolbar more", *folded, box("actions", reset))
        choices = (self.upload, self.bundled, self.target, self.groups)
        self.toolbar = box("toolbar", *choices, box("actions", Fold("More", self.more), run))

        redraw(source, ["table"], self._offer_columns, worker)
        redraw(source, ["checkup"], self._offer_tasks, worker)
        source.reader.observe(lambda change: None if change.new else self._name_table(), "progress")
        self.bundled.observe(self._open_example, "value")

    def _open_example(self, _change: object) -> None:
        table, name = self._source.table, self.bundled.value
        if name is not None and (table is None or table.example != name):
            # Its target is known. An upload's is a guess, which the user checks before Run.
            self._source.open_example(name, then=self._run)

    def _offer_columns(self) -> None:
        table = self._source.table
        names = [] if table is None else table.frame.columns
        columns = [Option(name, str(name)) for name in names]
        self.target.offer(columns)
        self.groups.offer([Option(None, "None"), *columns])
        self._name_table()

    def _name_table(self) -> None:
        """Name the table that is loaded, which after a failure is not the last one chosen."""
        table = self._source.table
        example = table and table.example
        self.upload.name = "" if table is None or example else table.name
        examples = [Option(name, EXAMPLES[name].title) for name in BUNDLED]
        self.bundled.value = example
        self.bundled.offer(examples if example else [Option(None, "Choose one"), *examples])

    def _offer_tasks(self) -> None:
        checkup = self._source.checkup
        inferred = f": {checkup.task}" if checkup and checkup.question.task == "auto" else ""
        tasks = [Option(task, task.capitalize()) for task in ("classification", "regression")]
        self.task.offer([Option("auto", f"Auto{inferred}"), *tasks])
        if checkup is not None:
            self.balanced.disabled = not checkup.n_classes
