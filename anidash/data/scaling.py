"""Centring and scaling many numeric columns at once. Arrays here hold one column in each row.

"robust" is plain standardising between two fences, which lie as far outside the middle 90% of the
values as that range is wide (4.9 standard deviations from the mean of normal data). Beyond a fence
values keep their order but are squeezed into a bounded stretch, before the mean and the standard
deviation are taken, so that no single value can flatten the rest.
"""

from dataclasses import dataclass

import numpy as np

SCALINGS = ("robust", "iqr", None)

TAIL_SHARE = 0.05
SQUEEZE_WIDTH = 3.0
MAX_MAGNITUDE = 1e150  # Its square is still a float.

PROFILE = np.dtype(
    [(name, float) for name in ("lowest", "highest", "low", "high", "center", "scale", "fill")]
    + [("present", int), ("distinct", int), ("infinite", int), ("whole", bool)]
)
"""One column's extremes, fences, scaling, encoded mean, and counts."""


@dataclass(frozen=True)
class Scaler:
    """The fitted scaling of some columns."""

    profiles: np.ndarray

    def without_extremes(self) -> "Scaler":
        """It scales as before, since only fitting needs them."""
        profiles = self.profiles.copy()
        profiles["lowest"] = profiles["highest"] = np.nan
        return Scaler(profiles)

    def coarsened(self) -> "Scaler":
        """With no row's value: no extremes, and fences to a tenth of a standard deviation."""
        profiles = self.without_extremes().profiles
        center, scale = profiles["center"], profiles["scale"]
        for fence in "low", "high":
            profiles[fence] = center + scale * ((profiles[fence] - center) / scale).round(1)
        return Scaler(profiles)

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Finite, scaled values; what is missing or infinite becomes the column's mean."""
        fitted = self.profiles[:, None]
        known = np.isfinite(values)
        scaled = _squeeze(
            np.clip(values, -MAX_MAGNITUDE, MAX_MAGNITUDE), fitted["low"], fitted["high"]
        )
        scaled -= fitted["center"]
        with np.errstate(over="ignore"):
            scaled /= fitted["scale"]
        np.clip(scaled, -1e30, 1e30, out=scaled)
        return scaled if known.all() else np.where(known, scaled, fitted["fill"])


def profile(values: np.ndarray, scaling: str | None) -> np.ndarray:
    """The PROFILE of each column in ``values`` (columns, rows). Neither axis' order matters."""
    result = np.zeros(len(values), PROFILE)
    infinite = np.isinf(values)
    ordered = np.clip(values, -MAX_MAGNITUDE, MAX_MAGNITUDE, order="C")
    ordered[infinite] = np.nan
    ordered.sort(axis=1)
    known = ~np.isnan(ordered)
    present = known.sum(axis=1)
    ordered[present == 0] = 0
    last = np.maximum(present - 1, 0)

    result["infinite"], result["present"] = infinite.sum(axis=1), present
    result["distinct"] = (ordered[:, 1:] > ordered[:, :-1]).sum(axis=1) + (present > 0)
    result["whole"] = (ordered == np.rint(ordered)).sum(axis=1) == present
    result["lowest"], result["highest"] = ordered[:, 0], _at(ordered, last)
    result["low"], result["high"] = -np.inf, np.inf
    median = _at(ordered, last / 2)
    quartile_range = _at(ordered, 0.75 * last) - _at(ordered, 0.25 * last)

    if scaling == "robust":
        result["low"], result["high"] = _fences(ordered, median, last)
        ordered = _squeeze(ordered, result["low"][:, None], result["high"][:, None])
    mean, deviation = _moments(ordered, known, median, last)
    if scaling == "robust":
        result["center"], result["scale"] = mean, deviation
    elif scaling == "iqr":
        result["center"] = median
        result["scale"] = np.where(quartile_range > 0, quartile_range, deviation)
    else:
        result["scale"] = 1
    with np.errstate(over="ignore"):
        result["fill"] = np.clip((mean - result["center"]) / result["scale"], -1e30, 1e30)
    return result


def _at(ordered: np.ndarray, position: np.ndarray) -> np.ndarray:
    """Each column's value at its own, possibly fractional, position."""
    each = np.arange(len(ordered))
    below = ordered[each, np.floor(position).astype(int)]
    above = ordered[each, np.ceil(position).astype(int)]
    return below + (above - below) * (position % 1)


def _fences(
    ordered: np.ndarray, median: np.ndarray, last: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    # Rounding up leaves out the most extreme value even of a short column.
    skipped = np.minimum(np.ceil(TAIL_SHARE * last), last // 2)
    low, high = _at(ordered, skipped), _at(ordered, last - skipped)
    width = high - low
    # Where most values are equal, the others say how far a usual departure goes.
    for j in np.flatnonzero((low == median) | (high == median)):
        departures = np.abs(ordered[j] - median[j])
        departures = departures[departures > 0]
        if len(departures):
            width[j] = max(width[j], 2 * np.quantile(departures, 0.5, method="lower"))
    width[width == 0] = 1
    return low - width, high + width


def _squeeze(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Pull in, in place, what lies beyond the fences: like a logarithm at first, then bounded."""
    outside = (values < low) | (values > high)
    if outside.any():
        columns, rows = np.nonzero(outside)
        low, high, far = low[columns, 0], high[columns, 0], values[columns, rows]
        fence, unit = np.clip(far, low, high), np.maximum((high - low) / 6, 1e-320)
        logarithm = np.log(np.abs(far - fence) + unit) - np.log(unit)
        excess = SQUEEZE_WIDTH * np.tanh(logarithm / SQUEEZE_WIDTH)
        values[columns, rows] = fence + np.copysign(excess * unit, far - fence)
    return values


def _moments(
    ordered: np.ndarray, known: np.ndarray, median: np.ndarray, last: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Mean and standard deviation, taken in units of the range so that no square underflows."""
    unit = _at(ordered, last) - ordered[:, 0]
    unit[unit == 0] = 1
    relative = np.where(known, (ordered - median[:, None]) / unit[:, None], 0)
    mean = relative.sum(axis=1) / (last + 1)
    variance = np.square(relative, out=relative).sum(axis=1) / (last + 1) - mean**2
    deviation = unit * np.sqrt(np.maximum(variance, 0))
    return median + unit * mean, np.where(deviation > 0, deviation, 1)
