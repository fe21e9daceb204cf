"""The target: which task it poses, and its form for the networks."""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.exceptions import DataConversionWarning

from anidash.data import cells, survival
from anidash.data.limits import MAX_CLASSES, MAX_ENCODED_CELLS
from anidash.data.missing import Marks
from anidash.data.parts import Part, blocks, encode_parts, fit_part
from anidash.errors import InputError
from anidash.phrases import listing, quoted

CLASSIFICATION, REGRESSION = "classification", "regression"
SURVIVAL, MIXED, RECONSTRUCTION = "survival", "mixed", "reconstruction"
"""A censored time; several targets of which some are classes; and none, so that the table's own
columns are the targets."""


@dataclass(frozen=True)
class Target:
    """The target of n rows, as K columns: one for each class, or for each regression target.

    Attributes
    ----------
    values : float32 array (n, K)
        One-hot rows, or numbers less ``center`` and divided by ``scale``. A censored time's number
        is its rank score.
    labels : int array (n,) or None
        Positions in ``classes``.
    notes : list of str
        What was assumed about the values.
    sentinels : tuple of (name, value)
        Values that meant "missing", whose rows were left out.
    parts : tuple of Part
        For mixed targets and for reconstruction.
    measured : bool array (n, K) or None
        For reconstruction with gaps. The ``values`` of a gap are 0.
    """

    task: str
    classes: np.ndarray | None
    names: list[Hashable]
    values: np.ndarray
    labels: np.ndarray | None
    scale: np.ndarray
    center: np.ndarray
    notes: list[str]
    _is_vector: bool
    sentinels: Marks = ()
    parts: tuple[Part, ...] = ()
    measured: np.ndarray | None = None

    @property
    def owner(self) -> np.ndarray:
        """(output,): which of the targets it belongs to."""
        if self.classes is not None:
            return np.zeros(len(self.classes), int)
        return np.repeat(np.arange(len(self.names)), [part.width for part in self.parts] or 1)

    def by_target(self, values: np.ndarray) -> np.ndarray:
        """From a last axis over the outputs to the sums for each target."""
        return np.add.reduceat(values, np.flatnonzero(np.diff(self.owner, prepend=-1)), axis=-1)

    def in_own_units(self, predictions: np.ndarray) -> list[np.ndarray]:
        """A block for each part."""
        return blocks(self.parts, predictions * self.scale + self.center)

    @property
    def is_vector(self) -> bool:
        """Whether y had one dimension."""
        return self._is_vector

    @property
    def metric(self) -> str:
        """What ``row_errors`` averages to."""
        return "error rate" if self.task == CLASSIFICATION else "mean squared error"

    def encode(self, y: Any) -> np.ndarray:
        """Other rows' targets, like ``values``. A class that was never seen is a row of zeros."""
        table = as_target_frame(y)
        if self.parts:
            return ((encode_parts(self.parts, table) - self.center) / self.scale).astype(np.float32)
        if self.classes is None:
            numbers = np.column_stack([cells.to_numbers(column) for _, column in table.items()])
            return ((numbers - self.center) / self.scale).astype(np.float32)
        labels = pd.Index(self.classes).get_indexer(_comparable(table.iloc[:, 0]))
        return (labels[:, None] == np.arange(len(self.classes))).astype(np.float32)

    def decode(self, predictions: np.ndarray) -> Any:
        """Labels, or values in the target's own units and with y's number of dimensions. Parts
        come as a data frame."""
        if self.parts:
            pairs = zip(self.parts, self.in_own_units(predictions), strict=True)
            table = pd.DataFrame(dict(enumerate(part.decode(own) for part, own in pairs)))
            return table.infer_objects().set_axis(pd.Index(self.names, tupleize_cols=False), axis=1)
        if self.classes is not None:
            return self.classes[predictions.argmax(axis=-1)]
        numbers = predictions * self.scale + self.center
        return numbers[..., 0] if self._is_vector else numbers

    def row_errors(self, predictions: np.ndarray, values: np.ndarray) -> np.ndarray:
        """For predictions (..., n, K): 0 or 1, or squared error in own units over all targets."""
        if self.classes is not None:
            return 1.0 - values[np.arange(len(values)), predictions.argmax(axis=-1)].astype(float)
        return np.square(predictions - values) @ np.square(self.scale)

    def take(self, rows: np.ndarray) -> "Target":
        def taken(values: np.ndarray | None) -> np.ndarray | None:
            return None if values is None else values[rows]

        return replace(
            self, values=self.values[rows], labels=taken(self.labels), measured=taken(self.measured)
        )

    def without_rows(self) -> "Target":
        """A copy that holds nothing about single rows."""
        return self.take(np.empty(0, int))


