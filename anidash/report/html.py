"""Results as HTML: a one-file report that opens offline, and a summary for notebooks."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from anidash import plots
from anidash.errors import InputError
from anidash.phrases import amount, listing, price, spoken
from anidash.plots import columns
from anidash.plots.checks import has_check_figure
from anidash.plots.dependence import has_effects
from anidash.plots.scales import number
from anidash.report import check
from anidash.report.headline import headline
from anidash.report.pages import fill
from anidash.report.rows import Row, legend, lists_of, ranked_rows
from anidash.report.wording import plain_notes
from anidash.results.check import Checked
from anidash.results.selection import Selection
from anidash.results.steps import gains_of, measure_of, span
from anidash.targets.tasks import kind_of

ROWS_IN_REPORT = 40
"""Rows on show before the rest fold away. Kept columns are never folded."""
ROWS_IN_NOTEBOOK = 15
NAMES_IN_A_LIST = 150
LEARNERS = {
    "trees": "boosted trees",
    "linear": "ridge regression",
    "splines": "additive splines",
    "ani": "neural networks",
    "estimator": "your own model",
}


def render(
    selector: Any,
    X: Any = None,
    title: str = "Which columns matter?",
    about: Mapping[str, object] | None = None,
) -> str:
    """The report on a fitted selector, as one HTML page.

    With X, the table that it was fitted on, the page shows each kept column's effect. ``about``
    names what else shaped the result, such as the file's sheet or the column of groups.
    """
    if not hasattr(selector, "selection_"):
        raise InputError("A report needs a fitted ANISelector.")
    selection = selector.selection_
    rows = [_cells(row) for row in ranked_rows(selection)]
    shown = max(ROWS_IN_REPORT, sum(selection.support))
    first = [plots.gains(selection)] if gains_of(selection) else []
    figures = [plots.selection_curve(selection)]
    if selection.survival_curves:
        first.append(plots.survival_curves(selection))
    if X is not None and has_effects(selection):
        figures.append(plots.effects(selector, X))
    return fill(
        "report.html",
        title=title,
        summary=headline(selection, "Measure"),
        lists=lists_of(selection),
        most_names=NAMES_IN_A_LIST,
        n_rows=selection.n_rows,
        targets=[
            target.name for target in selection.targets if not selection.kind.rebuilds_columns
        ],
        audit_rows=selection.audit_rows,
        facts=_selection_facts(selection),
        notes=plain_notes(selection),
        rows=rows[:shown],
        folded=rows[shown:],
        figures=[*first, *figures],
        lead_figures=first,
        later_figures=figures,
        legend=legend(selection),
        about=_circumstances(selector) | dict(about or {}),
        seed=selector.random_state,
    )


def _circumstances(selector: Any) -> dict[str, object]:
    selection = selector.selection_
    models = [LEARNERS[name] for name, _ in selection.learners]
    blend = (
        f"A blend of {', '.join(models[:-1])} and {models[-1]}" if models[1:] else "".join(models)
    )
    by_hand = {
        reason: listing(
            [column.name for column in selection.ranked if column.reason == reason], most=50
        )
        for reason in ("forced", "left_out")
    }
    found = {
        "Predicted by": blend,
        "Your model": selector.estimator is not None and " ".join(repr(selector.estimator).split()),
        "Most columns": selection.max_features,
        "Budget": selection.budget is not None and price(selection.budget),
        "Loss that may be given up": selector.max_loss != "auto" and f"{selector.max_loss:.1%}",
        "Put in by hand": by_hand["forced"],
        "Left out by hand": by_hand["left_out"],
    }
    return {name: value for name, value in found.items() if value}


def snippet(selector: Any) -> str:
    """A fitted selector as a fragment of HTML with no script, for a notebook."""
    selection = selector.selection_
    rows = [_cells(row) for row in ranked_rows(selection)[:ROWS_IN_NOTEBOOK]]
    return fill(
        "snippet.html",
        heading=selector.summary_,
        facts=_selection_facts(selection),
        notes=selector.notes_,
        rows=rows,
        hidden=len(selection.columns) - len(rows),
        where="verdicts_",
    )


def render_check(checked: Checked, title: str = "Does the decision still hold?") -> str:
    return fill(
        "check.html",
        title=title,
        summary=check.headline(checked),
        rows=_check_rows(checked),
        figures=[plots.check(checked)] if has_check_figure(checked) else [],
    )


def check_snippet(checked: Checked) -> str:
    first, *rest = check.headline(checked)
    rows = _check_rows(checked)
    return fill(
        "snippet.html",
        heading=first,
        facts=[],
        notes=rest,
        rows=rows[:ROWS_IN_NOTEBOOK],
        hidden=max(len(rows) - ROWS_IN_NOTEBOOK, 0),
        where="columns",
    )


def _check_rows(checked: Checked) -> list[dict[str, Any]]:
    ordered = sorted(
        (column for column in checked.columns if column.is_news),
        key=lambda column: not column.is_fault,
    )
    return [
        vars(column) | {"fault": column.is_fault, "why": f"It {check.note(column)}"}
        for column in ordered
    ]


def model_snippet(model: Any) -> str:
    heading = f"{type(model).__name__}, fitted with σ² = {number(model.noise_variance_)}"
    facts = _errors(kind_of(model.target_).metric, model.error_, model.constant_error_)
    notes = getattr(model, "notes_", [])
    return _scores_snippet(columns.read_scores(model), heading, facts, notes, "relevance_")


def ranking_snippet(ranking: Any) -> str:
    heading = f"Columns ranked by {columns.method_name(ranking.method)}"
    facts = _errors(ranking.metric, ranking.error, ranking.constant_error)
    return _scores_snippet(columns.read_scores(ranking), heading, facts, ranking.notes, "scores")


def _scores_snippet(
    scores: columns.Scores, heading: str, facts: list[tuple[str, str]], notes: list[str], where: str
) -> str:
    rows = _score_rows(scores)
    return fill(
        "snippet.html",
        heading=heading,
        facts=facts,
        notes=notes,
        rows=rows,
        hidden=len(scores.names) - len(rows),
        where=where,
    )


def _errors(metric: str, error: float | None, constant: float | None) -> list[tuple[str, str]]:
    """(value, meaning) for each error that is known."""
    errors = {f"held-out {metric}": error, "by guessing": constant}
    return [
        (spoken(value, metric), meaning)
        for meaning, value in errors.items()
        if pd.notna(value) and value is not None
    ]


def _selection_facts(selection: Selection) -> list[tuple[str, str]]:
    measure = measure_of(selection)
    facts = [(f"{len(selection.kept):,} of {len(selection.columns):,}", "columns kept")]
    if selection.cost is not None:
        facts.append((price(selection.cost), "their cost"))
    for metrics, meaning in (
        (selection.metrics, f"held-out {measure.name}"),
        (selection.full, "with all columns"),
    ):
        figure = measure.of(metrics)
        interval = (
            f" ({amount(figure.low)} to {amount(figure.high)})" if np.isfinite(figure.high) else ""
        )
        facts.append((amount(figure.value), meaning + interval))
    facts.append((measure.text(selection.baseline), "by guessing"))
    return [fact for fact in facts if fact[0] != "nan"]


def _cells(row: Row) -> dict[str, Any]:
    relevance = f"{row.relevance:.2f}" if np.isfinite(row.relevance) else ""
    return vars(row) | {"gain": span(row.gain), "change": span(row.change), "relevance": relevance}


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
