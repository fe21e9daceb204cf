"""The policy: from a path to the short, the recommended and the safe set.

The projection proposes each set, and held-out rows test it with the real learners.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from anidash.parallel.progress import Reporter
from anidash.results.selection import SIZES, Reason, Size
from anidash.selection.constraints import Constraints
from anidash.selection.credibility import shrink_and_discount
from anidash.selection.margins import Rise, margin_for
from anidash.selection.path import Measured, SelectionPath
from anidash.selection.scorecard import Evaluation
from anidash.selection.search import Search
from anidash.stats.projection import Objective
from anidash.stats.scores import PLAIN_SKILL

SHORT_SHARE = 0.9
"""Of what the safe set gains over the baseline."""
SAFE_SHARE = 0.2
"""Of the margin, and of the features' chance gains."""
Z_GROW = 1.65
"""Standard errors by which a proposed set must pass the margin to be rejected: a test at 5%."""
P_BASELINE, LARGE_GAIN = 0.025, 0.2
"""A set must beat the baseline in a t-test at this level, or by this share of its loss. A target
with a long tail has a large standard error however well it is predicted."""
N_BUDGET_RUNNERS_UP = 2
"""A budget can call for columns that the reference hardly used, of which the projection knows
least. So this many runners-up are measured too, and one wins if it is clearly better."""
REBUILT_SCORE = 0.9
"""With no target, the score with which the recommended set rebuilds each other column."""


@dataclass(frozen=True)
class Offer:
    """A measured set, with the reasons for being in it and for not being in it."""

    measured: Measured
    keep_reason: Reason = "selected"
    drop_reason: Reason = "non_inferior"

    @property
    def features(self) -> np.ndarray:
        return self.measured.features


Offered = dict[Size, Offer]
Announce = Callable[[np.ndarray], None]
"""It is given a set that a search has found, before that is measured."""


def choose(
    path: SelectionPath, limits: Constraints, report: Reporter, announce: Announce
) -> Offered:
    """The three choices within the limits. A goal leaves only one."""
    study = path.study
    if limits.min_score is not None and (
        study.rebuilds or has_signal(offers_without_limits(path, report))
    ):
        choice = _reaching_goal(path, limits.min_score, report)
        if choice and limits.allow(study.columns(choice.features)):
            return dict.fromkeys(SIZES, choice)
    if study.rebuilds and limits.limited:
        return dict.fromkeys(SIZES, _within_limits(path, limits, report, announce))
    choices = offers_without_limits(path, report)
    over = [size for size in SIZES if not limits.allow(study.columns(choices[size].features))]
    return choices | (
        dict.fromkeys(over, _within_limits(path, limits, report, announce)) if over else {}
    )


def has_signal(choices: Offered) -> bool:
    return choices["recommended"].drop_reason != "no_signal"


def offers_without_limits(path: SelectionPath, report: Reporter) -> Offered:
    """The three choices with no limit and no goal."""
    if "offers" not in path.cache:
        make = _without_target if path.study.rebuilds else _with_target
        path.cache["offers"] = make(path, report)
    return path.cache["offers"]


def _with_target(path: SelectionPath, report: Reporter) -> Offered:
    """The safe set is tested against the reference, and the recommended set against the safe
    one."""
    study, projected, reference = path.study, path.projected, path.elimination.reference

    def nothing() -> Offered:
        return dict.fromkeys(
            SIZES, Offer(path.measure(study.forced, report), drop_reason="no_signal")
        )

    if not path.elimination.signal:
        return nothing()
    cautious = Objective(SAFE_SHARE * projected.objective.chance)
    proposed = _proposed(path, cautious, SAFE_SHARE * projected.margin)
    reference_result = shrink_and_discount(study, reference.blend.prediction).evaluation
    safe = _grown(path, proposed, reference.active[-1], reference_result, report)

    proposed = _proposed(path, projected.objective, projected.margin)
    # If it must grow, it takes features with no marginal association only if it lacks no others.
    associated = safe.features & ~proposed & path.elimination.associated
    larger = proposed | associated if associated.any() else safe.features
    recommended = _grown(path, proposed, larger, safe.evaluation, report)
    if not _beats_baseline(path, recommended):
        return nothing()

    short = _shortest(path, safe.features, recommended, report)
    kept: Reason = "cheapest" if study.constraints.priced else "selected"
    dropped: Reason = "too_dear" if study.constraints.priced else "non_inferior"
    return {
        "short": Offer(short, kept, dropped if short is recommended else "beyond_short"),
        "recommended": Offer(recommended, kept, dropped),
        "safe": Offer(safe, kept, dropped),
    }


def _without_target(path: SelectionPath, report: Reporter) -> Offered:
    everything = path.study.candidates
    goal = _reaching_goal(path, REBUILT_SCORE, report)
    goal = goal or Offer(path.measure(everything, report))
    short = _shortest(path, everything, goal.measured, report)
    shorter = goal if short is goal.measured else Offer(short, drop_reason="beyond_short")
    return {"short": shorter, "recommended": goal, "safe": goal}


