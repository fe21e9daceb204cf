"""How near a budgeted set comes to the best that trying every affordable set finds.

    python benchmarks/budget.py [COLUMNS] [DRAWS] [FIRST_SEED]

Each table keeps the columns that elimination by boosting likes best, and 1,500 training rows. A
draw gives them prices from 1 to 20, and a budget of 25% to 50% of their sum.
"""

import sys
import warnings
from itertools import combinations

import numpy as np
import tables
from joblib import Parallel, delayed
from peers import elimination

import anidash as ad

TABLES = "deliveries", "stackoverflow", "mlc_churn", "hotel_rates"


@tables.memory.cache
def referee(case):
    """The arena's, but every tree sees every column. Two of three would hide their interaction."""
    with warnings.catch_warnings(action="ignore"):
        trees, line = tables.by_trees(case, share=1.0), tables.by_line(case)
    return max(map(case.skill, (trees, line, (trees + line) / 2)))


def shortfalls(name, n_columns, draws, seed):
    case = tables.split(name, seed, most_rows=1500)
    case, rng, found = case.on(elimination(case, n_columns)), np.random.default_rng(seed), []
    sets = [own for k in range(1, n_columns) for own in combinations(case.X, k)]
    for _ in range(draws):
        costs = dict(zip(case.X, rng.integers(1, 21, n_columns).tolist(), strict=True))
        budget = rng.uniform(0.25, 0.5) * sum(costs.values())
        best = max(referee(case.on(own)) for own in sets if sum(map(costs.get, own)) <= budget)
        selector = ad.ANISelector(
            task=case.task, costs=costs, budget=budget, n_jobs=1, random_state=seed
        )
        found.append(best - referee(case.on(selector.fit(case.X, case.y).kept_)))
    return found


if __name__ == "__main__":
    given = [*map(int, sys.argv[1:]), *(10, 5, 0)[len(sys.argv) - 1 :]]
    results = np.array(Parallel(-1)(delayed(shortfalls)(name, *given) for name in TABLES))
    for name, own in zip(TABLES, results, strict=True):
        print(f"{name:15}", own.round(1))
    print(f"Within a point: {(results <= 1).sum()} of {results.size}; mean {results.mean():.2f}")
