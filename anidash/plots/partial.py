"""Partial dependence: how the mean prediction moves as one column takes each of its values.

Every value tried is a cell of the table, so the model sees numbers, dates and levels exactly as
they were written when it was fitted.
"""

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from anidash.data import cells
from anidash.data.frames import as_frame
from anidash.io.names import find_column

MAX_VALUES = 20
MAX_LEVELS = 8
MAX_ROWS = 200
MAX_EXAMPLES = 12
CELLS_A_COLUMN = 2_000_000
"""On a wide table fewer rows are averaged, so that each column costs about the same."""


@dataclass(frozen=True, eq=False)
class Effect:
    """The mean prediction at each of some values of one column.

    ``kind`` is "number", "date" or "category". ``values`` holds ascending floats, ascending
    datetime64 values in UTC, or the text of the commonest levels ("" for a missing value).
    ``predictions`` is (value, output): the probability of each class, or each target in its own
    units. ``examples`` is the same for a few single rows, (row, value, output), which shows what
    the mean hides when columns act together. ``n_levels`` counts a category's levels, those left
    out included.
    """

    column: Hashable
    kind: str
    values: np.ndarray
    predictions: np.ndarray
    examples: np.ndarray
    n_levels: int


def partial_dependence(
    selector: Any, X: Any, columns: Sequence[Hashable] | None = None
) -> list[Effect]:
    """The effect of each of ``columns``, by default those that a fitted selector kept."""
    table = as_frame(X)
    count = int(np.clip(CELLS_A_COLUMN // (MAX_VALUES * table.shape[1]), 10, MAX_ROWS))
    rows = np.random.default_rng(0).choice(len(table), min(count, len(table)), replace=False)
    sample = table.iloc[rows]
    predict = selector.predict_proba if selector.task_ == "classification" else selector.predict

    effects = []
    for name in selector.kept_ if columns is None else columns:
        name = find_column(table, name)
        column = table[name]
        kind, picks, values, n_levels = _values_to_try(column)
        trial = sample.iloc[np.tile(np.arange(len(sample)), len(picks))].reset_index(drop=True)
        trial[name] = column.iloc[np.repeat(picks, len(sample))].reset_index(drop=True)
        # The trial's rows are made up, so a warning about them would be false.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            predictions = np.asarray(
                predict(trial if isinstance(X, pd.DataFrame) else trial.to_numpy())
            )
        by_row = predictions.astype(float).reshape(len(picks), len(sample), -1).swapaxes(0, 1)
        examples = by_row[:MAX_EXAMPLES].copy()
        effects.append(Effect(name, kind, values, by_row.mean(axis=0), examples, n_levels))
    return effects


def _values_to_try(column: pd.Series) -> tuple[str, np.ndarray, np.ndarray, int]:
    """The column's kind, the rows that hold the values, the values, and the number of levels."""
    kind = "number" if cells.holds_numbers(column.dtype) else cells.meaning(column)
    if kind != "category" and pd.api.types.infer_dtype(column) != "boolean":
        numbers = cells.to_days(column) if kind == "date" else cells.to_numbers(column)
        picks = _evenly_spaced(numbers)
        if len(picks) > 1:
            values = numbers[picks]
            if kind == "date":
                values = np.round(values * 24 * 60 * 60).astype("datetime64[s]")
            return kind, picks, values, 0
    codes, texts = cells.to_written_levels(column)
    present, picks, counts = np.unique(codes, return_index=True, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:MAX_LEVELS]
    return "category", picks[commonest], texts[present[commonest]], len(present)


def _evenly_spaced(numbers: np.ndarray) -> np.ndarray:
    """Rows with every distinct value, or with values spread over the middle 95% of many."""
    rows = np.flatnonzero(np.isfinite(numbers))
    distinct, first = np.unique(numbers[rows], return_index=True)
    if len(distinct) > MAX_VALUES:
        low, high = np.quantile(numbers[rows], [0.025, 0.975], method="nearest")
        if low == high:  # Nearly every row holds one value, such as zero.
            low, high = distinct[[0, -1]]
        first = first[np.unique(np.searchsorted(distinct, np.linspace(low, high, MAX_VALUES)))]
    return rows[first]
