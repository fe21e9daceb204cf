"""How large a file and its table may be, and what running out of memory looks like."""

import errno
import re

from anidash.errors import InputError

MAX_BYTES = 2_000_000_000
"""Of a file, and of what a compressed or binary file unpacks to."""

MAX_WORKBOOK_BYTES = 1_000_000_000
"""Of what a zipped workbook unpacks to."""

MAX_WORKBOOK_CELLS = 20_000_000
"""From A1 to the furthest filled row and column of a sheet."""

MAX_ROWS = 10_000_000
MAX_COLUMNS = 50_000
MAX_CELLS = 200_000_000

OUT_OF_MEMORY = (
    "There is not enough memory for this table; use fewer rows or columns, or free some."
)
# Libraries have their own words for a failed allocation, or a thread with no room for its stack.
NO_ROOM = re.compile(
    r"bad_alloc|out of memory|not enough memory|cannot allocate|allocation (error|failed)"
    r"|alloc of size|failed to map segment|can't start new thread|failed to launch worker thread"
    r"|excessive memory usage causing the Operating System to kill the worker.*SIGKILL",
    re.IGNORECASE | re.DOTALL,
)


def is_out_of_memory(error: BaseException | None) -> bool:
    """Whether an exception, or one that led to it, came of memory running out."""
    if error is None or isinstance(error, InputError):
        return False
    if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
        return True
    return bool(NO_ROOM.search(str(error))) or is_out_of_memory(
        error.__cause__ or error.__context__
    )


def check_shape(n_rows: int, n_columns: int, n_cells: int = 0) -> None:
    """Refuse a table with too many rows, columns or cells."""
    for count, limit, what, remedy in (
        (n_columns, MAX_COLUMNS, "columns", "leave some columns out"),
        (n_rows, MAX_ROWS, "rows", "use a sample of the rows"),
        (max(n_rows * n_columns, n_cells), MAX_CELLS, "cells", "use a sample of the rows"),
    ):
        if count > limit:
            raise InputError(f"The table has more than the limit of {limit:,} {what}; {remedy}.")
