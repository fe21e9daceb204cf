"""Columns of bare numbers, with a decimal point or a decimal comma."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from anidash.io.parsed import Ambiguous, Column, Parsed, Values

BARE = re.compile(r"[-+\d.,eE]+|-?[iI]nf")
DOUBTFUL = r"[-+]?[1-9]\d{0,2}[.,]\d{3}$"
SETTLES_ITS_MARK = re.compile(rf"(?!{DOUBTFUL})[-+]?\d*([.,])\d+([eE][-+]?\d+)?")
EXACT = 2**53


def plain_numbers(cells: pa.ChunkedArray) -> Column | None:
    """The quick way, for a column of bare numbers in which missing cells are null."""
    first = cells.slice(0, 30).drop_null().to_pylist()
    if cells.null_count == len(cells) or not all(map(BARE.fullmatch, first)):
        return None
    whole = "".join(first).replace("-", "").isdigit() or not first
    try:
        if not whole and (mark := _settled_mark(first)):
            return Parsed(_with_mark(cells, mark), mark)
        if whole:
            with suppress(pa.ArrowInvalid):
                integers = cells.cast(pa.int64())
                # Otherwise something was lost, such as leading zeros.
                same = integers.cast(pa.string()).equals(cells)
                return Parsed(integer_array(integers)) if same else None
        marked = cells.filter(pc.match_substring_regex(cells, "[.,]"))
        if not len(marked):
            powers = pc.any(pc.match_substring(cells, "e", ignore_case=True)).as_py()
            return Parsed(_with_mark(cells, ".")) if powers else None
        telling = marked.filter(pc.invert(pc.match_substring_regex(marked, f"^{DOUBTFUL}")))
        if len(telling):
            mark = _settled_mark(telling.slice(0, 30).to_pylist())
            return Parsed(_with_mark(cells, mark), mark) if mark else None
        example = marked[0].as_py()
        mark, other = (".", ",") if "." in example else (",", ".")
        decimals = _with_mark(cells, mark)
        thousands = integer_array(pc.replace_substring(cells, mark, "").cast(pa.int64()))
        return Ambiguous({mark: Parsed(decimals), other: Parsed(thousands)}, example)
    except pa.ArrowInvalid:
        return None


def _settled_mark(cells: list[str]) -> str | None:
    return next((found[1] for found in map(SETTLES_ITS_MARK.fullmatch, cells) if found), None)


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
