"""A right-censored time. The output is its rank score, and the loss is 1 − the concordance.

This module also knows a time and its event by their names and values.
"""

import re
import warnings
from collections.abc import Collection, Hashable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from anidash.data import cells
from anidash.data.target import Target
from anidash.errors import InputError
from anidash.io.words import TRUTH
from anidash.phrases import amount, argument, listing, option, quoted
from anidash.stats.survival import Hazard, discordance, fit_hazard, rank_scores
from anidash.targets.kind import Calibration, Forecast, Kind, Observed, TargetSource
from anidash.targets.measure import Measure
from anidash.targets.numbers import fit_numbers

MIN_EVENTS = 10
HAPPENED = {"1", "true", "yes", "y", "dead", "died", "death", "deceased", "event", "failed"}
NOT_YET = {"0", "false", "no", "n", "alive", "living", "censored", "survived"}
FOLLOW_UP = re.compile(
    r"(fu|surv|survival|os|pfs|dfs|rfs|follow ?up|event|d|r)? ?(time|duration|days|weeks|months"
    r"|years)( (days|weeks|months|years))?|follow ?up|survival|zeit|(time|days) to (death|event)"
)
TIME_UNIT = re.compile(r"days|weeks|months|years|duration")
"""Such a name may as well be that of an age."""
OPPOSITE = re.compile(r"(is |still )?(alive|living|censored|survived|survivor)")
"""A flag with such a name is true where there was no event."""
EVENT = re.compile(
    r"((fu|os|pfs|dfs|rfs|vital|death|survival) ?)?(status|stat|event)|death|dead|died|delta"
    r"|cens(or|ored)?|alive|relapse|failed|failure|ereignis"
)
CONCORDANCE = Measure(
    "concordance",
    "score",
    "Of the pairs of rows in which it is known whose event came first, the share in which that row "
    "was given the higher risk. Guessing gives 0.5.",
)


class Survival(Kind):
    name = "survival"
    allows = frozenset({"task", "discover", "select", "effects"})
    metric, score_name, subject = "discordance", "concordance", "survival"
    score_is_skill, is_rank_score = False, True

    @classmethod
    def fit(cls, source: TargetSource) -> Target:
        (event, time), (event_name, time_name) = source.table.to_numpy().T, source.table.columns
        if event.sum() < MIN_EVENTS:
            raise InputError(
                f"Only {event.sum():.0f} rows have the event, too few to learn from; give at least "
                f"{MIN_EVENTS}, and check which value of {quoted(event_name)} it is."
            )
        return fit_numbers(cls.name, pd.DataFrame({time_name: rank_scores(event, time)}), True)

    def read(self, frame: pd.DataFrame, y: Any) -> pd.DataFrame:
        table = super().read(frame, y)
        return survival_target(table.iloc[:, 1], table.iloc[:, 0], required=False)

    @property
    def column_kinds(self) -> dict[Hashable, str]:
        return dict(zip(self.target.columns, ("category", "number"), strict=False))

    def _in_order(self, table: pd.DataFrame) -> pd.DataFrame:
        return from_pair(table, required=False)

    def encode(self, table: pd.DataFrame) -> np.ndarray:
        known, scores = self.has_value(table), np.full((len(table), 1), np.nan)
        if known.any():
            scores[known, 0] = rank_scores(*table.to_numpy()[known].T)
        return (scores - self.target.center) / self.target.scale

    def losses(self, outputs: np.ndarray, observed: Observed) -> np.ndarray:
        risk, (event, time) = (outputs - observed.drift)[:, 0].astype(np.float32), observed.given.T
        return discordance(risk, event, time, observed.weights)[:, None]

    @classmethod
    def measure(cls, n_targets: int) -> Measure:
        return CONCORDANCE

    def predict(self, outputs: np.ndarray) -> Any:
        """A risk: higher means sooner."""
        return outputs[:, 0]

    def calibrate(
        self, outputs: np.ndarray, observed: Observed, n_rows: int, measured: np.ndarray
    ) -> Calibration:
        event, time = observed.given.T
        return asdict(fit_hazard(outputs[:, 0], event, time, observed.weights))

    def survival(self, outputs: np.ndarray, calibration: Calibration, times: Any) -> np.ndarray:
        """(row, time): the probability that the event has not come."""
        hazard = Hazard(**calibration)
        try:
            times = pd.Series(times if np.ndim(times) else [times]).infer_objects()
            times = (times / np.timedelta64(1, "D") if times.dtype.kind == "m" else times).to_numpy(
                float
            )
        except (TypeError, ValueError):
            times = np.array([np.nan])
        if times.ndim != 1 or not (times >= 0).all():
            raise InputError("times must be numbers from 0, in the units of the survival time.")
        if (times > hazard.times[-1]).any():
            last = amount(hazard.times[-1], digits=6)
            message = f"No row was followed past {last}, so later times get the probability there."
            warnings.warn(message, stacklevel=3)
        return hazard.survival(outputs[:, 0], times)

    def forecast(
        self, position: int, outputs: np.ndarray, observed: Observed, calibration: Calibration
    ) -> Forecast:
        """Each row's cumulative hazard is the number of events that are due while it is
        followed."""
        hazard, (event, time), risk = Hazard(**calibration), observed.given.T, outputs[:, 0]
        # Of the hazard at a time that many events share, each has met half.
        ends = np.maximum([time, np.where(event, np.nextafter(time, 0), time)], 0)
        due = hazard.relative(risk) * hazard.cumulative_at(ends).mean(axis=0)
        return Forecast("events", due, event * (time <= hazard.times[-1]), risk)

    def expected_loss(
        self, position: int, outputs: np.ndarray, calibration: Calibration, promised: float
    ) -> float:
        """Under the Cox model, a pair is discordant with probability 1 / (1 + its hazard ratio)."""
        risk = np.quantile(outputs[:, 0], np.linspace(0.005, 0.995, 100))
        return float(
            np.mean(1 / (1 + Hazard(**calibration).relative(np.abs(risk[:, None] - risk))))
        )

    def n_events(self, position: int, observed: Observed) -> int:
        return int(observed.given[:, 0].sum())

    def prediction_columns(
        self,
        outputs: np.ndarray,
        calibration: Calibration,
        names: Collection[Hashable],
        times: Sequence[float],
    ) -> dict[str, Any]:
        """By default, the times are about a quarter, a half and three quarters of the follow-up."""
        last = calibration["times"][-1]
        times = times or sorted({float(f"{share * last:.1g}") for share in (0.2, 0.4, 0.65)})
        headings = [f"survival at {time:.10g}" for time in times]
        probabilities = self.survival(outputs, calibration, times).T
        return {"predicted risk": outputs[:, 0], **dict(zip(headings, probabilities, strict=True))}


