"""Examining a table before training: sentinels, then the plan of validation, then leaks."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from anidash.checks.cautions import cautions
from anidash.checks.findings import Finding, shortened
from anidash.checks.leaks import (
    counts_the_rows,
    filled_afterwards,
    follow_up_columns,
    is_a_dose,
    leaking_columns,
)
from anidash.checks.planning import choose_plan
from anidash.checks.sentinels import find_sentinels
from anidash.errors import InputError
from anidash.parallel.progress import SILENT, Reporter
from anidash.phrases import listing, quoted
from anidash.stats.folds import Plan
from anidash.targets.no_target import NoTarget, columns_as_targets
from anidash.targets.problem import Problem
from anidash.targets.survival import TIME_UNIT, Survival, is_named


@dataclass(frozen=True)
class Examination:
    """What the checks decided about a table.

    Attributes
    ----------
    problem : Problem
        With its sentinels made missing, and so without the rows whose target was one.
    plan : Plan
    excluded : dict
        The positions of columns that must not be inputs, each with "subject" or "leak".
    suspects : tuple of int
        The positions of columns that look like leaks, but may be legitimate.
    dropped_leaks : tuple of int
        The positions of leaks and suspects that the user has left out.
    literal : set of labels
        The columns and targets whose values are all real.
    findings : tuple of Finding
        The gravest first.
    """

    problem: Problem
    plan: Plan
    excluded: dict[int, str]
    suspects: tuple[int, ...]
    dropped_leaks: tuple[int, ...]
    literal: set[Hashable]
    findings: tuple[Finding, ...]

    def table(self) -> dict[str, Any]:
        """X, y, groups and sample_weight for code that knows nothing of plans: in order of time,
        with units as groups, and with the excluded columns typed as identifiers."""
        problem, plan = self.problem, self.plan
        rows = np.arange(len(plan.units)) if plan.order is None else plan.order.argsort()
        X, y = problem.frame.iloc[rows].copy(deep=False), problem.y.iloc[rows]
        aside = dict.fromkeys((problem.names[j] for j in self.excluded), "identifier")
        X.attrs = {"types": X.attrs.get("types", {}) | aside}
        weights = problem.sample_weights[rows]
        return {
            "X": X,
            "y": problem.as_given(y),
            "task": problem.target.task,
            "groups": None if plan.kind == "rows" else plan.units[rows],
            "sample_weight": weights if np.ptp(weights) else None,
        }

    @property
    def changes_the_table(self) -> bool:
        problem = self.problem
        sentinels = problem.encoder.sentinels or problem.target.sentinels
        return bool(sentinels or self.excluded or self.plan.kind != "rows")


def examine(
    problem: Problem,
    *,
    validation: str = "auto",
    time_ordered: bool = False,
    keep: Collection[Hashable] = (),
    drop: Collection[Hashable] = (),
    literal: Collection[Hashable] = (),
    report: Reporter = SILENT,
    offer_log: bool = False,
    bundled: Collection[Hashable] = (),
) -> Examination:
    """Check a table, and act on what would make an answer false. Columns are given by label.

    Parameters
    ----------
    validation : "auto" or "rows"
        "rows" treats the rows as independent. The problem's groups and ``time_ordered`` win.
    keep : labels
        Columns that the user vouches for, which are never excluded or suspected.
    drop : labels
        Columns that will not be inputs. They can still name the subjects or order the rows.
    literal : labels
        Columns or targets whose values are all real, a −999 included.
    offer_log : bool
        Whether the caller takes ``log_target``.
    bundled : labels
        Columns that the user has bundled, and so needs no advice on.
    """
    problem, plan, findings = planned(problem, validation, time_ordered, literal, report.waiting())
    kept, dropped = _positions(problem, keep), _positions(problem, drop)
    naming = [
        finding
        for finding in findings
        if finding.kind == "subject" and not finding.values["measures"]
    ]
    subjects = _positions(problem, [finding.columns[0] for finding in naming])
    excluded, suspects, dropped_leaks = (
        dict.fromkeys(subjects - kept, "subject"),
        list[int](),
        set[int](),
    )
    if not problem.kind.rebuilds_columns:
        leaks, doubts = _leaks(problem, plan, report.waiting())
        dropped_leaks, settled = dropped & {*leaks, *doubts}, kept | dropped | subjects
        excluded |= {j: "leak" for j in leaks if j not in settled}
        suspects = [j for j in doubts if j not in settled]
        for kind, causes, argument in ("leak", leaks, "keep"), ("suspect", doubts, "drop"):
            named = [(problem.names[j], cause) for j, cause in causes.items() if j not in settled]
            findings += shortened(
                [
                    Finding(kind, (name,), {"cause": cause}, {argument: [name]})
                    for name, cause in named
                ]
            )
    elif excluded:
        problem = replace(
            problem, target=columns_as_targets(problem.frame, problem.encoder, excluded)
        )
    if plan.order is not None and (np.diff(plan.units[plan.order.argsort()]) < 0).any():
        findings.append(Finding("overlap"))
    findings += cautions(problem, report, offer_log=offer_log, bundled=bundled)
    return Examination(
        problem,
        plan,
        excluded,
        tuple(suspects),
        tuple(dropped_leaks),
        _checked_literal(problem, literal),
        tuple(findings),
    )


def _leaks(problem: Problem, plan: Plan, report: Reporter) -> tuple[dict[int, str], dict[int, str]]:
    """The columns that cannot be legitimate, and those that may be; each with its cause."""
    # Blocks and stretches of time would hide a row number's leak, though no model should see it.
    units = plan.units if plan.kind == "groups" else None
    alone = [j for j, _ in leaking_columns(replace(problem, groups=units), report)]
    causes = dict.fromkeys((j for j in alone if counts_the_rows(problem, j)), "counter")
    afterwards, follow_up = filled_afterwards(problem), follow_up_columns(problem)
    # An age in years, or a size that is blank where there is none, looks the same.
    possible = [j for j in afterwards if is_a_dose(problem, j)]
    if not isinstance(problem.kind, Survival):
        possible += [j for j in follow_up if is_named(problem.names[j], TIME_UNIT)]
    causes |= {j: "afterwards" for j in afterwards if j not in possible}
    causes |= {j: "follow-up" for j in follow_up if j not in possible}
    doubts = {
        j: "afterwards" if j in afterwards else "follow-up" for j in possible
    } | dict.fromkeys(alone, "alone")
    return causes, {j: cause for j, cause in doubts.items() if j not in causes}


def planned(
    problem: Problem,
    validation: str,
    time_ordered: bool,
    literal: Collection[Hashable],
    report: Reporter,
) -> tuple[Problem, Plan, list[Finding]]:
    """The first part of `examine`: the problem without its sentinels, and its plan."""
    sentinels = find_sentinels(problem, _checked_literal(problem, literal))
    problem = problem.without_sentinels(*sentinels.values)
    if problem.target.task == Survival.name and (problem.y.iloc[:, 1] < 0).any():
        raise InputError(
            f"The survival time {quoted(problem.y.columns[1])} is below zero in some rows; correct "
            "them, or empty those cells."
        )
    plan, reasons = choose_plan(_with_a_target(problem), validation, time_ordered, report)
    if isinstance(problem.kind, Survival):
        reasons.append(
            Finding("event", problem.target.columns[:1], {"value": problem.y.attrs.get("event")})
        )
    return problem, plan, [*reasons, *sentinels.findings()]


def _with_a_target(problem: Problem) -> Problem:
    """If there is none, the first principal component stands in for it."""
    target = problem.target
    if target.task != NoTarget.name:
        return problem
    sample = target.values[:: len(target.values) // 2000 + 1]
    component = target.values @ np.linalg.eigh(sample.T @ sample)[1][:, -1:]
    return replace(problem, target=replace(target, values=component / component.std()))


def _positions(problem: Problem, labels: Collection[Hashable]) -> set[int]:
    wanted = set(labels)
    return {j for j, name in enumerate(problem.names) if name in wanted}


def _checked_literal(problem: Problem, literal: Collection[Hashable] | None) -> set[Hashable]:
    labels = [literal] if isinstance(literal, str) else [] if literal is None else list(literal)
    known = {*problem.names, *problem.target.names}
    if unknown := [label for label in labels if label not in known]:
        raise InputError(f"literal names {listing(unknown)}, which is no column and no target.")
    return set(labels)
