"""The measure in which every sentence and figure gives a result.

A difference is always shown as the signed change of that measure, so one sign means "better".
"""

import math
from dataclasses import astuple, dataclass, replace
from typing import Literal

from anidash.phrases import amount
from anidash.stats.figures import Difference, Estimate, Metrics


@dataclass(frozen=True)
class Measure:
    """How to read `Metrics` and `Difference` in one unit.

    Attributes
    ----------
    name : str
        Such as "RMSE", "balanced Brier score" or "MAE of the logarithm".
    source : str
        "root": the root of the error. "loss": the loss. "rate": the error rate. "auc": the AUC.
        "score": the scorer's value. "negated": that value without the minus sign that scikit-learn
        gives to errors.
    meaning : str
        For a legend.
    """

    name: str
    source: Literal["root", "loss", "rate", "auc", "score", "negated"]
    meaning: str

    @property
    def lower_is_better(self) -> bool:
        return self.source not in ("score", "auc")

    @property
    def direction(self) -> str:
        return "lower is better" if self.lower_is_better else "higher is better"

    def of_logarithm(self) -> "Measure":
        meaning = self.meaning.replace(
            "units of the target", "units of the target's natural logarithm"
        )
        return replace(self, name=f"{self.name} of the logarithm", meaning=meaning)

    def of(self, metrics: Metrics) -> Estimate:
        """A model's figure, with its interval."""
        return self._ordered(*map(self._shown, astuple(self._level(metrics))))

    def of_loss(self, loss: Estimate) -> Estimate:
        """The figure of one target's loss, which for a score is its shortfall from 1."""
        score = Estimate(1 - loss.value, max(1 - loss.high, 0), 1 - loss.low)
        return self.of(Metrics(loss, loss, score))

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
        value = self.of(metrics).value
        return f"{value:.1%}" if self.source == "rate" else amount(value)

    def _level(self, metrics: Metrics) -> Estimate:
        """The figure on a scale on which rises add up, and lower is better."""
        if self.source in ("root", "rate"):
            return metrics.error
        if self.source == "auc":
            return Estimate(-metrics.others["auc"])
        if self.source == "loss":
            return metrics.loss
        return Estimate(-metrics.score.value, -metrics.score.high, -metrics.score.low)

    def _shown(self, level: float) -> float:
        if not self.lower_is_better:
            return -level
        # An interval's end can pass a perfect model, which no error does.
        level = 0.0 if level < 0 else level
        return math.sqrt(level) if self.source == "root" else level

    def _ordered(self, value: float, best: float, worst: float) -> Estimate:
        if self.lower_is_better:
            return Estimate(value, best, worst)
        return Estimate(value, worst, best)
