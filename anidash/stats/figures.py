"""A model's held-out figures, each with its interval."""

from dataclasses import dataclass, field
from math import nan


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% confidence interval. What is unknown is NaN."""

    value: float = nan
    low: float = nan
    high: float = nan


@dataclass(frozen=True)
class Metrics:
    """One model's cross-validated results.

    Attributes
    ----------
    loss : Estimate
        What the decision was made on; lower is better. The kind of target says what it is.
    error : Estimate
        The error rate, or the mean squared error in the target's units, summed over targets. For
        any other task it equals the loss.
    score : Estimate
        The scorer's value, or else the accuracy, R² or concordance; higher is better.
    others : dict
        "brier", "auc" and "balanced_accuracy" for classes; "r2" for numbers, with "mae" for one
        target and the "worst" score of several.
    """

    loss: Estimate = Estimate()
    error: Estimate = Estimate()
    score: Estimate = Estimate()
    others: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Difference:
    """A paired difference between two sets of columns.

    ``loss`` is in the units of `Metrics.loss`. ``error`` is in those of `Metrics.error`, but with
    a scorer it equals ``loss``.
    """

    loss: Estimate = Estimate()
    error: Estimate = Estimate()
