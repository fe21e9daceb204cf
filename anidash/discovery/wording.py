"""A discovery in words: its summary, its notes on what could not be found, and its methods."""

from collections.abc import Sequence
from math import lgamma, log

import numpy as np

from anidash import __version__
from anidash.checks.duplicates import row_keys
from anidash.checks.subjects import find_subject
from anidash.discovery.study import DiscoveryStudy
from anidash.discovery.views import BETWEEN, WITHIN, View
from anidash.learners import trees
from anidash.parallel.progress import Reporter
from anidash.phrases import counted, listing, quoted
from anidash.stats.basis import Curves, unit

VARIANCE_INFLATION = 1.5
"""A test whose variance is understated by this factor calls p = 0.11 what it should call 0.05."""


def percent(rate: float) -> str:
    return f"{100 * rate:.3g}%"


def summary(study: DiscoveryStudy, associated: int, needed: int, clusters: int, fdr: float) -> str:
    target, total = listing(study.problem.target.names), counted(len(study.tested), "column")
    after = f" after adjusting for {_covariates(study, 3)}" if study.covariates else ""
    start = f"At a false-discovery rate of {percent(fdr)}"
    if not associated + needed + clusters:
        return f"{start}, none of {total} was found to be related to {target}{after}."
    together = (
        f"; {counted(clusters, 'cluster')} of near-duplicates {_are(clusters)} needed as a whole"
    )
    return (
        f"{start}, {_some(associated)} of {total} {_are(associated)} associated with {target}"
        f"{after}, and {_some(needed)} {_are(needed)} shown to be needed beside the others"
        f"{together if clusters else ''}."
    )


def limits(
    study: DiscoveryStudy,
    curves: Curves,
    views: Sequence[View],
    n_tested: int,
    fdr: float,
    report: Reporter,
) -> list[str]:
    """Notes on what this table cannot show, and on signs that its rows are not independent."""
    notes, kinds = [], [view.kind for view in views]
    subject = find_subject(study.problem, report)
    name = None if subject is None else study.problem.names[subject.column]
    if subject is not None and name not in [covariate.name for covariate in study.covariates]:
        notes.append(
            f"Rows with the same {quoted(name)} are alike, yet each "
            "counts as evidence. If it names "
            "subjects, the p values are too small; give it as groups."
        )
    if study.groups is None:
        notes += _dependence(study, curves)
    else:
        n_groups = int(study.groups.max()) + 1
        if BETWEEN not in kinds:
            notes.append(
                "The covariates use up the groups, so only changes within groups are tested."
            )
        if _log_arrangements(study, kinds) < log(len(study.tested) / fdr):
            notes.append(
                f"With {n_groups} groups, no column could pass the correction unless others did "
                "too, however strong its effect. More groups would "
                "help; more rows of each would not."
            )
    if n_tested < len(study.tested):
        notes.append(
            f"The {n_tested:,} most promising columns were tested for being needed. The other "
            f"{len(study.tested) - n_tested:,} have p = 1 there, and count in the correction."
        )
    if trees.library() is None:
        notes.append("LightGBM could not be loaded, so the tests of need had no help from trees.")
    return notes


