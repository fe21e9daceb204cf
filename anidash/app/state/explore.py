"""The Explore page: one method on one built-in problem, at one amount of noise."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import traitlets
from sklearn.dummy import DummyClassifier, DummyRegressor

from anidash.app.state.settings import Whole, seed_trait, toggled
from anidash.app.worker import Job, Worker
from anidash.data.columns import counted
from anidash.data.examples import EXAMPLES, Dataset, load_example
from anidash.methods.ranking import Ranking
from anidash.methods.table import METHODS, rank
from anidash.selection.account import spoken

SETTINGS = ("dataset", "method", "n_rows", "n_noise", "seed")


@dataclass(frozen=True, eq=False)
class Exploration:
    """A finished run. ``views`` holds the model at each σ², or just the ranking if it has no path.

    ``test_errors`` has an error for each view, and is empty for a method with no model.
    """

    settings: dict[str, Any]
    data: Dataset
    ranking: Ranking
    views: list[Any]
    test_errors: list[float]
    guessing_error: float

    @property
    def has_path(self) -> bool:
        return hasattr(self.ranking.model, "path_")

    @property
    def best(self) -> int:
        return int(self.ranking.model.path_.best) if self.has_path else 0

    def finding(self, step: int) -> list[str]:
        """What was found, and how well it predicts."""
        return [self._ranking_words(step), self._error_words(step)]

    def code(self, step: int) -> str:
        settings = self.settings
        sizes = "".join(
            f", {name}={settings[name]}" for name in SETTINGS[2:4] if settings[name] is not None
        )
        seed = f"random_state={settings['seed']}"
        lines = [
            "import anidash as ad",
            "",
            f"data = ad.load_example({settings['dataset']!r}{sizes}, {seed})",
            f"ranking = ad.rank(data.X, data.y, {settings['method']!r}, task=data.task, {seed})",
        ]
        if self.has_path:
            lines.append(f"model = ranking.model.at({self.views[step].noise_variance_:.4g})")
        shown = "model" if self.has_path else "ranking"
        lines.append(f"figure = ad.plots.relevance({shown}, relevant=data.relevant)")
        return "\n".join(lines) + "\n"

    def _ranking_words(self, step: int) -> str:
        names, truth = list(self.data.X.columns), self.data.relevant
        order: list[Hashable] = self.ranking.order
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
        if not self.test_errors:
            return f"This method ranks without a model, so it has no test error. {rows}."
        metric, floor = self.ranking.metric, self.data.floor
        words = f"Test error {spoken(self.test_errors[step], metric)} from {rows}"
        if floor is not None:
            words += f"; the best possible is {spoken(floor, metric)}"
        return f"{words}; guessing gives {spoken(self.guessing_error, metric)}."


class Explore(traitlets.HasTraits):
    """Changing a setting runs again. ``step`` and ``highlight`` only change what is shown."""

    dataset = traitlets.Enum(list(EXAMPLES), "led")
    method = traitlets.Enum(list(METHODS), "ani")
    n_rows = Whole("The sample size", 10, 20_000)
    n_noise = Whole("The number of noise inputs", 0, 200)
    seed = seed_trait()

    step = traitlets.Int()
    highlight = traitlets.Any()

    training = traitlets.Instance(Dataset, allow_none=True)
    result = traitlets.Instance(Exploration, allow_none=True)

    def __init__(self) -> None:
        super().__init__()
        self.worker = Worker()
        self.observe(lambda _change: self.run(), list(SETTINGS))

    @property
    def settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in SETTINGS}

    @property
    def is_stale(self) -> bool:
        return self.result is None or self.result.settings != self.settings

    def unfit(self, method: str) -> str | None:
        """Why a method does not apply to the chosen dataset, if it does not."""
        return METHODS[method].unfit(EXAMPLES[self.dataset].task)

    def run(self) -> None:
        if self.unfit(self.method):
            # The change of method starts the run.
            self.method = "ani"
            return
        settings, self.training = self.settings, None
        self.worker.submit("Training", lambda job: self._explore(settings, job), self._show)

    def reset(self) -> None:
        with self.hold_trait_notifications():
            for name in SETTINGS:
                setattr(self, name, self.trait_defaults(name))
            self.highlight = None
        if self.result is not None:
            self.step = self.result.best

    def click(self, position: int | None) -> None:
        if self.result is not None:
            self.highlight = toggled(self.highlight, self.result.data.X.columns, position)

    @traitlets.validate("step")
    def _on_the_path(self, proposal: Any) -> int:
        # A drag may still be arriving when a result with a shorter path replaces the last.
        last = len(self.result.views) - 1 if self.result else 0
        return min(max(proposal.value, 0), last)

    def _explore(self, settings: dict[str, Any], job: Job) -> Exploration:
        name, method, n_rows, n_noise, seed = settings.values()
        data = load_example(name, n_rows=n_rows, n_noise=n_noise, random_state=seed)
        job.post(setattr, self, "training", data)
        ranking = rank(
            data.X, data.y, method, task=data.task, random_state=seed, progress=job.progress
        )
        model = ranking.model
        if hasattr(model, "path_"):
            views = models = [model.at(value) for value in model.path_.noise_variances]
        else:
            views, models = [ranking], [] if model is None else [model]
        errors = [_test_error(one, data) for one in models if not job.stopped]
        guess = DummyClassifier() if data.task == "classification" else DummyRegressor()
        guessing = _test_error(guess.fit(data.X, data.y), data)
        return Exploration(settings, data, ranking, views, errors, guessing)

    def _show(self, result: Exploration) -> None:
        with self.hold_trait_notifications():
            self.result, self.step = result, result.best
            if self.highlight not in list(result.data.X.columns):
                self.highlight = None


def _test_error(model: Any, data: Dataset) -> float:
    predicted, truth = np.asarray(model.predict(data.X_test)), data.y_test.to_numpy()
    if data.task == "classification":
        return float(np.mean(predicted != truth))
    return float(np.square(predicted - truth).sum() / len(truth))
