"""What a person should know about a table before trusting a ranking of its columns."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from anidash.core.progress import SILENT, Reporter
from anidash.data.columns import as_frame, listing, quoted
from anidash.data.duplicates import count_duplicate_rows, duplicate_columns
from anidash.data.encoding import fit_encoder
from anidash.data.leaks import leaking_columns
from anidash.data.problem import Problem

SMALL_CLASS = 5
MANY_DUPLICATES = 0.05
MOST_OF_A_KIND = 10


@dataclass(frozen=True)
class Finding:
    """One warning.

    ``kind`` is "leak", "identifier", "constant", "duplicate", "duplicate rows" or "small class".
    """

    kind: str
    columns: tuple[Hashable, ...]
    sentence: str


def inspect(
    problem: Problem, report: Reporter = SILENT, copies_joined: bool = False
) -> list[Finding]:
    """Warnings about a table, the gravest first.

    ``copies_joined`` says that the caller holds duplicate rows out together, so needs no advice.
    """
    return [
        *_leaks(problem, report.part(0, 0)),
        *_set_aside(problem),
        *_duplicates(problem, report),
        *_duplicate_rows(problem, report.part(1, 1), copies_joined),
        *_small_classes(problem),
    ]


def describe(frame: pd.DataFrame) -> pd.DataFrame:
    """Each column's kind, and its counts of missing and of distinct values."""
    encoder = fit_encoder(as_frame(frame))
    counts = {"kind": encoder.kinds, "missing": encoder.missing, "distinct": encoder.distinct}
    return pd.DataFrame(counts, index=frame.columns)


def _leaks(problem: Problem, report: Reporter) -> list[Finding]:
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
            findings.append(Finding(kind, tuple(names), sentence))
    return findings


def _duplicates(problem: Problem, report: Reporter) -> list[Finding]:
    findings = []
    for members, exact in duplicate_columns(problem, report):
        names = tuple(problem.names[j] for j in members)
        what = "duplicates" if exact else "near-duplicates"
        sentence = f"{listing(names, most=20)} are {what}, so one can stand in for another."
        findings.append(Finding("duplicate", names, sentence))
    return _shortened(findings, "also have duplicates or near-duplicates")


def _shortened(findings: list[Finding], predicate: str) -> list[Finding]:
    """The first few, and one finding for all the rest."""
    if len(findings) <= MOST_OF_A_KIND + 1:
        return findings
    rest = tuple(name for finding in findings[MOST_OF_A_KIND:] for name in finding.columns)
    summary = Finding(findings[0].kind, rest, f"{listing(rest)} {predicate}.")
    return [*findings[:MOST_OF_A_KIND], summary]


def _duplicate_rows(problem: Problem, report: Reporter, joined: bool) -> list[Finding]:
    repeats, by_chance = count_duplicate_rows(problem, report)
    n = len(problem.inputs)
    if repeats - by_chance < max(3, MANY_DUPLICATES * n):
        return []
    sentence = f"{repeats:,} of {n:,} rows are duplicates of others" + (
        "; each was held out together with its copies."
        if joined
        else ", which can make held-out error look better than it is; remove them, or put copies "
        "in one group."
    )
    return [Finding("duplicate rows", (), sentence)]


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
