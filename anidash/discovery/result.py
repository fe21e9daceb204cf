"""What ``discover`` returns, and how it shows itself."""

from collections.abc import Hashable
from dataclasses import dataclass

import pandas as pd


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
        # Late, because these load plotly.
        from anidash.discovery.report import discovery_document
        from anidash.report.html import snippet

        return snippet(discovery_document(self))
