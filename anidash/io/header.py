"""Finding the names and the first values among a file's first rows.

The body is the run of rows whose cells agree in type. The names are the fullest row of words above
it, and what lies between the two describes the columns: units, questions, types.
"""

import re
from collections.abc import Collection
from dataclasses import replace
from itertools import groupby

from anidash.errors import InputError
from anidash.io.forms import Form, are_levels, filled, form, is_word
from anidash.io.grid import Header, Row
from anidash.io.options import Options
from anidash.io.sample import RUN, Sample
from anidash.phrases import counted, listing, quoted

BRACKETED = re.compile(r"\{.*\}|\[\D.*\]|\(\D.*\)", re.DOTALL)
NAME = re.compile(r"\w+( \w+)?( ?[(\[].*)?")
RULE = re.compile(r":?-{3,}:?|={3,}")
MOST_DESCRIPTIONS = 12
NO_NAMES = (
    "The first row holds values, not names, so the columns are x1, x2, ...; "
    "the header_row option says where the names are."
)


def find_header(raw: list[Row], options: Options, prose: Collection[int] = ()) -> Header:
    """``prose`` has the places of the rows that were written as sentences or comments."""
    sample = Sample(raw[: options.last_row], options.rows_above)
    if not sample.rows:
        raise InputError("The file is empty; export the table again, with its column names on top.")
    if options.first_row and options.first_row > sample.places[-1] + 1:
        raise InputError(
            f"There are no values from row {options.first_row:,} on; lower the first_row option."
        )
    if options.header_row and options.header_row - 1 not in sample.places:
        raise InputError(
            f"Row {options.header_row:,} is empty; set the header_row option to the row of names."
        )
    if options.header_row:
        return _named(sample, sample.places.index(options.header_row - 1), options)

    if options.transpose:
        at = _first_full_row(sample)
    elif options.first_row:
        at = sum(place < options.rows_above for place in sample.places)
        at = _names_above(sample, at, prose, told=True)
    else:
        at = _names_above(sample, _bound(sample), prose, told=False)
    if options.transpose:
        header = _named(sample, at, options)
    elif options.first_row and sample.places[at] >= options.rows_above:
        header = _unnamed(sample, at, [])
    elif options.first_row or not sample.figures or sample.votes(at)[1]:
        at = _lowest_tier(sample, at, options)
        header = _named(sample, at, options)
    elif at + 1 < len(sample.rows) and sample.is_data(at):
        header = _unnamed(sample, at, [NO_NAMES])
    else:
        header = _named(sample, at, options)
        if at + 1 < len(sample.rows):
            header.notes.insert(
                0,
                f"Took the first row ({listing(filled(header.names), most=3)}) as column names; "
                f"if it holds values, set the first_row option to {sample.places[at] + 1}.",
            )
    if not at:
        return header
    note = (
        f"Skipped {counted(at, 'row')} above the names, starting with "
        f"{quoted(' '.join(filled(sample.rows[0])))}; "
        "the header_row option says where the names are."
    )
    return replace(header, notes=[note, *header.notes])


def _first_full_row(sample: Sample) -> int:
    """Where records run across, types agree along rows, so only the width tells a title."""
    rows = range(len(sample.rows))
    return next((i for i in rows if not sample.is_title(i) and not sample.overhangs(i)), 0)


