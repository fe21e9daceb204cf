"""Columns that alone give the target away.

One sort of each column finds the few in which neighbouring rows have the same target. Each of those
is then tried on held-out rows, with a model too small to learn single rows by heart.
"""

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import gammaln
from scipy.stats import rankdata
from sklearn.tree import DecisionTreeClassifier

from anidash.checks.duplicates import MAX_FITTED_ROWS, SAMPLE_CELLS, random_rows
from anidash.checks.serial import P_VALUE
from anidash.data.cells import find_gaps, to_levels, to_numbers
from anidash.data.identifiers import is_named_as_measure
from anidash.data.limits import MAX_LEVELS
from anidash.parallel.progress import Reporter
from anidash.stats.folds import N_FOLDS
from anidash.targets import survival
from anidash.targets.problem import Problem
from anidash.targets.survival import Survival

MIN_ROWS = 20
MAX_CANDIDATES = 100
CLASS_ERRORS_LEFT = 0.03
VARIATION_LEFT = 0.01
MESSAGE = "Looking for columns that give the target away"


def leaking_columns(problem: Problem, report: Reporter) -> list[tuple[int, float]]:
    """Columns, best first, with the share of rows or of variation that each predicts."""
    n, labels = len(problem.inputs), problem.target.labels
    columns = np.unique(problem.encoder.source)
    # A lone column is meant to predict the target.
    if n < MIN_ROWS or len(columns) == 1:
        return []
    rows = random_rows(n, MAX_FITTED_ROWS) if labels is None else _rows_of_each_class(labels)
    if len(rows) < MIN_ROWS:
        return []
    units = (
        np.arange(len(rows)) if problem.groups is None else pd.factorize(problem.groups[rows])[0]
    )
    targets = rankdata(problem.target.values[rows], axis=0).T if labels is None else [labels[rows]]

    shares: dict[int, float] = {}
    for y in targets:
        for j in _candidates(problem, columns, rows, y, report):
            report(0, MESSAGE)
            x, coded = _values(problem, j, rows), _is_code(problem, j, rows)
            if labels is None:
                share = _variation_told(x, y, coded, units)
            else:
                share = _classes_told(x, y, coded, units, len(columns))
            if share > shares.get(j, 0):
                shares[j] = share
    return sorted(shares.items(), key=lambda pair: -pair[1])


def filled_afterwards(problem: Problem) -> list[int]:
    """Columns that have a value only for one outcome, and for most of its rows: a reason for
    cancelling, or the kind of a claim. For a number, the outcomes are its median or not."""
    labels, encoder = problem.target.labels, problem.encoder
    if problem.target.task == Survival.name:
        labels = problem.y.iloc[:, 0].to_numpy(int)
    elif labels is None:
        values = problem.target.values[:, 0]
        labels = (values != np.median(values)) * 1
    counts, n = np.bincount(labels), len(labels)
    # Only so many filled cells could all be of one outcome.
    few = n - encoder.missing <= counts.max()
    found = []
    for j in np.intersect1d(np.flatnonzero(few), encoder.source).tolist():
        filled = np.bincount(
            labels[~find_gaps(problem.frame.iloc[:, j], encoder.kinds[j])], minlength=len(counts)
        )
        outcome, count = filled.argmax(), filled.sum()
        only = filled[outcome] >= max(0.99 * count, counts[outcome] / 2)
        if only and stats.hypergeom.sf(filled[outcome] - 1, n, counts[outcome], count) < 1e-9:
            found.append(j)
    return found


def is_a_dose(problem: Problem, j: int) -> bool:
    """Whether a number's values go with a numeric target in the rows where it is filled in.

    Its gaps may then mean "none", as the size of a solar panel is blank for a house without one.
    """
    if problem.encoder.kinds[j] != "number" or "log_target" not in problem.kind.allows:
        return False
    values = to_numbers(problem.frame.iloc[:, j])
    filled = np.isfinite(values)
    return bool(stats.spearmanr(values[filled], problem.target.values[filled, 0]).pvalue < P_VALUE)


