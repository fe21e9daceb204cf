"""Rows that are no records because they hold the sums or the means of other rows.

Such a row goes only when nearly every column of numbers shows it. Coarse numbers equal a mean by
chance all the time, so the match must also be too precise for that. How precise depends on the
row's label: one that says "Total", one that is new, or one like the rest.
"""

import re
from functools import partial
from typing import Any

import numpy as np
import pyarrow.compute as pc

from anidash.errors import InputError
from anidash.io.records import RecordRows
from anidash.io.sample import holds_figures
from anidash.io.words import flags
from anidash.phrases import option, quoted

NEARLY_ALL = 0.75
MAX_FOOT_ROWS = 16
"""How many rows from either end a block of statistics can start."""

LONGEST_GROUP = 2000
ODDS_IF_NEW, ODDS_IF_PLAIN = 1e4, 1e8
"""The odds against a chance match that a row needs, if its label is new and if it is not."""

LABELS = {
    "sum": re.compile(r"(?i)\b((sub)?total\w{0,2}|sum(m[ae])?|all|overall|gesamt\w*|итого|合计)\b"),
    "mean": re.compile(r"(?i)\b(mean|average|avg|mittel\w*|durchschnitt|moyenne|promedio)\b"),
}
STATISTICS: list[Any] = [
    *(np.sum, np.mean, len, np.std, partial(np.std, ddof=1), partial(np.var, ddof=1), np.ptp),
    *(partial(np.percentile, q=q) for q in (0, 25, 50, 75, 100)),
    lambda values: np.std(values, ddof=1) / np.sqrt(len(values)),
]


def skip_summaries(rows: RecordRows, numbers: np.ndarray) -> list[int]:
    """Skip subtotals, and statistics under or above the records. Gives their places.

    ``numbers`` is (place, column), with NaN where a cell holds none.
    """
    numbers[~(np.abs(numbers) < 1e150)] = np.nan
    skipped: list[int] = []
    table = _Table(rows, numbers)
    # Read upwards, a total that stands above its rows is one that follows them.
    for direction in 1, -1:
        for find in _Table.subtotals, _Table.foot:
            table.places = rows.places[::direction]
            while found := find(table):
                rows.skip(found)
                found += rows.skip_remarks()
                skipped += found
                numbers[found] = np.nan
                table = _Table(rows, numbers)
                table.places = rows.places[::direction]
    return sorted(skipped)


def _last_digit(values: np.ndarray) -> np.ndarray:
    """The unit of the last digit that is written: 0.01 for 3.25."""
    steps = np.full(np.shape(values), 1e-9)
    for decimals in range(8, -1, -1):
        steps[~(np.abs(np.round(values, decimals) - values) > 0)] = 10.0**-decimals
    return steps