def is_survival_record(y: Any) -> bool:
    """Whether y is a record array of an event, as a flag or as R's 1 and 2, and of times."""
    if not isinstance(y, np.ndarray) or not y.dtype.names or y.ndim != 1:
        return False
    flags = [pd.Series(y[name]).dropna().isin((0, 1, 2)).all() for name in y.dtype.names]
    named = any(is_named(name, EVENT) for name in y.dtype.names)
    return len(flags) in (2, 3) and (any(flags) or named)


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


def likely_events(column: pd.Series) -> np.ndarray:
    """Which rows of a flag seem to have the event: by its words, or else by its highest code."""
    codes = _codes(column)
    events = codes.isin({"2"} if (codes == "2").any() else HAPPENED).to_numpy()
    return ~events if _is_inverted(column) else events


def _is_inverted(column: pd.Series) -> bool:
    """Whether, by its name, a yes or a 1 means that there was no event."""
    return is_named(column.name, OPPOSITE) and set(_codes(column).dropna()) <= {
        *TRUTH,
        "0",
        "1",
        "y",
        "n",
    }


def survival_target(
    time: pd.Series, event: pd.Series, value: object = None, required: bool = True
) -> pd.DataFrame:
    """The columns (event, time), as numbers. A duration is in days.

    Its ``attrs["event"]`` is the event's value as it was written, and says that this is settled.
    """
    written = value if value is not None else event.attrs.get("event")
    if written is None and required and _is_inverted(event):
        raise InputError(
            f"By its name, {quoted(event.name)} is true where there was no event; say which value "
            f"is the event (with {option('event')}), or give a field named event that is true "
            "there."
        )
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
    table = pd.DataFrame(both, time.index, pd.Index([event.name, time.name], tupleize_cols=False))
    table.attrs["event"] = str(
        written if written is not None else next(iter(event[both[:, 0] == 1]), "")
    )
    table.attrs["event given"] = value is not None or bool(event.attrs.get("event given"))
    return table


def from_pair(table: pd.DataFrame, required: bool = True) -> pd.DataFrame:
    """`survival_target` from an event and a time in either order."""
    if table.shape[1] != 2:
        raise InputError(
            f"A survival target has an event and a time, not {table.shape[1]} fields; times of "
            "late entry are not supported."
        )
    event, time = sorted(
        (column for _, column in table.items()), key=lambda column: column.nunique()
    )
    return survival_target(time, event, required=required)


def is_survival_pair(table: pd.DataFrame) -> bool:
    """Whether two plain targets are, by their names and values, a time and its event."""
    if table.shape[1] != 2 or "event" in table.attrs:
        return table.shape[1] == 2
    event, time = sorted(
        (column for _, column in table.items()), key=lambda column: column.nunique()
    )
    named = is_named(time.name, FOLLOW_UP) and is_named(event.name, EVENT)
    if not (named and is_duration(time) and is_flag(event)):
        return False
    if "cens" in str(event.name).lower() or _is_inverted(event) or "2" in set(_codes(event)):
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
    if (
        "cens" in str(column.name).lower()
        or _is_inverted(column)
        or not set(codes) <= HAPPENED | NOT_YET
    ):
        return None
    happened = values[codes.isin(HAPPENED).to_numpy()].tolist()
    return happened[0] if len(happened) == 1 else None


def refuse_a_lone_time(frame: pd.DataFrame, time: pd.Series) -> None:
    """As a plain number, a censored time would give a wrong answer."""
    if (event := event_of_time(frame, time)) is not None:
        raise censoring_question(time.name, event)


def censoring_question(time: Hashable, event: Hashable) -> InputError:
    how = argument("event", "the event option, or a record array of event and time")
    return InputError(
        f"{quoted(time)} looks like a survival time, and {quoted(event)} like its event; say which "
        f"value is the event (with {how}), or choose "
        f"{argument('regression', 'the task regression')} if no time is censored."
    )


def _codes(column: pd.Series) -> pd.Series:
    codes, texts = cells.to_levels(column)
    # As in "1:DECEASED".
    words = (re.sub(r"^\d+\s*[:=-]\s*(?=[a-z])", "", text.lower()) for text in texts)
    spelled = np.array([word or None for word in words], object)
    return pd.Series(spelled[codes], column.index, object)
