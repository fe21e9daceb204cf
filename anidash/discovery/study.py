"""A checked table: the rows that are used, the columns that are tested, and the covariates."""

from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from anidash.checks.examination import examine
from anidash.checks.findings import Finding
from anidash.data import cells
from anidash.data.encoding import SET_ASIDE
from anidash.data.frames import as_frame
from anidash.data.limits import MAX_LEVELS, MIN_UNITS
from anidash.discovery.covariates import Covariate, read_covariate
from anidash.errors import InputError
from anidash.io.names import find_column
from anidash.parallel.progress import Reporter
from anidash.phrases import argument, counted, listing, quoted
from anidash.report.findings import sentence, with_option
from anidash.stats.basis import Curves, dummies, normal_scores, number_block, unit
from anidash.stats.folds import Plan
from anidash.targets.problem import Problem, prepare, stratified_sample
from anidash.targets.survival import Survival

MIN_ROWS = 10
"""As for the selector."""
MAX_ROWS = 20_000
MAX_CELLS = 10_000_000
"""A larger table is tested on a sample. 20,000 rows show a correlation of 0.03 at p = 0.00002."""
REPORTED = {
    "subject",
    "maybe subject",
    "blocks",
    "copies",
    "event",
    "sentinel",
    "code",
    "leak",
    "suspect",
}
"""The findings that bear on a test. The rest are advice on choosing columns."""


@dataclass(frozen=True)
class DiscoveryStudy:
    problem: Problem
    tested: np.ndarray
    """Positions in X of the columns that are tested. A *column* elsewhere is an index into this."""
    covariates: list[Covariate]
    outcomes: np.ndarray
    """(row, outcome): each target's normal scores or rank scores, or a mark for each class."""
    groups: np.ndarray | None
    excluded: dict[int, str]
    """The positions of the columns that name subjects or leak the target, with that cause."""
    notes: list[str]

    @property
    def classes(self) -> bool:
        return self.problem.target.classes is not None

    @property
    def survival(self) -> bool:
        """The outcome is then a rank score, whose mean alone is free of the censoring."""
        return self.problem.target.task == Survival.name

    @cached_property
    def names(self) -> list[Hashable]:
        return [self.problem.names[j] for j in self.tested]

    @cached_property
    def _first(self) -> np.ndarray:
        encoder = self.problem.encoder
        return np.searchsorted(encoder.source, np.arange(len(encoder.names) + 1))

    def kind(self, column: int) -> str:
        return self.problem.encoder.kinds[self.tested[column]]

    def series(self, column: int) -> pd.Series:
        return self.problem.frame.iloc[:, self.tested[column]]

    def numbers(self, column: int) -> np.ndarray | None:
        """The values of a number or a date, with NaN in the gaps."""
        read = {"number": cells.to_numbers, "date": cells.to_days}.get(self.kind(column))
        return None if read is None else read(self.series(column))

    def inputs(self, column: int) -> np.ndarray:
        """The column as the learners read it."""
        position = self.tested[column]
        return self.problem.inputs[:, self._first[position] : self._first[position + 1]]

    def curves(self, report: Reporter) -> Curves:
        def block(column: int) -> tuple[np.ndarray, np.ndarray]:
            if column % 100 == 0:
                report(column / len(self.tested), "Ranking the columns")
            encoded, numbers = self.inputs(column).astype(float), self.numbers(column)
            if numbers is None:
                return unit(encoded), np.ones(encoded.shape[1], bool)
            # Beyond its value, a date is encoded by its place in the day, the week and the year.
            columns = np.hstack([number_block(numbers), encoded[:, 1:]])
            return unit(columns), np.arange(columns.shape[1]) == 0

        return Curves.of(map(block, range(len(self.tested))))


