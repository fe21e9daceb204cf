"""Results as HTML: a one-file report that opens offline, and a summary for notebooks."""

from typing import Any

import numpy as np
import pandas as pd

from anidash import plots
from anidash.data.columns import as_frame
from anidash.errors import InputError
from anidash.plots import columns
from anidash.plots.scales import number
from anidash.selection.account import spoken
from anidash.templates import fill

VERDICTS = ("keep", "replaceable", "drop", "set aside")
ROWS_IN_REPORT = 40
"""Rows on show before the rest fold away. Kept columns are never folded."""
ROWS_IN_NOTEBOOK = 15


def render(selector: Any, X: Any, title: str = "Which columns matter?") -> str:
    """The report on a fitted selector and the table that it was fitted on, as one HTML page."""
    if not hasattr(selector, "verdicts_"):
        raise InputError("A report needs a fitted ANISelector.")
    rows = _verdict_rows(selector)
    shown = max(ROWS_IN_REPORT, len(selector.kept_))
    figures = [plots.selection_curve(selector)]
    if len(selector.kept_):
        figures.append(plots.effects(selector, X))
    return fill(
        "report.html",
        title=title,
        summary=selector.summary_,
        shape=as_frame(X).shape,
        task=selector.task_,
        targets=selector.target_.names,
        facts=_selector_facts(selector),
        notes=selector.notes_,
        rows=rows[:shown],
        folded=rows[shown:],
        counts={name: sum(row["verdict"] == name for row in rows) for name in VERDICTS},
        figures=figures,
        settings={name: repr(value) for name, value in selector.get_params().items()},
        seed=selector.random_state,
    )


def snippet(result: Any) -> str:
    """A fitted selector, a fitted estimator or a ranking as a fragment of HTML with no script."""
    if hasattr(result, "verdicts_"):
        rows, total = _verdict_rows(result)[:ROWS_IN_NOTEBOOK], len(result.verdicts_)
        heading, facts, notes = result.summary_, _selector_facts(result), result.notes_
        where = "verdicts_"
    else:
        scores = columns.read_scores(result)
        rows, total = _score_rows(scores), len(scores.names)
        if hasattr(result, "path_"):
            heading = f"{type(result).__name__}, fitted with σ² = {number(result.noise_variance_)}"
            facts = _errors(result.target_.metric, result.error_, result.constant_error_)
            notes, where = getattr(result, "notes_", []), "relevance_"
        else:
            heading = f"Columns ranked by {columns.method_name(result.method)}"
            facts = _errors(result.metric, result.error, result.constant_error)
            notes, where = result.notes, "scores"
    return fill(
        "snippet.html",
        heading=heading,
        facts=facts,
        notes=notes,
        rows=rows,
        hidden=total - len(rows),
        where=where,
    )


def _errors(
    metric: str, error: float | None, constant: float | None, trees: float | None = None
) -> list[tuple[str, str]]:
    """(value, meaning) for each error that is known."""
    errors = {
        f"held-out {metric}": error,
        "by guessing": constant,
        "by trees, on all columns": trees,
    }
    return [
        (spoken(value, metric), meaning)
        for meaning, value in errors.items()
        if pd.notna(value) and value is not None
    ]


def _selector_facts(selector: Any) -> list[tuple[str, str]]:
    facts = [(f"{len(selector.kept_):,} of {len(selector.verdicts_):,}", "columns kept")]
    facts += _errors(
        selector.metric_, selector.error_, selector.constant_error_, selector.trees_error_
    )
    if pd.notna(selector.balanced_accuracy_):
        facts.append((f"{selector.balanced_accuracy_:.1%}", "balanced accuracy"))
    return facts


def _verdict_rows(selector: Any) -> list[dict[str, Any]]:
    """One row of text for each column: by verdict, and within a verdict best first."""
    table = selector.verdicts_
    order = np.lexsort((table["rank"], [VERDICTS.index(name) for name in table["verdict"]]))
    longest = table["relevance"].max()
    return [
        {
            "name": row.Index,
            "verdict": row.verdict,
            "score": "" if pd.isna(row.relevance) else f"{row.relevance:.2f}",
            "bar": _bar(row.relevance, longest),
            "frequency": "" if pd.isna(row.frequency) else f"{row.frequency:.0%}",
            "tolerance": f"± {number(float(f'{row.tolerance:.2g}'))}"
            if np.isfinite(row.tolerance)
            else "",
            "note": row.note,
        }
        for row in table.iloc[order].itertuples()
    ]


def _score_rows(scores: columns.Scores) -> list[dict[str, Any]]:
    # A model's own order is that of its best σ², which need not be the one on show.
    order = np.argsort(-scores.values, kind="stable") if scores.is_relevance else scores.order
    draws = scores.replicates
    return [
        {
            "name": scores.names[position],
            "score": number(scores.values[position]),
            "bar": _bar(scores.values[position], scores.values.max()),
            "spread": "" if draws is None else f"± {draws[:, position].std(ddof=1):.2g}",
        }
        for position in order[:ROWS_IN_NOTEBOOK]
    ]


def _bar(value: float, longest: float) -> int:
    """A bar's length, in percent."""
    return round(100 * value / longest) if value > 0 else 0
