"""`ANISelector`: a validated decision to keep or drop each column."""

from collections.abc import Hashable, Mapping, Sequence
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from anidash.core.progress import Callback, Reporter
from anidash.core.workers import one_blas_thread
from anidash.data.cells import holds_numbers
from anidash.data.columns import as_frame, find_column, listing
from anidash.data.problem import Problem, prepare
from anidash.errors import InputError
from anidash.fitting import (
    check_common_settings,
    generator,
    notebook_display,
    record_columns,
    table_tags,
)
from anidash.selection import procedure
from anidash.selection.account import summary

FEWEST_ROWS = 10


class ANISelector(SelectorMixin, BaseEstimator):
    """Keep the smallest set of columns that predicts as well as any, and say why.

    Parameters
    ----------
    hidden : sequence of int
        Units in each hidden layer of the networks.
    task : "auto", "classification" or "regression"
    keep, drop : sequence of column names
        Columns to force in or out. The columns of an array are "x0", "x1", ..., or their positions.
    time_ordered : bool
        Whether the rows are in order of time. Networks are then judged on their future only.
    n_bootstrap : int
        Networks. The selection is repeated in a third as many folds, and the final model is the
        mean of this many bootstrap replicates.
    class_weight : dict, "balanced" or None
    n_jobs : int or None
        Processes for large tables. It does not change the result.
    random_state : int or None

    Attributes
    ----------
    verdicts_ : DataFrame
        A row for each column of X: ``verdict`` ("keep", "replaceable", "drop" or "set aside"),
        ``relevance``, ``frequency``, ``substitute``, ``tolerance``, ``note`` and ``rank``.
    curve_ : DataFrame
        Held-out ``error`` for each number ``k`` of columns, beside a constant's and the trees'.
    kept_ : list
        The kept columns, best first.
    error_, constant_error_, trees_error_, balanced_accuracy_ : float
        Held-out figures for the kept set. The last is None for regression.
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
        check_common_settings(self.hidden, self.n_bootstrap, self.n_jobs, fewest_replicates=3)
        seed, report = int(generator(self.random_state).integers(2**63)), Reporter(progress)
        report(0, "Checking the table")
        problem = self._prepare(X, y, groups, sample_weight)
        keep, drop = _positions(problem, self.keep), _positions(problem, self.drop)
        if both := [problem.names[j] for j in keep if j in drop]:
            raise InputError(f"{listing(both)} cannot be both kept and dropped; choose one.")
        plan = procedure.Plan(
            self.hidden, self.n_bootstrap, bool(self.time_ordered), self.n_jobs, seed, keep, drop
        )
        with one_blas_thread():
            selection = procedure.select(problem, plan, report)
        report(1, "Done")

        record_columns(self, X)
        self._selection, self.curve_, self.notes_ = selection, selection.curve, selection.notes
        self.encoder_, self.target_ = problem.encoder, problem.target.without_rows()
        self.task_, self.metric_ = problem.target.task, problem.target.metric
        self.constant_error_ = float(self.curve_["constant_error"].iloc[0])
        self.trees_error_ = float(self.curve_["trees_error"].iloc[0])
        self._constant = np.average(problem.target.values, axis=0, weights=problem.weights)
        return self._adopt(selection.choice)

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

        Its ``error_`` is that of the selection, plus the change between the two refitted models.
        """
        check_is_fitted(self)
        record_columns(self, X, reset=False)
        problem = self._prepare(X, y, groups, sample_weight)
        wanted = _positions(problem, columns)
        with one_blas_thread():
            choice = procedure.revise(problem, self._selection, wanted, Reporter(progress))
        return copy(self)._adopt(choice)

    def transform(self, X: Any) -> Any:
        """The kept columns of X, as an array; as a DataFrame if they hold text or dates."""
        check_is_fitted(self)
        record_columns(self, X, reset=False)
        kept = as_frame(X).iloc[:, self.get_support(indices=True)]
        plain = not isinstance(X, pd.DataFrame) or all(map(holds_numbers, kept.dtypes))
        if plain and not kept.shape[1] and isinstance(X, np.ndarray):
            return X[:, :0].copy()
        return kept.to_numpy(copy=True) if plain else kept

    def predict(self, X: Any) -> np.ndarray:
        """Predictions of the refitted model. X has all the columns; only the kept ones are read."""
        outputs = self._outputs(X)
        return self.target_.decode(outputs)

    @available_if(lambda self: getattr(self, "task_", self.task) != "regression")
    def predict_proba(self, X: Any) -> np.ndarray:
        """Probabilities, (row, class), in the order of ``classes_``."""
        return self._outputs(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy for classes, R² for values."""
        predictions = self.predict(X)
        measure = r2_score if self.task_ == "regression" else accuracy_score
        return float(measure(y, predictions, sample_weight=sample_weight))

    @property
    def classes_(self) -> np.ndarray:
        if self.target_.classes is None:
            raise AttributeError("A regression has no classes_.")
        return self.target_.classes

    def _outputs(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        record_columns(self, X, reset=False)
        frame = as_frame(X)
        if self._model is None:
            return np.tile(self._constant, (len(frame), 1))
        return self._model.outputs(frame)

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return (self.verdicts_["verdict"] == "keep").to_numpy(copy=True)

    def _prepare(self, X: Any, y: Any, groups: Any, sample_weight: Any) -> Problem:
        problem = prepare(
            X,
            y,
            task=self.task,
            sample_weight=sample_weight,
            groups=groups,
            class_weight=self.class_weight,
        )
        if len(problem.inputs) < FEWEST_ROWS:
            raise InputError(
                f"The table has {len(problem.inputs)} usable rows, too few to validate a choice of "
                f"columns; give at least {FEWEST_ROWS}, and better a hundred."
            )
        return problem

    def _adopt(self, choice: procedure.Choice) -> Self:
        names = self.encoder_.names
        self._model, self.verdicts_ = choice.model, choice.verdicts
        self.kept_ = [names[j] for j in choice.kept]
        self.error_, balanced = choice.scores.tolist()
        self.balanced_accuracy_ = None if np.isnan(balanced) else balanced
        self.summary_ = summary(
            len(self.kept_), len(names), self.metric_, self.error_, self.constant_error_
        )
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = table_tags(super().__sklearn_tags__())
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        return notebook_display(self, super()._repr_mimebundle_(**kwargs))


def _positions(problem: Problem, columns: Any) -> list[int]:
    """Where the named columns are in X. A whole number that is no name is a position."""
    names = [columns] if np.isscalar(columns) else [] if columns is None else columns
    known, positions = {name: j for j, name in enumerate(problem.names)}, []
    for name in names:
        # As numbers, the True and False of a mask would quietly mean the first two columns.
        if isinstance(name, bool | np.bool_) and not any(name is label for label in known):
            raise InputError("Columns are given as True and False; give their names or positions.")
        if name not in known and isinstance(name, int | np.integer) and 0 <= name < len(known):
            positions.append(int(name))
        else:
            positions.append(known[name if name in known else find_column(problem.frame, name)])
    return list(dict.fromkeys(positions))