def as_target_frame(y: Any) -> pd.DataFrame:
    """y with a column for each target, in which blank text is missing."""
    if y is None:
        raise InputError("anidash requires y to be passed, but the target y is None.")
    if sparse.issparse(y):
        raise InputError("The target is sparse; pass y.toarray().")
    if isinstance(y, pd.api.extensions.ExtensionArray | pd.Index):
        y = pd.Series(y)
    if isinstance(y, pd.Series):
        table = y.to_frame("target" if y.name is None else y.name)
    elif isinstance(y, pd.DataFrame):
        table = y.copy(deep=False)
    else:
        values = np.array(y, dtype=object) if isinstance(y, list | tuple) else np.asarray(y)
        if values.ndim not in (1, 2):
            raise InputError("y should be a 1d array of the target's values, or 2d for several.")
        table = pd.DataFrame(values)
        if not values.dtype.names:
            single = table.shape[1] == 1
            table.columns = ["target"] if single else [f"y{k}" for k in range(table.shape[1])]
    if table.shape[1] == 0:
        raise InputError("The target has no columns; choose at least one.")
    for k, dtype in enumerate(table.dtypes):
        if dtype.kind == "c":
            raise InputError("Complex data not supported: split the target into two real columns.")
        if dtype.kind == "O" and not isinstance(dtype, pd.CategoricalDtype):
            column = table.iloc[:, k]
            blank = [isinstance(value, str) and not value.strip() for value in column.tolist()]
            absent = column.isna() | np.array(blank, dtype=bool)
            table.isetitem(k, column.mask(absent).infer_objects())
    return table


def is_survival_record(y: Any) -> bool:
    """Whether y is a record array of an event, as a flag or as R's 1 and 2, and of times."""
    if not isinstance(y, np.ndarray) or not y.dtype.names or y.ndim != 1:
        return False
    flags = [pd.Series(y[name]).dropna().isin((0, 1, 2)).all() for name in y.dtype.names]
    named = any(survival.is_named(name, survival.EVENT) for name in y.dtype.names)
    return len(flags) in (2, 3) and (any(flags) or named)


def holds_classes(column: pd.Series, told: object = None) -> bool:
    """Whether one of several targets is a class. A flag is a number unless ``told`` otherwise."""
    if told in ("category", "number"):
        return told == "category"
    return not cells.holds_numbers(column.dtype) and cells.meaning(column) == "category"


def has_target(table: pd.DataFrame, task: str) -> np.ndarray:
    """Which rows have a value for every target."""
    known = table.notna().to_numpy().all(axis=1)
    if task in (REGRESSION, MIXED):
        for _, column in table.items():
            if not cells.holds_numbers(column.dtype) and not (
                task == MIXED and holds_classes(column)
            ):
                known = known & ~np.isnan(_regression_numbers(column))
    return known


