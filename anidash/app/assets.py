"""The scripts and style sheets that the browser needs: those in ``static/``, and plotly's."""

import gzip
from functools import cache
from pathlib import Path

from plotly.offline import get_plotlyjs


def asset(*names: str) -> str:
    """The named files as one text. A widget's script travels as text and cannot import another.

    Given a path instead, anywidget would start a thread to watch it in an editable install.
    """
    folder = Path(__file__).with_name("static")
    return "\n".join((folder / name).read_text(encoding="utf-8") for name in names)


@cache
def packed_plotly(first_line: str = "") -> bytes:
    # Higher levels save a fifth of the bytes and take three times as long.
    return gzip.compress(f"{first_line}\n{get_plotlyjs()}".encode(), compresslevel=1, mtime=0)
