"""The error against the number of columns.

Sets on offer have measured figures. Between them the curve has the shape of the projected loss, and
beyond them it joins the steps of the elimination.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from anidash.results.selection import CurvePoint
from anidash.selection.estimates import metrics_of
from anidash.selection.margins import standard_error
from anidash.selection.path import Measured, SelectionPath
from anidash.selection.scorecard import Evaluation, Scorecard
from anidash.selection.study import Study

MAX_CONSECUTIVE_SIZE = 20
"""The curve has every size up to this. Then each is a third larger than the last."""


@dataclass(frozen=True)
class Curve:
    """Gives a figure to any set, from the sets that were measured."""

    path: SelectionPath
    anchors: list[Measured]
    """The baseline and the measured sets, in order of their projected gain."""
    gains: list[float]
    beyond: list[tuple[int, Evaluation]]
    """The size and the result of the last anchor, and of each larger step of the elimination."""

    @classmethod
    def through(
        cls,
        path: SelectionPath,
        offers: Iterable[Measured],
        careful: Callable[[Evaluation], Evaluation],
    ) -> "Curve":
        baseline = Measured(path.study.forced & False, None, path.study.scorecard.baseline)
        anchors = sorted(
            [baseline, *offers],
            key=lambda anchor: (projected_gain(path, anchor.features), anchor.size),
        )
        last, steps = anchors[-1], path.elimination.steps[::-1]
        beyond = [(step.size, careful(step.evaluation)) for step in steps if step.size > last.size]
        gains = [projected_gain(path, anchor.features) for anchor in anchors]
        return cls(path, anchors, gains, [(last.size, last.evaluation), *beyond])

    def estimate(self, features: np.ndarray, gain: float | None = None) -> Measured:
        """A measured set as it is. Any other is interpolated, and has no models."""
        for anchor in self.anchors:
            if (anchor.features == features).all():
                return anchor
        card = self.path.study.scorecard
        gain = projected_gain(self.path, features) if gain is None else gain
        if gain < self.gains[-1]:
            known = [anchor.evaluation for anchor in self.anchors]
            evaluation = _interpolated(card, gain, self.gains, known)
        else:
            sizes, known = map(list, zip(*self.beyond, strict=True))
            evaluation = _interpolated(card, features.sum(), sizes, known)
        return Measured(features, None, evaluation)

    def points(self) -> list[CurvePoint]:
        """A point for the first k features of the order, from none to all."""
        study, projected = self.path.study, self.path.projected
        losses = projected.projection.losses_along(projected.order[: projected.size]).sum(axis=1)
        gains, place = on_measure_scale(study, losses, losses[0]), places(study, projected.order)
        sizes, size = (
            {0, int(study.candidates.sum()), *(size for size, _ in self.beyond)},
            int(study.forced.sum()),
        )
        while size < study.candidates.sum():
            sizes.add(size)
            size += 1 if size < MAX_CONSECUTIVE_SIZE else size // 3
        found = [
            self.estimate(projected.first(size), float(gains[min(size, len(gains) - 1)]))
            for size in sorted(sizes)
        ]
        return [
            point(study, study.columns(result.features) & result.features.any(), place, result)
            for result in found
        ]


def point(study: Study, columns: np.ndarray, place: np.ndarray, result: Measured) -> CurvePoint:
    """For a mask of columns, which are listed by their ``place``."""
    card, limits, order = study.scorecard, study.constraints, np.argsort(place, kind="stable")
    return CurvePoint(
        columns=tuple(study.problem.names[j] for j in order[columns[order]]),
        metrics=metrics_of(card, result.evaluation),
        standard_error=float(standard_error(result.evaluation.errors, card.unit_shares)),
        cost=limits.cost(columns) if limits.priced else np.nan,
        measured=result.blend is not None or not result.size,
    )


def places(study: Study, order: np.ndarray) -> np.ndarray:
    """(column,): where its feature comes in an order of all features. Other columns come last."""
    return study.by_column(order.argsort(), len(study.problem.names))


def projected_gain(path: SelectionPath, features: np.ndarray) -> float:
    projection = path.projected.covering(path.study.data, features)
    loss, baseline = (projection.losses(mask).sum() for mask in (features, features & False))
    return float(on_measure_scale(path.study, loss, baseline))


def on_measure_scale(study: Study, losses: np.ndarray, baseline: float) -> np.ndarray:
    """From projected losses to gains, on a scale on which the measure that decides is about linear.

    A measure of ranks grows as the correlation does, which is the root of the explained variance.
    """
    gains = np.maximum(baseline - losses, 0)
    of_ranks = study.kind.is_rank_score or "roc_auc" in (study.settings.scoring or "")
    return np.sqrt(gains) if of_ranks else gains


def _interpolated(
    card: Scorecard, x: float, positions: Sequence[float], known: list[Evaluation]
) -> Evaluation:
    """Linearly, between the two known results around ``x``. They come in order.

    Mixing two sets' losses would average some noise away, so their spread is interpolated too.
    """
    place = float(np.interp(x, positions, range(len(known))))
    below, above = known[int(np.floor(place))], known[int(np.ceil(place))]
    mixed, respread = below.towards(above, place % 1), {}
    for name, shares in {
        "losses": card.shares,
        "unit_losses": card.unit_shares,
        "errors": card.unit_shares,
    }.items():
        values = np.array([getattr(result, name) for result in (below, above, mixed)])
        *ends, spread = standard_error(values, shares)
        mean, wanted = values[2] @ shares, np.interp(place % 1, [0, 1], ends)
        respread[name] = mean + (values[2] - mean) * (wanted / (spread or 1))
    return replace(mixed, **respread)


def with_offers(
    points: Iterable[CurvePoint], offers: Iterable[CurvePoint], chosen: CurvePoint
) -> tuple[CurvePoint, ...]:
    """The sets on offer take the place of others of their size. With prices, another point stays
    only if it is better than every cheaper point."""
    offered = {len(point.columns): replace(point, chosen=False) for point in offers}
    offered[len(chosen.columns)] = replace(chosen, chosen=True)
    by_size = {len(point.columns): replace(point, chosen=False) for point in points} | offered
    kept, lowest = [], np.inf
    for point in sorted(
        by_size.values(), key=lambda point: (np.nan_to_num(point.cost), len(point.columns))
    ):
        if (
            np.isnan(point.cost)
            or point.metrics.loss.value < (1 - 1e-9) * lowest
            or len(point.columns) in offered
        ):
            kept.append(point)
            lowest = min(lowest, point.metrics.loss.value)
    return tuple(sorted(kept, key=lambda point: len(point.columns)))
