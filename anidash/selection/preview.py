"""A fitted selector at another set of columns, from what it has measured and with no training."""

import math
from collections.abc import Collection, Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from anidash.errors import InputError
from anidash.phrases import counted
from anidash.selection.selector import ANISelector
from anidash.selection.wording import amount, price

MEASURED = ["change", "change_low", "change_high", "swap_change", "tolerance", "joint_tolerance"]
UNKNOWN = math.nan, math.nan


class Preview(ANISelector):
    """It can be shown and reported, but has no model. ``error_`` is an estimate, or NaN."""

    basis: str
    """A sentence on where the estimate comes from."""

    def _summary(self, verb: str = "Keep") -> str:
        if not math.isnan(self.error_):
            return " ".join(filter(None, headline(self, verb)))
        chosen = f"{verb} {len(self.kept_):,} of {counted(len(self.verdicts_), 'column')}"
        paid = "" if self.cost_ is None else f", at a cost of {price(self.cost_)}"
        if math.isnan(self.score_):
            return f"{chosen}{paid}. The error of this set has not been measured yet."
        return f"{chosen}{paid}. Its {self._voice().measure} is about {amount(self.score_)}."

    def _outputs(self, X: Any) -> np.ndarray:
        raise InputError("No model was fitted on this set; call revise first.")


def headline(selector: ANISelector, verb: str = "Measure") -> tuple[str, str]:
    """A selector's summary in two parts: the decision, and what qualifies it."""
    basis = selector.basis if isinstance(selector, Preview) else ""
    if math.isnan(selector.error_):
        return selector._summary(verb), basis
    summary, prices = ANISelector._summary(selector, verb), selector._state["prices"]
    cost = None if selector.cost_ is None else (selector.cost_, float(prices.sum()))
    sizes = len(selector.kept_), len(selector.verdicts_)
    decision = selector._voice().decision(*sizes, selector.error_, selector.full_error_, cost, verb)
    before, found, after = summary.partition(decision)
    return before + found, f"{basis}{after}".strip()


def stop_of(selector: ANISelector, columns: Collection[Hashable]) -> int | None:
    """The row of ``curve_`` that has exactly these columns."""
    wanted = set(columns)
    return next((i for i, own in enumerate(selector.curve_["columns"]) if set(own) == wanted), None)


def measured_with(selector: ANISelector, position: int) -> list[Hashable]:
    """The column at this position in X, and the usable ones that share its bundle."""
    codes, table = selector._state["measurement"], selector.verdicts_
    together = (codes == codes[position]) & (table["verdict"] != "set aside").to_numpy()
    return list(table.index[together])


def swaps(selector: ANISelector) -> Iterator[tuple[int, int]]:
    """Positions in X of (newcomer, kept column), for each swap that was tried and holds."""
    table, codes = selector.verdicts_, selector._state["measurement"]
    comparable = np.bincount(codes)[codes] == np.bincount(_units(selector))[_units(selector)]
    for newcomer in np.flatnonzero(table["verdict"] == "replaceable").tolist():
        kept = table.index.get_loc(table["substitute"].iloc[newcomer])
        if comparable[newcomer] and comparable[kept]:
            yield newcomer, kept


def preview(fitted: ANISelector, columns: Collection[Hashable]) -> Preview:
    """``fitted`` as if it kept ``columns``.

    The error comes from the curve, or from one measured removal, addition or swap.
    """
    state, wanted = fitted._state, set(columns)
    kept = np.array([name in wanted for name in fitted.verdicts_.index])
    left_out = ~kept & (state["grounds"]["left_out"] | state["proposed"])
    figures, full, basis = _estimate(fitted, kept)

    copy = Preview()
    copy.__dict__.update(vars(fitted))
    copy._state = state | {"figures": figures, "left_out": left_out, "parts": []}
    copy.verdicts_ = _verdicts(fitted, kept, left_out)
    copy.kept_ = list(copy.verdicts_.index[copy.verdicts_["rank"].argsort()[: kept.sum()]])
    copy.notes_ = state["first_notes"] + state["last_notes"]
    copy.basis, copy.learner_ = basis, "None was fitted on this set"
    copy.error_, copy.score_, copy.full_error_ = figures["error"], figures["score"], full
    copy.error_interval_ = copy.full_error_interval_ = copy.score_interval_ = UNKNOWN
    copy.balanced_accuracy_ = figures.get("balanced_accuracy")
    if state["prices"] is not None:
        copy.cost_ = float(state["prices"][np.unique(state["measurement"][kept])].sum())
    copy.summary_ = copy._summary()
    return copy


