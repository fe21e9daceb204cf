"""What the parts of the choice that could be left out are worth.

    python benchmarks/ablation.py [--data FOLDER] [--parts growth ...]

Each is switched off in turn. A line gives the paired change in Lost and Share on the real tables,
in the share of shuffled copies that is kept, and in the useless columns and the test error on
problems with a known answer. A part earns its place if one worsens by more than a standard error.
"""

import argparse
from pathlib import Path
from unittest.mock import patch

import arena
import numpy as np
import pandas as pd
import selection
import tables
from joblib import Parallel, delayed

import anidash as ad
from anidash.selection import choose, project

# part: (where it is, its name, what stands in for it)
PARTS = {
    "none": (choose, "Z_GROW", choose.Z_GROW),
    "preference": (project, "ASSOCIATION_LEAD", 0),
    "price without evidence": (project, "CHANCE_WITHOUT_EVIDENCE", 0),
    "growth": (choose, "_clearly_worse", lambda path, evaluation, rival: False),
}
COPIED = [
    "cells",
    "attrition",
    "stackoverflow",
    "ionosphere",
    "credit_data",
    "College",
    "Hitters",
    "OJ",
]
KNOWN = ["led", "xor", "friedman1", "example3", "breast_cancer"]


def run(part, work, name, seed, folder):
    with patch.object(*PARTS[part]):
        if work != "known":
            found = arena.run(work, "anidash", name, seed, folder, explain=False)
            return {
                key: found[key]
                for key in (["copies"] if work == "copies" else ["lost", "kept share"])
            }
        case = selection.PROBLEMS[name][0](seed, folder)
        selector = ad.ANISelector(explain=False, n_jobs=1, random_state=seed).fit(case.X, case.y)
    kept = case.X.columns.isin(selector.kept_)
    truth, predicted = case.y_test.to_numpy(), selector.predict(case.X_test)
    error = predicted != truth if case.classes else np.square(predicted - truth)
    return {"useless": (kept & ~case.useful).sum(), "error": error.mean() / case.unit}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS)[1:])
    parser.add_argument("--splits", type=int, default=1)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--jobs", type=int, default=-1)
    given = parser.parse_args()
    works = {"plain": tables.available(given.data), "copies": COPIED, "known": KNOWN}
    cases = [
        (work, name, given.first_seed + i)
        for work, names in works.items()
        for name in names
        for i in range(given.splits * (3 if work == "known" else 1))
    ]

    def runs(part):
        jobs = (delayed(run)(part, *case, given.data) for case in cases)
        return pd.DataFrame(Parallel(given.jobs, batch_size=1)(jobs))

    whole = runs("none")
    print("| Without |", " | ".join(whole), "|\n|---" + "|---" * whole.shape[1] + "|")
    print("| (the whole) |", " | ".join(f"{mean:.3f}" for mean in whole.mean()), "|", flush=True)
    for part in given.parts:
        steps = runs(part) - whole
        cells = (f"{steps[key].mean():+.3f} ± {steps[key].sem():.3f}" for key in steps)
        print(f"| {part} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