def make_study(
    X: Any,
    y: Any,
    task: str,
    groups: Any,
    adjust_for: Hashable | Iterable[Hashable],
    rng: np.random.Generator,
    validation: str = "auto",
    literal: Collection[Hashable] = (),
) -> DiscoveryStudy:
    """Check the arguments of ``discover``, or raise InputError."""
    frame = as_frame(X)
    problem = prepare(frame, y, task=task, groups=groups, use="discover")
    named = _covariate_names(frame, adjust_for)
    examination = examine(problem, validation=validation, keep=named, literal=literal)
    problem, plan = examination.problem, examination.plan
    findings = [finding for finding in examination.findings if finding.kind in REPORTED]
    if plan.time_ordered:
        by = "from row to row" if plan.column is None else f"with {quoted(plan.column)}"
        independent = argument("validation", "validation='rows'")
        raise InputError(
            f"The target drifts {by}, and no test here is valid for a time series; use "
            f"{argument('select')}, or {independent} if the rows are independent."
        )
    if plan.chosen and plan.column is not None and plan.column in named:
        # As a covariate it is a batch, whose rows are compared with each other.
        findings = [finding for finding in findings if finding.kind != "subject"]
    elif plan.chosen and plan.kind != "rows":
        problem = replace(problem, groups=plan.units)
    # The encoder's notes are made again below, for the rows that are used.
    remade = {*problem.encoder.notes, *problem.target.notes}
    notes = [note for note in problem.notes if note not in remade]
    notes += [_note(finding, plan) for finding in findings]
    targets = problem.y

    def on_rows(
        rows: np.ndarray, weights: np.ndarray | None = None
    ) -> tuple[Problem, pd.DataFrame]:
        _require_rows(len(rows))
        codes = None if problem.groups is None else problem.groups[rows]
        table, kept = problem.frame.iloc[rows], targets.iloc[rows]
        task = problem.target.task
        given: dict[str, Any] = {"groups": codes, "sample_weight": weights}
        return prepare(table, kept, task=task, use="discover", **given), kept

    known = np.ones(len(targets), bool)
    for name in named:
        known &= np.isfinite(read_covariate(problem.frame[name]).values)
    if not known.all():
        # Filling a covariate's gaps would leave its effect in those rows.
        notes.append(f"Left out {counted((~known).sum(), 'row')} with no {listing(named, 'or')}.")
        problem, targets = on_rows(np.flatnonzero(known))
    _require_rows(len(targets))
    limit = int(np.clip(MAX_CELLS // problem.inputs.shape[1], 2_000, MAX_ROWS))
    if len(targets) > limit:
        sample, rows = stratified_sample(problem, limit, rng)
        notes.append(f"Tested a random sample of {len(rows):,} of the {len(targets):,} rows.")
        problem, targets = on_rows(rows, sample.weights)

    aside = np.isin(problem.encoder.kinds, SET_ASIDE)
    tested = [j for j, name in enumerate(problem.names) if not aside[j] and name not in named]
    tested = [j for j in tested if j not in examination.excluded]
    if not tested:
        raise InputError("No column is left to test; give columns beside those in adjust_for.")
    return DiscoveryStudy(
        problem,
        np.array(tested),
        [read_covariate(problem.frame[name]) for name in named],
        _outcomes(problem, targets, notes),
        _checked_groups(problem.groups),
        examination.excluded,
        notes + problem.target.notes + _encoder_notes(problem, tested),
    )


def _note(finding: Finding, plan: Plan) -> str:
    """Nothing is held out here, so a plan's finding gets other words."""
    if finding.kind in ("leak", "suspect"):
        return sentence(finding)
    if finding.kind not in ("subject", "blocks", "copies"):
        return with_option(finding)
    alike = {"blocks": "Neighbouring rows are alike", "copies": "Many rows are copies of others"}
    cause = alike.get(finding.kind, f"Rows with the same {quoted(plan.column)} are alike")
    return with_option(
        finding, f"{cause}, so the rows count as {plan.n_units:,} independent pieces of evidence."
    )


def _require_rows(count: int) -> None:
    if count < MIN_ROWS:
        raise InputError(
            f"The table has {counted(count, 'usable row')}, too few to test; "
            f"give at least {MIN_ROWS}, and preferably hundreds."
        )


def _covariate_names(
    frame: pd.DataFrame, adjust_for: Hashable | Iterable[Hashable]
) -> list[Hashable]:
    if adjust_for is None:
        return []
    given = (
        list(adjust_for)
        if isinstance(adjust_for, Iterable) and not isinstance(adjust_for, str)
        else [adjust_for]
    )
    is_data = isinstance(adjust_for, pd.DataFrame) or len(given) > frame.shape[1]
    if is_data or not all(isinstance(name, Hashable) for name in given):
        raise InputError(
            "adjust_for takes names of columns; put the covariates in X and name them."
        )
    labels = list(frame.columns)

    def find(name: Any) -> Hashable:
        is_position = isinstance(name, int | np.integer) and name not in labels
        return labels[name] if is_position and 0 <= name < len(labels) else find_column(frame, name)

    return list(dict.fromkeys(map(find, given)))


def _checked_groups(groups: np.ndarray | None) -> np.ndarray | None:
    if groups is None or groups.max() + 1 == len(groups):
        return None
    if groups.max() + 1 < MIN_UNITS:
        raise InputError(
            f"There are only {groups.max() + 1} groups, too few for any test; give at least "
            f"{MIN_UNITS}, or name the column in {argument('adjust_for')} if these are batches, "
            "not subjects."
        )
    return groups


def _outcomes(problem: Problem, targets: pd.DataFrame, notes: list[str]) -> np.ndarray:
    labels = problem.target.labels
    if problem.target.task == Survival.name:
        return problem.target.values.astype(float)
    if labels is None:
        return np.column_stack(
            [normal_scores(cells.to_numbers(column)) for _, column in targets.items()]
        )
    place = np.argsort(-np.bincount(labels), kind="stable").argsort()
    if len(place) > MAX_LEVELS + 1:
        notes.append(
            f"The target {quoted(targets.columns[0])} has {len(place):,} classes; the tests pool "
            f"all but the {MAX_LEVELS} most common."
        )
    return dummies(np.minimum(place, MAX_LEVELS)[labels])


def _encoder_notes(problem: Problem, tested: list[int]) -> list[str]:
    """The encoder fills gaps for the learners, but the tests do not, so that note is replaced."""
    replaced = problem.encoder.filling_notes
    notes = [note for note in problem.encoder.notes if note not in replaced]
    if gaps := [problem.names[j] for j in tested if problem.encoder.missing[j]]:
        notes.append(
            f"There are missing values in {listing(gaps, most=3)}. Being missing counts as a "
            "value, so a column can be related to the target through its missing values alone."
        )
    return notes
