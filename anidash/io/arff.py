"""Weka's ARFF files, read by liac-arff, which scikit-learn carries."""

import re
from collections.abc import Iterable
from itertools import islice

import numpy as np
import pandas as pd

from anidash.errors import InputError
from anidash.io.limits import check_shape
from anidash.io.names import column_names
from anidash.phrases import quoted

START = re.compile(r"(?:\s*%[^\n]*\n)*\s*@relation\s", re.IGNORECASE)
ATTRIBUTE = re.compile(
    r"""\s*@attribute\s+("[^"]*"|'(?:\\.|[^'])*'|[^\s{]+)\s*(.*)""", re.IGNORECASE
)
CELLS_AT_ONCE = 200_000


def is_arff(lines: list[str]) -> bool:
    return START.match("".join(lines)) is not None


def read_arff(lines: Iterable[str]) -> tuple[pd.DataFrame, list[str], list[str]]:
    """The table, notes, and the names of the columns that hold dates, as text."""
    from sklearn.externals import _arff

    declared: list[str] = []
    place = 0

    def plain(line: str) -> str:
        """The library knows no dates, cuts the decimals off integers, and needs spaces."""
        nonlocal place
        place += 1
        if found := ATTRIBUTE.match(line):
            declared.append(found[2].lower())
            kind = re.sub(
                "(?i)^date.*", "string", re.sub("(?i)^(integer|real).*", "numeric", found[2])
            )
            return f"@attribute {found[1]} {kind.strip()}"
        return "@relation table" if START.match(line) else line

    try:
        content = _arff.load(map(plain, lines), return_type=_arff.DENSE_GEN)
        names, notes = column_names([name for name, _ in content["attributes"]])
        kinds = [kind for _, kind in content["attributes"]]
        parts, n_rows = [], 0
        while rows := list(islice(content["data"], CELLS_AT_ONCE // len(names) + 1)):
            n_rows += len(rows)
            check_shape(n_rows, len(names))
            parts.append(
                pd.DataFrame(
                    dict(zip(names, map(_typed, zip(*rows, strict=True), kinds), strict=True))
                )
            )
    except (_arff.ArffException, ZeroDivisionError) as error:
        fault = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", type(error).__name__).lower()
        raise InputError(
            f"The ARFF file cannot be read at line {place:,} ({quoted(fault)}); "
            "correct it, or save the table as CSV."
        ) from None
    frame = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=names)
    dates = [name for name, kind in zip(names, declared, strict=True) if kind.startswith("date")]
    return frame.infer_objects(), notes, dates


def _typed(values: tuple[object, ...], kind: str | list[str]) -> np.ndarray | pd.Categorical:
    if isinstance(kind, list):
        return pd.Categorical(values, list(dict.fromkeys(filter(None, kind))))
    return np.array(values, object if kind == "STRING" else float)
