"""The measure that decided a selection, in the units in which every sentence and figure gives it.

A difference is always shown as the signed change of that measure, so one sign means "better".
"""

import math
from dataclasses import dataclass
from typing import Literal

from anidash.phrases import amount
from anidash.results.selection import Difference, Estimate, Metrics, Selection

SCORER_NAMES = {
    "average_precision": "average precision",
    "balanced_accuracy": "balanced accuracy",
    "explained_variance": "explained variance",
    "f1": "F1 score",
    "matthews_corrcoef": "Matthews correlation",
    "neg_brier_score": "Brier score",
    "neg_max_error": "largest error",
    "neg_mean_absolute_error": "MAE",
    "neg_mean_absolute_percentage_error": "mean relative error",
    "neg_mean_poisson_deviance": "Poisson deviance",
    "neg_mean_gamma_deviance": "gamma deviance",
    "neg_mean_squared_error": "MSE",
    "neg_root_mean_squared_error": "RMSE",
    "r2": "R²",
    "roc_auc": "AUC",
}


@dataclass(frozen=True)
class Measure:
    """How to read `Metrics` and `Difference` in one unit.

    Attributes
    ----------
    name : str
        Such as "RMSE", "balanced Brier score" or "MAE of the logarithm".
    source : str
        "root": the root of the error. "loss": the loss. "score": the scorer's value. "negated":
        the scorer's value without the minus sign that scikit-learn gives to errors.
    meaning : str
        For a legend.
    """

    name: str
    source: Literal["root", "loss", "score", "negated"]
    meaning: str

    @property
    def lower_is_better(self) -> bool:
        return self.source != "score"

    @property
    def direction(self) -> str:
        return "lower is better" if self.lower_is_better else "higher is better"

    def of(self, metrics: Metrics) -> Estimate:
        """A model's figure, with its interval."""
        own = self._level(metrics)
        return self._ordered(*map(self._shown, (own.value, own.low, own.high)))

    def after(self, metrics: Metrics, rise: float) -> float:
        """The figure after a `rise`."""
        return self._shown(self._level(metrics).value + rise)

    def rise(self, difference: Difference) -> Estimate:
        """The part of a difference that this measure is made from. Above zero is worse."""
        return difference.error if self.source == "root" else difference.loss

    def step(self, start: Metrics, rise: Estimate, so_far: float = 0.0) -> Estimate:
        """The signed change of the figure in a `rise` from ``start``, after others ``so_far``."""
        before = self.after(start, so_far)
        ends = (rise.value, rise.low, rise.high)
        return self._ordered(*(self.after(start, so_far + end) - before for end in ends))

    def text(self, metrics: Metrics) -> str:
        return amount(self.of(metrics).value)

    def _level(self, metrics: Metrics) -> Estimate:
        """The figure on a scale on which rises add up, and lower is better."""
        if self.source == "root":
            return metrics.error
        if self.source == "loss":
            return metrics.loss
        return Estimate(-metrics.score.value, -metrics.score.high, -metrics.score.low)

    def _shown(self, level: float) -> float:
        if self.source == "score":
            return -level
        # An interval's end can pass a perfect model, which no error does.
        level = 0.0 if level < 0 else level
        return math.sqrt(level) if self.source == "root" else level

    def _ordered(self, value: float, best: float, worst: float) -> Estimate:
        if self.lower_is_better:
            return Estimate(value, best, worst)
        return Estimate(value, worst, best)


def measure_of(selection: Selection) -> Measure:
    if selection.scoring is not None:
        return _scorer(selection, selection.scoring)
    if selection.loss_name == "brier":
        meaning = (
            "The mean squared error of the predicted probability; with three classes or more, "
            "summed over them."
        )
        return Measure(qualified("Brier score", selection), "loss", meaning)
    if selection.loss_name == "discordance":
        meaning = (
            "Of the pairs of rows in which it is known whose event came first, the share in which "
            "that row was given the higher risk. Guessing gives 0.5."
        )
        return Measure(qualified("concordance", selection), "score", meaning)
    if selection.task == "reconstruction":
        meaning = (
            "The share of a column's variation that is lost (1 − R²), averaged over all columns. A "
            "kept column loses nothing."
        )
        return Measure(qualified("unexplained share", selection), "loss", meaning)
    if selection.loss_name == "unexplained":
        meaning = "The share of a target's variation that is not predicted (1 − R²), averaged."
        return Measure(qualified("unexplained share", selection), "loss", meaning)
    units = "the target's natural logarithm" if selection.log_target else "the target"
    meaning = f"Root mean squared error: the typical size of a miss, in the units of {units}."
    return Measure(qualified("RMSE", selection), "root", meaning)


def qualified(name: str, selection: Selection) -> str:
    """The name of an error, with the weights and the scale on which it was taken."""
    if selection.class_weight == "balanced":
        name = f"balanced {name}"
    elif selection.class_weight or selection.weighted:
        name = f"weighted {name}"
    return f"{name} of the logarithm" if selection.log_target else name


def _scorer(selection: Selection, scoring: str) -> Measure:
    name = SCORER_NAMES.get(scoring, scoring.removeprefix("neg_").replace("_", " "))
    if selection.weighted:
        name = f"weighted {name}"
    if selection.log_target:
        name = f"{name} of the logarithm"
    source: Literal["negated", "score"] = "negated" if scoring.startswith("neg_") else "score"
    return Measure(name, source, "The measure that was asked for.")
