"""The size and direction of a column's relation with the target, in the target's own units.

An effect is the gap between two sets of rows, such as a column's top and bottom thirds, after the
covariates. Of a few such gaps the clearest is told, so a weak column's effect is overstated.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from anidash.data import cells
from anidash.discovery.covariates import covariate_basis
from anidash.discovery.study import DiscoveryStudy
from anidash.parallel.progress import Reporter
from anidash.phrases import quoted
from anidash.stats.basis import span, unit, without

Z_OVER_TREND = 1.5
"""Standard errors by which another gap must beat the plain trend's to be told in its place."""
NONE = (np.nan, "", "")


@dataclass(frozen=True)
class Contrast:
    high: np.ndarray
    low: np.ndarray
    """Masks of the two sets of rows."""
    words: str
    directions: tuple[str, str]
    """What to call it if the target is higher in ``high``, and if it is lower."""
    handicap: float = 0.0


@dataclass(frozen=True)
class _Gauge:
    """The target as (row, measure) residuals, each row multiplied by the root of its weight."""

    root: np.ndarray
    basis: np.ndarray
    told: np.ndarray
    judged: np.ndarray
    """Of length 1, and by ranks, so that one wild value does not choose what is told."""
    subjects: list[str]
    n_means: int
    classes: bool
    follow_up: np.ndarray | None = None
    """For survival, each row's (event, time)."""
    shares: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    """For classes, each row's marks of those that are told."""

    def tell(self, contrasts: list[Contrast]) -> tuple[float, str, str]:
        best, result = -np.inf, NONE
        for contrast in contrasts:
            marks = (
                np.column_stack([contrast.high, ~(contrast.high | contrast.low)])
                * self.root[:, None]
            )
            high, neither = without(marks, self.basis).T
            if (length := neither @ neither) > 1e-9:
                high = high - neither * (neither @ high) / length
            if (length := high @ high) < 1e-9:
                continue
            clarity = np.abs(high @ self.judged) * np.sqrt(len(high) / length) - contrast.handicap
            clarity[self.n_means :] -= Z_OVER_TREND
            if clarity.max() > best:
                best, measure = clarity.max(), int(clarity.argmax())
                result = self._words(
                    contrast, measure, float(high @ self.told[:, measure] / length)
                )
        return result

    def _words(self, contrast: Contrast, measure: int, gap: float) -> tuple[float, str, str]:
        if self.follow_up is not None:
            return self._rates(contrast, gap)
        note = ""
        if self.classes and abs(gap) > 1:
            # Where the covariates nearly settle the class, a linear adjustment extrapolates.
            high, low = (
                np.average(self.shares[rows, measure], 0, self.root[rows] ** 2)
                for rows in (contrast.high, contrast.low)
            )
            gap, note = float(high - low), ", before adjustment"
        size = f"{100 * abs(gap):.1f} points" if self.classes else _number(abs(gap))
        sentence = f"{self.subjects[measure]} is {size} {'lower' if gap < 0 else 'higher'}"
        direction = "spread" if measure >= self.n_means else contrast.directions[gap < 0]
        return gap, direction, f"{sentence} {contrast.words}{note}."

    def _rates(self, contrast: Contrast, gap: float) -> tuple[float, str, str]:
        """The ratio of events for the time at risk. Half an event is added, to keep it finite."""
        assert self.follow_up is not None
        (events, time), (others, other_time) = (
            self.follow_up[rows].sum(axis=0) for rows in (contrast.high, contrast.low)
        )
        ratio = float((events + 0.5) / (others + 0.5) * other_time / (time or np.inf))
        adjusted = ", before adjustment" if self.basis.shape[1] > 1 else ""
        words = contrast.words.replace(" than ", " as ")
        sentence = f"The event rate is {_number(ratio)} times as high {words}{adjusted}."
        return ratio, contrast.directions[gap < 0], sentence


def effects(study: DiscoveryStudy, report: Reporter) -> list[tuple[float, str, str]]:
    """For each column: the gap, a word for its direction, and a sentence."""
    gauge, result = _gauge(study), []
    for column in range(len(study.tested)):
        if column % 100 == 0:
            report(column / len(study.tested), "Measuring the effects")
        numbers = study.numbers(column)
        contrasts = (
            _of_levels(*cells.to_written_levels(study.series(column)), gauge)
            if numbers is None
            else _of_numbers(numbers, study.kind(column) == "date")
        )
        result.append(gauge.tell(list(contrasts)))
    return result


