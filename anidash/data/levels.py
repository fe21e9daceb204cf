"""Encoding a category as one block of columns with unit total variance."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from anidash.data.cells import to_levels
from anidash.data.limits import MAX_LEARNABLE_LEVELS, MAX_LEVEL_CELLS, MAX_LEVELS, MIN_LEVEL_ROWS


@dataclass(frozen=True)
class Levels:
    """Row i of ``table`` encodes ``texts[i]``; its last row encodes every other level."""

    texts: tuple[str, ...]
    table: np.ndarray

    @property
    def width(self) -> int:
        return self.table.shape[1]

    def apply(self, column: pd.Series) -> np.ndarray:
        """The block, of shape (rows, width)."""
        codes, texts = to_levels(column)
        return self.table[self._places(texts)[codes]]

    def borderline_rows(self, column: pd.Series) -> np.ndarray:
        """Of the rows used to fit: those whose level would have been pooled but for that row."""
        if not self.table[-1].any():
            return np.empty(0, int)
        codes, texts = to_levels(column)
        counts, places = np.bincount(codes, minlength=len(texts)), self._places(texts)
        fewer, last = counts - 1, places.argmax()
        # Equal counts are ranked by their text, as in `fit_levels`.
        stays = (fewer == counts[last]) & (texts < texts[last])
        stays |= (fewer > counts[places < 0].max(initial=0)) | (fewer >= MIN_LEVEL_ROWS)
        return np.flatnonzero(((places >= 0) & ~stays)[codes])

    def _places(self, texts: np.ndarray) -> np.ndarray:
        """Each level's place in ``table``, which is −1 for a pooled level."""
        return pd.Index(self.texts, dtype=object).get_indexer(texts)


def fit_levels(texts: np.ndarray, counts: np.ndarray) -> Levels:
    """Give each common level a column, and the rare ones together another.

    With no rare levels to learn from, an unseen one is encoded as the mean of all rows.
    """
    # If no level repeats, pooling the single ones would leave a constant.
    known = np.flatnonzero(counts > (counts.max() > 1))
    learnable = min(
        (counts >= MIN_LEVEL_ROWS).sum(), MAX_LEARNABLE_LEVELS, MAX_LEVEL_CELLS // counts.sum()
    )
    common = sorted(known, key=lambda i: (-counts[i], texts[i]))[: max(MAX_LEVELS, learnable)]
    sizes = counts[common]
    rest = counts.sum() - sizes.sum()
    pooled = rest > 1 or (rest == 1 and len(common) == 1)
    sizes = np.append(sizes, rest) if pooled else sizes
    shares = sizes / sizes.sum()
    table = np.eye(len(shares)) - shares
    if len(shares) == 2:
        table = table[:, 1:]
    table /= np.sqrt(shares @ np.square(table).sum(axis=1)) or 1
    if not pooled:
        table = np.vstack([table, np.zeros(table.shape[1])])
    return Levels(tuple(texts[common]), table.astype(np.float32))
