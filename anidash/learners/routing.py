"""Fitting a user's model as scikit-learn would: its own target, weights and groups."""

import inspect
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import config_context, get_config
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import get_routing_for_object

from anidash.errors import InputError

BY_COLUMN = (
    "categorical_features",
    "cat_features",
    "interaction_cst",
    "monotone_constraints",
    "monotonic_cst",
)
"""Parameters that refer to columns by their place."""


@dataclass(frozen=True)
class Trainer:
    """A seeded model, and the arguments under which its ``fit`` takes weights and groups."""

    estimator: Any
    weights_as: str | None
    groups_as: str | None
    routing: bool
    """scikit-learn's setting belongs to a thread, so it is carried to those that train."""

    @classmethod
    def of(cls, estimator: Any, weighted: bool, seed: int) -> "Trainer":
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
    if not any(own.kind is own.VAR_KEYWORD for own in parameters.values()):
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
