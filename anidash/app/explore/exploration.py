"""One run of the Explore page: a method on a built-in problem, and the words for what it found."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier, DummyRegressor

from anidash.app.source.question import Question
from anidash.core.path import Path
from anidash.data.examples import ExampleData, load_example
from anidash.errors import InputError
from anidash.methods.ranking import Ranking
from anidash.methods.running import UNTRUSTED
from anidash.methods.table import rank
from anidash.papers.networks import error_on_test
from anidash.parallel.progress import Callback, Reporter
from anidash.phrases import amount, counted, spoken

YOUR_TABLE = "table"
WIDE_PATH = [0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30]
"""Values of σ² from far below the inputs' own variance to far above it."""


@dataclass(frozen=True)
class ExploreSettings:
    """All that a run depends on. The defaults are the opening screen."""

    dataset: str = "led"
    method: str = "ani"
    n_rows: int | None = None
    n_noise: int | None = None
    seed: int = 0
    question: Question | None = None
    """With the dataset `YOUR_TABLE`, the table and its target."""


@dataclass(frozen=True, eq=False)
class Exploration:
    """A finished run. ``views`` holds the model at each σ², or just the ranking if it has no path.

    ``test_errors`` has an error for each view, and is empty with no model or no test rows.
    ``widened`` says that the path is `WIDE_PATH`, and not the automatic one. ``rivals`` holds plain
    noise injection at each σ², once `fit_rivals` has fitted it.
    """

    settings: ExploreSettings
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

    @property
    def doubted(self) -> bool:
        return UNTRUSTED in self.ranking.notes

    @property
    def notes(self) -> list[str]:
        """The ranking's notes without their remedies, which are arguments that the page lacks."""
        return [without_remedy(note) for note in self.ranking.notes]

    def fit_rivals(self) -> bool:
        """The LED shows plain noise beside ANI, as the paper's figure 5 does. Whether it is new.

        It is fitted apart, so that the first figures do not wait for it.
        """
        if self.rivals or (self.data.name, self.settings.method) != ("led", "ani"):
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

    def code(self, step: int) -> str:
        settings, question = self.settings, self.settings.question
        method, seed = repr(settings.method), f"random_state={settings.seed}"
        options = f"{seed}, noise_variance={WIDE_PATH}" if self.widened else seed
        if question is None:
            given = {"n_rows": settings.n_rows, "n_noise": settings.n_noise}
            sizes = "".join(f", {name}={n}" for name, n in given.items() if n is not None)
            lines = [
                "import anidash as ad",
                "",
                f"data = ad.load_example({settings.dataset!r}{sizes}, {seed})",
                f"ranking = ad.rank(data.X, data.y, {method}, task=data.task, {options})",
            ]
        else:
            given_text = ", ".join(["groups=groups", *question.spell(_shared(question)), options])
            lines = [*question.code(), f"ranking = ad.rank(X, y, {method}, {given_text})"]
        if self.has_path:
            lines.append(f"model = ranking.model.at({self.views[step].noise_variance_:.4g})")
        shown = "model" if self.has_path else "ranking"
        truth = ", relevant=data.relevant" if question is None else ""
        lines.append(f"figure = ad.plots.relevance({shown}{truth})")
        return "\n".join(lines) + "\n"

    def _ranking_words(self, step: int) -> str:
        names, truth = list(self.data.X.columns), self.data.relevant
        order: list[Hashable] = self.ranking.order
        if self.doubted:
            return "This model does no better than guessing, so do not trust its ranking."
        if len(names) == 1:
            return "With one input there is nothing to rank, so watch the fit."
        if self.has_path:
            # Plain noise injection gives every input a relevance of 1, and is ranked by weights.
            view = self.views[step]
            scores = view.relevance_ if view.anisotropic else view.fan_out_
            order = [names[j] for j in np.argsort(-scores, kind="stable")]
        if not truth or len(truth) == len(names):
            known = "All {} inputs carry some signal" if truth else "This table has {} inputs"
            return f"{known.format(len(names))}; the ranking puts {order[0]} and {order[1]} first."
        found = len(set(order[: len(truth)]) & set(truth))
        signal = f"{len(truth)} of {len(names)} inputs carr{'y' if len(truth) > 1 else 'ies'}"
        if found == len(truth):
            which = {1: "it", 2: "both"}.get(found, f"all {found}")
            return f"{signal} the signal, and the ranking puts {which} first."
        return f"{signal} the signal, but the ranking has {found} in its top {len(truth)}."

    def _error_words(self, step: int) -> str:
        rows = counted(len(self.data.X), "training row")
        if self.settings.question is not None:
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
        ranking, rows = self.ranking, counted(len(self.data.X), "row")
        if ranking.error is None or ranking.constant_error is None:
            return f"This method ranks without a model, so it has no error. {rows}."
        at = "" if step == self.best else " at the best σ²"
        name, errors = ranking.metric, [ranking.error, ranking.constant_error]
        error, guess = (spoken(error, name) for error in errors)
        if ranking.task == "regression":
            name, (error, guess) = "RMSE", (amount(error**0.5) for error in errors)
        return f"The held-out {name}{at} is {error}, from {rows}; guessing gives {guess}."


