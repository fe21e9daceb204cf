"""What the projection says about a chosen set: each column's share and gain, changes and swaps.

Projected losses give the proportions. Their size comes from held-out rows: the whole fall from the
baseline to the set, and the part of it that the short set has.
"""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.optimize import isotonic_regression

from anidash.results.selection import CurvePoint
from anidash.selection.curve import on_measure_scale
from anidash.selection.estimates import difference
from anidash.selection.path import Measured, SelectionPath
from anidash.stats.figures import Difference, Estimate
from anidash.stats.projection import Projection
from anidash.stats.terms import MAX_COSINES

MIN_OVERLAP = 0.5
"""A feature that predicts this share of a kept one's variance is tried in its place."""
SLOPE_RANGE = 0.6, 2.0
"""How far the measured gain beyond the short set may scale the projected one. It is a difference of
two noisy losses, so more is taken for noise."""
PROJECTION_ERROR = 0.25
"""About how far, as a share of itself, a projected difference can be from a refit's."""


@dataclass(frozen=True)
class Swap:
    partner: int
    rise: Difference
    holds: bool


@dataclass(frozen=True)
class Explanation:
    """By feature."""

    shares: dict[int, float] = field(default_factory=dict)
    gains: dict[int, Difference] = field(default_factory=dict)
    changes: dict[int, Difference] = field(default_factory=dict)
    swaps: dict[int, Swap] = field(default_factory=dict)


def best_first(path: SelectionPath, features: np.ndarray) -> np.ndarray:
    """A set's features in order of use, whatever they cost and whoever put them in."""
    study, projected, size = path.study, path.projected, int(features.sum())
    follows_order = (projected.first(size) == features).all() and size <= projected.size
    if follows_order and not study.forced.any() and not study.constraints.priced:
        return projected.order[:size]
    projection = projected.covering(study.data, features)
    return projection.backward_order(
        features, features & False, projected.objective, np.ones(len(features))
    )


def explain(
    path: SelectionPath,
    measured: Measured,
    order: np.ndarray,
    short: CurvePoint | None,
    in_full: bool,
) -> Explanation:
    """``order`` has the set's features, best first. Unless it is ``in_full``, there are only
    shares."""
    if not len(order):
        return Explanation()
    features, projection = (
        measured.features,
        path.projected.covering(path.study.data, measured.features),
    )
    along = projection.losses_along(order).sum(axis=1)
    scale = _Scale.of(path, measured, along, _size_within(path, order, short), short)
    gains = np.diff(scale.share_at(along))
    shares = isotonic_regression(gains + 1e-12, increasing=False).x
    explanation = Explanation(
        dict(zip(order.tolist(), (shares / shares.sum()).tolist(), strict=True))
    )
    if not in_full:
        return explanation

    def rise_to(loss: float) -> Difference:
        return scale.difference(1 - float(scale.share_at(loss)))

    changed = np.where(
        features,
        projection.without_each(features).sum(axis=1),
        projection.with_each(features).sum(axis=1),
    )
    return replace(
        explanation,
        gains=dict(zip(order.tolist(), map(scale.difference, gains.tolist()), strict=True)),
        changes={j: rise_to(changed[j]) for j in np.flatnonzero(projection.scope).tolist()},
        swaps={
            j: Swap(partner, rise_to(loss), bool(loss <= along[-1] + path.projected.margin))
            for j, partner, loss in _swaps(path, projection, features)
        },
    )


def _size_within(path: SelectionPath, order: np.ndarray, short: CurvePoint | None) -> int:
    """How many features the short set has, if they are the first few of this order; or else 0."""
    study = path.study
    names = set(short.columns if short else ())
    features = study.containing([j for j, name in enumerate(study.problem.names) if name in names])
    size = int(features.sum())
    return size if size < len(order) and features[order[:size]].all() else 0


