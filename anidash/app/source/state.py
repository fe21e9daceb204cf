"""The table that the "Your data" and "Compare" pages share, and the controls that question it."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

import pandas as pd
import traitlets

from anidash.app.settings import Form, Whole, seed_trait
from anidash.app.source.file import File, Glimpse
from anidash.app.source.question import Checkup, OpenTable, Question
from anidash.app.source.target import TASKS, Targets, event_codes, likely_target
from anidash.app.worker import Worker, WorkerJob
from anidash.data.encoding import describe
from anidash.data.examples import EXAMPLES, RealTable, whole_table
from anidash.data.frames import as_frame
from anidash.decision.archive import is_saved_decision
from anidash.errors import InputError
from anidash.io.limits import MAX_ROWS
from anidash.io.names import find_column
from anidash.io.options import ROWS, Options, missing_codes, typed_codes
from anidash.io.reading import read_file
from anidash.targets.survival import event_code, event_of_time

READING = [option.name for option in fields(Options) if option.name != "inherited"]
TARGET = ["target", "task", "more_targets", "event", "event_value"]
ASKED = [setting.name for setting in fields(Question) if setting.name != "targets"]
# The arm has two targets and the step has one input; neither suits a page that picks one column.
BUNDLED = sorted(
    (name for name in EXAMPLES if name not in ("arm", "step")),
    key=lambda name: not isinstance(EXAMPLES[name], RealTable),
)


class Source(Form):
    """``question`` follows the settings, and ``checkup`` follows it after a moment's work.

    ``opened`` counts the tables taken. The same columns, read in another way, are no new one.
    """

    opened = traitlets.Int()
    table = traitlets.Instance(OpenTable, allow_none=True)
    target = traitlets.Any()
    task = traitlets.Enum(list(TASKS), "auto")
    more_targets = traitlets.Tuple()
    event = traitlets.Any()
    event_value = traitlets.Any()
    groups = traitlets.Any()
    left_out = traitlets.Instance(frozenset, ())
    time_ordered = traitlets.Bool()
    balanced = traitlets.Bool()
    seed = seed_trait()
    validation = traitlets.Enum(["auto", "rows"], "auto")
    literal_in = traitlets.Instance(frozenset, ())
    vouched = traitlets.Instance(frozenset, ())

    # The last file that was offered and how to read it, whether or not it could be read.
    file = traitlets.Instance(File, allow_none=True)
    glimpse = traitlets.Instance(Glimpse, allow_none=True)
    sheet = traitlets.Unicode(None, allow_none=True)
    decimal = traitlets.Enum([".", ","], None, allow_none=True)
    day_first = traitlets.Bool(None, allow_none=True)
    encoding = traitlets.Unicode(None, allow_none=True)
    separator = traitlets.Unicode(None, allow_none=True)
    header_row = Whole("The row of names", 1, MAX_ROWS)
    first_row = Whole("The first row", 1, MAX_ROWS)
    last_row = Whole("The last row", 1, MAX_ROWS)
    transpose = traitlets.Bool()
    types: "traitlets.Dict[str, str]" = traitlets.Dict()
    missing: "traitlets.List[str]" = traitlets.List()
    # Why a column could not be given the type that was last asked for.
    type_refused: "traitlets.Dict[str, str]" = traitlets.Dict()
    # A file that `ANISelector.save` wrote, which comes by the same door as the tables.
    saved = traitlets.Instance(File, allow_none=True)

    question = traitlets.Instance(Question, allow_none=True)
    checkup = traitlets.Instance(Checkup, allow_none=True)

    def __init__(self) -> None:
        super().__init__()
        self.reader, self.checker = Worker(), Worker()
        self._holding = False
        self.observe(self._follow_target, TARGET)
        self.observe(self._ask, ASKED)
        self.observe(self._follow_option, READING)
        self._named_target: Hashable | None = None
        self._setting_options = False

    @property
    def options(self) -> dict[str, Any]:
        """The arguments of `read_table` that are not at their defaults."""
        values = {name: getattr(self, name) for name in READING}
        values["missing"] = missing_codes(map(str, self.missing))
        return {name: value for name, value in values.items() if value != self.trait_defaults(name)}

    @property
    def targets(self) -> Targets:
        if self.task == "survival":
            return Targets(self.task, (self.target,), self.event, self.event_value)
        names = () if self.task == "none" else dict.fromkeys([self.target, *self.more_targets])
        return Targets(self.task, tuple(names))

    @property
    def is_unread(self) -> bool:
        """Whether the table in use is not the offered file, read as the controls say."""
        table = self.table
        return self.file is not None and (
            table is None or (table.file, table.options) != (self.file, self.options)
        )

    def open(self, table: Any, target: Hashable | None = None, **reading: Any) -> None:
        """Take a DataFrame, or the path of a file with any options for `read_table`."""
        if isinstance(table, str | Path):
            self._offer(File(Path(table).name, Path(table)), reading, target)
            self._read()
        else:
            frame = as_frame(table)
            code = ["", "# `table` is the DataFrame that you gave to ad.dashboard."]
            self._offer(None, {})
            self._take(OpenTable("Your table", frame, describe(frame), code), target)

    def upload(self, name: str, content: bytes) -> None:
        if is_saved_decision(content) or name.lower().endswith(".anidash"):
            self.saved = File(name, content)
        else:
            self._offer(File(name, content), {})
            self._read()

    def open_example(self, name: str, then: Callable[[], object] = lambda: None) -> None:
        def take(table: OpenTable) -> None:
            self._offer(None, {})
            self._take(table)
            then()

        self.reader.submit("Loading the table", lambda _job: _example(name), take)

    def reread(self, **changes: Any) -> None:
        """Read the file again, with these options changed."""
        self._set_options(self.options | changes)
        self._read(relaid=not {"transpose", "header_row"}.isdisjoint(changes))

    def retype(self, types: Mapping[Hashable, str]) -> None:
        """Give columns of the table in use their types. A file or an option that was refused since
        is let go, and so are these types if they are refused."""
        if (table := self.table) is None or table.file is None:
            return
        if table.file is not self.file or (self.is_unread and not self.reader.progress):
            self._offer(table.file, table.options)
        named = {str(name): kind for name, kind in types.items()}

        def drop(reason: str) -> None:
            self._set_options(table.options)
            self.type_refused = {next(iter(named)): reason}

        self._set_options(self.options | {"types": self.types | named})
        self._read(refused=drop)

    def asked(self) -> Question:
        if self.reader.progress is not None and self.is_unread:
            raise InputError("The file is still being read; press Run when it shows.")
        if self.question is None:
            raise InputError("There is no table yet; drop in a file or pick a bundled table.")
        return self.question

    def facts(self, question: Question) -> str:
        """Which table a question or a result is about."""
        if self.file is None or not self.is_unread or self.reader.progress:
            return question.facts()
        other = "as it was last read" if self.file is question.table.file else "not the new file"
        return f"This is {question.table.name}, {other}. {question.facts()}"

    def when_ready(self, run: Callable[[], None]) -> None:
        """Call ``run`` now, or once there is a table, so that a page opens on a result."""

        def run_once(_change: object) -> None:
            self.unobserve(run_once, "opened")
            run()

        if self.question is None:
            self.observe(run_once, "opened")
        else:
            run()

    def use(self, position: int, used: bool) -> None:
        """Put the table's column at this position among the inputs, or leave it out."""
        if self.table is not None:
            name = self.table.frame.columns[position]
            self.left_out = self.left_out - {name} if used else self.left_out | {name}

    def reset(self) -> None:
        """Forget the settings, and any file that was refused."""
        if (table := self.table) is None:
            return
        was_unread = self.is_unread
        self.reader.clear()
        self.seed, self.refused = 0, {}
        self._choose(table, self.target)
        if was_unread:
            self._offer(table.file, table.options)
            self._read()

    def _offer(
        self, file: File | None, reading: Mapping[str, Any], target: Hashable | None = None
    ) -> None:
        self._set_options(reading)
        self.withdraw(*READING)
        self._named_target, self.glimpse, self.file = target, None, file

    def _set_options(self, reading: Mapping[str, Any]) -> None:
        self._setting_options = True
        try:
            for name in READING:
                given = reading.get(name)
                if name == "missing" and given is not None:
                    given = typed_codes(given)
                setattr(self, name, self.trait_defaults(name) if given is None else given)
        finally:
            self._setting_options = False

    def _follow_option(self, change: traitlets.Bunch) -> None:
        if not self._setting_options:
            of_one_sheet = dict.fromkeys((*ROWS, "types") if change.name == "sheet" else ())
            self.reread(**of_one_sheet, **{change.name: self.options.get(change.name)})

    def _read(self, relaid: bool = False, refused: Callable[[str], None] | None = None) -> None:
        """If the names may have changed, it is ``relaid``: a type then stays only with its name."""
        file, self.type_refused = self.file, {}
        if file is None:
            return
        given = self.options

        def load(job: WorkerJob) -> OpenTable | str:
            options, reading = Options(given.get("sheet"), encoding=given.get("encoding")), None
            try:
                if relaid and (types := given.pop("types", None)):
                    names = read_file(file.source(), Options(**given)).frame.columns
                    if kept := {name: kind for name, kind in types.items() if name in names}:
                        given["types"] = kept
                options = Options(**given)
                reading = read_file(file.source(), options)
            except InputError as error:
                if refused:
                    return str(error)
                job.post(setattr, self, "glimpse", Glimpse.of(file, options, None))
                # The page goes on showing the last table, so say which file this is about.
                raise InputError(f"{file.name}: {error}") from None
            job.post(setattr, self, "glimpse", Glimpse.of(file, options, reading))
            arguments = ", ".join([repr(file.name), *(f"{k}={v!r}" for k, v in given.items())])
            frame, code = reading.frame, ["", f"table = ad.read_table({arguments})"]
            return OpenTable(file.name, frame, describe(frame), code, None, file, given, reading)

        def take(found: OpenTable | str) -> None:
            if isinstance(found, OpenTable):
                self._set_options(found.options)
                self._take_file(found)
            elif refused:
                refused(found)

        self.reader.submit("Reading the file", load, take)

    def _take_file(self, table: OpenTable) -> None:
        last = self.table if self.table is not None and self.table.file is table.file else None
        if last is not None and last.frame.columns.equals(table.frame.columns):
            # The same columns, read in another way: what the user chose among them still holds.
            self.table = table
        else:
            self._take(table, None if last else self._named_target)

    def _take(self, table: OpenTable, target: Hashable | None = None) -> None:
        frame = table.frame
        self._choose(table, likely_target(frame) if target is None else find_column(frame, target))
        self.opened += 1

    def _choose(self, table: OpenTable, target: Hashable) -> None:
        with self._together(), self.hold_trait_notifications():
            self.table, self.target, self.more_targets = table, target, ()
            self.task, self.groups, self.left_out = "auto", None, frozenset()
            self.time_ordered = self.balanced = False
            self.validation, self.literal_in, self.vouched = "auto", frozenset(), frozenset()
            self._look_for_event(table.frame)

    @contextmanager
    def _together(self) -> Iterator[None]:
        """Several settings change, and only their outcome is a question."""
        self._holding = True
        try:
            yield
        finally:
            self._holding = False
        self._ask()

    def _follow_target(self, change: traitlets.Bunch) -> None:
        if self._holding or self.table is None:
            return
        with self._together():
            # Another target may have no classes to weigh.
            self.balanced = False
            if change.name == "target":
                self.more_targets = tuple(n for n in self.more_targets if n != self.target)
                if self.task != "survival" or self.event == self.target:
                    self._look_for_event(self.table.frame)
            elif change.name == "event":
                self._choose_event(self.table.frame, self.event)

    def _look_for_event(self, frame: pd.DataFrame) -> None:
        """A censored time would give a wrong answer as a plain number."""
        self._choose_event(frame, event_of_time(frame, frame[self.target]))
        if self.event is not None and self.task == "auto":
            self.task = "survival"

    def _choose_event(self, frame: pd.DataFrame, event: Hashable | None) -> None:
        known = event is not None and event_codes(frame[event])
        self.event, self.event_value = event, event_code(frame[event]) if known else None

    def _ask(self, _change: object = None) -> None:
        if self._holding or self.table is None:
            return
        question = Question(targets=self.targets, **{name: getattr(self, name) for name in ASKED})
        if question != self.question:
            self.checkup, self.question = None, question
            self.checker.submit(
                "Checking the columns",
                lambda _job: Checkup.of(question),
                lambda checkup: setattr(self, "checkup", checkup),
            )


def _example(name: str) -> OpenTable:
    frame = whole_table(name)
    code = ["", f"data = ad.load_example({name!r}, random_state=0)"]
    if isinstance(EXAMPLES[name], RealTable):
        rows = "pd.concat([data.X.join(data.y), data.X_test.join(data.y_test)])"
        code = ["import pandas as pd", *code, f"table = {rows}.sort_index()"]
    else:
        code.append("table = data.X.join(data.y)")
    return OpenTable(EXAMPLES[name].title, frame, describe(frame), code, name)
