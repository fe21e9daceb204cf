"""From held-out predictions to the numbers that a choice is made on, and those that users see."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names

from anidash.data.target import Target
from anidash.errors import InputError
from anidash.phrases import quoted
from anidash.selection.choose import noise_of
from anidash.selection.workspace import Workspace
from anidash.validation.scores import area_under_curve, balanced_accuracy, reach

Scorer = Callable[..., float]
BLOCKS = 10
"""A scorer gives one number for many rows, so its noise comes from leaving out this many parts."""


@dataclass(frozen=True)
class Trial:
    """One set's held-out results."""

    losses: np.ndarray
    """(block,): what the choice is made on. 0 is perfect."""
    errors: np.ndarray
    """(unit,): the error rate, or the squared error in the target's own units."""
    figures: dict[str, float]
    """"error", "score" and "loss", then "balanced_accuracy" and "auc", or "mae"."""


def find_scorer(scoring: object) -> Scorer | None:
    if scoring is None or callable(scoring):
        return scoring
    if not isinstance(scoring, str) or scoring not in get_scorer_names():
        raise InputError(
            f"scoring cannot be {quoted(scoring)}; give a scikit-learn scorer, or a name from "
            "sklearn.metrics.get_scorer_names(), such as 'roc_auc' or 'neg_mean_absolute_error'."
        )
    return get_scorer(scoring)


@dataclass(frozen=True)
class Scorecard:
    """Scores predictions for a workspace's held-out rows."""

    space: Workspace
    scorer: Scorer | None = None
    _tables: dict[int, pd.DataFrame] = field(default_factory=dict, repr=False)

    @cached_property
    def unit_shares(self) -> np.ndarray:
        return self._shares(self.space.held.units)

    @cached_property
    def shares(self) -> np.ndarray:
        """(block,): how much each of a trial's losses counts."""
        return self._shares(self._blocks)

    @cached_property
    def guessing(self) -> Trial:
        return self(self.space.held.constant)

    @cached_property
    def floor(self) -> float:
        """The lowest prediction in encoded units, for scorers that take only positive ones."""
        held, target = self.space.held, self.space.target
        if self.scorer is not None and not self.space.classes:
            try:
                self._score(held.constant - (2 + 2 * target.center) / target.scale)
            except InputError:
                above = held.targets[
                    held.targets * target.scale + target.center > 1e-4 * target.scale
                ]
                return float(above.min(initial=np.inf))
        return -np.inf

    def __call__(self, prediction: np.ndarray) -> Trial:
        held, target = self.space.held, self.space.target
        prediction = np.maximum(prediction, self.floor, dtype=float)
        errors, losses = target.row_errors(prediction, held.targets), held.losses(prediction)
        figures = {"error": held.mean(errors)}
        if self.space.classes:
            labels = held.targets.argmax(axis=1)
            figures["score"] = 1 - figures["error"]
            figures["balanced_accuracy"] = float(balanced_accuracy(errors, labels, held.weights))
            figures["auc"] = area_under_curve(prediction, held.targets, held.weights)
        else:
            spread = held.mean(target.row_errors(held.constant, held.targets))
            figures["score"] = 1 - figures["error"] / spread if spread else 0.0
            figures["mae"] = held.mean(np.abs(prediction - held.targets) @ target.scale)
        if self.scorer is None:
            losses = self._by_unit(losses)
        else:
            figures["score"] = whole = self._score(prediction)
            parts = np.array([self._score(prediction, block) for block in range(len(self.shares))])
            parts = np.where(np.isfinite(parts), parts, whole)
            # Tukey's pseudo-values: their mean is the score, and their spread gives its noise.
            losses = self._perfect - whole + (len(parts) - 1) * (parts - self.shares @ parts)
        return Trial(losses, self._by_unit(errors), figures | {"loss": float(self.shares @ losses)})

    def reaches(self, trial: Trial) -> dict[str, float]:
        """Half the width of the intervals around a trial's error and score."""
        error = _reach(trial.errors, self.unit_shares)
        if self.scorer is not None:
            return {"error": error, "score": _reach(trial.losses, self.shares)}
        spread = 1 if self.space.classes else self.guessing.figures["error"] or 1
        return {"error": error, "score": error / spread}

    def change(self, trial: Trial, base: Trial) -> tuple[float, float]:
        """How much the error rises from ``base``, or a scorer's score falls; and its reach."""
        if self.scorer is None:
            rise, shares = trial.errors - base.errors, self.unit_shares
        else:
            rise, shares = trial.losses - base.losses, self.shares
        return float(shares @ rise), _reach(rise, shares)

    @cached_property
    def _blocks(self) -> np.ndarray:
        units = self.space.held.units
        return units if self.scorer is None else units % BLOCKS

    @cached_property
    def _perfect(self) -> float:
        return self._score(np.maximum(self.space.held.targets, self.floor, dtype=float))

    def _shares(self, codes: np.ndarray) -> np.ndarray:
        weights = self.space.held.weights
        return np.bincount(codes, weights) / weights.sum()

    def _by_unit(self, values: np.ndarray) -> np.ndarray:
        held = self.space.held
        return np.bincount(held.units, held.weights * values) / np.bincount(
            held.units, held.weights
        )

    def _score(self, prediction: np.ndarray, without: int = -1) -> float:
        assert self.scorer is not None
        held, target, rows = self.space.held, self.space.target, self._blocks != without
        if without not in self._tables:
            self._tables[without] = self.space.frame.iloc[held.rows[rows]]
        stand_in = (_Classifier if self.space.classes else _Regressor)(target, prediction[rows])
        weights = {"sample_weight": held.weights[rows]} if np.ptp(held.weights) else {}
        truth = target.decode(held.targets[rows].astype(float))
        if not self.space.classes:
            # Undo the rounding that would turn a zero into a tiny negative number.
            truth = np.where(np.abs(truth) < 1e-6 * target.scale, 0, truth)
        try:
            with warnings.catch_warnings(action="ignore"):
                score = float(self.scorer(stand_in, self._tables[without], truth, **weights))
        except (ValueError, TypeError, AttributeError) as error:
            if without >= 0:
                return np.nan
            cause = " ".join(str(error).split())[:160].rstrip(".")
            raise InputError(
                f"scoring cannot score this {target.task} ({cause}); choose another scorer."
            ) from error
        if without < 0 and not np.isfinite(score):
            raise InputError(f"scoring gives {score} on this {target.task}; choose another scorer.")
        return score


def _reach(values: np.ndarray, shares: np.ndarray) -> float:
    return reach(float(noise_of(values, shares)), len(shares))


class _Regressor(RegressorMixin, BaseEstimator):
    """Hands a scorer the predictions that the folds made."""

    def __init__(self, target: Target, prediction: np.ndarray) -> None:
        self.target, self.prediction = target, prediction

    def predict(self, X: Any) -> np.ndarray:
        return self.target.decode(self.prediction)


class _Classifier(ClassifierMixin, _Regressor):
    @property
    def classes_(self) -> np.ndarray | None:
        return self.target.classes

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.prediction / self.prediction.sum(axis=1, keepdims=True)
