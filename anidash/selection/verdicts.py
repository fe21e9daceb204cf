"""One verdict for each column, with what was measured to reach it."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from anidash.data.encoding import SET_ASIDE
from anidash.phrases import listing, quoted
from anidash.selection.answer import Answer
from anidash.selection.changes import COVERED, Change
from anidash.selection.study import Study
from anidash.selection.wording import Voice

SET_ASIDE_NOTES = {
    "constant": "It has the same value in every row.",
    "identifier": "It names rows rather than measuring them.",
}
UNSURE = "The rows are too few to show that the rest do without it."


@dataclass(frozen=True)
class Grounds:
    """What is known of each column of X apart from the answer, and how the set came about."""

    relevance: np.ndarray
    votes: np.ndarray
    """(fold, column): whether the fold kept it at the chosen size."""
    place: np.ndarray
    related: np.ndarray
    leaks: np.ndarray
    put_in: np.ndarray
    left_out: np.ndarray
    allowed: float
    signal: bool
    limited: bool


def verdict_table(
    study: Study, kept: np.ndarray, answer: Answer, grounds: Grounds, voice: Voice
) -> pd.DataFrame:
    """``kept`` is a mask of the columns of X."""
    names, count = study.problem.names, len(kept)
    reasons = _Reasons(study, answer, grounds, voice)
    verdicts, notes, substitutes = zip(*(reasons.of(j, kept[j]) for j in range(count)), strict=True)
    standing = pd.Index(["keep", "replaceable", "drop", "set aside"]).get_indexer(verdicts)
    singles = [answer.changes.singles.get(item) for item in study.item_of]
    value, reach = np.array(
        [(one.value, one.reach) if one else (np.nan, np.nan) for one in singles]
    ).T
    swaps = [
        answer.changes.swaps[item][1].value if other is not None else np.nan
        for item, other in zip(study.item_of, substitutes, strict=True)
    ]
    index = pd.Index(names, name="name", tupleize_cols=False)
    return pd.DataFrame(
        {
            "verdict": verdicts,
            "relevance": grounds.relevance,
            # The answer itself has a vote, so that no kept column has none.
            "frequency": np.vstack([grounds.votes, kept]).mean(axis=0),
            "substitute": pd.Series(substitutes, index, dtype=object),
            "tolerance": [answer.alone.get(j, np.nan) for j in range(count)],
            "note": notes,
            "rank": np.lexsort((grounds.place, standing)).argsort() + 1,
            "change": value,
            "change_low": value - reach,
            "change_high": value + reach,
            "swap_change": swaps,
            "joint_tolerance": [answer.jointly.get(j, np.nan) for j in range(count)],
        },
        index,
    )


class _Reasons:
    def __init__(self, study: Study, answer: Answer, grounds: Grounds, voice: Voice) -> None:
        self.study, self.answer, self.grounds, self.voice = study, answer, grounds, voice
        self.first = study.gather(np.arange(len(study.item_of)))
        inside = np.flatnonzero(answer.items)
        self.cover, self.held = np.zeros(len(self.first), int), np.zeros(len(self.first))
        if len(inside):
            shares = study.bases.shares(np.arange(len(self.first)), inside)
            self.cover, self.held = inside[shares.argmax(axis=1)], shares.max(axis=1)

    def of(self, j: int, kept: bool) -> tuple[str, str, Hashable | None]:
        """The verdict, the note and the substitute of the column at ``j`` in X."""
        kind, item, substitute = self.study.problem.encoder.kinds[j], self.study.item_of[j], None
        if kind in SET_ASIDE:
            verdict = "keep" if kept else "set aside"
            parts = [
                "You kept it, but the model does not use it." * bool(kept),
                SET_ASIDE_NOTES[kind],
            ]
        elif kept:
            verdict, parts = (
                "keep",
                [*self._kept(j, item), "Its tolerances are in days." * (kind == "date")],
            )
        elif item < 0:
            verdict, parts = "drop", ["You left it out."]
        else:
            partner, swap = self.answer.changes.swaps.get(item, (0, None))
            if swap is not None and swap.holds(self.grounds.allowed, self.held[item]):
                substitute = self.study.problem.names[self.first[partner]]
                verdict, parts = (
                    "replaceable",
                    [f"It can take the place of {self._name(partner)}: {self._span(swap)}."],
                )
            else:
                verdict, parts = "drop", self._dropped(j, item)
                if swap is not None:
                    parts.append(f"In place of {self._name(partner)}: {self._span(swap)}.")
            parts.insert(0, "You left it out." * bool(self.grounds.left_out[j]))
        if item >= 0 and self.study.constraints.bundled[j]:
            parts.append(f"All of this is for the whole bundle {self._name(item)}.")
        if self.grounds.leaks[j]:
            parts.insert(0, "It alone gives the target away: check that it is no leak.")
        return verdict, " ".join(filter(None, parts)), substitute

    def _kept(self, j: int, item: int) -> list[str]:
        change, grounds = self.answer.changes.singles.get(item), self.grounds
        worth = (
            f"Without it: {self._span(change)}." if change else "Its own worth was not measured."
        )
        if grounds.put_in[j]:
            return ["You kept it.", worth]
        if change is None:
            return [worth]
        if change.proven and change.loss > 0:
            unseen = change.value <= change.reach and self.voice.classes and not self.voice.scoring
            return [worth, "It clearly improves the probabilities." * unseen]
        if not change.within(grounds.allowed):
            return [worth, UNSURE]
        return [worth, "It adds little alone, but was part of the best set found."]

    def _dropped(self, j: int, item: int) -> list[str]:
        change, grounds = self.answer.changes.singles.get(item), self.grounds
        if not self.answer.items.any() and not grounds.signal:
            return [
                "It goes with the target, but no model could use that."
                if grounds.related[j]
                else "No model did better than guessing with it."
            ]
        worth = f"With it: {self._span(change)}." if change else "Adding it was not measured."
        if change and change.proven and change.loss < 0:
            why = (
                "It would help, but costs more than it gains or does not fit your limits."
                if grounds.limited
                else "It would help a little."
            )
            return [why * (not grounds.left_out[j]), worth]
        if grounds.left_out[j] or (grounds.limited and not change):
            return [worth]
        if self.held[item] >= COVERED:
            cover = self._name(self.cover[item])
            held = f"{self.held[item]:.0%}" if self.held[item] < 0.995 else "nearly all"
            return [
                f"The kept columns cover it: {cover} holds {held} of its variation.",
                worth,
            ]
        if grounds.related[j] and not grounds.limited:
            return ["It goes with the target, but the kept columns cover it.", worth]
        return [
            "It goes with the target."
            if grounds.related[j]
            else "The kept columns do without it." * (not grounds.limited),
            worth,
        ]

    def _span(self, change: Change) -> str:
        return self.voice.span(change.value, change.reach, self.answer.figures["error"])

    def _name(self, item: int) -> str:
        constraints = self.study.constraints
        return quoted(constraints.names[constraints.measurement[self.first[item]]])


def remarks(table: pd.DataFrame) -> list[str]:
    """What the verdicts say as a whole."""
    notes, table = [], table.sort_values("rank")
    if len(unsure := table.index[table["note"].str.contains(UNSURE, regex=False)]):
        notes.append(
            f"The rows are too few to tell whether {listing(unsure, 'or')} could go, so "
            f"{'it is' if len(unsure) == 1 else 'they are'} kept."
        )
    swaps: dict[Hashable, list[Hashable]] = {}
    for name, substitute in table["substitute"].dropna().items():
        swaps.setdefault(substitute, []).append(name)
    if swaps:
        pairs = "; ".join(
            f"{quoted(name)} with {listing(others, 'or', 3)}" for name, others in swaps.items()
        )
        notes.append(
            f"Other sets are as good. These are interchangeable, one swap at a time: {pairs}."
        )
    return notes
