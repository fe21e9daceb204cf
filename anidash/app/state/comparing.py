"""The Compare page: several methods on the shared table, each shown as soon as it is done."""

from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd
import traitlets

from anidash.app.state.settings import toggled
from anidash.app.state.source import Question, Source
from anidash.app.worker import Job, Worker
from anidash.comparison.comparing import combine, compare
from anidash.core.progress import Reporter
from anidash.data.columns import listing
from anidash.errors import InputError
from anidash.methods.table import METHODS
from anidash.selection.wording import spoken

FIRST_METHODS = ("ani", "gvs", "mifs", "lasso", "forest")


@dataclass(frozen=True, eq=False)
class Comparison:
    """The methods that have finished so far, joined as `anidash.compare` would give them."""

    question: Question
    retrain: str
    parts: dict[str, pd.DataFrame]
    refusals: tuple[str, ...] = ()

    @cached_property
    def frame(self) -> pd.DataFrame:
        return combine([self.parts[method] for method in METHODS if method in self.parts])

    def finding(self) -> list[str]:
        frame = self.frame
        metric, orders = frame.attrs["metric"], frame.attrs["orders"]
        lowest = frame.loc[frame["error"].idxmin()]
        guessing = f"gives {spoken(lowest['constant_error'], metric)}"
        seed = f"Seed {self.question.seed}."
        # The lowest of many noisy errors is low by luck, so it needs a margin.
        if lowest["error"] + lowest["error_spread"] >= lowest["constant_error"]:
            return ["No method's columns clearly beat guessing.", f"Guessing {guessing}. {seed}"]
        # Errors that differ by less than their own spread do not tell methods apart.
        close = frame[frame["error"] <= lowest["error"] + lowest["error_spread"]]
        best = close.sort_values(["k", "error"]).iloc[0]
        headline = (
            f"The smallest good set is {METHODS[best['method']].title}'s top {best['k']}, "
            f"with an error of {spoken(best['error'], metric)}."
        )
        detail = f"The lowest error is {spoken(lowest['error'], metric)}; guessing {guessing}."
        if len(orders) > 1:
            first, *others = (order[: best["k"]] for order in orders.values())
            shared = [name for name in first if all(name in order for order in others)]
            detail += (
                f" In every method's top {best['k']}: {listing(shared, most=3)}."
                if shared
                else f" No column is in the top {best['k']} of every method."
            )
        return [headline, f"{detail} {seed}"]

    def code(self) -> str:
        methods = [method for method in METHODS if method in self.parts]
        question = self.question
        settings = f"task={question.task!r}, retrain={self.retrain!r}, random_state={question.seed}"
        lines = [
            f"methods = {methods!r}",
            f"comparison = ad.compare(X, y, methods, groups=groups, {settings})",
            "print(comparison)",
        ]
        return "\n".join([*question.code(), "", *lines, ""])


class Comparing(traitlets.HasTraits):
    """Methods that are done for the same question are not run again."""

    methods = traitlets.Tuple(FIRST_METHODS)
    retrain = traitlets.Enum(["scratch", "pruned"], "scratch")
    highlight = traitlets.Any()
    result = traitlets.Instance(Comparison, allow_none=True)

    def __init__(self, source: Source) -> None:
        super().__init__()
        self.source, self.worker = source, Worker()
        source.observe(self._follow_question, "question")

    @property
    def is_stale(self) -> bool:
        result = self.result
        asked = (self.source.question, self.retrain)
        return result is not None and (result.question, result.retrain) != asked

    def unfit(self, method: str) -> str | None:
        checkup = self.source.checkup
        return None if checkup is None else METHODS[method].unfit(checkup.task)

    def run(self) -> None:
        question, retrain = self.source.asked(), self.retrain
        wanted = [method for method in METHODS if method in self.methods and not self.unfit(method)]
        if not wanted:
            raise InputError("No method is ticked; tick at least one.")
        known = {} if self.result is None or self.is_stale else self.result.parts
        start = Comparison(question, retrain, {m: known[m] for m in wanted if m in known})
        if start.parts:
            self.result = start
        self.worker.submit("Comparing", lambda job: self._compare(start, wanted, job), bool)

    def reset(self) -> None:
        self.methods, self.retrain, self.highlight = FIRST_METHODS, "scratch", None
        self.source.reset()
        self.run()

    def click(self, position: int | None) -> None:
        if self.result is not None:
            self.highlight = toggled(self.highlight, self.result.question.inputs, position)

    def _compare(self, result: Comparison, wanted: list[str], job: Job) -> None:
        question = result.question
        X, y, groups = question.split()
        waiting = [method for method in wanted if method not in result.parts]
        for index, method in enumerate(waiting):
            reporter = Reporter(job.progress).part(index / len(waiting), (index + 1) / len(waiting))
            try:
                frame = compare(
                    X,
                    y,
                    [method],
                    retrain=result.retrain,
                    task=question.task,
                    groups=groups,
                    random_state=question.seed,
                    progress=reporter.relay,
                )
                result = replace(result, parts={**result.parts, method: frame})
            except InputError as error:
                # One method's refusal should not cost the others, but with none left it is all
                # that there is to say.
                if not result.parts and method == waiting[-1]:
                    raise
                refusal = f"{METHODS[method].title} was left out. {error}"
                result = replace(result, refusals=(*result.refusals, refusal))
            if result.parts:
                job.post(setattr, self, "result", result)

    def _follow_question(self, _change: object) -> None:
        self.worker.cancel()
        question = self.source.question
        if self.result and question and self.result.question.table is not question.table:
            self.result, self.highlight = None, None
