"""One checked, encoded form of (X, y, weights, groups) for every estimator and method."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from anidash.core.ordinary import Rows
from anidash.data.cells import Marks, blank_sentinels, find_gaps, to_levels
from anidash.data.encoding import Encoder, fit_encoder
from anidash.data.frames import as_frame
from anidash.data.limits import MIN_ROWS
from anidash.data.target import Target, check_order
from anidash.errors import InputError
from anidash.io.limits import check_shape
from anidash.phrases import counted, listing
from anidash.targets.kind import Kind, TargetSource, Use
from anidash.targets.numbers import Numbers
from anidash.targets.survival import Survival
from anidash.targets.tasks import KINDS, infer_task, is_quantity, kind_of, read_target

MIN_OF_A_CLASS = 50
"""Rows of each class that a sample keeps, so that a rare class can still be learnt."""


@dataclass(frozen=True)
class Problem:
    """The n rows that have a target and a weight above zero.

    Attributes
    ----------
    frame, names : DataFrame (n, d), and its labels
        The inputs as they were given.
    inputs : float32 array (n, m)
        The inputs encoded by ``encoder``.
    weights : float array (n,)
        Sample weights times class weights, with mean 1.
    groups : int array (n,) or None
        Codes from 0, in order of first appearance.
    rows : int array (n,)
        Where these rows are in X.
    notes : list of str
        What was left out or assumed, from reading the file onwards.
    y : DataFrame (n, targets)
        The target as it was given, under the index of ``frame``; for survival, (event, time).
    sample_weights : float array (n,)
        The weights before class weights.
    group_name : label or None
        The name that ``groups`` came with.
    options : dict
        The ``task``, ``use``, ``scaling`` and ``class_weight`` that `prepare` was given.
    """

    frame: pd.DataFrame
    names: list[Hashable]
    encoder: Encoder
    inputs: np.ndarray
    target: Target
    weights: np.ndarray
    groups: np.ndarray | None
    rows: np.ndarray
    notes: list[str]
    y: pd.DataFrame
    sample_weights: np.ndarray
    group_name: Hashable | None
    options: dict[str, Any]

    @property
    def kind(self) -> Kind:
        return kind_of(self.target)

    def named(self, positions: Iterable[int]) -> tuple[Hashable, ...]:
        return tuple(self.names[j] for j in positions)

    def take(self, rows: np.ndarray) -> "Problem":
        """The rows at these positions, encoded as they are here."""
        return replace(
            self,
            frame=self.frame.iloc[rows],
            inputs=self.inputs[rows],
            target=self.target.take(rows),
            weights=self.weights[rows] / self.weights[rows].mean(),
            groups=None if self.groups is None else pd.factorize(self.groups[rows])[0],
            rows=self.rows[rows],
            y=self.y.iloc[rows],
            sample_weights=self.sample_weights[rows],
        )

    def as_given(self, y: pd.DataFrame) -> pd.DataFrame | pd.Series | None:
        """Some rows of ``y``, in the form that `prepare` takes."""
        if self.kind.rebuilds_columns:
            return None
        return y.iloc[:, 0] if self.target.is_vector and y.shape[1] == 1 else y

    def gaps(self) -> dict[int, np.ndarray]:
        """For the position of each input that has gaps, a mask of the rows without a value."""
        encoder = self.encoder
        columns = np.intersect1d(np.flatnonzero(encoder.missing), encoder.source).tolist()
        return {j: find_gaps(self.frame.iloc[:, j], encoder.kinds[j]) for j in columns}

    def without_sentinels(self, inputs: Marks, targets: Marks) -> "Problem":
        """The problem in which these values are missing, now and in every later table."""
        if not inputs and not targets:
            return self
        y = blank_sentinels(self.y, targets)
        rows = np.flatnonzero(y.notna().all(axis=1))
        y = y.iloc[rows].astype(self.y.dtypes)
        problem = prepare(
            blank_sentinels(self.frame, inputs).iloc[rows],
            self.as_given(y),
            sample_weight=self.sample_weights[rows],
            groups=None if self.groups is None else self.groups[rows],
            **self.options,
        )
        outdated = {*self.target.notes, *self.encoder.notes}
        notes = [note for note in self.notes if note not in outdated]
        return replace(
            problem,
            encoder=replace(problem.encoder, sentinels=inputs),
            target=replace(problem.target, sentinels=targets),
            rows=self.rows[rows],
            notes=notes + problem.target.notes + problem.encoder.notes,
            group_name=self.group_name,
        )


def prepare(
    X: Any,
    y: Any,
    *,
    task: str = "auto",
    scaling: str | None = "robust",
    sample_weight: Any = None,
    groups: Any = None,
    class_weight: Mapping[Any, float] | str | None = None,
    use: Use = "rank",
) -> Problem:
    """Check and encode a table and its target, or raise InputError.

    ``use`` names the caller, and so the kinds of target that it takes.
    """
    options = {"task": task, "scaling": scaling, "class_weight": class_weight, "use": use}
    frame = as_frame(X)
    table, task, on_task = read_target(frame, y, task, use)
    if task == Survival.name:
        options["task"] = task
    n = len(frame)
    check_shape(*frame.shape)
    if len(table) != n:
        raise InputError(
            f"X and y have inconsistent numbers of samples, {n:,} and {len(table):,}; "
            "give one target for each row."
        )
    from_reading = frame.attrs.get("notes")
    notes = list(map(str, from_reading)) if isinstance(from_reading, list) else []
    notes += on_task
    if isinstance(X, pd.DataFrame):
        for name, values in ("y", y), ("groups", groups), ("sample_weight", sample_weight):
            notes += check_order(name, values, X.index)
    weights = checked_weights(sample_weight, n)
    task = infer_task(table[weights > 0]) if task == "auto" else task

    known = KINDS[task].has_value(table)
    if not known.any():
        raise InputError(
            f"The target {listing(table.columns)} is missing (NaN) in every row; choose another."
        )
    if not known.all():
        notes.append(f"Left out {counted(n - known.sum(), 'row')} with no target.")
    rows = np.flatnonzero(known & (weights > 0))
    if len(rows) < known.sum():
        notes.append(f"Left out {counted(known.sum() - len(rows), 'row')} with a weight of zero.")
    if len(rows) < MIN_ROWS:
        raise InputError(
            f"The table has {counted(len(rows), 'usable row')} (n_samples={len(rows)}), too few to "
            f"learn from; give at least {MIN_ROWS}, and preferably dozens."
        )
    if len(rows) < n:
        frame, table = frame.iloc[rows], table.iloc[rows]

    codes = None if groups is None else _group_codes(groups, n, rows, notes)
    encoder = fit_encoder(frame, scaling)
    source = TargetSource(table, y, str(options["task"]), frame, encoder)
    target = KINDS[task].fit(source)
    if not len(encoder.source):
        raise InputError(
            f"Every input column ({listing(encoder.names)}) is constant or an identifier; "
            "add columns that measure something."
        )
    inputs = encoder.transform(frame)
    if (
        options["task"] == "auto"
        and class_weight is None
        and target.classes is not None
        and is_quantity(table, target, inputs)
    ):
        target = Numbers.fit(source)
    target = replace(target, columns=tuple(table.columns))
    sample_weights = weights[rows]
    weights = sample_weights * _class_weights(class_weight, target, sample_weights)
    return Problem(
        frame,
        encoder.names,
        encoder,
        inputs,
        target,
        weights / weights.mean(),
        codes,
        rows,
        notes + target.notes + encoder.notes,
        table.set_axis(frame.index),
        sample_weights / sample_weights.mean(),
        groups.name if isinstance(groups, pd.Series) else None,
        options,
    )


def checked_weights(sample_weight: Any, n: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n)
    try:
        weights = np.asarray(sample_weight, dtype=float)
    except (TypeError, ValueError):
        raise InputError("sample_weight holds something other than numbers; correct it.") from None
    if weights.ndim == 0:
        weights = np.full(n, weights)
    if weights.shape != (n,):
        raise InputError(
            f"sample_weight has shape {weights.shape}; give one weight for each row, ({n},)."
        )
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise InputError("sample_weight has negative, infinite or missing values; correct them.")
    if not weights.any():
        raise InputError("Every sample weight is zero; give some rows a weight above zero.")
    return weights / weights.max()


def _class_weights(class_weight: Any, target: Target, weights: np.ndarray) -> np.ndarray | float:
    if class_weight is None:
        return 1.0
    if target.classes is None or target.labels is None:
        raise InputError("class_weight needs classes, as the one target; leave it out.")
    if isinstance(class_weight, str) and class_weight == "balanced":
        return 1 / np.bincount(target.labels, weights)[target.labels]
    if not isinstance(class_weight, Mapping):
        raise InputError("class_weight must be None, 'balanced' or a dict of class: weight.")
    classes = target.classes.tolist()
    unknown = [label for label in class_weight if label not in classes]
    # A class may be absent from one fold, so an unknown key alone is not yet a slip.
    if unknown and any(label not in class_weight for label in classes):
        raise InputError(
            f"class_weight names {listing(unknown)}, not among the classes; use {listing(classes)}."
        )
    try:
        factors = np.array([float(class_weight.get(label, 1.0)) for label in classes])
    except (TypeError, ValueError):
        raise InputError("class_weight holds something other than numbers; correct it.") from None
    if not (np.isfinite(factors).all() and (factors >= 0).all() and factors.any()):
        raise InputError("class_weight must be finite, not negative and not all zero; correct it.")
    return factors[target.labels]


def _group_codes(groups: Any, n: int, rows: np.ndarray, notes: list[str]) -> np.ndarray:
    values = groups if isinstance(groups, pd.Series) else np.asarray(groups)
    if values.shape not in ((n,), (n, 1)):
        raise InputError(f"groups has shape {values.shape}; give one group for each row, ({n},).")
    column = values if isinstance(values, pd.Series) else pd.Series(values.ravel())
    codes, texts = to_levels(column.iloc[rows])
    if blank := (texts == "")[codes].sum():
        notes.append(f"Put the {counted(blank, 'row')} with no group into one group.")
    codes = pd.factorize(codes)[0]
    if codes.max() == 0:
        raise InputError("All rows are in one group, so none can be held out; give two or more.")
    return codes


def stratified_sample(
    problem: Problem, limit: int, rng: np.random.Generator, fewest: int = MIN_OF_A_CLASS
) -> tuple[Rows, np.ndarray]:
    """About ``limit`` of the problem's rows at most, and their positions.

    Rare classes keep more than their share, and their weights are lowered to match.
    """
    n, labels = len(problem.inputs), problem.target.labels
    groups = np.arange(n) if problem.groups is None else problem.groups
    rows, kept = Rows(problem.inputs, problem.target.values, problem.weights, groups), np.arange(n)
    if n > limit:
        strata = np.zeros(n, int) if labels is None else labels
        counts = np.bincount(strata)
        fewest = min(fewest, max(limit // len(counts), 2))
        quotas = np.maximum(counts * limit // n, np.minimum(counts, fewest))
        deck = rng.permutation(n)
        deck = deck[np.argsort(strata[deck], kind="stable")]
        place = np.arange(n) - np.repeat(np.cumsum(counts) - counts, counts)
        kept = np.sort(deck[place < np.repeat(quotas, counts)])
        weights = rows.weights[kept] * (counts / quotas)[strata[kept]]
        rows = Rows(rows.inputs[kept], rows.targets[kept], weights / weights.mean(), groups[kept])
    # A class weight of 0 leaves rows that could make up a whole fold and count for nothing.
    counted = rows.weights > 0
    return (rows, kept) if counted.all() else (rows.take(counted), kept[counted])
