"""Which rows each replicate of a selection learns from, and which are left to judge it."""

import numpy as np
import pandas as pd

from anidash.data.problem import Problem
from anidash.errors import InputError

TIME_BLOCKS = 20
FEWEST_UNITS = 4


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
        keys = pd.util.hash_pandas_object(pd.DataFrame(problem.inputs, copy=False), index=False)
        units = pd.factorize(keys)[0]
        if units.max() + 1 >= FEWEST_UNITS:
            return units
    return np.arange(n_rows)


def past_only(units: np.ndarray, n_replicates: int) -> np.ndarray:
    """(row, 1 + replicate) counts in which each replicate sees the units before a cut.

    The cuts lie in the second half of the table, so a row is judged only by networks that know
    nothing of its future. Replicate 0 sees everything.
    """
    n_units = int(units.max()) + 1
    cuts = np.linspace(n_units // 2, n_units, n_replicates, endpoint=False).astype(int)
    return (units[:, None] < np.append(n_units, cuts)).astype(np.uint8)
