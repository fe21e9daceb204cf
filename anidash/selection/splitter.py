"""The user's own cross-validation, from a scikit-learn splitter or a list of splits."""

from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv
from sklearn.utils.metadata_routing import get_routing_for_object

from anidash.data.frames import as_frame
from anidash.errors import InputError
from anidash.phrases import counted
from anidash.stats.folds import TIME_BLOCKS, Folds, Plan
from anidash.targets.problem import Problem

MAX_SPLITS, MIN_TRAINING_ROWS, MIN_HELD_OUT_ROWS = 100, 5, 10


def plan_from(cv: Any, problem: Problem, X: Any, y: Any, groups: Any) -> Plan:
    """The splitter sees the table as it was given. Rows with no target then leave its splits.

    If every split trains only on rows before those that it holds out, the plan is in time order.
    """
    n_given, n_rows = len(as_frame(X)), len(problem.rows)
    splits = _splits(cv, problem, X, y, groups)
    masks = np.zeros((2, len(splits), n_given), bool)
    try:
        for fold, (training, held_out) in enumerate(splits):
            masks[0, fold, np.asarray(training)] = masks[1, fold, np.asarray(held_out)] = True
    except (IndexError, TypeError, ValueError):
        raise InputError(
            f"cv must give pairs of training and test positions among {n_given:,} rows; correct it."
        ) from None
    training, held_out = masks[:, :, problem.rows]
    _check(training, held_out)
    folds, rows = Folds(training, held_out, _repeats(held_out)), np.arange(n_rows)
    in_time = bool(((training * rows).max(axis=1) < held_out.argmax(axis=1)).all())
    units = rows if problem.groups is None else problem.groups
    if in_time and problem.groups is None:
        # Stretches of neighbours, none of which crosses the edge of a fold.
        edges = np.diff(np.vstack([held_out, rows * TIME_BLOCKS // n_rows]), prepend=0).any(axis=0)
        units = pd.factorize(edges.cumsum())[0]
    return Plan("cv", units, rows if in_time else None, chosen=False, folds=folds)


def _splits(cv: Any, problem: Problem, X: Any, y: Any, groups: Any) -> list:
    try:
        splitter = check_cv(cv, y, classifier=problem.target.classes is not None)
        # A splitter that has no use for groups warns of them.
        takes_groups = get_routing_for_object(splitter).consumes("split", ["groups"])
        given = groups if takes_groups or not hasattr(splitter, "get_metadata_routing") else None
        splits = list(islice(splitter.split(X, y, given), MAX_SPLITS + 1))
    except (TypeError, ValueError) as error:
        cause = " ".join(str(error).split())[:160].rstrip(".")
        raise InputError(
            f"cv cannot split this table ({cause}); correct it, or give another."
        ) from None
    if not 0 < len(splits) <= MAX_SPLITS:
        raise InputError(
            f"cv gives {'too many' if splits else 'no'} splits; give from 1 to {MAX_SPLITS}."
        )
    return splits


def _check(training: np.ndarray, held_out: np.ndarray) -> None:
    if (overlap := (training & held_out).sum(axis=1)).any():
        raise InputError(
            f"cv tests on {counted(overlap.max(), 'row')} that the same split trains on, so its "
            "error would be too low; keep them apart."
        )
    sizes = held_out.sum(axis=1)
    if held_out.any(axis=0).sum() < MIN_HELD_OUT_ROWS or np.median(sizes) < 2 or not sizes.all():
        raise InputError(
            "cv holds out too few rows to measure an error; hold out at least "
            f"{MIN_HELD_OUT_ROWS} in all, and several in each split."
        )
    if training.sum(axis=1).min() < MIN_TRAINING_ROWS:
        raise InputError(
            f"cv leaves a split too few rows to train on; leave at least {MIN_TRAINING_ROWS}."
        )


def _repeats(held_out: np.ndarray) -> np.ndarray:
    """(fold,): a new repeat begins where a fold holds out a row that this repeat already has."""
    repeats, seen = [], np.zeros(held_out.shape[1], bool)
    for rows in held_out:
        starts_again = bool((seen & rows).any())
        seen = rows if starts_again else seen | rows
        repeats.append(starts_again)
    return np.cumsum(repeats)
