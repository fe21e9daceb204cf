"""What a selection costs on real tables, by a referee that the selector did not build.

    python benchmarks/arena.py [WORK ...] [--data FOLDER] [--tools anidash lasso] [--tables ames]

Lost is the referee's skill on all columns less that on the kept ones. Behind is its skill on all
columns less that of the selector's own predictions. Share is kept columns over all columns.
"""

import argparse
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
    "short": ({"most_rows": 150}, {}),
    "copies": ({"copies": True}, {}),
    "five": ({}, {"max_features": 5}),
    "ten": ({}, {"max_features": 10}),
    "seeds": ({}, {}),
    "rows": ({}, {}),
}
SEEDS = 4
MOST_SWAPS = 4


def run(work, tool, name, split, seed, folder):
    warnings.simplefilter("ignore")
    case = whole = tables.split(name, split, folder, **WORKS[work][0])
    if work == "rows":
        case = case.without(np.random.default_rng(seed).random(len(case.X)) < 0.05)
    settings, start, more = WORKS[work][1], time.process_time(), {}
    if tool == "anidash":
        selector = ad.ANISelector(task=case.task, n_jobs=1, random_state=seed, **settings)
        kept = selector.fit(case.X, case.y).kept_
    else:
        kept = PEERS[tool](case, *settings.values())
    seconds, best = time.process_time() - start, referee(whole, case.X.columns)
    if tool == "anidash" and work == "plain":
        more = own_claims(case, selector, best)
    skill = referee(whole, kept)
    return more | {
        "table": name,
        "kept": frozenset(kept),
        "skill": skill,
        "lost": best - skill,
        "share": len(kept) / case.X.shape[1],
        "copies": 2 * sum(own.startswith(tables.COPY) for own in kept) / case.X.shape[1],
        "seconds": seconds,
    }


def own_claims(case, selector, best):
    """The selector's predictions, error, swaps and joint tolerances, tried on the test rows."""
    predict = selector.predict if case.classes is None else selector.predict_proba
    guess, truth = selector.predict(case.X_test), case.y_test.to_numpy()
    errors = np.square(guess - truth) if case.classes is None else (guess != truth) * 1.0
    (low, high), noise = selector.error_interval_, 1.96 * errors.std() / np.sqrt(len(errors))
    if case.classes is not None:
        # Test rows with no mistake at all have no spread of their own.
        noise = max(noise, 1.96 * np.sqrt(selector.error_ * (1 - selector.error_) / len(errors)))
    reach = (high if errors.mean() > selector.error_ else low) - selector.error_
    kept, base = set(selector.kept_), referee(case, selector.kept_)
    swaps = selector.verdicts_["substitute"].dropna()[:MOST_SWAPS]
    widths = selector.verdicts_["joint_tolerance"].dropna()
    blur = np.random.default_rng(0).standard_normal((len(truth), len(widths))) * widths.to_numpy()
    blurred = case.X_test.assign(**(case.X_test[widths.index] + blur))
    own = case.skill(predict(case.X_test))
    return {
        "behind": best - own,
        "stated": selector.error_,
        "tested": errors.mean(),
        "covered": abs(errors.mean() - selector.error_) <= np.hypot(reach, noise),
        "swaps": [base - referee(case, kept - {old} | {new}) for new, old in swaps.items()],
        "blurring": (100 - case.skill(predict(blurred))) / (100 - own) - 1
        if len(widths)
        else np.nan,
    }


def overlap(sets):
    return np.mean([len(a & b) / max(len(a | b), 1) for a, b in combinations(sets, 2)])


def summary(work, runs):
    figures = {
        "runs": len(runs),
        "skill": f"{runs.skill.mean():.2f}",
        "lost": f"{runs.lost.mean():.2f} ± {runs.lost.sem():.2f}",
        "lose over 3": (runs.lost > 3).sum(),
        "share": f"{runs.share.mean():.2f}",
        "processor seconds": f"{np.exp(np.log(runs.seconds).mean()):.1f}",
    }
    if work == "copies":
        figures["copies kept"] = f"{runs.copies.mean():.1%}"
    if work in ("seeds", "rows"):
        figures["overlap"] = f"{runs.groupby('table').kept.agg(overlap).mean():.2f}"
        figures["range of skill"] = f"{runs.groupby('table').skill.agg(np.ptp).mean():.2f}"
    if "behind" in runs:
        swaps, means = (
            np.array(runs.swaps.sum()),
            runs.groupby("table")[["stated", "tested"]].mean(),
        )
        logs = np.log(means.stated / means.tested)
        figures |= {
            "behind": f"{runs.behind.mean():.2f} ± {runs.behind.sem():.2f}",
            "error_ over test error": f"{np.exp(logs.mean()):.3f} ± {logs.sem():.3f}",
            "covered": runs.covered.sum(),
            "swaps within 1.5": f"{(swaps <= 1.5).sum()} of {len(swaps)}",
            "rise by joint blurring": f"{runs.blurring.median():.1%} (quartiles "
            f"{runs.blurring.quantile(0.25):.1%} and {runs.blurring.quantile(0.75):.1%})",
        }
    return "; ".join(f"{key} {value}" for key, value in figures.items())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("works", nargs="*", metavar="WORK", help=f"of {', '.join(WORKS)}")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--tools", nargs="+", choices=["anidash", *PEERS], default=["anidash"])
    parser.add_argument("--tables", nargs="+", choices=tables.TABLES | tables.OTHERS)
    parser.add_argument("--others", dest="tables", action="store_const", const=list(tables.OTHERS))
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    given = parser.parse_args()
    first = given.first_seed
    for work in given.works or WORKS:
        pairs = [(first + i, first + i) for i in range(given.splits)]
        if work in ("seeds", "rows"):
            pairs = [(first, first + i) for i in range(SEEDS if work == "seeds" else 2)]
        for tool in given.tools:
            names = given.tables or tables.available(given.data)
            jobs = (
                delayed(run)(work, tool, name, *pair, given.data)
                for name in names
                for pair in pairs
            )
            runs = pd.DataFrame(Parallel(given.jobs, batch_size=1)(jobs))
            print(f"{work}, {tool}: {summary(work, runs)}")
            for name, own in runs.groupby("table", sort=False):
                each = "  ".join(f"{len(one.kept)}: {one.lost:.1f}" for one in own.itertuples())
                if "stated" in own:
                    each += f"  error_ over test error {own.stated.mean() / own.tested.mean():.2f}"
                means = f"{own.seconds.mean():5.1f} s  skill {own.skill.mean():.1f}"
                print(f"    {name:18}{means}  kept: lost  {each}", flush=True)


if __name__ == "__main__":
    main()
