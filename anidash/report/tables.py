"""A selection as data frames: the selector's tables, and the one that is downloaded."""

from collections.abc import Callable, Hashable, Iterable
from math import nan

import pandas as pd

from anidash.report.reasons import shown_verdict
from anidash.report.wording import column_notes, notes, summary
from anidash.results.selection import Selection
from anidash.results.steps import gains_by_column, measure_of, step_of
from anidash.stats.figures import Difference, Estimate


def _interval(estimate: Estimate) -> tuple[float, float]:
    return estimate.low, estimate.high


def verdicts_frame(selection: Selection) -> pd.DataFrame:
    """``verdicts_``: a row for each column, in the table's order."""
    columns = selection.columns
    index = _index(column.name for column in columns)
    substitutes = [
        column.partner if column.verdict == "replaceable" else None for column in columns
    ]
    swaps = [
        _error(column.swap).value if column.verdict == "replaceable" else nan for column in columns
    ]
    rebuilt = [column.rebuilt for column in columns]
    return pd.DataFrame(
        {
            "verdict": [column.verdict for column in columns],
            "relevance": [column.relevance for column in columns],
            "frequency": [column.frequency for column in columns],
            "substitute": pd.Series(substitutes, index, dtype=object),
            "tolerance": [column.tolerance for column in columns],
            "note": column_notes(selection),
            "rank": [column.rank for column in columns],
            **_with_interval("gain", [_error(column.gain) for column in columns]),
            **_with_interval("change", [_error(column.change) for column in columns]),
            "swap_change": swaps,
            "joint_tolerance": [column.joint_tolerance for column in columns],
            "share": [column.share for column in columns],
            **({"rebuilt": rebuilt} if selection.kind.rebuilds_columns else {}),
        },
        index,
    )


def curve_frame(selection: Selection) -> pd.DataFrame:
    """``curve_``: a row for each set along the ranking, from no column upwards."""
    return pd.DataFrame(
        {
            "k": len(point.columns),
            "error": point.metrics.error.value,
            "standard_error": point.standard_error,
            "loss": point.metrics.loss.value,
            "balanced_accuracy": point.metrics.others.get("balanced_accuracy", nan),
            "score": point.metrics.score.value,
            "cost": point.cost,
            "columns": list(point.columns),
            "constant_error": selection.baseline.error.value,
            "trees_error": selection.trees_error,
            "chosen": point.chosen,
            "measured": point.measured,
        }
        for point in selection.curve
    )


def choices_frame(selection: Selection) -> pd.DataFrame:
    """``choices_``: a row for each size on offer."""
    rows = [
        (
            len(point.columns),
            list(point.columns),
            point.metrics.error.value,
            point.metrics.score.value,
            point.cost,
        )
        for point in selection.choices.values()
    ]
    index = pd.Index(list(selection.choices), name="size")
    return pd.DataFrame(rows, index, ["k", "columns", "error", "score", "cost"])


def targets_frame(selection: Selection) -> pd.DataFrame:
    """``targets_``: a row for each target. Errors are of the same kind as ``error_``."""
    targets = selection.targets
    return pd.DataFrame(
        {
            "error": [target.error for target in targets],
            "full_error": [target.full_error for target in targets],
            "score": [target.score for target in targets],
            "constant_error": [target.baseline_error for target in targets],
            "mae": [target.mae for target in targets],
        },
        _index(target.name for target in targets),
    )


ATTRIBUTES: dict[str, Callable[[Selection], object]] = {
    "selection_": lambda selection: selection,
    "verdicts_": verdicts_frame,
    "curve_": curve_frame,
    "choices_": choices_frame,
    "targets_": targets_frame,
    "summary_": summary,
    "notes_": notes,
    "kept_": lambda selection: selection.kept,
    "undecided_": lambda selection: selection.named("undecided"),
    "validation_": lambda selection: selection.validation,
    "task_": lambda selection: selection.task,
    "metric_": lambda selection: selection.kind.metric,
    "learner_": lambda selection: " + ".join(name for name, _ in selection.learners) or "constant",
    "error_": lambda selection: selection.metrics.error.value,
    "full_error_": lambda selection: selection.full.error.value,
    "score_": lambda selection: selection.metrics.score.value,
    "error_interval_": lambda selection: _interval(selection.metrics.error),
    "full_error_interval_": lambda selection: _interval(selection.full.error),
    "score_interval_": lambda selection: _interval(selection.metrics.score),
    "constant_error_": lambda selection: selection.baseline.error.value,
    "trees_error_": lambda selection: selection.trees_error,
    "balanced_accuracy_": lambda selection: selection.metrics.others.get("balanced_accuracy"),
    "cost_": lambda selection: selection.cost,
}


def attributes(selection: Selection) -> dict[str, object]:
    """A fitted selector's public attributes."""
    return {name: read(selection) for name, read in ATTRIBUTES.items()}


def download_frame(selection: Selection) -> pd.DataFrame:
    """The verdicts for a spreadsheet, best first, with prices and with the figures on the screen.

    Those are signed changes of ``measure``. The fields of ``verdicts_`` follow them.
    """
    columns, measure, gains = selection.columns, measure_of(selection), gains_by_column(selection)
    added = [
        gains.get(column.name, Estimate())
        if column.verdict == "keep"
        else step_of(selection, column.change)
        for column in columns
    ]
    removed = [
        step_of(selection, column.change if column.verdict == "keep" else None)
        for column in columns
    ]
    shown: dict[str, object] = {
        "column": pd.Series([column.name for column in columns], dtype=object),
        "verdict": [shown_verdict(column) for column in columns],
    }
    if selection.cost is not None:
        shown["price"] = [column.price for column in columns]
    if any(column.bundle is not None for column in columns):
        shown["bundle"] = pd.Series([column.bundle for column in columns], dtype=object)
    shown |= {
        "measure": f"{measure.name} ({measure.direction})",
        **_with_interval("when_added", added),
        **_with_interval("if_removed", removed),
        "if_swapped": [step_of(selection, column.swap).value for column in columns],
    }
    rest = verdicts_frame(selection).drop(columns="verdict").reset_index(drop=True)
    return pd.DataFrame(shown).join(rest).sort_values("rank", ignore_index=True)


def _index(names: Iterable[Hashable]) -> pd.Index:
    return pd.Index(list(names), name="name", tupleize_cols=False)


def _error(difference: Difference | None) -> Estimate:
    return Estimate() if difference is None else difference.error


def _with_interval(name: str, estimates: list[Estimate]) -> dict[str, list[float]]:
    return {
        name: [estimate.value for estimate in estimates],
        f"{name}_low": [estimate.low for estimate in estimates],
        f"{name}_high": [estimate.high for estimate in estimates],
    }
