"""The scripts and style sheets that ship in ``static/``."""

from pathlib import Path


def asset(*names: str) -> str:
    """The named files as one text. A widget's script travels as text and cannot import another.

    Given a path instead, anywidget would start a thread to watch it in an editable install.
    """
    folder = Path(__file__).with_name("static")
    return "\n".join((folder / name).read_text(encoding="utf-8") for name in names)
