"""Handing some columns of a table back, with the types that they came in."""

from typing import Any

import numpy as np
import pandas as pd

from anidash.data.columns import as_frame


def take_columns(X: Any, positions: np.ndarray, output: str) -> Any:
    """``output`` is scikit-learn's setting. By "default", plain numbers come as an array, and
    anything that an array would change, such as text or nullable integers, as a frame."""
    if isinstance(X, np.ndarray):
        return X[:, positions]
    if type(X).__module__.startswith("polars"):
        kept = X.select([X.columns[j] for j in positions])
        plain = all(
            one.dtype.is_float()
            or (one.dtype.is_integer() and not one.null_count())
            or one.dtype.to_python() is bool
            for one in kept
        )
        if output == "pandas":
            return kept.to_pandas()
        if output == "polars" or not plain:
            return kept
    frame = as_frame(X).iloc[:, positions]
    plain = all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in frame.dtypes)
    if isinstance(X, pd.DataFrame) and (output != "default" or not plain):
        return frame
    return frame.to_numpy(copy=True)
