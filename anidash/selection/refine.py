"""From the path to one set: the size rule, then the local search with the objective at hand.

Without limits the search only trims. Each step records why a feature went or stayed.
"""

from dataclasses import dataclass, replace

import numpy as np

from anidash.parallel.progress import Reporter
from anidash.results.selection import Reason
from anidash.selection import choose
from anidash.selection.constraints import Constraints
from anidash.selection.eliminate import Path
from anidash.selection.evaluate import Evaluator, changed
from anidash.selection.explain import NEAR_COPY
from anidash.selection.metrics import Evaluation
from anidash.selection.search import Objective, Search
from anidash.validation.association import discoveries

COPY = 0.99999
"""A feature of which another predicts this share differs from it by rounding."""
NEGLIGIBLE = 0.2
"""Of the margin."""
DOUBTFUL = -1.5
"""Standard errors by which features with no association must help. They were picked for looking
good on these rows, and the luckiest of a few dozen useless ones reaches about 1."""
FEW = 6
"""In a set this small, each feature is also tested alone. In a larger one they cover for each
other, and that test removes next to nothing for its time."""
TRADE_PROOF = 0.3
"""Standard errors by which a trade within limits must beat the set that the search started from."""


@dataclass(frozen=True)
class Choice:
    features: np.ndarray
    reasons: np.ndarray
    """(feature,): the `Reason` from the test that decided it."""
    searched: bool = False
    """Whether it was found by trading features, and so need not follow the ranking."""
    winners_curse: float = 1.0


def choose_features(path: Path, limits: Constraints, report: Reporter) -> Choice:
    forced = path.study.forced
    if not path.signal:
        return Choice(forced, np.full(len(forced), "no_signal"))
    chosen = path.ranking[-1] < _size(path)
    choice = Choice(chosen, np.where(chosen, "selected", "non_inferior"))
    if limits.min_score is not None:
        return _fewest_for_goal(path, limits, choice, report)
    # Trimming cannot bring a far larger set within a limit, so that work is saved.
    if limits.allow(path.study.columns(chosen & (path.associated | forced))):
        choice = trimmed(path, choice, report.part(0, 0.2))
        choice = without_stand_ins(path, choice, report.part(0.2, 0.3))
        choice = with_sources(path, choice, report.part(0.3, 0.3))
    if limits.budget < np.inf or not limits.allow(path.study.columns(choice.features)):
        return _best_within(path, limits, choice, report.part(0.3, 1))
    return _cheapest(path, limits, choice, report.part(0.3, 1)) if limits.priced else choice


def _size(path: Path) -> int:
    """With several targets, each of them must pass."""
    card = path.study.scorecard
    size = choose.choose_size(path.sizes, path.losses, card.shares, path.margin)
    each = np.array([step.evaluation.target_losses for step in path.steps]).swapaxes(0, 1)
    for losses, baseline in zip(each, card.baseline.target_losses @ card.shares, strict=True):
        best = choose.smoothed(path.sizes, losses @ card.shares).min()
        margin = max(choose.margin_for(best, baseline, path.study.settings.max_loss), path.margin)
        size = max(size, choose.choose_size(path.sizes, losses, card.shares, margin))
    return size


