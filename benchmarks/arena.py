"""What a selection costs on real tables, by a referee that the selector did not build.

    python benchmarks/arena.py [WORK ...] [--data FOLDER] [--tools anidash lasso] [--against FOLDER]

Lost is the referee's skill on all columns less that on the kept ones. Behind is its skill on all
columns less that of the selector's own predictions. Share is kept columns over all columns. Lost
and Share count undecided columns as kept; "kept share" does not. "Wide share" is Share on the
tables of over 30 columns. With --against, the source in
FOLDER makes the same runs, and paired differences follow.
"""

import argparse
import os
import pickle
import subprocess
import sys
import tempfile
import time
import warnings
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import tables
from joblib import Parallel, delayed
from peers import PEERS
from tables import referee

import anidash as ad

# work: (how the table is split, the selector's settings)
WORKS = {
    "plain": ({}, {}),
    "unexplained": ({}, {"explain": False}),
    "safe": ({}, {"size": "safe"}),
    "shortest": ({}, {"size": "short"}),
    "short": ({"most_rows": 150}, {}),
    "copies": ({"copies": True}, {}),
    "five": ({}, {"max_features": 5}),
    "ten": ({}, {"max_features": 10}),
}
PAIRED = ["lost", "behind", "share", "kept share", "wide share", "copies"]


def run(work, tool, name, seed, folder, **more):
    warnings.simplefilter("ignore")
    case = tables.split(name, seed, folder, **WORKS[work][0])
    known = ad.ANISelector().get_params()
    settings = {key: value for key, value in (WORKS[work][1] | more).items() if key in known}
    start, own = time.process_time(), {}
    if tool in ("anidash", "forest"):
        selector = ad.ANISelector(task=case.task, n_jobs=1, random_state=seed, **settings)
        kept = selector.fit(case.X, case.y).kept_
        passed = list(case.X.columns[selector.get_support()])
    if tool != "anidash":
        start = time.process_time()
        size = [len(kept)] if tool == "forest" else settings.values()
        kept = passed = PEERS[tool](case, *size)
    seconds = time.process_time() - start
    if work == "copies":
        own["copies"] = 2 * sum(one.startswith(tables.COPY) for one in kept) / case.X.shape[1]
    else:
        best = referee(case, case.X.columns)
        own["lost"] = best - referee(case, passed)
        own["skill"] = best - own["lost"]
        if tool == "anidash":
            predict = selector.predict if case.classes is None else selector.predict_proba
            own["behind"] = best - case.skill(predict(case.X_test))
    shares = {"share": len(passed) / case.X.shape[1], "kept share": len(kept) / case.X.shape[1]}
    if case.X.shape[1] > 30 and work != "copies":
        shares["wide share"] = shares["share"]
    return own | shares | {"table": name, "seed": seed, "kept": frozenset(kept), "seconds": seconds}


def overlap(sets):
    pairs = list(combinations(sets, 2))
    return np.mean([len(a & b) / max(len(a | b), 1) for a, b in pairs]) if pairs else np.nan


def geometric_mean(values):
    return np.exp(np.log(values).mean())


def summary(runs):
    figures = {key: f"{runs[key].mean():.3f}" for key in [*PAIRED, "skill"] if key in runs}
    if "lost" in runs:
        figures["lose over 3"] = (runs.lost > 3).sum()
    figures["overlap"] = f"{runs.groupby('table').kept.agg(overlap).mean():.3f}"
    figures["processor seconds"] = f"{geometric_mean(runs.seconds):.2f}"
    return f"{len(runs)} runs; " + "; ".join(f"{key} {value}" for key, value in figures.items())


def differences(runs, reference):
    """Paired, with standard errors over the runs; and for overlap, over the tables."""
    steps = {key: runs[key] - reference[key] for key in PAIRED if key in runs and key in reference}
    steps["overlap"] = np.subtract(
        *(own.groupby("table").kept.agg(overlap) for own in (runs, reference))
    )
    words = [f"{key} {step.mean():+.3f} ± {step.sem():.3f}" for key, step in steps.items()]
    return "; ".join([*words, f"{geometric_mean(reference.seconds / runs.seconds):.2f}× as fast"])


def by_other_source(folder):
    with tempfile.TemporaryDirectory() as scratch:
        saved = Path(scratch, "runs")
        command = [sys.executable, __file__, *sys.argv[1:], "--save", saved]
        subprocess.run(command, env=os.environ | {"PYTHONPATH": str(folder)}, check=True)
        return pickle.loads(saved.read_bytes())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("works", nargs="*", metavar="WORK", help=f"of {', '.join(WORKS)}")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--tools", nargs="+", choices=["anidash", *PEERS], default=["anidash"])
    parser.add_argument("--tables", nargs="+", choices=tables.TABLES | tables.OTHERS)
    parser.add_argument("--against", type=Path, metavar="FOLDER", help="or a file from --save")
    parser.add_argument("--save", type=Path, metavar="FILE", help="keep every run's figures")
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--each", action="store_true", help="print a line for each table")
    given, found, other = parser.parse_args(), {}, {}
    if given.against and given.against.is_file():
        other = pickle.loads(given.against.read_bytes())
    elif given.against and not given.save:
        other = by_other_source(given.against)
    names = given.tables or tables.available(given.data)
    seeds = range(given.first_seed, given.first_seed + given.splits)
    for work in given.works or WORKS:
        for tool in given.tools:
            jobs = (delayed(run)(work, tool, n, seed, given.data) for n in names for seed in seeds)
            runs = found[work, tool] = pd.DataFrame(Parallel(given.jobs, batch_size=1)(jobs))
            print(f"{work}, {tool} {ad.__version__}: {summary(runs)}", flush=True)
            key = work if (work, tool) in other else "plain", tool
            if key in other and (key[0] == work or work in ("unexplained", "safe")):
                print(f"    against the other: {differences(runs, other[key])}", flush=True)
            for name, own in runs.groupby("table", sort=False) if given.each else ():
                each = "  ".join(
                    f"{len(o.kept)}: {getattr(o, 'lost', 0):.1f}" for o in own.itertuples()
                )
                print(f"    {name:20}{own.seconds.mean():5.1f} s  kept: lost  {each}")
            if given.save:
                given.save.write_bytes(pickle.dumps(found))


if __name__ == "__main__":
    main()
