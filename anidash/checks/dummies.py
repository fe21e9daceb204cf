"""Sets of yes-or-no columns that were made from one category."""

import re
from collections.abc import Iterator

import numpy as np

from anidash.checks.duplicates import SAMPLE_ROWS, random_rows
from anidash.data.cells import to_levels
from anidash.io.words import TRUTH, holds_numbers
from anidash.targets.problem import Problem

EXPECTED_CLASHES = 5
"""Rows in which unrelated flags would be on together. Then none is a chance of under 1%."""
_BREAK = re.compile(r"(?<=[\W_])(?=[^\W_])|(?<=[a-z])(?=[A-Z])|(?<=[^\W\d_])(?=\d)")


def dummy_sets(problem: Problem) -> list[tuple[str, list[int]]]:
    """Each set's shared part of the name (empty if it has none), and its columns.

    No row has two of a set on. Columns that share part of a name may all be off, as when the first
    level was dropped. Others must stand side by side, with exactly one on in every row.
    """
    flags = np.flatnonzero(np.array(problem.encoder.kinds) == "boolean")
    if len(flags) < 2:
        return []
    n = len(problem.inputs)
    on = _are_on(problem, flags, random_rows(n, SAMPLE_ROWS))

    def holds(members: list[int]) -> bool:
        return _exclusive(on[members]) and (
            n <= SAMPLE_ROWS or _exclusive(_are_on(problem, flags[members], np.arange(n)))
        )

    sets, free = [], np.ones(len(flags), bool)
    for stem, sharing in _by_stem([str(problem.names[j]) for j in flags]):
        members = [i for i in sharing if free[i]]
        if len(members) > 1 and holds(members):
            sets.append((stem, flags[members].tolist()))
            free[members] = False
    left = np.flatnonzero(free)
    for run in _complete_runs(on[left]):
        if holds(left[run].tolist()):
            sets.append(("", flags[left[run]].tolist()))
    return sorted(sets, key=lambda pair: pair[1])


def _are_on(problem: Problem, flags: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """(flag, row), boolean."""
    values = problem.inputs[np.ix_(rows, np.searchsorted(problem.encoder.source, flags))].T
    on = (values == values.max(axis=1, keepdims=True)) & (np.ptp(values, axis=1) > 0)[:, None]
    for i, dtype in enumerate(problem.frame.dtypes.iloc[flags]):
        if not holds_numbers(dtype):
            # Words are encoded by how common they are, not by what they mean.
            codes, texts = to_levels(problem.frame.iloc[:, flags[i]])
            on[i] = np.array([TRUTH.get(text, text == "1") for text in texts])[codes[rows]]
    return on


def _exclusive(on: np.ndarray) -> bool:
    """Whether no row has two flags on, and that is no accident of their being rare."""
    together, shares = on.sum(axis=0), on.mean(axis=1)
    clashes = on.shape[1] * (shares.sum() ** 2 - shares @ shares) / 2
    return bool(together.max() == 1 and (together.min() == 1 or clashes >= EXPECTED_CLASHES))


def _by_stem(names: list[str]) -> list[tuple[str, list[int]]]:
    """Names that begin or end alike, the largest families first."""
    families: dict[tuple[str, bool], list[int]] = {}
    for i, name in enumerate(names):
        for place in _BREAK.finditer(name):
            families.setdefault((name[: place.start()], True), []).append(i)
            # "city_1" and "plan_1" end alike, but in a level.
            if name[place.start() :].isalpha():
                families.setdefault((name[place.start() :], False), []).append(i)
    shared = [(key, members) for key, members in families.items() if len(members) > 1]
    shared.sort(key=lambda item: (not item[0][1], -len(item[1]), -len(item[0][0])))
    return [(re.sub(r"[\W_]+$", "", stem), members) for (stem, _), members in shared]


def _complete_runs(on: np.ndarray) -> Iterator[slice]:
    """Three or more neighbours of which every row has exactly one on. Two are mere opposites."""
    totals = np.r_[0, on.sum(axis=1).cumsum()]
    stops, done = np.searchsorted(totals, totals + on.shape[1]), 0
    for start, stop in enumerate(stops.tolist()):
        fits = done <= start and start + 3 <= stop <= len(on)
        if fits and totals[stop] - totals[start] == on.shape[1] and on[start:stop].any(0).all():
            done = stop
            yield slice(start, stop)
