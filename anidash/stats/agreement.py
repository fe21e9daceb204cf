"""How far two orders of the same columns agree, beyond chance."""

from collections.abc import Hashable

import numpy as np
import pandas as pd


def agreement(comparison: pd.DataFrame) -> pd.DataFrame:
    """Method × method: 1 for the same order, 0 for the overlap that chance gives.

    It is the overlap of two methods' best k columns, averaged over k with weights 1/k. A rank
    correlation would be ruled by the useless columns, whose order means nothing.
    """
    orders = comparison.attrs["orders"]

    values = [[likeness(order, other) for other in orders.values()] for order in orders.values()]
    return pd.DataFrame(values, list(orders), list(orders))


def likeness(first: list[Hashable], second: list[Hashable]) -> float:
    overlaps = overlap(first, second)[:-1]
    return float(np.average(overlaps, weights=1 / np.arange(1, len(first)))) if len(overlaps) else 1


def overlap(first: list[Hashable], second: list[Hashable]) -> np.ndarray:
    """For k from 1 up, the share of the best k in common, less chance's (Kuncheva's index)."""
    place, d = {name: i for i, name in enumerate(second)}, len(first)
    both_in = np.maximum(np.arange(d), [place[name] for name in first])
    shared, k = np.cumsum(np.bincount(both_in, minlength=d))[:-1], np.arange(1, d)
    return np.append((shared * d - k * k) / (k * (d - k)), np.nan)
