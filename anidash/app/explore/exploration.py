"""One run of the Explore page: a method on a built-in problem, and the words for what it found."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.dummy import DummyClassifier, DummyRegressor

from anidash.app.call import Call
from anidash.app.source.question import Question
from anidash.core.path import Path
from anidash.data.examples import EXAMPLES, ExampleData, load_example
from anidash.errors import InputError
from anidash.methods.ranking import Ranking
from anidash.methods.running import UNTRUSTED
from anidash.papers.networks import error_on_test
from anidash.parallel.progress import Callback, Reporter
from anidash.phrases import counted, listing, spoken

YOUR_TABLE = "table"
WIDE_PATH = (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30)
"""Values of σ² from far below the inputs' own variance to far above it."""


@dataclass(frozen=True)
class BuiltIn:
    """A built-in problem, as the inputs of a `Call`. The defaults are the opening screen's."""

    name: str = "led"
    n_rows: int | None = None
    n_noise: int | None = None
    random_state: int = 0

    @cached_property
    def data(self) -> ExampleData:
        return load_example(**asdict(self))

    def split(self) -> tuple[Any, Any, None]:
        return self.data.X, self.data.y, None

    def code(self) -> list[str]:
        name, *rest = asdict(self).items()
        given = "".join(f", {key}={value}" for key, value in rest if value is not None)
        loading = f"data = ad.load_example({name[1]!r}{given})"
        return ["import anidash as ad", "", loading, "X, y, groups = data.X, data.y, None"]

    def literal(self, name: Hashable) -> str:
        return repr(name)


def rank_call(inputs: BuiltIn | Question, method: str = "ani", seed: int = 0) -> Call:
    shared = (
        inputs.arguments if isinstance(inputs, Question) else {"task": EXAMPLES[inputs.name].task}
    )
    return Call("rank", inputs, {"method": method, **shared, "random_state": seed})


@dataclass(frozen=True, eq=False)
class Exploration:
    """A finished run. ``views`` holds the model at each σ², or just the ranking if it has no path.

    ``test_errors`` has an error for each view, and is empty with no model or no test rows.
    ``widened`` says that the path is `WIDE_PATH`, and not the automatic one. ``rivals`` holds plain
    noise injection at each σ², once `fit_rivals` has fitted it.
    """

    request: Call
    data: ExampleData
    ranking: Ranking
    views: list[Any]
    test_errors: list[float]
    guessing_error: float | None
    widened: bool
    rivals: list[Any] = field(default_factory=list)

    @property
    def has_path(self) -> bool:
        return hasattr(self.ranking.model, "path_")

    @property
    def best(self) -> int:
        return int(self.ranking.model.path_.best) if self.has_path else 0

    @property
    def noise_variances(self) -> list[float]:
        return [view.noise_variance_ for view in self.views] if self.has_path else []

    def fit_rivals(self) -> bool:
        """The LED shows plain noise beside ANI, as the paper's figure 5 does. Whether it is new.

        It is fitted apart, so that the first figures do not wait for it.
        """
        if self.rivals or (self.data.name, self.ranking.method) != ("led", "ani"):
            return False
        # Only the weights are shown, so little resampling is needed.
        variances = [float(value) for value in self.noise_variances]
        plain = clone(self.ranking.model)
        plain.set_params(anisotropic=False, noise_variance=variances, n_bootstrap=2)
        plain.fit(self.data.X, self.data.y)
        self.rivals[:] = [plain.at(value) for value in variances]
        return True

    def finding(self, step: int) -> list[str]:
        """What was found, and how well it predicts."""
        return [self._ranking_words(step), self._error_words(step)]

    def script(self, step: int) -> str:
        call, lines, shown = self.request, [], "ranking"
        if self.has_path:
            lines, shown = (
                [f"model = ranking.model.at({self.views[step].noise_variance_:.4g})"],
                "model",
            )
        truth = ", relevant=data.relevant" * (self.data.name != YOUR_TABLE)
        call = call.plus(noise_variance=WIDE_PATH) if self.widened else call
        return call.script("ranking", *lines, f"figure = ad.plots.relevance({shown}{truth})")

    def _ranking_words(self, step: int) -> str:
        names, truth = list(self.data.X.columns), self.data.relevant
        order: list[Hashable] = self.ranking.order
        if UNTRUSTED in self.ranking.notes:
            return f"{self._doubt(step)}, so do not trust its ranking."
        if len(names) == 1:
            return "With one input there is nothing to rank, so watch the fit."
        if self.has_path:
            # Plain noise injection gives every input a relevance of 1, and is ranked by weights.
            view = self.views[step]
            scores = view.relevance_ if view.anisotropic else view.fan_out_
            order = [names[j] for j in np.argsort(-scores, kind="stable")]
        if not truth or len(truth) == len(names):
            first = f"the ranking puts {order[0]} and {order[1]} first."
            if truth:
                return f"All {len(names)} inputs carry some signal; {first}"
            target = listing(pd.DataFrame(self.data.y).columns, most=3)
            return f"Of {len(names)} inputs for predicting {target}, {first}"
        found = len(set(order[: len(truth)]) & set(truth))
        signal = f"{len(truth)} of {len(names)} inputs carr{'y' if len(truth) > 1 else 'ies'}"
        if found == len(truth):
            which = {1: "it", 2: "both"}.get(found, f"all {found}")
            return f"{signal} the signal, and the ranking puts {which} first."
        return f"{signal} the signal, but the ranking has {found} in its top {len(truth)}."

    def _doubt(self, step: int) -> str:
        error, guessing = self.ranking.error, self.ranking.constant_error
        if self.test_errors:
            error, guessing = self.test_errors[step], self.guessing_error
        if error is not None and guessing is not None and error < guessing:
            return f"The {self._n_rows} rows are too few to show that this model beats guessing"
        return "This model does no better than guessing"

    @property
    def _n_rows(self) -> int:
        """Those with a target."""
        return int(pd.DataFrame(self.data.y).notna().all(axis=1).sum())

    def _error_words(self, step: int) -> str:
        rows = counted(len(self.data.X), "training row")
        if self.data.name == YOUR_TABLE:
            return self._held_out_words(step)
        if not self.test_errors or self.guessing_error is None:
            return f"This method ranks without a model, so it has no test error. {rows}."
        metric, floor = self.ranking.metric, self.data.floor
        words = f"Test error {spoken(self.test_errors[step], metric)} from {rows}"
        if floor is not None:
            words += f"; the best possible is {spoken(floor, metric)}"
        return f"{words}; guessing gives {spoken(self.guessing_error, metric)}."

    def _held_out_words(self, step: int) -> str:
        """The user's table has no test rows."""
        ranking, rows = self.ranking, counted(self._n_rows, "row")
        if ranking.error is None or ranking.constant_error is None:
            return f"This method ranks without a model, so it has no error. {rows}."
        at = "" if step == self.best else " at the best σ²"
        name = ranking.metric
        error, guess = (spoken(error, name) for error in (ranking.error, ranking.constant_error))
        return f"The held-out {name}{at} is {error}, from {rows}; guessing gives {guess}."


