"""Which Unicode form or Windows code page a file's bytes are in, if they are text at all."""

import codecs
import re
from functools import partial
from typing import BinaryIO

WINDOWS = "Windows-1252"
# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
MARKS = {
    (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): "utf-32",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "utf-16",
    (codecs.BOM_UTF8,): "utf-8-sig",
}
CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f]")
SAMPLE_BYTES = 2**16


def find_encoding(file: BinaryIO) -> str | None:
    """None if the file is not text. It is read from its start, and left anywhere.

    >>> import io
    >>> [find_encoding(io.BytesIO("é,1".encode(name))) for name in ("utf-8", "cp1252", "utf-16-be")]
    ['utf-8', 'Windows-1252', 'utf-16-be']
    """
    sample = file.read(SAMPLE_BYTES)
    for marks, encoding in MARKS.items():
        if sample.startswith(marks):
            return encoding
    # Digits, separators and line ends all have a zero high byte in UTF-16.
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if abs(odd - even) > len(sample) / 50:
        encoding = "utf-16-le" if odd > even else "utf-16-be"
        text = sample.decode(encoding, errors="replace")
        if _is_text(text) and re.search(r"[\r\n,;\t]", text):
            return encoding
    if not _is_text(sample.decode("latin-1")):
        return None
    return next((name for name in ("utf-8", WINDOWS) if _decodes(file, name)), None)


def _is_text(text: str) -> bool:
    """A stray control character is allowed, and so is the one with which DOS ended a file."""
    return len(CONTROLS.findall(text.rstrip("\x1a"))) <= len(text) / 100


def _decodes(file: BinaryIO, encoding: str) -> bool:
    file.seek(0)
    try:
        for _ in codecs.iterdecode(iter(partial(file.read, 2**20), b""), encoding):
            pass
    except UnicodeError:
        return False
    return True
