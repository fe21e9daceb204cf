"""A check in words, and as a table."""

import math

import pandas as pd

from anidash.phrases import amount, counted, listing, quoted
from anidash.results.check import Checked, ColumnCheck, ErrorCheck

MOST_NAMED = 5


def headline(checked: Checked) -> list[str]:
    """The answer with its reason first, and then what else was found or could not be asked."""
    rows = counted(checked.n_rows, "new row")
    faults = sorted(
        (own for own in checked.columns if own.is_fault),
        key=lambda own: (not own.kept, 0 if own.kept else -own.explains),
    )
    found = [f"{quoted(own.name)} {note(own)}" for own in faults[:MOST_NAMED]]
    if len(faults) > MOST_NAMED:
        found.append(
            f"Also at fault: {listing((own.name for own in faults[MOST_NAMED:]), most=20)}."
        )
    order = {"broken": 0, "unclear": 1, "holds": 2}
    errors = sorted(checked.errors, key=lambda own: order[own.status])[:MOST_NAMED]
    said = [_error(own, len(checked.errors) > 1) for own in errors]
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
    kept = [own for own in checked.columns if own.kept]
    others = [own for own in checked.columns if not own.kept]
    tested = [own for own in others if math.isfinite(own.explains)]
    lines = []
    if checked.same_rows:
        lines.append("These seem to be the rows that it was made on, which cannot test it.")
    if kept and not any(own.is_fault for own in kept):
        lines.append("No kept column was found to be dead, in other units or full of new levels.")
    if checked.unasked == "no model":
        lines.append("The error was not checked, because the decision was saved without its model.")
    elif checked.unasked:
        lines.append("The error was not checked, because these rows lack what is predicted.")
    if tested and not any(own.is_fault for own in tested):
        lines.append(
            f"None of the {counted(len(tested), 'other column')} tested was found to help."
        )
    elif checked.errors and others and not any(own.n_rows for own in others):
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
            "kept": [own.kept for own in columns],
            "state": [own.state for own in columns],
            "note": [f"It {note(own)}" for own in columns],
            "rows": [own.n_rows for own in columns],
            "missing": [own.missing[1] for own in columns],
            "outside": [own.outside for own in columns],
            "explains": [own.explains for own in columns],
        },
        pd.Index([own.name for own in columns], name="name", tupleize_cols=False),
    )


def errors_frame(checked: Checked) -> pd.DataFrame:
    rows = [
        (
            own.status,
            own.measure,
            own.promised.value,
            own.now.value,
            own.now.low,
            own.now.high,
            own.n_rows,
        )
        for own in checked.errors
    ]
    return pd.DataFrame(
        rows,
        pd.Index([own.name for own in checked.errors], name="name", tupleize_cols=False),
        ["status", "measure", "promised", "now", "low", "high", "rows"],
    )
