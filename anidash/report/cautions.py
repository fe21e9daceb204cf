"""What limits the trust that a selection deserves, beyond what its summary says."""

from typing import Any

from anidash.checks.findings import Finding
from anidash.phrases import listing, quoted
from anidash.results.selection import Selection


def findings(selection: Selection) -> list[Finding]:
    fields: tuple[dict[str, Any], ...] = selection.findings
    return [Finding(**own) for own in fields]


def cautions(selection: Selection) -> list[str]:
    notes = []
    if selection.rare_classes:
        notes.append(
            f"Few rows are of class {listing(selection.rare_classes, 'or')}, so the error rate "
            "says little about them; read the AUC and the balanced accuracy."
        )
    if selection.class_weight == "balanced":
        notes.append("Errors are balanced: each class counts equally, however few its rows.")
    elif selection.class_weight:
        notes.append("Errors are weighted: each row counts by the weight of its class.")
    if selection.weighted:
        notes.append("Errors are weighted: each row counts by its own weight.")
    used, rows = selection.n_rows_used, selection.n_rows
    if used is not None and rows is not None and used < rows:
        notes.append(
            f"The columns were chosen, and the model fitted, on {used:,} of the {rows:,} rows."
        )
    if selection.screened_to is not None:
        notes.append(
            f"The models saw only the {selection.screened_to:,} columns that are most related to "
            "the target, so a column that matters only together with others may have been missed."
        )
    if selection.unpriced:
        notes.append(f"No cost was given for {listing(selection.unpriced)}, which counted as free.")
    return [*notes, *_swaps(selection)]


def _swaps(selection: Selection) -> list[str]:
    if not (swaps := selection.substitutes):
        return []
    pairs = "; ".join(
        f"{quoted(name)} with {listing(others, 'or', 3)}" for name, others in swaps.items()
    )
    return [f"Other sets are as good. These are interchangeable, one swap at a time: {pairs}."]
