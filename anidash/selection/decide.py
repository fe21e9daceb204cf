"""From a path to a `Decision`: choose a set, describe it, and fit its final model.

A revision and a preview take a set from the user in place of the chosen one.
"""

from collections.abc import Collection, Hashable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from anidash.data.encoding import fit_encoder
from anidash.decision.decision import Decision, Expectations
from anidash.decision.predictor import Predictor
from anidash.decision.profiles import Profile, profile_of
from anidash.decision.promises import Promise, audit_size, explained_errors
from anidash.learners.stacking import Parts, weights_by_learner
from anidash.parallel.progress import SILENT, Reporter
from anidash.results.selection import CurvePoint, Reason, Selection
from anidash.selection import verdicts
from anidash.selection.choose import Offer, Offered, choose, has_signal, offers_without_limits
from anidash.selection.constraints import mask_of
from anidash.selection.curve import Curve, point, with_offers
from anidash.selection.describe import describe, facts_of, places_for
from anidash.selection.eliminate import MAX_FEATURES, train_quickly
from anidash.selection.estimates import metrics_of, ratio_interval, with_careful_training
from anidash.selection.explain import best_first
from anidash.selection.path import Measured, SelectionPath
from anidash.selection.provisional import ProvisionalAnswers
from anidash.selection.scorecard import Evaluation, residuals_of
from anidash.selection.study import Study
from anidash.selection.tolerances import tolerances
from anidash.stats.figures import Difference, Estimate, Metrics


def select(path: SelectionPath, offers: ProvisionalAnswers, report: Reporter) -> Decision:
    """The decision for the size and the limits in the path's study."""
    study = path.study
    measuring, fitting = report.stages("measuring", "fitting")
    choices = choose(path, study.constraints, measuring, partial(offers.announce, study))
    choice = choices[study.settings.size]
    plain = choices if study.rebuilds else offers_without_limits(path, measuring)
    reasons, rows_needed = verdicts.reasons_for(path, choice, plain["recommended"])
    reasons, without_suspects = _behind_suspects(path, choice, reasons, measuring)

    careful = partial(_careful, path, plain)
    full = careful(_on_all_columns(path, measuring))
    for offer in plain.values():
        if (offer.features == study.legitimate).all():
            full = offer.measured.evaluation
    points = {size: _point(path, offer.measured) for size, offer in choices.items()}
    path.cache["curve"] = curve = Curve.through(
        path, [offer.measured for offer in plain.values()], careful
    )
    facts = replace(
        facts_of(path, full),
        curve=with_offers(curve.points(), points.values(), points[study.settings.size]),
        choices=points,
        signal=has_signal(plain),
        without_suspects=without_suspects,
        on_random_rows=_on_random_rows(path, choice.features, measuring),
        rows_needed=rows_needed,
    )
    kept, by_column = study.columns(choice.features), verdicts.reasons_by_column(study, reasons)
    selection = describe(path, facts, choice.measured, kept, by_column, study.settings.explain)
    offers.decided(selection)
    return _fitted(path, selection, choice.measured, fitting)


def revise(path: SelectionPath, proposal: Decision, kept: np.ndarray, report: Reporter) -> Decision:
    """Keep exactly the columns in the mask ``kept``, in place of the ``proposal``."""
    study = path.study
    measuring, fitting = report.stages("measuring", "fitting")
    measured = path.measure(study.by_feature(kept), measuring)
    selection = _in_place_of(path, proposal.selection, measured, kept, study.settings.explain)
    if proposal.stated is not None and np.array_equal(kept, proposal.stated[0]):
        metrics = replace(selection.metrics, error=Estimate(proposal.stated[1]))
        selection = replace(selection, metrics=metrics)
    fitted = _fitted(path, selection, measured, fitting)
    return replace(fitted, reading=proposal.reading, proposal=proposal)


def preview(path: SelectionPath, proposal: Selection, columns: Collection[Hashable]) -> Selection:
    """What `revise` would give for these columns, as the projection estimates it with no training.

    The ``proposal`` must have been selected on this path.
    """
    study, curve = path.study, path.cache["curve"]
    kept = mask_of(study.problem, list(columns))
    estimate = curve.estimate(study.by_feature(kept))
    if any(set(point.columns) == set(columns) for point in proposal.choices.values()):
        estimate = path.measure(study.by_feature(kept), SILENT)
    on_curve = any(set(point.columns) == set(columns) for point in proposal.curve)
    if not on_curve and (rise := _stated_rise(proposal, set(columns))):
        proposed = path.measure(study.by_feature(mask_of(study.problem, proposal.kept)), SILENT)
        start, baseline = proposed.evaluation, study.scorecard.baseline
        share = rise.loss.value / (baseline.loss - start.loss or np.inf)
        estimate = replace(estimate, evaluation=start.towards(baseline, share))
    return replace(_in_place_of(path, proposal, estimate, kept, False), learners=())


