"""What `rank` returns."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class Boundary:
    """Points on a classifier's decision boundary, and the boundary's normals there.

    ``points`` and ``normals`` have one row a point and the numeric columns of X. Points are in the
    columns' own units. Normals are in standardised units, one of which is ``scale`` own units, and
    have length 1 over all inputs, numeric or not. ``classes`` is (point, 2): the two classes that
    meet at each point. The normal points into the first.
    """

    points: pd.DataFrame
    normals: pd.DataFrame
    scale: pd.Series
    classes: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Ranking:
    """One score for each column of X; a higher score means that the column matters more.

    Attributes:
        method: The key of the method, such as "gvs".
        task: "classification" or "regression".
        scores: By column name, in the order of X. Constant and identifier columns score 0.
        order: The column names, best first.
        metric: What ``error`` measures: "error rate" or "mean squared error".
        replicates: The scores of each restart, resample or posterior draw, replicate × column.
        error: The error of the method's model on rows that it was not trained on.
        constant_error: The same error for a predictor that ignores X.
        notes: Sentences on the table and on how far to trust the ranking.
        class_scores: The scores of each class, class × column.
        boundary: The boundary points and normals, for "gvs".
        model: The model that was read. It has ``predict`` and, for classes, ``predict_proba`` and
            ``classes_``, and takes a table like X.
        details: Numbers particular to the method, such as "acceptance_rate" for "ard".
    """

    method: str
    task: str
    scores: pd.Series
    order: list[Hashable]
    metric: str
    replicates: pd.DataFrame | None = None
    error: float | None = None
    constant_error: float | None = None
    notes: list[str] = field(default_factory=list)
    class_scores: pd.DataFrame | None = None
    boundary: Boundary | None = None
    model: Any = None
    details: dict[str, float] = field(default_factory=dict)

    @property
    def spread(self) -> pd.Series | None:
        """The standard deviation of each score over the replicates, if there are any."""
        return None if self.replicates is None else self.replicates.std().rename("spread")

    def __repr__(self) -> str:
        best = ", ".join(repr(name) for name in self.order[:5])
        more = ", ..." if len(self.order) > 5 else ""
        error = "" if self.error is None else f", error={self.error:.4g}"
        return f"Ranking(method={self.method!r}, order=[{best}{more}]{error})"

    def _repr_html_(self) -> str:
        # Late, because these load plotly.
        from anidash.report.html import snippet
        from anidash.report.scores import ranking_document

        return snippet(ranking_document(self))
