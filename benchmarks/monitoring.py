"""Whether `check` holds on like rows and finds planted faults, and what `predict` costs.

    python benchmarks/monitoring.py [tables] [million] [--data FOLDER]

On each real table the test rows are the new rows. Faults are planted in 300 of them.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import tables
from joblib import Parallel, delayed
from pyarrow import Table, csv

import anidash as ad


def run(name, seed, folder):
    warnings.simplefilter("ignore")
    case, rng = tables.split(name, seed, folder), np.random.default_rng(seed)
    selector = ad.ANISelector(task=case.task, explain=False, n_jobs=1, random_state=seed)
    selector.fit(case.X, case.y)
    X, y = case.X_test, case.y_test
    checked = selector.check(X, y)
    found = {"table": name, "broken": checked.status == "broken", "why": checked.summary}
    if case.classes is None:
        low, high = selector.predict_interval(X)
        found["covered"] = np.mean((low <= y) & (y <= high))
    found |= subsets(selector, X, y, rng)
    if len(X) < 300 or not selector.kept_:
        return found
    found["holds, from 300 rows"] = checked.status == "holds"
    X, y = X[:300], y[:300]
    found["holds, on 300 rows"] = selector.check(X, y).status == "holds"

    def named(column, table, target):
        result = selector.check(table, target)
        return result.columns.state[column] != "fine" and repr(column) in result.summary

    def sensors(columns):
        return [own for own in columns if X[own].dtype.kind in "if" and X[own].nunique() > 20]

    if kept := sensors(selector.kept_):
        column = kept[rng.integers(len(kept))]
        found["dead sensor"] = named(column, X.assign(**{column: X[column].median()}), y)
        late = X[column].mask(np.arange(300) >= 240, 1000 * X[column])
        found["units × 1000 in the last fifth"] = named(column, X.assign(**{column: late}), y)
        for factor in 2.54, 0.001:
            found[f"units × {factor}"] = named(column, X.assign(**{column: factor * X[column]}), y)
    if case.classes is None:
        guess = selector.predict(X)
        worse = guess + (y - guess) * np.sqrt(2 * selector.error_ / np.mean((y - guess) ** 2))
        found["doubled squared error"] = selector.check(X, worse).errors.status.iloc[0] == "broken"
        found["the target × 1000"] = "target" in selector.check(X, 1000 * y).summary.split(". ")[1]
        if dropped := sensors(X.columns.drop(selector.kept_)):
            column = dropped[rng.integers(len(dropped))]
            effect = X[column].rank().fillna(150)
            effect = (effect - effect.mean()) / effect.std() * y.std() / 3
            found["a dropped column helps"] = named(column, X, y + effect)
    return found


def subsets(selector, X, y, rng):
    """Whether the rows of one value of a text column, and of a month, are called broken."""
    found = {}
    calendar = [name for name in X if re.search("(?i)month|mo_sold|^day$|week", name)]
    for key, names in ("category", X.select_dtypes(exclude="number").columns), ("month", calendar):
        levels = [
            (name, level)
            for name in names
            for level, n in X[name].value_counts().items()
            if 30 <= n < 0.7 * len(X)
        ]
        picked = [levels[k] for k in rng.permutation(len(levels))[:6]]
        statuses = [
            selector.check(X[X[name] == level][:300], y[X[name] == level][:300]).status
            for name, level in picked
        ]
        if statuses:
            found[f"broken, on one {key}"] = np.mean(np.equal(statuses, "broken"))
    return found


def million():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((1_000_000, 50)).round(3)).add_prefix("s")
    y = np.sign(X.s0) + X.s1 * X.s2 + X.s3 + 0.3 * rng.standard_normal(len(X))
    with tempfile.TemporaryDirectory() as scratch:
        saved, table = Path(scratch, "saved"), Path(scratch, "table.csv")
        ad.ANISelector(explain=False, random_state=0).fit(X[:3000], y[:3000]).save(saved)
        for rows in 100_000, 1_000_000:
            csv.write_csv(Table.from_pandas(X[:rows], preserve_index=False), table)
            command = [sys.executable, "-m", "anidash", "predict", saved, table, "--output"]
            start = time.perf_counter()
            process = subprocess.Popen([*command, Path(scratch, "out.csv")])
            # The system's own peak of a child would count what its parent held at the fork.
            peak = 0
            while (status := process.poll()) is None:
                with suppress(psutil.Error):
                    peak = max(peak, psutil.Process(process.pid).memory_info().rss / 1e9)
                time.sleep(0.02)
            seconds = time.perf_counter() - start
            print(f"{rows:,} × 50: exit {status}, {seconds:.1f} s, {peak:.2f} GB", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("works", nargs="*", metavar="WORK", help="tables or million")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    given = parser.parse_args()
    if "tables" in (given.works or ["tables"]):
        seeds = range(given.first_seed, given.first_seed + given.splits)
        cases = [
            (name, seed, given.data) for name in tables.available(given.data) for seed in seeds
        ]
        runs = pd.DataFrame(Parallel(given.jobs, batch_size=1)(delayed(run)(*own) for own in cases))
        for own in runs[runs.broken].itertuples():
            print(f"{own.table}: {own.why}")
        for key, values in runs.set_index("table").drop(columns="why").items():
            values = values.dropna().astype(float)
            missed = (
                ""
                if key == "covered"
                else ", ".join(values.index[(values > 0) == key.startswith("broken")])
            )
            print(f"{key}: {values.mean():.3f} of {len(values)} runs; {missed}")
    if "million" in (given.works or ["million"]):
        million()


if __name__ == "__main__":
    main()
