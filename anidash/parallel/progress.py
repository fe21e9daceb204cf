"""Telling the caller how far long work has come, and letting the caller stop it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from anidash.errors import Cancelled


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

    def __call__(
        self,
        fraction: float,
        message: str,
        relevance: np.ndarray | None = None,
        noise_variance: float | None = None,
    ) -> None:
        if self.callback is None:
            return
        answer = self.callback(
            Progress(self._overall(fraction), message, relevance, noise_variance)
        )
        # Not any true value: a callback such as a file's write returns a count.
        if answer is True or answer is np.True_:
            raise Cancelled("Stopped by the progress callback.")

    def part(self, start: float, stop: float) -> "Reporter":
        """The reporter of a step that fills ``start`` to ``stop`` of this one's stretch."""
        return replace(self, start=self._overall(start), stop=self._overall(stop))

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
