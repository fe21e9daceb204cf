"""The steps after the path: choose a set, fit it, and explain it. And a revision."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from anidash.learners.models import weights_by_learner
from anidash.monitoring.checking import Reference
from anidash.parallel.progress import Reporter
from anidash.results.selection import CurvePoint, Estimate, Metrics, Reason, Selection
from anidash.selection import summarise, verdicts
from anidash.selection.choose import Announce, Choice, choose, has_signal, unlimited
from anidash.selection.curve import curve_through, point, with_offers
from anidash.selection.eliminate import WIDEST, train_quickly
from anidash.selection.estimates import Care, metrics_of
from anidash.selection.explain import Explanation, best_first, explain
from anidash.selection.metrics import Evaluation
from anidash.selection.path import Measured, Path
from anidash.selection.predictor import Predictor
from anidash.selection.promises import audit_size, reference_of
from anidash.selection.tolerances import tolerances


@dataclass(frozen=True)
class Outcome:
    """All that a selector stores. Releases before 0.3 kept no ``reference``."""

    selection: Selection
    predictor: Predictor
    reference: Reference | None = None


def select(
    path: Path, report: Reporter, announce: Announce, decided: Callable[[Selection], None]
) -> Outcome:
    """``decided`` is given the result as soon as only the final fit and the tolerances are left."""
    study = path.study
    choices = choose(path, study.constraints, report.next_step(), announce)
    choice = choices[study.settings.size]
    plain = choices if study.rebuilds else unlimited(path, report)
    reasons, rows_needed = verdicts.reasons_for(path, choice, plain["recommended"])
    reasons, without_suspects = _behind_suspects(path, choice, reasons, report.next_step())

    care = Care()
    if not study.rebuilds and has_signal(plain):
        care = Care.between(
            plain["safe"].measured.evaluation, path.elimination.reference.evaluation
        )
    full = _on_all_columns(path, report.next_step()), care
    for offer in plain.values():
        if (offer.features == study.legitimate).all():
            full = offer.measured.evaluation, Care()
    place = summarise.places(path, path.projected.order)
    offers = {
        size: point(
            study,
            study.columns(offer.features),
            _place(path, offer.features),
            offer.measured.evaluation,
        )
        for size, offer in choices.items()
    }
    curve = curve_through(path, [offer.measured for offer in plain.values()], care, place)
    facts = replace(
        summarise.facts_of(path, full),
        curve=with_offers(curve, offers.values(), offers[study.settings.size]),
        choices=offers,
        signal=has_signal(plain),
        without_suspects=without_suspects,
        rows_needed=rows_needed,
    )
    by_column = verdicts.reasons_by_column(study, reasons)
    kept = study.columns(choice.features)
    return _decide(path, facts, choice.measured, kept, by_column, report.next_step(), decided)


def revise(
    path: Path, proposal: Selection, kept: np.ndarray, stated: float | None, report: Reporter
) -> Outcome:
    """Keep exactly the columns in the mask ``kept``, in place of the ``proposal``.

    If an error has been ``stated`` for this very set, it stands.
    """
    study = path.study
    measured = path.measure(study.by_feature(kept), report.next_step())
    plain = verdicts.reasons_by_column(study, np.where(measured.features, "selected", "not_chosen"))
    reasons: list[Reason] = []
    for old, now, usual in zip(proposal.columns, kept.tolist(), plain, strict=True):
        if now != (old.verdict == "keep"):
            reasons.append("forced" if now else "left_out")
        else:
            # A test of the proposed set says nothing of this one.
            stands = old.verdict in ("keep", "undecided") and old.reason != "recorded"
            reasons.append(old.reason if stands else usual)
    facts = replace(proposal, revised=True, recorded=None)
    outcome = _decide(path, facts, measured, kept, reasons, report.next_step(), lambda _: None)
    if stated is None:
        return outcome
    metrics = replace(outcome.selection.metrics, error=Estimate(stated))
    return replace(outcome, selection=replace(outcome.selection, metrics=metrics))


def _decide(
    path: Path,
    facts: Selection,
    measured: Measured,
    kept: np.ndarray,
    reasons: list[Reason],
    report: Reporter,
    decided: Callable[[Selection], None],
) -> Outcome:
    """Complete the ``facts``, which hold for any set, for this one. ``kept`` masks its columns."""
    study, card, evaluation = path.study, path.study.scorecard, measured.evaluation
    order, place = best_first(path, measured.features), _place(path, measured.features)
    explanation = explain(path, measured, order, facts.choices.get("short"))
    if not study.settings.explain:
        explanation = Explanation(explanation.shares)
    chosen: CurvePoint = point(study, kept, place, evaluation)
    targets = summarise.target_results(study, evaluation, [one.full_error for one in facts.targets])
    columns = verdicts.columns_of(path, measured, kept, reasons, place, explanation)
    selection = replace(
        facts,
        columns=summarise.with_rebuilt(path, measured.features, columns, targets),
        targets=targets,
        curve=with_offers(facts.curve, facts.choices.values(), chosen),
        metrics=chosen.metrics,
        baseline=metrics_of(card, card.baseline),
        cost=chosen.cost if study.constraints.priced else None,
        survival_curves=summarise.survival_curves(study, evaluation),
        explained=study.settings.explain,
    )
    decided(selection)
    predictor = Predictor.of(study, measured, path.fit(measured, report.next_step()))
    alone, jointly = tolerances(study, measured, order, report.next_step())
    reference = reference_of(study, measured)
    selection = replace(
        selection,
        columns=tuple(
            replace(column, tolerance=alone.get(j, np.nan), joint_tolerance=jointly.get(j, np.nan))
            for j, column in enumerate(selection.columns)
        ),
        learners=weights_by_learner(predictor.parts),
        audit_rows=audit_size(selection, reference),
    )
    return Outcome(selection, predictor, reference)


def _place(path: Path, features: np.ndarray) -> np.ndarray:
    """(column,): its place, with the set's own first."""
    order = path.projected.order
    return summarise.places(path, np.append(best_first(path, features), order[~features[order]]))


def _on_all_columns(path: Path, report: Reporter) -> Evaluation:
    """Quick models on all of the table's columns, those that the user left out included."""
    study, widest = path.study, path.elimination.steps[0]
    left_out = study.legitimate & ~study.candidates
    if not left_out.any():
        return widest.evaluation
    active = widest.active[:-1] | (left_out & (left_out.cumsum() <= WIDEST))
    return study.scorecard(
        train_quickly(study, active, list(widest.blend.parts), {}, report).prediction
    )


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
    if "without suspects" not in path.cache:
        path.cache["without suspects"] = Path.of(other, report.next_step())
    second = replace(path.cache["without suspects"], study=other)
    needed = choose(second, other.constraints, report.next_step(), lambda _: None)[
        study.settings.size
    ]
    order = second.projected.order
    lacking = order[(needed.features & ~choice.features)[order]]
    reasons = verdicts.with_undecided(study, reasons, choice.features, lacking, "behind_suspect")
    return reasons, metrics_of(study.scorecard, needed.measured.evaluation)
