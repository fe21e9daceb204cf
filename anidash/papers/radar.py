"""Rossi's experiment: rank the inputs, keep seven, retrain, and test.

His radar data is private, so this runs on a simulated table of the same shape, or on the user's.
The rows are split 2:1:1. A network with 16 hidden units learns by conjugate gradient on squared
error for 200 iterations, and the iterate that is best on the validation rows is kept. GVS, OCD and
Priddy read that one network, and retraining goes on from it with the other inputs cut. MIFS and
ANI have no such network, so theirs starts afresh and gets twice the iterations.
"""

import math
from typing import Any

import numpy as np
import pandas as pd

from anidash.checks.examination import examine
from anidash.errors import InputError
from anidash.methods.restarts import Training
from anidash.methods.trial import Split, run_trial
from anidash.papers import networks, published
from anidash.papers.units import Unit, UnitRecord
from anidash.parallel.progress import Reporter
from anidash.phrases import counted, listing, quoted
from anidash.report.findings import sentence
from anidash.stats.folds import split_folds
from anidash.stats.scores import balanced_accuracy
from anidash.targets.problem import prepare
from anidash.targets.tasks import infer_task

KEPT, N_INPUTS, N_ROWS, QUICK_ROWS = 7, 32, 40_000, 4_000
N_REDUNDANT, TARGET_SHARE = 11, 0.125
MIN_OF_A_CLASS = 4
ALL = "All inputs"
METHODS: dict[str, tuple[str, UnitRecord]] = {
    "GVS": ("gvs", {}),
    "OCD": ("ocd", {}),
    "Priddy": ("priddy", {}),
    **{f"MIFS, β = {beta:g}": ("mifs", {"beta": beta}) for beta in (0.5, 0.75, 1)},
    "ANI, our default": ("ani", {}),
}


