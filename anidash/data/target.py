"""A fitted target as plain data. Its kind, in `anidash.targets`, says what the data mean."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from anidash.data.cells import Marks
from anidash.data.parts import Part
from anidash.errors import InputError
from anidash.phrases import quoted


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
    columns : tuple of labels
        The names that y came with. For survival they are those of the event and the time.
    log_offset : float or None
        If the target's logarithm was fitted, what was added before taking it.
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
    columns: tuple[Hashable, ...] = ()
    log_offset: float | None = None

    @property
    def owner(self) -> np.ndarray:
        """(output,): which of the targets it belongs to."""
        if self.classes is not None:
            return np.zeros(len(self.classes), int)
        return np.repeat(np.arange(len(self.names)), [part.width for part in self.parts] or 1)

    @property
    def first_outputs(self) -> np.ndarray:
        """(target,): where its outputs begin."""
        return np.flatnonzero(np.diff(self.owner, prepend=-1))

    def by_target(self, values: np.ndarray) -> np.ndarray:
        """From a last axis over the outputs to the sums for each target."""
        return np.add.reduceat(values, self.first_outputs, axis=-1)

    @property
    def is_vector(self) -> bool:
        """Whether y had one dimension."""
        return self._is_vector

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


def require_finite(numbers: np.ndarray, name: Hashable) -> None:
    if (np.abs(numbers) > 1e150).any():
        raise InputError(
            f"The target {quoted(name)} holds infinity or a value too large to square; "
            "correct it, or empty those cells to leave their rows out."
        )


def check_order(name: str, values: object, index: pd.Index) -> list[str]:
    """Refuse values that carry X's row labels in another order, since rows are paired by position.

    Aligning them would be a guess: X's index may be the one that was reset, or labels may repeat.
    """
    if not isinstance(values, pd.Series | pd.DataFrame) or len(values) != len(index):
        return []
    if values.index.equals(index):
        return []
    codes = pd.factorize(index.to_flat_index().append(values.index.to_flat_index()))[0]
    ours, theirs = np.split(codes, 2)
    if (ours == theirs).all() or (np.sort(ours) != np.sort(theirs)).any():
        return []
    if values.index.equals(pd.RangeIndex(len(index))):
        # This is what reset_index leaves, whatever the order of the rows.
        return [
            f"The index of {name} counts from 0, and X has the same labels in another order. Rows "
            f"were paired by position; if they belong together by label, pass {name}.loc[X.index]."
        ]
    by_label = (
        f"{name}.loc[X.index] to pair rows by label" if index.is_unique else "it in X's order"
    )
    raise InputError(
        f"The index of {name} is that of X in another order; pass {by_label}, or "
        f"{name}.to_numpy() to pair rows by position."
    )
