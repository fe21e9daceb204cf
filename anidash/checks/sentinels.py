"""Numbers such as −999 that stand for "not measured", known by standing apart from the rest."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass

import numpy as np

from anidash.checks.duplicates import SAMPLE_CELLS, SAMPLE_ROWS, random_rows
from anidash.checks.findings import Finding, shortened
from anidash.data.cells import Marks, to_numbers
from anidash.io.words import holds_numbers
from anidash.targets.problem import Problem

_NINES = 10.0 ** np.arange(1, 11) - 1
_SIZES = np.r_[
    _NINES, _NINES - 1, _NINES - 2, _NINES[1:] / 9 * 8, _NINES[1:] / 9 * 7,
    9.99, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99, 999.25,
]  # fmt: skip
USUAL_CODES = np.sort(np.r_[_SIZES, -_SIZES, -1, -2, -3, -1000, -32768, 32767, 65535]).astype(
    np.float32
)
"""What surveys, loggers and 16-bit converters write. As float32, which some files store."""
MAX_CODES = 3
"""At one end of a column: surveys tell "refused", "unknown" and "not asked" apart."""
COMMON_SHARE = 0.1
"""A value that so many of the targets have is data. Leaving its rows out would lose a class."""
MIN_CODE_ROWS = 3
"""Rows with the value. Once or twice, 99 or −1 is just a column's extreme."""
N_NEAREST_VALUES = 10
"""The nearest other values, whose steps say how wide a gap is ordinary at that end."""
GAP_IN_STEPS = 3
"""Times the widest of those steps: 9 after 1 to 5 is apart, and 9 after 0, 1, 3 is not."""
GAP_IN_RANGES = 10
"""Times the range of all other values. That far out, one usual code or any repeated value tells.
Within a tenth of the range, none does: a reading that saturates at −1 is no code."""


@dataclass(frozen=True)
class Sentinels:
    """The label of a column, a value, and its count of cells."""

    inputs: list[tuple[Hashable, float, int]]
    targets: list[tuple[Hashable, float, int]]
    doubtful: list[tuple[Hashable, float, int]]
    """Taken as real: far from the rest but no usual code, as a capped claim is; or a usual code
    that is common in a target."""

    @property
    def values(self) -> tuple[Marks, Marks]:
        return tuple(entry[:2] for entry in self.inputs), tuple(entry[:2] for entry in self.targets)

    def findings(self) -> list[Finding]:
        places: dict[float, dict[Hashable, int]] = {}
        for name, value, count in (*self.targets, *self.inputs):
            places.setdefault(value, {})[name] = count
        missing = [
            Finding(
                "sentinel",
                tuple(counts),
                {"value": value, "n_cells": sum(counts.values())},
                {"literal": list(counts)},
            )
            for value, counts in places.items()
        ]
        real = [
            Finding(
                "code", (name,), {"value": value, "n_cells": count}, {"missing": {name: [value]}}
            )
            for name, value, count in self.doubtful
        ]
        return [*shortened(missing), *shortened(real)]


def find_sentinels(problem: Problem, literal: Collection[Hashable]) -> Sentinels:
    inputs = [
        (problem.names[j], code, count)
        for code, places in coded_columns(problem).items()
        for j, count in places
        if problem.names[j] not in literal
    ]
    targets = [
        (name, code, count)
        for name, column in problem.y.items()
        if name not in literal and holds_numbers(column.dtype)
        for code, count in codes_among(to_numbers(column))
    ]

    def is_code(entry: tuple[Hashable, float, int]) -> bool:
        name, code, count = entry
        # Among amounts, −999 cannot be data however common it is.
        common = entry in targets and count >= COMMON_SHARE * len(problem.y)
        impossible = common and code < 0 and (problem.y[name] < 0).sum() == count
        return bool(is_usual_code(np.array([code]))[0] and (impossible or not common))

    doubtful = [entry for entry in targets + inputs if not is_code(entry)]
    return Sentinels(list(filter(is_code, inputs)), list(filter(is_code, targets)), doubtful)


