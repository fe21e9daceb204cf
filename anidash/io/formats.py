"""Opening a file: telling its format by its content, unpacking it, and turning bytes into text."""

import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, BinaryIO

import chardet
import pyarrow as pa

from anidash.errors import InputError
from anidash.io.limits import MAX_BYTES, is_out_of_memory
from anidash.phrases import option, quoted

Source = str | os.PathLike[str] | BinaryIO

READ = {
    rb"\xd0\xcf\x11\xe0": "workbook",
    rb"PAR1\x15": "parquet",
    rb"ARROW1\0\0|FEA1\0": "feather",
    rb"\$FL[23]@": "sav",
    rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\0": "dta",
    rb"\0{12}\xc2\xea\x81\x60": "sas7bdat",
    rb"HEADER RECORD\*{7}": "xport",
    rb"PK\x03\x04|PK\x05\x06": "zip",
    rb"\x1f\x8b": "gzip",
    rb"BZh\d(1AY&SY|\x17rE8P)": "bz2",
    rb"\xfd7zXZ\0": "xz",
    rb"\x28\xb5\x2f\xfd": "zstd",
    rb"\x04\x22\x4d\x18": "lz4",
}
COMPRESSED = ("zip", "gzip", "bz2", "xz", "zstd", "lz4")
REFUSED = {
    rb"%PDF": "a PDF",
    rb".{8}ENCRYPTEDSAV": "an SPSS file with a password",
    rb"\0{12}\xc2\xea\x81\x63": "a SAS catalogue",
    rb"\*\*COMPRESSED\*\* ": "a SAS CPORT file",
    rb"RD[ABX][23]\n|X\n\0\0\0": "saved R data",
    rb"MATLAB \d\.\d MAT": "a MATLAB file",
    rb"\x89HDF": "an HDF5 file",
    rb"CDF[\x01\x02\x05]": "a NetCDF file",
    rb"\x93NUMPY": "a NumPy array",
    rb"\x80[\x02\x03][\]}c(]|\x80[\x04\x05]\x95": "a Python pickle",
    rb"SQLite format 3": "an SQLite database",
    rb"ORC[\0-\x08\x0b-\x1f]|ORC\n[\0-\x1f]": "an ORC file",
    rb"Obj\x01": "an Avro file",
    rb"\{\\rtf": "an RTF document",
    rb".{257}ustar[\0 ]": "a tar archive",
    rb"\x89PNG|GIF8[79]a|\xff\xd8\xff|II\*\0|MM\0\*|BM.{4}\0{4}|RIFF.{4}WEBP": "a picture",
    rb"\0.{3}ftyp(hei[cx]|mif1|avif)": "a picture",
    rb"RIFF.{4}WAVE|ID3[\x02-\x04]|OggS\0|fLaC[\0\x80]|\0.{3}ftypM4A": "a recording",
    rb"RIFF.{4}AVI |\x1aE\xdf\xa3|\0.{3}ftyp": "a video",
}
ARCHIVES = {
    "word/document.xml": "a Word document",
    "ppt/presentation.xml": "a PowerPoint presentation",
    "Index/Document.iwa": "a Numbers document",
}
UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
DETECTED = (*UNICODE, "cp1252")
"""With any further code page to choose from, some Western European files are taken for it."""


def refusal(what: str) -> InputError:
    return InputError(f"The file is {what}; save the table as CSV, TSV, xlsx or Parquet.")


@contextmanager
def opened(source: Source) -> Iterator[tuple[BinaryIO, str]]:
    """The unpacked file, and its format: "text", or one that `READ` names and is not compressed."""
    with _seekable(source) as file:
        kind = _format(file)
        if kind in COMPRESSED:
            file = _unpacked(file, kind)
            if (kind := _format(file)) in COMPRESSED:
                raise InputError("The file is compressed twice over; unpack it.")
        yield file, kind


def decoded(file: BinaryIO, encoding: str | None) -> tuple[bytes, list[str]]:
    """The file's text in UTF-8 with plain line ends, and a note if its encoding is in doubt."""
    raw = file.read()
    name = (
        encoding
        or chardet.detect(raw, max_bytes=len(raw) + 1, include_encodings=DETECTED)["encoding"]
    )
    if name is None:
        raise refusal(f"not text, or else needs {option('encoding')}")
    if name == "ascii" and not encoding and b"\r" not in raw:
        return raw, []
    content = io.BytesIO()
    try:
        text = io.TextIOWrapper(io.BytesIO(raw), name)
        content.write(text.read(1).removeprefix("\ufeff").encode())
        content.writelines(map(str.encode, iter(partial(text.read, 1_000_000), "")))
    except LookupError:
        raise InputError(f"There is no encoding {name!r}; try 'utf-8' or 'cp1252'.") from None
    except UnicodeError as error:
        if getattr(error, "reason", "") in ("unexpected end of data", "truncated data"):
            raise InputError(
                "The file was cut short inside a character; copy it again, or delete its last line."
            ) from None
        raise InputError(
            f"The file is not {name} text; save it as CSV UTF-8, or set {option('encoding')}."
        ) from None
    result = content.getvalue()
    if encoding or name.lower() in UNICODE or not (at := re.search(rb"[\x80-\xff]", result)):
        return result, []
    around = result[max(at.start() - 12, 0) : at.start() + 24].decode(errors="ignore")
    word = next(part for part in re.split(r"[\s,;]", around) if not part.isascii())
    return result, [
        f"Read the text as {name} (Western European), which gives {quoted(word)}. Other code "
        f"pages are not detected: if that is wrong, set {option('encoding')}, such as 'cp1250' or "
        "'gbk'."
    ]


