"""Harrell's concordance, with each row's part in it, from which its standard error follows."""

import numpy as np


def discordance(
    risk: np.ndarray, event: np.ndarray, time: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """A pseudo-value for each row. Their weighted mean is 1 − the concordance.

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
