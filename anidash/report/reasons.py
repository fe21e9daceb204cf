"""Why a column has its verdict: a sentence from its reason code, which agrees with its numbers."""

import math

from anidash.phrases import listing, quoted
from anidash.report.headline import limits, score_text, target_name
from anidash.results.selection import Column, Selection
from anidash.results.steps import gains_by_column, measure_of, span, step_of
from anidash.stats.figures import Difference, Estimate

LEFT_OUT = "left out by you"
MIN_NAMED_OVERLAP = 0.5
"""The share of a column's variation from which the kept column that predicts it is named."""

FIXED = {
    "constant": "It has the same value in every row.",
    "identifier": "It names rows rather than measuring them.",
    "subject": "It says whose rows these are, so it was used to hold them out together.",
    "not_chosen": "It is not in the set that you chose.",
    "leak": "It gives the target away in a way that new rows would not, so no model saw it.",
    "left_out": "You left it out.",
    "behind_suspect": "It would be kept if the suspected leak were left out.",
    "signal_unknown": "There is not enough data to tell whether it matters.",
    "beyond_goal": "The goal is reached without it.",
    "beyond_short": "The short set does without it.",
    "too_dear": "A cheaper set without it does about as well.",
    "recorded": "",
}
PHASES = {"day": "time of day", "week": "day of the week", "year": "time of year"}


def shown_verdict(column: Column) -> str:
    """The verdict for a reader, who must not take their own choice for a finding."""
    return LEFT_OUT if column.reason == "left_out" else column.verdict


class Reasons:
    """The sentences about one selection's columns."""

    def __init__(self, selection: Selection) -> None:
        self.selection, self.measure = selection, measure_of(selection)
        self.gains, self.target = gains_by_column(selection), target_name(selection)
        self.substitutes = selection.substitutes
        self.first = next(iter(self.gains), None)

    def note(self, column: Column) -> str:
        """`why`, and the figures behind it."""
        return " ".join([self.why(column), *self._figures(column)]).strip()

    def why(self, column: Column) -> str:
        """The reason alone, for a table that has the figures in columns of their own."""
        sentences = []
        if column.suspect:
            sentences.append(f"It may give {self.target} away: check that it is no leak.")
        if column.verdict == "keep":
            sentences += self._kept(column)
            if column.cycle and not self.selection.kind.is_rank_score:
                sentences.append(
                    f"The {PHASES[column.cycle]} alone accounts for {column.cycle_share:.0%} of "
                    f"the variation of {self.target}."
                )
        else:
            sentences += self._not_kept(column)
        if column.bundle is not None and column.verdict != "set aside":
            sentences.append(f"This is for the whole bundle {quoted(column.bundle)}.")
        return " ".join(filter(None, sentences))

    def _kept(self, column: Column) -> list[str]:
        if column.kind in ("constant", "identifier"):
            return ["You kept it, but the model does not use it.", FIXED[column.kind]]
        leads = {
            "forced": "You kept it.",
            "best_within_limits": f"It is in the best set found within {limits(self.selection)}.",
            "cheapest": "It is in the cheapest set found that predicts about as well as the best.",
            "reaches_goal": "It is in the smallest set found that reaches the goal.",
        }
        return [leads.get(column.reason, ""), self._worth(column), self._substitutes(column)]

    def _worth(self, column: Column) -> str:
        if not math.isfinite(column.share):
            return ""
        share = "under 1%" if column.share < 0.005 else f"{column.share:.0%}"
        if self.selection.kind.rebuilds_columns:
            return f"It accounts for {share} of the variation that is kept."
        needed = self._rise(column.change).low > 0
        worse = " Removing it would make predictions worse." if needed else ""
        return f"It gives {share} of the prediction.{worse}"

    def _substitutes(self, column: Column) -> str:
        names = self.substitutes.get(column.name)
        return f"{listing(names, 'or', len(names))} can take its place." if names else ""

    def _not_kept(self, column: Column) -> list[str]:
        reason, helps = column.reason, self._rise(column.change).high < 0
        if math.isfinite(column.rebuilt):
            return self._rebuilt(column)
        if reason == "swap_holds":
            return [f"It can take the place of {quoted(column.partner)}."]
        if reason == "duplicate":
            twin = "another column" if column.closest is None else quoted(column.closest)
            return [f"It repeats {twin}."]
        if reason == "low_power":
            return [self._could_add(column, helps)]
        if reason == "no_signal":
            return [f"No model predicted {self.target} better than guessing with it."]
        if reason == "over_limit":
            lead = f"The best set found within {limits(self.selection)} is without it."
        elif reason in FIXED:
            lead = FIXED[reason]
        elif helps:
            return [self._small_help(column)]
        elif column.associated:
            lead = f"Related to {self.target}, but the kept columns do about as well without it."
        else:
            lead = "The kept columns do about as well without it."
        return [lead, "Adding it would help." if helps else self._cover(column)]

    def _rebuilt(self, column: Column) -> list[str]:
        name = "an R²" if column.kind in ("number", "date") else "a Brier skill"
        sources = f", mostly from {listing(column.rebuilt_from)}" if column.rebuilt > 0.05 else ""
        return [
            FIXED["left_out"] if column.reason == "left_out" else "",
            f"It is rebuilt with {name} of {score_text(column.rebuilt)}{sources}.",
            f"It can take the place of {quoted(column.partner)}."
            if column.reason == "swap_holds"
            else "",
        ]

    def _could_add(self, column: Column, helps: bool) -> str:
        if helps:
            return "Adding it may help, but there is not enough data to tell whether it is needed."
        if not 0.005 <= column.could_add < 1:
            return "There is not enough data to tell whether it adds to the kept columns."
        return (
            f"There is not enough data to tell: it could still explain up to "
            f"{column.could_add:.0%} of the variation in {self.target}."
        )

    def _small_help(self, column: Column) -> str:
        assert column.change is not None
        if -column.change.loss.value <= self.selection.margin:
            return "Adding it would help, but too little to be worth a column."
        return "It was not chosen, but adding it may help: consider keeping it."

    def _cover(self, column: Column) -> str:
        if column.closest is None or not column.overlap >= MIN_NAMED_OVERLAP:
            return ""
        share = "nearly all" if column.overlap >= 0.995 else f"{column.overlap:.0%}"
        return f"{quoted(column.closest)} accounts for {share} of its variation."

    def _figures(self, column: Column) -> list[str]:
        change = step_of(self.selection, column.change)
        steps = {}
        if column.verdict == "keep":
            lead = "On its own" if column.name == self.first else "Added to those above it"
            steps[lead] = self.gains.get(column.name, Estimate())
            steps["If only this one goes"] = change
        else:
            steps[f"In place of {quoted(column.partner)}"] = step_of(self.selection, column.swap)
            steps["If added"] = change
        figures = [
            f"{lead}: {self.measure.name} {span(step)}."
            for lead, step in steps.items()
            if math.isfinite(step.value)
        ]
        if column.kind == "date" and math.isfinite(column.tolerance):
            figures.append("Its tolerances are in days.")
        return figures

    def _rise(self, difference: Difference | None) -> Estimate:
        return Estimate() if difference is None else self.measure.rise(difference)
