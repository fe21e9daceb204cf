"""The model that predicts: a stack of carefully fitted learners on the kept columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from anidash.learners import linear, networks, splines, trees, user_model
from anidash.learners.dataset import Dataset
from anidash.learners.protocol import Learner, Model
from anidash.learners.stacking import Blend, stack
from anidash.parallel.progress import Reporter
from anidash.parallel.threads import run_in_threads

Parts = list[tuple[float, Model]]
"""Models, each with its weight in a blend."""


@dataclass(frozen=True)
class Final:
    prediction: np.ndarray
    """Out of fold."""
    blends: list[Parts]
    """One for each fold, and last the one on all rows."""


def fit_final(
    data: Dataset,
    learners: Mapping[str, Learner],
    quick: Blend,
    penalties: Mapping[str, float],
    *,
    seed: int,
    n_jobs: int | None,
    report: Reporter,
) -> Final:
    """Fit on every feature of ``data`` the learners that have weight in the ``quick`` blend.

    ``penalties`` holds the selection bias of each learner's cross-validated loss.
    """
    penalty = {name: penalties.get(name, 0.0) for name in quick.parts}
    predictions = [part.prediction for part in quick.parts.values()]
    quick_weights = stack(data, predictions, list(penalty.values()))[0][-1].tolist()
    tasks = {
        name: partial(learners[name].fit, data, weight, True, part.state, seed)
        for (name, part), weight in zip(quick.parts.items(), quick_weights, strict=True)
        if weight
    }
    results = run_in_threads(list(tasks.values()), n_jobs, report)
    fitted = [(name, one) for name, some in zip(tasks, results, strict=True) for one in some]
    weights, prediction = stack(
        data, [one.prediction for _, one in fitted], [penalty[name] for name, _ in fitted]
    )
    blends = [
        [(weight, one.models[fit]) for weight, (_, one) in zip(row, fitted, strict=True) if weight]
        for fit, row in enumerate(weights.tolist())
    ]
    return Final(prediction, blends)


def outputs(parts: Parts, inputs: np.ndarray, frame: pd.DataFrame) -> np.ndarray:
    """Probabilities or scaled values, from rows both encoded and as they were given."""
    kinds = {"ani": networks.outputs, "trees": trees.outputs, "linear": linear.outputs}
    kinds |= {"splines": splines.outputs, "own": partial(user_model.outputs, frame=frame)}
    return np.sum(
        [weight * kinds[model["learner"]](model, inputs) for weight, model in parts], axis=0
    )


def weights_by_learner(parts: Parts) -> tuple[tuple[str, float], ...]:
    """Each learner's total weight, heaviest first."""
    totals: dict[str, float] = {}
    for weight, model in parts:
        name = "estimator" if model["learner"] == "own" else model["learner"]
        totals[name] = totals.get(name, 0) + weight
    return tuple(sorted(totals.items(), key=lambda pair: -pair[1]))