def infer_task(y: Any) -> str:
    """Return "classification" for text, booleans or a few whole numbers, else "regression".

    A type that `read_table`'s ``types`` gave the target decides first.
    """
    table = as_target_frame(y)
    column, told = table.iloc[:, 0].dropna(), table.attrs.get("types")
    types = {told.get(name) for name in table.columns} if isinstance(told, dict) else set()
    if types & {"category", "boolean"}:
        return CLASSIFICATION
    if table.shape[1] > 1 or "number" in types:
        return REGRESSION
    if not cells.holds_numbers(column.dtype) and cells.meaning(column) != "number":
        return CLASSIFICATION
    numbers = cells.to_numbers(column)
    distinct, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    if len(distinct) <= 2:
        return CLASSIFICATION
    if (distinct % 1 != 0).any() or len(distinct) > 30:
        return REGRESSION
    if len(distinct) <= 10:
        close_together = np.ptp(distinct) < 2 * len(distinct)
        return CLASSIFICATION if counts.mean() >= (2 if close_together else 5) else REGRESSION
    # Counts and scores thin out towards their ends; codes of classes do not.
    return CLASSIFICATION if counts.min() >= max(5, counts.mean() / 3) else REGRESSION


def is_quantity(table: pd.DataFrame, target: Target, inputs: np.ndarray) -> bool:
    """Whether over ten whole numbers that could be classes are a quantity, such as ages.

    They are if the inputs' means change little from one value to the next (von Neumann's ratio). If
    the inputs say nothing, they are unless they count from 0 or 1, as codes do.
    """
    classes, labels, column = target.classes, target.labels, table.iloc[:, 0]
    told = column.name in table.attrs.get("types", {})
    if (
        classes is None
        or labels is None
        or len(classes) <= 10
        or told
        or not cells.holds_numbers(column.dtype)
    ):
        return False
    rows = slice(None, None, len(labels) // 5000 + 1)
    values = pd.DataFrame(inputs[rows, :500])
    groups, spread = values.groupby(labels[rows]), values.var() + 1e-12
    means, noise = groups.mean(), (1 / groups.size()).mean()
    # Chance alone gives each mean the variance `noise`, relative to its input's.
    between, steps = means.var() / spread - noise, (means.diff() ** 2).mean() / 2 / spread - noise
    telling = between > 2 * noise
    return bool(
        steps[telling].sum() < 0.4 * between[telling].sum() if telling.any() else classes[0] > 1
    )


def fit_target(table: pd.DataFrame, task: str, y: Any) -> Target:
    """The Target of rows that all have one. ``y`` is as the user gave it."""
    is_vector = np.ndim(y if hasattr(y, "ndim") else np.asarray(y)) == 1
    if task == REGRESSION:
        return _fit_numbers(table, is_vector)
    if task == SURVIVAL:
        return _fit_survival(table)
    if table.shape[1] > 1:
        raise InputError(
            f"Classification takes one target, not {table.shape[1]}; run them one at a time."
        )
    if not is_vector and not isinstance(y, pd.DataFrame):
        message = "A column-vector y was passed when a 1d array was expected. Use y.ravel()."
        warnings.warn(message, DataConversionWarning, stacklevel=4)
    return _fit_classes(table.iloc[:, 0])


def _comparable(column: pd.Series) -> pd.Series:
    """Labels of one type, so that they can be sorted."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object).infer_objects()
    if column.dtype == np.float16:  # pandas cannot index by these.
        column = column.astype(float)
    mixed = pd.api.types.infer_dtype(column) in ("mixed", "mixed-integer")
    return column.astype(str) if mixed else column


def _fit_classes(column: pd.Series) -> Target:
    name = quoted(column.name)
    labels, found = pd.factorize(_comparable(column), sort=True)
    classes, n = found.to_numpy(), len(column)
    if classes.dtype.kind == "f":
        _require_finite(classes.astype(float), column.name)
        named = isinstance(column.dtype, pd.CategoricalDtype)
        if len(classes) > 2 and (classes % 1 != 0).any() and not named:
            raise InputError(
                f"The target {name} is continuous, so it has no classes; use regression."
            )
    if len(classes) == 1:
        raise InputError(
            f"The target {name} has only one class, {quoted(classes[0])}; "
            "add rows of another class, or choose another target."
        )
    if len(classes) > 20 and classes.dtype.kind in "MO" and cells.meaning(column) == "date":
        raise InputError(f"The target {name} holds dates; turn them into a number of days.")
    if len(classes) > MAX_CLASSES or len(classes) > max(0.9 * n, 20):
        raise InputError(
            f"The target {name} has {len(classes):,} classes in {n:,} rows, too many to learn "
            f"(at most {MAX_CLASSES:,}, and they must repeat); merge them, or choose another."
        )
    if n * len(classes) > MAX_ENCODED_CELLS:
        raise InputError(
            f"{n:,} rows of {len(classes)} classes pass the limit of {MAX_ENCODED_CELLS:,} cells; "
            "use a sample of the rows."
        )
    values = np.eye(len(classes), dtype=np.float32)[labels]
    scale, center = np.ones(len(classes)), np.zeros(len(classes))
    return Target(CLASSIFICATION, classes, [column.name], values, labels, scale, center, [], True)


def _regression_numbers(column: pd.Series) -> np.ndarray:
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object).infer_objects()
    if not cells.holds_numbers(column.dtype) and cells.meaning(column) != "number":
        example = listing(column.dropna().astype(str).unique(), most=3)
        raise InputError(
            f"Regression needs numbers, but the target {quoted(column.name)} holds {example}; "
            "turn them into numbers, or use classification."
        )
    return cells.to_numbers(column)


def _require_finite(numbers: np.ndarray, name: Hashable) -> None:
    if (np.abs(numbers) > 1e150).any():
        raise InputError(
            f"The target {quoted(name)} holds infinity or a value too large to square; "
            "correct it, or empty those cells to leave their rows out."
        )


def _fit_numbers(table: pd.DataFrame, is_vector: bool) -> Target:
    names, notes = list(table.columns), []
    numbers = np.column_stack([_regression_numbers(column) for _, column in table.items()])
    for k, name in enumerate(names):
        column = numbers[:, k]
        _require_finite(column, name)
        if column.min() == column.max():
            notes.append(f"The target {quoted(name)} is constant, so no column can explain it.")
    center, scale = numbers.mean(axis=0), numbers.std(axis=0)
    scale[(np.ptp(numbers, axis=0) == 0) | (scale == 0)] = 1
    values = ((numbers - center) / scale).astype(np.float32)
    return Target(REGRESSION, None, names, values, None, scale, center, notes, is_vector)


def _fit_survival(table: pd.DataFrame) -> Target:
    event, time = table.to_numpy().T
    if event.sum() < survival.FEWEST_EVENTS:
        raise InputError(
            f"Only {event.sum():.0f} rows have the event, too few to learn from; give at least "
            f"{survival.FEWEST_EVENTS}, and check which value of {quoted(table.columns[0])} it is."
        )
    scores = pd.DataFrame({table.columns[1]: survival.rank_scores(event, time)})
    return replace(_fit_numbers(scores, is_vector=True), task=SURVIVAL)


def fit_mixed(table: pd.DataFrame, all_classes: bool) -> Target:
    told, parts = table.attrs.get("types", {}), []
    for name, column in table.items():
        flag = pd.api.types.infer_dtype(column) == "boolean"
        if all_classes or flag or holds_classes(column, told.get(name)):
            _fit_classes(column)  # It refuses what has one class, or too many.
            parts.append(fit_part(column, "category"))
        else:
            _require_finite(_regression_numbers(column), name)
            parts.append(fit_part(column, "number"))
    return fit_parts(MIXED, parts, table)


def fit_parts(task: str, parts: list[Part], table: pd.DataFrame) -> Target:
    encoded = [part.encode(table.iloc[:, k]).clip(-1e150, 1e150) for k, part in enumerate(parts)]
    center = np.concatenate([np.nanmean(block, axis=0) for block in encoded])
    spreads = [np.sqrt(np.nanvar(block, axis=0).sum()) or 1.0 for block in encoded]
    scale = np.repeat(spreads, [part.width for part in parts])
    values = np.empty((len(table), len(center)), np.float32)
    for own, block, spread in zip(blocks(parts, values), encoded, spreads, strict=True):
        own[:] = (block - np.nanmean(block, axis=0)) / spread
    gaps = np.isnan(values)
    values[gaps] = 0
    names, measured = [part.name for part in parts], ~gaps if gaps.any() else None
    return Target(
        task, None, names, values, None, scale, center, [], False, (), (*parts,), measured
    )