def _bound(sample: Sample) -> int:
    """The place that the names must lie above."""
    if not sample.figures:
        return _first_full_row(sample) + 1
    for i in range(sample.body + RUN, (len(sample.rows) + 1) // 2):
        if sample.after_gap(i) and _is_names(sample, i) and sample.rows[i] not in sample.rows[:i]:
            upper = [k for k in range(sample.body) if _is_names(sample, k)]
            if upper:
                raise _doubt(sample, upper[0], i)
            return i + 1
    return sample.body


def _is_names(sample: Sample, i: int) -> bool:
    """Whether the row has a word of its own over every column."""
    words = {sample.rows[i][j] for j in sample.used if form(sample.rows[i][j]) > Form.FIGURE}
    return len(words) == len(sample.used) and not sample.recurs(i)


def _doubt(sample: Sample, upper: int, lower: int) -> InputError:
    first, second = (
        f"row {sample.places[i] + 1} ({listing(filled(sample.rows[i]), most=2)})"
        for i in (upper, lower)
    )
    return InputError(
        f"The column names could be in {first} or in {second}; set the header_row option."
    )


def _names_above(sample: Sample, bound: int, prose: Collection[int], told: bool) -> int:
    """The row of names; with none above ``bound``, the first row that is as wide as the table."""
    scores: dict[int, tuple[bool, int, int, int]] = {}
    section = 0
    for i in range(bound):
        section += sample.after_gap(i)
        row, (fits, words) = sample.rows[i], sample.votes(i)
        # What lies right above the values and reaches their last column is no title.
        reaches = i == bound - 1 and len(filled(row)) > 1 and is_word(row[sample.used[-1]])
        if sample.is_title(i) and not (reaches and not filled(row)[0].endswith(":")):
            continue
        numbered = fits > 1 and not words and not scores and not sample.is_data(i)
        if words or numbered or not sample.figures or (told and not scores):
            cells = [row[j] for j in sample.used]
            names = filled(cells) if numbered else [c for c in cells if form(c) > Form.FIGURE]
            # A name that is repeated over its neighbours is that of a group.
            runs = len(list(groupby(names)))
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


def _among_equals(sample: Sample, rows: list[int]) -> int:
    """Of several rows that could be the names the first is, if the others can describe them."""
    first, last = rows[0], rows[-1]
    figures = [i for i in range(first + 1, last) if sample.votes(i)[0]]
    if any(map(sample.is_values, figures)):
        raise _doubt(sample, first, last)
    if figures:
        return _among_equals(sample, [i for i in rows if i > figures[-1]])
    # Settings and their values are two columns wide, just as this table is.
    cells = filled(sample.rows[last])
    named = len(rows) > 2 or len("".join(cells)) > 6
    if len(sample.used) == 2 and first < last and named and all(map(NAME.fullmatch, cells)):
        raise _doubt(sample, first, last)
    return first


def _lowest_tier(sample: Sample, at: int, options: Options) -> int:
    """A name that spans several columns leaves blanks, which the row under it fills."""
    while at + 2 < len(sample.rows) and sample.places[at + 1] + 1 != options.first_row:
        upper, lower = sample.rows[at : at + 2]
        spanned = [j for j in sample.used[1:] if not upper[j] and j in sample.figures]
        if not spanned or sample.votes(at + 1)[0] or not all(is_word(lower[j]) for j in spanned):
            break
        at += 1
    return at


def _unnamed(sample: Sample, at: int, notes: list[str]) -> Header:
    used = set(sample.used)
    width = max(sample.lengths[at], sample.used[-1] + 1)
    names = [f"x{j + 1}" * (j in used) for j in range(width)]
    return Header(names, None, sample.places[at], [], notes)


def _named(sample: Sample, at: int, options: Options) -> Header:
    place, names = sample.places[at], sample.rows[at][: sample.lengths[at]]
    if options.transpose:
        return Header([*names, *[""] * (sample.length - len(names))], place, place)
    for i in range(at - 1, -1, -1):
        upper = sample.rows[i]
        tier = sample.lengths[i] == len(names) and len(filled(upper)) > 1
        if not tier or sample.after_gap(i + 1) or not all(map(is_word, filled(upper))):
            break
        names = [name or above for name, above in zip(names, upper, strict=False)]
    if options.first_row:
        between = [i for i, p in enumerate(sample.places) if place <= p < options.rows_above]
        top = [sample.rows[i] for i in between[:MOST_DESCRIPTIONS] if not sample.votes(i)[0]]
        return Header(names, place, options.rows_above, top)

    last = _last_description(sample, at)
    if _names_the_rest(sample, at):
        names = [name or lower for name, lower in zip(names, sample.rows[at + 1], strict=False)]
        last = max(last, at + 1)
    skipped, notes = sample.rows[at + 1 : last + 1], []
    if skipped:
        notes.append(
            f"Skipped {counted(len(skipped), 'row')} of units or descriptions under the names "
            f"({listing(dict.fromkeys(filled(skipped[0])), most=4)}); the first_row option says "
            "where the values start."
        )
    if any(_labels_the_columns(sample, row) for row in skipped):
        notes.append(
            "The columns seem to fall into groups, as samples do; if each column is a sample, "
            "set the transpose option (transpose=True) to get a row for each."
        )
    return Header(names, place, sample.places[last] + 1, sample.rows[at : last + 1], notes)


def _names_the_rest(sample: Sample, at: int) -> bool:
    """Whether the next row has no figure, and a word under each blank that a wide name leaves.

    A survey puts the choices under a question so, and the answers then repeat those very words.
    """
    blanks = [j for j in sample.used[1:] if not sample.rows[at][j]]
    if not (blanks and sample.figures) or at + 3 >= len(sample.rows) or sample.votes(at + 1)[0]:
        return False
    return all(is_word(sample.rows[at + 1][j]) for j in blanks)


def _last_description(sample: Sample, at: int) -> int:
    """The last row under the names in which nothing agrees with its column."""
    last = at
    for i in range(at + 1, min(at + 1 + MOST_DESCRIPTIONS, len(sample.rows) - 2)):
        cells, (fits, words) = filled(sample.rows[i]), sample.votes(i)
        if fits or sample.recurs(i):
            break
        strangers = sample.strangers(i)
        only_over_figures = len(cells) == sum(bool(sample.rows[i][j]) for j in sample.figures)
        if (
            (words and (words + strangers > 1 or only_over_figures))
            or (only_over_figures and set(cells) == {"-"})
            or all(map(RULE.fullmatch, cells))
            or (last > at and words + strangers and len(cells) < len(sample.used))
            or (strangers > 1 and len(cells) == len(sample.used) and _has_no_rare_level(sample, i))
            or (len(cells) > 1 and _all_bracketed(sample, i))
        ):
            last = i
    return last


def _has_no_rare_level(sample: Sample, i: int) -> bool:
    """If other rows have levels of their own, so may the first."""
    columns = [list(cells) for cells in zip(*sample.below(i), strict=True)]
    levels = [cells for cells in columns if are_levels(cells) and len(cells) >= 10]
    return sum(all(cells.count(c) > 1 for c in set(filled(cells))) for cells in levels) > 1


def _all_bracketed(sample: Sample, i: int) -> bool:
    row, last = (all(map(BRACKETED.fullmatch, filled(sample.rows[k]))) for k in (i, -1))
    return row and not last


def _labels_the_columns(sample: Sample, row: Row) -> bool:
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
