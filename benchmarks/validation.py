"""Whether the defaults are right on tables whose rows are not independent, and on weak signals.

python benchmarks/validation.py [WORK ...] [--draws 30] [--data FOLDER]
"""

import argparse
import warnings
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import tables
from joblib import Parallel, delayed

import anidash as ad
from anidash.checks.examination import examine
from anidash.targets.problem import prepare


def noise(rng, n, names):
    return pd.DataFrame(rng.standard_normal((n, len(names))), columns=list(names))


def visits(rng, n_subjects, cause, label="patient_id"):
    """Eight visits each, whose six traits differ by 0.6 of the spread between subjects."""
    who = np.arange(n_subjects).repeat(8)
    X = noise(rng, n_subjects, "pqrstu").iloc[who].reset_index(drop=True)
    X = X.add(0.6 * noise(rng, len(who), "pqrstu")).assign(a=rng.standard_normal(len(who)))
    own = rng.standard_normal(n_subjects)[who]
    y = X.a + own + 0.5 * rng.standard_normal(len(who)) if cause else pd.Series(own > 0)
    if label:
        X[label] = rng.permutation(n_subjects)[who] + 1000
        order = rng.permutation(len(who))
        X, y = X.iloc[order].reset_index(drop=True), y.iloc[order].reset_index(drop=True)
    return X, y


def subjects(rng, cause=True, label="patient_id"):
    return visits(rng, 40, cause, label), visits(rng, 500, cause, label)


def series(rng, walk, cause=True, newest_first=False, dated=True):
    """400 days to learn from, and the next 100. The target has a random walk or a trend."""
    X = noise(rng, 500, "pqrst").cumsum() if walk else noise(rng, 500, "pqrst")
    X["a"] = rng.standard_normal(500)
    drift = rng.standard_normal(500).cumsum() * 0.2 if walk else np.linspace(0, 3.75, 500)
    y = drift + cause * (1.5 if walk else 0.7) * X.a + 0.3 * rng.standard_normal(500)
    if dated:
        X["date"] = pd.date_range("2023-01-01", periods=500)
    past = slice(399, None, -1) if newest_first else slice(400)
    return (X.iloc[past], y.iloc[past]), (X[400:], y[400:])


def copies(rng):
    X, y = noise(rng, 80, "pqrstu"), pd.Series(rng.standard_normal(80))
    rows = rng.integers(80, size=400)
    return (X.iloc[rows].reset_index(drop=True), y.iloc[rows].reset_index(drop=True)), None


def sentinels(rng):
    X, y = noise(rng, 400, "pqrstu"), pd.Series(rng.standard_normal(400))
    X.iloc[:16, :3], y[:16] = -999, -999
    order = rng.permutation(400)
    return (X.iloc[order], y.iloc[order]), None


SELECTED = {
    "subjects with an ID": (subjects, {}),
    "the same, a coin toss for each": (partial(subjects, cause=False), {}),
    "a foreign ID": (partial(subjects, label="Patientennummer"), {}),
    "a dropped ID": (partial(subjects, label="donor"), {"drop": ["donor"]}),
    "in blocks, no ID": (partial(subjects, label=None), {}),
    "in blocks, a coin toss for each": (partial(subjects, label=None, cause=False), {}),
    "a trend": (partial(series, walk=False), {}),
    "a trend, newest first": (partial(series, walk=False, newest_first=True), {}),
    "random walks": (partial(series, walk=True), {}),
    "random walks, newest first": (partial(series, walk=True, newest_first=True), {}),
    "random walks, no date": (partial(series, walk=True, dated=False), {}),
}
DISCOVERED = {
    "subjects": partial(subjects, cause=False, label="donor"),
    "blocks": partial(subjects, cause=False, label=None),
    "random walks": partial(series, walk=True, cause=False),
    "copies": copies,
    "sentinels": sentinels,
}


def select(seed, X, y, **settings):
    warnings.simplefilter("ignore")
    return ad.ANISelector(explain=False, n_jobs=1, random_state=seed, **settings).fit(X, y)


