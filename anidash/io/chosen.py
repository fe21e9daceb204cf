"""Reading columns as the ``types`` option says."""

import numpy as np
import pandas as pd
import pyarrow as pa

from anidash.errors import InputError
from anidash.io.dates import counted_dates
from anidash.io.grid import Cells
from anidash.io.names import named_in_option
from anidash.io.options import Options
from anidash.io.parsed import Column, Parsed, Values
from anidash.io.patterns import matches
from anidash.io.spellings import NO_VALUE
from anidash.io.values import FALSE, TRUE, Distinct, parse_as, parse_column
from anidash.io.words import among, without_missing
from anidash.phrases import listing, quoted

YES, NO = (*TRUE, "yes", "y", "t", "1", "1.0", "on"), (*FALSE, "no", "n", "f", "0", "0.0", "off")


def chosen_types(names: list[str], options: Options) -> dict[str, str]:
    given = options.types or {}
    found = {named_in_option(names, name, "types", not options.inherited): name for name in given}
    return {own: given[name] for own, name in found.items() if own}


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
        "give it another type in the types option."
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
        return Parsed(~absent[levels.codes], None, [note])
    return None
