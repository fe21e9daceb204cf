"""From out-of-fold predictions to the losses that a choice is made on, and to the usual metrics."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names

from anidash.data.target import MIXED, REGRESSION, SURVIVAL, Target
from anidash.errors import InputError
from anidash.learners.dataset import Dataset
from anidash.phrases import quoted
from anidash.stats.concordance import discordance
from anidash.stats.scores import area_under_curve, balanced_accuracy

Scorer = Callable[..., float]
BLOCKS = 10
"""A scorer gives one number for many rows, so its standard error is a jackknife over blocks."""


@dataclass(frozen=True)
class Evaluation:
    """One set's out-of-fold results. A unit is a row, a group or a stretch of time.

    Attributes
    ----------
    losses : (block,)
        What choices are made on; 0 is perfect. Without a scorer, they are the ``unit_losses``.
    unit_losses : (unit,)
        The squared error, the Brier score, the discordance of a survival target, or for several
        targets the share left unexplained.
    errors : (unit,)
        The error rate, or the squared error in numeric targets' own units; else the same.
    loss, squared, error : float
        The means of those three.
    target_losses : (target, unit)
        Each of several targets' standardised squared errors; none for one target or a scorer.
    shortfalls : (target,)
        How far each score is below a perfect one.
    """

    prediction: np.ndarray
    losses: np.ndarray
    unit_losses: np.ndarray
    errors: np.ndarray
    loss: float
    squared: float
    error: float
    target_losses: np.ndarray
    shortfalls: np.ndarray
    others: dict[str, float]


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
    """Evaluates predictions for a dataset's held-out rows.

    As in scikit-learn, a scorer gets the ``sample_weights``, and class weights shape only the fit.
    """

    data: Dataset
    scorer: Scorer | None
    sample_weights: np.ndarray
    exempt: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    """The targets that no goal applies to: columns that the user has left out."""
    _tables: dict[int, pd.DataFrame] = field(default_factory=dict, repr=False)

    @cached_property
    def unit_shares(self) -> np.ndarray:
        return (
            np.bincount(self.data.held.units, self.data.held.weights) / self.data.held.weights.sum()
        )

    @cached_property
    def shares(self) -> np.ndarray:
        """(block,): how much each of an evaluation's ``losses`` counts."""
        if self.scorer is None:
            return self.unit_shares
        return np.bincount(self._blocks) / len(self._blocks)

    @cached_property
    def baseline(self) -> Evaluation:
        return self(self.data.held.constant)

    @property
    def loss_name(self) -> str:
        if self.scorer is not None:
            return "scorer"
        if self.data.target.task == SURVIVAL:
            return "discordance"
        several = self.data.targets.shape[1] > 1
        return "brier" if self.data.classes else "unexplained" if several else "squared"

    @cached_property
    def variances(self) -> np.ndarray:
        """(target,): the baseline's squared error, in encoded units."""
        held = self.data.held
        squares = self.data.target.by_target(np.square(held.constant - held.targets))
        variances = held.weights @ squares / held.weights.sum()
        return np.where(variances > 0, variances, 1)

    @cached_property
    def perfect_score(self) -> float:
        if self.scorer is None:
            return 1.0
        return self._score(np.maximum(self.data.held.targets, self.floor, dtype=float))

    @cached_property
    def floor(self) -> float:
        """The lowest prediction in encoded units, for scorers that take only positive ones."""
        held, target = self.data.held, self.data.target
        if self.scorer is not None and not self.data.classes:
            try:
                self._score(held.constant - (2 + 2 * target.center) / target.scale)
            except InputError:
                positive = held.targets * target.scale + target.center > 1e-4 * target.scale
                return float(held.targets[positive].min(initial=np.inf))
        return -np.inf

    def __call__(self, prediction: np.ndarray) -> Evaluation:
        held, target = self.data.held, self.data.target
        prediction = np.maximum(prediction, self.floor, dtype=float)
        errors = target.row_errors(prediction, held.targets)
        squares = np.square(prediction - held.targets)
        shortfalls: Any
        n_outputs, target_losses = squares.shape[1], np.empty((0, len(self.shares)))
        if self.data.classes:
            # For two classes, the usual Brier score counts one of them.
            losses = squares.sum(axis=1) / (2 if n_outputs == 2 else 1)
            shortfalls = [held.mean(errors)]
            labels = held.targets.argmax(axis=1)
            others = {
                "brier": held.mean(losses),
                "auc": area_under_curve(
                    prediction - held.constant * held.time_ordered, held.targets, held.weights
                ),
                "balanced_accuracy": float(balanced_accuracy(errors, labels, held.weights)),
            }
        elif target.task == SURVIVAL:
            event, time = self.data.truth[held.rows].T
            risk = (prediction - held.constant)[:, 0].astype(np.float32)
            losses = errors = discordance(risk, event, time, held.weights)
            shortfalls, others = [held.mean(losses)], {}
        else:
            relative = target.by_target(squares) / self.variances
            losses = errors if n_outputs == 1 else relative.mean(axis=1)
            errors = losses if target.parts else errors
            shortfalls = held.weights @ relative / held.weights.sum()
            shortfalls[self.exempt] = 0
            if n_outputs == 1:
                others = {"mae": held.mean(np.sqrt(errors))}
            else:
                others = {"worst": 1 - float(shortfalls.max())}
            if n_outputs > 1 and self.scorer is None and target.task in (REGRESSION, MIXED):
                target_losses = np.array([self.by_unit(column) for column in relative.T])
        decisive = unit_losses = self.by_unit(losses)
        if self.scorer is not None:
            whole = self._score(prediction)
            parts = np.array([self._score(prediction, block) for block in range(len(self.shares))])
            parts = np.where(np.isfinite(parts), parts, whole)
            # Tukey's pseudo-values: their mean is the score, and their spread its standard error.
            shortfalls = [self.perfect_score - whole]
            decisive = shortfalls[0] + (len(parts) - 1) * (parts - self.shares @ parts)
        return Evaluation(
            prediction=prediction,
            losses=decisive,
            unit_losses=unit_losses,
            errors=self.by_unit(errors),
            loss=float(self.shares @ decisive),
            squared=held.mean(losses),
            error=held.mean(errors),
            target_losses=target_losses,
            shortfalls=np.array(shortfalls),
            others=others,
        )

    @cached_property
    def _blocks(self) -> np.ndarray:
        return self.data.held.units % BLOCKS

    @cached_property
    def _weights(self) -> np.ndarray | None:
        """For the scorer. They also undo a long table's sampling, which favours rare classes."""
        weights = (self.sample_weights * self.data.sampling_weights)[self.data.held.rows]
        if not np.ptp(weights) > 1e-9:
            return None
        # Only a call shows whether a scorer takes them.
        try:
            self._call_scorer(self.data.held.constant, np.ones(len(weights), bool), -1, weights)
        except TypeError:
            return None
        except (ValueError, AttributeError):
            pass
        return weights

    def by_unit(self, values: np.ndarray) -> np.ndarray:
        held = self.data.held
        return np.bincount(held.units, held.weights * values) / (
            self.unit_shares * held.weights.sum()
        )

    def _score(self, prediction: np.ndarray, without: int = -1) -> float:
        task = self.data.target.task
        try:
            score = self._call_scorer(prediction, self._blocks != without, without, self._weights)
        except (ValueError, TypeError, AttributeError) as error:
            if without >= 0:
                return np.nan
            cause = " ".join(str(error).split())[:160].rstrip(".")
            raise InputError(
                f"scoring cannot score this {task} ({cause}); choose another scorer."
            ) from error
        if without < 0 and not np.isfinite(score):
            raise InputError(f"scoring gives {score} on this {task}; choose another scorer.")
        return score

    def _call_scorer(
        self, prediction: np.ndarray, rows: np.ndarray, key: int, weights: np.ndarray | None
    ) -> float:
        assert self.scorer is not None
        data, taken = self.data, self.data.held.rows[rows]
        if key not in self._tables:
            self._tables[key] = data.frame.iloc[taken]
        stand_in = (_Classifier if data.classes else _Regressor)(data.target, prediction[rows])
        more = {} if weights is None else {"sample_weight": weights[rows]}
        with (
            warnings.catch_warnings(action="ignore"),
            config_context(enable_metadata_routing=False),
        ):
            return float(self.scorer(stand_in, self._tables[key], data.truth[taken], **more))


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

    def decision_function(self, X: Any) -> np.ndarray:
        logits = np.log(np.maximum(self.prediction, 1e-15))
        return logits[:, 1] - logits[:, 0] if logits.shape[1] == 2 else logits


def residuals_of(data: Dataset, evaluation: Evaluation) -> tuple[np.ndarray, np.ndarray]:
    """The (row, output) out-of-fold residuals, averaged over repeats, and which rows have them."""
    held, totals = data.held, np.zeros(data.targets.shape)
    np.add.at(totals, held.rows, held.targets - evaluation.prediction)
    counts = np.bincount(held.rows, minlength=len(totals))
    return totals / np.maximum(counts, 1)[:, None], counts > 0
