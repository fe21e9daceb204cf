"""Finding the names and the first values among a file's first rows.

The body is the run of rows whose cells agree in type. The names are the fullest row of words above
it. A row between the two is skipped only if it plainly describes the columns, with units, questions
or types. Where a row could be either, the user is asked.
"""

import re
from collections.abc import Collection
from dataclasses import replace
from itertools import groupby

from anidash.errors import InputError
from anidash.io.grid import HeaderRows, Row
from anidash.io.numbers import UNIT
from anidash.io.options import Options
from anidash.io.sample import CellForm, FirstRows, are_levels, filled, form, is_word
from anidash.phrases import counted, listing, option, quoted

SENTENCE = re.compile(r"\{.*\}|\[\D.*\]|\(\D.*\)|.*\w.*\?|(\S+ ){4}.*", re.DOTALL)
ROLE = re.compile(
    r"(?i)continuous|discrete|nominal|numeric|number|string|text|float\d*|double|int(eger|\d*)"
    r"|class|meta|c|avg|smp|tot"
)
RULE = re.compile(r":?-{3,}:?|={3,}")
MAX_DESCRIPTIONS = 12


def find_header(raw: list[Row], options: Options, prose: Collection[int] = ()) -> HeaderRows:
    """``prose`` has the places of the rows that were written as sentences or comments."""
    sample = FirstRows(raw[: options.last_row], options.rows_above)
    if not sample.rows:
        raise InputError("The file is empty; export the table again, with its column names on top.")
    if options.first_row and options.first_row > sample.places[-1] + 1:
        raise InputError(
            f"There are no values from row {options.first_row:,} on; lower {option('first_row')}."
        )
    if options.header_row and options.header_row - 1 not in sample.places:
        raise InputError(
            f"Row {options.header_row:,} is empty; set {option('header_row')} to the row of names."
        )
    if options.header_row:
        return _named(sample, sample.places.index(options.header_row - 1), options)

    if options.transpose:
        at = _first_full_row(sample)
    elif options.first_row:
        at = sum(place < options.rows_above for place in sample.places)
        at = _names_above(sample, at, prose, told=True)
    else:
        bound = sample.body if sample.figures else _first_full_row(sample) + 1
        at = _names_above(sample, bound, prose, told=False)
    if options.transpose:
        header = _named(sample, at, options)
    elif options.first_row and sample.places[at] >= options.rows_above:
        header = _unnamed(sample, at, [])
    elif not (options.first_row or sample.figures) and _holds_levels(sample, at):
        header = _unnamed(sample, at, [_no_names()])
    elif options.first_row or not sample.figures or sample.votes(at)[1]:
        at = _lowest_tier(sample, at, options)
        header = _named(sample, at, options)
    elif at + 1 < len(sample.rows) and sample.is_data(at):
        header = _unnamed(sample, at, [_no_names()])
    else:
        header = _named(sample, at, options)
        if at + 1 < len(sample.rows):
            header.notes.insert(
                0,
                f"Took the first row ({listing(filled(header.names), most=3)}) as column names; "
                f"if it holds values, set {option('first_row')} to {sample.places[at] + 1}.",
            )
    if not at:
        return header
    note = (
        f"Skipped {counted(at, 'row')} above the names, starting with "
        f"{quoted(' '.join(filled(sample.rows[0])))}; {option('header_row')} says where the names "
        "are."
    )
    return replace(header, notes=[note, *header.notes])


def _first_full_row(sample: FirstRows) -> int:
    """Where records run across, types agree along rows, so only the width tells a title."""
    rows = range(len(sample.rows))
    return next((i for i in rows if not sample.is_title(i) and not sample.overhangs(i)), 0)


def _holds_levels(sample: FirstRows, at: int) -> bool:
    """In a table of words alone: whether most of the row's words come again in their columns."""
    row = sample.rows[at]
    others = [other for other in sample.rows[at + 1 :] if other != row]
    again = sum(any(other[j] == row[j] for other in others) for j in sample.used if row[j])
    return 2 * again > len(sample.used)


