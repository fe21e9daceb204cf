"""From out-of-fold predictions to the losses that a choice is made on, and to the usual metrics."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names

from anidash.data.target import Target
from anidash.errors import InputError
from anidash.learners.dataset import Dataset
from anidash.phrases import quoted
from anidash.targets.tasks import kind_of

Scorer = Callable[..., float]
JACKKNIFE_BLOCKS = 10
"""A scorer gives one number for many rows, so its standard error is a jackknife over blocks."""


@dataclass(frozen=True)
class Evaluation:
    """One set's out-of-fold results. A unit is a row, a group or a stretch of time.

    Attributes
    ----------
    losses : (block,)
        What choices are made on; 0 is perfect. Without a scorer, they are the ``unit_losses``.
    unit_losses : (unit,)
        The kind's loss of one target, or the mean share that is left of several targets' losses.
    errors : (unit,)
        What ``error_`` is the mean of.
    loss, kind_loss, error : float
        The means of those three.
    target_losses : (target, unit)
        The share that is left of each of several targets' losses, if each must keep the margin.
    shortfalls : (target,)
        How far each score is below a perfect one.
    target_errors, target_skills, target_maes : (target,)
        Over the rows in which each target has a value.
    """

    prediction: np.ndarray
    losses: np.ndarray
    unit_losses: np.ndarray
    errors: np.ndarray
    loss: float
    kind_loss: float
    error: float
    target_losses: np.ndarray
    shortfalls: np.ndarray
    target_errors: np.ndarray
    target_skills: np.ndarray
    target_maes: np.ndarray
    others: dict[str, float]

    def towards(self, other: "Evaluation", share: float) -> "Evaluation":
        """With every figure moved by this share of the way to the other's. The predictions stay."""

        def moved(start: Any, end: Any) -> Any:
            return start + share * (end - start)

        names = {field.name for field in fields(self)} - {"prediction", "others"}
        figures = {name: moved(getattr(self, name), getattr(other, name)) for name in names}
        others = {name: moved(value, other.others[name]) for name, value in self.others.items()}
        return replace(self, **figures, others=others)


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

    @cached_property
    def _baseline_losses(self) -> np.ndarray:
        """(held-out row, target)."""
        return self.data.kind.losses(self.data.held.constant, self.data.observed)

    def target_means(self, figures: np.ndarray) -> np.ndarray:
        """From (held-out row, target) figures, each target's mean where it has a value."""
        weights = (
            self.data.held.weights[:, None] * self.data.measured[:, self.data.target.first_outputs]
        )
        return (weights * figures).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-300)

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
        kind, observed = self.data.kind, self.data.observed
        prediction = np.maximum(prediction, self.floor, dtype=float)
        target_losses = kind.losses(prediction, observed)
        target_errors = kind.errors(prediction, observed, target_losses)
        baselines, several = observed.mean(self._baseline_losses), target_losses.shape[1] > 1
        left = target_losses / np.where(baselines > 0, baselines, 1)
        row_losses = left.mean(axis=1) if several else target_losses[:, 0]
        row_errors = target_errors.sum(axis=1) if kind.errors_add_up else row_losses
        shortfalls = observed.mean(left if kind.score_is_skill else target_errors)
        shortfalls[self.exempt] = 0
        others = kind.other_figures(prediction, observed)
        if several:
            others["worst"] = 1 - float(shortfalls.max())
        decisive = unit_losses = self.by_unit(row_losses)
        if self.scorer is not None:
            decisive, shortfalls = self._pseudo_values(prediction)
        guarded = left.T if several and self.scorer is None and not kind.rebuilds_columns else []
        means, baselines = map(self.target_means, (target_losses, self._baseline_losses))
        return Evaluation(
            prediction=prediction,
            losses=decisive,
            unit_losses=unit_losses,
            errors=self.by_unit(row_errors),
            loss=float(self.shares @ decisive),
            kind_loss=float(observed.mean(row_losses)),
            error=float(observed.mean(row_errors)),
            target_losses=np.reshape([*map(self.by_unit, guarded)], (-1, len(self.shares))),
            shortfalls=shortfalls,
            target_errors=self.target_means(target_errors),
            target_skills=1
            - np.divide(means, baselines, out=np.ones(len(means)), where=baselines > 0),
            target_maes=self.target_means(np.sqrt(np.abs(target_losses))),
            others=others,
        )

    def _pseudo_values(self, prediction: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Tukey's, of the scorer's shortfall from a perfect score; and that shortfall.

        Their mean is the shortfall, and their spread gives its standard error.
        """
        whole = self._score(prediction)
        parts = np.array([self._score(prediction, block) for block in range(len(self.shares))])
        parts, shortfall = np.where(np.isfinite(parts), parts, whole), self.perfect_score - whole
        return shortfall + (len(parts) - 1) * (parts - self.shares @ parts), np.array([shortfall])

    @cached_property
    def _blocks(self) -> np.ndarray:
        return self.data.held.units % JACKKNIFE_BLOCKS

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

    def plainly_beats_baseline(self, evaluation: Evaluation) -> bool:
        """In the loss or in the error, by so much that no test is needed."""
        skill = self.data.held.plain_skill
        pairs = (
            (evaluation.kind_loss, self.baseline.kind_loss),
            (evaluation.error, self.baseline.error),
        )
        return any(figure < (1 - skill) * baseline for figure, baseline in pairs)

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
        return kind_of(self.target).decode(self.prediction)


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
