"""A selection in words. A selection that an earlier release made keeps the words that it had."""

from anidash.phrases import amount, counted
from anidash.report.cautions import cautions, findings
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
