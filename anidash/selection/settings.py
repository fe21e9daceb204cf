"""A selector's parameters, checked, and the table as they ask for it."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier, is_regressor

from anidash.data.encoding import fit_encoder
from anidash.data.frames import as_frame
from anidash.data.target import as_target_frame
from anidash.errors import InputError
from anidash.fitting import check_common_settings, generator
from anidash.io.words import holds_numbers
from anidash.learners import trees
from anidash.learners.user_model import Router, check_estimator
from anidash.phrases import listing
from anidash.results.selection import SIZES, Size
from anidash.selection.scorecard import Scorer, find_scorer
from anidash.targets.numbers import logarithm
from anidash.targets.problem import Problem, prepare
from anidash.targets.survival import is_survival_record

MIN_ROWS = 10
LEARNERS = "ani", "trees", "linear"
Parameters = Mapping[str, Any]
"""`ANISelector`'s, by name."""


@dataclass(frozen=True)
class Settings:
    learners: tuple[str, ...]
    hidden: tuple[int, ...]
    n_networks: int
    estimator: Any
    scorer: Scorer | None
    max_loss: float | str
    scoring: str | None
    """The scorer's name, or "score" if it has none."""
    log_target: bool
    size: Size
    explain: bool
    n_jobs: int | None
    seed: int
    lacks_trees: bool = False
    """Whether trees were asked for, and LightGBM could not be loaded."""


def check_settings(given: Parameters) -> Settings:
    check_common_settings(
        given["hidden"], given["n_bootstrap"], given["n_jobs"], fewest_replicates=3
    )
    named, estimator, scoring = given["learners"], given["estimator"], given["scoring"]
    learners = tuple(named) if pd.api.types.is_list_like(named) else (named,)
    if not learners or not all(name in LEARNERS for name in learners):
        raise InputError(f"learners cannot be {named!r}; choose among {listing(LEARNERS)}.")
    if not isinstance(given["size"], str) or given["size"] not in SIZES:
        raise InputError(f"size cannot be {given['size']!r}; choose {listing(SIZES, 'or')}.")
    if estimator is not None:
        check_estimator(estimator)
    if lacks_trees := estimator is None and "trees" in learners and trees.library() is None:
        learners = tuple(name for name in learners if name != "trees")
        if not learners:
            raise InputError(trees.UNAVAILABLE)
    return Settings(
        learners=learners,
        hidden=tuple(np.atleast_1d(given["hidden"]).tolist()),
        n_networks=given["n_bootstrap"],
        estimator=estimator,
        max_loss=_max_loss(given["max_loss"]),
        scorer=find_scorer(scoring),
        scoring=scoring if scoring is None or isinstance(scoring, str) else "score",
        log_target=bool(given["log_target"]),
        size=given["size"],
        explain=bool(given["explain"]),
        n_jobs=given["n_jobs"],
        seed=int(generator(given["random_state"]).integers(2**63)),
        lacks_trees=lacks_trees,
    )


def implied_task(given: Parameters) -> str:
    """The task, as far as it is known without the target: it may be "auto"."""
    task, estimator = given["task"], given["estimator"]
    if task != "auto":
        return task
    if hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type):
        if is_classifier(estimator):
            return "classification"
        if is_regressor(estimator):
            return "regression"
    return "regression" if given["log_target"] else task


def problem_for(
    given: Parameters, X: Any, y: Any, groups: Any, sample_weight: Any
) -> tuple[Problem, float | None]:
    """The checked table; and what was added to the target, if its logarithm was taken."""
    task, offset = implied_task(given), None
    plain = [name for name in ("estimator", "scoring", "log_target") if _is_set(given[name])]
    if plain and (y is None or is_survival_record(y)):
        raise _not_for_this_target(plain[0])
    if given["log_target"]:
        y, offset = logarithm(y, task)
    if given["estimator"] is not None and isinstance(X, pd.DataFrame):
        X = _with_text_on_offer(given["estimator"], X, y)
    problem = prepare(
        X,
        y,
        task=task,
        sample_weight=sample_weight,
        groups=groups,
        class_weight=given["class_weight"],
        use="select",
    )
    if refused := [name for name in plain if name not in problem.kind.allows]:
        raise _not_for_this_target(refused[0])
    if offset:
        problem.notes.append("The target holds zeros, so the logarithm is of the target plus 1.")
    if len(problem.inputs) < MIN_ROWS:
        raise InputError(
            f"The table has {len(problem.inputs)} usable rows, too few to validate a choice of "
            f"columns; give at least {MIN_ROWS}, and preferably a hundred."
        )
    return problem, offset


def _is_set(argument: object) -> bool:
    return argument is not None and not (isinstance(argument, bool | np.bool_) and not argument)


def _not_for_this_target(argument: str) -> InputError:
    return InputError(
        f"{argument} needs a target of numbers, or one of classes; leave it out for a survival "
        "time, for mixed targets, or with no target."
    )


def _with_text_on_offer(estimator: Any, X: pd.DataFrame, y: Any) -> pd.DataFrame:
    """Free text is set aside unless the user's model can be fitted to it, as a trial shows."""
    told, encoder = X.attrs.get("types", {}), fit_encoder(as_frame(X))
    texts: list[Hashable] = [
        name
        for name, kind, dtype in zip(encoder.names, encoder.kinds, X.dtypes, strict=True)
        if kind == "identifier" and name not in told and not holds_numbers(dtype)
    ]
    target = as_target_frame(y)
    if not texts or len(target) != len(X):
        return X
    rows = np.flatnonzero(target.notna().all(axis=1))[:: len(X) // 1000 + 1]
    try:
        Router.of(estimator, False, 0).fit(X.iloc[rows], target.to_numpy()[rows], rows, rows)
    except InputError:
        return X
    X = X.copy(deep=False)
    X.attrs = X.attrs | {"types": told | dict.fromkeys(texts, "category")}
    return X


def _max_loss(value: Any) -> float | str:
    is_share = (
        isinstance(value, Real) and not isinstance(value, bool) and 0 <= float(value) < np.inf
    )
    if not is_share and not (isinstance(value, str) and value == "auto"):
        raise InputError(f"max_loss cannot be {value!r}; give 'auto', or a share such as 0.02.")
    return value


def as_data(value: Any) -> Any:
    """An argument with any kind of collection made a dict or a list. A model stays as it is."""
    if isinstance(value, pd.Series):
        value = value.to_dict()
    if hasattr(value, "items"):
        return {key: as_data(item) for key, item in value.items()}
    if pd.api.types.is_list_like(value) and not isinstance(value, list | tuple):
        return value if hasattr(value, "fit") else list(value)
    return value
