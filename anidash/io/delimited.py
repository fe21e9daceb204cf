"""CSV, TSV and other text with a row on each line."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa

from anidash.errors import InputError
from anidash.io.grid import Cells, Grid, HeaderRows, Row
from anidash.io.header import find_header
from anidash.io.limits import MAX_COLUMNS, check_shape
from anidash.io.options import Options
from anidash.io.sample import SAMPLE_ROWS, is_figure
from anidash.io.splitting import (
    check_quotes,
    find_separator,
    split_columns,
    split_rows,
    standardised,
)
from anidash.phrases import counted, option, quoted

LONGEST_LINE = 200 * MAX_COLUMNS
ONE_COLUMN = "Read the file as one column, since it has one name; if it has more, name them all."
IN_QUOTES = (
    "is in quotes as a whole, which makes it one cell; split the text into columns in a "
    "spreadsheet and save it again."
)


def first_lines(content: bytes, above: int) -> list[str]:
    """The ``above`` lines that precede the values, and enough more to judge the layout."""
    lines: list[str] = []
    start = 0
    while start < len(content) and len(lines) < above + (SAMPLE_ROWS if start < 200_000 else 12):
        end = content.find(b"\n", start) + 1 or len(content)
        if end - start > LONGEST_LINE:
            raise InputError(
                f"Line {len(lines) + 1} is longer than the limit of {LONGEST_LINE:,} characters; "
                "save the table with one row on each line."
            )
        lines.append(content[start:end].decode())
        start = end
    return lines


def read_delimited(content: bytes, options: Options) -> Grid:
    """The cells of UTF-8 text."""
    found = options.separator
    if told := re.match(r'"?sep=([^\w"\n])"?[,;\t ]*\n', content[:1000].decode(errors="ignore")):
        content, found = content[len(told[0].encode()) - 1 :], found or told[1]
    # A row above the values may span several lines.
    lines = first_lines(content, 2 * options.rows_above)
    found = found or find_separator(lines[(options.header_row or 1) - 1 : options.last_row])
    separator = found or ";"
    sample = split_rows("".join(lines), separator)
    if all(len(row) < 2 for row in sample) and any(line.startswith('"') for line in lines):
        inner = [row[0] + "\n" for row in sample if row]
        if not options.separator and _is_table(inner):
            raise InputError(f"Each line {IN_QUOTES}")
    header = find_header(sample, options, _prose(sample, separator))
    body = [row for row in sample[header.start : options.last_row] if row]
    if header.place is not None and not options.transpose:
        header = replace(header, names=_with_row_labels(header.names, body))
    usual = Counter(map(len, body)).most_common(1)[0][0] if body else 1
    columns, numbers, notes = _body(content, separator, header, usual, options)
    notes = header.notes + notes if found else [ONE_COLUMN, *header.notes, *notes]
    return Grid(header, columns, numbers, notes, separator)


def _is_table(lines: list[str]) -> bool:
    """Whether the cells of a lone column are names over rows, all of one width."""
    separator = find_separator(lines)
    rows = split_rows("".join(lines), separator) if separator not in (None, " ", ":") else []
    return len(rows) > 2 and len(rows[0]) > 1 and len(set(map(len, rows))) == 1


def _body(
    content: bytes, separator: str, header: HeaderRows, usual: int, options: Options
) -> tuple[list[Cells], np.ndarray, list[str]]:
    """The columns under the names, each row's number, and notes. Most rows are ``usual`` wide."""
    content, mark = standardised(content, separator)
    table, numbers, odd = split_columns(content, mark, usual, header.start, options)
    n_rows = header.start + len(numbers) + len(odd)
    if b'"' in content and (n_rows < content.count(b"\n") or content.count(b'"') % 2):
        check_quotes(content, mark, options.last_row)

    def line_of(number: int) -> int:
        return content.count(b"\n", 0, content.find(f"\n{odd[number]}".encode()) + 1) + 1

    width, notes = len(header.names), []
    columns = [
        *table.columns,
        *[pa.chunked_array([[""] * len(numbers)], pa.string())] * (width - usual),
    ]
    for extra in columns[width:]:
        if len(beyond := np.flatnonzero(~Cells.of_text(extra).equal(""))):
            row = [column[beyond[0]].as_py() for column in columns]
            raise _too_wide(row, numbers[beyond[0]], header.names, separator)
    named = max((j + 1 for j, name in enumerate(header.names) if name), default=0)
    short = [int(numbers[0])] * len(numbers) if usual < named and len(numbers) else []

    check_shape(len(numbers) + len(odd), 0 if options.transpose else width)
    mended, comments = {}, []
    for number, row in zip(odd, split_rows("\n".join(odd.values()), mark), strict=True):
        if row[0] == "#" or row[0].startswith("# "):
            comments.append(number)
            continue
        if any(map(str.strip, row[named:])) and len(row) > width:
            raise _too_wide(row, line_of(number), header.names, separator)
        # A spreadsheet that opened a row in one cell saves it so. A sentence has spaces.
        whole = len(row) == 1 < width and (f"{separator} " not in row[0] or '"' in row[0])
        if whole and separator != " " and len(split_rows(row[0] + "\n", separator)[0]) == width:
            raise InputError(
                f"Line {line_of(number)} {IN_QUOTES} If it is a remark, set {option('last_row')} "
                "above it."
            )
        if 1 < len(row) < named and any(map(str.strip, row)):
            short.append(number if short else line_of(number))
        mended[number] = (row + [""] * width)[:width]
    if short:
        notes.append(
            f"{counted(len(short), 'row')} had too few cells, first on line {short[0]}; "
            "the last columns were taken to be the missing ones."
        )
    if comments:
        notes.append(
            f"Skipped {counted(len(comments), 'comment')} starting with '#', first on line "
            f"{line_of(comments[0])}."
        )

    bare = content.isascii() and not any(c in content for c in b' "\t\0\x1a' if c != ord(mark))
    numbers = np.concatenate([numbers, np.array(list(mended), int)])
    order = np.argsort(numbers, kind="stable")
    del table, columns[width:]
    for j, more in enumerate(zip(*mended.values(), strict=True)):
        columns[j] = pa.chunked_array([*columns[j].chunks, pa.array(more)]).take(order)
    make = Cells if bare else Cells.of_text
    return [make(columns.pop(0)) for _ in range(width)], numbers[order], notes


