"""Telling rows that summarise others by their numbers.

Any row can equal the mean of a coarse column by luck. So each match comes with a rough chance that
an ordinary row would show it, and the chances of a row's cells multiply.
"""

import math
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

ORDER = ("lowest", "highest", "median")


def step(value: float) -> float:
    """The unit of the last digit that is written: 0.01 for 3.25."""
    exponent = Decimal(repr(float(value))).normalize().as_tuple().exponent
    return 10.0 ** min(int(exponent), 0)


@dataclass(frozen=True)
class Match:
    """A statistic that ``share`` of a row's numbers equal, and the chance of that."""

    statistic: str
    share: float
    cells: int
    chance: float


class Running:
    """One column's statistics over the rows above each of its last ``tail`` rows."""

    def __init__(self, values: np.ndarray, tail: int) -> None:
        self.values = np.where(np.abs(values) < 1e150, values, np.nan)
        self._start = len(values) - tail
        head = self.values[: self._start]
        head = head[~np.isnan(head)]
        self.step = min(map(step, head[:12].tolist()), default=1.0)
        self._centre = float(head[0]) if len(head) else 0.0
        apart = head - self._centre
        sums = np.array([len(head), np.count_nonzero(head), apart.sum(), np.square(apart).sum()])
        self._head = (
            *sums.tolist(),
            float(head.min(initial=np.inf)),
            float(head.max(initial=-np.inf)),
        )

    def above(self, row: int, median: bool) -> dict[str, float]:
        count, nonzero, total, squares, lowest, highest = self._head
        for value in self.values[self._start : row].tolist():
            if not math.isnan(value):
                count, nonzero = count + 1, nonzero + (value != 0)
                total, squares = total + value - self._centre, squares + (value - self._centre) ** 2
                lowest, highest = min(lowest, value), max(highest, value)
        if not count:
            return {}
        scatter = max(squares - total * (total / count), 0)
        variance = scatter / max(count - 1, 1)
        return {
            "sum": total + count * self._centre,
            "mean": total / count + self._centre,
            "deviation": math.sqrt(variance),
            "population deviation": math.sqrt(scatter / count),
            "variance": variance,
            "standard error": math.sqrt(variance / count),
            "count": count,
            "lowest": lowest,
            "highest": highest,
            "median": float(np.nanmedian(self.values[:row])) if median else math.nan,
            "terms": nonzero,
        }

    def chances(self, row: int, above: dict[str, float]) -> dict[str, float]:
        """For each statistic that the row's value equals, to the digits that are written."""
        value, found = float(self.values[row]), {}
        count, spread, own = above["count"], above["deviation"], step(value)
        outside = not above["lowest"] <= value <= above["highest"]
        for statistic, target in above.items():
            # A spreadsheet computes with digits that it does not show.
            slack = 1e-9 * abs(target)
            if statistic == "sum":
                slack += min(self.step * math.sqrt(count), 0.002 * abs(target))
            elif statistic == "mean" and self.step < 1:
                slack += self.step / math.sqrt(count)
            miss = abs(value - target)
            if statistic == "terms" or not miss <= own / 2 + slack:
                continue
            width = min(own, self.step) if miss <= min(own, self.step) / 2 + slack else own
            chance = (width + 2 * slack) / (2 * spread + abs(target - above["mean"]) or 1e-300)
            if statistic in ORDER or not outside:
                # Where values repeat, as zeros do, meeting one again is no coincidence.
                recent = self.values[max(row - 1000, 0) : row]
                chance = max(chance, np.count_nonzero(recent == value) / len(recent))
            found[statistic] = min(
                chance / (count if outside and statistic == "sum" and above["terms"] > 2 else 1),
                1.0,
            )
        return found


def matches_of(columns: list[Running], above: list[dict[str, float]], row: int) -> list[Match]:
    """What the row's numbers equal among the statistics of some rows above it."""
    cells = [
        column.chances(row, statistics)
        for column, statistics in zip(columns, above, strict=True)
        if statistics and not math.isnan(column.values[row])
    ]
    found = []
    for statistic in dict.fromkeys(key for cell in cells for key in cell):
        chances = [cell[statistic] for cell in cells if statistic in cell]
        found.append(Match(statistic, len(chances) / len(cells), len(chances), math.prod(chances)))
    return found


def subtotals(values: np.ndarray) -> list[int]:
    """The rows that sum those since the last such row, if they go on to the end of the column."""
    filled = np.nan_to_num(np.where(np.abs(values) < 1e150, values, np.nan))
    sums = np.cumsum(filled)
    equal = np.abs(filled[2:] - sums[1:-1]) < 1e-6 * np.abs(filled[2:])
    if not equal.any():
        return []
    found, total, largest = [], 0.0, np.abs(filled).max()
    first = int(equal.argmax()) + 2
    for row, value in enumerate(filled[first + 1 :].tolist(), first + 1):
        if abs(value - total) < 1e-6 * abs(value):
            found.append(row)
            total = 0.0
        elif abs(total := total + value) > 3 * largest:
            break
    return [first, *found] if found and found[-1] >= len(values) - 3 else []


def are_sums(columns: list[np.ndarray], rows: list[int]) -> bool:
    """Whether nearly every column shows each row to be the sum of differing rows above it.

    One column is no evidence: in a sorted indicator, each 1 is the sum of the 1 before it.
    """
    table = np.column_stack(columns)
    for start, row in zip([-1, *rows], rows, strict=False):
        filled = ~np.isnan(table[row])
        group = np.nan_to_num(table[start + 1 : row, filled])
        agree = np.isclose(group.sum(axis=0), table[row, filled], rtol=1e-3)
        differ = [len(set(column) - {0}) > 1 for column in group.T[agree]]
        if agree.mean() < 0.75 or not any(differ):
            return False
    return True
