"""A column that says whose each row is, so that rows with one value are not independent.

The measure is the intraclass correlation: the share of a column's variance that lies between the
candidate's values, and not among the rows of one value.
"""

import re
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse, stats

from anidash.checks.duplicates import MAX_SAMPLED_COLUMNS, random_rows
from anidash.data.cells import to_levels
from anidash.data.identifiers import is_named_as_key, is_named_as_measure
from anidash.io.words import holds_numbers
from anidash.parallel.progress import Reporter
from anidash.targets.problem import Problem

MIN_NAMED, MIN_UNNAMED = 6, 10
"""Values. A handful are kinds of thing, which new rows will share, more so with no telling name."""
MIN_FILLED_SHARE = 0.8
"""Nearly every row has a subject. A column that is often blank holds remarks."""
MIN_COLUMN_ICC = 0.5
"""The correlation from which a column tells subjects apart. Districts and customer types in real
tables reach it in a few columns, such as latitude, but not in most."""
P_TARGET_ALIKE, MIN_TARGET_ICC = 0.01, 0.05
"""The target must be alike within subjects: by an F test at this level, and for this share of its
variance. If not, holding subjects out would hardly change an error."""
MIN_SMALL_SUBJECTS, MAX_SUBJECT_ROWS = 20, 30
"""So many values, with so few rows each, are likelier to be subjects than districts."""
PLACES = re.compile(
    r"(?i)shop|store|site|branch|product|item|zip|post|region|district|city|area|type|categ"
)
"""Things that later rows will share, even if their column is named as a key."""
PEOPLE = re.compile(
    r"(?i)patient|subject|person|participant|respondent|student|user|customer|client|donor"
)
"""A few of these are subjects. A few of anything else, such as treatments, are a category."""
MAX_ROWS, MAX_CANDIDATES = 1500, 20
"""Enough to measure a correlation to a few hundredths, in a time that no table's size changes."""


@dataclass(frozen=True)
class Subject:
    """The column, and a code for each row. A row with no value is a subject of its own."""

    column: int
    units: np.ndarray
    named: bool
    """Whether its name is a key's."""
    doubtful: bool
    """Whether only that name speaks for it, while its values could be those of a category."""
    measures: bool
    """Whether it may also measure something, as a town's tax rate does, and so stays an input."""


def find_subject(problem: Problem, report: Reporter) -> Subject | None:
    """The likeliest such column."""
    source = problem.encoder.source
    # A column's first encoded column speaks for it: a number's value, a category's commonest level.
    first = np.unique(source, return_index=True)[1]
    places = first[random_rows(len(first), MAX_SAMPLED_COLUMNS)]
    found = []
    for j in _candidates(problem):
        report(0, "Looking for a column of subjects")
        if measured := _measure(problem, j, places):
            found.append(measured)
    # A subject's age or town is steady too, but less so than the subject itself.
    return max(found, key=lambda pair: pair[0])[1] if found else None


def _is_named(name: Hashable) -> bool:
    """Whether the name is a key's. "item_07" is one of a series of questions or counts."""
    return is_named_as_key(name) and not str(name)[-1].isdigit() and not PLACES.search(str(name))


def _candidates(problem: Problem) -> list[int]:
    """Text or whole numbers that repeat: those with a key's name, then those with most values."""
    encoder, classes = problem.encoder, problem.target.classes
    present = len(problem.inputs) - encoder.missing
    repeating = (encoder.distinct >= MIN_NAMED) & (encoder.distinct <= 0.9 * present)
    repeating &= np.isin(encoder.kinds, ("number", "category", "identifier"))
    numbers = np.flatnonzero(repeating & [holds_numbers(t) for t in problem.frame.dtypes])
    first = problem.frame.iloc[:100, numbers].to_numpy(float, na_value=0)
    repeating[numbers] = (first == np.round(first)).all(axis=0)
    # With no more values than there are classes, a column that sets the class is a leak.
    fewest = max(MIN_UNNAMED, 0 if classes is None else len(classes) + 1)
    ranked = [
        (not named, -encoder.distinct[j], j)
        for j in np.flatnonzero(repeating).tolist()
        if (named := _is_named(problem.names[j]))
        or (
            encoder.distinct[j] >= fewest
            and present[j] >= MIN_FILLED_SHARE * len(problem.inputs)
            and not is_named_as_measure(problem.names[j])
        )
    ]
    return [j for *_, j in sorted(ranked)[:MAX_CANDIDATES]]


