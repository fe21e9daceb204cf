"""Whether the stated skill is true on 60 rows of a table with a weak signal or a rare class.

    python benchmarks/few_rows.py [--draws 10] [--first-seed 0] [--max-features N]

Each draw is fitted on 60 random rows and scored on the table's other rows. A draw that the selector
refuses, as it does one with a single class, keeps nothing.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
import tables
from joblib import Parallel, delayed

import anidash as ad

TABLES = [
    *("attrition", "lending_club", "Caravan", "wa_churn", "credit_data"),
    *("mlc_churn", "email", "NMES1988", "hepatic_injury_qsar", "OJ"),
]
N_ROWS = 60


def run(name, seed, max_features=None):
    warnings.simplefilter("ignore")
    (X, y), is_class = tables.load(name), (tables.TABLES | tables.OTHERS)[name][2]
    rows = X.sample(N_ROWS, random_state=seed).index
    classes = np.unique(y) if is_class else None
    case = tables.Split(X.loc[rows], y.loc[rows], X.drop(rows), y.drop(rows), classes)
    selector = ad.ANISelector(
        task=case.task, max_features=max_features, n_jobs=1, random_state=seed
    )
    try:
        selector.set_params(explain=False).fit(case.X, case.y)
    except ad.InputError:
        return {"table": name, "kept": 0}
    selection, predicted = selector.selection_, selector.predict(case.X_test)
    if is_class:
        predicted = selector.predict_proba(case.X_test) @ (selector.classes_[:, None] == classes)
    return {
        "table": name,
        "kept": len(selector.kept_),
        "stated": 100 * (1 - selection.metrics.loss.value / selection.baseline.loss.value),
        "fresh": case.skill(predicted),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--max-features", type=int)
    parser.add_argument("--jobs", type=int, default=-1)
    given = parser.parse_args()
    seeds = range(given.first_seed, given.first_seed + given.draws)
    jobs = (delayed(run)(name, seed, given.max_features) for name in TABLES for seed in seeds)
    runs = pd.DataFrame(Parallel(given.jobs)(jobs))
    kept = runs[runs.kept > 0]
    print(kept.groupby("table").agg({"kept": "size", "stated": "mean", "fresh": "mean"}).round(1))
    print(
        f"{len(kept)} of {len(runs)} draws keep columns. Those state a skill of "
        f"{kept.stated.mean():.1f} and give {kept.fresh.mean():.1f}, a gap of "
        f"{(kept.stated - kept.fresh).mean():.1f} ± {(kept.stated - kept.fresh).sem():.1f}; "
        f"{(kept.fresh < 0).sum()} are worse than guessing."
    )


if __name__ == "__main__":
    main()
