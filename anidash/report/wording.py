"""A selection in words. A selection that an earlier release made keeps the words that it had."""

from anidash.phrases import amount, counted, listing, quoted
from anidash.report.findings import sentence, with_option
from anidash.report.headline import headline
from anidash.report.reasons import Reasons
from anidash.results.selection import Selection
from anidash.stats.figures import Estimate
from anidash.targets.kind import Kind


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
    found = map(with_option, selection.findings)
    return [*found, *selection.table_notes, *result_cautions(selection)]


def plain_notes(selection: Selection) -> list[str]:
    """`notes` for a reader who does not program: they name no argument."""
    if selection.recorded:
        return list(selection.recorded.notes)
    found = map(sentence, selection.findings)
    return [*found, *selection.table_notes, *result_cautions(selection)]


def column_notes(selection: Selection) -> list[str]:
    """Why each column has its verdict, and what was measured; in the table's order."""
    if selection.recorded:
        return list(selection.recorded.column_notes)
    reasons = Reasons(selection)
    return [reasons.note(column) for column in selection.columns]


def provisional(n_kept: int, n_columns: int, figure: tuple[str, str] | None = None) -> str:
    """The best set so far, with the name and the value of its figure if that is known.

    >>> provisional(3, 20, ("RMSE", "2.5"))
    'So far: 3 of 20 columns, RMSE 2.5.'
    """
    size = f"So far: {n_kept:,} of {counted(n_columns, 'column')}"
    return f"{size}, {' '.join(figure)}." if figure else f"{size}."


def error_figure(kind: type[Kind], error: float, log_target: bool) -> tuple[str, str]:
    """The name and the value under which one target's ``error`` is shown."""
    if kind.error_is_rate:
        return kind.metric, f"{error:.1%}"
    measure = kind.measure(1).of_logarithm() if log_target else kind.measure(1)
    return measure.name, amount(measure.of_loss(Estimate(error)).value)


def result_cautions(selection: Selection) -> list[str]:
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
