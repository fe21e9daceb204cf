"""CSV that a spreadsheet opens without running anything in it."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from anidash.errors import InputError
from anidash.io.dates import spell_clock
from anidash.phrases import quoted

FORMULA = r"^([\t\r\n]|[\s\p{Z}]*[=+\-@＝＋－＠])"
INERT = r"^([-+]?[\d.,:% ]*([eE][-+]?\d+)?|-+)$"
"""A sign before digits alone, as in a number or a phone number, can call nothing."""
OTHER_FORMATS = {
    *("xlsx", "xls", "xlsb", "xlsm", "ods", "parquet", "feather", "arrow", "arff", "json", "html"),
    *("sav", "dta", "xpt", "sas7bdat", "gz", "zip", "bz2", "xz", "tsv"),
}


def check_csv_name(path: Path | None) -> None:
    if path is not None and path.suffix[1:].lower() in OTHER_FORMATS:
        raise InputError(
            f"The output is CSV, so it cannot be named {quoted(path.name)}; end the name in .csv."
        )


def to_csv(
    frame: pd.DataFrame, separator: str = ",", decimal: str = ".", header: bool = True
) -> bytes:
    """UTF-8 with the mark that Excel needs, and no index. With no ``header``, it continues a file.

    Text that a spreadsheet would take for a formula gets an apostrophe in front. Text is quoted, so
    that no other choice of separator can start a new cell inside it. A number is not, since a
    quoted number is text to some spreadsheets. Columns of Arrow's strings hold cells as they were
    typed.

    >>> print(to_csv(pd.DataFrame({"=1+1": [-2.5]})).decode("utf-8-sig"), end="")
    "'=1+1"
    -2.5
    """
    columns = [
        _written(column, separator, decimal).cast(pa.large_string()) for _, column in frame.items()
    ]
    lines = pc.binary_join_element_wise(
        *columns, pa.scalar(separator, pa.large_string()), null_handling="replace"
    )
    # A line with nothing on it would be passed over as blank.
    rows = pc.if_else(pc.equal(lines, ""), '""', lines).to_pylist()
    names = separator.join(_as_text(_strings(map(str, frame.columns))).to_pylist())
    return "\n".join([*[names] * header, *rows, ""]).encode("utf-8-sig" if header else "utf-8")


def _written(column: pd.Series, separator: str, decimal: str) -> pa.Array:
    """A column's cells as they stand in the file, with null for an empty one."""
    dtype = column.dtype
    if isinstance(dtype, pd.ArrowDtype) and pa.types.is_string(dtype.pyarrow_dtype):
        cells = pa.chunked_array(pa.array(column)).combine_chunks() if len(column) else _strings([])
        with suppress(pa.ArrowInvalid):
            cells.cast(pa.float64())
            return cells
        plain = pc.and_(
            pc.match_substring_regex(cells, INERT), pc.invert(pc.match_substring(cells, separator))
        )
        return pc.if_else(plain, cells, _as_text(cells))
    if isinstance(dtype, pd.CategoricalDtype) and dtype.categories.dtype.kind == "i":
        column = column.astype("Int64")
    if column.dtype.kind in "iuf":
        cells = pc.replace_substring(
            pa.array(column, from_pandas=True).cast(pa.string()), ".", decimal
        )
        return pc.if_else(pc.match_substring(cells, separator), _as_text(cells), cells)
    if dtype.kind == "m":
        column = (
            (column / np.timedelta64(1, "s")).astype(object).map(spell_clock, na_action="ignore")
        )
    texts = column.astype(str) if dtype.kind == "M" else column.astype(object).map(str)
    return _as_text(_strings(texts.astype(object).where(column.notna(), None)))


def _strings(texts: Iterable[str | None]) -> pa.Array:
    return pa.array([text and text.encode(errors="replace") for text in texts], pa.string())


def _as_text(cells: pa.Array) -> pa.Array:
    runs = pc.and_not(
        pc.match_substring_regex(cells, FORMULA), pc.match_substring_regex(cells, INERT)
    )
    opening = pc.if_else(runs, "\"'", '"')
    return pc.binary_join_element_wise(opening, pc.replace_substring(cells, '"', '""'), '"', "")
