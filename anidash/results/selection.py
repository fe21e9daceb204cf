"""The result of a selection. It holds no row of the table, no model and no pandas object."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from math import nan
from typing import Literal

from anidash.checks.findings import Finding
from anidash.stats.figures import Difference, Metrics
from anidash.targets.kind import Kind
from anidash.targets.tasks import KINDS

Verdict = Literal["keep", "undecided", "replaceable", "drop", "set aside"]
VERDICTS: tuple[Verdict, ...] = ("keep", "undecided", "replaceable", "drop", "set aside")

Size = Literal["short", "recommended", "safe"]
SIZES: tuple[Size, ...] = ("short", "recommended", "safe")

Reason = Literal[
    # keep
    "forced",  # The user put it in.
    "selected",  # It is in the shortest set along the order that is within the margin.
    "best_within_limits",  # It is in the best set found within the size limit or the budget.
    "cheapest",  # It is in the cheapest set found within the margin.
    "reaches_goal",  # It is in the smallest set found that reaches min_score.
    # undecided
    "low_power",  # The rows cannot rule out that it would add much to the kept columns.
    "signal_unknown",  # No signal was found, and the rows cannot rule one out.
    "behind_suspect",  # It would be kept if the suspected leaks were left out.
    # replaceable
    "swap_holds",  # In place of `partner`, the projected loss stays within the margin.
    # drop
    "non_inferior",  # The set without it is within the margin.
    "beyond_short",  # The short set is without it.
    "duplicate",  # It repeats `closest`, to within rounding.
    "no_signal",  # No signal was found, and the rows rule out a useful one.
    "over_limit",  # The best set found within the size limit or the budget is without it.
    "too_dear",  # A cheaper set without it is within the margin.
    "beyond_goal",  # min_score is reached without it.
    "left_out",  # The user left it out.
    "not_chosen",  # It is not in a set that the user named.
    # set aside
    "constant",
    "identifier",
    "subject",  # It names the groups that were held out.
    "leak",  # It is known only once the target is.
    # any verdict
    "recorded",  # An earlier release decided, and `Selection.recorded` has its words.
]


@dataclass(frozen=True)
class Column:
    """The verdict on one column of the table, and the evidence. A bundle's columns share theirs.

    Attributes
    ----------
    kind : str
        "number", "boolean", "category", "date", "constant" or "identifier".
    rank : int
        From 1, in the order of `VERDICTS`, and within a verdict best first.
    relevance, frequency : float
        σ/σ_j; and the share of the folds, and the answer, that kept it at the chosen size.
    bundle : label or None
        The bundle that it is measured with.
    price : float
        Of the column, or of its whole bundle; NaN if no prices were given.
    associated : bool
        Whether it is associated with the target on its own, at a false discovery rate of 5%.
    suspect : bool
        Whether it alone gives the target away.
    share : float
        A kept column's part of the kept set's gain over the baseline. It never grows with the rank:
        a column that gains more than those above it, as one half of an XOR does, shares with them.
    gain : Difference or None
        For a kept column, the fall on adding it to those ranked above it. The gains add up to the
        fall from the baseline to the kept columns' figures.
    change : Difference or None
        The rise if this kept column alone goes, or if this other column is added.
    partner, swap : label, Difference; or None
        The kept column in whose place it was tried, and the rise that followed.
    closest, overlap : label or None, float
        For a column that is not kept: the kept one that predicts it best, and the adjusted R² of
        that prediction, on ranks.
    could_add : float
        For a column that is not kept: an upper confidence bound on the share of the baseline's
        loss that a trend along it would still explain.
    tolerance, joint_tolerance : float
        Standard deviations of measuring error, in its own units, that raise the loss by 5%.
    rebuilt, rebuilt_from : float, tuple of labels
        With no target, for a column that is not kept: its held-out R² or Brier skill, and the
        kept columns that are most related to it.
    cycle, cycle_share : str, float
        For a kept date: the cycle whose phase accounts for most of the target, and its adjusted R².
    """

    name: Hashable
    kind: str
    verdict: Verdict
    reason: Reason
    rank: int
    relevance: float = 0.0
    frequency: float = 0.0
    bundle: Hashable | None = None
    price: float = nan
    associated: bool = False
    suspect: bool = False
    share: float = nan
    gain: Difference | None = None
    change: Difference | None = None
    partner: Hashable | None = None
    swap: Difference | None = None
    closest: Hashable | None = None
    overlap: float = nan
    could_add: float = nan
    tolerance: float = nan
    joint_tolerance: float = nan
    rebuilt: float = nan
    rebuilt_from: tuple[Hashable, ...] = ()
    cycle: Literal["", "day", "week", "year"] = ""
    cycle_share: float = nan


@dataclass(frozen=True)
class CurvePoint:
    """One set along the ranking, best column first. The chosen one has the final figures."""

    columns: tuple[Hashable, ...]
    metrics: Metrics
    standard_error: float
    """Of ``metrics.error``."""
    cost: float = nan
    chosen: bool = False
    measured: bool = True
    """Whether models were trained on it. Other figures are read from the projection."""


@dataclass(frozen=True)
class TargetResult:
    """One target's errors, in its own units, and its score with the kept columns.

    Among several targets, one of ``classes`` has error rates, and its score is the Brier skill.
    """

    name: Hashable
    error: float
    full_error: float
    baseline_error: float
    score: float
    mae: float = nan
    classes: bool = False


@dataclass(frozen=True)
class SurvivalCurve:
    """The Kaplan-Meier estimate for a third of the rows, by their held-out risk."""

    name: str
    n_rows: int
    n_events: int
    times: tuple[float, ...]
    survival: tuple[float, ...]


@dataclass(frozen=True)
class Recorded:
    """What an earlier release said of a selection that it made."""

    summary: str
    notes: tuple[str, ...]
    column_notes: tuple[str, ...]


@dataclass(frozen=True)
class Selection:
    """Which columns to keep, why, and how well they predict.

    Attributes
    ----------
    columns : tuple of Column
        In the table's order.
    task : "classification", "regression", "survival", "mixed" or "reconstruction"
    metrics, full, baseline : Metrics
        Of the final model on the kept columns; of the same on all columns, those that the user
        left out included; and of the best constant.
    learners : tuple of (name, weight)
        The final blend of "trees", "linear", "splines" and "ani", or "estimator"; heaviest first.
    signal : bool
        Whether the global null hypothesis, that no column predicts the target, was rejected, and
        the recommended set beat the baseline.
    margin : float
        The rise in the loss that the recommended set may give up.
    validation, validation_column : str, label or None
        "rows", "groups", "blocks" or "time", and the column of subjects or dates that decided.
    n_rows, n_rows_used : int or None
        Rows with a target; and those that the models saw, which is a sample of a very long table.
    scoring : str or None
        The scorer's name, or "score" if it has none.
    log_target : bool
        Whether every figure is of the target's logarithm.
    weighted, class_weight : bool, str or None
        Whether rows had sample weights; and "balanced" or "custom" if classes had weights. Errors
        and losses are weighted by both, and a scorer by the first alone.
    n_classes : int
        Of one target of classes; otherwise 0.
    rare_classes : tuple of labels
        Classes that have under a fifth of an even share of the weight.
    without_suspects : Metrics or None
        Of the set that would be chosen if the suspected leaks were left out.
    on_random_rows : Metrics or None
        Where anidash chose another plan than rows: of the kept columns, or else of all, if random
        rows are held out.
    rows_needed : int or None
        If any column is undecided for lack of rows, about how many would tell.
    trees_error : float
        Of quick boosted trees on all the columns on offer.
    cost, full_cost : float or None
        Of the kept columns and of all, if there are prices.
    unpriced : tuple of labels
        Columns and bundles that were given no price, and so counted as free.
    screened_to : int or None
        How many columns of a very wide table the models saw, after screening.
    explained : bool
        Whether gains, changes, swaps and tolerances were measured.
    revised : bool
        Whether the user named the set, by `revise`.
    findings : tuple of Finding
    table_notes : tuple of str
        What was assumed in reading and encoding the table.
    size, choices : str, dict of CurvePoint
        Which of the `SIZES` was asked for, and the set of each. Earlier releases offered only one.
    audit_rows : int or None
        About how many new rows, with every column and the target, a check needs.
    """

    columns: tuple[Column, ...]
    targets: tuple[TargetResult, ...]
    curve: tuple[CurvePoint, ...]
    task: str
    metrics: Metrics
    full: Metrics
    baseline: Metrics
    learners: tuple[tuple[str, float], ...]
    signal: bool
    margin: float = nan
    validation: str = "rows"
    validation_column: Hashable | None = None
    n_rows: int | None = None
    n_rows_used: int | None = None
    scoring: str | None = None
    log_target: bool = False
    weighted: bool = False
    class_weight: str | None = None
    n_classes: int = 0
    rare_classes: tuple[Hashable, ...] = ()
    without_suspects: Metrics | None = None
    on_random_rows: Metrics | None = None
    rows_needed: int | None = None
    trees_error: float = nan
    cost: float | None = None
    full_cost: float | None = None
    unpriced: tuple[Hashable, ...] = ()
    max_features: int | None = None
    budget: float | None = None
    min_score: float | None = None
    screened_to: int | None = None
    explained: bool = True
    revised: bool = False
    findings: tuple[Finding, ...] = ()
    table_notes: tuple[str, ...] = ()
    recorded: Recorded | None = None
    survival_curves: tuple[SurvivalCurve, ...] = ()
    audit_rows: int | None = None
    size: Size = "safe"
    choices: dict[Size, CurvePoint] = field(default_factory=dict)

    @property
    def kind(self) -> type[Kind]:
        return KINDS[self.task]

    @property
    def ranked(self) -> list[Column]:
        return sorted(self.columns, key=lambda column: column.rank)

    @property
    def kept(self) -> list[Hashable]:
        """Best first."""
        return self.named("keep")

    @property
    def is_estimate(self) -> bool:
        """Whether the figures come from the projection, since no model was trained on this set."""
        return any(point.chosen and not point.measured for point in self.curve)

    @property
    def has_choices(self) -> bool:
        """It has none if a limit or a goal has made all three the same."""
        return len({frozenset(point.columns) for point in self.choices.values()}) > 1

    def cost_of(self, names: Collection[Hashable]) -> float:
        """Of these columns, with each bundle paid for once. It is NaN with no prices."""
        paid = {
            (column.bundle is None and column.name, column.bundle): column.price
            for column in self.columns
            if column.name in names
        }
        return nan if self.cost is None else float(sum(paid.values()))

    @property
    def substitutes(self) -> dict[Hashable, list[Hashable]]:
        """For each kept column that has any, the columns that can take its place."""
        found: dict[Hashable, list[Hashable]] = {}
        for column in self.ranked:
            if column.verdict == "replaceable":
                found.setdefault(column.partner, []).append(column.name)
        return found

    @property
    def support(self) -> list[bool]:
        """For each column of the table, whether it is passed on: kept or undecided."""
        return [column.verdict in ("keep", "undecided") for column in self.columns]

    @property
    def in_reduced_table(self) -> list[Hashable]:
        """The columns that are passed on, and those by which its rows can be matched back."""
        naming = [
            column.name for column in self.columns if column.reason in ("identifier", "subject")
        ]
        return [*self.named("keep", "undecided"), *naming]

    @property
    def worst_score(self) -> float:
        """What ``min_score`` is compared with: the score, or the lowest of several targets'."""
        if self.kind.rebuilds_columns:
            return self.metrics.others.get("worst", nan)
        if self.scoring is None and len(self.targets) > 1:
            return min(target.score for target in self.targets)
        return self.metrics.score.value

    def named(self, *verdicts: Verdict) -> list[Hashable]:
        """The names of the columns with these verdicts, by rank."""
        return [column.name for column in self.ranked if column.verdict in verdicts]
