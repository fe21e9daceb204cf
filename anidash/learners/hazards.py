"""From a predicted risk to probabilities of survival, by a Cox model with that one covariate."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar

MOST_TIMES = 200


@dataclass(frozen=True)
class Hazard:
    slope: float
    times: np.ndarray
    """From 0 to the end of follow-up."""
    cumulative: np.ndarray
    """Breslow's estimate at those times, for a risk of 0."""

    def survival(self, risk: np.ndarray, times: np.ndarray) -> np.ndarray:
        """(row, time)."""
        baseline = np.interp(times, self.times, self.cumulative)
        return np.exp(-np.outer(np.exp(np.clip(self.slope * risk, -30, 30)), baseline))


def fit_hazard(
    risk: np.ndarray, event: np.ndarray, time: np.ndarray, weights: np.ndarray
) -> Hazard:
    """``risk`` is out of fold, so the slope allows for the model's overconfidence."""
    times, place = np.unique(time, return_inverse=True)
    events = np.bincount(place, weights * event)

    def at_risk(slope: float) -> np.ndarray:
        return np.bincount(place, weights * np.exp(np.clip(slope * risk, -30, 30)))[::-1].cumsum()[
            ::-1
        ]

    def deviance(slope: float) -> float:
        return float(events @ np.log(at_risk(slope)) - slope * (weights * event) @ risk)

    slope = float(minimize_scalar(deviance, bounds=(0, 10), method="bounded").x)
    cumulative = np.cumsum(events / at_risk(slope))
    steps = np.flatnonzero(events)
    steps = steps[np.linspace(0, len(steps) - 1, MOST_TIMES).round().astype(int)]
    steps = np.unique([*steps, len(times) - 1])
    start = [] if times[steps[0]] == 0 else [0.0]
    return Hazard(slope, np.append(start, times[steps]), np.append(start, cumulative[steps]))
