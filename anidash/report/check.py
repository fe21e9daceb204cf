"""A check in words, and as a table."""

import math

import pandas as pd

from anidash.phrases import amount, counted, listing, quoted
from anidash.results.check import Checked, ColumnCheck, ErrorCheck

MAX_NAMED = 5


def headline(checked: Checked) -> list[str]:
    """The answer with its reason first, and then what else was found or could not be asked."""
    rows = counted(checked.n_rows, "new row")
    faults = sorted(
        (column for column in checked.columns if column.is_fault),
        key=lambda column: (not column.kept, 0 if column.kept else -column.explains),
    )
    found = [f"{quoted(column.name)} {note(column)}" for column in faults[:MAX_NAMED]]
    if len(faults) > MAX_NAMED:
        found.append(
            f"Also at fault: {listing((column.name for column in faults[MAX_NAMED:]), most=20)}."
        )
    order = {"broken": 0, "unclear": 1, "holds": 2}
    errors = sorted(checked.errors, key=lambda error: order[error.status])[:MAX_NAMED]
    said = [_error(error, len(checked.errors) > 1) for error in errors]
    if checked.status == "broken":
        first, *rest = [*found, *said]
        lines = [f"The decision is broken on {rows}. {first}", *rest]
    elif checked.status == "unclear":
        needed = amount(checked.rows_needed or 0, digits=2)
        lines = [
            f"It is unclear from {rows} whether the decision holds. About {needed} would tell."
        ]
        lines += said
    elif checked.errors:
        lines = [f"The decision holds on {rows}. {said[0]}", *said[1:]]
    else:
        lines = [f"The decision holds on {rows}, as far as the kept columns alone can show."]
    return [line for line in (*lines, *_scope(checked)) if line]


def _error(error: ErrorCheck, named: bool) -> str:
    now, whose = error.now, f"For {quoted(error.name)}, the" if named else "The"
    interval = f" ({amount(now.low)} to {amount(now.high)})" if now.high < 1e3 * now.value else ""
    against = f"against {amount(error.promised.value)} promised"
    if error.useless:
        against += f", and is no better than guessing ({amount(error.baseline)})"
    elif error.status == "broken":
        against += ", which is worse than chance explains"
    return f"{whose} {error.measure} is {amount(now.value)}{interval}, {against}."


def _scope(checked: Checked) -> list[str]:
    kept = [column for column in checked.columns if column.kept]
    others = [column for column in checked.columns if not column.kept]
    tested = [column for column in others if math.isfinite(column.explains)]
    lines = []
    if checked.same_rows:
        lines.append("These seem to be the rows that it was made on, which cannot test it.")
    if kept and not any(column.is_fault for column in kept):
        lines.append("No kept column was found to be dead, in other units or full of new levels.")
    if checked.unasked == "no model":
        lines.append("The error was not checked, because the decision was saved without its model.")
    elif checked.unasked:
        lines.append("The error was not checked, because these rows lack what is predicted.")
    if tested and not any(column.is_fault for column in tested):
        lines.append(
            f"None of the {counted(len(tested), 'other column')} tested was found to help."
        )
    elif checked.errors and others and not any(column.n_rows for column in others):
        lines.append(
            "To learn whether a dropped column would now help, measure them on about "
            f"{checked.audit_rows:,} rows."
        )
    if checked.errors and checked.units != "rows":
        what = "groups" if checked.units == "groups" else "stretches of neighbouring rows"
        lines.append(f"The rows count as {checked.n_units:,} {what}.")
    return lines


def note(column: ColumnCheck) -> str:
    """What follows the column's name in a sentence."""
    then, now = column.missing
    match column.state:
        case "empty":
            return "has no value in any row."
        case "gaps":
            return f"has no value in {now:.0%} of rows, against {then:.0%} before."
        case "stuck":
            return f"is stuck: {column.stuck:.0%} of its values are the same."
        case "new levels":
            examples = f"{column.outside:.0%} of rows: {listing(column.new_levels, most=3)}"
            return f"has levels that the model does not know in {examples}."
        case "other units" if math.isfinite(column.factor):
            factor = amount(column.factor, digits=2)
            return (
                f"seems to be in other units: its values are about {factor} times what they were."
            )
        case "other units":
            return f"seems to be in other units: {_ranges(column)}."
        case "out of range":
            return (
                f"is outside its former range in {column.outside:.0%} of rows: {_ranges(column)}."
            )
        case "would help":
            share = f"{column.explains:.0%}" if column.explains >= 0.01 else "under 1%"
            return f"would now help: it explains {share} of the variation, which the model misses."
        case "not given":
            return "was not tested."
    if not column.kept:
        return "was not found to help." if math.isfinite(column.explains) else "was measured."
    if column.outside > 0:
        count = counted(round(column.outside * column.n_rows), "value")
        examples = f": {listing(column.new_levels, most=3)}" if column.new_levels else ""
        return f"shows no fault. It has {count} unlike any that the model learnt from{examples}."
    return "shows no fault."


def _ranges(column: ColumnCheck) -> str:
    assert column.ranges is not None
    then, now = (f"{amount(low)} to {amount(high)}" for low, _, high in column.ranges)
    return f"most values are now {now}, and were {then}"


def columns_frame(checked: Checked) -> pd.DataFrame:
    columns = checked.columns
    return pd.DataFrame(
        {
            "kept": [column.kept for column in columns],
            "state": [column.state for column in columns],
            "note": [f"It {note(column)}" for column in columns],
            "rows": [column.n_rows for column in columns],
            "missing": [column.missing[1] for column in columns],
            "outside": [column.outside for column in columns],
            "explains": [column.explains for column in columns],
        },
        pd.Index([column.name for column in columns], name="name", tupleize_cols=False),
    )


def errors_frame(checked: Checked) -> pd.DataFrame:
    rows = [
        (
            error.status,
            error.measure,
            error.promised.value,
            error.now.value,
            error.now.low,
            error.now.high,
            error.n_rows,
        )
        for error in checked.errors
    ]
    return pd.DataFrame(
        rows,
        pd.Index([error.name for error in checked.errors], name="name", tupleize_cols=False),
        ["status", "measure", "promised", "now", "low", "high", "rows"],
    )
