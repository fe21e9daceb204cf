"""Checking a decision on new rows: its columns, its error, and the columns that it dropped."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from anidash.data import cells
from anidash.data.cells import spell_level
from anidash.data.encoding import SET_ASIDE, fit_encoder
from anidash.decision.check import Check
from anidash.decision.decision import Decision, Expectations
from anidash.decision.profiles import check_column
from anidash.decision.promises import (
    ERROR_FALSE_ALARMS,
    MIN_EVENTS,
    NewLosses,
    check_error,
    explained_errors,
)
from anidash.errors import InputError
from anidash.phrases import listing
from anidash.results.check import Checked, ColumnCheck, ErrorCheck, Lack, Status
from anidash.results.selection import Selection
from anidash.stats.basis import rank_curves
from anidash.targets.kind import Observed
from anidash.targets.problem import checked_weights

MIN_AUDITED = 10
MAX_ROWS = 50_000
"""Of the target's rows, a sample of so many is checked."""
N_STRETCHES = 12
MIN_HELPFUL_SHARE = 0.02
"""Of the baseline's loss; or a tenth of the model's, if that is less."""


def check_decision(decision: Decision, X: Any, y: Any, groups: Any, sample_weight: Any) -> Check:
    selection, expectations = decision.selection, decision.expectations
    frame, notes = decision.prepared(decision.frame(X))
    if expectations is None:
        raise InputError(
            "This selector was fitted before release 0.3, and kept nothing to compare new rows "
            "with; fit it again, with keep= and drop= for the same columns."
        )
    kept, (kind, units) = expectations.check_columns(frame), _units(selection, frame, groups)
    others = {
        column.name: ColumnCheck(column.name, False, "not given")
        for column in selection.ranked
        if column.verdict not in ("keep", "set aside")
    }
    errors, target_faults, unknown = list[ErrorCheck](), list[ColumnCheck](), list[str]()
    with_target = np.ones(len(frame), bool)
    if y is not None or decision.kind.rebuilds_columns:
        table, more = decision.targets(frame, y)
        notes, unknown = notes + more, _unknown_classes(decision, table)
        if not decision.kind.rebuilds_columns:
            with_target = decision.kind.has_value(table)
        weights = checked_weights(sample_weight, len(frame))
        if not decision.predictor.lacks_model:
            errors, audited = _check_targets(decision, expectations, frame, table, weights, units)
            target_faults = _target_faults(expectations, table, errors)
            # A fault makes errors that any related column would seem to explain.
            if not target_faults and not any(column.is_fault for column in kept):
                others |= {column.name: column for column in audited if column.name in others}
    lacks: Lack = ""
    if not errors:
        lacks = "model" if decision.predictor.lacks_model else "target"
    elif any(_has_training_rows(expectations, rows) for rows in (frame, frame[with_target])):
        lacks = "new rows"
    elif unknown:
        lacks = "known classes"
    elif unclear := [error for error in errors if error.status == "unclear"]:
        lacks = (
            "events"
            if any(error.n_events < min(MIN_EVENTS, error.n_rows) for error in unclear)
            else "rows"
        )
    status = _status(errors, kept, lacks)
    # Stretches of a series stay unlike each other however long they get.
    needed = [
        error.rows_needed
        for error in errors
        if kind != "stretches" or error.n_rows < (selection.audit_rows or 0)
    ]
    return Check(
        Checked(
            status=status,
            n_rows=len(frame),
            columns=(*kept, *others.values()),
            errors=tuple(errors),
            lacks=lacks,
            rows_needed=max(filter(None, needed), default=None)
            if (status, lacks) in (("unclear", "rows"), ("unclear", "events"))
            else None,
            audit_rows=selection.audit_rows or 0,
            units=kind,
            n_units=len(np.unique(units)),
            target_faults=tuple(target_faults),
            unknown_classes=tuple(unknown),
            notes=tuple(notes),
        )
    )