def _doubt(sample: FirstRows, upper: int, lower: int) -> InputError:
    first, second = (
        f"row {sample.places[i] + 1} ({listing(filled(sample.rows[i]), most=2)})"
        for i in (upper, lower)
    )
    return InputError(
        f"The column names could be in {first} or in {second}; set {option('header_row')}."
    )


def _names_above(sample: FirstRows, bound: int, prose: Collection[int], told: bool) -> int:
    """The row of names; with none above ``bound``, the first row that is as wide as the table."""
    scores: dict[int, tuple[bool, int, int, int]] = {}
    section, described = 0, set[int]()
    for i in range(bound):
        section += sample.after_gap(i)
        row, (fits, words) = sample.rows[i], sample.votes(i)
        # What lies right above the values and reaches their last column is no title.
        reaches = i == bound - 1 and len(filled(row)) > 1 and is_word(row[sample.used[-1]])
        if sample.is_title(i) and not (reaches and not filled(row)[0].endswith(":")):
            continue
        if i - 1 in described and _describes(sample, i) and not sample.after_gap(i):
            described.add(i)
            continue
        numbered = fits > 1 and not words and not scores and not sample.is_data(i)
        if words or numbered or not sample.figures or (told and not scores):
            cells = [row[j] for j in sample.used]
            names = filled(cells) if numbered else [c for c in cells if form(c) > CellForm.FIGURE]
            # A name that is repeated over its neighbours is that of a group.
            runs = len(list(groupby(names)))
            if len(set(names)) == len(cells) and sample.places[i] not in prose:
                described.add(i)
            scores[i] = (not sample.overhangs(i), len(names) + len(set(names)), runs, section)
    first = next(iter(scores), None)
    if first is None:
        if told:
            return bound
        return next((i for i in range(len(sample.rows)) if not sample.is_title(i)), 0)

    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    best = next(i for i in ranked if i == first or not sample.recurs(i))
    equals = [
        i
        for i in scores
        if i >= best
        and scores[i] == scores[best]
        and (i == best or not (sample.recurs(i) or sample.rows[i] == sample.rows[best]))
    ]
    return _among_equals(sample, [i for i in equals if sample.places[i] not in prose] or equals)


def _among_equals(sample: FirstRows, rows: list[int]) -> int:
    """Of several rows that could be the names, the one under any settings; else a question."""
    figures = [i for i in range(rows[0] + 1, rows[-1]) if sample.votes(i)[0]]
    if figures and not any(map(sample.is_values, figures)):
        return _among_equals(sample, [i for i in rows if i > figures[-1]])
    if len(rows) > 1 and len(sample.used) > 1:
        raise _doubt(sample, rows[0], rows[-1])
    return rows[0]


def _lowest_tier(sample: FirstRows, at: int, options: Options) -> int:
    """A name that spans several columns leaves blanks, which the row under it fills."""
    while at + 2 < len(sample.rows) and sample.places[at + 1] + 1 != options.first_row:
        upper, lower = sample.rows[at : at + 2]
        spanned = [j for j in sample.used[1:] if not upper[j] and j in sample.figures]
        if not spanned or sample.votes(at + 1)[0] or not all(is_word(lower[j]) for j in spanned):
            break
        at += 1
    return at


def _unnamed(sample: FirstRows, at: int, notes: list[str]) -> HeaderRows:
    used = set(sample.used)
    width = max(sample.lengths[at], sample.used[-1] + 1)
    names = [f"x{j + 1}" if j in used else "" for j in range(width)]
    return HeaderRows(names, None, sample.places[at], [], notes)


