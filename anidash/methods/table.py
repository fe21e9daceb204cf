"""The ranking methods, and `rank`, which runs one of them.

Menus and command-line choices read this table, so it loads no method until one is run.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from anidash.errors import InputError

if TYPE_CHECKING:
    from anidash.methods.job import Evidence
    from anidash.methods.ranking import Ranking
    from anidash.parallel.progress import Callback


@dataclass(frozen=True)
class Method:
    """One row of the table.

    ``home`` is "module.function" in this package. On a table of more than ``max_rows`` rows, the
    method gets a sample; None leaves large tables to the method. ``no_regression`` says why it
    needs classes, if it does.
    """

    title: str
    summary: str
    home: str
    max_rows: int | None = 50_000
    no_regression: str | None = None

    def unfit(self, task: str) -> str | None:
        """Why the method does not apply to ``task``, or None if it does."""
        return self.no_regression if task == "regression" else None

    def load(self) -> Callable[..., "Evidence"]:
        module, function = self.home.split(".")
        return getattr(import_module(f"anidash.methods.{module}"), function)


METHODS: dict[str, Method] = {
    "ani": Method(
        "ANI",
        "Anisotropic noise injection learns how much noise each input can bear. Those that bear "
        "little matter.",
        "ani.score",
        None,
    ),
    "ni": Method(
        "Plain noise injection",
        "NI trains with equal noise on every input, then measures the weights that leave each.",
        "ani.score_isotropic",
        None,
    ),
    "gvs": Method(
        "GVS",
        "Geometrical variable selection measures how squarely a trained classifier's boundary "
        "faces along each input.",
        "gvs.score",
        no_regression="GVS reads the boundary between classes, and a regression has none.",
    ),
    "priddy": Method(
        "Priddy",
        "Measures how steeply a trained network's outputs change along each input.",
        "priddy.score",
    ),
    "ocd": Method(
        "OCD",
        "Optimal cell damage estimates how much a trained network's error would rise if each "
        "input were cut.",
        "ocd.score",
    ),
    "mifs": Method(
        "MIFS",
        "Mutual information feature selection picks columns that tell much about the target and "
        "little about those already picked.",
        "mifs.score",
    ),
    "ard": Method(
        "Bayesian ARD",
        "Automatic relevance determination samples a Bayesian neural network in which each "
        "input's weights have their own prior width.",
        "ard.score",
        2000,
    ),
    "lasso": Method(
        "Lasso",
        "ANI for a linear model, solved exactly; useless inputs get no weight at all.",
        "lasso.score",
    ),
    "forest": Method(
        "Random forest",
        "Adds up how much the splits on each column improve a random forest's fit.",
        "forest.score",
    ),
    "permutation": Method(
        "Permutation",
        "Measures how much a forest's held-out error rises when each column is shuffled.",
        "permutation.score",
    ),
}


def find_method(name: Any) -> Method:
    if not isinstance(name, str) or name not in METHODS:
        raise InputError(f"There is no method {name!r}; choose from {', '.join(METHODS)}.")
    return METHODS[name]


def rank(
    X: Any,
    y: Any,
    method: str = "ani",
    *,
    task: str = "auto",
    groups: Any = None,
    sample_weight: Any = None,
    time_ordered: bool = False,
    validation: str = "auto",
    literal: Sequence[Hashable] = (),
    n_jobs: int | None = None,
    random_state: Any = None,
    progress: "Callback | None" = None,
    **options: Any,
) -> "Ranking":
    """Score every column of X by how much it matters for y.

    Parameters
    ----------
    X : DataFrame or array (n, d)
        Numbers, text, categories, booleans or dates; values may be missing.
    y : array (n,), or (n, K) for several regression targets
    method : str
        "ani", "ni", "gvs", "priddy", "ocd", "mifs", "ard", "lasso", "forest" or "permutation".
    task : "auto", "classification" or "regression"
    groups : array (n,), optional
        Rows of one group, such as one patient's, are held out together.
    sample_weight : array (n,), optional
    time_ordered : bool
        The rows are in order of time, so the error is measured on rows later than those learnt.
    validation, literal
        As for ``ANISelector``: by default, the table decides what is held out and what is missing.
    n_jobs : int, optional
        Processes for large tables, as in joblib. The answer does not depend on it.
    random_state : int, optional
    progress : callable, optional
        Gets a `Progress` several times a second; if it returns True, `Cancelled` is raised.
    **options
        ``scaling``, ``class_weight``, and the method's own, which docs/methods.md lists.

    Examples
    --------
    >>> from anidash import load_example
    >>> data = load_example("xor", random_state=0)
    >>> sorted(rank(data.X, data.y, method="gvs", random_state=0).order[:2])
    ['x1', 'x2']
    """
    from anidash.methods.running import rank_table
    from anidash.parallel.progress import Reporter

    arguments = {
        "X": X,
        "y": y,
        "task": task,
        "groups": groups,
        "sample_weight": sample_weight,
        "random_state": random_state,
    }
    checks = {"time_ordered": time_ordered, "validation": validation, "literal": literal}
    return rank_table(method, arguments, options, n_jobs, Reporter(progress), checks)