def _status(errors: list[ErrorCheck], kept: list[ColumnCheck], lacks: Lack) -> Status:
    """The error decides. Where it cannot be measured, a fault in a kept column does."""
    if any(error.status == "broken" for error in errors):
        return "broken"
    if not lacks:
        return "holds"
    # Beside an error that may yet be as promised, only a plain fault counts.
    return (
        "broken"
        if any(column.plain or (column.is_fault and not errors) for column in kept)
        else "unclear"
    )


def _has_training_rows(expectations: Expectations, frame: pd.DataFrame) -> bool:
    """Whether the table is the one that the decision was made on, or that one with rows added."""
    if not (profiles := expectations.profiles):
        return False
    n_rows = profiles[0].n_rows
    # In a longer table, columns with only a few values could match by chance.
    is_distinctive = any(profile.is_continuous for profile in profiles)
    parts = (frame.iloc[:n_rows], frame.iloc[-n_rows:]) if is_distinctive else (frame,)
    return any(all(profile.describes(part[profile.name]) for profile in profiles) for part in parts)


def _unknown_classes(decision: Decision, table: pd.DataFrame) -> list[str]:
    unknown = []
    targets = {} if decision.kind.rebuilds_columns else decision.kind.class_names
    for name, classes in targets.items():
        given = set(cells.to_levels(table[name].dropna())[1]) - {""}
        new = sorted(
            given - {*map(spell_level, classes.tolist()), *cells.to_levels(pd.Series(classes))[1]}
        )
        if given and len(new) == len(given):
            raise InputError(
                f"The new target holds {listing(new)}, and the decision knows {listing(classes)}; "
                "write the classes as they were."
            )
        unknown += new
    return unknown


def _target_faults(
    expectations: Expectations, table: pd.DataFrame, errors: list[ErrorCheck]
) -> list[ColumnCheck]:
    """Other units explain an error that is not as promised. Beside one that is, they are drift."""
    if all(error.status == "holds" for error in errors):
        return []
    found = (
        check_column(profile, table[profile.name], 1) for profile in expectations.target_profiles
    )
    return [
        column
        for column in found
        if column.state == "other units"
        and (column.plain or any(error.status == "broken" for error in errors))
    ]


def _units(selection: Selection, frame: pd.DataFrame, groups: Any) -> tuple[Any, np.ndarray]:
    """What counts as one piece of evidence, as when the decision was made."""
    n_rows, name = len(frame), selection.validation_column
    column = frame[name] if name is not None and name in frame.columns else None
    if groups is None and selection.validation == "groups":
        groups = column
    if groups is not None:
        if len(groups) != n_rows:
            raise InputError(
                f"groups has {len(groups):,} values; give one for each of the {n_rows:,} rows."
            )
        return "groups", cells.to_levels(pd.Series(np.ravel(groups)))[0]
    if selection.validation in ("rows", "cv"):
        return "rows", np.arange(n_rows)
    # Subjects with no name in these rows are likely to be neighbours, as days are.
    place = np.arange(n_rows)
    if column is not None:
        numeric = cells.holds_numbers(column.dtype)
        moments = cells.to_numbers(column) if numeric else cells.to_days(column)
        place = np.argsort(moments, kind="stable").argsort()
    count = N_STRETCHES if selection.validation == "time" else 3 * N_STRETCHES
    return "stretches", place * min(count, n_rows) // n_rows


def _outputs(decision: Decision, expectations: Expectations, frame: pd.DataFrame) -> np.ndarray:
    """A number that has become text is a finding here, and no reason to stop."""
    frame = frame[decision.inputs].copy(deep=False)
    for profile in expectations.profiles:
        if profile.kind != "category" and not cells.holds_numbers(frame[profile.name].dtype):
            frame[profile.name] = frame[profile.name].mask(
                np.isnan(profile.read(frame[profile.name]))
            )
    return decision.predictor.outputs(frame)


