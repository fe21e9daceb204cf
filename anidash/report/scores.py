"""A ranking or a fitted network as a `Document`, with a bar for each column's score."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from anidash.phrases import spoken
from anidash.plots import columns
from anidash.plots.scales import number
from anidash.report.document import ColumnList, Document, Entry
from anidash.targets.tasks import kind_of


def model_document(model: Any) -> Document:
    return Document(
        f"{type(model).__name__}, fitted with σ² = {number(model.noise_variance_)}",
        _errors(kind_of(model.target_).metric, model.error_, model.constant_error_),
        lists=[_bars(columns.read_scores(model))],
        notes=getattr(model, "notes_", []),
    )


def ranking_document(ranking: Any) -> Document:
    return Document(
        f"Columns ranked by {columns.method_name(ranking.method)} ({ranking.task})",
        _errors(ranking.metric, ranking.error, ranking.constant_error),
        lists=[_bars(replace(columns.read_scores(ranking), values=ranking.scores.to_numpy(float)))],
        notes=ranking.notes,
    )


def _errors(metric: str, error: Any, constant: Any) -> list[str]:
    if pd.isna(error) or pd.isna(constant):
        return []
    return [
        f"The held-out {metric} is {spoken(error, metric)}; guessing gives "
        f"{spoken(constant, metric)}."
    ]


def _bars(scores: columns.Scores) -> ColumnList:
    # A model's own order is that of its best σ², which need not be the one on show.
    order = np.argsort(-scores.values, kind="stable") if scores.is_relevance else scores.order
    values, draws = scores.values, scores.replicates
    entries = [
        Entry(
            str(scores.names[j]),
            j,
            bar=values[j] / np.nanmax(values) if values[j] > 0 else 0,
            figure=number(values[j]) * bool(np.isfinite(values[j]))
            + ("" if draws is None else f" ± {draws[:, j].std(ddof=1):.2g}"),
        )
        for j in order.tolist()
    ]
    return ColumnList("Columns", entries, "relevance" if scores.is_relevance else "score")
