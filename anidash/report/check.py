"""A check in words, and as a table."""

import math
from typing import Any

import pandas as pd

from anidash.phrases import amount, counted, listing, quoted
from anidash.report.document import Document, TextTable
from anidash.results.check import CalibrationCheck, Checked, ColumnCheck, ErrorCheck
from anidash.stats.figures import Estimate
from anidash.targets.classes import BRIER
from anidash.targets.numbers import RMSE

MAX_NAMED = 5


LACKS = {
    "target": "No value of the target was given, so the error could not be measured.",
    "model": "The decision was saved without its model, so the error could not be measured.",
    "new rows": (
        "The table seems to hold the rows that it was made on, which cannot test it. Give only "
        "new rows."
    ),
}


STATUSES = {
    "holds": "The error was measured on enough new rows, and is as promised.",
    "broken": "The error or the calibration is clearly worse than promised. Or the error could not "
    "be measured, and a kept column is dead, in other units or unreadable. Mend the column, or "
    "decide again on recent rows.",
    "unclear": "Something is missing: the target, the model, new rows or more of them.",
    "Promised": "The cross-validated error when the decision was made. In brackets are 95% "
    "confidence intervals.",
}


def check_document(checked: Checked) -> Document:
    """Its table has only the columns that have something to say, faults first."""

    def figures() -> list[Any]:
        from anidash.plots import checks  # Late, because it loads plotly.

        return [checks.check(checked)] if checks.has_check_figure(checked) else []

    news = sorted((c for c in checked.columns if c.is_news), key=lambda column: not column.is_fault)
    cells: dict[str, list[str]] = {
        "Column": [str(column.name) for column in news],
        "Kept": ["yes" if column.kept else "no" for column in news],
        "State": [column.state for column in news],
        "What was found": [f"It {note(column)}" for column in news],
    }
    first, *rest = headline(checked)
    used = {error.measure for error in checked.errors}
    measures = {m.name: f"{m.meaning} Lower is better." for m in (BRIER, RMSE) if m.name in used}
    return Document(
        first,
        rest,
        tables=[TextTable.of("Which columns need attention?", cells, "State")] if news else [],
        figures=figures,
        details=lambda: Document("", terms=STATUSES | measures),
    )


def headline(checked: Checked) -> list[str]:
    """The status with its cause, and then the rest. A fault comes before its effects."""
    rows = counted(checked.n_rows, "row" if checked.lacks == "new rows" else "new row")
    faults = [
        f"The target {quoted(column.name)} {note(column)}" for column in checked.target_faults
    ]
    faults += _about([column for column in checked.columns if column.is_fault])
    if checked.unknown_classes:
        faults.append(f"The decision never saw the class {listing(checked.unknown_classes, 'or')}.")
    order = {"broken": 0, "unclear": 1, "holds": 2}
    errors = sorted(checked.errors, key=lambda error: order[error.status])[:MAX_NAMED]
    figures = [words for error in errors for words in _error(error, len(checked.errors) > 1)]
    lacks = [LACKS[checked.lacks]] if checked.lacks in LACKS else []
    if checked.status == "broken":
        lead, lines = f"The decision is broken on {rows}.", [*faults, *figures, *lacks]
    elif checked.status == "holds":
        lead, lines = f"The decision holds on {rows}.", [*figures, *faults]
    else:
        lead = f"It is unclear from {rows} whether the decision holds."
        lines = [*(lacks or _wanted(checked)), *faults, *figures]
    advice = [column for column in checked.columns if column.is_news and not column.is_fault]
    advice.sort(key=lambda column: 0 if column.kept else -column.explains)
    return [f"{lead} {lines[0]}", *lines[1:], *_about(advice), *checked.notes, *_scope(checked)]


def _about(columns: list[ColumnCheck]) -> list[str]:
    lines = [f"{quoted(column.name)} {note(column)}" for column in columns[:MAX_NAMED]]
    rest = [column.name for column in columns[MAX_NAMED:]]
    return lines + [f"See also {listing(rest, most=20)}."] * bool(rest)


