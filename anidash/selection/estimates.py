"""From out-of-fold results to the figures that users see: bias corrections and intervals.

A set that all rows helped to choose has too low a cross-validated loss (selection bias). The quick
models along the path have too high a one, since the final model is fitted with more care. Each is
corrected by a factor that was measured.
"""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from anidash.parallel.progress import Reporter
from anidash.results.selection import Difference, Estimate, Metrics
from anidash.selection.choose import standard_error
from anidash.selection.eliminate import Path
from anidash.selection.evaluate import cross_validate
from anidash.selection.metrics import Evaluation, Scorecard
from anidash.validation.scores import COVERAGE

OVERLAP = 1.25
"""Folds train on each other's rows, so the plain standard error of cross-validation is too small.
With this factor, 95% intervals cover the error on fresh rows over 9 times in 10."""


@dataclass(frozen=True)
class Correction:
    """Factors for the loss that decides and for the squared loss, which differ under a scorer."""

    loss: float = 1.0
    squared: float = 1.0

    @classmethod
    def between(cls, wanted: Evaluation, given: Evaluation) -> "Correction":
        pairs = (wanted.loss, given.loss), (wanted.squared, given.squared)
        return cls(*(new / old if min(new, old) > 0 else 1.0 for new, old in pairs))

    def times(self, factor: float) -> "Correction":
        return Correction(self.loss * factor, self.squared * factor)


def selection_bias(path: Path, size: int, report: Reporter) -> tuple[Correction, dict[str, float]]:
    """For sets of this size: the correction, and each learner's bias in squared loss.

    Each fold is scored on its own set, and on the next fold's, which its held-out rows helped to
    choose. The sets are equally good, so the difference is the bias.
    """
    study, step = path.study, path.step_for(size)
    own = path.ranking[:-1] < size
    if (own == own[0]).all():
        return Correction(), {}
    # A warm start would favour a fold's own set.
    names = [name for name in path.learners_for(size) if name != "ani"] or ["ani"]
    start = {name: part for name, part in step.blend.parts.items() if name != "ani"}
    honest, biased = (
        cross_validate(study, active, names, start, report.part(i / 2, (i + 1) / 2), rank=False)
        for i, active in enumerate([own, np.roll(own, 1, axis=0)])
    )
    found = Correction.between(*(study.scorecard(blend.prediction) for blend in (honest, biased)))
    loss = study.data.held.loss
    gaps = {
        n: max(loss(honest.parts[n].prediction) - loss(biased.parts[n].prediction), 0)
        for n in names
    }
    penalties = {name: gaps.get(name, max(gaps.values())) for name in study.learners}
    return Correction(max(found.loss, 1), max(found.squared, 1)), penalties


def toward(
    correction: Correction, evaluation: Evaluation, reference: Evaluation, baseline: Evaluation
) -> Correction:
    """A correction that was measured at the ``reference``, for a smaller set.

    Careful fitting cannot make up for a missing column, so the loss that it saves shrinks with the
    set's gain over the baseline.
    """

    def factor(at_reference: float, own: float, there: float, most: float) -> float:
        if own <= there or most <= there:
            return at_reference
        return 1 + (at_reference - 1) * there / own * max((most - own) / (most - there), 0)

    return Correction(
        factor(correction.loss, evaluation.loss, reference.loss, baseline.loss),
        factor(correction.squared, evaluation.squared, reference.squared, baseline.squared),
    )


def metrics_of(card: Scorecard, evaluation: Evaluation, correction: Correction) -> Metrics:
    """With 95% intervals, which a correction widens by its own size."""
    baseline, others = card.baseline, dict(evaluation.others)
    factor = correction.squared
    if card.data.classes:
        # Rates move along the line to the baseline's as far as the Brier score does.
        gain = baseline.squared - evaluation.squared
        share = min((factor - 1) * evaluation.squared / gain, 1) if gain > 0 else 0.0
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
    loss = ratio_interval(card, evaluation.losses, card.shares, correction.loss)
    if card.scorer is not None:
        scores = card.perfect_score - np.array([loss.value, loss.high, loss.low])
        score = Estimate(*np.where(abs(scores) < 1e-12 * loss.value, 0, scores).tolist())
    return Metrics(loss, error, score, others)


def difference(
    card: Scorecard, evaluation: Evaluation, reference: Evaluation, scale: float = 1.0
) -> Difference:
    """The paired rise from the ``reference``, times ``scale``."""

    def estimate(values: np.ndarray, shares: np.ndarray) -> Estimate:
        mean, width = (
            scale * float(values @ shares),
            abs(scale) * _half_width(card, values, shares, future=False),
        )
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
    card: Scorecard, values: np.ndarray, shares: np.ndarray, factor: float
) -> Estimate:
    """A mean of squares errs upwards more than downwards, so its interval is even in ratio."""
    mean, width = float(values @ shares), _half_width(card, values, shares)
    if mean <= 0:
        return Estimate(mean, mean - width, mean + width)
    ratio = float(np.exp(min(np.hypot(width / mean, np.log(max(factor, 1))), 50)))
    return Estimate(mean * factor, mean * factor / ratio, mean * factor * ratio)


def _rate_interval(card: Scorecard, rate: float, evaluation: Evaluation) -> Estimate:
    """Wilson's interval, for as many independent rows as would give this standard error."""
    z, raw = stats.norm.isf((1 - COVERAGE) / 2), evaluation.error
    width = np.hypot(_half_width(card, evaluation.errors, card.unit_shares), max(rate - raw, 0))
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