@contextmanager
def _seekable(source: Source) -> Iterator[BinaryIO]:
    """A binary file that can seek, at its start and within the limit."""
    if isinstance(source, str | os.PathLike):
        try:
            file = Path(source).expanduser().open("rb")
        except (OSError, ValueError, RuntimeError) as error:
            reason = getattr(error, "strerror", None) or "not a path"
            raise InputError(f"Cannot open {str(source)!r} ({reason}); check the path.") from None
        with file, _seekable(file) as checked:
            yield checked
        return
    if isinstance(source, io.TextIOBase) or not hasattr(source, "read"):
        raise InputError(
            "read_table takes a path or a binary file; use open(..., 'rb') or BytesIO."
        )
    if not (isinstance(source, io.BufferedIOBase) and source.seekable()):
        copy = io.BytesIO()
        while copy.tell() <= MAX_BYTES and (block := source.read(1_000_000)):
            copy.write(block)
        source = copy
    if source.seek(0, io.SEEK_END) > MAX_BYTES:
        raise InputError(
            f"The file is larger than the limit of {MAX_BYTES / 1e9:g} GB; use fewer rows."
        )
    source.seek(0)
    yield source


def _format(file: BinaryIO) -> str:
    start = file.read(512)
    file.seek(0)
    for signature, what in REFUSED.items():
        if re.match(signature, start, re.DOTALL):
            raise refusal(what)
    kind = next((kind for signature, kind in READ.items() if re.match(signature, start)), "text")
    if kind == "zip":
        with damaged("workbook or zip archive"), zipfile.ZipFile(file) as archive:
            kind = _zip_format(archive)
        file.seek(0)
    return kind


def _zip_format(archive: zipfile.ZipFile) -> str:
    names = archive.namelist()
    if any(part.flag_bits & 1 for part in archive.infolist()):
        raise refusal("a zip archive with a password")
    for part, what in ARCHIVES.items():
        if part in names:
            raise refusal(what)
    # The manifest of an ods file is never encrypted, and says what is.
    if "META-INF/manifest.xml" in names:
        with archive.open("META-INF/manifest.xml") as manifest:
            if b"encryption-data" in manifest.read(1_000_000):
                raise refusal("a workbook with a password")
    if {"[Content_Types].xml", "xl/workbook.xml", "content.xml"} & set(names):
        return "workbook"
    if len(_members(archive)) != 1:
        raise InputError(
            f"The file is a zip archive of {len(_members(archive)):,} files, and not a "
            "workbook; unpack it, and give one of them."
        )
    return "zip"


def _members(archive: zipfile.ZipFile) -> list[str]:
    return [
        name for name in archive.namelist() if not re.search(r"^__MACOSX/|/$|\.DS_Store$", name)
    ]


def _unpacked(file: BinaryIO, kind: str) -> BinaryIO:
    """Measured in a first pass that keeps nothing, so that a huge file costs no memory."""
    packed = file.read()

    def stream() -> IO[bytes]:
        if kind == "zip":
            archive = zipfile.ZipFile(io.BytesIO(packed))
            return archive.open(_members(archive)[0])
        if kind == "xz":
            return lzma.open(io.BytesIO(packed))
        return pa.CompressedInputStream(pa.BufferReader(packed), kind)

    with damaged(f"{kind} file"):
        size = _size(stream)
        with stream() as content:
            return io.BytesIO(content.read(size))


def _size(stream: Callable[[], IO[bytes]]) -> int:
    size = 0
    with stream() as content:
        while block := content.read(1_000_000):
            size += len(block)
            check_unpacked(size)
    return size


def check_unpacked(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"The file unpacks to more than the limit of {MAX_BYTES / 1e9:g} GB; "
            "use a sample of the rows, or leave out long text."
        )


@contextmanager
def damaged(what: str, *errors: type[Exception]) -> Iterator[None]:
    """Turn the complaints of a format's library into one sentence."""
    usual = (OSError, EOFError, ValueError, NotImplementedError, pa.ArrowException)
    try:
        yield
    except (*usual, zipfile.BadZipFile, zlib.error, lzma.LZMAError, *errors) as error:
        if isinstance(error, InputError) or is_out_of_memory(error):
            raise
        raise InputError(f"The {what} is damaged or cut short; save it again.") from None
