"""What a person should know about a table before trusting a ranking of its columns."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from anidash.checks.copies import MANY, Copies, find_copies
from anidash.checks.dummies import dummy_sets
from anidash.checks.duplicates import NEAR, duplicate_columns, spectra
from anidash.checks.leaks import leaking_columns
from anidash.checks.sentinels import coded_columns, codes_among
from anidash.checks.subjects import Subject, find_subject
from anidash.data.cells import holds_numbers, to_numbers
from anidash.data.columns import as_frame
from anidash.data.encoding import fit_encoder
from anidash.data.limits import FEWEST_UNITS
from anidash.data.problem import Problem
from anidash.parallel.progress import SILENT, Reporter
from anidash.phrases import counted, listing, quoted
from anidash.validation.folds import TIME_BLOCKS

SMALL_CLASS = 5
MOST_OF_A_KIND = 10
LONG_TAIL = 0.04
"""The share of rows that hold half of the target's variance: 12% of a normal target's do, 5% of an
exponential one's, and 1% to 3% of a standard log-normal one's."""
FEW_ROWS = 1 / 3
"""Effective rows over rows. Exponential weights leave a half, and are no cause for alarm."""


@dataclass(frozen=True)
class Finding:
    """One warning; docs/warnings.md lists them.

    ``kind`` is "subject", "leak", "code", "identifier", "constant", "spectrum", "duplicate",
    "dummies", "duplicate rows", "long tail", "weights" or "small class". ``columns`` are of X, so
    a finding about the target has none.
    """

    kind: str
    columns: tuple[Hashable, ...]
    sentence: str
    value: float | str | None = None
    """What the remedy needs: the code, a name for the bundle of dummies, the effective number of
    rows, or "log" for a long tail whose logarithm is on offer."""


def inspect(
    problem: Problem,
    report: Reporter = SILENT,
    copies_joined: bool = False,
    *,
    offer_log: bool = False,
    bundled: Collection[Hashable] = (),
) -> list[Finding]:
    """Warnings about a table, the gravest first.

    ``copies_joined`` says that the caller holds duplicate rows out together, so needs no advice.
    ``offer_log`` says that it takes ``log_target``. Dummies that are ``bundled`` get no warning.
    """
    start = report.part(0, 0)
    subject, copies = find_subject(problem, start), find_copies(problem, start)
    # Among a subject's own rows, its ID and all that is steady would seem to give the target away.
    alike = subject or copies
    apart = replace(problem, groups=alike.units) if alike and problem.groups is None else problem
    leaks = _leaks(apart, start, None if subject is None else subject.column)
    target_codes, dummies = _target_codes(problem), dummy_sets(problem)
    return [
        *_subject(problem, subject),
        *leaks,
        *target_codes,
        *_codes(problem),
        *_set_aside(problem),
        *_duplicates(problem, report, [members for _, members in dummies]),
        *_dummies(problem, dummies, set(bundled)),
        *_duplicate_rows(problem, copies, copies_joined),
        *([] if target_codes else _long_tails(problem, offer_log)),
        *_weights(problem),
        *_small_classes(problem),
    ]


def describe(frame: pd.DataFrame) -> pd.DataFrame:
    """Each column's kind, and its counts of missing and of distinct values."""
    encoder = fit_encoder(as_frame(frame))
    counts = {"kind": encoder.kinds, "missing": encoder.missing, "distinct": encoder.distinct}
    return pd.DataFrame(counts, index=frame.columns)


def _subject(problem: Problem, subject: Subject | None) -> list[Finding]:
    if subject is None:
        return []
    name = problem.names[subject.column]
    evidence = (
        f"rows that share one are alike in at least {subject.steady_columns} other columns"
        if subject.steady_columns > 1
        else f"they account for about {subject.target_share:.0%} of the target's variance"
    )
    sentence = (
        f"{quoted(name)} looks like a subject ID: its {subject.n_values:,} values repeat, and "
        f"{evidence}. If the answer must hold for new subjects, use it as groups (groups=, "
        "--groups), so that each one's rows are held out together."
    )
    return [Finding("subject", (name,), sentence)]


def _code(code: float, where: str, count: int, columns: tuple[Hashable, ...]) -> Finding:
    # A float32 column's 999.9 would otherwise be spelled 999.900024414062.
    text = f"{code:.15g}" if code % 1 == 0 else f"{code:.7g}"
    sentence = (
        f"{text} stands apart from the other values of {where}, in {counted(count, 'cell')}. If it "
        f"is a code for a missing value, empty those cells, or read the file with missing=[{text}] "
        f"(--missing={text})."
    )
    return Finding("code", columns, sentence, float(text))