def simulate(n_rows: int, seed: int) -> tuple[pd.DataFrame, pd.Series]:
    """A stand-in with the shape of Rossi's table. It is no model of a radar.

    The class depends on s1 to s7 alone, through slopes, a square and a product, with noise. Each of
    r1 to r11 is a noisy blend of two of those, and u1 to u14 are related only to each other.
    """
    rng = np.random.default_rng(seed)
    signal = rng.standard_normal((n_rows, KEPT))
    a, b, c, d, e, f, g = signal.T
    score = 2 * a + 1.5 * np.tanh(2 * b) + 0.7 * c**2 + d * e + 0.7 * f + np.abs(g)
    score += 0.7 * rng.standard_normal(n_rows)
    turns = np.arange(N_REDUNDANT)
    redundant = 0.8 * signal[:, turns % KEPT] + 0.3 * signal[:, (turns + 1 + turns // KEPT) % KEPT]
    redundant += 0.5 * rng.standard_normal(redundant.shape)
    useless = rng.standard_normal((n_rows, N_INPUTS - KEPT - N_REDUNDANT))
    useless += 0.7 * rng.standard_normal((n_rows, 1))
    parts = {"s": signal, "r": redundant, "u": useless}
    columns = {f"{kind}{j + 1}": x for kind, part in parts.items() for j, x in enumerate(part.T)}
    found = score > np.quantile(score, 1 - TARGET_SHARE)
    return pd.DataFrame(columns), pd.Series(np.where(found, "target", "clutter"), name="class")


def plan(quick: bool, table: tuple[Any, Any, str] | None = None) -> list[Unit]:
    most_rows = QUICK_ROWS if quick else N_ROWS
    X, y, about = _usable(*table[:2], most_rows) if table else (*simulate(most_rows, 0), {})
    # Seven of eight inputs would test nothing, so a narrow table also keeps the paper's share.
    usable = about.get("n_usable", N_INPUTS)
    share = math.ceil(usable * KEPT / N_INPUTS)
    sizes = [KEPT] * (usable > KEPT) + [share] * (usable < 2 * KEPT)
    n_splits = 1 if quick else int(np.clip(5 * N_ROWS // len(X), 5, 10))
    shared = {"simulated": not table, "iterations": 60 if quick else 200, "n_rows": len(X), **about}
    return [
        Unit(
            f"Radar: {model}, split {seed + 1}",
            select_and_retrain,
            {"model": model, "seed": seed, "sizes": [X.shape[1]] if model == ALL else sizes}
            | shared,
            0.2 + len(X) / 10_000,
            (X, y),
        )
        for model in (ALL, *METHODS)
        for seed in range(n_splits)
    ]


def _usable(X: Any, y: Any, most_rows: int) -> tuple[pd.DataFrame, pd.Series, UnitRecord]:
    """The rows that have a class, at most about ``most_rows`` of them, and facts for the notes."""
    if infer_task(y) != "classification":
        raise InputError("Rossi's experiment needs a target with classes; choose such a column.")
    problem = prepare(X, y, task="classification")
    labels, usable = problem.target.labels, len(np.unique(problem.encoder.source))
    assert labels is not None and problem.target.classes is not None
    if usable < 2:
        raise InputError("There is only one usable input to choose from; give at least two.")
    counts = np.bincount(labels)
    if counts.min() < MIN_OF_A_CLASS:
        raise InputError(
            f"The class {quoted(problem.target.classes[counts.argmin()])} has "
            f"{counted(counts.min(), 'row')}, too few to split three ways; give every class at "
            f"least {MIN_OF_A_CLASS}."
        )
    rng, share = np.random.default_rng(0), most_rows / len(labels)
    samples = [
        rng.permutation(np.flatnonzero(labels == label))[
            : max(round(share * count), MIN_OF_A_CLASS)
        ]
        for label, count in enumerate(counts)
    ]
    rows = np.sort(np.concatenate(samples))
    notes = [
        *problem.notes,
        *(sentence(finding) for finding in examine(problem, validation="rows").findings),
    ]
    if len(rows) < len(labels):
        notes.append(f"A random {len(rows):,} of the {len(labels):,} rows were used.")
    classes = pd.Series(labels[rows], problem.frame.index[rows], name="class")
    return problem.frame.iloc[rows], classes, {"n_usable": usable, "notes": notes}


def select_and_retrain(
    report: Reporter,
    X: pd.DataFrame,
    y: pd.Series,
    *,
    model: str,
    seed: int,
    sizes: list[int],
    iterations: int,
    **_: Any,
) -> UnitRecord:
    quarters = split_folds(np.arange(len(y)), pd.factorize(y)[0], 4, np.random.default_rng(seed))
    parts = map(np.flatnonzero, (quarters[0] | quarters[1], quarters[2], quarters[3]))
    split = Split(X, y, "classification", next(parts), next(parts), next(parts))
    training = Training(
        loss="squared", iterations=iterations, patience=None, weight_decay=0.0, n_restarts=1
    )
    # With every input kept the ranking is of no consequence, and MIFS's is the cheapest.
    method, options = METHODS.get(model, ("mifs", {}))
    retrain = "scratch" if model == ALL else "pruned"
    trial = run_trial(
        split, method, sizes, report, retrain=retrain, options=options, training=training, seed=seed
    )
    return {
        "order": [str(name) for name in trial.order],
        "accuracy": 1 - trial.errors.mean(axis=1),
        "balanced_accuracy": balanced_accuracy(trial.errors, y.iloc[split.test]),
        "constant_accuracy": 1 - trial.constant_errors.mean(),
        "trusted": trial.trusted,
    }


def percentages(runs: pd.DataFrame, model: str, measure: str, index: int) -> list[float]:
    """A measure for each split, at the ``index``-th number of inputs kept."""
    each = networks.select(runs, model=model)[measure]
    return [100 * values[0 if model == ALL else index] for values in each]


def first_order(runs: pd.DataFrame, model: str) -> list[str]:
    return networks.select(runs, model=model)["order"].iloc[0]


def summarise(runs: pd.DataFrame) -> networks.Summary:
    first, last = runs.iloc[0], runs.iloc[-1]
    source = "simulated data" if first["simulated"] else "the given table"
    tables = {}
    for index, size in enumerate(last["sizes"]):
        rows = []
        for model in (ALL, *METHODS):
            row = {"Method": model}
            for place, measure in enumerate(("accuracy", "balanced_accuracy")):
                heading = measure.split("_")[0].capitalize()
                ours = percentages(runs, model, measure, index)
                if first["simulated"]:
                    theirs = published.RADAR.get(model)
                    row[f"{heading}, published"] = f"{theirs[place]:.2f}" if theirs else ""
                row[f"{heading}, here"] = networks.mean_and_spread(ours, 2)
            rows.append(row)
        tables[f"Keeping {counted(size, 'input')}, on {source} (%)"] = pd.DataFrame(rows)
    orders = pd.DataFrame(
        {
            "Method": model,
            "Published": ", ".join(map(str, published.RADAR_ORDERS.get(model, ()))),
            "Here, first split": ", ".join(first_order(runs, model)[:KEPT]),
        }
        for model in METHODS
    )
    caption = f"The best inputs in order, on {source}"
    tables[caption] = orders if first["simulated"] else orders.drop(columns="Published")
    return tables, _notes(runs)


def _order_note(runs: pd.DataFrame) -> str:
    """Rossi's finding, GVS ahead of the best MIFS, beside ours and its doubt."""
    rivals = [model for model in published.RADAR if model.startswith("MIFS")]
    theirs = published.RADAR["GVS"][0] - max(published.RADAR[model][0] for model in rivals)
    best = max((percentages(runs, model, "accuracy", 0) for model in rivals), key=np.mean)
    gaps = np.subtract(percentages(runs, "GVS", "accuracy", 0), best)
    lead = gaps.mean()
    words = (
        f"In the paper, GVS is {theirs:.1f} points more accurate than the best MIFS. Here it is "
        f"{abs(lead):.1f} points {'less accurate, the reverse' if lead < 0 else 'more accurate'}"
    )
    if len(gaps) > 1:
        return f"{words}, and is ahead in {np.sum(gaps > 0)} of {len(gaps)} splits."
    return (
        f"{words}. One split, with {runs['n_rows'].iloc[0] // 4:,} test rows and short training, "
        "cannot settle the order; a full run has several."
    )


def _notes(runs: pd.DataFrame) -> list[str]:
    first = runs.iloc[0]
    notes = [
        f"{first['n_rows']:,} rows, {counted(runs['seed'].nunique(), 'random split')} of 2:1:1. "
        f"Always naming the commonest class is right {runs['constant_accuracy'].mean():.1%} of the "
        "time. Balanced is the mean of the classes' accuracies.",
    ]
    if first["simulated"]:
        notes = [
            _order_note(runs),
            *notes,
            "Our data is simulated. The class depends on s1 to s7; r1 to r11 are noisy blends of "
            "those, and u1 to u14 are useless.",
            "The published figures come from Rossi's private radar data. Compare the order of the "
            "methods, not the figures or the inputs' names.",
        ]
    doubtful = runs.groupby("model", sort=False)["trusted"].mean() < 0.5
    if doubtful.any():
        notes.append(
            f"The model behind {listing(doubtful.index[doubtful])} predicted no better than a "
            "constant in most splits, so do not trust its ranking."
        )
    return notes + first.get("notes", [])
