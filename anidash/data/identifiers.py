"""Telling a column that names its rows from one that measures them.

Setting a measurement aside is the worse mistake, so whole numbers that merely differ in every row
(prices, counts) are not enough: the name must say so, or the values must count the rows.
"""

import re
from collections.abc import Hashable

import pandas as pd

from anidash.data.cells import to_numbers

KEYS = {"id", "uid", "uuid", "guid", "identifier", "rowid", "userid", "unnamed", "ssn", "mrn"}
THINGS = {
    *("account", "case", "client", "customer", "employee", "entry", "index", "idx", "invoice"),
    *("item", "member", "obs", "observation", "order", "participant", "passenger", "patient"),
    *("person", "phone", "record", "ref", "respondent", "row", "sample", "serial", "specimen"),
    *("student", "subject", "ticket", "transaction", "user"),
}
NUMBERING = {"no", "nr", "num", "number", "code", "key"}
MEASURES = {
    *("x", "t", "age", "amount", "angle", "cost", "count", "cycle", "date", "day", "depth", "dose"),
    *("distance", "duration", "epoch", "frequency", "generation", "height", "hour", "iteration"),
    *("length", "level", "load", "minute", "month", "period", "position", "pressure", "price"),
    *("quantity", "quarter", "rank", "score", "second", "size", "speed", "step", "temp", "time"),
    *("temperature", "value", "volume", "week", "weight", "width", "year"),
}

MIN_COUNTED_ROWS = 30


def _words(name: Hashable) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return re.findall(r"[^\W\d_]+", spaced.lower())


def is_named_as_key(name: Hashable) -> bool:
    """Whether the name is like "id", "PatientID", "order no" or "row"."""
    words = _words(name)
    if not words:
        return str(name).strip() == "#"
    if words[0] in KEYS or words[-1] in KEYS:
        return True
    if len(words) == 1:
        return words[0] in THINGS | NUMBERING - {"num", "number"}
    return words[-1] in NUMBERING and words[-2] in THINGS


def is_named_as_measure(name: Hashable) -> bool:
    """Whether the name is like "age", "dose 2" or "span (mm)"."""
    words = [word.removesuffix("s") for word in _words(name)]
    return "(" in str(name) or (words != ["x"] and any(word in MEASURES for word in words))


def text_is_identifier(name: Hashable, n_values: int, n_distinct: int) -> bool:
    """Whether text repeats too seldom for anything to be learned from it."""
    return n_distinct > (0.5 if is_named_as_key(name) else 0.9) * n_values


def integers_are_identifier(column: pd.Series, n_values: int, n_distinct: int) -> bool:
    """Whether whole numbers number the rows. Shuffled, only a run from 0 or 1 is taken to."""
    if is_named_as_key(column.name):
        return n_distinct > 0.5 * n_values
    # An array's columns are x0, x1, ... or 0, 1, ...: nothing says that they are not measured.
    words = _words(column.name)
    measured = (
        not words or "(" in str(column.name) or any(w.removesuffix("s") in MEASURES for w in words)
    )
    if measured or n_distinct < max(n_values, MIN_COUNTED_ROWS):
        return False
    values = pd.Series(to_numbers(column)).dropna()
    lowest, highest = values.min(), values.max()
    in_order = values.is_monotonic_increasing or values.is_monotonic_decreasing
    years = lowest >= 1800 and highest <= 2100
    return n_values >= 0.9 * (highest - lowest + 1) and (in_order or lowest in (0, 1)) and not years
