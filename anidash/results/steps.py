"""The measure that decided a selection, and its gains, changes and swaps as signed steps of
that."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from math import isfinite, nan
from typing import Literal

from anidash.phrases import amount
from anidash.results.selection import Selection
from anidash.stats.figures import Difference, Estimate, Metrics
from anidash.targets.classes import AUC, ERROR_RATE
from anidash.targets.measure import Measure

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


def measure_of(selection: Selection) -> Measure:
    """The measure that decided."""
    if selection.scoring is not None:
        return _scorer(selection, selection.scoring)
    measure = selection.kind.measure(len(selection.targets))
    measure = measure.of_logarithm() if selection.log_target else measure
    return replace(measure, name=f"{_weighting(selection)}{measure.name}")


def headline_measure(selection: Selection) -> Measure:
    """The measure that people in the field use. It is the same for every set of one table."""
    if selection.scoring is not None or not selection.n_classes:
        return measure_of(selection)
    has_auc = selection.n_classes == 2 and isfinite(selection.baseline.others.get("auc", nan))
    return AUC if has_auc else replace(ERROR_RATE, name=qualified(ERROR_RATE.name, selection))


def share_of_best(selection: Selection, metrics: Metrics) -> float:
    """A set's gain over the baseline, as a share of the largest that any measured set has.

    It is NaN where nothing was shown to beat the baseline.
    """
    measured = [selection.full, *(point.metrics for point in selection.choices.values())]
    baseline = selection.baseline.loss.value
    best = max(
        (gain for known in measured if (gain := baseline - known.loss.value) > 0), default=nan
    )
    return (baseline - metrics.loss.value) / best if selection.signal else nan


def qualified(name: str, selection: Selection) -> str:
    """The name of an error, with the weights and the scale on which it was taken."""
    return f"{_weighting(selection)}{name}{' of the logarithm' if selection.log_target else ''}"


def _weighting(selection: Selection) -> str:
    if selection.class_weight == "balanced":
        return "balanced "
    return "weighted " if selection.class_weight or selection.weighted else ""


def _scorer(selection: Selection, scoring: str) -> Measure:
    name = SCORER_NAMES.get(scoring, scoring.removeprefix("neg_").replace("_", " "))
    if selection.weighted:
        name = f"weighted {name}"
    if selection.log_target:
        name = f"{name} of the logarithm"
    source: Literal["negated", "score"] = "negated" if scoring.startswith("neg_") else "score"
    return Measure(name, source, "The measure that was asked for.")


@dataclass(frozen=True)
class Gain:
    """One step from the baseline to the kept columns' figure: a column, or a whole bundle."""

    label: Hashable
    columns: tuple[Hashable, ...]
    before: float
    step: Estimate

    @property
    def after(self) -> float:
        return self.before + self.step.value


def gains_of(selection: Selection) -> list[Gain]:
    """The kept columns' steps, best column first."""
    measure, gains, so_far = measure_of(selection), [], 0.0
    kept = [column for column in selection.ranked if column.verdict == "keep"]
    bundles = set()
    for column in kept:
        if column.gain is None or column.bundle in bundles:
            continue
        label, names = column.name, [column.name]
        if column.bundle is not None:
            bundles.add(column.bundle)
            label, names = (
                column.bundle,
                [member.name for member in kept if member.bundle == column.bundle],
            )
        fall = measure.rise(column.gain)
        rise = Estimate(-fall.value, -fall.high, -fall.low)
        before = measure.after(selection.baseline, so_far)
        step = measure.step(selection.baseline, rise, so_far)
        gains.append(Gain(label, tuple(names), before, step))
        so_far += rise.value
    return gains


def gains_by_column(selection: Selection) -> dict[Hashable, Estimate]:
    return {name: gain.step for gain in gains_of(selection) for name in gain.columns}


def step_of(selection: Selection, difference: Difference | None) -> Estimate:
    """What a column's ``change`` or ``swap`` does to the kept columns' figure."""
    if difference is None:
        return Estimate()
    measure = measure_of(selection)
    return measure.step(selection.metrics, measure.rise(difference))


def signed(value: float) -> str:
    """A step to two digits, or nothing if it is unknown.

    >>> signed(4321.0), signed(-0.01234), signed(0.0)
    ('+4,300', '−0.012', '0')
    """
    if not isfinite(value):
        return ""
    text = amount(value, digits=2)
    return f"+{text}" if value > 0 else text


def signed_interval(step: Estimate) -> str:
    if not (isfinite(step.low) and isfinite(step.high)):
        return ""
    return f"{signed(step.low)} to {signed(step.high)}"


def span(step: Estimate) -> str:
    """A step with its interval.

    >>> span(Estimate(-3.7, -6.4, -1.0))
    '−3.7 (−6.4 to −1)'
    """
    interval = signed_interval(step)
    return f"{signed(step.value)} ({interval})" if interval else signed(step.value)