def follow_up_columns(problem: Problem) -> list[int]:
    """Columns that are known only once follow-up has ended.

    Beside a survival target, those repeat its event or its time; the time of another event does so
    in all rows that had neither. Beside an event alone, it is a time so named, that events cut
    short.
    """
    frame, encoder, first = problem.frame, problem.encoder, problem.y.iloc[:, 0]
    used = np.unique(encoder.source).tolist()
    if problem.target.task != Survival.name:
        if not (survival.is_named(first.name, survival.EVENT) and survival.is_flag(first)):
            return []
        named = [j for j in used if survival.is_named(problem.names[j], survival.FOLLOW_UP)]
        return [j for j in named if _is_cut_short(frame.iloc[:, j], survival.likely_events(first))]
    rows = random_rows(len(frame), MAX_FITTED_ROWS)
    event, time = problem.y.to_numpy()[rows].T
    # Small counts, such as months, meet other small counts by chance.
    other_rows, ranks, found = np.roll(time, 1), rankdata(time), []
    for j in used:
        if encoder.kinds[j] == "number" and encoder.distinct[j] > 3:
            values = np.nan_to_num(to_numbers(frame.iloc[rows, j]))
            same = np.mean(values == time) - np.mean(values == other_rows)
            if same > 0.3 or np.abs(rankdata(values) - ranks).mean() < 0.01 * len(rows):
                found.append(j)
        elif encoder.distinct[j] <= 3:
            codes = to_levels(frame.iloc[rows, j])[0]
            if len(np.unique(2 * codes + event)) == len(np.unique(codes)) > 1 and np.ptp(event):
                found.append(j)
    return found


def _is_cut_short(column: pd.Series, events: np.ndarray) -> bool:
    """A planned term, such as a loan's, has few values. The events must come clearly sooner."""
    if not survival.is_duration(column) or column.nunique() < MIN_ROWS or not np.ptp(1 * events):
        return False
    times = to_numbers(column)
    test = stats.mannwhitneyu(times[events], times[~events], alternative="less", nan_policy="omit")
    return bool(test.pvalue < P_VALUE)


def counts_the_rows(problem: Problem, j: int) -> bool:
    """Whether a column holds whole numbers that only rise, or only fall, down the rows."""
    column = problem.frame.iloc[:, j]
    if problem.encoder.kinds[j] != "number" or is_named_as_measure(column.name):
        return False
    steps = np.diff(to_numbers(column))
    return bool((steps % 1 == 0).all() and ((steps > 0).all() or (steps < 0).all()))


