"""A discovery as a `Document`."""

from typing import Any

from anidash import plots
from anidash.discovery.result import Discovery
from anidash.phrases import listing, p_value
from anidash.report.document import Document, TextTable

TERMS = {
    "associated": (
        "Related to the target on its own, in any shape. Columns that say the same thing are all "
        "listed."
    ),
    "needed": "It tells something of the target that all the other columns together do not.",
    "cluster needed": (
        "It and its near-duplicates add something together. These rows cannot say which of them "
        "does."
    ),
    "q": (
        "The lowest false-discovery rate at which the column would be listed. A large q is a "
        "lack of evidence, and no proof that there is no relation."
    ),
    "Effect": (
        "The clearest of a few differences between two sets of rows, after any covariates. For a "
        "weak column it is overstated."
    ),
}


def discovery_document(found: Discovery) -> Document:
    table = found.by_evidence()
    members = table.index.groupby(table["cluster"])

    def effect(row: Any) -> str:
        others = [name for name in members.get(row.cluster, ()) if name != row.Index]
        cluster = f" In a cluster with {listing(others, most=4)}." if others else ""
        return f"{row.description}{cluster}".strip()

    rows = list(table.itertuples())
    cells: dict[str, Any] = {
        "Column": [str(row.Index) for row in rows],
        "Finding": [
            row.finding or ("not found" if row.q_associated >= 0 else "not tested") for row in rows
        ],
        "q associated": [(p_value(row.q_associated), row.q_associated) for row in rows],
        "q needed": [(p_value(row.q_needed), row.q_needed) for row in rows],
        "Effect": [effect(row) for row in rows],
    }
    return Document(
        found.summary,
        tables=[TextTable.of("What was found for each column?", cells, "Finding")],
        notes=found.notes,
        figures=lambda: [plots.evidence(found)],
        details=lambda: Document("", terms=TERMS | {"Methods": found.methods}),
    )
