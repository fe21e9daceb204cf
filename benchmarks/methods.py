"""Check the ranking methods against their targets: python benchmarks/methods.py [--data FOLDER]

Times are CPU seconds on one core. Every method runs with its default settings.
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import anidash as ad
from anidash.methods.table import METHODS

ARD_TARGETS = {"arm": 6.2e-3, "led": 0.317}


def timed(X, y, method, seed, **options):
    start = time.process_time()
    ranking = ad.rank(X, y, method, random_state=seed, **options)
    return ranking, time.process_time() - start


def verdict(text, passed):
    print(f"{'pass' if passed else 'MISS'}  {text}", flush=True)
    return passed


def waveform(folder, parallel):
    if folder is None:
        data = ad.load_example("waveform", n_rows=5000, n_noise=19, random_state=0)
        X, y = data.X, data.y
    else:
        X = ad.read_table(folder / "waveform40.csv")
        y = X.pop("target")
    print(f"\nWaveform with 19 noise inputs ({'waveform40.csv' if folder else 'generated'})")
    results = parallel(delayed(timed)(X, y, method, 0) for method in METHODS)
    for method, (ranking, seconds) in zip(METHODS, results, strict=True):
        first = min(ranking.order.index(name) for name in X.columns[21:]) + 1
        text = f"{method:12} first noise input at rank {first:2}, {seconds:5.1f} s"
        if method == "mifs":
            print(f"      {text} (no target)")
        else:
            yield verdict(text, first > 7)


def finds_xor(method, seed):
    data = ad.load_example("xor", random_state=seed)
    return set(timed(data.X, data.y, method, seed)[0].order[:2]) == set(data.relevant)


def xor(seeds, parallel):
    print("\nXOR: the two true inputs come first")
    for method in ("gvs", "ocd", "priddy", "ard"):
        found = list(parallel(delayed(finds_xor)(method, seed) for seed in range(seeds)))
        yield verdict(f"{method:12} in {sum(found)} of {seeds} training sets", all(found))


def ard_error(name, seed):
    data = ad.load_example(name, random_state=seed)
    ranking, seconds = timed(data.X, data.y, "ard", seed)
    guess, truth = ranking.model.predict(data.X_test), data.y_test.to_numpy()
    errors = guess != truth if name == "led" else np.square(guess - truth).sum(axis=1)
    return errors.mean(), seconds


def ard(seeds, parallel):
    print(f"\nTwo-level ARD: test error over {seeds} training sets")
    for name, target in ARD_TARGETS.items():
        runs = parallel(delayed(ard_error)(name, seed) for seed in range(seeds))
        runs = pd.DataFrame(runs, columns=["error", "seconds"])
        error, slowest = runs["error"].mean(), runs["seconds"].max()
        text = f"{name:12} {error:.4g} ± {runs['error'].std():.2g} (target {target:g})"
        yield verdict(f"{text}, at most {slowest:.0f} s a fit", error <= target and slowest <= 60)


def gvs_speed():
    data = ad.load_example("example4", n_rows=40_000, n_noise=22, random_state=0)
    moments = []

    def note(update):
        if update.message == "Training a network":
            moments.append(time.process_time())

    ad.rank(data.X, data.y, "gvs", n_restarts=1, random_state=0, progress=note)
    scoring, training = time.process_time() - moments[-1], moments[-1] - moments[0]
    print("\nGVS on 40,000 × 32, one network")
    yield verdict(f"scoring {scoring:.2f} s, training {training:.2f} s", scoring < training)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder that holds waveform40.csv")
    parser.add_argument("--seeds", type=int, default=5, help="training sets, from seed 0")
    parser.add_argument("--jobs", type=int, default=-1, help="processes; all cores by default")
    arguments = parser.parse_args()
    parallel = Parallel(arguments.jobs)
    checks = [
        *waveform(arguments.data, parallel),
        *xor(arguments.seeds, parallel),
        *ard(arguments.seeds, parallel),
        *gvs_speed(),
    ]
    print(f"\n{sum(checks)} of {len(checks)} targets met")
    return 0 if all(checks) else 1


if __name__ == "__main__":
    sys.exit(main())
