"""A table whose cells are as they were typed, and reading some of them as an earlier file's
were."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from anidash.errors import InputError
from anidash.io.chosen import NO, Codes, parse_chosen
from anidash.io.export import to_csv
from anidash.io.grid import Cells
from anidash.io.options import Options
from anidash.io.parsed import Ambiguous, Column, Conventions, Parsed
from anidash.io.values import Distinct, parse_column, unguarded
from anidash.io.words import NO_VALUE, among
from anidash.phrases import first_few


@dataclass(frozen=True, eq=False)
class TypedTable:
    """``cells`` is empty for a format that stores its types, whose ``frame`` has them too."""

    frame: pd.DataFrame
    cells: dict[str, Cells]
    separator: str | None
    notes: list[str]

    def to_csv(self, frame: pd.DataFrame, decimal: str | None = None, header: bool = True) -> bytes:
        """Some of its columns, perhaps with computed ones, under this file's separator."""
        decimal = decimal or ("," if self.separator == ";" else ".")
        return to_csv(frame, self.separator or ("," if decimal == "." else ";"), decimal, header)

    def read(
        self,
        kinds: Mapping[str, str],
        optional: Collection[str],
        options: Options,
        usual: Mapping[str, str],
    ) -> tuple[pd.DataFrame, str, list[str]]:
        """The columns in ``kinds``; the file's decimal mark; and notes.

        A number or a date is parsed, and any other kind stays text. Where its cells can be read in
        two ways, it follows the ``options``, or else its ``usual`` convention. A column that cannot
        be read is refused, unless it is ``optional``: then it is left out.
        """
        codes, conventions = (
            Codes(list(self.frame.columns), options),
            Conventions(options, self.separator),
        )
        parsed: dict[str, Column] = {}
        for name, kind in kinds.items():
            with suppress(*[InputError] * (name in optional)):
                parsed[name] = self._parse(name, kind, codes, usual.get(name))
        conventions.seen |= {
            column.convention for column in parsed.values() if isinstance(column, Parsed)
        }
        values, notes = {}, list[str]()
        for name, column in parsed.items():
            if isinstance(column, Ambiguous) and not conventions.chosen & column.readings.keys():
                if usual.get(name) in column.readings:
                    column = column.readings[usual[name]]
                elif name not in optional:
                    conventions.seen |= self._conventions
            with suppress(*[InputError] * (name in optional)):
                settled = conventions.settle(name, column)
                values[name] = codes.from_values(settled.values, name)
                notes += settled.notes * (name not in optional)
        frame = pd.DataFrame(values, self.frame.index, copy=False)
        return (
            frame,
            conventions.decimal,
            [*self.notes, *first_few(notes), *conventions.notes(), *codes.notes()],
        )

    def _parse(self, name: str, kind: str, codes: Codes, usual: str | None) -> Column:
        if name not in self.cells:
            column = self.frame[name]
            if kind not in ("number", "date") or column.dtype.kind != "O":
                return Parsed(
                    column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array
                )
        cells = codes.from_cells(self.cells.get(name) or Cells.of_series(self.frame[name]), name)
        if usual == "mark":
            levels = Distinct.of(cells.text)
            return Parsed(~among(levels.text, (*NO_VALUE, *NO))[levels.codes])
        if kind in ("number", "date"):
            # Text in place of numbers is for the caller to name, with the rest of its faults.
            with suppress(InputError):
                return parse_chosen(cells, name, kind)
        levels = Distinct.of(unguarded(cells.text))
        return Parsed(levels.spread(pc.if_else(pc.equal(levels.text, ""), None, levels.text)))

    @cached_property
    def _conventions(self) -> set[str | None]:
        """Those that any column plainly follows."""
        columns = (parse_column(cells, name) for name, cells in self.cells.items())
        return {column.convention for column in columns if isinstance(column, Parsed)}
