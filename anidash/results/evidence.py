"""A discovery's table in order of evidence, and as text."""

from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from anidash.discovery.result import Discovery


def by_evidence(found: "Discovery") -> pd.DataFrame:
    """The table with needed columns first, then associated ones, and a ``finding`` for each row."""
    table = found.table
    associated, needed, together = (
        table[f"q_{test}"].to_numpy() <= found.fdr for test in ("associated", "needed", "cluster")
    )
    findings = [
        "needed" if alone else "cluster needed" if joint else "associated" if plain else ""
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


def spelled(found: "Discovery", most: int | None = None) -> pd.DataFrame:
    """The first rows of `by_evidence` as text, for people to read."""
    table = by_evidence(found).iloc[:most]
    text = {
        "column": [str(name) for name in table.index],
        "finding": list(table["finding"]),
        "q associated": list(map(chance, table["q_associated"])),
        "q needed": list(map(chance, table["q_needed"])),
        "cluster": ["" if pd.isna(number) else str(number) for number in table["cluster"]],
        "effect": list(table["description"]),
    }
    if not any(text["cluster"]):
        del text["cluster"]
    return pd.DataFrame(text)


def chance(value: float) -> str:
    """A p or q value to two digits.

    >>> [chance(value) for value in (1.0, 0.04321, 3.21e-12, float("nan"))]
    ['1', '0.043', '3e-12', '']
    """
    if pd.isna(value):
        return ""
    return f"{value:.2g}" if value >= 1e-3 else f"{value:.0e}".replace("e-0", "e-")
