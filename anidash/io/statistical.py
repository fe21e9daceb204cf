"""SPSS, Stata and SAS files, read by pyreadstat, with their value labels and their dates."""

import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyreadstat

from anidash.errors import InputError
from anidash.io.chosen import chosen_types
from anidash.io.formats import check_unpacked, damaged
from anidash.io.grid import spell
from anidash.io.limits import MAX_CELLS, MAX_ROWS, check_shape
from anidash.io.names import column_names
from anidash.io.numbers import MAX_EXACT_INTEGER
from anidash.io.options import Options
from anidash.phrases import option, quoted

PROGRAMS = {"sav": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xport": "SAS"}
"""By the name of the format, which is also that of pyreadstat's function."""

TIME_FORMATS: dict[str, list[tuple[str, str | None, str]]] = {
    "SPSS": [
        (r"[DM]?TIME", None, "s"),
        (r"[AEJS]?DATE|QYR|MOYR|WKYR|YMDHMS", "1582-10-14", "s"),
    ],
    "Stata": [
        (r"%-?t[cC]", "1960", "ms"),
        (r"%-?t?d", "1960", "D"),
        (r"%-?tw", "1960", "Stata week"),
        (r"%-?tm", "1960", "M"),
        (r"%-?tq", "1960", "3M"),
        (r"%-?th", "1960", "6M"),
    ],
    "SAS": [
        (r"TIME|TOD|HHMM|MMSS|HOUR|NLTIM|(E|B|IS)8601(TM|TZ|LZ)", None, "s"),
        (r"DATETIME|DATEAMPM|MDYAMPM|DT[A-Z]|NLDATM|EURDFDT|(E|B|IS)8601D[NTXZ]", "1960", "s"),
        (
            r"DATE|DDMMYY|MMDDYY|MMYY|MONYY|YY[MQ]|WEEKDAT|WORDDAT|JULIAN|NLDATE|EURDF"
            r"|(E|B|IS)8601DA",
            "1960",
            "D",
        ),
    ],
}
"""How a display format starts, the moment that its numbers count from, and their unit. A duration
has no such moment. pyreadstat's own conversion knows fewer formats, and wraps round at 24 hours."""
MAX_SECONDS = 1e12
"""Some 30,000 years. A number that counts further is no time, whatever its format says."""
XPORT_RECORD = 80


def read_statistical(file: BinaryIO, kind: str, options: Options) -> tuple[pd.DataFrame, list[str]]:
    """The table and notes. Codes that the file declares as missing are missing."""
    program = PROGRAMS[kind]

    def read(**settings: Any) -> tuple[pd.DataFrame, Any]:
        file.seek(0)
        with _file_errors(program):
            return getattr(pyreadstat, f"read_{kind}")(
                file, encoding=options.encoding, disable_datetime_conversion=True, **settings
            )

    header = read(metadataonly=True)[1]
    n_columns, row_bytes = header.number_columns, sum(header.variable_storage_width.values())
    n_rows = _xport_rows(file, row_bytes) if kind == "xport" else header.number_rows
    if n_rows is None:
        # An SPSS file need not state its rows. They are counted in one column, which is cheap.
        most = min(MAX_ROWS, MAX_CELLS // max(n_columns, 1))
        n_rows = len(read(usecols=header.column_names[:1], row_limit=most + 1)[0])
    check_shape(n_rows, n_columns)
    check_unpacked(n_rows * row_bytes)

    stored, header = read()
    names, notes = column_names(list(stored.columns))
    types, columns = chosen_types(names, options), {}
    for name, (variable, column) in zip(names, stored.items(), strict=True):
        column = _plain(column, header.readstat_variable_types[variable])
        labels = header.variable_value_labels.get(variable, {})
        if types.get(name) != "number" and _all_labelled(column, labels):
            column = _as_labels(column, labels)
        elif column.dtype.kind in "if":
            column = _as_times(column, program, header.original_variable_types[variable] or "")
        columns[name] = column
    return pd.DataFrame(columns), notes


@contextmanager
def _file_errors(program: str) -> Iterator[None]:
    complaints = pyreadstat.ReadstatError, pyreadstat.PyreadstatError
    with damaged(f"{program} file", *complaints):
        try:
            yield
        except (*complaints, UnicodeError) as error:
            if isinstance(error, UnicodeError) or re.search("encoding|character set", str(error)):
                raise InputError(
                    f"The {program} file's text is in another encoding; set {option('encoding')}, "
                    "for example to 'cp1252'."
                ) from None
            raise


def _xport_rows(file: BinaryIO, row_bytes: int) -> int:
    """About how many rows a transport file has. It states neither that nor where its table ends,
    so ReadStat would take a second table for more rows of the first."""
    file.seek(0)
    n_tables = 0
    while block := file.read(XPORT_RECORD * 50_000):
        n_tables += block.count(b"HEADER RECORD*******MEMB")
    if n_tables > 1:
        raise InputError(f"The SAS file holds {n_tables} tables; export one of them alone.")
    size = file.seek(0, io.SEEK_END)
    if size % XPORT_RECORD:
        raise InputError("The SAS file is damaged or cut short; save it again.")
    return size // max(row_bytes, 1)


def _plain(column: pd.Series, stored_type: str) -> pd.Series:
    """Text with its empty cells missing, or numbers with the type that they would have in CSV."""
    if stored_type == "string":
        return column.mask(column == "")
    numbers = column.astype(np.float32 if stored_type == "float" else float)
    whole = ((numbers % 1 == 0) & (numbers.abs() < MAX_EXACT_INTEGER)).all()
    return numbers.astype(np.int64) if whole else numbers


def _all_labelled(column: pd.Series, labels: Mapping[Any, str]) -> bool:
    codes = [code for code, label in labels.items() if label.strip()]
    return bool(codes and column.notna().any() and column.dropna().isin(codes).all())


def _as_labels(column: pd.Series, labels: Mapping[Any, str]) -> pd.Series:
    """A category in the order of the codes. Codes that share a label stay apart."""
    coded = column.astype("category")
    texts = {code: labels[code].strip() for code in coded.cat.categories.tolist()}
    uses = Counter(texts.values())
    return coded.cat.rename_categories(
        [text if uses[text] == 1 else f"{text} ({spell(code)})" for code, text in texts.items()]
    )


def _as_times(column: pd.Series, program: str, display_format: str) -> pd.Series:
    """Dates or durations, if the column's display format is one for them."""
    formats = TIME_FORMATS[program]
    found = next((row for row in formats if re.match(row[0], display_format, re.IGNORECASE)), None)
    if found is None:
        return column
    _, origin, unit = found
    counts = column.fillna(0).to_numpy(float)
    unit_length = np.array(1, f"m8[{unit.replace('Stata week', 'W')}]")
    unit_seconds = unit_length.astype("m8[ms]").astype(float) / 1000
    if np.abs(counts).max(initial=0) * unit_seconds > MAX_SECONDS:
        raise InputError(
            f"{quoted(column.name)} is formatted as a time but is too large for one; "
            "format it as a number."
        )
    elapsed = np.round(counts * unit_seconds * 1000).astype("m8[ms]")
    if origin is None:
        times = elapsed.astype("m8[us]")
    elif unit == "Stata week":  # Every year has 52, and the last takes the spare days.
        years, weeks = np.divmod(counts.astype(int), 52)
        times = (np.datetime64(origin) + years).astype("M8[us]") + weeks.astype("m8[W]")
    elif unit.endswith("M"):
        times = (np.datetime64(origin) + counts.astype(f"m8[{unit}]")).astype("M8[us]")
    else:
        times = np.datetime64(origin, "us") + elapsed
    return pd.Series(times, column.index).where(column.notna())