def coded_columns(problem: Problem) -> dict[float, list[tuple[int, int]]]:
    """For each code, the columns that hold it, each with its count of such rows."""
    frame, kinds = problem.frame, problem.encoder.kinds
    numeric = [j for j, t in enumerate(frame.dtypes) if kinds[j] == "number" and holds_numbers(t)]
    suspects = [j for j, t in enumerate(frame.dtypes) if kinds[j] == "number" and t.kind == "O"]
    rows = np.sort(random_rows(len(frame), SAMPLE_ROWS))
    sample = frame if len(rows) == len(frame) else frame.iloc[rows]
    step = max(SAMPLE_CELLS // len(rows), 1)
    for start in range(0, len(numeric), step):
        part = np.array(numeric[start : start + step])
        values = sample.iloc[:, part].to_numpy(float, na_value=np.nan)
        suspects += part[_may_hold_codes(values)].tolist()
    found: dict[float, list[tuple[int, int]]] = {}
    for j in sorted(set(suspects)):
        if len(rows) == len(frame) or codes_among(to_numbers(sample.iloc[:, j])):
            for code, count in codes_among(to_numbers(frame.iloc[:, j])):
                found.setdefault(code, []).append((j, count))
    return found


def _may_hold_codes(values: np.ndarray) -> np.ndarray:
    """A quick test of all columns at once, which any column with a code passes."""
    values = np.sort(np.where(np.isfinite(values), np.clip(values, -1e300, 1e300), np.nan).T)
    low, high, steps = values[:, 0], np.fmax.reduce(values, axis=1), np.diff(values)
    widest, n_steps = np.fmax.reduce(steps, axis=1), (steps > 0).sum(axis=1)
    uneven = widest > np.where(steps > 0, steps, np.inf).min(axis=1)
    gapped = uneven & (widest > (high - low) / (GAP_IN_RANGES + 2 * MAX_CODES))
    negative = (low < 0) & (uneven | (n_steps >= N_NEAREST_VALUES))
    far = (n_steps >= N_NEAREST_VALUES) & (widest > (high - low) / 2)
    return far | (is_usual_code(low) & (gapped | negative)) | (is_usual_code(high) & gapped)


def codes_among(numbers: np.ndarray) -> list[tuple[float, int]]:
    """The codes at either end of these numbers, each with its count.

    >>> codes_among(np.array([1, 2, 3, 4, 5, 99, 99, 99]))
    [(99, 3)]
    """
    values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    found: list[tuple[float, int]] = []
    for way in 1, -1:
        size = _count_codes(values[::way], counts[::way])
        found += zip(values[::way][:size].tolist(), counts[::way][:size].tolist(), strict=True)
    # 99.99 among other prices that end in .99 is one of them.
    found = [
        (code, n)
        for code, n in found
        if not code % 1 or np.isclose(values % 1, code % 1, atol=1e-4).mean() < 0.6
    ]
    # A usual code that was stored in 32 bits has gained digits.
    return [
        (round(code, 2) if is_usual_code(np.array([code]))[0] else code, n) for code, n in found
    ]


def is_usual_code(values: np.ndarray) -> np.ndarray:
    rough = np.clip(values, -1e30, 1e30).astype(np.float32)
    return USUAL_CODES[np.searchsorted(USUAL_CODES[:-1], rough)] == rough


def _count_codes(values: np.ndarray, counts: np.ndarray) -> int:
    """How many of these distinct values, sorted from one end inwards, are codes."""
    usual = is_usual_code(values[:MAX_CODES])
    # 7 and 8 are ordinary counts too. With no 9 beyond them, they are codes only if they are rare.
    usual &= not (np.isin(values[:1], (7, 8)).any() and counts[0] >= COMMON_SHARE * counts.sum())
    # The other end may hold codes too, which are no part of the range.
    ends = values[: -MAX_CODES - 2 : -1]
    inner = ends[is_usual_code(ends).argmin()] if len(ends) else 0
    for size in range(min(MAX_CODES, len(values) - 2), 0, -1):
        rest, repeated = values[size:], counts[:size].sum() >= MIN_CODE_ROWS
        gap, step = abs(rest[0] - values[size - 1]), np.abs(np.diff(rest[:N_NEAREST_VALUES])).max()
        many = len(rest) >= N_NEAREST_VALUES
        width = abs(rest[-1] - rest[0]) if len(rest) < N_NEAREST_VALUES else abs(inner - rest[0])
        far, apart = (
            many and gap / GAP_IN_RANGES > width,
            gap > max(GAP_IN_STEPS * step, width / GAP_IN_RANGES),
        )
        if usual[:size].all():
            # Among amounts, −1 needs no wide gap: it is enough that it does not continue them.
            heaped = counts[:size].max() > 2 * counts[size : size + MAX_CODES].mean()
            lone_negative = values[size - 1] < 0 <= rest[0] and (gap > step or (many and heaped))
            if far or (repeated and (apart or lone_negative)):
                return size
        elif size == 1 and far and repeated and values[0] != 0:
            return size
    return 0
