"""Parquet and Feather files: their types are kept, and their size is measured as they unpack."""

import json
from contextlib import suppress
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.feather
import pyarrow.parquet as pq

from anidash.errors import InputError
from anidash.io.formats import check_unpacked, damaged
from anidash.io.limits import check_shape
from anidash.io.names import column_names
from anidash.phrases import listing

INTERVALS = (
    "pandas cannot read back a Feather column of intervals, as pd.cut makes; save that column as "
    "text."
)


def read_arrow(file: BinaryIO, kind: str) -> tuple[pd.DataFrame, list[str]]:
    """The table, with a named index as its first columns, and notes."""
    notes: list[str] = []
    with damaged(f"{kind.title()} file", KeyError, TypeError):
        table = _parquet(file) if kind == "parquet" else _feather(file)
        if len(set(table.column_names)) < table.num_columns:
            names, notes = column_names(table.column_names)
            table = table.rename_columns(names)
        table = _plain_levels(table)
        nested = [field.name for field in table.schema if pa.types.is_nested(field.type)]
        frame = _convertible(table).to_pandas(
            date_as_object=False, integer_object_nulls=True, use_threads=False
        )
    named = any(name is not None for name in frame.index.names)
    frame = frame.reset_index(drop=not named, allow_duplicates=True)
    given = [str(name) for name in frame.columns]
    frame.columns, more = column_names(given)
    for j, dtype in enumerate(frame.dtypes):
        # Integers with gaps would lose digits as floats.
        if dtype.kind == "O" and pd.api.types.infer_dtype(frame.iloc[:, j]) == "integer":
            frame.isetitem(j, pd.array(frame.iloc[:, j].tolist()))
    nested = [new for new, name in zip(frame.columns, given, strict=True) if name in nested]
    frame.attrs = {"types": dict.fromkeys(nested, "identifier")} if nested else {}
    if nested:
        more.append(
            f"Set aside {listing(nested)}, whose cells hold lists or records; "
            "give each part that matters a column of its own."
        )
    return frame, notes + more


def _plain_levels(table: pa.Table) -> pa.Table:
    """Categories as Arrow's dictionaries, whatever their levels: integers, or pandas' intervals."""
    described = (table.schema.pandas_metadata or {}).get("columns", [])
    saved = {each["field_name"] for each in described if each["pandas_type"] == "categorical"}
    for j, field in enumerate(table.schema):
        column, packed = table[j], pa.types.is_dictionary(field.type)
        kind = field.type.value_type if packed else field.type
        if packed and pa.types.is_struct(getattr(kind, "storage_type", kind)):
            column = pa.chunked_array(map(_spelled_levels, column.chunks))
        elif field.name in saved and not packed:
            column = column.dictionary_encode()
        else:
            continue
        table = table.set_column(j, field.name, column)
    return table


def _spelled_levels(column: pa.DictionaryArray) -> pa.DictionaryArray:
    levels = getattr(column.dictionary, "storage", column.dictionary).to_pylist()
    spelled = [" to ".join(map(str, level.values())) for level in levels]
    return pa.DictionaryArray.from_arrays(column.indices, spelled, ordered=column.type.ordered)


def _convertible(table: pa.Table) -> pa.Table:
    """Without what pandas cannot take: times in nanoseconds, and its own names for nested types."""
    plain = set()
    for j, field in enumerate(table.schema):
        if pa.types.is_nested(field.type):
            plain.add(field.name)
        elif pa.types.is_time64(field.type) and field.type.unit == "ns":
            column = table[j].cast(pa.int64()).cast(pa.duration("ns"))
            with suppress(pa.ArrowInvalid):
                column = table[j].cast(pa.time64("us"))
            table = table.set_column(j, field.name, column)
            plain.add(field.name)
    if not plain or not (described := table.schema.pandas_metadata):
        return table
    for column in described["columns"]:
        if column.get("field_name") in plain:
            column["numpy_type"] = "object"
    return table.replace_schema_metadata({"pandas": json.dumps(described)})


def _feather(file: BinaryIO) -> pa.Table:
    first_version = file.read(4) == b"FEA1"
    file.seek(0)
    if first_version:
        table = pyarrow.feather.read_table(file, use_threads=False)
        check_shape(*table.shape)
        return table
    try:
        reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False))
    except TypeError:
        raise InputError(INTERVALS) from None
    batches, size, n_rows = [], 0, 0
    for index in range(reader.num_record_batches):
        try:
            batch = reader.get_batch(index)
        except pa.ArrowInvalid:
            # Older versions of Arrow get this far with them.
            if "interval" in str(reader.schema.types).lower():
                raise InputError(INTERVALS) from None
            raise
        size, n_rows = size + batch.nbytes, n_rows + batch.num_rows
        check_shape(n_rows, batch.num_columns)
        check_unpacked(size)
        batch.validate(full=True)
        batches.append(batch)
    return pa.Table.from_batches(batches, reader.schema)


def _parquet(file: BinaryIO) -> pa.Table:
    metadata = pq.read_metadata(file)
    check_shape(metadata.num_rows, metadata.num_columns)
    leaves = [metadata.schema.column(j) for j in range(metadata.num_columns)]
    size = values = 0
    deltas = set()
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        size += group.total_byte_size
        for chunk in map(group.column, range(group.num_columns)):
            values += chunk.num_values
            if any(encoding.startswith("DELTA") for encoding in chunk.encodings):
                deltas.add(chunk.path_in_schema)
    check_unpacked(max(size, 8 * values, metadata.num_rows * sum(leaf.length for leaf in leaves)))

    # One long text that is stored once can stand in every row. Read as a dictionary it stays
    # small; delta encodings cannot be read so, and are unpacked a few rows at a time.
    texts = {leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"}
    packed = pq.ParquetFile(
        file, metadata=metadata, read_dictionary=list(texts - deltas), pre_buffer=False
    )
    for paths, rows in ((texts - deltas, 65_536), (texts & deltas, 1024)):
        for batch in (
            packed.iter_batches(rows, columns=list(paths), use_threads=False) if paths else ()
        ):
            size += sum(map(_text_bytes, batch.columns))
            check_unpacked(size)
    # In nanoseconds, the default, the dates that Spark and Impala write wrap round after 2262.
    whole = pq.ParquetFile(file, coerce_int96_timestamp_unit="us", pre_buffer=False)
    return whole.read(use_threads=False)


def _text_bytes(column: pa.Array) -> int:
    if pa.types.is_dictionary(column.type):
        return pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0
    if pa.types.is_struct(column.type):
        return sum(map(_text_bytes, column.flatten()))
    return _text_bytes(column.values) if hasattr(column, "values") else column.nbytes
