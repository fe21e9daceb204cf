"""CSV and TSV files, cut into cells a few megabytes at a time."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, BinaryIO, TextIO

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from anidash.data.columns import counted, quoted
from anidash.data.files.layout import SAMPLE_ROWS, Grid, Row, find_header, is_figure
from anidash.data.limits import MAX_COLUMNS, check_shape
from anidash.errors import InputError

# With more candidates, a few accents in Windows-1252 are often taken for another alphabet.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
SEPARATORS = "\t;|,"  # In a tie the comma loses, since it is also a decimal mark.
BATCH_CHARACTERS = 8_000_000
LONGEST_LINE = 200 * MAX_COLUMNS


def read_delimited(file: BinaryIO, encoding: str | None) -> Grid:
    """The cells of a text file."""
    notes = []
    if encoding is None:
        encoding = _encoding(file)
        if encoding.lower() in ("cp1252", "windows-1252"):
            notes.append("Read the text as Windows-1252; if letters look wrong, save as CSV UTF-8.")
    try:
        text = io.TextIOWrapper(file, encoding)
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}; try 'utf-8' or 'cp1252'.") from None
    try:
        return _read_text(text, notes)
    except UnicodeError:
        raise InputError(
            f"The file is not {encoding} text; save it as CSV UTF-8, or set the encoding option."
        ) from None
    finally:
        text.detach()


def _encoding(file: BinaryIO) -> str:
    # Only a part of the file with something beyond ASCII can tell encodings apart.
    blocks = iter(lambda: file.read(65_536) + file.readline(4096), b"")
    first = next(blocks, b"")
    sample = next((block for block in chain([first], blocks) if not block.isascii()), first)
    file.seek(0)
    found = chardet.detect(sample, include_encodings=ENCODINGS, prefer_superset=True)["encoding"]
    return "utf-8" if found is None or (sample.isascii() and b"\0" not in sample) else found


def _read_text(text: TextIO, notes: list[str]) -> Grid:
    lines = _first_lines(text)
    told = re.fullmatch(r'"?sep=([^\w"\n])"?[,;\s]*', lines[0]) if lines else None
    if told:
        lines[0] = "\n"
    separator = told[1] if told else _separator(lines)
    if separator == " ":
        lines = _unaligned(lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    sample, ends = [], [0]
    for row in _lenient(reader):
        check_shape(0, len(row))
        sample.append(row)
        ends.append(reader.line_num)

    header = find_header(sample)
    names = _with_row_labels(header.cells, sample[header.start :])
    skipped = ends[header.start]
    cutter = _Cutter(separator, names, skipped)
    pieces: list[list[pa.Array]] = [[] for _ in names]
    batch, n_rows = lines[skipped:] + text.readlines(BATCH_CHARACTERS), 0
    while batch:
        cells = cutter.cut(batch, text)
        n_rows += len(cells) // len(names)
        check_shape(n_rows, len(names))
        starts = np.arange(0, len(cells), len(names))
        for j, piece in enumerate(pieces):
            piece.append(cells.take(starts + j))
        # Each batch costs a call for each column, so wide tables take longer ones.
        batch = text.readlines(max(BATCH_CHARACTERS, 4000 * len(names)))

    notes += header.notes
    if cutter.short:
        notes.append(
            f"{counted(len(cutter.short), 'row')} had too few cells, first on line "
            f"{cutter.short[0]}; the last columns were taken to be the missing ones."
        )
    columns = [pa.chunked_array(piece, pa.string()) for piece in pieces]
    return Grid(names, columns, notes, separator)


def _first_lines(text: TextIO) -> list[str]:
    lines: list[str] = []
    size = 0
    while len(lines) < SAMPLE_ROWS and (size < 1_000_000 or len(lines) < 12):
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
    start = "".join(lines)[:4000]
    if len(re.findall(r"[\x01-\x08\x0e-\x19]", start)) > max(2, len(start) / 100):
        raise InputError("The file is not text; save the table as CSV, TSV, xlsx or Parquet.")
    if re.match(r'\s*(\[\s*[\[{]|\{\s*"|<[?!]|<html|<table)', start, re.IGNORECASE):
        raise InputError("The file is JSON, XML or HTML; save it as CSV, TSV, xlsx or Parquet.")
    return lines


def _lenient(rows: Iterable[Row]) -> Iterator[Row]:
    """Rows up to the first fault, which the strict pass will report with its line."""
    try:
        yield from rows
    except csv.Error:
        return


def _separator(lines: list[str]) -> str:
    """The one that splits the most lines, and then most evenly."""
    scores: dict[str, tuple[int, float]] = {}
    for separator in SEPARATORS + " ":
        rows = list(_lenient(csv.reader(lines, delimiter=separator, skipinitialspace=True)))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if separator == " ":
            cells = list(islice(filter(None, chain.from_iterable(rows[1:])), 1000))
            unsplit = all(split < len(lines) / 2 for split, _ in scores.values())
            if not unsplit or sum(map(is_figure, cells)) <= len(cells) / 2:
                break
        if widths:
            unsplit_rows = sum(len(row) == 1 for row in rows)
            scores[separator] = (len(lines) - unsplit_rows, max(widths.values()) / widths.total())
    return max(scores, key=scores.__getitem__, default=",")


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


def _unaligned(lines: list[str]) -> list[str]:
    """Spaces at the end of a line separate nothing."""
    return [line.strip() + "\n" for line in lines]


def _and_further(lines: list[str], rest: TextIO) -> Iterator[str]:
    """The lines, then as many more as are asked for, which join the list."""
    yield from lines
    while line := rest.readline():
        lines.append(line)
        yield line


class _Cutter:
    """Cuts batches of lines into rows of one width, and keeps count of lines for messages."""

    def __init__(self, separator: str, names: Row, line: int) -> None:
        self.separator, self.width, self.line = separator, len(names), line
        self.named = max((j + 1 for j, name in enumerate(names) if name), default=0)
        self.short: list[int] = []

    def cut(self, lines: list[str], rest: TextIO) -> pa.Array:
        """The cells, row after row. A quoted cell may draw further lines from ``rest``."""
        if self.separator == " ":
            lines = _unaligned(lines)
        elif not any('"' in line for line in lines):
            rows = pc.split_pattern(pc.utf8_rtrim(pa.array(lines), "\n"), self.separator)
            if (pc.list_value_length(rows).to_numpy() == self.width).all():
                self.line += len(lines)
                return rows.flatten()
        dialect: dict[str, Any] = {"delimiter": self.separator, "skipinitialspace": True}
        reader = csv.reader(_and_further(lines, rest), **dialect)
        cells: Row = []
        while (start := reader.line_num) < len(lines):
            line = self.line + start + 1
            try:
                row = next(reader)
                if reader.line_num > start + 1:
                    # A stray quote would swallow the rows up to the next one.
                    next(csv.reader(lines[start : reader.line_num], strict=True, **dialect))
            except csv.Error:
                raise InputError(
                    f"Line {line} has a quotation mark that is not closed where its cell ends, or "
                    'a huge cell; close the quote, and write a quote inside a cell as "".'
                ) from None
            if len(row) == self.width:
                cells += row
            elif any(cell.strip() for cell in row):
                cells += self._mended(row, line)
                check_shape(len(cells) // self.width, self.width)
        self.line += reader.line_num
        return pa.array(cells, pa.string())

    def _mended(self, row: Row, line: int) -> Row:
        if len(row) > self.width and any(cell.strip() for cell in row[self.named :]):
            raise InputError(
                f"Line {line} has {len(row)} cells under {counted(self.named, 'column name')} "
                f"({quoted(self.separator.join(row))}); put quotes around any cell that holds "
                f"{self.separator!r}, or add the missing name."
            )
        # A single cell is a remark under the table, or else a row with no target.
        if 1 < len(row) < self.named:
            self.short.append(line)
        return (row + [""] * self.width)[: self.width]
