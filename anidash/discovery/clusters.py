"""Which columns resemble each other: each one's nearest neighbours, and clusters of near-copies."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform

from anidash.parallel.progress import Reporter
from anidash.stats.basis import Curves

MIN_SHARED_VARIANCE = 0.8
"""The share of variance in common, as for a correlation of 0.9. Beside such a column, a test needs
five times the rows to show the same effect."""
N_NEIGHBOURS = 3
"""Enough for a total of a few parts; what many columns share is left to ridge regression."""
FALSE_NEIGHBOUR_RATE = 0.05
"""The share of columns that may get a neighbour by chance, which would only use up evidence."""
COLUMNS_AT_ONCE = 500
"""Their likeness to 10,000 others takes 20 MB."""
MAX_LINKED = 4_000
"""Linkage holds every pair in memory, so a longer chain is clustered in stretches."""


@dataclass(frozen=True)
class Likeness:
    neighbours: np.ndarray
    """(column, place): each one's likest columns in order; −1 where luck could do as well."""
    clusters: list[list[int]]
    """Two or more columns, every two of which are near-copies. The most central comes first."""


def find_likeness(curves: Curves, report: Reporter) -> Likeness:
    count = curves.n_columns
    values, owner = curves.values[:, curves.straight], curves.owner[curves.straight]
    widths = np.maximum(np.bincount(owner, minlength=count), 1).astype(np.float32)
    member = sparse.csr_array(
        (np.ones(len(owner), np.float32), (owner, np.arange(len(owner)))), (count, len(owner))
    )

    def shared(some: np.ndarray, others: np.ndarray) -> np.ndarray:
        """The squared canonical correlations of each pair of columns, summed."""
        mine, theirs = np.isin(owner, some), np.isin(owner, others)
        squares = np.square((values if theirs.all() else values[:, theirs]).T @ values[:, mine])
        return member[some][:, mine] @ (member[others][:, theirs] @ squares).T

    sizes, kinds = np.unique(widths, return_inverse=True)
    luck = (
        special.chdtri(np.outer(sizes, sizes), FALSE_NEIGHBOUR_RATE / count) / len(values)
    ).astype(np.float32)
    everyone, neighbours, links = np.arange(count), [], []
    for start in range(0, count, COLUMNS_AT_ONCE):
        report(start / count, "Looking for near-copies")
        some = everyone[start : start + COLUMNS_AT_ONCE]
        common = shared(some, everyone)
        links.append(
            sparse.csr_array(common >= MIN_SHARED_VARIANCE * np.maximum(widths[some, None], widths))
        )
        # Less what the luckiest of all columns could share, by the χ² law.
        common -= luck[kinds[some]][:, kinds]
        closest = np.empty((len(some), min(N_NEIGHBOURS, count - 1)), int)
        common[np.arange(len(some)), some] = -np.inf
        for place in range(closest.shape[1]):
            best = np.arange(len(some)), common.argmax(axis=1)
            closest[:, place] = np.where(common[best] > 0, best[1], -1)
            common[best] = -np.inf
        neighbours.append(closest)

    chains, clusters = connected_components(sparse.vstack(links), directed=False)[1], []
    for chain in np.flatnonzero(np.bincount(chains) > 1):
        report(1, "Looking for near-copies")
        linked = np.flatnonzero(chains == chain)
        for stretch in np.array_split(linked, -(-len(linked) // MAX_LINKED)):
            alike = shared(stretch, stretch) / np.maximum(widths[stretch, None], widths[stretch])
            clusters += [stretch[places].tolist() for places in _tight_sets(alike)]
    return Likeness(np.vstack(neighbours), sorted(clusters, key=min))


def _tight_sets(alike: np.ndarray) -> list[np.ndarray]:
    tree = linkage(squareform(np.maximum(1 - alike, 0), checks=False), "complete")
    labels = fcluster(tree, 1 - MIN_SHARED_VARIANCE, "distance")
    sets = [np.flatnonzero(labels == label) for label in np.flatnonzero(np.bincount(labels) > 1)]
    return [
        members[np.argsort(-alike[np.ix_(members, members)].sum(axis=1), kind="stable")]
        for members in sets
    ]
