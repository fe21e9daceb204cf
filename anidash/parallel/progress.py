"""Telling the caller how far long work has come, and letting the caller stop it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np

from anidash.errors import Cancelled

STAGE_COSTS = {
    # A selection has two halves,
    "finding the path": 17,
    "deciding": 3,
    # which have these stages.
    "checking": 1,
    "eliminating": 9,
    "projecting": 2,
    "measuring": 8,
    "fitting": 3,
    "finding tolerances": 2,
    # A discovery.
    "ranking the columns": 1,
    "testing association": 4,
    "measuring effects": 1,
    "clustering": 1,
    "testing need": 13,
}
"""About how long each stage takes, beside the others of its job."""
NEXT_STEP_SHARE = 0.4


@dataclass(frozen=True)
class Provisional:
    """The best set that a selection has found so far.

    Once it is ``final`` only the explanation is left, and ``selection`` holds the result without
    that.
    """

    columns: list[Hashable]
    error: float
    summary: str
    final: bool = False
    selection: Any = None


@dataclass(frozen=True)
class Progress:
    """What a ``progress`` callback receives. The callback returns True to cancel.

    While networks train, ``relevance`` holds the current σ/σ_j of each column of X, and
    ``noise_variance`` the current σ².
    """

    fraction: float
    message: str
    relevance: np.ndarray | None = None
    noise_variance: float | None = None
    provisional: Provisional | None = None


Callback = Callable[[Progress], object]


@dataclass(frozen=True)
class Reporter:
    """A callback, and the stretch of the whole job that the code holding it is responsible for."""

    callback: Callback | None = None
    start: float = 0.0
    stop: float = 1.0
    _reached: list[float] = field(default_factory=lambda: [0.0], repr=False, compare=False)
    """The furthest fraction reported so far. All parts of a reporter share it."""

    def __call__(
        self,
        fraction: float,
        message: str,
        relevance: np.ndarray | None = None,
        noise_variance: float | None = None,
    ) -> None:
        if self.callback is None:
            return
        self._reached[0] = reached = max(self._reached[0], self._overall(fraction))
        answer = self.callback(Progress(reached, message, relevance, noise_variance))
        # Not any true value: a callback such as a file's write returns a count.
        if answer is True or answer is np.True_:
            raise Cancelled("Stopped by the progress callback.")

    def part(self, start: float, stop: float) -> "Reporter":
        """The reporter of a step that fills ``start`` to ``stop`` of this one's stretch."""
        return replace(self, start=self._overall(start), stop=self._overall(stop))

    def stages(self, *names: str) -> list["Reporter"]:
        """A reporter for each of these `STAGE_COSTS`, which share this one's stretch by cost."""
        ends = np.cumsum([0, *(STAGE_COSTS[name] for name in names)])
        return [self.part(start, stop) for start, stop in pairwise((ends / ends[-1]).tolist())]

    def steps(self, count: int) -> list["Reporter"]:
        """A reporter for each of so many equal steps."""
        return [self.part(index / count, (index + 1) / count) for index in range(count)]

    def next_step(self) -> "Reporter":
        """For one of an unknown number of steps. It takes a fixed share of what is left."""
        start = min(max(self.start, self._reached[0]), self.stop)
        return replace(self, start=start, stop=start + NEXT_STEP_SHARE * (self.stop - start))

    def waiting(self) -> "Reporter":
        """For brief work, which can be stopped but does not move the fraction."""
        return replace(self, stop=self.start)

    def translated(self, widen: Callable[[np.ndarray], np.ndarray]) -> "Reporter":
        """For work on some of the columns: ``widen`` turns its relevances into all columns'."""

        def relay(update: Progress) -> None:
            relevance = None if update.relevance is None else widen(update.relevance)
            self.relay(replace(update, relevance=relevance))

        return self if self.callback is None else Reporter(relay)

    def relay(self, update: Progress) -> None:
        """Pass on an update. Give this method to anything that takes ``progress=``."""
        self(update.fraction, update.message, update.relevance, update.noise_variance)

    def _overall(self, fraction: float) -> float:
        return self.start + (self.stop - self.start) * min(fraction, 1.0)


SILENT = Reporter()
