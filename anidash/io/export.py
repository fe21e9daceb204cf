"""CSV that a spreadsheet opens without running anything in it."""

import csv
import re

import numpy as np
import pandas as pd

from anidash.io.dates import spell_clock
from anidash.io.words import holds_numbers

FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
CELL = re.compile(r'"[^"]*"|(-?\d+)\.(\d+(?:e[-+]?\d+)?)')


def to_csv(
    frame: pd.DataFrame, separator: str = ",", decimal: str = ".", header: bool = True
) -> bytes:
    """UTF-8 with the mark that Excel needs, and no index. With no ``header``, it continues a file.

    Text that a spreadsheet would take for a formula gets an apostrophe in front. All text is
    quoted, so that no other choice of separator can start a new cell inside it.

    >>> to_csv(pd.DataFrame({"=1+1": [-2.5]})).decode("utf-8-sig")
    '"\\'=1+1"\\n-2.5\\n'
    """
    table = frame.copy(deep=False)
    for j, dtype in enumerate(frame.dtypes):
        column = frame.iloc[:, j]
        if dtype.kind == "f":
            table.isetitem(j, _as_written(column))
        elif isinstance(dtype, pd.CategoricalDtype) and dtype.categories.dtype.kind == "i":
            table.isetitem(
                j, pd.array(dtype.categories, "Int64").take(column.cat.codes, allow_fill=True)
            )
        elif dtype.kind == "m":
            seconds = column / np.timedelta64(1, "s")
            table.isetitem(j, seconds.astype(object).map(spell_clock, na_action="ignore"))
        elif not holds_numbers(dtype) and dtype.kind != "M":
            table.isetitem(j, column.astype(object).map(_inert, na_action="ignore"))
    table.columns = [_inert(str(name)) for name in frame.columns]
    text = table.to_csv(
        index=False,
        header=header,
        sep=separator,
        quoting=csv.QUOTE_NONNUMERIC,
        lineterminator="\n",
    )
    if decimal != ".":
        # pandas would quote such numbers, and a quoted number is text to some spreadsheets.
        written = f'"\\1{decimal}\\2"' if decimal == separator else f"\\1{decimal}\\2"
        text = CELL.sub(lambda cell: cell[0] if cell[1] is None else cell.expand(written), text)
    return text.encode("utf-8-sig" if header else "utf-8", errors="replace")


def _inert(value: object) -> object:
    if isinstance(value, int | float | np.number):
        return value
    text = str(value)
    return "'" + text if FORMULA.match(text) and not NUMBER.fullmatch(text) else text


def _as_written(column: pd.Series) -> pd.Series:
    """Undo what storage did: whole numbers held as floats for their gaps, and float32's digits."""
    if getattr(column.dtype, "itemsize", 8) < 8:
        column = column.astype(str).where(column.notna()).astype(float)
    known = column.dropna().to_numpy(float)
    whole = (np.abs(known) < 2**53).all() and (known % 1 == 0).all()
    return column.astype("Int64") if whole and len(known) < len(column) else column
