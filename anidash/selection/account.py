"""A selection as a whole: its curve of error, and what limits the trust that it deserves."""

import numpy as np
import pandas as pd

from anidash.phrases import listing
from anidash.selection.choose import noise_of
from anidash.selection.decision import Decision
from anidash.selection.learners import ani
from anidash.selection.path import Path
from anidash.selection.scoring import Trial
from anidash.selection.study import Study

RARE_CLASS = 0.2
"""A class is rare if it has less than this share of an even part."""


def curve(study: Study, path: Path, decision: Decision, place: np.ndarray) -> pd.DataFrame:
    """A row for each size, from none upwards. ``place`` orders the columns of X."""
    card, names, order = study.judge.card, study.problem.names, np.argsort(place, kind="stable")

    def row(columns: np.ndarray, trial: Trial, optimism: dict[str, float]) -> dict[str, object]:
        figures = {key: value + optimism.get(key, 0) for key, value in trial.figures.items()}
        return {
            "k": int(columns.sum()),
            "error": figures["error"],
            "standard_error": float(noise_of(trial.errors, card.unit_shares)),
            "loss": figures["loss"],
            "balanced_accuracy": figures.get("balanced_accuracy", np.nan),
            "score": figures["score"],
            "cost": study.constraints.cost(columns) if study.constraints.priced else np.nan,
            "columns": [names[j] for j in order[columns[order]]],
        }

    rows = [row(np.zeros(len(names), bool), card.guessing, {})]
    rows += [
        row(study.columns(step.items), trial, {})
        for step, trial in zip(path.steps, path.trials, strict=True)
    ]
    if not path.steps[-1].items.all():
        # The widest step stands for all columns: its screening was done inside the folds.
        rows.append(row(study.columns(np.ones(len(study.space), bool)), path.trials[-1], {}))
    blend = decision.judge.blend
    trial = card.guessing if blend is None else card(blend.prediction)
    chosen = row(study.columns(decision.items), trial, decision.optimism)
    table = pd.DataFrame([*(own for own in rows if own["k"] != chosen["k"]), chosen])
    trees = path.steps[-1].blend.parts.get("trees")
    return table.sort_values("k", ignore_index=True).assign(
        constant_error=card.guessing.figures["error"],
        trees_error=np.nan if trees is None else card(trees.prediction).figures["error"],
        chosen=lambda table: table["k"] == chosen["k"],
    )


def relevance(path: Path) -> np.ndarray:
    """(item,): σ/σ_j at the widest step that networks judged, or else the root of the merit."""
    for step in path.steps[::-1]:
        if "ani" in step.blend.parts:
            return ani.relevance(step.blend.parts["ani"].memory)
    merit = path.steps[-1].merit
    return np.sqrt(merit / (merit.mean() or 1))


def cautions(study: Study, path: Path, kept: np.ndarray) -> list[str]:
    problem, space, notes = study.problem, study.space, []
    if (classes := problem.target.classes) is not None:
        shares = problem.weights @ problem.target.values
        rare = shares < RARE_CLASS * len(problem.weights) / len(classes)
        if rare.any():
            notes.append(
                f"Few rows are of class {listing(classes[rare], 'or')}, so read the balanced "
                "accuracy; weigh the classes equally if each matters as much."
            )
    if (
        study.settings.time_ordered
        and problem.groups is not None
        and (np.diff(problem.groups) < 0).any()
    ):
        notes.append(
            "The groups overlap in time, so the error is for new groups and not for the future; "
            "to judge on later rows, leave the groups out."
        )
    if np.ptp(problem.weights) > 0:
        notes.append("Errors are weighted as the rows are.")
    if len(space.inputs) < np.count_nonzero(problem.weights):
        notes.append(
            f"The columns were judged, and the model fitted, on a random {len(space.inputs):,} of "
            f"the {len(problem.weights):,} rows."
        )
    if not path.steps[-1].items.all():
        notes.append(
            f"The models saw only the {path.sizes[-1]:,} columns that go best with the target, so "
            "a column that matters only together with others may have been missed."
        )
    if unpriced := study.constraints.unpriced:
        notes.append(f"No cost was given for {listing(unpriced)}, which counted as free.")
    return notes