def explore(
    call: Call,
    progress: Callback | None = None,
    drawn: Callable[[ExampleData], object] = lambda _data: None,
) -> Exploration:
    """Draw the problem, hand it to ``drawn``, rank its inputs, and test every model."""
    if isinstance(call.inputs, Question):
        return _explore_table(call, call.inputs, progress)
    assert isinstance(call.inputs, BuiltIn)
    drawn(data := call.inputs.data)
    ranking = call.run(progress)
    widened = hasattr(ranking.model, "path_") and _is_flat(ranking.model.path_, data.task)
    if widened:
        ranking = call.plus(noise_variance=WIDE_PATH).run(progress)
    model = ranking.model
    if hasattr(model, "path_"):
        views = models = [model.at(value) for value in model.path_.noise_variances]
    else:
        views, models = [ranking], [] if model is None else [model]
    report = Reporter(progress, start=1)
    errors = [error_on_test(model, data, report) for model in models]
    guess = DummyClassifier() if data.task == "classification" else DummyRegressor()
    guessing = error_on_test(guess.fit(data.X, data.y), data)
    return Exploration(call, data, ranking, views, errors, guessing, widened)


def _explore_table(call: Call, question: Question, progress: Callback | None) -> Exploration:
    if not question.targets.are_plain:
        raise InputError("Explore needs classes or a quantity as the target; choose on Your data.")
    (X, y, _), ranking = question.split(), call.run(progress)
    assert y is not None
    model, views = ranking.model, [ranking]
    if hasattr(model, "path_"):
        views = [model.at(value) for value in model.path_.noise_variances]
    data = ExampleData(YOUR_TABLE, ranking.task, X, y, X.iloc[:0], y.iloc[:0], None, None)
    return Exploration(call, data, ranking, views, [], None, widened=False)


def opening() -> Exploration:
    """The opening screen's run. It is made once, by a spare kernel if there is time."""
    with _OPENING:
        return _opening()


_OPENING = threading.Lock()


@cache
def _opening() -> Exploration:
    return explore(rank_call(BuiltIn()))


def _is_flat(path: Path, task: str) -> bool:
    """Whether even the most noise left the fit to the training rows as it was.

    The automatic path looks for the best σ², and on an easy problem stops before noise does harm.
    """
    first, last = path.training_error[[0, -1]]
    return bool(last <= 1.2 * first + (0.01 if task == "classification" else 0))
