"""The plan of validation, and the one maker of folds: which rows are held out together."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from anidash.errors import InputError

PlanKind = Literal["rows", "groups", "blocks", "time", "cv"]
N_FOLDS = 5
TIME_BLOCKS = 30
"""Neighbours in time are alike, so errors are averaged over this many stretches, not over rows."""


@dataclass(frozen=True)
class Plan:
    """How a problem's rows are held out.

    Attributes
    ----------
    kind : "rows", "groups", "blocks", "time" or "cv"
    units : int array (n,)
        Codes from 0, shared by rows that stay on one side of every split: a subject, a set of
        copies or a block of neighbours. For "time", stretches whose codes rise with time.
    order : int array (n,) or None
        For "time", each row's rank in time.
    column : label or None
        The column of subjects or of dates that decided.
    chosen : bool
        True if anidash chose the plan from the table, and False if the user said so.
    folds : Folds or None
        For "cv", the user's own splits.
    """

    kind: PlanKind
    units: np.ndarray
    order: np.ndarray | None = None
    column: Hashable | None = None
    chosen: bool = True
    folds: "Folds | None" = None

    @property
    def time_ordered(self) -> bool:
        return self.order is not None

    @property
    def n_units(self) -> int:
        return int(self.units.max()) + 1


@dataclass(frozen=True)
class Folds:
    """(fold, row) masks. In time order, a row can be in neither."""

    training: np.ndarray
    held_out: np.ndarray
    repeat: np.ndarray
    """(fold,): which repeat it is from. Folds of one repeat hold out different rows."""

    def __len__(self) -> int:
        return len(self.repeat)

    def on_rows(self, rows: np.ndarray) -> "Folds":
        """Among the rows at these positions. A fold that is left with none to test goes."""
        training, held_out = self.training[:, rows], self.held_out[:, rows]
        usable = training.any(axis=1) & held_out.any(axis=1)
        return Folds(training[usable], held_out[usable], self.repeat[usable])

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each fold's training and held-out rows."""
        return zip(self.training, self.held_out, strict=True)


def make_folds(
    units: np.ndarray,
    strata: np.ndarray | None,
    count: int,
    rng: np.random.Generator,
    *,
    time_ordered: bool = False,
    repeats: int = 1,
) -> Folds:
    """At most ``count`` folds a repeat, which keep ``units`` whole and share out each stratum.

    ``strata`` is (row,), or (repeat, row). In time order there is one repeat: each fold holds out a
    stretch of the second half of the units, and trains on its past.
    """
    if not time_ordered:
        each = strata if strata is not None and strata.ndim == 2 else [strata] * repeats
        splits = [split_folds(units, repeat_strata, count, rng) for repeat_strata in each]
        held_out = np.vstack(splits)
        return Folds(~held_out, held_out, np.repeat(np.arange(repeats), len(splits[0])))
    codes = np.unique(units, return_inverse=True)[1]
    n_units = int(codes.max()) + 1
    cuts = np.unique(np.linspace(n_units // 2, n_units, count + 1).astype(int))[:, None]
    training = codes < cuts[:-1]
    return Folds(training, ~training & (codes < cuts[1:]), np.zeros(len(training), int))


def stopping_split(
    units: np.ndarray,
    strata: np.ndarray | None,
    training: np.ndarray,
    rng: np.random.Generator,
    *,
    time_ordered: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """The mask ``training`` in two: rows to learn from, and about a fifth to stop or tune on.

    In time order those are the latest.
    """
    training_strata = None if strata is None else strata[training]
    # Folds in time cover half of the units, so the last of 3 is a sixth.
    count, which = (3, -1) if time_ordered else (5, 0)
    folds = make_folds(units[training], training_strata, count, rng, time_ordered=time_ordered)
    stopping = np.zeros_like(training)
    stopping[training] = folds.held_out[which]
    return training & ~stopping, stopping


def split_folds(
    groups: np.ndarray, labels: np.ndarray | None, count: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Masks of at most ``count`` folds, which keep groups whole and share out each class.

    Unlike scikit-learn's stratified splitters, this takes classes with fewer rows than folds, and
    is quick with a million groups.
    """
    _, first, codes = np.unique(groups, return_index=True, return_inverse=True)
    if len(first) < 2:
        raise InputError("The training rows are all in one group; give more groups.")
    deck = rng.permutation(len(first))
    if labels is not None:
        deck = deck[np.argsort(labels[first][deck], kind="stable")]
    count = min(count, len(first))
    folds = (np.argsort(deck) % count)[codes]
    return [folds == fold for fold in range(count)]
