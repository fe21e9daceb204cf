"""The elimination as a whole: its sets, their held-out trials, and whether there is any signal."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from anidash.parallel.progress import Reporter
from anidash.selection import choose
from anidash.selection.elimination import Step, eliminate
from anidash.selection.scoring import Trial
from anidash.selection.signal import has_signal
from anidash.selection.study import Study
from anidash.validation.association import discoveries


@dataclass(frozen=True)
class Path:
    """The elimination's steps, smallest set first, and how each did on held-out rows."""

    steps: list[Step]
    trials: list[Trial]
    allowed: float
    """The loss that may be given up."""
    related: np.ndarray
    """(item,): whether it goes with the target on its own."""
    signal: bool

    @property
    def sizes(self) -> np.ndarray:
        return np.array([step.items.sum() for step in self.steps])

    @property
    def place(self) -> np.ndarray:
        """(item,): 0 for the one that lasted longest."""
        lasted, merit = np.zeros((2, len(self.related)))
        for step in self.steps[::-1]:
            lasted, merit = lasted + step.items, np.where(step.items, step.merit, merit)
        return np.lexsort((-merit, -lasted)).argsort()

    def covering(self, count: int) -> int:
        """The first step with at least so many items."""
        return min(int(np.searchsorted(self.sizes, count)), len(self.steps) - 1)


def walk(study: Study, report: Reporter, watch: Callable[[np.ndarray, Trial], None]) -> Path:
    """``watch`` is given the best set so far, after each step."""
    judge, space = study.judge, study.space
    steps: list[Step] = []
    trials: list[Trial] = []
    forced, guessing = (
        study.forced,
        judge.card.guessing.figures["loss"],
    )

    def allowed() -> float:
        sizes = np.array([step.items.sum() for step in steps])
        best = choose.smoothed(sizes, np.array([trial.figures["loss"] for trial in trials])).min()
        return choose.allowance(best, guessing, study.settings.max_loss)

    for step in eliminate(judge, study.bases, forced, study.prices, report):
        steps.insert(0, step)
        trials.insert(0, judge.card(step.blend.prediction))
        losses = np.array([trial.figures["loss"] for trial in trials])
        index = int(np.argmax(losses <= losses.min() + allowed()))
        watch(steps[index].items, trials[index])

    links = study.bases.links(space.targets, space.training[-1])
    average = np.mean([step.blend.prediction for step in steps], axis=0)
    signal = has_signal(study, average, report)
    if not study.independent:
        # The test takes rows to be independent, so it would overstate every link.
        links *= (space.held.units.max() + 1) / len(np.unique(space.held.rows))
    return Path(steps, trials, allowed(), discoveries(links), signal)