def _codes(problem: Problem) -> list[Finding]:
    findings = []
    for code, places in coded_columns(problem).items():
        names = tuple(problem.names[j] for j, _ in places)
        findings.append(_code(code, listing(names), sum(count for _, count in places), names))
    return _shortened(findings, "also hold values that stand apart, as codes do")


def _target_codes(problem: Problem) -> list[Finding]:
    return [
        _code(code, f"the target {quoted(name)}", count, ())
        for name, column in problem.y.items()
        if problem.target.classes is None or holds_numbers(column.dtype)
        for code, count in codes_among(to_numbers(column))
    ]


def _leaks(problem: Problem, report: Reporter, subject: int | None) -> list[Finding]:
    what = "of held-out rows' classes" if problem.target.classes is not None else "of its variation"
    findings = [
        Finding(
            "leak",
            (problem.names[j],),
            f"{quoted(problem.names[j])} alone gives the target away (it predicts "
            f"{np.floor(1000 * share) / 10:g}% {what}); leave it out if it is made from the target "
            "or known only afterwards.",
        )
        for j, share in leaking_columns(problem, report)
        if j != subject
    ]
    return _shortened(findings, "also give the target away, each alone")


def _set_aside(problem: Problem) -> list[Finding]:
    findings = []
    for kind, one, several in (
        (
            "identifier",
            "looks like an identifier or free text",
            "look like identifiers or free text",
        ),
        ("constant", "is constant", "are constant"),
    ):
        names = [n for n, k in zip(problem.names, problem.encoder.kinds, strict=True) if k == kind]
        if names:
            verb = f"{one}, so it was" if len(names) == 1 else f"{several}, so they were"
            sentence = f"{listing(names, most=20)} {verb} set aside."
            if kind == "identifier":
                sentence += (
                    " To use such a column, read it as a number or a category with types= or "
                    "--types."
                )
            findings.append(Finding(kind, tuple(names), sentence))
    return findings


def _duplicates(problem: Problem, report: Reporter, dummies: list[list[int]]) -> list[Finding]:
    sets, findings = duplicate_columns(problem, report), []
    near = {j for members, exact in sets if not exact for j in members}
    runs = [(run, r) for run, r in (spectra(problem) if near else ()) if near.intersection(run)]
    explained = [{j for run, _ in runs for j in run}, *map(set, dummies)]
    for members, exact in sets:
        if not any(known.issuperset(members) for known in explained):
            names = tuple(problem.names[j] for j in members)
            what = "duplicates: they say" if exact else "near-duplicates: they say nearly"
            sentence = f"{listing(names, most=20)} are {what} the same."
            findings.append(Finding("duplicate", names, sentence))
    return [
        *_spectrum(problem, runs),
        *_shortened(findings, "also have duplicates or near-duplicates"),
    ]


def _spectrum(problem: Problem, runs: list[tuple[list[int], float]]) -> list[Finding]:
    if not runs:
        return []
    longest, correlation = max(runs, key=lambda pair: (pair[1] >= NEAR, len(pair[0])))
    first, last = (quoted(problem.names[longest[end]]) for end in (0, -1))
    more = f" The same goes for {counted(len(runs) - 1, 'more run')} of columns." * (len(runs) > 1)
    sentence = (
        f"The {len(longest):,} columns from {first} to {last} vary smoothly, like a spectrum: "
        f"neighbours typically correlate at {np.floor(1e4 * correlation) / 1e4:g}. Read a chosen "
        f"column as a band, for which a neighbour may do as well.{more}"
    )
    return [Finding("spectrum", tuple(problem.names[j] for run, _ in runs for j in run), sentence)]


def _dummies(
    problem: Problem, sets: list[tuple[str, list[int]]], bundled: set[Hashable]
) -> list[Finding]:
    findings, taken = [], set(problem.names)
    for stem, members in sets:
        names = tuple(problem.names[j] for j in members)
        if bundled.isdisjoint(names):
            bundle = stem if stem and stem not in taken else f"{names[0]} to {names[-1]}"
            taken.add(bundle)
            sentence = (
                f"{listing(names)} look like dummies of one category: no row has two of them. "
                "To have the selector keep or drop them as one, name them in bundles= (--bundles)."
            )
            findings.append(Finding("dummies", names, sentence, bundle))
    return _shortened(findings, "also look like dummies, of other categories")


