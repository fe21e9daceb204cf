"""CSV, TSV and other text with a row on each line."""

import csv
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import TextIO

import numpy as np
import pyarrow as pa

from anidash.errors import InputError
from anidash.io.cutting import IN_QUOTES, Cutter, and_further, rows_of
from anidash.io.forms import is_figure
from anidash.io.grid import Cells, Grid, Row
from anidash.io.header import find_header
from anidash.io.limits import MAX_COLUMNS, check_shape
from anidash.io.options import Options
from anidash.io.sample import SAMPLE_ROWS
from anidash.io.separators import SEPARATORS, find_separator, parts_evenly

BATCH_CHARACTERS = 4_000_000
LONGEST_LINE = 200 * MAX_COLUMNS
ONE_COLUMN = "Read the file as one column, since it has one name; if it has more, name them all."


def first_lines(text: TextIO, above: int) -> list[str]:
    """The ``above`` lines that precede the values, and enough more to judge the layout."""
    lines: list[str] = []
    size = 0
    while len(lines) < above + SAMPLE_ROWS and (size < 200_000 or len(lines) < above + 12):
        line = text.readline(LONGEST_LINE)
        if len(line) == LONGEST_LINE:
            raise InputError(
                f"Line {len(lines) + 1} is longer than the limit of {LONGEST_LINE:,} characters; "
                "save the table with one row on each line."
            )
        if not line:
            break
        lines.append(line if lines else line.removeprefix("\ufeff"))
        size += len(line)
    return lines


def read_delimited(lines: list[str], text: TextIO, options: Options) -> Grid:
    """The cells of a text file, whose `first_lines` have been taken from it."""
    told = re.fullmatch(r'"?sep=([^\w"\n])"?[,;\s]*', lines[0]) if lines else None
    if told:
        lines[0] = "\n"
    top = (options.header_row or 1) - 1
    found = told[1] if told else find_separator(lines[top : options.last_row])
    separator = found or ";"
    sample, ends = _first_rows(lines, text, separator, options)
    _refuse_quoted_lines(sample)
    prose = _prose(sample, [lines[end] for end in ends[:-1]], separator)
    header = find_header(sample, options, prose)
    if header.place is not None and not options.transpose:
        header = replace(header, names=_with_row_labels(header.names, sample[header.start :]))

    width = len(header.names)
    cutter = Cutter(separator, header.names, ends[header.start], header.start, options.last_row)
    pieces: list[list[pa.Array]] = [[] for _ in range(width)]
    numbers, n_rows = [np.empty(0, int)], 0
    # Each batch costs a call for each column, so wide tables take longer ones.
    size = max(BATCH_CHARACTERS, 4000 * width)
    block = "".join(lines[ends[header.start] :]) + text.read(size) + text.readline()
    while block and not cutter.done:
        columns, batch = cutter.cut(block, text)
        numbers.append(batch)
        n_rows += len(batch)
        check_shape(*((width - 1, n_rows) if options.transpose else (n_rows, width)))
        for piece, column in zip(pieces, columns, strict=True):
            piece.append(column)
        block = text.read(size) + text.readline()
    cells = [Cells(pa.chunked_array(piece, pa.string())) for piece in pieces]
    notes = [ONE_COLUMN] * (found is None) + header.notes + cutter.notes()
    return Grid(header, cells, np.concatenate(numbers), notes, separator)


def _first_rows(
    lines: list[str], text: TextIO, separator: str, options: Options
) -> tuple[list[Row], list[int]]:
    """The rows that the lines begin, and the number of lines before each and after the last."""
    reader, count = rows_of(and_further(lines, text), separator), len(lines)
    sample: list[Row] = []
    ends = [0]
    # The strict pass will report a fault with its line.
    with suppress(csv.Error, StopIteration):
        while ends[-1] < count or len(sample) < options.rows_above + 12:
            sample.append(next(reader))
            check_shape(0, 0 if options.transpose else len(sample[-1]))
            ends.append(reader.line_num)
    return sample, ends


def _refuse_quoted_lines(sample: list[Row]) -> None:
    if all(len(row) < 2 for row in sample):
        cells = [row[0] for row in sample if row]
        if any(parts_evenly(cells, each) for each in SEPARATORS):
            raise InputError(f"Each line {IN_QUOTES}")


def _prose(sample: list[Row], lines: list[str], separator: str) -> set[int]:
    """The places of comments and sentences. A comment that could name the columns is cut to fit."""
    late = [i for i in range(len(sample) // 2, len(sample)) if sample[i] and lines[i][0] != "#"]
    if not late:
        return set()
    width = Counter(len(sample[i]) for i in late).most_common(1)[0][0]
    last = next(i for i in late if len(sample[i]) == width)
    places = set()
    if separator != " " and f"{separator} " not in lines[last]:
        sentence = re.compile(r'[^"]*\w \w[^"]*')
        places = {
            i for i in range(last) if f"{separator} " in lines[i] and sentence.fullmatch(lines[i])
        }
    # '#' is also short for "number of", but only over whole numbers.
    counts = all(sample[i][0].strip().isdigit() for i in late) or not is_figure(sample[last][0])
    for i, line in enumerate(lines[:last]):
        if line.strip() and not line.startswith("#"):
            break
        if not line.strip() or (len(sample[i]) == width and (counts or sample[i][0] == "#")):
            continue
        places.add(i)
        bare = line.lstrip("#").strip()
        cuts = [next(rows_of(iter([bare]), separator), []), re.split(r"[\s,;]+", bare)]
        fitting = (cut for cut in cuts if len(cut) == width and not cut[0].endswith(":"))
        sample[i] = next(fitting, [line])
    return places


def _with_row_labels(names: Row, body: list[Row]) -> Row:
    """R writes no cell at all above its row labels."""
    body = [row for row in body if row]
    if len(body) < 2 or not all(
        len(row) == len(names) + 1 and row[-1].strip() for row in body[:-1]
    ):
        return names
    labels = [row[0] for row in body]
    counts_rows = labels == [str(i + 1) for i in range(len(labels))]
    named = len(set(labels)) == len(labels) and not any(map(is_figure, labels))
    # A row that is longer because of a decimal comma ends in digits, as these may.
    return (
        ["", *names] if counts_rows or (named and any("." in cell for cell in body[0])) else names
    )
