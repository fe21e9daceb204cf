"""The Compare page: several methods on the shared table, each shown as soon as it is done."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import traitlets

from anidash import plots
from anidash.app.call import Call
from anidash.app.settings import toggled
from anidash.app.source.answering import TableRun
from anidash.app.source.question import Question
from anidash.app.source.state import Source
from anidash.app.worker import WorkerJob
from anidash.errors import InputError
from anidash.methods.comparing import combine
from anidash.methods.table import METHODS
from anidash.parallel.progress import Reporter
from anidash.phrases import amount, counted, listing
from anidash.plots import theme
from anidash.report.document import Document
from anidash.report.findings import is_routine
from anidash.targets.mixed import Mixed

FIRST_METHODS = ("ani", "gvs", "mifs", "lasso", "forest")
TALLEST = 425
"""Pixels of figure that fit a laptop's screen under the controls."""
NAME_LENGTH = 18
TERMS = {
    "Good set": "Its error is within one standard deviation, over the folds, of the lowest.",
    "Fold": "A part of the rows that is held out while the others rank the columns and train.",
    "RMSE": "The typical size of a miss, in the target's units.",
}
NONE_TICKED = "No method is ticked; tick at least one."


@dataclass(frozen=True, eq=False)
class Comparison:
    """The methods that have finished so far, joined as `anidash.compare` would give them."""

    request: Call
    question: Question
    parts: dict[str, pd.DataFrame]
    refusals: dict[str, str]
    highlight: Hashable = None

    def only(self, methods: Collection[str], highlight: Hashable) -> "Comparison":
        parts = {method: part for method, part in self.parts.items() if method in methods}
        refusals = {method: words for method, words in self.refusals.items() if method in methods}
        return replace(self, parts=parts, refusals=refusals, highlight=highlight)

    @cached_property
    def frame(self) -> pd.DataFrame:
        return combine([self.parts[method] for method in METHODS if method in self.parts])

    @property
    def in_units(self) -> pd.DataFrame:
        """``frame``, with a squared error as its root."""
        frame = self.frame
        if frame.attrs["metric"] == "error rate":
            return frame
        root = np.sqrt(frame["error"])
        rooted = frame.assign(
            error=root,
            error_spread=np.sqrt(frame["error"] + frame["error_spread"]) - root,
            constant_error=np.sqrt(frame["constant_error"]),
        )
        rooted.attrs = frame.attrs | {"metric": "RMSE"}
        return rooted

    @cached_property
    def document(self) -> Document:
        headline, detail = self._headline()
        unticked, notes = self.question.unticked, self.frame.attrs["notes"]
        left_out = [
            f"You unticked {listing(unticked)}, so no method saw "
            f"{'them' if unticked[1:] else 'it'}."
        ]
        terms = dict(
            list(TERMS.items())[: 2 if self.frame.attrs["metric"] == "error rate" else None]
        )
        # The guesses have buttons, so they come before notes that may fold away.
        guesses = [note for note in notes if not is_routine(note)]
        return Document(
            headline,
            [detail, *left_out * bool(unticked), *self.refusals.values()],
            notes=[*guesses, *filter(is_routine, notes)],
            terms=terms,
            figures=self._figures,
        )

    def _figures(self) -> list[go.Figure]:
        frame = self.frame
        grid = plots.rank_grid(frame, self.highlight)
        names = [frame.attrs["columns"][row[0]] for row in grid.data[0].customdata]
        grid.update_yaxes(ticktext=list(map(theme.text, theme.told_apart(names, NAME_LENGTH))))
        grid.update_layout(height=min(grid.layout.height, TALLEST))
        agreement = [plots.agreement(frame)] if len(self.parts) > 1 else []
        return [plots.error_curves(self.in_units), grid, *agreement]

    def _headline(self) -> list[str]:
        frame, orders = self.frame, self.frame.attrs["orders"]
        name = "error rate" if frame.attrs["metric"] == "error rate" else "RMSE"

        def shown(error: float) -> str:
            return f"{error:.1%}" if name == "error rate" else amount(error**0.5)

        lowest = frame.loc[frame["error"].idxmin()]
        guessing = f"gives an {name} of {shown(lowest['constant_error'])}."
        if not frame["beats_guessing"].any():
            return ["No method's columns clearly beat guessing.", f"Guessing {guessing}"]
        good = lowest["error"] + lowest["error_spread"]
        # Errors that differ by less than their own spread do not tell methods apart.
        close = frame[frame["error"] <= good]
        k = close["k"].min()
        best = close[close["k"] == k]
        *others, last = (METHODS[method].title for method in best["method"])
        errors = dict.fromkeys(map(shown, (best["error"].min(), best["error"].max())))
        error = f"with an {name} of {' to '.join(errors)}."
        headline = f"The smallest good set is the top {k} of {last}, {error}"
        if others:
            who = "All the methods" if len(best) == len(orders) > 2 else ""
            who = who or f"{', '.join(others)} and {last}"
            headline = f"{who} tie: each needs {counted(k, 'column')}, {error}"
        detail = f"The lowest at any size is {shown(lowest['error'])}; guessing {guessing}"
        if len(orders) > 1:
            first, *rest = (order[:k] for order in orders.values())
            shared = [name for name in first if all(name in order for order in rest)]
            detail += (
                f" In every method's top {k}: {listing(theme.told_apart(shared, 40), most=3)}."
                if shared
                else f" No column is in the top {k} of every method."
            )
        return [headline, detail]

    def errors_csv(self) -> bytes:
        return self.question.table.to_csv(self.frame)

    def script(self) -> str:
        methods = [method for method in METHODS if method in self.parts]
        return self.request.plus(methods=methods).script("comparison", "print(comparison)")


