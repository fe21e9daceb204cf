"""Reading a column of new rows as the decision's own column was read.

Every front goes through these functions. Each gives the column, and notes on what it changed or
could not map.
"""

from collections.abc import Collection
from contextlib import suppress

import numpy as np
import pandas as pd

from anidash.checks.sentinels import is_usual_code
from anidash.data import cells
from anidash.data.cells import blank_sentinels
from anidash.decision.profiles import MIN_PLAIN, Profile
from anidash.io.chosen import NO, YES
from anidash.io.words import NO_TEXT, NO_VALUE, TRUTH, case_has_meaning, spelling_key
from anidash.phrases import counted, listing, quoted

Read = tuple[pd.Series, list[str]]


def with_known_levels(column: pd.Series, levels: Collection[str]) -> Read:
    """Other spellings of the ``levels`` become those, and words for a gap become gaps."""
    codes, texts = cells.to_levels(column)
    known = set(levels)
    meant = {text: _meant(text, known) for text in texts.tolist() if text and text not in known}
    if not (meant := {text: level for text, level in meant.items() if level != text}):
        return column, []
    spelled = np.array([meant.get(text, text) or None for text in texts], object)
    changed = np.array([text in meant for text in texts])[codes]
    result = column.astype(object).mask(changed, spelled[codes])
    # Only other letters are news. Gaps, truths and numbers are written in many ways.
    respelled = [
        (text, level) for text, level in meant.items() if spelling_key(text) == spelling_key(level)
    ]
    return result, [
        f"In {quoted(column.name)}, read {quoted(text)} as {quoted(level)}."
        for text, level in respelled[:1]
    ]


def _meant(text: str, levels: set[str]) -> str:
    """The level that a text stands for; "" for a gap; or else the text itself."""
    key = spelling_key(text)
    same = [
        level
        for level in levels
        if spelling_key(level) == key and not case_has_meaning(text, level)
    ]
    if all(level.lower() in (*YES, *NO) for level in levels):
        side = YES if key in YES else NO if key in NO else ()
        same = [level for level in levels if level.lower() in side]
    with suppress(ValueError):
        same += [level for level in levels if level == cells.spell_level(float(text))]
    if len(set(same)) == 1:
        return same[0]
    truths = levels <= TRUTH.keys()
    return "" if text.lower() in (NO_VALUE if truths else NO_TEXT) else text


def as_flags(column: pd.Series) -> pd.Series:
    """A column that was fitted as 0 and 1, or as booleans, and now holds words such as Y and N."""
    if cells.holds_numbers(column.dtype):
        return column
    codes, texts = cells.to_levels(column)
    truths = np.array(
        [1.0 if text.lower() in YES else 0.0 if text.lower() in NO else np.nan for text in texts]
    )
    is_word = ~np.isnan(truths[codes])
    return (
        column.astype(object).mask(is_word, truths[codes]).infer_objects()
        if is_word.any()
        else column
    )


def without_new_codes(column: pd.Series, profile: Profile) -> Read:
    """A usual code for "missing", such as −999, is missing if it lies far outside the range."""
    if profile.kind != "number" or profile.literal or profile.moves_on:
        return column, []
    values, low, high = cells.to_numbers(column), profile.lowest, profile.highest
    reach = np.where(np.abs(values) < 10, 1, 0.5) * (high - low)
    negative = (values < 0) & (low >= 0) & (profile.whole | (values < -10))
    rows = np.flatnonzero((values <= low - reach) | (values >= high + reach) | negative)
    coded = rows[is_usual_code(values[rows])]
    # Among many other far values, it is a change of units and no code.
    if not len(coded) or 2 * len(coded) < len(rows) - MIN_PLAIN or low == high:
        return column, []
    found = " and ".join(f"{code:.7g}" for code in np.unique(values[coded]))
    note = (
        f"In {quoted(column.name)}, {found} was taken to mean missing, in "
        f"{counted(len(coded), 'cell')}."
    )
    return blank_sentinels(
        column.to_frame(), tuple((column.name, code) for code in np.unique(values[coded]).tolist())
    ).iloc[:, 0], [note]


def unknown_levels(column: pd.Series, profile: Profile) -> list[str]:
    """A note, if levels that the model does not know are commoner than rare ones were."""
    unknown = profile.read(column) < 0
    if not unknown.any() or unknown.mean() <= 2 * profile.rare + (profile.rare > 0) / np.sqrt(
        len(column)
    ):
        return []
    examples = listing(pd.unique(column[unknown].astype(str)), most=3)
    rows = counted(int(unknown.sum()), "row")
    return [
        f"{quoted(column.name)} has categories that the model does not know in {rows}: {examples}."
    ]


def unreadable_cells(column: pd.Series, profile: Profile) -> list[str]:
    """A note, if a column of numbers or dates holds something else, such as "<0.5" or infinity."""
    if not len(texts := cells.unread(column, profile.read(column))):
        return []
    return [
        f"In {quoted(column.name)}, {counted(len(texts), 'cell')} could not be read as a "
        f"{profile.kind} and counted as missing: {listing(texts.unique(), most=3)}."
    ]