def _rows_of_each_class(labels: np.ndarray) -> np.ndarray:
    """A sample in which a rare class keeps its rows, unless it has one: that cannot be held out."""
    counts, rows = np.bincount(labels), random_rows(len(labels), len(labels))
    place = pd.Series(rows).groupby(labels[rows]).cumcount().to_numpy()
    return rows[(place < max(MAX_FITTED_ROWS // len(counts), 10)) & (counts[labels[rows]] > 1)]


def _values(problem: Problem, j: int, rows: np.ndarray) -> np.ndarray:
    if problem.encoder.kinds[j] == "category":
        return to_levels(problem.frame.iloc[:, j].take(rows))[0].astype(float)
    return problem.inputs[rows, np.searchsorted(problem.encoder.source, j)].astype(float)


def _is_code(problem: Problem, j: int, rows: np.ndarray) -> bool:
    """Whether values may be labels, whose order means nothing."""
    few = problem.encoder.distinct[j] <= min(MAX_LEVELS, len(rows) / 5)
    return problem.encoder.kinds[j] == "category" or (
        few and problem.frame.iloc[:, j].dtype.kind in "iu"
    )


def _candidates(
    problem: Problem, columns: np.ndarray, rows: np.ndarray, y: np.ndarray, report: Reporter
) -> list[int]:
    """Columns in whose order the target changes far less often, or less, than by chance."""
    classes = problem.target.labels is not None
    by_chance = 1 - np.sum((np.bincount(y) / len(y)) ** 2) if classes else 2 * y.var()
    first = np.searchsorted(problem.encoder.source, columns)
    changes = np.empty(len(columns))
    step = max(SAMPLE_CELLS // 4 // len(rows), 1)
    for start in range(0, len(columns), step):
        report(0, MESSAGE)
        part = slice(start, start + step)
        values = np.ascontiguousarray(problem.inputs[np.ix_(rows, first[part])].T)
        for i, j in enumerate(columns[part]):
            if problem.encoder.kinds[j] == "category":
                values[i] = _values(problem, j, rows)
        steps = np.diff(y[values.argsort(axis=1, kind="stable")], axis=1)
        changes[part] = (steps != 0 if classes else steps**2).mean(axis=1)
    best = np.argsort(changes, kind="stable")[:MAX_CANDIDATES]
    return columns[best[changes[best] < 0.4 * by_chance]].tolist()


def _held_out(units: np.ndarray) -> list[np.ndarray]:
    folds = units % N_FOLDS
    return [folds == fold for fold in np.unique(folds)] if folds.any() else []


def _level_means(codes: np.ndarray, y: np.ndarray, test: np.ndarray) -> np.ndarray:
    means = pd.DataFrame(y[~test]).groupby(codes[~test]).mean()
    return means.reindex(codes[test]).fillna(means.mean()).to_numpy()


def _classes_told(
    x: np.ndarray, y: np.ndarray, coded: bool, units: np.ndarray, n_columns: int
) -> float:
    """The share of held-out rows predicted rightly, or 0 for a column that is no leak."""
    counts = np.bincount(y)
    borders, others = np.count_nonzero(counts) - 1, len(y) - counts.max()
    # A held-out row right at a border between classes can fall on either side of it.
    allowed = min(max(CLASS_ERRORS_LEFT * others, 2 * borders), others / 4)
    errors, folds = 0, _held_out(units)
    for test in folds:
        if coded:
            guess = _level_means(x, np.eye(len(counts), dtype=np.float32)[y], test).argmax(axis=1)
        else:
            # Leaves for a class on both sides of another, and for imputed values in the middle.
            tree = DecisionTreeClassifier(max_leaf_nodes=2 * borders + 2, random_state=0)
            guess = tree.fit(x[~test, None], y[~test]).predict(x[test, None])
        errors += (guess != y[test]).sum()
        if errors > allowed:
            return 0.0
    # Among many columns, one sorts a few rows or groups by luck. Each cut and error helps it.
    sizes = np.bincount(np.unique(np.column_stack([y, units]), axis=0)[:, 0])
    n, wrong = sizes.sum(), errors / len(y)
    orders = gammaln(n + 1) - gammaln(sizes + 1).sum()
    lucky = (wrong * n + borders) * np.log(n) + np.log(20 * n_columns)
    return 1 - wrong if folds and orders > lucky else 0.0


def _variation_told(x: np.ndarray, ranks: np.ndarray, coded: bool, units: np.ndarray) -> float:
    """The share of the variation in held-out ranks predicted, or 0 for a column that is no leak.

    Ranks make a logarithm of the target as plain as a copy, and one large value no evidence.
    """
    folds = _held_out(units)
    if not folds or np.sum(ranks != np.median(ranks)) < MIN_ROWS / 2:
        return 0.0
    line = np.column_stack([rankdata(x), np.ones(len(x))])
    by_line = by_level = 0.0
    for test in folds:
        slope = np.linalg.lstsq(line[~test], ranks[~test], rcond=None)[0]
        by_line += np.square(line[test] @ slope - ranks[test]).sum()
        if coded:
            by_level += np.square(_level_means(x, ranks, test)[:, 0] - ranks[test]).sum()
    left = min(by_line, by_level if coded else np.inf) / len(ranks) / ranks.var()
    return 1 - left if left <= VARIATION_LEFT else 0.0
