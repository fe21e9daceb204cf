"""The controls for the shared table, which "Your data" and "Compare" each have a copy of."""

from collections.abc import Sequence
from typing import Protocol

import ipywidgets
import traitlets

from anidash.app.controls import Choice, Fold, Number, Option, bound, button, switch
from anidash.app.panels import box, mark, redraw
from anidash.app.source.question import OpenTable
from anidash.app.source.state import BUNDLED, Source
from anidash.app.source.target import MAX_EVENT_CODES, TASKS, Targets, event_codes
from anidash.app.transfer import Upload
from anidash.app.worker import Worker
from anidash.data.examples import EXAMPLES


class Runnable(Protocol):
    source: Source
    worker: Worker

    def run(self) -> None: ...
    def reset(self) -> None: ...


class SourceControls:
    """``toolbar`` has the table, the target, the page's own ``folds`` and Run. ``more`` has the
    other settings, after the page's ``extra`` ones."""

    def __init__(
        self, state: Runnable, extra: Sequence[ipywidgets.DOMWidget], folds: Sequence[Fold] = ()
    ) -> None:
        source, worker = state.source, state.worker
        self._source, self._run = source, state.run
        self.run = button("Run", state.run, worker, filled=True)
        reset = button("Reset", state.reset, worker)
        self.upload = Upload(source.upload, source.reader)
        self.bundled = Choice("Or a bundled table")
        self.target = bound(Choice("Target"), source, "target", worker)
        self.task = bound(Choice("Kind of target"), source, "task", worker)
        self.more_targets = Choice("More targets")
        self.event = bound(Choice("Event"), source, "event", worker)
        self.event_value = bound(Choice("It happened if"), source, "event_value", worker)
        self.groups = bound(Choice("Groups"), source, "groups", worker)
        self.balanced = bound(switch("Weigh classes equally"), source, "balanced", worker)
        in_order = bound(switch("Rows are in time order"), source, "time_ordered", worker)
        seed = bound(Number("Seed"), source, "seed", worker)
        self.about_target = box(
            "inline", self.task, self.more_targets, self.event, self.event_value
        )
        folded = *extra, self.about_target, self.groups, seed, in_order, self.balanced
        self.more = box("toolbar more", *folded, box("actions", reset))
        self.fold = Fold("More", self.more, "folded")
        buttons = box("actions", *folds, self.fold, self.run)
        self.target_box = box("inline", self.target)
        self.toolbar = box("toolbar", self.upload, self.bundled, self.target_box, buttons)

        redraw(source, ["table"], self._offer_columns, worker)
        redraw(source, ["checkup"], self._offer_tasks, worker)
        redraw(source, ["question"], self._offer_targets, worker)
        self.more_targets.observe(self._toggle_target, "value")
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
        checkup, labels = self._source.checkup, dict(TASKS)
        if checkup is not None:
            self.balanced.disabled = not checkup.n_classes
            if checkup.question.targets.task == "auto":
                labels["auto"] = f"Auto: {TASKS.get(checkup.task, checkup.task).lower()}"
        self.task.offer(Option(*entry) for entry in labels.items())

    def _offer_targets(self) -> None:
        """Each kind of target has its own controls."""
        if (question := self._source.question) is None:
            return
        table, targets = question.table, question.targets
        mark(self.target, "hidden", not targets.names)
        mark(self.more_targets, "hidden", not targets.are_plain)
        for control in (self.event, self.event_value):
            mark(control, "hidden", targets.task != "survival")
        others = [name for name in table.frame.columns if name not in targets.names]
        more = targets.names[1:]
        mark(self.more_targets, "in-use", bool(more))
        self.more_targets.offer(
            [
                Option(None, ", ".join(map(str, more)) or "None"),
                *(Option(name, f"Remove {name}") for name in more),
                *(Option(name, f"Add {name}") for name in others),
            ]
        )
        if targets.task == "survival":
            self._offer_events(table, targets)

    def _offer_events(self, table: OpenTable, targets: Targets) -> None:
        few = table.frame.columns[table.columns.iloc[:, -1].to_numpy() <= MAX_EVENT_CODES]
        events = [Option(name, str(name)) for name in few if name not in targets.names]
        self.event.offer([Option(None, "Choose one"), *events])
        codes = [] if targets.event is None else event_codes(table.frame[targets.event])
        values = [Option(code, f"{code:g}" if type(code) is float else str(code)) for code in codes]
        self.event_value.offer([Option(None, "Choose one"), *values])
        unset = self.event_value if codes else self.event
        for control in (self.event, self.event_value):
            control.problem = targets.missing_choice if control is unset else ""

    def _toggle_target(self, change: traitlets.Bunch) -> None:
        if (name := change.new) is not None:
            self.more_targets.value, more = None, self._source.more_targets
            rest = tuple(other for other in more if other != name)
            self._source.more_targets = rest if name in more else (*rest, name)
