"""Reading columns as the ``types`` and ``missing`` options say."""

import re
from collections import Counter
from contextlib import suppress
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from anidash.errors import InputError
from anidash.io.dates import counted_dates
from anidash.io.grid import Cells, spell
from anidash.io.names import named_in_option
from anidash.io.numbers import DOUBTFUL
from anidash.io.options import Options
from anidash.io.parsed import Column, Parsed, Values
from anidash.io.values import FALSE, TRUE, Distinct, parse_as, parse_column
from anidash.io.words import NO_VALUE, among, flags, holds_numbers, matches, without_missing
from anidash.phrases import counted, listing, option, quoted

YES, NO = (*TRUE, "yes", "y", "t", "1", "1.0", "on"), (*FALSE, "no", "n", "f", "0", "0.0", "off")


def chosen_types(names: list[str], options: Options) -> dict[str, str]:
    given = options.types or {}
    found = {named_in_option(names, name, "types", not options.inherited): name for name in given}
    return {label: given[name] for label, name in found.items() if label}


def parse_chosen(cells: Cells, name: str, kind: str) -> Column:
    """Read cells as one of the TYPES, or refuse if none can be."""
    if kind in ("category", "identifier"):
        labels = _labels(cells, name)
        return Parsed(_categorical(labels) if kind == "category" else labels)
    column = {"number": _numbers, "date": _dates, "boolean": _booleans}[kind](cells, name)
    if column is not None:
        return column
    text = Distinct.of(cells.text).text
    examples = text.filter(~among(text, NO_VALUE))
    if not len(examples):
        return Parsed(np.full(len(cells), np.nan))
    raise InputError(
        f"{quoted(name)} cannot be a {kind}, since it holds {listing(examples[:3].to_pylist())}; "
        f"give it another type in {option('types')}."
    )


def retyped(column: pd.Series, kind: str) -> Values | None:
    """A typed column as this kind, or None if its cells have to be read."""
    dtype = column.dtype
    if kind == "category" and (dtype.kind != "O" or isinstance(dtype, pd.CategoricalDtype)):
        return _categorical(column.array)
    fits = {"number": "iuf", "date": "M", "boolean": "b"}.get(kind, "")
    if kind == "identifier" or dtype.kind in fits:
        return column.array
    if kind == "number" and dtype.kind in "bm":
        return (column.dt.total_seconds() if dtype.kind == "m" else column).astype(float).to_numpy()
    return None


def _labels(cells: Cells, name: str) -> Values:
    """As they were typed, so that 1.10 and 1.1 stay apart; integers if nothing is lost by it."""
    if cells.stored is not None and (cells.stored | cells.equal("")).all():
        return parse_column(cells, name).values
    levels = Distinct.of(cells.text)
    text = without_missing(levels.text)
    if not matches(text.drop_null(), r"0|-?[1-9]\d{0,17}").all():
        return levels.spread(text)
    integers = text.cast(pa.int64()).take(levels.codes)
    return integers.to_pandas(
        types_mapper=lambda _: pd.Int64Dtype() if text.null_count else None
    ).array


def _categorical(labels: Values) -> pd.Categorical:
    levels = pd.Categorical(labels).remove_unused_categories()
    values = levels.categories
    if values.dtype.kind in "if" and (abs(values) < 2**53).all() and (values % 1 == 0).all():
        return levels.rename_categories(values.astype(np.int64))
    return levels


def _numbers(cells: Cells, name: str) -> Column | None:
    if times := parse_as(cells, name, "duration"):
        seconds = times.map(lambda v: v / np.timedelta64(1, "s") if v.dtype.kind == "m" else v)
        if 2 * pd.notna(times.values).sum() > len(cells) - cells.equal("").sum():
            return seconds
    return parse_as(cells, name, "number")


def _dates(cells: Cells, name: str) -> Column | None:
    written, numbers = parse_as(cells, name, "date"), parse_as(cells, name, "number")
    count = 0 if written is None else pd.notna(written.values).sum()
    if isinstance(numbers, Parsed) and pd.notna(numbers.values).sum() > 2 * count:
        dates = counted_dates(np.asarray(numbers.values, float), name)
        return (dates and dates.map(lambda values: values, *numbers.notes)) or written
    return written


def _booleans(cells: Cells, name: str) -> Column | None:
    levels = Distinct.of(cells.text)
    yes, no, absent = (among(levels.text, words) for words in (YES, NO, NO_VALUE))
    if (yes | no | absent).all():
        truths = yes[levels.codes]
        return Parsed(
            pd.arrays.BooleanArray(truths, absent[levels.codes]) if absent.any() else truths
        )
    if (~absent).sum() == 1:
        mark = quoted(levels.text.filter(~absent)[0])
        note = f"In {quoted(name)}, read {mark} as true, and an empty cell as false."
        return Parsed(~absent[levels.codes], "mark", [note])
    return None


class Codes:
    """Empties such cells, and counts them.

    A number is matched however it is written, so -999 also covers -999.0 and -999 kg.
    """

    def __init__(self, names: list[str], options: Options) -> None:
        self._codes = [
            (
                name and named_in_option(names, name, "missing", not options.inherited),
                spell(code).strip(),
            )
            for name, code in options.codes
        ]
        self.emptied: Counter[str] = Counter()
        self._inherited = options.inherited

    def of(self, name: str) -> list[str]:
        return [code for column, code in self._codes if column in (None, name) and code]

    def from_cells(self, cells: Cells, name: str) -> Cells:
        if not (codes := self.of(name)):
            return cells
        whole = [code for code in codes if code.lstrip("-").isdigit()]
        codes += [code + zeros for code in whole for zeros in (".0", ".00", ",0", ",00")]
        found = flags(pc.is_in(cells.text, pa.array(codes)))
        self.emptied[name] = int(found.sum())
        stored = None if cells.stored is None else cells.stored & ~found
        return Cells(pc.if_else(found, "", cells.text), stored)

    def from_values(self, values: Values, name: str) -> Values:
        if not (codes := self.of(name)) or values.dtype.kind == "b":
            return values
        column, numbers, dates = pd.Series(values), [], []
        for code in codes:
            with suppress(ValueError):
                numbers.append(float(code if re.match(DOUBTFUL, code) else code.replace(",", ".")))
            with suppress(ValueError):
                dates.append(np.datetime64(datetime.fromisoformat(code).replace(tzinfo=None)))
        if holds_numbers(values.dtype):
            # -9999.9 in single precision is not the double that was typed.
            single = values.dtype.kind == "f" and getattr(values.dtype, "itemsize", 8) == 4
            found = column.isin(np.array(numbers, np.float32 if single else float))
        elif values.dtype.kind == "M":
            found = pd.Series(np.isin(column.dt.tz_localize(None).to_numpy("M8[us]"), dates))
        else:
            found = column.astype(object).map(spell).isin(codes) & column.notna()
        if not found.any():
            return values
        self.emptied[name] += int(found.sum())
        if values.dtype.kind in "iu" and abs(column).max() >= 2**53:
            column = column.convert_dtypes()
        column = column.mask(found)
        if isinstance(column.dtype, pd.CategoricalDtype):
            column = column.cat.remove_unused_categories()
        return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array

    def notes(self) -> list[str]:
        codes, found = listing(dict.fromkeys(code for _, code in self._codes), "or"), +self.emptied
        if found:
            cells = counted(found.total(), "cell")
            return [f"{cells} of {codes} in {listing(found, most=3)} counted as missing."]
        if not codes or self._inherited:
            return []
        return [f"No cell holds {codes}, so {option('missing')} changed nothing."]
