"""The winner's curse of the test for signal.

Columns are kept only from a sample that shows a signal. Where it barely does, the sample is likely
to be a lucky one, and no cross-validation within it can tell. So only a part of what a model seems
to predict is believed. With plenty of evidence that is all of it, and nothing changes.
"""

from typing import NamedTuple

import numpy as np

from anidash.selection.scorecard import Evaluation
from anidash.selection.study import Study

HALF_BELIEVED_CHI2 = 22
"""The evidence at which half of a gain is believed. The test for signal needs about this much."""
MAX_CHI2_PER_EVENT = 4
"""The most for each row outside the commonest class, since a few lucky events make a high R²."""
MIN_CREDIBILITY = 0.3


def credibility(study: Study, prediction: np.ndarray) -> float:
    """s: the slope to expect of new targets on these out-of-fold predictions.

    The evidence is χ² = n R² / (1 − R²) for each output, and s = χ² / hypot(χ²,
    HALF_BELIEVED_CHI2).
    """
    data, held = study.data, study.data.held
    loss, baseline = held.loss(prediction), held.loss(held.constant)
    if study.rebuilds or not 0 < loss < baseline:
        return 1.0
    n_values = len(np.unique(held.rows)) * max(data.targets.shape[1] - data.classes, 1)
    evidence = n_values * float(baseline / loss - 1)
    if data.classes:
        evidence = min(evidence, MAX_CHI2_PER_EVENT * data.n_events)
    return max(float(evidence / np.hypot(evidence, HALF_BELIEVED_CHI2)), MIN_CREDIBILITY)


class Discounted(NamedTuple):
    evaluation: Evaluation
    """The result to expect on new rows."""
    shrinkage: float
    """The factor by which the model's departures from the baseline are multiplied."""
    claimed: float
    """The share of the shrunk model's observed gain that the evaluation claims."""


def shrink_and_discount(study: Study, prediction: np.ndarray) -> Discounted:
    """Shrink out-of-fold predictions by their `credibility` s, and discount what they still gain.

    Say that a model gains g on these rows. Shrunk by s, it gains (2s − s²) g here, but only s² g on
    new rows. So s / (2 − s) of its observed gain is claimed. The user's own model is never shrunk.
    """
    card, constant = study.scorecard, study.data.held.constant
    slope = credibility(study, prediction)
    shrinkage = slope if study.settings.estimator is None else 1.0
    evaluation = card(constant + shrinkage * (prediction - constant))
    # A concordance grows as the root of the gain does, and shrinking leaves it as it is.
    claimed = slope if study.kind.is_rank_score else slope**2 / (shrinkage * (2 - shrinkage))
    return Discounted(evaluation.towards(card.baseline, 1 - claimed), shrinkage, claimed)
