"""Everything that is measured about one set of columns, once it has been chosen."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from anidash.parallel.progress import Reporter
from anidash.selection.changes import Changes, measure
from anidash.selection.decision import Decision
from anidash.selection.model import Parts, fit_final
from anidash.selection.path import Path
from anidash.selection.scoring import Trial
from anidash.selection.study import Study
from anidash.selection.tolerances import tolerances
from anidash.selection.workspace import widened

SHARES = "balanced_accuracy", "auc"


@dataclass(frozen=True)
class Answer:
    items: np.ndarray
    parts: Parts
    figures: dict[str, float]
    """As a `Trial`'s, with "error_reach" and "score_reach": half the widths of their intervals."""
    changes: Changes
    alone: dict[int, float]
    jointly: dict[int, float]
    """Tolerances, by position in X."""


def answer(
    study: Study, decision: Decision, place: np.ndarray, first: list[int], report: Reporter
) -> Answer:
    """``place`` orders the items, and those in ``first`` are measured whatever their place."""
    items, judge, card = decision.items, decision.judge, study.judge.card
    if not items.any():
        return Answer(items, [], figures_of(study, card.guessing, {}), Changes(), {}, {})
    changes = measure(judge, study.bases, items, place, first, report.part(0, 0.3))
    space, n_jobs = study.space.narrowed(items), judge.n_jobs
    assert judge.blend is not None
    own = report.part(0.3, 0.85).translated(partial(widened, used=items))
    final = fit_final(space, study.judge, judge.blend, decision.handicaps, own)
    positions = study.space.positions(items)
    positions = positions[np.argsort(place[study.item_of[positions]], kind="stable")]
    scale = study.problem.encoder.scale
    scales = {int(j): float(scale[j]) for j in positions if np.isfinite(scale[j])}
    widths = tolerances(space, final, scales, judge.seed, n_jobs, report.part(0.85, 1))
    figures = figures_of(study, card(final.prediction), decision.optimism)
    return Answer(items, final.blends[-1], figures, changes, *widths)


def on_all_columns(study: Study, path: Path, report: Reporter) -> dict[str, float]:
    """The figures to set beside the answer's: of models on all items, fitted with as much care."""
    widest, best, judge = path.steps[-1], path.trials[-1], study.judge
    # Screened items were chosen on the rows that would judge them.
    if path.signal and widest.items.all():
        final = fit_final(study.space, judge, widest.blend, {}, report, final=False)
        best = min(best, judge.card(final.prediction), key=lambda trial: trial.figures["loss"])
    return figures_of(study, best, {})


def figures_of(study: Study, trial: Trial, optimism: dict[str, float]) -> dict[str, float]:
    figures = {key: value + optimism.get(key, 0) for key, value in trial.figures.items()}
    for key in set(figures) - {"score"}:
        figures[key] = float(
            np.clip(
                figures[key],
                0,
                1 if key in SHARES or (key == "error" and study.space.classes) else np.inf,
            )
        )
    return figures | {
        f"{key}_reach": value for key, value in study.judge.card.reaches(trial).items()
    }
