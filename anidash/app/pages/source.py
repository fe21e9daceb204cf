"""The controls for the shared table, which "Your data" and "Compare" each have a copy of."""

from typing import Protocol

import ipywidgets

from anidash.app.controls import Choice, Fold, Number, Option, Words, bound, button
from anidash.app.panels import box, mark, redraw
from anidash.app.state.source import BUNDLED, Source
from anidash.app.transfer import Upload
from anidash.app.worker import Worker
from anidash.data.examples import EXAMPLES

DECIMALS = [Option(None, "Auto"), Option(".", "Point: 1,234.5"), Option(",", "Comma: 1.234,5")]
DATES = [Option(None, "Auto"), Option(True, "Yes: 31/01/2024"), Option(False, "No: 01/31/2024")]


class Runnable(Protocol):
    source: Source
    worker: Worker

    def run(self) -> None: ...
    def reset(self) -> None: ...


class SourceControls:
    """``toolbar`` and ``more``, with the page's Run and Reset and its ``extra`` controls."""

    def __init__(self, state: Runnable, *extra: ipywidgets.DOMWidget) -> None:
        source = state.source
        self._source, self._run, worker = source, state.run, source.reader
        run = button("Run", state.run, state.worker, filled=True)
        reset = button("Reset", state.reset, state.worker)
        self.upload = Upload(source.upload, worker)
        self.bundled = Choice("Or a bundled table")
        self.target = bound(Choice("Target"), source, "target", worker)
        self.task = bound(Choice("Task"), source, "task", worker)
        self.groups = bound(Choice("Groups"), source, "groups", worker)
        reading = box(
            "reading",
            bound(Words("Sheet", "largest"), source, "sheet", worker),
            bound(Choice("Decimal", DECIMALS), source, "decimal", worker),
            bound(Choice("Day first", DATES), source, "day_first", worker),
            bound(Words("Encoding", "auto"), source, "encoding", worker),
        )
        seed = bound(Number("Seed"), source, "seed", worker)
        self.more = box("toolbar more", seed, *extra, reading, box("actions", reset))
        self.fold = Fold("More", self.more)
        choices = (self.upload, self.bundled, self.target, self.task, self.groups)
        self.toolbar = box("toolbar", *choices, box("actions", self.fold, run))

        redraw(source, ["file_name"], lambda: mark(reading, "hidden", not source.file_name), worker)
        redraw(worker, ["problem"], self._reveal_options, worker)
        redraw(source, ["table"], self._offer_columns, worker)
        redraw(source, ["checkup"], self._offer_tasks, worker)
        worker.observe(lambda change: None if change.new else self._name_table(), "progress")
        self.bundled.observe(self._open_example, "value")

    def _reveal_options(self) -> None:
        # The reader's remedy for an ambiguous file is "set the ... option", which is folded away.
        if " option" in self._source.reader.problem:
            self.fold.value = True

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
