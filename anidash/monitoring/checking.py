"""Checking a decision on new rows: its columns, its error, and the columns that it dropped."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from anidash.data import cells, survival
from anidash.data.encoding import SET_ASIDE, fit_encoder
from anidash.data.missing import Marks, blank_sentinels
from anidash.data.problem import check_order, checked_weights
from anidash.data.target import RECONSTRUCTION, SURVIVAL, Target, as_target_frame
from anidash.errors import InputError
from anidash.monitoring import errors
from anidash.monitoring.columns import check_column
from anidash.monitoring.errors import Promise
from anidash.monitoring.profiles import Profile
from anidash.phrases import counted, listing
from anidash.results.check import Checked, ColumnCheck, ErrorCheck, Status
from anidash.results.selection import Selection
from anidash.stats.basis import rank_curves
from anidash.stats.concordance import discordance

FEWEST_FOR_COLUMNS = 30
FEWEST_AUDITED = 10
MOST_ROWS = 50_000
"""Of the target's rows, a sample of so many is checked."""
STRETCHES = 12
WOULD_HELP = 0.02
"""Of the baseline's loss; or a tenth of the model's, if that is less."""


@dataclass(frozen=True)
class Reference:
    """What new rows are compared with.

    Attributes
    ----------
    profiles : tuple of Profile
        Of the kept columns.
    promises : tuple of Promise
        For each target.
    explained : array (column,)
        The mean square of the encoded errors that each column of X was known to explain.
    class_weights : array (class,) or None
    sentinels : tuple of (label, value)
    target_columns : tuple of labels
        The names that y came with; for survival, of the event and the time.
    """

    profiles: tuple[Profile, ...]
    promises: tuple[Promise, ...]
    explained: np.ndarray
    class_weights: np.ndarray | None = None
    sentinels: Marks = ()
    target_columns: tuple[Hashable, ...] = ()

    def check_columns(self, frame: pd.DataFrame) -> list[ColumnCheck]:
        frame = blank_sentinels(frame, self.sentinels)
        return [check_column(own, frame[own.name], len(self.profiles)) for own in self.profiles]

    def outside(self, frame: pd.DataFrame) -> dict[Hashable, np.ndarray]:
        frame = blank_sentinels(frame, self.sentinels)
        return {own.name: own.outside(own.read(frame[own.name])) for own in self.profiles}


@dataclass(frozen=True)
class NewRows:
    """A table with the model's ``outputs`` for it, or None if there is no model."""

    frame: pd.DataFrame
    outputs: np.ndarray | None
    constant: np.ndarray
    y: Any = None
    groups: Any = None
    sample_weight: Any = None
    log_offset: float = 0.0


def check(selection: Selection, target: Target, reference: Reference, new: NewRows) -> Checked:
    frame, n_rows = blank_sentinels(new.frame, reference.sentinels), len(new.frame)
    kept = reference.check_columns(frame)
    kind, units = _units(selection, frame, new.groups)
    others = {
        own.name: ColumnCheck(own.name, False, "not given")
        for own in selection.ranked
        if own.verdict not in ("keep", "set aside")
    }
    table = _targets(selection, target, reference, frame, new)
    found: list[ErrorCheck] = []
    if table is not None and new.outputs is not None:
        found, audited = _check_targets(selection, target, reference, new, table, units)
        others |= {own.name: own for own in audited if own.name in others}
    columns = (*kept, *others.values())
    ranges = [own.ranges for own in kept if own.ranges]
    status: Status = "holds"
    unclear = [own.rows_needed for own in found if own.status == "unclear"]
    if any(own.is_fault for own in columns) or any(own.status == "broken" for own in found):
        status = "broken"
    elif unclear or n_rows < FEWEST_FOR_COLUMNS:
        status = "unclear"
    return Checked(
        status=status,
        n_rows=n_rows,
        columns=columns,
        errors=tuple(found),
        unasked="" if found else "no model" if new.outputs is None else "no target",
        rows_needed=max(unclear, default=FEWEST_FOR_COLUMNS) if status == "unclear" else None,
        audit_rows=selection.audit_rows or 0,
        units=kind,
        n_units=len(np.unique(units)),
        same_rows=n_rows == selection.n_rows and 0 < len(ranges) == sum(a == b for a, b in ranges),
    )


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
    if selection.validation == "rows":
        return "rows", np.arange(n_rows)
    # Subjects with no name in these rows are likely to be neighbours, as days are.
    place = np.arange(n_rows)
    if column is not None:
        numeric = cells.holds_numbers(column.dtype)
        moments = cells.to_numbers(column) if numeric else cells.to_days(column)
        place = np.argsort(moments, kind="stable").argsort()
    count = STRETCHES if selection.validation == "time" else 3 * STRETCHES
    return "stretches", place * min(count, n_rows) // n_rows


def _targets(
    selection: Selection, target: Target, reference: Reference, frame: pd.DataFrame, new: NewRows
) -> pd.DataFrame | None:
    """The new rows' targets, with their columns in the fitted order."""
    names = list(reference.target_columns)
    if target.task == RECONSTRUCTION:
        if new.y is not None:
            raise InputError("This decision has no target; give the measured columns in X alone.")
        return frame.reindex(columns=pd.Index(target.names, tupleize_cols=False))
    if new.y is None:
        return None
    table = as_target_frame(new.y)
    if len(table) != len(frame):
        raise InputError(f"X has {len(frame):,} rows and y has {len(table):,}; give one a row.")
    check_order("y", new.y, frame.index)
    if set(table.columns) == set(names):
        table = table[names]
    elif target.task == SURVIVAL:
        table = survival.from_pair(table)
    if table.shape[1] != len(names):
        raise InputError(f"y has {counted(table.shape[1], 'column')}; give {listing(names)}.")
    table = table.set_axis(pd.Index(names, tupleize_cols=False), axis=1)
    table = blank_sentinels(table, target.sentinels)
    if target.task == SURVIVAL:
        return survival.survival_target(table.iloc[:, 1], table.iloc[:, 0])
    if selection.log_target:
        numbers = np.column_stack([cells.to_numbers(own) for _, own in table.items()])
        if (numbers + new.log_offset <= 0).any():
            raise InputError(
                "The decision is of the target's logarithm, and a new target has none."
            )
        return pd.DataFrame(np.log(numbers + new.log_offset), columns=table.columns)
    return table


