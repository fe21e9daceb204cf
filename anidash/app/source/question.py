"""A table and what is asked of it. These never change, so a result can carry its own."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from anidash.app.source.file import File
from anidash.app.source.target import Targets
from anidash.checks.examination import examine, planned
from anidash.checks.findings import Finding
from anidash.checks.planning import plan_finding
from anidash.errors import InputError
from anidash.io.export import to_csv
from anidash.io.options import Options
from anidash.io.reading import Reading, read_typed
from anidash.parallel.progress import SILENT
from anidash.phrases import counted
from anidash.targets.problem import prepare


@dataclass(frozen=True, eq=False)
class OpenTable:
    """A table, its `describe`, and the lines of Python that put it in a variable ``table``."""

    name: str
    frame: pd.DataFrame
    columns: pd.DataFrame
    code: list[str]
    example: str | None = None
    file: File | None = None
    options: Mapping[str, object] = field(default_factory=dict)
    reading: Reading | None = None

    def columns_csv(self, names: Collection[Hashable]) -> bytes:
        """These columns in the table's order, with the cells of a file as they were typed."""
        wanted = [name for name in self.frame.columns if name in names]
        if self.file is None:
            return to_csv(self.frame[wanted])
        given: dict[str, Any] = dict(self.options)
        typed = read_typed(self.file.source(), Options(**given))
        return typed.to_csv(typed.frame[wanted], self.reading.decimal if self.reading else None)

    def to_csv(self, frame: pd.DataFrame) -> bytes:
        """With the separator and decimal mark of this table's file."""
        return to_csv(frame) if self.reading is None else self.reading.to_csv(frame)


@dataclass(frozen=True)
class Question:
    """Everything that every kind of run depends on."""

    table: OpenTable
    targets: Targets
    groups: Hashable | None
    left_out: frozenset[Hashable]
    time_ordered: bool
    balanced: bool
    seed: int
    validation: str = "auto"
    literal_in: frozenset[Hashable] = frozenset()
    """Columns in which a value such as −999 is real."""
    vouched: frozenset[Hashable] = frozenset()
    """Columns that the user says are no leak."""

    @cached_property
    def grouped_by(self) -> Hashable | None:
        """The groups, or else an unticked column that names subjects: no run would see that."""
        frame, unticked = self.table.frame, self.left_out - self.targets.roles.keys()
        if (
            self.groups is not None
            or not unticked
            or self.time_ordered
            or self.validation == "rows"
        ):
            return self.groups
        X, y = frame.drop(columns=list(self.targets.roles)), self.targets.take(frame)
        problem = prepare(X, y, task=self.task, use="select")
        plan = planned(problem, "auto", False, self.literal_columns, SILENT)[1]
        return plan.column if plan.kind == "groups" and plan.column in unticked else None

    @property
    def task(self) -> str:
        """The argument."""
        return "auto" if self.targets.task == "none" else self.targets.task

    @property
    def roles(self) -> dict[Hashable, str]:
        return ({} if self.groups is None else {self.groups: "the groups"}) | self.targets.roles

    @property
    def literal_columns(self) -> list[Hashable]:
        return [name for name in (*self.inputs, *self.targets.roles) if name in self.literal_in]

    @cached_property
    def not_inputs(self) -> list[Hashable]:
        unused = {*self.roles, *self.left_out}
        return [name for name in self.table.frame.columns if name in unused]

    @property
    def unticked(self) -> list[Hashable]:
        return [name for name in self.not_inputs if name not in self.roles]

    @cached_property
    def inputs(self) -> list[Hashable]:
        return list(self.table.frame.columns.drop(self.not_inputs))

    @property
    def arguments(self) -> dict[str, object]:
        """What the selector, `rank` and `compare` all take, where it is not their default."""
        given = {
            "task": self.task != "auto" and self.task,
            "time_ordered": self.time_ordered,
            "class_weight": self.balanced and "balanced",
            **self.checks,
        }
        return {key: value for key, value in given.items() if value} | {"random_state": self.seed}

    @property
    def checks(self) -> dict[str, object]:
        """The arguments that override what the checks decide, where they are not the default."""
        literal = self.literal_columns
        given = {"validation": self.validation != "auto" and self.validation, "literal": literal}
        return {key: value for key, value in given.items() if value}

    def split(self) -> tuple[pd.DataFrame, pd.Series | pd.DataFrame | None, pd.Series | None]:
        """X, y and groups."""
        if self.groups in self.targets.roles:
            raise InputError("The target cannot also be the groups; choose another for either.")
        frame = self.table.frame
        groups = None if self.grouped_by is None else frame[self.grouped_by]
        return frame.drop(columns=self.not_inputs), self.targets.take(frame), groups

    def facts(self) -> str:
        n_rows, n_columns = self.table.frame.shape
        size = f"{counted(n_rows, 'row')} and {counted(n_columns, 'column')}"
        order = " Rows are in time order." if self.time_ordered else ""
        weights = " Classes weigh equally." if self.balanced else ""
        size += ", counting the target" * bool(self.targets.names)
        return f"{self.table.name}: {size}.{order}{weights} Seed {self.seed}."

    def about(self) -> dict[str, object]:
        """For a report: what shaped the result and is no argument of the call."""
        table, targets = self.table, self.targets
        found = {
            "Table": table.name,
            "Sheet": table.reading and table.reading.sheet,
            "Read with": "; ".join(
                f"{key.replace('_', ' ')}: {value}" for key, value in table.options.items()
            ),
            "Groups": self.groups is not None and f"Rows were held out by {self.groups}",
            "Event": targets.event is not None and f"{targets.event} = {targets.event_value}",
        }
        return {name: value for name, value in found.items() if value}

    def literal(self, name: Hashable) -> str:
        """A column's name as Python. Only the repr of a str is sure to be a plain literal."""
        if type(name) is str:
            return repr(name)
        return f"table.columns[{self.table.frame.columns.get_loc(name)}]"

    def code(self) -> list[str]:
        """Lines that define X, y and groups."""
        groups = "None" if self.grouped_by is None else f"table[{self.literal(self.grouped_by)}]"
        return [
            "import anidash as ad",
            *self.table.code,
            f"X = table.drop(columns=[{', '.join(map(self.literal, self.not_inputs))}])",
            *self.targets.code(self.literal),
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
    unticked_subject: list[Finding]
    """A run is given such a column as its groups, and so does not report it."""

    @classmethod
    def of(cls, question: Question) -> "Checkup":
        X, y, groups = question.split()
        problem = prepare(X, y, task=question.task, groups=groups, use="select")
        given: dict[str, Any] = {"time_ordered": question.time_ordered, **question.checks}
        found = examine(
            problem, keep=question.vouched, offer_log=question.targets.are_plain, **given
        )
        problem, findings = found.problem, list(found.findings)
        unticked = (
            [plan_finding("subject", found.plan)] if question.grouped_by != question.groups else []
        )
        n_classes = 0 if problem.target.classes is None else len(problem.target.classes)
        return cls(question, problem.target.task, n_classes, problem.notes, findings, unticked)
