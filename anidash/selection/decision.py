"""A chosen set, with what is needed to go on judging it honestly."""

from dataclasses import dataclass, field, replace

import numpy as np

from anidash.core.progress import Reporter
from anidash.selection.judging import Judge
from anidash.selection.path import Path
from anidash.selection.study import Study

NEXT_TO_NOTHING = 0.2
"""Of the loss that may be given up."""


@dataclass(frozen=True)
class Decision:
    items: np.ndarray
    judge: Judge
    """With the models that were trained nearest to these items."""
    optimism: dict[str, float]
    """What turns figures for the fixed set, whose rows helped to choose it, into honest ones."""
    handicaps: dict[str, float] = field(default_factory=dict)
    """The same for each learner's loss. The one that picked the items is flattered most."""
    limited: bool = False
    """Whether a limit or a price, and not the curve alone, settled the set."""


def settled(study: Study, path: Path, items: np.ndarray, report: Reporter) -> Decision:
    """The decision for a set that the elimination gave, with the optimism of sets of its size."""
    if not items.any():
        return Decision(items, study.judge, {})
    index = path.covering(items.sum())
    judge = replace(study.judge, earlier=path.steps[index].blend.parts).around(items, report)
    assert judge.blend is not None
    honest, fixed = path.trials[index].figures, judge.card(judge.blend.prediction).figures
    flatters = honest["loss"] > fixed["loss"]
    optimism = {key: flatters * (honest[key] - fixed[key]) for key in fixed}
    nested, held = path.steps[index].blend.parts, study.space.held
    gaps = {
        name: max(held.loss(nested[name].prediction) - held.loss(part.prediction), 0)
        for name, part in judge.blend.parts.items()
        if name in nested
    }
    usual = max(gaps.values(), default=0)
    return Decision(
        items, judge, optimism, {name: gaps.get(name, usual) for name in study.judge.learners}
    )


def moved(study: Study, decision: Decision, items: np.ndarray, report: Reporter) -> Decision:
    judge = replace(study.judge, earlier=decision.judge.earlier).around(items, report)
    return replace(decision, items=items, judge=judge)
