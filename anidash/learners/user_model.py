"""The user's own model or Pipeline. It is cloned for every fit, and ranks by permutation."""

import inspect
import warnings
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn import config_context, get_config
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import get_routing_for_object

from anidash.core.path import squared_distance
from anidash.errors import InputError
from anidash.io.words import holds_numbers
from anidash.learners.dataset import Dataset
from anidash.learners.protocol import CrossValidated, Model
from anidash.parallel.progress import Reporter

MESSAGE = "Fitting your model"
PERMUTED_ROWS = 400
MAX_PERMUTED = 100
"""The work grows as the square of the number of features. More are ordered by their own links."""
Feed = Literal["columns", "blanks", "encoded"]
"""How a model is given a set: those columns; all columns, with the others held at one value, as a
model that names or numbers its columns needs; or their encoding, if it cannot take text or gaps."""
Filler = tuple[Any, Any, bool]
"""A column's name, the value that it is held at, and whether it is categorical."""
BY_COLUMN = (
    "categorical_features",
    "cat_features",
    "interaction_cst",
    "monotone_constraints",
    "monotonic_cst",
)
"""Parameters that refer to columns by their place."""


@dataclass(frozen=True)
class Router:
    """A seeded model, and the arguments under which its ``fit`` takes weights and groups."""

    estimator: Any
    weights_as: str | None
    groups_as: str | None
    routing: bool
    """scikit-learn's setting belongs to a thread, so it is carried to those that train."""

    @classmethod
    def of(cls, estimator: Any, weighted: bool, seed: int) -> "Router":
        estimator, routing = clone(estimator), get_config()["enable_metadata_routing"]
        unseeded = [
            key
            for key, value in estimator.get_params().items()
            if key.endswith("random_state") and value is None
        ]
        estimator.set_params(**dict.fromkeys(unseeded, seed % 2**31))
        if not routing:
            weights_as = _weights_argument(estimator) if weighted else None
            return cls(estimator, weights_as, _groups_argument(estimator), False)
        grouped = get_routing_for_object(estimator).consumes("fit", ["groups"])
        return cls(
            estimator, "sample_weight" if weighted else None, "groups" if grouped else None, True
        )

    def fit(self, X: Any, y: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> Any:
        given = (self.weights_as, weights), (self.groups_as, groups)
        arguments = {name: values for name, values in given if name}
        try:
            with (
                warnings.catch_warnings(action="ignore"),
                config_context(enable_metadata_routing=self.routing),
            ):
                return clone(self.estimator).fit(
                    X, y[:, 0] if y.shape[1:] == (1,) else y, **arguments
                )
        except Exception as error:
            cause = " ".join(str(error).split())[:200].rstrip(".")
            raise InputError(
                f"The estimator could not be fitted to this table ({cause}); give another."
            ) from error


@dataclass(frozen=True)
class UserModel:
    router: Router
    feed: Feed
    fillers: list[Filler]

    @classmethod
    def suited(cls, estimator: Any, data: Dataset, seed: int) -> "UserModel":
        """With the first way of feeding the model that works."""
        router = Router.of(estimator, bool(np.ptp(data.weights)), seed)
        fillers = [filler(column) for _, column in data.frame.items()]
        rows, place = data.training[-1], np.arange(len(data))
        feeds: list[Feed] = ["blanks"] if picks_columns(estimator) else ["columns", "blanks"]
        for feed in feeds:
            # Any failure of the user's model only means that the next way is tried.
            with suppress(InputError):
                learner = cls(router, feed, fillers)
                for features in place >= 0, place == 0, place == place[-1]:
                    learner._model(data, features, rows)
                return learner
        return cls(router, "encoded", fillers)

    def rank(
        self, data: Dataset, active: np.ndarray, state: None, seed: int, report: Reporter
    ) -> CrossValidated:
        fitting, permuting = report.steps(2)
        found = self.cross_validate(data, active, 1.0, state, seed, fitting)
        for fold, (features, model) in enumerate(zip(active, found.models, strict=True)):
            permuting(fold / len(active), MESSAGE)
            if 1 < features.sum() <= MAX_PERMUTED:
                narrow, rows = data.narrowed(features), data.training[fold]
                found.importance[fold, features] = _permuted(model, narrow, rows, seed)
        return found

    def cross_validate(
        self,
        data: Dataset,
        active: np.ndarray,
        weight: float,
        state: None,
        seed: int,
        report: Reporter,
    ) -> CrossValidated:
        predictions, models = [], []
        for fold, features in enumerate(active):
            report(fold / len(active), MESSAGE)
            models.append(self._model(data, features, data.training[fold]))
            frame = data.frame.iloc[data.held_rows[fold]]
            predictions.append(outputs(models[-1], data.held_inputs(fold, features), frame))
        return CrossValidated(np.vstack(predictions), models, np.zeros(active.shape))

    def fit(
        self, data: Dataset, features: np.ndarray, state: None, seed: int, report: Reporter
    ) -> Model:
        report(0, MESSAGE)
        return self._model(data, features, data.training[-1])

    def _model(self, data: Dataset, features: np.ndarray, rows: np.ndarray) -> Model:
        frame, target = data.frame, data.target
        model: Model = {
            "learner": "own",
            "feed": self.feed,
            "columns": list(frame.columns[np.sort(data.positions(features))]),
            "fillers": self.fillers if self.feed == "blanks" else None,
            "classes": target.classes,
            "center": target.center,
            "scale": target.scale,
        }
        table = _table(model, data.inputs[np.ix_(rows, features[data.source])], frame.iloc[rows])
        fitted = self.router.fit(table, data.truth[rows], data.weights[rows], data.units[rows])
        return model | {"estimator": fitted}


def filler(column: pd.Series) -> Filler:
    """A value that the model can take and that is no row's own, since it is stored."""
    known, dtype = column.dropna(), column.dtype
    if len(known) and dtype.kind in "fMm":
        value = known.mean() if dtype.kind != "f" else known.astype(float).median()
        return column.name, value.to_pydatetime() if dtype.kind == "M" else value, False
    if len(known) and holds_numbers(dtype) and dtype.kind != "b":
        return column.name, int(known.median()), False
    counts = known.astype(str).value_counts()
    common = len(counts) and counts.iloc[0] >= max(len(known) / 10, 2)
    value = known[known.astype(str) == counts.index[0]].iloc[0] if common else "unused"
    return column.name, value, isinstance(dtype, pd.CategoricalDtype)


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
    columns = [
        table[name]
        if name in table.columns
        else pd.Series(value, table.index, "category" if categorical else None, name)
        for name, value, categorical in model["fillers"]
    ]
    return pd.concat(columns, axis=1)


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


def check_estimator(estimator: Any) -> None:
    is_model = not isinstance(estimator, type) and all(
        hasattr(estimator, name) for name in ("fit", "get_params")
    )
    kind = None
    if is_model and hasattr(estimator, "__sklearn_tags__"):
        kind = get_tags(estimator).estimator_type
    # A stack has no `predict` until it is fitted, and a clusterer's predicts no target.
    predicts = kind in ("classifier", "regressor") if kind else hasattr(estimator, "predict")
    if not (is_model and predicts):
        raise InputError(
            "estimator must be a scikit-learn model or Pipeline that predicts a target, such as "
            "LinearRegression()."
        )


def picks_columns(estimator: Any) -> bool:
    """Whether any part of the model may name columns, or number them."""
    return any(
        isinstance(value, ColumnTransformer | FunctionTransformer)
        or (key.endswith(BY_COLUMN) and value is not None and not isinstance(value, str))
        for key, value in estimator.get_params().items()
    )


def _weights_argument(estimator: Any) -> str:
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return f"{name}__{_weights_argument(last)}"
    parameters = inspect.signature(estimator.fit).parameters
    if "sample_weight" in parameters:
        return "sample_weight"
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        raise InputError(
            f"{type(estimator).__name__} takes no sample_weight, so it cannot be given weighted "
            "rows; give another estimator, or leave the weights out."
        )
    # A search or a wrapper hands its arguments on to the model inside.
    inner = getattr(estimator, "estimator", None) or getattr(estimator, "regressor", None)
    return _weights_argument(inner) if isinstance(inner, Pipeline) else "sample_weight"


def _groups_argument(estimator: Any) -> str | None:
    if isinstance(estimator, Pipeline):
        found = [(name, _groups_argument(step)) for name, step in estimator.steps]
        return next((f"{name}__{argument}" for name, argument in found[::-1] if argument), None)
    splitter = getattr(estimator, "cv", None)
    return "groups" if get_routing_for_object(splitter).consumes("split", ["groups"]) else None
