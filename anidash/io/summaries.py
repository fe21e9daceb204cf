"""Rows among and under the values that are no records: remarks, totals, means and the like."""

import math
import re
from collections.abc import Callable
from functools import cached_property

import numpy as np

from anidash.errors import InputError
from anidash.io.arithmetic import ORDER, Match, Running, are_sums, matches_of, subtotals
from anidash.io.forms import Form, column_form, filled, form, holds_figures
from anidash.io.grid import Cells, Row
from anidash.phrases import counted, listing, quoted

TAIL = 16
"""How many rows from the end a summary can start."""

MOST_COMPARED = 8
"""Columns whose arithmetic is checked."""

MOST_GAPS = 50
"""Blank rows after which a second table is looked for."""

# The chance of a coincidence that is borne, by how far the row is out of place in other ways.
ODD, LABELLED, PLAIN = 0.02, 1e-3, 1e-7
SUM = DOUBTED = 0.1


class Ending:
    """Judges the last of some ``rows`` of a file, against a sample of those before.

    ``numbers`` gives a column's values in these rows, or None if it holds no numbers.
    """

    def __init__(
        self, columns: list[Cells], rows: np.ndarray, numbers: Callable[[int], np.ndarray | None]
    ) -> None:
        self.columns, self.rows, self.numbers = columns, rows, numbers
        self.end = len(rows)
        self.subtotals: list[int] = []
        self.doubted: int | None = None
        self._bars: dict[int, float] = {}

    def skip_remarks(self, headings: bool = False) -> None:
        while self.end > max(1, len(self.rows) - 200) and self._is_remark(self.end - 1, headings):
            self.end -= 1

    def skip_summaries(self) -> None:
        values = self._values()
        if not values or self.end < 3:
            return
        self.subtotals = self._subtotals(values)
        for column in values:
            column[self.subtotals] = np.nan
        first = max(self.end - TAIL, 2)
        running = [Running(column, len(column) - first) for column in values]
        found = False
        for start in range(self.end - 1, first - 1, -1):
            if start < self.end and self._starts_summary(running, start, found):
                self.end, found = start, True
                self.skip_remarks(headings=True)
            if start < self.end and start not in self.subtotals and self._bar(start) == PLAIN:
                break
        if not found:
            self.doubted = self._doubt(running)

    def refuse_a_second_table(self, numbers: np.ndarray) -> None:
        """New names after a blank row, with records under them. ``numbers`` are a `Grid`'s."""
        after_gaps = np.flatnonzero(np.diff(numbers[self.rows[: self.end - 1]]) > 1) + 1
        for i in after_gaps[:MOST_GAPS].tolist():
            row = self._row(i)
            words = [k for k, cell in enumerate(row) if _is_word_over(cell, self._forms[k])]
            misplaced = sum(holds_figures(self._forms[k]) for k in words)
            if misplaced > 1 and len(set(filled(row))) == len(words):
                raise InputError(
                    f"Row {numbers[self.rows[i]]:,} ({listing(filled(row), most=3)}) seems to name "
                    "the columns of a second table; say which is meant with the header_row and "
                    "last_row options."
                )

    def label(self, i: int) -> str:
        cells = filled(self._row(i))
        return next((cell for cell in cells if form(cell) > Form.FIGURE), " ".join(cells[:3]))

    @cached_property
    def _watched(self) -> list[int]:
        """In a wide table: its ends, where labels go, and some that the last row fills."""
        places = range(len(self.columns))
        if len(places) <= 30:
            return list(places)
        last = (j for j in places[10:] if self.columns[j].at(self.rows[-1]))
        return sorted(
            {*places[:10], *places[-4:], *(j for _, j in zip(range(16), last, strict=False))}
        )

    @cached_property
    def _usual(self) -> list[Row]:
        """Each watched column's cells in rows that are surely records."""
        sample = self.rows[: min(self._sure, 24)]
        return [
            [cell.strip() for cell in self.columns[j].take(sample).spelled().to_pylist()]
            for j in self._watched
        ]

    @cached_property
    def _forms(self) -> list[Form]:
        return list(map(column_form, self._usual))

    def _row(self, i: int) -> Row:
        return [self.columns[j].at(self.rows[i]) for j in self._watched]

    def _is_new(self, k: int, cell: str, i: int) -> bool:
        """Whether no row above ``i`` has this cell in the k-th watched column."""
        if cell in self._usual[k][:i]:
            return False
        return not self.columns[self._watched[k]].equal(cell)[: self.rows[i]].any()

    def _is_remark(self, i: int, headings: bool) -> bool:
        """Words that stand nowhere else, in a row with no values; or a setting and its value."""
        row = self._row(i)
        cells = filled(row)
        if not cells or form(cells[0]) <= Form.FIGURE or len(self.columns) == 1:
            return False
        words = [k for k, cell in enumerate(row) if _is_word_over(cell, self._forms[k])]
        if len(cells) == 2 < len(row) and cells[0].endswith(":"):
            return self._is_new(row.index(cells[0]), cells[0], i)
        misplaced = sum(holds_figures(self._forms[k]) for k in words)
        alone = len(cells) == 1 and (
            len(row) > 2 or cells[0].startswith("```") or self._is_sentence(row)
        )
        if len(words) < len(cells) or not (alone or misplaced):
            return False
        if len(cells) == len(row) and not (headings or cells[0] == "#"):
            return False
        whole = self._watched[-1] < 30 or len(
            filled([c.at(self.rows[i]) for c in self.columns])
        ) == len(cells)
        return whole and all(self._is_new(k, row[k], i) for k in words)

    def _is_sentence(self, row: Row) -> bool:
        longest = max(len(cell.split()) for cell in self._usual[0])
        return len(row[0].split()) > longest + 1 or ": " in row[0]

    def _values(self) -> list[np.ndarray]:
        """Of the columns of numbers with no label in the last row, those that it fills first."""
        last = self._row(self.end - 1)
        figures = [
            k
            for k, kind in enumerate(self._forms)
            if holds_figures(kind) and not _is_word_over(last[k], kind)
        ]
        found: list[np.ndarray] = []
        for k in sorted(figures, key=lambda k: not holds_figures(form(last[k]))):
            if (
                len(found) < MOST_COMPARED
                and (values := self.numbers(self._watched[k])) is not None
            ):
                found.append(values[: self.end].copy())
        return found

    def _bar(self, i: int) -> float:
        if i not in self._bars:
            self._bars[i] = self._strangeness(i)
        return self._bars[i]

    def _strangeness(self, i: int) -> float:
        """ODD if the row breaks its columns' pattern, LABELLED if it has a new name or a gap."""
        verdict = PLAIN
        for k, (cell, usual) in enumerate(zip(self._row(i), self._usual, strict=True)):
            kind = self._forms[k]
            if not cell and all(usual) and not self._has_gaps(k):
                verdict = LABELLED
            if form(cell) is Form.FIGURE and kind is Form.WORD and not any(map(_has_digit, usual)):
                return ODD
            if _is_word_over(cell, kind):
                numbered = all(map(_has_digit, filled(usual)))
                if numbered and _has_digit(cell) and not holds_figures(kind):
                    continue
                if self._is_new(k, cell, i):
                    if numbered or 4 * len(set(usual)) <= len(usual):
                        return ODD
                    verdict = LABELLED
        return verdict

    def _has_gaps(self, k: int) -> bool:
        return bool(self.columns[self._watched[k]].equal("")[self.rows[: self._sure]].any())

    @cached_property
    def _sure(self) -> int:
        """How many of the rows are surely records."""
        return max(len(self.rows) - TAIL, (len(self.rows) + 1) // 2)

    def _starts_summary(self, running: list[Running], start: int, more: bool) -> bool:
        """Whether the rows from ``start`` describe those above. ``more``: such rows follow them."""
        rows = [i for i in range(start, self.end) if i not in self.subtotals]
        bars = list(map(self._bar, rows))
        if len(rows) > 1 and PLAIN in bars:
            return False
        above = [column.above(start, median=False) for column in running]
        # A median takes a pass over all the rows, so something else must match first.
        if start not in rows or (
            len(rows) > 1 and not any(matches_of(running, above, i) for i in rows)
        ):
            return False
        if bars[0] == ODD or (bars[0] == LABELLED and (more or len(rows) > 1)):
            above = [column.above(start, median=True) for column in running]
        matches = [matches_of(running, above, i) for i in rows]
        if more and bars == [LABELLED]:
            return any(match.share == 1 and match.chance < ODD for match in matches[0])

        terms = max(statistics.get("terms", 0) for statistics in above)
        telling = [_telling(found, bar, terms) for found, bar in zip(matches, bars, strict=True)]
        explained = [
            bool(best) or any(m.share == 1 for m in found)
            for best, found in zip(telling, matches, strict=True)
        ]
        unexplained = sum(
            bar != ODD and not fits for bar, fits in zip(bars, explained, strict=True)
        )
        chances = {match.statistic: match.chance for match in telling[::-1] if match}
        if not explained[0] or not chances or 2 * unexplained >= len(rows):
            return False
        # A row is the sum of three others far more seldom than it is near their mean.
        if telling[0] and telling[0].statistic == "sum" and bars[0] != PLAIN and not unexplained:
            if bars[0] == ODD and all(statistics.get("count", 0) < 2 for statistics in above):
                return True  # With one value above there is no spread to measure chance by.
            return telling[0].chance < (SUM if telling[0].share == 1 else LABELLED)
        # Each further row could have matched any of some ten statistics.
        least, *others = sorted(chances.values())
        return least * math.prod(min(10 * chance, 1) for chance in others) < min(bars) / len(rows)

    def _doubt(self, running: list[Running]) -> int | None:
        """The last row, if it is labelled and near the sums or the means, but not surely so."""
        i = self.end - 1
        above = [column.above(i, median=False) for column in running]
        pairs = [(c.values[i], a) for c, a in zip(running, above, strict=True) if a]
        pairs = [(value, a) for value, a in pairs if not np.isnan(value)]
        large = [
            value > 2 * a["highest"] > 0 and 0.5 < value / (a["sum"] or 1) < 2 for value, a in pairs
        ]
        mean = any(
            match.statistic == "mean" and match.share == 1 and match.chance < DOUBTED
            for match in matches_of(running, above, i)
        )
        return i if (mean or 2 * sum(large) > len(large)) and self._bar(i) > PLAIN else None

    def _subtotals(self, values: list[np.ndarray]) -> list[int]:
        for column in values:
            rows = subtotals(column)
            if rows and 2 * len(rows) < len(column) and are_sums(values, rows):
                words = [
                    set(re.findall(r"[^\W\d]+|^$", "\n".join(self._row(i)), re.MULTILINE))
                    for i in (0, *rows[:20])
                ]
                # They share a word, or an empty cell, that the first record lacks.
                if set.intersection(*words[1:]) - words[0]:
                    return rows
        return []


def _is_word_over(cell: str, kind: Form) -> bool:
    """Whether a cell has letters that its column's figures, if it holds any, do not explain."""
    return form(cell) > (kind if holds_figures(kind) else Form.FIGURE)


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _telling(matches: list[Match], bar: float, terms: float) -> Match | None:
    """The least likely match, among those that count in a row that is so far out of place."""

    def counts(match: Match) -> bool:
        if match.statistic == "sum":
            # A row of totals may hold the means of rates beside them.
            enough = bar == ODD or (terms > 2 and (match.cells > 1 or bar == LABELLED))
            return enough and match.share >= 0.3
        if match.statistic == "mean":
            whole = match.share == 1 or (bar == ODD and match.share > 0.7)
            return whole and (match.cells > 1 or bar != PLAIN)
        counted_in = ODD if match.statistic in ORDER else LABELLED
        return match.share == 1 and match.cells > 1 and bar >= counted_in

    return min(filter(counts, matches), key=lambda match: match.chance, default=None)


def ending_notes(ending: Ending, numbers: np.ndarray | None) -> list[str]:
    """``numbers`` are the rows' own, or None if they run across the file."""

    def remedy(condition: str, i: int) -> str:
        return (
            "."
            if numbers is None
            else f"; {condition}, set the last_row option to {numbers[ending.rows[i]]}."
        )

    notes = []
    if among := [i for i in ending.subtotals if i < ending.end]:
        labels = listing(dict.fromkeys(map(ending.label, among[:20])), most=3)
        notes.append(
            f"Skipped {counted(len(among), 'subtotal')} among the rows ({labels})"
            + remedy("if they are records", -1)
        )
    if under := range(ending.end, len(ending.rows)):
        notes.append(
            f"Skipped {counted(len(under), 'row')} under the table, with remarks or with the sums, "
            f"means or other statistics of the rest ({listing(map(ending.label, under))})"
            + remedy("if they are records", -1)
        )
    if ending.doubted is not None:
        notes.append(
            f"Kept the last row ({quoted(ending.label(ending.doubted))}), though it is near "
            "the sums or means of the others" + remedy("if it is no record", ending.doubted - 1)
        )
    return notes
