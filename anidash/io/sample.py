"""A file's first rows: the look of their cells, and how well each row agrees with the table's
body."""

import re
from collections import Counter
from enum import IntEnum
from functools import cached_property
from itertools import pairwise

from anidash.io.dates import MONTH
from anidash.io.grid import Row
from anidash.io.words import NO_VALUE

# Loose on purpose: any spelling of a number, a date or a time.
BARE = re.compile(
    r"[-+−(<>≤≥$€£¥ ]*[.,]?\d[-+\d.,:/'’ \u00a0\u202feET]*\)?-?\s?[%€Z]?|[-+]?[iI]nf(inity)?"
    r"|[-+]?\d*\.\d+D[-+]\d+"
)
LETTERED = re.compile(
    rf"[-+−(<>≤≥ ]*(?:[^\d\s]{{1,4}}\s|[A-Z]{{0,3}}[^\w\s])?[-−(]?\d.{{0,36}}"
    rf"|(?:[A-Z][a-z]{{2,8}},? )?{MONTH}[ -]+\d.*"
)
EMPTY = frozenset(NO_VALUE)
SAMPLE_ROWS = 300
"""How many rows a header is looked for in."""

MIN_RUN_ROWS = 3
"""So many rows of values, one after another, are the body."""


class CellForm(IntEnum):
    """``LETTERED`` is a figure with letters, such as 12 kg or 5 May 2024."""

    MISSING = 0
    FIGURE = 1
    LETTERED = 2
    WORD = 3


def form(cell: str) -> CellForm:
    if cell.isdecimal() or BARE.fullmatch(cell):
        return CellForm.FIGURE
    if cell.lower() in EMPTY:
        return CellForm.MISSING
    return CellForm.LETTERED if LETTERED.fullmatch(cell) else CellForm.WORD


