"""Judging a guess about the rows by its consequence for a quick model's held-out loss."""

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from anidash.checks.duplicates import MAX_FITTED_ROWS, MAX_SAMPLED_COLUMNS
from anidash.stats.basis import unit
from anidash.stats.folds import N_FOLDS, Folds, Plan, make_folds
from anidash.targets.problem import Problem

MIN_LOSS_RATIO, MIN_SKILL_CHANGE = 1.15, 0.03
"""A plan matters if its loss is this many times that on random rows, and higher by this share of
the baseline's loss. Less is within the noise of cross-validating a small table."""


def changes_the_loss(problem: Problem, plan: Plan) -> bool:
    """Whether randomised trees, which learn alike rows by heart, do worse under the plan."""
    targets, labels, n_rows = problem.target.values, problem.target.labels, len(problem.inputs)
    # A sample would part the rows that are alike. A longer table can afford the guess anyway.
    if n_rows > MAX_FITTED_ROWS:
        return True
    inputs, rng = _most_correlated(problem.inputs, targets), np.random.default_rng(0)
    planned = make_folds(plan.units, labels, N_FOLDS, rng, time_ordered=plan.time_ordered)
    plain = make_folds(np.arange(n_rows), labels, N_FOLDS, rng)
    tested = planned.held_out.any(axis=0)
    loss, plain_loss = (
        _row_losses(inputs, targets, folds)[tested].mean() for folds in (planned, plain)
    )
    return bool(
        loss
        > max(
            MIN_LOSS_RATIO * plain_loss, plain_loss + MIN_SKILL_CHANGE * targets.var(axis=0).sum()
        )
    )


def _most_correlated(inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    strengths = np.square(unit(targets).T @ unit(inputs)).sum(axis=0)
    return inputs[:, np.argsort(-strengths, kind="stable")[:MAX_SAMPLED_COLUMNS]]


def _row_losses(inputs: np.ndarray, targets: np.ndarray, folds: Folds) -> np.ndarray:
    losses, trees = (
        np.zeros(len(targets)),
        ExtraTreesRegressor(16, max_features=0.5, random_state=0),
    )
    for training, held_out in folds:
        trees.fit(
            inputs[training], targets[training] if targets.shape[1] > 1 else targets[training, 0]
        )
        predicted = trees.predict(inputs[held_out]).reshape(held_out.sum(), -1)
        losses[held_out] = np.square(predicted - targets[held_out]).sum(axis=1)
    return losses
