"""Finding the separator of a text file, and splitting it into cells.

Arrow's CSV parser does the splitting, and needs rows of one width.
"""

import re
from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.csv

from anidash.errors import InputError
from anidash.io.grid import Row
from anidash.io.limits import check_shape
from anidash.io.options import Options
from anidash.io.sample import is_figure

UNIT_SEPARATOR = "\x1f"
TOKEN = re.compile(r'"[^"]*"|\S+')
ALIGNED_ROWS = 300
USUAL = "\t;|,"  # In a tie the comma loses, since it is also a decimal mark.
RARE = "~^:"  # Values hold these too, so they count only if they part the names as well.
NUMBER = re.compile(r"\s*[-+]?(\d+|\d{1,3}([., ]\d{3})+)([.,]\d+)?([eE][-+]?\d+)?\s*")
ONE_VALUE = re.compile(
    rf"{NUMBER.pattern}[^\d,;|\t]{{0,8}}|\s*\d+[-/.]\d+[-/.]\d+ \d+:[\d:.]+( [AP]M)?\s*"
)


def standardised(content: bytes, separator: str) -> tuple[bytes, str]:
    """The text as Arrow takes it, and its separator: one ASCII character, next to any quote."""
    if separator == " ":
        return _unspaced(content.decode().split("\n")).encode(), UNIT_SEPARATOR
    if not separator.isascii():
        pattern = re.compile(rb'("[^"]*")|' + separator.encode())
        return pattern.sub(lambda found: found[1] or b"\x1f", content), UNIT_SEPARATOR
    mark = separator.encode()
    if b'"' in content and b' "' in content:
        escaped = re.escape(mark)
        pattern = re.compile(rb'(?<![^\n%s]) *("(?:[^"]++|"")*+")' % escaped)
        content = pattern.sub(rb"\1", content) if re.search(escaped + b' +"', content) else content
    return content, separator


def _unspaced(lines: list[str]) -> str:
    """Where spaces align the columns, a short row's cells stay in the ones that they stand in."""
    spans = [[found.span() for found in TOKEN.finditer(line)] for line in lines[:ALIGNED_ROWS]]
    width = Counter(map(len, filter(None, spans))).most_common(1)[0][0] if any(spans) else 0
    full = np.array([span for span in spans if len(span) == width]).reshape(-1, width or 1, 2)
    starts, ends = full[..., 0].min(axis=0, initial=10**9), full[..., 1].max(axis=0, initial=0)
    aligned = (starts[1:] >= ends[:-1]).all()

    def cells(line: str) -> Row:
        row = TOKEN.findall(line)
        if not (aligned and 1 < len(row) < width and "  " in line):
            return row
        under = [
            np.flatnonzero((starts < found.end()) & (found.start() < ends)).tolist()
            for found in TOKEN.finditer(line)
        ]
        placed = {name[0]: cell for name, cell in zip(under, row, strict=True) if len(name) == 1}
        return [placed.get(j, "") for j in range(width)] if len(placed) == len(row) else row

    return "\n".join(UNIT_SEPARATOR.join(cells(line)) for line in lines)


def _reader(
    content: bytes, separator: str, width: int, odd: list[pyarrow.csv.InvalidRow]
) -> pyarrow.csv.CSVStreamingReader:
    """Batches of the rows that are ``width`` wide or blank. The others join ``odd``."""

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        odd.append(row)
        return "skip"

    names = [str(j) for j in range(width)]
    # A block must hold any one row, and each costs a call for each column.
    block = min(len(content) + 1, max(4_000_000, 4000 * width))
    return pyarrow.csv.open_csv(
        pa.BufferReader(content),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=block, column_names=names),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=b'"' in content,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            check_utf8=False, column_types=dict.fromkeys(names, pa.string())
        ),
    )


def split_rows(text: str, separator: str) -> list[Row]:
    """Rows of any widths, from a little text. A blank line has no cells."""
    if not text:
        return []
    content, mark = standardised(text.encode(), separator)
    odd: list[pyarrow.csv.InvalidRow] = []
    lone = iter(_reader(content, mark, 1, odd).read_all()[0].to_pylist())
    by_width = defaultdict(list)
    for row in odd:
        by_width[row.actual_columns].append(row)
    rows: dict[int, Row] = {}
    for width, same_width in by_width.items():
        table = _reader(
            "\n".join(row.text for row in same_width).encode(), mark, width, []
        ).read_all()
        cells = pa.chunked_array([chunk for column in table for chunk in column.chunks]).to_pylist()
        rows |= {row.number: cells[i :: len(same_width)] for i, row in enumerate(same_width)}
    singles = [[cell] if cell else [] for cell in lone]
    for number in sorted(rows):
        singles.insert(number - 1, rows[number])
    return singles


