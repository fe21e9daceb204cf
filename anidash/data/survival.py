"""A right-censored time as a target: reading it, knowing it by its names, and its rank scores."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from anidash.data import cells
from anidash.errors import InputError
from anidash.phrases import listing, quoted

FEWEST_EVENTS = 10
HAPPENED = {"1", "true", "yes", "y", "dead", "died", "death", "deceased", "event", "failed"}
NOT_YET = {"0", "false", "no", "n", "alive", "living", "censored", "survived"}
FOLLOW_UP = re.compile(
    r"(fu|surv|survival|os|pfs|dfs|rfs|follow ?up|event|d|r)? ?(time|duration|days|weeks|months"
    r"|years)( (days|weeks|months|years))?|follow ?up|survival|zeit|(time|days) to (death|event)"
)
EVENT = re.compile(
    r"((fu|os|pfs|dfs|rfs|vital|death|survival) ?)?(status|stat|event)|death|dead|died|delta"
    r"|cens(or|ored)?|relapse|failed|failure|ereignis"
)


def is_named(name: Hashable, pattern: re.Pattern[str]) -> bool:
    return bool(pattern.fullmatch(" ".join(re.findall(r"[^\W\d_]+", str(name).lower()))))


def is_flag(column: pd.Series) -> bool:
    """Whether a column could say whose time ended in an event: two or three small codes."""
    codes = set(_codes(column).dropna().unique())
    return 2 <= len(codes) <= 3 and codes <= HAPPENED | NOT_YET | {"2"}


def is_duration(column: pd.Series) -> bool:
    if column.dtype.kind != "m" and not cells.holds_numbers(column.dtype):
        return False
    # A few cells may hold a sentinel.
    return column.nunique() > 3 and bool(np.nanquantile(cells.to_numbers(column), 0.1) >= 0)


def event_flags(column: pd.Series, value: object = None, required: bool = True) -> pd.Series:
    """1 where the event happened, 0 where the time is censored, and NaN where that is unknown.

    ``value`` is the code of the event. Without it, the codes must speak for themselves. Unless
    it is ``required``, no row need have it.
    """
    codes = _codes(column)
    found = sorted(codes.dropna().unique())
    if value is not None:
        wanted = set(_codes(pd.Series([value])))
        wanted |= set(_codes(pd.to_numeric(pd.Series([value]), errors="coerce")).dropna())
        if required and wanted.isdisjoint(found):
            raise InputError(
                f"No row has {quoted(value)} in {quoted(column.name)}; "
                f"choose {listing(found, 'or')}."
            )
    elif not set(found) <= HAPPENED | NOT_YET:
        raise InputError(
            f"{quoted(column.name)} holds {listing(found)}; say which of them is the event, or "
            "code it as true or 1, and a censored time as false or 0."
        )
    return codes.isin(HAPPENED if value is None else wanted).astype(float).mask(codes.isna())


def survival_target(
    time: pd.Series, event: pd.Series, value: object = None, required: bool = True
) -> pd.DataFrame:
    """The columns (event, time), as numbers. A duration is in days."""
    if time.dtype.kind == "m":
        time = time / np.timedelta64(1, "D")
    if not cells.holds_numbers(time.dtype) and cells.meaning(time) != "number":
        raise InputError(
            f"The survival time {quoted(time.name)} must be a number, such as the days from entry "
            "to the event or to the last contact."
        )
    both = np.column_stack([event_flags(event, value, required), cells.to_numbers(time)])
    if np.isinf(both).any():
        raise InputError(f"The survival time {quoted(time.name)} holds infinity; correct it.")
    return pd.DataFrame(both, time.index, pd.Index([event.name, time.name], tupleize_cols=False))


def as_records(table: pd.DataFrame) -> np.ndarray:
    """A `survival_target` as the record array that `fit` takes."""
    return np.rec.fromarrays(table.to_numpy().T, dtype=[(str(name), float) for name in table])


def from_pair(table: pd.DataFrame) -> pd.DataFrame:
    """`survival_target` from an event and a time in either order."""
    if table.shape[1] != 2:
        raise InputError(
            f"A survival target has an event and a time, not {table.shape[1]} fields; times of "
            "late entry are not supported."
        )
    event, time = sorted((column for _, column in table.items()), key=lambda own: own.nunique())
    return survival_target(time, event)


def is_survival_pair(table: pd.DataFrame) -> bool:
    """Whether two plain targets are, by their names and values, a time and its event."""
    if table.shape[1] != 2:
        return False
    event, time = sorted((column for _, column in table.items()), key=lambda own: own.nunique())
    named = is_named(time.name, FOLLOW_UP) and is_named(event.name, EVENT)
    if not (named and is_duration(time) and is_flag(event)):
        return False
    if "cens" in str(event.name).lower() or "2" in set(_codes(event)):
        raise censoring_question(time.name, event.name)
    return True


def event_of_time(frame: pd.DataFrame, time: pd.Series) -> Hashable | None:
    """The column of its events, if by their names and values ``time`` is a censored time."""
    if not (is_named(time.name, FOLLOW_UP) and is_duration(time)):
        return None
    return next((n for n in frame.columns if is_named(n, EVENT) and is_flag(frame[n])), None)


def event_code(column: pd.Series) -> object:
    """The value that marks the event, if the column's name and codes leave no doubt."""
    values = column.dropna().drop_duplicates()
    codes = _codes(values)
    if "cens" in str(column.name).lower() or not set(codes) <= HAPPENED | NOT_YET:
        return None
    happened = values[codes.isin(HAPPENED).to_numpy()].tolist()
    return happened[0] if len(happened) == 1 else None


def refuse_a_lone_time(frame: pd.DataFrame, time: pd.Series) -> None:
    """As a plain number, a censored time would give a wrong answer."""
    if (event := event_of_time(frame, time)) is not None:
        raise censoring_question(time.name, event)


def censoring_question(time: Hashable, event: Hashable) -> InputError:
    return InputError(
        f"{quoted(time)} looks like a survival time, and {quoted(event)} like its event; say which "
        "value is the event (with the event option, or a record array of event and time), or "
        "choose the task regression if no time is censored."
    )


def kaplan_meier(
    event: np.ndarray, time: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The distinct times, and the estimated probability of surviving past each."""
    times, place = np.unique(time, return_inverse=True)
    at_risk = np.bincount(place, weights)[::-1].cumsum()[::-1]
    return times, np.cumprod(1 - np.minimum(np.bincount(place, weights * event) / at_risk, 1))


def rank_scores(event: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Peto and Peto's scores: a row's expected rank among all, from −1 for last to 1 for first.

    A column that affects only the censoring leaves their mean at 0.

    >>> rank_scores(np.array([1, 1, 0, 1]), np.array([1, 2, 3, 4])).tolist()
    [0.75, 0.25, -0.5, -0.5]
    """
    times, survival = kaplan_meier(event, time, np.ones(len(time)))
    place = np.searchsorted(times, time)
    return survival[place] - 1 + event * np.append(1, survival)[place]


def _codes(column: pd.Series) -> pd.Series:
    codes, texts = cells.to_levels(column)
    spelled = np.array([text.lower() or None for text in texts], object)
    return pd.Series(spelled[codes], column.index, object)
