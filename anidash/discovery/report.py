"""A discovery as a one-file report that opens offline."""

from anidash import plots
from anidash.discovery.result import Discovery, spelled
from anidash.report.pages import fill

ROWS_ON_SHOW = 40
"""The rest fold away, so that the methods stay within reach."""


def render(found: Discovery, title: str = "Which columns are related to the target?") -> str:
    rows, n_tested = spelled(found).to_dict("records"), int(found.table["p_associated"].count())
    facts = [
        (f"{len(found.associated):,} of {n_tested:,}", "associated"),
        (f"{len(found.needed):,}", "needed"),
    ]
    if found.needed_clusters:
        facts.append((f"{len(found.needed_clusters):,}", "needed as a cluster"))
    numbers = [found.table["cluster"].to_dict()[members[0]] for members in found.needed_clusters]
    return fill(
        "discovery.html",
        title=title,
        found=found,
        facts=facts,
        rows=rows[:ROWS_ON_SHOW],
        folded=rows[ROWS_ON_SHOW:],
        clusters=list(zip(numbers, found.needed_clusters, strict=True)),
        figures=[plots.evidence(found)],
    )