class Comparing(TableRun[Comparison]):
    """``result`` is the ticked part of ``done``, so a method is not run twice for one question."""

    methods = traitlets.Tuple(FIRST_METHODS).tag(setting=True)
    retrain = traitlets.Enum(["scratch", "pruned"], "scratch").tag(setting=True)
    highlight = traitlets.Any()
    done = traitlets.Instance(Comparison, allow_none=True)

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.observe(self._follow_ticks, ["methods", "done", "highlight"])

    def request(self, question: Question) -> Call:
        return Call("compare", question, {"retrain": self.retrain, **question.arguments})

    def unfit(self, method: str) -> str | None:
        checkup = self.source.checkup
        return None if checkup is None else METHODS[method].unfit(checkup.task)

    def run(self) -> None:
        question, wanted, done = self.asked(), self._wanted(), self.done
        request, checkup = self.request(question), self.source.checkup
        if not question.targets.are_plain or (checkup and checkup.task == Mixed.name):
            raise InputError(
                "These methods rank columns for classes or for quantities; choose such a target."
            )
        known = done.parts if done is not None and done.request == request else {}
        if waiting := [method for method in wanted if method not in known]:
            start = Comparison(request, question, known, {})
            self.start(request, lambda job: self._compare(start, waiting, job), bool)

    def reset(self) -> None:
        self.methods, self.retrain, self.highlight = FIRST_METHODS, "scratch", None
        self.source.reset()
        self.run()

    def click(self, position: int | None) -> None:
        if self.result is not None:
            self.highlight = toggled(self.highlight, self.result.question.inputs, position)

    def words(self) -> list[str]:
        words, result = super().words(), self.result
        if words and not self._wanted():
            return [NONE_TICKED, words[-1]]
        if result is not None and self.is_current:
            seen = {*result.parts, *result.refusals}
            if new := [METHODS[method].title for method in self._wanted() if method not in seen]:
                words[-1] = f"Press Run to add {', '.join(new)}. {words[-1]}"
        return words

    def _wanted(self) -> list[str]:
        return [method for method in METHODS if method in self.methods and not self.unfit(method)]

    def _doing(self, question: Question) -> list[str]:
        return [
            f"Comparing the methods at predicting {question.targets.spoken}…",
            "Each ranks on training rows, and is tested on the others.",
        ]

    def _compare(self, done: Comparison, waiting: list[str], job: WorkerJob) -> None:
        for index, method in enumerate(waiting):
            part = Reporter(job.progress).part(index / len(waiting), (index + 1) / len(waiting))
            try:
                frame = done.request.plus(methods=[method]).run(part.relay)
                done = replace(done, parts={**done.parts, method: frame})
            except InputError as error:
                # One method's refusal should not cost the others, but with none left it is all
                # that there is to say.
                if not done.parts and method == waiting[-1]:
                    raise
                refusal = f"{METHODS[method].title} was left out. {error}"
                done = replace(done, refusals={**done.refusals, method: refusal})
            if done.parts:
                job.post(setattr, self, "done", done)

    def _follow_ticks(self, _change: object) -> None:
        shown = self.done and self.done.only(self.methods, self.highlight)
        self.result = shown if shown and shown.parts else None

    def _forget(self, _change: object) -> None:
        super()._forget(_change)
        self.done = self.highlight = None
