"""Examining a table before training: sentinels, then the plan of validation, then leaks."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace

from anidash.checks import findings as say
from anidash.checks.findings import Finding
from anidash.checks.leaks import leaking_columns
from anidash.checks.planning import choose_plan
from anidash.checks.sentinels import find_sentinels
from anidash.data.problem import Problem
from anidash.errors import InputError
from anidash.parallel.progress import SILENT, Reporter
from anidash.phrases import listing
from anidash.validation.plan import Plan


@dataclass(frozen=True)
class Examination:
    """What the checks decided about a table.

    Attributes
    ----------
    problem : Problem
        With its sentinels made missing, and so without the rows whose target was one.
    plan : Plan
    excluded : dict
        The positions of columns that must not be inputs, each with "subject", "time" or "leak".
    suspects : tuple of int
        The positions of columns that alone give the target away, but may be legitimate.
    findings : tuple of Finding
        The gravest first.
    """

    problem: Problem
    plan: Plan
    excluded: dict[int, str]
    suspects: tuple[int, ...]
    findings: tuple[Finding, ...]

    @property
    def notes(self) -> list[str]:
        """The findings, with the arguments that change them, and how the table was read."""
        return [*(finding.note for finding in self.findings), *self.problem.notes]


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
    literal = _checked_literal(problem, literal)
    sentinels = find_sentinels(problem, literal)
    problem = problem.without_sentinels(*sentinels.values)
    plan, reasons = choose_plan(problem, validation, time_ordered, report.part(0, 0))

    kept, dropped = _positions(problem, keep), _positions(problem, drop)
    excluded = {}
    if plan.kind == "groups" and plan.column in problem.names:
        excluded[problem.names.index(plan.column)] = "subject"
    excluded = {j: why for j, why in excluded.items() if j not in kept}
    leaks = [
        (j, share)
        for j, share in leaking_columns(replace(problem, groups=plan.units), report.part(0, 0))
        if j not in {*kept, *dropped, *excluded}
    ]
    findings = [
        *reasons,
        *say.leaks(problem, leaks),
        *say.sentinels(sentinels),
        *say.cautions(problem, report, offer_log=offer_log, bundled=bundled),
    ]
    return Examination(problem, plan, excluded, tuple(j for j, _ in leaks), tuple(findings))


def _positions(problem: Problem, labels: Collection[Hashable]) -> set[int]:
    wanted = set(labels)
    return {j for j, name in enumerate(problem.names) if name in wanted}


def _checked_literal(problem: Problem, literal: Collection[Hashable] | None) -> set[Hashable]:
    labels = [literal] if isinstance(literal, str) else [] if literal is None else list(literal)
    known = {*problem.names, *problem.target.names}
    if unknown := [label for label in labels if label not in known]:
        raise InputError(f"literal names {listing(unknown)}, which is no column and no target.")
    return set(labels)
