"""The user's own model or Pipeline. It is cloned for every fit, and ranks by permutation."""

import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from anidash.core.path import squared_distance
from anidash.errors import InputError
from anidash.learners.dataset import Dataset
from anidash.learners.protocol import CrossValidated, Fitted, Model
from anidash.parallel.progress import Reporter

PERMUTED_ROWS = 400
MOST_PERMUTED = 100
"""The work grows as the square of the number of features. More are ordered by their own links."""
FEEDS = "columns", "blanks", "encoded"
"""How a model is given a set: those columns; all columns, with the others held at one value, as a
Pipeline that names its columns needs; or their encoding, if it cannot take text or gaps."""


@dataclass(frozen=True)
class UserModel:
    estimator: Any
    feed: str
    weight_name: str | None

    @classmethod
    def suited(cls, estimator: Any, data: Dataset, seed: int) -> "UserModel":
        """With the first way of feeding the model that works."""
        estimator = clone(estimator)
        unseeded = [
            key
            for key, value in estimator.get_params().items()
            if key.endswith("random_state") and value is None
        ]
        estimator.set_params(**dict.fromkeys(unseeded, seed % 2**31))
        own = cls(estimator, FEEDS[0], _weight_name(estimator) if np.ptp(data.weights) else None)
        rows, place = data.training[-1], np.arange(len(data))
        for feed in FEEDS[:-1]:
            # Any failure of the user's model only means that the next way is tried.
            with suppress(InputError):
                own = replace(own, feed=feed)
                for features in place >= 0, place == 0, place == place[-1]:
                    own._model(data, features, rows)
                return own
        return replace(own, feed=FEEDS[-1])

    def cross_validate(
        self,
        data: Dataset,
        active: np.ndarray,
        state: None,
        rank: bool,
        seed: int,
        report: Reporter,
    ) -> CrossValidated:
        predictions, importance = [], np.zeros(active.shape)
        for fit, features in enumerate(active):
            report(fit / len(active), "Fitting your model")
            narrow, rows = data.narrowed(features), data.held_rows[fit]
            model = self._model(data, features, data.training[fit])
            predictions.append(outputs(model, narrow.inputs[rows], data.frame.iloc[rows]))
            if rank and 1 < len(narrow) <= MOST_PERMUTED:
                importance[fit, features] = _permuted(model, narrow, data.training[fit], seed)
        return CrossValidated(np.vstack(predictions), importance)

    def fit(
        self, data: Dataset, weight: float, final: bool, state: None, seed: int, report: Reporter
    ) -> list[Fitted]:
        models = []
        for fit, rows in enumerate(data.training[: len(data.folds) + final]):
            report(fit / len(data.training), "Fitting your model")
            models.append(self._model(data, np.ones(len(data), bool), rows))
        parts = zip(models, data.held_rows[:-1], strict=False)
        held = [outputs(model, data.inputs[rows], data.frame.iloc[rows]) for model, rows in parts]
        return [Fitted(np.vstack(held), models)]

    def _model(self, data: Dataset, features: np.ndarray, rows: np.ndarray) -> Model:
        frame, target = data.frame, data.target
        model: Model = {
            "learner": "own",
            "feed": self.feed,
            "columns": list(frame.columns[np.sort(data.positions(features))]),
            "blank": frame.ffill().iloc[-1:] if self.feed == "blanks" else None,
            "classes": target.classes,
            "center": target.center,
            "scale": target.scale,
        }
        table = _table(model, data.inputs[np.ix_(rows, features[data.source])], frame.iloc[rows])
        weights = {self.weight_name: data.weights[rows]} if self.weight_name else {}
        truth = data.truth[rows]
        try:
            with warnings.catch_warnings(action="ignore"):
                fitted = clone(self.estimator).fit(
                    table, truth[:, 0] if truth.shape[1:] == (1,) else truth, **weights
                )
        except Exception as error:
            cause = " ".join(str(error).split())[:160].rstrip(".")
            raise InputError(
                f"The estimator could not be fitted to this {target.task} ({cause}); give another."
            ) from error
        return model | {"estimator": fitted}


def check_estimator(estimator: object) -> None:
    if isinstance(estimator, type) or not all(
        hasattr(estimator, name) for name in ("fit", "predict", "get_params")
    ):
        raise InputError(
            "estimator must be a scikit-learn model or Pipeline, such as LinearRegression()."
        )


def outputs(model: Model, inputs: np.ndarray, frame: pd.DataFrame) -> np.ndarray:
    estimator, table, classes = model["estimator"], _table(model, inputs, frame), model["classes"]
    if classes is None:
        return (np.reshape(estimator.predict(table), (len(table), -1)) - model["center"]) / model[
            "scale"
        ]
    if hasattr(estimator, "predict_proba"):
        seen = estimator.predict_proba(table)
    elif hasattr(estimator, "decision_function"):
        scores = estimator.decision_function(table)
        seen = softmax(np.column_stack([-scores, scores]) if scores.ndim == 1 else scores, axis=1)
    else:
        return (np.asarray(estimator.predict(table))[:, None] == classes) * 1.0
    chances = np.zeros((len(table), len(classes)))
    chances[:, pd.Index(classes).get_indexer(estimator.classes_)] = seen
    return chances


def _table(model: Model, inputs: np.ndarray, frame: pd.DataFrame) -> pd.DataFrame | np.ndarray:
    if model["feed"] == "encoded":
        return inputs.astype(float)
    table = frame[model["columns"]].reset_index(drop=True)
    if model["feed"] == "columns":
        return table
    blank = model["blank"].iloc[np.zeros(len(table), int)].reset_index(drop=True)
    return pd.concat([blank.drop(columns=table.columns), table], axis=1)[blank.columns]


def _weight_name(estimator: Any) -> str:
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_name(last)}"
    if not has_fit_parameter(estimator, "sample_weight"):
        raise InputError(
            f"{type(estimator).__name__} takes no sample_weight, so it cannot be given weighted "
            "rows; give another estimator, or leave the weights out."
        )
    return "sample_weight"


def _permuted(model: Model, data: Dataset, training: np.ndarray, seed: int) -> np.ndarray:
    """How much the loss on training rows rises when each feature is shuffled among them."""
    rng, count = np.random.default_rng(seed), len(data)
    rows = rng.permutation(np.flatnonzero(training))[:PERMUTED_ROWS]
    # Copy i of the rows has feature i from other rows, and the last copy is intact.
    donors = np.where(
        np.eye(count + 1, count, dtype=bool)[:, None], np.roll(rows, 1)[:, None], rows[:, None]
    )
    donors = donors.reshape(-1, count)
    inputs = np.take_along_axis(data.inputs, donors[:, data.source], axis=0)
    columns = dict(zip(data.column.tolist(), data.source.tolist(), strict=True))
    parts = [
        data.frame.iloc[:, j].take(donors[:, feature]).reset_index(drop=True)
        for j, feature in columns.items()
    ]
    predicted = outputs(model, inputs, pd.concat(parts, axis=1)).reshape(count + 1, len(rows), -1)
    losses = squared_distance(predicted, data.targets[rows]) @ data.weights[rows]
    return np.maximum(losses[:-1] - losses[-1], 0)
