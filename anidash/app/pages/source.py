"""The controls for the shared table, which "Your data" and "Compare" each have a copy of."""

import ipywidgets

from anidash.app.controls import Choice, Fold, Number, Option, Words, bound
from anidash.app.panels import box, mark, redraw
from anidash.app.state.source import BUNDLED, Source
from anidash.app.transfer import Upload
from anidash.data.examples import EXAMPLES

DECIMALS = [Option(None, "Auto"), Option(".", "Point: 1,234.5"), Option(",", "Comma: 1.234,5")]
DATES = [Option(None, "Auto"), Option(True, "Yes: 31/01/2024"), Option(False, "No: 01/31/2024")]


class SourceControls:
    """``toolbar`` ends with the page's ``run`` button, and ``more`` holds its ``extra`` control."""

    def __init__(
        self,
        source: Source,
        run: ipywidgets.Button,
        reset: ipywidgets.Button,
        extra: ipywidgets.DOMWidget,
    ) -> None:
        self._source, worker = source, source.reader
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
        self.more = box("toolbar more", seed, extra, reading, box("actions", reset))
        self.fold = Fold("More", self.more)
        choices = (self.upload, self.bundled, self.target, self.task, self.groups)
        self.toolbar = box("toolbar", *choices, box("actions", self.fold, run))

        redraw(source, ["file_name"], lambda: mark(reading, "hidden", not source.file_name), worker)
        redraw(worker, ["problem"], self._reveal_options, worker)
        redraw(source, ["table"], self._offer_columns, worker)
        redraw(source, ["checkup"], self._offer_tasks, worker)
        self.bundled.observe(self._open_example, "value")

    def _reveal_options(self) -> None:
        # The reader's remedy for an ambiguous file is "set the ... option", which is folded away.
        if " option" in self._source.reader.problem:
            self.fold.value = True

    def _open_example(self, _change: object) -> None:
        table, name = self._source.table, self.bundled.value
        if name is not None and (table is None or table.example != name):
            self._source.open_example(name)

    def _offer_columns(self) -> None:
        table = self._source.table
        if table is None:
            return
        columns = [Option(name, str(name)) for name in table.frame.columns]
        self.target.offer(columns)
        self.groups.offer([Option(None, "None"), *columns])
        self.upload.name = "" if table.example else table.name
        examples = [Option(name, EXAMPLES[name].title) for name in BUNDLED]
        self.bundled.value = table.example
        self.bundled.offer(examples if table.example else [Option(None, "Choose one"), *examples])

    def _offer_tasks(self) -> None:
        checkup = self._source.checkup
        inferred = f": {checkup.task}" if checkup and checkup.question.task == "auto" else ""
        tasks = [Option(task, task.capitalize()) for task in ("classification", "regression")]
        self.task.offer([Option("auto", f"Auto{inferred}"), *tasks])
