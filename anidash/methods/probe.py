"""A user's fitted classifier, differentiated numerically so that GVS can read it."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype

from anidash.core.boundary import Surface
from anidash.data.encoding import SET_ASIDE
from anidash.errors import InputError
from anidash.methods.job import Job
from anidash.methods.ranking import Boundary
from anidash.phrases import listing

DIFFERENCE_STEP = 1e-3
"""In standardised units: large enough for a model that works in float32."""


class Probe:
    """The model's log-probabilities as a function of one number for each column of X.

    For a numeric column that number is its value over its scale. For any other it is the position
    of the row whose value to use; such a column has no slope, so the effect of giving it another
    row's value stands in for one.
    """

    def __init__(self, job: Job, model: Any) -> None:
        if not hasattr(model, "predict_proba"):
            raise InputError(
                f"model= needs a fitted classifier with predict_proba, and {type(model).__name__} "
                "has none; pass another, or leave model out."
            )
        encoder = job.problem.encoder
        self.job, self.model, self.frame = job, model, job.problem.frame
        self.classes = np.asarray(job.problem.target.classes)
        self.used = ~np.isin(encoder.kinds, SET_ASIDE)
        self.movable = self.used & [is_any_real_numeric_dtype(kind) for kind in self.frame.dtypes]
        if not self.movable.any():
            raise InputError("model= needs a numeric column to move along; leave model out.")
        values = self.frame.iloc[job.kept, self.movable].to_numpy(float, na_value=np.nan)
        scale = encoder.scale[self.movable]
        spread = np.ma.masked_invalid(values).std(axis=0).filled(0)
        self.scale = np.where(np.isfinite(scale), scale, np.where(spread > 0, spread, 1))
        self.inputs = np.repeat(job.kept[:, None].astype(float), len(self.used), axis=1)
        self.inputs[:, self.movable] = values / self.scale

        known = pd.Index(getattr(model, "classes_", self.classes))
        self.order = known.get_indexer(self.classes)
        if (self.order < 0).any():
            raise InputError(
                f"The model knows the classes {listing(known)}, but y holds "
                f"{listing(self.classes)}; pass the target that it was fitted on."
            )

    def outputs(self, inputs: np.ndarray) -> np.ndarray:
        table = self._table(inputs)
        try:
            chances = np.asarray(self.model.predict_proba(table), float)[:, self.order]
        except (ValueError, TypeError, AttributeError, LookupError) as error:
            cause = " ".join(str(error).split())[:200].rstrip(".")
            raise InputError(
                f"The model could not predict ({cause}); pass one that is fitted on these columns "
                "and takes any value between two rows' numbers."
            ) from error
        return np.log(np.maximum(chances, 1e-300))

    def input_gradient(self, inputs: np.ndarray, direction: np.ndarray) -> np.ndarray:
        def height(column: Any, values: np.ndarray) -> np.ndarray:
            moved = inputs.copy()
            moved[:, column] = values
            return (self.outputs(moved) * direction).sum(axis=1)

        # A tree jumps at its boundary, which a difference across it would mistake for a slope.
        away = DIFFERENCE_STEP * self.job.rng.standard_normal(self.movable.sum())
        near, far = (height(self.movable, inputs[:, self.movable] + t * away) for t in (1, 1.1))
        if np.mean(near == far) > 0.5:
            raise InputError(
                f"This {type(self.model).__name__} has no gradients to give: like a tree, it is "
                "flat between jumps; use method='permutation', or pass a smooth classifier."
            )
        slopes = np.zeros(inputs.shape)
        for j in np.flatnonzero(self.used):
            self.job.report(1, "Measuring the model's slopes")
            if self.movable[j]:
                rise = height(j, inputs[:, j] + DIFFERENCE_STEP) - height(
                    j, inputs[:, j] - DIFFERENCE_STEP
                )
                slopes[:, j] = rise / (2 * DIFFERENCE_STEP)
            else:
                others = self.job.rng.choice(self.job.kept, len(inputs))
                # Two random values of a standardised column are 2/√π apart on average.
                slopes[:, j] = (height(j, others) - height(j, inputs[:, j])) * np.sqrt(np.pi) / 2
        return slopes

    def boundary(self, found: Surface) -> Boundary | None:
        if not len(found.points):
            return None
        names = self.frame.columns[self.movable]
        return Boundary(
            pd.DataFrame(found.points[:, self.movable] * self.scale, columns=names),
            pd.DataFrame(found.normals[:, self.movable], columns=names),
            pd.Series(self.scale, names),
            self.classes[found.pairs],
        )

    def _table(self, inputs: np.ndarray) -> pd.DataFrame | np.ndarray:
        names = self.frame.columns
        numbers = pd.DataFrame(inputs[:, self.movable] * self.scale, columns=names[self.movable])
        others = [
            self.frame.iloc[inputs[:, j].astype(int), [j]].reset_index(drop=True)
            for j in np.flatnonzero(~self.movable)
        ]
        table = pd.concat([numbers, *others], axis=1)[names] if others else numbers
        return table if isinstance(self.job.arguments["X"], pd.DataFrame) else table.to_numpy()
