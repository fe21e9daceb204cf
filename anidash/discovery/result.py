"""What ``discover`` returns, and how it shows itself."""

from collections.abc import Hashable
from dataclasses import dataclass
from html import escape

import pandas as pd

from anidash.phrases import p_value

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

    def by_evidence(self) -> pd.DataFrame:
        """The table with needed columns first, then associated ones, and a ``finding`` for each
        row."""
        table = self.table
        associated, needed, together = (
            table[f"q_{test}"].to_numpy() <= self.fdr
            for test in ("associated", "needed", "cluster")
        )
        findings = [
            ", ".join(
                ["associated"] * int(plain)
                + ["needed" if alone else "cluster needed"] * int(alone or joint)
            )
            for alone, joint, plain in zip(needed, together, associated, strict=True)
        ]
        keys = pd.DataFrame(
            {
                "needed": ~needed,
                "found": ~(associated | together),
                "p": table[["p_associated", "p_needed"]].min(axis=1).to_numpy(),
            }
        )
        order = keys.sort_values(list(keys), kind="stable").index
        return table.assign(finding=findings).iloc[order]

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


def spelled(found: Discovery, most: int | None = None) -> pd.DataFrame:
    """The first rows of `by_evidence` as text, for people to read."""
    table = found.by_evidence().iloc[:most]
    text = {
        "column": [str(name) for name in table.index],
        "finding": list(table["finding"]),
        "q associated": list(map(p_value, table["q_associated"])),
        "q needed": list(map(p_value, table["q_needed"])),
        "cluster": ["" if pd.isna(number) else str(number) for number in table["cluster"]],
        "effect": list(table["description"]),
    }
    if not any(text["cluster"]):
        del text["cluster"]
    return pd.DataFrame(text)
