"""Emptying the cells that hold a sentinel, such as −999."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from anidash.data.cells import to_numbers
from anidash.io.spellings import holds_numbers

Marks = tuple[tuple[Hashable, float], ...]
"""Pairs of a column's label and a value that means "missing" in it."""


def blank_sentinels(frame: pd.DataFrame, sentinels: Marks) -> pd.DataFrame:
    """A table in which those cells are missing. Columns that it lacks are passed over."""
    if sentinels:
        frame = frame.copy(deep=False)
    for name, value in sentinels:
        if name in frame.columns:
            column = frame[name]
            numbers = to_numbers(column)
            # 999.9 is the same sentinel whether it was stored in 32 bits or in 64.
            found = (numbers == value) | (numbers == float(np.float32(value)))
            if found.any():
                column = column.astype(float) if holds_numbers(column.dtype) else column
                frame.isetitem(frame.columns.get_loc(name), column.mask(found).array)
    return frame
