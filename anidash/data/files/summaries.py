"""Rows among and under the values that are no records: remarks, totals, means and the like."""

import math
import re
from collections.abc import Callable
from functools import cached_property

import numpy as np

from anidash.data.columns import counted, listing, quoted
from anidash.data.files.arithmetic import ORDER, Match, Running, matches_of, subtotals
from anidash.data.files.forms import Form, are_levels, column_form, filled, form, holds_figures
from anidash.data.files.grid import Cells, Row

TAIL = 16
"""How many rows from the end a summary can start."""

MOST_COMPARED = 8
"""Columns whose arithmetic is checked."""

# The chance of a coincidence that is borne, by how far the row is out of place in other ways.
ODD, LABELLED, PLAIN = 0.1, 1e-3, 1e-7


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

    def skip_remarks(self) -> None:
        while self.end > max(1, len(self.rows) - 200) and self._is_remark(self.end - 1):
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
                self.skip_remarks()
        if not found:
            self.doubted = self._doubt(running)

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
        sample = self.rows[: min(self._sure, 40)]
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

    def _is_remark(self, i: int) -> bool:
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
        if len(cells) > 1 and misplaced == 1 and len(cells) == len(row):
            return False
        whole = self._watched[-1] < 30 or len(
            filled([c.at(self.rows[i]) for c in self.columns])
        ) == len(cells)
        return whole and all(self._is_new(k, row[k], i) for k in words)

    def _is_sentence(self, row: Row) -> bool:
        longest = max(len(cell.split()) for cell in self._usual[0])
        return len(row[0].split()) > longest + 1 or ": " in row[0]

    def _values(self) -> list[np.ndarray]:
        """Of the columns of numbers, those that the last row fills come first."""
        last = self._row(self.end - 1)
        figures = [k for k, kind in enumerate(self._forms) if holds_figures(kind)]
        found: list[np.ndarray] = []
        for k in sorted(figures, key=lambda k: not holds_figures(form(last[k]))):
            if (
                len(found) < MOST_COMPARED
                and (values := self.numbers(self._watched[k])) is not None
            ):
                found.append(values[: self.end].copy())
        return found

    def _strangeness(self, i: int) -> float:
        """ODD if the row breaks its columns' pattern, LABELLED if it has a name of its own."""
        verdict = PLAIN
        for k, (cell, usual) in enumerate(zip(self._row(i), self._usual, strict=True)):
            kind = self._forms[k]
            if (
                not cell
                and all(usual)
                and not self.columns[self._watched[k]].equal("")[self.rows[: self._sure]].any()
            ):
                return ODD
            if form(cell) is Form.FIGURE and kind is Form.WORD and not any(map(_has_digit, usual)):
                return ODD
            if _is_word_over(cell, kind):
                numbered = all(map(_has_digit, filled(usual)))
                if numbered and _has_digit(cell) and not holds_figures(kind):
                    continue
                if self._is_new(k, cell, i):
                    if numbered or are_levels(usual):
                        return ODD
                    verdict = LABELLED
        return verdict

    @cached_property
    def _sure(self) -> int:
        """How many of the rows are surely records."""
        return max(len(self.rows) - TAIL, (len(self.rows) + 1) // 2)

    def _starts_summary(self, running: list[Running], start: int, more: bool) -> bool:
        """Whether the rows from ``start`` describe those above. ``more``: such rows follow them."""
        if start in self.subtotals:
            return False
        above = [column.above(start, median=False) for column in running]
        last = start == self.end - 1
        rows = range(start, self.end)
        # A median takes a pass over all the rows, so something else must match first.
        if not last and not any(_best(matches_of(running, above, i), ODD, above) for i in rows):
            return False
        strangeness = {i: self._strangeness(i) for i in rows}
        if strangeness[start] == ODD or (strangeness[start] == LABELLED and (more or not last)):
            above = [column.above(start, median=True) for column in running]
        chances, unexplained = [], 0
        for i, strange in strangeness.items():
            matches = matches_of(running, above, i)
            if more or not last:
                strange = (
                    ODD if strange == LABELLED and any(m.share == 1 for m in matches) else strange
                )
            if match := _best(matches, strange, above):
                chances.append(match)
            elif i == start or (strange == PLAIN and i not in self.subtotals):
                return False
            else:
                unexplained += strange == LABELLED
        bar = max(strangeness[start], ODD * (more and strangeness[start] == LABELLED))
        if len(chances) > 1:
            bar = min(strangeness.values()) * 10
        chance = math.prod(match.chance for match in chances)
        # One row is the sum of three others far more seldom than it is near their mean.
        summed = chances[0].statistic == "sum" and strangeness[start] == LABELLED
        return unexplained < len(chances) and chance < (ODD if summed else min(bar, ODD))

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
            match.statistic == "mean" and match.share == 1 and match.chance < ODD
            for match in matches_of(running, above, i)
        )
        return i if (mean or 2 * sum(large) > len(large)) and self._strangeness(i) > PLAIN else None

    def _subtotals(self, values: list[np.ndarray]) -> list[int]:
        for column in values:
            rows = subtotals(column)
            if rows and 2 * len(rows) < len(column):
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


def _best(matches: list[Match], strangeness: float, above: list[dict[str, float]]) -> Match | None:
    """The least likely match among those that count in a row that is so far out of place."""
    terms = max((statistics.get("terms", 0) for statistics in above), default=0)

    def counts(match: Match) -> bool:
        # A row of totals may hold the means of rates, or a count under the row numbers.
        if strangeness == ODD:
            return match.share >= (0.3 if match.statistic in ("sum", "mean") else 1) and (
                match.share == 1 or match.chance < ODD
            )
        if match.statistic == "sum":
            return terms > 2 and match.share >= 0.3 and (match.cells > 1 or strangeness == LABELLED)
        if strangeness == LABELLED:
            return match.share == 1 and match.statistic not in ORDER
        return match.share == 1 and match.statistic == "mean" and match.cells > 1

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