def _stated_rise(proposal: Selection, kept: set[Hashable]) -> Difference | None:
    """The change or the swap that the proposal gives for this set, if it is one move away."""
    moved = {
        (column.bundle, column.bundle is None and column.name): column
        for column in proposal.ranked
        if (column.name in kept) != (column.verdict == "keep")
    }
    match list(moved.values()):
        case [column]:
            return column.change
        case [old, new] if (
            old.verdict == "keep" and new.partner is not None and new.partner not in kept
        ):
            return new.swap
    return None


def _in_place_of(
    path: SelectionPath, proposal: Selection, result: Measured, kept: np.ndarray, explained: bool
) -> Selection:
    usual = verdicts.reasons_by_column(
        path.study, np.where(result.features, "selected", "not_chosen")
    )
    reasons: list[Reason] = []
    for column, is_kept, reason in zip(proposal.columns, kept.tolist(), usual, strict=True):
        if is_kept != (column.verdict == "keep"):
            reason = "forced" if is_kept else "left_out"
        elif column.verdict in ("keep", "undecided") and column.reason != "recorded":
            # Other reasons came from a test of the proposed set, which says nothing of this one.
            reason = column.reason
        reasons.append(reason)
    facts = replace(proposal, revised=True, recorded=None, on_random_rows=None)
    if (result.features == path.study.legitimate).all():
        facts = replace(facts, full=metrics_of(path.study.scorecard, result.evaluation))
    return describe(
        path,
        facts,
        result,
        kept,
        reasons,
        explained,
    )


def _point(path: SelectionPath, measured: Measured) -> CurvePoint:
    place = places_for(path, best_first(path, measured.features))
    return point(path.study, path.study.columns(measured.features), place, measured)


def _careful(path: SelectionPath, plain: Offered, quick: Evaluation) -> Evaluation:
    """The result to expect of careful models in place of quick ones, judging by the safe set."""
    if path.study.rebuilds or not has_signal(plain):
        return quick
    reference, safe = path.elimination.reference.evaluation, plain["safe"].measured.evaluation
    return with_careful_training(path.study.scorecard, quick, reference, safe)


def _on_all_columns(path: SelectionPath, report: Reporter) -> Evaluation:
    """Quick models on all of the table's columns, those that the user left out included."""
    study, widest = path.study, path.elimination.steps[0]
    left_out = study.legitimate & ~study.candidates
    if not left_out.any():
        return widest.evaluation
    active = widest.active[:-1] | (left_out & (left_out.cumsum() <= MAX_FEATURES))
    return study.scorecard(
        train_quickly(study, active, list(widest.blend.parts), {}, report).prediction
    )


def _on_random_rows(path: SelectionPath, features: np.ndarray, report: Reporter) -> Metrics | None:
    """Where anidash chose another plan than rows: what quick models give if rows are held out.

    They read the kept features or, if there is none, all that the elimination began with.
    """
    study, plan = path.study, path.study.examination.plan
    if plan.kind == "rows" or not plan.chosen or study.rebuilds:
        return None
    features = features if features.any() else path.elimination.steps[0].active[-1]
    if (key := ("on random rows", features.tobytes())) not in path.cache:
        data = study.data.by_rows(np.random.default_rng(study.seed))
        card = replace(study.scorecard, data=data, _tables={})
        learners = list(path.elimination.reference.blend.parts)
        blend = train_quickly(
            replace(study, data=data), data.everywhere(features), learners, {}, report.next_step()
        )
        path.cache[key] = metrics_of(card, card(blend.prediction))
    return path.cache[key]


def _behind_suspects(
    path: SelectionPath, choice: Offer, reasons: np.ndarray, report: Reporter
) -> tuple[np.ndarray, Metrics | None]:
    """A kept column that gives the target away may be a leak, so the choice is made without too."""
    study = path.study
    suspects = study.containing(list(study.examination.suspects))
    if not (suspects & choice.features).any() or not (study.candidates & ~suspects).any():
        return reasons, None
    out = study.constraints.forced_out | study.by_column(suspects)
    other = replace(study, constraints=replace(study.constraints, forced_out=out, min_score=None))
    if "without suspects" not in path.cache:
        path.cache["without suspects"] = SelectionPath.of(other, report.next_step())
    second = replace(path.cache["without suspects"], study=other)
    needed = choose(second, other.constraints, report.next_step(), lambda _: None)[
        study.settings.size
    ]
    order = second.projected.order
    lacking = order[(needed.features & ~choice.features)[order]]
    reasons = verdicts.with_undecided(study, reasons, choice.features, lacking, "behind_suspect")
    return reasons, metrics_of(study.scorecard, needed.measured.evaluation)


