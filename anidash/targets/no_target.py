"""No target: the table's own columns are the targets, and the kept ones rebuild the others."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from anidash.data.encoding import SET_ASIDE, Encoder
from anidash.data.limits import MAX_ENCODED_CELLS, MAX_REBUILT
from anidash.data.target import Target
from anidash.errors import InputError
from anidash.targets.kind import TargetSource
from anidash.targets.measure import Measure
from anidash.targets.mixed import Mixed, fit_part, fit_parts
from anidash.targets.numbers import UNEXPLAINED

MIN_LOST_SHARE = 0.03
"""Of a rebuilt column's variance. One that is rebuilt better than this is as good as measured."""


class NoTarget(Mixed):
    name = "reconstruction"
    allows = frozenset({"select"})
    rebuilds_columns, subject = True, "the other columns"

    @classmethod
    def fit(cls, source: TargetSource) -> Target:
        return columns_as_targets(source.frame, source.encoder)

    def read(self, frame: pd.DataFrame, y: Any) -> pd.DataFrame:
        if y is not None:
            raise InputError("This decision has no target; give the measured columns in X alone.")
        return frame.reindex(columns=pd.Index(self.target.names, tupleize_cols=False))

    @property
    def least_losses(self) -> np.ndarray:
        return np.maximum(super().least_losses, MIN_LOST_SHARE * np.square(self.scales))

    @classmethod
    def measure(cls, n_targets: int) -> Measure:
        meaning = (
            "The share of a column's variation that is lost (1 − R²), averaged over all columns. A "
            "kept column loses nothing."
        )
        return replace(UNEXPLAINED, meaning=meaning)


def columns_as_targets(
    frame: pd.DataFrame, encoder: Encoder, without: Collection[int] = ()
) -> Target:
    """The table's usable columns as targets, less those at the positions ``without``."""
    used = [j for j, kind in enumerate(encoder.kinds) if kind not in SET_ASIDE and j not in without]
    if len(used) < 2:
        raise InputError("With no target, at least two usable columns are needed; add some.")
    counts = np.where(np.equal(encoder.kinds, "category"), encoder.distinct, 1)[used]
    if counts.sum() > MAX_REBUILT or counts.sum() * len(frame) > MAX_ENCODED_CELLS:
        raise InputError(
            f"With no target, the table may have {MAX_REBUILT:,} columns, counting each level of a "
            f"category as one, and {MAX_ENCODED_CELLS:,} such cells; this has {counts.sum():,} "
            f"columns in {len(frame):,} rows, so leave some out."
        )
    kinds = [kind.replace("boolean", "category") for kind in encoder.kinds]
    parts = [fit_part(frame.iloc[:, j], kinds[j], j) for j in used]
    return fit_parts(NoTarget.name, parts, frame.iloc[:, used])
