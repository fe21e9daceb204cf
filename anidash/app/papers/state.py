"""The Papers page: one published experiment, run here and now."""

from dataclasses import dataclass, replace
from functools import cached_property

import traitlets

from anidash.app.address import Addressed, Query
from anidash.app.run import Run
from anidash.app.worker import WorkerJob
from anidash.papers.document import outcome_document
from anidash.papers.running import Outcome, run_experiment
from anidash.papers.table import EXPERIMENTS
from anidash.report.document import Document

SETTINGS = ("experiment", "quick")


@dataclass(frozen=True, eq=False)
class Reproduction:
    """The ``request`` is the experiment's name, and whether the run is quick."""

    request: tuple[str, bool]
    outcome: Outcome

    @cached_property
    def document(self) -> Document:
        experiment, quick = self.request
        document, command = (
            outcome_document(self.outcome),
            f"anidash reproduce {experiment}{' --quick' * quick}",
        )
        return replace(document, terms={**document.terms, "From a terminal": command})


class Reproducing(Addressed, Run[Reproduction]):
    """A quick run starts when it is chosen. A full one takes minutes, so it waits for Run."""

    experiment = traitlets.Enum(list(EXPERIMENTS), next(iter(EXPERIMENTS)))
    quick = traitlets.Bool(True)

    def __init__(self) -> None:
        super().__init__()
        self._finished: dict[tuple[str, bool], Reproduction] = {}

    def wanted(self) -> tuple[str, bool]:
        return str(self.experiment), self.quick

    @property
    def has_full_run(self) -> bool:
        """Whether leaving would lose minutes of work, finished or not."""
        running = self.worker.progress is not None and not self.quick
        return running or any(not quick for _, quick in self._finished)

    def visit(self, query: Query) -> None:
        with self.hold_trait_notifications():
            problems = self.read(query, SETTINGS)
        if self.result is None and not self.is_busy:
            self._follow_settings()
        if problems:
            self.worker.problem = " ".join(problems)

    def run(self) -> None:
        experiment, quick = request = self.wanted()

        def reproduce(job: WorkerJob) -> Reproduction:
            return Reproduction(
                request, run_experiment(experiment, quick=quick, progress=job.progress)
            )

        self.start(request, reproduce, self._show)

    @traitlets.observe(*SETTINGS)
    def _follow_settings(self, _change: object = None) -> None:
        self.query = self.written(SETTINGS)
        self.worker.clear()
        # Under this experiment's headline, another's table would pass for its own.
        self.result = self._finished.get(self.wanted())
        if self.result is None and self.quick:
            self.run()

    def _show(self, result: Reproduction) -> None:
        self._finished[result.request] = result
        self.result = result
