"""Each kind of figure that a selector states, against fresh rows.

    python benchmarks/audit.py [generated] [real] [--data FOLDER] [--draws 5]

Errors are compared with those of the selector's own predictions; `full_error_` with those of a
revision that keeps every column. A tolerance is tried by adding that much noise to the fresh rows.
On generated tables, gains, changes, swaps and the curve are compared with revisions' errors on
fresh rows.
"""

import argparse
import warnings
from copy import copy
from pathlib import Path

import numpy as np
import pandas as pd
import tables
from joblib import Parallel, delayed
from scipy.stats import spearmanr

import anidash as ad

FRESH = 20_000


def generated(kind, rng, n):
    X = pd.DataFrame(rng.standard_normal((n, 8)), columns=list("abcpqrst"))
    signal, noise = 1.5 * X.a + np.sin(2 * X.b) + 0.6 * X.c, rng.standard_normal(n)
    y, weights = signal + 0.6 * noise, None
    if kind == "gaps":
        X = X.mask(rng.random(X.shape) < 0.15)
    elif kind == "dates":
        X["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(1500, size=n), "D")
        y += 2 * (X.day.dt.day_of_week > 4)
    elif kind == "rare class":
        y = signal + noise > 3.1
    elif kind == "weights":
        weights = np.exp(0.5 * X.p)
        y = signal + 0.6 * noise * weights**0.5
    elif kind == "several targets":
        y = pd.DataFrame({"u": y, "v": 3 * (X.p + 0.5 * rng.standard_normal(n))})
    elif kind == "near-copies":
        X = X.assign(a2=X.a + 0.03 * X.pop("s"), b2=X.b + 0.5 * X.pop("t"))
    elif kind == "xor":
        X = pd.DataFrame(rng.uniform(-1, 1, (n, 6)), columns=list("abpqrs"))
        y = X.a * X.b > 0
    elif kind == "wide":
        X = X.join(pd.DataFrame(rng.standard_normal((n, 292))).add_prefix("n"))
        y = X.a + X.b + X.c + 0.5 * noise > 0
    return X, y, weights


KINDS = dict.fromkeys(("gaps", "dates", "weights", "several targets", "near-copies", "xor"), 500)
KINDS |= {"rare class": 1500, "short": 60, "wide": 50}


def error_of(selector, X, y, weights):
    guess = selector.predict(X)
    if selector.task_ == "classification":
        return np.average(guess != y, weights=weights)
    return np.average(
        np.square(np.reshape(guess - np.asarray(y), (len(X), -1))).sum(axis=1), weights=weights
    )


def loss_of(selector, X, y, weights):
    """What a tolerance is about: the Brier score, or the standardised squared error."""
    if selector.task_ == "classification":
        squares = np.square(
            selector.predict_proba(X) - (np.asarray(y)[:, None] == selector.classes_)
        )
    else:
        squares = np.square((selector.predict(X) - np.asarray(y)) / np.std(np.asarray(y), axis=0))
    return np.average(np.reshape(squares, (len(X), -1)).sum(axis=1), weights=weights)


def audit(name, seed, folder):
    warnings.simplefilter("ignore")
    rng, task, claims = np.random.default_rng([seed, *name.encode()]), "auto", []
    if name in KINDS:
        (X, y, weights), new = generated(name, rng, KINDS[name]), generated(name, rng, FRESH)
    else:
        case = tables.split(name, seed, folder)
        X, y, weights, new, task = case.X, case.y, None, (case.X_test, case.y_test, None), case.task
    selector = ad.ANISelector(task=task, n_jobs=1, random_state=seed)
    path = selector.eliminate(X, y, None, weights)
    selector.fit_path(path)
    verdicts, kept = selector.verdicts_, selector.kept_

    def claim(what, stated, low, high, fresh):
        claims.append({"what": what, "stated": stated, "low": low, "high": high, "fresh": fresh})

    def on(columns):
        quick = copy(selector).set_params(explain=False)
        return error_of(quick.revise(X, y, columns, None, weights, path=path), *new)

    error = error_of(selector, *new)
    # A real table's test rows are few, so the interval gets their noise too.
    wider = 1 if name in KINDS else np.sqrt(1 + len(X) / len(new[0]))

    def ends(value, interval):
        return [value + wider * (end - value) for end in interval]

    claim("error_", selector.error_, *ends(selector.error_, selector.error_interval_), error)
    if np.ndim(y) == 1:
        score = selector.score(*new)
        claim("score_", selector.score_, *ends(selector.score_, selector.score_interval_), score)
    interval = ends(selector.full_error_, selector.full_error_interval_)
    claim("full_error_", selector.full_error_, *interval, on(list(X.columns)))
    repeated = [
        pd.concat([own] * max(5000 // len(own), 1)) if own is not None else None for own in new
    ]
    loss = loss_of(selector, *repeated)
    for column, tolerance in verdicts.tolerance[kept].dropna()[:4].items():
        errors = tolerance * rng.standard_normal(len(repeated[0]))
        dated = X[column].dtype.kind == "M"
        noisy = repeated[0].assign(
            **{column: repeated[0][column] + (pd.to_timedelta(errors, "D") if dated else errors)}
        )
        claim("tolerance", 0.05, 0.02, 0.12, loss_of(selector, noisy, *repeated[1:]) / loss - 1)
    for column in selector.selection_.columns:
        if column.overlap >= 0.5 and {column.kind, verdicts_kind(selector, column.closest)} == {
            "number"
        }:
            share = (
                spearmanr(new[0][column.name], new[0][column.closest], nan_policy="omit")[0] ** 2
            )
            claim(
                "share of variation",
                column.overlap,
                column.overlap - 0.1,
                column.overlap + 0.1,
                share,
            )
    if name in KINDS and len(kept) > 1 and KINDS[name] >= 500:
        last, rest = verdicts.loc[kept[-1]], on(kept[:-1])
        claim("gain", last.gain, last.gain_low, last.gain_high, rest - error)
        claim("change", last.change, last.change_low, last.change_high, rest - error)
        for point in selector.selection_.curve:
            if 0 < len(point.columns) <= len(kept) + 1 and not point.measured:
                claim("curve", *vars(point.metrics.error).values(), on(list(point.columns)))
        if len(kept) > 2:
            second = verdicts.loc[kept[1]]
            claim(
                "gain", second.gain, second.gain_low, second.gain_high, on(kept[:1]) - on(kept[:2])
            )
            rise = on([kept[0], *kept[2:]]) - error
            claim("change", second.change, second.change_low, second.change_high, rise)
        for column in selector.selection_.columns:
            if column.swap is not None:
                swapped = on([column.name if own == column.partner else own for own in kept])
                claim("swap", *vars(column.swap.error).values(), swapped - error)
    return pd.DataFrame(claims).assign(table=name)


def verdicts_kind(selector, name):
    return next(column.kind for column in selector.selection_.columns if column.name == name)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("works", nargs="*", metavar="WORK", help="generated or real")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--draws", type=int, default=5, help="a real table gets a fifth as many")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--each", action="store_true", help="print each claim that misses")
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="write every claim as CSV")
    given = parser.parse_args()
    for work in given.works or ("generated", "real"):
        names = KINDS if work == "generated" else tables.available(given.data)
        draws = given.draws if work == "generated" else max(given.draws // 5, 1)
        jobs = (
            delayed(audit)(n, given.first_seed + i, given.data) for n in names for i in range(draws)
        )
        claims = pd.concat(Parallel(given.jobs, batch_size=1)(jobs), ignore_index=True)
        claims["covered"] = claims.fresh.between(claims.low, claims.high)
        claims["ratio"] = claims.stated / claims.fresh
        claims["wild"] = ~claims.covered & ~claims.ratio.between(0.5, 2)
        summary = claims.groupby("what", sort=False).agg(
            claims=("covered", "size"),
            covered=("covered", "mean"),
            median_ratio=("ratio", "median"),
            off_by_twice=("wild", "sum"),
        )
        print(f"\n{work}\n{summary.round(3).to_string()}", flush=True)
        if given.save:
            claims.to_csv(given.save / f"{work}.csv", index=False)
        if given.each:
            print(claims[~claims.covered].round(4).to_string(index=False))


if __name__ == "__main__":
    main()
