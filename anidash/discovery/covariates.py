"""What ``adjust_for`` takes out: a flexible basis of functions of the covariates."""

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from anidash.data import cells
from anidash.errors import InputError
from anidash.phrases import quoted
from anidash.stats.basis import dummies, hats, jump, leading, normal_scores, span, unit, without

MAX_CORNERS = 48
"""A broken line with so many follows any smooth curve more closely than 20,000 rows can tell."""
MAX_LEVELS = 1_000
"""Each level is a dense curve: 160 MB on the largest sample."""
UNITS_PER_CURVE = 5
"""Bends and products may use up a fifth of the evidence."""
N_JUMPS = 2
"""Looked for in each covariate. A broken line rounds a jump off, as at a change of instrument."""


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
    if len(texts) - 1 > MAX_LEVELS:
        raise InputError(
            f"{quoted(column.name)} has more than {MAX_LEVELS:,} levels, too many to adjust for; "
            "give it as groups."
        )
    return Covariate(column.name, np.where((texts == "")[codes], np.nan, codes), True)


def covariate_basis(
    covariates: Sequence[Covariate], outcomes: np.ndarray, classes: bool, n_units: int
) -> np.ndarray:
    """(row, curve): levels and broken lines, then more as far as the units afford it.

    What a basis misses of both a column and the target looks like a link between them, so it is
    enough to miss nothing of the target. The corners grow as √n, faster than would be best for
    prediction, and further curves follow the target's ``outcomes``.
    """
    n_rows, room, outcomes = len(outcomes), n_units // UNITS_PER_CURVE, unit(outcomes)
    numbers = [covariate.values for covariate in covariates if not covariate.is_category]
    # With several covariates, two more broken lines follow their joint effect.
    lines = max(len(numbers) + 2 * (len(covariates) > 1), 1)
    corners = int(np.clip(min(np.sqrt(n_units), 0.8 * room / lines), 2, MAX_CORNERS))
    levels = [
        span(unit(dummies(covariate.values))) for covariate in covariates if covariate.is_category
    ]
    basis = np.hstack(
        [outcomes[:, :0], *levels, *(unit(hats(values, corners)) for values in numbers)]
    )
    # Levels are not a luxury, so they do not count against the rest.
    room = min(room, 6 * MAX_CORNERS) + sum(block.shape[1] for block in levels)

    def add(block: np.ndarray) -> None:
        nonlocal basis
        if basis.shape[1] + block.shape[1] <= room:
            basis = np.hstack([basis, unit(block)])

    def add_link(inputs: np.ndarray) -> None:
        """Ranks and probabilities bend a sum of covariates, which no sum of curves can follow."""
        fit = span(inputs)
        for index in leading(fit @ (fit.T @ outcomes)).T:
            add(hats(index.round(9), corners))

    plain = [*levels, *(unit(normal_scores(values)[:, None]) for values in numbers)]
    straight = np.hstack([outcomes[:, :0], *plain, *(unit(values[:, None]) for values in numbers)])
    additive = basis
    if classes and (numbers or len(levels) > 1):
        add(leading(unit(_chances(straight, outcomes.argmax(axis=1)))))
    if len(covariates) > 1:
        add_link(straight)
        add_link(additive)
    for values in [values for values in numbers if len(np.unique(values)) > corners] * N_JUMPS:
        if basis.shape[1] < room:
            add(jump(values, without(outcomes, span(basis))))
    for first, second in combinations(plain, 2):
        if basis.shape[1] + (width := first.shape[1] * second.shape[1]) <= room:
            add((first[:, :, None] * second[:, None]).reshape(n_rows, width))
    return basis


def _chances(inputs: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A logistic model's probabilities, which follow in one curve an S that needs many corners."""
    # The penalty is slight: it only keeps the fit finite where the covariates part the classes.
    model, scaled = LogisticRegression(C=100), inputs * np.sqrt(len(inputs))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit(scaled, labels).predict_proba(scaled)
