"""`ANISelector`: a validated decision to keep or drop each column."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import ClassifierTags, RegressorTags, Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from anidash.data.columns import as_frame
from anidash.data.frames import take_columns
from anidash.data.target import Target
from anidash.errors import InputError
from anidash.fitting import (
    record_columns,
    table_tags,
)
from anidash.io import files
from anidash.parallel.progress import Callback, Progress, Provisional, Reporter
from anidash.parallel.workers import one_blas_thread
from anidash.selection import model, selecting
from anidash.selection.constraints import check_constraints, mask_of
from anidash.selection.learners import trees
from anidash.selection.migration import migrate
from anidash.selection.settings import LEARNERS, check_settings, implied_task, problem_for
from anidash.selection.wording import Voice, summary


class ANISelector(SelectorMixin, BaseEstimator):
    """Keep the columns that held-out rows do not show to be needless, and say why.

    Parameters
    ----------
    hidden : sequence of int
        Units in each hidden layer of the networks.
    learners : sequence of "ani", "trees" and "linear"
        Who proposes sets of columns and judges them.
    max_loss : "auto" or float
        How far the loss may rise above the best set's; 0.02 is 2%.
    max_features : int or None
        Keep at most this many columns.
    bundles : dict or None
        Named lists of columns that are kept, dropped and paid for as one.
    costs : dict or None
        Prices by column or bundle. Alone, they ask for the cheapest set within ``max_loss``.
    budget : float or None
        The most that the kept columns may cost.
    scoring : str, scorer or None
        What sets are judged by, in place of the squared or Brier loss.
    estimator : model, Pipeline or None
        It then judges and predicts in place of ``learners``. It is cloned, never changed.
    log_target : bool
        Fit and judge on the logarithm of a positive target.
    task : "auto", "classification" or "regression"
    keep, drop : sequence of column names
        Columns to force in or out. The columns of an array are "x0", "x1", ..., or their positions.
    time_ordered : bool
        Whether the rows are in order of time. Models are then judged on their future only.
    n_bootstrap : int
        About how many networks the final model averages.
    class_weight : dict, "balanced" or None
    n_jobs : int or None
        Threads; None is two. It does not change the result.
    random_state : int or None

    Attributes
    ----------
    verdicts_ : DataFrame
        A row for each column of X: ``verdict`` ("keep", "replaceable", "drop" or "set aside"),
        ``note``, ``change`` if it goes or is added, ``substitute``, ``tolerance`` and more.
    curve_ : DataFrame
        Held-out ``error`` for each number ``k`` of columns, with those ``columns``.
    kept_ : list
        The kept columns, best first.
    learner_ : str
        The learner that predicts, or a blend such as "trees + ani".
    error_, full_error_, score_ : float
        Held-out figures for the kept columns and for all. Each has a 95% ``..._interval_``.
    constant_error_, trees_error_, balanced_accuracy_, cost_ : float
        The last two are None without classes, and without costs.
    task_, metric_, summary_ : str
    notes_ : list of str
        Warnings about the table and the result.

    Examples
    --------
    >>> import anidash as ad
    >>> data = ad.load_example("xor", n_noise=4, random_state=0)
    >>> sorted(ad.ANISelector(random_state=0).fit(data.X, data.y).kept_)
    ['x1', 'x2']
    """

    def __init__(
        self,
        hidden: int | Sequence[int] = (16,),
        *,
        learners: Sequence[str] = LEARNERS,
        max_loss: float | str = "auto",
        max_features: int | None = None,
        bundles: Mapping[Hashable, Sequence[Hashable]] | None = None,
        costs: Mapping[Hashable, float] | None = None,
        budget: float | None = None,
        scoring: Any = None,
        estimator: Any = None,
        log_target: bool = False,
        task: str = "auto",
        keep: Sequence[Hashable] = (),
        drop: Sequence[Hashable] = (),
        time_ordered: bool = False,
        n_bootstrap: int = 20,
        class_weight: Mapping[Any, float] | str | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.hidden = hidden
        self.learners = learners
        self.max_loss = max_loss
        self.max_features = max_features
        self.bundles = bundles
        self.costs = costs
        self.budget = budget
        self.scoring = scoring
        self.estimator = estimator
        self.log_target = log_target
        self.task = task
        self.keep = keep
        self.drop = drop
        self.time_ordered = time_ordered
        self.n_bootstrap = n_bootstrap
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        sample_weight: Any = None,
        progress: Callback | None = None,
    ) -> Self:
        """Select columns of X, (row, column), and refit on them.

        Rows with the same value in ``groups`` are held out together. If ``progress`` returns True,
        `Cancelled` is raised and the selector stays as it was.
        """
        settings = check_settings(vars(self))
        offered: list[Provisional | None] = [None]

        def relay(update: Progress) -> object:
            return progress and progress(replace(update, provisional=offered[-1]))

        def offer(provisional: Provisional) -> None:
            offered[:] = [provisional]

        report = Reporter(progress and relay)
        report(0, "Checking the table")
        problem = problem_for(vars(self), X, y, groups, sample_weight)
        constraints = check_constraints(
            problem, self.keep, self.drop, self.bundles, self.costs, self.max_features, self.budget
        )
        if settings.lacks_trees:
            problem.notes.insert(0, trees.UNAVAILABLE)
        with one_blas_thread():
            voice = self._voice(problem.target)
            outcome = selecting.select(problem, constraints, settings, voice, report, offer)
        report(1, "Done")

        record_columns(self, X)
        assert outcome.curve is not None
        self.curve_ = outcome.curve
        self.encoder_, self.target_ = problem.encoder, problem.target.without_rows()
        self.task_, self.metric_ = problem.target.task, problem.target.metric
        self.constant_error_ = float(self.curve_["constant_error"].iloc[0])
        self.trees_error_ = float(self.curve_["trees_error"].iloc[0])
        return self._adopt(outcome)

    def revise(
        self,
        X: Any,
        y: Any,
        columns: Sequence[Hashable],
        groups: Any = None,
        sample_weight: Any = None,
        progress: Callback | None = None,
    ) -> Self:
        """A copy that keeps exactly ``columns``, refitted on the data that `fit` was given.

        It is judged on the same folds, and its ``error_`` has the same allowance for optimism.
        """
        check_is_fitted(self)
        record_columns(self, X, reset=False)
        problem = problem_for(vars(self), X, y, groups, sample_weight)
        selecting.check_same_rows(problem, self._state)
        kept, first = mask_of(problem, columns), vars(self).get("_proposal", self)
        if (kept == self._state["proposed"]).all() and (kept == first.get_support()).all():
            return copy(first)
        with one_blas_thread():
            outcome = selecting.revise(
                problem,
                kept,
                check_settings(vars(self)),
                self._voice(),
                self._state,
                Reporter(progress),
            )
        revised = copy(self)._adopt(outcome)
        revised._proposal = first
        return revised

    def transform(self, X: Any) -> Any:
        """The kept columns of X: an array if they are plain numbers, or else a frame of X's kind
        with their own types. `set_output` gives a frame always."""
        check_is_fitted(self)
        record_columns(self, X, reset=False)
        if not self.kept_:
            warnings.warn(
                f"No column was kept, so nothing is passed on. {self.summary_}", stacklevel=3
            )
        wanted = vars(self).get("_sklearn_output_config", {}).get("transform")
        return take_columns(
            X, self.get_support(indices=True), wanted or get_config()["transform_output"]
        )

    def predict(self, X: Any) -> np.ndarray:
        """Predictions of the refitted model, from all the columns or a frame of the kept ones."""
        outputs = self._outputs(X)
        return (
            np.exp(self.target_.decode(outputs))
            if self.log_target
            else self.target_.decode(outputs)
        )

    @available_if(lambda self: getattr(self, "task_", self.task) != "regression")
    def predict_proba(self, X: Any) -> np.ndarray:
        """Probabilities, (row, class), in the order of ``classes_``."""
        return self._outputs(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy for classes, R² for values."""
        predictions = self.predict(X)
        measure = r2_score if self.task_ == "regression" else accuracy_score
        return float(measure(y, predictions, sample_weight=sample_weight))

    def report(self, path: str | PathLike[str], X: Any = None) -> None:
        """Write the HTML report. Given the table X, it also shows each kept column's effect."""
        from anidash.report import render

        check_is_fitted(self)
        files.write_whole(Path(path), render(self, X).encode(errors="replace"))

    @property
    def classes_(self) -> np.ndarray:
        if self.target_.classes is None:
            raise AttributeError("A regression has no classes_.")
        return self.target_.classes

    def _outputs(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        state = self._state
        names = [self.encoder_.names[j] for j in state["positions"]]
        labels = list(X.columns) if hasattr(X, "columns") else None
        if (
            labels is not None
            and set(labels) >= set(self.kept_)
            and set(labels) <= set(self.encoder_.names)
        ):
            frame = as_frame(X)[names] if names else pd.DataFrame(index=range(len(X)))
        else:
            record_columns(self, X, reset=False)
            frame = as_frame(X).iloc[:, state["positions"]].set_axis(names, axis=1)
        if not state["parts"]:
            return np.tile(state["constant"], (len(frame), 1))
        with one_blas_thread():
            outputs = model.outputs(state["parts"], state["encoder"].transform(frame), frame)
        return np.maximum(outputs, state["floor"])

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return (self.verdicts_["verdict"] == "keep").to_numpy(copy=True)

    def _voice(self, target: Target | None = None) -> Voice:
        target = target or self.target_
        name = " and ".join(map(str, target.names))
        scoring = self.scoring if self.scoring is None or isinstance(self.scoring, str) else "score"
        name = "the target" if name == "target" or len(target.names) > 1 else name
        return Voice(name, target.classes is not None, scoring, bool(self.log_target))

    def _adopt(self, outcome: selecting.Outcome) -> Self:
        self.__dict__.pop("_proposal", None)
        self._state, self.verdicts_, self.notes_ = outcome.state, outcome.verdicts, outcome.notes
        state, kept = outcome.state, (outcome.verdicts["verdict"] == "keep").to_numpy()
        figures, ranks = state["figures"], outcome.verdicts["rank"].to_numpy()
        self.kept_ = [self.encoder_.names[j] for j in ranks.argsort()[: kept.sum()]]
        self.learner_ = model.name_of(state["parts"])
        self.error_, self.full_error_, self.score_ = (
            figures["error"],
            state["full"]["error"],
            figures["score"],
        )
        self.error_interval_, self.full_error_interval_ = (
            self._interval(figures),
            self._interval(state["full"]),
        )
        self.score_interval_ = (
            self.score_ - figures["score_reach"],
            self.score_ + figures["score_reach"],
        )
        self.balanced_accuracy_ = figures.get("balanced_accuracy")
        self.cost_ = None
        if state["prices"] is not None:
            self.cost_ = float(state["prices"][np.unique(state["measurement"][kept])].sum())
        self.summary_ = self._summary()
        return self

    def _summary(self, verb: str = "Keep") -> str:
        state = self._state
        cost = None if self.cost_ is None else (self.cost_, float(state["prices"].sum()))
        sizes = len(self.kept_), len(self.verdicts_)
        errors = self.full_error_, self.constant_error_
        return summary(
            self._voice(), *sizes, state["figures"], *errors, state["grounds"]["signal"], cost, verb
        )

    def _interval(self, figures: dict[str, float]) -> tuple[float, float]:
        error, reach = figures["error"], figures["error_reach"]
        if self.task_ == "classification":
            return max(error - reach, 0.0), min(error + reach, 1.0)
        # A mean of squares errs upwards more than downwards, so its interval is even in ratio.
        factor = float(np.exp(min(reach / error, 50))) if error else 1.0
        return error / factor, error * factor

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state.get("_state", {}).get("format", 0) > selecting.FORMAT:
            raise InputError("This selector was saved by a later anidash; upgrade to open it.")
        super().__setstate__(migrate(state, ANISelector().get_params(deep=False)))

    def __sklearn_tags__(self) -> Tags:
        tags = table_tags(super().__sklearn_tags__())
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        task = getattr(self, "task_", None) or implied_task(vars(self))
        if task == "classification":
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        elif task == "regression":
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        bundle = super()._repr_mimebundle_(**kwargs)
        if hasattr(self, "encoder_"):
            from anidash.report import snippet  # Late, because it loads plotly.

            bundle["text/html"] = snippet(self)
        return bundle
