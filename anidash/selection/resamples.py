"""Which rows each network of a selection learns from, and which are left to judge it.

The networks work in teams. A team learns from one fold's training rows, agrees on its columns, and
is judged by its mean prediction on the rows held out. Bootstrap replicates that each chose their
own columns would not do: their mean would draw on many more than k columns, and flatter any one
set of k.
"""

import numpy as np
import pandas as pd

from anidash.core.training import Sample
from anidash.data.duplicates import row_keys
from anidash.data.problem import Problem
from anidash.errors import InputError
from anidash.validation.folds import split_folds

TIME_BLOCKS = 28
FEWEST_UNITS = 4
TEAM = 3
MOST_FOLDS = 10
ROW_SHARE = 0.8
"""Of its fold's training rows that each network sees, so that a team's members differ."""


def independent_units(problem: Problem, time_ordered: bool, join_copies: bool) -> np.ndarray:
    """A code for each row, shared by rows that must stay on one side of every split."""
    n_rows = len(problem.inputs)
    if problem.groups is not None:
        units = problem.groups
        if units.max() + 1 < FEWEST_UNITS:
            raise InputError(
                f"There are only {units.max() + 1} groups, too few to judge a selection on; "
                f"give at least {FEWEST_UNITS}, and better 20."
            )
        return units
    if time_ordered:
        return np.arange(n_rows) * min(TIME_BLOCKS, n_rows) // n_rows
    if join_copies:
        units = pd.factorize(row_keys(problem.inputs))[0]
        if units.max() + 1 >= FEWEST_UNITS:
            return units
    return np.arange(n_rows)


def team_sample(
    problem: Problem, units: np.ndarray, n_networks: int, in_time: bool, rng: np.random.Generator
) -> tuple[Sample, int]:
    """The sample for about ``n_networks`` networks, and how many of them make a team."""
    n_folds = min(max(round(n_networks / TEAM), 3), MOST_FOLDS, int(units.max()) + 1)
    team = max(round(n_networks / n_folds), 1)
    if in_time:
        masks = folds_in_time(units, n_folds)
    else:
        held_out = np.column_stack(split_folds(units, problem.target.labels, n_folds, rng))
        masks = ~held_out, held_out
    training, held_out = (mask.repeat(team, axis=1) for mask in masks)
    training &= rng.random(training.shape, np.float32) < ROW_SHARE
    return Sample(problem.inputs, problem.target.values, problem.weights, training, held_out), team


def folds_in_time(units: np.ndarray, n_folds: int) -> tuple[np.ndarray, np.ndarray]:
    """(row, fold) masks of training and of held-out rows.

    Each fold holds out a stretch of the table's second half, and trains on its past.
    """
    n_units = int(units.max()) + 1
    cuts = np.unique(np.linspace(n_units // 2, n_units, n_folds + 1).astype(int))
    training = units[:, None] < cuts[:-1]
    return training, ~training & (units[:, None] < cuts[1:])
