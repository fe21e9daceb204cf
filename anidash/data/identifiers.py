"""Telling a column that names its rows from one that measures them.

Setting a measurement aside is the worse mistake, so whole numbers that merely differ in every row
(prices, counts) are not enough: the name must say so, or they must lie too close to be distinct by
chance. Neither depends on the order of the rows, or on a part of them having been split off.
"""

import re
from collections.abc import Hashable

import numpy as np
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

MIN_COUNTED_ROWS, MIN_EXPECTED_TIES = 30, 7
"""Where chance would give so many pairs of equal values, none has a probability under 0.001."""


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
    """Whether whole numbers number the rows."""
    values = np.unique(pd.Series(to_numbers(column)).dropna())
    lowest, highest = values[0], values[-1]
    if is_named_as_key(column.name):
        # A measurement that repeats, such as one of nitric oxide named NO, thins out at its ends.
        quartiles = np.quantile(values, [0.25, 0.75])
        return n_distinct > 0.95 * n_values or np.ptp(quartiles) > 0.4 * (highest - lowest)
    # An array's columns are x0, x1, ... or 0, 1, ...: nothing says that they are not measured.
    words = _words(column.name)
    measured = (
        not words
        or "(" in str(column.name)
        or any(word.removesuffix("s") in MEASURES for word in words)
    )
    if (
        measured
        or n_distinct < max(n_values, MIN_COUNTED_ROWS)
        or (lowest >= 1800 and highest <= 2100)
    ):
        return False
    # A numbering starts from a round number, such as 0 or 1,000, or is far longer than it needs.
    unit = 10 ** max(np.floor(np.log10(max(lowest, 1))), 2)
    from_round = 0 <= lowest % unit <= 10 or lowest > 10 * (highest - lowest)
    return from_round and n_values * (n_values - 1) / 2 >= MIN_EXPECTED_TIES * (
        highest - lowest + 1
    )
