"""Passing the best set so far to a progress callback."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from anidash.parallel.progress import Callback, Progress, Provisional, Reporter
from anidash.report.headline import headline
from anidash.report.wording import provisional
from anidash.results.selection import Selection
from anidash.selection.scorecard import Evaluation
from anidash.selection.study import Study


class ProvisionalAnswers:
    """Every update through ``report`` carries the latest provisional answer."""

    def __init__(self, progress: Callback | None) -> None:
        self._latest: Provisional | None = None

        def relay(update: Progress) -> object:
            return progress and progress(replace(update, provisional=self._latest))

        self.report = Reporter(progress and relay)

    def watcher(self, study: Study) -> Callable[[np.ndarray, Evaluation], None] | None:
        """For the elimination; None if nobody is listening."""

        def watch(features: np.ndarray, evaluation: Evaluation) -> None:
            if study.allows(features):
                self.announce(study, features, evaluation.error)

        return watch if self.report.callback else None

    def announce(self, study: Study, features: np.ndarray, error: float = np.nan) -> None:
        """A set that a search has found has no ``error`` until it has been measured."""
        names = study.problem.names
        kept = [names[j] for j in np.flatnonzero(study.columns(features))]
        self._latest = Provisional(kept, error, provisional(len(kept), len(names)))

    def decided(self, selection: Selection) -> None:
        error, words = selection.metrics.error.value, headline(selection)
        self._latest = Provisional(selection.kept, error, words, final=True, selection=selection)