def _shortened(findings: list[Finding], predicate: str) -> list[Finding]:
    """The first few, and one finding for all the rest."""
    if len(findings) <= MOST_OF_A_KIND + 1:
        return findings
    rest = tuple(name for finding in findings[MOST_OF_A_KIND:] for name in finding.columns)
    summary = Finding(findings[0].kind, rest, f"{listing(rest)} {predicate}.")
    return [*findings[:MOST_OF_A_KIND], summary]


def _duplicate_rows(problem: Problem, copies: Copies | None, joined: bool) -> list[Finding]:
    if copies is None:
        return []
    n, n_sets = len(problem.inputs), int(copies.units.max()) + 1
    repeats, others = n - n_sets, "others"
    if problem.groups is not None:
        # Copies within one group are held out together.
        repeats = len(pd.unique(problem.groups * n_sets + copies.units)) - n_sets
        others = "rows in other groups"
        if repeats < max(3, MANY * n):
            return []
    differing = [problem.names[j] for j in copies.differing]
    what = "duplicates" if copies.exact else "near-copies"
    but = f" in every column but {listing(differing)}" if differing else ""
    unseen = ""
    if copies.label is not None:
        unseen = (
            f" So the answer is for new values of {quoted(problem.names[copies.label])}; if the "
            "same ones will recur, keep that column (keep=, --keep)."
        )
    sentence = f"{repeats:,} of {n:,} rows are {what} of {others}{but}" + (
        f"; each was held out together with its copies.{unseen}"
        if joined and problem.groups is None and n_sets >= FEWEST_UNITS
        else ", which can make held-out error look better than it is; remove them, or put copies "
        "in one group."
    )
    return [Finding("duplicate rows", (), sentence)]


def _long_tails(problem: Problem, offer_log: bool) -> list[Finding]:
    if problem.target.classes is not None:
        return []
    # The logarithm is taken of every target or of none.
    offer = offer_log and all(to_numbers(column).min() > 0 for _, column in problem.y.items())
    findings, n = [], len(problem.inputs)
    for name, values in zip(problem.target.names, problem.target.values.T, strict=True):
        squares = np.sort(np.square(values, dtype=float))[::-1].cumsum()
        few = int(np.searchsorted(squares, squares[-1] / 2)) + 1
        if squares[-1] > 0 and few <= LONG_TAIL * n:
            # A logarithm draws in only the upper tail.
            log = offer and values.max() > -values.min()
            remedy = (
                "If relative errors matter more, use log_target=True (--log-target)."
                if log
                else "Check those rows, or put the target on a scale that draws them in."
            )
            sentence = (
                f"The target {quoted(name)} has a long tail: half of its variance comes from "
                f"{few:,} of {n:,} rows, so squared error depends heavily on them. {remedy}"
            )
            findings.append(Finding("long tail", (), sentence, "log" if log else None))
    return findings[:MOST_OF_A_KIND]


def _weights(problem: Problem) -> list[Finding]:
    weights = problem.sample_weights
    # Kish's effective sample size.
    effective = float(weights.sum() ** 2 / (weights @ weights))
    if effective > FEW_ROWS * len(weights):
        return []
    sentence = (
        f"The sample weights are so uneven that the effective number of rows is {effective:,.0f} "
        f"of {len(weights):,}, which makes errors and choices less sure; cap the largest weights "
        "if you can."
    )
    return [Finding("weights", (), sentence, effective)]


def _small_classes(problem: Problem) -> list[Finding]:
    labels, classes = problem.target.labels, problem.target.classes
    if labels is None or classes is None:
        return []
    findings = []
    small = np.bincount(labels) < SMALL_CLASS
    lone = np.zeros_like(small)
    if problem.groups is not None:
        lone = ~small & (pd.Series(problem.groups).groupby(labels).nunique().to_numpy() == 1)
    for chosen, size in (
        (small, f"fewer than {SMALL_CLASS} rows"),
        (lone, "rows in only one group"),
    ):
        if chosen.any():
            subject = "Class {} has" if chosen.sum() == 1 else "Classes {} have"
            sentence = (
                f"{subject.format(listing(classes[chosen]))} {size}, too few to validate; "
                "add rows, or merge small classes."
            )
            findings.append(Finding("small class", (), sentence))
    return findings


def independent_units(problem: Problem, time_ordered: bool, join_copies: bool) -> np.ndarray:
    """A code for each row, shared by rows that must stay on one side of every split."""
    n_rows = len(problem.inputs)
    if problem.groups is not None:
        return problem.groups
    if time_ordered:
        return np.arange(n_rows) * min(TIME_BLOCKS, n_rows) // n_rows
    copies = find_copies(problem) if join_copies else None
    if copies is not None and copies.units.max() + 1 >= FEWEST_UNITS:
        return copies.units
    return np.arange(n_rows)
