"""How large and how small a table may be."""

from anidash.errors import InputError

MAX_BYTES = 2_000_000_000
"""Of a file, and of what a Parquet file unpacks to."""

MAX_WORKBOOK_BYTES = 1_000_000_000
"""Of what an xlsx file unpacks to."""

MAX_WORKBOOK_CELLS = 20_000_000
"""From A1 to the furthest filled row and column of a sheet."""

MIN_ROWS = 4
MAX_ROWS = 10_000_000
MAX_COLUMNS = 50_000
MAX_CELLS = 200_000_000

MAX_ENCODED_CELLS = 500_000_000
"""Rows times encoded columns, and rows times classes: 2 GB of float32."""

MAX_LEVELS = 64
"""Levels of a category that are told apart. Rarer ones are pooled, not refused."""

MAX_CLASSES = 1_000
FEWEST_UNITS = 4
"""Groups, or sets of copies. With fewer, a fold's training rows could not be split again."""


def check_shape(n_rows: int, n_columns: int) -> None:
    """Refuse a table with too many rows, columns or cells."""
    for count, limit, what, remedy in (
        (n_columns, MAX_COLUMNS, "columns", "leave some columns out"),
        (n_rows, MAX_ROWS, "rows", "use a sample of the rows"),
        (n_rows * n_columns, MAX_CELLS, "cells", "use a sample of the rows"),
    ):
        if count > limit:
            raise InputError(f"The table has more than the limit of {limit:,} {what}; {remedy}.")
