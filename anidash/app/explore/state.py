"""The Explore page: one method on one problem, at one amount of noise."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import numpy as np
import traitlets

from anidash.app.address import Addressed, Query, ignored
from anidash.app.call import Call
from anidash.app.explore.exploration import (
    YOUR_TABLE,
    BuiltIn,
    Exploration,
    explore,
    opening,
    rank_call,
)
from anidash.app.run import Run
from anidash.app.settings import Whole, seed_trait, toggled
from anidash.app.source.state import Source
from anidash.app.worker import WorkerJob
from anidash.data.examples import EXAMPLES, ExampleData
from anidash.errors import InputError
from anidash.methods.table import METHODS

SETTINGS = ("dataset", "method", "n_rows", "n_noise", "seed")


class Explore(Addressed, Run[Exploration]):
    """Changing a setting runs again. ``step`` and ``highlight`` only change what is shown.

    ``notice`` says what the page changed of its own accord.
    """

    dataset = traitlets.Enum([*EXAMPLES, YOUR_TABLE], BuiltIn.name)
    method = traitlets.Enum(list(METHODS), "ani")
    n_rows = Whole("The sample size", 10, 20_000)
    n_noise = Whole("The number of noise inputs", 0, 200)
    seed = seed_trait()

    step = traitlets.Int()
    highlight = traitlets.Any()
    notice = traitlets.Unicode()

    training = traitlets.Instance(ExampleData, allow_none=True)

    def __init__(self, source: Source | None = None) -> None:
        super().__init__()
        self.source = source or Source()
        # The user's choice, while a dataset that it cannot take is on show.
        self._displaced: str | None = None
        # The σ² and the highlight of an address, until there is a result to show them on.
        self._awaited: dict[str, str] = {}
        self._holding = False
        self.observe(self._follow_settings, list(SETTINGS))
        self.observe(self._write_query, [*SETTINGS, "step", "highlight", "result"])

    def wanted(self) -> Call:
        built_in = BuiltIn(str(self.dataset), self.n_rows, self.n_noise, self.seed)
        inputs = self.source.question if self.dataset == YOUR_TABLE else None
        return rank_call(inputs or built_in, str(self.method), self.seed)

    def unfit(self, method: str) -> str | None:
        """Why a method does not apply to the chosen dataset, if it does not."""
        if self.dataset != YOUR_TABLE:
            return METHODS[method].unfit(EXAMPLES[self.dataset].task)
        checkup = self.source.checkup
        return None if checkup is None else METHODS[method].unfit(checkup.task)

    def run(self) -> None:
        wanted, self.notice = self._displaced or self.method, ""
        reason = self.unfit(wanted)
        with self._without_running():
            self.method, self._displaced = ("ani", wanted) if reason else (wanted, None)
            if self.dataset == YOUR_TABLE and self.source.question is None:
                self.dataset = BuiltIn.name
                self.notice = "No table is open; drop one on Your data."
        if reason:
            self.notice = f"{reason} The method is now {METHODS[self.method].title}."
        call, self.training = self.wanted(), None

        def work(job: WorkerJob) -> Exploration:
            if call == rank_call(BuiltIn()):
                return opening()
            return explore(call, job.progress, partial(job.post, setattr, self, "training"))

        self.start(call, work, self._show)

    def reset(self) -> None:
        self.visit({})

    def visit(self, query: Query) -> None:
        with self._without_running():
            problems = self.read(query, SETTINGS)
        self._awaited = {name: query[name] for name in ("noise", "highlight") if name in query}
        self.highlight = self._displaced = None
        if self.result is None or self.is_stale:
            self.run()
        else:
            self.worker.clear()
            self.notice = ""
            self._show(self.result)
        self._complain(problems)
        self._write_query()

    def click(self, position: int | None) -> None:
        if self.result is not None:
            self.highlight = toggled(self.highlight, self.result.data.X.columns, position)

    @traitlets.validate("step")
    def _on_the_path(self, proposal: Any) -> int:
        # A drag may still be arriving when a result with a shorter path replaces the last.
        last = len(self.result.views) - 1 if self.result else 0
        return min(max(proposal.value, 0), last)

    @contextmanager
    def _without_running(self) -> Iterator[None]:
        self._holding = True
        try:
            yield
        finally:
            self._holding = False

    def _follow_settings(self, change: traitlets.Bunch) -> None:
        if not self._holding:
            if change.name == "method":
                self._displaced = None
            self._awaited = {}
            self.run()

    def _show(self, result: Exploration) -> None:
        awaited, self._awaited = self._awaited, {}
        step, highlight = result.best, awaited.get("highlight", self.highlight)
        problems = []
        if "noise" in awaited:
            try:
                step = _nearest(result.noise_variances, awaited["noise"])
            except InputError as error:
                problems.append(ignored("noise", awaited["noise"], str(error)))
        highlight = {str(name): name for name in result.data.X}.get(highlight, highlight)
        if highlight not in list(result.data.X.columns):
            if "highlight" in awaited:
                problems.append(ignored("highlight", highlight, "There is no such column."))
            highlight = None
        with self.hold_trait_notifications():
            self.result, self.step, self.highlight = result, step, highlight
        self._complain(problems)
        self._write_query()

    def _complain(self, problems: list[str]) -> None:
        self.worker.problem = " ".join([self.worker.problem, *problems]).strip()

    def _write_query(self, _change: object = None) -> None:
        view = {}
        if self.result is not None and not self.is_stale and self.step != self.result.best:
            view["noise"] = f"{self.result.noise_variances[self.step]:.3g}"
        if self.highlight is not None:
            view["highlight"] = str(self.highlight)
        self.query = self.written(SETTINGS) | view | self._awaited


def _nearest(noise_variances: list[float], text: str) -> int:
    """The stop of the slider that is closest to a σ² from an address."""
    if not noise_variances:
        raise InputError("This method adds no noise.")
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return int(np.abs(np.log(noise_variances) - math.log(float(text))).argmin())
    raise InputError("σ² must be a number above 0.")
