"""A selection in numbers and sentences: the error curve, the summary and the cautions."""

import numpy as np
import pandas as pd

from anidash.data.columns import counted, listing
from anidash.data.problem import Problem
from anidash.selection.decision import CLEARLY, Decision
from anidash.selection.search import Search
from anidash.selection.workspace import Workspace

RARE_CLASS = 0.2
"""A class is rare if it has less than this share of an even part."""


def curve(space: Workspace, found: Search, chosen: int) -> pd.DataFrame:
    """Held-out error for each number of columns, from none (the constant) upwards."""
    trainer = space.trainer
    predictions = {0: trainer.constant} | {r.size: r.stage.prediction for r in found.rounds[::-1]}
    rows = [
        {
            "k": size,
            "error": trainer.error(prediction),
            "standard_error": space.standard_error(trainer.row_errors(prediction, trainer.targets)),
            "loss": trainer.mean(space.losses(prediction)),
            "balanced_accuracy": balanced_accuracy(space, prediction),
        }
        for size, prediction in predictions.items()
    ]
    table = pd.DataFrame(rows)
    return table.assign(
        constant_error=trainer.error(trainer.constant),
        trees_error=trainer.error(found.forests.prediction),
        chosen=table.index == (table["k"] - chosen).abs().idxmin(),
    )


def balanced_accuracy(space: Workspace, prediction: np.ndarray) -> float:
    """The mean over classes of the share of their held-out rows that are right; NaN for values."""
    if not space.template.softmax:
        return np.nan
    trainer = space.trainer
    weights = trainer.targets * trainer.sample.weights[trainer.scored, None]
    totals = weights.sum(axis=0)
    right = (1 - trainer.row_errors(prediction, trainer.targets)) @ weights
    return float(np.mean(right[totals > 0] / totals[totals > 0]))


def spoken(error: float, metric: str) -> str:
    if metric == "error rate":
        return f"{error:.1%}"
    return f"{error:,.0f}" if 1000 <= error < 1e12 else f"{error:.3g}"


def summary(n_kept: int, n_columns: int, metric: str, error: float, constant: float) -> str:
    guessing = spoken(constant, metric)
    if not n_kept:
        return (
            f"Keep none of the {counted(n_columns, 'column')}. Guessing gives {metric} {guessing}."
        )
    return (
        f"Keep {n_kept:,} of {counted(n_columns, 'column')}. The held-out {metric} is "
        f"{spoken(error, metric)}; guessing gives {guessing}."
    )


def cautions(
    problem: Problem, space: Workspace, found: Search, decision: Decision, in_time: bool
) -> list[str]:
    """What limits the trust that this selection deserves."""
    trainer, metric, notes = space.trainer, problem.target.metric, []
    ours, trees = found.nearest(len(decision.kept)).stage.prediction, found.forests.prediction
    if decision.basis == "nobody":
        notes.append(
            "Nothing predicts the target better than a constant, so there is no evidence for any "
            "column; more rows may reveal a weak signal."
        )
    elif decision.basis == "trees":
        notes.append(
            f"Only the trees do better than a constant ({metric} "
            f"{spoken(trainer.error(trees), metric)}), so the kept columns are those that they "
            "lean on; predict with a tree model, not with this one."
        )
    elif space.worse(space.losses(ours), space.losses(trees), *CLEARLY) and (
        trainer.error(trees) < trainer.error(ours)
    ):
        both = trainer.error(trees), trainer.error(ours) + decision.optimism
        errors = " against ".join(spoken(error, metric) for error in both)
        notes.append(
            f"Trees on all columns do clearly better than the networks ({metric} {errors}), "
            "so a column that the networks drop may still help a tree model."
        )
    classes = problem.target.classes
    if classes is not None:
        shares = problem.weights @ problem.target.values
        rare = shares < RARE_CLASS * len(problem.weights) / len(classes)
        if rare.any():
            notes.append(
                f"Few rows are of class {listing(classes[rare], 'or')}, so read the balanced "
                "accuracy; weigh the classes equally if each matters as much."
            )
    if in_time and (np.diff(space.units) < 0).any():
        notes.append(
            "The groups overlap in time, so the error is for new groups and not for the future; "
            "to judge on later rows, leave the groups out."
        )
    if np.ptp(problem.weights) > 0:
        notes.append("Errors are weighted as the rows are.")
    return notes
