"""The error against the number of columns.

Sets on offer have measured figures. Between them the curve has the shape of the projected loss, and
beyond them it joins the steps of the elimination.
"""

from collections.abc import Hashable, Iterable
from dataclasses import astuple, replace

import numpy as np

from anidash.data.target import SURVIVAL
from anidash.results.selection import CurvePoint, Estimate, Metrics
from anidash.selection.estimates import Care, metrics_of
from anidash.selection.margins import standard_error
from anidash.selection.metrics import Evaluation
from anidash.selection.path import Measured, Path
from anidash.selection.study import Study

EVERY_SIZE = 20
"""The curve has every size up to this. Then each is a third larger than the last."""


def point(
    study: Study,
    columns: np.ndarray,
    place: np.ndarray,
    evaluation: Evaluation,
    care: Care = Care(),
) -> CurvePoint:
    """For a mask of columns, which are listed by their ``place``."""
    card = study.scorecard
    names, cost = _names_and_cost(study, columns, place)
    spread = float(standard_error(evaluation.errors, card.unit_shares))
    metrics = metrics_of(card, evaluation, care)
    return CurvePoint(columns=names, metrics=metrics, standard_error=spread, cost=cost)


def _names_and_cost(
    study: Study, columns: np.ndarray, place: np.ndarray
) -> tuple[tuple[Hashable, ...], float]:
    order, limits = np.argsort(place, kind="stable"), study.constraints
    names = tuple(study.problem.names[j] for j in order[columns[order]])
    return names, limits.cost(columns) if limits.priced else np.nan


def progress(study: Study, losses: np.ndarray, baseline: float) -> np.ndarray:
    """From projected losses to a scale on which the measure that decides falls about evenly.

    A measure of ranks grows as the correlation does, which is the root of the explained variance.
    """
    gains = np.maximum(baseline - losses, 0)
    of_ranks = study.problem.target.task == SURVIVAL or "roc_auc" in (study.settings.scoring or "")
    return np.sqrt(gains) if of_ranks else gains


def curve_through(
    path: Path, anchors: list[Measured], care: Care, place: np.ndarray
) -> list[CurvePoint]:
    """A point for the first k features of the order, from none to all."""
    study, projected, card = path.study, path.projected, path.study.scorecard
    projection, n_candidates = projected.projection, int(study.candidates.sum())
    losses = projection.losses_along(projected.order[: projected.size]).sum(axis=1)

    def at(features: np.ndarray, evaluation: Evaluation, care: Care = Care()) -> CurvePoint:
        return point(study, study.columns(features) & features.any(), place, evaluation, care)

    anchors = [Measured(study.forced & False, None, card.baseline), *anchors]
    known = {
        anchor.features.tobytes(): at(anchor.features, anchor.evaluation) for anchor in anchors
    }

    def progress_of(features: np.ndarray) -> float:
        return float(progress(study, projection.losses(features).sum(), losses[0]))

    inner = sorted((progress_of(one.features), one.size, one.features.tobytes()) for one in anchors)
    farthest, largest, last = inner[-1]
    outer = [(float(largest), known[last])] + [
        (step.size, at(step.active[-1], step.evaluation, care))
        for step in path.elimination.steps[::-1]
        if step.size > largest
    ]
    points = []
    for size in _sizes(int(study.forced.sum()), n_candidates, [int(size) for size, _ in outer]):
        features = projected.first(size)
        if (found := known.get(features.tobytes())) is None:
            reached = progress(study, losses[min(size, len(losses) - 1)], losses[0])
            if reached < farthest:
                found = _interpolated(float(reached), [(x, known[key]) for x, _, key in inner])
            else:
                found = _interpolated(size, outer)
            names, cost = _names_and_cost(study, study.columns(features), place)
            found = replace(found, columns=names, cost=cost, measured=False)
        points.append(found)
    return points


def _sizes(n_forced: int, most: int, also: list[int]) -> list[int]:
    sizes, size = {0, most, *also}, n_forced
    while size < most:
        sizes.add(size)
        size += 1 if size < EVERY_SIZE else size // 3
    return sorted(sizes)


def _interpolated(x: float, known: list[tuple[float, CurvePoint]]) -> CurvePoint:
    """Linearly, between the two known points around ``x``. They come in order."""
    position = float(np.interp(x, [at for at, _ in known], range(len(known))))
    below, above = (known[int(end)][1] for end in (np.floor(position), np.ceil(position)))

    def mixed(first: float, second: float) -> float:
        return first + position % 1 * (second - first)

    one, other = below.metrics, above.metrics
    pairs = (one.loss, other.loss), (one.error, other.error), (one.score, other.score)
    loss, error, score = (Estimate(*map(mixed, astuple(a), astuple(b))) for a, b in pairs)
    others = {name: mixed(value, other.others[name]) for name, value in one.others.items()}
    spread = mixed(below.standard_error, above.standard_error)
    return replace(below, metrics=Metrics(loss, error, score, others), standard_error=spread)


def with_offers(
    points: Iterable[CurvePoint], offers: Iterable[CurvePoint], chosen: CurvePoint
) -> tuple[CurvePoint, ...]:
    """The sets on offer take the place of others of their size. With prices, another point stays
    only if it is better than every cheaper one."""
    offered = {len(one.columns): replace(one, chosen=False) for one in offers}
    offered[len(chosen.columns)] = replace(chosen, chosen=True)
    by_size = {len(one.columns): replace(one, chosen=False) for one in points} | offered
    kept, lowest = [], np.inf
    for one in sorted(
        by_size.values(), key=lambda one: (np.nan_to_num(one.cost), len(one.columns))
    ):
        if np.isnan(one.cost) or one.metrics.loss.value < lowest or len(one.columns) in offered:
            kept.append(one)
            lowest = min(lowest, one.metrics.loss.value)
    return tuple(sorted(kept, key=lambda one: len(one.columns)))