def dependent(name, seed):
    make, settings = SELECTED[name]
    (X, y), (X_new, y_new) = make(np.random.default_rng(seed))
    selector = select(seed, X, y, **settings)
    guess, (low, high) = selector.predict(X_new), selector.error_interval_
    error = np.mean(guess != y_new if y.dtype == bool else np.square(guess - y_new))
    found = {"covered": low <= error <= high, f"plan {selector.validation_}": True}
    if y.dtype == bool:
        return found | {"kept nothing": not selector.kept_}
    return found | {"cause kept": "a" in selector.kept_}


def discovered(name, seed):
    (X, y), _ = DISCOVERED[name](np.random.default_rng(seed))
    try:
        return {"a false find": bool(ad.discover(X, y, n_jobs=1).associated)}
    except ad.InputError:
        return {"refused": True}


def weak(_name, seed):
    rng = np.random.default_rng(seed)
    X = noise(rng, 60, "abcpqrstuvwx")
    verdicts = select(seed, X, 0.35 * (X.a + X.b + X.c) + rng.standard_normal(60)).verdicts_.verdict
    return {"causes dropped, of three a draw": verdicts[:3].isin(["drop", "replaceable"]).sum()}


def pure_noise(n_rows, seed):
    rng = np.random.default_rng(seed)
    y = rng.standard_normal(n_rows)
    verdicts = select(
        seed, noise(rng, n_rows, "abcdefghij"), y > 0 if seed % 2 else y
    ).verdicts_.verdict
    return {"no keep": "keep" not in set(verdicts), "all drop": (verdicts == "drop").all()}


def independent(kind, seed):
    """Only the plan, on rows that are independent, however they are sorted or labelled."""
    rng = np.random.default_rng(seed)
    X = noise(rng, n := int(rng.choice([60, 300, 2000])), "abcpq")
    X["c"] += X.a
    X["shop"] = rng.integers(30, size=n).astype(str)
    X["born"] = pd.Timestamp("1980") + pd.to_timedelta(rng.integers(9000, size=n), "D")
    y = X.a + X.b**2 + rng.standard_normal(30)[X.shop.astype(int)] + X.born.dt.year / 10
    y = y + rng.standard_normal(n)
    order = {"shuffled": X.p, "by a column": X.a, "by the target": y, "by shop": X.shop}[
        kind
    ].argsort()
    y = y > y.median() if seed % 2 else y
    return {f"plan {examine(prepare(X.iloc[order], y.iloc[order])).plan.kind}": True}


WORKS = {
    "select": (dependent, SELECTED),
    "discover": (discovered, DISCOVERED),
    "weak": (weak, ["60 rows"]),
    "noise": (pure_noise, [200, 5000]),
    "independent": (independent, ["shuffled", "by a column", "by the target", "by shop"]),
}


def real_plans(folder):
    for name in tables.available(folder):
        X, y = tables.load(name, folder)
        for order, rows in (
            ("own order", np.arange(len(X))),
            ("shuffled", np.random.default_rng(0).permutation(len(X))),
        ):
            found = examine(prepare(X.iloc[rows], y.iloc[rows]))
            aside = [X.columns[j] for j in (*found.excluded, *found.suspects)]
            if found.plan.kind != "rows" or aside:
                plan = found.plan
                print(
                    f"| {name} | {order} | {plan.kind} | {plan.n_units} | {plan.column} | {aside} |"
                )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("works", nargs="*", metavar="WORK", help=f"of {', '.join(WORKS)}, real")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--draws", type=int, default=30)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    given = parser.parse_args()
    for work in given.works or [*WORKS, "real"]:
        if work == "real":
            real_plans(given.data)
            continue
        run, names = WORKS[work]
        for name in names:
            seeds, counts = range(given.first_seed, given.first_seed + given.draws), Counter()
            for found in Parallel(given.jobs)(delayed(run)(name, seed) for seed in seeds):
                counts.update({key: int(value) for key, value in found.items()})
            words = "; ".join(f"{key} {count}" for key, count in counts.items())
            print(f"| {work} | {name} | {words} |", flush=True)


if __name__ == "__main__":
    main()
