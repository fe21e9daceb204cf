"""Plain values as a zip, and back again.

``decision.json`` holds the format's number and the value. What JSON lacks is an object with one
key, its tag. Numeric arrays are ``.npy`` members, and boosted trees are ``.txt`` members.
"""

import datetime
import json
import math
import zipfile
from io import BytesIO
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from anidash import __version__
from anidash.errors import InputError
from anidash.phrases import quoted

INDEX = "decision.json"
MAX_UNPACKED, MAX_INDEX = 500_000_000, 100_000_000
"""Bytes. A decision on 10,000 columns has an index of about 10 MB."""
MAX_INLINE_CHARACTERS = 2000
NOT_OURS = "This is no saved decision; give a file that anidash wrote with save or --save."


def pack(value: object, format_number: int) -> bytes:
    members: dict[str, bytes] = {}
    index = {"format": format_number, "anidash": __version__, "decision": _encoded(value, members)}
    members = {INDEX: json.dumps(index, allow_nan=False).encode(), **members}
    if len(members[INDEX]) > MAX_INDEX or sum(map(len, members.values())) > MAX_UNPACKED:
        raise InputError(
            f"This decision passes the limit of {MAX_UNPACKED // 10**6} MB for a saved one."
        )
    file = BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            # With no date in it, the same decision gives the same bytes.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def is_saved_decision(content: bytes) -> bool:
    """By the name of the zip's first member, which even a file that was cut short has."""
    return content.startswith(b"PK") and content.startswith(INDEX.encode(), 30)


def unpack(file: BinaryIO, newest_format: int) -> tuple[Any, int]:
    """The value and its format. Any exception but InputError means that the file is damaged."""
    if file.read(2) != b"PK":
        raise InputError(NOT_OURS)
    with zipfile.ZipFile(file) as archive:
        members = {member.filename: member for member in archive.infolist()}
        if INDEX not in members:
            raise InputError(NOT_OURS)
        unpacked = sum(member.file_size for member in members.values())
        if unpacked > MAX_UNPACKED or members[INDEX].file_size > MAX_INDEX:
            raise InputError("This file unpacks to more than a saved decision can; save it again.")

        def read(name: str) -> bytes:
            # Each is read once, and no further than its stated size, so that the limit holds.
            member = members.pop(name)
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError(name)
            with archive.open(member) as stream:
                return stream.read(member.file_size + 1)

        index = json.loads(read(INDEX))
        if index["format"] > newest_format:
            raise InputError("This decision was saved by a later anidash; upgrade to open it.")
        return _decoded(index["decision"], read), index["format"]


def _encoded(value: Any, members: dict[str, bytes]) -> object:
    def each(values: Any) -> list[object]:
        return [_encoded(item, members) for item in values]

    def member(suffix: str, content: bytes) -> str:
        members[name := f"{len(members)}.{suffix}"] = content
        return name

    match value:
        case np.datetime64() | datetime.datetime():
            return {"moment": pd.Timestamp(value).isoformat()}
        case np.timedelta64() | datetime.timedelta():
            return {"duration": pd.Timedelta(value).isoformat()}
        case np.generic():
            return _encoded(value.item(), members)
        case float() if not math.isfinite(value):
            return {"float": str(value)}
        case str() if len(value) > MAX_INLINE_CHARACTERS:
            return {"text": member("txt", value.encode(errors="surrogatepass"))}
        case None | bool() | int() | float() | str():
            return value
        case list():
            return each(value)
        case tuple():
            return {"tuple": each(value)}
        case dict() if all(type(key) is str for key in value):
            return {"fields": dict(zip(value, each(value.values()), strict=True))}
        case dict():
            return {"pairs": [each(pair) for pair in value.items()]}
        case np.ndarray() if value.dtype.kind == "O":
            return {"labels": each(value)}
        case np.ndarray():
            np.save(file := BytesIO(), value, allow_pickle=False)
            return {"array": member("npy", file.getvalue())}
        case datetime.date():
            return {"date": value.isoformat()}
        case pd.Interval():
            return {"interval": each([value.left, value.right, value.closed])}
    raise InputError(f"The label {quoted(value)} cannot be saved; make it text or a number.")


def _decoded(value: Any, read: Any) -> Any:
    if isinstance(value, list):
        return [_decoded(item, read) for item in value]
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    if tag == "fields":
        return {name: _decoded(item, read) for name, item in content.items()}
    makers = {
        "float": float,
        "tuple": tuple,
        "pairs": dict,
        "moment": pd.Timestamp,
        "duration": pd.Timedelta,
        "date": datetime.date.fromisoformat,
        "interval": lambda parts: pd.Interval(*parts),
        "labels": lambda labels: np.fromiter(labels, object, len(labels)),
        "text": lambda name: read(name).decode(errors="surrogatepass"),
        "array": lambda name: _array(read(name)),
        "record": lambda pair: pair[1],  # Format 1 put a class's name before its fields.
    }
    return makers[tag](_decoded(content, read))


def _array(content: bytes) -> np.ndarray:
    """``np.load`` would allocate whatever size the header claims."""
    file = BytesIO(content)
    if np.lib.format.read_magic(file) != (1, 0):
        raise ValueError("npy version")
    shape, by_column, dtype = np.lib.format.read_array_header_1_0(file)
    order: Any = "F" if by_column else "C"
    if max(shape, default=0) > MAX_UNPACKED or not dtype.itemsize:
        raise ValueError(shape)
    return np.frombuffer(file.read(), dtype).reshape(shape, order=order).copy(order)
