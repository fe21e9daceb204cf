"""Results as HTML: a one-file report that opens offline, and a summary for notebooks."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from anidash import plots
from anidash.errors import InputError
from anidash.plots import columns
from anidash.plots.scales import number
from anidash.selection.wording import price, spoken
from anidash.templates import fill

if TYPE_CHECKING:
    from anidash.estimators import _ANI
    from anidash.methods.ranking import Ranking
    from anidash.selection.selector import ANISelector

VERDICTS = ("keep", "replaceable", "drop", "set aside")
ROWS_IN_REPORT = 40
"""Rows on show before the rest fold away. Kept columns are never folded."""
ROWS_IN_NOTEBOOK = 15


def render(
    selector: "ANISelector",
    X: Any = None,
    title: str = "Which columns matter?",
    about: Mapping[str, object] | None = None,
) -> str:
    """The report on a fitted selector, as one HTML page.

    With X, the table that it was fitted on, the page shows each kept column's effect. ``about``
    names what else shaped the result, such as the file's sheet or the column of groups.
    """
    if not hasattr(selector, "verdicts_"):
        raise InputError("A report needs a fitted ANISelector.")
    rows, state = _verdict_rows(selector), selector._state
    shown = max(ROWS_IN_REPORT, len(selector.kept_))
    figures = [plots.selection_curve(selector)]
    if X is not None and state["parts"]:
        figures.append(plots.effects(selector, X))
    return fill(
        "report.html",
        title=title,
        summary=selector._summary("Measure"),
        kept=selector.kept_,
        n_rows=state["rows"],
        task=selector.task_,
        targets=selector.target_.names,
        facts=_selector_facts(selector),
        notes=selector.notes_,
        rows=rows[:shown],
        folded=rows[shown:],
        counts={name: sum(row["verdict"] == name for row in rows) for name in VERDICTS},
        figures=figures,
        about=_circumstances(selector) | dict(about or {}),
        settings={name: _shown(value) for name, value in selector.get_params(deep=False).items()},
        seed=selector.random_state,
    )


def _shown(value: object) -> str:
    if isinstance(value, BaseEstimator):
        return value.__repr__(N_CHAR_MAX=10**6)
    return repr(value.to_dict() if isinstance(value, pd.Series) else value)


def _circumstances(selector: "ANISelector") -> dict[str, object]:
    """What shaped the result and is no argument of the selector."""
    state, names = selector._state, selector.verdicts_.index
    kept = selector.get_support()
    found = {
        "Model": selector.learner_,
        "Groups": "Rows of one group were held out together" * state["grouped"],
        "Weights": "Rows were weighted" * state["weighted"],
        "Time order": "Models were judged on later rows only" * bool(selector.time_ordered),
        "Put in by hand": ", ".join(
            map(str, names[kept & (state["grounds"]["put_in"] | ~state["proposed"])])
        ),
        "Left out by hand": ", ".join(map(str, names[state["left_out"]])),
    }
    return {name: value for name, value in found.items() if value}


def snippet(selector: "ANISelector") -> str:
    """A fitted selector as a fragment of HTML with no script, for a notebook."""
    rows = _verdict_rows(selector)[:ROWS_IN_NOTEBOOK]
    return fill(
        "snippet.html",
        heading=selector.summary_,
        facts=_selector_facts(selector),
        notes=selector.notes_,
        rows=rows,
        hidden=len(selector.verdicts_) - len(rows),
        where="verdicts_",
    )


def model_snippet(model: "_ANI") -> str:
    heading = f"{type(model).__name__}, fitted with σ² = {number(model.noise_variance_)}"
    facts = _errors(model.target_.metric, model.error_, model.constant_error_)
    notes = getattr(model, "notes_", [])
    return _scores_snippet(columns.read_scores(model), heading, facts, notes, "relevance_")


def ranking_snippet(ranking: "Ranking") -> str:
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


def _selector_facts(selector: "ANISelector") -> list[tuple[str, str]]:
    voice = selector._voice()
    facts = [(f"{len(selector.kept_):,} of {len(selector.verdicts_):,}", "columns kept")]
    if selector.cost_ is not None:
        facts.append((price(selector.cost_), "their cost"))
    for error, interval, meaning in (
        (selector.error_, selector.error_interval_, f"held-out {voice.name}"),
        (selector.full_error_, selector.full_error_interval_, "with all columns"),
    ):
        facts.append((voice.error(error), f"{meaning}{voice.interval(*interval)}"))
    return [*facts, (voice.error(selector.constant_error_), "by guessing")]


def _verdict_rows(selector: "ANISelector") -> list[dict[str, Any]]:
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
            "tolerance": _tolerance(row.tolerance),
            "joint": _tolerance(row.joint_tolerance),
            "note": row.note,
        }
        for row in table.iloc[order].itertuples()
    ]


def _tolerance(value: float) -> str:
    return f"± {number(float(f'{value:.2g}'))}" if np.isfinite(value) else ""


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
