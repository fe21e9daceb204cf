"""The table that the "Your data" and "Compare" pages share, and the question asked of it."""

import io
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import traitlets

from anidash.app.state.settings import seed_trait
from anidash.app.worker import Job, Worker
from anidash.data.columns import as_frame, find_column
from anidash.data.examples import EXAMPLES, RealTable, load_example
from anidash.data.inspection import Finding, describe, inspect
from anidash.data.problem import prepare
from anidash.data.reading import read_table
from anidash.errors import InputError

READING = ("sheet", "decimal", "day_first", "encoding")
TARGET_NAMES = ("target", "label", "class", "outcome", "y")
# The arm has two targets and the step has one input; neither suits a page that picks one column.
BUNDLED = sorted(
    (name for name in EXAMPLES if name not in ("arm", "step")),
    key=lambda name: not isinstance(EXAMPLES[name], RealTable),
)


@dataclass(frozen=True, eq=False)
class Loaded:
    """A table, its `describe`, and the lines of Python that put it in a variable ``table``."""

    name: str
    frame: pd.DataFrame
    columns: pd.DataFrame
    code: list[str]
    example: str | None = None


@dataclass(frozen=True)
class Question:
    """Everything that a run depends on. A result keeps its own, so its exports stay true."""

    table: Loaded
    target: Hashable
    task: str
    groups: Hashable | None
    left_out: frozenset[Hashable]
    seed: int

    @property
    def not_inputs(self) -> list[Hashable]:
        unused = {self.target, self.groups, *self.left_out}
        return [name for name in self.table.frame.columns if name in unused]

    @property
    def inputs(self) -> list[Hashable]:
        return list(self.table.frame.columns.drop(self.not_inputs))

    def split(self) -> tuple[pd.DataFrame, pd.Series, pd.Series | None]:
        """X, y and groups."""
        if self.groups == self.target:
            raise InputError("The target cannot also be the groups; choose another for either.")
        frame = self.table.frame
        groups = None if self.groups is None else frame[self.groups]
        return frame.drop(columns=self.not_inputs), frame[self.target], groups

    def literal(self, name: Hashable) -> str:
        """A column's name as Python. Only the repr of a str is sure to be a plain literal."""
        if type(name) is str:
            return repr(name)
        return f"table.columns[{self.table.frame.columns.get_loc(name)}]"

    def code(self) -> list[str]:
        """Lines that define X, y and groups."""
        groups = "None" if self.groups is None else f"table[{self.literal(self.groups)}]"
        return [
            "import anidash as ad",
            *self.table.code,
            f"X = table.drop(columns=[{', '.join(map(self.literal, self.not_inputs))}])",
            f"y = table[{self.literal(self.target)}]",
            f"groups = {groups}",
        ]


@dataclass(frozen=True, eq=False)
class Checkup:
    """What can be said of a question before any training."""

    question: Question
    task: str
    n_classes: int
    notes: list[str]
    findings: list[Finding]