def _proposed(path: SelectionPath, objective: Objective, margin: float) -> np.ndarray:
    """The fewest features along the order whose objective is within the margin of the lowest.

    With prices, the cheapest such set that the search finds.
    """
    study, projected = path.study, path.projected
    order = projected.order[: projected.size]
    values = projected.projection.losses_along(order).sum(axis=1)
    values[1:] += objective.chance[order].cumsum()
    values[: max(study.forced.sum(), 1)] = np.inf
    allowed = values.min() + margin
    features = projected.first(int(np.argmax(values <= allowed)))
    if not study.constraints.priced:
        return features
    # The short set's wide margin is spent once, and not again on each feature that leaves.
    least_gains = _least_gains(path, min(margin, projected.margin))
    search = _search(path, Objective(objective.chance + least_gains))
    return search.lowest_price(features, study.costs, allowed + least_gains @ features)


def _least_gains(path: SelectionPath, margin: float) -> np.ndarray:
    """(feature,): what each must gain to enter a set that a search finds.

    A search compares many sets, and soon finds a cheap feature worth its price. So a feature with
    no marginal association must gain the whole margin.
    """
    return margin * np.where(path.elimination.associated | path.study.rebuilds, SAFE_SHARE, 1)


def _grown(
    path: SelectionPath,
    features: np.ndarray,
    larger: np.ndarray,
    larger_result: Evaluation,
    report: Reporter,
) -> Measured:
    """The set itself, or failing that one halfway along the order to the ``larger`` set.

    Either must cost less than the larger set, and not be clearly worse than its result on held-out
    rows. Otherwise the answer is the larger set.
    """
    costs, order = path.study.costs, path.projected.order
    lacking = order[(larger & ~features)[order]]
    # Halfway on a logarithmic scale, as the steps of the elimination are.
    n_more = round(np.sqrt(features.sum() * (features.sum() + len(lacking)))) - features.sum()
    halfway = features | path.study.data.mask(lacking[: max(n_more, 1)])
    for candidate in features, halfway:
        if costs @ candidate < costs @ larger:
            measured = path.measure(candidate, report)
            if not _clearly_worse(path, measured.evaluation, larger_result):
                return measured
    return path.measure(larger, report)


def _clearly_worse(path: SelectionPath, evaluation: Evaluation, larger_result: Evaluation) -> bool:
    """Over all, or for any one of several targets. A few units cannot show even a plain loss."""
    card, max_loss = path.study.scorecard, path.study.settings.max_loss
    if (
        evaluation.kind_loss > larger_result.kind_loss + PLAIN_SKILL / 2 * card.baseline.kind_loss
        and path.study.data.is_clustered
    ):
        return True
    if Rise.of(evaluation.losses, larger_result.losses, card.shares).clearly_over(
        path.margin, Z_GROW
    ):
        return True
    pairs = zip(
        larger_result.target_losses @ card.shares,
        card.baseline.target_losses @ card.shares,
        strict=True,
    )
    margins = np.maximum([margin_for(*pair, max_loss) for pair in pairs], path.margin)
    return Rise.of(evaluation.target_losses, larger_result.target_losses, card.shares).clearly_over(
        margins, Z_GROW
    )


def _beats_baseline(path: SelectionPath, measured: Measured) -> bool:
    """In squared loss; or very clearly in the error, since one heavy row can rule the former.

    The gain comes from the events, so they give the t-test its degrees of freedom. A scorer has no
    say, since accuracy can miss a real signal.
    """
    card, evaluation = path.study.scorecard, measured.evaluation
    squared = Rise.of(card.baseline.unit_losses, evaluation.unit_losses, card.unit_shares)
    error = Rise.of(card.baseline.errors, evaluation.errors, card.unit_shares)
    critical = stats.t.isf(P_BASELINE, max(path.study.data.n_events - 1, 1))
    large = evaluation.kind_loss < (1 - LARGE_GAIN / measured.claimed) * card.baseline.kind_loss
    trusted = [path.elimination.steps[0].evaluation, *[evaluation] * path.study.data.is_clustered]
    plainly = any(map(card.plainly_beats_baseline, trusted))
    return (
        large or plainly or squared.clearly_over(0, critical) or error.clearly_over(0, 2 * Z_GROW)
    )


def _shortest(
    path: SelectionPath, safe: np.ndarray, recommended: Measured, report: Reporter
) -> Measured:
    """The fewest features that have most of the safe set's projected gain."""
    projection, costs = path.projected.projection, path.study.costs
    baseline, best = (projection.losses(features).sum() for features in (safe & False, safe))
    lowest = projection.losses(path.projected.first(path.projected.size)).sum()
    margin = best - lowest + (1 - SHORT_SHARE) * (baseline - best)
    features = _proposed(path, Objective(np.zeros(len(safe))), margin)
    if costs @ features >= costs @ recommended.features:
        return recommended
    return path.measure(features, report)


