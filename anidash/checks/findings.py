"""What the checks found, as data and in words. docs/warnings.md lists the kinds."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from anidash.checks.copies import Copies
from anidash.checks.dummies import dummy_sets
from anidash.checks.duplicates import NEAR, duplicate_columns, spectra
from anidash.checks.sentinels import Sentinels
from anidash.data.cells import to_numbers
from anidash.io.spellings import holds_numbers
from anidash.parallel.progress import Reporter
from anidash.phrases import counted, listing, quoted
from anidash.stats.folds import Plan
from anidash.targets.no_target import NoTarget
from anidash.targets.numbers import Numbers
from anidash.targets.problem import Problem

DECISIONS = frozenset(
    ("subject", "copies", "blocks", "time", "sentinel", "leak", "identifier", "constant", "target")
)
LEAKS = {
    "afterwards": "is filled in for only one outcome, so it is known only afterwards",
    "counter": "gives the target away only by numbering rows that are sorted by it",
    "follow-up": "looks like part of a survival outcome, a time or an event, so it is known only "
    "when follow-up ends",
}
SMALL_CLASS = 5
MOST_OF_A_KIND = 10
LONG_TAIL = 0.04
"""The share of rows that hold half of the target's variance: 12% of a normal target's do, 5% of an
exponential one's, and 1% to 3% of a standard log-normal one's."""
FEW_ROWS = 1 / 3
"""Effective rows over rows. Exponential weights leave a half, and are no cause for alarm."""


@dataclass(frozen=True)
class Finding:
    """One thing that the checks decided, or warn of.

    Attributes
    ----------
    kind : str
        Decisions: "subject", "copies", "blocks", "time", "sentinel", "leak", "identifier",
        "constant" and "target". Warnings: "suspect", "code", "spectrum", "duplicate", "dummies",
        "overlap", "long tail", "weights" and "small class".
    columns : tuple of labels
        The columns or targets that it is about.
    sentence : str
        It names no argument, flag or control, so that every front can show it.
    values : tuple of float
        The sentinels or codes.
    action, option : str, dict
        What the user can do instead, such as "Treat the rows as independent", and the argument
        that does it, such as ``{"validation": "rows"}``. A list or a dict adds to the one in use.
        ``types`` and ``missing`` are `read_table`'s.
    """

    kind: str
    columns: tuple[Hashable, ...]
    sentence: str
    values: tuple[float, ...] = ()
    action: str = ""
    option: Mapping[str, object] = field(default_factory=dict)

    @property
    def decided(self) -> bool:
        """Whether anidash acted on it, and does not merely warn."""
        return self.kind in DECISIONS

    @property
    def note(self) -> str:
        """The sentence, and how to change it from Python or the command line."""
        ways = [_spelled(name, value) for name, value in self.option.items()]
        if not ways:
            return self.sentence
        return f"{self.sentence} To {self.action[0].lower()}{self.action[1:]}, use {ways[0]}."


def _spelled(name: str, value: object) -> str:
    argument = f"{name}={value!r}"
    if len(argument) > 60:
        argument = f"{name}="
    if name in ("types", "missing"):
        argument = f"read_table's {argument}"
    flag = f"--{name.replace('_', '-')}"
    return f"{argument} ({flag} {value})" if isinstance(value, str) else f"{argument} ({flag})"


def _plan_finding(kind: str, column: Hashable | None, sentence: str) -> Finding:
    return Finding(
        kind,
        () if column is None else (column,),
        sentence,
        action="Treat the rows as independent",
        option={"validation": "rows"},
    )


def subject(plan: Plan) -> Finding:
    sentence = (
        f"Rows with the same {quoted(plan.column)} are alike, so each of its {plan.n_units:,} "
        "values was held out whole. The answer is for new ones."
    )
    return _plan_finding("subject", plan.column, sentence)


def blocks(plan: Plan) -> Finding:
    sentence = (
        f"Neighbouring rows are alike, as one subject's would be, so they were held out in "
        f"{plan.n_units:,} blocks. The answer is for new blocks."
    )
    return _plan_finding("blocks", None, sentence)


def time(plan: Plan, task: str) -> Finding:
    rebuilt = task == NoTarget.name
    if plan.column is None:
        who = "The columns" if rebuilt else "The target and some columns"
        cause = f"{who} drift from row to row, as in a time series"
    else:
        cause = (
            f"{'The columns drift' if rebuilt else 'The target drifts'} with {quoted(plan.column)}"
        )
    sentence = f"{cause}, so each model was tested on later rows than it learnt from."
    return _plan_finding("time", plan.column, sentence)


def overlapping_groups(problem: Problem, plan: Plan) -> list[Finding]:
    if (
        plan.order is None
        or problem.groups is None
        or (np.diff(plan.units[plan.order.argsort()]) >= 0).all()
    ):
        return []
    sentence = (
        "The groups overlap in time, so the error is for new groups and not for the future; to "
        "test on later rows, leave the groups out."
    )
    return [Finding("overlap", (), sentence)]


def copies(problem: Problem, found: Copies) -> Finding:
    n = len(found.units)
    what = "duplicates" if found.exact else "near-copies"
    differing = [problem.names[j] for j in found.differing]
    but = f" in every column but {listing(differing)}" if differing else ""
    sentence = (
        f"{n - found.units.max() - 1:,} of {n:,} rows are {what} of others{but}, so each was "
        "held out together with its copies."
    )
    return _plan_finding("copies", None, sentence)


def leaks(problem: Problem, causes: Mapping[int, str]) -> list[Finding]:
    findings = [
        Finding(
            "leak",
            (name,),
            f"{quoted(name)} {LEAKS[cause]}. It was left out.",
            (),
            "Use it",
            {"keep": [name]},
        )
        for j, cause in causes.items()
        for name in [problem.names[j]]
    ]
    return _shortened(findings, "were also left out as leaks")


def suspects(problem: Problem, found: list[int]) -> list[Finding]:
    findings = [
        Finding(
            "suspect",
            (name,),
            f"{quoted(name)} alone gives the target away, so it may be made from the target or be "
            "known only afterwards.",
            action="Leave it out",
            option={"drop": [name]},
        )
        for name in (problem.names[j] for j in found)
    ]
    return _shortened(findings, "also give the target away, each alone")


def _target_reading(problem: Problem) -> list[Finding]:
    """Whole numbers can be classes or a quantity, and the user may have meant the other."""
    target, told = problem.target, problem.y.attrs.get("types", {})
    name, classes = target.names[0], target.classes
    if problem.options["task"] != "auto" or name in told or classes is None or len(classes) < 4:
        return []
    if classes.dtype.kind not in "iuf" or isinstance(problem.y.dtypes.iloc[0], pd.CategoricalDtype):
        return []
    sentence = (
        f"The target's {len(classes)} whole numbers were read as classes; if they are counts or "
        "scores, choose regression."
    )
    return [
        Finding("target", (name,), sentence, (), "Read it as a quantity", {"task": "regression"})
    ]


def sentinels(found: Sentinels) -> list[Finding]:
    places: dict[float, dict[Hashable, int]] = {}
    for name, value, count in (*found.targets, *found.inputs):
        places.setdefault(value, {})[name] = count
    findings = [
        Finding(
            "sentinel",
            tuple(counts),
            f"{value:.10g} stands apart from the other values of {listing(counts)}, so it was "
            f"taken to mean missing, in {counted(sum(counts.values()), 'cell')}.",
            (value,),
            "Take it as a real value",
            {"literal": list(counts)},
        )
        for value, counts in places.items()
    ]
    codes = [
        Finding(
            "code",
            (name,),
            f"{value:.10g} lies far from the other values of {quoted(name)}, in "
            f"{counted(count, 'cell')}. It was taken as real.",
            (value,),
            "Treat it as missing",
            {"missing": {name: [value]}},
        )
        for name, value, count in found.doubtful
    ]
    return [
        *_shortened(findings, "also hold values that were taken to mean missing"),
        *_shortened(codes, "also hold values that lie far from the rest"),
    ]


def cautions(
    problem: Problem, report: Reporter, *, offer_log: bool, bundled: Collection[Hashable]
) -> list[Finding]:
    """The findings that change neither the rows nor how they are held out."""
    dummies = dummy_sets(problem)
    return [
        *_set_aside(problem),
        *_duplicates(problem, report, [members for _, members in dummies]),
        *_dummies(problem, dummies, set(bundled)),
        *_long_tails(problem, offer_log),
        *_weights(problem),
        *(_target_reading(problem) or _small_classes(problem)),
    ]


def _set_aside(problem: Problem) -> list[Finding]:
    kinds, findings = dict(zip(problem.names, problem.encoder.kinds, strict=True)), []
    if names := tuple(name for name, kind in kinds.items() if kind == "identifier"):
        verb = "looks like an identifier or free text, so it was"
        if len(names) > 1:
            verb = "look like identifiers or free text, so they were"
        types = {
            name: "number" if holds_numbers(problem.frame[name].dtype) else "category"
            for name in names
        }
        sentence = f"{listing(names, most=20)} {verb} set aside."
        action = "Use it" if len(names) == 1 else "Use them"
        findings.append(Finding("identifier", names, sentence, (), action, {"types": types}))
    if names := tuple(name for name, kind in kinds.items() if kind == "constant"):
        verb = "is constant, so it was" if len(names) == 1 else "are constant, so they were"
        findings.append(Finding("constant", names, f"{listing(names, most=20)} {verb} set aside."))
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
    more = (
        f" The same goes for {counted(len(runs) - 1, 'more run')} of columns."
        if len(runs) > 1
        else ""
    )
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
            sentence = f"{listing(names)} look like dummies of one category: no row has two."
            option = {"bundles": {bundle: list(names)}}
            findings.append(Finding("dummies", names, sentence, (), "Select them as one", option))
    return _shortened(findings, "also look like dummies, of other categories")


def _shortened(findings: list[Finding], predicate: str) -> list[Finding]:
    """The first few, and one finding for all the rest."""
    if len(findings) <= MOST_OF_A_KIND + 1:
        return findings
    rest = tuple(name for finding in findings[MOST_OF_A_KIND:] for name in finding.columns)
    summary = Finding(findings[0].kind, rest, f"{listing(rest)} {predicate}.")
    return [*findings[:MOST_OF_A_KIND], summary]


def _long_tails(problem: Problem, offer_log: bool) -> list[Finding]:
    if problem.target.task != Numbers.name:
        return []
    # The logarithm is taken of every target or of none.
    offer = offer_log and all(to_numbers(column).min() >= 0 for _, column in problem.y.items())
    findings, n = [], len(problem.inputs)
    for name, values in zip(problem.target.names, problem.target.values.T, strict=True):
        squares = np.sort(np.square(values, dtype=float))[::-1].cumsum()
        few = int(np.searchsorted(squares, squares[-1] / 2)) + 1
        if squares[-1] > 0 and few <= LONG_TAIL * n:
            sentence = (
                f"The target {quoted(name)} has a long tail: half of its variance comes from "
                f"{few:,} of {n:,} rows, so squared error depends heavily on them."
            )
            finding = Finding("long tail", (name,), sentence)
            # A logarithm draws in only the upper tail.
            if offer and values.max() > -values.min():
                action = "Judge relative errors instead"
                finding = replace(finding, action=action, option={"log_target": True})
            findings.append(finding)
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
    return [Finding("weights", (), sentence)]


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
