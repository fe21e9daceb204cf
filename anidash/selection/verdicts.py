"""One verdict for each column, with the reason for it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from anidash.data.columns import quoted
from anidash.data.encoding import SET_ASIDE
from anidash.data.problem import Problem
from anidash.selection.workspace import Workspace

NEAR_COPY = 0.5
"""A column that a kept one predicts so well could stand in for it, whatever else is known."""
RELATED = 0.05

SET_ASIDE_NOTES = {
    "constant": "It has the same value in every row.",
    "identifier": "It names rows rather than measuring them.",
}


@dataclass(frozen=True)
class Evidence:
    """What the search found out about each column of X."""

    relevance: np.ndarray
    frequency: np.ndarray
    survival: np.ndarray
    supported: np.ndarray
    leaks: np.ndarray


def verdict_table(
    problem: Problem,
    space: Workspace,
    evidence: Evidence,
    kept: np.ndarray,
    tolerance: np.ndarray,
    forced_in: Sequence[int],
    forced_out: Sequence[int],
) -> pd.DataFrame:
    """``kept`` holds positions in X, best first; ``tolerance`` is by position, in own units."""
    names, kinds, count = problem.names, problem.encoder.kinds, len(problem.names)
    cover, share = _best_cover(space, kept)
    # Below 15/n a share is well within what chance gives the best of a few columns.
    related = share >= max(RELATED, min(15 / len(space.some_rows), NEAR_COPY))
    covered = (share >= NEAR_COPY) | (related & evidence.supported)
    is_kept = np.isin(np.arange(count), kept)

    verdicts, notes = [], []
    substitutes: list[Hashable | None] = [None] * count
    for j in range(count):
        if is_kept[j]:
            verdict, note = "keep", _reason_to_keep(j, kinds[j], evidence, j in forced_in)
        elif kinds[j] in SET_ASIDE:
            verdict, note = "set aside", SET_ASIDE_NOTES[kinds[j]]
        elif covered[j]:
            substitutes[j] = names[cover[j]]
            verdict = "replaceable"
            held = f"{share[j]:.0%}" if share[j] < 0.995 else "nearly all"
            note = f"{quoted(names[cover[j]])} holds {held} of its variation."
        elif evidence.supported[j]:
            verdict, note = "drop", "It goes with the target, but adds too little to the kept ones."
        else:
            verdict, note = "drop", "No evidence that it helps."
        if j in forced_out and verdict != "set aside":
            note = "You left it out." + (f" {note}" if verdict == "replaceable" else "")
        if evidence.leaks[j]:
            note = f"It alone gives the target away: check that it is no leak. {note}".strip()
        verdicts.append(verdict)
        notes.append(note)

    standing = np.select([np.equal(verdicts, "set aside"), covered], [-1.0, 1.0], 0.0)
    standing += evidence.survival / 2
    standing[kept] = 2 + np.arange(len(kept), 0, -1)
    rank = np.empty(count, int)
    rank[np.lexsort((-evidence.relevance, -standing))] = np.arange(1, count + 1)
    index = pd.Index(names, name="name", tupleize_cols=False)
    return pd.DataFrame(
        {
            "verdict": verdicts,
            "relevance": evidence.relevance,
            "frequency": evidence.frequency,
            "substitute": pd.Series(substitutes, index, dtype=object),
            "tolerance": tolerance,
            "note": notes,
            "rank": rank,
        },
        index,
    )


def _reason_to_keep(j: int, kind: str, evidence: Evidence, forced: bool) -> str:
    if kind in SET_ASIDE:
        return f"You kept it, but the model does not use it. {SET_ASIDE_NOTES[kind]}"
    if forced:
        return "You kept it."
    if not evidence.supported[j]:
        return "It is one of several weak columns that help only together."
    share = evidence.frequency[j]
    reason = (
        "Every fold chose it."
        if share == 1
        else "Most folds chose it."
        if share > 0.5
        else "It helps, though many folds chose others in its place."
    )
    return reason + " Its tolerance is in days." * (kind == "date")


def _best_cover(space: Workspace, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each column of X, the kept column that predicts it best, and the share it predicts."""
    columns = np.flatnonzero(np.isin(space.positions, kept))
    if not len(columns):
        return np.zeros(space.n_columns, int), np.zeros(space.n_columns)
    shares = space.bases().shares(np.arange(len(space)), columns)
    cover = space.positions[columns[shares.argmax(axis=1)]]
    return space.spread(cover), space.spread(shares.max(axis=1))
