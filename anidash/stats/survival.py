"""Right-censored times: the Kaplan-Meier curve, rank scores, concordance and a Cox model."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar

MAX_TIMES = 200
MIN_POOLED_ROWS = 3
"""A figure that is stored rests on at least so many rows, so that it is no one person's value."""


def kaplan_meier(
    event: np.ndarray, time: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The distinct times, and the estimated probability of surviving past each."""
    times, place = np.unique(time, return_inverse=True)
    at_risk = np.bincount(place, weights)[::-1].cumsum()[::-1]
    return times, np.cumprod(1 - np.minimum(np.bincount(place, weights * event) / at_risk, 1))


def rank_scores(event: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Peto and Peto's scores: a row's expected rank among all, from −1 for last to 1 for first.

    A column that affects only the censoring leaves their mean at 0.

    >>> rank_scores(np.array([1, 1, 0, 1]), np.array([1, 2, 3, 4])).tolist()
    [0.75, 0.25, -0.5, -0.5]
    """
    times, survival = kaplan_meier(event, time, np.ones(len(time)))
    place = np.searchsorted(times, time)
    return survival[place] - 1 + event * np.append(1, survival)[place]


def discordance(
    risk: np.ndarray, event: np.ndarray, time: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """A pseudo-value for each row. Their weighted mean is 1 − Harrell's concordance, and their
    spread gives its standard error.

    A pair is comparable if one row has the event while the other is still followed. It is
    discordant if that row has the lower risk, and half so in a tie.

    >>> risk, time = np.array([3.0, 1.0, 2.0]), np.array([1, 2, 3])
    >>> round(float(discordance(risk, np.ones(3), time, np.ones(3)).mean()), 4)
    0.3333
    """
    # A row that is censored at the time of an event has outlived it.
    when = 2 * np.unique(time, return_inverse=True)[1] + (event == 0)
    place = np.unique(risk, return_inverse=True)[1]
    later_pairs, later_wrong = _later_and_higher(when, place, weights)
    sooner_pairs, sooner_wrong = _later_and_higher(
        when.max() - when, place.max() - place, weights * event
    )
    pairs, wrong = event * later_pairs + sooner_pairs, event * later_wrong + sooner_wrong
    if not (total := weights @ pairs):
        return np.full(len(risk), 0.5)
    share = weights @ wrong / total
    # The influence function of a ratio of U-statistics; each pair was counted at both its rows.
    return share + 2 * weights.sum() * (wrong - share * pairs) / total


def _later_and_higher(
    when: np.ndarray, place: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the weight of all later rows; and of those with a higher place, ties as half.

    Two places first differ at one bit, so a pass for each bit finds every pair once.
    """
    span = int(when.max()) + 1

    def later(group: np.ndarray, counted: np.ndarray) -> np.ndarray:
        keys = group * span + when
        order = np.argsort(keys)
        sums, ordered = np.append(0, counted[order].cumsum()), keys[order]
        ends = np.searchsorted(ordered, (group[order] + 1) * span)
        result = np.empty(len(keys))
        result[order] = sums[ends] - sums[np.searchsorted(ordered, ordered, "right")]
        return result

    higher = later(place, weights) / 2
    for bit in range(int(place.max()).bit_length()):
        is_set = (place >> bit) & 1
        higher += (1 - is_set) * later(place >> (bit + 1), weights * is_set)
    return later(0 * place, weights), higher


@dataclass(frozen=True)
class Hazard:
    """A Cox model with one covariate, which turns a risk into probabilities of survival."""

    slope: float
    times: np.ndarray
    """From 0 to the end of follow-up."""
    cumulative: np.ndarray
    """The cumulative hazard at those times, for a risk of 0."""
    stepwise: bool = False
    """Release 0.3.0 joined the estimates by straight lines, and its decisions still do."""

    def cumulative_at(self, times: np.ndarray) -> np.ndarray:
        if not self.stepwise:
            return np.interp(times, self.times, self.cumulative)
        return self.cumulative[np.searchsorted(self.times, times, "right") - 1]

    def relative(self, risk: np.ndarray) -> np.ndarray:
        return np.exp(np.clip(self.slope * risk, -30, 30))

    def survival(self, risk: np.ndarray, times: np.ndarray) -> np.ndarray:
        """(row, time)."""
        return np.exp(-np.outer(self.relative(risk), self.cumulative_at(times)))


def fit_hazard(
    risk: np.ndarray, event: np.ndarray, time: np.ndarray, weights: np.ndarray
) -> Hazard:
    """``risk`` is out of fold, so the slope allows for the model's overconfidence."""
    times, place = np.unique(time, return_inverse=True)
    events = np.bincount(place, weights * event)

    def at_risk(slope: float) -> np.ndarray:
        hazards = np.bincount(place, weights * np.exp(np.clip(slope * risk, -30, 30)))
        return hazards[::-1].cumsum()[::-1]

    def deviance(slope: float) -> float:
        return float(events @ np.log(at_risk(slope)) - slope * (weights * event) @ risk)

    slope = float(minimize_scalar(deviance, bounds=(0, 10), method="bounded").x)
    # Efron (1977): d events at one time, whose hazards sum to D, leave a risk set of R one by one.
    # The increment Σ 1 / (R − kD/d) over k < d is about d/D · log((R + D/2d) / (R + D/2d − D)).
    n_events = np.bincount(place, event)
    leaving = np.bincount(place, weights * event * np.exp(np.clip(slope * risk, -30, 30)))
    remaining = at_risk(slope) + leaving / np.maximum(2 * n_events, 1)
    cumulative = np.cumsum(-np.log1p(-leaving / remaining) * events / np.where(leaving, leaving, 1))
    steps = _pooled_steps(times, n_events)
    end = max(np.sort(time)[-MIN_POOLED_ROWS:].mean(), steps[-1][0])
    at, last = (np.array(values) for values in zip(*steps, strict=True))
    return Hazard(slope, np.r_[0, at, end], np.r_[0, cumulative[last], cumulative[last[-1]]], True)


def _pooled_steps(times: np.ndarray, n_events: np.ndarray) -> list[tuple[float, int]]:
    """For each run of several events: their mean time, and the place of the last among the times.

    A time that enough events share stays exact, and takes in a shorter run before it.
    """
    least, steps, start = max(MIN_POOLED_ROWS, n_events.sum() / MAX_TIMES), [], 0
    totals = np.append(0, n_events.cumsum())
    for place in np.flatnonzero(n_events).tolist():
        if totals[place + 1] - totals[start] >= least:
            run = slice(place if n_events[place] >= least else start, place + 1)
            mean = times[place] + np.average(times[run] - times[place], weights=n_events[run])
            steps.append((float(mean), place))
            start = place + 1
    return steps or [(float(np.average(times, weights=n_events + 1e-9)), len(times) - 1)]
