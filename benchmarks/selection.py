"""Keep or drop: anidash beside Boruta, a forest and LassoNet, on the same training and test rows.

    python benchmarks/selection.py [--data FOLDER] [--tools anidash boruta] [--problems led xor]

FOLDER holds madelon.csv (UCI; 2,000 training rows, then 600 more; the last column is "target").
Each tool runs with one setting on every problem. Boruta and the forest predict with a forest
refitted on the columns that they keep; LassoNet predicts with its own network.
"""

import argparse
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

import anidash as ad


@dataclass
class Case:
    X: pd.DataFrame
    y: pd.Series | pd.DataFrame
    X_test: pd.DataFrame
    y_test: pd.Series | pd.DataFrame
    useful: np.ndarray
    classes: bool = True
    groups: np.ndarray | None = None
    unit: float = 0.01


def example(name, n_useful, seed, n_noise=None):
    data = ad.load_example(name, n_noise=n_noise, random_state=seed)
    useful = np.arange(data.X.shape[1]) < n_useful
    unit = {"arm": 1e-3, "friedman1": np.var(data.y_test.to_numpy()) / 100}.get(name, 0.01)
    classes = data.task == "classification"
    return Case(data.X, data.y, data.X_test, data.y_test, useful, classes, unit=unit)


def madelon(folder):
    X = ad.read_table(folder / "madelon.csv")
    y = X.pop("target")
    # The twenty informative columns are the only ones that another column nearly copies.
    useful = (X.corr().abs() - np.eye(500)).max().to_numpy() > 0.5
    return Case(X[:2000], y[:2000], X[2000:], y[2000:], useful)


def noise(n_rows, n_columns, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.standard_normal((n_rows + 2000, n_columns))).add_prefix("x")
    y = pd.Series(np.append(rng.permutation(np.arange(n_rows) % 2), rng.integers(2, size=2000)))
    return Case(X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:], np.zeros(n_columns, bool))


def subjects(seed):
    case, groups = noise(20, 30, seed), np.arange(200) // 10
    jitter = np.random.default_rng([seed, 1]).normal(0, 0.05, (200, 30))
    case.X = case.X.iloc[groups].reset_index(drop=True) + jitter
    case.y, case.groups = case.y.iloc[groups].reset_index(drop=True), groups
    return case


def within(error, useless, runs):
    return runs.error.mean() <= error and runs.useless.mean() <= useless


def nothing_kept(runs):
    return (runs.useful + runs.useless == 0).mean() >= 0.95 and abs(runs.estimate.mean() - 50) < 5


# name: (case, unit of error, target, check of the runs)
PROBLEMS = {
    "led": (
        lambda seed, _: example("led", 7, seed),
        "%",
        "≤ 1 coin, ≤ 28.1",
        partial(within, 28.1, 1),
    ),
    "xor": (
        lambda seed, _: example("xor", 2, seed),
        "%",
        "≤ 1 useless, ≤ 2.13",
        partial(within, 2.13, 1),
    ),
    "friedman1": (
        lambda seed, _: example("friedman1", 5, seed),
        "% of variance",
        "≤ 1 useless, ≤ 5.43",
        partial(within, 5.43, 1),
    ),
    "example3": (
        lambda seed, _: example("example3", 10, seed, 20),
        "%",
        "≤ 3 noise inputs, ≤ 18.5",
        partial(within, 18.5, 3),
    ),
    "arm": (
        lambda seed, _: example("arm", 4, seed),
        "× 1e-3",
        "≤ 1 useless, ≤ 6.10",
        partial(within, 6.1, 1),
    ),
    "breast_cancer": (
        lambda seed, _: example("breast_cancer", 30, seed, 30),
        "%",
        "≤ 1 copy, ≤ 3.86",
        partial(within, 3.86, 1),
    ),
    "madelon": (
        lambda _, folder: madelon(folder),
        "%",
        "≤ 1 useless, ≤ 9.83",
        partial(within, 9.83, 1),
    ),
    "noise_200x30": (lambda seed, _: noise(200, 30, seed), "%", "nothing in 95%", nothing_kept),
    "noise_60x1000": (lambda seed, _: noise(60, 1000, seed), "%", "nothing in 95%", nothing_kept),
    "subjects": (lambda seed, _: subjects(seed), "%", "nothing in 95%", nothing_kept),
}


def forest(case, seed, **settings):
    kind = RandomForestClassifier if case.classes else RandomForestRegressor
    return kind(random_state=seed, **settings)


