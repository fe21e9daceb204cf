"""A selection in words. A selection that an earlier release made keeps the words that it had."""

from anidash.phrases import counted, listing, quoted
from anidash.report.findings import sentence, with_option
from anidash.report.headline import alerts, headline
from anidash.report.reasons import Reasons
from anidash.results.selection import Selection

IN_SUMMARY = "subject", "blocks", "time", "copies", "target", "event"
"""The findings that say what the figures are of."""


def summary(selection: Selection) -> str:
    """The headline, and whatever must be known before acting on it."""
    readings = [sentence(found) for found in selection.findings if found.kind in IN_SUMMARY]
    return " ".join([headline(selection), *alerts(selection), *readings * (not selection.recorded)])


def notes(selection: Selection) -> list[str]:
    """What was found in the table, with the arguments that override it, and about the result."""
    if selection.recorded:
        return list(selection.recorded.notes)
    found = map(with_option, selection.findings)
    return [*found, *selection.table_notes, *cautions(selection), *_remarks(selection)]


def column_notes(selection: Selection) -> list[str]:
    """Why each column has its verdict, and what was measured; in the table's order."""
    if selection.recorded:
        return list(selection.recorded.column_notes)
    reasons = Reasons(selection)
    return [reasons.note(column) for column in selection.columns]


def provisional(n_kept: int, n_columns: int) -> str:
    """
    >>> provisional(3, 20)
    'So far: 3 of 20 columns.'
    """
    return f"So far: {n_kept:,} of {counted(n_columns, 'column')}."


def cautions(selection: Selection) -> list[str]:
    """The notes on the result that bear on whether to believe it."""
    found = []
    if selection.rare_classes and selection.n_classes > 2:
        found.append(
            f"Few rows are of class {listing(selection.rare_classes, 'or')}, so the error rate "
            "says little about them; read the AUC and the balanced accuracy."
        )
    if selection.screened_to is not None:
        found.append(
            f"The models saw only the {selection.screened_to:,} columns that are most related to "
            "the target, so a column that matters only together with others may have been missed."
        )
    if selection.unpriced:
        found.append(f"No cost was given for {listing(selection.unpriced)}, which counted as free.")
    return found


def _remarks(selection: Selection) -> list[str]:
    found = []
    if selection.rare_classes and selection.n_classes == 2:
        found.append(
            f"Few rows are of class {listing(selection.rare_classes)}, so the error rate says "
            "little; read the AUC."
        )
    if selection.class_weight == "balanced":
        found.append("Errors are balanced: each class counts equally, however few its rows.")
    elif selection.class_weight:
        found.append("Errors are weighted: each row counts by the weight of its class.")
    if selection.weighted:
        found.append("Errors are weighted: each row counts by its own weight.")
    used, rows = selection.n_rows_used, selection.n_rows
    if used is not None and rows is not None and used < rows:
        found.append(
            f"The columns were chosen, and the model fitted, on {used:,} of the {rows:,} rows."
        )
    return [*found, *_swaps(selection)]


def _swaps(selection: Selection) -> list[str]:
    if not (swaps := selection.substitutes):
        return []
    pairs = "; ".join(
        f"{quoted(name)} with {listing(others, 'or', 3)}" for name, others in swaps.items()
    )
    return [f"Other sets are as good. These are interchangeable, one swap at a time: {pairs}."]
