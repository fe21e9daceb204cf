"""Turning a table whose records run across, with the names down its first column."""

import numpy as np
import pandas as pd
import pyarrow as pa

from anidash.io.grid import Cells, Grid, HeaderRows
from anidash.io.limits import check_shape
from anidash.io.options import Options
from anidash.io.sample import could_be_names, filled, is_figure


def transposed(grid: Grid, options: Options) -> Grid:
    """The grid's first row is the file's header, which becomes the first column."""
    rows = np.flatnonzero((grid.numbers > options.rows_above) | (grid.numbers == grid.numbers[0]))
    columns = grid.columns
    while len(columns) > 1 and columns[0].equal("").all():
        columns = columns[1:]
    check_shape(len(columns) - 1, len(rows))
    names, notes = [columns[0].at(i) for i in rows.tolist()], grid.notes
    if len(rows) > 1 and all(map(is_figure, names)) and not could_be_names(filled(names), False):
        names = [f"x{j + 1}" for j in range(len(rows))]
        notes = [*notes, "The first column holds values, not names, so the columns are x1, x2, ..."]
    else:
        columns = columns[1:]
    cells = Cells.joined(columns)
    cells = Cells(pa.chunked_array([cells.text.combine_chunks()]), cells.stored)
    starts = np.arange(len(columns)) * len(grid.numbers)
    turned = [cells.take(starts + i) for i in rows]
    header = HeaderRows(
        names, grid.header.place, int(grid.numbers[rows[min(1, len(rows) - 1)]]) - 1
    )
    return Grid(header, turned, np.arange(len(columns)), notes, grid.separator, grid.sheet)


def grid_of(frame: pd.DataFrame) -> Grid:
    """A typed table's cells under its names, ready to be transposed."""
    check_shape(frame.shape[1] - 1, len(frame) + 1)
    columns = [Cells.joined([Cells.of([name]), Cells.of_series(frame[name])]) for name in frame]
    return Grid(HeaderRows([], None, 0), columns, np.arange(len(frame) + 1) + 1, [])
