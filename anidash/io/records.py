"""Which of the rows under the names are records: not blanks, repeated names or remarks."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from anidash.errors import InputError
from anidash.io.grid import Cells, HeaderRows, Row
from anidash.io.sample import CellForm, column_form, filled, form, holds_figures, is_word
from anidash.io.words import flags
from anidash.phrases import counted, listing, option

MAX_LOOKED_AT = 200
"""Rows that may be remarks, or the names of a second table."""


class RecordRows:
    """The filled rows of some columns. ``places`` says where each is among the cells.

    Methods take such a place. ``numbers`` are the rows' own, as a spreadsheet shows them.
    """

    def __init__(self, columns: list[Cells], numbers: np.ndarray) -> None:
        self.columns, self.numbers = columns, numbers
        everything = np.arange(len(numbers))
        self.places = np.delete(everything, self._equal([], everything))

    @cached_property
    def watched(self) -> list[int]:
        """In a wide table: its ends, where labels go, and some of the columns between."""
        count = len(self.columns)
        between = range(0, count, count // 16 + 1)
        return sorted({*range(count)[:10], *between, *range(count)[-4:]})

    @cached_property
    def usual(self) -> list[Row]:
        """Each watched column's cells in some of the middle rows."""
        start = len(self.places) // 4
        sample = self.places[start : start + min(24, (len(self.places) + 1) // 2)]
        return [self.columns[j].take(sample).text.to_pylist() for j in self.watched]

    @cached_property
    def forms(self) -> list[CellForm]:
        return list(map(column_form, self.usual))

    def row(self, place: int) -> Row:
        return [self.columns[j].at(place) for j in self.watched]

    def words(self, place: int) -> dict[int, str]:
        """By watched column: the cells with letters that its figures, if any, do not explain."""
        return {
            k: cell
            for k, (cell, kind) in enumerate(zip(self.row(place), self.forms, strict=True))
            if form(cell) > (kind if holds_figures(kind) else CellForm.FIGURE)
        }

    def label(self, place: int) -> str:
        return next(iter(self.words(place).values()), " ".join(filled(self.row(place))[:3]))

    def skip(self, places: np.ndarray | list[int]) -> None:
        self.places = self.places[~np.isin(self.places, places)]

    def skip_repeated_names(self, header: HeaderRows) -> list[str]:
        """Where files were joined. Names in another order would mix the columns: refuse them."""
        names = [name.casefold() for name in header.names]
        if header.place is None or len(names) < 2 or not any(map(is_word, names)):
            return []
        first = self.columns[0].text
        may_be = flags(pc.is_in(pc.utf8_lower(first), pa.array({*map(str.lower, header.names)})))
        count, repeats = len(self.places), []
        for place in self.places[may_be[self.places]].tolist():
            if self.columns[1].at(place).casefold() not in names:
                continue
            row = [column.at(place).casefold() for column in self.columns]
            if row == names:
                repeats.append(place)
            elif sorted(row) == sorted(names) and any(map(holds_figures, self.forms)):
                raise InputError(
                    f"Row {self.numbers[place]:,} repeats the column names in another order; give "
                    f"both parts one order, or read one with {option('header_row', 'last_row')}."
                )
        self.skip(repeats)
        for row in header.rows[1:] if repeats else ():
            self.skip(self._equal(row, self.places))
        skipped = count - len(self.places)
        return (
            [f"Skipped {counted(skipped, 'row')} that repeated the column names."]
            if skipped
            else []
        )

    def refuse_a_second_table(self) -> None:
        """New names after a blank row, with records under them."""
        after_gaps = self.places[1:-1][np.diff(self.numbers[self.places[:-1]]) > 1]
        for place in after_gaps[:MAX_LOOKED_AT].tolist():
            row, words = self.row(place), self.words(place)
            misplaced = sum(holds_figures(self.forms[k]) for k in words)
            if misplaced > 1 and len(set(filled(row))) == len(words):
                raise InputError(
                    f"Row {self.numbers[place]:,} ({listing(filled(row), most=3)}) seems to name "
                    "the columns of a second table; say which is meant with "
                    f"{option('header_row', 'last_row')}."
                )

    def skip_remarks(self) -> list[int]:
        """Skip the remarks under the table, and give their places."""
        count = 0
        while count < min(len(self.places) - 1, MAX_LOOKED_AT) and self._is_remark(-1 - count):
            count += 1
        remarks = self.places[len(self.places) - count :].tolist()
        self.skip(remarks)
        return remarks

    def _is_remark(self, i: int) -> bool:
        """A setting and its value, or a lone cell that is unlike the rest of its column."""
        place = self.places[i]
        cells, words = filled(self.row(place)), self.words(place)
        if len(self.columns) == 1 or not words or form(cells[0]) <= CellForm.FIGURE:
            return False
        k, first = next(iter(words.items()))
        if len(cells) <= 2 and first.endswith(":") and not self.usual[k][0].endswith(":"):
            return True
        if len(words) < len(cells) or first in self.usual[k] or k > 1:
            return False
        apart = self.numbers[place] - self.numbers[self.places[i - 1]] > 1
        longest = max(len(cell.split()) for cell in self.usual[k])
        sentence = len(first.split()) > longest + 1 or ": " in first or first[0] in "#*`"
        if len(cells) > 1:
            return sentence and any(holds_figures(self.forms[k]) for k in words)
        alone = len(filled([column.at(place) for column in self.columns])) == 1
        return alone and bool(apart or sentence or holds_figures(self.forms[k]))

    def _equal(self, row: Row, places: np.ndarray) -> np.ndarray:
        for j, column in enumerate(self.columns):
            if not len(places):
                break
            places = places[column.take(places).equal(row[j] if j < len(row) else "")]
        return places
