"""The model that predicts: a blend of carefully fitted learners on the kept columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from anidash.parallel.progress import Reporter
from anidash.parallel.threads import run_in_threads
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
    """One for each fold, and last the one on all rows, if there is one."""


def fit_final(
    space: Workspace,
    judge: Judge,
    quick: Blend,
    handicaps: Mapping[str, float],
    report: Reporter,
    final: bool = True,
) -> Final:
    """Fit on every item of ``space``, with the learners that were of use in judging it quickly.

    Unless it is ``final``, networks are not refined and no model is fitted on all rows.
    """
    names = list(quick.parts)
    predictions = [part.prediction for part in quick.parts.values()]
    leads = mix(space, predictions, [handicaps.get(name, 0) for name in names])[0][-1]
    tasks = {
        name: partial(
            judge.learners[name].fit,
            space,
            lead * final,
            final,
            quick.parts[name].memory,
            judge.seed,
        )
        for name, lead in zip(names, leads.tolist(), strict=True)
        if lead
    }
    results = run_in_threads(list(tasks.values()), judge.n_jobs, report)
    fitted = [one for some in results for one in some]
    extra = [
        handicaps.get(name, 0) for name, some in zip(tasks, results, strict=True) for _ in some
    ]
    weights, prediction = mix(space, [one.prediction for one in fitted], extra)
    blends = [
        [(weight, one.models[fit]) for weight, one in zip(row, fitted, strict=True) if weight]
        for fit, row in enumerate(weights[: len(space.folds) + final].tolist())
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
