"""What ``adjust_for`` takes out: a flexible basis of functions of the covariates."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from anidash.data import cells
from anidash.data.columns import quoted
from anidash.discovery.curves import dummies, hats, normal_scores, span, unit
from anidash.errors import InputError

MOST_CORNERS = 48
"""A broken line with so many follows any smooth curve more closely than 20,000 rows can tell."""
MOST_LEVELS = 1_000
"""Each level is a dense curve: 160 MB on the largest sample."""
UNITS_PER_CURVE = 5
"""Bends and products may use up a fifth of the evidence."""


@dataclass(frozen=True)
class Covariate:
    name: Hashable
    values: np.ndarray
    """Numbers, or codes of levels; NaN in the gaps."""
    is_category: bool


def read_covariate(column: pd.Series) -> Covariate:
    kind = "number" if cells.holds_numbers(column.dtype) else cells.meaning(column)
    if kind != "category":
        values = cells.to_days(column) if kind == "date" else cells.to_numbers(column)
        return Covariate(column.name, values, False)
    codes, texts = cells.to_levels(column)
    if len(texts) - 1 > MOST_LEVELS:
        raise InputError(
            f"{quoted(column.name)} has more than {MOST_LEVELS:,} levels, too many to adjust for; "
            "give it as groups."
        )
    return Covariate(column.name, np.where((texts == "")[codes], np.nan, codes), True)


def covariate_basis(covariates: Sequence[Covariate], n_rows: int, n_units: int) -> np.ndarray:
    """(row, curve): levels, broken lines, and products of pairs as far as the units afford them.

    What a basis misses of both a column and the target looks like a link between them. So the
    corners grow as √n, faster than would be best for prediction, and that error shrinks faster
    than the test's noise.
    """
    room = n_units // UNITS_PER_CURVE
    n_numbers = sum(not own.is_category for own in covariates)
    corners = int(np.clip(min(np.sqrt(n_units), room / max(n_numbers, 1)), 2, MOST_CORNERS))
    blocks, plain = [np.empty((n_rows, 0))], []
    for own in covariates:
        if own.is_category:
            blocks.append(unit(dummies(own.values)))
            plain.append(span(blocks[-1]))
        else:
            blocks.append(unit(hats(own.values, corners)))
            plain.append(unit(normal_scores(own.values)[:, None]))
    room = min(room - sum(block.shape[1] for block in blocks), 4 * MOST_CORNERS)
    for first, second in combinations(plain, 2):
        if (width := first.shape[1] * second.shape[1]) <= room:
            blocks.append(unit((first[:, :, None] * second[:, None]).reshape(n_rows, width)))
            room -= width
    return np.hstack(blocks)
