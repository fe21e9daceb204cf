"""Parquet files: their types are kept, and their size is measured before it is unpacked."""

from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from anidash.data.files.layout import column_names
from anidash.data.limits import MAX_BYTES, check_shape
from anidash.errors import InputError


def read_parquet(file: BinaryIO) -> tuple[pd.DataFrame, list[str]]:
    """The table, with a named index as its first columns, and notes."""
    notes: list[str] = []
    try:
        _measure(file)
        table = pq.ParquetFile(file).read()
        if len(set(table.column_names)) < table.num_columns:
            names, notes = column_names(table.column_names)
            table = table.rename_columns(names)
        frame = table.to_pandas(date_as_object=False, integer_object_nulls=True)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError):
        raise InputError("The Parquet file is damaged or cut short; write it again.") from None
    named = any(name is not None for name in frame.index.names)
    frame = frame.reset_index(drop=not named, allow_duplicates=True)
    frame.attrs = {}
    frame.columns, more = column_names([str(name) for name in frame.columns])
    for j, dtype in enumerate(frame.dtypes):
        # Integers with gaps would lose digits as floats.
        if dtype.kind == "O" and pd.api.types.infer_dtype(frame.iloc[:, j]) == "integer":
            frame.isetitem(j, pd.array(frame.iloc[:, j].tolist()))
    return frame, notes + more


def _measure(file: BinaryIO) -> None:
    metadata = pq.read_metadata(file)
    check_shape(metadata.num_rows, metadata.num_columns)
    size = values = 0
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        size += group.total_byte_size
        values += sum(group.column(j).num_values for j in range(group.num_columns))
    leaves = [metadata.schema.column(j) for j in range(metadata.num_columns)]
    _require_small(max(size, 8 * values, metadata.num_rows * sum(leaf.length for leaf in leaves)))

    # One long text that is stored once can stand in every row.
    texts = [leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"]
    packed = pq.ParquetFile(file, metadata=metadata, read_dictionary=texts)
    for batch in packed.iter_batches(columns=texts) if texts else ():
        size += sum(map(_text_bytes, batch.columns))
        _require_small(size)


def _text_bytes(column: pa.Array) -> int:
    if pa.types.is_dictionary(column.type):
        return pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0
    if pa.types.is_struct(column.type):
        return sum(map(_text_bytes, column.flatten()))
    return _text_bytes(column.values) if hasattr(column, "values") else 0


def _require_small(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"The Parquet file unpacks to more than the limit of {MAX_BYTES / 1e9:g} GB; "
            "use a sample of the rows, or leave out long text."
        )
