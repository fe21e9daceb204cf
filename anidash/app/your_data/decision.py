"""One answer to "which columns should I measure?". The screen and every file derive from it."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from anidash.app.source.question import Question
from anidash.app.your_data.moves import stop_of
from anidash.parallel.progress import Callback, Progress, Reporter
from anidash.phrases import amount, listing
from anidash.report import html
from anidash.report.headline import alerts, decision_line, target_name
from anidash.report.tables import download_frame
from anidash.results.selection import Selection
from anidash.results.steps import measure_of
from anidash.selection.decide import preview
from anidash.selection.path import SelectionPath
from anidash.selection.selector import ANISelector

AFTER_THE_PATH = "max_features", "budget", "min_score"
Ticks = Mapping[Hashable, bool]


@dataclass(frozen=True)
class Request:
    """What the controls ask for. ``limits`` are arguments of the selector."""

    question: Question
    limits: Mapping[str, Any]

    def arguments(self, ticks: Ticks) -> dict[str, Any]:
        forced = {
            key: [
                name
                for name in self.question.inputs
                if ticks.get(name, name in self.question.vouched or None) is side
            ]
            for key, side in (("keep", True), ("drop", False))
        }
        given = {key: names for key, names in forced.items() if names}
        return {**self.limits, **given, **self.question.arguments}

    def decide(self, ticks: Ticks, progress: Callback, last: "Answer | None" = None) -> "Answer":
        """The ``last`` decision's elimination is reused if only a limit or the goal differs."""
        X, y, groups = self.question.split()
        selector = ANISelector(**self.arguments(ticks))
        start = 0.0
        if last is not None and last.request._path_key(last.forced) == self._path_key(ticks):
            path = last.path
        else:
            start = Reporter().stages("finding the path", "deciding")[0].stop
            path = selector.eliminate(X, y, groups, progress=_within(progress, 0, start))
        selector.fit_path(path, _within(progress, start, 1))
        forced = {name: side for name, side in ticks.items() if name in X.columns}
        return Answer(self, forced, X, path, selector, selector, selector.selection_)

    def _path_key(self, ticks: Ticks) -> tuple[Question, dict[str, Any]]:
        given = self.arguments(ticks)
        return self.question, {key: given[key] for key in given if key not in AFTER_THE_PATH}


def _within(progress: Callback, start: float, stop: float) -> Callback:
    def relay(update: Progress) -> object:
        return progress(replace(update, fraction=start + (stop - start) * update.fraction))

    return relay


@dataclass(frozen=True, eq=False)
class Answer:
    """``proposed`` is what anidash chose around the ticks in ``forced``.

    ``selection`` is of the set in view. It is that of ``fitted``, the last selector that was
    trained, or else a preview.
    """

    request: Request
    forced: Ticks
    X: pd.DataFrame
    path: SelectionPath
    proposed: ANISelector
    fitted: ANISelector
    selection: Selection

    @property
    def question(self) -> Question:
        return self.request.question

    @cached_property
    def kept(self) -> frozenset[Hashable]:
        return frozenset(self.selection.kept)

    @property
    def is_fitted(self) -> bool:
        return self.selection is self.fitted.selection_

    @property
    def can_be_ranked(self) -> bool:
        return "rank" in self.selection.kind.allows

    @property
    def stop(self) -> int | None:
        """The row of the curve that has the set in view."""
        return stop_of(self.proposed.selection_, self.kept)

    def keeping(self, columns: Collection[Hashable]) -> "Answer":
        """At another set, with no training."""
        for known in (self.proposed, self.fitted):
            if set(columns) == set(known.kept_):
                return replace(self, fitted=known, selection=known.selection_)
        return replace(self, selection=preview(self.path, self.proposed.selection_, columns))

    def refitted(self, progress: Callback | None = None) -> "Answer":
        _, y, groups = self.question.split()
        # Always from the proposal, so that the order of the clicks leaves no trace.
        revised = self.proposed.revise(
            self.X, y, self._columns(), groups, progress=progress, path=self.path
        )
        return replace(self, fitted=revised, selection=revised.selection_)

    def headline(self) -> list[str]:
        estimated = [] if self.is_fitted else ["This is an estimate; no model was trained on it."]
        warnings = " ".join([*estimated, *alerts(self.selection)])
        return [decision_line(self.selection, "Measure"), warnings]

    def change(self) -> str:
        """How the set in view differs from the proposal, and what that does to the error."""
        before, measure = self.proposed.selection_, measure_of(self.selection)
        moves = spoken_ticks(
            {name: True for name in self.selection.kept if name not in before.kept}
            | {name: False for name in before.kept if name not in self.kept}
        )
        if not moves:
            return ""
        figures = [measure.of(each.metrics).value for each in (before, self.selection)]
        if pd.isna(figures[1]):
            return f"The proposal {moves}."
        # Compared as they are shown, or it could rise from 5.0 to 5.0.
        old, new = map(amount, figures)
        if not self.is_fitted:
            change = f"is about {new}, against the proposal's {old}"
        elif old == new:
            change = f"stayed at {new}"
        else:
            change = f"{'rose' if figures[1] > figures[0] else 'fell'} from {old} to {new}"
        return f"The proposal {moves}: the {measure.name} {change}."

    def code(self, ranked: bool = False) -> str:
        question = self.question
        settings = [
            f"    {setting}," for setting in question.spell(self.request.arguments(self.forced))
        ]
        lines = [*question.code(), "", "selector = ad.ANISelector(", *settings]
        lines.append(").fit(X, y, groups=groups)")
        if self.selection is not self.proposed.selection_:
            if not self.is_fitted:
                lines.append("# This fits a model on the set, so it betters the page's estimate.")
            lines += [
                f"ticked = [{', '.join(map(question.literal, self._columns()))}]",
                "selector = selector.revise(X, y, ticked, groups=groups)",
            ]
        lines += ["print(selector.summary_)", "print(selector.verdicts_)"]
        if ranked and self.can_be_ranked:
            shared = ", ".join(question.spell(question.arguments))
            lines += ["", f"ranking = ad.rank(X, y, groups=groups, {shared})"]
        return "\n".join([*lines, ""])

    def verdicts_csv(self) -> bytes:
        return self.question.table.to_csv(download_frame(self.selection))

    def reduced_csv(self) -> bytes:
        """The kept and undecided columns, with the target, the groups and any IDs."""
        return self.question.table.columns_csv(
            {*self.selection.in_reduced_table, *self.question.roles}
        )

    def report_html(self) -> bytes:
        title = f"What should be measured to predict {target_name(self.selection)}?"
        page = html.render(self._trained(), self.X, title, about=self.question.about())
        return page.encode(errors="replace")

    def saved(self) -> bytes:
        value = self.question.targets.event_value
        return self._trained().to_bytes(event=None if value is None else str(value))

    def _trained(self) -> ANISelector:
        """A report or a saved file states what was measured, so a previewed set is fitted first."""
        return self.fitted if self.is_fitted else self.refitted().fitted

    def _columns(self) -> list[Hashable]:
        return [name for name in self.X.columns if name in self.kept]


def spoken_ticks(ticks: Ticks) -> str:
    """As in: with 'a', and without 'b' and 'c'."""
    sides = {
        word: [name for name in ticks if ticks[name] is side]
        for word, side in (("with", True), ("without", False))
    }
    return ", and ".join(
        f"{word} {listing(names, most=3)}" for word, names in sides.items() if names
    )