def _within_limits(
    path: SelectionPath, limits: Constraints, report: Reporter, announce: Announce
) -> Offer:
    """The lowest loss within the limits. No room or money goes on a negligible gain."""
    study, projected = path.study, path.projected
    search = _search(path, projected.objective, limits)
    fits = (search.limits >= search.usage[:, projected.order].cumsum(axis=1).T).all(axis=1)
    start = search.filled(projected.first(min(int(fits.sum()), projected.size)), search.candidates)
    # What the limits leave unexplained is noise to every feature that might join.
    loss, lowest, baseline = (
        float(search.projection.losses(features).sum())
        for features in (start, projected.first(projected.size), projected.first(0))
    )
    chance = projected.objective.chance + projected.chance_per_loss * max(loss - lowest, 0)
    margin = max(projected.margin, margin_for(loss, baseline, study.settings.max_loss))
    search = replace(search, objective=Objective(chance + _least_gains(path, margin)))
    features = search.lowest_loss(start)
    announce(features)
    measured = path.measure(features, report)
    runners_up = (
        search.runners_up(features, N_BUDGET_RUNNERS_UP) if np.isfinite(limits.budget) else []
    )
    for runner_up in runners_up:
        other = path.measure(runner_up, report)
        rise = Rise.of(measured.evaluation.losses, other.evaluation.losses, study.scorecard.shares)
        measured = other if rise.clearly_over(0, Z_GROW) else measured
    if not study.rebuilds and not _beats_baseline(path, measured):
        measured = path.measure(study.forced, report)
    return Offer(measured, "best_within_limits", "over_limit")


def _reaching_goal(path: SelectionPath, goal: float, report: Reporter) -> Offer | None:
    """The fewest or cheapest features whose held-out score reaches the goal for every target."""
    study, projected, card = path.study, path.projected, path.study.scorecard
    projection, reference = projected.projection, path.elimination.reference
    allowed, features = card.perfect_score - goal, projected.first(projected.size)

    # A target's shortfall runs from the reference's to the baseline's as its projected loss does.
    best, worst = (projection.losses(mask) for mask in (features, features & False))
    low, high = reference.evaluation.shortfalls, card.baseline.shortfalls
    if len(low) < len(best):
        best, worst = best.sum(keepdims=True), worst.sum(keepdims=True)

    def excess(losses: np.ndarray) -> np.ndarray:
        losses = losses if len(best) > 1 else losses.sum(axis=-1, keepdims=True)
        shortfalls = low + (high - low) * (losses - best) / np.maximum(worst - best, 1e-300)
        return np.maximum(shortfalls - allowed, 0).sum(axis=-1)

    objective = Objective(
        np.zeros(len(features)), lambda losses: excess(losses) + 1e-3 * losses.sum(axis=-1)
    )
    order = projected.order[: study.candidates.sum()].copy()
    if len(best) > 1:
        order[: projected.size] = projection.backward_order(
            features, study.forced, objective, study.costs
        )

    def first(size: int) -> np.ndarray:
        return study.data.mask(order[:size])

    def reaches(candidate: np.ndarray) -> bool:
        return bool(path.measure(candidate, report).evaluation.shortfalls.max() <= allowed)

    misses = excess(projection.losses_along(order[: projected.size]))
    fewest, most = max(int(study.forced.sum()), 1), projected.size
    size = first_passing(fewest, most, int(misses.argmin()), lambda size: reaches(first(size)))
    if size is None:
        return None
    found = first(size)
    if study.constraints.priced or len(best) > 1:
        search = _search(path, objective)
        cheaper = search.lowest_price(
            found, study.costs, max(search.value(found), 1e-3 * worst.sum())
        )
        found = cheaper if reaches(cheaper) else found
    return Offer(path.measure(found, report), "reaches_goal", "beyond_goal")


def first_passing(fewest: int, most: int, guess: int, passes: Callable[[int], bool]) -> int | None:
    """The smallest size that passes, if larger ones do too. Steps double from a guess, then halve.

    >>> first_passing(1, 50, 9, lambda size: size >= 13), first_passing(1, 50, 9, lambda _: False)
    (13, None)
    """
    failed, passed, size, step = fewest - 1, most + 1, min(max(guess, fewest), most), 1
    while passed - failed > 1:
        if passes(size):
            passed, size = size, max(size - step, (failed + size) // 2)
        else:
            failed, size = size, min(size + step, (size + passed + 1) // 2, passed - 1)
        step *= 2
    return passed if passed <= most else None


def _search(path: SelectionPath, objective: Objective, limits: Constraints | None = None) -> Search:
    study, projection = path.study, path.projected.projection
    usage = np.array(
        [np.bincount(study.feature_of + 1, minlength=len(study.data) + 1)[1:], study.prices]
    )
    room = np.full(2, np.inf)
    if limits is not None:
        # A column that is kept by force takes up room even if no model can use it.
        forced = study.columns(study.forced)
        unusable = np.array([forced.sum(), limits.cost(forced)]) - usage @ study.forced
        room = np.array([limits.max_features, limits.budget * (1 + 1e-9)]) - unusable
    return Search(
        projection, objective, study.candidates & projection.scope, study.forced, usage, room
    )
