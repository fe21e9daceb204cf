"""How many of `discover`'s findings are false, how many true ones it makes, and how long it takes.

Targets are planted on 500 rows and 30 real, correlated columns of the arena's tables, so that the
truth is known. The peers are per-column F tests with Benjamini-Hochberg, Boruta, and hidimstat's
cross-validated conditional feature importance. Times are processor seconds on one thread.
"""

import argparse
import time
import warnings
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import tables
from scipy import stats
from threadpoolctl import threadpool_limits

import anidash as ad

FDR = 0.1
ROWS, COLUMNS, DECOYS = 500, 30, 10
SOURCES = ("cells", "leaf_id_flavia", "ames", "spambase", "mlc_churn")
"""Those with 500 rows and at least 10 numeric columns of many values."""
HARD_CASES = (
    "long tails",
    "sparse, rare class",
    "gaps",
    "12 groups",
    "noisy batches",
    "sparse, rare class, two covariates",
)
SHAPES = ("linear", "U", "step", "XOR")


@cache
def numeric(name, folder):
    return tables.load(name, folder)[0].select_dtypes("number").dropna(axis=1).astype(float)


def real_columns(seed, folder, rows=ROWS):
    """Real columns, of which the last ten are shuffled together: alike, but apart from the rest."""
    rng = np.random.default_rng(seed)
    sources = [name for name in SOURCES if name in tables.available(folder)]
    table = numeric(sources[seed % len(sources)], folder)
    table = table.iloc[rng.choice(len(table), rows, replace=False)]
    table = table.loc[:, table.nunique() > 1]
    real = table.iloc[:, rng.permutation(table.shape[1])[: COLUMNS - DECOYS]]
    decoys = table.iloc[rng.permutation(rows), rng.permutation(table.shape[1])[:DECOYS]]
    parts = real.reset_index(drop=True), decoys.add_prefix("decoy ").reset_index(drop=True)
    return pd.concat(parts, axis=1), rng


def standard(values):
    return (values - np.mean(values)) / np.std(values)


def planted(shape, seed, folder, classes=False):
    """Four columns, or two pairs, explain 60% of the variance, in equal parts."""
    X, rng = real_columns(seed, folder)
    real = X.loc[:, ~X.columns.str.startswith("decoy")]
    # A U or a step needs values on both sides of the middle.
    spread = [name for name in real if real[name].value_counts().max() < 0.3 * len(X)]
    causes = list(
        rng.permutation(spread if len(spread) >= 4 and shape != "linear" else real.columns)[:4]
    )
    ranks = X[causes].rank(pct=True).to_numpy() - 0.5
    parts = {
        "linear": X[causes].to_numpy() * rng.choice([-1, 1], 4),
        "U": ranks**2,
        "step": (ranks > rng.uniform(-0.2, 0.2, 4)) * rng.choice([-1, 1], 4),
        "XOR": (ranks[:, :2] > 0) ^ (ranks[:, 2:] > 0),
    }[shape]
    if not np.ptp(parts * 1.0, axis=0).all():
        # A step beyond a sparse column's last value would plant nothing.
        return planted(shape, seed + 1000 * len(SOURCES), folder, classes)
    signal = standard(sum(standard(part * 1.0) for part in parts.T))
    y = np.sqrt(0.6) * signal + np.sqrt(0.4) * rng.normal(size=len(X))
    return X, (y > np.quantile(y, 0.7) if classes else y), causes


def is_strong(X, name):
    """Whether a column has a fifth of its variance to itself: a variance inflation under 5."""
    ranks = X.rank().apply(standard)
    others, own = ranks.drop(columns=name).to_numpy(), ranks[name].to_numpy()
    return np.var(own - others @ np.linalg.lstsq(others, own)[0]) >= 0.2


def signal_free(kind, seed, folder):
    """X, y and further arguments."""
    X, rng = real_columns(seed, folder)
    if kind == "plain":
        return X, rng.normal(size=ROWS), {}
    if kind == "long-tailed":
        return X, np.exp(2 * rng.normal(size=ROWS)), {}
    if kind == "grouped":
        # 25 subjects of uneven size, each made of similar rows, with a level of the target its own.
        order = X.iloc[:, :3].rank().sum(axis=1).rank(method="first").to_numpy() - 1
        groups = np.searchsorted(np.sort(rng.choice(ROWS, 24, replace=False)), order)
        return X, rng.normal(size=25)[groups] + 0.5 * rng.normal(size=ROWS), {"groups": groups}
    if kind == "60 × 1,000":
        table = numeric("permeability_qsar", folder)
        X = table.iloc[rng.choice(len(table), 60, replace=False), :1000]
        return X, rng.normal(size=60), {}
    raise ValueError(kind)


