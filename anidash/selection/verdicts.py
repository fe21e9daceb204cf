"""A verdict and a reason code for each column, from the test that decided it."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from anidash.data.cells import to_days
from anidash.data.encoding import SET_ASIDE
from anidash.decision.migration import Gone
from anidash.learners import networks
from anidash.results.selection import VERDICTS, Column, Reason, Verdict
from anidash.selection.choose import Offer
from anidash.selection.explain import Explanation
from anidash.selection.path import Measured, SelectionPath
from anidash.selection.scorecard import Evaluation, residuals_of
from anidash.selection.study import Study
from anidash.stats.cycles import strongest_cycle
from anidash.stats.score_test import ScoreTest, discoveries

Z_UPPER_BOUND = 1.28
"""Standard errors in a one-sided 90% bound."""
UNDECIDED_SHARE, UNDECIDED_SHARE_WITHOUT_SIGNAL = 0.05, 0.01
"""Shares of the baseline's loss. A column is undecided if it may still explain a large one. With no
signal found, all are, unless none may explain even a useful one."""
UNDECIDED: tuple[Reason, ...] = ("low_power", "signal_unknown", "behind_suspect")
DUPLICATE_OVERLAP = 0.99999
"""A feature of which another predicts this share differs from it by rounding."""
Evidence = Gone
"""Pickles of 0.1.0 look for this class here."""


def could_add(study: Study, evaluation: Evaluation) -> tuple[np.ndarray, np.ndarray]:
    """For each feature, an upper confidence bound on the share of the baseline's loss that a trend
    along it would explain of the residuals; and the estimate's variance, in the same units.

    This is a score test with a cluster-robust variance, turned into an interval.
    """
    data, curves = study.data, study.curves
    if study.rebuilds:
        return np.zeros(len(data)), np.zeros(len(data))
    residuals, held_out = residuals_of(data, evaluation)
    weights = data.weights * held_out
    residuals = (residuals - np.average(residuals, 0, weights)) * weights[:, None]
    test = ScoreTest.of(curves, residuals, data.units)
    freedom = curves.by_column(curves.straight)
    variance = test.total(test.variances, curves.straight) / np.maximum(freedom, 1)
    excess = test.total(test.squares, curves.straight) - variance * (freedom - 1)
    total = data.held.loss(data.held.constant) * weights.sum() * held_out.mean() or np.inf
    bound = np.square(np.sqrt(np.maximum(excess, 0)) + Z_UPPER_BOUND * np.sqrt(variance))
    return bound / total, variance / total


def reasons_for(
    path: SelectionPath, choice: Offer, recommended: Offer
) -> tuple[np.ndarray, int | None]:
    """Each feature's reason; and about how many rows would decide the undecided ones.

    What the rows cannot tell is judged beside the recommended set, whatever the size or the prices.
    """
    study, kept = path.study, choice.features
    reasons = np.where(kept, choice.keep_reason, choice.drop_reason).astype(object)
    bounds, variances = could_add(study, recommended.measured.evaluation)
    signal, others = recommended.drop_reason != "no_signal", study.candidates & ~kept
    threshold = UNDECIDED_SHARE if signal else UNDECIDED_SHARE_WITHOUT_SIGNAL
    unsure = others & ~recommended.features & (bounds > threshold)
    if not unsure.any() or choice.drop_reason == "beyond_goal":
        return reasons, None
    unsure = unsure if signal else others
    luckiest = np.sqrt(2 * np.log(2 * others.sum()))
    growth = np.median(variances[others]) * (luckiest + Z_UPPER_BOUND) ** 2 / threshold
    order = np.argsort(-bounds, kind="stable")
    reason: Reason = "low_power" if signal else "signal_unknown"
    reasons = with_undecided(study, reasons, kept, order[unsure[order]], reason)
    rows_needed = round(len(study.data.inputs) * max(growth, 2))
    return reasons, rows_needed if reason in reasons else None


def with_undecided(
    study: Study, reasons: np.ndarray, kept: np.ndarray, features: np.ndarray, reason: Reason
) -> np.ndarray:
    """The reasons, with these features undecided, in their order, as far as the limits allow.

    An undecided column is passed on with the kept ones, so it too must fit the limits.
    """
    reasons, passed_on = reasons.copy(), kept | np.isin(reasons, UNDECIDED)
    reasons[features] = reason
    for feature in features.tolist() if study.constraints.limited else ():
        if study.allows(wider := passed_on | study.data.mask(feature)):
            passed_on = wider
        else:
            reasons[feature] = "over_limit"
    return reasons


def _relevance(path: SelectionPath) -> np.ndarray:
    """(feature,): σ/σ_j on the widest set that networks saw, or else the root of its importance."""
    steps = path.elimination.steps
    if states := [step.blend.state("ani") for step in steps if "ani" in step.blend.parts]:
        return networks.relevance(states[0])
    importance = steps[0].importance[-1]
    return np.sqrt(importance / (importance[path.study.candidates].mean() or 1))


def columns_of(
    path: SelectionPath,
    measured: Measured,
    kept: np.ndarray,
    reasons: list[Reason],
    place: np.ndarray,
    explanation: Explanation,
) -> tuple[Column, ...]:
    """``kept``, ``reasons`` and ``place`` are by column."""
    study, features = path.study, measured.features
    problem, limits, names = study.problem, study.constraints, study.problem.names
    first, inside = study.by_feature(np.arange(len(names))), np.flatnonzero(features)
    overlap = study.curves.overlap(np.arange(len(first)), inside)
    bounds = study.by_column(could_add(study, measured.evaluation)[0])
    relevance = study.by_column(_relevance(path))
    associated = study.by_column(discoveries(path.elimination.neg_log_p[-1]))
    # The answer itself has a vote, so that no kept column has none.
    frequency = np.mean([*map(study.columns, path.in_folds(features)), kept], axis=0)
    n_columns = np.bincount(study.feature_of + 1)[study.feature_of + 1]

    def name_of(feature: int) -> Hashable:
        return names[first[feature]]

    def column(j: int) -> Column:
        feature, reason = int(study.feature_of[j]), reasons[j]
        swap = explanation.swaps.get(feature)
        beside = feature >= 0 and len(inside) > 0 and not kept[j]
        if swap and swap.holds and reason not in ("left_out", *UNDECIDED):
            reason = "swap_holds"
        elif beside and reason == "non_inferior" and overlap[feature].max() >= DUPLICATE_OVERLAP:
            reason = "duplicate"
        return Column(
            name=names[j],
            kind=problem.encoder.kinds[j],
            verdict="keep" if kept[j] else _verdict(reason),
            reason=reason,
            rank=0,
            relevance=float(relevance[j]),
            frequency=float(frequency[j]),
            bundle=limits.names[limits.measurement[j]] if limits.bundled[j] else None,
            price=float(limits.prices[limits.measurement[j]]) if limits.priced else np.nan,
            associated=bool(associated[j]),
            suspect=j in study.examination.suspects,
            share=explanation.shares.get(feature, 0) / int(n_columns[j]) if kept[j] else np.nan,
            gain=explanation.gains.get(feature),
            change=explanation.changes.get(feature),
            partner=name_of(swap.partner) if swap else None,
            swap=swap.rise if swap else None,
            closest=name_of(inside[overlap[feature].argmax()]) if beside else None,
            overlap=float(overlap[feature].max()) if beside else np.nan,
            could_add=float(bounds[j]) if feature >= 0 and not kept[j] else np.nan,
        )

    columns = [column(j) for j in range(len(names))]
    for j in np.flatnonzero(kept & np.equal(problem.encoder.kinds, "date") & (not study.rebuilds)):
        cycle, share = strongest_cycle(to_days(problem.frame.iloc[:, j]), problem.target.values)
        columns[j] = replace(columns[j], cycle=cycle, cycle_share=share)
    order = np.lexsort(
        (place, np.array([VERDICTS.index(described.verdict) for described in columns]))
    )
    return tuple(
        replace(described, rank=rank + 1)
        for described, rank in zip(columns, order.argsort().tolist(), strict=True)
    )


def reasons_by_column(study: Study, reasons: np.ndarray) -> list[Reason]:
    """The user's word comes first, then the encoder's and the checks', and then the tests'."""
    limits, excluded = study.constraints, study.examination.excluded

    def reason(j: int, kind: str) -> str:
        if limits.forced_in[j]:
            return "forced"
        if kind in SET_ASIDE or j in excluded:
            return excluded.get(j, kind)
        if not study.candidates[study.feature_of[j]]:
            return "left_out" if limits.forced_out[j] else "leak"
        return str(reasons[study.feature_of[j]])

    return [reason(j, kind) for j, kind in enumerate(study.problem.encoder.kinds)]  # type: ignore[misc]


def _verdict(reason: Reason) -> Verdict:
    if reason in (*SET_ASIDE, "subject", "leak"):
        return "set aside"
    return (
        "undecided" if reason in UNDECIDED else "replaceable" if reason == "swap_holds" else "drop"
    )