def _too_wide(row: Row, line: int, names: Row, separator: str) -> InputError:
    return InputError(
        f"Line {line} has {len(row)} cells under {counted(len(names), 'column name')} "
        f"({quoted(separator.join(row))}); put quotes around any cell that holds {separator!r}, "
        f"add the missing name, or say where the table is with {option('header_row', 'last_row')}."
    )


def _prose(sample: list[Row], separator: str) -> set[int]:
    """The places of comments and sentences. A comment that could name the columns is cut to fit."""
    late = [row for row in sample[len(sample) // 2 :] if row and not row[0].startswith("#")]
    if not late:
        return set()
    width = Counter(map(len, late)).most_common(1)[0][0]
    places = set()
    if not any(cell.startswith(" ") for cell in late[0][1:]):
        places = {
            i
            for i, row in enumerate(sample)
            if len(row) > 1 and row[1].startswith(" ") and re.search(r"\w \w", "|".join(row))
        }
    # '#' is also short for "number of", but only over whole numbers.
    counts = all(row[0].strip().isdigit() for row in late) or not is_figure(late[0][0].strip())
    for i, row in enumerate(sample[: len(sample) // 2 + 1]):
        if row and not row[0].startswith("#"):
            break
        if row and not (len(row) == width and (counts or row[0] == "#")):
            places.add(i)
            bare = (line := separator.join(row)).lstrip("#").strip()
            cuts = [bare.split(separator), re.split(r"[\s,;]+", bare)]
            fitting = (cut for cut in cuts if len(cut) == width and not cut[0].endswith(":"))
            sample[i] = next(fitting, [line])
    return places


def _with_row_labels(names: Row, body: list[Row]) -> Row:
    """R writes no cell at all above its row labels."""
    longer = all(len(row) == len(names) + 1 and row[-1].strip() for row in body[:-1])
    if len(body) < 2 or not longer:
        return names
    labels = [row[0] for row in body]
    counts_rows = labels == [str(i + 1) for i in range(len(labels))]
    named = len(set(labels)) == len(labels) and not any(map(is_figure, labels))
    # A row that is longer because of a decimal comma ends in digits, as these may.
    if counts_rows or (named and any("." in cell for cell in body[0])):
        return ["", *names]
    return names
