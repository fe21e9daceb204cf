"""What the estimators and the selector share: scikit-learn's conventions, and the step from a
table's columns to the core's arrays and back."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import validate_data

from anidash.core.network import Architecture
from anidash.data.frames import as_frame
from anidash.errors import InputError
from anidash.targets.problem import Problem

MAX_BOOTSTRAP = 500
MAX_UNITS = 2048


def check_common_settings(
    hidden: Any, n_bootstrap: Any, n_jobs: Any, fewest_replicates: int
) -> None:
    sizes = np.atleast_1d(hidden)
    whole = sizes.ndim == 1 and (sizes.dtype.kind in "iu" or not sizes.size)
    if not whole or (sizes < 1).any() or sizes.sum() > MAX_UNITS:
        raise InputError(
            f"hidden cannot be {hidden!r}; give sizes such as (16,), up to {MAX_UNITS:,} units."
        )
    if not isinstance(n_bootstrap, Integral) or not (
        fewest_replicates <= int(n_bootstrap) <= MAX_BOOTSTRAP
    ):
        raise InputError(
            f"n_bootstrap must be a whole number from {fewest_replicates} to {MAX_BOOTSTRAP}."
        )
    check_n_jobs(n_jobs)


def check_n_jobs(n_jobs: Any) -> None:
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError("n_jobs must be None, a number of processes, or -1 for all cores.")


def generator(random_state: Any) -> np.random.Generator:
    """A generator of its own for one fit, from anything that scikit-learn takes as a seed."""
    try:
        return np.random.default_rng(check_random_state(random_state).randint(2**31, size=4))
    except ValueError:
        raise InputError("random_state must be None or a whole number from 0 to 2³² − 1.") from None


def architecture(problem: Problem, hidden: Any, direct: bool = True) -> Architecture:
    return Architecture(
        problem.inputs.shape[1],
        tuple(np.atleast_1d(hidden).tolist()),
        problem.target.values.shape[1],
        direct,
        softmax=problem.target.classes is not None,
    )


def usable_columns(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the columns that are encoded, and which of those each input comes from."""
    return np.unique(problem.encoder.source, return_inverse=True)


def by_column(values: np.ndarray, problem: Problem) -> np.ndarray:
    """Widen a last axis over the usable columns to all columns, with 0 for the others."""
    result = np.zeros((*values.shape[:-1], len(problem.names)))
    result[..., usable_columns(problem)[0]] = values
    return result


def record_columns(estimator: Any, X: Any, reset: bool = True) -> None:
    """Set ``n_features_in_`` and ``feature_names_in_``, or check X against them."""
    if not isinstance(X, pd.DataFrame):
        X = as_frame(X).to_numpy() if not hasattr(X, "to_pandas") else as_frame(X)
    elif not all(type(name) is str for name in X.columns):
        # scikit-learn keeps names only if all are text, and refuses a mixture.
        X = X.set_axis(range(X.shape[1]), axis=1)
    try:
        validate_data(estimator, X, reset=reset, skip_check_array=True)
    except ValueError as error:
        raise InputError(str(error)) from None


def in_fitted_order(estimator: Any, X: Any) -> Any:
    """X, checked. scikit-learn checks only names that are all text, so others are matched here."""
    names = estimator.encoder_.names
    if isinstance(X, pd.DataFrame) and not hasattr(estimator, "feature_names_in_"):
        labels = list(X.columns)
        if labels != names and len(labels) == len(names) and set(labels) == set(names):
            X = X[names]
    record_columns(estimator, X, reset=False)
    return X


def encode(estimator: Any, X: Any) -> np.ndarray:
    """New rows as a fitted estimator's networks read them."""
    record_columns(estimator, X, reset=False)
    return estimator.encoder_.transform(X)


def table_tags(tags: Tags) -> Tags:
    tags.input_tags.allow_nan = tags.input_tags.string = True
    tags.target_tags.required = True
    return tags
