"""The Papers page: one published experiment, run here and now."""

from dataclasses import dataclass

import traitlets

from anidash.app.address import Addressed, Query
from anidash.app.worker import Worker, WorkerJob
from anidash.papers.running import Outcome, run_experiment
from anidash.papers.table import EXPERIMENTS

SETTINGS = ("experiment", "quick")


@dataclass(frozen=True, eq=False)
class Reproduction:
    experiment: str
    quick: bool
    outcome: Outcome

    def command(self) -> str:
        return f"anidash reproduce {self.experiment}{' --quick' * self.quick}"


class Reproducing(Addressed):
    """A quick run starts when it is chosen. A full one takes minutes, so it waits for Run."""

    experiment = traitlets.Enum(list(EXPERIMENTS), next(iter(EXPERIMENTS)))
    quick = traitlets.Bool(True)
    result = traitlets.Instance(Reproduction, allow_none=True)

    def __init__(self) -> None:
        super().__init__()
        self.worker = Worker()
        self._finished: dict[tuple[str, bool], Reproduction] = {}

    @property
    def is_stale(self) -> bool:
        return self.result is not self._finished.get((self.experiment, self.quick), False)

    @property
    def has_full_run(self) -> bool:
        """Whether leaving would lose minutes of work, finished or not."""
        running = self.worker.progress is not None and not self.quick
        return running or any(not quick for _, quick in self._finished)

    def visit(self, query: Query) -> None:
        with self.hold_trait_notifications():
            problems = self.read(query, SETTINGS)
        if self.is_stale and self.worker.progress is None:
            self._follow_settings()
        if problems:
            self.worker.problem = " ".join(problems)

    def run(self) -> None:
        experiment, quick = self.experiment, self.quick

        def reproduce(job: WorkerJob) -> Reproduction:
            outcome = run_experiment(experiment, quick=quick, progress=job.progress)
            return Reproduction(experiment, quick, outcome)

        self.worker.submit("Reproducing", reproduce, self._show)

    @traitlets.observe(*SETTINGS)
    def _follow_settings(self, _change: object = None) -> None:
        self.query = self.written(SETTINGS)
        self.worker.clear()
        if (self.experiment, self.quick) in self._finished:
            self.result = self._finished[self.experiment, self.quick]
        elif self.quick:
            self.run()

    def _show(self, result: Reproduction) -> None:
        self._finished[result.experiment, result.quick] = result
        self.result = result