def confounded(seed, folder):
    """Age moves the target and ten real columns, in bent ways. The other columns are noise."""
    X, rng = real_columns(seed, folder)
    age = rng.uniform(20, 80, ROWS)
    through, bent = list(X.columns[:10]), standard(np.exp(age / 25))
    X[through] = X[through].apply(standard) + bent[:, None]
    return X.assign(age=age), bent + np.sin(age / 8) + rng.normal(size=ROWS), through


def by_discover(X, y, seed):
    found = ad.discover(X, y, fdr=FDR, random_state=seed)
    return {
        "associated": found.associated,
        "needed": found.needed,
        "clusters": found.needed_clusters,
    }


def passing(X, p_values):
    return list(X.columns[stats.false_discovery_control(np.nan_to_num(p_values, nan=1)) <= FDR])


def by_f_tests(X, y, seed):
    from sklearn.feature_selection import f_regression

    return {"F tests": passing(X, f_regression(X, y)[1])}


def by_boruta(X, y, seed):
    from boruta import BorutaPy
    from sklearn.ensemble import RandomForestRegressor

    forest = RandomForestRegressor(max_depth=5, max_features="sqrt")
    boruta = BorutaPy(forest, n_estimators=100, max_iter=50, random_state=seed)
    return {"Boruta": list(X.columns[boruta.fit(X.to_numpy(), y).support_])}


def by_hidimstat(X, y, seed):
    from hidimstat import CFICV
    from lightgbm import LGBMRegressor
    from sklearn.model_selection import KFold

    trees = LGBMRegressor(num_leaves=8, n_jobs=1, verbose=-1, random_state=seed)
    folds = KFold(5, shuffle=True, random_state=seed)
    test = CFICV(trees, folds, n_permutations=20, feature_types="continuous", random_state=seed)
    test.fit_importance(X.apply(standard).to_numpy(), y)
    return {"hidimstat": passing(X, test.pvalues_)}


METHODS = {
    "discover": by_discover,
    "f-tests": by_f_tests,
    "boruta": by_boruta,
    "hidimstat": by_hidimstat,
}


def timed(call, *arguments, **options):
    start = time.process_time()
    return call(*arguments, **options), time.process_time() - start


def mean(values):
    return f"{np.mean(values):.3f} ± {stats.sem(values):.3f}"


