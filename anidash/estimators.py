"""Anisotropic noise injection as scikit-learn estimators."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from anidash.core.gains import Gains, MatrixGains, mean_relevance
from anidash.core.path import Path, Stage, Trainer, path_with_or_without_decay, sharpen, walk
from anidash.core.resampling import balanced_bootstrap
from anidash.core.training import Learners, Sample, Schedule
from anidash.errors import InputError
from anidash.fitting import (
    architecture,
    by_column,
    check_common_settings,
    encode,
    generator,
    record_columns,
    table_tags,
    usable_columns,
)
from anidash.parallel.progress import Callback, Reporter
from anidash.targets.problem import Problem, prepare
from anidash.targets.tasks import kind_of

MAX_MATRIX_INPUTS = 300


class _ANI(BaseEstimator):
    _task: str

    def __init__(
        self,
        hidden: int | Sequence[int] = (16,),
        *,
        direct: bool = True,
        noise_variance: str | float | Sequence[float] = "auto",
        anisotropic: bool | str = True,
        protocol: str = "bagged",
        n_bootstrap: int = 20,
        scaling: str | None = "robust",
        max_steps: int = 1000,
        learning_rate: float = 0.03,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.hidden = hidden
        self.direct = direct
        self.noise_variance = noise_variance
        self.anisotropic = anisotropic
        self.protocol = protocol
        self.n_bootstrap = n_bootstrap
        self.scaling = scaling
        self.max_steps = max_steps
        self.learning_rate = learning_rate
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        progress: Callback | None = None,
    ) -> Self:
        """Train every replicate at every σ², and keep the best σ².

        X is an array or a DataFrame, (row, column); text, dates and missing values are welcome.
        Rows with the same value in ``groups`` are left out together. ``progress`` is called often
        with a `Progress`; if it returns True, `Cancelled` is raised and the estimator stays as it
        was.
        """
        values = self._checked_settings()
        problem = prepare(
            X,
            y,
            task=self._task,
            scaling=self.scaling,
            sample_weight=sample_weight,
            groups=groups,
            class_weight=getattr(self, "class_weight", None),
        )
        self._train(problem, values, progress)
        record_columns(self, X)
        return self

    def _train(
        self, problem: Problem, values: np.ndarray | None, progress: Callback | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Fit at these σ². Returns the rows that were left out, and their predictions."""
        rng = generator(self.random_state)
        units = np.arange(len(problem.inputs)) if problem.groups is None else problem.groups
        counts = balanced_bootstrap(units, self.n_bootstrap, rng)
        schedule, bagged = Schedule(self.learning_rate, self.max_steps), self.protocol == "bagged"
        trainer = Trainer(
            Sample(problem.inputs, problem.target.values, problem.weights, counts, counts == 0),
            problem.kind.row_errors,
            schedule.suited(self._task == "classification", len(units)) if bagged else schedule,
            bagged=bagged,
            n_jobs=self.n_jobs,
        )
        if not len(trainer.scored) and (values is None or len(values) > 1):
            raise InputError(
                "No row is left out to choose σ² on; raise n_bootstrap, or give one noise_variance."
            )
        start = self._start(problem, rng)
        report = Reporter(progress).translated(lambda values: by_column(values, problem))
        if values is None:
            stages = path_with_or_without_decay(trainer, start, rng, report)
        else:
            stages = walk(trainer, start, values, rng, report)
        report(1.0, "Done")
        self._adopt(problem, trainer, stages)
        return trainer.scored, stages[self.path_.best].prediction

    def at(self, noise_variance: float) -> Self:
        """A copy at the fitted σ² nearest to this one. It does not train."""
        check_is_fitted(self)
        if not 0 <= noise_variance < np.inf:
            raise InputError("noise_variance must be a finite number, not below 0.")
        tiny = np.finfo(float).tiny
        distance = np.log(self.path_.noise_variances + tiny) - np.log(noise_variance + tiny)
        other = copy(self)
        other._move_to(int(np.abs(distance).argmin()))
        return other

    def predict(self, X: Any) -> np.ndarray:
        """Labels or values for the rows of X, computed without noise."""
        outputs = self._outputs(X)
        return kind_of(self.target_).decode(outputs)

    def _outputs(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.networks_.predict_mean(encode(self, X)).astype(float)

    def _checked_settings(self) -> np.ndarray | None:
        """Refuse bad settings. Returns the σ² values that were asked for, or None for "auto"."""
        check_common_settings(self.hidden, self.n_bootstrap, self.n_jobs, fewest_replicates=0)
        if self.protocol not in ("bagged", "paper"):
            raise InputError(f"protocol cannot be {self.protocol!r}; choose 'bagged' or 'paper'.")
        if self.anisotropic not in (True, False, "full"):
            raise InputError(f"anisotropic cannot be {self.anisotropic!r}; use a bool or 'full'.")
        if not isinstance(self.max_steps, Integral) or self.max_steps < 1:
            raise InputError("max_steps must be a whole number, at least 1.")
        if not isinstance(self.learning_rate, Real) or not 0 < self.learning_rate < np.inf:
            raise InputError("learning_rate must be a finite number above 0.")
        if isinstance(self.noise_variance, str) and self.noise_variance == "auto":
            return None
        values = np.atleast_1d(self.noise_variance)
        numbers = values.dtype.kind in "fiu" and values.ndim == 1 and len(values)
        if not numbers or not (np.isfinite(values) & (values >= 0)).all():
            raise InputError("noise_variance must be 'auto', or one or more numbers not below 0.")
        return np.unique(values.astype(float))

    def _start(self, problem: Problem, rng: np.random.Generator) -> Learners:
        if self.anisotropic == "full" and problem.inputs.shape[1] > MAX_MATRIX_INPUTS:
            raise InputError(
                f"anisotropic='full' takes at most {MAX_MATRIX_INPUTS} encoded columns, not "
                f"{problem.inputs.shape[1]:,}; use anisotropic=True."
            )
        kind = MatrixGains if self.anisotropic == "full" else Gains
        gains = kind.even(1 + self.n_bootstrap, usable_columns(problem)[1], bool(self.anisotropic))
        return Learners.random(architecture(problem, self.hidden, bool(self.direct)), gains, rng)

    def _adopt(self, problem: Problem, trainer: Trainer, stages: list[Stage]) -> None:
        self.encoder_, self.target_ = problem.encoder, problem.target.without_rows()
        if self.target_.classes is not None:
            self.classes_ = self.target_.classes
        self.notes_ = list(problem.notes)
        path = Path.of(stages)
        self.path_ = replace(path, relevances=by_column(path.relevances, problem))
        self.constant_error_ = trainer.error(trainer.constant)
        self._voters = slice(None) if trainer.bagged else slice(1)
        self._learners = [stage.learners.replicates(self._voters) for stage in stages]
        self._sharpnesses = [stage.sharpness for stage in stages]
        self._move_to(path.best)

    def _move_to(self, index: int) -> None:
        learners, source = self._learners[index], self.encoder_.source
        self.networks_, self._sharpness = learners.folded(), self._sharpnesses[index]
        self.noise_variance_ = float(self.path_.noise_variances[index])
        self.error_ = float(self.path_.bootstrap_error[index])
        self.relevance_ = mean_relevance(self.path_.relevances[index, self._voters])
        squares = np.square(self.networks_.input_weights, dtype=float).mean(axis=(0, 1))
        widths = np.bincount(source, minlength=len(self.relevance_))
        self.fan_out_ = np.sqrt(np.bincount(source, squares, len(widths)) / np.maximum(widths, 1))
        importance = self.relevance_ if learners.gains.learn else self.fan_out_
        self.feature_importances_ = importance / (importance.sum() or 1)
        if isinstance(learners.gains, MatrixGains):
            # G is known only up to a rotation, so replicates are averaged through GᵀG.
            matrix = learners.gains.matrix.astype(float)
            squared, axes = np.linalg.eigh((matrix.transpose(0, 2, 1) @ matrix).mean(axis=0))
            self.gain_matrix_ = axes * np.sqrt(np.maximum(squared, 0)) @ axes.T
        else:
            self.__dict__.pop("gain_matrix_", None)

    def __sklearn_tags__(self) -> Tags:
        return table_tags(super().__sklearn_tags__())

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        bundle = super()._repr_mimebundle_(**kwargs)
        if hasattr(self, "encoder_"):
            # Late, because these load plotly.
            from anidash.report.html import snippet
            from anidash.report.scores import model_document

            bundle["text/html"] = snippet(model_document(self))
        return bundle


class ANIClassifier(ClassifierMixin, _ANI):
    """Tanh networks trained under input noise whose size along each column is learnt.

    Parameters
    ----------
    hidden : sequence of int
        Units in each hidden layer; ``()`` gives a linear model.
    direct : bool
        Whether the inputs also feed the outputs directly.
    noise_variance : "auto", float or sequence of float
        The σ² to fit, in scaled units. "auto" finds a range.
    anisotropic : bool or "full"
        False is plain noise injection. "full" learns a matrix of gains.
    protocol : "bagged" or "paper"
        "bagged" predicts with the mean of all replicates and chooses σ² out of bag. "paper"
        predicts with the full-sample network and chooses by the .632 bootstrap.
    n_bootstrap : int
        Bootstrap replicates, trained beside the full-sample network.
    scaling : "robust", "iqr" or None
        How numeric columns are scaled before noise is added.
    max_steps, learning_rate
        Adam's limit and rate at each σ². Training stops earlier when it has converged.
    class_weight : dict, "balanced" or None
    n_jobs : int or None
        Processes for large tables. It does not change the result.
    random_state : int or None

    Attributes
    ----------
    relevance_ : array (column,)
        σ/σ_j. Its mean square is 1 over the usable columns; constants and identifiers get 0.
    feature_importances_ : array (column,)
        ``relevance_`` (or ``fan_out_``, for plain noise injection) scaled to sum to 1.
    fan_out_ : array (column,)
        Root mean square of the weights that leave each column, gains folded in.
    noise_variance_ : float
        The chosen σ².
    path_ : Path
        Errors and relevances for every σ² and replicate.
    error_, constant_error_ : float
        Held-out error of the model, and of a predictor that ignores X.
    gain_matrix_ : array (encoded column, encoded column)
        Only for ``anisotropic="full"``: symmetric, and largest along the directions that matter.
    notes_ : list of str
        What was left out or assumed about the table.

    Examples
    --------
    >>> import anidash as ad
    >>> data = ad.load_example("toy", random_state=0)
    >>> model = ad.ANIClassifier(random_state=0).fit(data.X, data.y)
    >>> int(model.relevance_.argmax())
    0
    """

    _task = "classification"

    def __init__(
        self,
        hidden: int | Sequence[int] = (16,),
        *,
        direct: bool = True,
        noise_variance: str | float | Sequence[float] = "auto",
        anisotropic: bool | str = True,
        protocol: str = "bagged",
        n_bootstrap: int = 20,
        scaling: str | None = "robust",
        max_steps: int = 1000,
        learning_rate: float = 0.03,
        class_weight: Mapping[Any, float] | str | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        super().__init__(
            hidden,
            direct=direct,
            noise_variance=noise_variance,
            anisotropic=anisotropic,
            protocol=protocol,
            n_bootstrap=n_bootstrap,
            scaling=scaling,
            max_steps=max_steps,
            learning_rate=learning_rate,
            n_jobs=n_jobs,
            random_state=random_state,
        )
        self.class_weight = class_weight

    def predict_proba(self, X: Any) -> np.ndarray:
        """Probabilities, (row, class), in the order of ``classes_``."""
        return sharpen(self._outputs(X), self._sharpness)


class ANIRegressor(RegressorMixin, _ANI):
    """`ANIClassifier` for one or several numeric targets, under squared loss.

    It has the same attributes, and the same parameters but for ``class_weight``. Errors are in the
    targets' own units, summed over targets.

    Examples
    --------
    >>> import anidash as ad
    >>> data = ad.load_example("arm", random_state=0)
    >>> ad.ANIRegressor(random_state=0).fit(data.X, data.y).predict(data.X_test).shape
    (10000, 2)
    """

    _task = "regression"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
