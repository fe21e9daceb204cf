"""One answer to "which columns should I measure?". The screen and every file derive from it."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from anidash.app.call import Call
from anidash.app.source.question import Question
from anidash.parallel.progress import Callback, Progress, Reporter
from anidash.phrases import listing
from anidash.report.document import Document
from anidash.report.selection import selection_document, selection_report
from anidash.report.tables import download_frame
from anidash.results.selection import CurvePoint, Selection, Size
from anidash.results.steps import headline_measure
from anidash.selection.decide import preview
from anidash.selection.path import SelectionPath
from anidash.selection.preparing import AFTER_THE_PATH
from anidash.selection.selector import ANISelector

Ticks = Mapping[Hashable, bool]


@dataclass(frozen=True)
class SelectorCall(Call):
    """It is run as the two halves of ``fit``, so that the first can serve again."""

    inputs: Question

    def with_ticks(self, ticks: Ticks) -> "SelectorCall":
        ticks = dict.fromkeys(self.inputs.vouched, True) | dict(ticks)
        forced = {
            key: [name for name in self.inputs.inputs if ticks.get(name) is side]
            for key, side in (("keep", True), ("drop", False))
        }
        return self.plus(**{key: names for key, names in forced.items() if names})

    def expression(self) -> str:
        keywords = "".join(f"    {keyword},\n" for keyword in self.keywords())
        return f"ad.{self.function}(\n{keywords}).fit(X, y, groups=groups)"

    def decide(self, ticks: Ticks, progress: Callback, last: "Answer | None" = None) -> "Answer":
        """The ``last`` answer's elimination is reused if only a limit, the goal or the size
        differs."""
        X, y, groups = self.inputs.split()
        call, start = self.with_ticks(ticks), 0.0
        selector = ANISelector(**call.arguments)
        if last is not None and last.call._path_key() == call._path_key():
            path = last.path
        else:
            start = Reporter().stages("finding the path", "deciding")[0].stop
            path = selector.eliminate(X, y, groups, progress=_within(progress, 0, start))
        selector.fit_path(path, _within(progress, start, 1))
        forced = {name: side for name, side in ticks.items() if name in X.columns}
        return Answer(self, forced, X, path, selector, selector, selector.selection_)

    def _path_key(self) -> object:
        return self.inputs, {
            key: value for key, value in self.arguments.items() if key not in AFTER_THE_PATH
        }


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

    request: SelectorCall
    forced: Ticks
    X: pd.DataFrame
    path: SelectionPath
    proposed: ANISelector
    fitted: ANISelector
    selection: Selection

    @property
    def question(self) -> Question:
        return self.request.inputs

    @property
    def call(self) -> SelectorCall:
        return self.request.with_ticks(self.forced)

    @property
    def size(self) -> Size:
        return self.request.arguments["size"]

    @property
    def offer(self) -> CurvePoint:
        """What anidash proposes at the size that is asked for."""
        return self.proposed.selection_.choices[self.size]

    @cached_property
    def kept(self) -> frozenset[Hashable]:
        return frozenset(self.selection.kept)

    @property
    def is_fitted(self) -> bool:
        return self.selection is self.fitted.selection_ and self.fitted.size == self.size

    @property
    def ranking_call(self) -> Call | None:
        can_rank = "rank" in self.selection.kind.allows
        return Call("rank", self.question, self.question.arguments) if can_rank else None

    @property
    def stop(self) -> int | None:
        """The row of the curve that has the set in view."""
        points = enumerate(self.proposed.selection_.curve)
        return next((row for row, point in points if set(point.columns) == self.kept), None)

    @cached_property
    def document(self) -> Document:
        X, question = self.X if self.is_fitted else None, self.question
        selector = self.fitted if self.is_fitted else None
        return selection_document(
            replace(self.selection, size=self.size),
            selector,
            X,
            question.about(),
            question.unticked,
        )

    def keeping(self, columns: Collection[Hashable]) -> "Answer":
        """At another set, with no training."""
        for known in (self.proposed, self.fitted):
            if set(columns) == set(known.kept_):
                return replace(self, fitted=known, selection=known.selection_)
        return replace(self, selection=preview(self.path, self.proposed.selection_, columns))

    def resized(self, size: Size) -> "Answer":
        """At another of the three choices, with no training."""
        answer = replace(self, request=self.request.plus(size=size))
        return answer.keeping(answer.offer.columns)

    def refitted(self, progress: Callback | None = None) -> "Answer":
        """With the calls of the `script`, so the order of the clicks leaves no trace."""
        selector = proposed = self.proposed
        if proposed.size != self.size:
            selector = proposed = ANISelector(**self.call.arguments).fit_path(self.path, progress)
        if self.kept != set(proposed.kept_):
            _, y, groups = self.question.split()
            selector = proposed.revise(
                self.X, y, self._columns(), groups, progress=progress, path=self.path
            )
        return replace(self, proposed=proposed, fitted=selector, selection=selector.selection_)

    def script(self, ranked: bool = False) -> str:
        lines = ["print(selector.summary_)", "print(selector.kept_)"]
        if self.kept != set(self.offer.columns):
            ticked = f"ticked = {self.call.spelled(self._columns())}"
            lines[:0] = ticked, "selector = selector.revise(X, y, ticked, groups=groups)"
        if ranked and self.ranking_call:
            lines += ["", f"ranking = {self.ranking_call.expression()}"]
        return self.call.script("selector", *lines)

    def change(self) -> str:
        """How the set in view differs from the proposal, and what that does to the error."""
        before, measure = self.offer.columns, headline_measure(self.selection)
        moves = spoken_ticks(
            {name: True for name in self.selection.kept if name not in before}
            | {name: False for name in before if name not in self.kept}
        )
        old, new = measure.text(self.offer.metrics), measure.text(self.selection.metrics)
        about = "about " * self.selection.is_estimate
        return (
            moves
            and f"The {self.size} set {moves}: the {measure.name} is {about}{new}, against {old}."
        )

    def verdicts_csv(self) -> bytes:
        return self.question.table.to_csv(download_frame(self.selection))

    def reduced_csv(self) -> bytes:
        """The kept and undecided columns, with the target, the groups and any IDs."""
        return self.question.table.columns_csv(
            {*self.selection.in_reduced_table, *self.question.roles}
        )

    def report_html(self) -> bytes:
        page = selection_report(
            self._trained(), self.X, self.question.about(), self.question.unticked
        )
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
