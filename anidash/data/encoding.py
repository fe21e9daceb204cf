"""From a table's columns to the finite float32 matrix that the networks read.

A column's encoding depends on that column alone. A number or a date gives its scaled value first,
then a mark for missing values if they are common, then (dates) its place in the day, week and year.
"""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from anidash.data import cells
from anidash.data.cells import Marks, blank_sentinels
from anidash.data.frames import as_frame
from anidash.data.identifiers import integers_are_identifier, text_is_identifier
from anidash.data.levels import Levels, fit_levels
from anidash.data.limits import MAX_ENCODED_CELLS, MAX_LEVELS
from anidash.data.scaling import PROFILE, SCALINGS, Scaler, profile
from anidash.errors import InputError
from anidash.phrases import counted, first_few, listing, quoted
from anidash.stats.cycles import CYCLES

SET_ASIDE = ("constant", "identifier")
LABELS = ("category", "identifier")
CELLS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Encoder:
    """How each column of a table is encoded.

    Attributes
    ----------
    names, kinds : lists of length d
        Each column's label, and "number", "boolean", "category", "date", "constant" or
        "identifier".
    source : int array (m,), non-decreasing
        The column that each encoded column comes from. Constants and identifiers have none.
    scale : float array (d,)
        The column's own units per encoded unit (days for dates); NaN unless a number or a date.
    missing, distinct : int arrays (d,)
        Counts of values in the rows used to fit.
    notes : list of str
        What was assumed about the values.
    sentinels : tuple of (label, value)
        Values that are read as missing in that column.
    """

    names: list[Hashable]
    kinds: list[str]
    source: np.ndarray
    scale: np.ndarray
    missing: np.ndarray
    distinct: np.ndarray
    notes: list[str]
    _scaled: np.ndarray
    _scaler: Scaler
    _missing_shares: dict[int, float]
    _cycles: dict[int, np.ndarray]
    _levels: dict[int, Levels]
    sentinels: Marks = ()

    @property
    def filling_notes(self) -> list[str]:
        """Those of the ``notes`` that say where missing values were filled in."""
        is_scaled = np.isin(np.arange(len(self.names)), self._scaled)
        return _filling_notes(self.names, is_scaled * self.missing)

    def transform(self, X: Any) -> np.ndarray:
        """Encode rows as float32 (n, m). A DataFrame's columns are matched by name."""
        frame = blank_sentinels(_without_attrs(self._align(X)), self.sentinels)
        if len(frame) * len(self.source) > MAX_ENCODED_CELLS:
            raise InputError(
                f"{len(frame):,} rows of {len(self.source):,} encoded columns pass the limit of "
                f"{MAX_ENCODED_CELLS:,} cells; use fewer rows or fewer text columns."
            )
        encoded = np.empty((len(frame), len(self.source)), np.float32)
        first = np.searchsorted(self.source, np.arange(len(self.names) + 1))
        for j, levels in self._levels.items():
            encoded[:, first[j] : first[j + 1]] = levels.apply(frame.iloc[:, j])

        numbers = self._numbers(frame)
        for rows in _slices(len(frame), len(self._scaled)):
            values = _block(numbers.iloc[rows])
            encoded[rows, first[self._scaled]] = self._scaler.apply(values).T
            for j, share in self._missing_shares.items():
                absent = ~np.isfinite(values[np.searchsorted(self._scaled, j)])
                # Imputing took this much variance from the column; the mark gives it back.
                encoded[rows, first[j] + 1] = (absent - share) / np.sqrt(1 - share)
            for j, cycles in self._cycles.items():
                phases = _phases(values[np.searchsorted(self._scaled, j)], cycles[0])
                block = np.nan_to_num(phases - cycles[1:].ravel())
                encoded[rows, first[j + 1] - block.shape[1] : first[j + 1]] = block
        return encoded

    def as_new_rows(self, frame: pd.DataFrame, rows: np.ndarray, encoded: np.ndarray) -> np.ndarray:
        """The ``encoded`` values of some ``rows`` of the fitted frame, had each not been counted.

        A level that is told apart only because a held-out row has it would flatter that row.
        """
        result = encoded
        for j, levels in self._levels.items():
            borderline = np.isin(rows, levels.borderline_rows(frame.iloc[:, j]))
            if borderline.any():
                result = encoded.copy() if result is encoded else result
                result[np.ix_(borderline, self.source == j)] = levels.table[-1]
        return result

    def _align(self, X: Any) -> pd.DataFrame:
        frame = as_frame(X)
        labels = list(frame.columns)
        if labels == self.names:
            return frame
        known = set(labels)
        absent = [name for name in self.names if name not in known]
        if isinstance(X, pd.DataFrame) and not absent:
            return frame[self.names]
        unnamed = self.names == [f"x{j}" for j in range(len(self.names))]
        if isinstance(X, pd.DataFrame) and not unnamed:
            raise InputError(f"The table lacks {listing(absent)}; give every column used to fit.")
        if len(labels) != len(self.names):
            raise InputError(
                f"X has {len(labels)} features, but anidash is expecting {len(self.names)} "
                "features as input; give every column used to fit."
            )
        return frame.set_axis(pd.Index(self.names, tupleize_cols=False), axis=1)

    def _numbers(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The columns that are scaled, all with numeric dtypes."""
        numbers = _take(frame, self._scaled)
        for i, dtype in enumerate(numbers.dtypes):
            kind = self.kinds[self._scaled[i]]
            if kind == "date" or not cells.holds_numbers(dtype):
                column = numbers.iloc[:, i]
                values = cells.to_days(column) if kind == "date" else cells.to_numbers(column)
                text = cells.unread(column, values)
                if len(text) > np.isfinite(values).sum():
                    raise InputError(
                        f"{quoted(column.name)} held {kind}s when fitting but now holds "
                        f"{quoted(text.iloc[0])}; write it as it was then, or leave it empty."
                    )
                numbers.isetitem(i, values)
        return numbers


def fit_encoder(
    frame: pd.DataFrame, scaling: str | None = "robust", sentinels: Marks = ()
) -> Encoder:
    """Decide the kind of each column and how to encode it.

    A kind that `read_table`'s ``types`` left in ``frame.attrs`` is taken as it is.
    """
    if scaling not in SCALINGS:
        raise InputError(f"scaling cannot be {scaling!r}; choose 'robust', 'iqr' or None.")
    names, n = list(frame.columns), len(frame)
    told = frame.attrs.get("types")
    chosen = [told.get(name) if isinstance(told, dict) else None for name in names]
    sentinels = tuple(pair for pair in sentinels if pair[0] in frame.columns)
    frame = blank_sentinels(_without_attrs(frame), sentinels)
    kinds, profiles, cycles, notes = _profile_columns(frame, scaling, chosen)
    missing = n - profiles["present"]
    marked = (missing >= max(5, 0.05 * n)) & (missing < n)
    # A spread of a few units in the last place is rounding, as between 0.3 and 0.1 + 0.2.
    flat = profiles["highest"] - profiles["lowest"] <= 4 * np.spacing(np.abs(profiles["highest"]))

    levels = {}
    for j, name in enumerate(names):
        if kinds[j] == "identifier":
            column = frame.iloc[:, j]
            missing[j] = column.isna().sum()
            profiles["distinct"][j] = n - missing[j]
            with suppress(TypeError, NotImplementedError):  # Lists and dicts have no hash.
                profiles["distinct"][j] = column.nunique()
        elif kinds[j] == "category":
            codes, texts = cells.to_levels(frame.iloc[:, j])
            counts = np.bincount(codes, minlength=len(texts))
            missing[j], profiles["distinct"][j] = counts[texts == ""].sum(), len(texts) - 1
            kinds[j], block = _fit_category(name, texts, counts, notes, chosen[j] == "category")
            if block is not None:
                levels[j] = block
        elif flat[j]:
            kinds[j] = "boolean" if marked[j] and kinds[j] == "number" else "constant"
        elif kinds[j] == "number" and profiles["whole"][j] and chosen[j] != "number":
            kinds[j] = _kind_of_integers(frame, j, profiles[j])

    used = np.array([kind not in SET_ASIDE for kind in kinds])
    used[list(levels)] = False
    scaled = np.flatnonzero(used)
    shares = {int(j): missing[j] / n for j in np.flatnonzero(used & marked)}
    cycles = {j: cycle for j, cycle in cycles.items() if used[j] and cycle.size}
    widths = used.astype(int) + (used & marked)
    for j, cycle in cycles.items():
        widths[j] += cycle[1:].size
    for j, block in levels.items():
        widths[j] = block.width

    measured = [kind in ("number", "date") for kind in kinds]
    n_infinite = used * profiles["infinite"]
    infinite_notes = _cell_notes(names, n_infinite, "infinite value", "counted as missing")
    return Encoder(
        names,
        kinds,
        np.repeat(np.arange(len(names)), widths),
        np.where(measured, profiles["scale"], np.nan),
        missing,
        profiles["distinct"].copy(),
        first_few(notes) + infinite_notes + _filling_notes(names, used * missing),
        scaled,
        Scaler(profiles[scaled]),
        shares,
        cycles,
        levels,
        sentinels,
    )


def describe(frame: pd.DataFrame) -> pd.DataFrame:
    """Each column's kind, and its counts of missing and of distinct values."""
    encoder = fit_encoder(as_frame(frame))
    counts = {"kind": encoder.kinds, "missing": encoder.missing, "distinct": encoder.distinct}
    return pd.DataFrame(counts, index=frame.columns)


def _profile_columns(
    frame: pd.DataFrame, scaling: str | None, chosen: list[str | None]
) -> tuple[list[str], np.ndarray, dict[int, np.ndarray], list[str]]:
    """Sort columns into numbers, dates and categories, and measure the first two."""
    kinds, profiles = ["number"] * frame.shape[1], np.zeros(frame.shape[1], PROFILE)
    cycles, notes = {}, []
    numeric = np.array([cells.holds_numbers(dtype) for dtype in frame.dtypes])
    numeric &= [kind not in LABELS for kind in chosen]
    positions = np.flatnonzero(numeric)
    for part in _slices(len(positions), len(frame)):
        profiles[positions[part]] = profile(_block(_take(frame, positions[part])), scaling)
    for j in np.flatnonzero(~numeric).tolist():
        column = frame.iloc[:, j]
        kinds[j] = str(chosen[j]) if chosen[j] in LABELS else cells.meaning(column)
        if kinds[j] == "date":
            values = cells.to_days(column)
            # Days since 1970 are of no use to a network as they are.
            profiles[j] = profile(values[None], scaling or "robust")[0]
            cycles[j] = _fit_cycles(values[np.isfinite(values)])
        elif kinds[j] == "number":
            values = cells.to_numbers(column)
            profiles[j] = profile(values[None], scaling)[0]
            if len(text := cells.unread(column, values)):
                notes.append(
                    f"{quoted(column.name)} holds numbers, so {counted(len(text), 'cell')} of text "
                    f"({listing(text.unique(), most=3)}) counted as missing."
                )
    return kinds, profiles, cycles, notes


def _kind_of_integers(frame: pd.DataFrame, j: int, column: np.void) -> str:
    if (column["lowest"], column["highest"]) == (0, 1):
        return "boolean"
    counts = column["present"], column["distinct"]
    if 2 * counts[1] > counts[0] and integers_are_identifier(frame.iloc[:, j], *counts):
        return "identifier"
    return "number"


def _fit_category(
    name: Hashable, texts: np.ndarray, counts: np.ndarray, notes: list[str], chosen: bool
) -> tuple[str, Levels | None]:
    filled = texts != ""
    present, distinct = counts[filled].sum(), filled.sum()
    if distinct == 0 or (distinct == 1 and counts.sum() - present < max(2, 0.05 * counts.sum())):
        return "constant", None
    if not chosen and distinct > 2 and text_is_identifier(name, present, distinct):
        if all(cells.FORMATTED.fullmatch(text) for text in texts[filled][:20]):
            notes.append(
                f"{quoted(name)} is text, such as {quoted(texts[filled][0])}; if these are dates "
                "or numbers, convert them, or load the file with read_table."
            )
        return "identifier", None
    levels = fit_levels(texts, counts)
    if distinct > max(MAX_LEVELS, len(levels.texts)):
        notes.append(
            f"{quoted(name)} has {distinct:,} levels; all but the {len(levels.texts)} "
            "most common were pooled."
        )
    truths = not chosen and distinct <= 2 and set(texts[filled]) <= cells.TRUTH.keys()
    return "boolean" if truths else "category", levels


def _phases(days: np.ndarray, periods: np.ndarray) -> np.ndarray:
    """Cosines, then sines; each pair has half the variance of the date itself."""
    angles = 2 * np.pi * days[:, None] / periods
    return np.hstack([np.cos(angles), np.sin(angles)]) / np.sqrt(2)


def _fit_cycles(days: np.ndarray) -> np.ndarray:
    """Rows of periods, mean cosines and mean sines, for the cycles that the dates go round."""
    span = np.ptp(days) if len(days) else 0
    cycles = []
    for period, _ in CYCLES.values():
        if span >= 2 * period:
            phases = _phases(np.sort(days), np.array([period]))
            if phases.var(axis=0).sum() > 0.02:
                cycles.append([period, *phases.mean(axis=0)])
    return np.array(cycles).T


def _filling_notes(names: list[Hashable], missing: np.ndarray) -> list[str]:
    return _cell_notes(names, missing, "missing value", "took the column's mean")


def _cell_notes(names: list[Hashable], counts: np.ndarray, what: str, fate: str) -> list[str]:
    """One note on the cells that ``counts`` counts in each column, or none if there are none."""
    if not counts.any():
        return []
    where = listing([names[j] for j in np.flatnonzero(counts)], most=3)
    return [f"{counted(counts.sum(), what)} in {where} {fate}."]


def _without_attrs(frame: pd.DataFrame) -> pd.DataFrame:
    """pandas copies them for every column that is taken, which is slow if they name thousands."""
    if frame.attrs:
        frame = frame.copy(deep=False)
        frame.attrs = {}
    return frame


def _slices(length: int, breadth: int) -> Iterator[slice]:
    """Pieces of one axis, small enough that their float64 copies cost little memory."""
    step = max(CELLS_AT_ONCE // max(breadth, 1), 1)
    return (slice(start, start + step) for start in range(0, length if breadth else 0, step))


def _take(frame: pd.DataFrame, positions: np.ndarray) -> pd.DataFrame:
    """Some columns, as a view where they are neighbours."""
    if len(positions) and positions[-1] - positions[0] == len(positions) - 1:
        return frame.iloc[:, positions[0] : positions[-1] + 1].copy(deep=False)
    return frame.take(positions, axis=1)


def _block(numbers: pd.DataFrame) -> np.ndarray:
    return numbers.to_numpy(float, na_value=np.nan).T