def _named(sample: FirstRows, at: int, options: Options) -> HeaderRows:
    place, names = sample.places[at], sample.rows[at][: sample.lengths[at]]
    if options.transpose:
        return HeaderRows([*names, *[""] * (sample.length - len(names))], place, place)
    for i in range(at - 1, -1, -1):
        upper = sample.rows[i]
        tier = sample.lengths[i] == len(names) and len(filled(upper)) > 1
        if not tier or sample.after_gap(i + 1) or not all(map(is_word, filled(upper))):
            break
        names = [name or above for name, above in zip(names, upper, strict=False)]
    if options.first_row:
        between = [i for i, p in enumerate(sample.places) if place <= p < options.rows_above]
        top = [sample.rows[i] for i in between[:MAX_DESCRIPTIONS] if not sample.votes(i)[0]]
        return HeaderRows(names, place, options.rows_above, top)

    if two_tiers := _names_the_rest(sample, at):
        names = [name or lower for name, lower in zip(names, sample.rows[at + 1], strict=False)]
    last = _last_description(sample, at + two_tiers)
    skipped, notes = sample.rows[at + 1 : last + 1], []
    if skipped:
        notes.append(
            f"Skipped {counted(len(skipped), 'row')} of units or descriptions under the names "
            f"({listing(dict.fromkeys(filled(skipped[0])), most=4)}); {option('first_row')} says "
            "where the values start."
        )
    if any(_labels_the_columns(sample, row) for row in skipped):
        notes.append(
            "The columns seem to fall into groups, as samples do; if each column is a sample, "
            f"set {option('transpose')} to get a row for each."
        )
    return HeaderRows(names, place, sample.places[last] + 1, sample.rows[at : last + 1], notes)


def _names_the_rest(sample: FirstRows, at: int) -> bool:
    """Whether the next row has no figure, and a word under each blank that a wide name leaves.

    A survey puts the choices under a question so, and the answers then repeat those very words.
    """
    blanks = [j for j in sample.used[1:] if not sample.rows[at][j]]
    if not (blanks and sample.figures) or at + 3 >= len(sample.rows) or sample.votes(at + 1)[0]:
        return False
    return all(is_word(sample.rows[at + 1][j]) for j in blanks)


def _last_description(sample: FirstRows, at: int) -> int:
    """The last of the rows under the names that describe the columns."""
    for i in range(at + 1, min(at + 1 + MAX_DESCRIPTIONS, len(sample.rows) - 1)):
        if _describes(sample, i):
            continue
        over = [sample.rows[i][j] for j in sample.figures]
        if len(set(over)) > 1 and all(map(is_word, over)) and not sample.recurs(i):
            row = sample.places[i] + 1
            raise InputError(
                f"Row {row} ({listing(filled(sample.rows[i]), most=3)}) could be a record or "
                f"describe the columns; set {option('first_row')} to {row} or {row + 1}."
            )
        return i - 1
    return max(at, min(at + MAX_DESCRIPTIONS, len(sample.rows) - 2))


def _describes(sample: FirstRows, i: int) -> bool:
    """Whether a row has no figure or level, and holds units, types or questions."""
    row, (fits, words) = sample.rows[i], sample.votes(i)
    cells, over = filled(row), [row[j] for j in sample.figures]
    if fits or sample.recurs(i):
        return False
    if all(map(RULE.fullmatch, cells)) or all(map(ROLE.fullmatch, cells)) or set(cells) == {"-"}:
        return True
    if not words:
        is_sentence, last = (all(map(SENTENCE.fullmatch, filled(sample.rows[k]))) for k in (i, -1))
        return is_sentence and not last and len(cells) > 1
    labels = [row[j] for j in sample.always if j not in sample.figures]
    return (
        (bool(labels) and not any(labels))
        or 3 * sum(bool(UNIT.fullmatch(c) or ROLE.fullmatch(c)) for c in over) >= words
        or any(map(SENTENCE.fullmatch, over))
        or _labels_the_columns(sample, row)
    )


def _labels_the_columns(sample: FirstRows, row: Row) -> bool:
    """Whether the row is a named variable with a few levels, above rows that are named figures."""
    first, *rest = sample.used
    cells = [row[j] for j in rest]
    named = first not in sample.figures and is_word(row[first])
    return (
        named
        and all(j in sample.figures for j in rest)
        and len(set(cells)) > 1
        and are_levels(cells)
    )


def _no_names() -> str:
    return (
        "The first row holds values, not names, so the columns are x1, x2, ...; "
        f"{option('header_row')} says where the names are."
    )