def _gauge(study: DiscoveryStudy) -> _Gauge:
    target, root = study.problem.target, np.sqrt(study.problem.weights)[:, None]
    n_rows = len(root)
    n_units = n_rows if study.groups is None else int(study.groups.max()) + 1
    curves = np.hstack(
        [
            np.full((n_rows, 1), n_rows**-0.5),
            covariate_basis(study.covariates, study.outcomes, study.classes, n_units),
        ]
    )
    basis = span(curves * root)
    if study.survival:
        scores, follow_up = without(study.outcomes * root, basis), study.problem.y.to_numpy()
        return _Gauge(root[:, 0], basis, scores, unit(scores), [], 1, False, follow_up)
    if target.classes is not None:
        # Of two classes, the second is the one that is usually meant: 1, true or yes.
        first = int(len(target.classes) == 2)
        told = without(target.values[:, first:] * root, basis)
        subjects = [f"The share of {quoted(name)}" for name in target.classes[first:]]
        marks = target.values[:, first:]
        return _Gauge(
            root[:, 0], basis, told, unit(told), subjects, len(subjects), True, shares=marks
        )
    means = [
        without(values * root, basis) for values in (target.values * target.scale, study.outcomes)
    ]
    told, judged = (np.hstack([centred, without(np.abs(centred), basis)]) for centred in means)
    names, n_means = list(map(quoted, target.names)), len(target.names)
    subjects = [f"The mean of {name}" for name in names]
    subjects += [f"The mean distance of {name} from its mean" for name in names]
    return _Gauge(root[:, 0], basis, told, unit(judged), subjects, n_means, study.classes)


def _of_numbers(values: np.ndarray, is_date: bool) -> Iterator[Contrast]:
    known = np.isfinite(values)
    if not known.all():
        yield Contrast(
            ~known, known, "where the column is missing", ("missing", "missing"), Z_OVER_TREND
        )
    values, ordered = np.where(known, values, np.nan), np.sort(values[known])
    if ordered[0] == ordered[-1]:
        return
    low, high = ordered[(len(ordered) - 1) // 3], ordered[-1 - (len(ordered) - 1) // 3]
    if low == high and high < ordered[-1]:
        high = ordered[ordered > low][0]
    elif low == high:
        low = ordered[ordered < high][-1]
    top, bottom = values >= high, values <= low
    a, b = _bounds(low, high, is_date)
    below = a if low == ordered[0] else f"{a} or {'earlier' if is_date else 'less'}"
    above = b if high == ordered[-1] else f"{b} or {'later' if is_date else 'more'}"
    yield Contrast(
        top, bottom, f"where the column is {above} than where it is {below}", ("up", "down")
    )
    if (middle := known & ~top & ~bottom).any():
        words = f"where the column is {below}, or {above}, than in between"
        yield Contrast(top | bottom, middle, words, ("U", "inverted U"), Z_OVER_TREND)


def _of_levels(codes: np.ndarray, texts: np.ndarray, gauge: _Gauge) -> Iterator[Contrast]:
    counts = np.bincount(codes, minlength=len(texts))
    names = [quoted(text) if text else "missing" for text in texts]
    present = np.flatnonzero(counts)
    truths = {**cells.TRUTH, "0": False, "1": True}
    meant = {truths.get(texts[level].lower()): level for level in present}
    if len(present) == 2 and set(meant) == {True, False}:
        no, yes = meant[False], meant[True]
        words = f"where the column is {texts[yes]} than where it is {texts[no]}"
        yield Contrast(codes == yes, codes == no, words, ("up", "down"))
        return
    # In standard errors, so that a level of two rows is not the highest by luck.
    sums = np.array([np.bincount(codes, outcome, len(texts)) for outcome in gauge.judged.T])
    deviates = sums[:, present] / np.sqrt(counts[present])
    clearest = deviates[np.argsort(-np.ptp(deviates, axis=1), kind="stable")[:2]]
    for by_level in clearest:
        high, low = present[by_level.argmax()], present[by_level.argmin()]
        words = f"where the column is {names[high]} than where it is {names[low]}"
        yield Contrast(codes == high, codes == low, words, ("by level", "by level"))


def _bounds(low: float, high: float, is_date: bool) -> tuple[str, str]:
    if is_date:
        moments = np.rint(np.array([low, high]) * 86_400).astype(np.int64).astype("datetime64[s]")
        first, last = np.datetime_as_string(moments, "D" if high - low >= 2 else "s").tolist()
        return first, last
    # Enough digits to show two of the gap between them.
    digits = int(np.clip(2 + np.log10(max(abs(low), abs(high)) / (high - low)), 3, 15))
    return _number(low, digits), _number(high, digits)


def _number(value: float, digits: int = 3) -> str:
    if not 10 ** (digits - 1) <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    # Four digits may be a year.
    return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.0f}"
