"""`ANISelector`: a validated decision to keep or drop each column."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import ClassifierTags, RegressorTags, Tags
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from anidash.data.frames import take_columns
from anidash.decision import saving, schema
from anidash.decision.check import Check
from anidash.decision.checking import check_decision
from anidash.decision.decision import Decision
from anidash.decision.migration import migrate
from anidash.decision.new_rows import read_new_rows
from anidash.errors import InputError
from anidash.fitting import in_fitted_order, record_columns, table_tags
from anidash.io import files
from anidash.parallel.progress import Callback, Reporter
from anidash.parallel.workers import one_blas_thread
from anidash.report import tables
from anidash.results.selection import Selection
from anidash.selection import decide
from anidash.selection.choose import offers_without_limits
from anidash.selection.constraints import mask_of
from anidash.selection.path import SelectionPath
from anidash.selection.preparing import Table, check_same_rows, study_for, study_on_path
from anidash.selection.provisional import ProvisionalAnswers
from anidash.selection.settings import LEARNERS, as_data, check_settings, implied_task
from anidash.targets.classes import Classes
from anidash.targets.mixed import Mixed
from anidash.targets.survival import Survival


class ANISelector(SelectorMixin, BaseEstimator):
    """Select the columns that a good model needs, and predict with them.

    Recursive elimination finds that model. Its predictions are projected onto subsets of the
    columns, which orders them, and nested cross-validation measures the sets on offer.

    Parameters
    ----------
    hidden : sequence of int
        Units in each hidden layer of the networks.
    size : "short", "recommended" or "safe"
        The fewest columns that give about 90% of what can be predicted; the fewest that lose
        next to nothing; or those and any that may help a little.
    learners : sequence of "ani", "trees" and "linear"
        The models that are stacked to rank columns and to evaluate sets of them.
    max_loss : "auto" or float
        How far the loss may rise above the best set's; 0.02 is 2%.
    max_features : int or None
        Keep at most this many columns.
    min_score : float or None
        Keep the fewest columns whose held-out score reaches this, for every target.
    bundles : dict or None
        Named lists of columns that are kept, dropped and paid for as one.
    costs : dict or None
        Prices by column or bundle. Alone, they ask for the cheapest set within ``max_loss``.
    budget : float or None
        The most that the kept columns may cost.
    scoring : str, scorer or None
        What sets are evaluated by, in place of the squared or Brier loss.
    estimator : model, Pipeline or None
        It then ranks, evaluates and predicts in place of ``learners``. It is cloned, never changed.
    log_target : bool
        Fit and evaluate on the logarithm of the target; of the target plus 1 if it holds zeros.
    task : "auto", "classification", "regression" or "survival"
    keep, drop : sequence of column names
        Columns to force in or out. The columns of an array are "x0", "x1", ..., or their positions.
    time_ordered : bool
        Whether the rows are in order of time. Models are then tested on later rows only.
    validation : "auto" or "rows"
        By default, subjects, blocks or later rows are held out if the table calls for it. "rows"
        treats the rows as independent. ``groups`` and ``time_ordered`` win over both.
    cv : splitter, list of (train, test), int or None
        Your own cross-validation, in place of the one that anidash chooses. It gets ``groups``.
    literal : sequence of column names
        Columns or targets in which a value such as −999 is real, and does not mean "missing".
    explain : bool
        False gives the same set and predictions sooner, with no gains, swaps or tolerances.
    n_bootstrap : int
        About how many networks the final model averages.
    class_weight : dict, "balanced" or None
    n_jobs : int or None
        Threads; None is two. It does not change the result.
    random_state : int or None

    Attributes
    ----------
    verdicts_ : DataFrame
        A row for each column of X: ``verdict`` ("keep", "undecided", "replaceable", "drop" or
        "set aside"), ``note``, ``share``, ``gain``, ``substitute``, ``tolerance`` and more.
    choices_ : DataFrame
        A row for each ``size``: ``k``, ``columns``, ``error``, ``score`` and ``cost``.
    curve_ : DataFrame
        Held-out ``error`` for each number ``k`` of columns, with those ``columns``.
    kept_ : list
        The kept columns, best first.
    undecided_ : list
        The columns that are not kept, and not shown to be needless. `transform` passes them on.
    support_ : array (column,)
        The mask of the kept and the undecided columns.
    validation_ : str
        What was held out: "rows", "groups", "blocks", "time" or "cv".
    targets_ : DataFrame
        ``error``, ``full_error`` and ``score`` for each target.
    selection_ : Selection
        All of the result, as one frozen object.
    learner_ : str
        The learner that predicts, or a blend such as "trees + ani".
    error_, full_error_, score_ : float
        Cross-validated figures for the kept columns and for all, each with a 95% ``..._interval_``.
        Where the evidence is weak, they claim only a part of the gain over the baseline. That for
        all columns is scaled from quick models, unless a set on offer has them all.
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

    selection_: Selection
    verdicts_: pd.DataFrame
    curve_: pd.DataFrame
    kept_: list[Hashable]
    summary_: str
    task_: str
    decision_: Decision

    def __init__(
        self,
        hidden: int | Sequence[int] = (16,),
        *,
        size: str = "recommended",
        learners: Sequence[str] = LEARNERS,
        max_loss: float | str = "auto",
        max_features: int | None = None,
        min_score: float | None = None,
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
        validation: str = "auto",
        cv: Any = None,
        literal: Sequence[Hashable] = (),
        explain: bool = True,
        n_bootstrap: int = 20,
        class_weight: Mapping[Any, float] | str | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.hidden = hidden
        self.size = size
        self.learners = learners
        self.max_loss = max_loss
        self.max_features = max_features
        self.min_score = min_score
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
        self.validation = validation
        self.cv = cv
        self.literal = literal
        self.explain = explain
        self.n_bootstrap = n_bootstrap
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any = None,
        groups: Any = None,
        sample_weight: Any = None,
        progress: Callback | None = None,
    ) -> Self:
        """Select columns of X, (row, column), and refit on them.

        y is one target or several, or a record array of (event, time). With none, the columns are
        kept from which the others can be rebuilt.
        Rows with the same value in ``groups`` are held out together. If ``progress`` returns True,
        `Cancelled` is raised and the selector stays as it was.
        """
        provisional = ProvisionalAnswers(progress)
        finding, deciding = provisional.report.stages("finding the path", "deciding")
        path = self._find_path((X, y, groups, sample_weight), provisional, finding)
        return self._fit_path(path, provisional, deciding)

    def eliminate(
        self,
        X: Any,
        y: Any = None,
        groups: Any = None,
        sample_weight: Any = None,
        progress: Callback | None = None,
    ) -> SelectionPath:
        """The first part of `fit`. The path holds the table, and is for `fit_path`."""
        provisional = ProvisionalAnswers(progress)
        return self._find_path((X, y, groups, sample_weight), provisional, provisional.report)

    def fit_path(self, path: SelectionPath, progress: Callback | None = None) -> Self:
        """The rest of `fit`, with this selector's ``size``, ``max_features``, ``budget``,
        ``min_score`` and ``explain``. Its other arguments must be those that made the path."""
        provisional = ProvisionalAnswers(progress)
        return self._fit_path(path, provisional, provisional.report)

    def _find_path(
        self, table: Table, provisional: ProvisionalAnswers, report: Reporter
    ) -> SelectionPath:
        given = self.get_params(deep=False)
        examining, rest = report.stages("checking", "finding the path")
        with one_blas_thread():
            study = study_for(given, check_settings(given), table, examining)
            eliminating, measuring = rest.translated(study.by_column).stages(
                "eliminating", "measuring"
            )
            path = SelectionPath.of(study, eliminating, provisional.watcher(study))
            if not study.rebuilds:
                # The path keeps these, so that `fit_path` has only the limits left to do.
                offers_without_limits(path, measuring)
        return path

    def _fit_path(
        self, path: SelectionPath, provisional: ProvisionalAnswers, report: Reporter
    ) -> Self:
        study = study_on_path(self.get_params(deep=False), path.study)
        with one_blas_thread():
            decision = decide.select(
                replace(path, study=study), provisional, report.translated(study.by_column)
            )
        report(1, "Done")
        record_columns(self, study.header)
        return self._adopt(decision)

    def revise(
        self,
        X: Any,
        y: Any,
        columns: Sequence[Hashable],
        groups: Any = None,
        sample_weight: Any = None,
        progress: Callback | None = None,
        *,
        path: SelectionPath | None = None,
    ) -> Self:
        """A copy that keeps exactly ``columns``, refitted on the data that `fit` was given.

        It is measured as the sets on offer were. The fit's own ``path`` saves making that again.
        """
        decision, given = self._decision(), self.get_params(deep=False)
        record_columns(self, X, reset=False)
        proposal, table = decision.proposal or decision, (X, y, groups, sample_weight)
        settings = replace(check_settings(given), seed=decision.seed)
        examining, rest = Reporter(progress).stages("checking", "finding the path")
        with one_blas_thread():
            study = study_for(given, settings, table, examining)
            check_same_rows(study.fingerprint, decision.fingerprint)
            kept = mask_of(study.problem, columns)
            if (kept == mask_of(study.problem, proposal.selection.kept)).all():
                return self._copy()._adopt(proposal)
            if study.splits_a_bundle(kept):
                study, path = study_for(given, settings, table, examining, bundled=False), None
            eliminating, measuring = rest.translated(study.by_column).stages(
                "eliminating", "measuring"
            )
            path = path or SelectionPath.of(study, eliminating)
            path = replace(path, study=study_on_path(given, path.study))
            return self._copy()._adopt(decide.revise(path, proposal, kept, measuring))

    def transform(self, X: Any) -> Any:
        """The kept and the undecided columns of X: an array if they are plain numbers, or else a
        frame of X's kind with their own types. `set_output` gives a frame always.

        A frame may lack the columns that are not passed on.
        """
        check_is_fitted(self)
        positions = self.get_support(indices=True)
        passed_on, given = (
            [self.decision_.names[j] for j in positions],
            list(getattr(X, "columns", ())),
        )
        if given and set(passed_on) <= set(given) and not set(self.decision_.names) <= set(given):
            positions = np.array([given.index(name) for name in passed_on], int)
        else:
            X = in_fitted_order(self, X)
        if not self.get_support().any():
            warnings.warn(
                f"No column was kept, so the result is empty. {self.summary_}", stacklevel=3
            )
        wanted = vars(self).get("_sklearn_output_config", {}).get("transform")
        return take_columns(X, positions, wanted or get_config()["transform_output"])

    def predict(self, X: Any) -> Any:
        """Predictions of the refitted model, from any frame that holds the kept columns.

        A survival target gives a risk, and higher means sooner. Mixed targets give a data frame.
        With no target, the table comes back with the other columns filled in. It warns of a kept
        column that is empty or plainly in other units, and of levels or codes that are new.
        """
        decision = self._decision()
        frame = decision.frame(X)
        found = decision.predictions(decision.outputs(frame), frame)
        return found if hasattr(X, "columns") else np.asarray(found)

    @available_if(
        lambda self: getattr(self, "task_", self.task) in ("auto", Classes.name, Mixed.name)
    )
    def predict_proba(self, X: Any) -> Any:
        """Probabilities, (row, class), in the order of ``classes_``. For mixed targets, a list with
        such an array for each that has classes."""
        decision = self._decision()
        found = decision.kind.probabilities(decision.outputs(decision.frame(X)))
        chances = [table for _, table in found.values()]
        return chances if self.task_ == Mixed.name else chances[0]

    def predict_interval(self, X: Any) -> tuple[Any, Any]:
        """The lower and upper ends of 90% prediction intervals, each shaped as `predict` is."""
        decision = self._decision()
        frame = decision.frame(X)
        return decision.interval(decision.outputs(frame), frame)

    @available_if(lambda self: getattr(self, "task_", self.task) in ("auto", Survival.name))
    def predict_survival(self, X: Any, times: Any) -> np.ndarray:
        """The probability that the event has not come by each time, (row, time)."""
        decision = self._decision()
        outputs = decision.outputs(decision.frame(X))
        return Survival(decision.target).survival(outputs, decision.predictor.calibration, times)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Accuracy for classes, R² for numbers, and the concordance for survival. For mixed
        targets, or with none, the mean of each one's R² or Brier skill."""
        decision = self._decision()
        return decision.score(decision.frame(X), y, sample_weight)

    def check(self, X: Any, y: Any = None, groups: Any = None, sample_weight: Any = None) -> Check:
        """Whether the decision still holds on new rows.

        X needs the kept columns. With y, the error is checked too; and with any dropped columns,
        even on only some rows, whether they would help.
        """
        return check_decision(self._decision(), X, y, groups, sample_weight)

    def read_table(self, source: Any, **options: Any) -> pd.DataFrame:
        """The columns that this selector knows, from a later file, read as the first file's were.

        Their types, missing codes and spellings carry over. Any options of `anidash.read_table`
        win.
        """
        content = source.read() if hasattr(source, "read") else None
        rows = read_new_rows(
            self._decision(),
            source if content is None else partial(BytesIO, content),
            True,
            **options,
        )
        rows.frame.attrs = {"notes": rows.notes}
        return rows.frame

    def save(self, path: str | PathLike[str]) -> None:
        """Write the decision to one file, which `load` opens. It holds no pickle and no row."""
        files.write_whole(Path(path).expanduser(), self.to_bytes())
        if self.estimator is not None:
            warnings.warn(saving.WITHOUT_MODEL, stacklevel=2)

    def to_bytes(self, **reading: Any) -> bytes:
        """What `save` writes. ``reading`` adds to what is known of how the file was read."""
        decision = replace(self._decision(), reading=self.decision_.reading | reading)
        given = self.get_params(deep=False) | {"cv": None}
        parameters = {name: as_data(value) for name, value in given.items()}
        return saving.to_bytes(decision, parameters, self.__dict__)

    def report(self, path: str | PathLike[str], X: Any = None) -> None:
        """Write the HTML report. Given the table X, it also shows each kept column's effect."""
        from anidash.report.selection import selection_report  # Late, because it loads plotly.

        check_is_fitted(self)
        files.write_whole(
            Path(path).expanduser(), selection_report(self, X).encode(errors="replace")
        )

    @property
    def support_(self) -> np.ndarray:
        return np.array(self.selection_.support)

    @property
    def estimator_(self) -> Any:
        """The user's own model, fitted on the kept columns."""
        for _, model in self.decision_.predictor.parts:
            if "estimator" in model:
                return model["estimator"]
        raise AttributeError(
            "Only a selector that was fitted with estimator= and kept a column has estimator_."
        )

    @property
    def classes_(self) -> Any:
        target = self.decision_.target
        if self.task_ == Mixed.name:
            return [part.classes for part in target.parts if part.classes is not None]
        if target.classes is None:
            raise AttributeError("This target has no classes_.")
        return target.classes

    def get_metadata_routing(self) -> Any:
        """A splitter that needs groups asks for them, as it does inside scikit-learn's searches."""
        request = deepcopy(super().get_metadata_routing())
        needs_groups = get_routing_for_object(self.cv).consumes("split", ["groups"])
        if needs_groups and request.fit.requests.get("groups") is None:
            request.fit.add_request(param="groups", alias=True)
        return request

    def _decision(self) -> Decision:
        check_is_fitted(self)
        return self.decision_

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def _adopt(self, decision: Decision) -> Self:
        """The decision is the whole fitted state. The other attributes are views of it."""
        views = {"encoder_": decision.encoder, "target_": decision.target}
        self.__dict__.update(views, decision_=decision, **tables.attributes(decision.selection))
        return self

    def _copy(self) -> Self:
        other = type(self).__new__(type(self))
        other.__dict__.update(vars(self))
        return other

    def __getstate__(self) -> dict[str, Any]:
        """Without the data frames and the words, which are made again from plain data."""
        state = dict(super().__getstate__())
        if "decision_" not in state:
            return state
        stored = {"format": schema.FORMAT, **schema.DECISION.to_plain(self.decision_)}
        derived = {"decision_", "encoder_", "target_", *tables.ATTRIBUTES}
        return {name: state[name] for name in state if name not in derived} | {"_state": stored}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state.get("_state", {}).get("format", 0) > schema.FORMAT:
            raise InputError("This selector was saved by a later anidash; upgrade to open it.")
        super().__setstate__(migrate(state, ANISelector().get_params(deep=False)))
        if stored := self.__dict__.pop("_state", None):
            self._adopt(
                schema.DECISION.from_plain({key: stored[key] for key in stored if key != "format"})
            )

    def __sklearn_tags__(self) -> Tags:
        tags = table_tags(super().__sklearn_tags__())
        tags.target_tags.required = self.task != "auto"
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
            # Late, because these load plotly.
            from anidash.report.html import snippet
            from anidash.report.selection import selection_document

            bundle["text/html"] = snippet(selection_document(self.selection_, self))
        return bundle
