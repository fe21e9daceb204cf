"""What ``discover`` returns, and how it shows itself."""

from collections.abc import Hashable
from dataclasses import dataclass
from html import escape

import pandas as pd

from anidash.results.evidence import spelled

ROWS_IN_NOTEBOOK = 15
STYLE = (
    ".ad-found.ad-found :is(th, td) { padding: 3px 8px; text-align: left; vertical-align: top; }"
    ".ad-found.ad-found :is(th, td):not(:last-child) { white-space: nowrap; }"
    ".ad-found summary { cursor: pointer; }"
)


@dataclass(frozen=True, eq=False, repr=False)
class Discovery:
    """The columns that are related to a target.

    Attributes
    ----------
    associated, needed : lists of names, strongest evidence first
        Columns related to the target on their own, and those that add to all the others.
    needed_clusters : list of lists of names
        Sets of near-copies that together add to the columns outside the set.
    table : DataFrame
        A row for each column of X, in X's order: p and q values, effect and cluster.
    summary, methods : str
        The finding in a sentence, and a paragraph for a paper.
    notes : list of str
        What was left out or assumed.
    fdr : float
        The false-discovery rate at which each list is cut.
    """

    associated: list[Hashable]
    needed: list[Hashable]
    needed_clusters: list[list[Hashable]]
    table: pd.DataFrame
    summary: str
    methods: str
    notes: list[str]
    fdr: float

    def __repr__(self) -> str:
        return f"<Discovery: {self.summary}>"

    def _repr_html_(self) -> str:
        rows = spelled(self, ROWS_IN_NOTEBOOK)
        with pd.option_context("display.max_colwidth", None):
            table = rows.to_html(index=False, border=0, escape=True)
        hidden = len(self.table) - len(rows)
        more = (
            f"<p><small>And {hidden:,} more, in <code>.table</code></small></p>"
            if hidden > 0
            else ""
        )
        notes = "".join(f"<li>{escape(note)}</li>" for note in self.notes)
        # The last two classes keep MathJax 2 and 3 from reading a column named $a$ as mathematics.
        return (
            f'<style>{STYLE}</style><div class="ad-found tex2jax_ignore mathjax_ignore">'
            f"<p><b>{escape(self.summary)}</b></p>{table}{more}<ul>{notes}</ul>"
            f"<details><summary>Methods</summary><p>{escape(self.methods)}</p></details></div>"
        )
