"""Local search on the projection, which trains nothing.

It has two objectives: the lowest loss within limits, and the lowest price within a loss. The second
is the first under an ever smaller budget.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from anidash.stats.projection import Objective, Projection

MOVES_PER_SIDE, MAX_ROUNDS = 8, 8
"""A round tries the set without each of so many features, and with each of so many others."""


@dataclass(frozen=True)
class Search:
    projection: Projection
    objective: Objective
    candidates: np.ndarray
    forced: np.ndarray
    usage: np.ndarray
    """(limit, feature): how much of each limit a feature takes up."""
    limits: np.ndarray
    """(limit,), infinite where there is none."""

    def value(self, features: np.ndarray) -> float:
        return float(self.objective(self.projection.losses(features), features))

    def lowest_loss(self, start: np.ndarray) -> np.ndarray:
        """The best set found within the limits, by exchanges from ``start``."""
        best = self.filled(self._trimmed(start, self.forced), self.candidates)
        value = self.value(best)
        for _ in range(MAX_ROUNDS):
            candidates_found = {
                candidate.tobytes(): candidate for candidate in self._exchanges(best)
            }
            scored = [(self.value(candidate), candidate) for candidate in candidates_found.values()]
            lowest, candidate = min(scored, key=lambda pair: pair[0], default=(value, best))
            if lowest >= value * (1 - 1e-9):
                break
            best, value = candidate, lowest
        return best

    def lowest_price(self, start: np.ndarray, prices: np.ndarray, allowed: float) -> np.ndarray:
        """The cheapest set found whose objective is ``allowed``, as that of ``start`` is."""
        priced = replace(self, usage=np.vstack([self.usage, prices]))
        best = replace(priced, limits=np.append(self.limits, prices @ start)).lowest_loss(start)
        while (best & ~self.forced).any():
            less = np.append(self.limits, prices @ best * (1 - 1e-6))
            cheaper = replace(priced, limits=less).lowest_loss(best)
            if not cheaper.any() or self.value(cheaper) > allowed:
                break
            best = cheaper
        return best

    def runners_up(self, best: np.ndarray, count: int) -> list[np.ndarray]:
        """The best sets, one exchange away, that have a feature which ``best`` lacks."""
        candidates_found = {
            exchanged.tobytes(): exchanged
            for exchanged in self._exchanges(best)
            if (exchanged & ~best).any()
        }
        return sorted(candidates_found.values(), key=self.value)[:count]

    def _exchanges(self, features: np.ndarray) -> Iterator[np.ndarray]:
        """One feature leaves and its room is filled; or one joins and others make room for it."""
        index = np.arange(len(features))
        leavers = np.flatnonzero(features & ~self.forced)
        for j in leavers[np.argsort(self._rises(features)[leavers], kind="stable")][
            :MOVES_PER_SIDE
        ]:
            yield self.filled(features & (index != j), self.candidates & (index != j))
        affordable = self._fits_with(self.forced)
        joiners = np.flatnonzero(self.candidates & ~features & affordable)
        for j in joiners[np.argsort(-self._gains(features)[joiners], kind="stable")][
            :MOVES_PER_SIDE
        ]:
            trimmed = self._trimmed(features | (index == j), self.forced | (index == j))
            yield self.filled(trimmed, self.candidates)

    def filled(self, features: np.ndarray, offered: np.ndarray) -> np.ndarray:
        """With the best gain for its room added, while any fits and gains."""
        features = features.copy()
        while (fitting := offered & ~features & self._fits_with(features)).any():
            gains = np.where(fitting, self._gains(features) / self._room, -np.inf)
            if gains.max() <= 0 and features.any():
                break
            features[gains.argmax()] = True
        return features

    def _trimmed(self, features: np.ndarray, protected: np.ndarray) -> np.ndarray:
        """Less whatever is worth least for its room, until the set is within the limits."""
        features = features.copy()
        while (self.usage @ features > self.limits).any() and (features & ~protected).any():
            rises = np.where(features & ~protected, self._rises(features) / self._room, np.inf)
            features[rises.argmin()] = False
        return features

    def _fits_with(self, features: np.ndarray) -> np.ndarray:
        return (self.usage.T + self.usage @ features <= self.limits).all(axis=1)

    def _gains(self, features: np.ndarray) -> np.ndarray:
        now = self.objective.total(self.projection.losses(features))
        return (
            now - self.objective.total(self.projection.with_each(features)) - self.objective.chance
        )

    def _rises(self, features: np.ndarray) -> np.ndarray:
        """Of the objective, as each feature leaves."""
        now = self.objective.total(self.projection.losses(features))
        after = self.objective.total(self.projection.without_each(features))
        return after - now - self.objective.chance

    @property
    def _room(self) -> np.ndarray:
        """(feature,): the shares of the limits that it takes up, summed."""
        return (self.usage / np.maximum(self.limits, 1e-12)[:, None]).sum(axis=0) + 1e-6