class Source(traitlets.HasTraits):
    """``question`` follows the settings, and ``checkup`` follows it after a moment's work."""

    table = traitlets.Instance(Loaded, allow_none=True)
    target = traitlets.Any()
    task = traitlets.Enum(["auto", "classification", "regression"], "auto")
    groups = traitlets.Any()
    left_out = traitlets.Instance(frozenset, ())
    seed = seed_trait()

    # How to read the last file that was offered, whether or not it could be read.
    file_name = traitlets.Unicode()
    sheet = traitlets.Unicode(None, allow_none=True)
    decimal = traitlets.Enum([".", ","], None, allow_none=True)
    day_first = traitlets.Bool(None, allow_none=True)
    encoding = traitlets.Unicode(None, allow_none=True)

    question = traitlets.Instance(Question, allow_none=True)
    checkup = traitlets.Instance(Checkup, allow_none=True)

    def __init__(self) -> None:
        super().__init__()
        self.reader, self.checker = Worker(), Worker()
        self.observe(self._ask, ["table", "target", "task", "groups", "left_out", "seed"])
        self.observe(lambda _change: self._read(), list(READING))
        self._file: Path | bytes | None = None
        self._named_target: Hashable | None = None
        self._file_is_open = False

    def open(self, table: Any, target: Hashable | None = None, **reading: Any) -> None:
        """Take a DataFrame, or the path of a file with any options for `read_table`."""
        if isinstance(table, str | Path):
            self._offer(Path(table).name, Path(table), reading, target)
            self._read()
        else:
            frame = as_frame(table)
            code = ["", "# `table` is the DataFrame that you gave to ad.dashboard."]
            self._take(Loaded("Your table", frame, describe(frame), code), target)

    def upload(self, name: str, content: bytes) -> None:
        self._offer(name, content, {})
        self._read()

    def open_example(self, name: str, then: Callable[[], object] = lambda: None) -> None:
        def load(_job: Job) -> Loaded:
            data = load_example(name, random_state=0)
            frame = data.X.join(data.y)
            code = ["", f"data = ad.load_example({name!r}, random_state=0)"]
            if isinstance(EXAMPLES[name], RealTable):
                frame = pd.concat([frame, data.X_test.join(data.y_test)]).sort_index()
                rows = "pd.concat([data.X.join(data.y), data.X_test.join(data.y_test)])"
                code = ["import pandas as pd", *code, f"table = {rows}.sort_index()"]
            else:
                code.append("table = data.X.join(data.y)")
            return Loaded(EXAMPLES[name].title, frame, describe(frame), code, name)

        def take(table: Loaded) -> None:
            self._take(table)
            then()

        self._offer("", None, {})
        self.reader.submit("Loading the table", load, take)

    def asked(self) -> Question:
        if self.question is None:
            raise InputError("There is no table yet; drop in a file or pick a bundled table.")
        return self.question

    def when_ready(self, run: Callable[[], None]) -> None:
        """Call ``run`` now, or once there is a table, so that a page opens on a result."""

        def run_once(_change: object) -> None:
            self.unobserve(run_once, "question")
            run()

        if self.question is None:
            self.observe(run_once, "question")
        else:
            run()

    def use(self, position: int, used: bool) -> None:
        """Put the table's column at this position among the inputs, or leave it out."""
        if self.table is not None:
            name = self.table.frame.columns[position]
            self.left_out = self.left_out - {name} if used else self.left_out | {name}

    def reset(self) -> None:
        if self.table is not None:
            self.seed = 0
            self._take(self.table, self.target)

    def _offer(
        self,
        name: str,
        file: Path | bytes | None,
        reading: dict[str, Any],
        target: Hashable | None = None,
    ) -> None:
        # With no file in hand, setting the options reads nothing.
        self._file = None
        for option in READING:
            setattr(self, option, reading.get(option))
        self._named_target, self._file_is_open = target, False
        self._file, self.file_name = file, name

    def _read(self) -> None:
        file, name = self._file, self.file_name
        if file is None:
            return
        options = {key: getattr(self, key) for key in READING if getattr(self, key) is not None}

        def load(_job: Job) -> Loaded:
            try:
                frame = read_table(io.BytesIO(file) if isinstance(file, bytes) else file, **options)
            except InputError as error:
                # The page goes on showing the last table, so say which file this is about.
                raise InputError(f"{name}: {error}") from None
            arguments = ", ".join([repr(name), *(f"{k}={v!r}" for k, v in options.items())])
            return Loaded(name, frame, describe(frame), ["", f"table = ad.read_table({arguments})"])

        self.reader.submit("Reading the file", load, self._take_file)

    def _take_file(self, table: Loaded) -> None:
        last = self.table if self._file_is_open else None
        if last is not None and last.frame.columns.equals(table.frame.columns):
            # The same columns, read in another way: what the user chose among them still holds.
            self.table = table
        else:
            self._take(table, None if last else self._named_target)
        self._file_is_open = True

    def _take(self, table: Loaded, target: Hashable | None = None) -> None:
        target = _likely_target(table) if target is None else find_column(table.frame, target)
        with self.hold_trait_notifications():
            self.table, self.target = table, target
            self.task, self.groups, self.left_out = "auto", None, frozenset()

    def _ask(self, _change: object) -> None:
        if self.table is None:
            return
        question = Question(
            self.table, self.target, self.task, self.groups, self.left_out, self.seed
        )
        if question != self.question:
            self.checkup, self.question = None, question
            self.checker.submit(
                "Checking the columns",
                lambda _job: _check(question),
                lambda checkup: setattr(self, "checkup", checkup),
            )


def _likely_target(table: Loaded) -> Hashable:
    """A column with a telling name, or else the last. The page shows it, and it can be changed."""
    by_name = {str(name).strip().casefold(): name for name in table.frame.columns}
    return next((by_name[n] for n in TARGET_NAMES if n in by_name), table.frame.columns[-1])


def _check(question: Question) -> Checkup:
    X, y, groups = question.split()
    problem = prepare(X, y, task=question.task, groups=groups)
    classes = problem.target.classes
    n_classes = 0 if classes is None else len(classes)
    return Checkup(question, problem.target.task, n_classes, problem.notes, inspect(problem))