def column_form(cells: list[str] | tuple[str, ...]) -> CellForm:
    """The plainest form that covers most of the filled cells."""
    forms = sorted(filter(None, map(form, cells)))
    return forms[len(forms) // 2] if forms else CellForm.MISSING


def holds_figures(kind: CellForm) -> bool:
    return kind in (CellForm.FIGURE, CellForm.LETTERED)


def is_figure(cell: str) -> bool:
    return form(cell) is CellForm.FIGURE


def is_word(cell: str) -> bool:
    return form(cell) is CellForm.WORD


def filled(row: list[str]) -> list[str]:
    return [cell for cell in row if cell]


def are_levels(cells: list[str]) -> bool:
    """Whether words repeat so much that a new one among them stands out."""
    return 0 < 2 * len(set(filled(cells))) <= len(filled(cells))


class FirstRows:
    """The rows that are not blank, all of one width. Methods take a place among these.

    The columns' types are those of the later rows, among those past the first ``above``.
    """

    def __init__(self, raw: list[Row], above: int) -> None:
        self.places = [i for i, row in enumerate(raw) if any(map(str.strip, row))]
        self.lengths = [len(raw[i]) for i in self.places]
        breadth = max(self.lengths, default=0)
        self.rows = [
            [*map(str.strip, raw[i]), *[""] * (breadth - len(raw[i]))] for i in self.places
        ]

        pool = [i for i, place in enumerate(self.places) if place >= above] or range(len(self.rows))
        counts = Counter(self.lengths[i] for i in pool[len(pool) // 4 :])
        self.length = max(counts, key=lambda n: (n > 1 and counts[n] > 1, counts[n]), default=0)
        pool = [i for i in pool if self.lengths[i] >= self.length]
        late = list(zip(*(self.rows[i] for i in pool[len(pool) // 2 :][-20:]), strict=True))
        late = late[:1] if self.length == 1 else late
        self.used = [j for j, cells in enumerate(late) if any(cells)]
        self.always = [j for j in self.used if all(late[j])]
        forms = {j: column_form(late[j]) for j in self.used}
        self.figures = {j: kind for j, kind in forms.items() if holds_figures(kind)}

    def votes(self, i: int) -> tuple[int, int]:
        """How many cells over columns of figures are figures, and how many are words."""
        forms = [(form(self.rows[i][j]), kind) for j, kind in self.figures.items()]
        fits = sum(CellForm.MISSING < found <= kind for found, kind in forms)
        return fits, sum(found > kind for found, kind in forms)

    def is_values(self, i: int) -> bool:
        fits, words = self.votes(i)
        gaps = sum(not self.rows[i][j] for j in self.always)
        return fits > words and 4 * gaps <= len(self.always) and not self.is_title(i)

    @cached_property
    def body(self) -> int:
        """Where the first full run of values starts, or else the last short one."""
        run, start = 0, len(self.rows)
        for i in range(len(self.rows) if self.figures else 0):
            run = run + 1 if self.is_values(i) else 0
            if run:
                start = i + 1 - run
            if run == MIN_RUN_ROWS:
                break
        return start

    def is_title(self, i: int) -> bool:
        """Whether the row is too narrow for the table, or is a setting and its value."""
        row, width = self.rows[i], len(self.used)
        cells = filled(row)
        setting = cells[0].endswith(":") and not (len(cells) > 1 and cells[1].endswith(":"))
        if len(cells) <= 2 and (setting or re.match(r"# \S.*:", cells[0])):
            return True
        if len(cells) == 1:
            return width > 2 or (width == 2 and bool(row[self.used[0]]))
        narrow = 2 * len(cells) <= width and CellForm.FIGURE not in map(form, cells[1:])
        return narrow or (len(cells) == 2 and width > 4)

    def overhangs(self, i: int) -> bool:
        """Whether the row has a shape of its own, as a line about the instrument does."""
        row = self.rows[i]
        beyond = any(row[self.used[-1] + 1 :])
        return beyond and (self.lengths[i] > self.length or CellForm.FIGURE in map(form, row))

    def after_gap(self, i: int) -> bool:
        """Whether more blank rows lie above this one than lie between the rows in general."""
        return i > 0 and self.places[i] - self.places[i - 1] > self._spacing

    @cached_property
    def _spacing(self) -> int:
        return min(second - first for first, second in pairwise(self.places))

    def below(self, i: int) -> list[Row]:
        """The rows of values under this one, without any repeat of the header."""
        start = max(i + 1, self.body) if self.figures else i + MIN_RUN_ROWS
        top = self.rows[: i + 1]
        return [
            self.rows[k]
            for k in range(start, len(self.rows))
            if self.rows[k] not in top or (self.rows[k] != self.rows[i] and self.votes(k)[0])
        ]

    def recurs(self, i: int) -> bool:
        """Whether a word of the row comes again in its column, as levels do and names do not."""
        words = [(j, cell) for j, cell in enumerate(self.rows[i]) if form(cell) > CellForm.FIGURE]
        return any(later[j] == cell for later in self.below(i) for j, cell in words)

    def is_data(self, i: int) -> bool:
        """For a row that has figures wherever the body does."""
        numbers = [self.rows[i][j] for j in self.figures if self.rows[i][j]]
        worded = CellForm.WORD in map(form, self.rows[i])
        return self.recurs(i) or not could_be_names(numbers, worded)


def could_be_names(figures: list[str], worded: bool) -> bool:
    """As names (years, wavelengths), figures run in order. ``worded``: words stand beside them."""
    try:
        numbers = [float(cell.replace(",", ".")) for cell in figures]
    except ValueError:
        # Dates, or amounts with units: as names they are all of one kind, and differ.
        shapes = {re.sub(r"[\d.,]+|\b[A-Z][a-z]{2}\b", "", cell) for cell in figures}
        return worded and len(shapes) == 1 and len(set(figures)) == len(figures)
    steps = [second - first for first, second in pairwise(numbers)]
    ordered = all(step > 0 for step in steps) or all(step < 0 for step in steps)
    if worded:
        return ordered and (len(steps) > 5 or not any(number % 1 for number in numbers))
    years = len(steps) > 1 and all(number in range(1800, 2100) for number in numbers)
    counting = numbers[:1] in ([0], [1]) and set(steps) == {1}
    return counting or (ordered and (years or len(steps) > 5))
