"""The figures that the two papers print, in their units. Nothing here was measured by anidash.

Grandvalet took the Bayesian rows from Neal (1996), and the trees and neighbours from Friedman
(1994).
"""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Printed:
    """A mean test error, its standard deviation, and each training set's error, where printed."""

    mean: float
    spread: float | None = None
    each: tuple[float, ...] = ()

    @classmethod
    def of(cls, *each: float) -> "Printed":
        return cls(float(np.mean(each)), float(np.std(each, ddof=1)), each)


ARM = {
    "NI": Printed.of(13.52, 12.26, 12.24, 10.15, 13.53, 9.39, 16.28, 11.05, 11.38, 17.36),
    "ANI": Printed.of(7.62, 7.83, 7.96, 8.06, 8.17, 9.27, 9.51, 9.53, 10.66, 10.85),
    "Bayes, no ARD": Printed(5.97, None, (5.97,)),
    "Bayes, 1-level ARD": Printed(5.63, None, (5.63,)),
    "Bayes, 2-level ARD": Printed(5.49, None, (5.49,)),
}
"""Table II, in thousandths."""

LED = {
    "NI": Printed(33.1, 1.7, (33.0, 31.9, 33.1, 36.3, 30.5, 30.6, 32.0, 32.4, 32.7, 34.0)),
    "ANI": Printed(27.6, 0.7, (25.8, 26.0, 26.2, 26.3, 26.4, 26.4, 26.8, 27.1, 27.8, 28.0)),
    "Bayes, no ARD": Printed(35.9, None, (37.8, 37.6, 33.1)),
    "Bayes, ARD": Printed(31.7, None, (30.4, 31.7, 33.0)),
}
"""In percent. The means are those of the paper's text, and differ from those of its Table III."""

RIVALS = ("CART", "CART, linear", "kNN", "Flexible kNN")
EXAMPLES = {
    "example1": ((15.1, 14.8, 13.2, 6.3), Printed(2.2, 0.6)),
    "example2": ((14.6, 11.7, 10.3, 3.4), Printed(3.0, 0.6)),
    "example3": ((21.9, 21.8, 35.9, 21.7), Printed(25.8, 8.5)),
    "example4": ((32.2, 32.3, 34.0, 26.2), Printed(26.9, 4.0)),
    "example5": ((32.4, 7.6, 17.4, 6.2), Printed(3.2, 1.8)),
    "waveform": ((29.1, 21.1, 17.1, 18.7), Printed(16.0, 0.7)),
}
"""Table IV, in percent: the `RIVALS`, then ANI."""

CHOICE_COSTS = {
    ("arm", "NI"): "1.48",
    ("arm", "ANI"): "0.65",
    ("led", "NI"): "2",
    ("led", "ANI"): "0.5",
    **{(problem, "ANI"): "under 0.4" for problem in EXAMPLES},
    ("example3", "ANI"): "4.7",
    ("example4", "ANI"): "1.9",
}
"""How far the test error at the chosen σ² is above that at the best one."""

STEP = {"NI": (2.7, 3.7), "Weight decay": (3.7, 3.7)}
"""Squared bias and variance. The exponent is unclear in our copy; these are read as hundredths."""

RADAR = {
    "All inputs": (96.43, 89.93),
    "GVS": (95.81, 87.64),
    "OCD": (95.42, 87.79),
    "MIFS, β = 0.5": (94.00, 81.70),
    "MIFS, β = 0.75": (93.41, 80.98),
    "MIFS, β = 1": (93.41, 80.98),
}
"""Accuracy and balanced accuracy in percent, on Rossi's private data."""

RADAR_ORDERS = {
    "GVS": (2, 21, 20, 22, 13, 6, 15),
    "OCD": (2, 21, 22, 18, 20, 15, 6),
    "MIFS, β = 0.5": (2, 22, 21, 15, 14, 20, 18),
    "MIFS, β = 0.75": (2, 32, 19, 26, 6, 8, 29),
    # The paper ends this row with a second 19, yet calls it the same set as the row above.
    "MIFS, β = 1": (2, 32, 19, 26, 6, 8, 29),
}