def trimmed(path: Path, choice: Choice, report: Reporter) -> Choice:
    """The one exception to the benefit of the doubt.

    On a flat curve the size is generous, and useless features fill its spare places. So a feature
    that is associated neither with the target, nor with the residuals, nor with a feature that is,
    must show that it helps. So must a copy of a better feature.
    """
    study, chosen, shares = path.study, choice.features, path.study.scorecard.shares
    order, evaluate = np.argsort(path.ranking[-1])[: chosen.sum()], path.evaluator(chosen.sum())
    copies = np.zeros(len(chosen), bool)
    copies[order] = np.tril(study.bases.shares(order, order), -1).max(axis=1) >= COPY
    related = path.associated | study.bases.going_with(path.associated & chosen)
    trusted = chosen & ((related & ~copies) | study.forced)
    if (chosen & ~trusted & ~copies).any():
        links = evaluate.residual_links(trusted, report.part(0, 0.2))
        trusted |= chosen & discoveries(links) & ~copies
    # Past the plateau of the curve, no doubtful feature has helped.
    early = choose.plateau(path.sizes, path.losses @ shares, path.margin / 2)
    doubtful = [feature for feature in order[:early].tolist() if not trusted[feature]]
    best = trusted
    if doubtful:
        counts = np.unique(np.geomspace(1, len(doubtful), 5).round().astype(int)).tolist()
        sets = [changed(trusted, into=doubtful[:count]) for count in [0, *counts]]
        losses = np.array([own.losses for own in evaluate(sets, report.part(0.2, 1))])

        def size_if_unbeaten(features: np.ndarray, evaluation: Evaluation) -> float:
            rise = choose.Rise.of(evaluation.losses, losses, shares)
            passes = features.any() and rise.non_inferior(NEGLIGIBLE * path.margin, DOUBTFUL)
            return features.sum() if passes else np.inf

        search = Search(evaluate, path.ranking[-1], size_if_unbeaten, report.part(1, 1))
        best = search.run(sets[::-1], most_sets=0)
    reasons = np.where(best & ~trusted, "improves", choice.reasons)
    return Choice(
        best, np.where(chosen & ~best, np.where(copies, "duplicate", "no_evidence"), reasons)
    )


def without_stand_ins(path: Path, choice: Choice, report: Reporter) -> Choice:
    """The best single feature, such as a total, can be needless once its parts are in."""
    study, features = path.study, choice.features
    evaluate = path.evaluator(features.sum())
    order = [j for j in np.argsort(path.ranking[-1]).tolist() if features[j]]
    for j in order[::-1] if len(order) <= FEW else ():
        fewer = changed(features, out=[j])
        rise = evaluate.rise(*evaluate([fewer, features], report))
        if fewer.any() and not study.forced[j] and rise.non_inferior(NEGLIGIBLE * path.margin):
            features = fewer
    return Choice(features, np.where(choice.features & ~features, "non_inferior", choice.reasons))


def with_sources(path: Path, choice: Choice, report: Reporter) -> Choice:
    """A noisy copy can outrank its source by chance. In a small set, a swap that clearly gains is
    made."""
    study, features, reasons = path.study, choice.features, choice.reasons
    evaluate = path.evaluator(features.sum())
    for j in np.flatnonzero(features & ~study.forced).tolist() if features.sum() <= FEW else ():
        overlap = study.bases.shares(np.array([j]), np.arange(len(features)))[0]
        twin = int(np.argmax(overlap * (study.candidates & ~features)))
        swapped = changed(features, out=[j], into=[twin])
        if NEAR_COPY <= overlap[twin] < COPY and study.allows(swapped) and not features[twin]:
            rise = evaluate.rise(*evaluate([swapped, features], report))
            if study.candidates[twin] and rise.non_inferior(-path.margin, -DOUBTFUL):
                reasons = np.where(swapped & ~features, "improves", reasons)
                reasons, features = np.where(features & ~swapped, "non_inferior", reasons), swapped
    return Choice(features, reasons, searched=bool((features != choice.features).any()))


def _best_within(path: Path, limits: Constraints, unlimited: Choice, report: Reporter) -> Choice:
    study = path.study

    def filled(scores: np.ndarray) -> np.ndarray:
        features = study.forced
        for feature in np.argsort(-scores, kind="stable").tolist():
            if features.sum() < max(unlimited.features.sum(), 1) and study.candidates[feature]:
                more = changed(features, into=[feature])
                features = more if limits.allow(study.columns(more)) else features
        return features

    start = unlimited.features
    if not limits.allow(study.columns(start)):
        start = filled(-path.ranking[-1])
    # The search goes far from its start, to sets that may need other learners than that one does.
    wider = path.step_for(2 * start.sum() + 2)
    evaluate = Evaluator.near(study, path.step_for(start.sum()).blend, wider.blend)
    (first,) = evaluate([start], report.part(0, 0))
    # Spare room goes to a feature that would be kept with no limit. Any other must earn it.
    burden = np.where(unlimited.features & path.associated, -1, 1) * NEGLIGIBLE * path.margin

    def loss(features: np.ndarray, evaluation: Evaluation) -> float:
        if not features.any() or not limits.allow(study.columns(features)):
            return np.inf
        return float(evaluate.rise(evaluation, first).bound(TRADE_PROOF) + burden @ features)

    # Each fold's choice, and each learner's, with and without regard to prices.
    orders = [*-path.ranking[:-1][:5], wider.importance[-1] * study.costs]
    orders += [part.importance.mean(axis=0) / study.costs for part in wider.blend.parts.values()]
    found = searched(path, evaluate, loss, [start, *map(filled, orders)], report)
    return _with_reasons(unlimited, found, "best_within_limits", "over_limit")


