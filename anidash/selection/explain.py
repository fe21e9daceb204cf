"""What is measured about a chosen set: each column's gain, leave-one-out changes and swaps."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from anidash.parallel.progress import Reporter
from anidash.results.selection import Difference
from anidash.selection import choose
from anidash.selection.eliminate import Path
from anidash.selection.estimates import difference
from anidash.selection.evaluate import Evaluator, changed
from anidash.selection.metrics import Evaluation, Scorecard
from anidash.selection.search import newcomers

EVERY_SIZE = 20
"""The curve has every size up to this."""
MOST_REMOVED, MOST_ADDED, MOST_SWAPS = 15, 5, 8
"""Each change trains every fold again, so past these numbers only the likeliest are measured."""
COVERED = 0.5
"""A feature that predicts this share of a kept one's variance is worth trying in its place."""
NEAR_COPY = 0.99
"""Swapping such copies changes little but the models' luck, so they get the benefit of doubt."""
MESSAGE = "Measuring what each column adds"


@dataclass(frozen=True)
class Swap:
    partner: int
    rise: Difference
    holds: bool


@dataclass(frozen=True)
class Explanation:
    """By feature, but the tolerances are by position in X."""

    gains: dict[int, tuple[Difference, int]] = field(default_factory=dict)
    """With the number of features that were added together and share it."""
    changes: dict[int, Difference] = field(default_factory=dict)
    swaps: dict[int, Swap] = field(default_factory=dict)
    tolerances: dict[int, float] = field(default_factory=dict)
    joint_tolerances: dict[int, float] = field(default_factory=dict)


def nested_curve(path: Path, every_size: bool, report: Reporter) -> dict[int, Evaluation]:
    """By number of features: the result of each fold's own best ones."""
    curve = {step.size: step.evaluation for step in path.steps}
    gaps = [range(low + 1, min(high, EVERY_SIZE + 1)) for low, high in pairwise(path.sizes)]
    if not every_size:
        return curve
    for index, sizes in enumerate(own for own in gaps if own and own[-1] not in path.between):
        report(index / 5, MESSAGE)
        step = path.step_for(sizes[0])
        sets = [path.ranking[:-1] < size for size in (*sizes, step.size)]
        leader = max(step.blend.parts, key=step.blend.weight)
        *found, whole = Evaluator(path.study, (leader,), step.blend.parts)(
            sets, report.part(index / 5, (index + 1) / 5)
        )
        # Only the leading learner is trained, and the blend's advantage over it is passed on.
        offset = step.evaluation.prediction - whole.prediction
        for size, own in zip(sizes, found, strict=True):
            path.between[size] = path.study.scorecard(
                _valid(own.prediction + offset, path.study.data.classes)
            )
    return dict(sorted((curve | path.between).items()))


def _valid(prediction: np.ndarray, classes: bool) -> np.ndarray:
    if not classes:
        return prediction
    chances = np.maximum(prediction, 1e-9)
    return chances / chances.sum(axis=1, keepdims=True)


def along_the_path(
    path: Path, order: list[int], curve: dict[int, Evaluation]
) -> dict[int, Evaluation]:
    """By how many of the kept features, best first, a point of the curve holds."""
    places = path.ranking[-1][order]
    counts = {int((places < size).sum()): size for size in reversed(curve)}
    return {count: curve[size] for count, size in sorted(counts.items()) if count}


def prefixes(evaluate: Evaluator, order: list[int], report: Reporter) -> dict[int, Evaluation]:
    """The same for a set that does not follow the ranking, whose prefixes are evaluated anew."""
    counts = {
        *range(1, min(len(order), 10)),
        *np.geomspace(1, len(order), 12).round().astype(int).tolist(),
    }
    empty = np.zeros(len(evaluate.study.data), bool)
    sets = [changed(empty, into=order[:count]) for count in sorted(counts)]
    return dict(zip(sorted(counts), evaluate(sets, report), strict=True))


def gains(
    card: Scorecard, order: list[int], points: dict[int, Evaluation], final_loss: float
) -> dict[int, tuple[Difference, int]]:
    """Each feature's share of the fall from the baseline's loss to the ``final_loss``."""
    points = {0: card.baseline} | points
    fall, wanted = card.baseline.loss - points[max(points)].loss, card.baseline.loss - final_loss
    scale = wanted / fall if fall > 0 and wanted > 0 else 1.0
    return {
        feature: (difference(card, points[start], points[end], scale / (end - start)), end - start)
        for start, end in pairwise(points)
        for feature in order[start:end]
    }


def changes_and_swaps(
    evaluate: Evaluator,
    order: list[int],
    ranking: np.ndarray,
    margin: float,
    first: list[int],
    report: Reporter,
) -> tuple[dict[int, Difference], dict[int, Swap]]:
    """``order`` has the kept features, best first. Those in ``first`` are added first."""
    study, card = evaluate.study, evaluate.study.scorecard
    kept = changed(np.zeros(len(ranking), bool), into=order)
    report(0, MESSAGE)
    outs = order[:MOST_REMOVED]
    ins = list(dict.fromkeys([*first, *newcomers(evaluate, kept, ranking, report)]))
    ins = ins[: max(MOST_ADDED, 12 - len(outs), min(len(first), MOST_REMOVED))]
    others = np.flatnonzero(~kept & changed(study.candidates, into=first))
    overlap = study.bases.shares(np.array(order), others)
    pairs = [
        (order[overlap[:, k].argmax()], int(others[k]), overlap[:, k].max())
        for k in np.argsort(-overlap.max(axis=0), kind="stable")[:MOST_SWAPS]
        if overlap[:, k].max() >= COVERED
    ]
    sets = [changed(kept, out=[i]) for i in outs] + [changed(kept, into=[j]) for j in ins]
    base, *found = evaluate([kept, *sets, *(changed(kept, [i], [j]) for i, j, _ in pairs)], report)
    changes = {i: difference(card, own, base) for i, own in zip(outs + ins, found, strict=False)}
    swaps = {}
    for (i, j, share), own in zip(pairs, found[len(sets) :], strict=True):
        errors = -choose.PROOF if share >= NEAR_COPY else choose.PROOF
        swaps[j] = Swap(
            i, difference(card, own, base), evaluate.rise(own, base).non_inferior(margin, errors)
        )
    return changes, swaps
