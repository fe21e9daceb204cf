"""Predicting with a weighted blend of fitted models."""

from functools import partial

import numpy as np
import pandas as pd

from anidash.learners import linear, networks, splines, trees, user_model
from anidash.learners.protocol import Model

Parts = list[tuple[float, Model]]
"""Models, each with its weight in a blend."""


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
