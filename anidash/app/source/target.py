"""What is to be predicted: one column or several, a survival time with its event, or nothing."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

import pandas as pd

from anidash.errors import InputError
from anidash.phrases import listing, quoted
from anidash.targets.survival import FOLLOW_UP, event_of_time, is_named

TASKS = {
    "auto": "Auto",
    "classification": "Classes",
    "regression": "A quantity",
    "survival": "Survival",
    "none": "No target",
}
TARGET_NAMES = ("target", "label", "class", "outcome", "y")
MAX_EVENT_CODES = 6


@dataclass(frozen=True)
class Targets:
    """``task`` is one of `TASKS`. For survival, ``names`` holds the time."""

    task: str
    names: tuple[Hashable, ...]
    event: Hashable | None = None
    event_value: object = None

    @property
    def roles(self) -> dict[Hashable, str]:
        if self.task != "survival":
            return dict.fromkeys(self.names, "the target")
        event = {} if self.event is None else {self.event: "the event"}
        return {self.names[0]: "the survival time"} | event

    @property
    def are_plain(self) -> bool:
        """Whether they are classes or numbers, as the rankings need."""
        return self.task not in ("survival", "none")

    @property
    def spoken(self) -> str:
        if self.task == "survival":
            return f"survival ({listing(self.roles)})"
        return listing(self.names, most=3) or "the other columns"

    @property
    def missing_choice(self) -> str:
        """What is still to be said of a survival time."""
        if self.task != "survival":
            return ""
        if self.event is None or self.event in self.names:
            return "Choose the column that says whose time ended in the event."
        if self.event_value is None:
            return f"Choose the value of {quoted(self.event)} that marks the event."
        return ""

    def take(self, frame: pd.DataFrame) -> pd.Series | pd.DataFrame | None:
        """y, as `code` makes it."""
        if self.missing_choice:
            raise InputError(self.missing_choice)
        if self.task == "survival":
            y, event = frame[[self.event, *self.names]].copy(), frame[self.event]
            y[self.event] = (event == self.event_value).where(event.notna()).astype(float)
            y.attrs["event"] = str(self.event_value)
            return y
        if not self.names:
            return None
        return frame[list(self.names) if self.names[1:] else self.names[0]]

    def code(self, literal: Callable[[Hashable], str]) -> list[str]:
        names = ", ".join(map(literal, self.names))
        if self.task == "survival":
            event = literal(self.event)
            return [
                f"y, event = table[[{event}, {names}]].copy(), table[{event}]",
                f"y[{event}] = (event == {self.event_value!r}).where(event.notna()).astype(float)",
                f"y.attrs['event'] = {str(self.event_value)!r}",
            ]
        if not self.names:
            return ["y = None"]
        return [f"y = table[[{names}]]" if self.names[1:] else f"y = table[{names}]"]


def event_codes(column: pd.Series) -> list[object]:
    """Its values, if they are few and plain enough to be the codes of events."""
    values = column.dropna().drop_duplicates().tolist()
    plain = all(type(value) in (str, int, float, bool) for value in values)
    return sorted(values, key=str) if plain and len(values) <= MAX_EVENT_CODES else []


def likely_target(frame: pd.DataFrame) -> Hashable:
    """A column with a telling name, or else the last. The page shows it, and it can be changed."""
    by_name = {str(name).strip().casefold(): name for name in frame.columns}
    named = [by_name[name] for name in TARGET_NAMES if name in by_name]
    times = (
        name
        for name in frame.columns
        if is_named(name, FOLLOW_UP) and event_of_time(frame, frame[name]) is not None
    )
    return named[0] if named else next(times, frame.columns[-1])