def explore(
    settings: ExploreSettings,
    progress: Callback | None = None,
    drawn: Callable[[ExampleData], object] = lambda _data: None,
) -> Exploration:
    """Draw the problem, hand it to ``drawn``, rank its inputs, and test every model."""
    if settings.question is not None:
        return _explore_table(settings, settings.question, progress)
    name, seed = settings.dataset, settings.seed
    data = load_example(name, n_rows=settings.n_rows, n_noise=settings.n_noise, random_state=seed)
    drawn(data)
    fit = partial(
        rank, data.X, data.y, settings.method, task=data.task, random_state=seed, progress=progress
    )
    ranking = fit()
    widened = hasattr(ranking.model, "path_") and _is_flat(ranking.model.path_, data.task)
    if widened:
        ranking = fit(noise_variance=WIDE_PATH)
    model = ranking.model
    if hasattr(model, "path_"):
        views = models = [model.at(value) for value in model.path_.noise_variances]
    else:
        views, models = [ranking], [] if model is None else [model]
    report = Reporter(progress, start=1)
    errors = [error_on_test(model, data, report) for model in models]
    guess = DummyClassifier() if data.task == "classification" else DummyRegressor()
    guessing = error_on_test(guess.fit(data.X, data.y), data)
    return Exploration(settings, data, ranking, views, errors, guessing, widened)


def _explore_table(
    settings: ExploreSettings, question: Question, progress: Callback | None
) -> Exploration:
    if not question.targets.are_plain:
        raise InputError("Explore needs classes or a quantity as the target; choose on Your data.")
    X, y, groups = question.split()
    assert y is not None
    given: dict[str, Any] = _shared(question) | {"groups": groups, "random_state": settings.seed}
    ranking = rank(X, y, settings.method, progress=progress, **given)
    model, views = ranking.model, [ranking]
    if hasattr(model, "path_"):
        views = [model.at(value) for value in model.path_.noise_variances]
    data = ExampleData(YOUR_TABLE, ranking.task, X, y, X.iloc[:0], y.iloc[:0], None, None)
    return Exploration(settings, data, ranking, views, [], None, widened=False)


def _shared(question: Question) -> dict[str, Any]:
    """Explore has a seed of its own."""
    return {key: value for key, value in question.arguments.items() if key != "random_state"}


def without_remedy(sentence: str) -> str:
    """anidash words a warning as its cause, a semicolon and a remedy."""
    return sentence.partition("; ")[0].rstrip(".") + "."


def opening() -> Exploration:
    """The opening screen's run. It is made once, by a spare kernel if there is time."""
    with _OPENING:
        return _opening()


_OPENING = threading.Lock()


@cache
def _opening() -> Exploration:
    return explore(ExploreSettings())


def _is_flat(path: Path, task: str) -> bool:
    """Whether even the most noise left the fit to the training rows as it was.

    The automatic path looks for the best σ², and on an easy problem stops before noise does harm.
    """
    first, last = path.training_error[[0, -1]]
    return bool(last <= 1.2 * first + (0.01 if task == "classification" else 0))
