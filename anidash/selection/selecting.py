"""The steps after the elimination: choose, fit, estimate and explain. And a revision."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from anidash.monitoring.checking import Reference
from anidash.parallel.progress import Reporter
from anidash.results.selection import Estimate, Metrics, Reason, Selection
from anidash.selection import explain, summarise, verdicts
from anidash.selection.eliminate import WIDEST, Path, eliminate
from anidash.selection.estimates import Correction, metrics_of, selection_bias
from anidash.selection.evaluate import cross_validate
from anidash.selection.explain import Explanation
from anidash.selection.fitted import Fitted, fit_features
from anidash.selection.metrics import Evaluation
from anidash.selection.predictor import Predictor
from anidash.selection.promises import audit_size, reference_of
from anidash.selection.rebuild import choose_to_rebuild
from anidash.selection.refine import Choice, choose_features
from anidash.selection.study import Study
from anidash.selection.tolerances import tolerances
from anidash.selection.verdicts import Ranked

GOAL_ATTEMPTS = 3


@dataclass(frozen=True)
class Outcome:
    """All that a selector stores. A revision needs ``ranked``, ``bias`` and ``penalties``, to be
    estimated alike. Earlier releases kept no ``reference``."""

    selection: Selection
    predictor: Predictor
    ranked: Ranked
    bias: Correction
    penalties: dict[str, float]
    reference: Reference | None = None

    def completed(self, study: Study, fitted: Fitted, bias: Correction) -> "Outcome":
        reference = reference_of(study, fitted, bias)
        selection = replace(self.selection, audit_rows=audit_size(self.selection, reference))
        return replace(self, selection=selection, reference=reference)


def select(path: Path, report: Reporter, decided: Callable[[Selection], None]) -> Outcome:
    """``decided`` is given the result as soon as only its explanation is left."""
    study = path.study
    choice, fitted, bias, penalties = _choose_and_fit(path, report.part(0, 0.5))
    kept, size = study.columns(choice.features), int(choice.features.sum())
    reasons, bounds, rows_needed = verdicts.with_undecided(
        study, choice.features, choice.reasons, fitted.careful, path.signal
    )
    reasons, without_suspects = _behind_suspects(path, choice, reasons, report.part(0.5, 0.55))
    ranked = summarise.ranked_by(path, size)
    full = (
        _on_all_columns(path, report.part(0.55, 0.55)),
        Correction.between(fitted.careful, fitted.quick),
    )
    if (choice.features == study.legitimate).all():
        full = fitted.careful, bias
    chosen = summarise.point(study, kept, ranked.place, fitted.careful, bias)

    def result(
        curve: dict[int, Evaluation], explanation: Explanation, explained: bool
    ) -> Selection:
        by_column = verdicts.reasons_by_column(study, reasons), study.by_column(bounds)
        selection = summarise.selection_of(
            path,
            verdicts.columns_of(study, kept, *by_column, ranked, explanation),
            summarise.target_results(study, (fitted.careful, bias), full),
            summarise.with_chosen(summarise.path_points(path, curve, fitted, ranked.place), chosen),
            fitted,
            metrics_of(study.scorecard, *full),
        )
        return replace(
            selection,
            without_suspects=without_suspects,
            rows_needed=rows_needed,
            explained=explained,
        )

    if not study.settings.explain or report.callback:
        selection = result(explain.nested_curve(path, False, report), Explanation(), False)
        decided(selection)
        report(0.55, explain.MESSAGE)
    if study.settings.explain:
        curve = explain.nested_curve(path, True, report.part(0.55, 0.65))
        order = np.argsort(path.ranking[-1])[choice.features[np.argsort(path.ranking[-1])]].tolist()
        points = None if choice.searched else explain.along_the_path(path, order, curve)
        explanation = _explained(
            study, fitted, ranked, chosen.metrics, path.margin, points, [], report.part(0.65, 1)
        )
        selection = result(curve, explanation, True)
    predictor = Predictor.of(study, fitted, bias.squared)
    return Outcome(selection, predictor, ranked, bias, penalties).completed(study, fitted, bias)


def _choose_and_fit(
    path: Path, report: Reporter
) -> tuple[Choice, Fitted, Correction, dict[str, float]]:
    """If the final model misses a goal that the quick ones reached, the search aims higher."""
    study, limits, part = path.study, path.study.constraints, report
    for _ in range(GOAL_ATTEMPTS):
        chooser = choose_to_rebuild if study.rebuilds else choose_features
        choice = chooser(path, limits, part.part(0, 0.4))
        size = int(choice.features.sum())
        bias, penalties = selection_bias(path, size, part.part(0.4, 0.5))
        bias, start = bias.times(choice.winners_curse), path.step_for(size).blend.parts
        fitted = fit_features(
            study, choice.features, path.learners_for(size), start, penalties, part.part(0.5, 1)
        )
        if limits.min_score is None or "reaches_goal" not in choice.reasons:
            break
        reached = study.scorecard.perfect_score - fitted.careful.shortfalls.max() * bias.loss
        if (miss := study.constraints.min_score - reached) <= 0:
            break
        limits, part = replace(limits, min_score=limits.min_score + 1.5 * miss), report.part(1, 1)
    return choice, fitted, bias, penalties


def _on_all_columns(path: Path, report: Reporter) -> Evaluation:
    """Quick models on all of the table's columns, those that the user left out included."""
    study, widest = path.study, path.steps[-1]
    left_out = study.legitimate & ~study.candidates
    if not left_out.any():
        return widest.evaluation
    active = widest.active[:-1] | (left_out & (left_out.cumsum() <= WIDEST))
    return study.scorecard(cross_validate(study, active, study.learners, {}, report).prediction)


