"""Forward selection for many outputs at once, by sweeping one Gram matrix."""

from dataclasses import dataclass, replace

import numpy as np

from anidash.learners.dataset import Dataset

RIDGE = 1e-9
"""Of a term's variance. It keeps a copy, of which only rounding is left, from explaining."""
ENOUGH = 0.95
"""Of what all features explain of a target, for a few to be named as its sources."""


@dataclass(frozen=True)
class Sweep:
    """Least squares of all targets on the ``taken`` features. Arrays are of what those leave."""

    gram: np.ndarray
    """(term, term)."""
    link: np.ndarray
    """(term, output)."""
    left: np.ndarray
    """(target,): the share of its variance."""
    taken: np.ndarray
    terms: dict[int, np.ndarray]
    """For each feature on offer."""
    by_target: np.ndarray
    """(output, target): turns sums of squares into shares of the targets' variances."""
    own: np.ndarray
    """(feature, target): whether that target is a column of that feature."""
    n_rows: int

    @classmethod
    def of(
        cls, design: np.ndarray, wanted: np.ndarray, source: np.ndarray, data: Dataset
    ) -> "Sweep":
        """Both matrices are centred, with rows multiplied by the root of their share."""
        target, gram = data.target, design.T @ design
        gram[np.diag_indices_from(gram)] += RIDGE * gram.diagonal() + 1e-14
        variances = target.by_target(np.square(wanted).sum(axis=0)) + 1e-30
        feature_of = dict(zip(data.column.tolist(), data.source.tolist(), strict=True))
        features = [feature_of.get(part.position, -1) for part in target.parts]
        return cls(
            gram=gram,
            link=design.T @ wanted,
            left=np.ones(len(variances)),
            taken=np.zeros(len(data), bool),
            terms={j: np.flatnonzero(source == j) for j in np.unique(source).tolist()},
            by_target=np.eye(len(variances))[target.owner] / variances,
            own=np.arange(len(data))[:, None] == features,
            n_rows=len(design),
        )

    def offers(self) -> tuple[np.ndarray, np.ndarray]:
        """The features on offer, and the (feature, target) error on new rows if each is taken."""
        features = np.array([j for j in self.terms if not self.taken[j]], int)
        widths = np.array([len(self.terms[j]) for j in features.tolist()])
        explained = np.empty((len(features), len(self.left)))
        for width in np.unique(widths):
            terms = np.array([self.terms[j] for j in features[widths == width].tolist()])
            link = self.link[terms]
            solved = np.linalg.solve(self.gram[terms[:, :, None], terms[:, None]], link)
            explained[widths == width] = (solved * link).sum(axis=1) @ self.by_target
        errors = np.maximum(self.left - explained, 0) * self._optimism(widths[:, None])
        return features, errors * ~self.own[features]

    def errors(self) -> np.ndarray:
        return self.left * self._optimism(np.zeros(1))

    def take(self, feature: int) -> "Sweep":
        terms = self.terms[feature]
        across, link = self.gram[terms], self.link[terms]
        solved = np.linalg.solve(across[:, terms], np.hstack([across, link]))
        to_terms, to_outputs = np.hsplit(solved, [len(self.gram)])
        left = self.left - (to_outputs * link).sum(axis=0) @ self.by_target
        return replace(
            self,
            gram=self.gram - across.T @ to_terms,
            link=self.link - across.T @ to_outputs,
            left=np.maximum(left, 0) * ~self.own[feature],
            taken=self.taken | (np.arange(len(self.taken)) == feature),
        )

    def take_all(self, features: list[int]) -> "Sweep":
        result = self
        for feature in features:
            result = result.take(feature)
        return result

    def gains_in_order(self, most_steps: int = 60) -> np.ndarray:
        """What each feature explains as it enters, lowered where that keeps the order of entry.

        Those after ``most_steps`` are ordered by what they would add at that point.
        """
        gains, now, ceiling = np.zeros(len(self.taken)), self, np.inf
        for _ in range(min(len(self.terms), most_steps)):
            features, errors = now.offers()
            offered = np.maximum(now.errors().sum() - errors.sum(axis=1), 0)
            offered += 1e-6 * now.left.sum() / (1 + errors.sum(axis=1)) + 1e-200
            ceiling = min(offered.max(), 0.999 * ceiling)
            gains[features] = offered / offered.max() * ceiling
            now = now.take(int(features[offered.argmax()]))
        return gains

    def sources(self, most: int = 3) -> list[list[int]]:
        """For each target, the few features that explain most of what all of them do."""
        everything = self.take_all(list(self.terms)).errors()
        found: list[list[int]] = [[] for _ in self.left]
        # Targets that begin with the same features share their sweeps.
        waiting = [(self, list(range(len(found))))]
        while waiting:
            now, targets = waiting.pop()
            features, errors = now.offers()
            best = errors[:, targets].argmin(axis=0)
            for i in np.unique(best).tolist():
                own = np.array(targets)[best == i].tolist()
                for k in own:
                    found[k].append(int(features[i]))
                more = [k for k in own if 1 - errors[i, k] < ENOUGH * (1 - everything[k])]
                if more and len(found[own[0]]) < min(most, len(self.terms)):
                    waiting.append((now.take(int(features[i])), more))
        return found

    def _optimism(self, more: np.ndarray) -> np.ndarray:
        """Akaike's final prediction error, as a multiple of the error in the training rows."""
        used = more + sum(len(self.terms[j]) for j in np.flatnonzero(self.taken).tolist())
        used = np.minimum(used, 0.8 * self.n_rows)
        return (self.n_rows + used) / (self.n_rows - used)
