"""The Compare page: several methods on the shared table, each shown as soon as it is done."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import traitlets

from anidash.app.settings import toggled
from anidash.app.source.answering import Answering
from anidash.app.source.question import Question
from anidash.app.source.state import Source
from anidash.app.worker import WorkerJob
from anidash.errors import InputError
from anidash.methods.comparing import combine, compare
from anidash.methods.table import METHODS
from anidash.parallel.progress import Reporter
from anidash.phrases import amount, counted, listing
from anidash.plots.theme import told_apart
from anidash.targets.mixed import Mixed

FIRST_METHODS = ("ani", "gvs", "mifs", "lasso", "forest")
NONE_TICKED = "No method is ticked; tick at least one."


@dataclass(frozen=True)
class Contest:
    """What every method's part depends on."""

    question: Question
    retrain: str

    @property
    def arguments(self) -> dict[str, Any]:
        return {"retrain": self.retrain, **self.question.arguments}


@dataclass(frozen=True, eq=False)
class Comparison:
    """The methods that have finished so far, joined as `anidash.compare` would give them."""

    request: Contest
    parts: dict[str, pd.DataFrame]
    refusals: dict[str, str]

    def only(self, methods: Collection[str]) -> "Comparison":
        parts = {method: part for method, part in self.parts.items() if method in methods}
        refusals = {method: words for method, words in self.refusals.items() if method in methods}
        return Comparison(self.request, parts, refusals)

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

    def headline(self) -> list[str]:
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
                f" In every method's top {k}: {listing(told_apart(shared, 40), most=3)}."
                if shared
                else f" No column is in the top {k} of every method."
            )
        return [headline, detail]

    def cautions(self) -> list[str]:
        """What must be known before the figures are believed."""
        question = self.request.question
        unticked = [name for name in question.not_inputs if name not in question.roles]
        them = "them" if unticked[1:] else "it"
        left_out = [f"You unticked {listing(unticked)}, so no method saw {them}."]
        return [*(left_out if unticked else []), *self.refusals.values()]

    def errors_csv(self) -> bytes:
        return self.request.question.table.to_csv(self.frame)

    def code(self) -> str:
        question = self.request.question
        settings = ", ".join(question.spell(self.request.arguments))
        lines = [
            f"methods = {[method for method in METHODS if method in self.parts]!r}",
            f"comparison = ad.compare(X, y, methods, groups=groups, {settings})",
            "print(comparison)",
        ]
        return "\n".join([*question.code(), "", *lines, ""])


class Comparing(Answering[Comparison]):
    """``result`` is the ticked part of ``done``, so a method is not run twice for one question."""

    methods = traitlets.Tuple(FIRST_METHODS).tag(setting=True)
    retrain = traitlets.Enum(["scratch", "pruned"], "scratch").tag(setting=True)
    highlight = traitlets.Any()
    done = traitlets.Instance(Comparison, allow_none=True)

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.observe(self._follow_ticks, ["methods", "done"])

    def request(self, question: Question) -> Contest:
        return Contest(question, self.retrain)

    def unfit(self, method: str) -> str | None:
        checkup = self.source.checkup
        return None if checkup is None else METHODS[method].unfit(checkup.task)

    def run(self) -> None:
        request, wanted, done = self.request(self.asked()), self._wanted(), self.done
        checkup = self.source.checkup
        if not request.question.targets.are_plain or (checkup and checkup.task == Mixed.name):
            raise InputError(
                "These methods rank columns for classes or for quantities; choose such a target."
            )
        known = done.parts if done is not None and done.request == request else {}
        if waiting := [method for method in wanted if method not in known]:
            start = Comparison(request, known, {})
            self._start(request, lambda job: self._compare(start, waiting, job), bool)

    def reset(self) -> None:
        self.methods, self.retrain, self.highlight = FIRST_METHODS, "scratch", None
        self.source.reset()
        self.run()

    def click(self, position: int | None) -> None:
        if self.result is not None:
            self.highlight = toggled(self.highlight, self.result.request.question.inputs, position)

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
            "Each ranks on training rows, and is judged on the others.",
        ]

    def _compare(self, done: Comparison, waiting: list[str], job: WorkerJob) -> None:
        X, y, groups = done.request.question.split()
        for index, method in enumerate(waiting):
            part = Reporter(job.progress).part(index / len(waiting), (index + 1) / len(waiting))
            try:
                arguments = done.request.arguments
                frame = compare(X, y, [method], groups=groups, progress=part.relay, **arguments)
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
        shown = self.done and self.done.only(self.methods)
        self.result = shown if shown and shown.parts else None

    def _forget(self, _change: object) -> None:
        super()._forget(_change)
        self.done = self.highlight = None
