"""A chosen set, with what is needed to go on judging it honestly."""

from dataclasses import dataclass, field, replace

import numpy as np

from anidash.parallel.progress import Reporter
from anidash.selection.blending import judge_together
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


def settled(
    study: Study, path: Path, items: np.ndarray, report: Reporter, limited: bool = False
) -> Decision:
    """The decision for these items, with the optimism of sets of their size.

    That is the gap between the folds' own sets and one that was chosen on all rows. A ``limited``
    set can be much better or worse than the folds' for other reasons. Each fold then borrows the
    next one's set instead, whose choice its held-out rows had a part in.
    """
    if not items.any():
        return Decision(items, study.judge, {})
    index, space = path.covering(items.sum()), study.space
    step, judge = path.steps[index], replace(study.judge, earlier=path.steps[index].blend.parts)
    judge = judge.around(items, report)
    seen = judge.blend
    if limited:
        learners = {name: study.judge.learners[name] for name in step.blend.parts}
        borrowed = np.roll(step.live[:-1], 1, axis=0)
        seen = judge_together(
            space,
            borrowed,
            learners,
            step.blend.parts,
            True,
            judge.seed,
            judge.n_jobs,
            report.part(1, 1),
        )
    assert seen is not None
    honest, flattered = path.trials[index].figures, judge.card(seen.prediction).figures
    flatters = honest["loss"] > flattered["loss"]
    optimism = {key: flatters * (honest[key] - flattered[key]) for key in honest}
    gaps = {
        name: max(
            space.held.loss(step.blend.parts[name].prediction) - space.held.loss(part.prediction), 0
        )
        for name, part in seen.parts.items()
        if name in step.blend.parts
    }
    handicaps = {
        name: gaps.get(name, max(gaps.values(), default=0)) for name in study.judge.learners
    }
    return Decision(items, judge, optimism, handicaps, limited)


def moved(study: Study, decision: Decision, items: np.ndarray, report: Reporter) -> Decision:
    judge = replace(study.judge, earlier=decision.judge.earlier).around(items, report)
    return replace(decision, items=items, judge=judge)