def _behind_suspects(
    path: Path, choice: Choice, reasons: np.ndarray, report: Reporter
) -> tuple[np.ndarray, Metrics | None]:
    """A kept column that gives the target away may be a leak, so the choice is made without too."""
    study = path.study
    suspects = study.containing(list(study.examination.suspects))
    if not (suspects & choice.features).any() or not (study.candidates & ~suspects).any():
        return reasons, None
    out = study.constraints.forced_out | study.by_column(suspects)
    other = replace(study, constraints=replace(study.constraints, forced_out=out, min_score=None))
    second = eliminate(other, other.candidates, report.part(0, 0.6))
    needed, fitted, bias, _ = _choose_and_fit(second, report.part(0.6, 1))
    reasons = np.where(needed.features & ~choice.features, "behind_suspect", reasons)
    return reasons, metrics_of(study.scorecard, fitted.careful, bias)


def _explained(
    study: Study,
    fitted: Fitted,
    ranked: Ranked,
    metrics: Metrics,
    margin: float,
    points: dict[int, Evaluation] | None,
    first: list[int],
    report: Reporter,
) -> Explanation:
    """``points`` are the results of the best few kept features, if the path holds them."""
    if fitted.final is None or fitted.evaluate is None:
        return Explanation()
    ranking = study.by_feature(ranked.place)
    order = [i for i in np.argsort(ranking, kind="stable").tolist() if fitted.features[i]]
    points = points or explain.prefixes(fitted.evaluate, order, report.part(0, 0.2))
    changes, swaps = explain.changes_and_swaps(
        fitted.evaluate, order, ranking, margin, first, report.part(0.2, 0.8)
    )
    alone, jointly = tolerances(
        study.problem,
        study.data.narrowed(fitted.features),
        fitted.final,
        [j for i in order for j in np.flatnonzero(study.feature_of == i).tolist()],
        seed=study.seed,
        n_jobs=study.settings.n_jobs,
        report=report.part(0.8, 1),
    )
    gains = explain.gains(study.scorecard, order, points, metrics.loss.value)
    return Explanation(gains, changes, swaps, alone, jointly)


def revise(
    study: Study, proposal: Outcome, kept: np.ndarray, stated: float | None, report: Reporter
) -> Outcome:
    """Keep exactly the columns in the mask ``kept``, on the folds and with the bias of a proposal.

    If an error has been ``stated`` for this very set, it stands.
    """
    before, ranked = proposal.selection, proposal.ranked
    proposed = np.array([column.verdict == "keep" for column in before.columns])
    fitted = fit_features(
        study, study.by_feature(kept), study.learners, {}, proposal.penalties, report.part(0, 0.5)
    )
    bias = proposal.bias if fitted.final else Correction()
    chosen = summarise.point(study, kept, ranked.place, fitted.careful, bias)
    if stated is not None:
        chosen = replace(chosen, metrics=replace(chosen.metrics, error=Estimate(stated)))
    explanation = Explanation()
    if study.settings.explain:
        gone = np.flatnonzero(study.by_feature(proposed & ~kept)).tolist()
        margin = before.margin if before.margin > 0 else 0.05 * chosen.metrics.loss.value
        explanation = _explained(
            study, fitted, ranked, chosen.metrics, margin, None, gone, report.part(0.5, 1)
        )
    plain = verdicts.reasons_by_column(
        study, np.where(study.by_feature(kept), "selected", "not_chosen")
    )
    reasons: list[Reason] = []
    for old, now, own in zip(before.columns, kept.tolist(), plain, strict=True):
        if now != (old.verdict == "keep"):
            reasons.append("forced" if now else "left_out")
        else:
            # A test of the proposed set says nothing of this one.
            stands = old.verdict in ("keep", "undecided") and old.reason != "recorded"
            reasons.append(old.reason if stands else own)
    bounds = study.by_column(verdicts.could_add(study, fitted.careful)[0])
    targets = summarise.target_results(study, (fitted.careful, bias), (fitted.careful, bias))
    full_errors = [own.full_error for own in before.targets] + [np.nan] * len(targets)
    selection = replace(
        before,
        columns=summarise.with_rebuilt(
            study, verdicts.columns_of(study, kept, reasons, bounds, ranked, explanation), targets
        ),
        survival_curves=summarise.survival_curves(study, fitted.careful),
        targets=tuple(
            replace(own, full_error=full) for own, full in zip(targets, full_errors, strict=False)
        ),
        curve=summarise.with_chosen(before.curve, chosen),
        metrics=chosen.metrics,
        baseline=metrics_of(study.scorecard, study.scorecard.baseline, Correction()),
        learners=summarise.learners_of(fitted),
        cost=chosen.cost if study.constraints.priced else None,
        explained=study.settings.explain,
        revised=True,
        recorded=None,
    )
    predictor = Predictor.of(study, fitted, bias.squared)
    return replace(proposal, selection=selection, predictor=predictor).completed(
        study, fitted, bias
    )