def _cheapest(path: Path, limits: Constraints, plain: Choice, report: Reporter) -> Choice:
    study, size = path.study, plain.features.sum()
    evaluate, shares = path.evaluator(size), study.scorecard.shares
    (first,) = evaluate([plain.features], report.part(0, 0))
    lowest = choose.smoothed(path.sizes, path.losses @ shares).min()
    left = np.clip(path.margin - (path.step_for(size).evaluation.loss - lowest), 0, path.margin)

    def cost(features: np.ndarray, evaluation: Evaluation) -> float:
        excess = float(evaluate.rise(evaluation, first).bound(choose.PROOF)) - left
        return cost_if_good(path, limits, features, excess / path.margin)

    found = searched(path, evaluate, cost, [plain.features], report)
    return _with_reasons(plain, found, "cheapest", "too_dear")


def _fewest_for_goal(path: Path, limits: Constraints, plain: Choice, report: Reporter) -> Choice:
    """Failing any set that reaches the goal, the best one."""
    assert limits.min_score is not None
    study, ranking = path.study, path.ranking[-1]
    allowed = study.scorecard.perfect_score - limits.min_score
    enough = [step.size for step in path.steps if step.evaluation.shortfalls.max() <= allowed]
    if not enough:
        return choose_features(path, replace(limits, min_score=None), report)
    evaluate = path.evaluator(enough[0])
    # A fixed set looks better than the folds' own sets of its size, since all rows chose it.
    (fixed,) = evaluate([ranking < enough[0]], report.part(0, 0))
    nested = path.step_for(enough[0]).evaluation
    bias = max(nested.shortfalls.max() - fixed.shortfalls.max(), 0)

    def cost(features: np.ndarray, evaluation: Evaluation) -> float:
        excess = np.maximum(evaluation.shortfalls + bias - allowed, 0).sum()
        tie = 1e-6 * evaluation.shortfalls.max() / (allowed or 1)
        return cost_if_good(path, limits, features, excess / (allowed or 1)) + tie

    below = max((size for size in path.sizes if size < enough[0]), default=study.forced.sum())
    sizes = np.unique(np.linspace(max(below, 1), enough[0], 6).round())[::-1]
    found = searched(path, evaluate, cost, [ranking < size for size in sizes], report)
    if not limits.allow(study.columns(found.features)):
        return choose_features(path, replace(limits, min_score=None), report)
    return _with_reasons(plain, found, "reaches_goal", "beyond_goal")


def cost_if_good(path: Path, limits: Constraints, features: np.ndarray, excess: float) -> float:
    """The price, or else the size. Sets with an ``excess`` of loss come last, the nearest first."""
    columns = path.study.columns(features)
    if not features.any() or not limits.allow(columns):
        return np.inf
    if excess > 0:
        return 2 * (path.study.costs.sum() + len(columns)) * (1 + excess)
    return limits.cost(columns) + 1e-4 * columns.sum() if limits.priced else columns.sum()


def searched(
    path: Path,
    evaluate: Evaluator,
    objective: Objective,
    starts: list[np.ndarray],
    report: Reporter,
) -> Choice:
    search = Search(evaluate, path.ranking[-1], objective, report)
    best = search.run(starts)
    price = path.study.costs @ best
    rivals = [own.losses for one, own in search.tried.values() if path.study.costs @ one <= price]
    curse = choose.winners_curse(np.array(rivals), path.study.scorecard.shares)
    return Choice(best, np.empty(0), True, 1.0 if (best == starts[0]).all() else curse)


def _with_reasons(plain: Choice, found: Choice, kept: Reason, dropped: Reason) -> Choice:
    """A search's result with its reasons. The plain choice's were about another set."""
    useless = (
        np.isin(plain.reasons, ("no_evidence", "duplicate"))
        & (plain.features <= found.features).all()
    )
    return replace(
        found, reasons=np.where(found.features, kept, np.where(useless, plain.reasons, dropped))
    )