def _units(fitted: ANISelector) -> np.ndarray:
    """(column,): a code for what went in or out as one. A revision measures columns singly."""
    codes = fitted._state["measurement"]
    return np.arange(len(codes)) if hasattr(fitted, "_proposal") else codes


def _estimate(fitted: ANISelector, kept: np.ndarray) -> tuple[dict[str, float], float, str]:
    """The set's figures, the error of all columns to set beside them, and their basis."""
    voice, curve, rise = fitted._voice(), fitted.curve_, _rise(fitted, kept)
    stop = stop_of(fitted, fitted.verdicts_.index[kept])
    if stop is not None:
        figures = {key: float(curve[key].iloc[stop]) for key in ("error", "score")}
        if voice.classes:
            figures["balanced_accuracy"] = float(curve["balanced_accuracy"].iloc[stop])
        first, quick = vars(fitted).get("_proposal", fitted), curve["error"][curve["chosen"]].item()
        basis = (
            f"Estimated by quick models; on the proposed set they give {voice.error(quick)}, "
            f"and the final model {voice.error(first.error_)}."
        )
        return figures, float(curve["error"].iloc[-1]), basis
    if math.isnan(rise):
        return dict(zip(("error", "score"), UNKNOWN, strict=True)), fitted.full_error_, ""
    if voice.scoring:
        figures = {"error": math.nan, "score": fitted.score_ - rise}
    else:
        most = 1 if voice.classes else math.inf
        figures = {"error": min(max(fitted.error_ + rise, 0), most), "score": math.nan}
    return figures, fitted.full_error_, "Estimated from the change that quick models measured."


def _rise(fitted: ANISelector, kept: np.ndarray) -> float:
    """The change that was measured for going to this set, or NaN."""
    table, units, was = fitted.verdicts_, _units(fitted), fitted.get_support()
    came, went = np.flatnonzero(kept & ~was), np.flatnonzero(was & ~kept)
    counts = len(set(units[came])), len(set(units[went]))
    if sum(counts) == 1:
        return float(table["change"].iloc[[*came, *went][0]])
    if counts == (1, 1) and table["substitute"].iloc[came[0]] in table.index[went]:
        return float(table["swap_change"].iloc[came[0]])
    return math.nan


def _verdicts(fitted: ANISelector, kept: np.ndarray, left_out: np.ndarray) -> pd.DataFrame:
    """Nothing was measured around the new set, so each note says what was around the old one."""
    table, voice, was = fitted.verdicts_, fitted._voice(), fitted.get_support()
    aside = (table["verdict"] == "set aside").to_numpy()
    fitted_set = f"The fitted set of {len(fitted.kept_):,}"

    def note(j: int, change: float, high: float, old: str) -> str:
        if aside[j]:
            return old
        lead = "You left it out. " if left_out[j] else "You put it in. " * bool(kept[j] > was[j])
        if math.isnan(change):
            return f"{lead}Its worth was not measured."
        span = voice.span(change, high - change, fitted.error_)
        return f"{lead}{fitted_set}, {'without' if was[j] else 'with'} it: {span}."

    rows = zip(table["change"], table["change_high"], table["note"], strict=True)
    return table.assign(
        verdict=np.where(kept, "keep", np.where(aside, "set aside", "drop")),
        note=[note(j, *row) for j, row in enumerate(rows)],
        rank=np.lexsort((table["rank"], ~kept)).argsort() + 1,
        substitute=None,
        **dict.fromkeys(MEASURED, math.nan),
    )
