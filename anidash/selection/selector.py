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

from anidash.core.path import Trainer, sharpen
from anidash.core.progress import Callback, Reporter
from anidash.core.training import Schedule
from anidash.core.workers import one_blas_thread
from anidash.data.cells import holds_numbers
from anidash.data.columns import as_frame, find_column, listing
from anidash.data.encoding import fit_encoder
from anidash.data.inspection import inspect
from anidash.data.problem import Problem, prepare
from anidash.errors import InputError
from anidash.fitting import (
    architecture,
    check_common_settings,
    generator,
    notebook_display,
    record_columns,
    table_tags,
    usable_columns,
)
from anidash.selection import account
from anidash.selection.decision import decide, survival
from anidash.selection.refit import refit
from anidash.selection.resamples import independent_units, team_sample
from anidash.selection.search import search
from anidash.selection.verdicts import Evidence, verdict_table
from anidash.selection.workspace import Workspace

FEWEST_ROWS = 10
SEARCH = Schedule(max_steps=300)
LONG_SEARCH = Schedule(max_steps=600, tolerance=0.01)
LONG_TABLE = 2000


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
        report, new = Reporter(progress), copy(self)
        report(0, "Checking the table")
        new._seed = int(generator(self.random_state).integers(2**63))
        with one_blas_thread():
            problem = new._prepare(X, y, groups, sample_weight)
            new._select(problem, report)
        record_columns(new, X)
        report(1, "Done")
        self.__dict__ = new.__dict__
        return self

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
        new = copy(self)
        with one_blas_thread():
            problem = self._prepare(X, y, groups, sample_weight)
            wanted = _positions(problem, columns)
            kept = np.array(sorted(wanted, key=lambda j: self._first_ranks[j]), int)
            forced_in, forced_out = self._forced(problem)
            forced_in += [j for j in wanted if j not in self._first_kept]
            forced_out += list(self._first_kept)
            space = self._workspace(problem, forced_in=[], excluded=[])
            forced_out = [j for j in forced_out if j not in wanted]
            scores = new._keep(problem, space, kept, forced_in, forced_out, Reporter(progress))
        new._report(problem, np.maximum(scores + self._refit_flattery, 0))
        return new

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
        positions, encoder, networks, sharpness = self._model
        inputs = encoder.transform(frame.iloc[:, positions].set_axis(encoder.names, axis=1))
        outputs = networks.predict_mean(inputs).astype(float)
        return outputs if self.target_.classes is None else sharpen(outputs, sharpness)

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

    def _forced(self, problem: Problem) -> tuple[list[int], list[int]]:
        forced_in, forced_out = _positions(problem, self.keep), _positions(problem, self.drop)
        if both := [problem.names[j] for j in forced_in if j in forced_out]:
            raise InputError(f"{listing(both)} cannot be both kept and dropped; choose one.")
        return forced_in, forced_out

    def _workspace(self, problem: Problem, forced_in: list[int], excluded: list[int]) -> Workspace:
        positions, source = usable_columns(problem)
        units = independent_units(problem, self.time_ordered, self._join_copies)
        sample, team = team_sample(
            problem, units, self.n_bootstrap, self.time_ordered, self._stream(0)
        )
        shape = architecture(problem, self.hidden)
        schedule = LONG_SEARCH if len(units) >= LONG_TABLE else SEARCH
        trainer = Trainer(
            sample,
            problem.target.row_errors,
            schedule.suited(shape.softmax, len(units)),
            n_jobs=self.n_jobs,
        )
        forced = np.isin(positions, forced_in)
        space = Workspace(
            trainer, source, positions, forced, units, shape, len(problem.names), team
        )
        order = space.order_by_content([str(problem.names[j]) for j in positions])
        order = order[~np.isin(positions[order], excluded)]
        if not len(order):
            raise InputError("Every usable column is dropped; leave at least one to choose from.")
        return space.narrowed(order)

    def _stream(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, purpose])

    def _select(self, problem: Problem, report: Reporter) -> None:
        forced_in, forced_out = self._forced(problem)
        findings = inspect(problem)
        self._join_copies = any(finding.kind == "duplicate rows" for finding in findings)
        space, rng = self._workspace(problem, forced_in, forced_out), self._stream(1)

        found = search(space, rng, report.part(0.02, 0.72))
        decision = decide(space, found, rng, report.part(0.72, 0.78))
        size = len(decision.kept)
        found = found.including(size, rng, report.part(0.78, 0.8))
        chosen, everything = found.nearest(size), np.arange(len(problem.names))
        leaks = [name for f in findings if f.kind == "leak" for name in f.columns]
        self._evidence = Evidence(
            relevance=found.relevance,
            frequency=chosen.space.spread(chosen.live.mean(axis=0)) * bool(size),
            survival=survival(found),
            supported=np.isin(everything, decision.supported),
            leaks=np.isin(everything, _positions(problem, leaks)),
        )
        unused = [j for j in forced_in if j not in space.positions]
        kept = np.append(decision.kept, unused).astype(int)
        refitted = self._keep(problem, space, kept, forced_in, forced_out, report.part(0.8, 1))

        self.curve_ = account.curve(space, found, size)
        point = self.curve_[self.curve_["chosen"]].iloc[0]
        scores = point[["error", "balanced_accuracy"]].to_numpy(float)
        scores = scores + np.array([decision.optimism, 0])
        self._refit_flattery, self._first_kept = scores - refitted, kept
        self._first_ranks = self.verdicts_["rank"].to_numpy()
        self.constant_error_ = float(point["constant_error"])
        self.trees_error_ = float(point["trees_error"])
        self._report(problem, scores)
        joined = self._join_copies and problem.groups is None and not self.time_ordered
        self.notes_ = [
            *account.warnings(findings, joined),
            *account.cautions(problem, space, found, decision),
            *problem.notes,
        ]

    def _keep(
        self,
        problem: Problem,
        space: Workspace,
        kept: np.ndarray,
        forced_in: list[int],
        forced_out: list[int],
        report: Reporter,
    ) -> np.ndarray:
        """Refit on ``kept`` and give the verdicts. Returns its error and balanced accuracy."""
        self.encoder_, self.target_ = problem.encoder, problem.target.without_rows()
        self._constant = np.average(problem.target.values, axis=0, weights=problem.weights)
        columns = np.flatnonzero(np.isin(space.positions, kept))
        judge, prediction, self._model = space, space.trainer.constant, None
        tolerance = np.full(len(problem.names), np.nan)
        if len(columns):
            judge = space.narrowed(columns).bootstrapped(self.n_bootstrap, self._stream(0))
            scale = judge.gather(problem.encoder.scale)
            fitted = refit(judge, np.isfinite(scale), self._stream(2), judge.reporter(report))
            tolerance[judge.positions], prediction = fitted.tolerance * scale, fitted.prediction
            encoder = fit_encoder(problem.frame.iloc[:, judge.positions])
            self._model = judge.positions, encoder, fitted.networks, fitted.sharpness
        self.kept_ = [problem.names[j] for j in kept]
        self.verdicts_ = verdict_table(
            problem, space, self._evidence, kept, tolerance, forced_in, forced_out
        )
        return np.array(
            [judge.trainer.error(prediction), account.balanced_accuracy(judge, prediction)]
        )

    def _report(self, problem: Problem, scores: np.ndarray) -> None:
        self.task_, self.metric_ = problem.target.task, problem.target.metric
        error, balanced = scores.tolist()
        self.error_ = error if self._model is not None else self.constant_error_
        self.balanced_accuracy_ = None if np.isnan(balanced) else min(balanced, 1.0)
        self.summary_ = account.summary(
            len(self.kept_), len(problem.names), self.metric_, self.error_, self.constant_error_
        )

    def __sklearn_tags__(self) -> Tags:
        tags = table_tags(super().__sklearn_tags__())
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        return notebook_display(self, super()._repr_mimebundle_(**kwargs))


def _positions(problem: Problem, columns: Any) -> list[int]:
    """Where the named columns are in X. A whole number that is no name is a position."""
    names = [columns] if isinstance(columns, str | int) else [] if columns is None else columns
    known, positions = {name: j for j, name in enumerate(problem.names)}, []
    for name in names:
        if name not in known and isinstance(name, int | np.integer) and 0 <= name < len(known):
            positions.append(int(name))
        else:
            positions.append(known[name if name in known else find_column(problem.frame, name)])
    return list(dict.fromkeys(positions))
