"""Columns of bare numbers, with a decimal point or a decimal comma."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from anidash.io.parsed import Column, Parsed, Values
from anidash.io.patterns import flags

BARE = re.compile(r"[-+\d.,eE]+|-?[iI]nf")
DOUBTFUL = r"[-+]?[1-9]\d{0,2}[.,]\d{3}$"
SETTLES = re.compile(rf"(?!{DOUBTFUL})[-+]?\d*([.,])\d+([eE][-+]?\d+)?")
EXACT = 2**53
FEW = 50
"""With more distinct values than this, numbers with decimals are measurements, not codes."""


def plain_numbers(cells: pa.ChunkedArray) -> Column | None:
    """The quick way, for bare numbers that cannot be codes. Missing cells are null."""
    first = cells.slice(0, 30).drop_null().to_pylist()
    if not first or not all(map(BARE.fullmatch, first)):
        return None
    with suppress(pa.ArrowInvalid):
        if mark := next((found[1] for found in map(SETTLES.fullmatch, first) if found), None):
            values = _with_mark(cells, mark)
            return None if _may_be_codes(cells, values) else Parsed(values, mark)
        integers = cells.cast(pa.int64())
        # Otherwise something was lost, such as leading zeros.
        if integers.cast(pa.string()).equals(cells):
            return Parsed(integer_array(integers))
    return None


def _may_be_codes(cells: pa.ChunkedArray, values: np.ndarray) -> bool:
    """Whether a cell has a leading zero, as 038.9 has, or two spell one value."""
    if (values < 0).any():
        return False
    if (values[flags(pc.starts_with(cells, "0"))] >= 1).any():
        return True
    spellings = pc.unique(cells.slice(0, 2000)).drop_null()
    return len(np.unique(values[:2000][~np.isnan(values[:2000])])) < len(spellings) <= FEW


def _with_mark(cells: pa.ChunkedArray, mark: str) -> np.ndarray:
    if mark == ",":
        # Among decimal commas a point may mark thousands, so such a cell must fail here.
        cells = pa.chunked_array(map(_with_points, cells.chunks), cells.type)
    return cells.cast(pa.float64()).to_numpy()


def _with_points(cells: pa.Array) -> pa.Array:
    """One pass over the bytes of all the cells, which is quicker than a replacement in each."""
    valid, offsets, data = cells.buffers()
    swapped = pa.py_buffer(bytes(data or b"").translate(bytes.maketrans(b".,", b"?.")))
    return pa.Array.from_buffers(
        cells.type, len(cells), [valid, offsets, swapped], offset=cells.offset
    )


def integer_array(integers: pa.Array | pa.ChunkedArray) -> Values:
    """int64; with gaps float64, as in pandas, unless that would lose digits."""
    values = integers.to_numpy(zero_copy_only=False)
    if integers.null_count and np.nanmax(np.abs(values)) >= EXACT:
        return integers.to_pandas(types_mapper=lambda _: pd.Int64Dtype()).array
    return values
