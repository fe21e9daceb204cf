"""The findings that change neither the rows nor how they are held out."""

from collections.abc import Collection, Hashable

import numpy as np
import pandas as pd

from anidash.checks.dummies import dummy_sets
from anidash.checks.duplicates import DUPLICATE_CORRELATION, duplicate_columns, spectra
from anidash.checks.findings import MAX_OF_A_KIND, Finding, shortened
from anidash.data.cells import to_numbers
from anidash.io.words import holds_numbers
from anidash.parallel.progress import Reporter
from anidash.targets.problem import Problem

MIN_CLASS_ROWS = 5
LONG_TAIL_SHARE = 0.04
"""The share of rows that hold half of the target's variance: 12% of a normal target's do, 5% of an
exponential one's, and 1% to 3% of a standard log-normal one's."""
MIN_EFFECTIVE_SHARE = 1 / 3
"""Effective rows over rows. Exponential weights leave a half, and are no cause for alarm."""


def cautions(
    problem: Problem, report: Reporter, *, offer_log: bool, bundled: Collection[Hashable]
) -> list[Finding]:
    dummies = dummy_sets(problem)
    return [
        *_set_aside(problem),
        *_duplicates(problem, report, [members for _, members in dummies]),
        *_dummies(problem, dummies, set(bundled)),
        *_long_tails(problem, offer_log),
        *_uneven_weights(problem),
        *(_numbers_as_classes(problem) or _small_classes(problem)),
    ]


def _set_aside(problem: Problem) -> list[Finding]:
    kinds, findings = dict(zip(problem.names, problem.encoder.kinds, strict=True)), []
    if names := tuple(name for name, kind in kinds.items() if kind == "identifier"):
        types = {
            name: "number" if holds_numbers(problem.frame[name].dtype) else "category"
            for name in names
        }
        findings.append(Finding("identifier", names, option={"types": types}))
    if names := tuple(name for name, kind in kinds.items() if kind == "constant"):
        findings.append(Finding("constant", names))
    return findings


def _duplicates(problem: Problem, report: Reporter, dummies: list[list[int]]) -> list[Finding]:
    sets = duplicate_columns(problem, report)
    near = {j for members, exact in sets if not exact for j in members}
    runs = [(run, r) for run, r in (spectra(problem) if near else ()) if near.intersection(run)]
    explained = [{j for run, _ in runs for j in run}, *map(set, dummies)]
    findings = [
        Finding("duplicate", problem.named(members), {"exact": exact})
        for members, exact in sets
        if not any(known.issuperset(members) for known in explained)
    ]
    return [*_spectrum(problem, runs), *shortened(findings)]


def _spectrum(problem: Problem, runs: list[tuple[list[int], float]]) -> list[Finding]:
    if not runs:
        return []
    longest, correlation = max(
        runs, key=lambda pair: (pair[1] >= DUPLICATE_CORRELATION, len(pair[0]))
    )
    values = {"longest": problem.named(longest), "correlation": correlation, "n_runs": len(runs)}
    return [Finding("spectrum", problem.named(j for run, _ in runs for j in run), values)]


def _dummies(
    problem: Problem, sets: list[tuple[str, list[int]]], bundled: set[Hashable]
) -> list[Finding]:
    findings, taken = [], set(problem.names)
    for stem, members in sets:
        if bundled.isdisjoint(names := problem.named(members)):
            bundle = stem if stem and stem not in taken else f"{names[0]} to {names[-1]}"
            taken.add(bundle)
            findings.append(Finding("dummies", names, option={"bundles": {bundle: list(names)}}))
    return shortened(findings)


def _long_tails(problem: Problem, offer_log: bool) -> list[Finding]:
    if "log_target" not in problem.kind.allows:
        return []
    # The logarithm is taken of every target or of none.
    offer = offer_log and all(to_numbers(column).min() >= 0 for _, column in problem.y.items())
    findings, n_rows = [], len(problem.inputs)
    for name, values in zip(problem.target.names, problem.target.values.T, strict=True):
        squares = np.sort(np.square(values, dtype=float))[::-1].cumsum()
        n_heavy = int(np.searchsorted(squares, squares[-1] / 2)) + 1
        if squares[-1] > 0 and n_heavy <= LONG_TAIL_SHARE * n_rows:
            # A logarithm draws in only the upper tail.
            option = {"log_target": True} if offer and values.max() > -values.min() else {}
            findings.append(
                Finding("long tail", (name,), {"n_heavy": n_heavy, "n_rows": n_rows}, option)
            )
    return findings[:MAX_OF_A_KIND]


def _uneven_weights(problem: Problem) -> list[Finding]:
    weights = problem.sample_weights
    # Kish's effective sample size.
    effective = float(weights.sum() ** 2 / (weights @ weights))
    if effective > MIN_EFFECTIVE_SHARE * len(weights):
        return []
    return [Finding("weights", (), {"effective": effective, "n_rows": len(weights)})]


def _numbers_as_classes(problem: Problem) -> list[Finding]:
    """Whole numbers can be classes or a quantity, and the user may have meant the other."""
    target, told = problem.target, problem.y.attrs.get("types", {})
    name, classes = target.names[0], target.classes
    if problem.options["task"] != "auto" or name in told or classes is None or len(classes) < 4:
        return []
    if classes.dtype.kind not in "iuf" or isinstance(problem.y.dtypes.iloc[0], pd.CategoricalDtype):
        return []
    return [Finding("target", (name,), {"n_classes": len(classes)}, {"task": "regression"})]


def _small_classes(problem: Problem) -> list[Finding]:
    labels, classes = problem.target.labels, problem.target.classes
    if labels is None or classes is None:
        return []
    small = np.bincount(labels) < MIN_CLASS_ROWS
    lone = np.zeros_like(small)
    if problem.groups is not None:
        lone = ~small & (pd.Series(problem.groups).groupby(labels).nunique().to_numpy() == 1)
    return [
        Finding("small class", (), {"classes": classes[chosen].tolist(), "min_rows": min_rows})
        for chosen, min_rows in ((small, MIN_CLASS_ROWS), (lone, None))
        if chosen.any()
    ]
