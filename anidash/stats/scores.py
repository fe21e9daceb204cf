"""Losses and errors on held-out rows, their uncertainty, and the one rule for "beats guessing"."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from anidash.core.path import squared_distance
from anidash.core.resampling import standard_error
from anidash.stats.folds import Folds

COVERAGE = 0.95
"""Of every interval that anidash states."""
PLAIN_SKILL, MAX_CHANCE_SKILL = 0.3, 0.75
"""A model that saves the first share of the baseline's loss on held-out units needs no test, unless
chance could save as much. With a few groups or blocks, a test has too little power even for a
perfect model, so the second share is never put down to chance."""
Z_SIGNAL = 3.0
"""Standard errors by which predictions must go with the target. It is above the normal law's 2.3
for 1%, because folds learn from each other's rows."""


@dataclass(frozen=True)
class HeldOut:
    """The rows that some folds hold out, fold after fold. A prediction is (such row, output).

    A row stands here once for each time that it is held out.
    """

    rows: np.ndarray
    fold: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    units: np.ndarray
    """Codes from 0, shared by rows that may be correlated."""
    constant: np.ndarray
    """The baseline: the best prediction that ignores the inputs."""
    time_ordered: bool = False

    @classmethod
    def of(
        cls,
        folds: Folds,
        targets: np.ndarray,
        weights: np.ndarray,
        units: np.ndarray,
        time_ordered: bool = False,
    ) -> "HeldOut":
        fold, rows = np.nonzero(folds.held_out)
        codes = np.unique(units[rows], return_inverse=True)[1]
        if time_ordered:
            past = folds.training * weights
            constant = (past @ targets / past.sum(axis=1, keepdims=True))[fold]
        else:
            # The mean of these very rows. A left-out mean leans away from the row that it
            # predicts, and would be an unfair rival: wrong 97% of the time on ten equal classes.
            mean = np.average(targets[rows], 0, weights[rows])
            constant = np.broadcast_to(mean, (len(rows), len(mean)))
        return cls(rows, fold, targets[rows], weights[rows], codes, constant, time_ordered)

    def losses(self, prediction: np.ndarray) -> np.ndarray:
        """Each row's squared loss, which for classes is the Brier score."""
        return squared_distance(prediction, self.targets)

    def mean(self, values: np.ndarray) -> float:
        return float(values @ self.weights / self.weights.sum())

    def loss(self, prediction: np.ndarray) -> float:
        return self.mean(self.losses(prediction))

    def standard_error(self, values: np.ndarray) -> float:
        return standard_error(values, self.weights, self.units)

    def reach(self, values: np.ndarray) -> float:
        """Half the width of the interval around the mean of ``values``."""
        return reach(self.standard_error(values), int(self.units.max()) + 1)

    @property
    def plain_skill(self) -> float:
        """The skill from which a model plainly beats the baseline.

        If the target never varies within a unit, then u units are u observations, however many rows
        they have. With a rare class, they are worth only twice the units outside the commonest one.
        Chance can give so many observations a skill of about z / √u.
        """
        first = np.unique(self.units, return_index=True)[1]
        if not np.array_equal(self.targets, self.targets[first][self.units]):
            return PLAIN_SKILL
        commonest = np.unique(self.targets[first], axis=0, return_counts=True)[1].max()
        count = max(min(len(first), 2 * (len(first) - commonest)), 1)
        return float(np.clip(Z_SIGNAL / np.sqrt(count), PLAIN_SKILL, MAX_CHANCE_SKILL))

    def beats_guessing(self, prediction: np.ndarray) -> bool:
        """Whether the predictions go with the target by more than chance allows.

        Asking for a clearly lower loss would need four times the rows, and one huge target could
        veto it. So this compares ranks, and every row counts alike.
        """
        loss, baseline = self.loss(prediction), self.loss(self.constant)
        if self.time_ordered:
            # Two series that drift go with each other over long stretches by chance.
            return loss < baseline and self.signal(prediction) > Z_SIGNAL
        clustered = self.units.max() + 1 < len(np.unique(self.rows))
        if clustered and loss < (1 - self.plain_skill) * baseline:
            return True
        return self.signal(prediction) > Z_SIGNAL

    def signal(self, prediction: np.ndarray) -> float:
        """The covariance of the ranks of predictions and targets, as a normal deviate."""
        # In time order the baseline moves, and following it is no signal.
        origin = self.constant if self.time_ordered else 0
        ranks = [stats.rankdata(values - origin, axis=0) for values in (prediction, self.targets)]
        guessed, true = (values - values.mean(axis=0) for values in ranks)
        products = np.vecdot(guessed, true)
        if products.sum() <= 0:
            return 0.0
        noise = standard_error(products, np.ones(len(products)), self.units)
        # With few units the standard error is itself unsure.
        chance = stats.t.sf(products.mean() / max(noise, 1e-300), max(self.units.max(), 1))
        # It is also too small where a few whole units happen to fall in order, as permuting the
        # units' mean targets afresh would show.
        sizes = np.bincount(self.units)
        first, second = (
            np.array([np.bincount(self.units, column) for column in values.T])
            for values in (guessed, true / sizes[self.units, None])
        )
        permuted = np.sqrt(np.sum(first @ first.T * (second @ second.T)) / len(sizes))
        return float(min(stats.norm.isf(chance), products.sum() / max(permuted, 1e-300)))


def reach(noise: float, n_units: int) -> float:
    """Half the width of an interval, from a standard error over so many independent units."""
    return float(noise * stats.t.isf((1 - COVERAGE) / 2, max(n_units - 1, 1)))


def balanced_accuracy(
    errors: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """The mean over classes of the share of rows that are right, for (..., row) ``errors``."""
    codes = pd.factorize(np.asarray(labels))[0]
    weights = np.ones(len(codes)) if weights is None else weights
    return (1 - errors) @ (weights / np.bincount(codes, weights)[codes] / (codes.max() + 1))


def area_under_curve(chances: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> float:
    """The area under the ROC curve of each class against the rest, averaged over classes."""
    areas = []
    for chance, member in zip(chances.T, targets.T, strict=True):
        place = np.unique(chance, return_inverse=True)[1]
        members, other = (np.bincount(place, weights * side) for side in (member, 1 - member))
        if members.any() and other.any():
            areas.append(members @ (other.cumsum() - other / 2) / members.sum() / other.sum())
    return float(np.mean(areas)) if areas else np.nan
