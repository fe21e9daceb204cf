"""X as a DataFrame whose columns have names, and some of those handed back with their own types."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from anidash.errors import InputError
from anidash.phrases import listing


def as_frame(X: Any) -> pd.DataFrame:
    """X as a DataFrame, not copied. An array's columns are named x0, x1, ..."""
    if isinstance(X, pd.DataFrame):
        if X.columns.has_duplicates:
            repeated = X.columns[X.columns.duplicated()].unique()
            raise InputError(f"The column name {listing(repeated)} is repeated; rename the copies.")
        if 0 in X.shape:
            missing = "rows" if X.shape[1] else "input columns"
            raise InputError(f"The table has no {missing}; give it some beside the target.")
        return X
    if hasattr(X, "to_pandas"):
        return as_frame(X.to_pandas())
    try:
        values = check_array(X, dtype=None, ensure_all_finite=False, input_name="X")
    except (TypeError, ValueError) as error:
        raise InputError(str(error)) from None
    if values.dtype.kind in "US" and not isinstance(X, np.ndarray):
        # NumPy spells out every number and NaN of a list that also holds text.
        values = np.array(X, dtype=object)
    return pd.DataFrame(values, columns=[f"x{j}" for j in range(values.shape[1])], copy=False)


def take_columns(X: Any, positions: np.ndarray, output: str) -> Any:
    """``output`` is scikit-learn's setting. By "default", plain numbers come as an array, and
    anything that an array would change, such as text or nullable integers, as a frame."""
    if isinstance(X, np.ndarray):
        return X[:, positions]
    if type(X).__module__.startswith("polars"):
        kept = X.select([X.columns[j] for j in positions])
        plain = all(
            column.dtype.is_float()
            or (column.dtype.is_integer() and not column.null_count())
            or column.dtype.to_python() is bool
            for column in kept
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
