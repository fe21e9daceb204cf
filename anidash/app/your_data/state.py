"""The "Your data" page: which of its questions is asked."""

import traitlets

from anidash.app.address import Addressed, Query
from anidash.app.source.state import Source
from anidash.app.worker import Worker
from anidash.app.your_data.checking import Checking, opened
from anidash.app.your_data.deciding import Deciding
from anidash.app.your_data.relating import Relating
from anidash.checks.findings import Finding


class Workbench(Addressed):
    ask = traitlets.Enum(["measure", "related", "check"], "measure")

    def __init__(self, source: Source) -> None:
        super().__init__()
        self.source, self.worker = source, Worker()
        self.deciding, self.relating = Deciding(source), Relating(source)
        self.checking = Checking(source)
        self.observe(self._turn, "ask")
        source.observe(self._take_decision, "saved")
        source.observe(self._check_new_rows, "opened")
        # A refusal to run was that of the settings as they stood.
        source.observe(self._retract, ["question", "refused", "saved"])
        for part in self.parts.values():
            part.observe(self._retract, [*part.trait_names(setting=True), "refused"])

    @property
    def parts(self) -> dict[str, Deciding | Relating | Checking]:
        return {"measure": self.deciding, "related": self.relating, "check": self.checking}

    @property
    def active(self) -> Deciding | Relating | Checking:
        return self.parts[str(self.ask)]

    def visit(self, query: Query) -> None:
        before = self.ask
        problems = self.read(query, ["ask"])
        if self.ask == before:
            self._turn()
        self.worker.problem = " ".join(problems) or self.worker.problem

    def run(self) -> None:
        self.worker.clear()
        self.active.run()

    def reset(self) -> None:
        self.worker.clear()
        self.source.reset()
        for part in self.parts.values():
            part.reset()

    def findings(self) -> list[Finding]:
        """What the checks decided or warn of. A current result has its own, and shows them
        itself."""
        if (checkup := self.source.checkup) is None or self.active is self.checking:
            return []
        return [*checkup.unticked_subject, *checkup.findings * (not self.active.is_current)]

    def _turn(self, _change: object = None) -> None:
        self.query = self.written(["ask"])
        self._retract()
        active = self.active
        if active is not self.checking and not active.result and not active.worker.progress:
            self.source.when_ready(self._run_if_complete)

    def _run_if_complete(self) -> None:
        if not self.source.targets.missing_choice:
            with self.worker.guard():
                self.run()

    def _take_decision(self, _change: object) -> None:
        """A file that is no decision is refused at once, and not only when rows come."""
        self.ask = "check"
        if (saved := self.source.saved) is not None:
            self.checking.start(None, lambda _job: opened(saved), done=bool)

    def _check_new_rows(self, _change: object) -> None:
        if self.active is self.checking and self.source.saved:
            with self.worker.guard():
                self.run()

    def _retract(self, _change: object = None) -> None:
        self.worker.problem = ""
