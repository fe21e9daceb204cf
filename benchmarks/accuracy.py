"""Mean test error of the estimators, with default settings, on the ANI paper's problems.

python benchmarks/accuracy.py [FIRST SEED [NUMBER OF SEEDS]]
"""

import sys

import numpy as np
from joblib import Parallel, delayed

import anidash as ad

TARGETS = {
    "arm": 8.0,
    "led": 27.6,
    "example1": 2.2,
    "example2": 3.0,
    "example3": 21.7,
    "example4": 24.0,
    "example5": 3.2,
    "waveform": 16.7,
}


def error_and_floor(name, seed):
    """In percent for classes, and in thousandths for the arm."""
    data = ad.load_example(name, random_state=seed)
    if data.task == "regression":
        prediction = ad.ANIRegressor(random_state=seed).fit(data.X, data.y).predict(data.X_test)
        return 1e3 * np.square(prediction - data.y_test).sum(axis=1).mean(), 1e3 * data.floor
    model = ad.ANIClassifier(random_state=seed).fit(data.X, data.y)
    return 100 * (1 - model.score(data.X_test, data.y_test)), 100 * data.floor


def main(first_seed=0, count=10):
    seeds = range(first_seed, first_seed + count)
    print("| Problem | Test error | Best possible | Target |\n|---|---|---|---|")
    for name, target in TARGETS.items():
        errors, floors = np.transpose(
            Parallel(-1)(delayed(error_and_floor)(name, s) for s in seeds)
        )
        unit = "× 1e-3" if name == "arm" else "%"
        verdict = "met" if errors.mean() <= target else "MISSED"
        print(
            f"| {name} ({unit}) | {errors.mean():.2f} ± {errors.std(ddof=1):.2f} "
            f"| {floors[0]:.3g} | ≤ {target}: {verdict} |",
            flush=True,
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
