"""Mutual information feature selection (Battiti 1994).

Take the column f with the largest I(target; f) − β Σ_chosen I(f; s), and repeat. It sees one column
at a time, so it misses those that matter only together. The order is the result, since the values
of the steps need not fall: the score is 1 for the first column and falls evenly from there.

We depart from Battiti twice. Numbers, and a regression target, go into bins of equal count, since a
few outliers leave nearly all values in one bin of equal width. And we correct each entropy's bias
(Miller–Madow), which would favour columns with many levels.
"""

import numpy as np

from anidash.methods.job import Evidence, Job
from anidash.methods.options import check_amount, check_count
from anidash.parallel.progress import Reporter

MAX_WORK = 200_000_000
"""Rows × columns × greedy steps, in one run."""
CELLS_AT_ONCE = 500_000


def score(job: Job, *, beta: float = 0.5, n_bins: int = 10) -> Evidence:
    check_amount("beta", beta)
    check_count("n_bins", n_bins, 2, 100)
    columns, starts = np.unique(job.source, return_index=True)
    codes = np.empty((len(columns), len(job.rows)), np.int16)
    for j, block in enumerate(np.split(job.rows.inputs, starts[1:], axis=1)):
        job.report(0, "Binning the columns")
        codes[j] = _bin(block, n_bins, job.problem.encoder.kinds[columns[j]] == "category")
    targets = (
        [job.labels]
        if job.labels is not None
        else [_bin_numbers(values, n_bins) for values in job.rows.targets.T]
    )
    n_steps = min(len(columns), max(MAX_WORK // codes.size, 10))

    weights = [job.rows.weights, *(job.rows.weights * ~fold for fold in job.folds())]
    scores = np.zeros((len(weights), len(job.problem.names)))
    for i, weight in enumerate(weights):
        report = job.report.part(i / len(weights), (i + 1) / len(weights))
        order = _select(codes, targets, weight, beta, n_steps, report)
        scores[i, columns[order]] = np.arange(len(order), 0, -1) / len(order)
    note = f"Columns after the first {n_steps} are ordered without regard to each other, for speed."
    return Evidence(scores[0], scores[1:], notes=[note] if n_steps < len(columns) else [])


def information(codes: np.ndarray, other: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """I(codes[j]; other) in nats, for ``codes`` (column, row). Codes are whole numbers from 0."""
    size, width = int(codes.max()) + 1, int(other.max()) + 1
    cells = (codes + size * np.arange(len(codes))[:, None]) * width + other
    shares = np.tile(weights / weights.sum(), len(codes))
    joint = np.bincount(cells.ravel(), shares, len(codes) * size * width).reshape(-1, size, width)
    n_effective = weights.sum() ** 2 / (weights @ weights)

    def entropy(chances: np.ndarray) -> np.ndarray:
        seen = chances > 0
        plain = -(chances * np.log(np.where(seen, chances, 1))).sum(axis=1)
        return plain + (seen.sum(axis=1) - 1) / (2 * n_effective)

    both = entropy(joint.reshape(len(codes), -1))
    return entropy(joint.sum(axis=2)) + entropy(joint[:1].sum(axis=1)) - both


def _select(
    codes: np.ndarray,
    targets: list[np.ndarray],
    weights: np.ndarray,
    beta: float,
    n_steps: int,
    report: Reporter,
) -> np.ndarray:
    order: list[int] = []
    left, step = np.arange(len(codes)), max(CELLS_AT_ONCE // max(codes.shape[1], 500), 1)

    def shared_with(other: np.ndarray) -> np.ndarray:
        parts = [np.empty(0)]
        for start in range(0, len(left), step):
            report(len(order) / n_steps, "Measuring mutual information")
            parts.append(information(codes[left[start : start + step]], other, weights))
        return np.concatenate(parts)

    merit = np.mean([shared_with(target) for target in targets], axis=0)
    for _ in range(n_steps):
        best = merit.argmax()
        order.append(left[best])
        left, merit = np.delete(left, best), np.delete(merit, best)
        merit -= beta * shared_with(codes[order[-1]])
    return np.concatenate([order, left[np.argsort(-merit, kind="stable")]])


def _bin(block: np.ndarray, n_bins: int, category: bool) -> np.ndarray:
    """Codes for one column of X, from its encoded columns (row, encoded column)."""
    if category:
        # Each level has its own pattern, and so its own value along a random direction.
        direction = np.random.default_rng(0).random(block.shape[1])
        return np.unique((block * direction).sum(axis=1), return_inverse=True)[1]
    # A second encoded column marks missing values, which get a bin of their own.
    known = block[:, 1] <= 0 if block.shape[1] == 2 else np.ones(len(block), bool)
    codes = np.zeros(len(block), int)
    if known.any():
        codes[known] = _bin_numbers(block[known, 0], n_bins) + (not known.all())
    return codes


def _bin_numbers(values: np.ndarray, n_bins: int) -> np.ndarray:
    """Bins of equal count. A value that would fill one, or is one of few, gets its own."""
    levels, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(levels) <= n_bins:
        return codes
    bins = (np.cumsum(counts) - counts / 2) * n_bins // len(values)
    alone = counts * n_bins >= len(values)
    starts = (np.diff(bins) > 0) | alone[1:] | alone[:-1]
    return np.cumsum(np.r_[0, starts])[codes]