def show(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def run_planted(options):
    """A listed decoy is false for any list. For need, so is every column that was not planted."""
    header = "decoys", "not planted", "strong found", "all found", "or in a cluster", "seconds"
    show("effect", "list", "draws", *header)
    for shape in options.shapes:
        for method in options.methods:
            rows, found_each, empty = defaultdict(list), defaultdict(list), []
            for seed in options.seeds:
                X, y, causes = planted(shape, seed, options.data, options.classes)
                lists, seconds = timed(METHODS[method], X, y, seed)
                clusters = lists.pop("clusters", [])
                empty.append(np.mean([not set(own) & set(causes) for own in clusters] or [0]))
                for name, found in lists.items():
                    size = max(len(found), 1)
                    decoys = sum(own.startswith("decoy") for own in found) / size
                    rows[name].append((decoys, len(set(found) - set(causes)) / size, seconds))
                    joint = set(found).union(*clusters if name == "needed" else [])
                    found_each[name] += [(is_strong(X, c), c in found, c in joint) for c in causes]
            for name, own in rows.items():
                decoys, others, seconds = np.array(own).T
                strong, alone, joint = np.array(found_each[name]).T
                powers = f"{alone[strong].mean():.2f} of {strong.sum()}", f"{alone.mean():.2f}"
                figures = mean(decoys), mean(others), *powers, f"{joint.mean():.2f}"
                show(shape, name, len(own), *figures, f"{seconds.mean():.2f}")
            if method == "discover":
                show(shape, "needed_clusters", len(empty), "", mean(empty), "", "", "", "")


def run_noise(options):
    show("no signal", "draws", "any associated", "any needed", "any cluster", "any by F tests")
    for kind in ("plain", "long-tailed", "grouped", "60 × 1,000"):
        counts = np.zeros(4, int)
        for seed in options.seeds:
            X, y, more = signal_free(kind, seed, options.data)
            found = ad.discover(X, y, fdr=FDR, random_state=seed, **more)
            plain = by_f_tests(X.loc[:, X.nunique() > 1], y, seed)["F tests"]
            counts += list(
                map(bool, (found.associated, found.needed, found.needed_clusters, plain))
            )
        show(kind, len(options.seeds), *counts)


def run_confounder(options):
    rows = defaultdict(list)
    for seed in options.seeds:
        X, y, through = confounded(seed, options.data)
        table = ad.discover(X, y, fdr=FDR, adjust_for="age", random_state=seed).table.drop("age")
        for name, own in ("through age", table.loc[through]), ("noise", table.drop(through)):
            tests = (
                own[["p_associated", "p_needed"]] <= 0.05,
                own[["q_associated", "q_needed"]] <= FDR,
            )
            rows[name].append(pd.concat(tests, axis=1).mean())
    show("columns", "p associated ≤ 0.05", "p needed ≤ 0.05", "associated", "needed")
    for name, own in rows.items():
        show(name, *map(mean, np.array(own).T))


def run_tails(options):
    """10,000 columns that have nothing to do with the target: how many p values are small?"""
    from anidash.discovery.associated import associated_p_values
    from anidash.discovery.study import make_study
    from anidash.discovery.views import make_views
    from anidash.parallel.progress import SILENT

    levels = np.array([1e-2, 1e-3, 1e-4])
    show("table", "tests", *(f"p ≤ {level:g}" for level in levels), "least p")
    for kind in HARD_CASES:
        found = []
        for seed in options.seeds[:1]:
            rng = np.random.default_rng(seed)
            X, y, groups, covariates = hard_case(kind, rng, 10_000)
            study = make_study(X, y, "auto", groups, covariates, rng)
            curves, views = study.curves(SILENT), make_views(study)
            found.append(associated_p_values(study, curves, views, seed, None, SILENT))
        p_values = np.concatenate(found)
        counts = (f"{(p_values <= level).sum()} of {level * len(p_values):.0f}" for level in levels)
        show(kind, len(p_values), *counts, f"{p_values.min():.0e}")


def hard_case(kind, rng, width, rows=200):
    X, y = pd.DataFrame(rng.normal(size=(rows, width))), rng.normal(size=rows)
    if kind == "long tails":
        return np.exp(2 * X), np.exp(2 * y), None, ()
    if kind == "sparse, rare class":
        return X > 2, y > np.sort(y)[-7], None, ()
    if kind == "sparse, rare class, two covariates":
        z, w = rng.normal(size=(2, rows))
        return (X.add(z + w, axis=0) > 3).assign(z=z, w=w), y + z + w > 2.6, None, ["z", "w"]
    if kind == "gaps":
        return X.mask(rng.random(X.shape) < rng.uniform(0, 0.9, width)), y, None, ()
    if kind == "12 groups":
        groups = np.repeat(np.arange(12), [2, 2, 3, 4, 6, 9, 13, 18, 24, 31, 39, 49])
        drift = np.linspace(0, 30, rows) % 3
        X += rng.normal(size=(12, width))[groups] * rng.uniform(0, 1, width)
        X += rng.normal(size=(12, width))[groups] * drift[:, None] * (rng.random(width) < 0.5)
        return X, y + rng.normal(size=12)[groups] * drift, groups, ()
    batch = rng.integers(4, size=rows)
    X = X.mul(3.0**batch, axis=0).add(batch, axis=0).assign(batch=batch.astype(str))
    return X, y * 3.0**batch + batch, None, "batch"


def run_markers(options):
    X, y = tables.load("ad_data")
    for fdr in (0.1, 0.05):
        found = ad.discover(X, y, fdr=fdr)
        print(found.summary, f"The genotype has q = {found.table.q_associated['Genotype']:.2g}.")


def run_time(options):
    show("table", "discover", "select")
    cases = {name: tables.load(name, options.data) for name in ("ad_data", "attrition", "meats")}
    cases["planted, 500 × 30"] = planted("linear", 0, options.data)[:2]
    for name, (X, y) in cases.items():
        calls = ad.discover, ad.ANISelector(random_state=0).fit
        show(name, *(f"{timed(call, X, y)[1]:.1f}" for call in calls))
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 10_000))
    found, seconds = timed(ad.discover, X, X[:, :10].sum(axis=1) + 2 * rng.normal(size=500))
    show("500 × 10,000, ten planted", f"{seconds:.1f}", found.summary)


PARTS = {
    "planted": run_planted,
    "noise": run_noise,
    "confounder": run_confounder,
    "tails": run_tails,
    "markers": run_markers,
    "time": run_time,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--data", type=Path, help="The folder of spambase.csv.")
    parser.add_argument("--draws", type=int, default=50)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=["discover", "f-tests"])
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    parser.add_argument("--classes", action="store_true", help="Cut planted targets at 70%%.")
    options = parser.parse_args()
    options.seeds = range(options.first_seed, options.first_seed + options.draws)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for part in options.parts:
            PARTS[part](options)
