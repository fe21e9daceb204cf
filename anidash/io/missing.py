"""Emptying the cells that hold a value of the ``missing`` option."""

import re
from collections import Counter
from contextlib import suppress
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from anidash.io.grid import Cells, spell
from anidash.io.names import named_in_option
from anidash.io.numbers import DOUBTFUL
from anidash.io.options import Options
from anidash.io.parsed import Values
from anidash.io.patterns import flags
from anidash.io.spellings import holds_numbers
from anidash.phrases import counted, listing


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
        return [f"No cell holds {codes}, so the missing option changed nothing."]