def _fitted(
    path: SelectionPath, selection: Selection, measured: Measured, report: Reporter
) -> Decision:
    """With the final model, the tolerances, and what later checks compare with."""
    study, problem = path.study, path.study.problem
    fitting, tolerating = report.stages("fitting", "finding tolerances")
    predictor = _predictor(study, measured, path.fit(measured, fitting))
    alone, jointly = tolerances(study, measured, best_first(path, measured.features), tolerating)
    expectations = _expectations(study, measured)
    columns = tuple(
        replace(column, tolerance=alone.get(j, np.nan), joint_tolerance=jointly.get(j, np.nan))
        for j, column in enumerate(selection.columns)
    )
    learners, audit_rows = (
        weights_by_learner(predictor.parts),
        audit_size(selection, expectations.promises),
    )
    event = problem.y.attrs.get("event") if problem.y.attrs.get("event given") else None
    roles = {} if event is None else {"event": event}
    return Decision(
        selection=replace(selection, columns=columns, learners=learners, audit_rows=audit_rows),
        # The levels of a column that is not kept may be people's names.
        encoder=replace(problem.encoder, _levels={}),
        target=problem.target.without_rows(),
        predictor=predictor,
        expectations=expectations,
        seed=study.settings.seed,
        fingerprint=study.fingerprint,
        reading=problem.frame.attrs.get("reading", {}) | roles,
    )


def _predictor(study: Study, measured: Measured, parts: Parts) -> Predictor:
    problem, data = study.problem, study.data
    positions, sentinels, encoder = (
        data.positions(measured.features),
        problem.encoder.sentinels,
        None,
    )
    if any(model.get("feed", "encoded") == "encoded" for _, model in parts):
        encoder = fit_encoder(problem.frame.iloc[:, positions], sentinels=sentinels)
        encoder = replace(encoder, _scaler=encoder._scaler.coarsened())
    outputs, n_rows = measured.evaluation.prediction, len(np.unique(data.held.rows))
    return Predictor(
        parts=parts,
        positions=positions,
        encoder=encoder,
        constant=np.average(problem.target.values, axis=0, weights=problem.weights),
        floor=study.scorecard.floor,
        sentinels=sentinels,
        calibration=study.kind.calibrate(outputs, data.observed, n_rows, data.measured),
        shrinkage=measured.shrinkage,
    )


def _expectations(study: Study, measured: Measured) -> Expectations:
    problem, data, plan = study.problem, study.data, study.examination.plan

    def profile(column: pd.Series, kind: str) -> Profile:
        return replace(
            profile_of(column, kind, plan), literal=column.name in study.examination.literal
        )

    positions = data.positions(measured.features).tolist()
    profiles = [profile(problem.frame.iloc[:, j], problem.encoder.kinds[j]) for j in positions]
    offset = problem.target.log_offset
    y = problem.y if offset is None else np.exp(problem.y) - offset
    kinds = {} if study.rebuilds else study.kind.column_kinds
    targets = [
        profile(y.iloc[:, k], kind) for k, kind in enumerate(kinds.values()) if kind == "number"
    ]
    explained, class_weights = np.zeros(len(data)), None
    if not study.rebuilds:
        residuals = residuals_of(data, measured.evaluation)[0] * data.weights[:, None]
        explained = explained_errors(study.curves, residuals, data.units)[0]
    if problem.options["class_weight"] is not None:
        factors, marks = problem.weights / problem.sample_weights, problem.target.values
        class_weights = factors @ marks / marks.sum(axis=0)
    promises = tuple(_promises(study, measured))
    return Expectations(
        tuple(profiles), promises, study.by_column(explained), class_weights, tuple(targets)
    )


def _promises(study: Study, measured: Measured) -> Iterator[Promise]:
    """Each target's cross-validated loss, as far as it is claimed."""
    card, data, held, kind = study.scorecard, study.data, study.data.held, study.kind
    observed, guessed = (
        kind.losses(outputs, data.observed)
        for outputs in (measured.evaluation.prediction, held.constant)
    )
    claimed = observed + (1 - measured.claimed) * (guessed - observed)
    shares = np.maximum(data.measured[:, data.target.first_outputs].mean(axis=0), 1e-9).tolist()
    for k, (name, share) in enumerate(zip(data.target.names, shares, strict=True)):
        losses = card.by_unit(claimed[:, k])
        loss = ratio_interval(card, losses / share, card.unit_shares)
        by_row = losses[held.units] / (held.mean(losses[held.units]) or np.inf)
        yield Promise(
            name=name,
            loss=loss.value,
            baseline=(held.mean(guessed[:, k]) or 1.0) / share,
            noise=float(np.log(loss.high / loss.value) / 1.96) if loss.value > 0 else 0.0,
            spread=float(held.standard_error(by_row) * np.sqrt(len(np.unique(held.rows)) * share)),
            floor=float(kind.least_losses[k]),
        )