def _encoded(target: Target, table: pd.DataFrame) -> np.ndarray:
    """(row, output), with NaN where the target is unknown."""
    known = table.notna().all(axis=1).to_numpy()
    if target.task == SURVIVAL:
        values = np.full((len(table), 1), np.nan)
        if known.any():
            values[known, 0] = survival.rank_scores(*table.to_numpy()[known].T)
        return (values - target.center) / target.scale
    values = target.encode(table).astype(float)
    if target.classes is None:
        if known.any() and not target.parts and np.isnan(values).all():
            raise InputError(f"The new {listing(target.names)} holds no number; correct it.")
        return np.where(np.isfinite(values), values, np.nan)
    if known.any() and not values.any():
        raise InputError(
            f"The new target holds {listing(table.iloc[:, 0].dropna().unique())}, and the decision "
            f"knows {listing(target.classes)}; write the classes as they were."
        )
    return np.where(known[:, None], values, np.nan)


def _check_targets(
    selection: Selection,
    target: Target,
    reference: Reference,
    new: NewRows,
    table: pd.DataFrame,
    units: np.ndarray,
) -> tuple[list[ErrorCheck], list[ColumnCheck]]:
    assert new.outputs is not None
    values, weights = _encoded(target, table), checked_weights(new.sample_weight, len(table))
    if reference.class_weights is not None:
        weights = weights * np.maximum(np.nan_to_num(values) @ reference.class_weights, 1e-12)
    losses, constant_losses = (
        target.by_target(np.square(values - own)) for own in (new.outputs, new.constant)
    )
    if target.classes is not None and len(target.classes) == 2:
        losses, constant_losses = losses / 2, constant_losses / 2
    kept, found, rows = set(selection.kept), [], np.empty(0, int)
    asked = [
        k
        for k, name in enumerate(target.names)
        if target.task != RECONSTRUCTION or name not in kept
    ]
    for k in asked:
        rows = np.flatnonzero(~np.isnan(losses[:, k]) & (weights > 0))
        rows = rows[:: len(rows) // MOST_ROWS + 1]
        if not len(rows):
            continue
        own, baseline = losses[rows, k], constant_losses[rows, k]
        if target.task == SURVIVAL:
            event, time = table.to_numpy()[rows].T
            own = discordance(new.outputs[rows, 0], event, time, weights[rows])
            baseline = np.full(len(rows), 0.5)
        promise = reference.promises[k]
        found.append(
            errors.check_error(promise, own, baseline, weights[rows], units[rows], len(asked))
        )
    if target.task == RECONSTRUCTION:
        return found, [ColumnCheck(own.name, False, "fine", own.n_rows) for own in found]
    rows = np.flatnonzero(~np.isnan(values).any(axis=1) & (weights > 0))
    rows = rows[:: len(rows) // MOST_ROWS + 1]
    frame = blank_sentinels(new.frame.iloc[rows], reference.sentinels)
    # Weighted residuals have a mean of 0 at every value of a useless column, as plain ones do not.
    residuals = (values - new.outputs)[rows] * (weights[rows] / weights[rows].mean())[:, None]
    spread = float(np.square(values - new.constant)[rows].sum(axis=1).mean()) if len(rows) else 0
    return found, _audit(selection, reference, frame, residuals, spread, units[rows])


def _audit(
    selection: Selection,
    reference: Reference,
    frame: pd.DataFrame,
    residuals: np.ndarray,
    spread: float,
    units: np.ndarray,
) -> list[ColumnCheck]:
    """Whether the dropped columns explain the errors. ``spread`` is the baseline's loss."""
    given = [
        (j, own)
        for j, own in enumerate(selection.columns)
        if own.verdict not in ("keep", "set aside") and own.name in frame.columns
        if frame[own.name].count() >= FEWEST_AUDITED
    ]
    if not given or not spread:
        return []
    table = frame[[own.name for _, own in given]].copy(deep=False)
    table.attrs = {"types": {own.name: own.kind for _, own in given if own.kind != "boolean"}}
    encoder = fit_encoder(table)
    used = [i for i, kind in enumerate(encoder.kinds) if kind not in SET_ASIDE]
    results = [
        ColumnCheck(own.name, False, "fine", int(table[own.name].count())) for _, own in given
    ]
    if not used:
        return results
    gaps = {k: cells.find_gaps(table.iloc[:, i], encoder.kinds[i]) for k, i in enumerate(used)}
    curves = rank_curves(encoder.transform(table), np.searchsorted(used, encoder.source), gaps=gaps)
    explained, noise, p_values = errors.explained_errors(curves, residuals, units)
    known = reference.explained[[given[i][0] for i in used]]
    least = min(WOULD_HELP * spread, 0.1 * np.square(residuals).sum(axis=1).mean())
    helps = (p_values < errors.FALSE_ALARMS / 2 / len(used)) & (explained - known > least)
    helps &= np.sqrt(explained) - np.sqrt(known) > 2.5 * noise
    for k, i in enumerate(used):
        state = "would help" if helps[k] else "fine"
        results[i] = replace(results[i], state=state, explains=float(explained[k] / spread))  # type: ignore[arg-type]
    return results
