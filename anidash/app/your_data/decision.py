"""One answer to "which columns should I measure?". The screen and every file derive from it."""

import math
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from anidash import report
from anidash.app.source.question import Question
from anidash.parallel.progress import Callback
from anidash.phrases import listing
from anidash.selection.preview import Preview, headline, preview, stop_of
from anidash.selection.selector import ANISelector
from anidash.selection.wording import amount, price

Ticks = Mapping[Hashable, bool]


@dataclass(frozen=True)
class Request:
    """What the controls ask for. ``limits`` are arguments of the selector."""

    question: Question
    limits: Mapping[str, Any]

    def arguments(self, ticks: Ticks) -> dict[str, Any]:
        forced = {
            key: [name for name in self.question.inputs if ticks.get(name) is side]
            for key, side in (("keep", True), ("drop", False))
        }
        given = {key: names for key, names in forced.items() if names}
        return {**self.limits, **given, **self.question.arguments}

    def decide(self, ticks: Ticks, progress: Callback) -> "Decision":
        X, y, groups = self.question.split()
        selector = ANISelector(**self.arguments(ticks))
        selector.fit(X, y, groups=groups, progress=progress)
        forced = {name: side for name, side in ticks.items() if name in X.columns}
        return Decision(self, forced, X, selector, selector, selector)


@dataclass(frozen=True, eq=False)
class Decision:
    """``proposed`` is what anidash chose around the ticks in ``forced``.

    ``selector`` has the set in view. It is ``fitted``, the last that was trained, or a `Preview`.
    """

    request: Request
    forced: Ticks
    X: pd.DataFrame
    proposed: ANISelector
    fitted: ANISelector
    selector: ANISelector

    @property
    def question(self) -> Question:
        return self.request.question

    @cached_property
    def kept(self) -> frozenset[Hashable]:
        return frozenset(self.selector.kept_)

    @property
    def is_fitted(self) -> bool:
        return not isinstance(self.selector, Preview)

    @property
    def stop(self) -> int | None:
        """The row of the curve that has the set in view."""
        return stop_of(self.proposed, self.kept)

    def keeping(self, columns: Collection[Hashable]) -> "Decision":
        """At another set, with no training."""
        for known in (self.proposed, self.fitted):
            if set(columns) == set(known.kept_):
                return replace(self, fitted=known, selector=known)
        # The curve belongs to the proposal.
        fitted = self.fitted if stop_of(self.proposed, columns) is None else self.proposed
        return replace(self, fitted=fitted, selector=preview(fitted, columns))

    def refitted(self, progress: Callback | None = None) -> "Decision":
        _, y, groups = self.question.split()
        # Always from the proposal, so that the order of the clicks leaves no trace.
        revised = self.proposed.revise(self.X, y, self._columns(), groups, progress=progress)
        return replace(self, fitted=revised, selector=revised)

    def headline(self) -> list[str]:
        decision, rest = headline(self.selector)
        limits, cost = self.request.limits, self.selector.cost_
        if cost is not None and cost > limits.get("budget", math.inf) * (1 + 1e-9):
            rest = f"This is over your budget of {price(limits['budget'])}. {rest}"
        if len(self.kept) > limits.get("max_features", math.inf):
            rest = f"This is over your limit of {limits['max_features']:,}. {rest}"
        return [decision, rest]

    def change(self) -> str:
        """How the set in view differs from the proposal, and what that does to the error."""
        before, after = self.proposed, self.selector
        moves = spoken_ticks(
            {name: True for name in after.kept_ if name not in before.kept_}
            | {name: False for name in before.kept_ if name not in self.kept}
        )
        if not moves:
            return ""
        voice, lead = before._voice(), f"The proposal {moves}"
        figures = [each.score_ if voice.scoring else each.error_ for each in (before, after)]
        if math.isnan(figures[1]):
            return f"{lead}."
        # Judged on the figures as they are shown, or it could rise from 5.0% to 5.0%.
        old, new = map(amount if voice.scoring else voice.error, figures)
        if not self.is_fitted:
            return f"{lead}: the {voice.measure} is about {new}, against the proposal's {old}."
        direction = "rose" if figures[1] > figures[0] else "fell"
        change = f"stayed at {new}" if old == new else f"{direction} from {old} to {new}"
        return f"{lead}: the {voice.measure} {change}."

    def code(self, ranked: bool = False) -> str:
        question = self.question
        settings = [f"    {one}," for one in question.spell(self.request.arguments(self.forced))]
        lines = [*question.code(), "", "selector = ad.ANISelector(", *settings]
        lines.append(").fit(X, y, groups=groups)")
        if self.selector is not self.proposed:
            if not self.is_fitted:
                lines.append("# This fits a model on the set, so it betters the page's estimate.")
            lines += [
                f"ticked = [{', '.join(map(question.literal, self._columns()))}]",
                "selector = selector.revise(X, y, ticked, groups=groups)",
            ]
        lines += ["print(selector.summary_)", "print(selector.verdicts_)"]
        if ranked:
            shared = ", ".join(question.spell(question.arguments))
            lines += ["", f"ranking = ad.rank(X, y, groups=groups, {shared})"]
        return "\n".join([*lines, ""])

    def verdicts_csv(self) -> bytes:
        verdicts = self.selector.verdicts_.sort_values("rank")
        return self.question.table.to_csv(verdicts.rename_axis("column").reset_index())

    def reduced_csv(self) -> bytes:
        """The kept columns, with the target and the groups, in the table's order."""
        table = self.question.table
        wanted = {*self.kept, self.question.target, self.question.groups}
        return table.to_csv(table.frame[[name for name in table.frame.columns if name in wanted]])

    def report_html(self) -> bytes:
        """A report needs an error, so a set that has none yet is fitted first."""
        selector = self.refitted().selector if math.isnan(self.selector.error_) else self.selector
        title = f"What should be measured to predict {self.question.target}?"
        page = report.render(selector, self.X, title, about=self.question.about())
        return page.encode(errors="replace")

    def _columns(self) -> list[Hashable]:
        return [name for name in self.X.columns if name in self.kept]


def spoken_ticks(ticks: Ticks) -> str:
    """As in: with 'a', and without 'b' and 'c'."""
    sides = {
        word: [name for name in ticks if ticks[name] is side]
        for word, side in (("with", True), ("without", False))
    }
    return ", and ".join(f"{word} {listing(own, most=3)}" for word, own in sides.items() if own)
