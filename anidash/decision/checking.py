"""Checking a decision on new rows: its columns, its error, and the columns that it dropped."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from anidash.data import cells
from anidash.data.encoding import SET_ASIDE, fit_encoder
from anidash.decision.check import Check
from anidash.decision.decision import Decision, Expectations
from anidash.decision.promises import ERROR_FALSE_ALARMS, check_error, explained_errors
from anidash.errors import InputError
from anidash.phrases import listing
from anidash.results.check import Checked, ColumnCheck, ErrorCheck, Status
from anidash.results.selection import Selection
from anidash.stats.basis import rank_curves
from anidash.targets.kind import Observed
from anidash.targets.problem import checked_weights

MIN_FOR_COLUMNS = 30
MIN_AUDITED = 10
MAX_ROWS = 50_000
"""Of the target's rows, a sample of so many is checked."""
N_STRETCHES = 12
MIN_HELPFUL_SHARE = 0.02
"""Of the baseline's loss; or a tenth of the model's, if that is less."""


def check_decision(decision: Decision, X: Any, y: Any, groups: Any, sample_weight: Any) -> Check:
    selection, expectations = decision.selection, decision.expectations
    frame = decision.without_sentinels(decision.frame(X))
    if expectations is None:
        raise InputError(
            "This selector was fitted before release 0.3, and kept nothing to compare new rows "
            "with; fit it again, with keep= and drop= for the same columns."
        )
    kept, n_rows, lacks_model = (
        expectations.check_columns(frame),
        len(frame),
        decision.predictor.lacks_model,
    )
    kind, units = _units(selection, frame, groups)
    others = {
        column.name: ColumnCheck(column.name, False, "not given")
        for column in selection.ranked
        if column.verdict not in ("keep", "set aside")
    }
    found: list[ErrorCheck] = []
    if y is not None or decision.kind.rebuilds_columns:
        table, weights = decision.kind.read(frame, y), checked_weights(sample_weight, n_rows)
        if not lacks_model:
            found, audited = _check_targets(decision, expectations, frame, table, weights, units)
            others |= {column.name: column for column in audited if column.name in others}
    columns = (*kept, *others.values())
    ranges = [column.ranges for column in kept if column.ranges]
    status: Status = "holds"
    unclear = [error.rows_needed for error in found if error.status == "unclear"]
    if any(column.is_fault for column in columns) or any(
        error.status == "broken" for error in found
    ):
        status = "broken"
    elif unclear or n_rows < MIN_FOR_COLUMNS:
        status = "unclear"
    result = Checked(
        status=status,
        n_rows=n_rows,
        columns=columns,
        errors=tuple(found),
        unasked="" if found else "no model" if lacks_model else "no target",
        rows_needed=max(unclear, default=MIN_FOR_COLUMNS) if status == "unclear" else None,
        audit_rows=selection.audit_rows or 0,
        units=kind,
        n_units=len(np.unique(units)),
        same_rows=n_rows == selection.n_rows and 0 < len(ranges) == sum(a == b for a, b in ranges),
    )
    return Check(result)


def _units(selection: Selection, frame: pd.DataFrame, groups: Any) -> tuple[Any, np.ndarray]:
    """What counts as one piece of evidence, as when the decision was made."""
    n_rows, name = len(frame), selection.validation_column
    column = frame[name] if name is not None and name in frame.columns else None
    if groups is None and selection.validation == "groups":
        groups = column
    if groups is not None:
        if len(groups) != n_rows:
            raise InputError(f"groups has {len(groups):,} values; give one a row, {n_rows:,}.")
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
    frame = frame.copy(deep=False)
    for profile in expectations.profiles:
        if profile.kind != "category" and np.isnan(profile.read(frame[profile.name])).all():
            frame[profile.name] = np.nan
    return decision.outputs(frame, warn=False)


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
    if target.classes is not None and table.notna().any(axis=None) and not np.nansum(values):
        raise InputError(
            f"The new target holds {listing(table.iloc[:, 0].dropna().unique())}, and the decision "
            f"knows {listing(target.classes)}; write the classes as they were."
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
            found.append(
                check_error(
                    promise, measure, losses, baseline, weights[rows], units[rows], len(asked)
                )
            )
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