def split_columns(
    content: bytes, separator: str, width: int, above: int, options: Options
) -> tuple[pa.Table, np.ndarray, dict[int, str]]:
    """The rows past the first ``above``: those of this width, their numbers, and the text of the
    others by number."""
    invalid: list[pyarrow.csv.InvalidRow] = []
    batches, count, last = [], 0, options.last_row or np.inf
    try:
        reader = _reader(content, separator, width, invalid)
        for batch in reader:
            batches.append(batch)
            count += batch.num_rows
            n_rows = int(min(count, last)) - above
            check_shape(*((width - 1, n_rows) if options.transpose else (n_rows, width)))
            if count >= last:
                break
    except pa.ArrowInvalid:
        check_quotes(content, separator, None)
        raise InputError("A row is too long to read; save it without its longest text.") from None
    numbers = np.delete(np.arange(count + len(invalid) + 1), [0, *(row.number for row in invalid)])
    start, end = np.searchsorted(numbers, [above, last], side="right")
    odd = {row.number: row.text for row in invalid if above < row.number <= last and row.text}
    table = pa.Table.from_batches(batches, reader.schema)
    return table.slice(start, min(end, count) - start), numbers[start : min(end, count)], odd


def check_quotes(content: bytes, separator: str, last_row: int | None) -> None:
    """Refuse a stray quote, which would swallow the rows up to the next one."""
    pattern = re.escape(separator.encode())
    cell = rb'(?<![^\n%s])"(?:[^"]++|"")*+(" *(?=[\n%s]|\Z)|"?(?P<open>))' % (pattern, pattern)
    for found in re.finditer(cell, content):
        if found["open"] is not None and b"\n" in found[0]:
            line = content.count(b"\n", 0, found.start()) + 1
            if last_row is None or line <= last_row:
                raise InputError(
                    f"Line {line} has a quotation mark that is not closed where its cell ends; "
                    'close the quote, and write a quote inside a cell as "".'
                )
            return


def find_separator(lines: list[str]) -> str | None:
    """The one that splits the later lines; None if they are single values that merely hold it."""
    lines = [line for line in lines if line.strip()]
    text = "".join(lines)
    merits = {each: _merit(split_rows(text, each)) for each in USUAL if each in text}
    rivals = {each: merit for each, merit in merits.items() if merit}
    if not any(merit[0] for merit in rivals.values()):
        for each in filter(text.__contains__, RARE):
            if (merit := _merit(split_rows(text, each))) and merit[0]:
                return each
    if not rivals and _is_spaced(split_rows(text, " ")):
        return None if _is_one_column(lines, " ") else " "
    if list(rivals) == [","] and _is_one_column(lines, ","):
        return None
    return max(rivals, key=rivals.__getitem__, default=",")


def _merit(rows: list[Row]) -> tuple[bool, bool, float] | None:
    """Whether names are as wide as the rows, whether their brackets are whole, and the share of
    cells that are numbers. None unless most of the later rows are split."""
    late = [row for row in rows[len(rows) // 2 :] if len(row) > 1]
    if 4 * len(late) < len(rows) or not late:
        return None
    width = Counter(map(len, late)).most_common(1)[0][0]
    pairs = (row[:100] for row, below in pairwise(rows) if len(row) == len(below) == width)
    names = next(pairs, [])
    cells = [cell for row in late[:40] for cell in row[:100] if cell] or [""]
    named = bool(names) and (len(rows[0]) == width or any(map(is_figure, cells)))
    return (
        named and not any(map(is_figure, names)),
        all(cell.count("(") == cell.count(")") for cell in names),
        sum(NUMBER.fullmatch(cell) is not None for cell in cells) / len(cells),
    )


def _is_spaced(rows: list[Row]) -> bool:
    late = [row for row in rows[len(rows) // 2 :] if row and row[0] != "#"]
    cells = [cell for row in late[:40] for cell in row[:100]]
    if any(len(row) > 1 for row in late) and 2 * sum(map(is_figure, cells)) > len(cells):
        return True
    # Among many words, it takes rows of one width and a column of figures.
    even = len(late) > 1 and {len(row) for row in late} == {len(rows[0])} and len(rows[0]) > 2
    return even and any(all(map(is_figure, column)) for column in zip(*late, strict=True))


def _is_one_column(lines: list[str], separator: str) -> bool:
    """Whether one name stands over lines such as 4,81."""
    start = next((i for i, line in enumerate(lines) if ONE_VALUE.fullmatch(line)), 0)
    return (
        start > 0
        and len(split_rows(lines[start - 1], separator)[0]) == 1
        and all(separator not in line or ONE_VALUE.fullmatch(line) for line in lines[start:])
    )