def _measure(
    problem: Problem, j: int, places: np.ndarray
) -> tuple[tuple[bool, bool, float, bool], Subject] | None:
    """How well column ``j`` fits, as a key to sort by, if it looks like a subject at all."""
    column, source = problem.frame.iloc[:, j], problem.encoder.source
    numeric = holds_numbers(column.dtype)
    if numeric:
        codes = pd.factorize(column, sort=True)[0]
    else:
        codes, texts = to_levels(column)
        codes = np.where((texts == "")[codes], -1, codes)
    rows = _whole_subjects(codes)
    levels = np.unique(codes[rows], return_inverse=True)[1]
    if not len(rows) or levels.max() + 1 < MIN_NAMED:
        return None
    named, places = _is_named(column.name), places[source[places] != j]
    values = np.hstack([problem.inputs[np.ix_(rows, places)], problem.target.values[rows]])
    # Rows with one price or year are alike too, but so are those with the next. IDs that were
    # given out class by class are no measurement, though they run in the target's order.
    follows_target = not _variances(values[:, len(places) :], levels, False)[0].sum() > 1e-6
    ordered = numeric and not (named and (follows_target or PEOPLE.search(str(column.name))))
    inputs, target = np.split(_variances(values, levels, ordered), [len(places)], axis=1)
    shares = 1 - np.divide(*inputs[:, inputs[1] > 0])
    steady = int(np.sum(shares >= MIN_COLUMN_ICC))
    target_share = float(1 - target[0].sum() / target[1].sum()) if target[1].any() else 0.0
    if target_share < MIN_TARGET_ICC or not _beyond_chance(target_share, levels):
        return None
    n_values, blank = len(pd.unique(codes[codes >= 0])), codes < 0
    # Rows that share a car's horsepower are alike too, but it rises with other columns.
    correlation = _highest_squared_correlation(codes, problem, places) if ordered else 0.0
    rises = correlation > 8 / n_values
    numbers = column.dropna().to_numpy(float) if rises else np.zeros(1)
    thin_out = np.ptp(np.quantile(numbers, [0.25, 0.75])) < 0.3 * np.ptp(numbers)
    measures = correlation > 0.4 and 2 * n_values < np.ptp(numbers)
    if thin_out or (measures and 4 * n_values > len(numbers)):
        return None
    small = n_values >= MIN_SMALL_SUBJECTS and (~blank).sum() <= MAX_SUBJECT_ROWS * n_values
    small = small and not PLACES.search(str(column.name))
    # One steady column is only this one under other labels.
    alike = steady >= 2 and (4 if small else 2) * steady >= len(shares)
    # A target that is fixed for each value, and is not a smooth function of it, belongs to it.
    fixed = (
        small
        and target_share > 0.9999
        and target[1].sum() > values[:, len(places) :].var(axis=0).sum() / 4
    )
    if not (named or alike or fixed):
        return None
    many = n_values >= MIN_UNNAMED and (~blank).sum() <= MAX_SUBJECT_ROWS * n_values
    doubtful = not (alike or fixed or many or PEOPLE.search(str(column.name)))
    units = pd.factorize(np.where(blank, -1 - np.arange(len(codes)), codes))[0]
    fit = not doubtful, named, round(float(shares.mean()), 2) if len(shares) else 0.0, not numeric
    return fit, Subject(
        j,
        units,
        named,
        doubtful,
        measures=rises and not named and 2 * n_values < np.ptp(column.dropna().to_numpy(float)),
    )


def _highest_squared_correlation(codes: np.ndarray, problem: Problem, places: np.ndarray) -> float:
    """Of a column's ordered codes with the ranks of the target or of another column."""
    rows = np.flatnonzero(codes >= 0)
    rows = rows[random_rows(len(rows), MAX_ROWS)]
    others = np.hstack([problem.inputs[np.ix_(rows, places)], problem.target.values[rows]])
    ranks = stats.rankdata(others[:, np.ptp(others, axis=0) > 0], axis=0)
    correlations = stats.zscore(codes[rows]) @ stats.zscore(ranks) / len(rows)
    return float(np.square(correlations).max(initial=0))


def _whole_subjects(codes: np.ndarray) -> np.ndarray:
    """A sample of the rows whose value repeats, with several from each value that it takes."""
    sizes = np.bincount(codes + 1)
    sizes[0] = 0
    repeated = np.flatnonzero(sizes > 1)
    # A few values that happen to repeat, among many that do not, group nothing.
    if 4 * sizes[repeated].sum() < len(codes):
        return np.empty(0, int)
    chosen = np.zeros(len(sizes), bool)
    chosen[repeated[random_rows(len(repeated), MAX_ROWS // 5)]] = True
    rows = np.flatnonzero(chosen[codes + 1])
    return rows[random_rows(len(rows), MAX_ROWS)]


def _variances(values: np.ndarray, levels: np.ndarray, ordered: bool) -> np.ndarray:
    """Each column's variance within levels, and overall or, if ``ordered``, among neighbours."""
    values, n, sizes = values - values.mean(axis=0, dtype=float), len(levels), np.bincount(levels)
    means = sparse.csc_array((1 / sizes[levels], levels, np.arange(n + 1))) @ values
    squares = np.einsum("ij,ij->j", values, values)
    within = np.maximum(squares - sizes @ np.square(means), 0) / max(n - len(sizes), 1)
    total = squares / (n - 1)
    if ordered:
        # Second differences ignore a trend, and their median ignores gaps in the tails. For
        # independent normal means, that median is 2.73 times their variance.
        bends = np.median(np.square(np.diff(means, 2, axis=0)), axis=0)
        total = np.minimum(total, within + bends / 2.73)
    return np.array([within, total])


def _beyond_chance(share: float, levels: np.ndarray) -> bool:
    """The F test of a one-way analysis of variance, from the intraclass correlation."""
    between, within = int(levels.max()), len(levels) - int(levels.max()) - 1
    ratio = ((between + within) / max(1 - share, 1e-12) - within) / between
    return bool(stats.f.sf(ratio, between, within) < P_TARGET_ALIKE)
