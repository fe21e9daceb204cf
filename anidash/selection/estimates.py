"""From out-of-fold results to the figures that users see, with their intervals."""

from dataclasses import astuple, replace

import numpy as np
from scipy import stats

from anidash.selection.margins import standard_error
from anidash.selection.scorecard import Evaluation, Scorecard
from anidash.stats.figures import Difference, Estimate, Metrics
from anidash.stats.scores import COVERAGE

STANDARD_ERROR_INFLATION = 1.25
"""Folds train on each other's rows, so the plain standard error of cross-validation is too small.
With this factor, 95% intervals cover the error on fresh rows over 9 times in 10."""


def with_careful_training(
    card: Scorecard, quick: Evaluation, reference: Evaluation, careful: Evaluation
) -> Evaluation:
    """What careful training would make of the ``quick`` models of a step of the elimination.

    Their losses fall by the factor by which those of the quick ``reference`` fell to the
    ``careful`` ones. Rates move along the line to the baseline's, as far as the loss does.
    """
    pairs = (careful.loss, reference.loss), (careful.kind_loss, reference.kind_loss)
    decisive, factor = (min(new / old, 1) if min(new, old) > 0 else 1.0 for new, old in pairs)
    kind, gain = card.data.kind, card.baseline.kind_loss - quick.kind_loss
    moved = quick.towards(card.baseline, (factor - 1) * quick.kind_loss / gain if gain > 0 else 0.0)
    error = float(np.clip(moved.error, 0, 1)) if kind.error_is_rate else factor * quick.error
    return replace(
        moved,
        losses=decisive * quick.losses,
        loss=decisive * quick.loss,
        unit_losses=factor * quick.unit_losses,
        kind_loss=factor * quick.kind_loss,
        errors=quick.errors * (error / quick.error if quick.error else 1),
        error=error,
        target_errors=quick.target_errors * np.where(kind.has_classes, 1, factor),
    )


def metrics_of(card: Scorecard, evaluation: Evaluation) -> Metrics:
    """An evaluation's figures, with 95% intervals."""
    kind, baseline, others = card.data.kind, card.baseline.kind_loss, dict(evaluation.others)
    if kind.error_is_rate:
        error = _rate_interval(card, evaluation)
        others = {name: float(np.clip(value, 0, 1)) for name, value in others.items()}
    else:
        error = ratio_interval(card, evaluation.errors, card.unit_shares)
    if kind.score_is_skill:
        left = ratio_interval(card, evaluation.unit_losses, card.unit_shares)
        score = _below(1, left, baseline) if baseline else Estimate(0.0, 0.0, 0.0)
        others["r2"] = score.value
    else:
        score = _below(1, error)
    loss = ratio_interval(card, evaluation.losses, card.shares)
    if card.scorer is not None:
        scores = np.array(astuple(_below(card.perfect_score, loss)))
        score = Estimate(*np.where(abs(scores) < 1e-12 * loss.value, 0, scores).tolist())
    return Metrics(loss, error, score, others)


def _below(perfect: float, shortfall: Estimate, unit: float = 1.0) -> Estimate:
    """The score that falls so far short of a perfect one."""
    return Estimate(
        *(perfect - end / unit for end in (shortfall.value, shortfall.high, shortfall.low))
    )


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
    values = (
        values if held.time_ordered and held.fold.max() > 1 else STANDARD_ERROR_INFLATION * values
    )
    if held.time_ordered and len(values) == held.units.max() + 1 and held.fold.max() > 1:
        # Neighbouring stretches share a model and a drift, so the folds are the independent units.
        folds = held.fold[np.unique(held.units, return_index=True)[1]]
        folds = np.unique(folds, return_inverse=True)[1]
        totals, shares = np.bincount(folds, values * shares), np.bincount(folds, shares)
        values = totals / shares * (np.sqrt(len(shares) + 1) if future else 1)
    quantile = stats.t.isf((1 - COVERAGE) / 2, max(len(shares) - 1, 1))
    return float(quantile * standard_error(values, shares))


def ratio_interval(card: Scorecard, values: np.ndarray, shares: np.ndarray) -> Estimate:
    """A mean of squares errs upwards more than downwards, so its interval is even in ratio."""
    mean, width = float(values @ shares), _half_width(card, values, shares)
    if mean <= 0:
        return Estimate(mean, mean - width, mean + width)
    ratio = float(np.exp(min(width / mean, 50)))
    return Estimate(mean, mean / ratio, mean * ratio)


def _rate_interval(card: Scorecard, evaluation: Evaluation) -> Estimate:
    """Wilson's interval, for as many independent rows as would give this standard error."""
    z, rate = stats.norm.isf((1 - COVERAGE) / 2), evaluation.error
    width = _half_width(card, evaluation.errors, card.unit_shares)
    rows = (
        rate * (1 - rate) * (z / width) ** 2
        if 0 < rate < 1 and width
        else 1 / np.square(card.unit_shares).sum()
    )
    rows = min(rows, len(card.data.inputs))
    centre = (rate + z**2 / (2 * rows)) / (1 + z**2 / rows)
    width = z * np.sqrt(rate * (1 - rate) / rows + (z / (2 * rows)) ** 2) / (1 + z**2 / rows)
    return Estimate(
        rate, float(np.clip(centre - width, 0, rate)), float(np.clip(centre + width, rate, 1))
    )