def _wanted(checked: Checked) -> list[str]:
    if checked.lacks == "known classes":
        return []
    few = ""
    if checked.lacks == "events":
        n_events = min(error.n_events for error in checked.errors)
        timed = any(e.calibration and e.calibration.claim == "events" for e in checked.errors)
        noun = "event" if timed else "row"
        held = f"only {counted(n_events, noun)}" if n_events else f"no {noun}"
        few = f"They hold {held}{'' if timed else ' outside their commonest class'}. "
    if checked.rows_needed:
        return [f"{few}About {amount(checked.rows_needed, digits=2)} rows in all would tell."]
    if any(error.harder for error in checked.errors):
        return ["They are harder to predict than most were, so give rows of every kind."]
    return [f"{few}The error is neither clearly worse than promised, nor clearly as good."]


def _error(error: ErrorCheck, named: bool) -> list[str]:
    whose = f"For {quoted(error.name)}, the" if named else "The"
    verdict = {
        "useless": f", and is no better than guessing ({amount(error.baseline)})",
        "worse": ", a rise too large to be chance",
    }.get(error.cause, "")
    promised = f"{amount(error.promised.value)} promised"
    if error.status == "unclear":
        # The promise's own doubt can be why a higher error does not count as broken.
        promised += _interval(error.promised)
    lines = [
        f"{whose} {error.measure} is {amount(error.now.value)}{_interval(error.now)}, against "
        f"{promised}{verdict}."
    ]
    if error.calibration and error.calibration.is_off:
        lines.insert(
            0 if error.cause == "calibration" else 1, f"{whose} {_calibration(error.calibration)}."
        )
    return lines


def _interval(figure: Estimate) -> str:
    is_informative = figure.high < 1e3 * figure.value
    return f" ({amount(figure.low)} to {amount(figure.high)})" if is_informative else ""


def _calibration(found: CalibrationCheck) -> str:
    if found.claim == "coverage":
        return (
            f"{found.expected:.0%} prediction intervals cover only {found.observed:.0%} of the rows"
        )
    if found.claim == "events":
        return (
            f"events came {amount(found.observed / found.expected, digits=2)} times as fast as "
            "predicted"
        )
    expected, observed = max(found.bins, key=lambda pair: abs(pair[0] - pair[1]))
    return (
        f"probabilities are off: where they average {expected:.0%}, the outcome came in "
        f"{observed:.0%} of the rows"
    )


def _scope(checked: Checked) -> list[str]:
    kept = [column for column in checked.columns if column.kept]
    others = [column for column in checked.columns if not column.kept]
    tested = [column for column in others if math.isfinite(column.explains)]
    lines = []
    if kept and not any(column.is_news for column in kept):
        lines.append(
            "No kept column was found to be dead, in other units or full of unknown categories."
        )
    if tested and not any(column.is_news for column in tested):
        lines.append(
            f"None of the {counted(len(tested), 'other column')} tested was found to help."
        )
    elif (
        checked.status == "holds"
        and others
        and not any(column.n_rows for column in others)
        and not any(column.is_fault for column in kept)
    ):
        lines.append(
            "To learn whether a dropped column would help, measure them on about "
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
        case "one value":
            return f"has the same value in {column.stuck:.0%} of these rows."
        case "unreadable":
            return f"cannot be read as it was: it now holds {listing(column.new_levels, most=3)}."
        case "new levels":
            examples = f"{column.outside:.0%} of rows: {listing(column.new_levels, most=3)}"
            return f"has categories that the model does not know in {examples}."
        case "other units" if math.isfinite(column.factor):
            factor = amount(column.factor, digits=2)
            where = " in rows {:,} to {:,}".format(*column.affected) if column.affected else ""
            return (
                f"seems to be in other units{where}: its values are about {factor} times what "
                "they were."
            )
        case "other units":
            return f"seems to be in other units: {_ranges(column)}."
        case "out of range":
            return (
                f"is outside its former range in {column.outside:.0%} of rows: {_ranges(column)}."
            )
        case "would help":
            share = f"{column.explains:.0%}" if column.explains >= 0.01 else "under 1%"
            return f"would help: it explains {share} of the variation, which the model misses."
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
