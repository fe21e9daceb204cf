"""The model that predicts: a blend of carefully fitted learners on the kept columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from anidash.core.progress import Reporter
from anidash.core.workers import run_in_threads
from anidash.selection.blending import Blend, mix
from anidash.selection.judging import Judge
from anidash.selection.learners import ani, linear, own, trees
from anidash.selection.learners.protocol import Model
from anidash.selection.workspace import Workspace

Parts = list[tuple[float, Model]]
"""Models, each with its weight in a blend."""


@dataclass(frozen=True)
class Final:
    prediction: np.ndarray
    """For the held-out rows."""
    blends: list[Parts]
    """One for each fold, and last the one on all rows."""


def fit_final(
    space: Workspace, judge: Judge, quick: Blend, leads: Mapping[str, float], report: Reporter
) -> Final:
    """Fit the learners in ``leads`` on every item of ``space``, which ``quick`` has judged."""
    tasks = [
        partial(judge.learners[name].fit, space, lead, quick.parts[name].memory, judge.seed)
        for name, lead in leads.items()
    ]
    fitted = [one for some in run_in_threads(tasks, judge.n_jobs, report) for one in some]
    weights, prediction = mix(space, [one.prediction for one in fitted])
    blends = [
        [(weight, one.models[fit]) for weight, one in zip(row, fitted, strict=True) if weight]
        for fit, row in enumerate(weights.tolist())
    ]
    return Final(prediction, blends)


def outputs(parts: Parts, inputs: np.ndarray, frame: pd.DataFrame) -> np.ndarray:
    """Probabilities or scaled values, from rows both encoded and as they were given."""
    kinds = {"ani": ani.outputs, "trees": trees.outputs, "linear": linear.outputs}
    kinds["own"] = partial(own.outputs, frame=frame)
    return np.sum(
        [weight * kinds[model["learner"]](model, inputs) for weight, model in parts], axis=0
    )


def name_of(parts: Parts) -> str:
    """Such as "trees + ani", with the weightiest first."""
    totals: dict[str, float] = {}
    for weight, model in parts:
        name = "estimator" if model["learner"] == "own" else model["learner"]
        totals[name] = totals.get(name, 0) + weight
    return " + ".join(sorted(totals, key=lambda name: -totals[name])) or "constant"