def _check_targets(
    decision: Decision,
    expectations: Expectations,
    frame: pd.DataFrame,
    table: pd.DataFrame,
    weights: np.ndarray,
    units: np.ndarray,
) -> tuple[list[ErrorCheck], list[ColumnCheck]]:
    """Each target's error, and whether each dropped column would lower it."""
    kind, target, outputs = decision.kind, decision.target, _outputs(decision, expectations, frame)
    values, constant = (
        kind.encode(table),
        np.broadcast_to(decision.predictor.constant, outputs.shape),
    )
    if expectations.class_weights is not None:
        weights = weights * np.maximum(np.nan_to_num(values) @ expectations.class_weights, 1e-12)

    def sample(known: np.ndarray) -> np.ndarray:
        rows = np.flatnonzero(known & (weights > 0))
        return rows[:: len(rows) // MAX_ROWS + 1]

    found, asked = [], decision.predicted
    for k, promise in enumerate(expectations.promises):
        rows = sample(~np.isnan(values[:, target.first_outputs[k]]))
        if target.names[k] in asked and len(rows):
            observed = Observed(
                values[rows], kind.as_given(table.iloc[rows], values[rows]), weights[rows]
            )
            losses, baseline = (
                kind.losses(guess[rows], observed)[:, k] for guess in (outputs, constant)
            )
            measure = kind.measure_of_target(k)
            measure = measure if target.log_offset is None else measure.of_logarithm()
            calibration = decision.predictor.calibration
            new = NewLosses(
                model=losses,
                baseline=baseline,
                weights=weights[rows],
                units=np.unique(units[rows], return_inverse=True)[1],
                expected=kind.expected_loss(k, outputs[rows], calibration, promise.loss),
                n_events=kind.n_events(k, observed),
                forecast=kind.forecast(k, outputs[rows], observed, calibration),
            )
            found.append(check_error(promise, measure, new, len(asked)))
    if kind.rebuilds_columns:
        return found, [ColumnCheck(error.name, False, "fine", error.n_rows) for error in found]
    if not len(rows := sample(~np.isnan(values).any(axis=1))):
        return found, []
    # Weighted residuals have a mean of 0 at every value of a useless column, as plain ones do not.
    residuals = (values - outputs)[rows] * (weights[rows] / weights[rows].mean())[:, None]
    spread = float(np.square(values - constant)[rows].sum(axis=1).mean())
    return found, _audit(
        decision.selection, expectations, frame.iloc[rows], residuals, spread, units[rows]
    )


def _audit(
    selection: Selection,
    expectations: Expectations,
    frame: pd.DataFrame,
    residuals: np.ndarray,
    spread: float,
    units: np.ndarray,
) -> list[ColumnCheck]:
    """Whether the dropped columns explain the errors. ``spread`` is the baseline's loss."""
    given = [
        (j, column)
        for j, column in enumerate(selection.columns)
        if column.verdict not in ("keep", "set aside") and column.name in frame.columns
        if frame[column.name].count() >= MIN_AUDITED
    ]
    if not given or not spread:
        return []
    table = frame[[column.name for _, column in given]].copy(deep=False)
    table.attrs = {
        "types": {column.name: column.kind for _, column in given if column.kind != "boolean"}
    }
    encoder = fit_encoder(table)
    used = [i for i, kind in enumerate(encoder.kinds) if kind not in SET_ASIDE]
    results = [
        ColumnCheck(column.name, False, "fine", int(table[column.name].count()))
        for _, column in given
    ]
    if not used:
        return results
    gaps = {k: cells.find_gaps(table.iloc[:, i], encoder.kinds[i]) for k, i in enumerate(used)}
    curves = rank_curves(encoder.transform(table), np.searchsorted(used, encoder.source), gaps=gaps)
    explained, noise, p_values = explained_errors(curves, residuals, units)
    known = expectations.explained[[given[i][0] for i in used]]
    least = min(MIN_HELPFUL_SHARE * spread, 0.1 * np.square(residuals).sum(axis=1).mean())
    helps = (p_values < ERROR_FALSE_ALARMS / 2 / len(used)) & (explained - known > least)
    helps &= np.sqrt(explained) - np.sqrt(known) > 2.5 * noise
    for k, i in enumerate(used):
        state = "would help" if helps[k] else "fine"
        results[i] = replace(results[i], state=state, explains=float(explained[k] / spread))  # type: ignore[arg-type]
    return results