class _Table:
    """The rows in one direction. Methods take positions in that order."""

    def __init__(self, rows: RecordRows, numbers: np.ndarray) -> None:
        self.rows, self.places, self.numbers = rows, rows.places, numbers
        middle = self.values(len(self.places) // 4, len(self.places) // 4 + 50)
        self.steps = _last_digit(middle).min(axis=0, initial=1)
        filled = ~np.isnan(numbers)
        self.totals, self.counts = numbers.sum(axis=0, where=filled), filled.sum(axis=0)

    def values(self, start: int, end: int | None) -> np.ndarray:
        return self.numbers[self.places[start:end]]

    def foot(self) -> list[int]:
        """The places of the last rows, if one sums or averages all above and the rest fit too."""
        if (count := len(self.places)) < 2:
            return []
        first = max(count - MAX_FOOT_ROWS, 1)
        tail = self.values(first, None)
        sums = self.totals - np.nancumsum(tail[::-1], axis=0)[::-1]
        sizes = self.counts - np.cumsum(~np.isnan(tail[::-1]), axis=0)[::-1]
        # (start, row): whether the row may sum up those above the start.
        near = np.triu(self._near(tail, sums[:, None], sizes[:, None], rounded=True))
        for start in range(count - 1, first - 1, -1):
            for i in (first + np.flatnonzero(near[start - first])).tolist():
                odds, bar = self._odds(i, start=0, end=start), self._bar(i, 0, start)
                if odds >= bar and self._are_statistics(start, i):
                    return self.places[start:].tolist()
                if odds >= bar and (bar == 1 or odds >= ODDS_IF_PLAIN):
                    raise self._question(i, "seems to sum up the rows on one side of it")
        if count > 3:
            self._ask_about_a_total(count - 1, sums[-1])
        return []

    def subtotals(self) -> list[int]:
        """The places of the rows that share a label, if each sums or averages those before it."""
        head = self.values(0, LONGEST_GROUP)
        sums, sizes = np.nancumsum(head, axis=0)[:-1], np.cumsum(~np.isnan(head), axis=0)[:-1]
        near = np.flatnonzero(self._near(head[1:], sums, sizes, rounded=False)) + 1
        for first in near[near > 1][:20].tolist():
            bar = self._bar(first, 0, first)
            for marked in self._sharing_a_label(first) if bar < ODDS_IF_PLAIN else ():
                groups = list(zip(np.r_[0, marked[:-1] + 1], marked, strict=True))
                groups = [(start, end) for start, end in groups if start < end]
                odds = 1.0
                for start, end in groups:
                    if not (odds := min(odds * self._odds(end, start, end), 1e100)):
                        break
                # Any of the rows could have started the chain.
                if len(groups) > 1 and odds >= bar * len(head) and odds > 1:
                    return self.places[[end for _, end in groups]].tolist()
        return []

    def _near(
        self, rows: np.ndarray, sums: np.ndarray, sizes: np.ndarray, rounded: bool
    ) -> np.ndarray:
        """A quick test of which rows may be summaries."""
        either = np.any(self._matches(rows, sums, sizes, rounded), axis=0)
        filled = (~np.isnan(rows)).sum(axis=-1)
        return (filled > 0) & (either.sum(axis=-1) >= NEARLY_ALL * filled)

    def _matches(
        self, rows: np.ndarray, sums: np.ndarray, sizes: np.ndarray, rounded: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Which cells equal the sum, and which the mean, to the digits that are written.

        A spreadsheet computes with digits that it does not show. Unless ``rounded``, whole numbers
        are taken to be exact.
        """
        sizes, rounding = np.maximum(sizes, 1), _last_digit(rows)
        digit = rounding if rounded else np.minimum(rounding, self.steps) % 1
        hidden = (self.steps if rounded else self.steps % 1) * np.sqrt(sizes)
        slack = digit / 2 + np.minimum(hidden, 0.002 * np.abs(sums)) + 1e-9 * np.abs(sums)
        is_mean = np.abs(rows - sums / sizes) <= digit / 2 + (hidden + 1e-9 * np.abs(sums)) / sizes
        return np.abs(rows - sums) <= slack, is_mean

    def _odds(self, i: int, start: int, end: int) -> float:
        """Against row ``i`` matching these rows by chance; 0 unless nearly every column does."""
        row, group = self.numbers[self.places[i]], self.values(start, end)
        filled, named = ~np.isnan(row), self._named(i)
        sizes = (~np.isnan(group)).sum(axis=0)
        is_sum, is_mean = self._matches(row, np.nansum(group, axis=0), sizes, rounded=bool(named))
        # A row of totals may hold a few rates, which are neither.
        needed = NEARLY_ALL if (is_sum & (row != 0)).any() else 1
        if not filled.any() or (is_sum | is_mean)[filled].mean() < needed or self._is_counted(i):
            return 0
        odds = 1.0
        for j in np.flatnonzero(is_sum | is_mean):
            above = group[~np.isnan(group[:, j]), j]
            if len(above) and above.min() < above.max() and row[j] not in above:
                cells = np.append(above[:50], row[j])
                digit = _last_digit(cells).min()
                grain = digit * np.gcd.reduce(np.round(cells / digit % 2**53).astype(np.int64))
                spread = abs(row[j]) * len(above) if is_sum[j] else 2 * above.std()
                miss = abs(row[j] - (above.sum() if is_sum[j] else above.mean()))
                odds *= max(spread / max(grain, digit, 2 * miss), 1)
        return odds if odds > 1 or named == "sum" or end - start == 1 else 0.5

    def _is_counted(self, i: int) -> bool:
        """Whether the row has its number in a column that numbers the rows."""
        around = self.values(max(i - 5, 0), i + 1)
        steps = np.diff(around, axis=0)
        return len(steps) > 2 and bool(((steps == 1).all(axis=0) | (steps == -1).all(axis=0)).any())

    def _named(self, i: int) -> str | None:
        """The statistic that the row's label names, if any."""
        text = " ".join(self.rows.words(self.places[i]).values())
        return next((name for name, words in LABELS.items() if words.search(text)), None)

    def _bar(self, i: int, start: int, end: int) -> float:
        """The odds that row ``i`` needs, by how its labels differ from those of these rows."""
        rows, place, group = self.rows, self.places[i], self.places[start:end]
        labels = rows.words(place)
        for k, cell in enumerate(rows.row(place)):
            if not cell and (all(rows.usual[k]) or not holds_figures(rows.forms[k])):
                labels[k] = ""
        for k, cell in labels.items():
            # P31 after P30 is new, but just like the rest.
            numbered = re.search(r"\d", cell) and re.search(r"\d", rows.usual[k][0])
            if not rows.columns[rows.watched[k]].equal(cell)[group].any():
                if self._named(i):
                    return 1
                if not numbered:
                    return ODDS_IF_NEW
        return ODDS_IF_PLAIN

    def _sharing_a_label(self, i: int) -> list[np.ndarray]:
        """For each word or gap that row ``i`` has and the row before lacks: the rows with it."""
        rows, found = self.rows, []
        cells, before = rows.row(self.places[i]), rows.row(self.places[i - 1])
        words = rows.words(self.places[i])
        for k, cell in enumerate(cells):
            column = rows.columns[rows.watched[k]]
            if not cell and before[k] and not holds_figures(rows.forms[k]):
                found.append(column.equal(""))
            for word in re.findall(r"[^\W\d]+", words.get(k, ""))[:4]:
                if word not in before[k]:
                    found.append(flags(pc.match_substring(column.text, word)))
        positions = [np.flatnonzero(marked[self.places]) for marked in found]
        return [
            position
            for position in positions
            if position[0] == i and 2 * len(position) <= len(self.places)
        ]

    def _are_statistics(self, start: int, anchor: int) -> bool:
        """Whether each other row from ``start`` on holds one statistic of the rows above."""
        above = [column[~np.isnan(column)] for column in self.values(0, start).T]
        others = [i for i in range(start, len(self.places)) if i != anchor]
        for i in others:
            row = self.numbers[self.places[i]]
            cells = [
                (v, total) for v, total in zip(row, above, strict=True) if v == v and len(total) > 1
            ]
            fits = (
                all(
                    abs(v - statistic(total)) <= _last_digit(v) + 0.002 * abs(v)
                    for v, total in cells
                )
                for statistic in STATISTICS
            )
            if not any(fits):
                return False
        return True

    def _ask_about_a_total(self, i: int, sums: np.ndarray) -> None:
        """A row that is called a total, and is too large for a record, but does not add up."""
        if self._named(i) == "sum" and not self._is_counted(i) and self._bar(i, 0, i) == 1:
            row, largest = self.numbers[self.places[i]], np.fmax.reduce(self.values(0, i))
            if ((row > 2 * largest) & (row > sums / 2) & (largest > 0)).any():
                raise self._question(i, "looks like a total, but not all of its numbers add up")

    def _question(self, i: int, doubt: str) -> InputError:
        place = self.places[i]
        return InputError(
            f"Row {self.rows.numbers[place]:,} ({quoted(self.rows.label(place))}) {doubt}; say "
            f"where the records are with {option('first_row', 'last_row')}."
        )
