"""A selection in words. A selection that an earlier release made keeps the words that it had."""

import math

from anidash.phrases import amount, counted
from anidash.report.cautions import cautions, findings
from anidash.report.headline import headline
from anidash.report.reasons import Reasons
from anidash.results.selection import Selection


def summary(selection: Selection) -> str:
    """The decision, how well it predicts, and whatever must be known before acting on it."""
    return " ".join(headline(selection))


def decision(selection: Selection) -> str:
    """The first line of the `summary`."""
    return headline(selection)[0]


def notes(selection: Selection) -> list[str]:
    """What was found in the table, with the arguments that override it, and about the result."""
    if selection.recorded:
        return list(selection.recorded.notes)
    found = [finding.note for finding in findings(selection)]
    return [*found, *selection.table_notes, *cautions(selection)]


def plain_notes(selection: Selection) -> list[str]:
    """`notes` for a reader who does not program: they name no argument."""
    if selection.recorded:
        return list(selection.recorded.notes)
    found = [finding.sentence for finding in findings(selection)]
    return [*found, *selection.table_notes, *cautions(selection)]


def column_notes(selection: Selection) -> list[str]:
    """Why each column has its verdict, and what was measured; in the table's order."""
    if selection.recorded:
        return list(selection.recorded.column_notes)
    reasons = Reasons(selection)
    return [reasons.note(column) for column in selection.columns]


def provisional(n_kept: int, n_columns: int, error: float, task: str, log_target: bool) -> str:
    """The best set so far. ``error`` is an error rate or a mean squared error.

    >>> provisional(3, 20, 6.25, "regression", log_target=False)
    'So far: 3 of 20 columns, RMSE 2.5.'
    """
    size = f"So far: {n_kept:,} of {counted(n_columns, 'column')}"
    if not math.isfinite(error):
        return f"{size}."
    if task == "classification":
        return f"{size}, error rate {error:.1%}."
    if task == "survival":
        return f"{size}, concordance {amount(1 - error)}."
    name = "RMSE of the logarithm" if log_target else "RMSE"
    return f"{size}, {name} {amount(math.sqrt(max(error, 0)))}."