def methods(
    study: DiscoveryStudy, views: Sequence[View], n_clusters: int, fdr: float, seed: object
) -> str:
    kinds, target = [view.kind for view in views], listing(study.problem.target.names)
    rows, units = counted(len(study.outcomes), "row"), "rows"
    if study.groups is not None:
        rows, units = f"{rows} in {counted(int(study.groups.max()) + 1, 'group')}", "groups"
    seeded = f"seed {seed}" if isinstance(seed, int | np.integer) else "no fixed seed"
    shapes = "classes" if study.classes else "ranks and their spread"
    if study.survival:
        shapes = "Peto-Peto rank scores, which allow for censoring"
    learners = "ridge regression and boosted trees" if trees.library() else "ridge regression"
    sentences = [
        f"We tested {counted(len(study.tested), 'column')} against {target} on {rows}, "
        f"with anidash {__version__} ({seeded}).",
        "Association was tested by permutation, relating each column's levels, or its normal "
        "scores and the square and cube of its ranks, and its missingness to the target's "
        f"{shapes}.",
        "Conditional dependence on the target, given all other columns, was tested by permuting "
        "and sign-flipping the target's residuals against each column's ridge-regression "
        "residuals. The target was modelled without that column by stepwise regression and "
        f"cross-fitted {learners}; main effects, pairwise products and held-out conditional "
        "permutation were combined by a weighted Bonferroni rule.",
    ]
    if study.survival:
        sentences.append("Columns related to the censoring were tested for main effects only.")
    if study.covariates:
        sentences.append(
            f"Both tests adjusted for {_covariates(study, 50)} by regression on levels and linear "
            "splines, with steps and joint terms where the rows allowed, and permuted within "
            "strata of similar residual spread."
        )
    if study.groups is not None:
        parts = {
            BETWEEN: "group means were permuted between groups",
            WITHIN: "departures from group means were permuted within "
            "groups and sign-flipped by group",
        }
        joined = ", with a Bonferroni correction for the two" if len(kinds) > 1 else ""
        sentences.append(
            f"The group was the unit: {', and '.join(map(parts.__getitem__, kinds))}{joined}."
        )
    if n_clusters:
        sentences.append(
            f"Near-copies (complete linkage, at least 80% shared rank variance) formed "
            f"{counted(n_clusters, 'cluster')}, each also tested given the columns outside it."
        )
    adjusted = ", that the regression captures the covariates' effects" if study.covariates else ""
    sentences += [
        "p values are sequential Monte Carlo estimates or, beyond the reach of the draws and for "
        "products and held-out tests, Chernoff bounds.",
        f"Each family of tests was held to a false-discovery rate of {percent(fdr)} by the "
        "Benjamini-Hochberg procedure.",
        f"The analysis assumes that {units} are independent{adjusted}, and that the tests are "
        "independent or positively dependent. The conditional test is approximate: it needs the "
        "target or the column to be well modelled from the other columns.",
        "Neither test establishes a cause.",
    ]
    return " ".join(sentences)


def _dependence(study: DiscoveryStudy, curves: Curves) -> list[str]:
    notes, target = [], unit(study.outcomes[:, :1])[:, 0]
    steps, n_rows = np.diff(target), len(target)
    trends = curves.values[:, curves.straight]
    serial = (target[1:] @ target[:-1]) * np.einsum("ij,ij->j", trends[1:], trends[:-1])
    # Bartlett's variance for the correlation of two series. Sorting by the target does no harm.
    is_sorted = (steps >= 0).all() or (steps <= 0).all()
    inflated = (1 + serial > VARIANCE_INFLATION * (1 - serial)) & (np.abs(serial) > 9 / n_rows)
    count = len(np.unique(curves.owner[curves.straight][inflated]))
    if count and not is_sorted and np.count_nonzero(steps) >= study.outcomes.shape[1]:
        notes.append(
            f"Neighbouring rows are alike in the target and in {counted(count, 'column')}. If rows "
            "follow in time or come from the same subjects, the p "
            "values are too small; give groups."
        )
    keys = row_keys(np.hstack([study.problem.inputs, study.problem.target.values]))
    n_distinct = len(np.unique(keys))
    # Where no column takes many values, rows repeat by chance.
    measured = study.problem.encoder.distinct[study.tested].max() > max(n_distinct / 2, 10)
    if n_rows > 1.05 * n_distinct and measured:
        notes.append(
            f"{counted(n_rows - n_distinct, 'row')} repeat another row exactly, and each counts as "
            "evidence. If they are copies, the p values are too small; remove them."
        )
    return notes


def _log_arrangements(study: DiscoveryStudy, kinds: list[str]) -> float:
    """The log of the number of ways to permute the groups: 1 over the least p."""
    assert study.groups is not None
    first = np.unique(study.groups, return_index=True)[1]
    ties = np.unique(study.outcomes[first], axis=0, return_counts=True)[1] * (WITHIN not in kinds)
    between = lgamma(len(first) + 1) - sum(lgamma(count + 1) for count in ties)
    return (between if BETWEEN in kinds else len(first) * log(2)) - log(2 * len(kinds))


def _covariates(study: DiscoveryStudy, most: int) -> str:
    return listing([covariate.name for covariate in study.covariates], most=most)


def _some(count: int) -> str:
    return f"{count:,}" if count else "none"


def _are(count: int) -> str:
    return "are" if count > 1 else "is"
