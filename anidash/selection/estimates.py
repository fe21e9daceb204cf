"""From out-of-fold results to the figures that users see, with their intervals."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from anidash.results.selection import Difference, Estimate, Metrics
from anidash.selection.margins import standard_error
from anidash.selection.metrics import Evaluation, Scorecard
from anidash.stats.scores import COVERAGE

OVERLAP = 1.25
"""Folds train on each other's rows, so the plain standard error of cross-validation is too small.
With this factor, 95% intervals cover the error on fresh rows over 9 times in 10."""


@dataclass(frozen=True)
class Care:
    """What careful training does to the loss of the elimination's quick models.

    The factors are for the loss that decides and for the squared loss, which differ under a scorer.
    """

    loss: float = 1.0
    squared: float = 1.0

    @classmethod
    def between(cls, careful: Evaluation, quick: Evaluation) -> "Care":
        pairs = (careful.loss, quick.loss), (careful.squared, quick.squared)
        return cls(*(min(new / old, 1) if min(new, old) > 0 else 1.0 for new, old in pairs))


def metrics_of(card: Scorecard, evaluation: Evaluation, care: Care = Care()) -> Metrics:
    """With 95% intervals."""
    baseline, others = card.baseline, dict(evaluation.others)
    factor = care.squared
    if card.data.classes:
        # Rates move along the line to the baseline's as far as the Brier score does.
        gain = baseline.squared - evaluation.squared
        share = (factor - 1) * evaluation.squared / gain if gain > 0 else 0.0
        rate = float(np.clip(evaluation.error + share * (baseline.error - evaluation.error), 0, 1))
        for name, value in others.items():
            others[name] = float(np.clip(value + share * (baseline.others[name] - value), 0, 1))
        others["brier"] = evaluation.others["brier"] * factor
        error = _rate_interval(card, rate, evaluation)
        score = Estimate(1 - error.value, 1 - error.high, 1 - error.low)
    elif card.loss_name == "discordance":
        error = ratio_interval(card, evaluation.errors, card.unit_shares, factor)
        score = Estimate(1 - error.value, 1 - error.high, 1 - error.low)
    else:
        error = ratio_interval(card, evaluation.errors, card.unit_shares, factor)
        unexplained = ratio_interval(card, evaluation.unit_losses, card.unit_shares, factor)
        ends = np.array([unexplained.value, unexplained.high, unexplained.low])
        score = Estimate(*(1 - ends / (baseline.squared or np.inf)).tolist())
        score = score if baseline.squared else Estimate(0.0, 0.0, 0.0)
        others["r2"] = score.value
        if "mae" in others:
            others["mae"] *= factor**0.5
        else:
            others["worst"] = 1 - (1 - others["worst"]) * factor
    loss = ratio_interval(card, evaluation.losses, card.shares, care.loss)
    if card.scorer is not None:
        scores = card.perfect_score - np.array([loss.value, loss.high, loss.low])
        score = Estimate(*np.where(abs(scores) < 1e-12 * loss.value, 0, scores).tolist())
    return Metrics(loss, error, score, others)


def difference(card: Scorecard, evaluation: Evaluation, reference: Evaluation) -> Difference:
    """The paired rise from the ``reference``."""

    def estimate(values: np.ndarray, shares: np.ndarray) -> Estimate:
        mean, width = float(values @ shares), _half_width(card, values, shares, future=False)
        return Estimate(mean, mean - width, mean + width)

    loss = estimate(evaluation.losses - reference.losses, card.shares)
    if card.scorer is not None:
        return Difference(loss, loss)
    return Difference(loss, estimate(evaluation.errors - reference.errors, card.unit_shares))


def _half_width(
    card: Scorecard, values: np.ndarray, shares: np.ndarray, future: bool = True
) -> float:
    """In time order, the ``future`` is one more fold, so its interval is a prediction interval."""
    held = card.data.held
    values = values if held.time_ordered else OVERLAP * values
    if held.time_ordered and len(values) == held.units.max() + 1:
        # Neighbouring stretches share a model and a drift, so the folds are the independent units.
        folds = held.fold[np.unique(held.units, return_index=True)[1]]
        totals, shares = np.bincount(folds, values * shares), np.bincount(folds, shares)
        values = totals / shares * (np.sqrt(len(shares) + 1) if future else 1)
    quantile = stats.t.isf((1 - COVERAGE) / 2, max(len(shares) - 1, 1))
    return float(quantile * standard_error(values, shares))


def ratio_interval(
    card: Scorecard, values: np.ndarray, shares: np.ndarray, factor: float = 1.0
) -> Estimate:
    """A mean of squares errs upwards more than downwards, so its interval is even in ratio."""
    mean, width = float(values @ shares), _half_width(card, values, shares)
    if mean <= 0:
        return Estimate(mean, mean - width, mean + width)
    ratio = float(np.exp(min(width / mean, 50)))
    return Estimate(mean * factor, mean * factor / ratio, mean * factor * ratio)


def _rate_interval(card: Scorecard, rate: float, evaluation: Evaluation) -> Estimate:
    """Wilson's interval, for as many independent rows as would give this standard error."""
    z, raw = stats.norm.isf((1 - COVERAGE) / 2), evaluation.error
    width = _half_width(card, evaluation.errors, card.unit_shares)
    rows = (
        raw * (1 - raw) * (z / width) ** 2
        if 0 < raw < 1 and width
        else 1 / np.square(card.unit_shares).sum()
    )
    rows = min(rows, len(card.data.inputs))
    centre = (rate + z**2 / (2 * rows)) / (1 + z**2 / rows)
    width = z * np.sqrt(rate * (1 - rate) / rows + (z / (2 * rows)) ** 2) / (1 + z**2 / rows)
    return Estimate(
        rate, float(np.clip(centre - width, 0, rate)), float(np.clip(centre + width, rate, 1))
    )
