"""The look of single cells, by which rows of values are told from the words around them."""

import re
from enum import IntEnum

from anidash.io.dates import MONTH
from anidash.io.spellings import NO_VALUE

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


class Form(IntEnum):
    """``LETTERED`` is a figure with letters, such as 12 kg or 5 May 2024."""

    MISSING = 0
    FIGURE = 1
    LETTERED = 2
    WORD = 3


def form(cell: str) -> Form:
    if cell.isdecimal() or BARE.fullmatch(cell):
        return Form.FIGURE
    if cell.lower() in EMPTY:
        return Form.MISSING
    return Form.LETTERED if LETTERED.fullmatch(cell) else Form.WORD


def column_form(cells: list[str] | tuple[str, ...]) -> Form:
    """The plainest form that covers most of the filled cells."""
    forms = sorted(filter(None, map(form, cells)))
    return forms[len(forms) // 2] if forms else Form.MISSING


def holds_figures(kind: Form) -> bool:
    return kind in (Form.FIGURE, Form.LETTERED)


def is_figure(cell: str) -> bool:
    return form(cell) is Form.FIGURE


def is_word(cell: str) -> bool:
    return form(cell) is Form.WORD


def filled(row: list[str]) -> list[str]:
    return [cell for cell in row if cell]


def are_levels(cells: list[str]) -> bool:
    """Whether words repeat so much that a new one among them stands out."""
    return 0 < 2 * len(set(filled(cells))) <= len(filled(cells))
