"""Friedman's five examples and the waveform: Table IV and figure 6 of the ANI paper."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import RobustScaler
from sklearn.tree import DecisionTreeClassifier

from anidash.data.examples import EXAMPLES, ExampleData, load_example
from anidash.papers import networks, published
from anidash.papers.neighbours import FlexibleNeighbours
from anidash.papers.networks import mean_and_spread, select
from anidash.papers.trees import COMPLEXITIES, LinearSplitTree
from anidash.papers.units import Unit, UnitRecord
from anidash.parallel.progress import Reporter

ARCHITECTURE = {"hidden": [10], "direct": False, "scaling": "iqr"}
CART, LINEAR, KNN, FLEXIBLE = published.RIVALS
VERSIONS = {
    "Scythe": FlexibleNeighbours("scythe"),
    "Machete": FlexibleNeighbours(),
    "Machete + distance": FlexibleNeighbours(derived=("distance",)),
    "Machete + discriminant": FlexibleNeighbours(derived=("discriminant",)),
    "Machete + both": FlexibleNeighbours(derived=("distance", "discriminant")),
}
NEIGHBOURS = (1, 3, 5, 9, 15, 25, 41)


def plan(quick: bool) -> list[Unit]:
    # Friedman tested on 2,000 rows.
    sizes = {"n_test": 300 if quick else 2000, "n_folds": 3 if quick else 5}
    units = []
    for problem in published.EXAMPLES:
        units += networks.noise_units(problem, "ANI", ARCHITECTURE, quick)
        units += [
            Unit(
                f"{EXAMPLES[problem].title}: {model}, training set {seed + 1}",
                fit_rival,
                {"problem": problem, "model": model, "seed": seed, **sizes},
                0.1 if quick else 0.4,
            )
            for model in (CART, LINEAR, KNN, *VERSIONS)
            for seed in networks.seeds(quick)[: 1 if quick else None]
        ]
    return units


def fit_rival(
    report: Reporter, *, problem: str, model: str, seed: int, n_test: int, n_folds: int
) -> UnitRecord:
    data = load_example(problem, random_state=seed)
    data = replace(data, X_test=data.X_test[:n_test], y_test=data.y_test[:n_test])
    tick = partial(report, 0, "Fitting")
    if model in VERSIONS:
        fitted = clone(VERSIONS[model]).fit(data.X, data.y, tick)
        error = networks.error_on_test(fitted, data, report, rows_at_once=250)
        return {"error": error, "left_out_error": fitted.error_}
    if model == LINEAR:
        fitted = LinearSplitTree(n_folds=n_folds, random_state=seed).fit(data.X, data.y, tick)
    else:
        fitted = _tuned(model, data, StratifiedKFold(n_folds), seed, report)
    return {"error": networks.error_on_test(fitted, data)}


def _tuned(
    model: str, data: ExampleData, folds: StratifiedKFold, seed: int, report: Reporter
) -> GridSearchCV:
    def accuracy(fitted: Any, X: Any, y: Any) -> float:
        report(0, "Cross-validating")
        return fitted.score(X, y)

    if model == CART:
        start, grid = DecisionTreeClassifier(random_state=seed), {"ccp_alpha": COMPLEXITIES}
    else:
        start = make_pipeline(RobustScaler(), KNeighborsClassifier(algorithm="kd_tree"))
        grid = {"kneighborsclassifier__n_neighbors": np.array(NEIGHBOURS)}
    search = GridSearchCV(start, grid, scoring=accuracy, cv=folds, n_jobs=1, error_score="raise")
    return search.fit(data.X, data.y)


def summarise(runs: pd.DataFrame) -> networks.Summary:
    flexible = runs[runs["model"].isin(VERSIONS)]
    chosen = flexible.loc[flexible.groupby(["problem", "seed"])["left_out_error"].idxmin()]
    runs = pd.concat([runs, chosen.assign(model=FLEXIBLE)])
    ani, rivals, versions, choices = [], [], [], []
    for number, (problem, (borrowed, printed)) in enumerate(published.EXAMPLES.items(), start=1):
        selected, row = select(runs, problem=problem), {"Example": str(number)}
        errors = {model: 100 * part["error"] for model, part in selected.groupby("model")}
        figures = networks.side_by_side(select(selected, model="ANI"), printed, 100, 1)
        ani.append(row | figures)
        theirs = dict(zip(published.RIVALS, (f"{value:.1f}" for value in borrowed), strict=True))
        ours = {model: mean_and_spread(errors[model], 1) for model in published.RIVALS}
        rivals += [
            row | {"Source": "Published", **theirs, "ANI": figures[networks.PUBLISHED]},
            row | {"Source": "Here", **ours, "ANI": figures[networks.HEADINGS[networks.PAPER]]},
        ]
        versions.append(row | {model: mean_and_spread(errors[model], 1) for model in VERSIONS})
        choices.append(row | networks.choice_row(selected, problem, "ANI", 100, 1))
    tables = {
        "Table IV, ANI: test error rate (%)": ani,
        "Table IV, all five columns (%)": rivals,
        "Five versions of flexible kNN (%)": versions,
        "What choosing σ² costs (%)": choices,
    }
    plain = [100 * select(runs, problem=p, model=KNN)["error"].mean() for p in published.EXAMPLES]
    notes = [
        networks.reading_note(runs),
        "The published trees and neighbours are Friedman's (1994). His flexible kNN is the best of "
        "five versions; ours is the version with the least leave-one-out error on each training "
        "set.",
        "The published rivals on examples 1 and 2 do not fit the generators as the paper states "
        f"them: plain kNN gets {plain[0]:.1f}% and {plain[1]:.1f}% here. Do not read ANI's margin "
        "from those two published rows.",
    ]
    return {caption: pd.DataFrame(rows) for caption, rows in tables.items()}, notes