def _swaps(
    path: SelectionPath, projection: Projection, features: np.ndarray
) -> list[tuple[int, int, float]]:
    """Each other feature that overlaps a kept one, that kept one, and the loss after a swap."""
    study, kept = path.study, np.flatnonzero(features)
    others = np.flatnonzero(~features & study.candidates)
    overlap, found = study.curves.overlap(kept, others), []
    for place, partner in enumerate(kept.tolist()):
        stand_ins = others[(overlap.argmax(axis=0) == place) & (overlap[place] >= MIN_OVERLAP)]
        if len(stand_ins):
            blocks = [_curves_like(path, projection, partner, j) for j in stand_ins.tolist()]
            losses = projection.swapped(features, partner, blocks, stand_ins).sum(axis=1)
            found += [
                (j, partner, loss)
                for j, loss in zip(stand_ins.tolist(), losses.tolist(), strict=True)
            ]
    return found


def _curves_like(
    path: SelectionPath, projection: Projection, partner: int, stand_in: int
) -> np.ndarray:
    """(row, curve): a stand-in's smoothest curves, and those that match its partner's terms."""
    data, basis = path.study.data, projection.basis
    used = np.unique(basis.factors[basis.factors >= 0])
    matching = basis.curves.frequency[used[basis.curves.feature[used] == partner]]
    curves = data.cosines(path.projected.rows, data.mask(stand_in), MAX_COSINES)
    return curves.values[:, (curves.frequency <= 2) | np.isin(curves.frequency, matching)]


@dataclass(frozen=True)
class _Scale:
    """Turns projected losses into parts of the measured fall from the baseline to a set."""

    path: SelectionPath
    baseline: float
    knots: np.ndarray
    """The projected gains of no features, of the short set, and of the whole set."""
    short_share: float
    fall: Difference
    noise: float
    """The set's loss, as a multiple of its fall."""

    @classmethod
    def of(
        cls,
        path: SelectionPath,
        measured: Measured,
        along: np.ndarray,
        n_short: int,
        short: CurvePoint | None,
    ) -> "_Scale":
        card, evaluation = path.study.scorecard, measured.evaluation
        fall = difference(card, card.baseline, evaluation)
        knots = on_measure_scale(path.study, along[[0, n_short, -1]], along[0]) + 1e-30 * np.arange(
            3
        )
        beyond = 1 - knots[1] / knots[2]
        if short and n_short and fall.loss.value > 0:
            seen = (short.metrics.loss.value - evaluation.loss) / fall.loss.value
            beyond = min(np.clip(seen, *np.multiply(SLOPE_RANGE, beyond)), (1 + beyond) / 2)
        gain = card.baseline.kind_loss - evaluation.kind_loss
        return cls(
            path,
            along[0],
            knots,
            1 - beyond,
            fall,
            evaluation.kind_loss / gain if gain > 0 else 1e6,
        )

    def share_at(self, losses: np.ndarray | float) -> np.ndarray:
        """0 at the baseline and 1 at the set. Past the set, it goes on at its last slope."""
        reached, (_, short, whole) = (
            on_measure_scale(self.path.study, np.asarray(losses), self.baseline),
            self.knots,
        )
        beyond = (reached - short) / max(whole - short, 1e-9 * whole) * (1 - self.short_share)
        return np.where(
            reached < short, reached / short * self.short_share, self.short_share + beyond
        )

    def difference(self, share: float) -> Difference:
        """So much of the fall, with its 95% interval.

        If two predictions differ by d and the noise is e, their squared losses differ by d² + 2de.
        That has mean g = E d² and, for normal d, variance 2g² + 4gσ². The whole fall's measured
        interval is scaled by this. A column that gains nothing still moves a refit by about σ²/n.
        """
        card = self.path.study.scorecard
        size = abs(share) + 2 * self.noise / len(card.unit_shares)
        spread = np.sqrt((size**2 + 2 * size * self.noise) / (1 + 2 * self.noise))

        def part(fall: Estimate, spread: float) -> Estimate:
            value = share * max(fall.value, 0)
            width = float(
                np.hypot(
                    spread * (fall.high - fall.value),
                    PROJECTION_ERROR * min(abs(value), abs(fall.value - value)),
                )
            )
            return Estimate(value, value - width, value + width)

        # The rows on which two classifiers disagree grow as the root of d², and so does the
        # variance.
        counts_rows = card.data.classes and card.scorer is None
        return Difference(
            part(self.fall.loss, spread),
            part(self.fall.error, size**0.25 if counts_rows else spread),
        )
