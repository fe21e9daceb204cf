"""Passing the best set so far to a progress callback."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from anidash.parallel.progress import Callback, Progress, Provisional, Reporter
from anidash.report import wording
from anidash.results.selection import Selection
from anidash.selection.metrics import Evaluation
from anidash.selection.study import Study


class Offers:
    """Every update through ``report`` carries the latest provisional answer."""

    def __init__(self, progress: Callback | None) -> None:
        self._latest: Provisional | None = None

        def relay(update: Progress) -> object:
            return progress and progress(replace(update, provisional=self._latest))

        self.report = Reporter(progress and relay)

    def watcher(self, study: Study) -> Callable[[np.ndarray, Evaluation], None] | None:
        """For the elimination; None if nobody is listening."""
        names, task = study.problem.names, study.problem.target.task

        def watch(features: np.ndarray, evaluation: Evaluation) -> None:
            if study.allows(features):
                kept = [names[j] for j in np.flatnonzero(study.columns(features))]
                error = evaluation.error if len(study.problem.target.names) == 1 else np.nan
                words = wording.provisional(
                    len(kept), len(names), error, task, study.settings.log_target
                )
                self._latest = Provisional(kept, evaluation.error, words)

        return watch if self.report.callback else None

    def announcer(self, study: Study) -> Callable[[np.ndarray], None]:
        """For a set that a search has found, and that is yet to be measured."""

        def announce(features: np.ndarray) -> None:
            names = study.problem.names
            kept = [names[j] for j in np.flatnonzero(study.columns(features))]
            words = wording.provisional(len(kept), len(names), np.nan, "", False)
            self._latest = Provisional(kept, np.nan, words)

        return announce

    def decided(self, selection: Selection) -> None:
        error, words = selection.metrics.error.value, wording.decision(selection)
        self._latest = Provisional(selection.kept, error, words, final=True, selection=selection)
