"""A verdict and a reason code for each column, from the test that decided it."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from anidash.data.cells import to_days
from anidash.data.encoding import SET_ASIDE
from anidash.results.selection import VERDICTS, Column, Reason, Verdict
from anidash.selection.evaluate import residuals_of
from anidash.selection.explain import Explanation
from anidash.selection.metrics import Evaluation
from anidash.selection.study import Study
from anidash.validation.cycles import strongest_cycle

CONFIDENCE = 1.28
"""Standard errors in a one-sided 90% bound."""
LARGE, USEFUL = 0.05, 0.01
"""Shares of the baseline's loss. A column is undecided if it may still explain a large one. With no
signal found, all are, unless none may explain even a useful one."""
UNDECIDED: tuple[Reason, ...] = ("low_power", "signal_unknown", "behind_suspect")


@dataclass(frozen=True)
class Ranked:
    """What the elimination found out about each column of X. A revision keeps it."""

    place: np.ndarray
    relevance: np.ndarray
    votes: np.ndarray
    """The share of the folds that kept it at the chosen size."""
    n_folds: int
    associated: np.ndarray


def could_add(study: Study, evaluation: Evaluation) -> tuple[np.ndarray, np.ndarray]:
    """For each feature, an upper confidence bound on the share of the baseline's loss that a trend
    along it would explain of the residuals; and the estimate's variance, in the same units.

    This is a score test with a cluster-robust variance, turned into an interval.
    """
    data, bases = study.data, study.bases
    if study.rebuilds:
        return np.zeros(len(data)), np.zeros(len(data))
    residuals, held_out = residuals_of(data, evaluation)
    weights = data.weights * held_out
    residuals = (residuals - np.average(residuals, 0, weights)) * weights[:, None]
    curves, owner = bases.curves[:, bases.straight], bases.owner[bases.straight]
    explained, variance = np.zeros((2, len(owner)))
    for column in residuals.T.astype(np.float32):
        by_unit = sparse.csr_array((column, (data.units, np.arange(len(column))))) @ curves
        explained += np.square(by_unit.sum(axis=0))
        variance += np.square(by_unit).sum(axis=0)
    freedom = np.bincount(owner, minlength=len(data))
    variance = np.bincount(owner, variance, len(data)) / np.maximum(freedom, 1)
    excess = np.bincount(owner, explained, len(data)) - variance * (freedom - 1)
    total = data.held.loss(data.held.constant) * weights.sum() * held_out.mean() or np.inf
    bound = np.square(np.sqrt(np.maximum(excess, 0)) + CONFIDENCE * np.sqrt(variance))
    return bound / total, variance / total


def with_undecided(
    study: Study, kept: np.ndarray, reasons: np.ndarray, evaluation: Evaluation, signal: bool
) -> tuple[np.ndarray, np.ndarray, int | None]:
    """The features' reasons once the rows' power is considered; their bounds; and about how many
    rows would decide the undecided ones, if they are in truth useless."""
    bounds, variances = could_add(study, evaluation)
    open_ = study.candidates & np.isin(reasons, ("non_inferior", "no_evidence", "no_signal"))
    threshold = LARGE if signal else USEFUL
    unsure = open_ & (bounds > threshold)
    if not unsure.any():
        return reasons, bounds, None
    reason, limits = "low_power", study.constraints
    if not signal:
        reason, unsure = "signal_unknown", open_
    # They are passed on with the kept columns, so they too must fit the limits.
    passed = kept.copy()
    for feature in np.argsort(-bounds, kind="stable").tolist() if limits.limited else ():
        passed[feature] |= unsure[feature]
        if not study.allows(passed):
            passed[feature] = unsure[feature] = False
            reasons = np.where(np.arange(len(kept)) == feature, "over_limit", reasons)
    luckiest = np.sqrt(2 * np.log(2 * open_.sum()))
    growth = np.median(variances[open_]) * (luckiest + CONFIDENCE) ** 2 / threshold
    rows = round(len(study.data.inputs) * max(growth, 2)) if unsure.any() else None
    return np.where(unsure, reason, reasons), bounds, rows


def columns_of(
    study: Study,
    kept: np.ndarray,
    reasons: list[Reason],
    bounds: np.ndarray,
    ranked: Ranked,
    explanation: Explanation,
) -> tuple[Column, ...]:
    """``kept``, ``reasons`` and ``bounds`` are by column of X."""
    problem, limits = study.problem, study.constraints
    names, first = problem.names, study.by_feature(np.arange(len(kept)))
    inside = np.flatnonzero(study.by_feature(kept))
    overlap = study.bases.shares(np.arange(len(first)), inside)

    def name_of(feature: int) -> Hashable:
        return names[first[feature]]

    def column(j: int) -> Column:
        feature, reason = int(study.feature_of[j]), reasons[j]
        swap = explanation.swaps.get(feature)
        if swap and swap.holds and reason != "left_out":
            reason = "swap_holds"
        gain, shared_by = explanation.gains.get(feature, (None, 1))
        beside = feature >= 0 and len(inside) > 0 and not kept[j]
        return Column(
            name=names[j],
            kind=problem.encoder.kinds[j],
            verdict="keep" if kept[j] else _verdict(reason),
            reason=reason,
            rank=0,
            relevance=float(ranked.relevance[j]),
            # The answer itself has a vote, so that no kept column has none.
            frequency=float(ranked.votes[j] * ranked.n_folds + kept[j]) / (ranked.n_folds + 1),
            bundle=limits.names[limits.measurement[j]] if limits.bundled[j] else None,
            price=float(limits.prices[limits.measurement[j]]) if limits.priced else np.nan,
            associated=bool(ranked.associated[j]),
            suspect=j in study.examination.suspects,
            gain=gain,
            gain_shared_by=shared_by,
            change=explanation.changes.get(feature),
            partner=name_of(swap.partner) if swap else None,
            swap=swap.rise if swap else None,
            closest=name_of(inside[overlap[feature].argmax()]) if beside else None,
            overlap=float(overlap[feature].max()) if beside else np.nan,
            could_add=float(bounds[j]) if feature >= 0 and not kept[j] else np.nan,
            tolerance=explanation.tolerances.get(j, np.nan),
            joint_tolerance=explanation.joint_tolerances.get(j, np.nan),
        )

    columns = [column(j) for j in range(len(names))]
    for j in np.flatnonzero(kept & np.equal(problem.encoder.kinds, "date") & (not study.rebuilds)):
        cycle, share = strongest_cycle(to_days(problem.frame.iloc[:, j]), problem.target.values)
        columns[j] = replace(columns[j], cycle=cycle, cycle_share=share)
    order = np.lexsort((ranked.place, np.array([VERDICTS.index(own.verdict) for own in columns])))
    return tuple(
        replace(own, rank=rank + 1)
        for own, rank in zip(columns, order.argsort().tolist(), strict=True)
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
