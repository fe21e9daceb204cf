"""``discover``: from a table to its tests, their correction, and the result."""

from collections.abc import Hashable, Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from anidash.data.encoding import SET_ASIDE
from anidash.discovery import wording
from anidash.discovery.associated import associated_p_values
from anidash.discovery.clusters import find_likeness
from anidash.discovery.effects import effects
from anidash.discovery.needed import Needed, needed_p_values
from anidash.discovery.result import Discovery
from anidash.discovery.study import DiscoveryStudy, make_study
from anidash.discovery.views import make_views
from anidash.errors import InputError
from anidash.fitting import generator
from anidash.parallel.progress import Callback, Reporter
from anidash.parallel.workers import one_blas_thread
from anidash.phrases import quoted


def discover(
    X: Any,
    y: Any,
    *,
    fdr: float = 0.1,
    groups: Any = None,
    adjust_for: Hashable | Iterable[Hashable] = (),
    task: str = "auto",
    time_ordered: bool = False,
    validation: str = "auto",
    literal: Sequence[Hashable] = (),
    n_jobs: int | None = None,
    random_state: Any = 0,
    progress: Callback | None = None,
) -> Discovery:
    """Find every column of X that is related to y, at a stated false-discovery rate.

    Parameters
    ----------
    X, y : a table and its target
        As for ``ANISelector``. Text, dates and gaps are fine.
    fdr : float
        The share of each list that may be false, on average.
    groups : one label a row, optional
        Rows that share a label, such as one subject's visits, count as one piece of evidence.
    adjust_for : names or positions of columns of X
        Covariates, such as age or batch. They are taken out of every test, and are not tested.
    task : "auto", "classification" or "regression"
    time_ordered : bool
        True is refused, because no test here is valid for a time series.
    validation : "auto" or "rows"
        By default, subjects, copies and blocks of like rows are found and count once, and a time
        series is refused. "rows" treats the rows as independent.
    literal, n_jobs, random_state, progress
        As for ``ANISelector``. The answer is the same for every ``n_jobs``.
    """
    _check_settings(fdr, time_ordered, n_jobs)
    fdr, rng, report = float(fdr), generator(random_state), Reporter(progress)
    seed = int(rng.integers(2**31))
    report(0, "Reading the columns")
    ranking, associating, measuring, clustering, needing = report.stages(
        "ranking the columns",
        "testing association",
        "measuring effects",
        "clustering",
        "testing need",
    )
    with one_blas_thread():
        study = make_study(X, y, task, groups, adjust_for, rng, validation, literal)
        views = make_views(study)
        curves = study.curves(ranking)
        p_associated = associated_p_values(study, curves, views, seed, n_jobs, associating)
        measured = effects(study, measuring)
        likeness = find_likeness(curves, clustering)
        needed = needed_p_values(study, curves, views, likeness, seed, n_jobs, needing)
        notes = study.notes + wording.limits(
            study, curves, views, needed.n_tested, fdr, report.waiting()
        )
    table = _table(study, p_associated, needed, likeness.clusters, measured, fdr)
    lists = [_passing(table, test, fdr) for test in ("associated", "needed")]
    clusters = [
        [study.names[j] for j in sorted(likeness.clusters[k])]
        for k in np.argsort(needed.p_clusters, kind="stable")
        if table["q_cluster"].iloc[study.tested[likeness.clusters[k][0]]] <= fdr
    ]
    report(1, "Done")
    return Discovery(
        associated=lists[0],
        needed=lists[1],
        needed_clusters=clusters,
        table=table,
        summary=wording.summary(study, len(lists[0]), len(lists[1]), len(clusters), fdr),
        methods=wording.methods(study, views, len(likeness.clusters), fdr, random_state),
        notes=notes,
        fdr=fdr,
    )


def _check_settings(fdr: object, time_ordered: bool, n_jobs: object) -> None:
    if time_ordered:
        raise InputError(
            "No test here is valid for rows in time order, since series that drift go together by "
            "chance; use select, or give separate series as groups."
        )
    if not isinstance(fdr, Real) or not 0 < float(fdr) < 1:
        raise InputError(f"fdr cannot be {fdr!r}; give a share between 0 and 1, such as 0.1.")
    if n_jobs is not None and (not isinstance(n_jobs, int | np.integer) or n_jobs == 0):
        raise InputError(f"n_jobs cannot be {n_jobs!r}; give None, a number of processes, or -1.")


def _table(
    study: DiscoveryStudy,
    p_associated: np.ndarray,
    needed: Needed,
    clusters: list[list[int]],
    measured: list[tuple[float, str, str]],
    fdr: float,
) -> pd.DataFrame:
    """A row for each column of X. Covariates and columns that were set aside have only words."""
    table = pd.DataFrame(index=study.tested)
    for test, values in ("associated", p_associated), ("needed", needed.p_columns):
        table[f"p_{test}"], table[f"q_{test}"] = values, false_discovery_control(values)
    table["effect"], table["direction"], descriptions = map(list, zip(*measured, strict=True))
    for column in np.flatnonzero((needed.partners >= 0) & (table["q_needed"] <= fdr)):
        words = f"It acts together with {quoted(study.names[needed.partners[column]])}."
        alone = table["q_associated"].iloc[column] <= fdr
        descriptions[column] = f"{descriptions[column]} {words}" if alone else words
    table["description"] = descriptions

    cluster = np.full(len(table), -1)
    for number, members in enumerate(clusters):
        cluster[members] = number
    table["cluster"] = pd.Series(cluster + 1, table.index, "Int64").mask(cluster < 0)
    q_clusters = false_discovery_control(needed.p_clusters) if clusters else needed.p_clusters
    for field, values in ("p_cluster", needed.p_clusters), ("q_cluster", q_clusters):
        table[field] = np.append(values, np.nan)[cluster]

    problem, covariates = study.problem, [covariate.name for covariate in study.covariates]
    table = table.reindex(range(len(problem.names)))
    table["direction"] = table["direction"].fillna("")
    for position, (name, kind) in enumerate(zip(problem.names, problem.encoder.kinds, strict=True)):
        if name in covariates:
            table.loc[position, "description"] = "Adjusted for, and not tested."
        elif kind in SET_ASIDE:
            what = "a constant" if kind == "constant" else "an identifier"
            table.loc[position, "description"] = f"Set aside as {what}."
        elif position not in study.tested:
            what = (
                "names the subjects"
                if study.excluded[position] == "subject"
                else "is known only afterwards"
            )
            table.loc[position, "description"] = f"It {what}, and was not tested."
    return table.set_axis(pd.Index(problem.names, name="column", tupleize_cols=False))


def _passing(table: pd.DataFrame, test: str, fdr: float) -> list[Hashable]:
    passing = table[table[f"q_{test}"] <= fdr]
    return passing.sort_values(f"p_{test}", kind="stable").index.tolist()
