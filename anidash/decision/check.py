"""`Check`: whether a decision still holds, as users hold it."""

from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path

import pandas as pd

from anidash.io import files
from anidash.report import check as words
from anidash.results.check import Checked


@dataclass(frozen=True, repr=False)
class Check:
    """What `ANISelector.check` returns.

    Attributes
    ----------
    status : "holds", "broken" or "unclear"
    summary : str
    columns : DataFrame
        A row for each column: ``kept``, ``state``, ``note`` and the figures behind it.
    errors : DataFrame
        A row for each target that the new rows have: its error as ``promised`` and ``now``.
    rows_needed : int or None
        If it is unclear, about how many rows would tell.
    result : Checked
        All of it, as plain numbers and codes.
    """

    result: Checked

    @property
    def status(self) -> str:
        return self.result.status

    @property
    def rows_needed(self) -> int | None:
        return self.result.rows_needed

    @property
    def summary(self) -> str:
        return " ".join(words.headline(self.result))

    @cached_property
    def columns(self) -> pd.DataFrame:
        return words.columns_frame(self.result)

    @cached_property
    def errors(self) -> pd.DataFrame:
        return words.errors_frame(self.result)

    def report(self, path: str | PathLike[str]) -> None:
        """Write a page of HTML that opens offline."""
        from anidash.report.html import page  # Late, because it loads plotly.

        text = page("Does the decision still hold?", words.check_document(self.result))
        files.write_whole(Path(path).expanduser(), text.encode(errors="replace"))

    def __repr__(self) -> str:
        return f"Check({self.status!r}: {self.summary})"

    def _repr_html_(self) -> str:
        from anidash.report.html import snippet

        return snippet(words.check_document(self.result))
