"""A selection as rows of text, with a legend: what the report, the terminal and the page share."""

import math
from collections.abc import Hashable
from dataclasses import dataclass

from anidash.phrases import amount, price
from anidash.report.reasons import Reasons, shown_verdict
from anidash.results.selection import Selection
from anidash.results.steps import gains_by_column, measure_of, step_of
from anidash.stats.figures import Estimate

VERDICTS = {
    "keep": "Go on measuring it: the predictions use it.",
    "undecided": "Go on measuring it for now: it is not kept, but the rows cannot show that it is "
    "needless.",
    "replaceable": "You can stop measuring it, or measure it in place of the kept column that is "
    "named. Swaps were tried one at a time.",
    "drop": "You can stop measuring it.",
    "set aside": "No model saw it; its row says why.",
}


@dataclass(frozen=True)
class Row:
    """``gain`` and ``change`` are signed steps of the measure that decided."""

    name: Hashable
    verdict: str
    why: str
    gain: Estimate
    change: Estimate
    tolerance: str
    joint_tolerance: str
    price: str
    relevance: float


def rows_of(selection: Selection) -> list[Row]:
    """In the table's order."""
    reasons, gains = Reasons(selection), gains_by_column(selection)
    notes = selection.recorded.column_notes if selection.recorded else None
    return [
        Row(
            name=column.name,
            verdict=shown_verdict(column),
            why=notes[j] if notes else reasons.why(column),
            gain=gains.get(column.name, Estimate()),
            change=step_of(selection, column.change),
            tolerance=_tolerance(column.tolerance, column.kind),
            joint_tolerance=_tolerance(column.joint_tolerance, column.kind),
            price=price(column.price) if math.isfinite(column.price) else "",
            relevance=column.relevance,
        )
        for j, column in enumerate(selection.columns)
    ]


def ranked_rows(selection: Selection) -> list[Row]:
    pairs = zip(selection.columns, rows_of(selection), strict=True)
    return [row for _, row in sorted(pairs, key=lambda pair: pair[0].rank)]


def lists_of(selection: Selection) -> dict[str, list[Hashable]]:
    """What to do, and with which columns. What the user left out is no finding, and is in none."""
    stop = [column for column in selection.ranked if column.verdict in ("replaceable", "drop")]
    lists = {
        "Measure": selection.kept,
        "Undecided, so go on measuring": selection.named("undecided"),
        "Stop measuring": [column.name for column in stop if column.reason != "left_out"],
    }
    return {action: names for action, names in lists.items() if names}


def legend(selection: Selection) -> dict[str, str]:
    """The meaning of each term that this selection's rows and summary use."""
    measure, present = measure_of(selection), {column.verdict for column in selection.columns}
    terms: dict[str, str] = {
        verdict: meaning for verdict, meaning in VERDICTS.items() if verdict in present
    }
    terms[measure.name] = f"{measure.meaning} {measure.direction.capitalize()}."
    if selection.kind.other_measures:
        terms["Other measures"] = selection.kind.other_measures
    terms["Held out"] = (
        "Every figure is of rows that the model did not learn from, and allows for the columns "
        "having been chosen on the same table. Guessing ignores every column. In brackets are 95% "
        "confidence intervals."
    )
    if any(column.gain or column.change for column in selection.columns):
        terms["Estimates"] = (
            "Shares, gains, changes and swaps are estimated from the model's predictions, and "
            "scaled to its held-out error. No model was refitted for each."
        )
        terms["Gain"] = f"The change in {measure.name} on adding the column to those above it."
        terms["Change"] = (
            f"The change in {measure.name} if only this kept column goes, or if only this other "
            "column is added. Columns cover for each other, so it is often smaller than the gain."
        )
    if any(math.isfinite(column.joint_tolerance) for column in selection.columns):
        terms["Tolerance"] = (
            "The typical measuring error in that column alone, in its own units, that raises the "
            "squared error by about 5%. “Jointly” does so with every kept column off at once."
        )
    return terms


def _tolerance(value: float, kind: str) -> str:
    if not math.isfinite(value):
        return ""
    return f"± {amount(value, digits=2)}{' days' if kind == 'date' else ''}"