def refitted(case, kept, seed):
    """What a forest on the ``kept`` columns predicts for the test rows."""
    dummy = DummyClassifier() if case.classes else DummyRegressor()
    model = forest(case, seed) if kept.any() else dummy
    return model.fit(case.X.loc[:, kept], case.y).predict(case.X_test.loc[:, kept])


def boruta_support(case, seed):
    from boruta import BorutaPy

    # The depth and number of trees that Boruta's documentation recommends.
    trees = forest(case, seed, max_depth=5)
    # It takes one target; the arm's first coordinate depends on both angles.
    y = case.y.to_numpy().reshape(len(case.y), -1)[:, 0]
    return BorutaPy(trees, n_estimators="auto", random_state=seed).fit(case.X.values, y).support_


def by_anidash(case, seed):
    selector = ad.ANISelector(n_jobs=1, random_state=seed).fit(case.X, case.y, groups=case.groups)
    return case.X.columns.isin(selector.kept_), selector.predict(case.X_test), selector.error_


def by_boruta(case, seed):
    kept = boruta_support(case, seed)
    return kept, refitted(case, kept, seed), np.nan


def by_forest(case, seed):
    """Importance above the mean, which is what ``SelectFromModel`` keeps."""
    importance = forest(case, seed).fit(case.X, case.y).feature_importances_
    kept = importance >= importance.mean()
    return kept, refitted(case, kept, seed), np.nan


def by_lassonet(case, seed):
    """The point on its path with the lowest loss on its own validation rows."""
    from lassonet import LassoNetClassifier, LassoNetRegressor

    X, X_test = (
        ((part - case.X.mean()) / case.X.std()).to_numpy() for part in (case.X, case.X_test)
    )
    kind = LassoNetClassifier if case.classes else LassoNetRegressor
    model = kind(random_state=seed, torch_seed=seed, verbose=0)
    y = case.y.to_numpy()
    centre, scale = (0, 1) if case.classes else (y.mean(axis=0), y.std(axis=0))
    path = model.path(X, y if case.classes else (y - centre) / scale, return_state_dicts=True)
    best = min(path, key=lambda point: point.val_loss)
    prediction = np.reshape(model.load(best.state_dict).predict(X_test), case.y_test.shape)
    return best.selected.numpy(), prediction * scale + centre, np.nan


TOOLS = {"anidash": by_anidash, "boruta": by_boruta, "forest": by_forest, "lassonet": by_lassonet}


def run(problem, tool, seed, folder):
    case = PROBLEMS[problem][0](seed, folder)
    kept, prediction, estimate = TOOLS[tool](case, seed)
    truth = case.y_test.to_numpy()
    error = prediction != truth if case.classes else np.square(prediction - truth)
    return {
        "useful": (kept & case.useful).sum(),
        "useless": (kept & ~case.useful).sum(),
        "error": error.sum() / len(truth) / case.unit,
        "estimate": estimate / case.unit,
    }


def main():
    installed = [name for name in TOOLS if name == "forest" or find_spec(name)]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path)
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=installed)
    parser.add_argument("--problems", nargs="+", choices=PROBLEMS, default=list(PROBLEMS))
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    given = parser.parse_args()

    print(
        "| Problem | Tool | Useful kept | Useless kept | Kept nothing | Test error "
        "| Own estimate | Target |"
    )
    print("|---" * 8 + "|")
    for problem in given.problems:
        if problem == "madelon" and given.data is None:
            print("| madelon | skipped: give --data | | | | | | |")
            continue
        _, unit, target, check = PROBLEMS[problem]
        for tool in given.tools:
            count = given.seeds
            seeds = range(given.first_seed, given.first_seed + count)
            jobs = (delayed(run)(problem, tool, seed, given.data) for seed in seeds)
            runs = pd.DataFrame(Parallel(given.jobs)(jobs))
            ours = tool == "anidash"
            cells = [
                f"{problem} ({unit})",
                tool,
                f"{runs.useful.mean():.1f}",
                f"{runs.useless.mean():.1f}",
                f"{(runs.useful + runs.useless == 0).sum()} of {count}",
                f"{runs.error.mean():.2f} ± {runs.error.sem():.2f}",
                f"{runs.estimate.mean():.2f}" if ours else "",
                f"{target}: {'met' if check(runs) else 'MISSED'}" if ours else "",
            ]
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
